"""A module on the simulated device: its variables in memory, and its kernels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from helpers import ptx
from helpers.engine.program import Program
from helpers.engine.regions import RegionLabel
from helpers.engine.results import Line
from helpers.simulator.limits import DEFAULT_SHARED_BYTES, Resources
from helpers.simulator.memory import Allocation

if TYPE_CHECKING:
    from helpers.simulator.context import Context


class LoadedModule:
    """`make` builds the program when it is first needed, given where to place each variable.

    `find_returns` gives the lines at which the source lets a thread leave early.
    """

    def __init__(
        self,
        context: Context,
        make: Callable[[Callable[[ptx.Variable], int]], Program],
        find_returns: Callable[[], Collection[Line]] = list,
    ) -> None:
        self._context, self._make, self._find_returns = context, make, find_returns
        self.find_kernel: Callable[[str], Function] | None = None  # by symbol, for a child launch

    @cached_property
    def returns(self) -> Collection[Line]:
        return self._find_returns()

    @cached_property
    def program(self) -> Program:
        context = self._context
        program = self._make(lambda variable: context.memory.addresses.reserve(variable.bytes))
        program.make_heap = lambda: context.memory.heap
        for symbol, region in program.variables.items():
            kind = "constant" if region.space == "constant" else "variable"
            if (declared := program.module.variables.get(symbol)) and declared.is_managed:
                kind = "managed"
                region.move_to(context.memory.host.map_twice(region.address, region.size))
            region.owner = variable = Allocation(
                kind, region.address, region.data, context.locate(), 0
            )
            variable.regions[None] = region
            variable.mark_written()
            context.memory.addresses.add(variable)
            if kind == "managed":
                context.memory.managed[variable], context.memory.has_host_memory = None, True
        return program

    def variable(self, symbol: str) -> Allocation:
        """By its mangled name. A KeyError if there is none."""
        region = self.program.variables[symbol]
        found: Allocation = region.owner
        found.name = found.name or region.label.name
        return found


class Parameter(NamedTuple):
    label: RegionLabel
    element_bytes: int | None = None  # of what a pointer points at, or 0 if that is not known


@dataclass(eq=False)
class Function:
    """A kernel. `code` is its KernelCode, where there is one."""

    module: LoadedModule
    symbol: str
    name: str
    parameters: list[Parameter]
    resources: Resources
    code: Any = None

    def __post_init__(self) -> None:
        self.checked_launches: Counter[object] = Counter()  # by their line and their shape
        self.most_dynamic_shared = DEFAULT_SHARED_BYTES - self.resources.shared_bytes
