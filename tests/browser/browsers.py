"""Locate and launch the browsers, from an environment variable or from PATH."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.programs import find_program, require_program

_CHROMIUM_PROGRAM_NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium_path(playwright):
    """Find the path of Chromium. If it is missing, prefer Playwright's download, which needs no root, to apt."""
    if path := os.environ.get("ENCODINGMATRIX_CHROMIUM") or find_program(*_CHROMIUM_PROGRAM_NAMES):
        return path
    download_path = Path(playwright.chromium.executable_path)
    if not download_path.exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"], check=False)
    return str(download_path) if download_path.exists() else require_program(*_CHROMIUM_PROGRAM_NAMES)


def find_firefox_path():
    return os.environ.get("ENCODINGMATRIX_FIREFOX") or require_program("firefox-esr", "firefox")


@contextlib.contextmanager
def launch_chromium(*arguments):
    with sync_playwright() as playwright:
        executable = find_chromium_path(playwright)
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-quic", *arguments])
        yield browser
        browser.close()
