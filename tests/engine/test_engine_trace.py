"""A trace's counts against an H100's counters, and its hazards against marked lines."""

import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest

import helpers
from helpers import xp

pytestmark = pytest.mark.xdist_group("hazards")  # so that only one worker compiles its cases

CASES = Path(__file__).with_name("cases")
LAUNCHES = json.loads((CASES / "traffic.json").read_text())


def marked_kernels(name, marks=()):
    """Each kernel's file, name and kind of hazard, and the lines that end in "here"."""
    for number, line in enumerate((CASES / name).read_text().splitlines(), 1):
        if start := re.match(r"KERNEL\((\w+)\) \{ +// ([\w-]+)", line):
            lines = []
            yield pytest.param(name, start[1], start[2], lines, id=start[1], marks=marks)
        elif line.endswith("// here"):
            lines.append(number)


@pytest.mark.parametrize("row", LAUNCHES, ids=lambda row: f"{row['kernel']}-{row['n']}")
def test_counts_equal_the_cards(row):
    i = np.arange(65536)
    values, index = xp.asarray(np.float32(i % 17)), xp.asarray(np.int32(i * 7919 % 65521))
    out = xp.zeros(65536, np.float32)
    kernel = helpers.load(CASES / "traffic.cu").get_function(row["kernel"])
    result = kernel.trace(row["grid"], row["block"], (values, out, index, row["n"]))
    assert hashlib.sha256(out.get()).hexdigest()[:16] == row["out_sha256"]
    assert not result.hazards
    differing = {key for key, count in result.totals.items() if row.get(key, count) != count}
    bounded = {key for site in result.sites if site.upper_bound for key in site.counts}
    assert differing == bounded
    assert all(result.totals[key] > row[key] for key in bounded)
    assert bool(bounded) == (row["kernel"] == "product_tiled")


@pytest.mark.parametrize(
    ("file", "name", "kind", "lines"),
    [
        *marked_kernels("hazards.cu"),
        *marked_kernels("more_hazards.cu"),
        *marked_kernels("ordering.cu", pytest.mark.exhaustive),
        *marked_kernels("unset.cu"),
    ],
)
def test_a_hazard_is_found_on_its_line_and_only_there(file, name, kind, lines):
    values, out = xp.asarray(np.arange(128, dtype=np.float32)), xp.zeros(128, np.float32)
    kernel = helpers.load(CASES / file).get_function(name)
    hazards = kernel.trace((2,), (64,), (values, out, 128), limit_s=20).hazards
    assert {hazard.kind for hazard in hazards} == {kind} - {"none"}, hazards
    assert set(lines) <= {line for hazard in hazards for line in (hazard.line, hazard.other_line)}
    for hazard in hazards:
        assert f"line {hazard.line}: {hazard.access.thread}" in hazard.message
        if kind in ("race", "barrier") and hazard.access.action != "mask":
            assert hazard.other.thread != hazard.access.thread
            assert str(hazard.other.thread) in hazard.message
