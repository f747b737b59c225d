"""The Structure view of ISO-2022-JP pages, with the Wasm build of lol-html."""

from playwright.sync_api import expect

from tests.browser.actions import drop_file, go_to_section
from tests.differential.test_active_content import ORDINARY_MARKUP

DECLARATION = b"<!doctype html><meta charset=iso-2022-jp>"


def test_script_hidden_by_kanji_is_error_with_both_views(page):
    drop_file(page, DECLARATION + ORDINARY_MARKUP + "<p>実行<script>run()</script>".encode("iso2022_jp"))
    go_to_section(page, "Structure")
    expect(page.locator("[data-witness=error]")).to_contain_text("lol-html misses <script>")
    highlighted = page.locator(".difference .alone")
    expect(highlighted).to_have_count(2)
    expect(highlighted).to_contain_text(["<script>", "<script>"])


def test_ordinary_page_lists_no_differences(page):
    drop_file(page, DECLARATION + ORDINARY_MARKUP)
    go_to_section(page, "Structure")
    expect(page.locator("[data-witness=note]")).to_contain_text("None is active content")
    expect(page.locator("[data-witness] li, .difference")).to_have_count(0)
