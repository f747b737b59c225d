"""The results for Firefox, Chromium and WebKit on a page with no encoding declaration."""

import json

from playwright.sync_api import expect

from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    VALID_UTF8_PAGE,
    click_copy_button,
    download_file,
    drop_file,
    fill_field,
    go_to_section,
    start_drop,
    wait_for_result,
)
from tests.shared import load_shared_cases

CZECH_PAGE = "<!doctype html><p>Příští čtvrtek se v naší vesnici otevře nová knihovna.</p>".encode("iso8859-2")
FRENCH_PAGE = "<!doctype html><p>Le café près de la rivière est fermé.</p>".encode("cp1252")


def get_browser_encodings(page):
    cards = page.locator("[data-browser]").all()
    return {card.get_attribute("data-browser"): card.get_attribute("data-encoding") for card in cards}


def test_each_browser_card_shows_encoding_and_text(page):
    drop_file(page, CZECH_PAGE)
    assert get_browser_encodings(page) == {
        "firefox": "ISO-8859-2",
        "chromium": "windows-1250",
        "webkit": "windows-1252",
    }
    for name, expected_text in {"firefox": "Příští", "chromium": "Příątí", "webkit": "Pøí¹tí"}.items():
        expect(page.locator(f"[data-browser={name}] .sample")).to_contain_text(expected_text)
    expect(page.locator("[data-browser] .badge")).to_have_text(["right", "garbled", "garbled"])
    expect(page.locator(".headline h2")).to_have_text("Visitors see garbled text in Chromium and WebKit (Safari)")
    expect(page.locator(".headline p")).to_contain_text("Chromium uses windows-1250")
    expect(page.locator("[data-code=undeclared]")).to_contain_text("“Příští” comes out as “Příątí”")

    copied_text = click_copy_button(page.locator("#copy-markdown"))
    assert "| Chromium | windows-1250 | garbled | Příątí" in copied_text
    assert "Browsers use" not in copied_text
    report_json = json.loads(download_file(page, "Download JSON")[1])
    assert {entry["browser"].lower(): entry["encoding"] for entry in report_json["browsers"]} == get_browser_encodings(
        page
    )


def test_browser_results_update_with_url_and_locale(page):
    drop_file(page, FRENCH_PAGE)
    assert set(get_browser_encodings(page).values()) == {"windows-1252"}
    expect(page.locator(".headline h2")).to_have_text("Nothing declares an encoding")
    fill_field(page, "URL or top-level domain", "example.cz")
    assert get_browser_encodings(page)["firefox"] == "windows-1250"
    expect(page.locator("#by-domain [data-choice=Firefox]")).to_contain_text("On a .com site it would be windows-1252")
    fill_field(page, "Browser locale", "ru")
    assert get_browser_encodings(page)["webkit"] == "windows-1251"
    fill_field(page, "Content-Type header", "text/html; charset=windows-1252")
    assert get_browser_encodings(page) == {}


def test_preview_renders_each_browser_result(page):
    drop_file(page, CZECH_PAGE)
    go_to_section(page, "Preview")
    body = page.frame_locator(".pane:first-child iframe").locator("body")
    expect(body).to_contain_text("Příątí")
    for name, expected_text in {"Firefox": "Příští", "WebKit": "Pøí¹tí"}.items():
        page.locator(".pane:first-child").get_by_label("Browser", exact=True).select_option(name)
        expect(body).to_contain_text(expected_text)


def test_browsers_selecting_different_declarations_are_compared(page):
    drop_file(page, b"<meta charset=shift_jis charset=koi8-r>" + KYOTO_SHIFT_JIS)
    assert get_browser_encodings(page) == {"firefox": "Shift_JIS", "chromium": "KOI8-R", "webkit": "Shift_JIS"}
    expect(page.locator(".headline h2")).to_have_text("Visitors see garbled text in Chromium")


def test_detectors_load_lazily_and_recover_from_download_failure(new_page, server):
    page = new_page()
    page.goto(server.url)
    drop_file(page, VALID_UTF8_PAGE)
    drop_file(page, b"<p>Only ASCII")
    assert [path for path in server.requested_paths if "/detectors/" in path] == []

    server.not_found_suffix = "compact_enc_det.wasm"
    drop_file(page, KYOTO_SHIFT_JIS)
    assert get_browser_encodings(page) == {"firefox": None, "chromium": None, "webkit": "windows-1252"}
    expect(page.locator("[data-browser=firefox]")).to_contain_text("only our prediction")

    server.not_found_suffix = ""
    drop_file(page, KYOTO_SHIFT_JIS)
    assert get_browser_encodings(page)["chromium"] == "Shift_JIS"


def test_table_marks_undeclared_page_as_browser_dependent(page):
    start_drop(page, {"a.html": KYOTO_SHIFT_JIS, "b.html": FRENCH_PAGE})
    wait_for_result(page)
    expect(page.locator("#table")).not_to_contain_text("reads right")
    expect(page.locator("#table")).to_contain_text("depends on the browser")


def test_web_app_matches_recorded_browser_results(page):
    """Check a sample of the cases. tests/sniffing runs all of them, with the same Wasm builds under Node."""
    for case in load_shared_cases("cases/detectors.jsonl")[::20]:
        drop_file(page, case["data"])
        fill_field(page, "URL or top-level domain", case["url"])
        assert get_browser_encodings(page) == {
            "firefox": case["firefox"],
            "chromium": case["chromium"],
            "webkit": "windows-1252",
        }
