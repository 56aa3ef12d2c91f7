"""Look at what an answer's processes have taken, for the limits that Linux does not keep."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from helpers.classroom.sandbox.confinement import MOST_MEMORY

_MOST_PROCESSES, _MOST_FILES, _MOST_DISK = 32, 2000, 256 << 20
_MOST_NAMELESS = 16  # a mapped one's size cannot be read, but it is limited like any file's


def excess(groups: Sequence[int], scratch: Path) -> str:
    """What these process groups have taken too much of, if anything. The checker's is the last."""
    return _of_processes(groups) or _of_folder(scratch)


def _of_processes(groups: Sequence[int]) -> str:
    pages, nameless = [], set[int]()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if (group := os.getpgid(int(pid))) in groups:
                pages.append(int(Path("/proc", pid, "statm").read_bytes().split()[1]))
            if group in groups[:-1]:
                nameless.update(_nameless_files(Path("/proc", pid)))
        if len(pages) > _MOST_PROCESSES:
            return f"started more than {_MOST_PROCESSES} processes"
    if sum(pages) * os.sysconf("SC_PAGE_SIZE") > MOST_MEMORY:
        return f"took more than {MOST_MEMORY >> 30} GiB of memory"
    if len(nameless) > _MOST_NAMELESS:
        return f"held more than {_MOST_NAMELESS} files that have no name"
    return ""


def _nameless_files(process: Path) -> Iterator[int]:
    """The inodes of those that it has mapped or open. They take room that no folder shows."""
    for line in (process / "maps").read_bytes().splitlines():
        if line.endswith(b" (deleted)"):
            yield int(line.split()[4])
    for descriptor in (process / "fd").iterdir():
        with suppress(FileNotFoundError):
            if not (status := descriptor.stat()).st_nlink:
                yield status.st_ino


def _of_folder(scratch: Path) -> str:
    folders, files, size = [str(scratch)], 0, 0
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    folders += [entry.path] * entry.is_dir(follow_symlinks=False)
                    files, size = files + 1, size + entry.stat(follow_symlinks=False).st_size
                    if files > _MOST_FILES or size > _MOST_DISK:
                        return f"wrote more than {_MOST_FILES:,} files or {_MOST_DISK >> 20} MiB"
        except (FileNotFoundError, NotADirectoryError):  # it has just been deleted
            pass
        except OSError:
            return "made a folder that cannot be read"
    return ""
