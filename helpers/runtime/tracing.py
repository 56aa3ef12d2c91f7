"""Run one launch in the engine with every check, on the simulator's memory or on a GPU's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from helpers.compiler.build import KernelCode
from helpers.engine.regions import RegionLabel
from helpers.engine.results import Dim3, TraceResult
from helpers.runtime import arrays, mirror
from helpers.runtime.device import array_library
from helpers.runtime.faults import as_argument_error
from helpers.simulator.context import current
from helpers.simulator.cupy.cuda import function as stand_in
from helpers.simulator.launches import ArrayArgument, KernelLaunch, TraceOptions
from helpers.simulator.memory import Span, address_of


class LaunchShape(NamedTuple):
    grid: Dim3
    block: Dim3
    shared_bytes: int = 0
    cooperative: bool = False


def name_for_traces(array: Any, name: str = "array") -> int:
    """For an array that a kernel may reach through a pointer. Returns its address."""
    if isinstance(span := getattr(array, "span", None), Span):
        if span.allocation and array.size:
            _, offset, size, itemsize, shape = ArrayArgument.of(span)
            span.allocation.label(RegionLabel(name, itemsize, shape), offset, size)
    else:
        mirror.remember(array, name)
    return int(array.data.ptr)


def trace(
    function: Any, code: KernelCode, shape: LaunchShape, values: list[Any], options: TraceOptions
) -> TraceResult:
    """`function` is CuPy's, and `values` are as CuPy would be given them."""
    arrays.synchronise()
    if not isinstance(function, stand_in.Function):
        return trace_on_copies(function, code, shape, values, options)
    with as_argument_error():
        launch = function.command(*shape[:2], values, *shape[2:])
    return current().trace(launch, current().default_stream, options)


def trace_on_copies(
    function: Any, code: KernelCode, shape: LaunchShape, values: list[Any], options: TraceOptions
) -> TraceResult:
    pairs, kind = list(zip(code.parameters, values, strict=True)), array_library().ndarray
    copies = mirror.Mirror(code, function.module, (v for v in values if isinstance(v, kind)))
    arguments: list[bytes | ArrayArgument] = []
    for parameter, value in pairs:
        if isinstance(value, kind) and value.size:
            arguments.append(copies.argument(value))
        else:
            plain = None if isinstance(value, kind) else getattr(value, "ptr", value)
            arguments.append(stand_in.argument_for(parameter, plain))
    copies.function.most_dynamic_shared = shape.shared_bytes  # the GPU's own limits were checked
    with as_argument_error():
        launch = KernelLaunch(copies.function, *shape[:2], arguments, shape.shared_bytes)
    launch.cooperative = shape.cooperative
    try:
        return copies.context.trace(launch, copies.context.default_stream, options)
    finally:
        copies.write_back()


@contextmanager
def on_the_device(code: KernelCode, args: Sequence[Any]) -> Iterator[list[Any]]:
    """The arguments, with NumPy arrays copied in and, at the end, back. Views stay views."""
    copies: dict[int, tuple[arrays.HostArray, Any]] = {}
    values = list(args)
    for position, (parameter, value) in enumerate(zip(code.parameters, args, strict=False)):
        if parameter.type.is_pointer and isinstance(value, np.ndarray):
            whole = arrays.whole_of(value)
            if not whole.flags.forc:
                whole = value = np.ascontiguousarray(value)
            if id(whole) not in copies:
                host = np.asarray(whole).reshape(-1, order="A").view(np.uint8)
                copies[id(whole)] = host, arrays.upload(host)
            copy = copies[id(whole)][1]
            start = copy.data + (address_of(value) - address_of(whole) if value.size else 0)
            values[position] = view = array_library().ndarray(
                value.shape, value.dtype, start, value.strides
            )
            if view.nbytes < copy.nbytes:
                name_for_traces(copy, f"{parameter.name}.base")
    try:
        yield values
    finally:
        for host, copy in copies.values():
            if host.flags.writeable:
                host[...] = arrays.download(copy)
