"""The answer's side of a whole C++ program: its host code, in a new confined process for each run.

That process has no simulator. It passes each CUDA call to the checker, and reads and writes its own
memory when the checker asks.
"""

import os
import resource
import signal
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, cast

import msgspec

from helpers.classroom.sandbox import confinement
from helpers.classroom.sandbox.answer import AnswerRequest
from helpers.classroom.sandbox.pipes import LinkClosed, Pipes
from helpers.simulator import pages
from helpers.simulator.cudart.crashes import Backtrace
from helpers.simulator.cudart.host import Hooks, LocalHost
from helpers.simulator.cudart.job import MOST_PRINTED


class _Message(msgspec.Struct, tag=True):
    pass


class Run(_Message):
    """From the checker, as are Ask and Done."""

    libraries: dict[str, bytes]
    argv: list[str]
    limit_s: float


class Ask(_Message):
    """For a Reply, with the result of one of the Host's methods."""

    method: str
    arguments: list[int | bytes]


class Done(_Message):
    """The checker has dealt with what the program sent."""

    was_guard: bool = False


class Reply(_Message):
    value: bool | int | bytes | None


class Call(_Message):
    number: int
    addresses: int
    result: int
    thread: int


class Fault(_Message):
    """At a protected page, which may be a guard of the checker's."""

    address: int
    is_atomic: bool


class Tick(_Message):
    """Let the device get on. The host may be waiting with no call, for a flag in pinned memory."""


class Absent(_Message):
    function: bytes


class End(_Message):
    status: int
    crash: bytes  # a Backtrace, if it has crashed


class Exited(_Message):
    """The run's process is gone."""

    status: int
    output: bytes
    errors: bytes


FromProgram = Reply | Call | Fault | Tick | Absent | End | Exited


def _run(pipes: Pipes, run: Run, folder: Path) -> NoReturn:
    os.chdir(folder)
    os.environ.update(HOME=str(folder), TMPDIR=str(folder))
    for name, data in run.libraries.items():
        (folder / name).write_bytes(data)
    host, lock = LocalHost(folder), threading.RLock()

    def tell(message: _Message) -> Done:
        with lock:
            try:
                pipes.send(message)
                while isinstance(ask := pipes.receive(Ask | Done), Ask):
                    pipes.send(Reply(getattr(host, ask.method)(*ask.arguments)))
                return cast(Done, ask)
            except BaseException:  # it cannot be raised through the program's frames
                os._exit(1)

    def end(status: int, crash: Backtrace | None) -> None:
        tell(End(status, bytes(crash) if crash else b""))
        pages.libc.fflush(None)
        os._exit(0)

    def tick() -> None:
        while True:
            time.sleep(1)
            tell(Tick())

    threading.Thread(target=tick, daemon=True).start()
    hooks = Hooks(
        lambda number, given, result: tell(Call(number, given, result, threading.get_native_id())),
        lambda function: tell(Absent(function)),
        lambda address, is_atomic: tell(Fault(address, bool(is_atomic))).was_guard,
        end,
    )
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # which Python ignores
    signal.setitimer(signal.ITIMER_REAL, run.limit_s)
    raise OSError(host.run(folder, run.argv, hooks))


def _in_a_new_process(pipes: Pipes, run: Run, policy: confinement.Policy | None) -> Exited:
    """It can write only a new folder, so the next run finds nothing before it is confined."""
    folder = tempfile.mkdtemp()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        if not (child := os.fork()):
            try:
                for descriptor, file in enumerate((output, errors), 1):
                    os.dup2(file.fileno(), descriptor)
                confinement.lower_limit(resource.RLIMIT_FSIZE, MOST_PRINTED)
                confinement.confine(policy and msgspec.structs.replace(policy, scratch=folder))
                _run(pipes, run, Path(folder))
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return Exited(status, *(os.pread(f.fileno(), MOST_PRINTED, 0) for f in (output, errors)))


def main() -> None:
    """This process only forks, and runs nothing of the answer's."""
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=AnswerRequest)
    confinement.confine(None)
    pipes = Pipes(*request.pipes)
    with suppress(LinkClosed):
        while True:
            if isinstance(run := pipes.receive(Run | Ask | Done), Run):  # else, a dead run's
                pipes.send(_in_a_new_process(pipes, run, request.policy))
    os._exit(0)
