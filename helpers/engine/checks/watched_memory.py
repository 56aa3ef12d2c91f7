"""The memory that may have a race: each region's history, and an access cut into its cells."""

from typing import NamedTuple

import numpy as np

from helpers.engine.checks.features import KernelFeatures
from helpers.engine.checks.history import OPERAND, TIME, AccessHistory, AccessKind
from helpers.engine.checks.shadow import ShadowMemory, SparseShadowMemory
from helpers.engine.heap import Heap
from helpers.engine.launch import Launch
from helpers.engine.memory import MemoryOperand, RegionAccess
from helpers.engine.regions import Region
from helpers.engine.statement import Strength, Values, spread
from helpers.engine.threads import Wave

_MOST_DENSE = 16 << 20  # bytes of an array that has a record for every cell, touched or not


class CellAccesses(NamedTuple):
    """One access, with an item for each cell of each thread."""

    operand: MemoryOperand
    kind: AccessKind
    region: Region
    history: AccessHistory
    cells: Values
    thread_ids: Values
    records: Values
    stored: Values | None

    @property
    def shadow(self) -> ShadowMemory:
        return self.history.shadow

    def stores(self, chosen: Values) -> Values:
        """The bytes that go to some of the cells."""
        assert self.stored is not None
        each = spread(self.stored, len(self.cells) * self.shadow.grain // self.operand.size)
        return np.ascontiguousarray(each).view(np.uint8).reshape(len(self.cells), -1)[chosen]

    def changes(self, chosen: Values) -> Values:
        """Whether those cells get other bytes than they hold."""
        first = self.shadow.addresses(self.cells[chosen, None]) - self.region.address
        held = self.region.data[first + np.arange(self.shadow.grain)]
        return np.asarray((held != self.stores(chosen)).any(axis=1))


class WatchedMemory:
    def __init__(self, launch: Launch, features: KernelFeatures, is_strict: bool) -> None:
        self._launch, self._features, self._is_strict = launch, features, is_strict
        self._watched: dict[Region, bool] = {}
        self._histories: dict[Region, AccessHistory] = {}
        self._spans: dict[int, AccessHistory] = {}
        self._operands: dict[MemoryOperand, int] = {}

    def begin(self, wave: Wave) -> None:
        self._wave = wave
        self._histories = {r: kept for r, kept in self._histories.items() if r.space != "shared"}

    def forget(self) -> None:
        self._histories, self._spans = {}, {}

    def number_of(self, operand: MemoryOperand) -> int:
        """The number that stands for it in a record."""
        return self._operands.setdefault(operand, len(self._operands))

    def strength_of(self, operand: MemoryOperand) -> Strength:
        """In a strict trace, as in C++, `volatile` makes nothing atomic."""
        is_plain = self._is_strict and operand.statement.memory_order == "volatile"
        return Strength.PLAIN if is_plain else operand.strength

    def operand_at(self, number: int) -> MemoryOperand:
        return list(self._operands)[number]

    @property
    def sparse_bytes(self) -> int:
        """The size of its records of large arrays, which grow with what is touched."""
        shadows = {history.shadow for history in self._histories.values()}
        return sum(s.used_bytes for s in shadows if isinstance(s, SparseShadowMemory))

    def is_watched(self, region: Region) -> bool:
        """Not if it is global memory that no statement of the kernel can write to."""
        if region.space != "global" or self._features.has_async_copies:
            return region.space in ("shared", "global") and region.writable
        if region not in self._watched:
            homes = map(self._launch.home, self._features.global_writes)
            self._watched[region] = region.writable and any(
                not certain or any(map(region.overlaps, targets)) for targets, certain in homes
            )
        return self._watched[region]

    def history(self, region: Region) -> AccessHistory:
        """Arrays that overlap share one."""
        if region in self._histories:
            return self._histories[region]
        partial = self._features.is_partial
        if region.space == "shared":
            shadow = ShadowMemory(region.address, len(region.data), np.int64)
            return self._histories.setdefault(region, AccessHistory(shadow, 0, partial))
        overlapping = [
            region,
            *self._launch.regions(region.address, region.address + region.size - 1),
        ]
        start = min(other.address for other in overlapping)
        end = max(other.address + other.size for other in overlapping)
        is_sparse = end - start > _MOST_DENSE and not isinstance(region, Heap)
        shadow = (SparseShadowMemory if is_sparse else ShadowMemory)(start, end - start, np.int64)
        new = AccessHistory(shadow, self._wave.layout.block_threads, partial)
        return self._histories.setdefault(region, self._spans.setdefault(start, new))

    def cells(
        self, operand: MemoryOperand, part: RegionAccess, time: int, stored: Values | None = None
    ) -> CellAccesses:
        region, history = part.region, self.history(part.region)
        cells = history.shadow.cells(operand, part)
        each = cells.shape[1]
        thread_ids = part.thread_ids if each == 1 else part.thread_ids.repeat(each)
        number = self.number_of(operand)
        records = thread_ids + ((time << TIME | number << OPERAND) + self._wave.first_thread)
        scoped = operand.statement.is_block_scoped and region.space == "global"
        kind = AccessKind(operand.action != "load", self.strength_of(operand), scoped)
        own = None if stored is None else part.share(stored)
        return CellAccesses(operand, kind, region, history, cells.ravel(), thread_ids, records, own)
