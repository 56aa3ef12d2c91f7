"""The runtime's functions and types, and the program's memory seen through them."""

import ctypes
import json
import struct
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from helpers.simulator.cudart.host import Host
from helpers.simulator.findings import invalid

_SCALARS: dict[str, Any] = {
    **{"b": ctypes.c_int8, "h": ctypes.c_int16, "i": ctypes.c_int32, "q": ctypes.c_int64},
    **{"B": ctypes.c_uint8, "H": ctypes.c_uint16, "I": ctypes.c_uint32, "Q": ctypes.c_uint64},
    **{"c": ctypes.c_char, "f": ctypes.c_float, "d": ctypes.c_double},
}


class Type(NamedTuple):
    """How to read and write a C value at an address. `layouts.py` gives the forms of its source."""

    size: int
    read: Callable[[int], Any]
    write: Callable[[int, Any], None]


class Pointer(int):
    """An address that knows what it points at. To follow a null one is an invalid value."""

    target: Callable[[], Type]

    def _at(self, index: int) -> tuple[Type, int]:
        if not self:
            raise invalid("It was given a null pointer.")
        target = self.target()
        return target, self + index * target.size

    def __getitem__(self, index: int) -> Any:
        target, address = self._at(index)
        return target.read(address)

    def __setitem__(self, index: int, value: Any) -> None:
        target, address = self._at(index)
        target.write(address, value)

    def items(self, count: int) -> list[Any]:
        return [self[index] for index in range(count)]


class Record:
    """A struct or a union in the program's memory, with its members as attributes."""

    _members: dict[str, tuple[int, Type]]
    _address: int
    _size: int
    _host: Host

    def __init__(
        self, members: dict[str, tuple[int, Type]], size: int, host: Host, address: int
    ) -> None:
        vars(self).update(_members=members, _size=size, _host=host, _address=address)

    def __getattr__(self, name: str) -> Any:
        offset, member = self._members[name]
        return member.read(self._address + offset)

    def __setattr__(self, name: str, value: Any) -> None:
        offset, member = self._members[name]
        member.write(self._address + offset, value)

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def __bytes__(self) -> bytes:
        return self._host.read(self._address, self._size)


class Function(NamedTuple):
    name: str
    result: Type | None
    parameters: list[Type]


class Api:
    """What the toolkit's headers declare."""

    def __init__(self, description: Path, host: Host) -> None:
        self._host = host
        found = json.loads(description.read_bytes())
        self._functions, self._records = found["functions"], found["records"]
        self.version: int = found["version"]
        self.enums: dict[str, dict[str, int]] = found["enums"]
        self.error_strings: dict[str, str] = found["errors"]

    def function(self, number: int) -> Function:
        name, result, *parameters = self._functions[number]
        return Function(name, result and self._type(result), [*map(self._type, parameters)])

    def name_in(self, enum: str, value: int) -> str:
        """The first enumerator with this value, or an empty string."""
        return next((name for name, known in self.enums[enum].items() if known == value), "")

    def pointer(self, address: int, code: str) -> Pointer:
        """To a scalar, by its code in the `struct` module."""
        pointer = Pointer(address)
        pointer.target = lambda: self._scalar(code)
        return pointer

    def _type(self, form: Any) -> Type:
        if isinstance(form, list):
            return self._pointer(form[1]) if form[0] == "*" else self._array(*form[1:])
        return self._scalar(form) if form in _SCALARS else self._record(form)

    def _pointer(self, target: Any) -> Type:
        word, followed = self._scalar("Q"), cache(lambda: self._type(target))

        def read(address: int) -> Pointer:
            pointer = Pointer(word.read(address))
            pointer.target = followed
            return pointer

        return Type(word.size, read, word.write)

    def _array(self, form: Any, count: int) -> Type:
        item = self._type(form)

        def read(address: int) -> list[Any]:
            return [item.read(address + index * item.size) for index in range(count)]

        def write(address: int, values: Any) -> None:
            for index, value in enumerate(values[:count]):
                item.write(address + index * item.size, value)

        return Type(item.size * count, read, write)

    def _members(self, key: str, start: int = 0) -> dict[str, tuple[int, Type]]:
        members = {}
        for name, offset, form in self._records[key]["members"]:
            if name:
                members[name] = start + offset, self._type(form)
            else:  # an anonymous union
                members |= self._members(form, start + offset)
        return members

    def _record(self, key: str) -> Type:
        size, members = self._records[key]["size"], self._members(key)
        read = partial(Record, members, size, self._host)

        def write(address: int, value: bytes | dict[str, Any]) -> None:
            """Its bytes, or some of its members, which leaves the rest zero."""
            self._host.write(address, value if isinstance(value, bytes) else bytes(size))
            for name, part in value.items() if isinstance(value, dict) else ():
                setattr(read(address), name, part)

        return Type(size, read, write)

    def _scalar(self, code: str) -> Type:
        kind, size, host = _SCALARS[code], struct.calcsize(code), self._host
        return Type(
            size,
            lambda address: kind.from_buffer_copy(host.read(address, size)).value,
            lambda address, value: host.write(address, bytes(kind(value))),
        )
