"""Build whole CUDA C++ programs, and run them on the GPU or the simulator, or replay them."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from helpers.base.errors import ArgumentValueError, DeviceError, UnavailableError, how_it_ended
from helpers.base.state import state
from helpers.compiler.program import build_program
from helpers.compiler.source import Source, read
from helpers.recording.replay import GpuCall, Replay
from helpers.runtime.child import run_child
from helpers.runtime.device import device, has_gpu, require_gpu, storing_outputs
from helpers.simulator.report import in_words, lines_of
from helpers.timing.origin import Origin, announce

if TYPE_CHECKING:
    from helpers.simulator.cudart.job import Outcome


def _sources(names: Sequence[str | os.PathLike[str]]) -> list[Source]:
    if not names:
        raise ArgumentValueError("A program needs the name of a .cu file.")
    return [read(name) for name in names]


def program_output(
    *names: str | os.PathLike[str], options: Sequence[str] = (), args: Sequence[object] = ()
) -> str:
    """Build a program, run it on the GPU, and return what it prints. For @on_gpu functions."""
    require_gpu("Running a program (outside a recorded @helpers.on_gpu function)")
    sources = _sources(names)
    program = build_program(sources, device().arch, options)
    if state.sources_run is not None:
        state.sources_run.update(file for source in sources for file in source.with_headers())
    return run_child(sources[0].name, [program.executable, *map(str, args)])


def run_program(
    *names: str | os.PathLike[str], options: Sequence[str] = (), args: Sequence[object] = ()
) -> None:
    """Build a CUDA C++ program with nvcc, run it, and print what both have to say."""
    sources = _sources(names)
    files = [source.name for source in sources]

    def run() -> str:
        print(program_output(*names, options=options, args=args), end="")
        return warnings  # for a replay on a machine that cannot build it

    name = "_".join(re.sub(r"\W", "_", file.removesuffix(".cu")) for file in files)
    words = shlex.join(map(str, args))
    key = " ".join([*options, *(("--", words) if args else ())])
    command = " ".join(["$ nvcc", *options, *files, "&& ./a.out", words]).rstrip()
    warnings, unbuilt = "", None
    try:
        # Stored outputs are a GPU's, so `refresh` replays.
        if not (has_gpu() or storing_outputs() or state.in_gpu_call):
            return _run_simulated(command, sources, options, [*map(str, args)])
        warnings = build_program(sources, device().arch, options).warnings
    except UnavailableError as error:
        unbuilt = error

    def introduce(replay: Replay | None) -> None:
        heading = command
        if replay and replay[1].edited:
            heading = f"Your version of {files[0]} did not run. The recorded version printed this:"
        print(heading)
        if said := replay[0].value if replay and unbuilt else warnings:
            print(said)

    GpuCall(name, key, run, files=files).result(unbuilt, introduce)


def _simulated(sources: Sequence[Source], options: Sequence[str], args: Sequence[str]) -> "Outcome":
    from helpers.simulator.cudart.captured import simulate

    outcome = simulate(sources, options, args)
    if outcome.status:
        last_words = (outcome.output + outcome.errors).strip().splitlines()[-12:]
        ended = outcome.reason or f"{sources[0].name} {how_it_ended(outcome.status)}."
        raise DeviceError("\n".join([ended, *last_words, *map(in_words, outcome.findings)]))
    return outcome


def _run_simulated(
    command: str, sources: Sequence[Source], options: Sequence[str], args: Sequence[str]
) -> None:
    """It prints what it would on a GPU. Only the label tells of hazards."""
    outcome, hazards = _simulated(sources, options, args), ""
    print(*filter(None, [command, outcome.warnings]), outcome.output, sep="\n", end="")
    if outcome.findings:
        found = ", ".join(f"{f.kind} at {lines_of(f)[0]}" for f in outcome.findings[:3])
        words = [*(source.name for source in sources), *options, *["--"] * bool(args), *args]
        hazards = f"It found: {found}. For more, run: cuda-course run {shlex.join(words)}"
    announce(replace(Origin.here(), card="the simulator", hazards=hazards))


def run_cell(source: Source, options: Sequence[str], args: Sequence[str]) -> None:
    """Run a `%%cuda` cell that has a main(). The simulator also says what it has found."""
    if has_gpu():
        program = build_program([source], device().arch, options)
        output, said = run_child(source.name, [program.executable, *args]), [program.warnings]
    else:
        outcome = _simulated([source], options, args)
        output, said = outcome.output, [outcome.warnings, outcome.errors.rstrip()]
        said += [*map(in_words, outcome.findings), *(f"Note: {n}" for n in outcome.value["notes"])]
    print(output, end="")
    for text in filter(None, said):
        print(text, file=sys.stderr)
