"""What the value in a flag comes with: the write that made it, and the release before that.

An atomic adds to what the flag had, which is the memory model's release sequence. A store by
another thread replaces it. A release of block scope counts for readers in the writer's block alone.
"""

import numpy as np

from helpers.engine.checks.ordering import BLOCK, DEVICE, HappensBefore, scope_of
from helpers.engine.checks.shadow import ShadowMemory
from helpers.engine.memory import MemoryOperand, RegionAccess
from helpers.engine.statement import Values
from helpers.engine.threads import Wave

LAYER = "flag"
_BLOCK_BITS = 19  # a wave has fewer blocks than these can count


class FlagValues:
    def __init__(self, ordering: HappensBefore, has_block_scope: bool) -> None:
        self._ordering, self._has_block_scope = ordering, has_block_scope

    def begin(self, wave: Wave) -> None:
        self._wave = wave
        self._by_block: dict[
            ShadowMemory, dict[int, int]
        ] = {}  # for global memory, by place and block

    def access(
        self,
        operand: MemoryOperand,
        part: RegionAccess,
        shadow: ShadowMemory,
        cells: Values,
        writes: Values | None = None,
    ) -> None:
        """`cells` has a row for each thread. `writes` says which of an atomic's threads wrote."""
        ordering, statement, thread_ids = self._ordering, operand.statement, part.thread_ids
        if not operand.is_strong:
            if operand.action == "store" and LAYER in shadow:
                shadow[LAYER][cells] = 0
            return
        in_shared, scope = part.region.space == "shared", scope_of(statement)
        own = (
            ordering.release(thread_ids)
            if operand.action != "load" and statement.releases
            else None
        )
        is_used = statement.acquires or bool(set(statement.writes) - statement.unread)
        reads = operand.action != "store" and is_used
        channels = [BLOCK] if in_shared else [DEVICE] * (scope == DEVICE)
        channels += [BLOCK] * (not in_shared and self._has_block_scope)
        seen = []
        for channel in channels:
            by_block = channel == BLOCK and not in_shared
            keys = self._keys(shadow, cells[:, 0], thread_ids) if by_block else cells[:, 0]
            row_view = self._by_block.setdefault(shadow, {})
            if by_block:
                held = np.array([row_view.get(key, 0) for key in keys.tolist()], np.int64)
            else:
                held = shadow[LAYER][keys]
            if operand.action != "load":
                released = ordering.released[channel, thread_ids] if own is None else own
                is_atomic = operand.action == "atomic"
                if not is_atomic:
                    threads = thread_ids + self._wave.first_thread
                    held = held * (ordering.events.first_threads(held) == threads)
                held, last = self._write(thread_ids, keys, released, held, is_atomic, writes)
                wrote = last > 0
                if by_block:
                    row_view.update(zip(keys[wrote].tolist(), last[wrote].tolist(), strict=True))
                else:
                    shadow[LAYER][cells[wrote]] = last[wrote, None]
            seen.append((held, channel))
        ordering.now += operand.action != "load"
        acquires = statement.acquires or (statement.is_ticket and not ordering.is_strict)
        for held, channel in seen if reads else ():
            ordering.read_flag(thread_ids, held, channel, acquires)

    def _keys(self, shadow: ShadowMemory, cells: Values, thread_ids: Values) -> Values:
        return np.asarray(
            cells * shadow.grain << _BLOCK_BITS | self._wave.layout.block_of[thread_ids]
        )

    def _write(
        self,
        thread_ids: Values,
        keys: Values,
        released: Values,
        earlier: Values,
        is_atomic: bool,
        writes: Values | None,
    ) -> tuple[Values, Values]:
        """What each thread found in its flag, and for the last writer of each, what it left.

        Writers take turns in the order of their numbers. Those that fail to swap come after them.
        """
        events, time = self._ordering.events, self._ordering.now + 1
        found, left = earlier.copy(), np.zeros(len(thread_ids), np.int64)
        writers = np.arange(len(thread_ids)) if writes is None else np.flatnonzero(writes)
        if not len(writers):
            return found, left
        writers = writers[keys[writers].argsort(kind="stable")]
        queues, numbers = keys[writers], events.size + np.arange(len(writers))
        is_last = np.append(queues[1:] != queues[:-1], True)
        parents = np.zeros((len(writers), 3), np.int64)
        parents[:, 0], parents[:, 1] = released[writers], earlier[writers]
        if is_atomic:
            heads = numbers[queues.searchsorted(queues)]
            # With a longer step too, a search crosses a queue of n threads in some log n steps.
            for column, back in ((1, numbers - 1), (2, numbers & numbers - 1)):
                parents[:, column] = np.where(back >= heads, back, earlier[writers])
            found[writers] = parents[:, 1]
        threads = thread_ids[writers] + self._wave.first_thread
        events.add(
            time,
            np.arange(parents.size) // 3,
            parents.ravel(),
            threads,
            1,
            at=time - 1,
            is_flag=True,
        )
        left[writers[is_last]] = numbers[is_last]
        if writes is not None:
            ends = queues[is_last].searchsorted(keys).clip(max=is_last.sum() - 1)
            after = ~writes & (queues[is_last][ends] == keys)
            found[after] = numbers[is_last][ends[after]]
        return found, left
