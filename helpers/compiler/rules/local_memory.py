"""Why a kernel uses local memory: a copied parameter, an array, or a spill.

PTX says what each part of the stack frame is for. The machine code has the last word, because
ptxas can move a small array back into registers, and spills happen only there.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from helpers.compiler import names
from helpers.compiler.build import KernelCode, Parameter
from helpers.compiler.flow import Call, Function, Step
from helpers.compiler.listing import Place
from helpers.compiler.rules.finding import ALLOCATION_FIX, Finding, Program, example

_LIBRARY = ("vprintf", "__assertfail", "__internal_", "__cuda_", "__nv_")
# sinf and its kin multiply a huge angle by this table, in seven words of local memory.
_ANGLE_TABLE, _ANGLE_BYTES = "__cudart_i2opi", 28
_MOST_PADDING = 16


@dataclass
class Slot:
    """One variable of a stack frame, and all that is done with it."""

    size: int = 0  # with the padding after it
    accesses: list[tuple[Step, int | None]] = field(default_factory=list)  # with their offsets
    escapes: list[Step] = field(default_factory=list)
    callee: str = ""
    copied_from: set[str | int] = field(default_factory=set)
    holds_an_angle: bool = False

    @property
    def steps(self) -> list[Step]:
        return [step for step, _ in self.accesses] + self.escapes

    @property
    def cause(self) -> Step:
        """The instruction that most likely keeps it out of registers."""
        indexed = [step for step, offset in self.accesses if offset is None]
        loads = [step for step in indexed if step.opcode == "ld"]
        steps = [*self.escapes, *loads, *indexed, *self.steps]
        return next((step for step in steps if step.instruction.place), steps[0])


def _slots(function: Function, frame_bytes: int) -> list[Slot]:
    """The slots that the learner's code uses. printf's arguments are only ever written."""
    slots: dict[int, Slot] = defaultdict(Slot)
    origins, angle_places, after_table = function.origins, set(), False

    def pointed_at(registers: list[str]) -> list[Slot]:
        return [slots[t] for r in registers for t in function.points_to(r) if isinstance(t, int)]

    for step in function.steps:
        if step.opcode == "st" and "param" not in step.qualifiers:
            for slot in pointed_at(step.inputs):
                slot.escapes.append(step)
        for target, offset in function.accessed(step).items():
            if isinstance(target, int):
                slots[target].accesses.append((step, offset))
                if step.opcode == "st":
                    slots[target].copied_from.update(*(origins.get(r, ()) for r in step.inputs))
                    slots[target].holds_an_angle |= after_table
                    after_table = False
            elif target.startswith(_ANGLE_TABLE):
                angle_places.add(step.instruction.place)
                after_table = True
    for call in function.calls:
        if not call.callee.startswith(_LIBRARY):
            for slot in pointed_at([name for argument in call.arguments for name in argument]):
                slot.escapes.insert(0, call.step)
                slot.callee = call.callee
    ends = dict(zip(function.slots, [*function.slots[1:], frame_bytes], strict=True))
    for start, slot in slots.items():
        slot.size = ends[start] - start
        if slot.holds_an_angle:  # a larger slot is shared with an array of the learner's
            shared = slot.size >= _ANGLE_BYTES + _MOST_PADDING
            slot.accesses = [
                a for a in slot.accesses if shared and a[0].instruction.place not in angle_places
            ]
    return [s for s in slots.values() if s.escapes or any(a.opcode != "st" for a in s.steps)]


def _line(place: Place) -> str:
    return "".join(place[0].code_lines[place[1] - 1 : place[1]])


def _variable(program: Program, slot: Slot) -> tuple[str, int] | None:
    """The name and size of the local variable that fits the slot and is named where it is used."""
    for steps in ([slot.cause], slot.steps):
        places = [step.instruction.place for step in steps]
        words = {word for p in set(places) if p for word in re.findall(r"\w+", _line(p))}
        for place in dict.fromkeys(filter(None, places)):
            fitting = [
                (name, size)
                for name, ctype in program.build.local_variables(place)
                if name in words
                and 0 <= slot.size - (size := ctype.dtype.itemsize) < _MOST_PADDING
                and (ctype.dtype.kind == "V" or re.search(rf"&\s*{name}\b", _line(place)))
            ]
            if fitting:
                return max(fitting, key=lambda variable: variable[1])
    return None


def _parameter(kernel: KernelCode, origins: set[str | int]) -> Parameter | None:
    """The largest of the kernel's parameters among `origins`."""
    found = [p for i, p in enumerate(kernel.parameters) if f"{kernel.symbol}_param_{i}" in origins]
    return max(found, key=lambda p: p.bytes, default=None)


def _is_copy(slot: Slot, parameter: Parameter) -> bool:
    offsets = [offset for _, offset in slot.accesses]
    if parameter.type.dtype.kind != "V" and None in offsets and not slot.escapes:
        return False  # nobody indexes a number
    inside = all((offset or 0) < parameter.bytes for offset in offsets)
    return inside and slot.size < parameter.bytes + _MOST_PADDING


def _callee(symbol: str) -> str:
    return "a function" if symbol.startswith("%") else f"`{names.split(symbol)[0]}`"


def _copied(parameter: Parameter, place: Place, why: str, evidence: str) -> Finding:
    name, ctype = parameter.name, parameter.type.name.removeprefix("const ")
    declared = f"{ctype} const" if parameter.type.is_pointer else f"const {ctype}"
    return Finding(
        "parameter-copied-to-local",
        place,
        f"Every thread copies the parameter `{name}` ({parameter.bytes:,} bytes) to local "
        f"memory, because {why}.",
        evidence,
        f"If the kernel only reads it, declare it `__grid_constant__ {declared} {name}` and hand "
        "it on by const reference. If the kernel changes it, copy out just the part that changes.",
    )


def _slot_finding(program: Program, kernel: KernelCode, slot: Slot, evidence: str) -> Finding:
    place = slot.cause.instruction.place or program.home(kernel)
    variable, parameter = _variable(program, slot), _parameter(kernel, slot.copied_from)
    if slot.callee:
        why = f"its address goes to {_callee(slot.callee)}, which is not inlined"
        fix = "Let that function be inlined, or have it take and return values, not an address."
    elif slot.escapes:
        why, fix = "its address is stored", "Store the value, not the address."
    elif any(offset is None for _, offset in slot.accesses):
        why = "it is indexed by a value that is known only at run time"
        fix = (
            "Make every index a constant: fix the loop's bounds and `#pragma unroll` it. Put a "
            "table that never changes in a `__device__ const` array. A large array may have to "
            "stay; then measure it against shared memory."
        )
    else:
        why = "it is volatile, or is read as another type"
        fix = "Drop `volatile`, and convert values, not pointers."
    if parameter and not variable and _is_copy(slot, parameter):
        if not slot.escapes:
            why = "the kernel changes it and indexes it at run time"
        return _copied(parameter, place, why, evidence)
    what = f"`{variable[0]}` ({variable[1]:,} bytes a thread)" if variable else "A variable"
    message = f"{what} lives in local memory, not in registers, because {why}."
    return Finding("local-array", place, message, evidence, fix)


def _argument_finding(kernel: KernelCode, function: Function, call: Call, proof: str) -> Finding:
    """A large struct that is passed by value travels on the stack, which PTX does not show."""
    assert call.step.instruction.place
    place, origins = call.step.instruction.place, function.origins
    largest = max(call.arguments, key=len)
    why = f"it is passed by value to {_callee(call.callee)}, which is not inlined"
    if parameter := _parameter(kernel, {o for name in largest for o in origins.get(name, ())}):
        return _copied(parameter, place, why, proof)
    message = f"A struct goes through local memory, because {why}."
    return Finding("local-array", place, message, proof, "Let that function be inlined.", True)


def _spill_finding(program: Program, kernel: KernelCode) -> Finding:
    return Finding(
        "local-array",
        program.home(kernel),
        f"`{kernel.name}` spills registers to local memory: more values are live at once than "
        "its registers hold, or they are saved round a call.",
        f"ptxas reports {kernel.spill_bytes:,} bytes of spill stores, with {kernel.registers} "
        "registers.",
        "Keep fewer values live at once: unroll less, loosen `__launch_bounds__`, turn recursion "
        "into a loop, or split the kernel.",
    )


def _alloca_finding(program: Program, kernel: KernelCode, step: Step) -> Finding:
    return Finding(
        "local-array",
        step.instruction.place or program.home(kernel),
        "`alloca` takes local memory at run time. The kernel's local bytes do not count it.",
        f"The PTX has {example([step.instruction])}.",
        ALLOCATION_FIX,
    )


def find(program: Program, kernel: KernelCode) -> Iterator[Finding]:
    # Every kernel's report lists the virtual functions, whether it can call them or not.
    if kernel.spill_bytes and (kernel.local_bytes or len(program.run_by(kernel)) > 1):
        yield _spill_finding(program, kernel)
    if not program.uses_local_memory(kernel):
        return
    yield from (_alloca_finding(program, kernel, step) for step in program.allocas(kernel))

    def evidence(steps: list[Step]) -> str:
        code = example(step.instruction for step in steps if step.instruction.space == "local")
        frame = f"ptxas gives `{kernel.name}` {kernel.local_bytes:,} bytes of stack"
        return f"{frame}, and the PTX has {code}." if code else f"{frame}."

    frames = sum(program.frame_bytes.get(f.symbol, 0) for f in program.run_by(kernel))
    stack_is_larger = kernel.local_bytes >= frames + _MOST_PADDING and not kernel.spill_bytes

    def survives(slot: Slot) -> bool:
        """Disassembling is slow, and is needed only if ptxas may have dropped part of a frame."""
        if slot.escapes or (kernel.local_bytes >= frames and not kernel.spill_bytes):
            return True
        places = {step.instruction.place for step in slot.steps}
        return any(i.space == "local" and i.place in places for i in kernel.sass)

    for function in program.run_by(kernel):
        if function.symbol.startswith(_LIBRARY):
            continue
        for slot in filter(survives, _slots(function, program.frame_bytes.get(function.symbol, 0))):
            yield _slot_finding(program, kernel, slot, evidence([slot.cause, *slot.steps]))
        for call in function.calls:
            by_value = max(map(len, call.arguments), default=0) > 1 and call.step.instruction.place
            if by_value and (stack_is_larger or _indexes_a_parameter(program, call.callee)):
                yield _argument_finding(kernel, function, call, evidence([]))


def _indexes_a_parameter(program: Program, symbol: str) -> bool:
    function = program.functions.get(symbol)
    return function is not None and any(
        str(target).startswith(f"{symbol}_param_")
        for step in function.steps
        if step.instruction.space == "local"
        for target in function.accessed(step)
    )
