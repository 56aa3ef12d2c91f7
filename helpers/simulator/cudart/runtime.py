"""The state that cudart keeps on top of a context: handles, registered names and the last error."""

import itertools
import re
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NoReturn, TypeVar

from helpers.base.errors import NeedsGpuError
from helpers.engine.results import Line
from helpers.simulator.captures import GLOBAL
from helpers.simulator.context import Context
from helpers.simulator.cudart.abi import Api, Function
from helpers.simulator.cudart.host import Host
from helpers.simulator.cudart.job import API, Program
from helpers.simulator.cudart.registry import Registry
from helpers.simulator.cudart.source_names import SourceNames
from helpers.simulator.findings import CudaError, Finding, invalid
from helpers.simulator.memory import Allocation
from helpers.simulator.pools import StreamOrderedPool
from helpers.simulator.streams import Stream

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

CALLS: dict[str, Callable[..., Any]] = {}
_CONTEXT_FREE: set[Callable[..., Any]] = set()
_SUFFIX = re.compile(r"(_v\d)?(_pt[sd][sz])?$")  # a version, and a default stream for each thread
_LEGACY_STREAM, _PER_THREAD_STREAM = 1, 2


def call(function: F) -> F:
    """Implement the runtime's function of this name. It gets the Runtime, then C's arguments, and
    returns None for success or raises a CudaError. Any other value is the C function's result."""
    CALLS[function.__name__] = function
    return function


def also(*others: str) -> Callable[[F], F]:
    """The same for functions that differ only in further arguments."""

    def register(function: F) -> F:
        CALLS.update(dict.fromkeys(others, function))
        return call(function)

    return register


def context_free(function: F) -> F:
    """A call that still works after a kernel has faulted."""
    _CONTEXT_FREE.add(function)
    return call(function)


def check_flags(flags: int, allowed: int = 0) -> None:
    if flags & ~allowed:
        raise invalid(f"The flags {flags:#x} have a bit that this call does not take.")


@dataclass
class _ThreadState:
    last_error: int = 0
    capture_mode: int = GLOBAL
    is_host_function: bool = False
    stream: Stream | None = None  # its own default stream
    uses_own_stream: bool = False  # in the present call
    configurations: list[tuple[Any, ...]] = field(default_factory=list)  # of unfinished <<< >>>
    launch_line: Line | None = None  # of the <<< >>> that is being launched


class Runtime:
    def __init__(self, context: Context, program: Program, host: Host) -> None:
        self.context, self.program, self.host = context, program, host
        self.api = Api(program.stubs / API, host)
        self.names = SourceNames(program.texts)
        self.registry = Registry(context, program, self.names)
        self.settings: dict[object, Any] = {}  # what a program sets only to read it back
        self.lenders: dict[int, StreamOrderedPool] = {}  # by the addresses that they have lent
        self.graph_memory: dict[int, bool] = {}  # what graphs own, and whether it is allocated
        self.has_host_functions = False
        self.notes: dict[str, None] = {}
        self._objects: dict[int, Any] = {}
        self._handles: dict[int, int] = {}  # by the object's id
        self._numbers = itertools.count(0x1000, 0x10)
        # Python forgets a foreign thread's locals whenever that thread leaves it.
        self._threads: dict[int, _ThreadState] = {}
        self._implementation = cache(self._find)

    @property
    def thread(self) -> _ThreadState:
        number = threading.get_native_id()
        return self._threads.get(number) or self._threads.setdefault(number, _ThreadState())

    def _find(self, number: int) -> tuple[Function, Callable[..., Any] | None]:
        function = self.api.function(number)
        return function, CALLS.get(_SUFFIX.sub("", function.name))

    def name_of(self, number: int) -> str:
        """Of the function that a stub stands for."""
        return _SUFFIX.sub("", self._implementation(number)[0].name)

    def dispatch(self, number: int, addresses: int, result: int) -> None:
        """Run one call from a stub, which has an array of the addresses of its arguments."""
        function, implementation = self._implementation(number)
        if implementation is None:
            self.refuse_function(self.name_of(number))
        self.thread.uses_own_stream = function.name.endswith(("_ptsz", "_ptds"))
        places = memoryview(self.host.read(addresses, 8 * len(function.parameters))).cast("Q")
        arguments = [kind.read(at) for kind, at in zip(function.parameters, places, strict=True)]
        try:
            if implementation not in _CONTEXT_FREE:
                self.check_context()
            value = implementation(self, *arguments) or 0
        except CudaError as error:
            value = self.api.enums["cudaError"][error.name]
            if error.name != "cudaErrorNotReady":
                self.thread.last_error = value
            if not error.is_sticky:  # the fault has a finding of its own
                self._report_failure(function.name, error)
        if function.result:
            function.result.write(result, value)

    def check_context(self) -> None:
        if self.thread.is_host_function:
            raise CudaError("cudaErrorNotPermitted", "A host function must make no CUDA call.")
        self.context.check()

    def check_unsafe_call(self) -> None:
        """For a call that allocates, frees or waits, which a capture may forbid."""
        self.context.captures.check_unsafe_call(self.thread.capture_mode)

    def call_back(self, function: int, *arguments: int) -> None:
        """Run a program's host function, which on a GPU has a thread of its own."""
        number, waiting = threading.get_native_id(), self.thread
        self._threads[number] = _ThreadState(is_host_function=True)
        try:
            self.host.call_back(function, *arguments)
        finally:
            self._threads[number] = waiting

    def _report_failure(self, function: str, error: CudaError) -> None:
        line, text = self.context.locate(), self.api.error_strings[error.name]
        if function.startswith("__cudaLaunch"):
            said = f"the launch fails with {error.name} ({text}), so the kernel does not run"
        else:
            said = f"{_SUFFIX.sub('', function)} returns {error.name} ({text})"
        self.context.report(Finding("failed-call", f"{line}: {said}. {error.why}", line))

    def refusal(self, what: str) -> NeedsGpuError:
        return NeedsGpuError(f"The simulator does not have {what}.")

    def refuse_function(self, name: str) -> NoReturn:
        from helpers.simulator.cudart.libraries import refusal

        raise NeedsGpuError(refusal(name))

    def unfreed(self) -> list[Allocation]:
        """What the program has allocated, and has not freed."""
        every = self.context.memory.addresses.allocations
        live = (a for a in every if a.born and a.died is None and not a.is_registered)
        return sorted((a for a in live if a.address not in self.graph_memory), key=lambda a: a.born)

    def report(self, kind: str, problem: str, other: Line | None = None) -> None:
        line = self.context.locate()
        self.context.report(Finding(kind, f"{line}: {problem}", line, other))

    def text(self, text: str) -> int:
        """The address of a C string that lasts."""
        return self.host.keep(text.encode())

    def array(self, words: list[int]) -> int:
        """The address of a C array of handles that lasts."""
        return self.host.keep(struct.pack(f"{len(words)}Q", *words))

    def handle(self, thing: object) -> int:
        if id(thing) not in self._handles:
            self._handles[id(thing)] = number = next(self._numbers)
            self._objects[number] = thing
        return self._handles[id(thing)]

    def find(self, handle: int, kind: type[T], error: str = "cudaErrorInvalidResourceHandle") -> T:
        if not isinstance(found := self._objects.get(handle), kind):
            what = re.sub(r"(?<=.)([A-Z])", r" \1", kind.__name__).lower()
            raise CudaError(error, f"The {what} was never created, or has been destroyed.")
        return found

    def is_live(self, handle: int) -> bool:
        return handle in self._objects

    def enumerator(self, enum: str, value: int) -> str:
        if not (name := self.api.name_in(enum, value)):
            raise invalid(f"{value} is no {enum}.")
        return name

    def destroy(self, thing: object) -> None:
        del self._objects[self._handles.pop(id(thing))]

    def stream(self, handle: int | None) -> Stream:
        thread = self.thread
        if handle == _PER_THREAD_STREAM or (not handle and thread.uses_own_stream):
            thread.stream = thread.stream or self.context.create_stream()
            return thread.stream
        if not handle or handle == _LEGACY_STREAM:
            return self.context.default_stream
        return self.find(handle, Stream)
