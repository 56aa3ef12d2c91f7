"""What can be told of a function's accesses before it runs, by following its registers."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise

from helpers.engine.graph import BasicBlock, End, Loop
from helpers.engine.statement import DTYPES, Statement, Strength

AddressSource = tuple[str, int | None] | None  # a variable, a place in a parameter, or unknown
_COPIES = ("mov", "selp", "cvta")
_KEEPS_ADDRESS = (*_COPIES, "add", "sub", "and", "or", "mad")
_MAKES_NUMBER = ("mul", "shl", "shr", "cvt", "div", "rem", "neg", "not", "setp", "bfe")
_REPACKS = ("mov", "prmt", "bfi", "cvt", "shl", "shr", "and", "or")
_ORDERED = ("relaxed", "acquire", "release")
# The iterations that a loop makes with the same threads before it lets the others run.
_SURELY_WAITING, _PERHAPS_WAITING = 1, 32


class Dataflow:
    """Blind to the order of statements: a register holds whatever anything writes to it."""

    def __init__(self, blocks: list[BasicBlock], loops: list[Loop]) -> None:
        self._blocks, self._loops = blocks, loops
        self._statements = [s for block in blocks for s in block.all_statements]
        self._guards = {block.guard for block in blocks if block.end is End.BRANCH}
        self._writers: dict[str, list[Statement]] = defaultdict(list)
        self._readers: dict[str, list[Statement]] = defaultdict(list)
        for statement in self._statements:
            for name in statement.writes:
                self._writers[name].append(statement)
            for name in statement.reads:
                self._readers[name].append(statement)

    def annotate(self) -> None:
        for statement in self._statements:
            statement.unread = {
                n for n in statement.writes if n not in self._readers
            } - self._guards
        self._mark_origins()
        self._mark_strengths()
        for loop in self._loops:
            loop.latch.patience = self._patience(loop)
            if not any(loop.blocks < outer.blocks for outer in self._loops):
                self._mark_loop_tests(loop)
        for block in self._blocks:
            _mark_neighbours(block)
            self._mark_copies(block)

    def _sources(
        self, names: Iterable[str], through: Callable[[Statement], bool]
    ) -> set[Statement]:
        """The statements that make these registers, and all that feeds them `through` others."""
        found: set[Statement] = set()
        left = [writer for name in names for writer in self._writers.get(name, ())]
        while left:
            if (statement := left.pop()) not in found:
                found.add(statement)
                if through(statement):
                    left += [w for name in statement.reads for w in self._writers.get(name, ())]
        return found

    def _mark_origins(self) -> None:
        """Which pointers an address was made from. An overrun cannot then pass as another array."""
        origins: dict[str, set[AddressSource]] = defaultdict(set)
        left = self._statements[::-1]
        while left:
            statement = left.pop()
            for name in statement.writes:
                if statement.function.registers.get(name) in ("b64", "u64", "s64"):
                    new = _origins_of(statement, origins) - origins[name]
                    origins[name] |= new
                    left += self._readers.get(name, ()) if new else ()
        for statement in self._statements:
            if addresses := statement.addresses:
                base = addresses[statement.opcode == "cp" and len(addresses) > 1][0]
                named: set[AddressSource] = (
                    origins[base] if base in statement.reads else {(base, None)}
                )
                statement.origins = frozenset(named or [None])

    def _mark_strengths(self) -> None:
        for statement in self._statements:
            if statement.opcode in ("atom", "red") or (
                statement.memory_order in _ORDERED and statement.opcode in ("ld", "st", "mbarrier")
            ):
                statement.strength = Strength.ATOMIC
            elif statement.choice("volatile"):
                statement.strength = Strength.VOLATILE
        if strong := [s for s in self._statements if s.strength]:
            exits = [name for loop in self._loops for name in _exit_guards(loop)]
            polls = self._sources(exits, lambda s: s.opcode != "ld").intersection(strong)
            for statement in strong:
                stored = statement.operands[1:] if statement.opcode == "st" else ()
                # What decides when a loop ends, or takes a lock, is there to watch other threads.
                if statement in polls or statement.choice("cas", "exch"):
                    statement.strength = Strength.POLL
                elif polls & self._sources(stored, _is_copy) or self._is_only_compared(statement):
                    statement.strength = Strength.ATOMIC
            self._mark_flags()
        for atomic in strong:
            if atomic.opcode == "atom":
                self._mark_ticket(atomic)
        for position, atomic in enumerate(self._statements):
            if atomic.opcode in ("atom", "red") and atomic.choice("cas", "min", "max", "or"):
                for load in self._speculative_loads(atomic, self._statements[:position]):
                    load.strength = max(load.strength, Strength.ATOMIC)

    def _mark_flags(self) -> None:
        """A volatile store straight after a fence sets a flag, which is there to be watched."""
        writes = [s for s in self._statements if s.releases or s.opcode in ("st", "atom", "red")]
        polled = [s.addresses for s in self._statements if s.strength is Strength.POLL]
        for fence, store in pairwise(writes):
            if fence.opcode in ("membar", "fence") and store.memory_order == "volatile":
                sources = self._sources(store.operands[1:], lambda s: s.opcode != "ld")
                loads = [source for source in sources if source.memory_order == "volatile"]
                store.strength = max(store.strength, Strength.ATOMIC if loads else Strength.POLL)
                for load in loads:  # `++*serving`, by the holder of a ticket lock
                    if load.addresses in polled:
                        load.strength = max(load.strength, Strength.ATOMIC)

    def _mark_ticket(self, atomic: Statement) -> None:
        """The Programming Guide's last block counts itself in, and reads on with no fence."""
        if atomic.choice("add", "inc", "dec") and atomic.operands[2] != "0":
            users = self._users(atomic, (*_COPIES, "add", "sub", "and", "rem", "cvt", "shfl"))
            atomic.is_last_arrival_test = any(user.choice("eq", "ne") for user in users)
            decides = any(
                user.opcode == "setp" or (user.opcode == "st" and user.choice("shared"))
                for user in users
            )
            atomic.is_ticket = decides and not atomic.memory_order

    def _users(self, statement: Statement, through: tuple[str, ...]) -> list[Statement]:
        """The statements that read its results, or what these opcodes make of them."""
        users = [statement]
        for user in users:
            if user is statement or user.opcode in through:
                users += {r for n in user.writes for r in self._readers.get(n, ())} - {*users}
        return users[1:]

    def _speculative_loads(self, atomic: Statement, earlier: list[Statement]) -> list[Statement]:
        """Plain loads that only guess at what an atomic will find, or whether it is needed."""
        guessed = self._sources(atomic.operands[2:3] if atomic.choice("cas") else (), _is_copy)
        return [
            load
            for load in earlier
            if load.opcode == "ld"
            and (
                load in guessed
                or (load.addresses == atomic.addresses and self._is_only_compared(load))
            )
        ]

    def _is_only_compared(self, load: Statement) -> bool:
        """By a test, or by an atomic that keeps the smaller or the larger value."""
        users = [user for name in load.writes for user in self._readers.get(name, ())]
        return bool(users) and all(u.opcode == "setp" or u.choice("min", "max") for u in users)

    def _mark_copies(self, block: BasicBlock) -> None:
        """Loads from one base whose values are only stored again, as when a struct is copied."""
        loads = defaultdict(list)
        for statement in block.statements:
            if statement.opcode == "ld" and not statement.choice("const", "param"):
                loads[statement.addresses[0][0]].append(statement)
        several = (alike for alike in loads.values() if alike[1:] or len(alike[0].writes) > 1)
        for load in (load for alike in several for load in alike):
            users = self._users(load, _REPACKS)
            load.is_part_of_copy = all(user.opcode in (*_REPACKS, "st") for user in users)

    def _mark_loop_tests(self, loop: Loop) -> None:
        for test in (s for name in _exit_guards(loop) for s in self._writers.get(name, ())):
            counts = test.opcode == "setp" and "f" not in test.types[0]
            test.ends_outer_loop = counts and test.function.is_kernel

    def _patience(self, loop: Loop) -> int:
        inside = [s for block in loop.blocks for s in block.all_statements]
        polls = [s for s in inside if s.strength and set(s.writes) - s.unread]
        written = {name for s in inside for name in s.writes}
        same_place = all(base not in written for s in polls for base, _ in s.addresses)
        if polls and same_place and not any(s.opcode == "st" for s in inside):
            return _SURELY_WAITING
        hints = any(
            s.opcode in ("membar", "fence", "nanosleep") or s.choice("cv", "cg") for s in inside
        )
        calls = any(block.end is End.CALL for block in loop.blocks)
        return _PERHAPS_WAITING if polls or hints or calls else 0


def _is_copy(statement: Statement) -> bool:
    return statement.opcode in _COPIES


def _exit_guards(loop: Loop) -> list[str]:
    branches = (block for block in loop.blocks if block.end is End.BRANCH)
    return [block.guard for block in branches if not loop.blocks.issuperset(block.successors)]


def _origins_of(statement: Statement, known: dict[str, set[AddressSource]]) -> set[AddressSource]:
    opcode = statement.opcode
    from_parameter = opcode == "ld" and statement.choice("param") and statement.function.is_kernel
    if from_parameter and statement.symbols and len(statement.writes) == 1:
        return {statement.addresses[0]}
    if opcode in _MAKES_NUMBER:
        return set()
    if opcode not in _KEEPS_ADDRESS or statement.operands[1][0] == "{":
        return {None}
    if opcode == "sub" and known.get(statement.operands[2]):
        return {None}  # the distance between two arrays leads from one to the other
    inputs = statement.operands[3:] if opcode == "mad" else statement.reads
    named: set[AddressSource] = {(symbol, None) for symbol in statement.symbols}
    return named.union(*(known.get(name, ()) for name in inputs))


def _mark_neighbours(block: BasicBlock) -> None:
    """ptxas may merge shared accesses at neighbouring offsets from one base into one."""
    runs = defaultdict(list)
    for s in block.statements:
        if (
            s.opcode in ("ld", "st")
            and s.choice("shared")
            and not s.strength
            and s.types[0] in DTYPES
        ):
            size = DTYPES[s.types[0]].itemsize * int((s.choice("v2", "v4") or "v1")[1])
            base, displacement = s.addresses[0]
            runs[s.opcode, base].append((displacement, size, s))
    for run in runs.values():
        for (start, size, one), (next_start, _, other) in pairwise(sorted(run, key=lambda r: r[0])):
            if start + size == next_start and size < 16:
                one.may_merge = other.may_merge = True
