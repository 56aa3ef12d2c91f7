"""What the simulator adds to a notebook that has no GPU."""

import sys
from typing import Any

from helpers.base.paths import course_here
from helpers.runtime.device import has_gpu
from helpers.simulator.imports import redirect_in
from helpers.simulator.location import forget_cell_numbers


def attach(shell: Any) -> None:
    if course_here():  # any other project's notebook keeps its own imports
        redirect_in(shell.user_ns, lambda: not has_gpu())
    shell.events.register("pre_execute", forget_cell_numbers)
    shell.events.register("post_execute", _settle)


def _settle() -> None:
    """The device gets on while the learner reads, and a hazard is shown under its own cell."""
    if simulator := sys.modules.get("helpers.simulator.context"):
        simulator.current().settle()
