"""See the host's accesses to pinned and managed memory while the device may be using it.

Those pages are protected until the host has waited. An access faults, the handler notes its line,
opens the page and lets it go on. So only the first access to each page is seen.
"""

import ctypes
import signal
from collections.abc import Callable

from helpers.simulator import pages
from helpers.simulator.memory import Allocation
from helpers.simulator.streams import Clock, Schedule, Step

_SA_SIGINFO, _SA_NODEFER = 4, 0x40000000


class _SignalInfo(ctypes.Structure):
    _fields_ = (("numbers", ctypes.c_int * 4), ("address", ctypes.c_size_t))


_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_SignalInfo), ctypes.c_void_p)


class _SignalAction(ctypes.Structure):
    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_ulong * 16),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


class Guards:
    """`on_access` gets an allocation, an offset in it, and "store" or, if unsure, "touch"."""

    def __init__(
        self,
        schedule: Schedule,
        host: pages.HostMemory,
        on_access: Callable[[Allocation, int, str], None],
    ) -> None:
        self._schedule, self._host, self._on_access = schedule, host, on_access
        # For each allocation, (rights, start, end) and the commands that those wait for.
        self._ranges: dict[Allocation, dict[tuple[int, int, int], Clock]] = {}
        self._readable: set[int] = set()  # the pages that a fault has opened for reading
        self._handler = _Handler(self._on_signal)
        self._earlier = _SignalAction()
        self.installs_handler = True  # a front that has a handler of its own calls `handle`

    def guard(self, allocation: Allocation, start: int, end: int, writes: bool, step: Step) -> None:
        if self.installs_handler:
            self._install()
        ranges = self._ranges.setdefault(allocation, {})
        key = pages.NO_ACCESS if writes else pages.READ, start, end
        ranges.setdefault(key, {})[step.stream] = step.number
        self._readable.clear()
        stricter = [] if writes else [other for other in ranges if other[0] == pages.NO_ACCESS]
        self._protect(allocation, [key, *stricter])

    def lift(self) -> None:
        """Open what the host has waited for."""
        for allocation, ranges in list(self._ranges.items()):
            left = {k: clock for k, clock in ranges.items() if not self._schedule.is_over(clock)}
            if len(left) < len(ranges):
                self.open(allocation)
                self._protect(allocation, sorted(left, reverse=True))
                if left:
                    self._ranges[allocation] = left

    def being_written(self, allocation: Allocation) -> list[tuple[int, int]]:
        """The start and end of each range that the host must not read until it has waited."""
        ranges = self._ranges.get(allocation, {})
        return [(start, end) for rights, start, end in ranges if rights == pages.NO_ACCESS]

    def open(self, allocation: Allocation) -> None:
        if self._ranges.pop(allocation, None):
            self._readable.clear()
            self._protect(allocation, [(pages.READ_WRITE, 0, allocation.size)])

    def _protect(self, allocation: Allocation, ranges: list[tuple[int, int, int]]) -> None:
        for rights, start, end in ranges:
            self._host.protect(allocation.address + start, allocation.address + end, rights)

    def handle(self, address: int, is_atomic: bool = False) -> bool:
        """Whether a fault was at a guard. If so, the access can be tried again."""
        page = address - address % pages.PAGE
        for allocation, ranges in self._ranges.items():
            if 0 <= (first := page - allocation.address) < allocation.size:
                was_closed = page not in self._readable and any(
                    rights == pages.NO_ACCESS and start < first + pages.PAGE and first < end
                    for rights, start, end in ranges
                )
                self._readable.add(page)
                self._host.protect(page, page + 1, pages.READ if was_closed else pages.READ_WRITE)
                offset = address - allocation.address
                if not is_atomic:  # which the host may share with a kernel's system-wide atomics
                    self._on_access(allocation, offset, "touch" if was_closed else "store")
                return True
        return False

    def _install(self) -> None:
        ours, earlier = ctypes.cast(self._handler, ctypes.c_void_p), _SignalAction()
        action = _SignalAction(handler=ours, flags=_SA_SIGINFO | _SA_NODEFER)
        pages.libc.sigaction(signal.SIGSEGV, ctypes.byref(action), ctypes.byref(earlier))
        if earlier.handler != ours.value:
            self._earlier = earlier

    def _on_signal(self, number: int, info: "ctypes._Pointer[_SignalInfo]", _: int) -> None:
        if not self.handle(info.contents.address):  # it faults again, into the earlier handler
            pages.libc.sigaction(number, ctypes.byref(self._earlier), None)
