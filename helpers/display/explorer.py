"""Controls that rerun an experiment and redraw its figure."""

import contextlib
import inspect
import io
import itertools
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import ipywidgets as widgets
from markupsafe import Markup

from helpers.base.errors import ArgumentTypeError, ArgumentValueError
from helpers.base.state import on_stderr, state
from helpers.display.draw_errors import plain_error
from helpers.display.html import View, notice, render
from helpers.display.notebook import take_unseen_hazards
from helpers.display.picture import Picture, image_tag
from helpers.display.waiting import StatusLine
from helpers.timing import origin, turns

WIDGET_MIME = "application/vnd.jupyter.widget-view+json"
# Set to a file's path, this makes each explorer try all its choices and log their times there.
TRY_ALL_CHOICES = "CUDA_COURSE_TRY_ALL_CHOICES"
# With this set, an explorer's output holds a drawing for every choice, under that type.
KEEP_ALL_DRAWINGS = "CUDA_COURSE_KEEP_ALL_DRAWINGS"
DRAWINGS_MIME = "application/vnd.cuda-course.drawings+json"

# JupyterLab marks the chosen button with a grey that is nearly the others'.
_STYLE = (
    "<style>.course-explorer .widget-toggle-button.mod-active"
    "{background-color:#0072B2;color:#ffffff}</style>"
)
_PROGRESS = Markup('Measuring <progress max="{}" value="{}"></progress>')

T = TypeVar("T")


def widget_bundle(widget: Any) -> dict[str, Any]:
    """A widget's view without its repr, which holds ids that differ from run to run."""
    return {WIDGET_MIME: {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}}


def take_uploads(button: Any) -> dict[str, bytes]:
    """The names and contents of a FileUpload's files. It can then take the same file again."""
    files = button.value
    if isinstance(files, dict):  # ipywidgets 7, as on Colab
        button.set_trait("value", {})
        return {name: bytes(file["content"]) for name, file in files.items()}
    button.value = ()
    return {file["name"]: bytes(file["content"]) for file in files}


def progress_bar(steps: Iterable[T]) -> Iterator[T]:
    """Loop over `steps` under a progress bar, which goes away at the end."""
    items, explorer_bar, cell_bar = list(steps), state.busy_bar, StatusLine()
    try:
        for done, item in enumerate(items):
            if explorer_bar is None:
                cell_bar.show(_PROGRESS.format(len(items), done))
            else:
                explorer_bar.value = done / len(items)
            yield item
    finally:
        cell_bar.show("")


progress = progress_bar  # its name in a lesson; elsewhere "progress" is the learner's


def _is_numeric(choices: Sequence[Any]) -> bool:
    return all(type(choice) in (int, float) for choice in choices)


def _with_default(name: str, choices: Sequence[Any], default: Any) -> list[Any]:
    if isinstance(choices, str) or not len(choices):
        raise ArgumentValueError(f"{name} needs a list of choices, not {choices!r}.")
    if default is None or default is inspect.Parameter.empty or default in choices:
        return list(choices)
    every = [*choices, default]
    return sorted(every, reverse=choices[0] > choices[-1]) if _is_numeric(every) else every


def _control(choices: list[Any], first: Any) -> Any:
    numeric = _is_numeric(choices)
    options = [(f"{choice:,}" if numeric else str(choice), choice) for choice in choices]
    common = {"options": options, "value": first if first in choices else choices[0]}
    if numeric:
        layout = widgets.Layout(width="420px")
        return widgets.SelectionSlider(**common, continuous_update=False, layout=layout)
    if sum(len(label) + 4 for label, _ in options) <= 120:
        return widgets.ToggleButtons(**common, style={"button_width": "auto"})
    return widgets.Dropdown(**common)


class Explorer:
    """Calls `draw` with the controls' values whenever one changes, and shows what it returns."""

    def __init__(self, draw: Callable[..., Any], choices: dict[str, Sequence[Any]]) -> None:
        self._draw, self._paused = draw, False
        defaults = {name: p.default for name, p in inspect.signature(draw).parameters.items()}
        self._choices = {n: _with_default(n, c, defaults.get(n)) for n, c in choices.items()}
        self.controls = {n: _control(c, defaults.get(n)) for n, c in self._choices.items()}
        self._drawings: dict[str, Any] = {}
        self.output, self.message = widgets.HTML(), widgets.HTML()
        self.error: Exception | None = None
        thin = {"height": "8px", "visibility": "hidden"}
        self._busy_bar = widgets.FloatProgress(max=1, layout=thin)
        column = {"flex": f"0 0 {max(map(len, choices), default=0) + 3}ch"}
        rows = [
            widgets.HBox([widgets.Label(name.replace("_", " "), layout=column), control])
            for name, control in self.controls.items()
        ]
        style = widgets.HTML(_STYLE, layout={"display": "none"})
        self.box = widgets.VBox([*rows, style, self._busy_bar, self.message, self.output])
        self.box.add_class("course-explorer")
        self.output.add_class("course-figure")
        for control in self.controls.values():
            control.observe(self._moved, "value")
        self.redraw()
        if self.error:
            on_stderr(self._warned)  # the widget will not be shown
            raise self.error

    def _moved(self, _: Any) -> None:
        # The first drawing precedes the widget, so its cell shows that wait.
        with turns.watching(lambda text: setattr(self.message, "value", text and notice(text))):
            self.redraw()

    def redraw(self) -> None:
        if self._paused:
            return
        self._busy_bar.value, self._busy_bar.layout.visibility = 0.1, "visible"
        self.output.layout.visibility = "visible"
        earlier, state.unseen_hazards = state.unseen_hazards, {}  # those are the cell's
        warned = io.StringIO()  # such as a compiler's warnings, which would go to the log console
        try:
            with (
                state.changed(busy_bar=self._busy_bar),
                origin.listening() as origins,
                contextlib.redirect_stdout(io.StringIO()) as printed,
                contextlib.redirect_stderr(warned),
            ):
                result = self._draw(**{name: c.value for name, c in self.controls.items()})
                self._show(result, printed.getvalue().rstrip(), origin.most_doubtful(origins))
            self.error, errors = None, []
        except Exception as error:  # ipywidgets would bury it in the log console
            self.error = plain_error(error, self._draw)
            notes = getattr(self.error, "__notes__", [])
            errors = [f"{type(self.error).__name__}: {self.error}", *notes]
            self.output.layout.visibility = "hidden"  # it belongs to other values
        finally:
            self._busy_bar.layout.visibility = "hidden"
            warned.write(take_unseen_hazards())
            state.unseen_hazards = earlier
        self._warned = warned.getvalue().rstrip()
        message = "\n".join([*self._warned.splitlines(), *errors])
        self.message.value = message and notice(message, alarm=True)

    def _show(self, result: Any, printed: str, source: origin.Origin | None) -> None:
        label, stale = str(source or ""), bool(source and source.out_of_date)
        parts, text, footnotes = [], [], ""
        self._still: tuple[dict[str, Any], dict[str, Any]] = ({}, {})
        for part in result if isinstance(result, tuple) else (result,):
            if isinstance(part, Picture):
                self._still = part._repr_mimebundle_()
                parts.append(Markup(image_tag(*self._still)))
                text.append(repr(part))
                footnotes += part.figure.get_supxlabel()
                for image in [image for axes in part.axes for image in axes.images]:
                    image.remove()  # a figure's cycles would hold it until the next collection
            elif isinstance(part, View):
                parts.append(Markup(part))
                if hasattr(part, "_repr_mimebundle_"):  # a trace, whose text is its counts
                    text.append(part.text)
            elif part is not None:
                raise ArgumentTypeError(
                    f"An explorer shows a helpers.Picture or a view, not a {type(part).__name__}."
                )
        self.output.value = render(
            "display/templates/explorer.html",
            parts=parts,
            printed=printed,
            label=label,
            stale=stale,
            footnotes=footnotes,
        )
        self._text = "\n".join(filter(None, [*text, printed, label]))
        if not self._still[0]:
            self._still = {"text/html": self.output.value}, {}

    def choose(self, **values: Any) -> None:
        """Move several controls and redraw once. An error in `draw` is raised, too."""
        moves = [(self.controls[n], v) for n, v in values.items() if self.controls[n].value != v]
        try:
            for index, (control, value) in enumerate(moves, 1):
                self._paused = index < len(moves)
                control.value = value
        finally:
            self._paused = False
        if self.error:
            raise self.error

    def try_all_choices(self) -> list[dict[str, Any]]:
        """Visit every combination and then the first again. Returns how long each took."""
        first = {name: control.value for name, control in self.controls.items()}
        every = [
            dict(zip(first, c, strict=True)) for c in itertools.product(*self._choices.values())
        ]
        log = []
        for values in [*(values for values in every if values != first), first]:
            start = time.perf_counter()
            self.choose(**values)
            seconds, name = time.perf_counter() - start, getattr(self._draw, "__name__", "")
            log.append(
                {"explorer": name, "values": values, "default": values == first, "s": seconds}
            )
        return log

    def keep_all_drawings(self) -> None:
        """Draw every combination, and put the results in the cell's output, for the site."""
        first = {name: control.value for name, control in self.controls.items()}
        pages = []
        for values in itertools.product(*self._choices.values()):
            with contextlib.suppress(Exception):  # the page then has the message
                self.choose(**dict(zip(first, values, strict=True)))
            pages.append(self.message.value if self.error else self.output.value)
        self.choose(**first)
        controls = [
            {
                "name": name.replace("_", " "),
                "labels": [label for label, _ in control.options],
                "first": control.index,
                "is_slider": isinstance(control, widgets.SelectionSlider),
            }
            for name, control in self.controls.items()
        ]
        self._drawings = {DRAWINGS_MIME: {"controls": controls, "pages": pages}}

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={control.value!r}" for name, control in self.controls.items())
        return f"<explorer: {values}>\n{self._text}".rstrip()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The widget, and a still of it for places that cannot run one, such as GitHub."""
        data, metadata = self._still
        live = widget_bundle(self.box)
        return {**data, "text/plain": repr(self), **live, **self._drawings}, metadata


def explore(draw: Callable[..., Any], **choices: Sequence[Any]) -> Explorer:
    """A control for each list of choices. It starts at `draw`'s default, or else the first."""
    explorer = Explorer(draw, choices)
    if os.environ.get(KEEP_ALL_DRAWINGS):
        explorer.keep_all_drawings()
    elif log := os.environ.get(TRY_ALL_CHOICES):
        first_drawing = explorer._still, explorer._text  # what a learner sees on running the cell
        with open(log, "a", encoding="utf-8") as file:
            file.writelines(
                json.dumps(row, default=str) + "\n" for row in explorer.try_all_choices()
            )
        explorer._still, explorer._text = first_drawing
    return explorer
