"""Pasted input, share links, and multiple documents."""

import base64
import io
import json
import random

import pytest
from playwright.sync_api import expect
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import encodingmatrix as em
from encodingmatrix.links import Link, Settings, make_fragment
from tests.browser.actions import (
    KYOTO_SHIFT_JIS,
    VALID_UTF8_PAGE,
    create_share_link,
    download_file,
    drop_file,
    fill_field,
    get_matrix_row,
    get_verdict,
    paste_text,
    start_drop,
    wait_for_result,
)


def get_report_text(page):
    return [page.text_content(selector) for selector in ("#diagnosis", "#findings", "#decision", "#structure")]


def test_pasted_hex_is_parsed_to_exact_bytes(page):
    paste_text(page, KYOTO_SHIFT_JIS.hex(" "))
    expect(page.locator("#notes")).to_contain_text(f"read as hex, which gives exactly {len(KYOTO_SHIFT_JIS)} bytes")
    expect(get_matrix_row(page, "Shift_JIS")).to_contain_text("京都の天気")


def test_share_link_reproduces_report_in_other_locale(page, new_page):
    drop_file(page, KYOTO_SHIFT_JIS, "kyoto.html")
    fill_field(page, "URL or top-level domain", "example.com")
    fill_field(page, "Browser locale", "zh-TW")
    page.get_by_label("Policy").select_option("tld")
    wait_for_result(page)
    page.locator("[data-reading]:visible").nth(2).get_by_role("radio").check()
    wait_for_result(page)
    link = create_share_link(page)
    expect(page.locator("#links")).to_contain_text("contains the file")
    assert "#" not in page.url

    other_page = new_page(locale="ru-RU")
    other_page.goto(link)
    wait_for_result(other_page)
    assert get_verdict(other_page) == "Big5"
    assert get_report_text(other_page) == get_report_text(page)
    drop_file(other_page, VALID_UTF8_PAGE)
    assert "#" not in other_page.url


@pytest.mark.parametrize("template", [" {}", "\n<{}>\n", '"{}".'])
def test_pasted_share_link_opens_despite_surrounding_punctuation(page, template):
    drop_file(page, KYOTO_SHIFT_JIS, "kyoto.html")
    link = create_share_link(page)
    page.keyboard.press("Escape")
    paste_text(page, template.format(link))
    expect(page.locator("#notes")).to_contain_text("inside the link")


def test_long_share_link_offers_excerpt_link(page):
    random_text = base64.b64encode(random.Random(1).randbytes(9000))
    drop_file(page, KYOTO_SHIFT_JIS + b"<p>" + random_text)
    codes = page.eval_on_selector_all("[data-code]", "(items) => items.map((item) => item.dataset.code)")
    assert len(create_share_link(page)) > 4000
    excerpt_link = page.get_by_label("Excerpt link").input_value()
    assert len(excerpt_link) <= 4000
    page.keyboard.press("Escape")
    page.goto(excerpt_link)
    expect(page.locator("#notes")).to_contain_text("This is an excerpt")
    wait_for_result(page)
    assert get_verdict(page) == "Shift_JIS"
    assert page.eval_on_selector_all("[data-code]", "(items) => items.map((item) => item.dataset.code)") == codes
    assert download_file(page, "Download the excerpt as UTF-8")[0] == "page.excerpt.utf-8.html"
    expect(page.locator("#repair-note")).to_contain_text("only an excerpt")
    assert download_file(page, "Download JSON")[0] == "page.excerpt.report.json"


@pytest.mark.parametrize(
    ("corrupt_link", "expected_message"),
    [
        pytest.param(lambda link: link[:-40], "cut off", id="truncated"),
        pytest.param(lambda link: link[:-40] + link[-38:], "corrupt", id="corrupt"),
        pytest.param(lambda link: link.replace("#v1.", "#v2."), "newer version", id="newer"),
        pytest.param(lambda link: link + "A" * 2_010_000, "too large", id="oversized"),
    ],
)
def test_invalid_share_link_reports_cause(page, corrupt_link, expected_message):
    drop_file(page, KYOTO_SHIFT_JIS)
    link = create_share_link(page)
    page.keyboard.press("Escape")
    page.evaluate("(link) => { location.href = link }", corrupt_link(link))
    expect(page.locator("#problem")).to_contain_text(expected_message)
    expect(page.locator("[data-verdict]")).to_have_count(0)


def test_share_link_with_invalid_setting_opens(page):
    page.goto(f"{page.url}#{make_fragment(Link(em.Document(data=KYOTO_SHIFT_JIS), Settings(locale='jp')))}")
    expect(page.locator("#context-problem")).to_contain_text("jp")
    wait_for_result(page)


def test_ordinary_fragment_is_not_parsed_as_share_link(page):
    page.evaluate(
        "() => new Promise((resolve) => { addEventListener('hashchange', () => resolve()); location.hash = 'top' })"
    )
    assert page.get_attribute("body", "data-state") == "ready"


def build_warc(*charsets):
    output = io.BytesIO()
    writer = WARCWriter(output, gzip=True)
    for charset in charsets:
        headers = StatusAndHeaders("200 OK", [("Content-Type", f"text/html; charset={charset}")], "HTTP/1.1")
        url = f"https://example.jp/{charset}"
        writer.write_record(
            writer.create_warc_record(url, "response", io.BytesIO(KYOTO_SHIFT_JIS), http_headers=headers)
        )
    return output.getvalue()


def test_bundles_load_lazily_during_collection_analysis(new_page, server):
    def get_loaded_bundles():
        return {
            name
            for name in ("formats", "spare")
            if any(path.endswith(f"/{name}.bin") for path in server.requested_paths)
        }

    page = new_page()
    page.goto(server.url)
    drop_file(page, KYOTO_SHIFT_JIS)
    drop_file(page, VALID_UTF8_PAGE)
    assert get_loaded_bundles() == set()
    start_drop(
        page,
        {
            "a-first.html": VALID_UTF8_PAGE,
            "crawl.warc.gz": build_warc("big5", "shift_jis"),
            "last.html": KYOTO_SHIFT_JIS,
        },
    )
    wait_for_result(page)
    assert get_loaded_bundles() == {"formats"}
    expect(page.locator(".documents tbody td:nth-child(2)")).to_have_text(
        ["Big5", "Shift_JIS predicted", "Shift_JIS", "UTF-8"]
    )
    page.get_by_role("button", name="example.jp/big5").click()
    wait_for_result(page)
    expect(page.get_by_label("URL or top-level domain")).to_have_value("https://example.jp/big5")


def test_decoded_har_body_is_marked_as_decoded(page):
    response = {"status": 200, "headers": [], "content": {"mimeType": "text/html; charset=sjis", "text": "<p>京都"}}
    har = {"log": {"version": "1.2", "entries": [{"request": {"url": "https://example.jp/"}, "response": response}]}}
    drop_file(page, json.dumps(har).encode(), "visit.har")
    expect(page.locator("#notes")).to_contain_text("already decoded")


def test_chromium_mhtml_opens_main_document(page, new_page):
    source_page = new_page()
    source_page.set_content("<title>Très bien</title><style>p { color: red }</style><p>Déjà vu")
    mhtml = source_page.context.new_cdp_session(source_page).send("Page.captureSnapshot")["data"]
    drop_file(page, mhtml.encode(), "saved.mhtml")
    expect(page.locator(".sides .sample").last).to_have_text("Très bien")
