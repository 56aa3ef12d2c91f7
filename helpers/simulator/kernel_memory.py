"""The device's memory as one launch sees it: what it may reach, and what it reads and writes."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from helpers.engine.checks.bounds import VERBS
from helpers.engine.checks.shadow import access_at
from helpers.engine.global_memory import GlobalMemory
from helpers.engine.memory import MemoryOperand, RegionAccess
from helpers.engine.regions import Region, RegionLabel
from helpers.engine.results import Hazard
from helpers.engine.statement import Values, items, spread
from helpers.engine.threads import Wave
from helpers.simulator.footprint import Footprint, Part
from helpers.simulator.history import Use
from helpers.simulator.memory import HOST_KINDS, Allocation
from helpers.simulator.streams import Step

if TYPE_CHECKING:
    from helpers.simulator.context import Context

Parts = dict[tuple[int, str], Part]  # by an allocation's id, which a fork keeps, and the action
_ONES = 0x0101010101010101


def _after_its_end(freed: Allocation) -> str:
    fate = "went back to the pool" if freed.segment else "was freed"
    return (
        f"{freed!r}, which {fate} at {freed.freed}. A pointer keeps nothing alive, so keep the "
        "array for as long as kernels use it."
    )


class KernelMemory(GlobalMemory):
    def __init__(self, context: Context, step: Step) -> None:
        self._context, self._step = context, step
        self.stale: list[Allocation] = []  # the freed arrays among its arguments
        self.passed: list[tuple[Hazard, Allocation]] = []  # the hazards that a GPU lets pass
        self.culprit: Allocation | None = None  # the freed allocation that it last ran into
        self._footprints: dict[tuple[Allocation, str], Footprint] = {}
        self._marked: Collection[Allocation] = ()  # whose footprints must be exact for now
        self._allowed: Collection[tuple[Allocation, str]] | None = None
        self._shadows: dict[tuple[Region, int, int, int], Values] = {}
        self._told: set[MemoryOperand] = set()

    def _freed_at(self, allocation: Allocation) -> Allocation | None:
        """The freed allocation that a pointer to this place was made for, if it was."""
        for stale in self.stale:
            if max(stale.address, allocation.address) < min(
                stale.address + stale.size, allocation.address + allocation.size
            ):
                return stale
        if not self.is_live(allocation):
            return allocation if allocation.died is not None else allocation.previous
        return None if allocation.is_exposed else allocation.previous

    def is_live(self, allocation: Allocation) -> bool:
        return allocation.is_live_at(self._step.number)

    def reachable(self, allocation: Allocation) -> bool:
        return self.is_live(allocation) and not self._freed_at(allocation)

    def between(self, low: int, high: int) -> list[Region]:
        found: list[Region] = []
        for allocation in self._context.memory.addresses.between(low, high):
            if not self.reachable(allocation):  # a pool's block is still there, with its bytes
                freed = self._freed_at(allocation)
                if not (freed and freed.segment and freed.segment.died is None):
                    continue
                allocation = freed
            if None not in allocation.regions:
                allocation.regions[None] = allocation.whole(
                    RegionLabel(allocation.name or "buffer")
                )
            regions = allocation.regions.values()
            found += (r for r in regions if r.address <= high and low < r.address + r.size)
        heap = vars(self._context.memory).get("heap")
        if heap and heap.address <= high and low < heap.address + heap.size:
            found.append(heap)
        return found

    def diagnose(self, address: int) -> tuple[str, str] | None:
        addresses = self._context.memory.addresses
        there = addresses.at(address)
        stale = (a for a in self.stale if 0 <= address - a.address < a.size)
        if freed := next(stale, None) or (there and self._freed_at(there)):
            self.culprit = freed
            return "use-after-free", _after_its_end(freed)
        if not addresses.is_reserved(address) and self._context.memory.host.is_mapped(address):
            return "wrong-space", (
                "host memory, an illegal address on the device. Allocate device memory, copy the "
                "data to it, and pass that pointer."
            )
        return None

    def access(self, wave: Wave, operand: MemoryOperand, part: RegionAccess) -> None:
        allocation: Allocation = part.region.owner
        if allocation.died is not None and not self.is_live(allocation):
            return self._use_after_free(wave, operand, part)
        action = "atomic" if operand.is_strong else operand.action
        footprint = self._footprints.get((allocation, action)) or self._start(allocation, action)
        number = footprint.number_of(operand.statement.line)
        footprint.bytes += len(part.rows) * operand.size
        if footprint.marks is not None:
            first = part.row_view.start - allocation.address
            footprint.start = min(footprint.start, first + int(part.offsets.min()))
            footprint.end = max(footprint.end, first + int(part.offsets.max()) + operand.size)
            self._mark(footprint.marks, operand, part, number)
        if not allocation.is_written:
            if operand.action != "store" and "exch" not in operand.statement.qualifiers:
                self._check_written(wave, operand, part)
            if operand.action != "load":
                self._mark(allocation.written, operand, part, 1)

    def _start(self, allocation: Allocation, action: str) -> Footprint:
        if self._allowed is not None and (allocation, action) not in self._allowed:
            raise LookupError(f"No earlier block has made a {action} in {allocation!r}.")
        is_exact = self._context.is_concurrent or allocation.kind in HOST_KINDS
        footprint = Footprint(allocation.size, is_exact or allocation in self._marked)
        self._footprints[allocation, action] = footprint
        return footprint

    def stored_to(self) -> set[Allocation]:
        return {allocation for allocation, action in self._footprints if action != "load"}

    @property
    def marked_bytes(self) -> int:
        """Of the allocations for which a `Part` has marks."""
        exact = {a for (a, _), footprint in self._footprints.items() if footprint.marks is not None}
        return sum(allocation.size for allocation in exact | self.stored_to())

    def confine(self) -> None:
        """For a worker: it may use each allocation only as the launch has used it so far."""
        self._allowed = set(self._footprints)

    @contextmanager
    def apart(self, marked: Collection[Allocation]) -> Iterator[Parts]:
        """Also gives what is touched meanwhile, and byte by byte for the `marked`."""
        whole, self._footprints, self._marked = self._footprints, {}, marked
        parts: Parts = {}
        try:
            yield parts
        finally:
            own, self._footprints, self._marked, self._shadows = self._footprints, whole, (), {}
            for (allocation, action), footprint in own.items():
                part = footprint.as_part(None if action == "load" else allocation.data)
                parts[id(allocation), action] = part
                self._add(allocation, action, part)

    def _add(self, allocation: Allocation, action: str, part: Part) -> None:
        (self._footprints.get((allocation, action)) or self._start(allocation, action)).add(part)

    def take_over(self, parts: Parts) -> None:
        """What a worker did, as if it had been done here."""
        known = {id(allocation): allocation for allocation, _ in self._footprints}
        for (key, action), part in parts.items():
            allocation = known[key]
            self._add(allocation, action, part)
            if part.data is not None:
                stored = part.marks != 0
                np.copyto(allocation.data[part.place], part.data, where=stored)
                if not allocation.is_written:
                    allocation.written[part.place] |= stored

    def _use_after_free(self, wave: Wave, operand: MemoryOperand, part: RegionAccess) -> None:
        if operand not in self._told:
            self._told.add(operand)
            region = part.region
            position = int(part.offsets[0]) + part.row_view.start - region.address
            access = access_at(wave, operand, region, int(part.thread_ids[0]), position)
            message = access.says(f"{VERBS[operand.action]} {_after_its_end(region.owner)}")
            self.passed.append((Hazard("use-after-free", message, access), region.owner))

    def _rows(self, shadow: Values, operand: MemoryOperand, region: Region) -> Values:
        """A byte for each of the allocation's, cut into the same rows as the region."""
        key = region, id(shadow), operand.itemsize, operand.count
        if (rows := self._shadows.get(key)) is None:
            own = shadow[region.address - region.owner.address :][: region.size]
            twin = Region(RegionLabel(""), "global", region.address, region.size, lambda: own)
            rows = self._shadows[key] = twin.row_view(operand.itemsize, operand.count).rows
        return rows

    def _mark(self, shadow: Values, operand: MemoryOperand, part: RegionAccess, mark: int) -> None:
        rows = self._rows(shadow, operand, part.region)
        rows[part.rows] = mark * _ONES >> 64 - 8 * operand.itemsize

    def _check_written(self, wave: Wave, operand: MemoryOperand, part: RegionAccess) -> None:
        region, statement = part.region, operand.statement
        if operand in self._told:
            return
        written = self._rows(region.owner.written, operand, region).take(part.rows, axis=0)
        if written.all():
            return
        missing = written.reshape(len(written), -1) == 0
        if statement.opcode == "ld":  # the compiler also loads parts of a vector that it never uses
            used = set(statement.writes) - statement.unread
            missing &= [name in used for name in items(statement.operands[0])]
        positions = part.offsets + (part.row_view.start - region.address)
        size = region.label.itemsize if region.label.itemsize > 1 else 16  # bytes hide a type
        if statement.is_part_of_copy and size > operand.itemsize:  # a struct that is partly set
            first = positions - positions % size + (region.address - region.owner.address)
            whole = region.owner.written.take(first[:, None] + np.arange(size), mode="clip")
            missing &= ~whole.any(axis=1)[:, None]
        if missing.any():
            row, item = np.argwhere(missing)[0].tolist()
            thread = int(spread(part.thread_ids, len(missing))[row])
            access = access_at(wave, operand, region, thread, int(positions[row]))
            assert access.array
            element = access.array.element(access.address + item * operand.itemsize)
            problem = (
                f"{VERBS[operand.action]} {element}, which nothing has written. On a GPU, device "
                "memory starts with whatever was there before. Clear it, or upload to it, first."
            )
            self._told.add(operand)
            hazard = Hazard("uninitialised", access.says(problem), access)
            self.passed.append((hazard, region.owner))

    def finish(self) -> list[tuple[Allocation, Use]]:
        """All that the launch did, once it has ended."""
        uses = []
        for (allocation, action), seen in self._footprints.items():
            lines, is_exact = tuple(seen.lines), seen.marks is not None
            use = Use(self._step, action, seen.start, seen.end, None, seen.marks, lines, is_exact)
            uses.append((allocation, use))
            worth_a_look = action != "load" and 8 * seen.bytes >= allocation.size
            if worth_a_look and not allocation.is_written and allocation.written.all():
                allocation.mark_written()
        return uses
