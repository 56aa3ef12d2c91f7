"""Figures for the site: every choice of an explorer, and each plot again for a phone."""

import base64
import hashlib
import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
from nbclient.exceptions import DeadKernelError

from helpers.authoring.run_all import run_all
from helpers.base.errors import DeviceError
from helpers.base.magics import magic_first
from helpers.display.explorer import DRAWINGS_MIME, KEEP_ALL_DRAWINGS
from helpers.display.html import render
from helpers.display.picture import DRAW_NARROW
from helpers.runtime.device import STORING, VARIABLE

# Slow cells that leave nothing for later ones: a program would be built, and then only replayed.
_NO_FIGURE_NEEDS = re.compile(r"%%exercise(?s:.*)|helpers\.run_program\([^()]*\)")
_SIDEWAYS = (
    r'<div class="course-sideways"><small>Scroll this figure sideways →</small>'
    r"<div>\g<0></div></div>"
)


class LessonFigures(NamedTuple):
    explorers: dict[int, Any]  # each one's controls and pages, by cell index
    narrow: dict[tuple[int, str], str]  # a picture's PNG for a phone, by cell index and alt text


def _shows(cell: Any, kind: str) -> bool:
    texts = (output.get("data", {}).get("text/plain", "") for output in cell.get("outputs", []))
    return any(text.startswith(f"<{kind}:") for text in texts)


def _run(lesson: Path, cells: list[Any]) -> None:
    """Carry on after errors: a cell may need a tool, such as g++, that no explorer needs."""
    notebook = nbformat.v4.new_notebook()
    notebook.cells = cells
    variables = {VARIABLE: "cpu", STORING: "1", KEEP_ALL_DRAWINGS: "1", DRAW_NARROW: "1"}
    try:
        run_all(notebook, lesson.parent, variables, allow_errors=True, timeout=900)
    except (DeadKernelError, TimeoutError) as error:
        raise DeviceError(f"The explorers of {lesson.name} cannot be drawn: {error}") from None


def draw_figures(lesson: Path) -> LessonFigures:
    """Run a lesson on its recordings, as far as its last figure."""
    cells = nbformat.read(lesson, as_version=4).cells
    wanted = [index for index, cell in enumerate(cells) if _shows(cell, "explorer")]
    pictures = [index for index, cell in enumerate(cells) if _shows(cell, "picture")]
    if not wanted + pictures:
        return LessonFigures({}, {})
    cells = cells[: max(wanted + pictures) + 1]
    for cell in cells:
        if _NO_FIGURE_NEEDS.fullmatch(magic_first(cell.source)):
            cell.source = ""
    _run(lesson, cells)
    drawn = {
        index: output.data[DRAWINGS_MIME]
        for index in wanted
        for output in cells[index].outputs
        if DRAWINGS_MIME in output.get("data", {})
    }
    if len(drawn) < len(wanted):
        errors = [o for cell in cells for o in cell.get("outputs", []) if "ename" in o]
        causes = "".join(f"\n{error.ename}: {error.evalue}" for error in errors)
        raise DeviceError(f"An explorer of {lesson.name} cannot be drawn.{causes}")
    narrow = {
        (index, about["alt"]): about["narrow"]
        for index in pictures
        for output in cells[index].outputs
        if "narrow" in (about := output.get("metadata", {}).get("image/png", {}))
    }
    return LessonFigures(drawn, narrow)


def with_picture_files(html: str, static: Path) -> str:
    """Move the PNGs out of a page's text, so that a phone fetches only those that it shows."""

    def save(found: re.Match[str]) -> str:
        png = base64.b64decode(found[2])
        name = f"{hashlib.sha256(png).hexdigest()[:16]}.png"
        (static / "pictures").mkdir(exist_ok=True)
        (static / "pictures" / name).write_bytes(png)
        focus = 'tabindex="0" ' * (found[1] == "src")
        return f'{focus}{found[1]}="../_static/pictures/{name}"'

    only_wide = r'<img [^>]*src="data:image/png[^>]*>(?!</picture>)'
    return re.sub(
        r'(src|srcset)="data:image/png;base64,([^"]*)"', save, re.sub(only_wide, _SIDEWAYS, html)
    )


def explorer_html(controls: list[dict[str, Any]], pages: list[str]) -> str:
    """An explorer that works with no Python: course.js swaps in the page for each choice."""
    first = 0
    for control in controls:
        first = first * len(control["labels"]) + control["first"]
    template = "authoring/site/templates/explorer.html"
    return render(template, controls=controls, pages=pages, first=first, to_json=json.dumps)
