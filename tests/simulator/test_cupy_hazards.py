"""What the stand-in catches and CuPy lets pass, and that it finds nothing in correct programs."""

import linecache
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from helpers import xp
from helpers.base.errors import DeviceError
from helpers.base.paths import kernels_dir
from helpers.simulator.context import current
from tests.simulator.either import cupyx, only_simulated, run_script

pytestmark = only_simulated
CASES = Path(__file__).with_name("cupy_cases")
SOURCE = """\
extern "C" __global__ void accumulate(const int* x, int* y) {
  y[threadIdx.x] += x[threadIdx.x];
}
"""
accumulate = xp.RawKernel(SOURCE, "accumulate")


@pytest.fixture
def found(monkeypatch):
    """Gives the findings so far: each one's kind, and the text of its host's line."""
    context = current()
    context.synchronise()
    for name, value in {"is_watched": True, "findings": {}, "log": []}.items():
        monkeypatch.setattr(context, name, value)

    def findings():
        context.run_pending()
        return [(finding.kind, text_of(finding.line)) for finding in context.findings.values()]

    yield findings
    context.recover()


def text_of(line):
    return linecache.getline(str(line.file), line.number).strip()


def test_a_kernel_that_reads_empty_memory_is_shown_in_this_files_own_lines(found):
    x, y = xp.ones(4, "i4"), xp.empty(4, "i4")
    accumulate((1,), (4,), (x, y))
    assert found() == [("uninitialised", "accumulate((1,), (4,), (x, y))")]
    (finding,) = current().findings.values()
    assert text_of(finding.kernel_line) == "y[threadIdx.x] += x[threadIdx.x];"
    assert text_of(finding.allocated).startswith("x, y = ")


def test_what_a_stopped_kernel_left_unwritten_is_no_second_mistake(capsys):
    text = 'extern "C" __global__ void shift(int* y) { y[threadIdx.x + 1] = 1; }'
    y = xp.empty(32, "i4")
    xp.RawKernel(text, "shift")((1,), (32,), (y,))
    with pytest.raises(DeviceError, match=r"writes y\[32\]"):
        y.get()
    assert not capsys.readouterr().err


def test_a_source_that_was_read_from_a_file_has_its_name(tmp_path):
    (tmp_path / "mine.cu").write_bytes(b"// mine\r\n" + SOURCE.encode())
    kernel = xp.RawKernel((tmp_path / "mine.cu").read_text(), "accumulate", (f"-I {tmp_path}",))
    assert kernel.kernel.code.build.source.path == tmp_path / "mine.cu"


def test_a_look_at_empty_memory_is_no_mistake_and_a_use_of_it_is(found):
    junk = xp.empty(4, "i4")
    repr(junk), junk.reshape(2, 2).T, xp.zeros_like(junk)
    assert found() == []
    junk.sum()
    assert found() == [("uninitialised", "junk.sum()")]


def test_a_pointer_outlives_its_array(found):
    y, pointer = xp.zeros(4, "i4"), np.uintp(xp.ones(4, "i4").data.ptr)
    accumulate((1,), (4,), (pointer, y))
    assert found() == [("use-after-free", "accumulate((1,), (4,), (pointer, y))")]


def test_an_overrun_within_the_pools_rounding_is_seen(found):
    accumulate((1,), (5,), (xp.ones(4, "i4"), xp.zeros(5, "i4")))
    assert [kind for kind, _ in found()] == ["out-of-bounds"]


def test_a_fault_arrives_at_the_next_wait_and_stays(found):
    x = xp.ones(4, "i4")
    accumulate((1,), (4,), (x, None))
    for call in (x.get, lambda: xp.cuda.runtime.malloc(4)):
        with pytest.raises(xp.cuda.runtime.CUDARuntimeError, match="cudaErrorIllegalAddress"):
            call()
    with pytest.raises(xp.cuda.driver.CUDADriverError, match="CUDA_ERROR_ILLEGAL_ADDRESS"):
        x + 1
    assert [kind for kind, _ in found()] == ["out-of-bounds"]


def test_two_streams_at_one_array(found):
    a = xp.zeros((4, 2), "i4")
    xp.cuda.Device().synchronize()
    for column in (0, 1):
        with xp.cuda.Stream(non_blocking=True):
            a[:, column] += 1
    assert found() == []
    a.max()
    assert found() == [("race", "a.max()")]


def test_the_host_reads_pinned_memory_before_its_copy_has_arrived(found):
    host = cupyx.zeros_pinned(4, "i4")
    xp.ones(4, "i4").get(out=host, blocking=False)
    assert host[0] == 0
    assert found() == [("race", "assert host[0] == 0")]


def test_asarray_keeps_a_pinned_array_from_its_next_owner(found):
    def pinned(value):
        host = cupyx.empty_pinned(4, "i4")
        host[:] = value
        return host

    arrays = [xp.asarray(pinned(value)) for value in (1, 2)]
    assert ([a.tolist() for a in arrays], found()) == ([[1] * 4, [2] * 4], [])


def test_a_graph_keeps_no_array_alive(found):
    with xp.cuda.Stream() as stream:
        kept, dropped = xp.ones(4), xp.ones(4)
        stream.begin_capture()
        kept += dropped
        graph = stream.end_capture()
        del dropped
        graph.launch()
    assert found() == [("use-after-free", "kept += dropped")]


def test_failed_calls_are_findings(found):
    a = xp.ones(4)
    with pytest.raises(xp.cuda.runtime.CUDARuntimeError, match="belongs to a memory pool"):
        xp.cuda.runtime.free(a.data.ptr)
    with pytest.raises(xp.cuda.driver.CUDADriverError, match="65535"):
        accumulate((1, 65536), (1,), (a, a))
    with pytest.raises(TypeError, match="has 2 parameters, and was given 1"):
        accumulate((1,), (1,), (a,))
    assert [kind for kind, _ in found()] == ["bad-free", "failed-call"]


def test_a_benchmark_runs_once_and_gives_no_time():
    calls = []
    result = cupyx.profiler.benchmark(calls.append, (1,), n_repeat=20)
    assert calls == [1]
    assert np.isnan([*result.cpu_times, *result.gpu_times.flat]).all()


@pytest.mark.parametrize(
    ("twin", "status", "kinds"), [("", 1, ["use-after-free"]), ("_fixed", 0, [])]
)
def test_the_pool_hands_out_what_another_stream_still_reads(
    twin, status, kinds, found, monkeypatch
):
    assert run_script(CASES / f"pool_reuse_across_streams{twin}.py", monkeypatch) == status
    assert [kind for kind, _ in found()] == kinds


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "path", sorted(kernels_dir().glob("*/plain.py")), ids=lambda p: p.parent.name
)
def test_a_lessons_plain_cupy_runs_with_no_hazard(path, found, monkeypatch):
    assert (run_script(path, monkeypatch), found()) == (0, [])


def test_two_streams_may_scatter_to_one_array_but_not_while_a_third_reads_it_all(found):
    a, places = xp.zeros(8), [xp.asarray([0, 2]), xp.asarray([1, 3])]
    streams = [xp.cuda.Stream() for _ in range(3)]
    for stream, own in zip(streams, places, strict=False):
        with stream:
            a[own] = 1
    assert not current().findings
    with streams[2]:
        a.sum()
    assert {kind for kind, *_ in found()} == {"race"}


def test_a_sum_over_elements_that_the_grid_left_out(found):
    a = xp.empty(40, np.int32)
    a[:32] = 1
    assert (a[:32].sum(), (a * 2)[:32].sum()) == (32, 64) and not current().findings
    a.sum()
    assert [kind for kind, *_ in found()] == ["uninitialised"]


def test_python_threads_each_get_their_own_results():
    def count(_):
        with xp.cuda.Stream():
            ones, total = xp.ones(32, np.int32), xp.zeros(32, np.int32)
            for _ in range(50):
                accumulate((1,), (32,), (ones, total))
                total = total.copy()
            return int(total[0])

    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(count, range(4))) == [50] * 4
    finally:
        sys.setswitchinterval(before)


def test_python_threads_that_load_a_module_at_once_share_its_variables():
    module = xp.RawModule(code="__device__ int first_used_by_four_threads;")
    together = threading.Barrier(4, timeout=60)

    def address(_):
        together.wait()
        return module.get_global("first_used_by_four_threads").ptr

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(address, range(4)))) == 1
