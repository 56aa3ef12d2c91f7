"""Check one answer in a child process, which may crash, hang or flood without harm."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

from helpers.base.cache import cache_dir
from helpers.base.memory_file import memory_file
from helpers.base.paths import course_root
from helpers.exercises.catalogue import Exercise
from helpers.exercises.verdict import ENDLESS_ADVICE, NOT_CHECKED, NOT_YET, SOLVED, Verdict

LIMIT_S = 45  # for all of a check. The child gives each run of the answer far less.
MOST_OUTPUT = 32 * 1024
_SHOWN_LINES = 12
_LEAST_ROOM = 1 << 20
MARK = "CUDA_COURSE_ATTEMPT"


class CheckRequest(msgspec.Struct):
    """What the child process is sent."""

    folder: str
    answer: str
    verdicts: int  # a file descriptor, for a line of JSON each. The last one stands.


def _unusable_folder() -> str:
    """What is wrong with the cache or the temporary folder, if anything can be seen to be."""
    temporary = Path(tempfile.tempdir or os.environ.get("TMPDIR") or "/tmp")
    for folder, variable in ((cache_dir(), "XDG_CACHE_HOME"), (temporary, "TMPDIR")):
        place = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
        troubles = {
            "is no folder": not place.is_dir(),
            "is read-only": not os.access(place, os.W_OK),
            "is full": shutil.disk_usage(place).free < _LEAST_ROOM,
            "is mounted noexec": os.statvfs(place).f_flag & os.ST_NOEXEC,
        }
        for trouble in filter(troubles.get, troubles):
            return f"{place} {trouble}. Fix that, or set {variable} to another folder."
    return ""


def check(exercise: Exercise, answer: str) -> Verdict:
    """The verdict on an answer, which is not blamed for the machine's troubles."""
    try:
        verdict, crashed = _try(exercise, answer)
        trouble = _unusable_folder()
        # PoCL reports a cache that it cannot use as a failed build or launch.
        doubtful = trouble and exercise.starter.suffix == ".cl" and verdict.status == NOT_YET
        if (crashed or doubtful) and exercise.solution.exists():
            control, _ = _try(exercise, exercise.solution.read_text(encoding="utf-8"))
            if control.status != SOLVED:
                message = f"Even the solution fails on this machine. {control.message}"
                verdict = Verdict(NOT_CHECKED, message, printed=control.printed)
        if verdict.status == NOT_CHECKED and trouble:
            verdict.message = f"{trouble}\n{verdict.message}"
    except OSError as error:
        return Verdict(NOT_CHECKED, _unusable_folder() or f"The check could not start: {error}")
    return verdict


def _try(exercise: Exercise, answer: str) -> tuple[Verdict, bool]:
    """Only a verdict that the child wrote counts. Its output and exit code prove nothing."""
    with (
        tempfile.TemporaryDirectory(prefix="cuda-course-") as folder,
        open(memory_file(), "rb") as verdicts,  # for a disk may be full
    ):
        request = CheckRequest(str(exercise.folder), answer, verdicts.fileno())
        printed, code = _run(request, folder)
        verdicts.seek(0)
        return conclude(printed, verdicts.read(), code)


def conclude(printed: bytes, verdicts: bytes, code: int | None) -> tuple[Verdict, bool]:
    """The verdict, and whether the child crashed. `code` is None if it had to be stopped."""
    written, crashed = verdicts.split(b"\n")[:-1], False
    if len(printed) > MOST_OUTPUT:  # whatever else has happened, so that no timing decides
        message = f"Your code printed more than {MOST_OUTPUT // 1024} KiB, and was stopped."
        verdict = Verdict(NOT_YET, message, "Print from one thread, or in one round, only.")
    elif written:  # it may have been stopped later, while it waited to be timed
        verdict = msgspec.json.decode(written[-1], type=Verdict)
    elif code is None:
        verdict = Verdict(NOT_YET, f"Your code was stopped after {LIMIT_S} s.", ENDLESS_ADVICE)
    elif -code in (signal.SIGPROF, signal.SIGALRM, signal.SIGXCPU):
        message = "Your code ran past its time limit, and was stopped."
        verdict = Verdict(NOT_YET, message, ENDLESS_ADVICE)
    else:
        verdict, crashed = _ended_early(code), True
    lines = printed.decode(errors="replace").strip().splitlines()
    shown = ["".join(filter(str.isprintable, line[:160])) for line in lines[:_SHOWN_LINES]]
    verdict.printed = "\n".join(shown + ["..."] * (len(lines) > _SHOWN_LINES))
    return verdict, crashed


def _run(request: CheckRequest, folder: str) -> tuple[bytes, int | None]:
    """What the child printed, and its exit code unless it had to be stopped."""
    start = f"import sys; sys.path[:] = {sys.path!r}; import helpers.exercises.child as c; c.main()"
    variables = {MARK: folder, "TMPDIR": folder, "OPENBLAS_NUM_THREADS": "1"}
    variables["PYTHONIOENCODING"] = "utf-8:backslashreplace"  # whatever the terminal's is
    with subprocess.Popen(
        [sys.executable, "-u", "-c", start],
        cwd=course_root(),
        env={**os.environ, **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[request.verdicts],
        start_new_session=True,
    ) as child:
        try:
            assert child.stdin is not None
            with contextlib.suppress(BrokenPipeError), child.stdin:
                child.stdin.write(msgspec.json.encode(request))
            return _watch(child), child.poll()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            end_strays(folder)


def _watch(child: subprocess.Popen[bytes]) -> bytes:
    """Its output, until it ends, floods or runs out of time."""
    assert child.stdout is not None
    printed, deadline = b"", time.monotonic() + LIMIT_S
    while len(printed) <= MOST_OUTPUT and time.monotonic() < deadline:
        ended = child.poll() is not None
        ready = select.select([child.stdout], [], [], 0 if ended else 0.02)[0]
        if ready and (chunk := os.read(child.stdout.fileno(), MOST_OUTPUT)):
            printed += chunk
        elif ended:
            break
        elif ready:  # it has closed its output
            time.sleep(0.005)
    return printed


def end_strays(folder: str) -> None:
    """A process that left the child's group still has this check's mark in its environment."""
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if os.fsencode(f"{MARK}={folder}\0") in environment.read_bytes():
                os.kill(int(environment.parent.name), signal.SIGKILL)


def _ended_early(code: int) -> Verdict:
    if code < 0:
        message = f"Your code crashed its process ({signal.strsignal(-code)})."
        return Verdict(NOT_YET, message, "Check each pointer and index for an illegal address.")
    message = f"The process ended with exit code {code} before the check was over."
    return Verdict(NOT_YET, message, "Return from your function. Do not end the process.")
