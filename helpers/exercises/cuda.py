"""An answer in CUDA C++: trace its kernels, and ask the compiler where its data lives."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from helpers.base.cache import cache_dir
from helpers.base.errors import (
    ArgumentTypeError,
    ArgumentValueError,
    DeviceError,
    NeedsGpuError,
    NotFoundError,
)
from helpers.compiler import syntax
from helpers.compiler.build import Build, KernelCode
from helpers.compiler.job import CompileJob
from helpers.compiler.listing import ListedInstruction
from helpers.compiler.source import Source, without_comments
from helpers.engine.results import SECTOR, WARP, TraceResult
from helpers.exercises import difference, hazards
from helpers.exercises.attempt import Attempt, launch_shape
from helpers.exercises.catalogue import Exercise
from helpers.exercises.verdict import ENDLESS_ADVICE, NotYet
from helpers.runtime.arrays import synchronise
from helpers.runtime.device import device
from helpers.runtime.module import Kernel, Module, Symbol
from helpers.simulator.progress import TimeLimitError
from helpers.trace.hazards import figure
from helpers.trace.view import Trace

_COPY_ADVICE = "This kernel needs no copy there. Use the data where it is."


class CudaAttempt(Attempt):
    """The engine runs the answer with and without a GPU, so an endless kernel never gets to one."""

    clock = "kernel"
    run_limit_s = 2
    later_limit_s = 10  # an endless loop nearly always shows in the first launch

    def __init__(self, exercise: Exercise, answer: str, seed: int) -> None:
        super().__init__(exercise, answer, seed)
        self._trace: Trace | None = None
        self._result: TraceResult | None = None
        source = Source(cache_dir() / "answer.cu", answer)
        code = without_comments(source.text)
        needs_nvcc = re.search(r"#\s*include|\bint\s+main\b", code)
        # nvcc would take seconds more to repeat a typing error.
        compilers = ("NVRTC", "nvcc") if needs_nvcc else ("NVRTC",)
        self.module = Module(Build(CompileJob((source,), device().arch, compilers=compilers)))
        if called := syntax.kernels_called_as_functions(code):  # nvcc refuses it, NVRTC does not
            raise self.failure(
                f"the answer calls the kernel `{called[0]}` like a function.",
                "A kernel is launched. For code that kernels call, write a `__device__` function.",
            )

    def launch(
        self,
        name: str,
        threads: int | tuple[int, int],
        *args: Any,
        block: tuple[int, ...] | None = None,
        shared_mem: int = 0,
        strict: bool = False,
        hazard_advice: Mapping[str, str] | None = None,
    ) -> None:
        """Trace a kernel on `n` threads, or on one for each pixel of `(height, width)`.

        `strict` is `helpers.trace`'s. `hazard_advice` replaces the usual advice on a hazard whose
        message matches a pattern.
        """
        kernel, values = self.module.get_function(name), self._arguments(args)
        for p in kernel.code.parameters:
            message = f"`{p.name}` is a reference: an address, to be loaded from global memory."
            self.require(not p.type.name.endswith("&"), message, "Pass a value or a pointer.")
        shape = launch_shape(threads, block)
        self._last_run = lambda: kernel(*shape, values, shared_mem=shared_mem)
        try:
            result = self._run(kernel, (*shape, values, shared_mem), strict)
        except TimeLimitError:
            message = "your kernel ran past its time limit, and was stopped."
            raise self.failure(message, ENDLESS_ADVICE) from None
        except DeviceError as error:
            raise self.fault(error) from None
        except (ArgumentTypeError, ArgumentValueError) as error:
            message = f"the launch does not fit your kernel. {error}"
            raise self.failure(message, "Give it the parameters that the task names.") from None
        self._result, self._trace = result, Trace(kernel.code, result) if result else None
        if result and result.hazards:
            hazard = result.hazards[0]
            message, own = f"{hazards.name(hazard)}. {hazard.message}", hazard_advice or {}
            fitting = (advice for pattern, advice in own.items() if re.search(pattern, message))
            advice = next(fitting, None) or hazards.advice(hazard, result, threads)
            raise self.failure(message, advice, figure(hazard, kernel.code))

    def _run(self, kernel: Kernel, launch: tuple[Any, ...], strict: bool) -> TraceResult | None:
        try:
            limit_s = self.later_limit_s if self._trace else self.run_limit_s
            return kernel.trace(*launch, strict=strict, limit_s=limit_s)
        except NeedsGpuError:  # the engine lacks an instruction: a GPU can still give the results
            with self._limited():
                self._last_run()
                synchronise()
            return None

    @property
    def trace(self) -> Trace:
        """That of the last launch."""
        if self._trace is None:
            message = "your kernel has an instruction that cannot be traced, so nothing is counted."
            raise self.failure(message, "This exercise can be solved without it.")
        return self._trace

    def at_most(
        self, count: str, most: float = 0, advice: str = "", *, per_request: float = 0
    ) -> None:
        """Limit one of the last launch's totals, outright or for each request."""
        found, what = self.trace.totals[count], count.replace("_", " ")
        requests = self.trace.totals[f"{count.rpartition('_')[0]}_requests"] if per_request else 0
        if found <= (per_request * requests or most):
            return
        lines = self.trace.lines
        worst = max(lines, key=lambda line: lines[line][count])
        amount = f"{found:,} {what}, where {most:,}"
        if per_request:
            each, limit = difference.apart(found / requests, per_request, digits=3)
            amount = f"{each} {what} for each request, where {limit}"
        message = f"the results are right, but the launch takes {amount} will do."
        drawn = self.trace.at(worst, access=what.rpartition(" ")[0]).html
        raise self.failure(f"{message} Line {worst} has the most.", advice, drawn)

    def requests(self, pattern: str) -> int:
        """How many the last launch made, with the PTX instructions that match."""
        sites = self._result.sites if self._result else ()
        matching = (site for site in sites if re.search(pattern, site.text))
        return sum(site.counts[f"{site.space}_{site.action}_requests"] for site in matching)

    def sectors_at_most(self, *, loads: int, stores: int, advice: str) -> None:
        """Limit the last launch's global sectors. Atomics have the limit of stores."""
        for action, most in {"load": loads, "store": stores, "atomic": stores}.items():
            count, fitting = f"global_{action}_sectors", advice
            if self.trace.totals[count] * SECTOR == self.trace.totals[f"global_{action}_bytes"]:
                fitting = "Each request is coalesced. Which elements are touched more than once?"
            self.at_most(count, most, fitting)

    def no_bank_conflicts(self, advice: str) -> None:
        """The last launch may take one wavefront for each 128 bytes of a shared request."""
        for action in ("store", "load", "atomic"):
            most = sum(
                site.counts.get(f"shared_{action}_requests", 0) * site.least_wavefronts
                for site in (self._result.sites if self._result else ())
            )
            self.at_most(f"shared_{action}_wavefronts", most, advice)

    def shares_the_work(self, least: int, advice: str) -> None:
        """At least this many threads of the last launch must write to global memory."""
        if not (self._result and self._result.all_kept):
            return
        writers = np.zeros((math.prod(self._result.grid) * WARP, WARP), bool)
        for site in self._result.sites:
            for batch in site.batches if site.space == "global" and site.action != "load" else ():
                writers[batch.warps] |= batch.active
        count = int(writers.sum())
        message = f"the results are right, but only {count:,} thread{'s' * (count != 1)} wrote any."
        self.require(count >= least, message, advice)

    def code(self, kernel: str) -> KernelCode:
        return self.module.build.kernel(kernel)

    def takes_pointer(self, kernel: str, position: int) -> bool:
        """Lets a check feed either form of a parameter, and judge the results before the form."""
        return any(p.type.is_pointer for p in self.code(kernel).parameters[position : position + 1])

    def symbol(self, name: str) -> Symbol:
        try:
            declared = self.module.build.variable(name).type
        except NotFoundError as error:
            advice = f"Declare `{name}` outside any function, where the host can reach it."
            raise NotYet(str(error), advice) from None
        self.require(
            not declared.is_const,
            f"`{name}` is `const`, so the compiler may assume that the host never changes it.",
            "Take `const` away.",
        )
        return self.module.symbol(name)

    def counter(self, name: str) -> Symbol:
        """A symbol that the host reads as an `int`."""
        symbol, declared = self.symbol(name), self.module.build.variable(name).type
        self.require(
            declared.dtype.base in (np.int32, np.uint32) and declared.dtype.itemsize == 4,
            f"`{name}` is declared as `{declared.name}`, and the host reads its bytes as an `int`.",
            "Give it the type that the task names.",
        )
        return symbol

    def instructions(self, kernel: str) -> list[ListedInstruction]:
        """The PTX of a kernel, and of the device functions that were not inlined."""
        build, own = self.module.build, self.code(kernel).symbol
        others = {code.symbol for code in build.kernels} - {own}
        return [i for name, ptx in build.ptx_listings.items() if name not in others for i in ptx]

    def lives_in(self, variable: str, space: str, advice: str) -> None:
        found = self.module.build.variable(variable).space
        message = f"The results are right, but `{variable}` is in {found} memory, not {space}."
        self.require(found == space, message, advice)

    def only_variables(self, *allowed: str, advice: str = _COPY_ADVICE) -> None:
        """Fail on any other variable in global memory: the usual hiding place for a copy."""
        for v in self.module.build.variables:
            fixed = v.space == "constant" or v.type.is_const
            message = f"The results are right, but `{v.name}` is {v.bytes:,} B of {v.space} memory."
            self.require(fixed or v.name in allowed, message, advice)

    def avoids(self, kernel: str, *spaces: str, advice: str = _COPY_ADVICE) -> None:
        """Fail if a kernel uses any of: heap, local, shared, constant."""
        code = self.code(kernel)
        for space in spaces:
            uses = [i for i in self.instructions(kernel) if i.space == space]
            # ptxas has the last word on local memory: it can remove a copy, or spill registers.
            size = {"local": code.local_bytes, "shared": code.shared_bytes}.get(space, 0)
            if size or (uses and space != "local"):
                amount = f"{size:,} B of " if size else ""
                message = f"The results are right, but `{kernel}` uses {amount}{space} memory."
                if uses and uses[0].place:
                    message += f" Line {uses[0].place[1]} became `{uses[0].text[:80]}`"
                if space == "local" and "vprintf" in self.module.build.output.ptx:
                    advice = f"Take out any `printf`, whose arguments count too. {advice}"
                raise self.failure(message, advice)
