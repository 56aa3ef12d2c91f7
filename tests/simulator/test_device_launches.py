"""What a kernel asks of the device: child launches, graphs' conditions, and textures."""

from pathlib import Path

import numpy as np
import pytest

from helpers.compiler.build import build
from helpers.engine.results import Line
from helpers.engine.textures import Texture
from helpers.simulator import builds
from helpers.simulator.conditionals import Conditional, create_condition
from helpers.simulator.findings import CudaError
from helpers.simulator.graphs import Graph
from helpers.simulator.launches import ArrayArgument, KernelLaunch, TraceOptions
from tests.simulator.test_context import Device

FILE = Path(__file__).with_name("device_launches.cu")
LINE = Line(Path("main.cu"), 1)


def line_of(comment):
    lines = FILE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


@pytest.fixture
def device():
    device = Device()
    device.build = build(FILE, relocatable=True)
    device.module = builds.load(device.context, device.build)
    return device


def command(device, name, log, *numbers):
    function = builds.function_of(device.module, device.build.kernel(name))
    arguments = [ArrayArgument.of(log), *(number.tobytes() for number in numbers)]
    return KernelLaunch(function, (1, 1, 1), (1, 1, 1), arguments)


@pytest.mark.parametrize(
    ("name", "threads", "want"),
    [
        ("ordered", 1, [6, 11, 12, 21, 22, 3, 4]),
        ("each_thread", 3, [-10, 2 * -9, 3 * -8]),
        ("with_heap", 1, [0, 0, 2]),
    ],
)
@pytest.mark.exhaustive
def test_children_get_their_arguments_and_tails_come_last(device, name, threads, want):
    log = device.ints()
    device.launch(name, log, threads=threads)
    assert device.get(log)[: len(want)].tolist() == want
    assert not device.found()


def test_a_long_chain_of_tail_launches(device):
    device.context.is_watched, log = False, device.ints()
    device.launch("count_down", log, threads=1)
    assert device.get(log)[0] == 1100


def test_a_child_that_cannot_be_launched_gives_its_thread_an_error(device):
    log = device.ints()
    device.launch("too_wide", log, threads=1)
    assert device.get(log)[:3].tolist() == [9, 9, 0]
    (finding,) = device.found()
    assert (finding.kind, finding.kernel_line.number) == ("failed-call", line_of("too wide"))


def test_a_child_is_checked(device):
    log = device.ints()
    device.launch("clashing_child", log, threads=1)
    (finding,) = device.found()
    assert (finding.kind, finding.kernel_line.number) == ("race", line_of("clashes"))
    assert f"launched at device_launches.cu, line {line_of('launches clash')}." in finding.message
    traced = device.context.trace(
        command(device, "clashing_child", log), device.default, TraceOptions()
    )
    assert [hazard.line for hazard in traced.hazards] == [line_of("clashes")]
    device.launch("lend_shared", log, threads=1)
    with pytest.raises(CudaError, match="a pointer to own, which is in shared memory"):
        device.found()


def test_a_while_node_starts_from_its_default_at_each_launch(device):
    log, graph, body = device.ints(), Graph(), Graph()
    handle = create_condition(device.context, graph, 1)
    graph.add(Conditional("while", handle, [body]), LINE)
    first = body.add(command(device, "note", log, np.int32(7)), LINE)
    body.add(command(device, "below", log, np.uint64(handle), np.int32(3)), LINE, [first])
    ready = graph.copy()
    body.nodes.clear()
    for count in (3, 4):
        ready.launch(device.context, device.default)
        assert device.get(log)[:6].tolist() == [count, *[7] * count, *[0] * (5 - count)]
    assert not device.found()


@pytest.mark.parametrize(
    ("form", "most", "want"), [("if", 1, 10), ("if", 0, 11), ("switch", 1, 11), ("switch", 0, 10)]
)
def test_if_and_switch_nodes_run_one_body(device, form, most, want):
    log, graph, bodies = device.ints(), Graph(), [Graph(), Graph()]
    handle = create_condition(device.context, graph, None)
    for number, body in enumerate(bodies):
        body.add(command(device, "note", log, np.int32(10 + number)), LINE)
    test = graph.add(command(device, "below", log, np.uint64(handle), np.int32(most)), LINE)
    graph.add(Conditional(form, handle, bodies), LINE, [test])
    graph.launch(device.context, device.default)
    assert device.get(log)[:3].tolist() == [1, want, 0]


def test_a_texture_fetch_is_a_read_of_its_allocation(device):
    log, texels = device.ints(), device.ints(value=None)
    address = texels.allocation.address
    device.context.textures[5] = Texture(address, np.dtype("i4"), 1, (64,), is_linear_memory=True)
    device.launch("fetch", log, np.uint64(5))
    assert device.kinds() == ["uninitialised"]
    device.context.fill(texels, 3, device.stream())
    device.launch("fetch", log, np.uint64(5))
    assert device.kinds() == ["uninitialised", "race"]
    assert device.get(log)[:33].tolist() == [3] * 32 + [0]
