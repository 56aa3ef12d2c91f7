"""The child process: run a program beside the simulator, and report however it ends."""

import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from helpers.base.errors import CourseError
from helpers.base.state import on_stderr, state
from helpers.simulator import pages
from helpers.simulator.cudart.crashes import Backtrace
from helpers.simulator.cudart.execution import Execution
from helpers.simulator.cudart.host import Hooks, LocalHost
from helpers.simulator.cudart.job import Job
from helpers.simulator.findings import Finding
from helpers.simulator.report import in_words

_PATIENCE_S = 1  # how long the host may make no call before what it has issued runs
_STOPS = (signal.SIGINT, signal.SIGTERM)


class _Process:
    def __init__(self, job: Job) -> None:
        self._job, self._journal = job, job.journal.open("ab", buffering=0)
        self._lock = threading.RLock()  # one of the program's threads at a time
        self._stop_signal = self._calls = 0
        self._device = threading.Thread(target=self._keep_device_going, daemon=True)
        self._host = LocalHost(job.program.stubs)
        self._execution = Execution(job.program, self._host, self._found)
        self._context, self._runtime = self._execution.context, self._execution.runtime

    def run(self) -> NoReturn:
        job = self._job
        if job.progress:
            state.show_wait = partial(_overwrite, job.progress)
        for number in _STOPS:
            signal.signal(number, self._on_stop)
        hooks = Hooks(partial(self._enter, self._dispatch), self._absent, self._is_guard, self._end)
        argv, crash_file = job.program.argv(job.arguments), os.open(job.crash, os.O_WRONLY)
        self._conclude(None, self._host.run(job.program.folder, argv, hooks, crash_file))

    def _found(self, finding: Finding) -> None:
        self._journal.write(pickle.dumps(finding))
        if not self._job.progress:
            on_stderr(in_words(finding))

    def _enter(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Do something for the program. What it cannot be told of ends the run."""
        try:
            with self._lock, self._execution.entered():
                try:
                    return work(*arguments)
                except CourseError as error:
                    self._conclude(None, self._execution.placed(error))
        except KeyboardInterrupt as interrupt:
            with self._execution.entered():
                line = self._execution.locate()
            at = f" at {line}" * bool(line.number)
            self._conclude(-self._stop_signal, f"The program was interrupted{at}. {interrupt}")
        except BaseException:
            said = "The simulator has failed, through no fault of the program's."
            self._conclude(None, f"{traceback.format_exc()}{said}")

    def _dispatch(self, number: int, addresses: int, result: int) -> None:
        self._execution.dispatch(number, addresses, result)
        self._calls += 1
        can_tell_host = self._context.memory.has_host_memory or self._runtime.has_host_functions
        if can_tell_host and self._device.ident is None:
            self._device.start()

    def _keep_device_going(self) -> None:
        """The host may be waiting with no call: for a host function, or for a mapped flag."""
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)

        def get_on(before: int) -> None:
            if before == self._calls:
                self._context.run_pending()

        while True:
            before = self._calls
            time.sleep(_PATIENCE_S)
            self._enter(get_on, before)

    def _absent(self, function: bytes) -> None:
        self._enter(self._runtime.refuse_function, function.decode())

    def _is_guard(self, address: int, is_atomic: bool) -> bool:
        return bool(self._enter(self._context.guards.handle, address, is_atomic))

    def _on_stop(self, number: int, frame: object) -> None:
        self._stop_signal = number
        raise KeyboardInterrupt

    def _end(self, status: int, crash: Backtrace | None) -> None:
        said = self._execution.crashed(crash) if crash else ""
        if -status not in _STOPS:  # the device would have got on with what it was given
            self._enter(self._context.run_pending)
        if not crash:
            self._execution.exited()
        self._conclude(status, said)

    def _conclude(self, status: int | None, reason: str) -> NoReturn:
        try:
            pages.libc.fflush(None)
            outcome = self._execution.outcome(status, reason, self._job.conclude)
            self._journal.write(pickle.dumps(outcome))
        except BaseException:
            on_stderr(traceback.format_exc())
        finally:
            os._exit(0)


def _overwrite(file: Path, text: str) -> None:
    file.write_text(text, encoding="utf-8")


def main(job_pipe: int) -> None:
    """The parent starts this process before it builds, so that the imports cost no time."""
    with open(job_pipe, "rb") as pipe:
        sent = pipe.read()
    if sent:
        _Process(pickle.loads(sent)).run()
