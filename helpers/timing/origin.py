"""Where a result came from: this machine's GPU just now, or a recording."""

import datetime
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from helpers.base.errors import NeedsGpuError
from helpers.base.state import state
from helpers.compiler import nvrtc
from helpers.compiler.source import Source, edited_since
from helpers.runtime.device import device, storing_outputs

DISTURBED = "DISTURBED: other work ran on this GPU, so these times may be too long. Measure again."


@dataclass(frozen=True)
class Origin:
    card: str
    cuda: str
    date: str
    replayed: bool = False
    out_of_date: bool = False
    why: str = ""  # why it was replayed, if not for want of a GPU
    disturbed: bool = False  # other work ran on the GPU while this was timed
    edited: tuple[str, ...] = ()  # the names and files that differ from those recorded
    lesson: str = ""  # the number of the lesson that made the recording
    function: str = field(default="", compare=False)  # the one that was replayed
    hazards: str = ""  # what the simulator found, and how to learn more
    timed: bool = field(default=False, compare=False)  # its result holds a comparison
    sources: tuple[Source, ...] = field(default=(), compare=False, repr=False)  # as they were then

    @classmethod
    def here(cls) -> "Origin":
        cuda = "{}.{}".format(*nvrtc.version())
        sources = tuple(state.sources_run or ())
        return cls(device().name, cuda, datetime.date.today().isoformat(), sources=sources)

    @property
    def source(self) -> str:
        """One line that names the machine."""
        how = "Replayed from a recording on" if self.replayed else "Run live on"
        text = f"{'Recorded on' if storing_outputs() else how} {self.card}, CUDA {self.cuda}, "
        text += self.date + (f", because {self.why}" if self.why else "")
        # On the machine's line, which nbval lets pass: another machine would not say these.
        return ". ".join(filter(None, [text, self.hazards, DISTURBED * self.disturbed]))

    @property
    def warning(self) -> str:
        """What an out-of-date result is not, and what to do about it."""
        if not self.out_of_date:
            return ""
        if not self.edited:
            return "OUT OF DATE: the course's timer has changed since this was recorded."
        edit = f"your edit to {', '.join(self.edited)}"
        if not self.replayed:
            return (
                f"OUT OF DATE: the timings were measured before {edit}. "
                "Run the cell that measures them again."
            )
        gpu = "needs a GPU" if self.why else "needs a GPU, and there is none here"
        if self.timed:
            what = (
                f"the timings were recorded before {edit}. Timing {gpu}. A trace or a launch "
                "outside the timed function does run your version. To time it"
            )
        else:
            where = f" in {self.function}" if self.function else ""
            what = (
                f"{edit} did not run{where}, because that {gpu}. Its results are those that were "
                "recorded from the code as it was. To run your version"
            )
        reset = f", or press Reset lesson in lesson {self.lesson}'s toolbar" if self.lesson else ""
        return (
            f"OUT OF DATE: {what}, open the lesson on a machine with a GPU, such as Colab. To go "
            f"back, undo the edit and run the edited cell and those below it again{reset}."
        )

    @property
    def footnote(self) -> str:
        """For a picture, which may be saved by itself. The page gives the whole warning."""
        return self.source + "\nOf an earlier version of the code." * self.out_of_date

    def __str__(self) -> str:
        return f"{self.source}\n{self.warning}".rstrip()


def announce(origin: Origin) -> None:
    """Tell whoever shows the result. Even with nobody listening, a replay or a warning shows."""
    if state.origins is not None:
        if origin not in state.origins:
            state.origins.append(origin)
    elif origin.replayed or origin.disturbed or origin.hazards:
        print(origin, file=sys.stderr)


def recalled(origin: Origin) -> Origin:
    """The origin of timings that are being drawn, perhaps long after the cell that took them."""
    if edited := [name for name in edited_since(origin.sources) if name not in origin.edited]:
        origin = replace(origin, out_of_date=True, edited=(*origin.edited, *edited), timed=True)
    if origin.out_of_date and state.origins is not None:
        announce(origin)
    return origin


@contextmanager
def listening() -> Iterator[list[Origin]]:
    """Collect the origins of the results that a block produces."""
    origins: list[Origin] = []
    with state.changed(origins=origins):
        try:
            yield origins
        except Exception as error:
            if plainer := caused_by_edit(error):
                raise plainer from None
            raise


def caused_by_edit(error: BaseException) -> NeedsGpuError | None:
    """Code that asks an out-of-date replay for what an edit would have added, fails oddly."""
    shown = most_doubtful(state.origins or [])
    if shown and shown.edited and isinstance(error, LookupError):
        return NeedsGpuError(f"{shown.warning}\nThey lack what was asked for: {error}")
    return None


def most_doubtful(origins: list[Origin]) -> Origin | None:
    """The one to label several results with, given the hazards of them all.

    A replay outranks a live run, and a warning all else.
    """
    if not origins:
        return None
    first = max(origins, key=lambda o: (o.disturbed, o.out_of_date, o.replayed, bool(o.hazards)))
    return replace(first, hazards=" · ".join(o.hazards for o in origins if o.hazards))
