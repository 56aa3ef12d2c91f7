"""An instruction as the engine sees it: the registers it names, and how to get at its operands.

A register's value is an array with an item for each thread, or with one item if they all agree.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from helpers import ptx
from helpers.engine.results import Line

if TYPE_CHECKING:
    from helpers.engine.memory import MemoryOperand
    from helpers.engine.threads import ThreadGroup

Values = np.ndarray[Any, Any]
Step = Callable[["ThreadGroup"], None]
Reader = Callable[["ThreadGroup"], Values]
Writer = Callable[["ThreadGroup", Values], None]

CARRY = "%carry"
# Halves travel as their bits.
DTYPES: dict[str, np.dtype[Any]] = {
    "pred": np.dtype(bool),
    **{
        f"{k}{8 * n}": np.dtype(f"{'i' if k == 's' else 'u'}{n}")
        for k in "bus"
        for n in (1, 2, 4, 8)
    },
    **dict.fromkeys(("f16", "bf16"), np.dtype("u2")),
    **dict.fromkeys(("f16x2", "bf16x2", "s16x2", "u16x2"), np.dtype("u4")),
    "f32": np.dtype("f4"),
    "f64": np.dtype("f8"),
}
_NAME = re.compile(r"(?<![\w$%.])[A-Za-z_$%][\w$@]*")
_OTHER_TYPE = re.compile(r"b128|tf32|f32x2|u?e\dm\d(x\d)?")
_NO_RESULT = ("bra", "brx", "call", "nanosleep", "stackrestore")


class UnsupportedError(Exception):
    """The engine cannot run this form of an instruction."""


class Strength(IntEnum):
    """How far an access is meant for talking to other threads.

    Two accesses whose strengths add up to SAFE are no race.
    """

    PLAIN = 0
    VOLATILE = 1
    ATOMIC = 2
    POLL = 3
    SAFE = 4


def literal(text: str, dtype: np.dtype[Any]) -> Values:
    """`-1`, `0xFFU`, `0f3F800000` or `1.5`, as one item of a type."""
    if text[:2].lower() in ("0f", "0d"):
        size = 4 if text[1] in "fF" else 8
        bits = np.array([int(text[2:], 16)], f"u{size}")
        return (bits.view(f"f{size}") if dtype.kind == "f" else bits).astype(dtype)
    if dtype.kind == "f":
        return np.array([float(text)], dtype)
    text = text.rstrip("uU")
    number = int(text, 8) if re.fullmatch(r"-?0\d+", text) else int(text, 0)
    return np.array([number % 2**64], np.uint64).astype(dtype)


def items(operand: str) -> list[str]:
    """The parts of `{%r1,%r2}` or `(a,b)`. Any other operand is its only part."""
    return [item for item in operand.strip("{}()").split(",") if item]


def spread(values: Values, count: int) -> Values:
    """An item for each thread, even if they all agree."""
    return values if len(values) == count else values.repeat(count, axis=0)


class Statement:
    def __init__(
        self, instruction: ptx.Instruction, function: ptx.Function, line: Line, number: int
    ) -> None:
        self.function, self.line, self.text = function, line, instruction.text
        self.number = number  # its place in the function
        self.opcode, self.operands = instruction.opcode, instruction.operands
        self.qualifiers = tuple(q.removesuffix("::cta") for q in instruction.qualifiers)
        self.guard, self.is_inline = instruction.guard, instruction.is_inline
        self.types = [q for q in self.qualifiers if q in DTYPES or _OTHER_TYPE.fullmatch(q)]
        named = [_NAME.findall(operand) for operand in self.operands]
        results = named.pop(0) if self._has_result() else []
        inputs = [name for names in named for name in names]
        self.writes = [name for name in results if function.registers.get(name)]
        self.reads = [name for name in inputs if function.registers.get(name)]
        self.symbols = [name for name in inputs if name not in self.reads]
        self.writes += [CARRY] * ("cc" in self.qualifiers)
        self.reads += [CARRY] * (self.opcode in ("addc", "subc", "madc"))
        self._read_memory_order()
        self.is_in_cub = False
        self.memory_operand: MemoryOperand | None = None  # made when it is decoded
        # dataflow.py fills in the rest.
        self.unread: set[str] = set()  # the results that nothing reads
        self.origins: frozenset[tuple[str, int | None] | None] = frozenset([None])
        self.strength = Strength.PLAIN
        self.ends_outer_loop = False  # it is the comparison of integers that does
        self.may_merge = self.is_part_of_copy = self.is_last_arrival_test = False
        self.is_ticket = False  # an atomic with no memory order that counts, and decides something

    def _read_memory_order(self) -> None:
        """Its part in the memory model. A launch has no clusters, so a cluster is one block."""
        order = self.choice("volatile", "relaxed", "acquire", "release", "acq_rel", "sc")
        on_mbarrier = self.opcode == "mbarrier" or (
            self.opcode == "cp" and any(q.startswith("mbarrier") for q in self.qualifiers)
        )
        if self.opcode in ("membar", "fence"):
            order = "" if self.choice("proxy", "mbarrier_init") else order or "acq_rel"
        elif on_mbarrier and not order:
            order = "acquire" if self.choice("test_wait", "try_wait") else "release"
        self.memory_order = "" if self.choice("init", "inval") else order
        self.acquires = self.memory_order in ("acquire", "acq_rel", "sc")
        self.releases = self.memory_order in ("release", "acq_rel", "sc")
        self.is_compare_and_swap = "cas" in self.qualifiers
        self.is_block_scoped = on_mbarrier or bool(self.choice("cta", "cluster"))

    def _has_result(self) -> bool:
        if self.opcode in ("bar", "barrier"):
            return "red" in self.qualifiers
        return bool(self.operands) and self.opcode not in _NO_RESULT and self.operands[0][0] != "["

    def choice(self, *options: str) -> str:
        """Whichever of these qualifiers it has, or an empty string."""
        return next((q for q in self.qualifiers if q in options), "")

    @cached_property
    def addresses(self) -> list[tuple[str, int]]:
        """The base and the displacement of each operand in square brackets, but a texture."""
        found = (re.fullmatch(r"\[([^+\-,]+)\+?([^,]*)\]", operand) for operand in self.operands)
        return [(m[1], int(m[2] or "0", 0)) for m in found if m]

    def width(self, operand: str) -> int | None:
        """A register's size in bytes."""
        declared = self.function.registers.get(operand)
        return DTYPES[declared].itemsize if declared else None

    def reader(self, operand: str, type_name: str) -> Reader:
        dtype = DTYPES[type_name]
        if operand[0] == "!":
            plain = self.reader(operand[1:], type_name)
            return lambda threads: ~plain(threads)
        if operand[0] == "{":
            return self.reader(operand[1:-1], type_name)
        width = self.width(operand)
        if width == dtype.itemsize:
            return lambda threads: threads[operand].view(dtype)
        if width:
            held, wanted = np.dtype(f"u{width}"), np.dtype(f"u{dtype.itemsize}")
            return lambda threads: threads[operand].view(held).astype(wanted).view(dtype)
        if operand[0] in "-.0123456789" or operand == "WARP_SZ":
            constant = literal(operand.replace("WARP_SZ", "32"), dtype)
            return lambda threads: constant
        if operand[0] == "%":
            return lambda threads: threads.special(operand).astype(dtype, copy=False)
        name, _, offset = operand.partition("+")
        shift = int(offset or "0", 0)
        return lambda threads: np.array([threads.address_of(name) + shift], "u8").astype(dtype)

    def writer(self, operand: str, type_name: str) -> Writer:
        """A register that is wider than the type gets the value extended by its sign."""
        operand, dtype = operand.strip("{}"), DTYPES[type_name]
        width = self.width(operand)
        if width is None:
            if operand != "_" and self._has_result():
                raise UnsupportedError
            return lambda threads, values: None
        if width == dtype.itemsize:
            return lambda threads, values: threads.__setitem__(operand, values)
        kind = "i" if dtype.kind == "i" else "u"
        held, wide = np.dtype(f"{kind}{dtype.itemsize}"), np.dtype(f"{kind}{width}")
        return lambda threads, values: threads.__setitem__(operand, values.view(held).astype(wide))

    def compute(self, function: Callable[..., Values], result: str, *sources: str) -> Step:
        """The step that puts `function` of the other operands in the first, given their types."""
        write = self.writer(self.operands[0], result)
        readers = [self.reader(*pair) for pair in zip(self.operands[1:], sources, strict=True)]
        names, dtypes = self.operands, [DTYPES[kind] for kind in (result, *sources)]
        if len(names) == 3 and [*map(self.width, names)] == [dtype.itemsize for dtype in dtypes]:
            (target, left, right), (_, left_type, right_type) = names, dtypes

            def on_registers(threads: ThreadGroup) -> None:  # the usual case, with no calls between
                threads[target] = function(
                    threads[left].view(left_type), threads[right].view(right_type)
                )

            return on_registers
        if len(readers) == 3:
            a, b, c = readers
            return lambda threads: write(threads, function(a(threads), b(threads), c(threads)))
        if len(readers) == 2:
            a, b = readers
            return lambda threads: write(threads, function(a(threads), b(threads)))
        if len(readers) == 1:
            (a,) = readers
            return lambda threads: write(threads, function(a(threads)))
        return lambda threads: write(threads, function(*[read(threads) for read in readers]))
