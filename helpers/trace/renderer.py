"""A trace as text, and as HTML.

The HTML shows static pictures, and needs no script. Where a page may run one, the first picture's
`onload` runs picker.js, which puts an interactive copy in front of it.
"""

import base64
import gzip
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from helpers.display.html import render
from helpers.display.palette import COLOURS
from helpers.engine.results import Line, TraceResult
from helpers.trace import cells, hazards
from helpers.trace.accesses import SelectedRequest, SourceAccess, counted
from helpers.trace.excerpt import SourceExcerpt
from helpers.trace.remarks import idle_sms, remarks
from helpers.trace.sample import RequestSample, SampledRequest
from helpers.trace.svg import ALARM, SvgDrawing

_MOST_DRAWN, _MOST_LISTED, _MOST_LIVE = 2, 8, 48  # hazards, hazards, accesses
_UPPER_BOUND = "≤ marks an upper bound: the last compiler, ptxas, may merge these accesses."
_NOT_ALL_KEPT = (
    "Every request is counted, but the launch's later ones were too many to keep and draw."
)
_NOT_ALL_LIVE = f"The {_MOST_LIVE} costliest accesses can be picked. `.at(line)` opens any other."


def _asset(name: str) -> str:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return " ".join(re.sub(r"(?m)^\s*//.*", "", text).split())


def _shape(size: tuple[int, ...]) -> str:
    while len(size) > 1 and size[-1] == 1:
        size = size[:-1]
    return " × ".join(f"{length:,}" for length in size)


@dataclass
class TraceRenderer:
    """Makes the `text` and the `html` of a trace that is open at one request."""

    kernel: str
    result: TraceResult
    excerpt: SourceExcerpt
    accesses: list[SourceAccess]
    opening: SelectedRequest | None

    @property
    def title(self) -> str:
        grid, block = _shape(self.result.grid), _shape(self.result.block)
        found, result = len(self.result.hazards), self.result
        sample = f" in a sample of {counted(result.checked_blocks, 'blocks')}" * result.sampled
        return (
            f"{self.kernel}: {grid} block{'s' * (grid != '1')} of {block} "
            f"thread{'s' * (block != '1')}, {counted(found, 'hazards') if found else 'no hazard'}"
            f"{sample}"
        )

    @property
    def _notes(self) -> list[str]:
        unlisted = len(self.result.hazards) - _MOST_LISTED
        bounded = any(access.upper_bound for access in self.accesses)
        notes = {
            f"{unlisted} more are in `.hazards`.": unlisted > 0,
            _UPPER_BOUND: bounded,
            _NOT_ALL_KEPT: not self.result.all_kept,
            _NOT_ALL_LIVE: len(self.accesses) > _MOST_LIVE,
            (idle := idle_sms(self.result)): bool(idle),
        }
        return [note for note, applies in notes.items() if applies]

    @cached_property
    def text(self) -> str:
        rows = [
            f"{self.excerpt.name(t.line)}: {t.label}: {', '.join(t.figures)}" for t in self.accesses
        ]
        found = [f"{h.kind}: {h.message}" for h in self.result.hazards[:_MOST_LISTED]]
        return "\n".join([self.title, *remarks(self.result), *rows, *found, *self._notes])

    @cached_property
    def hazard_report(self) -> str:
        """Every hazard, each above the lines of source that it names."""
        rows = [self.title, *remarks(self.result)]
        for hazard in self.result.hazards:
            rows += ["", f"{hazard.kind}: {hazard.message}"]
            for line in sorted({a.line for a in (hazard.access, hazard.other) if a}):
                if text := self.excerpt.text(line).strip():
                    rows.append(f"    {self.excerpt.name(line)}: {text}")
        return "\n".join(rows)

    @cached_property
    def _sample(self) -> RequestSample:
        return RequestSample(self.result, min(len(self.accesses), _MOST_LIVE))

    @cached_property
    def _first(self) -> SampledRequest:
        assert self.opening
        access, warp, turn = self.opening
        return self._sample.add(turn, *next(islice(access.turns(warp), turn, None)))

    @cached_property
    def _drawings(self) -> list[SvgDrawing]:
        return self._sample.drawings(self.opening.access.space, self._first) if self.opening else []

    @cached_property
    def _hazard_drawings(self) -> list[SvgDrawing]:
        return [hazards.draw(h, self.excerpt) for h in self.result.hazards[:_MOST_DRAWN]]

    def _payload(self) -> str:
        """What picker.js needs, compressed."""
        accesses: list[dict[str, Any] | None] = []
        costliest = sorted(self.accesses, key=lambda access: -access.cost)[:_MOST_LIVE]
        opened, warp, turn = self.opening or (None, 0, 0)
        for access in self.accesses:
            live = access is opened or access in costliest
            kept = self._sample.of(access, warp if access is opened else None) if live else {}
            if access is opened and turn >= len(kept.setdefault(warp, [])):
                kept[warp].append(self._first)
            about = {
                "title": self._describe(access),
                "space": access.space,
                "action": access.action,
            }
            rows = [(w, turns, access.turn_counts[w]) for w, turns in sorted(kept.items())]
            warps = {"warps": rows, "all_warps": len(access.warps)}
            accesses.append({**about, **warps, "colour": COLOURS[access.space]} if kept else None)
        data = {
            "style": _asset("picker.css"),
            "grid": self.result.grid,
            "block": self.result.block,
            "accesses": accesses,
            "opening": opened and (self.accesses.index(opened), warp, turn),
            "hazards": [str(drawing.svg()) for drawing in self._hazard_drawings],
            **self._sample.shared_parts(),
        }
        return base64.b64encode(gzip.compress(msgspec.json.encode(data), mtime=0)).decode()

    def _describe(self, access: SourceAccess) -> str:
        return f"{self.excerpt.name(access.line)}, {access.label}"

    @cached_property
    def html(self) -> str:
        by_line: dict[Line, list[SourceAccess]] = {}
        for access in self.accesses:
            by_line.setdefault(access.line, []).append(access)
        unsafe = {a.line for h in self.result.hazards for a in (h.access, h.other) if a}
        return render(
            "trace/templates/trace.html",
            title=self.title,
            remarks=remarks(self.result),
            hazards=[(hazards.heading(h), h.message) for h in self.result.hazards[:_MOST_LISTED]],
            hazard_drawings=self._hazard_drawings,
            lines=self.excerpt.around([*by_line, *unsafe]),
            excerpt=self.excerpt,
            unsafe=unsafe,
            accesses=self.accesses,
            by_line=by_line,
            opening=self.opening,
            describe=self._describe,
            drawings=self._drawings,  # before the payload, so that the sample holds this request
            payload=self._payload(),
            script=_asset("picker.js"),
            notes=self._notes,
            ALARM=ALARM,
            WINDOW_WIDTH=cells.WIDTH,
        )
