"""Drive a real JupyterLab in Chromium.

CUDA_COURSE_BROWSER=required turns a skip into a failure.
CUDA_COURSE_SCREENSHOTS=FOLDER saves every lesson there, in the light and the dark theme.
"""

import json
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest

from tests.support.lab_server import lab_server

LAPTOP = {"width": 1366, "height": 768}
PATIENCE_MS = 120_000
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "docmanager-extension/plugin": {"autosave": False},
}
PROGRAMS = ["chromium-headless-shell", "chromium", "google-chrome"]  # the lightest first
_NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]  # or Chromium emulates one
POLLING_MS = 100  # by default, Playwright asks for every frame to be drawn
PANEL = "jupyterapp.shell.currentWidget"
SHUT_DOWN = "window.jupyterapp?.serviceManager.sessions.shutdownAll()"


def in_browser(test):
    """For tests/lab. One worker runs these, in one tab."""
    return pytest.mark.xdist_group("lab")(pytest.mark.exhaustive(test))


def unavailable(reason):
    if os.environ.get("CUDA_COURSE_BROWSER") == "required":
        pytest.fail(reason)
    pytest.skip(reason)


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if not program:
        unavailable("Chromium is not installed (on Debian: sudo apt install chromium)")
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        unavailable("Playwright is not installed (pip install playwright)")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_NO_GPU)


@contextmanager
def course_server(folder, **variables):
    """`cuda-course start course` in that folder."""
    for plugin, values in SETTINGS.items():
        path = folder / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    command = [sys.executable, "-m", "helpers.cli", "start", "course"]
    command.append("--LabApp.expose_app_in_browser=True")
    variables["JUPYTERLAB_SETTINGS_DIR"] = str(folder / "settings")
    with lab_server(command, folder, **variables) as info:
        yield info


@contextmanager
def tab(browser, server):
    page = browser.new_page(viewport=LAPTOP)
    page.set_default_timeout(PATIENCE_MS)
    try:
        yield Lab(page, server)
    finally:
        page.evaluate(SHUT_DOWN)
        page.close()


class Lab:
    """One browser tab, with one lesson open."""

    def __init__(self, page, server):
        self.page, self.server = page, server

    def open(self, lesson, reload=False):
        url, token = self.server["url"], self.server["token"]
        if reload or not self.page.url.startswith(url):
            self.page.goto(f"{url}lab/tree/notebooks/{lesson}?reset&token={token}")
        else:
            self.command("docmanager:open", path=f"notebooks/{lesson}")
        self.wait_for(f"window.jupyterapp && {PANEL}?.context?.path == 'notebooks/{lesson}'")
        self.wait_until_idle()

    def close_all(self):
        """Ready the tab for another test. To load JupyterLab anew takes ten seconds."""
        while (dialog := self.page.locator(".jp-Dialog")).count():
            dialog.locator(".jp-Dialog-button").first.click()
        self.page.evaluate(
            "[...window.jupyterapp?.shell.widgets('main') ?? []].forEach(tab => tab.dispose())"
        )
        self.page.evaluate(SHUT_DOWN)

    def open_new(self, name, sources):
        notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, Path(self.server["root_dir"]) / "notebooks" / name)
        self.open(name)

    def wait_for(self, condition, **options):
        self.page.wait_for_function(condition, polling=POLLING_MS, **options)

    def wait_until_idle(self):
        self.wait_for(f"{PANEL}.sessionContext.kernelDisplayStatus == 'idle'")

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }",
            [name, arguments],
        )

    def cells(self):
        return self.page.evaluate(f"{PANEL}.model.toJSON().cells")

    def cell(self, index):
        """A cell's element, scrolled into view so that JupyterLab draws it."""
        self.page.evaluate(f"{PANEL}.content.scrollToItem({index}, 'start')")
        # For a CSS selector, Playwright would search the whole page for shadow trees.
        is_cell = 'contains(concat(" ", @class, " "), " jp-Cell ")'
        return self.page.locator(f'//div[@data-windowed-list-index="{index}"][{is_cell}]')

    def index_of(self, words):
        return next(
            index
            for index, cell in enumerate(self.cells())
            if cell["cell_type"] == "code" and words in cell["source"]
        )

    def run(self, name):
        """Start a command that runs cells, and wait for its end within the time limit."""
        self.page.evaluate(
            "name => { window.ran = false;"
            " jupyterapp.commands.execute(name).finally(() => { window.ran = true }) }",
            name,
        )
        self.wait_for("window.ran", timeout=5 * PATIENCE_MS)

    def type_and_run(self, index, source):
        self.page.evaluate(
            f"([index, source]) => {{ const book = {PANEL}.content; book.activeCellIndex = index;"
            " book.deselectAll(); book.activeCell.model.sharedModel.setSource(source) }",
            [index, source],
        )
        self.run("notebook:run-cell")
        return self.cell(index).locator(".jp-OutputArea")

    def screenshots(self, name):
        """The whole lesson, a screen at a time."""
        if not (folder := os.environ.get("CUDA_COURSE_SCREENSHOTS")):
            return
        scroller = self.page.locator(".jp-WindowedPanel-outer")
        self.page.set_viewport_size({**LAPTOP, "height": 2000})
        for theme in ("Dark", "Light"):
            self.command("apputils:change-theme", theme=f"JupyterLab {theme}")
            self.page.wait_for_function(f"document.body.dataset.jpThemeName.endsWith('{theme}')")
            self.page.locator("#jupyterlab-splash").wait_for(state="detached")
            for screen in range(50):
                scroller.evaluate("(s, n) => { s.scrollTop = n * (s.clientHeight - 40) }", screen)
                self.page.wait_for_timeout(300)
                self.page.screenshot(path=Path(folder) / f"{name}-{theme}-{screen:02}.png")
                if scroller.evaluate("s => s.scrollTop + 2 * s.clientHeight >= s.scrollHeight"):
                    break
        self.page.set_viewport_size(LAPTOP)
