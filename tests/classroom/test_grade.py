"""`cuda-course grade`, and `check` on a notebook, as an instructor uses them."""

import csv
import io
import json
import os
import pwd
import shutil
import zipfile
from types import SimpleNamespace

import pytest

from helpers.base.paths import ORIGINAL
from helpers.classroom.grading import submissions
from helpers.classroom.sandbox import confinement
from helpers.classroom.sandbox.runner import Sandbox
from helpers.cli import main
from helpers.exercises import progress, runner
from helpers.exercises.catalogue import find
from helpers.exercises.verdict import NOT_YET, SOLVED, Verdict

FIRST, SECOND = find("one_thread_each"), find("one_thread_a_pixel")
RIGHT = f"%%exercise {FIRST.name}\n{FIRST.solution.read_text()}"
WRONG = RIGHT.replace("a[i] + b[i]", "a[i] - b[i]")
STARTER = f"%%exercise {FIRST.name}\n{FIRST.starter.read_text()}"


def notebook(*sources):
    """Its outputs claim that every answer is right."""
    claim = [{"output_type": "stream", "name": "stdout", "text": "solved"}]
    cells = [{"cell_type": "code", "source": source, "outputs": claim} for source in sources]
    return json.dumps({"cells": cells}).encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


def put(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)


@pytest.fixture
def course(tmp_path, monkeypatch):
    """The instructor's copy, with lesson 00's exercises. It is the working folder."""
    root = tmp_path / "my course"
    shutil.copytree(ORIGINAL / "kernels/start", root / "kernels/start")
    (root / "notebooks/recordings").mkdir(parents=True)
    monkeypatch.chdir(root)
    monkeypatch.setattr("helpers.classroom.grading.verdicts.cache_dir", lambda: tmp_path / "cache")
    monkeypatch.setattr("helpers.classroom.grading.reports.cache_dir", lambda: tmp_path / "cache")
    monkeypatch.delenv(progress.VARIABLE)
    return root


@pytest.fixture
def checked(monkeypatch):
    """Stands in for both checkers, and lists the answers that they were given."""
    answers = []

    def check(exercise, answer):
        answers.append(answer)
        if exercise.solution.read_text().strip() in answer:
            return Verdict(SOLVED, "Right.")
        return Verdict(NOT_YET, f"With n = {len(answer)}, `sum` is wrong in {len(answer)} places.")

    monkeypatch.setattr(Sandbox, "check", lambda _, *args: check(*args))
    monkeypatch.setattr(runner, "check", check)
    monkeypatch.setattr(confinement, "obstacle", lambda: "")
    return answers


def grade(*words, status=0):
    assert main(["grade", *map(str, words), "--csv", "marks.csv"]) == status
    with open("marks.csv", encoding="utf-8", newline="") as file:
        return {row.pop("student"): row for row in csv.DictReader(file)}


def totals(*words):
    return {student: float(row["total"]) for student, row in grade(*words).items()}


def test_a_class_is_marked_by_the_real_checks(course, capsys):
    picture = f"%%exercise {SECOND.name}\n{SECOND.solution.read_text()}"
    work = {
        "in/ada/00.ipynb": b"\xef\xbb\xbf" + notebook(f"// Ada\n{RIGHT}".replace("\n", "\r\n")),
        "in/bob.ipynb": notebook(STARTER, picture.replace("height - 1 - y", "y") + "// <script>"),
        "in/cy/progress.json": b'{"version": 1, "solved": {"one_thread_each": "2026-01-01"}}',
    }
    put(course, work)
    assert grade("in", *["--trust"] * bool(confinement.obstacle())) == {
        "ada": {FIRST.name: "1", SECOND.name: "0", "total": "1"},
        "bob": {FIRST.name: "0", SECOND.name: "0", "total": "0"},
        "cy": {FIRST.name: "0", SECOND.name: "0", "total": "0"},
    }
    page = (course / "marks-feedback/bob.html").read_text()
    assert "is wrong in" in page and page.count("<img") == 3 and "<script" not in page
    assert f"{SECOND.name}: failed by 1 of 1; 2 did not try" in capsys.readouterr().out
    assert not (course / "progress.json").exists() and not (course / "answers").exists()


@pytest.mark.exhaustive
@pytest.mark.cxx
def test_a_whole_program_is_marked_unless_it_uses_what_is_not_offered(course, capsys):
    name = "mistakes/exercises/a_whole_program"
    folder = shutil.copytree(ORIGINAL / "kernels" / name, course / "kernels" / name)
    answer = f"%%exercise {folder.name}\n{(folder / 'solution.cu').read_text()}"
    pinning = answer.replace("cudaFree(in);", "cudaHostRegister(result, 4, 0);")
    put(course, {"in/ada.ipynb": notebook(answer), "in/bob.ipynb": notebook(pinning)})
    assert totals("in", "--trust") == {"ada": 1, "bob": 0}
    assert f"bob: {folder.name}: to mark by hand" in (said := capsys.readouterr().out)
    assert "Failed most" not in said
    assert "count_digits" in (course / "marks-feedback/bob.html").read_text()


SHAPES = {
    "Canvas": (
        {
            "lovelaceada_101_9001_00_start_here-1.ipynb": notebook(RIGHT),
            "lovelaceada_101_9002_notes.pdf": b"",
            "smithjo_LATE_102_9003_work.zip": zipped({"notebooks/00.ipynb": notebook(RIGHT)}),
            "smithjo_103_9004_00_start_here.ipynb": notebook(WRONG),
            "wuli_104_9005_essay.docx": b"",
        },
        {"lovelaceada": 1, "smithjo (102)": 1, "smithjo (103)": 0, "wuli": 0},
    ),
    "Moodle": (
        {
            "Zoë O'Neil_71_assignsubmission_file_/00_start_here.ipynb": notebook(RIGHT),
            "Zoë O'Neil_71_assignsubmission_onlinetext_/onlinetext.html": b"",
            "Li Wu_72_assignsubmission_file/all.zip": zipped({"a/00.ipynb": notebook(WRONG)}),
            "Jo Smith_73_assignsubmission_file_00_start_here.ipynb": notebook(RIGHT),
        },
        {"Jo Smith": 1, "Li Wu": 0, "Zoë O'Neil": 1},
    ),
    "a zipped folder": (
        {
            "week 1/ada/notebooks/00.ipynb": notebook(RIGHT),
            "week 1/ada/notebooks/.ipynb_checkpoints/00.ipynb": notebook(WRONG),
            "week 1/ada/set-aside/1/notebooks/00.ipynb": notebook(WRONG),
            "week 1\\bob.ipynb": notebook(WRONG),
            "__MACOSX/week 1/._bob.ipynb": b"junk",
        },
        {"ada": 1, "bob": 0},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_student_is_found_in_a_platforms_zip(shape, course, checked):
    files, wanted = SHAPES[shape]
    put(course, {"in.zip": zipped(files)})
    assert totals("in.zip") == wanted
    if shape != "a zipped folder":
        put(course / "unzipped", files)
        assert totals("unzipped") == wanted


def test_a_bad_file_costs_only_itself(course, checked, capsys, monkeypatch):
    monkeypatch.setitem(submissions._LARGEST, ".ipynb", 1 << 20)
    nested = zipped({"b.zip": zipped({"c.zip": zipped({"00.ipynb": notebook(RIGHT)})})})
    work = {
        "ada/00.ipynb": notebook(RIGHT, "%%exercise no_such\n", f"x = 1\n{WRONG}"),
        "ada/01.ipynb": notebook(RIGHT)[:-9],
        "bomb.zip": zipped({"big.ipynb": b" " * (2 << 20), "../../00.ipynb": notebook(RIGHT)}),
        "cut.zip": zipped({"00.ipynb": notebook(RIGHT)})[:-30],
        "deep.ipynb": b"[" * 100_000,
        "long.ipynb": notebook(RIGHT + "//" * 60_000),
        "nested.zip": nested,
    }
    put(course / "in", work)
    (course / "in/link.ipynb").symlink_to("ada/00.ipynb")
    (course / "in/linked").symlink_to("ada")
    (course / "in/empty").mkdir()
    os.mkfifo(course / "in/pipe.ipynb")
    marks = totals("in")
    assert len(marks) == 10 and [name for name in marks if marks[name]] == ["ada", "bomb"]
    said = capsys.readouterr().out
    for reason in (
        "ada/01.ipynb is damaged",
        "answers `no_such`",
        "cell 3 does not start with",
        "bomb.zip/big.ipynb is larger than 1 MiB",
        "cut.zip is damaged",
        "deep.ipynb is damaged",
        "longer than 100,000",
        "c.zip is a zip inside",
        "link.ipynb is a link",
        "linked is a link",
        "empty: There is no notebook",
        "pipe.ipynb is a link or no plain file",
    ):
        assert reason in said


def test_two_answers_are_reported_and_only_best_chooses(course, checked, capsys):
    work = {
        "both.ipynb": notebook(RIGHT, f"{RIGHT}// again"),
        "mixed.ipynb": notebook(WRONG, RIGHT),
        "same.ipynb": notebook(STARTER, RIGHT, f"{RIGHT}\n\n"),
    }
    put(course / "in", work)
    assert totals("in") == {"both": 1, "mixed": 0, "same": 1}
    said = capsys.readouterr().out
    assert f"mixed: {FIRST.name}: There are 2 different answers; 1 solved it." in said
    assert "both:" in said and "same:" not in said
    assert totals("in", "--best")["mixed"] == 1


def test_a_second_run_checks_only_what_changed(course, checked, capsys):
    put(course / "in", {f"s{n}.ipynb": notebook(WRONG + "/" * n**3) for n in (2, 3)})
    put(course / "in", {"a.ipynb": notebook(RIGHT), "b.ipynb": notebook(RIGHT)})
    folder = course / "kernels/start/exercises" / FIRST.name

    def checks(*words):
        checked.clear()
        return totals("in", *words)["a"], len(checked)

    assert checks() == (1, 3)
    assert "2 like: `sum` is wrong in" in capsys.readouterr().out
    (folder / "exercise.toml").write_text("points = 2.5\n" + (folder / "exercise.toml").read_text())
    assert checks() == (2.5, 0)
    put(course / "in", {"b.ipynb": notebook(f"{RIGHT}// new")})
    assert checks() == (2.5, 1)
    (folder / "check.py").write_text((folder / "check.py").read_text() + "\n")
    assert checks() == checks("--again") == (2.5, 4)


def test_a_check_that_fails_its_own_solution_blames_nobody(course, checked, capsys, monkeypatch):
    put(course, {"in/ada.ipynb": notebook(RIGHT)})
    with monkeypatch.context() as broken:
        broken.setattr(Sandbox, "check", lambda *_: Verdict(NOT_YET, "No compiler."))
        grade("in", status=1)
    assert "even its solution fails here: No compiler." in capsys.readouterr().err
    assert totals("in") == {"ada": 1}


def test_names_stay_text_and_a_table_edited_by_hand_is_kept(course, checked, capsys):
    names = ["=1+1", "007", "<b>\x1b[2J", "a;=B1", "A;=b1"]
    put(course / "in", {f"{name}.ipynb": b"" for name in names})
    assert set(totals("in")) == {"'=1+1", "'007", "'<b>\\x1b[2J", "a;'=B1", "A;'=b1"}
    assert "\x1b" not in capsys.readouterr().out
    pages = list((course / "marks-feedback").iterdir())
    assert len({page.name.lower() for page in pages}) == 5
    assert not any("<b>\\" in page.read_text() for page in pages)
    assert list(grade("in", "--exercises", "0.2")["'007"]) == [SECOND.name, "total"]
    assert not list(course.glob("marks.before*"))
    (course / "marks.csv").write_text("by hand")
    grade("in", "--lessons", "0")
    assert (course / "marks.before-1.csv").read_text() == "by hand"


def test_the_hubs_accounts_are_read_from_their_homes(course, checked, monkeypatch, tmp_path):
    homes = {name: SimpleNamespace(pw_uid=os.geteuid(), pw_dir=tmp_path / name) for name in "ab"}
    monkeypatch.setattr(pwd, "getpwnam", homes.__getitem__)
    put(tmp_path, {"a/cuda-course/notebooks/00.ipynb": notebook(RIGHT), "class.txt": b"a\nb\nc"})
    assert totals("--roster", tmp_path / "class.txt") == {"a": 1, "b": 0, "c": 0}


def test_with_no_sandbox_it_refuses_unless_told_to_trust(course, checked, monkeypatch, capsys):
    monkeypatch.setattr(confinement, "obstacle", lambda: "it needs Landlock")
    put(course, {"in/ada.ipynb": notebook(RIGHT)})
    assert main(["grade", "in", "--csv", "marks.csv"]) == 2
    assert "needs Landlock" in capsys.readouterr().err and not checked
    assert totals("in", "--trust") == {"ada": 1}


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("missing --csv m.csv", "no folder or zip"),
        ("in/ada.txt --csv m.csv", "no zip"),
        ("in --csv m.csv", "has no folder, notebook or zip"),
        ("in --csv in", "is a folder"),
        ("in --csv in/ada.txt/m.csv", "cannot be written"),
        ("in --csv m.csv --lessons 77", "No lesson '77'"),
        ("in --csv m.csv --exercises one_thread", "Did you mean"),
        ("in --csv m.csv --jobs 0", "1 or more"),
    ],
)
def test_a_wrong_call_names_its_cause(words, says, course, checked, capsys):
    put(course, {"in/ada.txt": b"text"})
    assert main(["grade", *words.split()]) == 2
    assert says in capsys.readouterr().err


def test_check_takes_a_notebook_and_records_only_the_learners_own(course, checked, capsys):
    work = {"in/ada.ipynb": notebook(RIGHT), "in/ada.cu": FIRST.solution.read_bytes()}
    put(course, {**work, "notebooks/00.ipynb": notebook(STARTER, RIGHT), "bad.ipynb": b"{"})
    for words in (["in/ada.ipynb"], [FIRST.name, "in/ada.ipynb"], [FIRST.name, "in/ada.cu"]):
        assert main(["check", *words]) == 0
        assert "No progress is recorded" in capsys.readouterr().err
    assert not (course / "progress.json").exists() and not (course / "answers").exists()
    assert main(["check", SECOND.name, "in/ada.ipynb"]) == main(["check", "bad.ipynb"]) == 2
    assert main(["check", "notebooks/00.ipynb"]) == 1
    assert f"{FIRST.name} (cell 2): solved" in capsys.readouterr().out
    assert FIRST.name in progress.read_solved()[0]
