"""Every failure shows an error message, and the web app stays usable."""

import gzip

import pytest
from playwright.sync_api import expect

from encodingmatrix.limits import MAX_DOCUMENT_BYTES
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    RECORD_WASM_MEMORY_JS,
    drag_from_disk,
    drop_file,
    get_verdict,
    go_to_section,
    start_drop,
    wait_for_result,
    wait_for_state,
)
from tools.site.paths import ROOT

RUSSIAN_KOI8_R = "<title>Привет, как ваши дела сегодня</title>".encode("koi8-r")


def assert_rejects_and_recovers(page, expected_message):
    wait_for_result(page, "error")
    expect(page.locator("#problem")).to_contain_text(expected_message)
    expect(page.locator("[data-verdict]")).to_have_count(0)
    drop_file(page, KYOTO_SHIFT_JIS)
    assert get_verdict(page) == "Shift_JIS"
    expect(page.locator("#problem")).to_be_hidden()


@pytest.mark.parametrize(
    ("build_data", "expected_message"),
    [
        pytest.param(lambda: b"", "is empty", id="empty"),
        pytest.param(lambda: b"%PDF-1.7\n" + bytes(99), "PDF", id="binary"),
        pytest.param(lambda: gzip.compress(b"a" * (MAX_DOCUMENT_BYTES + 1), 1), "64 MiB", id="gzip-bomb"),
    ],
)
def test_unsupported_file_is_rejected(page, build_data, expected_message):
    drop_file(page, RUSSIAN_KOI8_R)
    start_drop(page, {"page.html": build_data()})
    assert_rejects_and_recovers(page, expected_message)


def test_file_over_size_limit_is_rejected(page, tmp_path):
    with (tmp_path / "huge.html").open("wb") as file:
        file.write(b"<p>text " * 10_000)
        file.truncate(3 << 30)
    drag_from_disk(page, tmp_path / "huge.html")
    assert_rejects_and_recovers(page, "64 MiB")


def test_empty_directory_is_rejected(page, tmp_path):
    drag_from_disk(page, tmp_path)
    assert_rejects_and_recovers(page, "no files in that folder")


@pytest.mark.parametrize("file_name", ["pyodide.asm.wasm", "pyodide.asm.mjs", "startup.bin", "worker.js"])
def test_failed_runtime_download_is_retried_with_same_file(new_page, server, file_name):
    page = new_page()
    server.not_found_suffix = file_name
    page.goto(server.url)
    drop_file(page, KYOTO_SHIFT_JIS, expected_state="error")
    expect(page.locator("#problem")).to_contain_text("could not be downloaded")
    server.not_found_suffix = ""
    page.get_by_role("button", name="Try again").click()
    wait_for_result(page)
    assert get_verdict(page) == "Shift_JIS"


def test_failed_lazy_library_download_is_retried(new_page, server):
    page = new_page()
    server.not_found_suffix = "html_rewriter_bg.wasm"
    page.goto(server.url)
    drop_file(page, KYOTO_SHIFT_JIS)
    expect(page.locator("#witness")).to_contain_text("could not be downloaded")
    server.not_found_suffix = ""
    page.locator("#witness").get_by_role("button", name="Try again").click()
    expect(page.locator("[data-witness=ok]")).to_be_visible()


@pytest.mark.parametrize("is_built", [True, False], ids=["built-site", "source-tree"])
def test_file_url_shows_error(new_page, site_directory, is_built):
    page = new_page()
    directory = site_directory if is_built else ROOT
    page.goto((directory / "index.html").as_uri())
    wait_for_result(page, "error")
    expect(page.locator("#problem")).to_contain_text("cannot run from disk")


def test_last_file_dropped_during_startup_is_analyzed(new_page, server):
    page = new_page()
    pending_routes = []
    page.context.route("**/pyodide.asm.wasm", lambda route: pending_routes.append(route))
    page.goto(server.url)
    expect(page.get_by_role("progressbar")).to_be_visible()
    assert page.get_attribute("body", "data-state") == "loading"
    start_drop(page, {"first.html": RUSSIAN_KOI8_R})
    start_drop(page, {"second.html": KYOTO_SHIFT_JIS})
    assert page.get_attribute("body", "data-state") == "working"
    while not pending_routes:
        page.wait_for_timeout(50)
    pending_routes[0].continue_()
    wait_for_result(page)
    assert (page.text_content("#document-name"), get_verdict(page)) == ("second.html", "Shift_JIS")


def test_file_dropped_before_scripts_load_is_analyzed(new_page, server):
    page = new_page()
    pending_routes = []
    page.route("**/main.js", lambda route: pending_routes.append(route))
    page.goto(server.url, wait_until="commit")
    page.wait_for_selector(".drop")
    start_drop(page, {"kyoto.html": KYOTO_SHIFT_JIS})
    while not pending_routes:
        page.wait_for_timeout(50)
    pending_routes[0].continue_()
    wait_for_result(page)
    assert get_verdict(page) == "Shift_JIS"


def test_markdown_is_displayed_without_clipboard_api(new_page, server):
    page = new_page()
    page.add_init_script("delete Navigator.prototype.clipboard")
    page.goto(server.url)
    drop_file(page, KYOTO_SHIFT_JIS)
    page.click("#copy-markdown")
    assert "京都の天気" in page.get_by_label("The report as Markdown").input_value()


def test_new_drop_replaces_busy_worker(new_page, server):
    page = new_page()
    page.goto(server.url)
    wait_for_state(page, "ready")
    page.workers[0].evaluate("() => { self.onmessage = () => { for (;;); } }")
    start_drop(page, {"endless.html": RUSSIAN_KOI8_R})
    page.wait_for_timeout(100)
    drop_file(page, KYOTO_SHIFT_JIS)
    assert get_verdict(page) == "Shift_JIS"


@pytest.mark.parametrize("crash_script", ["self.close()", "setTimeout(() => { throw new Error('out of memory') })"])
def test_crashed_worker_is_reported_and_replaced(new_page, server, crash_script):
    page = new_page()
    page.goto(server.url)
    drop_file(page, KYOTO_SHIFT_JIS)
    expect(page.locator("[data-witness]")).to_be_attached()
    page.workers[0].evaluate(f"() => {{ setTimeout(() => {{ {crash_script} }}, 50) }}")
    expect(page.locator("#problem")).to_contain_text("Python stopped")
    page.get_by_role("button", name="Try again").click()
    wait_for_result(page)
    assert get_verdict(page) == "Shift_JIS"


def test_repeated_drops_do_not_leak_memory(new_page, server):
    page = new_page()
    page.add_init_script(RECORD_WASM_MEMORY_JS)
    page.goto(server.url)
    wait_for_state(page, "ready")
    session = page.context.new_cdp_session(page)

    def measure_after_drops(count):
        # Each document is 200 kB, so leaking 200 of them would add 40 MB.
        for index in range(count):
            page.evaluate(
                """([head, name]) => {
                    const dataTransfer = new DataTransfer();
                    dataTransfer.items.add(new File([new Uint8Array(head), `<!--${name.padEnd(200000)}-->`], name));
                    dispatchEvent(new DragEvent("drop", { dataTransfer }));
                    const isDone = () => document.body.dataset.state === "done";
                    const poll = (resolve) => (isDone() ? resolve() : setTimeout(poll, 2, resolve));
                    return new Promise(poll);
                }""",
                [list(KYOTO_SHIFT_JIS), f"{index}.html"],
            )
        session.send("HeapProfiler.collectGarbage")
        counters = session.send("Memory.getDOMCounters")
        return counters | {
            "heap": session.send("Runtime.getHeapUsage")["usedSize"],
            "wasm": page.evaluate("wasmMemoryBytes"),
        }

    before, after = measure_after_drops(40), measure_after_drops(200)
    assert len(page.workers) == 1
    # Wasm memory grows in steps of 20%. tests/bridge counts Python's objects exactly.
    assert after["wasm"] <= before["wasm"] * 1.21
    assert after["nodes"] < before["nodes"] * 1.5
    assert after["jsEventListeners"] <= before["jsEventListeners"] + 10
    assert after["heap"] < before["heap"] + 1_500_000


def test_document_at_size_limit_is_analyzed_and_scrollable(new_page, server, tmp_path):
    line = "<p>Déjà vu, à côté de l’église. ".encode() + b"Plain words. " * 300 + b"</p>\n"
    data = b"<meta charset=utf-8>" + line * (MAX_DOCUMENT_BYTES // len(line) - 1)
    (tmp_path / "large.html").write_bytes(data.ljust(MAX_DOCUMENT_BYTES))
    page = new_page()
    page.set_default_timeout(300_000)
    page.goto(server.url)
    drag_from_disk(page, tmp_path / "large.html")
    wait_for_result(page)
    assert get_verdict(page) == "UTF-8"
    go_to_section(page, "Bytes")
    expect(page.locator(".hex-row .offset").first).to_have_text("0")
    page.hover("#hex")
    page.mouse.wheel(0, 120)
    expect(page.locator(".hex-row .offset").first).to_have_text("80")
    page.locator("#hex").press("End")
    expect(page.locator("#byte-status")).to_contain_text(f"Byte {MAX_DOCUMENT_BYTES - 1:,}: 20 is U+0020 SPACE")
    assert page.locator(".hex-row").count() == 16
