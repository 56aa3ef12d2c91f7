"""What the engine runs and refuses. tests/engine/test_differential.py compares its arithmetic."""

import gc
import signal
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import helpers
from helpers import xp
from helpers.base.state import state
from helpers.runtime.arrays import synchronise
from helpers.runtime.device import has_gpu
from helpers.runtime.module import Module
from helpers.simulator import progress
from helpers.simulator.context import current

pytestmark = pytest.mark.xdist_group("engine")  # so that only one worker compiles its cases

CASES = Path(__file__).with_name("cases")
cpu_only = pytest.mark.skipif(has_gpu(), reason="a GPU does not check a launch")
T = np.arange(256)
IDIOMS = {
    "tiles_of_two_warps": T.reshape(4, 64).sum(axis=1).repeat(64),
    "group_copy": T ^ 127,
    "copy_with_barrier": 2 * (127 - T % 128) + 128,
    "copy_with_pipeline": 2 * (127 - T % 128) + 128,
    "blocks_in_reverse_order": 21 * (T == 0),
    "shuffles_in_two_branches": np.where(T % 2, 1 - T, -1 - T),
    "producer_and_consumer": (T - 64) * (T % 128 >= 64),
    "stacks_that_start_alike": 17 + np.where((T % 3 == 0) & (T % 8 == 2), 100, T % 8),
    "aligned_new": T % 9,
    "crowd_at_one_swap": T.sum() * (T == 0),
    "across_the_grid": 255 - T,
}


@pytest.fixture
def load(tmp_path):
    def load_text(text):
        file = Path(tempfile.mkdtemp(dir=tmp_path), "k.cu")
        file.write_text(text)
        return helpers.load(file)

    return load_text


def ints(count=256):
    return xp.asarray(np.arange(count, dtype=np.int32))


@pytest.mark.parametrize("name", IDIOMS)
@pytest.mark.exhaustive
def test_an_idiom_gives_its_result_and_no_hazard(name):
    kernel = helpers.load(CASES / "idioms.cu").get_function(name)
    launched, traced = xp.zeros((2, 256), np.int32)
    options = {"cooperative": name == "across_the_grid"}
    assert not kernel.trace((2,), (128,), (ints(), traced), limit_s=20, **options).hazards
    kernel((2,), (128,), (ints(), launched), **options)
    assert traced.tolist() == launched.tolist() == IDIOMS[name].tolist()


@pytest.mark.cxx
@pytest.mark.exhaustive
def test_alloca(load):
    module = load(
        "#include <alloca.h>\n__global__ void k(int* a) { int* room = (int*)alloca(4 * a[9]);\n"
        "  for (int k = 0; k < a[9]; ++k) room[k] = k * threadIdx.x;\n"
        "  a[threadIdx.x] = room[a[8]]; }"
    )
    values = ints()
    assert not module.get_function("k").trace((1,), (4,), (values,)).hazards
    assert values[:4].tolist() == [0, 8, 16, 24]


@pytest.mark.exhaustive
def test_a_crowd_gets_through_a_compare_and_swap_loop():
    out = xp.zeros(1, np.int32)
    kernel = helpers.load(CASES / "idioms.cu").get_function("crowd_at_one_swap")
    kernel((8,), (256,), (ints(), out))
    assert out.tolist() == [8 * T.sum()]


def test_a_trace_changes_symbols_and_what_pointers_lead_to(load):
    module = load(
        "struct Job { int* out; };\n__device__ int count = 5, *kept;\n__constant__ int scale[2];\n"
        "__global__ void k(Job job, int* whole, const int* part) {\n"
        "  int i = threadIdx.x; atomicAdd(&count, 1); kept[i] = scale[1] * i;\n"
        "  whole[i + 4] = 7; __syncthreads(); job.out[i] = part[i] + i; }"
    )
    kept, out, whole = xp.zeros(4, np.int32), xp.zeros(4, np.int32), ints(8)
    job = np.array((helpers.address_of(out),), module.dtype("Job"))
    module.symbol("kept").set(kept)
    module.symbol("scale").set([2, 3])
    for _ in range(2):
        assert not module.get_function("k").trace((1,), (4,), (job, whole, whole[4:])).hazards
    assert module.symbol("count").get() == 13
    assert (kept.tolist(), out.tolist()) == ([0, 3, 6, 9], [7, 8, 9, 10])
    assert whole.tolist() == [0, 1, 2, 3, 7, 7, 7, 7]


def test_a_trace_follows_the_address_of_another_modules_variable(load):
    owner = load("struct Pair { int a, b; };\n__device__ Pair pairs[2] = {{1, 2}, {3, 4}};")
    kernel = load("__global__ void k(int* p) { p[3] += p[0]; }").get_function("k")
    assert not kernel.trace((1,), (1,), (owner.symbol("pairs").address,)).hazards
    assert owner.symbol("pairs").get().tolist() == [(1, 2), (3, 5)]


def test_one_array_passed_twice_can_race_with_itself(load):
    kernel = load("__global__ void k(const int* a, int* b) { b[threadIdx.x] = a[threadIdx.x]; }")
    values = ints()
    assert not kernel.get_function("k").trace((1,), (64,), (values, values)).hazards
    (hazard,) = kernel.get_function("k").trace((1,), (64,), (values[1:], values)).hazards
    assert hazard.kind == "race"


def test_a_race_between_blocks_that_run_far_apart(load):
    kernel = load("__global__ void k(int* a) { if (!threadIdx.x && blockIdx.x % 299 == 0) ++*a; }")
    hazards = kernel.get_function("k").trace((300,), (256,), (ints(),)).hazards
    assert {(h.access.thread.block[0], h.other.thread.block[0]) for h in hazards} == {(299, 0)}


def test_requests_give_each_lanes_address_turn_by_turn(load):
    module = load(
        "__constant__ int table[4];\n__global__ void k(int* out, int n) {\n#pragma unroll 1\n"
        "  for (int row = 0; row < n; ++row)\n"
        "    out[row * 80 + 2 * threadIdx.x] = table[threadIdx.x % 4]; }"
    )
    result = module.get_function("k").trace((1,), (40,), (xp.zeros((3, 80), np.int32), 3))
    (store,) = [site for site in result.sites if site.action == "store"]
    *_, last = store.requests(1)
    array = result.array_at("global", last.addresses[7])
    assert (store.line.number, store.warps(), last.cost) == (5, [0, 1], 2)
    assert (array.element(last.addresses[7]), last.addresses[8]) == ("out[2][78]", None)
    totals = result.totals
    assert (totals["global_store_sectors"], totals["global_store_bytes"]) == (30, 480)
    assert totals["constant_load_addresses"] == 4 * totals["constant_load_requests"] > 0


def test_local_memory_is_interleaved_by_lane(load):
    module = load(
        "__global__ void k(int* out, int step) {\n  volatile int a[32];\n"
        "  a[threadIdx.x * step] = 1;\n  out[threadIdx.x] = a[threadIdx.x * step]; }"
    )
    traces = [module.get_function("k").trace((1,), (32,), (ints(), step)) for step in (0, 1)]
    assert [result.totals["local_load_sectors"] for result in traces] == [4, 32]


def run(kernel, block, *args):
    kernel((1,), block, args)
    synchronise()


@cpu_only
def test_an_overrun_is_named_and_changes_nothing(load):
    module = load("__global__ void k(int* a, int* b) {\n  a[threadIdx.x] = b[0]; }")
    a, b = xp.zeros((2, 4), np.int32), ints(8)
    words = r"k\.cu, line 2: thread 8 of block 0 writes a\[8\], .*a has 8 elements \(2 × 4\)"
    with pytest.raises(helpers.DeviceError, match=words):
        run(module.get_function("k"), (9,), a, b)
    assert b.tolist() == list(range(8))


@cpu_only
def test_an_address_leads_to_an_array_only_while_it_exists(load):
    kernel = load("__global__ void k(int* a) { *a = 9; }").get_function("k")
    values, host = ints(), np.zeros(4)
    for address, words in [(0, "null pointer"), (host.ctypes.data, "writes host memory")]:
        with pytest.raises(helpers.DeviceError, match=words):
            run(kernel, (1,), np.uintp(address))
        current().recover()
    address = helpers.address_of(values[3:])
    kernel.trace((1,), (1,), (address,))
    assert values[3] == 9
    del values
    gc.collect()
    (hazard,) = kernel.trace((1,), (1,), (address,)).hazards
    assert hazard.kind == "use-after-free" and "went back to the pool" in hazard.message


@cpu_only
@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("*(int*)((char*)a + 2) = 1;", "misaligned"),
        ("extern __shared__ int s[]; s[*a] = 1; a[1] = s[a[1]];", r"s\[0\].*larger shared_mem"),
        ("int* p = new int[4]; a[0] = (long)p; delete (p + 1);", "4 bytes into a block"),
        ("assert(*a == 1);", r"failed assert\(\*a == 1\)"),
        ("((void (*)())a)();", "no such function"),
        ("if (!*a) __trap();", r"called __trap\(\)"),
        ("if (!*a) table[a[1]] = 1;", "writes to __constant__ memory"),
        ("int own = *a; atomicAdd(&own, 1); *a = own;", "atomic on local memory"),
        ("if (!*a) *(int*)nullptr = 1;", "null pointer"),
        ("*a = deep(a);", "overflows its stack"),
    ],
)
def test_a_fault_names_its_line_and_thread(load, body, words):
    module = load(
        "__device__ __noinline__ int deep(volatile int* a) { return *a ? 0 : deep(a) + *a; }"
        f"__constant__ int table[2]; __global__ void k(int* a) {{ {body} }}"
    )
    with pytest.raises(helpers.DeviceError, match=rf"line 1: thread 0 of block 0 .*{words}"):
        run(module.get_function("k"), (1,), ints())


@cpu_only
def test_the_heap_has_8_mib_and_takes_back_what_is_freed(load):
    module = load(
        "__global__ void take(void** p, int n) { p[threadIdx.x] = malloc(n); }\n"
        "__global__ void give(void** p) { free(p[threadIdx.x]); }"
    )
    pointers = xp.zeros(16, np.uintp)
    for size, served in [(10**6, 8), (3 * 10**6, 2), (2**23, 0), (100, 16)]:
        module.get_function("take")((1,), (16,), (pointers, size))
        assert np.count_nonzero(pointers) == served
        module.get_function("give")((1,), (16,), (pointers,))


def test_printf_in_a_trace(load, capsys):
    module = load(
        '__global__ void k(float x) { printf("%u|%5.2f|%-3s|%c|%lld|%#x|%%|%hd|%e\\n", '
        "threadIdx.x, x, \"ab\", 'z', -(1ll << 40), 255, -2, 1e-7); }"
    )
    module.get_function("k").trace((1,), (2,), (1.5,))
    rest = "| 1.50|ab |z|-1099511627776|0xff|%|-2|1.000000e-07\n"
    assert capsys.readouterr().out == f"0{rest}1{rest}"


def test_an_endless_kernel_shows_progress_and_can_be_interrupted(load, monkeypatch):
    kernel = load(
        "__global__ void k(volatile int* a) {\n  if (threadIdx.x >= 60) return;\n"
        "  if (threadIdx.x == 5) while (!*a) {}\n  __syncthreads();\n  a[threadIdx.x] = 1; }"
    ).get_function("k")
    with pytest.raises(progress.TimeLimitError):
        kernel.trace((1,), (64,), (ints(),), limit_s=0.05)
    shown = []

    def show(message):
        shown.append(message)
        if message:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(progress, "_QUIET_S", 0.05)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with state.changed(show_wait=show), pytest.raises(KeyboardInterrupt) as raised:
        kernel.trace((1,), (64,), (ints(),), limit_s=20)
    signal.signal(signal.SIGINT, before)
    assert "6% of its threads have ended" in shown[0] and shown[-1] == ""
    assert raised.value._render_traceback_() == [
        "KeyboardInterrupt: The kernel was interrupted. 4 of its 64 threads had ended.\n"
        "  1 thread was in the loop at k.cu, line 3 (thread 5 of block 0).\n"
        "  59 threads were waiting for others at k.cu, line 4 (thread 0 of block 0, and others)."
    ]


@cpu_only
def test_a_launchs_memory_does_not_grow_with_its_grid(load):
    module = load("__global__ void k(int* a) { atomicAdd(a, (blockIdx.x + threadIdx.x) % 2); }")
    peaks, total = [], xp.zeros(1, np.int32)
    for blocks in (256, 256, 4096):
        tracemalloc.start()
        module.get_function("k")((blocks,), (256,), (total,))
        synchronise()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert total[0] == 4608 * 128
    assert peaks[2] < 1.5 * peaks[1]


@cpu_only
@pytest.mark.parametrize("arch", ["sm_75", "sm_120"])
def test_the_ptx_of_other_targets(tmp_path, arch):
    (tmp_path / "k.cu").write_text("__global__ void k(char c, int* out) { *out = c; }")
    out = ints(1)
    Module(helpers.build(tmp_path / "k.cu", arch)).get_function("k")((1,), (1,), (-5, out))
    assert out.tolist() == [-5]


def test_several_files_are_linked(tmp_path):
    (tmp_path / "a.cu").write_text(
        "extern __device__ int base;\n__device__ int twice(int);\n"
        '__global__ void k(int* out, int i) { *out = twice(base) + "ab"[i]; }'
    )
    (tmp_path / "b.cu").write_text(
        '__device__ int base = 1;\n__device__ int twice(int x) { return 2 * x + "xyz"[x]; }'
    )
    module = helpers.load([tmp_path / "a.cu", tmp_path / "b.cu"])
    module.symbol("base").set(2)
    for run in (module.get_function("k"), module.get_function("k").trace):
        out = ints(1)
        run((1,), (1,), (out, 1))
        assert out.tolist() == [4 + ord("z") + ord("b")]
