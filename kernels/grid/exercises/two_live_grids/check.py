import numpy as np
from scenes import scene

from helpers.exercises.python import PythonAttempt


def check(attempt: PythonAttempt) -> str:
    module = attempt.load()
    for n in attempt.sizes():
        scenes = {"cloud": scene(attempt.rng, n), "particle": scene(attempt.rng, n + 77)}
        simulation = attempt.call(
            "Simulation", module, *(grid[()] for grid, _, _ in scenes.values())
        )
        attempt.counts.clear()
        for _ in range(2):
            arrays = []
            for name, (_, points, _) in scenes.items():
                cells = attempt.output(f"{name}_cells", len(points), np.int32)
                arrays += [attempt.input(name, points), cells]
            attempt.call(lambda *a, simulation=simulation: simulation.step(*a), *arrays)
            for cells, (_, _, wanted) in zip(arrays[1::2], scenes.values(), strict=True):
                attempt.expect(cells, wanted, "Which grid did this launch find in its slot?")
        attempt.require(
            attempt.counts["set"] == 0 and attempt.counts["launch"] >= 4,
            f"the cells are right, but two steps made {attempt.counts['set']} uploads and "
            f"{attempt.counts['launch']} launches, where 0 and 4 will do.",
            "Give each grid a slot of its own, in `__init__`.",
        )
    return "Both grids are live at once, and a step uploads nothing."
