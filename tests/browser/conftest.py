import os
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.actions import TIMEOUT_MS, wait_for_state
from tests.browser.browsers import find_firefox_path, launch_chromium
from tests.browser.firefox import launch_firefox
from tests.browser.static_server import SUB_PATH, serve_directory
from tests.browser.webkit import launch_webkit

expect.set_options(timeout=TIMEOUT_MS / 3)


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with launch_firefox(find_firefox_path(), tmp_path_factory.mktemp("firefox-profile")) as driver:
        yield driver


@pytest.fixture(scope="module")
def webkit(tmp_path_factory):
    with launch_webkit(tmp_path_factory.mktemp("webkit-home")) as driver:
        yield driver


@pytest.fixture(scope="session")
def site_directory(tmp_path_factory):
    """Build the site in a subdirectory, since GitHub Pages serves a project under a sub-path."""
    from tools.site.assemble import build_site

    directory = tmp_path_factory.mktemp("pages") / SUB_PATH
    if prebuilt_directory := os.environ.get("ENCODINGMATRIX_SITE"):
        shutil.copytree(prebuilt_directory, directory)
    else:
        build_site(directory)
    return directory


@pytest.fixture
def server(site_directory):
    with serve_directory(site_directory.parent) as static_server:
        yield static_server


def open_context(browser, **options):
    defaults = {"locale": "en-US", "service_workers": "block", "permissions": ["clipboard-read", "clipboard-write"]}
    context = browser.new_context(**defaults | options)
    context.set_default_timeout(TIMEOUT_MS)
    return context


@pytest.fixture
def new_page(browser):
    """Generate a function that opens a page in a new browser context, with an empty cache."""
    contexts = []

    def open_page(**options):
        contexts.append(open_context(browser, **options))
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture(scope="session")
def session_page(browser, site_directory):
    with serve_directory(site_directory.parent) as static_server, open_context(browser) as context:
        page = context.new_page()
        page.goto(static_server.url)
        assert wait_for_state(page, "ready", "error") == "ready"
        yield page


@pytest.fixture
def page(session_page):
    """Yield the web app at its start screen, with Pyodide running. An uncaught error or blocked load fails the test."""
    page = session_page
    page.keyboard.press("Escape")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.emulate_media(color_scheme="light")
    page.click("#home")
    page.clear_console_messages()
    page.clear_page_errors()
    yield page
    assert [message.text for message in page.console_messages() if message.type == "error"] == []
    assert page.page_errors() == []
