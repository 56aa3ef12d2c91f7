"""The context alone, with no front: the order of streams, and what it finds."""

import inspect
import linecache
from pathlib import Path

import numpy as np
import pytest

from helpers.base.errors import DeviceError
from helpers.compiler.build import build
from helpers.compiler.source import Source
from helpers.simulator import builds, pages
from helpers.simulator.context import Context
from helpers.simulator.findings import CudaError
from helpers.simulator.launches import ArrayArgument, KernelLaunch
from helpers.simulator.memory import Span
from helpers.simulator.streams import Event

KERNELS = """
__global__ void put(int* out, int stride) { out[threadIdx.x * stride] = 7; }
__global__ void add(const int* x, int* y) { y[threadIdx.x] += x[threadIdx.x]; }
__global__ void count(int* total) { atomicAdd(total, 1); }
__global__ void say() { printf("hello\\n"); }
struct Box { int* data; };
__global__ void through(Box box) { box.data[threadIdx.x] = 1; }
struct Pair { int set, never_set; double other; };
__global__ void begin(Pair* p) { p[threadIdx.x].set = 1; }
__global__ void move(const Pair* p, Pair* q) { q[threadIdx.x] = p[threadIdx.x]; }
"""


class Device:
    def __init__(self, watched=True):
        self.context = Context()
        self.context.is_watched = watched
        self.build = build(Source(Path("kernels.cu").resolve(), KERNELS))
        self.module = builds.load(self.context, self.build)
        self.default = self.context.default_stream

    def ints(self, count=64, kind="device", value=0):
        allocation = self.context.allocate(4 * count, kind)
        span = Span(allocation, allocation.data.view(np.int32))
        if value is not None:
            self.context.fill(span, value, self.default)
            self.context.synchronise()
        return span

    def launch(self, name, *args, stream=None, threads=32):
        function = builds.function_of(self.module, self.build.kernel(name))
        given = [ArrayArgument.of(a) if isinstance(a, Span) else a.tobytes() for a in args]
        launch = KernelLaunch(function, (1, 1, 1), (threads, 1, 1), given)
        self.context.issue(launch, stream or self.default)

    def stream(self, blocking=False):
        return self.context.create_stream(blocking=blocking)

    def get(self, span, stream=None):
        host = np.empty_like(span.array)
        self.context.copy(Span(None, host), span, stream or self.default, waits=True)
        return host

    def found(self):
        self.context.synchronise()
        return list(self.context.findings.values())

    def kinds(self):
        return [finding.kind for finding in self.found()]


@pytest.fixture
def device():
    return Device()


def here():
    return inspect.currentframe().f_back.f_lineno


def on_host(span):
    return pages.host_bytes(span.allocation.address, span.array.nbytes).view(np.int32)


ONE, TWO = np.int32(1), np.int32(2)


def test_a_missing_wait_gives_stale_data_and_a_race_with_all_its_lines(device):
    a = device.ints()
    device.launch("put", a, ONE, stream=device.stream())
    assert not device.get(a).any()
    (race,) = device.found()
    calls = [linecache.getline(__file__, line.number) for line in (race.line, race.other)]
    assert race.kind == "race" and ".copy(" in calls[0] and ".issue(" in calls[1]
    assert race.other_kernel_line.number == 2


@pytest.mark.parametrize("order", ["blocking", "event", "host", "query"])
def test_each_kind_of_wait_orders_two_streams(device, order):
    a, stream, event = device.ints(), device.stream(order == "blocking"), Event()
    device.launch("put", a, ONE, stream=stream)
    if order == "event":
        device.context.record(event, stream)
        device.context.wait_event(device.default, event)
    elif order == "host":
        device.context.synchronise(stream)
    elif order == "query":
        assert [device.context.query(stream) for _ in range(2)] == [False, True]
    assert device.get(a)[31] == 7
    assert not device.found()


def test_two_streams_may_share_an_array_but_no_byte_of_it(device):
    a = device.ints(65)
    for first in (0, 1):
        device.launch("put", Span(a.allocation, a.array[first:]), TWO, stream=device.stream())
    device.launch("count", Span(a.allocation, a.array[64:]), stream=device.stream())
    device.launch("count", Span(a.allocation, a.array[64:]), stream=device.stream())
    assert not device.found()
    for first in (0, 2):
        device.launch("put", Span(a.allocation, a.array[first:]), TWO, stream=device.stream())
    assert device.kinds() == ["race"]


@pytest.mark.parametrize("waits", [False, True])
def test_the_host_must_wait_before_it_reads_a_download(device, waits):
    a, pinned, stream = device.ints(value=3), device.ints(kind="pinned"), device.stream()
    device.context.copy(pinned, a, stream)
    if waits:
        device.context.synchronise(stream)
    seen, line = on_host(pinned)[5], here()
    assert seen == 3 * waits
    assert [(f.kind, f.line.number) for f in device.found()] == [("race", line)] * (not waits)


def test_the_host_may_read_an_upload_and_write_beside_it_but_not_to_it(device):
    a, pinned = device.ints(32), device.ints(2048, "pinned")
    device.context.copy(a, Span(pinned.allocation, pinned.array[:32]), device.stream())
    on_host(pinned)[1500] = on_host(pinned)[3]
    device.context.run_pending()
    assert not device.context.findings
    on_host(pinned)[3] = 1
    assert device.kinds() == ["race"]


def test_managed_memory_is_the_kernels_until_the_host_waits(device):
    a = device.ints(kind="managed")
    device.launch("put", a, ONE)
    assert on_host(a)[40] == 0  # the kernel leaves this one alone
    assert not device.found()
    device.launch("put", a, TWO)
    assert on_host(a)[40] == 0
    assert device.kinds() == ["race"]
    assert on_host(a)[40] == 7


def test_a_read_of_what_nothing_wrote_names_the_allocation(device):
    x, y = device.ints(), device.ints(value=None)
    device.launch("add", x, y)
    (finding,) = device.found()
    assert (finding.kind, finding.kernel_line.number) == ("uninitialised", 3)
    assert "y[0]" in finding.message and finding.other == y.allocation.line


def test_a_copy_carries_what_is_unwritten_along(device):
    x, y = device.ints(value=None), device.ints()
    device.launch("put", x, TWO)
    device.get(x)  # partly written
    device.context.copy(y, x, device.default)
    assert not device.found()
    device.launch("add", y, device.ints())
    assert "x[1]" in device.found()[0].message


def test_a_struct_that_is_partly_set_may_be_copied(device):
    pair = np.dtype("V16")
    p, q = (device.ints(128, value=None).allocation for _ in range(2))
    p, q = (Span(a, a.data.view(pair)) for a in (p, q))
    device.launch("begin", p)
    device.launch("move", p, q)
    assert not device.found()


@pytest.mark.parametrize("reused", [False, True])
def test_a_pointer_does_not_outlive_a_pools_block(device, reused):
    context = device.context
    segment = context.allocate(512)
    block = context.carve(segment, 0, 256, device.default)
    block.is_exposed = True
    device.launch("through", np.uintp(block.address))
    context.release(block)
    if reused:
        context.carve(segment, 0, 256, device.default)
    assert not device.found()  # that launch came first
    device.launch("through", np.uintp(block.address))
    assert device.kinds() == ["use-after-free"]


@pytest.mark.parametrize("waits", [False, True])
def test_a_free_in_one_stream_must_follow_a_use_in_another(device, waits):
    a, owner, user, event = device.ints(), device.stream(), device.stream(), Event()
    device.launch("put", a, ONE, stream=user)
    if waits:
        device.context.record(event, user)
        device.context.wait_event(owner, event)
    device.context.free(a.allocation, owner)
    assert device.kinds() == ["use-after-free"] * (not waits)


def test_a_fault_and_printf_arrive_at_the_next_wait_and_the_fault_stays(capsys):
    device, host = Device(watched=False), np.zeros(32, np.int32)
    device.launch("say", threads=1)
    device.launch("put", np.uintp(host.ctypes.data), ONE)
    device.context.run_pending()
    device.context.allocate(4)
    assert capsys.readouterr().out == ""
    for call in (device.context.synchronise, lambda: device.context.allocate(4)):
        with pytest.raises(CudaError, match=r"cudaErrorIllegalAddress: .* writes host memory"):
            call()
    assert capsys.readouterr().out == "hello\n" and not host.any()


def test_an_overrun_is_raised_once_and_loses_no_context():
    device = Device(watched=False)
    a = device.ints(16)
    device.launch("put", a, ONE)
    with pytest.raises(DeviceError, match=r"writes out\[16\], which is out of bounds"):
        device.context.synchronise()
    assert len(device.get(a)) == 16


@pytest.mark.parametrize("joined_first", [False, True])
def test_a_graph_runs_at_each_launch_and_its_branches_can_race(device, joined_first):
    context, x, y = device.context, device.ints(value=1), device.ints()
    main, side, fork, join = device.stream(), device.stream(), Event(), Event()
    context.captures.begin(main)
    context.record(fork, main)
    context.wait_event(side, fork)
    device.launch("add", x, y, stream=side)
    context.record(join, side)
    if joined_first:
        context.wait_event(main, join)
    device.launch("add", x, y, stream=main)
    context.wait_event(main, join)
    graph = context.captures.end(main)
    assert not device.get(y).any()
    for _ in range(3):
        graph.launch(context, main)
    assert device.get(y, main)[0] == 6
    assert device.kinds() == ["race"] * (not joined_first)


def test_a_wait_spoils_a_capture(device):
    stream = device.stream()
    device.context.captures.begin(stream)
    with pytest.raises(CudaError, match="CaptureUnsupported"):
        device.context.synchronise(stream)
    with pytest.raises(CudaError, match="CaptureInvalidated"):
        device.context.captures.end(stream)


def test_a_full_device_refuses_and_takes_back_what_is_freed(device):
    context = device.context
    most = context.allocate(context.memory.capacity)
    with pytest.raises(CudaError, match="cudaErrorMemoryAllocation"):
        context.allocate(1)
    context.free(most)
    assert context.allocate(1).address != most.address


def test_pinned_memory_works_in_a_python_built_as_condas_is(monkeypatch):
    monkeypatch.delattr("os.memfd_create", raising=False)
    pinned = Context().allocate(4, "pinned")
    pinned.data[:] = 7
    assert pages.host_bytes(pinned.address, 4).tolist() == [7] * 4
