"""The download size and the license notices of the built site."""

import gzip

import pytest

from tests.browser.actions import VALID_UTF8_PAGE, drop_file

# Gzipped, as GitHub Pages serves the files. The offline cache includes the lexicon, and the first report does not.
MAX_FIRST_REPORT_BYTES = 5_190_000
MAX_OFFLINE_CACHE_BYTES = 8_300_000


def compute_gzipped_size(files):
    return sum(len(gzip.compress(file.read_bytes(), 6)) for file in files if file.is_file())


def test_download_size_is_within_budget(new_page, server, site_directory):
    page = new_page()
    page.goto(server.url)
    drop_file(page, VALID_UTF8_PAGE)
    # lol-html is requested after the report is rendered.
    fetched_files = {site_directory.parent / path[1:] for path in server.requested_paths if "lol-html" not in path} | {
        site_directory / "index.html"
    }
    assert MAX_FIRST_REPORT_BYTES / 2 < compute_gzipped_size(fetched_files) <= MAX_FIRST_REPORT_BYTES
    assert compute_gzipped_size(site_directory.rglob("*")) <= MAX_OFFLINE_CACHE_BYTES


@pytest.mark.parametrize("name", ["chardetng", "compact_enc_det", "libc++", "brotli-dec-wasm", "lol-html", "Pyodide"])
def test_notices_include_license_of_bundled_component(site_directory, name):
    assert f"{'=' * 78}\n{name}" in (site_directory / "NOTICES.txt").read_text("utf-8")
