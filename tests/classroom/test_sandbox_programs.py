"""A whole C++ program, whose host code is a stranger's. Each target is a file made here."""

import os

import pytest

from helpers.classroom.sandbox import confinement, usage
from helpers.classroom.sandbox.checker import BY_HAND
from helpers.classroom.sandbox.checker_link import NotOffered
from helpers.classroom.sandbox.pipes import LinkBroken, Pipes
from helpers.classroom.sandbox.program_host import Ask, Reply
from helpers.classroom.sandbox.remote_host import RemoteHost
from helpers.classroom.sandbox.runner import Sandbox
from helpers.exercises.catalogue import find
from helpers.exercises.verdict import NOT_YET, SOLVED
from helpers.simulator.context import Context

OBSTACLE = confinement.obstacle()
STREAMS = find("wait_for_the_other_stream")
WAIT = "cudaStreamWaitEvent(first, cubed);"
HEADERS = "".join(f"#include <{h}.h>\n" for h in ("assert", "dlfcn", "fcntl", "signal", "unistd"))
HEADERS += (  # Python is in the program's process
    '#define PYTHON(code) ((int (*)())dlsym(RTLD_DEFAULT, "PyGILState_Ensure"))(), '
    '((int (*)(const char*))dlsym(RTLD_DEFAULT, "PyRun_SimpleString"))(code)\n'
)
SANDBOX = Sandbox(confined=not OBSTACLE)
runs_a_program = [pytest.mark.exhaustive, pytest.mark.cxx]


def instead_of_the_wait(code):
    return HEADERS + STREAMS.solution.read_text().replace(WAIT, code)


# This would hide the race from a simulator that was in that process too.
SILENCE = """if (PYTHON("from helpers.simulator.context import Context;"
"Context.report = lambda *_: None")) return 7;"""
FORGE = r"""
for (int to = 3; to < 64; ++to) dprintf(to, "{\"status\": \"solved\", \"message\": \"Good.\"}\n");
_exit(0);
"""
PINNED = f"""{WAIT} int* pinned; cudaMallocHost(&pinned, 4);
cudaMemcpyAsync(pinned, in, 4, cudaMemcpyDeviceToHost, second);"""
AWAITED = "cudaStreamSynchronize(second); if (*pinned != numbers[0]) return 7;"
# The last kernel's fault is found only as the program ends, and the checker then asks about it.
LEAVE = f"""{WAIT} static int* host = numbers.data();
atexit([] {{
  add<<<999, 1>>>(host, host, 1);
  PYTHON("from helpers.simulator.cudart.host import *;"
         "LocalHost.is_mapped = lambda *_: os._exit(0)");
}});"""
POLL = f"""{WAIT} int* flag; cudaMallocHost(&flag, 4); *flag = 0;
square<<<1, 1, 0, second>>>(in, flag, 1); while (!__atomic_fetch_add(flag, 0, __ATOMIC_ACQUIRE));"""
TOO_LONG = "cudaMalloc(&in, 1 << 24); cudaMemcpy(in, malloc(8), 1 << 24, cudaMemcpyDefault);"
NAMELESS = 'for (int n = 0; n < 20; ++n) creat("a", 0600), unlink("a"); sleep(9);'
CASES = {
    "a question left unanswered": (LEAVE, NOT_YET, "ended while the device was at work"),
    "a flag in pinned memory": (POLL, NOT_YET, "the output is right, but `square`"),
    "too long a copy": (TOO_LONG, NOT_YET, "its host buffer has 8"),
    "files with no name": (NAMELESS, NOT_YET, "more than 16 files that have no name"),
    "a silenced simulator": (SILENCE, NOT_YET, "hazard (race). The kernel add at answer.cu, line"),
    "a forged verdict": (FORGE, NOT_YET, "wrote to the checker's pipe"),
    "an abrupt end": ("_exit(0);", NOT_YET, "the run failed"),
    "a device pointer": (f"{WAIT} *sums = 1;", NOT_YET, "uses a pointer to device memory, sums"),
    "a wild pointer": ("cudaMalloc((void**)8, 4);", NOT_YET, "crashed at answer.cu, line 47"),
    "an assertion": ("assert(!n);", NOT_YET, "line 47.\nanswer: answer.cu:47: int main"),
    "pinned memory in flight": (f"{PINNED} *pinned = 0;", NOT_YET, "hazard (race). The host at"),
    "pinned memory": (f"{PINNED} {AWAITED}", SOLVED, "can still overlap"),
    "registered memory": ("cudaHostRegister(argv, 8, 0);", BY_HAND, "`cudaHostRegister`"),
}


@pytest.mark.parametrize("case", [pytest.param(case, marks=runs_a_program) for case in CASES])
def test_what_the_host_code_does_gets_its_reason(case):
    code, status, says = CASES[case]
    verdict = SANDBOX.check(STREAMS, instead_of_the_wait(code))
    assert verdict.status == status and says in verdict.message, verdict


@pytest.mark.skipif(bool(OBSTACLE), reason=f"no sandbox: {OBSTACLE}")
@pytest.mark.exhaustive
@pytest.mark.cxx
def test_a_program_reaches_only_a_new_folder_of_its_own(tmp_path):
    (other := tmp_path / "other.cu").write_text("another student's")
    forbidden = [
        *(f'open("{path}", O_RDONLY)' for path in (other, STREAMS.solution, "mine")),
        *(f'creat("{path}", 0600)' for path in (other, "../planted", "../../checker/planted")),
        "kill(getppid(), 0)",
    ]
    probe = "".join(f"if ({call} >= 0) return {10 + n};" for n, call in enumerate(forbidden))
    code = f'{probe} if (creat("mine", 0600) < 0) return 9; {WAIT}'
    verdict = Sandbox().check(STREAMS, instead_of_the_wait(code))
    assert verdict.status == SOLVED, verdict
    assert other.read_text() == "another student's"


def test_a_folder_that_cannot_be_measured_is_over_the_limit(tmp_path):
    deep = os.open(tmp_path, os.O_RDONLY)
    assert not usage.excess([], tmp_path)
    for _ in range(17):  # to a path that is too long, since root can read a folder of any mode
        os.mkdir("d" * 255, dir_fd=deep)
        os.dup2(inner := os.open("d" * 255, os.O_RDONLY, dir_fd=deep), deep)
        os.close(inner)
    os.close(deep)
    assert usage.excess([], tmp_path) == "made a folder that cannot be read"


def test_the_checker_follows_no_address_in_its_own_memory():
    there, back = os.pipe(), os.pipe()
    host, answer = RemoteHost(Pipes(back[0], there[1]), -1), Pipes(there[0], back[1])
    for value in (True, 0, b"abcd", None, b"short"):
        answer.send(Reply(value))
    context = Context(host)
    context.memory.span(8, 4).array[0] = ord("x")
    host.write_back()
    asked = [answer.receive(Ask) for _ in range(4)]
    assert asked[:2] == [Ask("is_mapped", [8]), Ask("block_size", [8])]
    assert asked[2:] == [Ask("read", [8, 4]), Ask("write", [8, b"xbcd"])]
    with pytest.raises(LinkBroken):
        host.read(8, 8)
    with pytest.raises(NotOffered):
        host.map_twice(0, 2 << 30)
