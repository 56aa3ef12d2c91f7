"""The half of a context that keeps its fault, its findings and its log, and tells of them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable

from helpers.base.errors import DeviceError
from helpers.base.state import on_stderr
from helpers.engine.results import Line, TraceResult
from helpers.simulator import history
from helpers.simulator.commands import Command
from helpers.simulator.findings import WARNING, CudaError, Finding
from helpers.simulator.history import Use
from helpers.simulator.location import python_line
from helpers.simulator.log import Entry
from helpers.simulator.memory import Allocation, Span
from helpers.simulator.streams import Schedule, Step, Stream


class Diagnostics:
    """By default it tells of a finding at the next wait, by a warning or a `DeviceError`.

    With `is_watched`, as under `cuda-course run`, it only gathers `findings`, runs every launch
    with all of the engine's checks, and keeps a `log`.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.locate: Callable[[], Line] = python_line
        self.write: Callable[[str], object] = lambda text: sys.stdout.write(text)
        self.on_finding: Callable[[Finding], None] = lambda finding: None
        self.is_watched = False
        self.findings: dict[object, Finding] = {}
        self.log: list[Entry] = []
        self.on_entry: Callable[[Entry], None] = self.log.append
        self.is_for_a_pool = False  # what a pool takes and gives back is not the program's doing
        self.printed: list[str] = []  # by kernels, since the last wait
        self._untold: dict[object, Finding] = {}
        self._entries: dict[int, Entry] = {}  # of the launches that have yet to run
        self._traced: set[object] = set()
        self._fault: CudaError | None = None
        self.sticky: CudaError | None = None  # the fault, once a wait has returned it

    def _log_command(self, command: Command, step: Step) -> None:
        line, stream = step.line, step.stream
        if self.is_watched and command.kind not in ("empty", "conditional"):
            reads, writes_ = (
                [s.allocation for s in each] for each in (command.reads, command.writes)
            )
            size = sum(span.array.nbytes for span in command.writes)
            entry = Entry(command.kind, command.name, line, stream, reads, writes_, size, step)
            entry.floor = self.schedule.floor
            if command.kind == "launch":
                entry.launch, self._entries[step.number] = command, entry
            self.on_entry(entry)

    @property
    def has_faulted(self) -> bool:
        return self._fault is not None

    def check(self) -> None:
        """Every call fails once a fault has arrived."""
        if self.sticky:
            raise CudaError(self.sticky.name, self.sticky.why, is_sticky=True)

    def fault(self, name: str, finding: Finding) -> None:
        """A kernel has faulted. Nothing more runs, and the next wait says so."""
        self._fault = self._fault or CudaError(name, finding.message, is_sticky=True)
        if self.is_watched:
            self.report(finding)

    def report(self, finding: Finding) -> None:
        if not self.is_watched:
            self._untold.setdefault(finding.key, finding)
        elif self.findings.setdefault(finding.key, finding) is finding:
            self.on_finding(finding)

    def _report_all(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.report(finding)

    def tell(self) -> None:
        """Warn of what has been found, and raise the first that is more than a warning.

        That one has stopped its kernel, so what was found after it may be only its effect.
        """
        if self._untold:
            untold, self._untold = self._untold.values(), {}
            for finding in untold:
                if not finding.is_warning:
                    raise DeviceError(finding.message)
                if self.findings.setdefault(finding.key, finding) is finding:
                    on_stderr(f"{WARNING} {finding.kind}. {finding.message}")

    def _flush_printed(self) -> None:
        if self.printed:
            text, self.printed[:] = "".join(self.printed), []
            self.write(text)

    def check_live(self, span: Span, step: Step) -> bool:
        """A graph, or a pointer, may outlive its memory."""
        allocation = span.allocation
        assert allocation
        if not (is_live := allocation.is_live_at(step.number)):
            message = (
                f"{step.line}: {step.name} uses {allocation!r}, which was freed at "
                f"{allocation.freed}. Keep the memory for as long as it is used."
            )
            lines = step.line, allocation.freed
            self.report(Finding("use-after-free", message, *lines, allocated=allocation.line))
        return is_live

    def note_use(self, allocation: Allocation, use: Use) -> None:
        self._report_all(history.record(self.schedule, allocation, use))

    def note_launch(
        self, step: Step, uses: list[tuple[Allocation, Use]], result: TraceResult | None
    ) -> None:
        for allocation, use in uses:
            self.note_use(allocation, use)
        if entry := self._entries.pop(step.number, None):
            entry.reads = [allocation for allocation, use in uses if use.action != "store"]
            entry.writes = [allocation for allocation, use in uses if use.action != "load"]
            if result:
                entry.totals, entry.is_sampled = result.totals, result.sampled
                key = (entry.name, entry.line, len(result.hazards))
                if key not in self._traced:
                    self._traced.add(key)
                    entry.trace = result

    def _log(self, kind: str, name: str, line: Line, stream: Stream, *of: Allocation) -> None:
        if self.is_watched and not (self.is_for_a_pool or any(a.is_segment for a in of)):
            size = sum(allocation.size for allocation in of)
            self.on_entry(Entry(kind, name, line, stream, writes=[*of], bytes=size))
