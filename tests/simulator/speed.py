"""The stand-in's speed, beside NumPy's and the engine's own: python -m tests.simulator.speed

Every time is the least processor time of many short rounds, with compiling and starting up left
out. Each round goes through all the functions, and through both sides of each, so that all of them
meet the machine's busy spells and its quiet ones alike. The side that follows another function
needs several calls to fill the caches, so the two go first in turn.
"""

import math
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from helpers.engine.launch import Argument, Launch
from helpers.engine.regions import Region, RegionLabel
from helpers.simulator import cupy as xp

SOURCE = Path(__file__).parents[1] / "engine/cases/traffic.cu"
FLOATS, THREADS, BLOCK, LIVE = 1 << 20, 1 << 18, 256, 10_000
ROUNDS, ROUND_S = 60, 0.002
FUNCTIONS = {
    "ones_like(a)": lambda m, a, b: m.ones_like(a),
    "a + b": lambda m, a, b: a + b,
    "exp(a)": lambda m, a, b: m.exp(a),
    "a.sum()": lambda m, a, b: a.sum(),
    "a.astype(float)": lambda m, a, b: a.astype(float),
    "cumsum(a)": lambda m, a, b: m.cumsum(a),
    "where(a > b, a, b)": lambda m, a, b: m.where(a > b, a, b),
    "concatenate([a, b])": lambda m, a, b: m.concatenate([a, b]),
    "roll(a, 1)": lambda m, a, b: m.roll(a, 1),
    "tile(a, 2)": lambda m, a, b: m.tile(a, 2),
    "clip(a, 0.25, 0.75)": lambda m, a, b: m.clip(a, 0.25, 0.75),
    "diff(a)": lambda m, a, b: m.diff(a),
    "pad(a, 1)": lambda m, a, b: m.pad(a, 1),
    "vstack([a, b])": lambda m, a, b: m.vstack([a, b]),
    "append(a, b)": lambda m, a, b: m.append(a, b),
    "resize(a, a.size)": lambda m, a, b: m.resize(a, a.size),
    "sort(a)": lambda m, a, b: m.sort(a),
}


def seconds(run, calls):
    run()  # the other side has had the caches
    start = time.process_time()
    for _ in range(calls):
        run()
    return (time.process_time() - start) / calls


def array_function(function, host, device):
    xp.testing.assert_allclose(function(xp, *device), function(np, *host))
    return lambda: function(xp, *device), lambda: function(np, *host)


def launch(name):
    kernel = xp.RawKernel(SOURCE.read_text(), name)
    function, grid, block = kernel.kernel.simulated, (THREADS // BLOCK, 1, 1), (BLOCK, 1, 1)
    values, out = xp.ones(THREADS, "f4"), xp.zeros(THREADS, "f4")
    hosts = values.get(), out.get()

    def through_stand_in():
        kernel(grid, block, (values, out, None, 1))
        xp.cuda.Device().synchronize()

    def on_engine():
        arguments = [*map(_array_argument, hosts)]
        arguments += [Argument(RegionLabel(""), v) for v in (bytes(8), (1).to_bytes(4, "little"))]
        Launch(function.module.program, function.symbol, grid, block, arguments).run()

    through_stand_in()
    on_engine()
    assert hosts[1].any() and np.array_equal(out.get(), hosts[1])
    return through_stand_in, on_engine


def _array_argument(host):
    label, address = RegionLabel("array", 4, host.shape), host.ctypes.data
    region = Region(label, "global", address, host.nbytes, lambda: host.view(np.uint8))
    return Argument(label, address.to_bytes(8, "little"), region)


def measure():
    """For each function and launch, the bare time and the stand-in's over that."""
    host = [np.random.default_rng(seed).random(FLOATS, np.float32) for seed in (0, 1)]
    device = [*map(xp.asarray, host)]
    pairs = {name: array_function(function, host, device) for name, function in FUNCTIONS.items()}
    pairs |= {f"launch of {name}": launch(name) for name in ("strided", "sum_interleaved")}
    calls = {name: math.ceil(ROUND_S / seconds(bare, 1)) for name, (_, bare) in pairs.items()}
    rounds = [
        [[seconds(run, calls[name]) for run in pair[::way]][::way] for name, pair in pairs.items()]
        for way in islice(cycle((1, -1)), ROUNDS)
    ]
    least = np.min(rounds, axis=0)
    return {name: (bare, own / bare) for name, (own, bare) in zip(pairs, least, strict=True)}


if __name__ == "__main__":
    few = measure()
    kept = [xp.zeros(16) for _ in range(LIVE)]
    many = measure()
    print(f"{'':26} {'bare':>9}  ratio  with {len(kept):,} arrays")
    for name, (bare, ratio) in few.items():
        print(f"{name:26} {bare * 1e3:6.2f} ms {ratio:6.2f} {many[name][1]:6.2f}")
