"""Device memory between two guard zones, which show a write that is out of bounds."""

import ctypes
import math
import mmap
import weakref
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from helpers.exercises.verdict import NotYet
from helpers.runtime.arguments import address_of
from helpers.runtime.device import array_library, has_gpu

Array = np.ndarray[Any, Any]

GUARD_BYTES = 256 * 1024
_FENCE_BYTES = 1 << 30  # addresses only: it takes no memory
_PROT_NONE = 0


class DeviceArray(np.ndarray[Any, Any]):
    """What stands for a CuPy array on the CPU, so that it can be told from a host array."""

    @property
    def data(self) -> Any:
        return SimpleNamespace(ptr=self.ctypes.data)

    def get(self) -> Array:
        return np.array(self)

    def set(self, values: Array) -> None:
        self[...] = values


def fenced(contents: Array) -> Array:
    """A copy of some bytes in host memory, with nothing but illegal addresses far around it.

    It is never unmapped: the process lasts for one check.
    """
    libc, size = ctypes.CDLL(None), ctypes.c_size_t(contents.size)
    libc.mmap.restype = ctypes.c_void_p
    whole = ctypes.c_size_t(2 * _FENCE_BYTES + contents.size)
    area = libc.mmap(None, whole, _PROT_NONE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, None)
    start = ctypes.c_void_p(area + _FENCE_BYTES)
    if libc.mprotect(start, size, mmap.PROT_READ | mmap.PROT_WRITE):
        raise MemoryError(f"There is no room for {contents.size:,} more bytes.")
    inside = np.ctypeslib.as_array(ctypes.cast(start, ctypes.POINTER(ctypes.c_uint8)), [size.value])
    inside[:] = contents
    return inside


class _Loan:
    """Lives for as long as an array that was lent, or any view of it."""


class Buffer:
    """`values` on the device, or with `poisoned` only their shape and type, filled with junk."""

    def __init__(
        self, name: str, values: Array, *, poisoned: bool = False, read_only: bool = False
    ) -> None:
        self.name, self.shape, self.dtype = name, values.shape, values.dtype
        self.nbytes, self.read_only = values.nbytes, read_only
        self.freed = False
        self._inside = slice(GUARD_BYTES, GUARD_BYTES + self.nbytes)
        # Junk floats are ordinary numbers. A NaN or 1e38 would survive a stray `x[n] += 1`.
        rng = np.random.default_rng()
        junk = rng.integers(1, 256, 4096, np.uint8)
        if self.dtype.kind == "f":
            junk = rng.uniform(1000, 2000, 1024).astype(self.dtype).view(np.uint8)
        size = 2 * GUARD_BYTES + self.nbytes
        self._before = np.tile(junk, math.ceil(size / junk.size))[:size]
        self.poison = self._typed(self._before).copy()
        if not poisoned:
            self._typed(self._before)[...] = values
        self._memory = self._upload(self._before)

    def _typed(self, whole: Array) -> Array:
        return whole[self._inside].view(self.dtype).reshape(self.shape)

    def _upload(self, whole: Array) -> Any:
        return array_library().asarray(whole) if has_gpu() else fenced(whole)

    def _download(self) -> Array:
        return self._memory.get() if has_gpu() else self._memory  # type: ignore[no-any-return]

    @cached_property
    def address(self) -> int:
        return int(address_of(self._memory)) + GUARD_BYTES

    def get(self) -> Array:
        return self._typed(self._download()).copy()

    def set(self, values: Array) -> None:
        self.argument().set(np.ascontiguousarray(values, self.dtype).reshape(self.shape))

    def argument(self, owner: object = None) -> Any:
        """The inside of the buffer, as a kernel takes it. The array keeps `owner` alive."""
        if has_gpu():
            cupy = array_library()
            memory = cupy.cuda.UnownedMemory(self.address, self.nbytes, (self._memory, owner))
            return cupy.ndarray(self.shape, self.dtype, cupy.cuda.MemoryPointer(memory, 0))
        raw: Any = (ctypes.c_char * self.nbytes).from_buffer(self._memory, GUARD_BYTES)
        raw.owner = owner
        return DeviceArray(self.shape, self.dtype, raw)

    def lend(self) -> Any:
        """An array for an answer to own. Once it is dropped, its memory is reused for junk."""
        loan = _Loan()
        weakref.finalize(loan, self._free).atexit = False
        return self.argument(loan)

    def _free(self) -> None:
        self.freed = True
        self.set(self.poison)

    def audit(self, case: str) -> None:
        """Fail if a guard zone has changed, or an input that was only to be read."""
        changed = self._download() != self._before
        if not self.read_only:
            changed[self._inside] = False
        if not changed.any():
            return
        touched = np.unique((np.flatnonzero(changed) - GUARD_BYTES) // self.dtype.itemsize)
        count = math.prod(self.shape)
        outside = touched[(touched < 0) | (touched >= count)]
        if not outside.size:
            raise NotYet(
                f"{case}your code changed `{self.name}`, first at element {touched[0]:,}.",
                "That array is an input. Its owner expects to find it as it was.",
            )
        span = f"{outside[0]:,}" + (f" to {outside[-1]:,}" if outside.size > 1 else "")
        raise NotYet(
            f"{case}there was a write out of bounds: `{self.name}` has {count:,} elements, and "
            f"index {span} was written.",
            "Compare the largest and smallest index with the array's size. A launch rounds up to "
            "whole blocks, so some threads have no element.",
        )
