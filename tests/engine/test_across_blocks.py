"""The last block's sum and a decoupled look-back scan: clean when whole, a race with no fence."""

import re
from pathlib import Path

import numpy as np
import pytest

import helpers

pytestmark = pytest.mark.xdist_group("across blocks")  # so that only one worker compiles its cases

CASES = Path(__file__).with_name("cases") / "across_blocks.cu"
KERNELS = re.findall(r"^(?:SUM|SCAN)\((\w+)", CASES.read_text(), re.MULTILINE)


@pytest.mark.parametrize(("blocks", "strict"), [(5, False), (70, False), (5, True)])
@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.exhaustive
def test_it_is_a_race_just_when_an_order_is_left_out(name, blocks, strict):
    values = np.random.default_rng(0).integers(0, 100, 64 * blocks, np.int32)
    out, state, partial = (np.zeros(n, np.int32) for n in (len(values), blocks + 1, 2 * blocks))
    kernel = helpers.load(CASES).get_function(name)
    result = kernel.trace(
        (blocks,), (64,), (values, out, state, partial), strict=strict, limit_s=20
    )
    is_racy = name.startswith("racy") or (strict and name == "sum_fenced")  # it has no acquire
    found = {(hazard.kind, hazard.access.array.name) for hazard in result.hazards}
    wanted = {("race", "partial")} if is_racy else set()
    if strict and re.search("scan.*fence", name):  # their flags are only volatile
        wanted.add(("race", "state"))
    assert found == wanted, result.hazards
    if name.startswith("scan"):
        np.testing.assert_array_equal(out, values.cumsum())
    elif name.startswith("sum"):
        assert out[0] == values.sum()
