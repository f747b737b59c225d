"""The table for multiple files: the migration plan, its options, and the zip download."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

import encodingmatrix as em
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    VALID_UTF8_PAGE,
    choose_encoding,
    download_all,
    download_file,
    drag_from_disk,
    drop_file,
    extract_zip,
    get_file_row,
    get_verdict,
    open_file_report,
    return_to_table,
    start_drop,
    wait_for_result,
)
from tests.migrating.helpers import write_tree

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 5000
SITE_FILES = {
    ".git/HEAD": b"main",
    ".htaccess": b"AddDefaultCharset Shift_JIS\n",
    "CNAME": b"example.jp\n",
    "a/kyoto.html": KYOTO_SHIFT_JIS + b'<script src="/app.js"></script><form action=mail.cgi></form>',
    "app.js": 'alert("傘は要りません");'.encode("shift_jis"),
    "empty.html": b"",
    "logo.png": PNG,
}
PHP_SOURCE = '<?php echo "明日は朝から晴れて、午後には少し雲が広がるでしょう。";'


def build_zip(files):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return output.getvalue()


@pytest.mark.parametrize("input_type", ["directory", "zip"])
def test_downloaded_zip_matches_library_migration(page, tmp_path, input_type):
    outcomes = list(em.migrate(write_tree(tmp_path / "site", SITE_FILES), tmp_path / "out.zip"))
    if input_type == "directory":
        drag_from_disk(page, tmp_path / "site")
        wait_for_result(page)
    else:
        drop_file(page, build_zip(SITE_FILES), "site.zip")
    for outcome in outcomes:
        expect(get_file_row(page, outcome.path)).to_have_attribute("data-outcome", outcome.status)
        expect(get_file_row(page, outcome.path)).to_contain_text(outcome.reason)
    expect(page.locator("#plan")).to_contain_text("Still for you to do")
    name, data = download_file(page, "Download all")
    files = extract_zip(data)
    assert (name, files) == ("site.utf-8.zip", extract_zip((tmp_path / "out.zip").read_bytes()))
    assert [name for name in SITE_FILES if files[name] != SITE_FILES[name]] == [".htaccess", "a/kyoto.html", "app.js"]

    open_file_report(page, "kyoto.html")
    expect(page.get_by_label("Content-Type header")).to_have_value("text/html; charset=Shift_JIS")
    assert get_verdict(page) == "Shift_JIS"


def test_encoding_selected_in_file_report_applies_to_zip(page):
    start_drop(page, {"fine.html": VALID_UTF8_PAGE, "kyoto.html": KYOTO_SHIFT_JIS})
    wait_for_result(page)
    open_file_report(page, "kyoto.html")
    choose_encoding(page, "KOI8-R")
    return_to_table(page)
    expect(get_file_row(page, "kyoto.html")).to_contain_text("KOI8-R your choice")
    assert download_all(page) == {
        "fine.html": VALID_UTF8_PAGE,
        "kyoto.html": em.repair(KYOTO_SHIFT_JIS, encoding="koi8-r").data,
    }

    open_file_report(page, "kyoto.html")
    page.get_by_role("button", name="Use the guess").click()
    wait_for_result(page)
    return_to_table(page)
    assert download_all(page)["kyoto.html"] == em.repair(KYOTO_SHIFT_JIS).data


def test_server_code_and_uncertain_file_convert_only_after_override(page):
    files = {
        "index.php": PHP_SOURCE.encode("euc-jp"),
        "corrupt.html": b"<meta charset=sjis>" + KYOTO_SHIFT_JIS * 9 + b"\xff<p>",
    }
    drop_file(page, build_zip(files), "site.zip")
    expect(page.locator("#plan")).to_contain_text("index.php: It is server code")
    expect(page.locator("#collection")).not_to_contain_text("--")
    assert download_all(page) == files
    page.get_by_label("Convert server code too").check()
    wait_for_result(page)
    page.get_by_role("button", name="Convert from Shift_JIS anyway").click()
    wait_for_result(page)
    converted = download_all(page)
    assert converted["index.php"] == PHP_SOURCE.encode()
    assert "京都の天気" in converted["corrupt.html"].decode()


def test_table_fits_phone_viewport(page):
    page.set_viewport_size({"width": 390, "height": 800})
    drop_file(page, build_zip(SITE_FILES | {"a-long-name-" * 12 + ".html": KYOTO_SHIFT_JIS}), "site.zip")
    right_edges = page.eval_on_selector_all(
        ".documents :is(th, td)", "cells => cells.map((cell) => cell.getBoundingClientRect().right)"
    )
    assert max(right_edges) <= 390
    expect(get_file_row(page, "app.js").get_by_text("Converted", exact=True)).to_be_visible()


def test_table_sorts_and_paginates(page):
    start_drop(
        page, {f"{number:02}.html": KYOTO_SHIFT_JIS if number == 55 else VALID_UTF8_PAGE for number in range(60)}
    )
    wait_for_result(page)
    names = page.locator(".documents tbody th")
    expect(names).to_have_count(50)
    page.get_by_role("button", name="Next").click()
    expect(names).to_have_count(10)
    page.get_by_role("button", name="In the zip").click()
    expect(names.first).to_have_text("55.html")
    for expected_first_name in "00.html", "59.html":
        page.locator("[data-sort=name]").click()
        expect(names.first).to_have_text(expected_first_name)


def test_single_file_report_lists_remaining_tasks(page):
    drop_file(
        page,
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=sjis\r\n\r\n" + SITE_FILES["a/kyoto.html"],
        "curl.txt",
    )
    for subject in "header", "form":
        expect(page.locator("#tasks")).to_contain_text(subject)
    drop_file(page, VALID_UTF8_PAGE)
    expect(page.locator("#tasks")).to_be_empty()
