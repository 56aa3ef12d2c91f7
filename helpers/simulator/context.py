"""One simulated device: its memory, its streams, its errors and its checks.

A command runs as late as CUDA allows, when the host waits for it. Races are found from the order
that the program guarantees, not from the order in which things ran. A call that CUDA would refuse
raises a `CudaError`; keeping the last error, and reporting it, is a front's job.
"""

from __future__ import annotations

import atexit
import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import TYPE_CHECKING, Any

from helpers.base.errors import CourseError, NeedsGpuError
from helpers.base.state import on_stderr
from helpers.engine.results import Line, TraceResult
from helpers.simulator import history, pages
from helpers.simulator.allocator import Allocator
from helpers.simulator.captures import Captures
from helpers.simulator.commands import ArrayFunction, Command, Copy, Fill
from helpers.simulator.diagnostics import Diagnostics
from helpers.simulator.findings import CudaError, invalid
from helpers.simulator.guards import Guards
from helpers.simulator.history import Use
from helpers.simulator.log import Entry
from helpers.simulator.memory import Allocation, Span
from helpers.simulator.streams import Clock, Event, Schedule, Step, Stream

if TYPE_CHECKING:
    from helpers.engine.textures import Texture
    from helpers.simulator.launches import KernelLaunch, TraceOptions

_MOST_PENDING = 1024  # a GPU's queues fill up too


class Context(Diagnostics):
    def __init__(self, host: pages.HostMemory = pages) -> None:
        super().__init__(Schedule())
        self.default_stream = self.schedule.default
        self.captures = Captures(self.default_stream)
        self.guards = Guards(self.schedule, host, self._host_access)
        self.memory = Allocator(self.guards, host)
        self.launch_limit_s: float | None = None  # of processor time
        self.around_work: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext
        self.textures: dict[int, Texture] = {}  # by their handles
        self.conditions: dict[int, int] = {}  # the values of graphs' conditions, by handle
        self.is_concurrent = False  # whether there has been a second stream
        self._streams = 0
        self._launches_block = os.environ.get("CUDA_LAUNCH_BLOCKING") == "1"
        self._running: Step | None = None

    @contextlib.contextmanager
    def watching(
        self, on_entry: Callable[[Entry], None], locate: Callable[[], Line]
    ) -> Iterator[None]:
        """Gather the findings of one block of code, and leave no fault or limit of it behind."""
        names = "is_watched", "findings", "on_entry", "locate", "launch_limit_s", "around_work"
        before = {name: getattr(self, name) for name in names}
        self.is_watched, self.findings, self.on_entry, self.locate = True, {}, on_entry, locate
        try:
            yield
        finally:
            vars(self).update(before)
            self.recover()

    # Memory

    def allocate(self, size: int, kind: str = "device", stream: Stream | None = None) -> Allocation:
        """`kind` is device, pinned or managed. With a stream, as cudaMallocAsync."""
        self.check()
        if self.memory.has_released:
            if size > self.memory.free_bytes // 2:  # what was freed must really be gone
                self.run_pending()
            self.memory.collect(self._is_idle)
        allocation = self.memory.allocate(size, kind, self.locate(), self.schedule.number + 1)
        self._log("allocate", kind, allocation.line, stream or self.schedule.host, allocation)
        if stream and not stream.capture:
            step = self.schedule.step("the allocation", allocation.line, stream)
            self.note_use(allocation, Use(step, "store", 0, size))
        return allocation

    def free(self, allocation: Allocation, stream: Stream | None = None) -> None:
        """As cudaFree, which waits for the device. With a stream, as cudaFreeAsync."""
        if allocation.died is not None:
            raise invalid(f"{allocation!r} was freed before, at {allocation.freed}.")
        if stream and stream.capture:  # the graph's own memory, which each launch uses again
            return self.issue(Command(), stream)
        if stream is None:
            self._wait(None, dict(self.schedule.issued), logged=True)
        self.release(allocation, stream)
        if stream:
            self._report_all(
                history.retire(self.schedule, allocation, self.schedule.before(stream))
            )
        self.memory.collect(self._is_idle)

    def release(self, allocation: Allocation, stream: Stream | None = None) -> None:
        """Give memory back with no wait, as to a pool. It is safe in a `__del__`."""
        line = self.locate()
        self.memory.release(allocation, line, self.schedule.number)
        self._log("free", allocation.kind, line, stream or self.schedule.host, allocation)

    def register(self, address: int, size: int) -> None:
        self.memory.register(address, size, self.locate(), self.schedule.number + 1)

    def unregister(self, address: int) -> None:
        found = self.memory.addresses.at(address)
        if address and found is None:
            raise CudaError("cudaErrorHostMemoryNotRegistered", "It has not been registered.")
        if not (found and found.is_registered and found.address == address):
            raise invalid("The pointer is not one that was given to cudaHostRegister.")
        self._wait(None, dict(self.schedule.issued), logged=False)
        self.memory.addresses.allocations.remove(found)

    def carve(self, segment: Allocation, offset: int, size: int, stream: Stream) -> Allocation:
        """A pool's block, with the bytes that were there. `stream` is that of its arena."""
        data, line = segment.data[offset : offset + size], self.locate()
        born = self.schedule.number + 1
        block = Allocation(segment.kind, segment.address + offset, data, line, born)
        block.segment = segment
        if segment.is_written and segment.kind != "device":
            block.mark_written()
        if self.schedule.pending and not stream.capture:
            overlapped = self.memory.addresses.between(block.address, block.address + size - 1)
            if any(earlier.is_exposed for earlier in overlapped):  # a pointer finds it by address
                self._run(self.schedule.before(stream))
        for earlier in self.memory.addresses.add_block(block):
            block.previous = earlier if earlier.is_exposed else block.previous or earlier.previous
            earlier.previous = None
            if self.is_concurrent:
                clock = self.schedule.before(stream)
                self._report_all(history.retire(self.schedule, earlier, clock))
        segment.is_segment = True
        self._log("allocate", block.kind, line, self.schedule.host, block)
        return block

    # Commands

    def issue(self, command: Command, stream: Stream, line: Line | None = None) -> None:
        """Put a command in a stream, or in the graph that the stream is being captured into."""
        self.check()
        line = line or self.locate()
        if self.captures.take(command, stream, line):
            return
        self.schedule.enqueue(self._step(command, stream, line), command)
        if self._launches_block and command.kind == "launch":
            self.synchronise(stream, logged=False)
        elif self.schedule.pending > _MOST_PENDING:
            self.run_pending()

    def copy(
        self,
        target: Span,
        source: Span,
        stream: Stream,
        *,
        waits: bool = False,
        checked: bool = True,
    ) -> None:
        """With `waits` it is a cudaMemcpy, else a cudaMemcpyAsync. See `Copy`."""
        on_device = [s.allocation and s.allocation.kind != "pinned" for s in (target, source)]
        is_managed = any(s.allocation and s.allocation.kind == "managed" for s in (target, source))
        waits = (waits and (is_managed or not all(on_device))) or not target.allocation
        if stream.capture or waits or source.allocation:
            self.issue(Copy(target, source, checked), stream)
            if waits and not stream.capture:
                self.synchronise(stream, logged=False)
        elif self.schedule.is_due(self.schedule.before(stream)):  # pageable memory is staged now
            self.issue(Copy(target, Span(None, source.array.copy()), checked), stream)
        else:
            self._run_now(Copy(target, source, checked), stream)

    def fill(self, target: Span, value: Any, stream: Stream) -> None:
        self.issue(Fill(target, value), stream)

    def compute(
        self,
        stream: Stream,
        name: str,
        reads: Sequence[Span],
        writes: Sequence[Span],
        work: Callable[[], object] | None = None,
    ) -> None:
        """An array function. With no `work`, the caller does it, once the stream has caught up."""
        command = ArrayFunction(name, reads, writes, work)
        if not stream.capture:
            self._run_now(command, stream)
        elif work:
            self.issue(command, stream)
        else:
            raise NeedsGpuError(f"Capturing {name} in a graph needs a GPU.")

    def trace(self, launch: KernelLaunch, stream: Stream, options: TraceOptions) -> TraceResult:
        """Wait for the device, and run a launch whose hazards go only to its result."""
        self.synchronise(logged=False)
        result = launch.trace(self, self._step(launch, stream, self.locate()), options)
        self.synchronise(logged=False)
        return result

    def _step(self, command: Command, stream: Stream, line: Line) -> Step:
        step = self.schedule.step(command.name, line, stream)
        if self.memory.has_host_memory:
            for span, writes in command.guarded(self):
                assert span.allocation
                if span.allocation.died is None and not span.allocation.is_registered:
                    self.guards.guard(span.allocation, *span.bounds, writes, step)
        self._log_command(command, step)
        return step

    def run_within(self, step: Step, command: Command, line: Line) -> None:
        """Run a part of a command that is running, such as a node of a loop's body."""
        if not self._fault:
            step = step._replace(name=command.name, line=line)
            self._log_command(command, step)
            command.run(self, step)

    def _run_now(self, command: Command, stream: Stream) -> None:
        """It runs early, but the host has not waited for it."""
        self.check()
        line = self.locate()
        self.captures.take(command, stream, line)
        self.catch_up(stream)
        command.run(self, self._step(command, stream, line))

    def catch_up(self, stream: Stream) -> None:
        """Run all that a command in this stream would wait for. That is no wait of the host's."""
        if self.schedule.pending:
            self._run(self.schedule.before(stream))
        if self.memory.has_released:
            self.memory.collect(self._is_idle)

    def _run(self, clock: Clock) -> None:
        outer = self._running
        try:
            for step, command in self.schedule.due(clock):
                self._running = step
                if not self._fault:
                    with self.around_work():
                        command.run(self, step)
        except KeyboardInterrupt:
            self.schedule.abandon()
            raise
        finally:
            self._running = outer

    def run_pending(self) -> None:
        """Let the device get on, as it would while the host is busy. That is no wait."""
        self._run(dict(self.schedule.issued))

    def _is_idle(self) -> bool:
        return not self.schedule.pending and not self._running

    # Streams, events and waits

    def create_stream(self, *, blocking: bool = True) -> Stream:
        self._streams += 1
        self.is_concurrent = True
        return Stream(f"stream {self._streams}", blocking)

    def record(self, event: Event, stream: Stream) -> None:
        self.captures.check_stream(stream)
        event.capture, event.frontier = stream.capture, stream.frontier
        if not stream.capture:
            event.clock = self.schedule.step("the event", self.locate(), stream).clock

    def wait_event(self, stream: Stream, event: Event) -> None:
        if not self.captures.take_wait(stream, event) and event.clock:
            stream.clock = self.schedule.joined(stream.clock, event.clock)
            self.schedule.step("the wait", self.locate(), stream)
            self._log("wait", "an event", self.locate(), stream)

    def synchronise(self, what: Stream | Event | None = None, *, logged: bool = True) -> None:
        """The host waits for a stream, an event or the device. Faults and printf arrive here."""
        self.check()
        self._wait(what, self._clock_of(what), logged=logged)

    def _wait(self, what: Stream | Event | None, clock: Clock, *, logged: bool) -> None:
        self.check()
        if logged:
            name = what.name if isinstance(what, Stream) else "an event" if what else "the device"
            self._log("wait", name, self.locate(), self.schedule.host)
        try:
            self._run(clock)
        finally:
            self._flush_printed()
        self.schedule.host_has_waited(clock)
        self.guards.lift()
        self.memory.collect(self._is_idle)
        self.sticky = self._fault
        self.tell()
        self.check()

    def query(self, what: Stream | Event) -> bool:
        """Whether it is done. The first time that there is work to wait for, it is not."""
        clock = self._clock_of(what)
        last = max(clock.values(), default=0)
        if self.schedule.is_due(clock) and what.queried != last:
            what.queried = last
            return False
        self.synchronise(what)
        return True

    def _clock_of(self, what: Stream | Event | None) -> Clock:
        self.captures.check_wait(what)
        if isinstance(what, Stream):
            return self.schedule.before(what) if what is self.default_stream else what.clock
        return (what.clock or {}) if what else dict(self.schedule.issued)

    # The end of some work, and the host's accesses

    def recover(self) -> None:
        """Forget a fault and all that has not run. Memory stays as it is."""
        self.schedule.abandon()
        self.schedule.host_has_waited(dict(self.schedule.issued))
        self.guards.lift()
        self.captures.abandon()
        self._fault = self.sticky = None
        self._untold, self._entries, self.printed[:] = {}, {}, []

    def settle(self) -> None:
        """At the end of a cell or of the program: run what is left, and tell of what it did."""
        try:
            self.run_pending()
            self.tell()
            if self._fault and not self.sticky and not self.is_watched:
                on_stderr(f"A kernel has faulted, and the next wait will fail. {self._fault.why}")
        except CourseError as error:
            on_stderr(str(error))
        if not self.is_watched:
            self.findings.clear()

    def _host_access(self, allocation: Allocation, offset: int, action: str) -> None:
        line = self.locate()
        if self._running:  # in a host function
            step = self._running._replace(line=line)
        else:
            step = self.schedule.step("the host", line, self.schedule.host)
        owner = self.memory.addresses.at(allocation.address + offset) or allocation
        offset += allocation.address - owner.address
        self.note_use(owner, Use(step, action, offset, offset + 1))


@cache
def current() -> Context:
    """The device of this process."""
    context = Context()
    atexit.register(context.settle)
    return context
