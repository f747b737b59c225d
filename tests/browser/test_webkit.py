"""The main flow in WebKit, and the error message for unsupported browsers."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import KYOTO_SHIFT_JIS
from tests.browser.webkit import launch_webkit


def test_main_flow_works_in_webkit(server, tmp_path):
    (tmp_path / "kyoto.html").write_bytes(KYOTO_SHIFT_JIS)
    with launch_webkit(tmp_path) as driver:
        driver.goto(server.url)
        driver.type_text("input[type=file]", str(tmp_path / "kyoto.html"))
        driver.wait_until("document.body.dataset.state === 'done'")
        encodings = driver.evaluate(
            "[...document.querySelectorAll('[data-browser]')].map((card) => card.dataset.encoding)"
        )
        assert encodings == ["Shift_JIS", "Shift_JIS", "windows-1252"]
        assert "the same 6 elements" in driver.wait_until("document.querySelector('[data-witness]')?.textContent")

        driver.click("[data-jump=preview-section]")
        frame_js = "document.querySelector('.pane:last-child iframe')"
        assert "明日は朝から晴れて" in driver.wait_until(f"{frame_js}?.srcdoc")
        assert 20 < driver.evaluate(f"parseInt({frame_js}.style.height)") < 200

        driver.type_text("[name=contentType]", "text/html;charset=gbk")
        driver.wait_until("!!document.querySelector('[data-state=done] [data-verdict=GBK]')")


@pytest.mark.parametrize(
    ("init_script", "expected_message"),
    [
        ("delete window.DecompressionStream", "Chrome or Edge 123, Firefox 121 or Safari 17.5"),
        ("CSS.supports = () => false", "too old"),
        ("delete window.WebAssembly", "needs WebAssembly"),
    ],
)
def test_unsupported_browser_shows_error(new_page, server, init_script, expected_message):
    page = new_page()
    page.add_init_script(init_script)
    page.goto(server.url, wait_until="commit")
    expect(page.get_by_role("alert")).to_contain_text(expected_message)
    expect(page.locator("body")).to_have_attribute("data-state", "error")
    assert not any("pyodide" in path for path in server.requested_paths)
    assert page.page_errors() == []
