"""Put a race into words, once for each pair of instructions."""

import numpy as np

from helpers.engine.checks.bounds import VERBS
from helpers.engine.checks.features import KernelFeatures
from helpers.engine.checks.history import OPERAND, THREAD, TIME
from helpers.engine.checks.shadow import access_at
from helpers.engine.checks.watched_memory import CellAccesses, WatchedMemory
from helpers.engine.memory import MemoryOperand
from helpers.engine.results import Access, Hazard
from helpers.engine.statement import Strength, Values
from helpers.engine.threads import Wave


class RaceReporter:
    def __init__(self, memory: WatchedMemory, features: KernelFeatures) -> None:
        self._memory, self._features = memory, features
        self._told: dict[MemoryOperand, list[int]] = {}

    def begin(self, wave: Wave) -> None:
        self._wave = wave

    def has_told(self, operand: MemoryOperand) -> bool:
        return operand in self._told

    def report(
        self, accesses: CellAccesses, chosen: Values, records: Values, why: str = ""
    ) -> None:
        """The `chosen` places in an access race with these earlier records."""
        numbers = records >> OPERAND & (1 << TIME - OPERAND) - 1
        for number in np.flatnonzero(np.bincount(numbers)).tolist():
            if number in (told := self._told.setdefault(accesses.operand, [])):
                continue
            told.append(number)
            first, earlier = int((numbers == number).argmax()), self._memory.operand_at(number)
            at, shadow, region = chosen[first], accesses.shadow, accesses.region
            position = int(shadow.addresses(accesses.cells[at])) - region.address
            thread_id = int(records[first] & THREAD) - self._wave.first_thread
            access = access_at(
                self._wave, accesses.operand, region, int(accesses.thread_ids[at]), position
            )
            other = access_at(self._wave, earlier, region, thread_id, position)
            assert access.array
            element = access.array.element(max(access.address, other.address))
            where = (
                f"line {other.line.number}" if other.line.file == access.line.file else other.line
            )
            missing = why or self._what_is_missing(access, other, accesses.operand, earlier)
            problem = (
                f"{VERBS[access.action]} {element}, which {other.thread} {VERBS[other.action]} at "
                f"{where}. This is a race: {missing}."
            )
            self._wave.launch.report(Hazard("race", access.says(problem), access, other))

    def _what_is_missing(
        self, access: Access, other: Access, operand: MemoryOperand, earlier: MemoryOperand
    ) -> str:
        apart = access.thread.block != other.thread.block
        if apart and sum(map(self._memory.strength_of, (operand, earlier))) >= Strength.SAFE:
            return "an atomic of block scope is atomic only among the threads of one block"
        if self._features.has_fences:
            return (
                f"{'neither a barrier nor a' if not apart else 'no'} flag orders them. A flag does "
                f"so only with a fence{' of device scope' * apart} between the first access and "
                "setting it, and another between seeing it and the second access"
            )
        if apart:
            return "nothing orders two blocks of one launch"
        missing = f"no barrier {'of both threads ' * self._features.is_partial}lies between them"
        if access.thread.warp == other.thread.warp:
            missing += ", and a warp's threads need not keep step"
        return missing
