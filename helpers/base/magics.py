"""Find `%%exercise` or `%%cuda` in a cell, where comments and blank lines may stand above it."""

import ast
import re
import textwrap

from helpers.base.errors import ArgumentValueError

_MAGIC = re.compile(r"(?m)^[^\S\n]*(%%(?:exercise|cuda))(?!\S).*\n?")
_KERNEL = re.compile(r'(?m)^(?:extern "C" )?__global__ void ')
# Python's and C's. A preprocessor directive is no comment: to drop it would change the code.
_COMMENT = re.compile(r"#(?!(?:include|define|undef|pragma|ifn?def)\b).*|//.*|/\*[\s\S]*?\*/")


def magic_first(cell: str) -> str:
    """The cell with its magic on line 1, and its code on the same lines. Others are unchanged."""
    magic = _MAGIC.search(cell)
    if not magic or _COMMENT.sub("", cell[: magic.start()]).strip():
        return cell
    blank_lines, code = "\n" * cell.count("\n", 0, magic.start()), cell[magic.end() :]
    if magic[0][0].isspace():  # as when the whole cell was pasted from an indented block
        code = textwrap.dedent(code)
    return f"{magic[0].strip()}\n{blank_lines}{code}"


def transform(lines: list[str]) -> list[str]:
    """An input transformer for IPython, which knows a cell magic only on the first line."""
    cell = magic_first("".join(lines))
    magic = _MAGIC.search(cell)
    if magic and not cell.lstrip().startswith("%%") and not _is_in_a_string(cell, magic.start()):
        raise ArgumentValueError(
            f"Only comments may stand above `{magic[1]}`. Move the code that is above it "
            "below that line, or into a cell of its own."
        )
    if not magic and _is_cuda(cell):
        raise ArgumentValueError(
            "This cell is CUDA C++, so its first line must be `%%exercise NAME` or `%%cuda NAME`. "
            "An exercise's name is in the cell above it."
        )
    return cell.splitlines(keepends=True) if magic else lines


def _is_cuda(cell: str) -> bool:
    """Whether it declares a kernel outside any string, and no other cell magic takes it."""
    kernel = _KERNEL.search(cell)
    if not kernel or cell.lstrip().startswith("%%") or _is_in_a_string(cell, kernel.start()):
        return False
    try:
        ast.parse(cell)
    except SyntaxError:
        return True
    return False


def _is_in_a_string(cell: str, position: int) -> bool:
    return any(cell.count(quotes, 0, position) % 2 for quotes in ('"""', "'''"))
