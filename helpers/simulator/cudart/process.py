"""Run a built program in a child process, and learn how it ended even if that process is killed."""

import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from helpers.base.errors import how_it_ended
from helpers.base.state import state
from helpers.simulator.cudart.job import (
    LIBRARY,
    MOST_PRINTED,
    Job,
    Outcome,
    Program,
    out_of_time,
    printed_too_much,
)

if TYPE_CHECKING:
    from helpers.simulator.findings import Finding
    from helpers.simulator.report import RunReport

_FILES = ("progress", "journal", "crash")
_QUIET_S = 10
# Ctrl-C is the parent's to handle until there is a program.
_START = """import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = {path!r}
from helpers.simulator.cudart.child import main
main({pipe})
"""


class Child:
    """The process starts at once, so that its imports overlap the build. It runs one program.

    With `captures` the program reads no input, and the outcome has what it writes.
    Without, it has this process's streams and signals, and findings are printed as they are made.
    """

    def __init__(self, *, captures: bool = False) -> None:
        self._captures = captures
        theirs, ours = os.pipe()
        self._pipe = os.fdopen(ours, "wb")
        path = [os.path.abspath(entry) for entry in sys.path if entry]
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START.format(path=path, pipe=theirs)],
            pass_fds=[theirs],
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            start_new_session=captures,
            **(streams if captures else {}),
        )
        os.close(theirs)

    def __enter__(self) -> "Child":
        return self

    def __exit__(self, *_: object) -> None:
        with self._process, suppress(ProcessLookupError):
            self._process.kill()
            self._pipe.close()
            if self._captures:  # and whatever the program has started
                os.killpg(self._process.pid, signal.SIGKILL)

    def run(
        self,
        program: Program,
        arguments: Sequence[str],
        conclude: "Callable[[RunReport], Any]",
        limit_s: float = math.inf,
    ) -> Outcome:
        """`conclude` gets the report in the child, and the outcome has what it returns."""
        with tempfile.TemporaryDirectory() as folder:
            files = progress, journal, crash = [Path(folder, name) for name in _FILES]
            for file in files:
                file.touch()
            shown = progress if self._captures else None
            job = Job(program, arguments, conclude, shown, journal, crash)
            with suppress(BrokenPipeError), self._pipe:
                pickle.dump(job, self._pipe)
            if self._captures:
                written = self._wait(program.name, progress, limit_s)
            else:
                with self._passing_on_signals():
                    written = self._process.communicate()
            output, errors = ((part or b"").decode(errors="replace") for part in written)
            return replace(_outcome(job, self._process.returncode), output=output, errors=errors)

    def _wait(self, name: str, progress: Path, limit_s: float) -> tuple[bytes, bytes]:
        """What the program has written. Meanwhile, show that it is still running."""
        start, shown = time.monotonic(), ""
        try:
            while (seconds := time.monotonic() - start) < limit_s:
                running = f"{name} is still running on the simulator." * (seconds > _QUIET_S)
                if (message := progress.read_text(encoding="utf-8") or running) != shown:
                    state.show_wait(shown := message)
                try:
                    return self._process.communicate(timeout=1)
                except subprocess.TimeoutExpired as so_far:
                    if len(so_far.stdout or b"") + len(so_far.stderr or b"") > MOST_PRINTED:
                        raise printed_too_much(name) from None
        finally:
            if shown:
                state.show_wait("")
        raise out_of_time(name, limit_s)

    @contextmanager
    def _passing_on_signals(self) -> Iterator[None]:
        """The first lets the child report. If it does not end, the next kills it."""
        received: list[int] = []

        def pass_on(number: int, frame: object) -> None:
            self._process.send_signal(signal.SIGKILL if received else number)
            received.append(number)

        before = {n: signal.signal(n, pass_on) for n in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _outcome(job: Job, status: int) -> Outcome:
    with job.journal.open("rb") as journal:
        kept = []
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                kept.append(pickle.load(journal))
    if kept and isinstance(kept[-1], Outcome):
        return replace(kept[-1], findings=kept[:-1])
    return _after_death(job, status, kept)


def _after_death(job: Job, status: int, findings: "list[Finding]") -> Outcome:
    """The program called _exit, was killed, or damaged the heap that the simulator shares."""
    from helpers.simulator.cudart import crashes
    from helpers.simulator.cudart.lines import HostLines
    from helpers.simulator.report import RunReport

    built, reason = job.program, f"The program {how_it_ended(status)}."
    if recorded := job.crash.read_bytes():
        crash = crashes.Backtrace.from_buffer_copy(recorded)
        lines = HostLines(built.addr2line, built.folder / LIBRARY, built.files)
        status, reason = -crash.signal, crashes.describe(crash, lines.innermost(crash.frames))
        lines.close()
    notes = [reason, "It ended so abruptly that its launches and copies are not listed."]
    report = RunReport(built.name, Outcome.shell_status(status), findings, [], notes, built.texts)
    return Outcome(status, job.conclude(report), reason, findings=findings)
