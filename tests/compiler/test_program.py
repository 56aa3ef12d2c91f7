"""What nvcc's builds keep, and for how long."""

import subprocess
import tempfile

import pytest

from helpers.base.errors import CompileError
from helpers.compiler import nvcc
from helpers.compiler.job import CompileJob
from helpers.compiler.program import build_program
from helpers.compiler.source import Source, read


@pytest.mark.exhaustive
@pytest.mark.cxx
def test_a_program_is_built_again_when_a_header_in_an_include_folder_changes(tmp_path):
    (folder := tmp_path / "include").mkdir()
    (tmp_path / "main.cu").write_text('#include "status.h"\nint main() { return STATUS; }')
    for status in (3, 4):
        (folder / "status.h").write_text(f"#define STATUS {status}")
        program = build_program([read(tmp_path / "main.cu")], "sm_90", [f"-I{folder}"])
        assert subprocess.run([program.executable]).returncode == status


@pytest.mark.exhaustive
@pytest.mark.cxx
def test_nvcc_leaves_nothing_in_the_temporary_folder(tmp_path, monkeypatch):
    """Whether it succeeds or fails."""
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    good, bad = (Source(tmp_path / "k.cu", f"__global__ void k() {{ {s}; }}") for s in ("", "x"))
    assert nvcc.compile_job(CompileJob((good,), "sm_90")).cubin
    with pytest.raises(CompileError, match="undefined"):
        nvcc.compile_job(CompileJob((bad,), "sm_90"))
    assert not list(temporary.iterdir())
