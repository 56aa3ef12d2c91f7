import pytest

from tests.support.lab_browser import chromium, course_server, tab


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def shared_tab(browser, tmp_path_factory):
    with course_server(tmp_path_factory.mktemp("learner")) as server, tab(browser, server) as lab:
        yield lab


@pytest.fixture
def lab(shared_tab):
    yield shared_tab
    shared_tab.close_all()
