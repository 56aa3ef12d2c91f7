"""An answer that is a whole CUDA C++ program: run it on the simulator, and read its log."""

from collections.abc import Iterable, Iterator

import numpy as np

from helpers.base.cache import cache_dir
from helpers.base.errors import DeviceError, how_it_ended
from helpers.compiler.source import Source
from helpers.exercises import hazards
from helpers.exercises.attempt import Attempt
from helpers.exercises.catalogue import Exercise
from helpers.exercises.program_log import ProgramLog
from helpers.exercises.verdict import ENDLESS_ADVICE
from helpers.runtime.arrays import HostArray
from helpers.simulator.cudart.captured import simulate
from helpers.simulator.cudart.job import Outcome

_MOST_THREADS_IN_A_BLOCK = 1024
_SHOWN_CHARACTERS = 400
_BAD_END = "It must reach the end of `main`, and return 0. Check each host pointer and index."
_ABRUPT_END = "Return from `main`. After `_exit` or `_Exit`, its launches cannot be checked."


class ProgramAttempt(Attempt):
    """The program gets integers as its arguments, and prints integers. It never runs on a GPU.

    Each run is a process, so a check should make few. `log` is that of the last run.
    """

    run_limit_s = 15  # by the wall clock, without the build
    log: ProgramLog

    def __init__(self, exercise: Exercise, answer: str, seed: int) -> None:
        super().__init__(exercise, answer, seed)
        self._source = Source(cache_dir() / "answer.cu", answer)

    def sizes(self, largest: int = 2000) -> Iterator[int]:
        """A random odd length that no single block covers, and then 1."""
        many = self.rng.integers(_MOST_THREADS_IN_A_BLOCK, largest) | 1
        return self.cases("n", [int(many), 1])

    def run(self, arguments: Iterable[int]) -> HostArray:
        """The integers that it prints. A hazard fails, as does an exit code other than 0."""
        try:
            outcome = self._simulate([str(argument) for argument in arguments])
        except DeviceError as error:
            raise self.failure(
                str(error).replace("answer.cu", "your program"), ENDLESS_ADVICE
            ) from None
        self._require_a_clean_end(outcome)
        self.log = outcome.value
        return self._printed_numbers(outcome.output)

    def _simulate(self, arguments: list[str]) -> Outcome:
        sources = [self._source]
        return simulate(sources, (), arguments, conclude=ProgramLog.of, limit_s=self.run_limit_s)

    def _require_a_clean_end(self, outcome: Outcome) -> None:
        if outcome.findings:
            finding = outcome.findings[0]
            message = f"the simulator found a hazard ({finding.kind}). {finding.message}"
            raise self.failure(message, hazards.program_advice(finding))
        if outcome.status or outcome.reason:
            ended = outcome.reason or f"The program {how_it_ended(outcome.status)}."
            printed = (outcome.errors or outcome.output).replace(f"{cache_dir()}/", "")
            last_words = printed.strip()[-_SHOWN_CHARACTERS:]
            advice = _ABRUPT_END if outcome.status == 0 else _BAD_END
            raise self.failure(f"the run failed. {ended}\n{last_words}".strip(), advice)

    def _printed_numbers(self, output: str) -> HostArray:
        numbers = []
        for word in output.split():
            try:
                numbers.append(np.int64(word))
            except (ValueError, OverflowError):
                message = f"your program printed `{word[:40]}`, where an integer should be."
                advice = "Print only the results. Send anything else to `stderr`."
                raise self.failure(message, advice) from None
        return np.array(numbers, np.int64)

    def expect_output(self, printed: HostArray, wanted: HostArray, advice: str) -> None:
        """Compare what `run` returned with the reference."""
        self.require(
            printed.size == wanted.size,
            f"your program should print {wanted.size:,} number{'s' * (wanted.size != 1)}, "
            f"and it printed {printed.size:,}.",
            "Print each result once, with a space or a new line after it.",
        )
        self.expect(printed, wanted, advice, name="output")

    def computes_on_the_device(self, loads: int) -> None:
        """The last run's kernels must load this many bytes, between an upload and a download."""
        log = self.log
        missing = {
            "launches no kernel": not log.launches,
            "uploads nothing": not log.uploads,
            "has no kernel that reads all the input": log.total("global_load_bytes") < loads,
            "downloads nothing": not log.downloads,
        }
        advice = "Upload with `cudaMemcpy`, compute in a kernel, and download with `cudaMemcpy`."
        for fault, is_found in missing.items():
            self.require(not is_found, f"the output is right, but your program {fault}.", advice)

    def copies_at_most(self, *, uploads: int, downloads: int, advice: str) -> None:
        """Limit the bytes that the last run copied in each direction."""
        for verb, copies, most in (
            ("uploads", self.log.uploads, uploads),
            ("downloads", self.log.downloads, downloads),
        ):
            message = f"the output is right, but your program {verb} {sum(copies):,} bytes"
            self.require(sum(copies) <= most, f"{message}, where {most:,} will do.", advice)

    def frees_everything(self) -> None:
        for line in self.log.never_freed:
            message = f"the output is right, but the memory from line {line} is never freed."
            raise self.failure(message, "Give each `cudaMalloc` its `cudaFree`.")
