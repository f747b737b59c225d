"""History navigation, and the state that persists between actions."""

import shutil

from playwright.sync_api import expect

import encodingmatrix as em
from encodingmatrix.web_api.samples import SAMPLES
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    VALID_UTF8_PAGE,
    choose_encoding,
    create_share_link,
    download_file,
    drop_file,
    fill_field,
    get_matrix_row,
    get_verdict,
    open_sample,
    paste_text,
    start_drop,
    wait_for_result,
)
from tests.browser.browsers import find_firefox_path
from tests.browser.firefox import launch_firefox


def navigate_history(page, delta, expected_screen):
    page.evaluate(
        "(delta) => new Promise((resolve) => { addEventListener('popstate', () => resolve()); history.go(delta) })",
        delta,
    )
    expect(page.locator("body")).to_have_attribute("data-screen", expected_screen)
    if expected_screen != "start":
        wait_for_result(page)


def test_back_and_forward_restore_sample_with_settings(page):
    original_url = page.url
    open_sample(page, "koi8-r")
    fill_field(page, "Content-Type header", "text/html; charset=ibm866")
    assert page.url == original_url
    navigate_history(page, -1, "start")
    navigate_history(page, 1, "report")
    assert get_verdict(page) == "IBM866"
    expect(page.get_by_label("Content-Type header")).to_have_value("text/html; charset=ibm866")
    assert len(page.evaluate("JSON.stringify(history.state)")) < 30


def test_back_returns_to_table_after_another_drop(page):
    start_drop(page, {"fine.html": VALID_UTF8_PAGE, "kyoto.html": KYOTO_SHIFT_JIS})
    wait_for_result(page)
    page.get_by_role("button", name="kyoto.html").click()
    wait_for_result(page)
    navigate_history(page, -1, "collection")
    expect(page.get_by_role("button", name="kyoto.html")).to_be_focused()
    navigate_history(page, 1, "report")
    drop_file(page, VALID_UTF8_PAGE, "other.html")
    navigate_history(page, -1, "report")
    expect(page.locator("#document-name")).to_have_text("kyoto.html")
    navigate_history(page, -1, "collection")
    expect(page.locator(".documents tbody tr")).to_have_count(2)


def test_back_returns_to_share_link_report(page):
    drop_file(page, KYOTO_SHIFT_JIS, "kyoto.html")
    page.goto(create_share_link(page))
    expect(page.locator("#notes")).to_contain_text("inside the link")
    drop_file(page, VALID_UTF8_PAGE)
    assert "#" not in page.url
    navigate_history(page, -1, "report")
    expect(page.locator("#document-name")).to_have_text("kyoto.html")


def test_reselecting_best_guess_restores_initial_result(page):
    open_sample(page, "two-encodings")
    initial_result = page.text_content("#diagnosis-section"), download_file(page, "Download as UTF-8")
    assert initial_result[1][1] == em.repair(SAMPLES["two-encodings"].build_document().data).data
    choose_encoding(page, "KOI8-R")
    page.locator("[data-reading]", has_text="Best guess").get_by_role("radio").check()
    wait_for_result(page)
    assert (page.text_content("#diagnosis-section"), download_file(page, "Download as UTF-8")) == initial_result


def test_previous_content_type_is_offered_for_dropped_repair(page):
    drop_file(page, KYOTO_SHIFT_JIS)
    fill_field(page, "Content-Type header", "text/html; charset=shift_jis")
    drop_file(page, download_file(page, "Download as UTF-8")[1])
    expect(page.locator("#last-settings")).to_contain_text("text/html; charset=shift_jis")
    page.get_by_role("button", name="Use the last settings").click()
    wait_for_result(page)
    assert get_verdict(page) == "Shift_JIS"
    expect(page.locator(".headline")).to_contain_class("error")
    expect(page.locator("#last-settings")).to_be_hidden()

    fill_field(page, "Content-Type header", "")
    open_sample(page, "koi8-r")
    drop_file(page, VALID_UTF8_PAGE)
    expect(page.locator("#last-settings")).to_be_hidden()


def test_retry_keeps_file_settings_and_selected_encoding(new_page, server):
    page = new_page()
    page.goto(server.url)
    start_drop(page, {"fine.html": VALID_UTF8_PAGE, "kyoto.html": KYOTO_SHIFT_JIS})
    wait_for_result(page)
    page.get_by_role("button", name="kyoto.html").click()
    wait_for_result(page)
    fill_field(page, "Content-Type header", "text/html; charset=big5")
    fill_field(page, "URL or top-level domain", "example.tw")
    choose_encoding(page, "KOI8-R")
    initial_diagnosis = page.text_content("#diagnosis-section")
    page.workers[0].evaluate("() => { setTimeout(() => self.close(), 50) }")
    page.get_by_role("button", name="Try again").click()
    wait_for_result(page)
    assert page.text_content("#diagnosis-section") == initial_diagnosis
    expect(page.get_by_label("URL or top-level domain")).to_have_value("example.tw")
    expect(get_matrix_row(page, "KOI8-R").get_by_role("radio")).to_be_checked()


def test_invalid_url_does_not_disable_encoding_override(page):
    drop_file(page, KYOTO_SHIFT_JIS)
    fill_field(page, "URL or top-level domain", "http://[oops", expected_state="error")
    choose_encoding(page, "KOI8-R", expected_state="error")
    expect(page.locator("[data-actual]")).to_have_attribute("data-actual", "KOI8-R")
    expect(page.locator("#context-problem")).to_contain_text("is not a URL")
    assert download_file(page, "Download as UTF-8")[1] == em.repair(KYOTO_SHIFT_JIS, encoding="koi8-r").data


def test_forced_paste_format_resets_for_next_paste(page):
    paste_text(page, "8B9E9373", "Base64")
    expect(page.locator("#notes")).to_contain_text("read as base64")
    paste_text(page, "8B9E9373")
    expect(page.locator("#notes")).to_contain_text("read as hex")


def test_text_box_table_and_history_work_in_firefox(server, tmp_path):
    for directory_name in "profile", "site":
        (tmp_path / directory_name).mkdir()
    for name, data in ("fine.html", VALID_UTF8_PAGE), ("kyoto.html", KYOTO_SHIFT_JIS):
        (tmp_path / "site" / name).write_bytes(data)
    with launch_firefox(find_firefox_path(), tmp_path / "profile") as driver:

        def wait_for_selector(selector):
            driver.wait_until(f"!!document.querySelector({selector!r})")

        driver.goto(server.url)
        driver.click("[data-example]")
        assert driver.wait_until("document.querySelector('#right-text')?.textContent") == "don’t"
        driver.choose_file("input[type=file]", shutil.make_archive(tmp_path / "site", "zip", tmp_path / "site"))
        wait_for_selector("[data-state=done] [data-outcome=converted]")
        driver.click("[data-outcome=converted] button")
        wait_for_selector("[data-state=done][data-screen=report] [data-actual=Shift_JIS]")
        driver.evaluate("history.back()")
        wait_for_selector("[data-state=done][data-screen=collection]")
        driver.evaluate("history.back()")
        wait_for_selector("[data-state=ready][data-screen=start] #right-text")
