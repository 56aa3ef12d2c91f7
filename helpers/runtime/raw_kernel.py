"""A RawKernel, or a RawModule's function, of CuPy or of its stand-in, as `trace` needs it."""

import inspect
import operator
from collections.abc import Sequence
from typing import Any

from helpers.base.errors import ArgumentTypeError, ArgumentValueError
from helpers.compiler import names
from helpers.compiler.build import KernelCode
from helpers.engine.results import TraceResult
from helpers.runtime import tracing
from helpers.runtime.device import device, has_gpu
from helpers.runtime.loaded import check_room
from helpers.runtime.module import launch_shape
from helpers.simulator import cupy as stand_in
from helpers.simulator.cupy._compiling import compile_code
from helpers.simulator.launches import TraceOptions


class TracedRawKernel:
    """Its arguments go unchecked, as CuPy passes them, so the trace is of what would run."""

    def __init__(self, kernel: Any) -> None:
        if kernel.code is None:
            raise ArgumentValueError(
                f"{kernel.name} came from {kernel.file_path}, and a trace needs its source or its "
                "PTX. Load that with helpers.load."
            )
        if not isinstance(kernel, stand_in.RawKernel) and not has_gpu():
            settings = {"enable_cooperative_groups": kernel.enable_cooperative_groups}
            kernel = stand_in.RawKernel(
                kernel.code, kernel.name, kernel.options, kernel.backend, **settings
            )
        self._cooperative, self._function = kernel.enable_cooperative_groups, kernel.kernel
        self.code: KernelCode = getattr(self._function, "code", None) or _compiled(kernel)

    def trace(
        self,
        grid: tuple[int, ...],
        block: tuple[int, ...],
        args: Sequence[Any],
        shared_mem: int = 0,
        *,
        cooperative: bool = False,
        strict: bool = False,
    ) -> TraceResult:
        code = self.code
        if not isinstance(args, tuple | list) or len(args) != len(code.parameters):
            raise ArgumentTypeError(f"{code.name} takes a tuple of {len(code.parameters)} values.")
        rest = operator.index(shared_mem), cooperative or self._cooperative
        shape = tracing.LaunchShape(*launch_shape(code, grid, block), *rest)
        check_room(code, self._function, *shape)
        with tracing.on_the_device(code, args) as values:
            return tracing.trace(self._function, code, shape, values, TraceOptions(strict))


def _compiled(kernel: Any) -> KernelCode:
    """CuPy keeps neither a kernel's PTX nor its name expression."""
    callers = list(dict.fromkeys(frame.filename for frame in inspect.stack(0)[3:7]))
    compiled = compile_code(kernel.code, callers, kernel.options, kernel.backend, (), device().arch)
    symbols = {code.symbol for code in compiled.kernels}
    return compiled.kernel(kernel.name if kernel.name in symbols else names.split(kernel.name)[0])
