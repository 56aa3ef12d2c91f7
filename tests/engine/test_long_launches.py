"""A long launch: its estimate, and stopping it."""

import re
from pathlib import Path

import numpy as np
import pytest

from helpers.base.state import state
from helpers.compiler.build import build
from helpers.compiler.source import Source
from helpers.engine import launch
from helpers.engine.interruption import KernelInterrupt
from helpers.engine.progress import Progress
from helpers.simulator import builds, progress
from helpers.simulator.launches import ArrayArgument, KernelLaunch
from tests.simulator.test_context import Device

KERNELS = """
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void churns(int* a, int* b, int n) {
  int x = INDEX;
  for (int k = 0; k < n; ++k) { x = x * x + a[k % 8]; __syncthreads(); }
  b[INDEX] = x;
}
"""
BLOCKS, THREADS = 40, 40 * 32


@pytest.fixture
def run(monkeypatch):
    """Each wave is two blocks."""
    monkeypatch.setattr(launch, "_WAVE_THREADS", 64)

    def run(name, n):
        device = Device(watched=False)
        code = build(Source(Path("long.cu").resolve(), KERNELS))
        function = builds.function_of(builds.load(device.context, code), code.kernel(name))
        a, b = device.ints(THREADS), device.ints(THREADS)
        arguments = [ArrayArgument.of(a), ArrayArgument.of(b), np.int32(n).tobytes()]
        command = KernelLaunch(function, (BLOCKS, 1, 1), (32, 1, 1), arguments)
        device.context.issue(command, device.default)
        device.context.synchronise()

    return run


def test_a_launch_of_days_says_so_at_once(run, monkeypatch):
    shown = []

    def show(message):
        if message:
            shown.append(message)
            raise KeyboardInterrupt

    monkeypatch.setattr(progress, "_QUIET_S", 0.02)
    with state.changed(show_wait=show), pytest.raises(KernelInterrupt, match="in the loop"):
        run("churns", 2**31 - 1)
    assert re.search(r"churns has run .* done, with about [\d,]+ (hours|days) to go", shown[0])


def test_progress_within_a_wave_follows_its_loop(run, monkeypatch):
    shares = []
    monkeypatch.setattr(launch, "_WAVE_THREADS", THREADS)
    monkeypatch.setattr(
        progress.LaunchClock, "__call__", lambda _, wave: shares.append(Progress.of(wave).share)
    )
    run("churns", 400)
    np.testing.assert_allclose(shares, np.linspace(0, 1, len(shares)), atol=0.07)
