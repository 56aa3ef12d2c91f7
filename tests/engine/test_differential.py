"""The engine's results equal a GPU's, bit for bit. differential/record.py recorded the GPU's."""

import numpy as np
import pytest

import helpers
from tests.engine.differential import record
from tests.engine.differential.operands import FLOATS
from tests.engine.differential.suites import SUITES, Instructions, Programs

pytestmark = pytest.mark.xdist_group("differential")  # so that only one worker compiles its cases

SLOW_TO_COMPILE = {"atomics", "comparisons", "conversions", "cub", "groups", "maths"}
SLOW_TO_COMPILE |= {"more_random_cpp", "more_random_ptx"}
# Only where the PTX has an approximate instruction may a result be this many floats away.
ULPS = {"f16": 1, "bf16": 1, "f32": 4, "f64": 4}
# These promise an absolute error, or fewer bits than their type has.
ABSOLUTE = {"sin.approx": 2**-19, "cos.approx": 2**-19, "lg2.approx": 2**-22}
RELATIVE = {"tanh.approx.f32": 2**-11, "rcp.approx.ftz.f64": 2**-19, "rsqrt.approx.ftz.f64": 2**-19}


@pytest.fixture(scope="module")
def recorded():
    if int(helpers.device().arch.removeprefix("sm_")) < 90:
        pytest.skip("some of the instructions need sm_90")
    return record.read().kernels


def near(form, got, wanted):
    kind = form.types[0]
    if kind not in FLOATS:
        return got == wanted
    sign = np.uint64(1 << sum(FLOATS[kind]))
    apart = np.maximum(got, wanted) - np.minimum(got, wanted)
    close = (apart <= ULPS[kind]) & (got & sign == wanted & sign)
    if kind in ("f32", "f64"):
        size = int(kind[1:]) // 8
        ours, theirs = (bits.astype(f"u{size}").view(f"f{size}") for bits in (got, wanted))
        absolute = next((most for name, most in ABSOLUTE.items() if name in form.name), 0)
        with np.errstate(all="ignore"):
            close |= abs(ours - theirs) < absolute + RELATIVE.get(form.name, 0) * abs(theirs)
    return close


def differences(suite, kernel, wanted):
    got = suite.run(kernel)
    instructions = isinstance(suite, Instructions)
    ptx = str(suite.module.get_function(kernel).code.ptx) if instructions else ""
    approximate = ".approx" in ptx or "div.full" in ptx
    for row in np.flatnonzero((got != wanted).any(axis=1)):
        same, name, inputs = got[row] == wanted[row], f"{kernel}, row {row}", None
        if instructions:
            form = suite.kernels[kernel][row]
            name, inputs = form.name, suite.operands(form)
            same |= approximate and near(form, got[row], wanted[row])
        if not same.all():
            first = np.argmin(same)
            given = f"thread {first}" if inputs is None else ", ".join(map(hex, inputs[:, first]))
            yield (
                f"{name}: {(~same).sum()} differ. For {given}, the GPU gave "
                f"{wanted[row, first]:#x} and this gives {got[row, first]:#x}."
            )


def each_of(suites):
    return pytest.mark.parametrize(
        "suite",
        [
            pytest.param(s, id=s.name, marks=[pytest.mark.exhaustive] * (s.name in SLOW_TO_COMPILE))
            for s in suites
        ],
    )


@each_of(s for s in SUITES if isinstance(s, Programs))
@pytest.mark.exhaustive
def test_a_correct_program_has_no_hazard(suite):
    assert not [hazard.message for kernel in suite.kernels for hazard in suite.hazards(kernel)]


@each_of(SUITES)
def test_results_equal_the_gpus(suite, recorded):
    faults = []
    for kernel in suite.kernels:
        values = recorded[f"{suite.name}.{kernel}"]
        assert values.fingerprint == suite.fingerprint(kernel), f"Record {kernel} again."
        try:
            faults += differences(suite, kernel, values.array())
        except helpers.CourseError as error:
            faults.append(f"{kernel}: {error}")
    assert not faults, "\n".join(faults)
