"""The context's memory: taking it, giving it back, and finding it by its address."""

import os
from collections import deque
from collections.abc import Callable
from functools import cached_property

import numpy as np

from helpers.engine import heap
from helpers.engine.results import Line
from helpers.engine.statement import Values
from helpers.simulator import pages
from helpers.simulator.findings import CudaError, invalid
from helpers.simulator.guards import Guards
from helpers.simulator.memory import HOST_KINDS, AddressSpace, Allocation, Span, address_of

_MOST_BYTES, _CACHE_LINE = 8 << 30, 64


def device_bytes() -> int:
    """The simulated device's memory: 8 GiB, or a third of the machine's if that is less."""
    machine = os.sysconf("SC_PHYS_PAGES") * pages.PAGE
    return min(_MOST_BYTES, machine // 3 >> 20 << 20)


def _aligned_zeros(size: int) -> Values:
    """NumPy's vector loops are slower on its own arrays, which need not start at a cache line."""
    room = np.zeros(size + _CACHE_LINE, np.uint8)
    return room[-address_of(room) % _CACHE_LINE :][:size]


class Allocator:
    def __init__(self, guards: Guards, host: pages.HostMemory) -> None:
        self.host, self.addresses, self._guards = host, AddressSpace(host), guards
        self.capacity = device_bytes()
        self.heap_bytes = heap.DEFAULT_BYTES
        self.managed: dict[Allocation, None] = {}
        self.has_host_memory = False
        self._used = {"device": 0, "pinned": 0}
        self._released: deque[Allocation] = deque()  # whose bytes a command may still reach

    @property
    def free_bytes(self) -> int:
        return self.capacity - self._used["device"]

    @cached_property
    def heap(self) -> heap.Heap:
        """What `malloc` and `new` take from in a kernel."""
        return heap.Heap(self.heap_bytes, self.addresses.reserve(self.heap_bytes))

    def allocate(self, size: int, kind: str, line: Line, number: int) -> Allocation:
        account = "pinned" if kind == "pinned" else "device"
        if size > (free := self.capacity - self._used[account]):
            raise CudaError(
                "cudaErrorMemoryAllocation",
                f"{size:,} bytes were asked for. The simulated device has {self.capacity:,} bytes "
                f"of {account} memory, of which {free:,} are free.",
            )
        address = self.addresses.reserve(size)
        if kind in HOST_KINDS:
            data = self.host.map_twice(address, size or 1)[:size]
        else:
            data = _aligned_zeros(size)
        allocation = Allocation(kind, address, data, line, number)
        if kind in HOST_KINDS:  # the host's writes are not seen
            allocation.mark_written()
            self.has_host_memory = True
        if kind == "managed":
            self.managed[allocation] = None
        self._used[account] += size
        self.addresses.add(allocation)
        return allocation

    def register(self, address: int, size: int, line: Line, number: int) -> None:
        """Pin memory that the host already has."""
        if not size or not address or self.addresses.is_reserved(address):
            raise invalid("Only ordinary host memory, of at least one byte, can be registered.")
        if any(self.addresses.between(address, address + size - 1)):
            raise CudaError("cudaErrorHostMemoryAlreadyRegistered", "Unregister it first.")
        data = self.host.host_bytes(address, size)
        allocation = Allocation("pinned", address, data, line, number)
        allocation.is_registered = allocation.is_exposed = self.has_host_memory = True
        allocation.mark_written()
        self.addresses.add(allocation)

    def release(self, allocation: Allocation, line: Line, number: int) -> None:
        allocation.died, allocation.freed = number, line
        if not allocation.segment:
            self._used["pinned" if allocation.kind == "pinned" else "device"] -= allocation.size
            self._released.append(allocation)
        elif allocation.adopted is not None:
            if allocation.is_exposed:
                allocation.write_back()
            self._released.append(allocation)

    def collect(self, is_idle: Callable[[], bool]) -> None:
        """Let go of what has been released, if no command is left that could reach it."""
        while self._released and is_idle():
            allocation = self._released.popleft()
            if allocation.segment:
                allocation.disown()
                continue
            if allocation.kind in HOST_KINDS:
                self._guards.open(allocation)
                self.managed.pop(allocation, None)
                self.host.reserve(allocation.size or 1, allocation.address)
            for part in (allocation, *allocation.blocks):
                part.drop()
            self.addresses.forget_later(allocation)

    @property
    def has_released(self) -> bool:
        return bool(self._released)

    def span(self, address: int, size: int) -> Span:
        """The bytes at an address of any kind. A range must lie within one allocation."""
        allocation = self.addresses.at(address)
        if allocation is None and not self.addresses.is_reserved(address):
            if size and not self.host.is_mapped(address):
                raise invalid(f"{address:#x} is no address of the host's or of the device's.")
            return Span(None, self.host.host_bytes(address, size))
        if allocation is None:
            raise invalid(f"{address:#x} is in no allocation that the host can copy from or to.")
        if allocation.died is not None:
            raise invalid(f"{allocation!r} was freed at {allocation.freed}.")
        offset = address - allocation.address
        if offset + size > allocation.size:
            raise invalid(
                f"{size:,} bytes from byte {offset:,} on run past the end of {allocation!r}."
            )
        return Span.of(allocation, offset, size)

    def host_span(self, array: Values) -> Span:
        """A host array as a command sees it, whether it is pageable or pinned."""
        address = address_of(array) if self.has_host_memory and array.size else 0
        allocation = self.addresses.at(address) if address else None
        if allocation is None:
            return Span(None, array)
        offset = address - allocation.address
        own = np.ndarray(array.shape, array.dtype, allocation.data, offset, array.strides)
        return Span(allocation, own)
