"""Check many answers at once, each text once, and keep the verdicts for the next run."""

import hashlib
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

import helpers
from helpers.base.cache import cache_dir
from helpers.classroom.sandbox.checker import BY_HAND
from helpers.classroom.sandbox.runner import Sandbox
from helpers.course_copy.files import write
from helpers.course_copy.withholding import included_by
from helpers.exercises.catalogue import Exercise
from helpers.exercises.verdict import NOT_CHECKED, SOLVED, Verdict

_FORMAT = 1

Job = tuple[str, str]  # an exercise's name, and an answer


def _digest(paths: Iterable[Path]) -> str:
    whole = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        whole.update(hashlib.sha256(path.read_bytes()).digest())
    return whole.hexdigest()


@cache
def _checker_digest() -> str:
    return _digest(p for kind in ("*.py", "*.c") for p in Path(helpers.__path__[0]).rglob(kind))


def _check_digest(exercise: Exercise) -> str:
    """Of all that a verdict depends on, but for the answer. Points and wording are left out."""
    own = (path for path in exercise.folder.iterdir() if path.name != "exercise.toml")
    used = {*own, *exercise.folder.parent.iterdir(), *included_by(exercise.given)}
    settings = _FORMAT, exercise.tolerance, exercise.program, os.environ.get("CUDA_COURSE_ARCH")
    return f"{settings} {_checker_digest()} {_digest(used)}"


class Checker:
    """`show` is told how many answers have been checked, and how many need it."""

    def __init__(
        self,
        exercises: list[Exercise],
        sandbox: Sandbox,
        workers: int,
        show: Callable[[int, int], None],
        *,
        again: bool = False,
    ) -> None:
        self._exercises = {exercise.name: exercise for exercise in exercises}
        self._digests = {exercise.name: _check_digest(exercise) for exercise in exercises}
        self._sandbox, self._workers, self._show, self._again = sandbox, workers, show, again
        self.checked = self.reused = 0
        self.faults: dict[str, str] = {}  # each exercise whose own solution fails, and how

    def verdicts(self, jobs: Iterable[Job]) -> dict[Job, Verdict]:
        """Where nobody has solved an exercise, its solution is tried, lest the fault be ours."""
        jobs = list(dict.fromkeys(jobs))
        found = {job: kept for job in jobs if (kept := self._kept(job))}
        self.reused, self.checked = len(found), len(jobs) - len(found)
        found |= self._check([job for job in jobs if job not in found], self._show)
        solved = {name for (name, _), verdict in found.items() if verdict.status == SOLVED}
        controls = [
            (name, path.read_text(encoding="utf-8-sig"))
            for name in sorted({name for name, _ in jobs} - solved)
            if (path := self._exercises[name].solution).exists()
        ]
        controls = [j for j in controls if not ((v := self._kept(j)) and v.status == SOLVED)]
        for (name, _), verdict in self._check(controls, lambda *_: None).items():
            if verdict.status not in (SOLVED, BY_HAND):
                self.faults[name] = f"{verdict.message}\n{verdict.printed}".strip()
        for job in jobs:
            if job[0] in self.faults:
                found[job] = Verdict(NOT_CHECKED, "The check itself did not work.")
                with suppress(OSError):
                    self._file(job).unlink()
        return found

    def _check(self, jobs: list[Job], show: Callable[[int, int], None]) -> dict[Job, Verdict]:
        found = {}
        with ThreadPoolExecutor(self._workers) as pool:
            try:
                running = {pool.submit(self._check_one, job): job for job in jobs}
                for done in as_completed(running):
                    found[running[done]] = done.result()
                    show(len(found), len(jobs))
            except BaseException:
                self._sandbox.stopping.set()
                pool.shutdown(cancel_futures=True)
                raise
        return found

    def _check_one(self, job: Job) -> Verdict:
        try:
            verdict = self._sandbox.check(self._exercises[job[0]], job[1])
        except OSError as error:
            return Verdict(NOT_CHECKED, f"The check could not start: {error}")
        if verdict.status != NOT_CHECKED:
            with suppress(OSError):  # it is only checked again
                write(self._file(job), msgspec.json.encode(verdict))
        return verdict

    def _file(self, job: Job) -> Path:
        key = repr((self._digests[job[0]], self._sandbox.confined, job)).encode()
        return cache_dir() / "verdicts" / f"{hashlib.sha256(key).hexdigest()}.json"

    def _kept(self, job: Job) -> Verdict | None:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            if not self._again:
                return msgspec.json.decode(self._file(job).read_bytes(), type=Verdict)
        return None
