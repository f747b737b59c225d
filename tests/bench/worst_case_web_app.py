"""Measure the web app on pathological input: time from file selection to report, and growth of Wasm memory.

python -m tests.bench.worst_case_web_app --bytes 67108864 runs at the document size limit.
"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.bench.worst_case import SHAPES, build_input, compute_memory_limit
from tests.browser.actions import KYOTO_SHIFT_JIS, RECORD_WASM_MEMORY_JS, wait_for_result, wait_for_state
from tests.browser.browsers import launch_chromium
from tests.browser.static_server import SUB_PATH, serve_directory
from tools.site.assemble import build_site

DEFAULT_INPUT_BYTES = 3_000_000
WAIT_UNTIL_RENDERED_JS = """async () => {
    while (document.body.dataset.state === "working") await new Promise((resolve) => setTimeout(resolve, 5));
}"""


def measure_report(page, path, data):
    """Open `data` from `path`. Return the seconds until the report is rendered, and then the bytes of Wasm memory."""
    path.write_bytes(data)
    start_time = time.perf_counter()
    page.set_input_files("input[type=file]", path)
    # wait_for_selector() polls too infrequently for timing.
    page.evaluate(WAIT_UNTIL_RENDERED_JS)
    seconds = time.perf_counter() - start_time
    wait_for_result(page)
    return seconds, page.evaluate("window.wasmMemoryBytes")


def main(size=DEFAULT_INPUT_BYTES, shapes=tuple(SHAPES)):
    print(f"At {size:,} bytes. Required: at most 15 times the time of a 10x smaller input, 100% of the memory limit.")
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        input_path = root / "a.html"
        build_site(root / SUB_PATH)
        with launch_chromium() as browser, serve_directory(root) as server:
            for shape in shapes:
                with browser.new_page(service_workers="block") as page:
                    page.set_default_timeout(0)
                    page.add_init_script(RECORD_WASM_MEMORY_JS)
                    page.goto(server.url)
                    wait_for_state(page, "ready")
                    _, initial_memory_bytes = measure_report(page, input_path, KYOTO_SHIFT_JIS)
                    small_seconds, _ = measure_report(page, input_path, build_input(shape, size // 10))
                    seconds, memory_bytes = measure_report(page, input_path, build_input(shape, size))
                memory_share = (memory_bytes - initial_memory_bytes) / compute_memory_limit(size)
                print(
                    f"{shape:18}{seconds:6.2f} s {seconds / small_seconds:5.1f} times {memory_share:4.0%}", flush=True
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bytes", type=int, default=DEFAULT_INPUT_BYTES)
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    options = parser.parse_args()
    main(options.bytes, options.shapes)
