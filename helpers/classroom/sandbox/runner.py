"""Start an answer's processes, hold them to their limits, and leave nothing of them behind."""

import compileall
import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import msgspec

import helpers
from helpers.base.cache import cache_dir
from helpers.base.errors import CourseError
from helpers.base.memory_file import memory_file
from helpers.base.paths import ORIGINAL, course_root
from helpers.classroom.sandbox import usage
from helpers.classroom.sandbox.answer import AnswerRequest
from helpers.classroom.sandbox.checker import ANSWER_ENDED, CheckerRequest
from helpers.classroom.sandbox.confinement import MOST_MEMORY, SHARED_BYTES, Policy
from helpers.course_copy.withholding import included_by
from helpers.exercises.catalogue import Exercise
from helpers.exercises.runner import LIMIT_S, MARK, MOST_OUTPUT, conclude, end_strays
from helpers.exercises.verdict import NOT_YET, Verdict
from helpers.simulator.cudart.stubs import build_stubs

_INSPECT_EVERY_S = 0.2
# The rest of the instructor's environment may hold secrets.
_PASSED_ON = (
    "PATH",
    "LD_LIBRARY_PATH",
    "CXX",
    "CONDA_PREFIX",
    "CUDA_COURSE_ARCH",
    "OCL_ICD_VENDORS",
)

_SETTINGS = {"CUDA_COURSE_DEVICE": "cpu", "OPENBLAS_NUM_THREADS": "1", "LC_ALL": "C.UTF-8"}
_SETTINGS["PYOPENCL_NO_CACHE"] = "1"  # its cache takes locks, which are not allowed
# PyPI's PoCL finds no device unless its hwloc can open "/". So describe a machine to it.
_SETTINGS["HWLOC_SYNTHETIC"] = f"node:1(memory={MOST_MEMORY}) core:2 pu:1"

_Process = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Sandbox:
    """Checks answers, from any number of threads."""

    confined: bool = True  # False keeps the processes apart and limited, but trusts them
    hidden: Sequence[Path] = ()  # even if they lie among the system's or Python's files
    stopping: threading.Event = field(default_factory=threading.Event)  # set it to end every check

    def check(self, exercise: Exercise, answer: str) -> Verdict:
        _keep_bytecode()
        with contextlib.ExitStack() as stack:
            scratch = stack.enter_context(_scratch_folder())
            verdicts = _owned(stack, memory_file())
            shared = _owned(stack, memory_file(SHARED_BYTES * exercise.program))
            with contextlib.ExitStack() as childrens:
                reads, writes = os.pipe()
                output = _owned(stack, reads), _owned(childrens, writes)
                processes, pipes = [], None
                if (suffix := exercise.starter.suffix) != ".cu" or exercise.program:
                    there, back = ([_owned(childrens, end) for end in os.pipe()] for _ in range(2))
                    pipes, own = (back[0], there[1]), scratch / "answer"
                    policy = self._policy(own, [], starts_programs=suffix != ".py")
                    sent = AnswerRequest(policy, suffix, (there[0], back[1]))
                    module = "program_host" if exercise.program else "answer"
                    started = _started(module, sent, own, own, output[1], (*sent.pipes, shared))
                    processes.append(stack.enter_context(started))
                own = scratch / "checker"
                if exercise.program:
                    _copy_stubs(own)
                policy = self._policy(own, _files_of(exercise), starts_programs=True)
                folder, passed = str(exercise.folder), (verdicts, shared, *(pipes or ()))
                request = CheckerRequest(policy, folder, answer, verdicts, pipes, shared)
                started = _started("checker", request, own, course_root(), output[1], passed)
                processes.append(stack.enter_context(started))
            printed, excess = self._watch(processes, output[0], scratch)
            if excess:
                return Verdict(NOT_YET, f"Your code {excess}, and was stopped.")
            written = os.pread(verdicts, os.fstat(verdicts).st_size, 0)
            return conclude(printed, written, _exit_code(processes))[0]

    def _policy(self, scratch: Path, files: list[Path], *, starts_programs: bool) -> Policy | None:
        hidden = [str(path) for path in (*self.hidden, ORIGINAL, course_root())]
        policy = Policy(str(scratch), list(map(str, files)), hidden, starts_programs)
        policy.hidden += [str(f) for f in _secrets_among(files)]
        return policy if self.confined else None

    def _watch(self, processes: list[_Process], output: int, scratch: Path) -> tuple[bytes, str]:
        """What they printed before the checker ended or time ran out, and any limit they broke."""
        printed, start = b"", time.monotonic()
        inspected = start
        while len(printed) <= MOST_OUTPUT and (now := time.monotonic()) < start + LIMIT_S:
            if self.stopping.is_set():
                raise KeyboardInterrupt
            if now > inspected + _INSPECT_EVERY_S:
                inspected = now
                if excess := usage.excess([process.pid for process in processes], scratch):
                    return printed, excess
            ended = processes[-1].poll() is not None
            ready = select.select([output], [], [], 0 if ended else 0.02)[0]
            if ready and (chunk := os.read(output, MOST_OUTPUT)):
                printed += chunk
            elif ended:
                break
            elif ready:  # they have closed their output
                time.sleep(0.005)
        return printed, ""


@cache
def _keep_bytecode() -> None:
    """A confined process cannot write it, so each would compile the helpers anew."""
    if os.access(package := helpers.__path__[0], os.W_OK):
        compileall.compile_dir(package, quiet=2)


def _copy_stubs(scratch: Path) -> None:
    """Into the checker's empty cache, since they take longer to build than an answer does."""
    with contextlib.suppress(CourseError):  # the checker tries too, and says what is missing
        stubs = build_stubs()
        shutil.copytree(stubs, scratch / cache_dir().name / stubs.name)


def _files_of(exercise: Exercise) -> list[Path]:
    """What the checker reads. A CUDA answer could `#include` these, so it has no solution."""
    shared = exercise.folder.parent
    own = [exercise.folder / "check.py", exercise.starter, exercise.given]
    needed = included_by(exercise.given) if exercise.starter.suffix != ".cu" else ()
    return [shared, *own, *needed]


def _secrets_among(files: list[Path]) -> Iterator[Path]:
    """The folder of each exercise, which holds its solution and its sample answers."""
    for folder in filter(Path.is_dir, files):
        yield from filter(Path.is_dir, folder.iterdir())


def _owned(stack: contextlib.ExitStack, descriptor: int) -> int:
    stack.callback(os.close, descriptor)
    return descriptor


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="cuda-course-"))
    try:
        yield folder
    finally:  # an answer can make folders unreadable, or nest them too deeply for shutil.rmtree
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", folder], stderr=subprocess.DEVNULL, check=False)


@contextlib.contextmanager
def _started(
    module: str, request: object, scratch: Path, cwd: Path, output: int, passed: Sequence[int]
) -> Iterator[_Process]:
    """A process whose home, cache and temporary folder are all in `scratch`."""
    scratch.mkdir(exist_ok=True)
    variables = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    variables |= dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME", MARK), str(scratch))
    path = [entry for entry in sys.path if entry]
    code = f"import sys; sys.path[:] = {path!r}; import {__package__}.{module} as m; m.main()"
    with subprocess.Popen(
        [sys.executable, "-I", "-u", "-X", "utf8", "-c", code],
        cwd=cwd,
        env=variables | _SETTINGS,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        pass_fds=passed,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdin is not None
            with contextlib.suppress(BrokenPipeError), process.stdin:
                process.stdin.write(msgspec.json.encode(request))
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            end_strays(str(scratch))


def _exit_code(processes: list[_Process]) -> int | None:
    """Of the process that ended the check, or None if it had to be stopped."""
    if (code := processes[-1].poll()) == ANSWER_ENDED:
        with contextlib.suppress(subprocess.TimeoutExpired):  # it may only have closed its pipe
            return processes[0].wait(1)
    return code
