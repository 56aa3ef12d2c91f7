"""The lessons in a real JupyterLab, in Chromium, on a copy of the course.

With no GPU they are compiled for a GeForce 40, so this run also holds their results to that target.
"""

from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbval.plugin import coalesce_streams
from PIL import Image

from helpers.base.paths import notebooks_dir
from helpers.display.explorer import WIDGET_MIME
from helpers.exercises.catalogue import exercises
from helpers.runtime.device import has_gpu
from tests.support.lab_browser import PATIENCE_MS, chromium, course_server, tab
from tests.support.sanitize import sanitized

pytestmark = [pytest.mark.exhaustive, pytest.mark.xdist_group("lessons in a browser")]

LESSONS = sorted(path.name for path in notebooks_dir().glob("[0-9]*.ipynb"))
MEANT_TO_WARN = ("mistakes/user.cu", "flag/no_star.cl")
TARGET = "sm_89"
BROKEN_AND_TOO_WIDE = """cell => [
    cell.querySelectorAll('.jupyter-widgets-error-widget').length,
    [...cell.querySelectorAll('.jp-OutputArea-output, .widget-label')]
        .filter(output => output.scrollWidth > output.clientWidth + 2).length,
]"""


@pytest.fixture(scope="module")
def shared_tab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learner")
    started = course_server(folder, CUDA_COURSE_ARCH=TARGET)
    with chromium() as browser, started as server, tab(browser, server) as opened:
        yield opened


@pytest.fixture
def lab(shared_tab):
    yield shared_tab
    shared_tab.close_all()


def changes(lab, area, action, what):
    """Do something, and see the picture or the text in `area` change, with no error beside it."""
    from playwright.sync_api import TimeoutError

    before = area.inner_html()
    action()
    try:
        lab.wait_for(
            "([area, before]) => area.innerHTML != before || area.style.visibility == 'hidden'",
            arg=[area.element_handle(), before],
            timeout=PATIENCE_MS / 2,
        )
    except TimeoutError:
        pytest.fail(f"Nothing changed after {what}.")
    lab.wait_until_idle()
    assert area.is_visible(), area.locator("..").inner_text()


def move_each_control(lab, explorer):
    figure, rows = explorer.locator(".course-figure"), explorer.locator("> .widget-hbox").all()
    assert rows
    for row in rows:
        name = row.locator(".widget-label").first.inner_text()
        changes(lab, figure, lambda row=row: move(row), f"moving {name!r}")
        for image in figure.locator("img").all():
            assert image.get_attribute("alt") and image.evaluate("i => i.naturalWidth")


def move(row):
    if (handle := row.locator(".noUi-handle")).count():
        at_start = float(handle.get_attribute("aria-valuenow")) == 0
        handle.press("ArrowRight" if at_start else "ArrowLeft")
    elif (menu := row.locator("select")).count():
        menu.select_option(index=int(menu.evaluate("m => m.selectedIndex") == 0))
    else:
        row.locator("button:not(.mod-active)").first.click()


def upload(lab, cell, path):
    with lab.page.expect_file_chooser() as chooser:
        cell.locator(".widget-upload").click()
    chooser.value.set_files(path)


def upload_a_picture(lab, cell, folder):
    """Noise does not compress, so this is over the 10 MiB at which a plain server hangs up."""
    noise, path = np.random.default_rng(0).integers(0, 256, (1900, 2000, 3), "u1"), folder / "a.png"
    Image.fromarray(noise).save(path, compress_level=0)
    assert path.stat().st_size > 10 * 2**20
    changes(lab, cell.locator(".course-figure"), lambda: upload(lab, cell, path), "an upload")


def upload_a_kernel(lab, cell, folder):
    path = folder / "mine.cu"
    path.write_text("__constant__ int uploaded[7];\n__global__ void k(int* p) { *p = *uploaded; }")
    upload(lab, cell, path)
    cell.locator(".widget-html", has_text="uploaded").filter(has_text="28").wait_for()


def answer(cell):
    cell.locator("input[type=radio]").first.check()
    cell.locator("b", has_text="Yes.").or_(cell.locator("b", has_text="No.")).wait_for()


def results(cell):
    """What nbval compares of a cell's outputs. But nbval keeps no progress, and a learner does."""
    tags, texts = cell.metadata.get("tags", ()), []
    if "nbval-ignore-output" in tags or "course_progress()" in cell.source:
        return texts
    for output in coalesce_streams(cell.outputs):
        if output.output_type != "stream":
            texts += [output.data[k] for k in sorted(output.data) if k.startswith("text/")]
        elif output.name == "stdout" or "hazard-on-purpose" not in tags:
            texts.append(output.text)
    return [*map(sanitized, texts)]


def test_the_kernels_are_compiled_for_the_target(lab):
    if has_gpu():
        pytest.skip("a GPU has its own target")
    lab.open_new("target.ipynb", ["helpers.device().arch"])
    lab.run("notebook:run-all-cells")
    assert TARGET in lab.cell(0).locator(".jp-OutputArea").inner_text()


@pytest.mark.cxx
@pytest.mark.parametrize("lesson", LESSONS)
def test_a_lesson_runs_and_its_controls_work(lab, lesson, tmp_path):
    lab.open(lesson)
    assert not any(cell.get("outputs") for cell in lab.cells())
    lab.run("notebook:run-all-cells")
    code = [(i, cell) for i, cell in enumerate(lab.cells()) if cell["cell_type"] == "code"]
    original = nbformat.read(notebooks_dir() / lesson, 4).cells
    for index, cell in code:
        warns = any(f'"{file}"' in cell["source"] for file in MEANT_TO_WARN)
        warns |= "hazard-on-purpose" in cell["metadata"].get("tags", ())
        stderr = [o for o in cell["outputs"] if o.get("name") == "stderr" and not warns]
        bad = stderr + [o for o in cell["outputs"] if "ename" in o]
        assert not bad and cell["execution_count"], cell["source"]
        assert results(nbformat.from_dict(cell)) == results(original[index]), cell["source"]
    lab.screenshots(lesson[:2])
    for index, stored in code:
        if not stored["outputs"]:
            continue
        cell, source = lab.cell(index), stored["source"]
        if any(WIDGET_MIME in output.get("data", {}) for output in stored["outputs"]):
            cell.locator(".jupyter-widgets").first.wait_for(state="attached")
        if "helpers.predict(" in source:
            answer(cell)
        if "helpers.explore(" in source or "helpers.explore_upload(" in source:
            move_each_control(lab, cell.locator(".course-explorer"))
        if "helpers.explore_upload(" in source:
            upload_a_picture(lab, cell, tmp_path)
        if "helpers.explain_workbench(" in source:
            upload_a_kernel(lab, cell, tmp_path)
        broken, too_wide = cell.evaluate(BROKEN_AND_TOO_WIDE)
        assert not broken, source
        assert not too_wide, f"This output does not fit a laptop's screen:\n{source}"


def test_an_exercise_is_solved_in_a_fresh_kernel_and_remembered(lab):
    exercise = exercises()[0]
    lab.open(next(lesson for lesson in LESSONS if lesson.startswith(exercise.lesson)))
    magic = f"%%exercise {exercise.name}\n"
    index, progress = lab.index_of(magic), Path(lab.server["root_dir"]) / "progress.json"
    attempt = lab.type_and_run(index, f"{magic}\n\n{exercise.starter.read_text()}")
    attempt.locator("b", has_text="not yet:").wait_for()
    assert not progress.exists()
    attempt = lab.type_and_run(index, magic + exercise.solution.read_text())
    attempt.locator("b", has_text="solved:").wait_for()
    assert exercise.name in progress.read_text()


def test_a_redraw_does_not_flicker(lab):
    """In no frame between two figures is the figure hidden, or the page below it pulled up."""
    lab.open_new("flicker.ipynb", ["helpers.explore(lambda n: helpers.Picture(str(n)), n=[1, 2])"])
    lab.run("notebook:run-all-cells")
    explorer = lab.cell(0).locator(".course-explorer")
    figure = explorer.locator(".course-figure")
    figure.locator("img").wait_for()
    figure.evaluate(
        """area => {
            window.heights = [];
            (function look() {
                heights.push(area.style.visibility == 'hidden' ? 0 : area.offsetHeight);
                requestAnimationFrame(look);
            })();
        }"""
    )
    for _ in range(6):
        move_each_control(lab, explorer)
    heights = lab.page.evaluate("heights")
    assert len(heights) > 6 and min(heights) > 0.9 * max(heights), sorted(set(heights))
