"""The memory map of a learner's own file, drawn in a notebook."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

from helpers.compiler.build import DEFAULT_ARCH, KernelCode
from helpers.compiler.report import (
    CONSTANT_LIMIT,
    PARAMETER_LIMIT,
    Report,
    message_of,
    paddings,
    report,
)
from helpers.compiler.rules.finding import Finding
from helpers.compiler.source import Source
from helpers.display.explain_text import as_text, headline, where
from helpers.display.html import (
    CODE,
    RULE,
    TINT,
    View,
    card,
    chip,
    highlighted,
    notice,
    numbered,
    prose,
    side_by_side,
)
from helpers.display.palette import COLOURS, ink_on
from helpers.errors import ArgumentValueError

_MOST_REGISTERS, _STATIC_SHARED_LIMIT = 255, 48 * 1024
_SHOWN_WHOLE, _CONTEXT = 60, 1  # of a longer file, only the lines near a marked one are shown
_ALARM = COLOURS["local"]
_HATCH = "background:repeating-linear-gradient(45deg,#999 0 1px,transparent 1px 5px)"
_IN_LOCAL = f'<b style="color:{_ALARM}">off the chip</b>'
_SMALL = "font-size:12px;line-height:1.5"


@dataclass(frozen=True, repr=False)
class Explanation(View):
    """A view that keeps what it shows: one report for each file and target."""

    reports: tuple[Report, ...]

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for one in self.reports for finding in one.findings)


def _heading(text: str) -> str:
    return (
        f'<div style="font-size:13px;font-weight:bold;margin:10px 0 3px;border-bottom:{RULE};'
        f'overflow-wrap:anywhere">{prose(text)}</div>'
    )


def _row(space: str, middle_html: str, amount: str) -> str:
    return (
        f'<div style="display:flex;gap:8px;align-items:center;margin:2px 0;{_SMALL}">'
        f'<div style="flex:0 0 72px">{chip(space)}</div>'
        f'<div style="flex:1;min-width:0;overflow-wrap:anywhere">{middle_html}</div>'
        f'<div style="flex:0 0 150px;text-align:right">{escape(amount)}</div></div>'
    )


def _gauge(space: str, used: int, limit: int, unit: str = " bytes") -> str:
    bar = (
        f'<div style="background-color:{TINT};border:{RULE};height:10px"><div style="height:10px;'
        f"background-color:{COLOURS[space]};width:{min(100, 100 * used / limit):.1f}%;"
        f'min-width:{2 if used else 0}px"></div></div>'
    )
    return _row(space, bar, f"{used:,} of {limit:,}{unit}")


def _parameter_block(kernel: KernelCode) -> str:
    """The parameters in a row, with their offsets. A very large one is drawn shorter."""

    def box(label: str, about: str, offset: int, size: int, look: str) -> str:
        return (
            f'<div title="{escape(about)}: {size:,} bytes at offset {offset:,}" style="flex:'
            f'{min(size, 48)} 1 0;min-width:max-content;{CODE};font-size:11px;white-space:pre">'
            f'<div style="{look};text-align:center;padding:3px">{escape(label)}</div>'
            f'<span style="color:#888888;padding-right:4px">{offset:,}</span></div>'
        )

    solid = f"background-color:{COLOURS['parameter']};color:{ink_on('parameter')}"
    boxes = ""
    for p, padding in zip(kernel.parameters, paddings(kernel), strict=True):
        if padding:
            boxes += box(" ", "padding", p.offset - padding, padding, _HATCH)
        label = f"{p.name} ({p.bytes:,} B)" if p.bytes > 16 else p.name
        boxes += box(label, f"{p.type.name} {p.name}", p.offset, p.bytes, solid)
    return f'<div style="display:flex;flex-wrap:wrap;gap:2px;margin-top:4px">{boxes}</div>'


def _map(one: Report) -> str:
    html = _heading("Variables")
    for v in one.build.variables:
        name = f"`{v.source_name}` {v.type.name}{', managed' if v.space == 'managed' else ''}"
        html += _row(v.space.replace("managed", "global"), prose(name), f"{v.bytes:,} bytes")
    html += _gauge("constant", one.constant_bytes, CONSTANT_LIMIT)
    for kernel in one.build.kernels:
        html += _heading(f"Kernel `{kernel.name}`")
        html += _gauge("register", kernel.registers, _MOST_REGISTERS, " a thread")
        html += _row(
            "local",
            _IN_LOCAL if kernel.local_bytes else "",
            f"{kernel.local_bytes:,} bytes a thread",
        )
        html += _gauge("shared", kernel.shared_bytes, _STATIC_SHARED_LIMIT)
        html += _gauge("parameter", kernel.parameter_bytes, PARAMETER_LIMIT)
        html += _parameter_block(kernel)
    return html


def _finding(one: Report, finding: Finding) -> str:
    lesson = finding.lesson.replace("_", " ")
    return (
        f'<div style="border-left:4px {"dotted" if finding.guess else "solid"} {_ALARM};'
        f'padding:2px 8px;margin:6px 0;{_SMALL};overflow-wrap:anywhere">'
        f"<b>{finding.rule}, {escape(where(one, finding.place))}.</b> {prose(message_of(finding))}"
        f"<br><b>Evidence.</b> {prose(finding.evidence)}<br><b>Fix.</b> {prose(finding.fix)} "
        f'See <a href="{finding.lesson}.ipynb" style="color:#3b82d6">lesson {lesson}</a>.</div>'
    )


def _annotated(one: Report, source: Source) -> str:
    touched = {place[1]: spaces for place, spaces in one.lines.items() if place[0] == source}
    flagged = {finding.line for finding in one.findings if finding.place[0] == source}
    if not touched and not flagged:
        return ""
    lines = highlighted(source.text)[: len(source.text.rstrip().split("\n"))]
    near = {n + step for n in (*touched, *flagged) for step in range(-_CONTEXT, _CONTEXT + 1)}
    rows, last = [], 0
    for number, line in enumerate(lines, 1):
        if len(lines) > _SHOWN_WHOLE and number not in near:
            continue
        chips = " ".join(
            chip(space, f"{verb} {space}")
            for verb, spaces in touched.get(number, {}).items()
            for space in spaces
        )
        mark = f"{_ALARM};background-color:{TINT}" if number in flagged else "transparent"
        gap = f";border-top:{RULE}" if number > last + 1 else ""
        rows.append(
            f'<div style="display:flex;gap:6px;border-left:4px solid {mark}{gap}">'
            f'<div style="{CODE};flex:1;min-width:0;overflow-wrap:anywhere;padding-left:5ch;'
            f'text-indent:-5ch">{numbered(number, line)}</div>'
            f'<div style="{CODE};max-width:42%;text-align:right">{chips}</div></div>'
        )
        last = number
    body = f'<div style="max-height:700px;overflow-y:auto">{"".join(rows)}</div>'
    return _heading(f"Line by line: {source.name}") + body


def _view(one: Report) -> View:
    body = _map(one) + "".join(_annotated(one, source) for source in one.build.sources)
    if one.findings:
        body += _heading("Findings") + "".join(_finding(one, f) for f in one.findings)
    body += "".join(f'<div style="{_SMALL};margin-top:6px">{prose(n)}</div>' for n in one.notes)
    if one.build.warnings:
        body += _heading("The compiler's warnings") + notice(one.build.warnings, alarm=True)
    return View(card(headline(one), body), as_text(one))


def explain(
    *files: str | os.PathLike[str] | Source,
    arch: str | Sequence[str] = DEFAULT_ARCH,
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
) -> Explanation:
    """Where a file's data lives, and what may be wrong with that. It is compiled, never run.

    Several files, or several targets in `arch`, are shown side by side.
    """
    targets = list(arch) if isinstance(arch, Iterable) and not isinstance(arch, str) else [arch]
    if not files or not targets:
        raise ArgumentValueError('explain needs a file and a target: explain("mine.cu").')
    if isinstance(include_dirs, str | os.PathLike):
        include_dirs = [include_dirs]
    reports = tuple(
        report(file, target, defines=defines, include_dirs=include_dirs)
        for file in files
        for target in targets
    )
    view = side_by_side(*map(_view, reports))
    return Explanation(view.html, view.text, reports)
