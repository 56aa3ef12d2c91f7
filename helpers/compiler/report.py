"""The memory map of one file, and its findings. The file is compiled and never run."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from helpers.compiler import cubin
from helpers.compiler.build import DEFAULT_ARCH, Build, KernelCode, build
from helpers.compiler.flow import MOVES
from helpers.compiler.listing import Instruction, Place
from helpers.compiler.rules import constant_index, device_heap, local_memory, symbol_string
from helpers.compiler.rules.finding import Finding, Program
from helpers.compiler.source import Source
from helpers.errors import CompileError

FORMAT = 1
CONSTANT_LIMIT, PARAMETER_LIMIT = 65_536, 32_764
_NEEDS_LINKING = re.compile(
    "Unresolved extern function|separate compilation|device-side kernel launch"
)


class Report:
    def __init__(self, compiled: Build) -> None:
        self.build = compiled
        self.constant_bytes = cubin.constant_bytes(compiled.output.cubin)
        self._program = Program(compiled)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """In the order of the source. Kernels that share a line share its finding."""
        found = [
            replace(finding, kernels=(kernel.name,))
            for kernel in self.build.kernels
            for rule in (local_memory, device_heap, constant_index)
            for finding in rule.find(self._program, kernel)
        ]
        found += [*device_heap.find_uncalled(self._program), *symbol_string.find(self.build)]
        merged: dict[tuple[str, Place, str], Finding] = {}
        for finding in found:
            first = merged.setdefault(
                key := (finding.rule, finding.place, finding.message), finding
            )
            merged[key] = replace(
                first, kernels=tuple(dict.fromkeys(first.kernels + finding.kernels))
            )
        return tuple(sorted(merged.values(), key=lambda f: (self._order(f.place), f.rule)))

    def _order(self, place: Place) -> tuple[int, int]:
        return self.build.sources.index(place[0]), place[1]

    @cached_property
    def lines(self) -> dict[Place, dict[str, list[str]]]:
        """For each line that touches memory, the spaces that it `loads` from and `stores` to."""
        lines: dict[Place, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for kernel in self.build.kernels:
            for i in self._accesses(kernel):
                if i.place and i.space and i.action != "store":
                    lines[i.place]["calls" if i.space == "heap" else "loads"].add(i.space)
                if i.place and i.space and i.action in ("store", "atomic"):
                    lines[i.place]["stores"].add(i.space)
        return {
            place: {verb: sorted(lines[place][verb]) for verb in ("loads", "stores", "calls")}
            for place in sorted(lines, key=self._order)
        }

    def _accesses(self, kernel: KernelCode) -> Iterator[Instruction]:
        """PTX keeps closer to the source's lines than machine code does. But it knows no spills,
        and has local arrays that ptxas then puts in registers."""
        stays_local = self._program.uses_local_memory(kernel)
        copies = any(kernel.name in f.kernels for f in self.findings if "parameter" in f.rule)
        prefix = f"{kernel.symbol}_param_"
        for function in self._program.run_by(kernel):
            for step in function.steps:
                # PTX loads the parameters at the top. They count on the lines that use them.
                used = [*step.inputs, *(step.address or ())[:1]] if step.opcode not in MOVES else []
                origins = (o for name in used for o in function.origins.get(str(name), ()))
                i, uses_parameter = (
                    step.instruction,
                    any(str(o).startswith(prefix) for o in origins),
                )
                if uses_parameter and copies and (i.action, i.space) == ("store", "local"):
                    i = replace(i, place=self._program.home(kernel))
                if uses_parameter and self._may_name_a_parameter(kernel, i.place):
                    yield replace(i, action="load", space="parameter")
                if i.space != "parameter" and (i.space != "local" or stays_local):
                    yield i
        if kernel.spill_bytes:
            yield from (i for i in kernel.sass if i.space == "local")

    def _may_name_a_parameter(self, kernel: KernelCode, place: Place | None) -> bool:
        """Arithmetic that is moved out of a loop lands on some earlier line."""
        if place is None or kernel.symbol not in self.build.function_at(place):
            return True
        words = re.findall(r"\w+", "".join(place[0].code_lines[place[1] - 1 : place[1]]))
        return any(parameter.name in words for parameter in kernel.parameters)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What might puzzle a reader, and is no mistake."""
        return tuple(self._notes())

    def _notes(self) -> Iterator[str]:
        kernels = self.build.kernels
        for name in self.build.templates_without_instance:
            yield (
                f"The template `{name}` has no instance, so it has no code to explain. Launch it, "
                f"or add a line such as `template __global__ void {name}<...>(...);`."
            )
        if not kernels:
            yield "This file builds no kernel."
        local_rules = ("local-array", "parameter-copied-to-local")
        explained = {name for f in self.findings if f.rule in local_rules for name in f.kernels}
        for kernel in kernels:
            if kernel.local_bytes and kernel.name not in explained:
                yield (
                    f"The {kernel.local_bytes:,} local bytes of `{kernel.name}` hold none of your "
                    "variables. They serve calls: `printf`'s arguments, say, or the path that "
                    "`sinf` takes for huge angles."
                )
            if not self.build.place(kernel.symbol):
                yield (
                    f"The lines of `{kernel.name}` cannot be shown, and its findings are put on "
                    "line 1. It follows a `#line` with another file's name, or is in a header "
                    "that a macro names."
                )
        if self.build.relocatable:
            yield (
                "This file needs separate compilation, so it was built with `-rdc=true`. Functions "
                "in other files are not seen, and linking may raise registers and local bytes."
            )

    def as_json(self) -> dict[str, Any]:
        """docs/explain.md describes the fields."""
        return {
            "format": FORMAT,
            "file": str(self.build.source.path),
            "arch": self.build.arch,
            "compiler": self.build.compiler,
            "constant_bank": {"bytes": self.constant_bytes, "limit": CONSTANT_LIMIT},
            "variables": [
                {"name": v.source_name, "space": v.space, "bytes": v.bytes, "type": v.type.name}
                | _where(self.build.place(v.symbol))
                for v in self.build.variables
            ],
            "kernels": [self._kernel_json(kernel) for kernel in self.build.kernels],
            "lines": [_where(place) | spaces for place, spaces in self.lines.items()],
            "findings": [
                {"rule": f.rule, **_where(f.place), "message": message_of(f), "guess": f.guess}
                | {"evidence": f.evidence, "fix": f.fix, "lesson": f.lesson}
                | {"kernels": list(f.kernels)}
                for f in self.findings
            ],
            "notes": list(self.notes),
            "warnings": self.build.warnings,
        }

    def _kernel_json(self, kernel: KernelCode) -> dict[str, Any]:
        return {
            "name": kernel.name,
            "signature": kernel.signature,
            **_where(self.build.place(kernel.symbol)),
            "registers": kernel.registers,
            "shared_bytes": kernel.shared_bytes,
            "local_bytes": kernel.local_bytes,
            "spill_bytes": kernel.spill_bytes,
            "parameter_bytes": kernel.parameter_bytes,
            "parameter_limit": PARAMETER_LIMIT,
            "parameters": [
                {"name": p.name, "type": p.type.name, "offset": p.offset, "bytes": p.bytes}
                | {"padding_before": padding}
                for p, padding in zip(kernel.parameters, paddings(kernel), strict=True)
            ],
        }


def paddings(kernel: KernelCode) -> list[int]:
    """The unused bytes before each parameter."""
    ends = [0, *(p.offset + p.bytes for p in kernel.parameters)]
    return [p.offset - end for p, end in zip(kernel.parameters, ends, strict=False)]


def message_of(finding: Finding) -> str:
    return f"This is a guess. {finding.message}" if finding.guess else finding.message


def _where(place: Place | None) -> dict[str, Any]:
    return {"file": place and str(place[0].path), "line": place and place[1]}


def report(
    file: str | os.PathLike[str] | Source,
    arch: str = DEFAULT_ARCH,
    *,
    defines: Mapping[str, object] | None = None,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
) -> Report:
    try:
        return Report(build(file, arch, defines=defines, include_dirs=include_dirs))
    except CompileError as error:
        if not _NEEDS_LINKING.search(str(error)):
            raise
    return Report(build(file, arch, defines=defines, include_dirs=include_dirs, relocatable=True))
