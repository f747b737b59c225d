"""Where a paste goes, and what answer it gets."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    click_copy_button,
    drop_file,
    go_to_section,
    paste_text,
    wait_for_result,
)

MOJIBAKE = "GrÃ¼ÃŸe aus MÃ¼nchen, schÃ¶nes Wetter"
FIXED_TEXT = "Grüße aus München, schönes Wetter"
COPY_TEXT_AND_PICTURE_JS = """async (text) => {
    const canvas = new OffscreenCanvas(1, 1);
    canvas.getContext("2d");
    const items = { "text/plain": new Blob([text], { type: "text/plain" }), "image/png": canvas.convertToBlob() };
    await navigator.clipboard.write([new ClipboardItem(items)]);
}"""


def paste_from_clipboard(page, text):
    page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+v")


@pytest.mark.parametrize("selector", ["#garbled", "#start h1"])
def test_text_beside_picture_on_clipboard_is_pasted_as_text(page, selector):
    page.fill("#garbled", "")
    page.evaluate(COPY_TEXT_AND_PICTURE_JS, MOJIBAKE)
    page.click(selector)
    page.keyboard.press("ControlOrMeta+v")
    expect(page.locator("#right-text")).to_have_text(FIXED_TEXT)
    expect(page.locator("#problem")).to_be_hidden()


@pytest.mark.parametrize("paste", [paste_text, paste_from_clipboard])
def test_text_pasted_over_report_gets_text_box_answer(page, paste):
    page.fill("#garbled", "")
    drop_file(page, KYOTO_SHIFT_JIS)
    paste(page, MOJIBAKE)
    copied_text = click_copy_button(page.locator(".candidate", has_text=FIXED_TEXT).get_by_role("button", name="Copy"))
    assert copied_text == FIXED_TEXT
    expect(page.locator("#confidence")).to_contain_text("% confidence")


def test_report_on_pasted_text_omits_browser_results(page):
    paste_text(page, f"{MOJIBAKE}\n" * 200)
    expect(page.locator("#repaired-text")).to_contain_text(FIXED_TEXT)
    go_to_section(page, "Preview")
    expect(page.locator("#preview iframe")).to_have_count(2)
    assert "visitor" not in page.inner_text("#report").lower()


def test_text_box_decodes_log_line_and_leaves_words_alone(page):
    page.fill("#garbled", "Поиск: GET /?q=%25D0%259F%25D1%2580%25D0%25B8%25D0%25B2%25D0%25B5%25D1%2582 200")
    expect(page.locator("#right-text")).to_have_text("Поиск: GET /?q=Привет 200")
    page.fill("#garbled", "Internationalization")
    expect(page.locator("#ungarbled h3")).to_have_text("This does not look garbled")


def test_read_another_way_holds_paste_of_current_report(page):
    first_paste = KYOTO_SHIFT_JIS.hex(" ")
    paste_text(page, first_paste)
    paste_text(page, "63 61 66 e9")
    page.go_back()
    expect(page.locator("#document-facts")).to_contain_text(f"{len(KYOTO_SHIFT_JIS)} bytes")
    wait_for_result(page)
    page.get_by_role("button", name="Read it another way").click()
    expect(page.get_by_label("What you have")).to_have_value(first_paste)
