"""Run child processes, with a time limit, and leave none behind."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_running: dict[int, int] = {}  # the process that each thread is waiting for


def run(
    command: Sequence[str | Path],
    *,
    limit_s: float,
    cwd: Path | None = None,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run a command with no shell. Whatever it started ends with it, also on TimeoutExpired."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            _running[threading.get_ident()] = process.pid
            out, err = process.communicate(stdin, timeout=limit_s)
        finally:
            _stop_process_of(threading.get_ident())
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def _stop_process_of(thread: int) -> None:
    with contextlib.suppress(KeyError, ProcessLookupError):
        os.killpg(_running.pop(thread), signal.SIGKILL)


def run_concurrently(first: Callable[[], T], second: Callable[[], T]) -> tuple[T, T]:
    """Call both at once. If the first fails or is interrupted, the second's process is killed."""
    with ThreadPoolExecutor(1) as pool:
        thread, later = pool.submit(threading.get_ident).result(), pool.submit(second)
        try:
            return first(), later.result()
        finally:
            while wait([later], timeout=0.01).not_done:
                _stop_process_of(thread)
