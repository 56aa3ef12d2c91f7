"""Messages between the checker's process and the answer's. Either may end at any time."""

from typing import Any

import msgspec

LARGEST_MESSAGE = 64 << 20


class LinkClosed(BaseException):
    """The other process has ended."""


class LinkBroken(BaseException):
    """The other process has sent what no link sends."""


class Pipes:
    def __init__(self, reads: int, writes: int) -> None:
        self._reader, self._writer = open(reads, "rb"), open(writes, "wb")  # noqa: SIM115

    def send(self, message: msgspec.Struct) -> None:
        packed = msgspec.msgpack.encode(message)
        try:
            self._writer.write(len(packed).to_bytes(8) + packed)
            self._writer.flush()
        except BrokenPipeError:
            raise LinkClosed from None

    def receive(self, kind: Any) -> Any:
        """The next message, which must be of this type or union of types."""
        packed = self._read(int.from_bytes(self._read(8)))
        try:
            return msgspec.msgpack.decode(packed, type=kind)
        except Exception:
            raise LinkBroken from None

    def _read(self, size: int) -> bytes:
        if size > LARGEST_MESSAGE:
            raise LinkBroken
        if len(data := self._reader.read(size)) < size:
            raise LinkClosed
        return data
