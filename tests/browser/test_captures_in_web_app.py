"""Captures in the web app, which uses different decompressors from CPython and loads them lazily."""

import random

import brotli
import pytest
from playwright.sync_api import expect

from encodingmatrix.limits import MAX_DOCUMENT_BYTES
from encodingmatrix.sources.zstandard import zstd
from tests.browser.actions import download_file, drop_file, get_verdict, paste_text
from tests.sources.captures import (
    PAGE,
    build_har,
    build_har_entry,
    build_response,
    build_warc_record,
    build_zip_without_utf_8_flag,
)

URL = "http://example.ru/"
LONG_PAGE = PAGE + random.Random(0).randbytes(150_000).hex().encode() + b" " * 500_000 + b"<p>The end"
COMPRESSORS = {"br": lambda data: brotli.compress(data, quality=4), "zstd": lambda data: zstd.compress(data, 1)}


def build_compressed_response(content_encoding, data):
    return build_response(COMPRESSORS[content_encoding](data), f"Content-Encoding: {content_encoding}")


@pytest.mark.parametrize("content_encoding", COMPRESSORS)
def test_complete_and_truncated_bodies_are_decompressed(page, content_encoding):
    drop_file(page, build_compressed_response(content_encoding, LONG_PAGE), "page.http")
    assert get_verdict(page) == "windows-1251"
    assert download_file(page, "Download as UTF-8")[1].endswith(
        LONG_PAGE.partition(b"<p>")[2].decode("cp1251").encode()
    )
    drop_file(page, build_compressed_response(content_encoding, LONG_PAGE)[:-30_000], "page.http")
    expect(page.locator("body")).to_contain_text("The capture holds only the first")


@pytest.mark.parametrize("content_encoding", COMPRESSORS)
def test_decompression_bomb_and_corrupt_body_are_rejected(page, content_encoding):
    drop_file(
        page,
        build_compressed_response(content_encoding, b"a" * (MAX_DOCUMENT_BYTES + 1)),
        "page.http",
        expected_state="error",
    )
    expect(page.locator("#problem")).to_contain_text("64 MiB")
    drop_file(
        page,
        build_response(
            COMPRESSORS[content_encoding](PAGE)[:4] + b"\xff\0" * 40, f"Content-Encoding: {content_encoding}"
        ),
        expected_state="error",
    )
    expect(page.locator("#problem")).to_contain_text("corrupt")


def test_zstandard_warc_with_brotli_and_zstandard_bodies_is_listed(page):
    records = (
        build_warc_record(URL + content_encoding, build_compressed_response(content_encoding, PAGE))
        for content_encoding in COMPRESSORS
    )
    drop_file(page, b"".join(map(zstd.compress, records)), "crawl.warc.zst")
    expect(page.locator("tbody tr:visible", has_text="windows-1251")).to_have_count(2)


def test_zip_entry_name_encoding_is_detected(page):
    drop_file(
        page, build_zip_without_utf_8_flag(["Über uns.html".encode("cp437"), "Größen.html".encode("cp437")]), "site.zip"
    )
    expect(page.locator("tbody tr:visible", has_text="Größen.html")).to_have_count(1)


def test_har_content_type_determines_verdict(page):
    drop_file(page, build_har(build_har_entry(URL, text=PAGE.decode("cp1251"))), "site.har")
    assert get_verdict(page) == "windows-1251"


def test_pasted_curl_output_keeps_content_type(page):
    paste_text(page, build_response("<p>Старый мост через реку закрыли".encode()).decode())
    assert get_verdict(page) == "windows-1251"
    assert "Старый мост" in download_file(page, "Download as UTF-8")[1].decode()
