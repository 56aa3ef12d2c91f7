import numpy as np
from scenes import scene

from helpers.exercises.cuda import CudaAttempt


def check(attempt: CudaAttempt) -> str:
    for n in attempt.sizes():
        grid, points, wanted = scene(attempt.rng, n)
        attempt.symbol("grid").set(grid)
        cells = attempt.output("cells", n, np.int32)
        attempt.launch("locate", n, attempt.input("points", points), cells, n)
        attempt.expect(cells, wanted, "Use the object that the host has filled.")
    advice = "Change the class, and leave the variable where it was."
    attempt.lives_in("grid", "constant", advice)
    attempt.avoids("locate", "local", "heap", "shared", advice=advice)
    attempt.only_variables(advice=advice)
    return "The cells are right, and the grid is read from the constant bank."
