"""The mazes that the checks in this folder share."""

import numpy as np


def maze(rng: np.random.Generator, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """A start, with -2 for a wall and -1 for a cell not reached, and the finished distances."""
    start = np.where(rng.random((height, width)) < 0.25, -2, -1).astype(np.int32)
    start[0] = start[:, 0] = -1
    start[0, 0] = 0
    done = start.copy()
    for step in range(start.size):
        p = np.pad(done == step, 1)
        reached = (done == -1) & (p[:-2, 1:-1] | p[2:, 1:-1] | p[1:-1, :-2] | p[1:-1, 2:])
        if not reached.any():
            break
        done[reached] = step + 1
    return start, done
