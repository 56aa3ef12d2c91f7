"""What the course adds to JupyterLab, in Chromium."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest

from helpers import lab as additions
from helpers.base.paths import notebooks_dir
from helpers.display.prediction import questions
from helpers.exercises.catalogue import exercises
from helpers.runtime.device import has_gpu
from tests.support.lab_browser import PANEL, course_server, in_browser, tab

FIRST_LESSON, CPP = "00_start_here.ipynb", "text/x-c++src"
RUN_ABOVE = "Run the cells above"
WIDGETS = [
    f"helpers.predict({next(iter(questions()))!r})",
    "helpers.explore(lambda n: helpers.Picture(f'Picture {n}'), n=[1, 2])",
    "helpers.explore(lambda n: print('printed', n), n=[1, 2])",
    "for _ in helpers.progress(range(3)): pass",
]


def test_the_extension_tells_every_python_exercise_from_the_cpp_ones():
    script = next(Path(additions.__file__).parent.rglob("extension.js")).read_text()
    python_line = re.compile(re.search(r"PYTHON_LINE = /(.*)/m;", script)[1], re.MULTILINE)
    for path in [path for found in exercises() for path in (found.starter, found.solution)]:
        assert bool(python_line.search(path.read_text())) == (path.suffix == ".py"), path


def colours(element):
    return element.locator(".cm-line span").evaluate_all(
        "all => Object.fromEntries(all.map(s => [s.textContent, getComputedStyle(s).color]))"
    )


def assert_cpp(editor):
    """Only C++ takes // for a comment."""
    editor.locator(".cm-line span", has_text=re.compile("^// a note$")).wait_for()
    editor.locator(".cm-lineNumbers").wait_for()
    assert colours(editor)["return"] != colours(editor)["// a note"]


@in_browser
def test_cpp_is_highlighted_and_numbered(lab):
    code = "// a note\n__global__ void k() { return; }"
    python = "%%exercise any\ndef f():\n    return 1"
    lab.open_new("code.ipynb", [f"%%exercise any\n{code}", f"%%cuda\n{code}", python, "1"])
    for index in (0, 1):
        assert_cpp(lab.cell(index))
    types = f"{PANEL}.content.widgets.map(cell => cell.model.mimeType == '{CPP}')"
    assert lab.page.evaluate(types) == [True, True, False, False]
    assert not lab.cell(3).locator(".cm-lineNumbers").count()
    lab.type_and_run(0, "2")
    assert lab.page.evaluate(types)[0] is False
    for name in ("a.cu", "a.cuh", "a.cl"):
        (Path(lab.server["root_dir"]) / name).write_text(code)
        lab.command("docmanager:open", path=name)
        lab.page.wait_for_function(f"{PANEL}.context.path == '{name}'")
        assert_cpp(lab.page.locator(".jp-FileEditor:visible"))


@in_browser
def test_a_fresh_kernel_has_helpers_and_explains_a_skipped_cell(lab):
    cells = ["import numpy as np", "helpers.course_progress()", "np.zeros(1)", "late", "late = 1"]
    lab.open_new("fresh.ipynb", cells)
    assert "exercises solved" in lab.type_and_run(1, cells[1]).inner_text()
    assert "Run All Above" in lab.type_and_run(2, cells[2]).inner_text()
    assert "Run All Above" not in lab.type_and_run(3, cells[3]).inner_text()


@in_browser
@pytest.mark.skipif(has_gpu(), reason="it is about replayed timings")
def test_lesson_10_is_entered_in_the_middle_and_its_explorer_follows_an_edit(lab):
    lab.open("10_shared_memory.ipynb")
    for words in ("def time_transposes", "def plot_against"):
        index = lab.index_of(words)
        output = lab.type_and_run(index, lab.cells()[index]["source"])
    assert "needs ROWS" in output.inner_text() and "OUT OF DATE" not in output.inner_text()
    output.get_by_role("button", name=RUN_ABOVE).click()
    output.locator("img").wait_for()
    assert "OUT OF DATE" not in output.inner_text()

    index = lab.index_of("def draw_transposes")
    lab.type_and_run(index, lab.cells()[index]["source"]).locator(".course-figure").wait_for()
    lab.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    lab.cell(index).get_by_role("button", name=RUN_ABOVE).click()
    explorer = lab.page.locator(".course-explorer", has_text="version")
    explorer.get_by_text("no hazard").filter(visible=True).wait_for()

    file = Path(lab.server["root_dir"]) / "kernels/tiles/transpose.cu"
    file.write_text(file.read_text().replace("__syncthreads();", ""))
    explorer.get_by_role("button", name="tiled").click()
    explorer.get_by_text("Race.", exact=True).filter(visible=True).wait_for()
    assert explorer.inner_text().count("OUT OF DATE") == 1


# The later cells on the screen that are not blurred. The next one is the active one, and is exempt.
READABLE = """index => [...document.querySelectorAll('.jp-Cell')]
    .filter(cell => cell.dataset.windowedListIndex > index + 1 && cell.offsetHeight)
    .filter(cell => cell.getBoundingClientRect().top < innerHeight)
    .filter(cell => [...cell.children].some(part => getComputedStyle(part).filter == 'none'))
    .map(cell => cell.innerText)"""


@in_browser
@pytest.mark.parametrize("number", ["00", "01"])  # the rule is the same in every lesson
def test_the_cells_under_each_open_prediction_are_blurred_until_it_is_answered(lab, number):
    (lesson,) = notebooks_dir().glob(f"{number}_*.ipynb")
    cells = enumerate(cell.source for cell in nbformat.read(lesson, 4).cells)
    predictions = {index: code for index, code in cells if code.startswith("helpers.predict(")}
    assert len(predictions) == lesson.read_text().count("helpers.predict(")
    lab.open(lesson.name)
    for index, code in predictions.items():
        lab.type_and_run(index, f"import helpers; {code}")
        lab.page.evaluate(f"{PANEL}.content.activeCellIndex = {index + 1}")
        choice = lab.cell(index).locator("input[type=radio]").first
        choice.wait_for()
        lab.cell(index).evaluate("cell => cell.scrollIntoView()")
        lab.page.wait_for_timeout(200)
        assert lab.page.evaluate(READABLE, index) == [], code
        choice.check()
        lab.page.wait_for_function(f"({READABLE})({index}).length")


def assert_stills(lab):
    lab.cell(0).get_by_text("Run the cell again").wait_for()
    for index in (1, 2):
        lab.cell(index).get_by_role("button", name=RUN_ABOVE).wait_for()
    assert next(iter(questions().values()))["question"][:15] in lab.cell(0).inner_text()
    assert lab.cell(1).locator("img[alt^='Picture 1']").evaluate("i => i.naturalWidth")
    assert "printed 1" in lab.cell(2).locator(".jp-OutputArea").inner_text()
    assert not lab.cell(3).locator(".jp-OutputArea").inner_text().strip()
    assert "model not found" not in lab.page.inner_text("body")


@in_browser
def test_widgets_outlive_a_reload_and_become_stills_after_a_restart(browser, tmp_path):
    with course_server(tmp_path) as server, tab(browser, server) as lab:
        lab.open_new("back.ipynb", WIDGETS)
        lab.run("notebook:run-all-cells")
        lab.command("docmanager:save")
        lab.open("back.ipynb", reload=True)
        lab.cell(0).locator("input[type=radio]").first.check()
        assert not lab.page.locator(".course-still").count()
    with course_server(tmp_path) as server, tab(browser, server) as lab:
        lab.open("back.ipynb")
        assert_stills(lab)
        lab.run("notebook:run-all-cells")
        lab.cell(1).locator(".course-explorer").wait_for()
        assert not lab.page.locator(".course-still").count()
        lab.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
        assert_stills(lab)


@in_browser
def test_a_link_in_a_widget_opens_its_lesson_with_no_reload(lab):
    link = f"import ipywidgets; ipywidgets.HTML('<a href=\"{FIRST_LESSON}\">there</a>')"
    lab.open_new("link.ipynb", [link])
    lab.page.evaluate("window.samePage = true")
    lab.type_and_run(0, link).get_by_role("link").click()
    lab.page.wait_for_function(f"{PANEL}.context.path.endsWith('{FIRST_LESSON}')")
    assert lab.page.evaluate("window.samePage")


def press_reset(lab):
    lab.page.get_by_role("button", name="Reset lesson").click()
    lab.page.locator(".jp-Dialog .jp-mod-accept").click()


def is_set_aside(lab, words):
    notebooks = Path(lab.server["root_dir"]).glob("set-aside/*/notebooks/*.ipynb")
    return any(words in path.read_text() for path in notebooks)


@in_browser
def test_the_toolbar_resets_a_lesson_and_sets_unsaved_work_aside(lab):
    root = Path(lab.server["root_dir"])
    kernel = next(root.glob("kernels/start/*.cu"))
    original = kernel.read_text()
    kernel.write_text("// my kernel")
    lab.open(FIRST_LESSON)
    before = [cell["source"] for cell in lab.cells()]
    lab.type_and_run(lab.index_of("import helpers"), "'my unsaved work'")
    press_reset(lab)
    lab.page.locator(".jp-Dialog", has_text="Yours is in set-aside/00-").wait_for()
    assert [cell["source"] for cell in lab.cells()] == before and kernel.read_text() == original
    (aside,) = root.glob("set-aside/*")
    assert "my unsaved work" in (aside / "notebooks" / FIRST_LESSON).read_text()
    assert (aside / kernel.relative_to(root)).read_text() == "// my kernel"


@in_browser
def test_the_button_in_a_duplicate_resets_the_original_with_its_unsaved_work(lab):
    folder, copy = Path(lab.server["root_dir"]) / "notebooks", "00_start_here-Copy1.ipynb"
    shutil.copy(folder / FIRST_LESSON, folder / copy)
    lab.open(FIRST_LESSON)
    before, index = [cell["source"] for cell in lab.cells()], lab.index_of("import helpers")
    lab.type_and_run(index, "'in the original'")
    lab.command("docmanager:open", path=f"notebooks/{copy}")
    lab.page.wait_for_function(f"{PANEL}.context.path.endsWith('{copy}')")
    lab.wait_until_idle()
    lab.type_and_run(index, "'in the duplicate'")
    press_reset(lab)
    lab.page.locator(".jp-Dialog", has_text=f"{copy} is your own file").wait_for()
    assert [cell["source"] for cell in lab.cells()] == before
    assert is_set_aside(lab, "in the original")
    assert "in the duplicate" in (folder / copy).read_text()


@in_browser
def test_the_button_in_a_renamed_lesson_brings_the_lesson_back(lab):
    folder = Path(lab.server["root_dir"]) / "notebooks"
    lab.open_new("no_lesson.ipynb", ["1"])
    assert not lab.page.get_by_role("button", name="Reset lesson").count()
    (folder / FIRST_LESSON).rename(folder / "mine.ipynb")
    lab.open("mine.ipynb")
    press_reset(lab)
    lab.page.locator(".jp-Dialog", has_text="mine.ipynb is your own file").wait_for()
    assert lab.page.evaluate(f"{PANEL}.context.path") == f"notebooks/{FIRST_LESSON}"


@in_browser
def test_the_command_s_advice_keeps_what_was_not_saved(lab):
    lab.open(FIRST_LESSON)
    lab.type_and_run(index := lab.index_of("import helpers"), "'saved'")
    lab.command("docmanager:save")
    lab.page.wait_for_timeout(1000)  # JupyterLab allows for clocks that differ by less
    said = lab.type_and_run(index, "!cuda-course reset 00 # not saved").inner_text()
    assert "Press Reset lesson" in said and "in the folder answers" in said
    press_reset(lab)
    lab.page.get_by_role("button", name="Overwrite").click()
    lab.page.locator(".jp-Dialog", has_text="Yours is in set-aside/00-").wait_for()
    assert is_set_aside(lab, "# not saved") and lab.index_of("import helpers") == index
