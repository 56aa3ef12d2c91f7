"""The packaged course works away from the checkout.

The exhaustive tests also install it into clean environments, which needs a network.
"""

import json
import os
import re
import subprocess
import sys
import tomllib
import urllib.error
import zipfile
from pathlib import Path

import pytest
from packaging.version import Version

from helpers.course_copy import course_files
from tests.support.lab_server import get, lab_server

ROOT = Path(__file__).resolve().parents[2]
RUN_MINE = """
import numpy as np, helpers
from helpers import xp
value = xp.zeros(1, np.int32)
helpers.load("start/scale.cu").get_function("mine")((1,), (1,), (value,))
print(helpers.__file__, int(value[0]))
"""
FAIL_A_CALL = """
from helpers import xp
try:
    xp.cuda.runtime.malloc(1 << 50)
except xp.cuda.runtime.CUDARuntimeError as error:
    print(error)
"""


def run(command, folder, **variables):
    done = subprocess.run(
        command, cwd=folder, env={**os.environ, **variables}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    pytest.importorskip("hatch_vcs")
    folder = tmp_path_factory.mktemp("wheel")
    run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_whole_course_and_no_more(wheel):
    names = [
        name for name in zipfile.ZipFile(wheel).namelist() if not name.startswith("cuda_course-")
    ]
    assert all(name.startswith("helpers/") and "__pycache__" not in name for name in names)
    assert {f"helpers/course/{name}" for name in course_files(ROOT)} <= set(names)
    sources = {p for p in (ROOT / "helpers").rglob("*") if p.is_file() and p.suffix != ".pyc"}
    assert {path.relative_to(ROOT).as_posix() for path in sources} <= set(names)


def test_the_version_grows_with_each_commit(wheel):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    version = Version(wheel.name.split("-")[1])
    assert version > Version("0.1.0")  # which every earlier commit called itself
    if not run(["git", "tag"], ROOT):
        assert version.dev == int(run(["git", "rev-list", "--count", "HEAD"], ROOT))


@pytest.mark.exhaustive
def test_every_package_has_a_wheel_for_arm(tmp_path):
    export = ["uv", "export", "--frozen", "--no-emit-project", "--no-hashes"]
    (tmp_path / "locked.txt").write_text(run(export, ROOT))
    arm = ["--python-platform", "aarch64-manylinux_2_28", "--only-binary", ":all:"]
    run(["uv", "pip", "install", "--dry-run", "--target", ".", *arm, "-r", "locked.txt"], tmp_path)


def start_and_edit_a_kernel(python, command, folder, **variables):
    course = folder / "cuda-course"
    with lab_server([*command, "start"], folder, **variables) as server:
        url, token = server["url"], server["token"]
        assert (server["hostname"], server["root_dir"]) == ("127.0.0.1", str(course))
        with pytest.raises(urllib.error.HTTPError, match="403"):
            get(f"{url}api/contents")
        assert "/lab/tree/notebooks/00_start_here.ipynb" in get(f"{url}?token={token}")[0]
    (course / "kernels/start/scale.cu").write_text("__global__ void mine(int* p) { *p = 42; }")
    package, value = run([python, "-c", RUN_MINE], course / "notebooks", **variables).split()
    assert Path(package).is_relative_to(folder) and value == "42"


@pytest.mark.exhaustive
def test_the_wheel_starts_a_copy_whose_kernels_run(wheel, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path / "packages")
    command = [sys.executable, "-m", "helpers.cli"]
    start_and_edit_a_kernel(sys.executable, command, tmp_path, PYTHONPATH=f"{tmp_path}/packages")


@pytest.mark.exhaustive
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_a_clean_install_needs_nothing_else(route, wheel, tmp_path):
    python, command = tmp_path / "env/bin/python", [tmp_path / "env/bin/cuda-course"]
    run(["uv", "venv", "--python", sys.executable, "env"], tmp_path)
    package = wheel if route == "wheel" else f"git+{ROOT.as_uri()}"
    run(["uv", "pip", "install", "--python", python, package], tmp_path)
    start_and_edit_a_kernel(python, command, tmp_path)
    # The error's name comes from cuda-bindings, which is newer here than in the lock file.
    said = run([python, "-c", FAIL_A_CALL], tmp_path, CUDA_COURSE_DEVICE="cpu")
    assert said == "cudaErrorMemoryAllocation: out of memory\n"
    report = json.loads(run([*command, "doctor", "--json"], tmp_path, PATH="/usr/bin:/bin"))
    assert set(report["fixes"]) <= {"gpu", "driver", "opengl"}


def test_conda_installs_what_pip_does():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    conda = set(re.findall(r"(?m)^ +- ([\w-]+)", (ROOT / "environment.yml").read_text()))
    renamed = {
        "cuda-toolkit": "cuda-nvcc-impl",
        "cupy-cuda13x": "cupy-core",
        "matplotlib": "matplotlib-base",
        "nvidia-cuda-nvdisasm": "cuda-nvdisasm",
        "nvidia-cuda-nvrtc": "cuda-nvrtc",
    }
    names = [re.match(r"[\w-]+", requirement)[0] for requirement in project["dependencies"]]
    assert {renamed.get(name, name) for name in names} <= conda
