"""The line of the user's Python that is running now."""

import sys
import sysconfig
from functools import lru_cache
from pathlib import Path
from types import FrameType

from helpers.engine.results import Line

NOWHERE = Line(Path(), 0)
_LIBRARIES = (
    f"{Path(__file__).parents[1]}/",
    *{f"{sysconfig.get_path(name)}/" for name in ("stdlib", "purelib", "platlib")},
    "<frozen",
)
_LESSONS = f"{Path(__file__).parents[1] / 'course'}/"  # where a wheel has them
_library_files: set[str] = set()  # those seen so far. Each call walks past a dozen of their frames.


@lru_cache(maxsize=4096)
def users_file(name: str) -> Path | None:
    if name.startswith(_LIBRARIES) and not name.startswith(_LESSONS):
        return None
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if shell and (cell := shell.compile.format_code_name(name)):
        return Path(f"cell {cell[1].removeprefix('In')}")
    return Path(name)


@lru_cache(maxsize=4096)
def _line(name: str, number: int | None) -> Line | None:
    file = users_file(name)
    return Line(file, number or 0) if file else None


def forget_cell_numbers() -> None:
    """A cell that is run again keeps its file's name, and gets a new number."""
    users_file.cache_clear()
    _line.cache_clear()


def python_line() -> Line:
    """The innermost line that is in no library."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if (name := frame.f_code.co_filename) not in _library_files:
            if line := _line(name, frame.f_lineno):
                return line
            _library_files.add(name)
        frame = frame.f_back
    return NOWHERE
