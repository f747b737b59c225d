"""The matrix grid: word search, row selection, and encodings that have no row."""

import pytest
from playwright.sync_api import expect

from encodingmatrix.web_api.samples import SAMPLES
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    choose_encoding,
    drop_file,
    fill_field,
    get_matrix_row,
    open_sample,
    wait_for_result,
)

GERMAN_PAGE = "<meta charset=utf-8><p>Grüße: frischer K&auml;se aus\r\n  der <b>Sch</b>öpfung, für alle.".encode()


def search_word(page, word):
    page.get_by_label("A word that should be on the page").fill(word)


@pytest.mark.parametrize("word", ["Käse", "aus der Schöpfung"])
def test_search_matches_rendered_text(page, word):
    drop_file(page, GERMAN_PAGE)
    search_word(page, word)
    expect(page.locator("#word-result")).to_contain_text("Found in")
    expect(get_matrix_row(page, "UTF-8")).to_be_visible()


@pytest.mark.parametrize(("sample", "word"), [("encoded-twice", "Bäckerei"), ("two-encodings", "jardín")])
def test_search_matches_repaired_text(page, sample, word):
    open_sample(page, sample)
    search_word(page, word)
    expect(page.locator("[data-reading]:visible b")).to_have_text(["UTF-8"])
    expect(page.locator("#word-result")).not_to_contain_text("No reading")


def test_search_offers_matching_encoding_when_selected_row_is_hidden(page):
    drop_file(page, KYOTO_SHIFT_JIS)
    search_word(page, "‹Ћ“S")
    expect(page.locator("#word-result")).to_contain_text("The reading in use, Shift_JIS, does not have it.")
    page.get_by_role("button", name="Use windows-1251").click()
    wait_for_result(page)
    expect(page.locator("[data-actual]")).to_have_attribute("data-actual", "windows-1251")
    expect(page.locator("#word-result")).not_to_contain_text("in use")


@pytest.mark.parametrize("width", [1280, 390])
def test_selected_row_keeps_viewport_position_when_findings_change(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    drop_file(page, b"<meta charset=shift_jis>" + KYOTO_SHIFT_JIS)
    page.click("#unfold")
    heights = []
    for encoding in "UTF-8", "Shift_JIS":
        radio = get_matrix_row(page, encoding).get_by_role("radio")
        expect(radio).to_be_visible()
        radio.evaluate("(radio) => radio.scrollIntoView({ block: 'center' })")
        top = radio.bounding_box()["y"]
        choose_encoding(page, encoding)
        assert radio.bounding_box()["y"] == pytest.approx(top, abs=2)
        heights.append(page.locator("#diagnosis-section").bounding_box()["height"])
    assert heights[0] > heights[1] + 100


@pytest.mark.parametrize(
    ("data", "name"),
    [
        ("<title>Grüße aus Köln</title>".encode("utf-32"), "UTF-32LE"),
        ("<meta charset=cp850><p>Schöne Grüße aus Köln, für alle Bäcker".encode("cp850"), "IBM850"),
        ("<meta charset=iso-2022-kr><p>서울의 작은 책방입니다".encode("iso2022_kr"), "ISO-2022-KR"),
    ],
)
def test_no_row_is_selected_for_non_whatwg_encoding(page, data, name):
    drop_file(page, data)
    expect(page.locator("#grid .caution")).to_contain_text(f"The bytes are {name}")
    expect(page.locator("#grid input:checked")).to_have_count(0)
    for label_text in "%", "Best guess":
        expect(page.locator("#grid :is(th, .likelihood)", has_text=label_text)).to_have_count(0)


@pytest.mark.parametrize(
    ("label", "value"),
    [("URL or top-level domain", "index.html"), ("Browser locale", "jp"), ("Browser locale", "Russian")],
)
def test_invalid_setting_shows_field_error(page, label, value):
    drop_file(page, KYOTO_SHIFT_JIS)
    fill_field(page, label, value, expected_state="error")
    expect(page.locator("#context-problem")).to_contain_text(value)
    expect(page.get_by_label(label)).to_have_attribute("aria-invalid", "true")


@pytest.mark.parametrize("name", ["header-against-meta", "shift-jis", "koi8-r", "wrong-meta", "encoded-twice"])
def test_sample_report_shows_mojibake_from_sample_button(page, name):
    open_sample(page, name)
    expect(page.locator(".headline h2")).to_have_text("Visitors see garbled text")
    expect(page.locator(".sides .sample").first).to_contain_text(SAMPLES[name].mojibake_excerpt[:4])
