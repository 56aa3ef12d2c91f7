"""A notebook warns of a trace's hazards unless it showed the trace, or asked for them."""

import subprocess
import sys

import numpy as np
import pytest

import helpers
from helpers.display.explorer import Explorer

KERNEL = "__global__ void copy(int* to, const int* from, int i) { *to = from[i]; }"
NOTE = "A trace that is not shown here has a hazard"
SHELL = """
import sys
from IPython import InteractiveShell
shell = InteractiveShell.instance()
for cell in sys.argv[1:]:
    shell.run_cell(cell)
    print("<end>")
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "copy.cu").write_text(KERNEL)
    return tmp_path / "copy.cu"


def test_a_cell_names_the_hazards_of_its_own_traces_once(file):
    start = f"""
import numpy as np, helpers
kernel, to = helpers.load({str(file)!r}).get_function("copy"), np.zeros(1, "i4")
trace = lambda i: helpers.trace(kernel, (1,), (1,), (to, np.ones(4, "i4"), i))
"""
    cells = {
        "trace(4); np.testing.assert_array_equal(to, [1])": 1,
        "assert to[0] == 7": 0,
        "trace(4); trace(0); assert to[0] == 7": 1,
        "counts = trace(4).totals": 1,
        "counts = trace(0).totals": 0,
        "kinds = [hazard.kind for hazard in trace(4).hazards]": 0,
        "trace(4).at('from[i]')": 1,
        "trace(4).assert_no_hazards()": 1,
    }
    command = [sys.executable, "-uc", SHELL, start, *cells]
    said = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)
    _, *pages, _ = said.split("<end>")
    assert ["AssertionError" in page for page in pages] == ["assert" in cell for cell in cells]
    assert [page.count("1 hazard") for page in pages] == [*cells.values()]
    assert [NOTE in page for page in pages] == [True, False, True, True, False, False, False, False]
    assert "from[i]" in pages[0]


def test_an_explorer_names_the_hazards_of_this_choice(file):
    kernel = helpers.load(file).get_function("copy")

    def draw(i):
        to = np.zeros(1, "i4")
        if i is not None:
            helpers.trace(kernel, (1,), (1,), (to, np.ones(4, "i4"), i))
        np.testing.assert_array_equal(to, [1])

    explorer = Explorer(draw, {"i": [0, 4, None]})
    explorer.controls["i"].index = 1
    assert NOTE in explorer.message.value and "out of bounds" in explorer.message.value
    explorer.controls["i"].index = 2
    assert "not equal" in explorer.message.value and NOTE not in explorer.message.value
