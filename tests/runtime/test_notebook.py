"""What the simulator says under a cell."""

import nbformat
import pytest

from helpers.authoring.run_all import run_all
from helpers.base.paths import notebooks_dir

pytestmark = pytest.mark.exhaustive


def outputs_of(*texts, **options):
    cells = [nbformat.v4.new_code_cell(text) for text in ("import helpers", *texts)]
    book = nbformat.v4.new_notebook(cells=cells)
    run_all(book, notebooks_dir(), {"CUDA_COURSE_DEVICE": "cpu"}, **options)
    return [str(cell.outputs) for cell in book.cells[1:]]


def test_a_cell_that_is_run_again_has_its_new_number():
    first, second = outputs_of(*["helpers.xp.empty(4).get();"] * 2)
    assert "cell [2]" in first
    assert "cell [3]" in second and "cell [2]" not in second


def test_a_name_that_a_failed_cuda_cell_took_away_is_explained():
    good, bad = (f"%%cuda mine\n__global__ void k() {{ {body} }}" for body in ("", "oops;"))
    said = outputs_of(good, bad, "mine", "other", good, "del mine; mine", allow_errors=True)
    assert ["NameError" in text for text in said] == [False, False, True, True, False, True]
    assert [index for index, text in enumerate(said) if "`%%cuda mine`, which" in text] == [2]


@pytest.mark.cxx
def test_each_program_of_a_cell_has_its_hazard_named():
    mistakes = "pass_vector", "pass_span"
    text = f"for m in {mistakes}: helpers.run_program('mistakes/faulty.cu', args=[m])"
    (said,) = outputs_of(text)
    assert all(f"cuda-course run mistakes/faulty.cu -- {m}" in said for m in mistakes)
