"""Benchmark the web app in Chromium on a dropped directory, and on the first report that needs the lexicon.

python -m tests.bench.web_app_site [DIRECTORY...]. Without a directory, the site is generated from the corpus.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.bench.fix_site import measure_child_seconds, run_cli
from tests.bench.migration import write_site
from tests.bench.timing import compile_package
from tests.bench.web_app import open_page, wait_for_render_timing
from tests.browser.actions import KYOTO_SHIFT_JIS, download_all, drag_from_disk, start_drop, wait_for_state
from tests.browser.browsers import launch_chromium
from tests.browser.static_server import SUB_PATH, serve_directory
from tools.site.assemble import build_site

VISIT_COUNT = 3
GENERATED_PAGE_COUNT = 200
SITE_TIMEOUT_MS = 600_000
# Only word frequencies settle these.
AMBIGUOUS_PAGES = [b"<p>\xe6ble", b"<b>\xe6ble"]


def measure_drop_ms(page, data):
    start_drop(page, {"page.html": data})
    return wait_for_render_timing(page).latency_ms


def measure_lexicon_load(browser, server):
    timings = []
    for _ in range(VISIT_COUNT):
        with open_page(browser) as page:
            page.goto(server.url)
            wait_for_state(page, "ready")
            measure_drop_ms(page, KYOTO_SHIFT_JIS)
            server.requested_paths.clear()
            timings.append([measure_drop_ms(page, data) for data in AMBIGUOUS_PAGES])
            assert any("lexicon" in path for path in server.requested_paths)
    first_ms, second_ms = map(median, zip(*timings, strict=True))
    print(f"a report that needs the lexicon: {first_ms:.0f} ms with its load from localhost, then {second_ms:.0f} ms")


def measure_dropped_site(browser, server, site, name):
    with open_page(browser) as page:
        page.set_default_timeout(SITE_TIMEOUT_MS)
        page.goto(server.url)
        wait_for_state(page, "ready")
        start_time = time.perf_counter()
        drag_from_disk(page, site)
        assert wait_for_state(page, "done", "error") == "done"
        table_time = time.perf_counter()
        file_count = len(download_all(page))
        zip_seconds = time.perf_counter() - table_time
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "output.zip")
        cli_seconds = measure_child_seconds(run_cli, directory, "fix", "-j", "1", site, "-o", output_path)
    print(
        f"{name}, {file_count} files: table after {table_time - start_time:.1f} s, zip after another "
        f"{zip_seconds:.1f} s of wall-clock time; the CLI takes {cli_seconds:.1f} s"
    )


def main(site_directories=()):
    compile_package()
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as generated_site:
        build_site(Path(root, SUB_PATH))
        if not site_directories:
            write_site(Path(generated_site), GENERATED_PAGE_COUNT)
        with launch_chromium() as browser, serve_directory(Path(root)) as server:
            measure_lexicon_load(browser, server)
            for site in site_directories or [generated_site]:
                measure_dropped_site(browser, server, Path(site), site if site_directories else "corpus pages")


if __name__ == "__main__":
    main(sys.argv[1:])
