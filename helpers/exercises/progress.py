"""Which exercises are solved, in one small file that two notebooks can share."""

import datetime
import itertools
import json
import os
from pathlib import Path

from filelock import FileLock

from helpers.paths import course_root

VARIABLE = "CUDA_COURSE_PROGRESS"  # another file, or /dev/null to keep no progress
VERSION = 1
_LOCK_WAIT_S = 10


class LaterVersionError(Exception):
    pass


def progress_file() -> Path:
    given = os.environ.get(VARIABLE) or course_root() / "progress.json"
    return Path(os.path.expanduser(given)).resolve()


def solved(newly: str | None = None) -> tuple[dict[str, str], str]:
    """The day on which each exercise was first solved, after adding `newly`, and any warning.

    Trouble with the file is never an error, because the verdict on an answer matters more.
    """
    path = progress_file()
    if path == Path(os.devnull) or not (newly or path.exists()):
        return {}, ""
    try:
        if not newly and (days := read_file(path)) is not None:
            return days, ""
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock", timeout=_LOCK_WAIT_S):
            days, warning = read_file(path), ""
            if days is None:
                days, warning = {}, _set_aside(path)
            if newly and newly not in days:
                days[newly] = datetime.date.today().isoformat()
                _write(path, days)
            return days, warning
    except LaterVersionError:
        return {}, f"{path} is from a later version of the course, so it is not read or changed."
    except OSError as error:
        return {}, f"Progress cannot be kept in {path}: {error.strerror or error}"


def read_file(path: Path) -> dict[str, str] | None:
    """None if the file is damaged."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise LaterVersionError
        days: dict[str, str] = stored["solved"]
        sound = stored["version"] == VERSION and all(isinstance(d, str) for d in days.values())
        return days if sound else None
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _set_aside(path: Path) -> str:
    names = (Path(f"{path}.damaged-{number}") for number in itertools.count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    return f"{path} was damaged. It is kept as {kept.name}, and progress starts afresh."


def _write(path: Path, days: dict[str, str]) -> None:
    draft = Path(f"{path}.new")
    with draft.open("w", encoding="utf-8") as file:
        json.dump({"version": VERSION, "solved": days}, file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
