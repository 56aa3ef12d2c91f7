"""Calls between the checker's process and the answer's, over two pipes. One waits while the other
runs, and a call may call back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import msgspec

from helpers.classroom.sandbox.pipes import LinkBroken, LinkClosed, Pipes
from helpers.classroom.sandbox.values import Values

ANSWER_FILE = "answer.py"  # as a traceback names a Python answer
# An exception crosses as the first of these that it is, under its own name.
_ERRORS = (
    *(AttributeError, IndexError, KeyError, MemoryError, NotImplementedError, RuntimeError),
    *(StopIteration, TypeError, ValueError, ArithmeticError, ImportError, Exception),
)


class Failure(msgspec.Struct):
    """An exception, as it crosses."""

    name: str
    message: str
    base: int  # in _ERRORS
    is_returning: bool = False  # it is the one that the other end sent last
    names: list[str] = []  # for a NameError: the missing name, then those that exist

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        base = next((n for n, kind in enumerate(_ERRORS) if isinstance(error, kind)), -1)
        return cls(type(error).__name__, str(error)[:2000].encode(errors="replace").decode(), base)

    def exception(self) -> Exception:
        if self.names:
            return NameError(self.message, name=self.names[0])
        name = self.name[:80] if self.name.isidentifier() else "Exception"
        kind = type(name, (_ERRORS[self.base % len(_ERRORS)],), {"__str__": lambda e: e.args[0]})
        error: Exception = kind(self.message)
        return error


class _Message(msgspec.Struct):
    action: str  # what the other end is to do with the arguments in `value`; "" in a reply
    value: Any
    failure: Failure | None
    line: int  # of the answer, or 0
    changes: list[Any]
    returned: list[Any]


class Link(ABC):
    """What the two ends have in common."""

    def __init__(self, reads: int, writes: int, values: Values) -> None:
        self._pipes, self.values = Pipes(reads, writes), values
        self.is_busy = False  # in the middle of a message, when no other can be sent

    @abstractmethod
    def perform(self, action: str, args: tuple[Any, ...], line: int, has_proxies: bool) -> Any:
        """Do what the other end asks."""

    @abstractmethod
    def describe(self, error: BaseException) -> tuple[Failure, int]:
        """What `perform` raised, and at which line. What must not cross is raised again."""

    @abstractmethod
    def throw(self, failure: Failure, line: int) -> None:
        """Raise what the other end has raised."""

    def ask(self, action: str, *args: Any, line: int = 0) -> Any:
        self.is_busy = True
        self._send(action, self.values.encode(args), None, line)
        return self.serve()

    def serve(self) -> Any:
        """Answer the other end's requests, until it sends a reply."""
        while (reply := self._next()) is None:
            pass
        value, failure, line = reply
        if failure:
            self.throw(failure, line)
        return value

    def before_reply(self) -> None:  # noqa: B027
        """Called once a request's arguments and result are no longer held."""

    def _next(self) -> tuple[Any, Failure | None, int] | None:
        message, value, has_proxies = self._receive()
        if not message.action:
            return value, message.failure, message.line
        data, failure, line = None, None, 0
        try:
            value = self.perform(message.action, value, message.line, has_proxies)
            self.is_busy = True
            data = self.values.encode(value)
        except (LinkClosed, LinkBroken):
            raise
        except BaseException as error:
            failure, line = self.describe(error)
        self.is_busy = True
        del value  # the reply then says what has been freed
        self.before_reply()
        self._send("", data, failure, line)
        return None

    def _send(self, action: str, data: Any, failure: Failure | None, line: int) -> None:
        self._pipes.send(_Message(action, data, failure, line, *self.values.news()))

    def _receive(self) -> tuple[_Message, Any, bool]:
        self.is_busy = True
        message, proxies = self._pipes.receive(_Message), self.values.proxies_decoded
        try:
            value = self.values.decode(message.value)
            self.values.apply_changes(message.changes)
            self.values.take_back(message.returned)
        except Exception:
            raise LinkBroken from None
        self.is_busy = False
        return message, value, self.values.proxies_decoded > proxies


def call(function: Callable[..., Any], args: Any, options: Any) -> Any:
    return function(*args, **options)
