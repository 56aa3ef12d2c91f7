"""Whose file is whose, in each shape of name and layout that Canvas and Moodle export."""

import io
import zipfile
from pathlib import Path

import pytest

from helpers.classroom.grading.submissions import handed_in
from tests.classroom.test_grade import notebook, put, zipped

# Each student's files. All the names are made up.
CLASSES = {
    "Canvas": {
        "lovelaceada": [
            "lovelaceada_101_9001_10_shared_memory-1.ipynb",
            "lovelaceada_101_9002_hw1_question_1_2_b.ipynb",
            "lovelaceada_101_9003_Jo_7_assignsubmission_file.ipynb",
            "lovelaceada_101_9004_Makefile",
        ],
        "smithjo (102)": ["smithjo_LATE_102_9005_a.ipynb", "smithjo_LATE_102_9006_b.ipynb"],
        "smithjo (103)": ["smithjo_103_9007_2026_10_01 (2).ipynb"],
        "de_vrieskim": ["de_vrieskim_104_9008_a.ipynb", "de_vrieskim_104_9009_b.ipynb"],
        "शर्मारवि": ["शर्मारवि_105_9010_a.ipynb"],
        "231000": ["231000_106_9011_231000.ipynb"],
        "107": ["_107_9012_a.ipynb", "_107_9013_b.ipynb"],
        "108": ["_LATE_108_9014_a.ipynb"],
        "wuli": ["wuli_109_text.html"],
        "wumei": ["wumei_LATE_110_link.html"],
    },
    "Canvas, groups": {
        "group1": ["group1_101_9001_a.ipynb"],
        "team_01": ["team_01_102_9002_a.ipynb", "team_01_102_9003_b.ipynb"],
        "team (2)": ["team_2_103_9004_a.ipynb", "team_2_103_9005_b.ipynb"],
        "team (3)": ["team_3_104_9006_a.ipynb"],
        "team_4": ["team_4_LATE_105_9007_a.ipynb", "team_4_LATE_105_9008_b.ipynb"],
    },
    "Canvas, anonymous": {
        "anon_aB3xY": ["anon_aB3xY_9001_a.ipynb", "anon_aB3xY_9002_b.ipynb"],
        "anon_ab3xy": ["anon_ab3xy_9003_10_a.ipynb", "anon_ab3xy_9004_11_b.ipynb"],
        "anon_77777": ["LATE_anon_77777_9005_a.ipynb"],
        "anon_Zk9mQ": ["LATE_anon_Zk9mQ_text.html"],
    },
    "Canvas, a quiz": {
        "wu_li101": ["wu_li101_question_51_9001_a.ipynb", "wu_li101_question_52_9002_b.ipynb"],
        "_102": ["_102_question_51_9003_a.ipynb"],
    },
    "Canvas, unzipped and worked on": {
        "wuli": ["wuli_101_9001_all/a.ipynb", "wuli_101_9001_all.zip"],
        "wumei": ["wumei_102_9002_a.ipynb", "wumei_102_9002_a-Copy1.ipynb"],
    },
    "Moodle, in folders": {
        "Zoë Day-Lee": [
            "Zoë Day-Lee_71_assignsubmission_file/notebooks/a.ipynb",
            "Zoë Day-Lee_71_assignsubmission_file/all.zip",
            "Zoë Day-Lee_71_assignsubmission_onlinetext/onlinetext.html",
            "Zoë Day-Lee_71_assignsubmission_plugin2/a.ipynb",
        ],
        "Team A-Li Wu": ["Team A-Li Wu_72_assignsubmission_file_/a.ipynb"],
        ". Sari": [". Sari_73_assignsubmission_file/a.ipynb"],
        "74": ["_74_assignsubmission_file/a.ipynb"],
        "Jo Smith": ["Jo Smith_75_assignsubmission_file/kept/a.txt"],
    },
    "Moodle, not in folders": {
        "李明": [
            "李明_71_assignsubmission_file_10_11_a.ipynb",
            "李明_71_assignsubmission_onlinetext_onlinetext.html",
        ],
        "Participant (72)": ["Participant_72_assignsubmission_file_a.ipynb"],
        "Participant (73)": ["Participant_73_assignsubmission_file_a.ipynb"],
        ".NET": [".NET_5_assignsubmission_file_a.ipynb"],
        "Default group": [f"Default group_assignsubmission_file_{n}.ipynb" for n in "ab"],
    },
}
LOOKALIKES = ["lesson_09_10_ada", "lesson_09_11_bob", "cuda_2026_10_cy", "cuda_2026_10_di"]


def contents(students: dict[str, list[str]]) -> dict[str, bytes]:
    """Each answer is its owner's name."""
    files = {}
    for student, names in students.items():
        for name in names:
            work = notebook(f"%%exercise any\n{student}")
            files[name] = zipped({"a.ipynb": work}) if name.endswith(".zip") else work
    return files


def assert_found(path: Path, students: dict[str, list[str]], strays: tuple[str, ...] = ()) -> None:
    found, left_out = handed_in(path)
    assert sorted((s.student, [a.text.strip() for a in s.answers]) for s in found) == sorted(
        (student, [student for name in names if name.endswith((".ipynb", ".zip"))])
        for student, names in students.items()
    )
    assert tuple(left_out) == strays


@pytest.mark.parametrize("shape", CLASSES)
@pytest.mark.parametrize("folder", ["", "week 1/"])
def test_no_student_is_merged_split_or_dropped(shape: str, folder: str, tmp_path: Path) -> None:
    files = {folder + name: data for name, data in contents(CLASSES[shape]).items()}
    put(tmp_path, {"in.zip": zipped(files), "zip/in.zip": zipped(files)})
    put(tmp_path / "unzipped", files)
    for path in ("in.zip", "zip", "unzipped"):
        assert_found(tmp_path / path, CLASSES[shape])


def test_exports_side_by_side_are_one_class(tmp_path: Path) -> None:
    first, second = CLASSES["Canvas"], CLASSES["Moodle, in folders"]
    put(tmp_path, {"a.zip": zipped(contents(first)), "grades.csv": b""})
    put(tmp_path / "b", contents(second))
    blind = {f"Participant ({n})": [f"c/Participant_{n}_assignsubmission_file/a.zip"] for n in "12"}
    by_mail = {"cy": ["cy/cuda_2026_10_work.ipynb", "cy/in_64_64_a.png", "cy/out_32_32_a.png"]}
    put(tmp_path, contents(blind | by_mail))
    assert_found(tmp_path, first | second | blind | by_mail, ("grades.csv",))


@pytest.mark.parametrize(
    "students",
    [
        {"wuli": ["submissions/wuli_101_9001_all.zip"]},
        {"Li Wu": [f"Li Wu_71_assignsubmission_file/{name}" for name in ("a.ipynb", "b.zip")]},
        {"ada": ["ada/work.ipynb"]},
        {"ada": ["week 1/ada.ipynb"], "bob": ["week 1/bob/"]},
        {name: [f"{name}.ipynb"] for name in LOOKALIKES},
        {name: [f"{name}/hw_1_2_a.ipynb", f"{name}/hw_2_2_a.ipynb"] for name in ("ada", "bob")},
    ],
)
def test_other_zips_keep_their_students(students: dict[str, list[str]], tmp_path: Path) -> None:
    litter = {"._Li Wu_71_assignsubmission_file": b""}
    put(tmp_path, {"in.zip": zipped(contents(students) | litter)})
    assert_found(tmp_path / "in.zip", students)


def test_a_streamed_zip64_with_no_utf8_flag_is_read(tmp_path: Path) -> None:
    class Stream(io.BytesIO):
        def seek(self, *_: int) -> int:
            raise OSError

    students = {"zoë": ["zoë_101_9001_a.ipynb"]}
    with (
        zipfile.ZipFile(stream := Stream(), "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("zo??_101_9001_a.ipynb", "w", force_zip64=True) as member,
    ):
        member.write(*contents(students).values())
    put(tmp_path, {"in.zip": stream.getvalue().replace(b"zo??", "zoë".encode())})
    assert_found(tmp_path / "in.zip", students)
