"""The top of the report: its verdict, its header field and its fixes."""

import pytest
from playwright.sync_api import expect

import encodingmatrix as em
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    VALID_UTF8_PAGE,
    click_copy_button,
    download_file,
    drop_file,
    fill_field,
    get_verdict,
    go_to_section,
    open_sample,
    wait_for_result,
)


@pytest.mark.parametrize("width", [1280, 390])
def test_correct_file_asks_for_header_and_keeps_verdict_in_view(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    drop_file(page, VALID_UTF8_PAGE)
    expect(page.locator(".headline")).to_contain_text("header is unknown")
    header_field = page.get_by_label("Content-Type header")
    expect(header_field).to_be_in_viewport()
    header_field.press_sequentially("ISO-8859-1")
    expect(page.locator("#header-hint")).to_contain_text("text/html; charset=ISO-8859-1")
    wait_for_result(page)
    assert get_verdict(page) == "windows-1252"
    expect(page.locator(".headline h2")).to_have_text("Visitors see garbled text")
    for locator in header_field, page.locator(".headline h2"), page.locator("[data-verdict]"):
        expect(locator).to_be_in_viewport()
    fill_field(page, "Content-Type header", "utf-8")
    expect(page.locator(".headline")).not_to_contain_text("unknown")


def test_utf_8_text_file_is_not_promised_to_display_as_utf_8(page):
    drop_file(page, "Grüße aus Köln, schönes Wetter".encode(), "notes.txt")
    expect(page.locator("#diagnosis")).not_to_contain_text("Browsers will use")
    expect(page.locator("[data-verdict]")).to_contain_text("may show it garbled")


def test_each_alternative_under_wrong_header_is_complete(page):
    drop_file(page, KYOTO_SHIFT_JIS)
    fill_field(page, "Content-Type header", "text/html; charset=iso-8859-1")
    keep_alternative, convert_alternative = page.locator(".alternative").all()
    expect(keep_alternative.get_by_role("button", name="Download")).to_have_count(0)
    expect(convert_alternative.get_by_role("button", name="Download as UTF-8")).to_be_visible()
    converted_data = download_file(page, "Download as UTF-8")[1]
    for alternative, data in (keep_alternative, KYOTO_SHIFT_JIS), (convert_alternative, converted_data):
        alternative.get_by_role("tab", name="Header").click()
        header = alternative.locator(".snippet:visible code").text_content()
        assert "京都の天気" in em.decode_as(data, em.sniff(data, content_type=header).encoding)
    expect(page.locator(".finding .snippet:visible")).to_have_count(0)


def test_unanimous_browsers_are_not_reported_as_differing(page):
    drop_file(page, "<title>Café</title><p>Très bien, à bientôt: déjà vu près de l’église.".encode("cp1252"))
    expect(page.locator("[data-browser][data-encoding=windows-1252]")).to_have_count(3)
    assert "depends on" not in page.inner_text("#diagnosis-section")


def test_snippets_are_tabs_that_remember_selection(page):
    open_sample(page, "header-against-meta")
    expect(page.locator(".snippet:visible")).to_have_count(1)
    page.get_by_role("tab", name="Apache").first.click()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tab", name="nginx").first).to_be_focused()
    open_sample(page, "header-against-meta")
    copied_text = click_copy_button(page.locator(".snippet:visible").get_by_role("button", name="Copy"))
    assert copied_text == "charset utf-8;"


@pytest.mark.parametrize(
    ("data", "old_text", "new_text"),
    [
        ("<meta charset=latin1><title>Log</title><p>Dzień dobry".encode("l2"), "Dzieñ", "Dzień"),
        ("<meta charset=utf-8><title>Trip</title><p>â€™".encode(), "â€™", "’"),
    ],
    ids=["encoding", "mojibake"],
)
def test_suspected_repair_updates_headline_and_preview(page, data, old_text, new_text):
    drop_file(page, data)
    preview_text = page.frame_locator(".pane:last-child iframe").locator("p")
    for expected_text, is_applied in (new_text, True), (old_text, False):
        page.click("#suspected")
        wait_for_result(page)
        assert ("is applied" in page.text_content(".headline h2")) is is_applied
        assert not is_applied or new_text in page.text_content(".headline p")
        go_to_section(page, "Preview")
        expect(preview_text).to_contain_text(expected_text)


def test_safari_and_policy_are_explained(page):
    drop_file(page, KYOTO_SHIFT_JIS)
    for selector in ".headline h2", "#grid", "#decision":
        expect(page.locator(selector)).to_contain_text("WebKit (Safari)")
    page.get_by_label("Policy").select_option("html5rw")
    expect(page.locator("#policy-hint")).to_contain_text("the meta tag before the header")


def test_markdown_has_offsets_and_lol_html_result(page):
    drop_file(page, b"<meta charset=koi8-r>" + KYOTO_SHIFT_JIS * 500)
    copied_text = click_copy_button(page.locator("#copy-markdown"))
    assert "line 1, column 1 (byte 0)" in copied_text
    assert "the same 3,001 elements" in copied_text


def test_first_download_after_startup_is_written_once(new_page, server):
    page = new_page()
    page.goto(server.url)
    drop_file(page, VALID_UTF8_PAGE)
    assert download_file(page, "Download as UTF-8")[1] == VALID_UTF8_PAGE


def test_licences_open_in_new_tab(page):
    drop_file(page, KYOTO_SHIFT_JIS)
    with page.context.expect_page() as page_info:
        page.get_by_role("link", name="Licences").click()
    page_info.value.close()
    expect(page.locator("[data-verdict]")).to_be_visible()


def test_rejected_file_is_named_in_error(page):
    drop_file(page, b"\x89PNG\r\n\x1a\n" + bytes(64), "logo.png", expected_state="error")
    expect(page.locator("#problem")).to_contain_text("“logo.png”: This is a PNG")
