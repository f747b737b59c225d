"""The main flow in Firefox, through WebDriver BiDi."""

from tests.browser.actions import KYOTO_SHIFT_JIS
from tests.browser.browsers import find_firefox_path
from tests.browser.firefox import launch_firefox


def build_text_content_js(selector):
    return f"document.querySelector({selector!r})?.textContent"


def test_main_flow_works_in_firefox(server, tmp_path):
    (tmp_path / "profile").mkdir()
    (tmp_path / "kyoto.html").write_bytes(b"<meta charset=koi8-r>" + KYOTO_SHIFT_JIS)
    with launch_firefox(find_firefox_path(), tmp_path / "profile") as driver:
        driver.goto(server.url)
        driver.choose_file("input[type=file]", tmp_path / "kyoto.html")
        driver.wait_until("document.body.dataset.state === 'done'")
        assert driver.evaluate("document.querySelector('[data-verdict]').dataset.verdict") == "KOI8-R"
        assert "京都の天気" in driver.evaluate(build_text_content_js('[data-reading="Shift_JIS"]'))
        assert "the same 7 elements" in driver.wait_until(build_text_content_js("[data-witness]"))

        driver.click("[name=contentType]")
        key_actions = [
            {"type": event_type, "value": key}
            for key in "text/html;charset=sjis"
            for event_type in ("keyDown", "keyUp")
        ]
        driver.send_tab_command(
            "input.performActions", actions=[{"type": "key", "id": "keyboard", "actions": key_actions}]
        )
        driver.wait_until("!!document.querySelector('[data-state=done] [data-verdict=Shift_JIS]')")

        driver.click("#show-changes")
        assert "utf-8" in driver.wait_until(build_text_content_js("#changes .changes")).lower()
        driver.click("[data-jump=preview-section]")
        assert "明日は朝から晴れて" in driver.wait_until("document.querySelector('iframe')?.srcdoc")
        driver.click("td.cell button")
        driver.wait_until(f"{build_text_content_js('#byte-status')}.includes('U+4EAC')")

        driver.click("#copy-link")
        link = driver.wait_until("document.querySelector('#links input')?.value")
        driver.wait_until("navigator.serviceWorker.controller?.state === 'activated'")
        server.is_down = True
        driver.goto("about:blank")
        driver.goto(link)
        driver.wait_until("!!document.querySelector('[data-state=done] [data-verdict=Shift_JIS]')")
