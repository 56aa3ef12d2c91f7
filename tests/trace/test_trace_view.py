"""The view of a trace: what it says, what it draws, and that it can be picked in a browser."""

import base64
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import helpers
from helpers import xp
from helpers.compiler.source import Source
from helpers.trace import lanes
from helpers.trace.svg import ALARM
from tests.support.lab_browser import chromium

KERNELS = """\
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
__global__ void strided(const float* in, float* out, int stride) {
  out[THREAD] = in[THREAD * stride];  // <script>alert("&")</script>
}
__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
__global__ void looping(const float* in, float* out, int turns) {
  float sum = 0;
  for (int k = 0; k < turns; ++k) sum += in[THREAD * (k + 1) % 4093];
  out[THREAD] = sum;
}
__global__ void unsafe(const float* in, float* out, int which) {
  __shared__ float part[64];
  if (which == 0) part[threadIdx.x] = in[THREAD];
  if (which <= 1) out[THREAD] = part[63 - threadIdx.x];
  if (which == 2) out[THREAD] = in[THREAD + 5000];
  if (which == 3) out[THREAD] = *(const double*)(in + 1);
  if (which == 4) free((void*)in);
  if (which == 5 && threadIdx.x < 16) asm volatile("bar.sync 0;");
  if (which == 5) asm volatile("bar.sync 1;");
}
__global__ void idle() {}
"""


@pytest.fixture(scope="module")
def traced():
    module = helpers.load(Source(Path("/nowhere/view.cu"), KERNELS))

    def trace(name, *numbers, grid=(2,), block=(64,), shape=(4096,)):
        arrays = () if name == "idle" else [xp.zeros(shape, np.float32) for _ in range(2)]
        return helpers.trace(module.get_function(name), grid, block, (*arrays, *numbers))

    return trace


def stills(view):
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', view.html)
    return [ElementTree.fromstring(base64.b64decode(picture)) for picture in found]


def labels(picture):
    return [text for text in picture.itertext() if "[" in text]


def test_the_text_holds_every_count(traced):
    trace = traced("strided", 2)
    assert repr(trace).startswith("strided: 2 blocks of 64 threads, no hazard\n")
    assert "line 3: global load of in: 4 requests, 32 sectors, 50% used" in trace.text
    assert "line 3: global store to out: 4 requests, 16 sectors, 100% used" in trace.text
    assert trace.lines[3]["global_load_sectors"] == trace.totals["global_load_sectors"] == 32


def test_it_says_when_the_grid_leaves_most_sms_idle(traced):
    words = "with 65 blocks this grid leaves at least 67 of an H100"
    few, enough = traced("idle", grid=(5, 13)), traced("idle", grid=(66,))
    assert words in few.text and words in few.html
    assert "SMs" not in enough.text


def test_the_still_shows_the_most_wasteful_request_and_is_the_same_each_time(traced):
    (fan,) = stills(traced("strided", 2))
    assert fan.get("aria-label") == "32 lanes → 8 sectors. 128 of the 256 bytes are used (50%)."
    assert labels(fan) == ["in[0]", "in[62]"]
    assert traced("strided", 2).html == traced("strided", 2).html


def test_a_conflict_is_stacked_and_a_tile_shows_its_cells(traced):
    fan, cells = stills(traced("transpose", grid=(1,), block=(32, 32)).at(warp=5))
    assert "32 wavefronts. Bank 5 is asked for 32 different words" in fan.get("aria-label")
    assert sum(box.tag.endswith("rect") and box.get("fill") == ALARM for box in fan.iter()) == 31
    assert labels(fan) == ["tile[0][5]", "tile[31][5]"]
    assert "32 × 32" in cells.get("aria-label")


@pytest.mark.parametrize(
    ("space", "size", "step", "cost", "says"),
    [
        ("global", 16, 16, 16, "16 sectors. Every byte is used."),
        ("global", 4, 0, 1, "1 sector. 4 of the 32 bytes are used (12.5%)."),
        ("local", 8, 0, 8, "8 sectors. Every byte is used."),
        ("shared", 4, 0, 1, "No bank is asked for two words. Lanes may share one."),
        ("shared", 8, 8, 2, "2 wavefronts. A wavefront carries 128 bytes at most"),
        ("constant", 4, 0, 1, "1 address. One value is broadcast"),
        ("constant", 4, 4, 32, "32 addresses. They are served one after another."),
    ],
)
def test_a_caption_says_why(space, size, step, cost, says):
    assert says in lanes.draw(space, size, [step * lane for lane in range(32)], cost).caption


@pytest.mark.parametrize("turn", [0, 3, 6, 100])
def test_the_turns_of_an_unrolled_loop_are_in_order(traced, turn):
    (fan,) = stills(traced("looping", 103).at("sum +=", turn=turn))
    assert labels(fan) == ["in[0]", f"in[{31 * (turn + 1)}]"]


@pytest.mark.parametrize(
    ("choice", "says"),
    [
        ({"line": 99}, "There is: .*line 3: global load of in"),
        ({"line": "no such text"}, "No access fits"),
        ({"access": "shared"}, "No access fits"),
        ({"warp": 4}, "the last 3"),
        ({"turn": 1}, "turns 0 to 0"),
        ({"turn": -1}, "no turn -1"),
    ],
)
def test_a_wrong_choice_says_what_there_is(traced, choice, says):
    with pytest.raises(ValueError, match=says):
        traced("strided", 1).at(**choice)


@pytest.mark.parametrize(
    ("which", "kind"),
    list(
        enumerate(["race", "uninitialised", "out-of-bounds", "misaligned", "bad-free", "barrier"])
    ),
)
def test_each_kind_of_hazard_is_drawn_with_its_threads(traced, which, kind):
    trace = traced("unsafe", which)
    hazard, drawn = trace.hazards[0], " ".join(stills(trace)[0].itertext())
    assert hazard.kind == kind
    assert f"{kind}: {hazard.message}" in trace.text
    assert f"line {hazard.line}" in drawn
    assert all(str(access.thread) in drawn for access in (hazard.access, hazard.other) if access)


def test_source_stays_text_and_a_kernel_may_touch_nothing(traced):
    assert "<script" not in traced("strided", 1).html
    assert "&lt;script&gt;" in traced("strided", 1).html
    assert "idle: 2 blocks of 64 threads, no hazard" in traced("idle").html


def test_a_large_irregular_launch_makes_a_small_view(traced):
    assert len(traced("looping", 200, grid=(16,), block=(256,)).html) < 80_000


def test_many_irregular_accesses_make_a_bounded_view():
    reads = "".join(f"  sum += in[threadIdx.x * threadIdx.x * {n} % 4093];\n" for n in range(1, 61))
    text = f"__global__ void k(float* in) {{\n  float sum = 0;\n{reads}  in[4095] = sum * 0;\n}}"
    kernel = helpers.load(Source(Path("/nowhere/many.cu"), text)).get_function("k")
    assert len(helpers.trace(kernel, (1,), (1024,), (xp.ones(4096, np.float32),)).html) < 250_000


def test_only_a_kernel_can_be_traced():
    with pytest.raises(TypeError, match="not a str"):
        helpers.trace("strided", (1,), (1,), ())


@pytest.mark.exhaustive
def test_two_views_on_a_narrow_page_are_picked_apart(traced):
    views = traced("looping", 7), traced("transpose", grid=(1,), block=(32, 32), shape=(32, 32))
    with chromium() as browser:
        from playwright.sync_api import expect

        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.set_content("<body></body>")
        # As an HTML widget does it, which runs no <script>.
        page.evaluate("html => document.body.innerHTML = html", "".join(v.html for v in views))
        loop, tile = page.locator("[data-trace]").all()
        loop.get_by_role("slider").last.fill("3")
        loop.get_by_role("slider").first.fill("1")
        expect(loop.locator(".caption")).to_contain_text("32 lanes → 16 sectors")
        loop.locator("rect[data-lanes='2']").first.hover()
        expect(loop.locator(".lane")).to_have_text("Lane 2, thread 34 of block 0, reads in[136].")
        expect(tile.locator(".caption")).to_contain_text("32 wavefronts")
        tile.get_by_role("button", name="shared store").press("Enter")
        expect(tile.locator(".caption")).to_contain_text("1 wavefront.")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.exhaustive
def test_a_view_says_what_it_left_out_and_has_no_slider_that_cannot_move(traced):
    views = traced("looping", 103), traced("strided", 1, grid=(1,), block=(32,))
    with chromium() as browser:
        from playwright.sync_api import expect

        page = browser.new_page()
        page.set_content("".join(view.html for view in views))
        loop, single = page.locator("[data-trace]").all()
        kept = int(loop.locator("[name=turn]").get_attribute("max")) + 1
        expect(loop.locator(".sample")).to_contain_text(f"{kept} of this warp’s 103 turns")
        expect(single.locator(".controls")).to_contain_text("0, in block 0")
        expect(single.get_by_role("slider")).to_have_count(0)
        expect(single.locator(".sample")).to_be_hidden()
