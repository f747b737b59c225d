"""Benchmark the web app in Chromium: first visit, matrix() in Pyodide, drop-to-report latency, and the text box."""

import gzip
import shutil
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from encodingmatrix.web_api.text_box import MAX_INPUT_CHARACTERS
from tests.bench.baseline import run_baseline
from tests.bench.documents import build_documents
from tests.bench.timing import measure_cpu_seconds
from tests.browser.actions import KYOTO_SHIFT_JIS, start_drop, wait_for_result, wait_for_state
from tests.browser.browsers import launch_chromium
from tests.browser.static_server import SUB_PATH, serve_directory
from tools.site.assemble import build_site
from tools.site.paths import NODE_MODULES

VISIT_COUNT = 7
ROUND_COUNT = 5
KEYSTROKE_COUNT = 20

# The timer stops in the frame after the state changes, so it includes painting.
RECORD_RENDER_TIMING_JS = """
window.longTasks = [];
new PerformanceObserver((list) => longTasks.push(...list.getEntries())).observe({ type: "longtask" });
for (const type of ["drop", "input"]) addEventListener(type, () => {
    const startTime = performance.now();
    window.renderTiming = new Promise((resolve) => new MutationObserver((_, observer) => {
        if (document.body.dataset.state !== "done") return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve({ startTime, endTime: performance.now() })));
    }).observe(document.body, { attributeFilter: ["data-state"] }));
}, true);
"""
GET_MAX_TASK_DURATION_JS = """(startTime) => Math.max(
    0, ...longTasks.filter((task) => task.startTime >= startTime).map((task) => task.duration),
)"""
STOCK_WORKER_JS = 'import { loadPyodide } from "./stock/pyodide.mjs"; await loadPyodide(); postMessage(0);'
STOCK_PAGE_HTML = """<!doctype html><script>
window.readyTime = new Promise((resolve) => {
    new Worker("stock.js", { type: "module" }).onmessage = () => resolve(performance.now());
});
</script>"""
MATRIX_WORKER_JS = """
import { bootPyodide } from "./%s/worker/boot.js";
const pyodidePromise = bootPyodide(() => {});
onunhandledrejection = ({ reason }) => reportError(reason);
onmessage = async ({ data: url }) => {
    const pyodide = await pyodidePromise;
    const bytes = pyodide.toPy(new Uint8Array(await (await fetch(url)).arrayBuffer()));
    postMessage(pyodide.runPython(`
        import time, encodingmatrix as em
        def measure_seconds(data):
            start_time = time.perf_counter()
            em.matrix(data)
            return time.perf_counter() - start_time
        lambda view: min(map(measure_seconds, [bytes(view)] * 5))
    `)(bytes));
};
"""
CALL_MATRIX_WORKER_JS = """(url) => new Promise((resolve, reject) => {
    window.worker ??= new Worker("matrix.js", { type: "module" });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(url);
})"""
CHANGE_URL_JS = """() => {
    const field = document.querySelector("[name=url]");
    field.value = "example.ru";
    field.dispatchEvent(new Event("input", { bubbles: true }));
}"""
MEASURE_KEYSTROKES_JS = """async ([text, keystrokeCount]) => {
    const [field, output] = ["garbled", "ungarbled"].map((id) => document.getElementById(id));
    const latencies = [];
    for (let end = text.length - keystrokeCount; end <= text.length; end++) {
        const startTime = performance.now();
        field.value = text.slice(0, end);
        field.dispatchEvent(new Event("input"));
        await new Promise((resolve) => new MutationObserver(resolve).observe(output, { childList: true }));
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        latencies.push(performance.now() - startTime);
    }
    return latencies;
}"""
TEXT_BOX_INPUTS = {
    "correct text": "Unsere Bäckerei öffnet täglich um fünf Uhr früh.",
    "UTF-8 as Latin": "Réservez votre table près de la fenêtre pour l’été.".encode().decode("cp1252"),
    "KOI8-R as Cyrillic": "Читальный зал открыт каждый день, кроме понедельника.".encode("koi8-r").decode("cp1251"),
    "UTF-8 as GBK": ("今天天气很好我们一起去公园散步吧" * 2).encode().decode("gbk", "replace"),
    "maximum length": ("Süße Brötchen für zwei Personen. ".encode().decode("cp1252") * 200)[:MAX_INPUT_CHARACTERS],
}


class RenderTiming(NamedTuple):
    latency_ms: float
    max_task_ms: float
    """The longest main-thread task during the render, or 0 if none reached 50 ms."""


def open_page(browser):
    page = browser.new_page(service_workers="block", locale="en-US")
    page.add_init_script(RECORD_RENDER_TIMING_JS)
    # Chromium is briefly busy after it opens a window, which is not part of a visit.
    page.wait_for_timeout(1500)
    return page


def wait_for_render_timing(page):
    """Wait for the render that the last drop or input event caused, and return its timing."""
    timing = page.evaluate("window.renderTiming")
    page.wait_for_timeout(100)
    max_task_ms = page.evaluate(GET_MAX_TASK_DURATION_JS, timing["startTime"])
    return RenderTiming(timing["endTime"] - timing["startTime"], max_task_ms)


def format_task_duration(milliseconds):
    return f"{milliseconds:.0f} ms" if milliseconds else "under 50 ms"


def measure_baseline_ms(data):
    return 1000 * measure_cpu_seconds(run_baseline, data, rounds=1)


def measure_first_visit(browser, server, root):
    stock_timings, app_timings = [], []
    for _ in range(VISIT_COUNT):
        with open_page(browser) as page:
            page.goto(f"{server.origin}/stock.html")
            stock_timings.append(page.evaluate("window.readyTime"))
        with open_page(browser) as page:
            server.requested_paths.clear()
            page.goto(server.url)
            start_drop(page, {"kyoto.html": KYOTO_SHIFT_JIS})
            app_timings.append(page.evaluate("window.renderTiming")["endTime"])
            # lol-html and the detectors are loaded lazily, and do not count towards the initial download.
            fetched_files = {
                root / (f"{path[1:]}index.html" if path.endswith("/") else path[1:])
                for path in server.requested_paths
                if "lol-html" not in path and "/detectors/" not in path
            }
            max_task_ms = wait_for_render_timing(page).max_task_ms
    download_mb = sum(len(gzip.compress(path.read_bytes(), 6)) for path in fetched_files) / 1e6
    stock_ms, app_ms = median(stock_timings), median(app_timings)
    print(f"stock Pyodide starts in {stock_ms:.0f} ms; the first report is rendered in {app_ms:.0f} ms")
    print(f"ratio {app_ms / stock_ms:.2f} (required: at most 0.7), medians of {VISIT_COUNT} visits each")
    print(f"{download_mb:.2f} MB gzipped until then (required: at most 5.19)")
    print(f"longest task {format_task_duration(max_task_ms)}\n")


def measure_matrix_in_pyodide(browser, server, root):
    speedups = []
    with open_page(browser) as page:
        page.goto(f"{server.origin}/blank.html")
        for index, (name, data) in enumerate(build_documents()):
            (root / f"{index}.bin").write_bytes(data)
            matrix_ms = 1000 * page.evaluate(CALL_MATRIX_WORKER_JS, f"{index}.bin")
            baseline_ms = min(measure_baseline_ms(data) for _ in range(ROUND_COUNT))
            speedups.append(baseline_ms / matrix_ms)
            timings = f"native baseline {baseline_ms:7.1f} ms   matrix {matrix_ms:6.1f} ms"
            print(f"{name:20} {timings}   {speedups[-1]:5.1f} times")
    print(f"geometric mean {geometric_mean(speedups):.1f} (required: 10), minimum {min(speedups):.1f} (required: 3)\n")


def measure_drop_to_report(browser, server):
    speedups, rerender_latencies, max_task_ms = [], [], 0
    with open_page(browser) as page:
        page.goto(server.url)
        wait_for_state(page, "ready")
        for name, data in build_documents():
            drop_timings, baseline_timings = [], []
            for round_index in range(ROUND_COUNT):
                # Vary the bytes in each round, to defeat caches.
                start_drop(page, {"page.html": b"\n" * round_index + data})
                drop_timings.append(wait_for_render_timing(page))
                wait_for_result(page)
                # Interleave the baseline, so system load affects both equally.
                baseline_timings.append(measure_baseline_ms(data))
            page.evaluate(CHANGE_URL_JS)
            rerender = wait_for_render_timing(page)
            drop_ms = median(timing.latency_ms for timing in drop_timings)
            speedups.append(median(baseline_timings) / drop_ms)
            rerender_latencies.append(rerender.latency_ms)
            max_task_ms = max(max_task_ms, *(timing.max_task_ms for timing in [*drop_timings, rerender]))
            print(
                f"{name:20} drop to report {drop_ms:6.1f} ms   {speedups[-1]:5.1f} times   "
                f"new URL {rerender.latency_ms:6.1f} ms"
            )
    print(f"geometric mean {geometric_mean(speedups):.1f} times (required: 4), medians of {ROUND_COUNT} rounds")
    print(f"a new URL re-renders in {median(rerender_latencies):.0f} ms (median)")
    print(f"longest task {format_task_duration(max_task_ms)} (required: 50)\n")


def measure_text_box(browser, server):
    with open_page(browser) as page:
        page.goto(server.url)
        wait_for_state(page, "ready")
        for name, text in TEXT_BOX_INPUTS.items():
            first_ms, *latencies = page.evaluate(MEASURE_KEYSTROKES_JS, [text, KEYSTROKE_COUNT])
            print(f"{name:20} latency {median(latencies):6.1f} ms   max {max(latencies):6.1f}   first {first_ms:6.1f}")
    print(f"medians of the last {KEYSTROKE_COUNT} keystrokes of each text")


def main():
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        build_site(root / SUB_PATH)
        shutil.copytree(NODE_MODULES / "pyodide", root / "stock")
        app_path = next(root.glob("*/app-*")).relative_to(root).as_posix()
        files = {
            "stock.js": STOCK_WORKER_JS,
            "stock.html": STOCK_PAGE_HTML,
            "matrix.js": MATRIX_WORKER_JS % app_path,
            "blank.html": "",
        }
        for name, text in files.items():
            (root / name).write_text(text)
        with launch_chromium() as browser, serve_directory(root) as server:
            measure_first_visit(browser, server, root)
            measure_matrix_in_pyodide(browser, server, root)
            measure_drop_to_report(browser, server)
            measure_text_box(browser, server)
