"""A launch as a command: run it on the engine, and turn what went wrong into findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from helpers.engine import tracing
from helpers.engine.children import ChildLaunch
from helpers.engine.faults import HazardError, KernelFault
from helpers.engine.launch import Argument, Launch
from helpers.engine.regions import RegionLabel
from helpers.engine.results import Dim3, Hazard, Line, TraceResult
from helpers.simulator import limits
from helpers.simulator.commands import Command
from helpers.simulator.findings import CudaError, Finding
from helpers.simulator.kernel_memory import KernelMemory
from helpers.simulator.memory import HOST_KINDS, Allocation, Span
from helpers.simulator.modules import Function, LoadedModule, Parameter
from helpers.simulator.progress import LaunchClock
from helpers.simulator.workers import use_all_cores

if TYPE_CHECKING:
    from helpers.simulator.context import Context
    from helpers.simulator.streams import Step


_WHOLE_REPEATS, _LARGE_THREADS = 2, 1 << 17  # later repeats of so large a launch are sampled
_KEPT_BYTES = 8 << 20  # of a watched launch's requests: more than its view in a report draws


class TraceOptions(NamedTuple):
    strict: bool = False
    limit_s: float | None = None  # of processor time


class ArrayArgument(NamedTuple):
    """A pointer that is known to stand for an array, with its shape."""

    allocation: Allocation
    offset: int
    bytes: int
    itemsize: int
    shape: tuple[int, ...]

    @classmethod
    def of(cls, span: Span) -> ArrayArgument:
        """A kernel gets no strides, so a strided view reaches to the end of its allocation."""
        allocation, array = span.allocation, span.array
        assert allocation
        offset = 0 if span.is_whole else allocation.offset_of(array)
        if array.flags.c_contiguous:
            return cls(allocation, offset, array.nbytes, array.itemsize, array.shape)
        count = (allocation.size - offset) // array.itemsize
        return cls(allocation, offset, count * array.itemsize, array.itemsize, (count,))


@dataclass(eq=False)
class KernelLaunch(Command):
    """An argument is its bytes, or an array. It raises the error of a launch that a GPU refuses."""

    function: Function
    grid: Dim3
    block: Dim3
    arguments: Sequence[bytes | ArrayArgument]
    shared_bytes: int = 0
    cooperative: bool = False
    parent_line: Line | None = None  # in the kernel that launched it, if one did
    kind = "launch"

    def __post_init__(self) -> None:
        function, (x, y, z) = self.function, self.block
        self.name = f"the kernel {function.name}"
        limits.check_shape(function.name, function.resources, self.grid, self.block)
        if self.cooperative:
            most = function.resources.resident_blocks(x * y * z, self.shared_bytes)
            fits = self.shared_bytes <= function.most_dynamic_shared
            limits.check_resident(function.name, self.grid, most * fits)
        limits.check_shared(function.name, self.shared_bytes, function.most_dynamic_shared)
        for argument in self.arguments:
            if isinstance(argument, ArrayArgument):
                argument.allocation.is_exposed = True

    def guarded(self, context: Context) -> Iterator[tuple[Span, bool]]:
        """Any managed memory, and the pinned memory that its arguments point to."""
        found: list[Allocation | None] = [*context.memory.managed]
        for argument in self.arguments:
            if isinstance(argument, ArrayArgument):
                found.append(argument.allocation)
            else:
                words = memoryview(argument[: len(argument) // 8 * 8]).cast("Q")
                found += map(context.memory.addresses.at, words)
        for allocation in dict.fromkeys(found):
            if allocation and allocation.kind in HOST_KINDS and allocation.died is None:
                yield Span.of(allocation), True

    def run(self, context: Context, step: Step) -> None:
        """It is over when all that it has launched is, so they are all one step."""
        waiting, clock = [self], LaunchClock(self.function.name, context.launch_limit_s)
        while waiting and not context.has_faulted:
            waiting += waiting.pop()._run_grid(context, step, clock)[::-1]

    def _run_grid(self, context: Context, step: Step, clock: LaunchClock) -> list[KernelLaunch]:
        """Returns its children, in the order of running."""
        memory = KernelMemory(context, step)
        launch = self._prepared(context, memory, clock)
        launch.write, launch.stops_at_fault = context.printed.append, True
        children = _Children(context, step, self.function.module, launch)
        use_all_cores(launch, memory, context)
        result: TraceResult | None = None
        hazards: list[Hazard] = []
        try:
            if context.is_watched:
                returns, so_far = self.function.module.returns, self.function.checked_launches
                so_far[key := (step.line, self.grid, self.block)] += 1
                samples = so_far[key] > _WHOLE_REPEATS and launch.threads >= _LARGE_THREADS
                result = tracing.trace(launch, returns, kept_bytes=_KEPT_BYTES, samples=samples)
                hazards = result.hazards
            else:
                launch.run()
        except HazardError as error:
            hazards = list((launch.hazards or {}).values()) or [error.hazard]
        except KernelFault as error:
            hazards = list((launch.hazards or {}).values())
            message = f"{error}{self._launched(step)}"
            context.fault(error.error, Finding("failed-call", message, step.line, None, error.line))
        finally:
            clock.clear()
            launch.share_out = None  # it refers to the launch, and would keep its arrays alive
        uses = memory.finish()
        context.note_launch(step, uses, result)
        for hazard, allocation in memory.passed:
            context.report(replace(self._finding(step, hazard, allocation), is_survived=True))
        for hazard in hazards:
            culprit = memory.culprit if hazard.kind == "use-after-free" else None
            if hazard.kind == "out-of-bounds" and context.is_watched and hazard.access.array:
                start = launch.display_addresses.real(hazard.access.array)
                culprit = context.memory.addresses.at(start)
            finding = self._finding(step, hazard, culprit)
            if not hazard.is_fault:
                context.report(finding)
            elif hazard.kind == "misaligned":
                context.fault("cudaErrorMisalignedAddress", finding)
            else:
                context.fault("cudaErrorIllegalAddress", finding)
        return children.in_order()

    def trace(self, context: Context, step: Step, options: TraceOptions) -> TraceResult:
        """Run it with every check. Its hazards, and its children's, go only to the result."""
        clock = LaunchClock(self.function.name, options.limit_s)
        result, children = self._trace_grid(context, step, clock, options.strict)
        waiting, hazards = children[::-1], dict[object, Hazard]()
        while waiting:
            of_child, children = waiting.pop()._trace_grid(context, step, clock, options.strict)
            waiting += children[::-1]
            for hazard in of_child.hazards:
                hazards.setdefault((hazard.kind, hazard.access.line, hazard.other_line), hazard)
        result.hazards += hazards.values()
        return result

    def _trace_grid(
        self, context: Context, step: Step, clock: LaunchClock, strict: bool
    ) -> tuple[TraceResult, list[KernelLaunch]]:
        memory = KernelMemory(context, step)
        try:
            launch = self._prepared(context, memory, clock)
            children = _Children(context, step, self.function.module, launch)
            result = tracing.trace(launch, self.function.module.returns, strict=strict)
        finally:
            clock.clear()
        context.note_launch(step, memory.finish(), result)
        result.hazards += (hazard for hazard, _ in memory.passed)
        return result, children.in_order()

    def _launched(self, step: Step) -> str:
        line = self.parent_line or step.line
        return f" {self.function.name} was launched at {line}." * bool(line.number)

    def _finding(self, step: Step, hazard: Hazard, allocation: Allocation | None) -> Finding:
        message, other = hazard.message + self._launched(step), None
        if allocation and allocation.born and hazard.kind in ("uninitialised", "out-of-bounds"):
            message += f" The memory is {allocation!r}."
            other = allocation.line
        elif allocation:
            other = allocation.freed
        lines = hazard.access.line, hazard.other.line if hazard.other else None
        allocated = allocation.line if allocation else None
        return Finding(hazard.kind, message, step.line, other, *lines, allocated)

    def _prepared(self, context: Context, memory: KernelMemory, clock: LaunchClock) -> Launch:
        function = self.function
        pairs = zip(function.parameters, self.arguments, strict=True)
        launch = Launch(
            function.module.program,
            function.symbol,
            self.grid,
            self.block,
            [_argument(context, memory, parameter, given) for parameter, given in pairs],
            shared_bytes=self.shared_bytes,
            cooperative=self.cooperative,
            memory=memory,
            on_step=clock,
        )
        launch.textures, launch.conditions = context.textures, context.conditions
        return launch


class _Children:
    """Gathers what a grid launches."""

    def __init__(self, context: Context, step: Step, module: LoadedModule, launch: Launch) -> None:
        self._context, self._step, self._find = context, step, module.find_kernel
        self._launches: list[KernelLaunch] = []
        self._tails: list[KernelLaunch] = []
        launch.launch_child = self._add if self._find else None

    def _add(self, child: ChildLaunch) -> bool:
        assert self._find
        function = self._find(child.kernel)
        try:
            launch = KernelLaunch(
                function, child.grid, child.block, child.arguments, child.shared_bytes
            )
        except CudaError as error:
            message = f"{child.line}: {child.thread} fails to launch {function.name}. {error.why}"
            self._context.report(Finding("failed-call", message, self._step.line, None, child.line))
            return False
        launch.parent_line = child.line
        (self._tails if child.is_tail else self._launches).append(launch)
        return True

    def in_order(self) -> list[KernelLaunch]:
        return self._launches + self._tails


def _argument(
    context: Context, memory: KernelMemory, parameter: Parameter, given: bytes | ArrayArgument
) -> Argument:
    label, element = parameter.label, parameter.element_bytes
    if not isinstance(given, ArrayArgument):
        address = int.from_bytes(given, "little") if element is not None else 0
        allocation = context.memory.addresses.at(address) if address else None
        if not allocation or not memory.reachable(allocation):
            return Argument(label, given)
        offset = address - allocation.address
        size = allocation.size - offset
        given = ArrayArgument(allocation, offset, size, element or 0, (size // (element or 1),))
    allocation, offset, size, itemsize, shape = given
    value = (allocation.address + offset).to_bytes(8, "little")
    if not memory.is_live(allocation):
        memory.stale.append(allocation)
        return Argument(label, value)
    if element and element > itemsize == 1:  # structs, as their bytes
        itemsize, shape = element, (size // element,)
    allocation.name = allocation.name or label.name
    array, whole = allocation.region(RegionLabel(label.name, itemsize, shape), offset, size), None
    if size < allocation.size:
        whole = allocation.whole(RegionLabel(f"{label.name}.base", itemsize))
    return Argument(label, value, array, whole)
