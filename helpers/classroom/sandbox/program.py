"""The checker's side of a whole C++ program. It makes each CUDA call, on its own simulated device.

So the log and the hazards are the checker's. The answer's process speaks only for its host code:
what its memory holds, when it touches that, which line it is at, and what it has printed.
"""

import re
import signal
from dataclasses import replace

from helpers.base.errors import CourseError, NeedsGpuError, how_it_ended
from helpers.classroom.sandbox import program_host as answer
from helpers.classroom.sandbox.checker_link import NotOffered
from helpers.classroom.sandbox.pipes import LinkBroken
from helpers.classroom.sandbox.remote_host import RemoteHost, Unanswered
from helpers.compiler.target import DEFAULT_ARCH
from helpers.exercises.catalogue import Exercise
from helpers.exercises.program import ProgramAttempt
from helpers.exercises.program_log import ProgramLog
from helpers.simulator.cudart.build import build
from helpers.simulator.cudart.crashes import Backtrace
from helpers.simulator.cudart.execution import Execution
from helpers.simulator.cudart.job import (
    ABSENT,
    LIBRARY,
    MOST_PRINTED,
    STUBS,
    Outcome,
    Program,
    out_of_time,
    printed_too_much,
)
from helpers.simulator.findings import Finding
from helpers.simulator.progress import TimeLimitError

# With these, the device would use the host's memory, or run its code, after the call has returned.
_OUTLASTS_THE_CALL = re.compile(r"Graph|BeginCapture|HostRegister|HostFunc|Callback")


class _Run:
    def __init__(self, host: RemoteHost, program: Program, limit_s: float) -> None:
        self._host, self._program, self._limit_s = host, program, limit_s
        host.is_guard = self._is_guard
        self._findings: list[Finding] = []
        self._execution = Execution(program, self._host, self._findings.append)
        self._execution.context.launch_limit_s = limit_s
        self._thread: int | None = None
        self._has_left_a_call = False  # and so has cut the simulator's work short
        self._end: tuple[int, str] | None = None  # the program's status, and why it crashed

    def outcome(self, arguments: list[str]) -> Outcome:
        program = self._program
        files = program.stubs / STUBS, program.folder / LIBRARY, program.folder / ABSENT
        libraries = {file.name: file.read_bytes() for file in files if file.exists()}
        message = self._served(answer.Run(libraries, program.argv(arguments), self._limit_s))
        if message.status == -signal.SIGALRM:
            raise out_of_time(program.name, self._limit_s)
        if max(len(message.output), len(message.errors)) >= MOST_PRINTED:
            raise printed_too_much(program.name)
        status, why = self._end or (message.status, f"The program {how_it_ended(message.status)}.")
        why = why or "The program ended while the device was at work." * self._has_left_a_call
        outcome = self._execution.outcome(status, why, ProgramLog.of)
        self._execution.lines.close()
        output, errors = (p.decode(errors="replace") for p in (message.output, message.errors))
        return replace(outcome, findings=self._findings, output=output, errors=errors)

    def _served(self, run: answer.Run) -> answer.Exited:
        message = self._host.tell(run)
        while not isinstance(message, answer.Exited):
            try:
                self._serve(message)
                message = self._host.tell(answer.Done())
            except Unanswered as instead:
                message, self._has_left_a_call = instead.args[0], True
        return message

    def _is_guard(self, address: int, is_atomic: bool) -> bool:
        with self._execution.entered():
            return self._execution.context.guards.handle(address, is_atomic)

    def _serve(self, message: object) -> None:
        execution = self._execution
        with execution.entered():
            try:
                if isinstance(message, answer.Call) and not self._end:
                    self._call(message)
                elif isinstance(message, answer.Tick):
                    if execution.context.memory.has_host_memory:
                        execution.context.run_pending()
                elif isinstance(message, answer.Absent):
                    execution.runtime.refuse_function(message.function.decode())
                elif isinstance(message, answer.End) and not self._end:
                    crash = message.crash and Backtrace.from_buffer_copy(message.crash)
                    self._end = message.status, execution.crashed(crash) if crash else ""
                    execution.context.run_pending()
                else:
                    raise LinkBroken
            except TimeLimitError:
                raise out_of_time(self._program.name, self._limit_s) from None
            except CourseError as error:
                raise NeedsGpuError(execution.placed(error)) from None
            except Exception as error:
                raise NeedsGpuError(f"The simulator could not go on: {error!r:.200}") from None

    def _call(self, call: answer.Call) -> None:
        self._thread = self._thread or call.thread
        if call.thread != self._thread:
            raise NotOffered("CUDA from several threads")
        if _OUTLASTS_THE_CALL.search(name := self._execution.runtime.name_of(call.number)):
            raise NotOffered(f"`{name}`")
        self._execution.dispatch(call.number, call.addresses, call.result)
        self._host.write_back()


class RemoteProgramAttempt(ProgramAttempt):
    def __init__(self, host: RemoteHost, exercise: Exercise, text: str, seed: int) -> None:
        super().__init__(exercise, text, seed)
        self._host = host

    def _simulate(self, arguments: list[str]) -> Outcome:
        program = build([self._source], DEFAULT_ARCH)
        return _Run(self._host, program, self.run_limit_s).outcome(arguments)
