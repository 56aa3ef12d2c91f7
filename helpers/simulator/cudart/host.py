"""A program's host code, as the runtime sees it: its memory, its stack and its output."""

import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from helpers.simulator import pages
from helpers.simulator.cudart.crashes import Backtrace
from helpers.simulator.cudart.job import ABSENT, LIBRARY, STUBS

_WORD = ctypes.c_size_t
_Call = ctypes.CFUNCTYPE(None, ctypes.c_int, _WORD, _WORD)
_Absent = ctypes.CFUNCTYPE(None, ctypes.c_char_p)
_IsGuard = ctypes.CFUNCTYPE(ctypes.c_int, _WORD, ctypes.c_int)
_End = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(Backtrace))


class Host(pages.HostMemory, Protocol):
    """The runtime follows a program's address only through this: it may be another process's."""

    def read(self, address: int, size: int) -> bytes: ...

    def write(self, address: int, data: bytes) -> None: ...

    def string(self, address: int) -> bytes:
        """Up to its null byte."""

    def keep(self, data: bytes) -> int:
        """The address of a copy that lasts, with a null byte after it."""

    def block_size(self, address: int) -> int:
        """What malloc or new was asked for, or 0 if no block is known to start here."""

    def backtrace(self) -> bytes:
        """A `Backtrace` of the call that is running."""

    def print(self, text: bytes) -> None:
        """Through C's stdout, so that it keeps its place among what the host prints."""

    def call_back(self, function: int, *arguments: int) -> None: ...


class Hooks(NamedTuple):
    """What a running program asks for."""

    call: Callable[[int, int, int], object]  # as `Runtime.dispatch`
    absent: Callable[[bytes], object]  # it has called a function of a library that is not here
    is_guard: Callable[[int, bool], bool]  # an address that faulted, and whether atomically
    end: Callable[[int, Backtrace | None], None]  # its status, and any crash; it must not return


class _Hooks(ctypes.Structure):
    """As in bridge.c."""

    _fields_ = (
        *(("call", _Call), ("absent", _Absent), ("is_guard", _IsGuard), ("end", _End)),
        *(("interrupt", ctypes.c_void_p), ("crash_file", ctypes.c_int)),
    )


class LocalHost:
    """A Host in this process. `stubs` is the folder that has the bridge."""

    reserve, map_twice = staticmethod(pages.reserve), staticmethod(pages.map_twice)
    is_mapped, host_bytes = staticmethod(pages.is_mapped), staticmethod(pages.host_bytes)
    protect, map_file = staticmethod(pages.protect), staticmethod(pages.map_file)

    def __init__(self, stubs: Path) -> None:
        self._bridge = bridge = ctypes.CDLL(str(stubs / STUBS), ctypes.RTLD_GLOBAL)
        bridge.bridge_call_back.argtypes = [_WORD] * 4
        bridge.bridge_block_size.argtypes, bridge.bridge_block_size.restype = [_WORD], _WORD
        bridge.bridge_run.restype = ctypes.c_char_p
        self._kept: dict[bytes, ctypes.Array[ctypes.c_char]] = {}

    def run(self, folder: Path, argv: Sequence[str], hooks: Hooks, crash_file: int = -1) -> str:
        """Load the program in a folder, and call `main`. It returns only why it could not."""
        if (folder / ABSENT).exists():
            ctypes.CDLL(str(folder / ABSENT), ctypes.RTLD_GLOBAL)
        given = _Hooks(
            *(_Call(hooks.call), _Absent(hooks.absent), _IsGuard(hooks.is_guard)),
            _End(lambda status, crash: hooks.end(status, crash.contents if crash else None)),
            ctypes.cast(ctypes.pythonapi.PyErr_SetInterruptEx, ctypes.c_void_p),
            crash_file,
        )
        words = (ctypes.c_char_p * (len(argv) + 1))(*map(os.fsencode, argv))
        library = os.fsencode(folder / LIBRARY)
        why = self._bridge.bridge_run(ctypes.byref(given), library, len(argv), words)
        return f"The program cannot be loaded: {os.fsdecode(why)}"

    def read(self, address: int, size: int) -> bytes:
        return ctypes.string_at(address, size)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(address, data, len(data))

    def string(self, address: int) -> bytes:
        return ctypes.string_at(address)

    def keep(self, data: bytes) -> int:
        return ctypes.addressof(self._kept.setdefault(data, ctypes.create_string_buffer(data)))

    def block_size(self, address: int) -> int:
        return int(self._bridge.bridge_block_size(address))

    def backtrace(self) -> bytes:
        self._bridge.bridge_backtrace(ctypes.byref(trace := Backtrace()))
        return bytes(trace)

    def print(self, text: bytes) -> None:
        stdout = ctypes.c_void_p.in_dll(pages.libc, "stdout")
        pages.libc.fwrite(text, _WORD(1), _WORD(len(text)), stdout)

    def call_back(self, function: int, *arguments: int) -> None:
        self._bridge.bridge_call_back(function, *(*arguments, 0, 0)[:3])
