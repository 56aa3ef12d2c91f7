"""The files of a folder or a zip that a stranger has filled. Nothing is unpacked to disk, no link
is followed, and no read is without a limit."""

import io
import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path

# Copies that tools and upgrades leave. An answer there is not the one that was handed in.
_LEFT_OUT = ("__MACOSX", "__pycache__", "set-aside", "kept", "site-packages")
# Not hidden: Moodle names a folder after its student, and a missing first name is often a dot.
_MOODLE_NAME = re.compile(r"[^_]*(_\d+)?_assignsubmission_")
_DEEPEST, _MOST_FILES = 12, 20_000
_UTF8_NAMES = 0x800  # a zip member's flag


class UnreadableError(Exception):
    """Its message follows a file's name, as in "is damaged"."""


@dataclass(frozen=True)
class File:
    parts: tuple[str, ...]  # of its path
    read: Callable[[int], bytes]  # takes the most bytes that it may have

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.parts[-1])[1].lower()


def is_left_out(name: str) -> bool:
    return (name.startswith(".") and not _MOODLE_NAME.match(name)) or name in _LEFT_OUT


def _folder(parts: tuple[str, ...]) -> File:
    """A file with no name stands for a folder, so that an empty one still has its student."""
    return File((*parts, ""), bytes)


def _within(data: bytes, most: int) -> bytes:
    if len(data) > most:
        raise UnreadableError(f"is larger than {most >> 20} MiB")
    return data


def _read_file(path: Path, most: int) -> bytes:
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise UnreadableError("is a link or no plain file")
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return _within(file.read(most + 1) or b"", most)
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from None


def _refuse(why: str, most: int) -> bytes:
    raise UnreadableError(why)


def on_disk(path: Path) -> Iterator[File]:
    """A file, or those of a folder. Each path starts with its name.

    What cannot be listed comes as a file whose name ends in a slash, and which cannot be read.
    """
    unlisted: list[tuple[str, ...]] = [(path.name,)]
    for count, parts in enumerate(unlisted):
        here, why = path.parent.joinpath(*parts), ""
        if count == _MOST_FILES:
            why = f"and what follows it are past the first {_MOST_FILES:,} files"
        elif os.path.islink(here) and os.path.isdir(here):
            why = "is a link" * (len(parts) == 1 or parts[-1] == "notebooks")
        elif not os.path.isdir(here):
            yield File(parts, partial(_read_file, here))
        elif len(parts) < _DEEPEST:
            try:
                names = sorted(name for name in os.listdir(here) if not is_left_out(name))
                unlisted += [(*parts, name) for name in names[:_MOST_FILES]]
                yield _folder(parts)
            except OSError as error:
                why = f"cannot be read ({error.strerror})"
        if why:
            yield File((*parts, "/"), partial(_refuse, why))
        if count == _MOST_FILES:
            return


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, most: int) -> bytes:
    if member.flag_bits & 1:
        raise UnreadableError("needs a password")
    # Python unpacks the other methods with no limit on the memory that they take.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableError("is compressed by another method than deflate")
    if member.file_size > most:
        raise UnreadableError(f"is larger than {most >> 20} MiB")
    try:
        with archive.open(member) as file:
            return _within(file.read(most + 1), most)
    except Exception:  # zipfile and zlib raise half a dozen kinds
        raise UnreadableError("is damaged") from None


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write UTF-8 without saying so."""
    if not member.flag_bits & _UTF8_NAMES:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def in_zip(source: Path | bytes) -> list[File]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except Exception:  # as in _read_member
        raise UnreadableError("is damaged, or no zip") from None
    found = []
    for member in archive.infolist():
        name = _name_of(member).replace("\\", "/")
        parts = tuple(part for part in re.split("/+", name) if part not in ("", ".", ".."))
        shown = tuple(takewhile(lambda part: not is_left_out(part), parts))
        if shown and (shown != parts or name.endswith("/")):
            found.append(_folder(shown))
        elif shown:
            found.append(File(parts, partial(_read_member, archive, member)))
    return sorted(found, key=lambda file: file.parts)
