"""`text`, on bytes and on the responses of real clients."""

import gzip
import io
import urllib.request

import httpx
import pytest
import urllib3
from scrapy import http

import encodingmatrix as em
from encodingmatrix.decoding import decode_as
from tests.fixes.scenarios import build_page
from tests.shared import load_shared_cases

RUSSIAN = "Сегодня в городе открылась новая библиотека"
FRENCH = "La fenêtre de l’école est fermée"


@pytest.mark.parametrize("label", ["", "utf-8", "latin1", "koi8-r", "gbk"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "cp1251", "koi8-r", "utf-16", "utf-16-be", "utf-32"])
def test_text_decodes_correctly_regardless_of_declaration(codec, label):
    original = build_page(f"<p>{RUSSIAN} &amp; &#233;</p>", label, "crlf")
    assert em.text(original.encode(codec)) == original
    assert em.text(original.encode(codec), f"text/html; charset={label}") == original


@pytest.mark.parametrize(
    ("body", "label", "codec"),
    [
        ("学习", "gbk", "gbk"),
        ("NESTLÉ®", "latin1", "cp1252"),
        ("© 2020 café", "latin1", "utf-8"),
        ("It’s here", "gbk", "utf-8"),
        ("今日は晴れです", "iso-2022-jp", "iso2022_jp"),
        (RUSSIAN, "utf-7", "utf-7"),
        ("今天天气很好", "hz-gb-2312", "hz"),
        ("C++ ~{a+b}", "latin1", "ascii"),
    ],
)
def test_text_resolves_bytes_that_are_also_valid_utf_8(body, label, codec):
    assert em.text(build_page(body, label).encode(codec)) == build_page(body, label)


def test_text_decodes_each_segment_of_mixed_page():
    data = f"<p>{FRENCH}<p>".encode() + RUSSIAN.encode("cp1251")
    assert em.text(bytearray(data)) == f"<p>{FRENCH}<p>{RUSSIAN}"
    data = f"<p>{FRENCH}<p>".encode("cp1252") * 3 + RUSSIAN.encode("cp1251")
    assert em.text(data, "text/html; charset=latin1") == f"<p>{FRENCH}<p>" * 3 + RUSSIAN


def test_text_fixes_mojibake_only_with_ungarble():
    mojibake = build_page(FRENCH.encode().decode("cp1252"), "latin1")
    assert em.text(mojibake.encode()) == mojibake
    assert em.text(mojibake.encode(), ungarble=True) == build_page(FRENCH, "latin1")


def test_text_uses_url_and_language_as_hints():
    assert em.text(b"<b>N\xe8ma") == "<b>Nèma"
    assert em.text(b"<b>N\xe8ma", language="cs") == "<b>Nčma"
    assert [em.text(b"\xb0\xa1", url=httpx.URL(f"https://example.{tld}/")) for tld in ("kr", "cn")] == ["가", "啊"]


def test_text_uses_response_header_unless_content_type_is_given():
    response = httpx.Response(200, content=b"12 \xa4", headers={"content-type": "text/html; charset=iso-8859-15"})
    assert em.text(response) == "12 €"
    assert em.text(response, "text/html; charset=latin1") == "12 ¤"


def test_text_accepts_scrapy_response():
    headers = {"Content-Type": "text/html; charset=iso-8859-15"}
    assert em.text(http.HtmlResponse("https://example.fr/", headers=headers, body=b"12 \xa4")) == "12 €"
    assert [em.text(http.Response(f"https://example.{tld}/", body=b"\xb0\xa1")) for tld in ("kr", "cn")] == ["가", "啊"]


def test_text_decompresses_gzip_body():
    assert em.text(gzip.compress(RUSSIAN.encode("koi8-r"))) == RUSSIAN


@pytest.mark.parametrize(
    ("arguments", "options", "expected_message"),
    [
        (["café"], {}, "ungarble"),
        ([None], {}, "got NoneType"),
        ([b"\x89PNG\r\n\x1a\n"], {}, "PNG"),
        ([b"a", b"text/html"], {}, "must be a string"),
        ([b"a"], {"language": "Russian"}, "Russian"),
    ],
)
def test_text_rejects_invalid_input(arguments, options, expected_message):
    with pytest.raises(em.InputError, match=expected_message):
        em.text(*arguments, **options)


@pytest.mark.parametrize("content_type", [None, "text/html; charset=iso-8859-1"])
@pytest.mark.parametrize("corpus_name", ["pages", "titles"])
def test_text_never_misdecodes_utf_8_corpus(corpus_name, content_type):
    # The corpus is optional, so its rows cannot be loaded at collection time.
    for case in load_shared_cases(f"corpus/{corpus_name}.jsonl"):
        expected = decode_as(case["data"], case["encoding"]).removeprefix("\ufeff")
        assert em.text(expected.encode(), content_type) == expected, case["id"]


@pytest.mark.parametrize("preload_content", [True, False])
def test_text_accepts_urllib3_response(preload_content):
    headers = {"Content-Type": "text/html; charset=iso-8859-15", "Content-Encoding": "gzip"}
    body = io.BytesIO(gzip.compress(b"12 \xa4"))
    assert em.text(urllib3.HTTPResponse(body, headers, preload_content=preload_content)) == "12 €"


def test_text_accepts_urllib_response():
    with urllib.request.urlopen("data:text/html;charset=iso-8859-15,12%20%A4") as response:
        assert em.text(response) == "12 €"
