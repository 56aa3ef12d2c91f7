"""The kernel's side of the additions to JupyterLab."""

import json
import os
from itertools import takewhile
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import display

import helpers  # which registers the magics
from helpers.base.errors import UndefinedNameError
from helpers.base.paths import course_root
from helpers.base.state import state
from helpers.course_copy import cells, reset_lesson
from helpers.course_copy.lessons import content
from helpers.display.html import View, notice
from helpers.recording.cells import cell_binds

# extension.js shows it, and answers it. Anywhere else it would do nothing, so it stays hidden.
_BUTTON = '<button class="course-run-above" hidden>Run the cells above, then this one</button>'


def prepare() -> None:
    """Let an exercise, or any cell that needs only `helpers`, be the first that is run."""
    shell = get_ipython()
    shell.user_ns.setdefault("helpers", helpers)
    state.cells.insert(0, "import helpers")  # or a recording would take its lack for an edit
    shell.events.register("post_run_cell", _point_to_cells_above)  # twice is as once


def _point_to_cells_above(outcome: Any) -> None:
    """Explain a NameError that comes of starting in the middle of a lesson."""
    if outcome and outcome.success:
        state.finished_cells.add((outcome.info.raw_cell or "").strip())
    error = outcome and outcome.error_in_exec
    if type(error) not in (NameError, UndefinedNameError) or not error.name:
        return
    if error.name in state.failed_modules:
        return  # display/notebook.py explains that
    notebook = content(Path(Path(os.environ.get("JPY_SESSION_NAME", "")).name))
    code = [cell.text for cell in cells.read(notebook) if cell.cell_type == "code"]
    failed = (outcome.info.raw_cell or "").strip()
    above = set(takewhile(failed.__ne__, code)) - state.finished_cells
    if any(cell_binds(text, error.name) for text in above):
        advice = (
            f"{error.name} comes from a cell above, which this kernel has not run to its end. "
            "Choose Run ▸ Run All Above Selected Cell, then run this cell again."
        )
        display(View(notice(advice, alarm=True) + _BUTTON, advice))


def reset(notebook: str) -> None:
    """For the toolbar's button, which reads what this prints."""
    changes = reset_lesson(course_root(), notebook)
    said = changes.about_reset()
    if Path(changes.notebook).name != notebook and Path(notebook).exists():
        said += f" {notebook} is your own file, and is as you left it."
    print(json.dumps({"said": said, "notebook": changes.notebook, "written": changes.written}))
