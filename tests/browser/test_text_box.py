"""Mojibake in the start screen's text box, and suspected repairs in a report."""

import pytest
from playwright.sync_api import expect

from encodingmatrix.links import open_link
from encodingmatrix.mojibake.strings import ungarble
from encodingmatrix.web_api.text_box import MAX_INPUT_CHARACTERS
from tests.browser.actions import (
    click_copy_button,
    create_share_link,
    download_all,
    download_file,
    drop_file,
    get_verdict,
    open_file_report,
    paste_text,
    return_to_table,
    start_drop,
    wait_for_result,
)

SUSPECTED_MOJIBAKE_PAGE = "<meta charset=latin1><title>Log</title><p>Dzień dobry".encode("iso8859-2")


def get_text_box(page):
    return page.get_by_label("Paste garbled text")


@pytest.mark.parametrize(
    ("mojibake", "expected_text"), [("â€™", "’"), ('"MÃ¼ller"', '"Müller"'), ("浣犲ソ", "你好"), ("‹ž“s", "京都")]
)
def test_text_box_shows_copyable_fix_and_transformation_chain(page, mojibake, expected_text):
    get_text_box(page).fill(mojibake)
    expect(page.locator("#right-text")).to_have_text(expected_text)
    result = ungarble(mojibake)
    expect(page.locator(".chain").first.locator("li")).to_have_text(list(result.steps))
    expect(page.locator(".candidate")).to_have_count(1 + len(result.alternatives))
    copied_text = click_copy_button(page.locator(".candidate").first.get_by_role("button", name="Copy"))
    assert copied_text == expected_text


def test_text_box_fixes_every_example(page):
    for example in page.locator("[data-example]").all():
        example.click()
        result = ungarble(example.text_content())
        assert result.steps
        expect(page.locator("#right-text")).to_have_text(result.text)


def test_text_box_updates_on_input_and_escapes_markup(page):
    get_text_box(page).fill("")
    get_text_box(page).press_sequentially("<img src=x> GrÃ¼ÃŸe aus KÃ¶ln")
    expect(page.locator("#right-text")).to_have_text("<img src=x> Grüße aus Köln")
    get_text_box(page).fill("Grüße aus Köln")
    expect(page.locator("#ungarbled h3")).to_have_text("This does not look garbled")
    expect(page.locator("#right-text")).to_have_count(0)
    get_text_box(page).fill("")
    expect(page.locator("#ungarbled")).to_be_empty()


def test_text_entered_during_startup_is_fixed(new_page, server):
    page = new_page()
    pending_routes = []
    page.context.route("**/pyodide.asm.wasm", lambda route: pending_routes.append(route))
    page.goto(server.url)
    get_text_box(page).fill("MÃ¼ller")
    while not pending_routes:
        page.wait_for_timeout(50)
    pending_routes[0].continue_()
    expect(page.locator("#right-text")).to_have_text("Müller")


def test_text_box_share_link_reproduces_result(page, new_page):
    get_text_box(page).fill("浣犲ソ")
    expect(page.locator("#right-text")).to_have_text("你好")
    link = create_share_link(page, "#share-text")
    assert open_link(link).document.data.decode() == "浣犲ソ"
    other_page = new_page()
    other_page.goto(link)
    wait_for_result(other_page)
    expect(get_text_box(other_page)).to_have_value("浣犲ソ")
    assert other_page.text_content("#ungarbled") == page.text_content("#ungarbled")


def test_hex_and_long_text_open_full_report_and_back_restores_text_box(page):
    get_text_box(page).fill("8B 9E 93 73 82 CC 93 56 8B 43")
    expect(page.locator("#ungarbled h3")).to_contain_text("bytes")
    expect(page.locator("#right-text")).to_have_text("京都の天気")
    page.get_by_role("button", name="Open the full report").click()
    wait_for_result(page)
    assert get_verdict(page) == "Shift_JIS"
    page.go_back()
    expect(get_text_box(page)).to_have_value("8B 9E 93 73 82 CC 93 56 8B 43")

    get_text_box(page).fill("SchÃ¶ne GrÃ¼ÃŸe. " * (MAX_INPUT_CHARACTERS // 10))
    expect(page.locator("#ungarbled h3")).to_contain_text("too long")
    page.get_by_role("button", name="Open the full report").click()
    expect(page.locator("#repaired-text")).to_contain_text("Schöne Grüße. Schöne")


@pytest.mark.parametrize("mojibake", ["â€™", '"MÃ¼ller"', "浣犲ソ", "‹ž“s"])
def test_pasted_mojibake_is_not_reported_as_correct(page, mojibake):
    paste_text(page, mojibake)
    expect(page.locator("#right-text")).to_have_text(ungarble(mojibake).text)
    page.get_by_role("button", name="Open the full report").click()
    wait_for_result(page)
    expect(page.locator(".headline")).not_to_contain_class("ok")
    if page.is_visible("#suspected"):
        page.click("#suspected")
    expect(page.locator("#repaired-text")).to_have_text(ungarble(mojibake).text)


def test_suspected_repair_toggles_and_is_stored_in_share_link(page):
    drop_file(page, SUSPECTED_MOJIBAKE_PAGE)
    assert "Dzieñ" in download_file(page, "Download as UTF-8")[1].decode()
    page.get_by_role("button", name="Apply the suspected repair").click()
    wait_for_result(page)
    expect(page.locator("#changes")).to_contain_text("Dzień")
    assert "Dzień" in download_file(page, "Download as UTF-8")[1].decode()
    assert open_link(create_share_link(page)).settings.suspected
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Take back the suspected repair").click()
    wait_for_result(page)
    assert "Dzieñ" in download_file(page, "Download as UTF-8")[1].decode()


def test_table_applies_suspected_repairs_to_one_or_all_files(page):
    def list_repaired_files():
        return [name for name, data in download_all(page).items() if "Dzień".encode() in data]

    start_drop(page, {"a.html": SUSPECTED_MOJIBAKE_PAGE, "b.html": SUSPECTED_MOJIBAKE_PAGE})
    wait_for_result(page)
    assert list_repaired_files() == []
    open_file_report(page, "b.html")
    page.click("#suspected")
    return_to_table(page)
    assert list_repaired_files() == ["b.html"]
    page.get_by_label("Apply suspected repairs").check()
    assert list_repaired_files() == ["a.html", "b.html"]
