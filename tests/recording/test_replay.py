import functools
import json

import numpy as np
import pytest

import helpers
from helpers.base.paths import notebooks_dir
from helpers.base.state import state
from helpers.recording import cells, fingerprint, programs, replay
from helpers.recording.fingerprint import format_1_fingerprint
from helpers.recording.store import (
    Recording,
    readable_recordings,
    recordings_dir,
    stale_recordings,
)
from helpers.timing.comparison import Comparison
from helpers.timing.origin import Origin

LESSON = """
import numpy as np
import helpers
FILE = "demo/k.cu"
FACTOR = 3
unrelated = 1

@helpers.on_gpu
def experiment(n, way="a"):
    print("ran", FILE)
    return {n: (FACTOR * n, np.arange(n, dtype=np.uint8))}
"""


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course of one lesson, recorded as if on a GPU and then left with none."""
    (tmp_path / "kernels/demo").mkdir(parents=True)
    recordings = tmp_path / "notebooks/recordings"
    recordings.mkdir(parents=True)
    (tmp_path / "kernels/demo/k.cu").write_text("__global__ void k(int* p) { *p = 1; }")
    monkeypatch.chdir(tmp_path)

    def define(text=LESSON):
        notebook = {"cells": [{"cell_type": "code", "source": text}]}
        (tmp_path / "notebooks/01_demo.ipynb").write_text(json.dumps(notebook))
        monkeypatch.setattr(state, "cells", [text])
        exec(text, names := {})
        return names["experiment"]

    with monkeypatch.context() as recording_time:
        recording_time.setattr(replay, "has_gpu", lambda: True)
        recording_time.setenv(replay.RECORD_INTO, str(recordings))
        define()(2)
    recording = Recording.read(recordings / "experiment.json")
    recording.notebook = "01_demo.ipynb"
    recording.write(recordings)
    monkeypatch.setattr(replay, "has_gpu", lambda: False)
    return define


def test_a_replay_gives_what_was_recorded_and_says_so(course, capsys):
    capsys.readouterr()
    ((key, (number, array)),) = course()(way="a", n=2).items()
    assert (key, number, array.tolist(), array.dtype) == (2, 6, [0, 1], np.uint8)
    printed = capsys.readouterr()
    assert printed.out == "ran demo/k.cu\n"
    assert "Replayed from a recording on" in printed.err and "OUT OF DATE" not in printed.err
    assert stale_recordings() == []


def test_nothing_is_interpolated(course):
    with pytest.raises(helpers.NeedsGpuError, match=r'(?s)not recorded.*n=2, way="a"'):
        course()(3)


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("FACTOR = 3", "FACTOR = 4", True),
        ("FACTOR * n", "FACTOR + n", True),
        ("*p = 1;", "", True),
        ("unrelated = 1", "unrelated = 2", False),
        ("FACTOR = 3", "FACTOR = (3)  # a comment", False),
        ("*p = 1;", "*p  =  1; /* a comment */", False),
    ],
)
def test_only_a_change_to_its_code_outdates_a_recording(course, tmp_path, capsys, old, new, stale):
    kernel = tmp_path / "kernels/demo/k.cu"
    kernel.write_text(kernel.read_text().replace(old, new))
    assert course(LESSON.replace(old, new))(2)[2][0] == 6
    assert ("OUT OF DATE" in capsys.readouterr().err) == stale
    assert stale_recordings() == ["experiment"] * stale


@pytest.mark.parametrize(("text", "words"), [("{", "damaged"), ('{"format": 99}', "format 99")])
def test_an_unreadable_recording_is_named(course, tmp_path, text, words):
    (tmp_path / "notebooks/recordings/experiment.json").write_text(text)
    with pytest.raises(ValueError, match=words):
        course()(2)
    assert stale_recordings() == ["experiment"]


def test_a_gpu_that_lacks_a_library_replays_and_says_why(course, monkeypatch, capsys):
    monkeypatch.setattr(replay, "has_gpu", lambda: True)
    lacking = LESSON.replace('print("ran", FILE)', 'raise helpers.UnavailableError("no EGL")')
    assert course(lacking)(2)[2][0] == 6
    assert "because no EGL" in capsys.readouterr().err


def test_a_replayed_comparison_carries_the_recordings_card():
    from helpers.recording.store import decode, encode

    live = Comparison({"a": [1.0, 2.0]}, "wall", Origin("mine", "13.0", "today"))
    recorded = Origin("theirs", "13.0", "then", replayed=True)
    again = decode(json.loads(json.dumps(encode(live))), recorded)
    assert (again.samples, again.clock, again.origin) == (live.samples, "wall", recorded)


def test_a_slice_holds_what_a_function_needs_and_no_more():
    notebook = [
        "n = 1\nn = n + 1\nother = 7\nx = 9",
        "%time pass",
        "table = {}\ntable['k'] = n\nprint(other)",
        "def helper(): return table['k'] * later\nlater = 10",
        "def f(n=n): return helper() + n + sum(x for x in [1])",
    ]
    script = cells.CodeSlice.of("f", notebook).script()
    exec(script, names := {})
    assert names["f"]() == 23
    assert "other" not in names and "x" not in names


def test_a_fingerprint_is_the_same_in_every_python():
    code = 'def f(a, *b, c=1):\n    "Doc."\n    return [f"{a:>{c}} x{b!r}" for _ in b]'
    assert format_1_fingerprint(cells.CodeSlice.of("f", [code]), []) == "bf42219fdd76c88a"


def record_again(monkeypatch, tmp_path, call):
    recordings = tmp_path / "notebooks/recordings"
    (recordings / "experiment.json").unlink()
    with monkeypatch.context() as recording_time:
        recording_time.setattr(replay, "has_gpu", lambda: True)
        recording_time.setenv(replay.RECORD_INTO, str(recordings))
        call()
    (path,) = recordings.iterdir()
    recording = Recording.read(path)
    recording.notebook = "01_demo.ipynb"
    recording.write(recordings)
    assert stale_recordings() == []


STEPS = """
from math import floor as whole
import numpy as np
import helpers
from helpers import xp
x = 2
x = x + 1
x = x * 5
letter = "k"
kernel = helpers.load(f"demo/{letter}.c{'u'}").get_function("k")

@helpers.on_gpu
def experiment():
    kernel((1,), (1,), (xp.zeros(1, np.int32),))
    return whole(x), helpers.compare is None
"""


@pytest.mark.parametrize(
    ("old", "new", "edited"),
    [
        ("import floor as", "import ceil as", "whole"),
        ("x = x + 1\nx = x * 5", "x = x * 5\nx = x + 1", "the order of the statements"),
        ("*p = 1;", "", "demo/k.cu"),
    ],
)
def test_the_guard_has_no_holes(course, monkeypatch, tmp_path, capsys, old, new, edited):
    record_again(monkeypatch, tmp_path, course(STEPS))
    kernel = tmp_path / "kernels/demo/k.cu"
    kernel.write_text(kernel.read_text().replace(old, new))
    assert course(STEPS.replace(old, new))() == (15, False)
    assert f"your edit to {edited} did not run" in capsys.readouterr().err
    assert stale_recordings() == ["experiment"]


def test_a_changed_timer_outdates_only_what_it_timed(course, monkeypatch, tmp_path):
    with monkeypatch.context() as later:
        later.setattr(fingerprint, "_timer_hash", lambda: "another")
        assert stale_recordings() == []
    record_again(monkeypatch, tmp_path, course(STEPS))
    monkeypatch.setattr(fingerprint, "_timer_hash", lambda: "another")
    assert stale_recordings() == ["experiment"]


def test_an_edit_and_its_undo_show_without_defining_the_function_again(course, capsys):
    experiment = course()
    for cell, stale in [("FACTOR = 4", True), ("FACTOR = 3", False)]:
        state.cells.append(cell)
        experiment(2)
        said = capsys.readouterr().err
        assert ("your edit to FACTOR did not run" in said) == stale
        assert ("Reset lesson in lesson 01" in said) == stale and "cuda-course" not in said


def test_asking_a_replay_for_what_an_edit_added_says_that_the_edit_did_not_run(course):
    experiment = course(LESSON.replace("return {", "return {'mine': 0, "))
    with pytest.raises(helpers.NeedsGpuError, match=r"(?s)did not run.*needs a GPU.*'mine'"):
        helpers.explore(lambda way: experiment(2)[way], way=["mine"])


def test_a_format_1_recording_still_replays(course, tmp_path, capsys):
    (tmp_path / "notebooks/recordings/experiment.json").write_text(
        '{"format": 1, "name": "experiment", "fingerprint": "a50684841d4fea0b", "card": "H200", '
        '"cuda": "13.0", "date": "2026-12-01", "notebook": "01_demo.ipynb", "files": [], '
        '"calls": {"n=2, way=\\"a\\"": {"printed": "", "value": {"tuple": [6]}}}}'
    )
    assert course()(2) == (6,) and stale_recordings() == []
    assert "OUT OF DATE" not in capsys.readouterr().err
    assert course(LESSON.replace("FACTOR = 3", "FACTOR = 4"))(2) == (6,)
    assert "OUT OF DATE" in capsys.readouterr().err


@pytest.mark.cxx
@pytest.mark.exhaustive
def test_a_program_runs_on_the_simulator_or_says_that_it_did_not_run(
    course, monkeypatch, tmp_path, capsys
):
    program = tmp_path / "kernels/demo/main.cu"
    program.write_text("#include <cstdio>\nint main(int, char** words) { puts(words[1]); }")
    monkeypatch.setattr(programs, "require_gpu", lambda what: None)

    def run():
        capsys.readouterr()
        helpers.run_program("demo/main.cu", args=["a b"])
        return capsys.readouterr()

    monkeypatch.setattr(programs, "has_gpu", lambda: replay.has_gpu())
    record_again(monkeypatch, tmp_path, run)

    def run_with_no_compiler():
        with monkeypatch.context() as no_compiler:
            no_compiler.setenv("PATH", "")
            no_compiler.delenv("CXX", raising=False)
            return run()

    replayed, live = run_with_no_compiler(), run()
    assert replayed.out == live.out == "$ nvcc demo/main.cu && ./a.out 'a b'\na b\n"
    assert "because it cannot run here. No C++ compiler" in replayed.err and not live.err
    program.write_text('#include <cstdio>\nint main() { puts("mine"); cudaFree(stdout); }')
    said = run_with_no_compiler()
    assert "$ nvcc" not in said.out and "demo/main.cu did not run" in said.out
    assert "your edit to demo/main.cu did not run" in said.err
    said = run()
    assert said.out == "$ nvcc demo/main.cu && ./a.out 'a b'\nmine\n"
    assert said.err.startswith("Run live on the simulator")
    assert "failed-call at main.cu, line 2" in said.err
    assert "run: cuda-course run demo/main.cu -- 'a b'" in said.err


@pytest.mark.parametrize("n", [2, 3], ids=["recorded", "not recorded"])
def test_cells_that_have_not_run_are_no_edit(course, capsys, n):
    experiment = course("import helpers\n" + LESSON[LESSON.index("@") :])
    with pytest.raises(NameError, match="experiment needs FACTOR, FILE, np, which") as raised:
        experiment(n)
    assert raised.value.name == "FACTOR" and "OUT OF DATE" not in capsys.readouterr().err


def test_a_fresh_process_says_so_too(course, monkeypatch):
    monkeypatch.setattr(replay, "has_gpu", lambda: True)
    alone = LESSON.replace('FILE = "demo/k.cu"', "").replace("on_gpu", "on_gpu(fresh_process=True)")
    with pytest.raises(NameError, match="experiment needs FILE, which"):
        course(alone)(2)


@pytest.mark.exhaustive
def test_no_skipped_cell_of_any_lesson_passes_for_an_edit(monkeypatch):
    """It would if it only changed what an earlier cell had defined."""
    monkeypatch.setattr(cells, "_names", functools.cache(cells._names))  # the same nodes each time
    functions = [r for r in readable_recordings(recordings_dir()) if not r.files]
    assert functions
    for recording in functions:
        lesson = cells.code_cells(notebooks_dir() / recording.notebook)
        at = next(i for i, cell in enumerate(lesson) if f"def {recording.name}(" in cell)
        for i in range(at):
            for run in (lesson[:i], lesson[:i] + lesson[i + 1 : at]):
                run = ["import helpers", *run, lesson[at]]
                code = cells.CodeSlice.of(recording.name, run)
                bound = {n for s in cells.statements(run) for n in cells._names(s)[0]}
                # A statement that reads an undefined name fails in its own cell.
                lacking = {n for s in code.body for n in cells._names(s)[1]} - bound
                assert any(map(recording.needed, lacking)) or not recording.edits(code), (
                    recording.name,
                    lesson[i],
                )


TIMED = """
import helpers
from helpers.timing.comparison import Comparison
from helpers.timing.origin import Origin
kernel = helpers.load("demo/k.cu").get_function("k")

@helpers.on_gpu
def experiment():
    kernel((1,), (1,), (helpers.xp.zeros(1, "i4"),))
    return {"times": Comparison({"k": [1.0] * 7}, "wall", Origin.here())}
"""


@pytest.mark.parametrize(
    ("live", "held", "words"),
    [(False, False, "recorded"), (False, True, "recorded"), (True, True, "measured")],
    ids=["replayed in the explorer", "replayed above it", "measured above it"],
)
def test_an_explorer_says_once_that_its_timings_are_older_than_an_edit(
    course, monkeypatch, tmp_path, live, held, words
):
    record_again(monkeypatch, tmp_path, experiment := course(TIMED))
    monkeypatch.setattr(replay, "has_gpu", lambda: live)
    above, pictures = experiment(), []

    def draw(n):
        pictures.append(helpers.plot((above if held else experiment())["times"], str(n)))
        return pictures[-1]

    explorer, file = helpers.explore(draw, n=[1, 2]), tmp_path / "kernels/demo/k.cu"
    text = file.read_text()
    for n, now, stale in [(2, f"// a comment\n{text}", 0), (1, text.replace("1", "2"), 1)]:
        file.write_text(now)
        explorer.choose(n=n)
        page = explorer.output.value + pictures[-1].figure.get_supxlabel()
        assert page.count("OUT OF DATE") == stale and "did not run" not in page
        assert page.count(f"timings were {words} before your edit to demo/k.cu") == stale
        assert ("earlier version" in pictures[-1].figure.get_supxlabel()) == stale
