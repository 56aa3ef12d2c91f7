"""`cuda-course site` builds a site that works with no network."""

import functools
import re
import subprocess
import sys
from urllib.parse import unquote, urlencode, urlsplit

import nbformat
import pytest

from helpers.authoring.lessons import execute
from helpers.authoring.site import links as site_links
from helpers.authoring.site import wording as site_wording
from helpers.authoring.site.explorers import explorer_html
from helpers.base.paths import notebooks_dir
from helpers.display import narrow, picture
from helpers.display.explorer import DRAWINGS_MIME, KEEP_ALL_DRAWINGS, explore
from tests.support.lab_browser import chromium

pytest.importorskip("myst_nb")
BeautifulSoup = pytest.importorskip("bs4").BeautifulSoup

LESSONS = sorted(notebooks_dir().glob("[0-9]*.ipynb"))


PHONE = {"width": 390, "height": 800}


def whole_site(test):
    """One worker runs these, so that the site is built once."""
    return pytest.mark.xdist_group("site")(pytest.mark.exhaustive(test))


def build(folder, course=None):
    command = [sys.executable, "-m", "helpers.cli", "site", folder]
    return subprocess.run(command, cwd=course, capture_output=True, text=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    done = build(folder)
    assert done.returncode == 0, done.stderr
    return folder, done.stderr


@pytest.fixture
def site(built):
    return built[0]


@whole_site
def test_sphinx_finds_nothing_amiss(built):
    _, warnings = built
    assert not warnings, warnings


@functools.cache
def page(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@whole_site
@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_has_its_outputs_and_can_be_found(site, lesson):
    shown = page(site / "notebooks" / f"{lesson.stem}.html")
    cells = [cell for cell in nbformat.read(lesson, 4).cells if cell.get("outputs")]
    pictures = [o for cell in cells for o in cell.outputs if "image/png" in o.get("data", {})]
    assert len(shown.select(".cell_output")) == len(cells) > 0
    assert len([i for i in shown.select(".cell_output img") if i["alt"]]) >= len(pictures)
    assert "<explorer" not in shown.text
    collapsed = lesson.read_text().count('"source_hidden": true')
    assert len(shown.select("details:not([open]) .cell_input")) == collapsed
    assert page(site / "index.html").select(f'a[href="notebooks/{lesson.stem}.html"]')
    assert f"notebooks/{lesson.stem}" in (site / "searchindex.js").read_text(encoding="utf-8")


@whole_site
def test_pages_load_only_files_of_the_site(site):
    for path in site.rglob("*.html"):
        for tag in page(path).select("[src], link[href]"):
            address = urlsplit(tag.get("src") or tag["href"])
            if address.scheme != "data":
                assert not address.netloc and (path.parent / unquote(address.path)).exists(), tag


@whole_site
def test_every_link_within_the_site_leads_somewhere(site):
    dead, count = [], 0
    for path in site.rglob("*.html"):
        for link in page(path).select("a[href]"):
            address = urlsplit(link["href"])
            if not address.scheme:
                count += 1
                target = (path.parent / unquote(address.path)).resolve() if address.path else path
                if not target.is_file() or (
                    address.fragment and not page(target).find(id=unquote(address.fragment))
                ):
                    dead.append((path.name, link["href"]))
    assert not dead and count > len(LESSONS) ** 2


OVERLAPS = """() => [...document.querySelectorAll('.cell_output div[style*="flex"] > div')]
    .filter(e => e.scrollWidth > e.clientWidth + 2 && getComputedStyle(e).overflowX == 'visible')
    .map(e => e.innerText)"""


@whole_site
def test_on_a_phone_each_lesson_fits_and_its_explorers_and_figures_work(site):
    with chromium() as browser:
        from playwright.sync_api import expect

        phone = browser.new_page(viewport=PHONE, reduced_motion="reduce")  # a long scroll is slow
        for lesson in LESSONS:
            phone.goto((site / "notebooks" / f"{lesson.stem}.html").as_uri())
            assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], lesson
            assert not phone.evaluate(OVERLAPS), lesson
            expect(phone.locator("html")).to_have_css("scroll-behavior", "auto")
            explorers = phone.locator(".course-explorer").all()
            assert len(explorers) == lesson.read_text().count('"<explorer:')
            for explorer in explorers:
                figure = explorer.locator(".course-figure")
                for control in explorer.locator("> label > [data-labels]").all():
                    figure.evaluate("f => { f.firstChild.classList.add('before') }")
                    control.press("End" if control.input_value() == "0" else "Home")
                    expect(figure.locator(".before")).to_have_count(0)
                    assert figure.evaluate(
                        "f => [...f.querySelectorAll('img')].every(i => i.naturalWidth)"
                    )
                pages = explorer.locator("> template").evaluate_all("t => t.map(e => e.innerHTML)")
                assert len(set(pages)) > 1 and all(p.startswith('<div style="line') for p in pages)
            if (figures := phone.locator(".cell_output img[tabindex]:visible")).count():
                figures.first.click()
                assert phone.locator("dialog img").bounding_box()["width"] > 2 * PHONE["width"]


# The size on the screen of a 9-point label, in each picture.
LABEL_SIZES = """([wide, narrow]) => [...document.querySelectorAll('.cell_output img[tabindex]')]
    .filter(i => i.offsetWidth)
    .map(i => 9 / 72 * i.offsetWidth / (i.currentSrc == i.src ? wide : narrow))"""
HIDDEN_COLUMNS = """() => [...document.querySelectorAll('article :is(td, th)')]
    .filter(cell => cell.getBoundingClientRect().right > innerWidth).map(cell => cell.innerText)"""


@whole_site
def test_on_a_phone_every_table_and_every_label_can_be_read(site):
    with chromium() as browser:
        phone, sizes = browser.new_page(viewport=PHONE), []
        for path in sorted([*site.glob("notebooks/*.html"), *site.glob("docs/*.html")]):
            phone.goto(path.as_uri())
            assert phone.evaluate(HIDDEN_COLUMNS) == [], path.name
            sizes += phone.evaluate(LABEL_SIZES, [picture.WIDTH_INCHES, narrow.WIDTH_INCHES])
    assert len(sizes) > 50 and min(sizes) > 9.5


PASTED = {
    "cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorIllegalAddress: an illegal memory "
    "access was encountered": "An index far out of range",
    "cupy_backends.cuda.api.driver.CUDADriverError: CUDA_ERROR_NO_BINARY_FOR_GPU: no kernel image "
    "is available for execution on the device": "built for another",
    "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 8,000,000,000 bytes (allocated so "
    "far: 0 bytes).": "never freed",
    "RuntimeError: CUDA error: device-side assert triggered": "in a kernel failed",
    "torch.AcceleratorError: CUDA error: invalid configuration argument": "more threads",
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.": "never freed",
    "ptxas fatal   : Unresolved extern function '_Z1fi'": "defined in another file",
}


@whole_site
def test_a_pasted_error_leads_to_its_row(site):
    with chromium() as browser:
        from playwright.sync_api import expect

        phone = browser.new_page(viewport=PHONE)

        def search(words):
            phone.goto(f"{(site / 'search.html').as_uri()}?{urlencode({'q': words})}")

        for line, cause in PASTED.items():
            search(line)
            expect(phone.locator("#search-results li a", has_text="Errors").first).to_be_visible()
            phone.locator(".course-error a").click()
            expect(phone.locator("tr[id]", has_text=cause)).to_be_in_viewport()
        search("RuntimeError: <img src=x> is something else")
        expect(phone.locator(".course-error")).to_contain_text("does not list this error")
        search("bank conflict")
        expect(phone.locator("#search-results li").first).to_be_visible()
        expect(phone.locator(".course-error")).to_have_count(0)


@whole_site
def test_an_open_prediction_blurs_what_follows_it(site):
    with chromium() as browser:
        from playwright.sync_api import expect

        phone = browser.new_page(viewport=PHONE)
        phone.goto((site / "notebooks/01_global_variables.html").as_uri())
        answer = phone.locator("p", has_text="Both variables started at zero")
        question = phone.locator(".course-prediction").first
        for reveal in ("summary", "button"):
            phone.reload()
            question.evaluate("q => q.scrollIntoView({behavior: 'instant', block: 'center'})")
            expect(answer).to_have_css("filter", "blur(6px)")
            question.locator(reveal).first.click()
            expect(answer).to_have_css("filter", "none")


ASKS_TO_RUN = re.compile(
    r"(?i)Shift\+Enter|\brun (the|this|each|both|those)\b[^.]{0,25}\bcells?\b|\bnew cell\b"
    r"|\b(starter|cell) and run it\b|\bPaste your code\b"
)


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_a_page_asks_no_one_to_run_a_cell(lesson):
    notebook = nbformat.read(lesson, 4)
    site_wording.reword(notebook)
    prose = [cell.source for cell in notebook.cells if cell.cell_type == "markdown"]
    outputs = [o for cell in notebook.cells for o in cell.get("outputs", [])]
    kinds = "text/html", "text/plain"
    text = "\n".join(
        [*prose, *(str(o.get("data", {}).get(kind)) for o in outputs for kind in kinds)]
    )
    assert [found[0] for found in ASKS_TO_RUN.finditer(text)] == []
    assert "install the course" in prose[0] and "notebook-only" not in text


TRACING = """
import helpers
from helpers import xp

def draw(stride=1):
    kernel = helpers.load("one/fill.cu").get_function("fill")
    return helpers.trace(kernel, (1,), (64,), (xp.zeros(512, "i4"), stride))

helpers.explore(draw, stride=[1, 8])
"""


@whole_site
def test_a_trace_in_an_explorer_can_still_be_picked_from(tmp_path):
    for folder in ("kernels/one", "notebooks/recordings"):
        (tmp_path / folder).mkdir(parents=True)
    kernel = "__global__ void fill(int* out, int stride) { out[threadIdx.x * stride] = 1; }"
    (tmp_path / "kernels/one/fill.cu").write_text(kernel)
    lesson, new = tmp_path / "notebooks/01_one.ipynb", nbformat.v4
    cells = [new.new_markdown_cell("# One"), new.new_code_cell(TRACING)]
    nbformat.write(new.new_notebook(cells=cells), lesson)
    nbformat.write(execute(lesson, {}), lesson)
    assert build("site", tmp_path).returncode == 0
    with chromium() as browser:
        phone = browser.new_page(viewport=PHONE)
        phone.goto((tmp_path / "site/notebooks/01_one.html").as_uri())
        phone.get_by_label("stride").press("End")
        phone.locator(".course-figure .caption", has_text="32 sectors").wait_for()
        before = phone.locator(".course-figure .drawings").inner_html()
        phone.locator("input[name=warp]").press("End")
        assert phone.locator("input[name=warp]").input_value() == "1"
        assert phone.locator(".course-figure .drawings").inner_html() != before


def test_an_explorer_has_a_page_for_each_choice_in_order(monkeypatch):
    def draw(n=2, way="<b>"):
        print(n / (n - 3), way)

    monkeypatch.setenv(KEEP_ALL_DRAWINGS, "1")
    bundle, _ = explore(draw, n=[1, 2, 3], way=["a", "<b>"])._repr_mimebundle_()
    shown = BeautifulSoup(explorer_html(**bundle[DRAWINGS_MIME]), "html.parser")
    pages = ["".join(t.find_all(string=True)).split(":")[0] for t in shown.select("template")]
    assert pages == ["-0.5 a", "-0.5 <b>", "-2.0 a", "-2.0 <b>", *["ZeroDivisionError"] * 2]
    assert shown.select_one(".course-figure").text == "-2.0 <b>"
    assert (shown.input["value"], shown.select_one("[selected]").text) == ("1", "<b>")


def test_links_for_jupyterlab_become_the_sites(tmp_path):
    text = "[a](01_a.ipynb#C++,-or-not?) [b](../kernels/check.cuh)\n\n[c]: 01_a.ipynb#A-%60b%60"
    assert site_links.in_markdown(text, tmp_path) == (
        "[a](01_a.ipynb#c-or-not) [b](../kernels/check.cuh.md)\n\n[c]: 01_a.ipynb#a-b"
    )
    assert "#include" in (tmp_path / "kernels/check.cuh.md").read_text()
    assert site_links.in_output('<a href="01_a.ipynb">') == '<a href="01_a.html">'


@pytest.mark.exhaustive
def test_a_folder_with_other_files_is_refused(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    done = build(tmp_path)
    assert done.returncode == 2 and "holds something else" in done.stderr
    assert (tmp_path / "index.html").read_text() == "mine"
