"""The system's calls for mapping and protecting pages, which Python's mmap does not offer."""

import ctypes
import mmap
import os
import weakref
from typing import Any, Protocol

import numpy as np

from helpers.base.memory_file import memory_file
from helpers.engine.statement import Values

PAGE = mmap.PAGESIZE
NO_ACCESS, READ, READ_WRITE = 0, mmap.PROT_READ, mmap.PROT_READ | mmap.PROT_WRITE
_FIXED, _NO_RESERVE, _MS_ASYNC = 0x10, 0x4000, 1

libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = ctypes.c_ssize_t
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
libc.mprotect.argtypes = libc.msync.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


class HostMemory(Protocol):
    """That of the program which uses a device. For this process's own, it is this module."""

    def reserve(self, size: int, address: int = 0) -> int: ...

    def map_twice(self, address: int, size: int) -> Values: ...

    def protect(self, start: int, end: int, rights: int) -> None: ...

    def is_mapped(self, address: int) -> bool: ...

    def host_bytes(self, address: int, size: int) -> Values: ...


def _map(address: int, size: int, rights: int, flags: int, file: int = -1, offset: int = 0) -> int:
    mapped: int = libc.mmap(address, size, rights, flags | _FIXED * bool(address), file, offset)
    if mapped == -1:
        raise MemoryError(os.strerror(ctypes.get_errno()))
    return mapped


def reserve(size: int, address: int = 0) -> int:
    """Addresses that nothing else will get, and at which any access faults."""
    return _map(address, size, NO_ACCESS, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE)


def map_file(address: int, size: int, file: int, offset: int = 0) -> int:
    """Share part of a file, at this address or else at any."""
    return _map(address, size, READ_WRITE, mmap.MAP_SHARED, file, offset)


def map_twice(address: int, size: int) -> Values:
    """Put memory at a reserved address. Returns a second view of it, which is never protected."""
    file = memory_file(size)
    try:
        map_file(address, size, file)
        second = map_file(0, size, file)
    finally:
        os.close(file)
    memory: Any = (ctypes.c_char * size).from_address(second)
    weakref.finalize(memory, libc.munmap, second, size).atexit = False
    return np.frombuffer(memory, np.uint8)


def make_private(data: Values) -> None:
    """In a forked process: what it writes to these pages is no longer seen by its parent."""
    start = data.ctypes.data
    view = host_bytes(start - start % PAGE, -(-(start % PAGE + len(data)) // PAGE) * PAGE)
    kept = view.copy()
    _map(view.ctypes.data, len(view), READ_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    view[:] = kept


def protect(start: int, end: int, rights: int) -> None:
    first = start - start % PAGE
    libc.mprotect(first, end - first, rights)


def is_mapped(address: int) -> bool:
    return bool(libc.msync(address - address % PAGE, 1, _MS_ASYNC) == 0)


def host_bytes(address: int, size: int, owner: object = None) -> Values:
    """An array over the host's memory at an address. It keeps `owner` alive."""
    memory: Any = (ctypes.c_char * size).from_address(address)
    memory.owner = owner
    return np.frombuffer(memory, np.uint8)
