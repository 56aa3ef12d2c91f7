"""The process in which a Python or OpenCL answer runs. Nothing that it says is believed.

It holds no check, no expected value and no verdict. A Python answer's device arrays, modules and
streams are proxies for the checker's.
"""

import builtins
import gc
import os
import resource
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import FrameType, ModuleType
from typing import Any

import msgspec

from helpers.classroom.sandbox import confinement, offered
from helpers.classroom.sandbox.link import ANSWER_FILE, Failure, Link, call
from helpers.classroom.sandbox.pipes import LinkClosed
from helpers.classroom.sandbox.values import Values

CPU_LIMIT_S = {".py": 10, ".cl": 40}  # OpenCL's includes its compiler, and a launch has its own
_NO_IMPLICIT_COPY = "NumPy cannot read a device array. Copy it to the host with `.get()`."


class AnswerRequest(msgspec.Struct):
    """What this process is sent when it starts."""

    policy: confinement.Policy | None
    suffix: str
    pipes: tuple[int, int]


def _line(frames: Iterable[tuple[FrameType, int]]) -> int:
    """Of the first frame that is the answer's."""
    return next((line for frame, line in frames if frame.f_code.co_filename == ANSWER_FILE), 0)


def _proxy_type(ask: Callable[..., Any]) -> type:
    def attribute(proxy: Any, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return ask("getattr", proxy, name)

    def on_the_device(name: str, args: Any, options: Any) -> Any:
        return getattr(ask("import", "cupy", None), name)(*args, **options)

    def refuse_copy(*_: Any, **__: Any) -> None:
        raise TypeError(_NO_IMPLICIT_COPY)

    methods: dict[str, Any] = {
        f"__{name}__": lambda *args, name=name: ask(name, *args) for name in offered.OPERATIONS
    }
    for name in offered.BINARY:
        methods[f"__r{name}__"] = lambda proxy, other, name=name: ask(name, other, proxy)
    methods.update(
        __getattr__=attribute,
        __setattr__=lambda proxy, name, value: ask("setattr", proxy, name),
        __call__=lambda proxy, /, *args, **options: ask("call", proxy, args, options),
        __exit__=lambda proxy, *_: ask("exit", proxy),
        __hash__=object.__hash__,
        __array__=refuse_copy,
        __array_ufunc__=lambda _, f, __, *args, **named: on_the_device(f.__name__, args, named),
        __array_function__=lambda _, f, __, args, named: on_the_device(f.__name__, args, named),
    )
    return type("Proxy", (), methods)


class _AnswerLink(Link):
    def __init__(self, pipes: tuple[int, int], start: Callable[[Any, str], Any]) -> None:
        super().__init__(*pipes, Values(_proxy_type(self._ask_from_the_answer), None))
        self._start, self._received = start, ""

    def _ask_from_the_answer(self, action: str, *args: Any) -> Any:
        return self.ask(action, *args, line=_line(traceback.walk_stack(sys._getframe())))

    def importer(self, name: str, *args: Any, **options: Any) -> Any:
        """The answer's `__import__`."""
        if name.partition(".")[0] not in offered.PACKAGES:
            return builtins.__import__(name, *args, **options)
        wanted = args[2] if len(args) > 2 else options.get("fromlist")
        return self._ask_from_the_answer("import", name, wanted)

    def perform(self, action: str, args: tuple[Any, ...], line: int, has_proxies: bool) -> Any:
        actions: dict[str, Callable[..., Any]] = {
            "start": self._load,
            "getattr": getattr,
            "call": call,
            "collect": lambda: None,
        }
        return actions[action](*args)

    def _load(self, text: str) -> Any:
        names = self._start(self.importer, text)
        gc.freeze()  # so that a collection does not go through all that has been imported
        return names

    def before_reply(self) -> None:
        gc.collect()  # a check that asks whether an array has been freed cannot do this from afar

    def describe(self, error: BaseException) -> tuple[Failure, int]:
        failure, frames = Failure.of(error), list(traceback.walk_tb(error.__traceback__))
        failure.is_returning = f"{failure.name}: {failure.message}" == self._received
        if type(error) is NameError:
            frame = frames[-1][0]
            failure.names = [error.name or "", *frame.f_locals, *frame.f_globals]
        return failure, _line(reversed(frames)) or getattr(error, "lineno", None) or 0

    def throw(self, failure: Failure, line: int) -> None:
        self._received = f"{failure.name}: {failure.message}"
        raise failure.exception()


def _start_python(importer: Any, text: str) -> dict[str, Any]:
    """Run the answer, and return its functions and classes."""
    module = sys.modules["answer"] = ModuleType("answer")
    names = vars(module)
    names["__builtins__"] = {**vars(builtins), "__import__": importer}
    exec(compile(text, ANSWER_FILE, "exec"), names)
    return {name: value for name, value in names.items() if callable(value)}


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=AnswerRequest)
    confinement.lower_limit(resource.RLIMIT_CPU, CPU_LIMIT_S[request.suffix], grace=1)
    confinement.confine(request.policy)
    start: Callable[[Any, str], Any] = _start_python
    if request.suffix == ".cl":
        from helpers.classroom.sandbox.opencl import start_opencl

        start = start_opencl
    with suppress(LinkClosed):
        _AnswerLink(request.pipes, start).serve()
    os._exit(0)
