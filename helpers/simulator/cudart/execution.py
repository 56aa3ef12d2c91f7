"""The simulator's side of one run of a program, wherever its host code runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from helpers.base.errors import CourseError
from helpers.engine.results import Line
from helpers.simulator.context import Context
from helpers.simulator.cudart import calls, crashes, notes  # noqa: F401
from helpers.simulator.cudart.crashes import Backtrace
from helpers.simulator.cudart.host import Host
from helpers.simulator.cudart.job import LIBRARY, Outcome, Program
from helpers.simulator.cudart.lines import HostLines
from helpers.simulator.cudart.runtime import Runtime
from helpers.simulator.findings import Finding
from helpers.simulator.report import RunReport

_REFUSED = 2  # the status with which any command of the course gives up


class Execution:
    def __init__(self, program: Program, host: Host, on_finding: Callable[[Finding], None]) -> None:
        self._program, self._host = program, host
        self.lines = HostLines(program.addr2line, program.folder / LIBRARY, program.files)
        self._line: Line | None = None  # of the call that is running, once it has been asked for
        self.context = context = Context(host)
        context.is_watched, context.guards.installs_handler = True, False
        context.locate, context.on_finding = self.locate, on_finding
        context.write = lambda text: host.print(text.encode())
        self.runtime = Runtime(context, program, host)
        for finding in notes.from_warnings(self.runtime):
            context.report(finding)

    def locate(self) -> Line:
        if self._line is None:
            trace = Backtrace.from_buffer_copy(self._host.backtrace())
            self._line = self.lines.innermost(trace.frames)
        return self._line

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Around each piece of work for the program, which has a line of its own."""
        outer, self._line = self._line, None
        try:
            yield
        finally:
            self._line = outer

    def dispatch(self, number: int, addresses: int, result: int) -> None:
        thread = self.runtime.thread
        # A launch's innermost frame is the kernel's own stub, at the line of its definition.
        self._line, thread.launch_line = thread.launch_line, None
        self.runtime.dispatch(number, addresses, result)

    def placed(self, error: CourseError) -> str:
        """Its message, after the line of the call that raised it."""
        line = self.locate()
        return f"{line}: {error}" if line.number else str(error)

    def crashed(self, crash: Backtrace) -> str:
        """Report any hazard that caused it, and say what happened."""
        line = self.lines.innermost(crash.frames)
        if hazard := crashes.hazard_of(crash, line, self.context.memory.addresses):
            self.context.report(hazard)
        return crashes.describe(crash, line)

    def exited(self) -> None:
        self.runtime.notes |= dict.fromkeys(notes.at_exit(self.runtime))

    def outcome(
        self, status: int | None, reason: str, conclude: Callable[[RunReport], Any]
    ) -> Outcome:
        """`status` is that of an Outcome, or None if the simulator cannot go on."""
        ended = _REFUSED if status is None else status
        report = RunReport.of(self.context, self._program.name, Outcome.shell_status(ended))
        report.notes += filter(None, [*self.runtime.notes, reason := reason.strip()])
        report.texts = self._program.texts
        return Outcome(ended, conclude(report), reason, status is None)
