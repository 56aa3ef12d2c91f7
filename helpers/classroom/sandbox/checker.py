"""The process that holds a check and writes its verdict. No code of the answer's runs in it."""

import ctypes
import os
import secrets
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from helpers.classroom.sandbox import confinement
from helpers.classroom.sandbox.checker_link import CheckerLink, NotOffered
from helpers.classroom.sandbox.pipes import LinkBroken, LinkClosed, Pipes
from helpers.exercises import catalogue, child
from helpers.exercises.catalogue import Exercise
from helpers.exercises.verdict import NEEDS_GPU, NOT_YET, Verdict

ANSWER_ENDED = 99  # this process's exit code, when the answer's process has ended first
BY_HAND = "to mark by hand"  # a status
# What the Python attempt runs in place of the answer. It defines the answer's names, as proxies.
_STAND_IN = "globals().update(__import__('sys').modules['answer_process'].run(__import__))"


class CheckerRequest(msgspec.Struct):
    """What this process is sent when it starts."""

    policy: confinement.Policy | None
    folder: str
    answer: str
    verdicts: int  # a file descriptor that the answer's process does not have
    pipes: tuple[int, int] | None  # to the answer's process, unless the answer is only kernels
    shared: int  # for a whole program, a file in memory that the answer's process has too


def _judge(exercise: Exercise, request: CheckerRequest) -> Verdict:
    answer = request.answer
    kind: Callable[[Exercise, str, int], Any] | None = None
    if request.pipes and exercise.program:
        from helpers.classroom.sandbox.program import RemoteProgramAttempt
        from helpers.classroom.sandbox.remote_host import RemoteHost

        kind = partial(RemoteProgramAttempt, RemoteHost(Pipes(*request.pipes), request.shared))
    elif request.pipes:
        link = CheckerLink(request.pipes, str(exercise.folder.parent))
        if exercise.starter.suffix == ".cl":
            from helpers.classroom.sandbox.opencl import RemoteOpenclAttempt

            kind = partial(RemoteOpenclAttempt, link)
        else:
            sys.modules["answer_process"] = module = ModuleType("answer_process")
            vars(module)["run"], answer = partial(link.run_python, answer), _STAND_IN
    try:
        verdict = child.judge(exercise, answer, secrets.randbits(64), kind)[0]
    except NotOffered as refusal:
        return Verdict(BY_HAND, f"It uses {refusal}, which the sandbox does not offer.")
    except LinkBroken:
        message = "Your code wrote to the checker's pipe, or sent it more than 64 MiB at once."
        return Verdict(NOT_YET, message, "Use only what the task gives you.")
    except LinkClosed:
        os._exit(ANSWER_ENDED)
    return Verdict(BY_HAND, verdict.message) if verdict.status == NEEDS_GPU else verdict


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=CheckerRequest)
    exercise = catalogue.read(Path(request.folder))  # now, since it holds sample answers
    sys.path.append(str(exercise.folder.parent))  # for what a lesson's checks share
    confinement.confine(request.policy)
    verdict = _judge(exercise, request)
    ctypes.CDLL(None).fflush(None)
    os.write(request.verdicts, msgspec.json.encode(verdict) + b"\n")
    os._exit(0)
