"""User actions on the web app, and the test documents that they share."""

import base64
import io
import zipfile
from pathlib import Path

from playwright.sync_api import expect

TIMEOUT_MS = 60_000
CLIPBOARD_POLL_MS = 50
KYOTO_TEXT = (
    "<!DOCTYPE html>\r\n<HTML><HEAD><TITLE>京都の天気</TITLE></HEAD>\r\n"
    "<BODY><P>明日は朝から晴れて、午後には少し雲が広がるでしょう。</P>\r\n<P>傘は要りません。</P></BODY></HTML>\r\n"
)
KYOTO_SHIFT_JIS = KYOTO_TEXT.encode("shift_jis")
VALID_UTF8_PAGE = '<!doctype html><meta charset="utf-8"><title>Très bien</title>'.encode()

DROP_FILES_JS = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, encoded] of files) {
        dataTransfer.items.add(new File([Uint8Array.from(atob(encoded), (char) => char.charCodeAt(0))], name));
    }
    for (const type of ["dragenter", "dragover", "drop"]) {
        document.body.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }));
    }
}"""
# An init script that stores the worker's last reported memory size in window.wasmMemoryBytes.
RECORD_WASM_MEMORY_JS = """
window.Worker = class extends Worker {
    constructor(...args) {
        super(...args);
        this.addEventListener("message", ({ data }) => {
            if (data.memoryBytes) window.wasmMemoryBytes = data.memoryBytes;
        });
    }
};
"""


def wait_for_state(page, *states):
    """Wait until body[data-state] is one of `states`, and return it."""
    page.wait_for_selector(", ".join(f"body[data-state={state}]" for state in states), state="attached")
    return page.get_attribute("body", "data-state")


def wait_for_result(page, expected_state="done"):
    assert wait_for_state(page, "done", "error") == expected_state, page.text_content("#problem")


def start_drop(page, files):
    """Drop `files`, a mapping of name to bytes, without waiting for the result."""
    page.evaluate(DROP_FILES_JS, [[name, base64.b64encode(data).decode()] for name, data in files.items()])


def drop_file(page, data, name="page.html", expected_state="done"):
    start_drop(page, {name: data})
    wait_for_result(page, expected_state)


def drag_from_disk(page, *paths, x=200, y=200):
    """Drop `paths` at (`x`, `y`) through the browser's input pipeline. Synthetic events cannot carry a directory."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    page.evaluate(
        "() => { window.dropped = false; addEventListener('drop', () => { dropped = true }, { once: true }) }"
    )
    for event_type in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": event_type, "x": x, "y": y, "data": data})
    page.wait_for_function("() => window.dropped")
    session.detach()


def open_sample(page, name):
    page.click("#home")
    page.click(f"[data-sample={name}]")
    wait_for_result(page)


def fill_field(page, label, value, expected_state="done"):
    page.get_by_label(label).fill(value)
    wait_for_result(page, expected_state)


def paste_text(page, text, forced_format=None):
    page.locator("[data-action=paste]:visible").first.click()
    page.get_by_label("What you have").fill(text)
    if forced_format:
        page.get_by_label("Format").select_option(label=forced_format)
    page.get_by_role("button", name="Examine").click()
    wait_for_result(page)


def create_share_link(page, selector="#copy-link"):
    page.click(selector)
    expect(page.locator("#links .copied")).to_be_visible()
    return read_clipboard(page)


def choose_encoding(page, encoding, expected_state="done"):
    if not get_matrix_row(page, encoding).is_visible():
        page.click("#unfold")
    get_matrix_row(page, encoding).get_by_role("radio").check()
    wait_for_result(page, expected_state)


def get_verdict(page):
    return page.get_attribute("[data-verdict]", "data-verdict")


def get_matrix_row(page, encoding):
    return page.locator(f'[data-reading~="{encoding}"]')


def download_file(page, button_name):
    """Click the button named `button_name`, and return the name and bytes of the downloaded file."""
    with page.expect_download() as download_info:
        page.get_by_role("button", name=button_name).click()
    return download_info.value.suggested_filename, Path(download_info.value.path()).read_bytes()


def read_clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def click_copy_button(button):
    """Click `button`, and return the text that it copies. A toast from an earlier copy may still be visible."""
    page = button.page
    page.evaluate("navigator.clipboard.writeText('')")
    button.click()
    for _ in range(TIMEOUT_MS // CLIPBOARD_POLL_MS):
        if text := read_clipboard(page):
            expect(page.locator("#toast")).to_contain_text("Copied")
            return text
        page.wait_for_timeout(CLIPBOARD_POLL_MS)
    raise AssertionError(f"The clipboard was still empty after {TIMEOUT_MS} ms.")


def go_to_section(page, section):
    page.locator(".jump").get_by_role("button", name=section).click()


def visit_every_view(page):
    """Expand every collapsed part of the report, and wait for each lazily rendered section."""
    page.click("#show-changes")
    expect(page.locator("#changes .message")).to_be_visible()
    for summary in page.locator("details:not([open]) > summary").element_handles():
        summary.click()
    if page.is_visible("#unfold"):
        page.click("#unfold")
        expect(page.locator("[data-reading][hidden]")).to_have_count(0)
    go_to_section(page, "Structure")
    expect(page.locator("[data-witness]")).to_be_visible()
    go_to_section(page, "Preview")
    expect(page.locator("#preview iframe")).to_have_count(2)
    go_to_section(page, "Bytes")
    expect(page.locator(".hex-row").first).to_be_visible()
    expect(page.locator(".map")).to_be_visible()


def extract_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def download_all(page):
    return extract_zip(download_file(page, "Download all")[1])


def get_file_row(page, name):
    return page.locator(".documents tbody tr", has=page.locator("th", has_text=name))


def open_file_report(page, name):
    get_file_row(page, name).locator("th button").click()
    wait_for_result(page)


def return_to_table(page):
    page.get_by_role("button", name="All documents").click()
    wait_for_result(page)
