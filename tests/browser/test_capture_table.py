"""Captures and unreadable archives in the file table."""

import base64
import json

from playwright.sync_api import expect

import encodingmatrix as em
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    VALID_UTF8_PAGE,
    create_share_link,
    download_all,
    download_file,
    drag_from_disk,
    drop_file,
    extract_zip,
    get_file_row,
    open_file_report,
    start_drop,
    wait_for_result,
    wait_for_state,
)
from tests.browser.test_undeclared import get_browser_encodings
from tests.migrating.helpers import write_tree
from tests.shared import load_cases
from tests.sources.captures import build_zip

SHORT_PAGE = "<html><p>Labas rytas, ačiū už pagalbą".encode("cp1257")


def drop_case(page, case_id):
    (case,) = (case for case in load_cases("sites") if case["id"] == case_id)
    start_drop(page, {name: base64.b64decode(data) for name, data in case["files"].items()})
    wait_for_result(page)


def test_healthy_capture_has_no_errors_and_script_link_gives_same_report(page):
    drop_case(page, "web-app-modern-har")
    expect(page.locator(".documents .badge:is(.error, .warning)")).to_have_count(0)
    expect(page.locator(".documents tbody th")).to_contain_text(["http://127.0.0.1"] * 3)
    expect(page.locator("#table")).not_to_contain_text("modern.har!")
    open_file_report(page, "m.js")
    sender_report = json.loads(download_file(page, "Download JSON")[1])
    assert sender_report["verdict"]["source"] == "loader"
    link = create_share_link(page)
    page.keyboard.press("Escape")
    page.click("#home")
    page.evaluate("(link) => { location.href = link }", link)
    wait_for_result(page)
    assert json.loads(download_file(page, "Download JSON")[1]) == sender_report


def test_page_that_header_garbles_is_listed_first_with_task(page):
    drop_case(page, "web-app-crawl-wacz")
    expect(page.locator(".documents tbody tr").first).to_contain_text("/lie")
    expect(get_file_row(page, "/lie")).not_to_contain_text("Already right")
    expect(page.locator("#plan li", has_text="server")).to_contain_text("/lie")
    expect(page.locator("#collection").get_by_text("8 files")).to_have_count(1)


def test_encrypted_zip_names_its_files_and_saves_nothing(page):
    data = build_zip({"a.html": KYOTO_SHIFT_JIS, "b.html": KYOTO_SHIFT_JIS})
    # Set the encryption flag in each central directory entry.
    drop_file(page, data.replace(b"PK\1\2\x14\3\x14\0\0\0", b"PK\1\2\x14\3\x14\0\1\0"), "secret.zip")
    expect(page.locator("#plan")).to_contain_text("a.html, b.html: The zip entry is encrypted")
    expect(page.locator("[data-outcome=failed]")).to_have_count(2)
    page.click("#download-all")
    expect(page.locator("#zip-note")).to_contain_text("no zip to save")


def test_pager_moves_to_top_of_next_page(page):
    start_drop(page, {f"{number:03}.html": VALID_UTF8_PAGE for number in range(100)})
    wait_for_result(page)
    page.get_by_role("button", name="Next").click()
    expect(get_file_row(page, "050.html")).to_be_in_viewport()


def test_plan_and_zip_survive_first_download_of_lexicon(new_page, server, tmp_path):
    files = {
        "a.html": KYOTO_SHIFT_JIS,
        "m.html": "<html><p>Žádné šance, Šárko".encode("cp1250"),
        "z.html": b"<p>\xe6ble",
    }
    list(em.migrate(write_tree(tmp_path / "site", files), tmp_path / "out.zip"))
    page, urls = new_page(), []
    page.context.on("request", lambda request: urls.append(request.url))
    page.goto(server.url)
    wait_for_state(page, "ready")
    assert not any("lexicon" in url for url in urls)
    drag_from_disk(page, tmp_path / "site")
    wait_for_result(page)
    expect(page.locator(".documents tbody tr")).to_have_count(3)
    assert download_all(page) == extract_zip((tmp_path / "out.zip").read_bytes())
    assert any("lexicon" in url for url in urls)


def test_table_report_and_json_name_one_encoding_for_undeclared_page(page):
    # Firefox's detector misreads the first page, and our own prediction does not.
    files = {"short.html": SHORT_PAGE, "french.html": "<html><p>Le café près de la rivière est fermé.".encode("cp1252")}
    start_drop(page, files)
    wait_for_result(page)
    expect(get_file_row(page, "french.html")).to_contain_text("Nothing declares an encoding")
    expect(get_file_row(page, "short.html").locator(".badge").first).to_have_text("Error")
    table_encoding, note = get_file_row(page, "short.html").locator("td").first.text_content().split()
    open_file_report(page, "short.html")
    report = json.loads(download_file(page, "Download JSON")[1])
    assert get_browser_encodings(page) == {
        choice["browser"].lower(): choice["encoding"] for choice in report["browsers"]
    }
    assert (table_encoding, note) == (report["browsers"][0]["encoding"], "predicted")
    assert report["verdict"]["encoding"] == table_encoding != em.sniff(SHORT_PAGE).encoding
    assert report["findings"][0]["severity"] == "error"
