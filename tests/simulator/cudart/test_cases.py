"""Whole programs print what they printed on a GPU, and common mistakes get their hazards."""

import re
from pathlib import Path

import pytest

from helpers.base.errors import CompileError
from helpers.compiler.source import Source, read
from helpers.runtime.device import device
from helpers.simulator.cudart.captured import simulate
from tests.simulator.cudart import record

pytestmark = [pytest.mark.cxx, pytest.mark.xdist_group("cudart cases")]
HERE = Path(__file__).parent
REPORTS = HERE.parents[1] / "samples/reports"
# Each program's hazards, by their kinds and lines.
PROGRAMS = {
    "errors": [("failed-call", line) for line in (8, 12, 15, 20, 21, 26, 27, 29, 30)],
    "graph": [],
    "late_error": [("out-of-bounds", 4)],
    "pitched": [("failed-call", 19)],
    "streams": [("failed-call", 38)],
    "symbols": [("failed-call", 19), ("failed-call", 20)],
    "texture": [],
}
# Each mistake's first hazard with its two lines, and what the program prints on an H100.
MISTAKES = {
    "async_copy_no_wait": ("race", 22, 21, "got 0,"),
    "copy_direction": ("wrong-space", 16, None, "got 20,"),
    "counter_not_cleared": ("uninitialised", 8, 13, "got 32"),
    "destructor_frees": ("use-after-free", 18, 9, "invalid argument"),
    "dynamic_shared_missing": ("out-of-bounds", 8, 16, "an illegal memory access"),
    "grid_y_limit": ("failed-call", 15, None, "invalid argument"),
    "host_pointer": ("wrong-space", 8, 17, "an illegal memory access"),
    "misaligned_workspace": ("misaligned", 8, 17, "misaligned address"),
    "missing_barrier": ("race", 12, 11, "got "),
    "nonblocking_stream_copy": ("race", 22, 20, "got "),
    "symbol_address": ("failed-call", 12, None, "invalid device symbol"),
    "virtual_host_object": ("wrong-space", 13, 22, "an illegal memory access"),
}
TWINS = sorted(REPORTS.glob("*_fixed.cu"))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run cases by name. They are built once, as one program, each in a namespace."""
    folder = tmp_path_factory.mktemp("cases")
    files = [HERE / f"programs/{name}.cu" for name in PROGRAMS]
    files += [*(REPORTS / f"{name}.cu" for name in MISTAKES), *TWINS]
    headers, cases, calls = {"#include <cstring>"}, "", ""
    for file in files:
        text, name = file.read_text().rstrip().removesuffix("}"), file.stem
        (folder / file.name).write_text(f"{text}return 0; }}")
        headers |= set(re.findall(r"#include <.*>", text))
        cases += f'namespace case_{name} {{\n#include "{file.name}"\n}}\n'
        given = "1, argv" * ("argc" in text)
        calls += f'if (!strcmp(*argv, "{name}")) status |= case_{name}::main({given});\n'
    main = (
        f"int status; int main(int, char** argv) {{ while (*++argv) {{{calls}}} return status; }}"
    )
    (folder / "all.cu").write_text("\n".join([*sorted(headers), cases, main]))
    return lambda *names: simulate([read(folder / "all.cu")], arguments=names)


def printed(outcome):
    return f"{outcome.output}exit {outcome.status}\n"


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_prints_what_it_did_on_a_gpu(run, name):
    outcome = run(name)
    assert printed(outcome) == (HERE / f"programs/{name}.txt").read_text()
    assert [(h["kind"], h["line"]) for h in outcome.value["hazards"]] == PROGRAMS[name]


@pytest.mark.parametrize(
    "file",
    [
        pytest.param(file, id=file.stem, marks=[pytest.mark.exhaustive] * (file.stem != "streams"))
        for file in record.EDGE_CASES
    ],
)
def test_doubtful_calls_end_as_they_did_on_a_gpu(file):
    def simulated(arguments):
        outcome = simulate([read(file)], arguments=arguments)
        return outcome.output, outcome.status

    assert record.transcript(file, simulated) == file.with_suffix(".txt").read_text()


@pytest.mark.gpu
def test_the_gpu_prints_what_was_recorded():
    if device().arch != "sm_90":
        pytest.skip("the limits are Hopper's")
    recorded = {file: file.with_suffix(".txt").read_text() for file in record.RECORDED}
    assert record.all_on_the_gpu() == recorded


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_gets_its_hazard(run, name):
    outcome, (*hazard, words) = run(name), MISTAKES[name]
    first = outcome.value["hazards"][0]
    assert [first[key] for key in ("file", "kind", "line", "other_line")] == [f"{name}.cu", *hazard]
    assert words in outcome.output


def test_no_fixed_twin_gets_a_hazard(run):
    outcome = run(*(twin.stem for twin in TWINS))
    assert (outcome.status, outcome.findings) == (0, [])
    assert outcome.output.count("want") == len(TWINS) == 17


@pytest.mark.exhaustive
def test_the_runtimes_other_calls():
    outcome = simulate([read(HERE / "calls.cu")])
    assert printed(outcome) == "19 expectations\nexit 0\n"
    assert outcome.findings == []
    assert any("NaN" in note for note in outcome.value["notes"])


@pytest.mark.exhaustive
def test_thrust_runs_and_its_launches_have_the_users_lines():
    outcome = simulate([read(HERE / "programs/thrust.cu")])
    assert printed(outcome) == (HERE / "programs/thrust.txt").read_text()
    assert outcome.findings == []
    assert {launch["line"] for launch in outcome.value["launches"]} == {12, 13, 14, 15, 16, 17}


@pytest.mark.exhaustive
def test_cubs_merge_sort_may_read_past_its_tile(tmp_path):
    text = """#include <cub/block/block_merge_sort.cuh>
    __managed__ int least;
    __global__ void sort() {
      using Sort = cub::BlockMergeSort<int, 32, 4>;
      __shared__ Sort::TempStorage room;
      int mine[] = {70 - int(threadIdx.x), 80, 90, 200 - int(threadIdx.x)};
      Sort(room).Sort(mine, [](int a, int b) { return a < b; });
      if (!threadIdx.x) least = mine[0];
    }
    int main() { sort<<<1, 32>>>(); cudaDeviceSynchronize(); return least; }"""
    outcome = simulate([Source(tmp_path / "sort.cu", text)])
    assert (outcome.status, outcome.findings) == (39, [])


@pytest.mark.exhaustive
def test_what_only_the_compiler_sees():
    (hazard,) = simulate([read(REPORTS / "device_variable_on_host.cu")]).value["hazards"]
    assert (hazard["kind"], hazard["line"]) == ("wrong-space", 13)
    with pytest.raises(CompileError, match="too much global constant data"):
        simulate([read(REPORTS / "constant_too_big.cu")])
