"""Copies and fills, in one, two and three dimensions. With no stream, a copy waits."""

from typing import Any

import numpy as np

from helpers.simulator.commands import Fill
from helpers.simulator.cudart.abi import Pointer, Record
from helpers.simulator.cudart.calls.arrays import CudaArray
from helpers.simulator.cudart.calls.device import check_device
from helpers.simulator.cudart.runtime import Runtime, also, call, context_free
from helpers.simulator.findings import CudaError, invalid
from helpers.simulator.memory import HOST_KINDS, Span

# By cudaMemcpyKind, where the source and the target lie. cudaMemcpyDefault leaves that open.
_SIDES = [("host", "host"), ("host", "device"), ("device", "host"), ("device", "device"), ("", "")]
_DEVICE_TO_DEVICE, DEFAULT = 3, 4
SOURCE, TARGET = 0, 1
Shape = tuple[int, ...]  # the outermost extent first, and a row's bytes last


def span(rt: Runtime, address: int, shape: Shape, pitches: Shape = ()) -> Span:
    """`pitches` are the bytes from one slice to the next, and from one row to the next."""
    if not all(shape):
        return Span(None, np.empty(shape, np.uint8))
    memory, strides = rt.context.memory, (*pitches, 1)
    if (found := memory.addresses.at(address)) and found.died is not None:
        problem = f"{found!r} is used after it was freed at {found.freed}. Free it later."
        rt.report("use-after-free", problem, found.freed)
    size = sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True)) + 1
    whole = memory.span(address, size)
    return Span(whole.allocation, np.ndarray(shape, np.uint8, whole.array, 0, strides))


def rows(rt: Runtime, address: int, pitch: int, width: int, height: int) -> Span:
    """One side of a 2-D copy."""
    if width and height:
        _check_pitch(pitch, width, has_more_rows=height > 1)
    return span(rt, address, (height, width), (pitch,))


def _check_pitch(pitch: int, width: int, x: int = 0, *, has_more_rows: bool) -> None:
    why = f"A row ends at byte {x + width:,}, and the pitch is {pitch:,}. Both count bytes."
    if has_more_rows and width > pitch:
        raise CudaError("cudaErrorInvalidPitchValue", why)
    if 0 < pitch < x + width:
        raise invalid(why)


def _check_kind(kind: int) -> None:
    if not 0 <= kind < len(_SIDES):
        raise CudaError("cudaErrorInvalidMemcpyDirection", f"{kind} is no cudaMemcpyKind.")


def check_on_device(what: str, kind: int, role: int) -> None:
    """For a variable or an array. `role` is SOURCE or TARGET."""
    if 0 <= kind < DEFAULT and _SIDES[kind][role] == "host":
        raise CudaError("cudaErrorInvalidMemcpyDirection", f"{what} is on the device.")


def _side(of: Span) -> str:
    return "host" if not of.allocation or of.allocation.kind == "pinned" else "device"


def direction(target: Span, source: Span) -> int:
    """The cudaMemcpyKind that fits."""
    return _SIDES.index((_side(source), _side(target)))


def check_direction(rt: Runtime, target: Span, source: Span, kind: int) -> None:
    """A GPU goes by the pointers, unless it is told that pageable memory is on the device."""
    _check_kind(kind)
    wrong = [
        (role, of)
        for role, of, said in zip(
            ("source", "destination"), (source, target), _SIDES[kind], strict=True
        )
        if said not in ("", _side(of)) and of.array.size
        if not (of.allocation and of.allocation.kind in HOST_KINDS)  # both sides can use those
    ]
    if wrong:
        said, right = (
            rt.api.name_in("cudaMemcpyKind", code) for code in (kind, direction(target, source))
        )
        found = " and ".join(f"its {role} is {_side(of)} memory" for role, of in wrong)
        advice = f"The destination comes first. For these pointers, the direction is {right}."
        rt.report("wrong-space", f"the copy says {said}, but {found}. {advice}")
    for role, of in wrong:
        if not of.allocation:
            raise invalid(f"The {role} is not device memory.")


def copy(rt: Runtime, target: Span, source: Span, kind: int, stream: int | None = None) -> None:
    if target.array.size:
        check_direction(rt, target, source, kind)
        rt.context.copy(target, source, rt.stream(stream), waits=stream is None)


def linear(rt: Runtime, target: int, source: int, size: int) -> tuple[Span, Span]:
    """A copy past the end of a host buffer stops there, as the simulator shares the heap."""
    sides = span(rt, target, (size,)), span(rt, source, (size,))
    for verb, address in (("writes", target), ("reads", source)):
        if 0 < (room := rt.host.block_size(address)) < size:
            problem = f"the copy {verb} {size:,} bytes, and its host buffer has {room:,}."
            rt.report("out-of-bounds", f"{problem} Both malloc and cudaMemcpy count bytes.")
            size = room
    into, out_of = (Span(side.allocation, side.array[:size]) for side in sides)
    return into, out_of


@also("cudaMemcpyAsync")
@context_free
def cudaMemcpy(
    rt: Runtime, target: int, source: int, size: int, kind: int, stream: int | None = None
) -> None:
    if size:
        rt.check_context()
        _check_kind(kind)
        copy(rt, *linear(rt, target, source, size), kind, stream)


@also("cudaMemcpyPeerAsync")
def cudaMemcpyPeer(
    rt: Runtime, target: int, to: int, source: int, of: int, size: int, stream: int | None = None
) -> None:
    if size:
        check_device(to or of)
        cudaMemcpy(rt, target, source, size, _DEVICE_TO_DEVICE, stream)


@also("cudaMemcpy2DAsync")
def cudaMemcpy2D(
    rt: Runtime,
    target: int,
    target_pitch: int,
    source: int,
    source_pitch: int,
    width: int,
    height: int,
    kind: int,
    stream: int | None = None,
) -> None:
    into = rows(rt, target, target_pitch, width, height)
    copy(rt, into, rows(rt, source, source_pitch, width, height), kind, stream)


def _box(rt: Runtime, pitched: Record, shape: Shape, x: int = 0, y: int = 0, z: int = 0) -> Span:
    if all(shape) and 0 < pitched.ysize < y + shape[1]:
        raise invalid(f"It needs {y + shape[1]:,} rows a slice, and ysize is {pitched.ysize:,}.")
    pitches = pitched.pitch * pitched.ysize, pitched.pitch
    return span(rt, pitched.ptr + z * pitches[0] + y * pitches[1] + x, shape, pitches)


def boxes(rt: Runtime, given: Record) -> tuple[Span, Span]:
    """The target and the source of a cudaMemcpy3DParms."""
    sides = (
        (given.dstArray, given.dstPtr, given.dstPos),
        (given.srcArray, given.srcPtr, given.srcPos),
    )
    if any(bool(array) == bool(pitched.ptr) for array, pitched, _ in sides):
        raise invalid("Each side needs either an array or a pointer.")
    arrays = {handle: rt.find(handle, CudaArray) for handle, _, _ in sides if handle}
    unit, *others = {array.texel_bytes for array in arrays.values()} or {1}  # of the width
    if others:
        raise invalid("The two arrays have texels of different sizes.")
    shape = depth, height, width = (
        given.extent.depth,
        given.extent.height,
        given.extent.width * unit,
    )
    for pitched, at in (side[1:] for side in sides if not side[0]):
        if depth > 1 and height > pitched.ysize:
            why = f"A slice has {height:,} rows, and the pointer's ysize is {pitched.ysize:,}."
            raise CudaError("cudaErrorInvalidPitchValue", why)
        _check_pitch(pitched.pitch, width, at.x, has_more_rows=depth * height > 1)
    target, source = (
        arrays[handle].box(shape, at.x * unit, at.y, at.z)
        if handle
        else _box(rt, pitched, shape, at.x, at.y, at.z)
        for handle, pitched, at in sides
    )
    return target, source


@also("cudaMemcpy3DAsync")
def cudaMemcpy3D(rt: Runtime, given: Pointer, stream: int | None = None) -> None:
    if (size := given[0].extent).width and size.height and size.depth:
        copy(rt, *boxes(rt, given[0]), given[0].kind, stream)


def in_symbol(rt: Runtime, symbol: int, size: int, offset: int, kind: int, role: int) -> Span:
    variable = rt.registry.variable(symbol)
    if offset + size > variable.size:
        raise invalid(
            f"{size:,} bytes from byte {offset:,} on run past the end of {variable!r}, which has "
            f"{variable.size:,}."
        )
    check_on_device(variable.name, kind, role)
    return Span.of(variable, offset, size)


@also("cudaMemcpyToSymbolAsync")
def cudaMemcpyToSymbol(
    rt: Runtime, symbol: int, source: int, size: int, offset: int, kind: int, stream: Any = None
) -> None:
    if size:
        target = in_symbol(rt, symbol, size, offset, kind, TARGET)
        copy(rt, target, span(rt, source, (size,)), kind, stream)


@also("cudaMemcpyFromSymbolAsync")
def cudaMemcpyFromSymbol(
    rt: Runtime, target: int, symbol: int, size: int, offset: int, kind: int, stream: Any = None
) -> None:
    if size:
        source = in_symbol(rt, symbol, size, offset, kind, SOURCE)
        copy(rt, span(rt, target, (size,)), source, kind, stream)


@call
def cudaGetSymbolAddress(rt: Runtime, pointer: Pointer, symbol: int) -> None:
    pointer[0] = rt.registry.variable(symbol).address


@call
def cudaGetSymbolSize(rt: Runtime, size: Pointer, symbol: int) -> None:
    size[0] = rt.registry.variable(symbol).size


def fill_of(rt: Runtime, target: Span, value: Any) -> Fill:
    if target.array.size and not target.allocation:
        rt.report("wrong-space", "cudaMemset is given host memory. For that, use memset.")
        raise invalid("The pointer is not device memory.")
    return Fill(target, value)


def _set(rt: Runtime, target: Span, value: int, stream: int | None) -> None:
    """Even with no stream, the host waits only for a fill of memory that it can see."""
    command, into = fill_of(rt, target, value & 255), rt.stream(stream)
    if target.allocation:
        rt.context.issue(command, into)
        if stream is None and target.allocation.kind in HOST_KINDS:
            rt.context.synchronise(into, logged=False)


@also("cudaMemsetAsync")
def cudaMemset(rt: Runtime, address: int, value: int, size: int, stream: int | None = None) -> None:
    _set(rt, span(rt, address, (size,)), value, stream)


@also("cudaMemset2DAsync")
def cudaMemset2D(
    rt: Runtime, address: int, pitch: int, value: int, width: int, height: int, stream: Any = None
) -> None:
    if width > pitch and height > 1:
        raise invalid(f"A row has {width:,} bytes, and the pitch is {pitch:,}.")
    _set(rt, span(rt, address, (height, width), (max(pitch, width),)), value, stream)


@also("cudaMemset3DAsync")
def cudaMemset3D(
    rt: Runtime, pitched: Record, value: int, size: Record, stream: Any = None
) -> None:
    if size.width > pitched.pitch and size.height * size.depth > 1:
        raise invalid(f"A row has {size.width:,} bytes, and the pitch is {pitched.pitch:,}.")
    if size.width and size.depth and size.height > pitched.ysize:
        raise invalid(f"A slice has {size.height:,} rows, and ysize is {pitched.ysize:,}.")
    _set(rt, _box(rt, pitched, (size.depth, size.height, size.width)), value, stream)
