"""The document and the error messages for what the bookmarklet sends."""

import gzip
import shlex

import pytest

from encodingmatrix.limits import MAX_DOCUMENT_BYTES, InputError
from encodingmatrix.web_api.live_page import describe_failed_fetch, read_live_page

SOURCE = {"kind": "live-page", "url": "https://example.org/", "contentType": "", "status": "200", "failure": ""}


def test_body_that_resembles_capture_is_not_unwrapped():
    body = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=gbk\r\n\r\n<p>"
    document, note = read_live_page(SOURCE | {"status": "404"}, [gzip.compress(body)])
    assert (document.data, document.content_type, document.url) == (body, None, SOURCE["url"])
    assert "status 404" in note


@pytest.mark.parametrize(
    ("build_body", "expected_message"),
    [
        pytest.param(lambda: gzip.compress(b"<p>")[:-4], "incomplete", id="truncated"),
        pytest.param(lambda: b"<p>", "incomplete", id="corrupt"),
        pytest.param(lambda: gzip.compress(b"\x89PNG\r\n\x1a\n" + bytes(64)), "PNG", id="binary"),
        pytest.param(lambda: gzip.compress(b" " * (MAX_DOCUMENT_BYTES + 9), 1), "64 MiB", id="oversized"),
    ],
)
def test_unreadable_body_is_rejected_with_cause(build_body, expected_message):
    with pytest.raises(InputError, match=expected_message):
        read_live_page(SOURCE, [build_body()])


def test_curl_command_quotes_url_and_disables_globbing():
    url = "https://example.org/it's?a[]=$HOME&b"
    command = describe_failed_fetch(SOURCE | {"url": url, "failure": "blocked"})["command"]
    assert shlex.split(command) == ["curl", "-i", url, "-g", "-L", "-o", "page.http"]


@pytest.mark.parametrize("url", ["file:///page.html", "-K config", "https://example.org/\n", ""])
def test_url_outside_web_gets_no_command(url):
    assert describe_failed_fetch(SOURCE | {"url": url, "failure": "blocked"})["command"] == ""
