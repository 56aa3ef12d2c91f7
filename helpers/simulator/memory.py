"""Allocations, the spans of them that commands name, and the addresses at which they lie."""

from __future__ import annotations

import bisect
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from helpers.engine.regions import Region, RegionLabel, round_up
from helpers.engine.results import Line
from helpers.engine.statement import Values
from helpers.simulator import pages

if TYPE_CHECKING:
    from helpers.simulator.history import Use
    from helpers.simulator.streams import Clock, Step

HOST_KINDS = ("pinned", "managed")  # the host may touch these too
_GAP = 2 << 20  # between allocations, so that an overrun lands on nothing
_RESERVATION = 1 << 30
_REMEMBERED = 4096  # freed allocations, for the message if one is used again
_address = attrgetter("address")


class Allocation:
    """What one cudaMalloc gave, or one block of a pool, or a module's variable.

    `kind` is device, pinned, managed, variable or constant. `data` is the simulator's own view of
    its bytes. `born` and `died` count as commands are counted, in the order of issue.
    """

    def __init__(self, kind: str, address: int, data: Values, line: Line, born: int) -> None:
        self.kind, self.address, self.size, self.data = kind, address, len(data), data
        self.line, self.born = line, born
        self.name = ""  # what the program calls it, once that is known
        self.is_exposed = False  # whether the program has seen its address
        self.is_registered = False  # the host's own, pinned by cudaHostRegister. It has no guards.
        self.is_segment = False  # whether a pool cuts its blocks from it
        self.segment: Allocation | None = None  # for a pool's block
        self.adopted: Values | None = None  # holds a block's bytes, in its segment's place
        self.previous: Allocation | None = None  # the block's last owner that had been exposed
        self.died: int | None = None
        self.freed: Line | None = None
        self.reused_after: Clock | None = None  # what is sure to be over when it is used again
        self.is_blank, self.is_written = True, False  # whether none, or all, has been written
        self._written: Values | None = None
        self.uses: dict[object, Use] = {}
        self.whole_uses: dict[str, Step] = {}  # the last by action, while there was one stream
        self.blocks: list[Allocation] = []  # for a pool's segment, by address
        self.regions: dict[tuple[int, int] | None, Region] = {}  # the whole, and named parts

    def __repr__(self) -> str:
        memory = f"{self.size:,} bytes" + f" of {self.kind} memory" * (self.kind in HOST_KINDS)
        if self.kind in ("variable", "constant"):
            return f"the variable {self.name}"
        where = f", allocated at {self.line}" * bool(self.line.number)
        return f"{self.name} ({memory}{where})" if self.name else f"a buffer ({memory}{where})"

    def is_live_at(self, number: int) -> bool:
        return self.born <= number and (self.died is None or number <= self.died)

    @property
    def written(self) -> Values:
        """A byte for each byte, which is not 0 if it has been written."""
        if self._written is None:
            self._written = (np.zeros if self.is_blank else np.ones)(self.size, np.uint8)
            self.is_blank = self.is_written = False
        return self._written

    def mark_written(self) -> None:
        self.is_blank, self.is_written, self._written = False, True, None

    @property
    def _in_segment(self) -> Values:
        """Its segment's bytes, from its own address on."""
        assert self.segment
        return self.segment.data[self.address - self.segment.address :]

    def offset_of(self, view: Values) -> int:
        """Of a view's first element. A dangling view may be of a buffer that it has disowned."""
        offset = address_of(view) - address_of(self.data)
        if self.segment and self.died is not None and not 0 <= offset < self.size:
            return address_of(view) - address_of(view.base)
        return offset

    def adopt(self, buffer: Values) -> None:
        """For a new block: keep its bytes in a buffer that has its values, and room to `grow`."""
        self.adopted, self.data = buffer, buffer[: self.size]

    def write_back(self) -> None:
        """Leave an adopted buffer's values in the segment, where a stale pointer finds them."""
        self._in_segment[: self.size] = self.data

    def disown(self) -> None:
        """Let go of an adopted buffer, once no command can reach it."""
        self.adopted, self.data, self.regions = None, self._in_segment[: self.size], {}
        for key, use in self.uses.items():
            self.uses[key] = use._replace(span=None, is_exact=use.is_exact and not use.span)
        self.mark_written()

    def grow(self, size: int) -> None:
        """Take in the bytes that a pool added in rounding a block up."""
        self.data = (self._in_segment if self.adopted is None else self.adopted)[:size]
        if self._written is not None:
            self._written = np.pad(self._written, (0, size - self.size))
        self.size = size
        self.regions.pop(None, None)

    def region(self, label: RegionLabel, offset: int, size: int) -> Region:
        """Some of its bytes, as the engine sees them."""
        data, is_constant = self.data[offset : offset + size], self.kind == "constant"
        space = "constant" if is_constant else "global"
        found = Region(
            label, space, self.address + offset, size, lambda: data, writable=not is_constant
        )
        found.owner = self
        return found

    def label(self, label: RegionLabel, offset: int, size: int) -> None:
        """Give some of its bytes a name and a type, for a kernel that reaches them by pointer."""
        self.is_exposed = True
        if label.name != "array":
            self.name = self.name or label.name
        if label.name != "array" or (offset, size) not in self.regions:
            self.regions[offset, size] = self.region(label, offset, size)
        if size < self.size and None not in self.regions:
            self.regions[None] = self.whole(label._replace(name=f"{label.name}.base"))

    def whole(self, label: RegionLabel) -> Region:
        """All of it, for a kernel that was given only a part, or a bare address."""
        found = self.region(label._replace(shape=()).filling(self.size), 0, self.size)
        found.is_allocation = True
        return found

    def drop(self) -> None:
        """Let go of its bytes, once no command can reach them."""
        self.data, self._written = np.empty(0, np.uint8), None
        self.is_written = not self.is_blank
        self.uses, self.whole_uses, self.regions = {}, {}, {}


@dataclass(slots=True)
class Span:
    """What a command touches: any view of an allocation's `data`, or pageable memory."""

    allocation: Allocation | None
    array: Values

    @classmethod
    def of(cls, allocation: Allocation, offset: int = 0, size: int | None = None) -> Span:
        return cls(allocation, allocation.data[offset:][:size])

    @property
    def is_whole(self) -> bool:
        assert self.allocation
        return self.array.nbytes == self.allocation.size and self.array.flags.forc

    @property
    def bounds(self) -> tuple[int, int]:
        """The offsets in the allocation at which it starts and ends."""
        assert self.allocation
        if self.is_whole:
            return 0, self.allocation.size
        start = address_of(self.array) - self.allocation.offset_of(self.array)
        low, high = byte_bounds(self.array)
        return low - start, high - start

    def within(self, shadow: Values) -> Values:
        """The same view of an array that has a byte for each of the allocation's, byte by byte."""
        assert self.allocation
        array = self.array
        offset = self.allocation.offset_of(array)
        shape, strides = (*array.shape, array.itemsize), (*array.strides, 1)
        return np.ndarray(shape, np.uint8, shadow, offset, strides)


def address_of(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


class AddressSpace:
    """Every allocation by its address. The host has no rights at those addresses."""

    def __init__(self, host: pages.HostMemory) -> None:
        self._host = host
        self.allocations: list[Allocation] = []
        self._reservations: list[tuple[int, int]] = []
        self._next = self._end = 0
        self._freed: deque[Allocation] = deque()

    def reserve(self, size: int) -> int:
        """A new address, which is never given out again."""
        size = round_up(size + _GAP, _GAP)
        if self._next + size > self._end:
            length = max(size, _RESERVATION) + _GAP
            start = self._host.reserve(length)
            self._next, self._end = round_up(start + 1, _GAP), start + length
            bisect.insort(self._reservations, (start, self._end))
        self._next += size
        return self._next - size

    def is_reserved(self, address: int) -> bool:
        at = bisect.bisect(self._reservations, (address, 1 << 64))
        return at > 0 and address < self._reservations[at - 1][1]

    def add(self, allocation: Allocation) -> None:
        bisect.insort(self.allocations, allocation, key=_address)

    def add_block(self, block: Allocation) -> list[Allocation]:
        """Put a block in its segment. Returns the freed ones whose place it takes."""
        assert block.segment
        blocks = block.segment.blocks
        place = _overlapping(blocks, block.address, block.address + block.size - 1)
        earlier, blocks[place] = blocks[place], [block]
        return earlier

    def forget_later(self, allocation: Allocation) -> None:
        self._freed.append(allocation)
        if len(self._freed) > _REMEMBERED:
            old = self._freed.popleft()
            del self.allocations[bisect.bisect_left(self.allocations, old.address, key=_address)]

    def between(self, low: int, high: int) -> Iterator[Allocation]:
        """The live and freed allocations there. A pool's blocks stand for their segment."""
        for allocation in self.allocations[_overlapping(self.allocations, low, high)]:
            if blocks := allocation.blocks:
                yield from blocks[_overlapping(blocks, low, high)]
            else:
                yield allocation

    def at(self, address: int) -> Allocation | None:
        return next(self.between(address, address), None)


def _overlapping(allocations: list[Allocation], low: int, high: int) -> slice:
    first = bisect.bisect(allocations, low, key=_address)
    if first and low < allocations[first - 1].address + allocations[first - 1].size:
        first -= 1
    return slice(first, bisect.bisect(allocations, high, key=_address))
