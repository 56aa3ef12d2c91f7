"""Who has handed in what: each student's `%%exercise` cells, and any trouble with their files."""

import os
import pwd
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from helpers.base.errors import ArgumentValueError, NotFoundError
from helpers.classroom.grading import files
from helpers.classroom.grading.files import File, UnreadableError
from helpers.classroom.roster import COURSE_FOLDER
from helpers.course_copy import cells

_LARGEST = {".ipynb": 64 << 20, ".zip": 128 << 20}
_MOST_FILES, _MOST_BYTES = 200, 512 << 20  # that are opened for one student
_DEEPEST_ZIP = 2
_MOST_CELLS = 1000
LONGEST_ANSWER = 100_000  # characters
# How a platform starts the name of an entry. The rest is the student's choice.
_PLATFORMS = (
    # Moodle. The default group has no id.
    r"(?P<name>.*?)(_(?P<id>\d+))?_assignsubmission_",
    # Canvas: an assignment, an anonymous one, a quiz. A name is in lower case, and can be empty.
    r"(?P<name>[^ A-Z]*?)(_LATE|_late)?_(?P<id>[1-9]\d*)_((?P<file>(\d+_)+)|(text|link)\.html$)",
    r"(LATE_)?(?P<name>anon_[^\W_]{5})_(\d+_|(text|link)\.html$)",
    r"(?P<name>[-\w]*?\d)_question_(?=\d+_\d+_)",
)


class _Student(NamedTuple):
    name: str
    id: str = ""


class Answer(NamedTuple):
    exercise: str
    text: str  # as the cell's magic would get it, so line numbers are the cell's
    place: str  # the notebook and the cell


@dataclass
class Submission:
    student: str
    answers: list[Answer] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on files and cells that could not be used
    _opened: int = 0
    _bytes: int = 0

    def read(self, found: Iterable[File], within: tuple[str, ...] = ()) -> None:
        """Add the answers in these files. `within` names the zips that hold them."""
        for file in found:
            if file.suffix not in _LARGEST and file.parts[-1] != "/":
                continue
            place = "/".join((*within, *file.parts)).rstrip("/")[-200:]
            if self._opened > _MOST_FILES:
                return
            try:
                self._read_one(file, place, within)
            except UnreadableError as error:
                self.notes.append(f"{place} {error}.")

    def _read_one(self, file: File, place: str, within: tuple[str, ...]) -> None:
        self._opened += 1
        if self._opened > _MOST_FILES or self._bytes > _MOST_BYTES:
            self._opened = _MOST_FILES + 1
            raise UnreadableError(
                f"and what follows it are past the first {_MOST_FILES} notebooks and zips, or "
                f"the first {_MOST_BYTES >> 20} MiB"
            )
        data = file.read(_LARGEST.get(file.suffix, 0))
        self._bytes += len(data)
        if file.suffix == ".zip":
            if len(within) >= _DEEPEST_ZIP:
                raise UnreadableError(f"is a zip inside {_DEEPEST_ZIP} others")
            return self.read(files.in_zip(data), (*within, "/".join(file.parts)))
        if not (found := cells.read(data)):
            raise UnreadableError("is damaged, or no notebook")
        for number, cell in enumerate(found, 1):
            if len(self.answers) + len(self.notes) >= _MOST_CELLS:
                raise UnreadableError(f"has exercise cells past the first {_MOST_CELLS:,}")
            where = f"{place}, cell {number}"
            if cell.cell_type != "code" or "%%exercise" not in cell.text:
                continue
            if len(cell.text) > LONGEST_ANSWER:
                self.notes.append(f"{where} is longer than {LONGEST_ANSWER:,} characters.")
            elif cell.exercise:
                self.answers.append(Answer(cell.exercise, cell.answer, where))
            elif re.search(r"(?m)^[ \t]*%%exercise", cell.text):
                self.notes.append(f"{where} does not start with `%%exercise NAME`.")

    @classmethod
    def of(cls, student: str, found: Iterable[File]) -> "Submission":
        submission = cls(student)
        submission.read(found)
        if not (submission.answers or submission.notes):
            submission.notes.append("There is no notebook with an `%%exercise` cell.")
        return submission


def _named_by_platform(found: list[File]) -> dict[str, _Student]:
    """The owner of each entry that Canvas or Moodle has named."""
    owners, by_file_id = {}, defaultdict(list)
    for entry in {file.parts[0] for file in found}:
        matches = (re.match(p, unicodedata.normalize("NFC", entry)) for p in _PLATFORMS)
        if match := min(filter(None, matches), key=re.Match.end, default=None):
            fields = match.groupdict()
            owners[entry] = _Student(fields["name"], fields.get("id") or "")
            if fields.get("file"):
                by_file_id[match[0]].append(entry)
    # Canvas numbers each file, so `hw_1_2026_ada` and `hw_1_2026_bob` only look like its names.
    for entries in by_file_id.values():
        stem = min(os.path.splitext(entry)[0] for entry in entries)
        if not all(entry.startswith(stem) for entry in entries):  # as copies of one file do
            for entry in entries:
                del owners[entry]
    return owners


def _by_student(found: list[File]) -> tuple[dict[_Student, list[File]], list[str]]:
    """Each student's files, by the first part of the path, and the files that are nobody's."""
    owners, groups, strays = _named_by_platform(found), defaultdict(list), []
    for file in found:
        entry = unicodedata.normalize("NFC", file.parts[0])
        if file.parts[0] in owners:
            groups[owners[file.parts[0]]].append(file)
        elif len(file.parts) > 1:
            groups[_Student(entry)].append(file)
        elif file.suffix in _LARGEST:
            groups[_Student(os.path.splitext(entry)[0])].append(file)
        else:
            strays.append(file.parts[0])
    return groups, strays


def _inside(entry: list[File]) -> list[File]:
    """What one folder or zip holds."""
    if len(entry[0].parts) == 1 and entry[0].suffix == ".zip":
        with suppress(UnreadableError):  # it is reported when it is read as a student's
            return _unwrapped(files.in_zip(entry[0].read(_LARGEST[".zip"])))
    return [File(file.parts[1:], file.read) for file in entry if any(file.parts[1:])]


def _unwrapped(found: list[File]) -> list[File]:
    """To zip a folder of submissions puts that folder round them. One student's folder stays."""
    if len({file.parts[0] for file in found}) != 1 or any(len(file.parts) < 2 for file in found):
        return found
    inside = _inside(found)
    names = {file.parts[0] for file in inside}
    is_one_students = _named_by_platform(found) or any(
        name in ("notebooks", COURSE_FOLDER) or re.match(r"\d\d_.*\.ipynb", name) for name in names
    )
    return found if is_one_students or len(names) < 2 else inside


def _is_export(found: list[File], is_alone: bool) -> bool:
    """Whether a platform has named most of the work. One student's `hw_1_2_a` and `hw_2_2_a` fit
    Canvas's pattern too, so that takes two names, unless there is nobody else."""
    work = [file for file in found if file.suffix in _LARGEST]
    owners = _named_by_platform(work)
    return 2 * len(owners) > len({file.parts[0] for file in work}) and (
        is_alone
        or len({student.name for student in owners.values()}) > 1
        or any("_assignsubmission_" in entry for entry in owners)
    )


def _with_exports_opened(found: list[File]) -> list[File]:
    """A folder or a zip that holds a platform's export is a class, and not one student."""
    entries = defaultdict(list)
    for file in found:
        entries[file.parts[0]].append(file)
    owners, is_alone = _named_by_platform(found), len(_by_student(found)[0]) == 1
    result = []
    for name, entry in entries.items():
        inside = [] if name in owners else _inside(entry)
        result += inside if _is_export(inside, is_alone) else entry
    return result


def handed_in(path: Path, ignored: Collection[Path] = ()) -> tuple[list[Submission], list[str]]:
    """The submissions in a folder or a zip, and the files there that are nobody's."""
    try:
        if path.is_dir():
            entries = [e for e in sorted(path.iterdir()) if not files.is_left_out(e.name)]
            entries = [entry for entry in entries if entry.absolute() not in ignored]
            found = [file for entry in entries for file in files.on_disk(entry)]
        elif not path.exists():
            raise NotFoundError(f"There is no folder or zip {path}.")
        elif path.suffix.lower() == ".ipynb":
            found = list(files.on_disk(path.resolve()))
        else:
            found = _unwrapped(files.in_zip(path))
    except UnreadableError as error:
        raise ArgumentValueError(f"{path} {error}.") from None
    except OSError as error:
        raise ArgumentValueError(f"{path} cannot be read: {error.strerror}.") from None
    groups, strays = _by_student(_with_exports_opened(found))
    if not groups:
        raise NotFoundError(f"{path} has no folder, notebook or zip of any student's.")
    namesakes = Counter(name for name, _ in groups)
    return [
        Submission.of(
            f"{name} ({number})" if name and number and namesakes[name] > 1 else name or number, own
        )
        for (name, number), own in sorted(groups.items(), key=lambda g: (g[0][0].casefold(), g[0]))
    ], strays


def of_account(name: str) -> Submission:
    """Root reads as the student, who can then hand in nothing that they could not read."""
    try:
        account, reader = pwd.getpwnam(name), os.geteuid()
    except KeyError:
        return Submission(name, notes=["There is no such account."])
    try:
        os.seteuid(reader or account.pw_uid)
        copy = Path(account.pw_dir, COURSE_FOLDER)
        try:
            copy.stat()
        except OSError as error:
            return Submission(name, notes=[f"{copy} cannot be read ({error.strerror})."])
        return Submission.of(name, files.on_disk(copy.resolve()))
    finally:
        os.seteuid(reader)
