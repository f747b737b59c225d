import gzip
import random
import zlib

import brotli
import pytest

from encodingmatrix.limits import InputError
from encodingmatrix.sources import documents, unwrap_single_document
from encodingmatrix.sources.zstandard import zstd
from tests.sources.captures import CONTENT_TYPE, PAGE, build_response, encode_chunked

CHUNKED = "Transfer-Encoding: chunked"


def build_redirect(location, body=b""):
    headers = f"Location: {location}", f"Content-Length: {len(body) or 162}"
    return build_response(body, *headers, status="HTTP/1.1 301 Moved", content_type="text/html; charset=gbk")


CAPTURES = {
    "plain": build_response(),
    "http2": b"HTTP/2 200 \r\ncontent-type: " + CONTENT_TYPE.encode() + b"\r\n\r\n" + PAGE,
    "lf-only": build_response(b"").replace(b"\r", b"") + PAGE,
    "bom-and-blank-lines": b"\xef\xbb\xbf\r\n\r\n" + build_response(),
    "continue": b"HTTP/1.1 100 Continue\r\n\r\n" + build_response(),
    "early-hints": b"HTTP/2 103 \r\nlink: </a.css>\r\n\r\n" + build_response(),
    "proxy": b"HTTP/1.0 200 Connection established\r\nProxy-Agent: x\r\n\r\n" + build_response(),
    "challenge": build_response(b"", "Content-Length: 12", status="HTTP/1.1 401 Unauthorized") + build_response(),
    "redirect": build_redirect("/a") + build_response(),
    "redirect-with-body": build_redirect("/a", b"<p>Moved</p>") + build_response(),
    "folded": build_response(content_type="text/html;\r\n\tcharset=windows-1251"),
    "length-from-before-decompression": build_response(PAGE, "Content-Length: 10", "Content-Encoding: gzip"),
    "already-joined": build_response(PAGE, CHUNKED),
    "chunked": build_response(encode_chunked(PAGE), CHUNKED),
    "chunked-with-trailer": build_response(encode_chunked(PAGE)[:-2] + b"Expires: 0\r\n\r\n", CHUNKED),
    "chunked-gzip": build_response(encode_chunked(gzip.compress(PAGE)), CHUNKED, "Content-Encoding: GZIP"),
    "gzip-twice": build_response(gzip.compress(gzip.compress(PAGE)), "Content-Encoding: gzip"),
    "gzip-then-junk": build_response(gzip.compress(PAGE) + b"<!-- 3 ms -->", "Content-Encoding: gzip"),
    "deflate": build_response(zlib.compress(PAGE), "Content-Encoding: deflate"),
    "raw-deflate": build_response(zlib.compress(PAGE, wbits=-15), "Content-Encoding: deflate"),
    "already-inflated": build_response(PAGE, "Content-Encoding: deflate"),
    "brotli-already-decoded": build_response(PAGE, "Content-Encoding: br"),
    "brotli": build_response(brotli.compress(PAGE), "Content-Encoding: br"),
    "brotli-that-stores": build_response(brotli.compress(PAGE, quality=0), "Content-Encoding: BR"),
    "chunked-brotli": build_response(encode_chunked(brotli.compress(PAGE)), CHUNKED, "Content-Encoding: br"),
    "brotli-in-gzip": build_response(gzip.compress(brotli.compress(PAGE)), "Content-Encoding: br, gzip"),
    "zstd": build_response(zstd.compress(PAGE), "Content-Encoding: zstd"),
    "zstd-in-two-frames": build_response(zstd.compress(PAGE[:9]) + zstd.compress(PAGE[9:]), "Content-Encoding: zstd"),
    "zstd-already-decoded": build_response(PAGE, "Content-Encoding: zstd"),
    "space-before-a-colon": build_response(content_type=None).replace(
        b"\r\n", b"\r\nA : b\r\ngarbage\r\nContent-Type: %b\r\n" % CONTENT_TYPE.encode(), 1
    ),
    "gzipped-transcript": gzip.compress(build_response()),
}


@pytest.mark.parametrize("name", CAPTURES)
def test_capture_yields_final_body_and_content_type(name):
    document = unwrap_single_document(CAPTURES[name])
    assert (document.data, document.content_type) == (PAGE, CONTENT_TYPE)
    assert not document.is_cut_off


def test_capture_accepts_bare_carriage_returns():
    document = unwrap_single_document(build_response().replace(b"\r\n", b"\r").replace(b"\n", b"\r"))
    assert (document.data, document.content_type) == (PAGE.replace(b"\n", b"\r"), CONTENT_TYPE)


def test_dechunked_body_sets_already_dechunked():
    names = "already-joined", "chunked", "plain"
    assert [unwrap_single_document(CAPTURES[name]).already_dechunked for name in names] == [True, False, False]


def test_containers_are_listed_outermost_first():
    assert unwrap_single_document(CAPTURES["chunked-gzip"]).containers == ("http", "chunked", "gzip")


@pytest.mark.parametrize(
    ("locations", "url"),
    [
        (["https://example.ru/a/", "b.html"], "https://example.ru/a/b.html"),
        (["//example.jp/"], "http://example.jp/"),
        (["/only-a-path"], None),
        (["http://[broken"], None),
    ],
)
def test_redirects_determine_url(locations, url):
    assert unwrap_single_document(b"".join(map(build_redirect, locations)) + build_response()).url == url


def test_several_content_types_are_joined():
    assert (
        unwrap_single_document(build_response(PAGE, "content-type: text/html")).content_type
        == f"{CONTENT_TYPE}, text/html"
    )


@pytest.mark.parametrize("body", [b"2024\r\nwas a good year\r\n", b"0\r\nis a number", build_response(b"quoted")])
def test_body_resembling_chunks_or_response_is_unchanged(body):
    assert unwrap_single_document(build_response(body, CHUNKED)).data == body


@pytest.mark.parametrize("body", [b"{}", b"ok", b"3", b"<p>caf\xe9"])
def test_short_decompressed_body_is_unchanged(body):
    assert unwrap_single_document(build_response(body, "Content-Encoding: br")).data == body


LONG_PAGE = PAGE + random.Random(0).randbytes(200_000).hex().encode()


@pytest.mark.parametrize(
    ("encode", "headers"),
    [
        (gzip.compress, ["Content-Encoding: gzip"]),
        (zlib.compress, ["Content-Encoding: deflate"]),
        (lambda page: brotli.compress(page, quality=4), ["Content-Encoding: br"]),
        (zstd.compress, ["Content-Encoding: zstd"]),
        (lambda page: encode_chunked(page, 5000), [CHUNKED]),
        (lambda page: encode_chunked(page, len(page)), [CHUNKED]),
        (lambda page: encode_chunked(gzip.compress(page), 300_000), [CHUNKED, "Content-Encoding: gzip"]),
    ],
)
def test_long_body_decodes_completely_or_to_truncation(encode, headers):
    capture = build_response(encode(LONG_PAGE), *headers)
    complete, truncated = unwrap_single_document(capture), unwrap_single_document(capture[:-50_000])
    assert (complete.data == LONG_PAGE, complete.is_cut_off, truncated.is_cut_off) == (True, False, True)
    assert len(truncated.data) > len(LONG_PAGE) // 2
    assert LONG_PAGE.startswith(truncated.data)


def test_chunked_body_truncated_at_any_offset_yields_prefix():
    body = encode_chunked(PAGE)
    for length in range(5, len(body) - 5):
        document = unwrap_single_document(build_response(body[:length], CHUNKED))
        assert (PAGE.startswith(document.data), document.is_cut_off) == (True, True)


def test_two_responses_yield_two_documents():
    capture = build_response(PAGE, f"Content-Length: {len(PAGE)}") + build_response(b"second")
    assert [document.data for document in documents(capture)] == [PAGE, b"second"]
    with pytest.raises(InputError, match="several documents"):
        unwrap_single_document(capture)


@pytest.mark.parametrize(
    ("capture", "expected_message"),
    [
        (build_response(random.Random(1).randbytes(60), "Content-Encoding: br"), "Brotli"),
        (build_response(b"\x28\xb5\x2f\xfd" + b"\xff" * 20, "Content-Encoding: zstd"), "Zstandard"),
        (build_response(random.Random(1).randbytes(60), "Content-Encoding: dcb"), "dictionary"),
        (build_response(gzip.compress(PAGE)[:10], "Content-Encoding: gzip"), "cut off"),
        (build_response(encode_chunked(PAGE).replace(b"<p>", b"<p>longer"), CHUNKED), "corrupt"),
        (build_redirect("https://example.ru/", b"<p>Moved"), r"redirect \(301\) to 'https://example.ru/'"),
        (build_response(b"", "Content-Length: 4321"), "only the headers.*curl -I.*windows-1251"),
        (build_redirect("/a") + build_response(b"\r\n"), "only the headers"),
        (build_response(b"", status="HTTP/1.1 304 Not Modified"), "304.*empty body"),
        (build_redirect("a/") * 101 + build_response(), "redirects"),
        (build_response(b"%PDF-1.7\n"), "PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_body_error_names_cause(capture, expected_message):
    with pytest.raises(InputError, match=expected_message):
        unwrap_single_document(capture)
