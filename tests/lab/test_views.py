"""A trace's view and lesson 08's form, in JupyterLab."""

from pathlib import Path

import nbformat
import numpy as np

import helpers
from tests.explain.test_explain_form import HEAP
from tests.support.lab_browser import in_browser
from tests.trace.test_trace_view import KERNELS


@in_browser
def test_on_a_laptop_a_click_brings_the_whole_drawing_into_view(lab):
    from playwright.sync_api import expect

    cell = (
        "import helpers, numpy as np\n"
        "kernel = helpers.load('tiles/transpose.cu').get_function('tiled<0>')\n"
        "arrays = [helpers.xp.zeros((64, 64), np.float32) for _ in range(2)]\n"
        "view = helpers.trace(kernel, (1, 1), (64, 8), (*arrays, 64))\n"
    )
    lab.open_new("tile.ipynb", [cell + "view", "helpers.explore(lambda n: view, n=[1, 2])"])
    lab.run("notebook:run-all-cells")
    for index in (0, 1):
        for access in ("shared load", "global load", "global store", "shared store"):
            row = lab.cell(index).get_by_role("button", name=access)
            row.click()
            request = lab.page.locator(".jp-Cell [data-request]:visible").nth(index)
            expect(request).to_be_in_viewport(ratio=0.99)
            expect(row).to_be_in_viewport()


@in_browser
def test_a_trace_is_a_still_until_it_is_run_and_then_picks(lab):
    from playwright.sync_api import expect

    folder, new = Path(lab.server["root_dir"]) / "notebooks", nbformat.v4
    (folder / "view.cu").write_text(KERNELS)
    cell = (
        "import helpers, numpy as np\n"
        "kernel = helpers.load('view.cu').get_function('looping')\n"
        "def view(turns=7):\n"
        "    arrays = [helpers.xp.zeros(4096, np.float32) for _ in range(2)]\n"
        "    return helpers.trace(kernel, (2,), (64,), (*arrays, turns))\n"
        "view()"
    )
    kernel = helpers.load(folder / "view.cu").get_function("looping")
    arrays = [helpers.xp.zeros(4096, np.float32) for _ in range(2)]
    still, _ = helpers.trace(kernel, (2,), (64,), (*arrays, 7))._repr_mimebundle_()
    book = new.new_notebook(metadata={"kernelspec": {"name": "python3", "display_name": "Python"}})
    book.cells.append(new.new_code_cell(cell, outputs=[new.new_output("display_data", still)]))
    book.cells.append(new.new_code_cell("helpers.explore(view, turns=[7, 9])"))
    nbformat.write(book, folder / "view.ipynb")
    lab.open("view.ipynb")
    expect(lab.cell(0).get_by_alt_text("32 lanes → 4 sectors")).to_be_visible()
    expect(lab.cell(0).get_by_role("slider")).to_have_count(0)
    lab.screenshots("trace-still")
    lab.run("notebook:run-all-cells")
    for index in (0, 1):
        lab.cell(index).locator("input[name=turn]").press("ArrowRight")
        expect(lab.cell(index).locator(".caption")).to_contain_text("32 lanes → 8 sectors")
    lab.screenshots("trace-live")


@in_browser
def test_the_form_takes_uploads_and_macros_and_links_to_a_lesson(lab, tmp_path):
    (tmp_path / "a.cu").write_text(f'#include "include/params.h"\n{HEAP}')
    (tmp_path / "params.h").write_text(
        "#ifndef SIZE\n#define SIZE 4\n#endif\n__device__ char t[SIZE];"
    )
    lab.open_new("form.ipynb", ["pass"] * 3)
    failed = lab.type_and_run(0, "%%cuda mine\n__global__ void k() { oops; }")
    failed.get_by_text("%%cuda mine(2): error").wait_for()
    lab.type_and_run(2, "mine").get_by_text("which failed when it was last run").wait_for()
    form = lab.type_and_run(1, "import helpers; helpers.explain_workbench()")
    with lab.page.expect_file_chooser() as chooser:
        form.locator(".widget-upload").click()
    chooser.value.set_files([tmp_path / "a.cu", tmp_path / "params.h"])
    form.get_by_text("device-heap, line 4").wait_for()
    macros = form.get_by_placeholder("N=8 FAST")
    macros.fill("SIZE=77")
    macros.press("Enter")
    form.get_by_text("char[77]").wait_for()
    lab.screenshots("form")
    lab.page.evaluate("window.neverReloaded = true")
    form.get_by_role("link", name="lesson 01").click()
    lab.page.locator(".lm-TabBar-tab", has_text="01_global_variables").wait_for()
    assert lab.page.evaluate("window.neverReloaded")
    assert len(lab.page.context.pages) == 1
