"""`cuda-course run FILE.cu`, as a user calls it."""

import codecs
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers.base.errors import DeviceError
from helpers.base.state import state
from helpers.cli import main
from helpers.cli._run_cuda import target_for
from helpers.compiler.source import read
from helpers.display import cuda_magic
from helpers.simulator.cudart.captured import simulate

pytestmark = [pytest.mark.cxx, pytest.mark.xdist_group("cudart command")]
HERE = Path(__file__).parent
ENDINGS = (HERE / "endings.cu").read_text()
RUN = [sys.executable, "-m", "helpers.cli", "run"]


def line_of(word):
    return 1 + [line.endswith(f"// {word}") for line in ENDINGS.split("\n")].index(True)


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    """As Windows saves it, under a name that a shell would misread."""
    path = tmp_path_factory.mktemp("my $HOME's") / "my endings.cu"
    path.write_bytes(codecs.BOM_UTF8 + ENDINGS.replace("\n", "\r\n").encode())
    return [str(path), "-D", "NUMBER=42"]


@pytest.fixture
def run(capfd, tmp_path):
    """In this process, which saves starting one."""

    def run(*words, arguments=()):
        report = tmp_path / "report.json"
        status = main(["run", *map(str, words), "--report", str(report), "--", *arguments])
        out, err = capfd.readouterr()
        found = json.loads(report.read_text()) if report.exists() else {"hazards": []}
        hazards = [(hazard["kind"], hazard["line"]) for hazard in found["hazards"]]
        return SimpleNamespace(
            status=status, out=out, err=" ".join(err.split()), hazards=hazards, report=found
        )

    return run


def test_input_output_and_arguments_are_the_programs(endings, tmp_path):
    page = tmp_path / "mine.html"
    command = [*RUN, *endings, "--report", page, "--", "echo", "--report"]
    done = subprocess.run(command, input="hello\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "started\nhello --report 42\n")
    assert f"Hazard (failed-call) at my endings.cu, line {line_of('failure')}" in done.stderr
    assert "printf never appeared" in done.stderr
    assert (
        f"Never freed: device (4 bytes, allocated at my endings.cu, line {line_of('allocation')})"
        in done.stderr
    )
    assert f"The launch at my endings.cu, line {line_of('launch')}" in page.read_text()


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


@pytest.mark.parametrize(
    ("how", "status", "words", "kinds"),
    [
        ("device", 139, "crashed at {}, with a segmentation fault", ["wrong-space"]),
        ("assert", 134, "aborted at {}", ["race"]),
        ("driver", 2, "{}: cuInit is part of CUDA's driver API", []),
        slow("freed", 139, "crashed at {}", ["use-after-free"]),
        slow("null", 139, "crashed at {}, with a segmentation fault at a null pointer", []),
        slow("overflow", 139, "crashed at {}", []),
        slow("throw", 134, "aborted at {}", []),
        slow("heap", 134, "aborted at {}", []),
    ],
)
def test_a_bad_end_has_its_line_and_keeps_the_findings(run, endings, how, status, words, kinds):
    done = run(*endings, arguments=[how])
    assert (done.status, done.report["exit"], done.out) == (status, status, "started\n")
    assert words.format(f"my endings.cu, line {line_of(how)}") in done.err
    own = [(kind, line_of(how)) for kind in kinds]
    assert done.hazards == [("failed-call", line_of("failure")), *own]


def test_a_copy_past_the_end_of_a_host_buffer_is_found(run, endings):
    done = run(*endings, arguments=["short"])
    assert done.hazards[1:] == [("out-of-bounds", line_of("short"))]
    assert "writes 400 bytes, and its host buffer has 100" in done.err


def test_findings_outlive_an_exit_that_runs_no_handler(run, endings):
    done = run(*endings, arguments=["_exit"])
    assert (done.status, done.hazards) == (9, [("failed-call", line_of("failure"))])


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("how", "number"), [("host loop", signal.SIGTERM), ("kernel loop", signal.SIGINT)]
)
def test_an_interrupt_says_where_the_program_was(endings, tmp_path, how, number):
    command = [*RUN, *endings, "--report", tmp_path / "r.json", "--", how]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert "looping\n" in process.stdout
        time.sleep(0.5)
        process.send_signal(number)
        errors = process.stderr.read()
    assert process.returncode == 128 + number
    assert f"interrupted at my endings.cu, line {line_of(how)}" in errors
    assert (f"loop at my endings.cu, line {line_of('spinning')}" in errors) == (
        how == "kernel loop"
    )
    assert len(json.loads((tmp_path / "r.json").read_text())["hazards"]) == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "#include <cublasXt_absent.h>\nint main() {\n  cublasCreate(0);\n}",
            "a.cu, line 3: cublasCreate is part of cuBLAS",
        ),
        ("#include <GL/absent.h>\nint main() {}", "a.cu, line 1: GL/absent.h is part of OpenGL"),
        slow("__global__ void k() {}", "It has no main()"),
        slow("int solve(int);\nint main() { return solve(1); }", "No file defines solve(int)"),
    ],
)
def test_what_cannot_be_built_is_refused_with_its_cause(run, tmp_path, text, words):
    (tmp_path / "a.cu").write_text(text)
    done = run(tmp_path / "a.cu")
    assert done.status == 2 and words in done.err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([], "Name a .cu or .py file"),
        (["a.cu", "100"], "arguments go after --"),
        (["a.cu", "--size"], "--size"),
    ],
)
def test_a_wrong_command_line_is_explained(run, words, said):
    done = run(*words)
    assert done.status == 2 and said in done.err


def test_with_no_host_compiler_it_says_how_to_get_one(run, endings, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    assert "apt install g++" in run(*endings).err


@pytest.mark.exhaustive
def test_files_that_share_device_code_get_rdc_and_a_kernel_can_launch(run, tmp_path):
    (tmp_path / "a.cu").write_text(
        'extern __device__ int gain;\nextern "C" int report(int);\n'
        "__global__ void child() { gain *= 3; }\n__global__ void parent() { child<<<1, 1>>>(); }\n"
        "int main() { int n; parent<<<1, 1>>>(); cudaMemcpyFromSymbol(&n, gain, 4);"
        "return report(n); }"
    )
    (tmp_path / "b.cu").write_text("__device__ int gain = 7;")
    (tmp_path / "c.c").write_text("int report(int new) { return new + 1; }")
    done = run(*(tmp_path / name for name in ("c.c", "a.cu", "b.cu")))
    assert (done.status, done.hazards) == (22, []) and "built with -rdc=true" in done.err


@pytest.mark.parametrize(
    ("words", "wanted", "target"),
    [
        ("", [], ("sm_90", True)),
        ("-arch=sm_75", ["sm_75"], ("sm_75", True)),
        ("-arch=sm_120", ["sm_120"], ("sm_120", False)),
        ("-gencode arch=compute_75,code=sm_75", ["sm_75"], ("sm_75", False)),
        ("-gencode=arch=compute_75,code=compute_75", ["sm_75"], ("sm_75", True)),
    ],
)
def test_the_device_runs_its_own_machine_code_and_older_ptx(words, wanted, target):
    assert target_for(words.split(), wanted, "sm_90") == target


@pytest.mark.exhaustive
def test_a_program_for_another_gpu_fails_as_it_would(run):
    file = HERE.parents[1] / "samples/reports/wrong_target.cu"
    done = run(file, "-gencode", "arch=compute_75,code=sm_75")
    assert "no kernel image is available" in done.out and done.hazards == [("failed-call", 12)]


@pytest.mark.exhaustive
def test_a_notebook_sees_a_long_launchs_progress_and_it_has_a_limit(endings, monkeypatch):
    class Seen(Exception):
        pass

    def show(message):
        if "spin has run on the CPU" in message:
            raise Seen

    program = [read(endings[0])], ["-DNUMBER=42"], ["kernel loop"]
    with pytest.raises(DeviceError, match=r"was stopped after 0\.1 s"):
        simulate(*program, limit_s=0.1)
    monkeypatch.setattr(state, "show_wait", show)
    with pytest.raises(Seen):
        simulate(*program)


@pytest.mark.exhaustive
def test_a_cell_with_a_main_runs(capsys, monkeypatch):
    monkeypatch.setattr("helpers.recording.programs.has_gpu", lambda: False)
    magics = []
    cuda_magic.register(
        SimpleNamespace(user_ns={}, register_magic_function=lambda f, _: magics.append(f))
    )
    cell = '#include <cstdio>\nint main(int n, char**) {\ncudaFree(&n); puts("ran"); return n-1; }'
    magics[0]("", cell)
    out, err = capsys.readouterr()
    assert out == "ran\n" and "Hazard (failed-call) at %%cuda, line 4" in err
    with pytest.raises(DeviceError, match=r"(?s)exited with 2.*ran.*failed-call"):
        magics[0]("-- a b", cell)
