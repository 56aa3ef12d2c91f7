"""`new` and `malloc` in device code."""

import re
from collections.abc import Iterator, Mapping

from helpers.compiler.build import KernelCode
from helpers.compiler.flow import Call, Function, reachable
from helpers.compiler.listing import ALLOCATORS, read_ptx
from helpers.compiler.names import demangle
from helpers.compiler.rules.finding import ALLOCATION_FIX, Finding, Program

_MESSAGE = (
    "Each thread that reaches this line allocates from the device heap. That is slow, the heap "
    "holds 8 MiB unless it is raised, and the pointer is null once it is spent."
)


def _allocates(functions: Mapping[str, Function], call: Call) -> bool:
    """Whether it calls malloc, itself or through code that is not the learner's."""
    if call.callee not in functions:
        return call.callee in ALLOCATORS
    calls = (
        c for s in reachable(functions, call.callee, set(functions)) for c in functions[s].calls
    )
    own = any(step.instruction.place for step in functions[call.callee].steps)
    return not own and any(c.callee in ALLOCATORS for c in calls)


def find(program: Program, kernel: KernelCode) -> Iterator[Finding]:
    for function in program.run_by(kernel):
        for call in function.calls:
            place = call.step.instruction.place
            if function.symbol == kernel.symbol:
                place = place or program.home(kernel)
            if place and _allocates(program.functions, call):
                evidence = f"The optimised PTX has a call to `{demangle(call.callee)}` here."
                yield Finding("device-heap", place, _MESSAGE, evidence, ALLOCATION_FIX)


def find_uncalled(program: Program) -> Iterator[Finding]:
    """The optimised build drops a function that no kernel calls. The debug build keeps it."""
    ptx = program.build.debug_output.ptx
    if not any(allocator in ptx for allocator in ALLOCATORS):
        return
    functions = {s: Function(s, code) for s, code in read_ptx(ptx, program.build.sources).items()}
    kernels = set(re.findall(r"\.entry ([\w$]+)", ptx))
    called = {symbol for kernel in kernels for symbol in reachable(functions, kernel, kernels)}
    for symbol in functions.keys() - called:
        for call in functions[symbol].calls:
            if (place := call.step.instruction.place) and _allocates(functions, call):
                evidence = "A debug build calls `malloc` here, but no kernel in this file does."
                yield Finding("device-heap", place, _MESSAGE, evidence, ALLOCATION_FIX, guess=True)
