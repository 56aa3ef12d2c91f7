"""`helpers.trace`: a launch, its counts and hazards, and the view of what each warp touched."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from helpers.base.errors import ArgumentTypeError, ArgumentValueError, NotFoundError
from helpers.base.state import state
from helpers.compiler.build import KernelCode
from helpers.display.html import View
from helpers.engine.results import Hazard, TraceResult
from helpers.trace.accesses import SelectedRequest, Selection, SourceAccess, select, source_accesses
from helpers.trace.comparison import comparison
from helpers.trace.excerpt import KernelSource, SourceExcerpt
from helpers.trace.renderer import TraceRenderer


class Trace(View):
    """The counts and hazards of one launch. A notebook shows 32 lanes and what they touch."""

    def __init__(
        self,
        code: KernelCode | KernelSource,
        result: TraceResult,
        selection: Selection | None = None,
    ) -> None:
        self._code, self._result, self._selection = code, result, selection or Selection()

    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def totals(self) -> dict[str, int]:
        """The counts, such as "global_load_sectors". If `sampled`, they are the sample's alone."""
        return self._result.totals

    @property
    def arithmetic_intensity(self) -> float:
        """FLOPs for each byte of the global-memory sectors that loads, stores and atomics request.

        Tensor cores' FLOPs are included. No cache is modelled, so these are not bytes from DRAM.
        """
        return self._result.arithmetic_intensity

    @property
    def sampled(self) -> bool:
        """Whether the launch was too large to check whole. It ran whole, with its bounds tested."""
        return self._result.sampled

    @property
    def checked_blocks(self) -> list[range]:
        """The blocks that were checked and counted, by their numbers through the grid."""
        return self._result.checked

    @property
    def lines(self) -> dict[int | str, dict[str, int]]:
        """The same counts by line number. A line of another file is "grid.cuh:12"."""
        return {self._excerpt.key(line): counts for line, counts in self._result.lines.items()}

    @property
    def hazards(self) -> list[Hazard]:
        self._mark_seen()
        return self._result.hazards

    def _mark_seen(self) -> None:
        if self._result.hazards:
            state.unseen_hazards.pop(self._renderer.hazard_report, None)

    def atomics_on(self, name: str) -> np.ndarray[Any, Any]:
        """How many atomics each element of a global array got. Every active lane counts as one."""
        arrays = {array.name: array for array in self._result.arrays if array.space == "global"}
        if name not in arrays:
            raise NotFoundError.among("global array", name, "this launch", arrays)
        if self.sampled or not self._result.all_kept:
            raise ArgumentValueError(
                "This launch is too large for its trace to keep every address. Trace a smaller one."
            )
        return self._result.atomics_on(arrays[name])

    def assert_no_hazards(self) -> None:
        """For a test: raise an AssertionError that gives each hazard, with its lines."""
        __tracebackhide__ = True  # pytest then points at the test
        if self.hazards:
            raise AssertionError(self._renderer.hazard_report)

    def compare(self, after: "Trace") -> View:
        """This trace and another side by side, with what changed from this one to that."""
        if not isinstance(after, Trace):
            raise ArgumentTypeError(f"compare takes another trace, not a {type(after).__name__}.")
        return comparison(self._result, after._result, (self, after))

    def at(
        self,
        line: int | str | None = None,
        *,
        access: str = "",
        warp: int | None = None,
        turn: int = 0,
    ) -> "Trace":
        """The same trace, opened at a request.

        `line` is a number, or some of the line's text. `access` is some of the words of a label
        beside it, such as "store", "shared load" or "tile". Warps and turns count from 0.
        """
        opened = Trace(self._code, self._result, Selection(line, access, warp, turn))
        opened._opening  # noqa: B018 (a wrong choice is an error here, not when it is drawn)
        return opened

    @cached_property
    def _accesses(self) -> list[SourceAccess]:
        return source_accesses(self._result)

    @cached_property
    def _excerpt(self) -> SourceExcerpt:
        return SourceExcerpt(self._code)

    @cached_property
    def _opening(self) -> SelectedRequest | None:
        return select(self._accesses, self._selection, self._excerpt)

    @cached_property
    def _renderer(self) -> TraceRenderer:
        return TraceRenderer(
            self._code.name, self._result, self._excerpt, self._accesses, self._opening
        )

    @property
    def html(self) -> str:
        self._mark_seen()
        return self._renderer.html

    @property
    def text(self) -> str:
        self._mark_seen()
        return self._renderer.text

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"text/plain": self.text, "text/html": self.html}, {}


def trace(
    kernel: Any,
    grid: tuple[int, ...],
    block: tuple[int, ...],
    args: Sequence[Any],
    shared_mem: int = 0,
    *,
    cooperative: bool = False,
    strict: bool = False,
) -> Trace:
    """Run a launch on the engine, with its effects. Count its traffic, and report its hazards.

    With `strict`, an atomic with no acquire, or `volatile`, is not enough to hand data over.
    """
    if type(kernel).__name__ == "RawKernel":
        from helpers.runtime.raw_kernel import TracedRawKernel

        kernel = TracedRawKernel(kernel)
    elif not (hasattr(kernel, "trace") and hasattr(kernel, "code")):
        raise ArgumentTypeError(
            "trace takes a RawKernel, or a function of a RawModule or of helpers.load(...), "
            f"not a {type(kernel).__name__}."
        )
    result = kernel.trace(grid, block, args, shared_mem, cooperative=cooperative, strict=strict)
    made = Trace(kernel.code, result)
    if result.hazards:
        state.unseen_hazards[made._renderer.hazard_report] = None
    return made
