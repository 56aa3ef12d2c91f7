"""Run a launch with every check watching, and gather what they found."""

from collections.abc import Collection

from helpers.engine.checks.barriers import BarrierCheck
from helpers.engine.checks.flops import FlopCounter
from helpers.engine.checks.matrices import MatrixCheck
from helpers.engine.checks.races import RaceCheck
from helpers.engine.checks.shuffles import ShuffleCheck
from helpers.engine.checks.traffic import TrafficCounter
from helpers.engine.checks.undefined_values import UndefinedValues
from helpers.engine.checks.uninitialised import UninitialisedCheck
from helpers.engine.checks.unset_variables import UnsetVariableCheck
from helpers.engine.launch import Launch
from helpers.engine.results import Line, TraceResult
from helpers.engine.sampling import Sampler

KEPT_BYTES = 200 << 20


def trace(
    launch: Launch,
    returns: Collection[Line] = (),
    *,
    kept_bytes: int = KEPT_BYTES,
    samples: bool = False,
    strict: bool = False,
) -> TraceResult:
    """`returns` are the lines at which the source lets a thread leave early.

    `kept_bytes` limits the requests whose lanes are kept for drawing. With `samples`, only a
    sample of the blocks is checked, however small the launch. docs/engine.md says what
    `strict` adds.
    """
    result = TraceResult(launch.grid, launch.block)
    traffic, races = TrafficCounter(result, launch, kept_bytes), RaceCheck(launch, strict)
    flops = FlopCounter(result)
    undefined = UndefinedValues()
    checks = [traffic, flops, races, UninitialisedCheck(), BarrierCheck(returns)]
    checks += [UnsetVariableCheck(undefined), ShuffleCheck(undefined), undefined, MatrixCheck()]
    sampler = Sampler(launch, races, checks, samples)
    launch.hazards, result.checked = {}, sampler.checked
    try:
        sampler.run()
    finally:
        launch.checks = []  # they refer to it, and would keep its arrays alive
    traffic.finish()
    flops.finish()
    hazards = launch.hazards.values()
    # A read that only came too early is told as the race that it is.
    racing = {
        (a.line, a.array)
        for h in hazards
        if h.kind == "race"
        for a in (h.access, h.other)
        if a and a.action == "load"
    }
    result.hazards = [
        h
        for h in hazards
        if h.kind != "uninitialised" or (h.access.line, h.access.array) not in racing
    ]
    return result
