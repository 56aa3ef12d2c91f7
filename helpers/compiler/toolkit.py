"""Find and call the CUDA toolkit's programs. The environment's own come before the machine's."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from helpers.base import processes
from helpers.base.cache import cache_dir
from helpers.base.errors import CompileError, UnavailableError, how_it_ended

COMPILE_LIMIT_S = 120
REINSTALL = "Run `uv sync` in the course's folder, or activate the conda environment."

_NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded")
_REFUSED_HOST = re.compile(
    r"#error -- unsupported (?:GNU|clang) version! ([^!]*?)(?:[!.] |$)", re.M
)


@cache
def _cuda_roots() -> list[Path]:
    wheels = [Path(entry) / "nvidia" / "cu13" for entry in sys.path if entry]
    return [root for root in (*wheels, Path(sys.prefix)) if root.is_dir()]


def cuda_tool(name: str) -> Path:
    """nvcc, nvdisasm or another CUDA program."""
    folders = [str(root / "bin") for root in _cuda_roots()]
    found = shutil.which(name, path=os.pathsep.join([*folders, os.environ.get("PATH", "")]))
    if found is None:
        raise UnavailableError(f"{name} is not installed. {REINSTALL}")
    return Path(found)


@cache
def cuda_include_dirs() -> tuple[Path, ...]:
    """The folders of CUDA's own headers, which NVRTC does not find by itself."""
    roots = list(_cuda_roots())
    if nvcc := shutil.which("nvcc"):
        roots += [Path(nvcc).resolve().parent.parent, Path("/usr/local/cuda")]
    folders = [f for root in roots for f in (root / "include", *root.glob("targets/*/include"))]
    usable = [folder for folder in folders if (folder / "cuda_runtime.h").is_file()]
    # Another package may have brought the runtime's headers without the ones that they include.
    whole = [f for f in usable if (f / "nv/target").is_file() or (f / "cccl/nv/target").is_file()]
    return tuple(f for best in (whole or usable)[:1] for f in (best, best / "cccl") if f.is_dir())


class NoHostCompilerError(UnavailableError):
    """Kernels need none. Without one, a whole program cannot be run or explained."""


def host_compiler() -> Path:
    """The C++ compiler, which nvcc needs for host code."""
    for name in (os.environ.get("CXX"), "g++", "clang++", "c++"):
        if name and (found := shutil.which(name)):
            return Path(found)
    raise NoHostCompilerError(
        "No C++ compiler is installed. Run `sudo apt install g++`, or use environment.yml."
    )


@cache
def binary_tool(name: str) -> str:
    """readelf, addr2line or another of the binutils that belong to the C++ compiler."""
    found = shutil.which(run_compiler([host_compiler(), f"-print-prog-name={name}"]).strip())
    if found is None:
        raise UnavailableError(f"{name} is not installed. Run `sudo apt install binutils`.")
    return found


def nvcc_command() -> list[str | Path]:
    """nvcc, with the host compiler and the library folder that belong to it."""
    nvcc = cuda_tool("nvcc")
    return [nvcc, "-ccbin", host_compiler(), "-std=c++17", "-L", nvcc.parent.parent / "lib"]


class CompileStoppedError(CompileError):
    """A compiler ran out of time."""


def run_compiler(command: Sequence[str | Path], *, cwd: Path | None = None, stdin: str = "") -> str:
    """What a compiler prints, or a CompileError with its complaint."""
    try:
        with tempfile.TemporaryDirectory() as scratch:  # nvcc leaves files in TMPDIR
            env = {**os.environ, "TMPDIR": scratch}
            done = processes.run(command, limit_s=COMPILE_LIMIT_S, cwd=cwd, stdin=stdin, env=env)
    except subprocess.TimeoutExpired:
        raise CompileStoppedError(f"The compiler was stopped after {COMPILE_LIMIT_S} s.") from None
    if done.returncode:
        complaint = (done.stderr + done.stdout).strip()
        if no_room := _NO_ROOM.search(complaint):
            raise UnavailableError(
                f"{no_room[0]}: the compiler writes to {tempfile.gettempdir()} and to the course's "
                f"cache, {cache_dir()}. Make room, or set TMPDIR and XDG_CACHE_HOME."
            )
        if refused := _REFUSED_HOST.search(complaint):
            raise UnavailableError(
                f"nvcc refuses the C++ compiler {host_compiler()}: {refused[1]}. Install an older "
                "one, as with `sudo apt install g++-14`, and set CXX=g++-14."
            )
        if done.returncode < 0 or not complaint:
            complaint = f"The compiler {how_it_ended(done.returncode)}.\n{complaint}".strip()
        raise CompileError(complaint)
    return done.stdout + done.stderr
