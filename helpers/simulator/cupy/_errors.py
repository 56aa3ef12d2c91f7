"""CuPy's exceptions, made from the simulator's. The text is CuPy's, and a note gives the cause."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from helpers.simulator.context import current
from helpers.simulator.findings import CudaError, Finding

P = ParamSpec("P")
R = TypeVar("R")
ONE_AT_A_TIME = threading.RLock()  # the simulator serves one of the program's threads at a time


def _status_of(name: str) -> int:
    from cuda.bindings import runtime

    return int(getattr(runtime.cudaError_t, name))


def _runtime_text(status: int) -> tuple[str, str]:
    from cuda.bindings import runtime

    error = runtime.cudaError_t(status)
    return error.name, runtime.cudaGetErrorString(error)[1].decode()


class _StatusError(RuntimeError):
    status: int

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.status,), vars(self)


class CUDARuntimeError(_StatusError):
    def __init__(self, status: int) -> None:
        super().__init__(": ".join(_runtime_text(status)))
        self.status = status


class CUDADriverError(_StatusError):
    def __init__(self, status: int) -> None:
        from cuda.bindings import driver

        super().__init__(f"{driver.CUresult(status).name}: {_runtime_text(status)[1]}")
        self.status = status


def _raising(kind: Callable[[int], Exception]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                with ONE_AT_A_TIME:
                    return function(*args, **kwargs)
            except CudaError as error:
                _report(error)
                raised = kind(_status_of(error.name))
                raised.add_note(error.why)
                raise raised from None

        return call

    return decorate


def _report(error: CudaError) -> None:
    """A fault has been reported as what it is, and a pool tries again when memory runs out."""
    context = current()
    if context.is_watched and not error.is_sticky and error.name != "cudaErrorMemoryAllocation":
        line = context.locate()
        context.report(Finding(getattr(error, "kind", "failed-call"), f"{line}: {error}", line))


def runtime_call(function: Callable[P, R]) -> Callable[P, R]:
    """What CuPy does through the runtime's API."""
    return _raising(CUDARuntimeError)(function)


def driver_call(function: Callable[P, R]) -> Callable[P, R]:
    """What CuPy does through the driver's API: loading modules, and launching kernels."""
    return _raising(CUDADriverError)(function)
