"""Answers that are whole programs, where they cannot run or do not end well."""

import pytest

from helpers.exercises import child
from helpers.exercises.catalogue import find
from helpers.exercises.program import ProgramAttempt
from helpers.exercises.verdict import ENDLESS_ADVICE, NOT_CHECKED, NOT_YET, NotYet

EXERCISE = find("a_whole_program")
ENDINGS = """#include <cstdio>
int main(int, char** argv) {
  switch (*argv[1]) {
    case '0': return std::fputs("out of luck", stderr), 3;
    case '1': return *(volatile int*)nullptr;
    case '2': return std::puts("1 2 done"), 0;
    case '3': return std::puts("99999999999999999999"), 0;
    case '4': for (;;) std::printf("%4000d", 0);
    case '5': _Exit(0);
  }
}
"""


def test_without_a_host_compiler_the_answer_is_not_blamed(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    verdict, _ = child.judge(EXERCISE, EXERCISE.solution.read_text(), 0)
    assert verdict.status == NOT_CHECKED and "install g++" in verdict.message


@pytest.mark.cxx
@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("ending", "says", "advises"),
    [
        (0, "out of luck", "return 0"),
        (1, "line 5", "host pointer"),
        (2, "printed `done`", "stderr"),
        (3, "printed `99999999999999999999`", "stderr"),
        (4, "printed more than 16 MiB", ENDLESS_ADVICE),
        (5, "exited with 0", "After `_exit` or `_Exit`"),
    ],
)
def test_a_bad_ending_is_named(ending, says, advises):
    with pytest.raises(NotYet) as failure:
        ProgramAttempt(EXERCISE, ENDINGS, 0).run([ending])
    verdict = failure.value.verdict
    assert verdict.status == NOT_YET and says in verdict.message and advises in verdict.advice
