"""Comments and blank lines above `%%exercise` and `%%cuda`."""

import nbformat
import pytest
from pygments.token import Keyword

from helpers.authoring.bench.widgets import _only_shows
from helpers.authoring.run_all import run_all
from helpers.authoring.site.project import CodeCellLexer
from helpers.base.errors import CourseError
from helpers.base.magics import magic_first, transform
from helpers.base.paths import notebooks_dir
from helpers.course_copy import cells
from helpers.exercises.catalogue import find
from helpers.recording.cells import _parse

ABOVE = ["", "\n", " \n\n", "# mine\n", "// mine\n\n", "/* two\n lines */\n", "#\r\n  # a\r\n", " "]
KERNEL = "__global__ void k(int* x) { *x = 1; }\n"


@pytest.mark.parametrize("above", ABOVE)
def test_the_code_stays_on_its_lines(above):
    cell = f"{above}%%cuda mine\n{KERNEL}"
    lines = transform(cell.splitlines(keepends=True))
    assert lines == ["%%cuda mine\n", *["\n"] * above.count("\n"), KERNEL]


@pytest.mark.parametrize("above", ABOVE)
def test_whatever_reads_a_notebook_agrees(above):
    exercise, module = f"{above}%%exercise one\n{KERNEL}", f"{above}%%cuda mine\n{KERNEL}"
    assert cells.Cell("code", exercise).exercise == "one"
    assert _only_shows(exercise)
    assert [statement.targets[0].id for statement in _parse(module)] == ["mine"]
    tokens = [token[1:] for token in CodeCellLexer().get_tokens_unprocessed(exercise)]
    assert "".join(text for _, text in tokens) == exercise
    assert (Keyword.Type, "void") in tokens


@pytest.mark.parametrize(
    "cell",
    [
        "# %%exercise one\nx = 1\n",
        'text = """\n%%exercise one\n"""\n',
        "%%writefile notes.txt\n%%cuda mine\n",
        "# mine\n%%cudart\n",
        "%%writefile k.cu\n__global__ void k() {}\n",
        '!ls\ntext = """\n__global__ void k() {}\n"""\n',
        'text = "\\\n__global__ void k() {}"\n',
    ],
)
def test_other_cells_are_left_alone(cell):
    assert magic_first(cell) == "".join(transform(cell.splitlines(keepends=True))) == cell
    assert not cells.Cell("code", cell).exercise


@pytest.mark.parametrize("above", ["import numpy\n", "#include <cstdio>\n", "// a\n#define N 3\n"])
def test_code_above_the_magic_is_named_and_not_dropped(above):
    with pytest.raises(CourseError, match="Only comments may stand above `%%cuda`"):
        transform(f"{above}%%cuda mine\n{KERNEL}".splitlines(keepends=True))


@pytest.mark.parametrize("above", ["", "#include <cstdio>\n", "// mine\n__device__ int n;\n"])
def test_a_kernel_with_no_magic_is_told_of_both(above):
    with pytest.raises(CourseError, match="`%%exercise NAME` or `%%cuda NAME`"):
        transform(f"{above}{KERNEL}".splitlines(keepends=True))


@pytest.mark.exhaustive
def test_in_a_notebook():
    solution = find("one_thread_each").solution.read_text()
    texts = [
        "import helpers",
        f"# My second try\n%%exercise one_thread_each\n{solution}",
        "\n// a typing error\n%%exercise one_thread_each\nfourth line",
        f"# A kernel\n%%cuda mine\n{KERNEL}",
        "mine.get_function('k').code.name",
    ]
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(text) for text in texts])
    run_all(book, notebooks_dir(), {})
    solved, error, _, name = (cell.outputs[0].data["text/plain"] for cell in book.cells[1:])
    assert solved.startswith("solved")
    assert "answer.cu(4)" in error
    assert name == "'k'"
