"""Build the document of a live page from the response that web/bookmarklet.js has fetched."""

import zlib
from collections.abc import Iterable
from typing import Literal, TypedDict

from ..limits import MAX_DOCUMENT_BYTES, InputError, check_document_size
from ..sources import Document
from ..sources.headers import validate_web_url

_GZIP_WBITS = 16 + zlib.MAX_WBITS
# Saved bookmarklets are never updated, so these keys must not change.
_CAUSE_BY_FAILURE = {
    "blocked": "The site’s security policy blocks the bookmarklet from fetching the page, or the request failed.",
    "too-large": "The page is too large for the bookmarklet to hand over.",
    "no-response": "The page’s tab did not hand over the page. The site’s policy may block that.",
}


class LivePageSource(TypedDict):
    """Unless `failure` is set, the host's only file is the response body in gzip."""

    kind: Literal["live-page"]
    url: str
    contentType: str
    status: str
    failure: str


class FailedFetch(TypedDict):
    kind: Literal["failed-fetch"]
    message: str
    command: str
    """A shell command that saves the response with its headers, or "" if the URL is not on a web server."""


def describe_failed_fetch(source: LivePageSource) -> FailedFetch:
    import shlex

    url = source["url"]
    if not (url.startswith(("http://", "https://")) and url.isprintable() and validate_web_url(url)):
        message = "The bookmarklet works only on a page from a web server. Drop the file itself here instead."
        return {"kind": "failed-fetch", "message": message, "command": ""}
    cause = _CAUSE_BY_FAILURE.get(source["failure"], _CAUSE_BY_FAILURE["blocked"])
    # Without -g, curl expands brackets and braces in the URL.
    glob_option = "" if set(url).isdisjoint("[]{}") else " -g"
    return {
        "kind": "failed-fetch",
        "message": f"{cause} Save the page with this command, then drop page.http here.",
        "command": f"curl -i {shlex.quote(url)}{glob_option} -L -o page.http",
    }


def read_live_page(source: LivePageSource, gzip_chunks: Iterable[bytes]) -> tuple[Document, str]:
    """Read the document and a note on its origin. The body is never unwrapped, since browsers display it as it is."""
    url, decompressor = source["url"], zlib.decompressobj(_GZIP_WBITS)
    try:
        data = decompressor.decompress(b"".join(gzip_chunks), MAX_DOCUMENT_BYTES + 1)
    except zlib.error:
        data = b""
    check_document_size(len(data))
    if not decompressor.eof:
        raise InputError("The page arrived incomplete. Click the bookmarklet on it again.")
    content_type = source["contentType"] or None
    document = Document(url, content_type=content_type, url=validate_web_url(url), containers=("http",), path=(url,))
    document = document.attach_data(data)
    if document.problem:
        raise InputError(document.problem)
    note = "The bookmarklet fetched this page again, with its Content-Type header. Nothing was uploaded."
    if source["status"] != "200":
        note += f" The server answered with status {source['status']}, so this may not be the page that you saw."
    return document, note
