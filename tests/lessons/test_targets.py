"""The course holds on the GPUs that learners have, from Colab's T4 to a GeForce 50."""

import os
import re
import subprocess
import sys

import pytest

from helpers.authoring.lessons import lessons_named
from helpers.base.errors import CompileError
from helpers.base.paths import course_root, kernels_dir
from helpers.compiler import nvrtc, unit
from helpers.compiler.build import job_for
from helpers.compiler.job import RELOCATABLE
from helpers.compiler.source import read
from helpers.display.explorer import TRY_ALL_CHOICES

TARGETS = ["sm_75", "sm_80", "sm_90", "sm_120"]
# A starter may be broken on purpose; the exercise tests judge those.
FILES = sorted(
    path.relative_to(kernels_dir()).as_posix()
    for path in kernels_dir().rglob("*.cu")
    if path.stem != "starter" and ".ipynb_checkpoints" not in path.parts
)


def pytest_collection_modifyitems(items):
    """For a lesson's run on another target, which has this file as a plugin.

    Whole programs are left out: the test below compiles each for every target.
    """
    whole_programs = ("helpers.run_program(", "helpers.timeline(")
    items[:] = [item for item in items if not item.cell.source.startswith(whole_programs)]


def must_fail(source):
    return "meant not to compile" in source.lines[0]


def compile_for(source, target):
    """Machine code from the one compiler that the file is written for. A lesson's run on that
    target shares it, through the cache."""
    is_program = re.search(r"\bint main\(|<<<|cudaGraph", source.text)
    compiler = "nvcc" if is_program else "NVRTC"
    linked = RELOCATABLE in source.text and not must_fail(source)
    job = job_for(source, target, {}, [], [RELOCATABLE] * linked)
    output = unit._compile(compiler, job, unit._OPTIMISED)
    assert source.path.name != "main.cu" or "warning" not in output.log, target
    return output.cubin


@pytest.mark.exhaustive
@pytest.mark.cxx
@pytest.mark.parametrize("name", FILES)
def test_compiles_for_every_target(name):
    source = read(name)
    for target in TARGETS:
        if target not in nvrtc.targets():
            pytest.skip(f"this CUDA is older than {target}")
        if must_fail(source):
            with pytest.raises(CompileError, match=r"error|Unresolved extern"):
                compile_for(source, target)
        else:
            assert compile_for(source, target).startswith(b"\x7fELF"), target


def test_the_kernels_are_found():
    assert "grid/by_value.cu" in FILES


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["sm_75", "sm_120"])  # test_browser.py has sm_89
@pytest.mark.parametrize("half", [0, 1], ids=["even", "odd"])  # to start pytest takes seconds
def test_the_lessons_stored_results_hold_with_another_default_target(half, target):
    options, lessons = ["-n0", "-p", "no:cacheprovider", "-p", __name__], lessons_named([])[half::2]
    variables = {"CUDA_COURSE_DEVICE": "cpu", "CUDA_COURSE_ARCH": target, TRY_ALL_CHOICES: ""}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *lessons],
        cwd=course_root(),
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-6000:]
    assert f"the compiler's output is for {target}." in done.stdout
