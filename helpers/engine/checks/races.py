"""Two threads at one place in shared or global memory, at least one writing, in no sure order.

It is no race if both store the same value. Nor is it if both are atomic, or one is volatile and the
other polls, and the scope of each includes the other's thread. dataflow.py says which accesses
poll, and which others count as atomic.
"""

from collections.abc import Iterator

import numpy as np

from helpers.base.errors import ArgumentValueError
from helpers.engine.check import Batch, Check
from helpers.engine.checks.deferred_reads import DeferredReads
from helpers.engine.checks.flags import FlagValues
from helpers.engine.checks.history import OPERAND, THREAD, TIME, AccessKind
from helpers.engine.checks.ordering import HappensBefore
from helpers.engine.checks.race_reports import RaceReporter
from helpers.engine.checks.same_value import SameValueStores
from helpers.engine.checks.watched_memory import CellAccesses, WatchedMemory
from helpers.engine.heap import GRAIN, Heap
from helpers.engine.launch import Launch
from helpers.engine.memory import MemoryOperand, RegionAccess
from helpers.engine.statement import Statement, Strength, Values
from helpers.engine.synchronisation import Completion
from helpers.engine.threads import Wave

_IN_FLIGHT = "in flight"  # the layer with the record of an async copy that is on its way to a cell
_NONE = np.zeros(0, np.int64)
MOST_THREADS, _MOST_TIME = THREAD + 1, 1 << 63 - TIME


class RaceCheck(Check):
    def __init__(self, launch: Launch, strict: bool) -> None:
        features = launch.program.features(launch.kernel.function.name)
        self._ordering = HappensBefore(features, strict)
        self._flags = FlagValues(self._ordering, features.has_block_scope)
        self.memory = WatchedMemory(launch, features, strict)
        self._reporter = RaceReporter(self.memory, features)

    def begin(self, wave: Wave) -> None:
        super().begin(wave)
        self._ordering.begin(wave)
        self._flags.begin(wave)
        self.memory.begin(wave)
        self._reporter.begin(wave)
        self._same_value = SameValueStores(wave.layout.size)
        self._deferred = DeferredReads(self._ordering, self._record_read)

    def skip_blocks(self) -> None:
        """Blocks run unchecked. With flags, they may order any earlier access before any later."""
        if self._ordering.has_flags:
            self.memory.forget()

    def complete(self, completion: Completion) -> None:
        if completion.arrivals[0].collective.orders_memory:
            if self._ordering.settles(completion):
                self._deferred.forget()
            else:
                self._deferred.record_all()
            self._ordering.synchronise(completion)

    def fence(self, thread_ids: Values, statement: Statement) -> None:
        self._ordering.fence(thread_ids, statement)

    def allocate(self, heap: Heap, grains: Values) -> None:
        shadow = self.memory.history(heap).shadow
        for layer in shadow.values():
            layer.reshape(-1, GRAIN // shadow.grain)[grains] = 0

    def access(
        self, operand: MemoryOperand, parts: list[RegionAccess], stored: Values | None
    ) -> None:
        statement, ordering = operand.statement, self._ordering
        if ordering.now >= _MOST_TIME - 4:
            raise ArgumentValueError(f"A trace can follow {_MOST_TIME:,} barriers, and no more.")
        for part in parts:
            if not self.memory.is_watched(part.region):
                continue
            if operand.action != "load":
                self._deferred.before_write(part.region)
            elif ordering.is_strict and statement.choice("nc"):
                self._check_read_only(self.memory.cells(operand, part, ordering.now))
            elif self._deferred.defer(operand, part):
                self.memory.number_of(operand)
                if _IN_FLIGHT in self.memory.history(part.region).shadow:
                    self._check_copies(self.memory.cells(operand, part, ordering.now))
                continue
            signals = ordering.has_flags and operand.is_strong and operand.action != "load"
            ordering.now += signals  # so that no other access has its time
            # A release's own event comes first, and the write just after it.
            accesses = self.memory.cells(
                operand, part, ordering.now + (signals and statement.releases), stored
            )
            if _IN_FLIGHT in accesses.shadow:
                self._check_copies(accesses)
            # In the driver's own shared memory, cooperative groups rely on shuffles for order.
            if not part.region.is_reserved:
                (self._write if accesses.kind.writes else self._read)(accesses)
            if ordering.has_flags and not statement.is_compare_and_swap:
                cells = accesses.cells.reshape(len(part.thread_ids), -1)
                self._flags.access(operand, part, accesses.shadow, cells)

    def allows(self, batch: Batch) -> bool:
        """A cell remembers the line of its latest read, and a store is compared with the last."""
        if self._ordering.has_flags and any(operand.is_strong for operand, _, _ in batch.accesses):
            return False
        return not any(
            operand.action == "load" or self._follows_other_writes(operand, part)
            for operand, part in batch.reordered
            if operand.action != "atomic" and self.memory.is_watched(part.region)
        )

    def _follows_other_writes(self, operand: MemoryOperand, part: RegionAccess) -> bool:
        accesses = self.memory.cells(operand, part, self._ordering.now)
        history = accesses.history
        slots = (s for k in history.kinds if k.writes for s in history.slots(k, accesses.cells))
        return any(len(self._doubtful(accesses, slot)[0]) for slot in slots)

    def _record_read(self, operand: MemoryOperand, part: RegionAccess, time: int) -> None:
        self._remember(self.memory.cells(operand, part, time))

    def start_copy(self, operand: MemoryOperand, parts: list[RegionAccess]) -> None:
        """It may land at once, or at any time until it is waited for."""
        for part in parts:
            self._deferred.record(part.region)
            accesses = self.memory.cells(operand, part, self._ordering.now)
            for chosen, records in self._conflicts(accesses, with_writes=False):
                self._reporter.report(accesses, chosen, records)
            # A read of what nothing has written is another check's.
            written = accesses.history.is_written(accesses.cells)
            accesses.shadow[_IN_FLIGHT][accesses.cells[written]] = accesses.records[written]

    def _check_copies(self, accesses: CellAccesses) -> None:
        layer = accesses.shadow[_IN_FLIGHT]
        if accesses.operand.statement.opcode == "cp":
            layer[accesses.cells] = 0
        elif len(chosen := np.flatnonzero(records := layer.take(accesses.cells))):
            self._reporter.report(
                accesses, chosen, records[chosen], "that async copy is still in flight"
            )

    def _check_read_only(self, accesses: CellAccesses) -> None:
        """`ld.global.nc` lies outside the memory model, so nothing orders it after a write."""
        for kind in (kind for kind in accesses.history.kinds if kind.writes):
            records = accesses.history.latest(kind, accesses.cells)
            chosen = np.flatnonzero(records)
            why = "a load through the read-only cache need not see any write of its own launch"
            self._reporter.report(accesses, chosen, records[chosen], why)

    def swap(self, operand: MemoryOperand, part: RegionAccess, swapped: Values) -> None:
        if self._ordering.has_flags and self.memory.is_watched(part.region):
            shadow = self.memory.history(part.region).shadow
            self._flags.access(operand, part, shadow, shadow.cells(operand, part), swapped)

    def _read(self, accesses: CellAccesses) -> None:
        for chosen, records in self._conflicts(accesses, with_writes=True):
            cells, thread_ids = accesses.cells[chosen], accesses.thread_ids[chosen]
            foreign = ~self._same_value.excuses(accesses.shadow, cells, thread_ids)
            self._reporter.report(accesses, chosen[foreign], records[foreign])
        self._remember(accesses)

    def _write(self, accesses: CellAccesses) -> None:
        repeats = _NONE  # the stores of what another thread has stored there
        follows_all = self._ordering.is_partial and not accesses.kind.strength
        for chosen, records in self._conflicts(accesses, with_writes=True):
            if accesses.stored is not None:
                differs = accesses.changes(chosen)
                repeats = np.concatenate([repeats, chosen[~differs]])
                chosen, records = chosen[differs], records[differs]
            self._reporter.report(accesses, chosen, records)
            follows_all = False
        for chosen, records in self._conflicts(accesses, with_writes=False):
            fresh = ~np.isin(chosen, repeats)
            self._reporter.report(accesses, chosen[fresh], records[fresh])
            follows_all = False
        if follows_all and not self._reporter.has_told(accesses.operand):
            accesses.history.forget(accesses.cells)
        lost, winners = self._remember(accesses)
        if len(lost) and accesses.kind.strength < Strength.ATOMIC:
            each = accesses.operand.size // accesses.shadow.grain
            rivals = accesses.records.searchsorted(winners) + lost % each
            differs = (accesses.stores(lost) != accesses.stores(rivals)).any(axis=1)
            self._reporter.report(accesses, lost[differs], winners[differs])
            repeats = np.concatenate([repeats, lost[~differs], rivals[~differs]])
        elif len(lost) and accesses.kind.is_block_scoped:
            apart = self._in_other_blocks(accesses, lost, winners)
            self._reporter.report(accesses, lost[apart], winners[apart])
        if self._same_value.has_any(accesses.shadow):
            changed = np.arange(len(accesses.cells))
            if accesses.stored is not None:
                changed = changed[accesses.changes(changed)]
            self._same_value.change(accesses.shadow, accesses.cells[changed])
        if len(repeats):
            cells, thread_ids = accesses.cells[repeats], accesses.thread_ids[repeats]
            self._same_value.agree(accesses.shadow, cells, thread_ids, self._ordering.now)

    def _remember(self, accesses: CellAccesses) -> tuple[Values, Values]:
        history, kind, unordered = accesses.history, accesses.kind, _NONE
        if kind in history.kinds:
            unordered, _ = self._doubtful(accesses, history.latest(kind, accesses.cells))
        return history.remember(kind, accesses.cells, accesses.records, unordered)

    def _in_other_blocks(self, accesses: CellAccesses, chosen: Values, records: Values) -> Values:
        size = self.wave.layout.block_threads
        return np.asarray((records & THREAD) // size != (accesses.records[chosen] & THREAD) // size)

    def _doubtful(
        self, accesses: CellAccesses, records: Values, places: Values | None = None
    ) -> tuple[Values, Values]:
        """Of earlier records, other threads' that are not plainly ordered, and their places."""
        settled = self._ordering.settled if accesses.region.space == "shared" else 0
        (chosen,) = (records >= max(settled, 1) << TIME).nonzero()
        chosen, records = chosen if places is None else places[chosen], records[chosen]
        if len(chosen):
            foreign = (records ^ accesses.records[chosen]) & THREAD != 0
            chosen, records = chosen[foreign], records[foreign]
        if len(chosen):
            thread_ids = accesses.thread_ids[chosen]
            ordered = self._ordering.is_plainly_ordered(
                records >> TIME, records & THREAD, thread_ids
            )
            chosen, records = chosen[~ordered], records[~ordered]
        return chosen, records

    def _earlier(
        self, accesses: CellAccesses, kind: AccessKind, *, with_log: bool
    ) -> list[tuple[Values, Values]]:
        """The doubtful accesses of one kind, as places and records."""
        history, cells = accesses.history, accesses.cells
        slots = history.slots(kind, cells)
        places, logged = history.take_logged(kind, cells) if with_log else (_NONE, _NONE)
        if with_log and kind.writes and kind.strength is Strength.POLL:
            # A thread's failed swaps come before its last, which another may have seen.
            places = np.concatenate([places, *[np.arange(len(cells))] * len(slots)])
            records = np.concatenate([logged, *slots])
            order = records.argsort()[::-1]
            _, last = np.unique((places << OPERAND | records & THREAD)[order], return_index=True)
            return [self._doubtful(accesses, records[order[last]], places[order[last]])]
        found = [self._doubtful(accesses, slot) for slot in slots]
        return found + ([self._doubtful(accesses, logged, places)] if len(places) else [])

    def _conflicts(
        self, accesses: CellAccesses, with_writes: bool
    ) -> Iterator[tuple[Values, Values]]:
        """Places in the visit, each with an earlier write, or read, that it races with."""
        history, own = accesses.history, accesses.kind
        for kind in history.kinds:
            both_atomic = kind.strength + own.strength >= Strength.SAFE
            scoped = kind.is_block_scoped or own.is_block_scoped
            if kind.writes != with_writes or (both_atomic and not scoped):
                continue
            for chosen, records in self._earlier(accesses, kind, with_log=not both_atomic):
                if both_atomic:
                    apart = self._in_other_blocks(accesses, chosen, records)
                    chosen, records = chosen[apart], records[apart]
                if len(chosen) and self._ordering.events.size > 1:
                    strong = bool(kind.writes and kind.strength)
                    strong |= bool(own.strength) and not self._ordering.is_strict
                    ordered = self._ordering.is_ordered(
                        records >> TIME, records & THREAD, accesses.thread_ids[chosen], strong
                    )
                    chosen, records = chosen[~ordered], records[~ordered]
                if len(chosen):
                    yield chosen, records
