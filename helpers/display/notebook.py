"""What `import helpers` adds to a notebook: labels on GPU results, and plain errors."""

import inspect
import linecache
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from helpers.base.errors import UnavailableError
from helpers.base.state import on_stderr, state
from helpers.display.html import View, notice
from helpers.display.waiting import GpuWaitStatus
from helpers.runtime.faults import explanation
from helpers.timing import origin


def attach(shell: Any) -> None:
    from IPython.display import display

    # The cells so far include the one that is importing us, which no hook has seen.
    state.cells += shell.history_manager.input_hist_raw[:-1]
    frame = inspect.currentframe()
    while frame and not (frame.f_globals is shell.user_ns and frame.f_code.co_name == "<module>"):
        frame = frame.f_back
    if frame:
        state.cells.append("".join(linecache.getlines(frame.f_code.co_filename)))
    in_this_cell: list[origin.Origin] = []
    state.origins, state.show_wait = in_this_cell, GpuWaitStatus()

    def label_results(outcome: Any) -> None:
        if shown := origin.most_doubtful(in_this_cell):
            label, stale = str(shown), shown.out_of_date
            in_a_footnote = hasattr(outcome.result, "footnote") and not stale
            display(View("<span></span>" if in_a_footnote else notice(label, alarm=stale), label))
        in_this_cell.clear()

    def point_to_failed_module(outcome: Any) -> None:
        error = outcome and outcome.error_in_exec
        if isinstance(error, NameError) and error.name in state.failed_modules:
            advice = (
                f"{error.name} comes from the cell `%%cuda {error.name}`, which failed when it was "
                "last run. Fix that cell and run it, then run this one again."
            )
            display(View(notice(advice, alarm=True), advice))

    shell.events.register("pre_run_cell", lambda info: state.cells.append(info.raw_cell or ""))
    shell.events.register("post_run_cell", lambda _: on_stderr(take_unseen_hazards()))
    shell.events.register("post_run_cell", label_results)
    shell.events.register("post_run_cell", point_to_failed_module)
    _show_plain_errors(shell)


def take_unseen_hazards() -> str:
    """A warning about traces that only gave their counts, or whose results failed a check."""
    reports, state.unseen_hazards = list(state.unseen_hazards), {}
    if not reports:
        return ""
    if len(reports) == 1:
        return f"A trace that is not shown here has a hazard.\n{reports[0]}"
    return f"{len(reports)} traces that are not shown here have hazards. The first:\n{reports[0]}"


def _show_plain_errors(shell: Any) -> None:
    """A shell has room for one handler. Colab has put its own there, which keeps its errors."""
    their_kinds, their_handler = tuple(shell.custom_exceptions), shell.CustomTB

    def show(_: Any, kind: Any, error: Exception, trace: Any, tb_offset: Any = None) -> Any:
        plainer = explanation(error) or origin.caused_by_edit(error)
        if plainer is None and isinstance(error, their_kinds):
            return their_handler(kind, error, trace, tb_offset=tb_offset)
        if plainer and state.origins:
            state.origins.clear()  # the error says it all
        shown = plainer or error
        return shell.showtraceback((type(shown), shown, trace), tb_offset=tb_offset)

    shell.set_custom_exc((RuntimeError, MemoryError, LookupError, *their_kinds), show)


@contextmanager
def expect(kind: type[BaseException], saying: str = "") -> Iterator[None]:
    """Run a block that is meant to fail, and print its error. It is an error if it does not."""
    try:
        yield
    except kind as error:
        if saying not in str(error):
            raise
        print(error)
    except UnavailableError as error:
        print(f"This cannot be shown here. {error}")
    else:
        raise AssertionError(f"This was meant to raise {kind.__name__}, and it did not.")
