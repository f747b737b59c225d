"""The report on a dropped file, and each of its controls."""

import json

import pytest
from playwright.sync_api import expect

import encodingmatrix as em
from encodingmatrix.web_api.samples import SAMPLES
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    KYOTO_TEXT,
    click_copy_button,
    download_file,
    drag_from_disk,
    drop_file,
    fill_field,
    get_matrix_row,
    get_verdict,
    go_to_section,
    open_sample,
    wait_for_result,
)
from tests.shared import load_shared_cases

ASCII_PAGE = b"<!doctype html><title>Plain</title><p>Nothing but ASCII."


def get_row_encodings(page):
    return page.eval_on_selector_all("[data-reading]", "rows => rows.map((row) => row.dataset.reading.split(' '))")


def test_corpus_page_dragged_from_disk_matches_library_matrix(page, tmp_path):
    pages = load_shared_cases("corpus/pages.jsonl")
    data = next(case["data"] for case in pages if case["encoding"] == "Shift_JIS" and b"<title" in case["data"])
    (tmp_path / "real.html").write_bytes(data)
    drag_from_disk(page, tmp_path / "real.html")
    wait_for_result(page)
    assert get_verdict(page) == "Shift_JIS"
    assert page.get_attribute("[data-actual]", "data-actual") == "Shift_JIS"
    assert sorted(get_row_encodings(page)) == sorted(list(reading.encodings) for reading in em.matrix(data).readings)


def test_grid_lists_best_guess_first_and_collapses_unlikely_rows(page):
    page.set_input_files("input[type=file]", {"name": "kyoto.txt", "mimeType": "text/plain", "buffer": KYOTO_SHIFT_JIS})
    wait_for_result(page)
    assert get_row_encodings(page)[0] == ["Shift_JIS"]
    assert sorted(name for reading in get_row_encodings(page) for name in reading) == sorted(em.Encoding)
    for text in ("京都の天気", "Japanese", ">99%", "Best guess", "Firefox", "Chromium"):
        expect(get_matrix_row(page, "Shift_JIS")).to_contain_text(text)
    expect(get_matrix_row(page, "windows-1252")).to_contain_text("WebKit")
    expect(get_matrix_row(page, "Shift_JIS").locator("bdi").first).to_have_attribute("lang", "ja")
    expect(get_matrix_row(page, "ISO-8859-2")).to_be_hidden()
    page.click("#unfold")
    expect(get_matrix_row(page, "UTF-8").locator(".run-error").first).to_have_text("8B")
    expect(get_matrix_row(page, "UTF-8")).to_be_visible()
    expect(get_matrix_row(page, "ISO-8859-2").locator(".run-invisible").first).to_have_text("U+008B")
    expect(get_matrix_row(page, "windows-1252").locator("mark").first).to_contain_text("‹ž“s")


def test_clipped_grid_shows_scroll_button_until_its_end(page):
    page.set_viewport_size({"width": 700, "height": 800})
    drop_file(page, KYOTO_SHIFT_JIS)
    scroll_button, scroller = page.get_by_role("button", name="Scroll"), page.locator("#grid .scroller")
    scroll_button.click()
    expect(scroller).not_to_have_js_property("scrollLeft", 0)
    scroller.evaluate("(element) => element.scrollTo({ left: element.scrollWidth })")
    expect(scroll_button).to_be_hidden()


def test_word_search_filters_rows(page):
    drop_file(page, KYOTO_SHIFT_JIS)
    search_field = page.get_by_label("A word that should be on the page")
    search_field.fill("要りません")
    expect(page.locator("[data-reading]:visible b")).to_have_text(["Shift_JIS"])
    search_field.fill("‹Ћ“S")
    expect(page.locator("[data-reading]:visible b")).to_have_text(["windows-1251"])
    search_field.fill("zebra")
    expect(page.locator("#word-result")).to_have_text("No reading has that word.")
    search_field.fill("")
    expect(get_matrix_row(page, "Shift_JIS")).to_be_visible()


def test_url_locale_header_and_policy_update_verdict(page):
    drop_file(page, ASCII_PAGE)
    assert get_verdict(page) == "windows-1252"
    fill_field(page, "Browser locale", "ko-KR")
    assert get_verdict(page) == "EUC-KR"
    fill_field(page, "URL or top-level domain", "пример.рф")
    assert get_verdict(page) == "windows-1251"
    fill_field(page, "Content-Type header", "text/html; charset=koi8-r")
    assert get_verdict(page) == "KOI8-R"
    expect(page.locator("#fallbacks .encoding")).to_have_text(["No say", "windows-1251", "EUC-KR"])
    expect(page.locator("#policies")).to_have_count(0)
    fill_field(page, "Content-Type header", "")
    expect(page.locator("#policies .encoding")).to_have_text(["windows-1251", "windows-1251", "EUC-KR", "UTF-8"])
    page.get_by_label("Policy").select_option("html5rw")
    wait_for_result(page)
    assert get_verdict(page) == "UTF-8"


def test_invalid_url_shows_field_error(page):
    drop_file(page, ASCII_PAGE)
    fill_field(page, "URL or top-level domain", "http://[oops", expected_state="error")
    expect(page.locator("#context-problem")).to_contain_text("is not a URL")
    fill_field(page, "URL or top-level domain", ".jp")
    assert (get_verdict(page), page.text_content("#context-problem")) == ("Shift_JIS", "")


def test_capture_prefills_removable_content_type(page):
    drop_file(page, b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=euc-kr\r\n\r\n" + KYOTO_SHIFT_JIS, "curl.txt")
    assert get_verdict(page) == "EUC-KR"
    expect(page.get_by_label("Content-Type header")).to_have_value("text/html; charset=euc-kr")
    fill_field(page, "Content-Type header", "")
    assert get_verdict(page) == "Shift_JIS"


def test_diagnosis_shows_sample_in_both_encodings(page):
    open_sample(page, "header-against-meta")
    expect(page.locator(".headline h2")).to_have_text("Visitors see garbled text")
    expect(page.locator(".sides .sample")).to_have_text(["CafÃ© de la ThÃ©iÃ¨re", "Café de la Théière"])


def test_correct_page_reports_no_problem(page):
    drop_file(page, '<!doctype html><meta charset="utf-8"><title>Très bien</title>'.encode())
    expect(page.locator(".headline h2")).to_have_text("Nothing is wrong")


def test_download_is_repair_with_guessed_or_selected_encoding(page):
    drop_file(page, KYOTO_SHIFT_JIS, "kyoto.html")
    page.click("#show-changes")
    expect(page.locator("#changes .after").filter(has_text="charset")).to_have_count(1)
    name, data = download_file(page, "Download as UTF-8")
    assert (name, data) == ("kyoto.utf-8.html", em.repair(KYOTO_SHIFT_JIS).data)
    assert KYOTO_TEXT[KYOTO_TEXT.index("<TITLE>") :] in data.decode()

    page.click("#unfold")
    get_matrix_row(page, "KOI8-R").get_by_role("radio").check()
    wait_for_result(page)
    expect(get_matrix_row(page, "KOI8-R").get_by_role("radio")).to_be_focused()
    assert download_file(page, "Download as UTF-8")[1] == em.repair(KYOTO_SHIFT_JIS, encoding="koi8-r").data
    page.get_by_role("button", name="Use the guess").click()
    wait_for_result(page)
    expect(get_matrix_row(page, "Shift_JIS").get_by_role("radio")).to_be_checked()


def test_json_and_markdown_exports_contain_report(page):
    drop_file(page, KYOTO_SHIFT_JIS, "kyoto.html")
    name, data = download_file(page, "Download JSON")
    actual, expected = json.loads(data), json.loads(em.analyze(KYOTO_SHIFT_JIS, locale="en-US").to_json())
    assert name == "kyoto.report.json"
    assert [(browser["encoding"], browser["predicted"]) for browser in actual["browsers"]] == [
        ("Shift_JIS", False),
        ("Shift_JIS", False),
        ("windows-1252", False),
    ]
    # The library predicts what the browsers' detectors return, and Wasm rounds probabilities differently.
    ignored_fields = dict.fromkeys(["guesses", "browsers", "headline", "findings"])
    assert actual | ignored_fields == expected | ignored_fields
    copied_text = click_copy_button(page.locator("#copy-markdown"))
    assert "| Shift\\_JIS | \\>99% Japanese | 0 | 京都の天気 |" in copied_text


def test_structure_differences_render_side_by_side(page):
    open_sample(page, "hidden-markup")
    cdata_difference = page.locator(".difference", has_text="CDATA section").first
    expect(cdata_difference.locator(".badge")).to_have_text("Error")
    expect(cdata_difference.locator(".view").first.locator(".only")).to_contain_text("<i>")
    expect(cdata_difference.locator(".view").last.locator(".only")).to_have_count(0)
    expect(page.locator(".difference", has_text="backslash").first).to_contain_text("Shift_JIS")


def test_probe_structure_is_identical_in_all_36_encodings(page):
    open_sample(page, "probe")
    expect(page.locator("#structure .message")).to_have_text("The structure is identical in all 36 encodings.")


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(KYOTO_SHIFT_JIS * 1000, id="agrees-across-chunks"),
        pytest.param(
            b"<svg><a></a><desc><style><i></style></desc></svg><div><svg></div><title><b></title>", id="differs"
        ),
        pytest.param(b"<p><select><xmp><script></script></select><i>", id="aborts"),
    ],
)
def test_wasm_cross_check_matches_native_cross_check(page, data):
    drop_file(page, data)
    go_to_section(page, "Structure")
    native_result = em.witness(data)
    expect(page.locator("[data-witness]")).to_contain_text(native_result.summary.removeprefix("lol-html"))
    expect(page.locator("[data-witness] li")).to_have_count(
        len(native_result.only_byte_view + native_result.only_lol_html)
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_verdict_matches_library(page, name):
    document = SAMPLES[name].build_document()
    open_sample(page, name)
    # If nothing is declared, the verdict is that of Firefox's own detector, which em.browsers runs too.
    firefox_choice = em.browsers(document.data, content_type=document.content_type, url=document.url)[0]
    assert get_verdict(page) == firefox_choice.encoding


def test_keyboard_navigates_from_sample_to_byte_inspector(page):
    def press_tab_until_focused(selector):
        for _ in range(80):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} was not focused after 80 Tab presses.")

    press_tab_until_focused("[data-sample=koi8-r]")
    page.keyboard.press("Enter")
    wait_for_result(page)
    press_tab_until_focused("[name=reading]")
    page.keyboard.press("ArrowDown")
    wait_for_result(page)
    expect(page.locator(".side").last).to_contain_text("You chose")
    page.keyboard.press("ArrowUp")
    wait_for_result(page)
    press_tab_until_focused("td.cell button")
    page.keyboard.press("Enter")
    expect(page.locator("#byte-status")).to_contain_text("CYRILLIC CAPITAL LETTER BE")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#byte-status")).to_contain_text("CYRILLIC SMALL LETTER I")
    page.keyboard.press("Shift+Tab")
    page.get_by_role("button", name="Back to where I was").press("Enter")
    expect(get_matrix_row(page, "KOI8-R").locator("td.cell button").first).to_be_focused()
