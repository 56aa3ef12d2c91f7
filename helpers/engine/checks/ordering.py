"""Happens-before: whether an earlier access is sure to be over before a thread's present one.

It follows the causality order of PTX's memory model. A barrier or a __syncwarp() orders the threads
that met at it. A release orders a thread before one that reads its flag and acquires, if the scopes
of both include the other. Shuffles and votes order nothing.

The clock moves on at each such event. A kernel that has only __syncthreads() needs nothing more
than the time of each block's last barrier.
"""

import numpy as np

from helpers.engine.checks.causality import EventGraph
from helpers.engine.checks.features import KernelFeatures
from helpers.engine.results import WARP
from helpers.engine.statement import Statement, Values
from helpers.engine.synchronisation import Completion
from helpers.engine.threads import Wave

# A thread has three events: what it has acquired, and what a fence of each scope would give it.
_ACQUIRED, BLOCK, DEVICE = range(3)
_LONG_SEARCH, _MOST_SHORTCUTS = 12, 1024


def scope_of(statement: Statement) -> int:
    return BLOCK if statement.is_block_scoped else DEVICE


class HappensBefore:
    """Unless it is strict, a ticket acquires by itself."""

    def __init__(self, features: KernelFeatures, is_strict: bool) -> None:
        self.is_strict = is_strict
        self.has_flags, self.is_partial = features.has_flags, features.is_partial
        self.now, self.events = 1, EventGraph()

    def begin(self, wave: Wave) -> None:
        self._wave, self._layout = wave, wave.layout
        self._barrier_times = np.zeros(wave.layout.blocks, np.int32)
        self.settled = 0  # within each block, everything before this time is ordered
        if not self.has_flags:  # then nothing leads from one wave to the next
            self.events = EventGraph()
        if self.is_partial:
            each_thread = np.zeros((3, 3, wave.layout.size), np.int64)
            self._known, self.released, self._last_read = each_thread
        self._arrived: dict[tuple[int, int], int] = {}  # what bar.arrive left for a level and group

    def settles(self, completion: Completion) -> bool:
        """Whether it orders, within every block, all that came before it."""
        return completion.whole_blocks and len(completion.thread_ids) == self._wave.living

    def synchronise(self, completion: Completion) -> None:
        self.now += 1
        thread_ids = completion.thread_ids
        if self.settles(completion):
            self._barrier_times[:] = self.settled = self.now
        elif completion.whole_blocks:
            self._barrier_times[completion.groups] = self.now
        if not (self.has_flags if completion.whole_blocks else self.is_partial):
            return
        waits = np.concatenate(
            [np.full(len(a.threads.thread_ids), a.collective.waits) for a in completion.arrivals]
        )
        # What one thread has fenced, another may announce after a barrier: a fence is cumulative.
        rows = [*self._known, *self.released[BLOCK:]] if self.has_flags else self._known[:1]
        before, after, has_arrivals = None, thread_ids, bool(self._arrived) or not waits.all()
        for level, row in enumerate(rows):
            known = row[thread_ids]
            if level > DEVICE and not (has_arrivals or known.any()):
                continue
            if before is None or has_arrivals or level > DEVICE or (known != before).any():
                before, after = known, self._meet(completion, known, waits, level)
            row[thread_ids[waits]] = after[waits]

    def _meet(self, completion: Completion, known: Values, waits: Values, level: int) -> Values:
        """For each thread, an event that covers all that its group knew, and the group itself."""
        layout, thread_ids, groups = self._layout, completion.thread_ids, completion.groups
        own = level <= DEVICE  # a barrier does not fence what came since the last fence
        if completion.whole_blocks:
            firsts = thread_ids - layout.rank[thread_ids]
            return self._cover(groups, known, firsts, layout.block_threads * own)
        firsts = thread_ids - layout.rank[thread_ids] % WARP
        if completion.arrivals[0].collective.scope == "warp":
            return self._cover(groups, known, firsts, WARP * own, thread_ids)
        of_warps = self._cover(layout.warp_of[thread_ids], known, firsts, WARP * own, thread_ids)
        phases, first, phase_of = np.unique(groups, return_index=True, return_inverse=True)
        earlier = [self._arrived.get((level, phase), 0) for phase in phases.tolist()]
        merged = self._cover(phase_of, of_warps, firsts, 0)[first]
        merged = self.events.joined(self.now, merged, np.array(earlier))
        for at in np.unique(phase_of[~waits]).tolist():
            self._arrived[level, int(phases[at])] = int(merged[at])
        return np.asarray(merged[phase_of])

    def _cover(
        self,
        groups: Values,
        known: Values,
        firsts: Values,
        span: int,
        thread_ids: Values | None = None,
    ) -> Values:
        """An event for each group. It covers `span` threads from a first, or some of them."""
        _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
        children, parents = np.divmod(np.unique(group_of << 32 | known), 2**32)
        members = () if thread_ids is None else (self._layout.group_bits(thread_ids, group_of),)
        starts = firsts[first] + self._wave.first_thread
        return np.asarray(
            self.events.add(self.now, children, parents, starts, span, *members)[group_of]
        )

    def acquire(self, thread_ids: Values, scope: int) -> None:
        """A fence: they are now ordered after the releases whose flags they have read."""
        if self.has_flags:
            self._known[:scope, thread_ids] = self._known[scope, thread_ids]

    def release(self, thread_ids: Values) -> Values:
        """For each thread, an event that covers all that it has done and acquired."""
        self.now += 1
        threads, known = thread_ids + self._wave.first_thread, self._known[_ACQUIRED, thread_ids]
        return self.events.add(self.now, np.arange(len(thread_ids)), known, threads, 1)

    def fence(self, thread_ids: Values, statement: Statement) -> None:
        if statement.acquires:
            self.acquire(thread_ids, scope_of(statement))
        if statement.releases:
            self.released[BLOCK : scope_of(statement) + 1, thread_ids] = self.release(thread_ids)

    def read_flag(self, thread_ids: Values, events: Values, scope: int, acquires: bool) -> None:
        """They read a value that these events come with. A fence of this scope acquires them."""
        if not acquires:  # a loop that waits reads the same again and again
            news = events != self._last_read[scope, thread_ids]
            self._last_read[scope, thread_ids] = events
            thread_ids, events = thread_ids[news], events[news]
        before, after = None, events
        for level in range(_ACQUIRED if acquires else scope, DEVICE + 1) if events.any() else ():
            known = self._known[level, thread_ids]
            if before is None or not np.array_equal(known, before):
                before, after = known, self.events.joined(self.now, known, events)
            self._known[level, thread_ids] = after

    def is_plainly_ordered(self, times: Values, threads: Values, thread_ids: Values) -> Values:
        """By the last barrier of the block, or the last __syncwarp(): the test that is cheap."""
        blocks = self._layout.block_of[thread_ids]
        together = (threads - self._wave.first_thread) // self._layout.block_threads == blocks
        ordered = together & (self._barrier_times[blocks] > times)
        if self.events.size > 1:
            ordered |= self.events.covers_itself(self._known[_ACQUIRED, thread_ids], threads, times)
        return np.asarray(ordered)

    def is_ordered(
        self, times: Values, threads: Values, thread_ids: Values, strong: bool
    ) -> Values:
        """For earlier accesses. A strong access is not served from L1, so it needs no acquire."""
        level = DEVICE if strong and self.has_flags else _ACQUIRED
        ordered = self.events.covers(self._known[level, thread_ids], threads, times)
        if self.events.steps > _LONG_SEARCH and 0 < np.count_nonzero(ordered) <= _MOST_SHORTCUTS:
            self._add_shortcuts(level, times[ordered], threads[ordered], thread_ids[ordered])
        return ordered

    def _add_shortcuts(self, level: int, times: Values, threads: Values, readers: Values) -> None:
        """Path compression: the next in a long chain of flags finds these answers close by."""
        each = np.arange(len(readers))
        facts = self.events.add(self.now, each, np.zeros_like(each), threads, 1, at=times)
        merged = self._cover(readers, facts, readers, 0)
        for known in self._known[level:]:
            known[readers] = self.events.joined(self.now, known[readers], merged)
