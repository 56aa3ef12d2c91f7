"""A waterfall: what each of a series of changes was worth."""

from itertools import pairwise

from helpers.display.picture import Picture, caption_above
from helpers.display.plots import Spaces, colour_of, time_axis
from helpers.timing.comparison import Comparison, format_time


def worth(times: Comparison, before: str, after: str) -> str:
    """What one step changed, in words that claim no more than the samples show."""
    old, new = times.median(before), times.median(after)
    if times.beats(after, before):
        return (
            f"saves {format_time(old - new)}, {old / new:,.{2 if old < 2 * new else 1}f}× as fast"
        )
    if times.beats(before, after):
        return f"costs {format_time(new - old)}"
    return "within the noise"


def plot_waterfall(times: Comparison, about: str, *, spaces: Spaces = None) -> Picture:
    """Each strategy is the one before it with one more change. A bar spans that change."""
    names = list(times.samples)
    medians = [times.median(name) for name in names]
    labels = [format_time(medians[0])] + [
        f"{format_time(times.median(after))}: {worth(times, before, after)}"
        for before, after in pairwise(names)
    ]
    picture = Picture(
        f"From {format_time(medians[0])} to {format_time(medians[-1])}",
        height=1.6 + 0.42 * len(names),
        alt=f"{about}. " + "; ".join(f"{n}, {text}" for n, text in zip(names, labels, strict=True)),
    )
    picture.name = about
    (axes,) = picture.axes
    for row, (name, median) in enumerate(zip(names, medians, strict=True)):
        if row:
            before = medians[row - 1]
            axes.barh(row, before - median, left=median, height=0.62, color=colour_of(name, spaces))
            axes.plot((before, before), (row - 1, row), ":", color="black", lw=0.8)
        axes.plot(times.interval(name), (row, row), "-|", color="black", lw=1, ms=5)
        axes.plot(median, row, "o", color="black", ms=4)
    axes.set(xscale="log", xlim=(min(medians) / 2, max(medians) * 2), ylim=(len(names) - 0.5, -0.5))
    axes.set_yticks(range(len(names)), names)
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(names)), labels, size=9)
    right.tick_params(length=0)
    right.spines[:].set_visible(False)
    time_axis(axes.xaxis, times)
    caption_above(axes, about, "left")
    axes.grid(axis="x", alpha=0.25)
    picture.footnote(f"Medians with 95% intervals. {times.origin}")
    return picture
