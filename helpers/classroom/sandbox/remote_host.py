"""A whole program's host, as the checker sees it: in another process, which may say anything."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from helpers.classroom.sandbox import program_host as answer
from helpers.classroom.sandbox.checker_link import NotOffered
from helpers.classroom.sandbox.confinement import SHARED_BYTES
from helpers.classroom.sandbox.pipes import LARGEST_MESSAGE, LinkBroken, Pipes
from helpers.engine.regions import round_up
from helpers.engine.statement import Values
from helpers.simulator import pages

_DEVICE_ADDRESSES = 0x6000_0000_0000  # between where Linux puts a heap, and libraries and stacks


class Unanswered(BaseException):
    """The program crashed, or was stopped, while the checker waited for its reply."""


class RemoteHost:
    """A Host in the answer's process. No address of its own is ever followed in this one.

    `shared` is a file of SHARED_BYTES, which both processes have open under this number.
    """

    def __init__(self, pipes: Pipes, shared: int) -> None:
        self.is_guard: Callable[[int, bool], bool] = lambda *_: False
        self._pipes, self._shared = pipes, shared
        self._next_address, self._next_offset = _DEVICE_ADDRESSES, 0
        self._copies: list[tuple[int, bytes, Values]] = []

    def tell(self, message: answer.Run | answer.Ask | answer.Done) -> object:
        """Returns what comes back. The program can touch a guard at any time before that."""
        self._pipes.send(message)
        while isinstance(reply := self._pipes.receive(answer.FromProgram), answer.Fault):
            self._pipes.send(answer.Done(self.is_guard(reply.address, reply.is_atomic)))
        return reply

    def _ask(self, kind: type, method: str, *arguments: int | bytes) -> Any:
        plain = [a if isinstance(a, bytes) else int(a) for a in arguments]
        if not isinstance(reply := self.tell(answer.Ask(method, plain)), answer.Reply):
            raise Unanswered(reply)
        if not isinstance(reply.value, kind):
            raise LinkBroken
        return reply.value

    def reserve(self, size: int, address: int = 0) -> int:
        if address:
            self._ask(int, "reserve", size, address)
            return address
        self._next_address += size
        return self._next_address - size

    def is_mapped(self, address: int) -> bool:
        return bool(self._ask(bool, "is_mapped", address))

    def host_bytes(self, address: int, size: int) -> Values:
        """A copy, which `write_back` returns. Past the end of a block from malloc, it has zeros."""
        before = self.read(address, min(size, self.block_size(address) or size))
        copy = np.zeros(size, np.uint8)
        copy[: len(before)] = np.frombuffer(before, np.uint8)
        self._copies.append((address, before, copy[: len(before)]))
        return copy

    def write_back(self) -> None:
        while self._copies:
            address, before, copy = self._copies.pop()
            if (after := copy.tobytes()) != before:
                self.write(address, after)

    def map_twice(self, address: int, size: int) -> Values:
        offset = self._next_offset
        self._next_offset += round_up(size, pages.PAGE)
        if self._next_offset > SHARED_BYTES:
            raise NotOffered(f"more than {SHARED_BYTES >> 30} GiB of pinned and managed memory")
        self._ask(int, "map_file", address, size, self._shared, offset)
        return pages.host_bytes(pages.map_file(0, size, self._shared, offset), size)

    def protect(self, start: int, end: int, rights: int) -> None:
        self._ask(object, "protect", start, end, rights)

    def read(self, address: int, size: int) -> bytes:
        if size > LARGEST_MESSAGE // 2:
            raise NotOffered(f"a copy of more than {LARGEST_MESSAGE >> 21} MiB")
        if len(data := bytes(self._ask(bytes, "read", address, size))) != size:
            raise LinkBroken
        return data

    def write(self, address: int, data: bytes) -> None:
        self._ask(object, "write", address, data)

    def string(self, address: int) -> bytes:
        return bytes(self._ask(bytes, "string", address))

    def keep(self, data: bytes) -> int:
        return int(self._ask(int, "keep", data))

    def block_size(self, address: int) -> int:
        return int(self._ask(int, "block_size", address))

    def backtrace(self) -> bytes:
        return bytes(self._ask(bytes, "backtrace"))

    def print(self, text: bytes) -> None:
        self._ask(object, "print", text)

    def call_back(self, function: int, *arguments: int) -> NoReturn:
        raise NotOffered("a host function")
