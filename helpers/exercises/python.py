"""An answer in Python, which drives given kernels. Count what it asks of the device."""

import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from helpers.errors import DeviceError, NeedsGpuError, UnavailableError
from helpers.exercises.attempt import Attempt
from helpers.exercises.buffers import Buffer, DeviceArray
from helpers.exercises.catalogue import Exercise
from helpers.exercises.cuda import FAULT_ADVICE, fault, wait_for_kernels
from helpers.runtime.device import array_library, has_gpu
from helpers.runtime.faults import explained
from helpers.runtime.module import Module, load

_FILE = "answer.py"
_MAKERS = ("empty", "zeros", "ones", "full", "array", "asarray", "ascontiguousarray", "copy")
_STAND_INS = {"asnumpy": np.array, "ndarray": DeviceArray}
_MOST_LAUNCHES = 5000


def on_device(array: Any) -> bool:
    return isinstance(array, array_library().ndarray if has_gpu() else DeviceArray)


def _address(array: Any) -> int:
    return int(array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr)


class _Xp(ModuleType):
    """`helpers.xp` as an answer sees it: each new array is guarded, poisoned and counted."""

    def __init__(self, make: Callable[..., Any]) -> None:
        super().__init__("xp")
        self._make = make

    def __getattr__(self, name: str) -> Any:
        if name.removesuffix("_like") in _MAKERS:
            return partial(self._make, name)
        if name in _STAND_INS and not has_gpu():
            return _STAND_INS[name]
        if name == "cuda" and not has_gpu():
            raise NeedsGpuError("`xp.cuda` needs a GPU. A copy to the host waits by itself.")
        return getattr(array_library(), name)


class PythonAttempt(Attempt):
    """`counts` has the number of each: "allocate", "launch", and a symbol's "get" and "set"."""

    def __init__(self, exercise: Exercise, answer: str, seed: int) -> None:
        super().__init__(exercise, answer, seed)
        self.counts: Counter[str] = Counter()
        self.allocations: list[Buffer] = []
        self.modules: list[Module] = []
        self._given = exercise.given
        self._unguarded: list[Any] = []
        self._watching = True
        self._xp = _Xp(self._make)
        self.answer = sys.modules["answer"] = ModuleType("answer")
        with self._running():
            exec(compile(answer, _FILE, "exec"), vars(self.answer))

    def load(self, **defines: object) -> Any:
        """A new module of given.cu for the answer to use. The real one goes in `modules`."""
        module = load(self._given, defines=defines)
        self.modules.append(module)
        return SimpleNamespace(
            dtype=module.dtype,
            get_function=lambda name: partial(self._launch, module.get_function(name)),
            symbol=partial(self._symbol, module),
        )

    def call(self, function: str | Callable[..., Any], *args: Any) -> Any:
        """Call one of the answer's names, or a function of the check's that uses the answer."""
        if isinstance(function, str):
            name, function = function, vars(self.answer).get(function, "")
            advice = "Keep the starter's names."
            self.require(callable(function), f"your code does not define `{name}`.", advice)
        assert callable(function)
        self._last_run = partial(function, *self._arguments(args))
        self._launches_left = _MOST_LAUNCHES
        with self._running():
            result = self._last_run()
        self.require(
            type(result) is not np.ndarray or not self._buffer_at(_address(result)),
            "a device array was handed to NumPy, which CuPy does not allow.",
            "Copy it to the host with `.get()`.",
        )
        return result

    def repeat(self) -> Callable[[], object]:
        self._watching = False
        return self._last_run

    @contextmanager
    def _running(self) -> Iterator[None]:
        vars(sys.modules["helpers"])["xp"] = self._xp
        try:
            with self._limited(), explained():
                yield
                wait_for_kernels()
        except UnavailableError:
            raise
        except DeviceError as error:
            raise self.failure(fault(error), FAULT_ADVICE) from None
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            if type(error).__module__.startswith("cupy") and not has_gpu():
                raise NeedsGpuError("`cupy` needs a GPU. Use `from helpers import xp`.") from None
            frames = traceback.extract_tb(error.__traceback__)
            places = [f"line {frame.lineno}" for frame in frames if frame.filename == _FILE]
            where = places[-1] if places else "your code"
            message = f"{where} raised {type(error).__name__}: {str(error)[:1000]}"
            raise self.failure(message, "Mend that first.") from None

    def _make(self, maker: str, /, *args: Any, **options: Any) -> Any:
        if maker == "ascontiguousarray" and args and not on_device(args[0]):
            raise TypeError("xp.ascontiguousarray takes a device array. Use np's on the host.")
        made = getattr(array_library(), maker)(*args, **options)
        if not self._watching:
            return made
        if args and on_device(args[0]) and _address(made) == _address(args[0]):
            return args[0]  # it was on the device already
        if not made.flags.c_contiguous or not made.size:
            return made if has_gpu() else made.copy("K").view(DeviceArray)
        self.counts["allocate"] += 1
        values = made.get() if has_gpu() else made
        buffer = self._buffer(f"xp.{maker}(...)", values, poisoned=maker.startswith("empty"))
        self.allocations.append(buffer)
        return buffer.lend()

    def _buffer_at(self, address: int) -> Buffer | None:
        return next((b for b in self.buffers[::-1] if 0 <= address - b.address < b.nbytes), None)

    def note(self, array: Any) -> None:
        """Refuse a host array as a GPU would, and count one that came from `.copy()` or such."""
        if isinstance(array, np.ndarray) and not on_device(array):
            raise self.failure(
                "a kernel was given a NumPy array, which is in host memory.",
                "Copy it to the device with `xp.asarray`, or allocate with `xp.empty`.",
            )
        if not on_device(array):
            return
        address = _address(array)
        if buffer := self._buffer_at(address):
            self._used.add(buffer)
        elif not any(0 <= address - _address(seen) < seen.nbytes for seen in self._unguarded):
            self.counts["allocate"] += 1
            self._unguarded.append(array)  # kept, so that the next cannot have its address

    def _launch(self, kernel: Any, grid: Any, block: Any, args: Any, **options: Any) -> None:
        if self._watching:
            self.counts["launch"] += 1
            self._launches_left -= 1
            self.require(
                self._launches_left >= 0,
                f"your loop had not ended after {_MOST_LAUNCHES:,} launches.",
                "What would have to happen for it to end? Can that happen?",
            )
            for parameter, arg in zip(kernel.code.parameters, args, strict=False):
                if parameter.type.is_pointer:
                    self.note(arg)
        kernel(grid, block, args, **options)

    def _symbol(self, module: Module, name: str) -> Any:
        symbol = module.symbol(name)

        def read() -> Any:
            self.counts["get"] += 1
            return symbol.get()

        def write(value: Any) -> None:
            self.counts["set"] += 1
            if self._watching and module.build.variable(name).type.is_pointer:
                self.note(value)
            symbol.set(value)

        return SimpleNamespace(get=read, set=write)
