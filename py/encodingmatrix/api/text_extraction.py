"""Decode a document or an HTTP response in one call."""

from contextlib import suppress
from io import IOBase
from typing import Any

from ..lazy import IMPORT_LOCK
from ..limits import MAX_DOCUMENT_BYTES, InputError, require_document_bytes
from .early_exit import is_unambiguous_utf_8

# Of requests and httpx, of Scrapy, and of urllib3.
_BODY_ATTRIBUTES = ("content", "body", "data")


def text(
    source: object,
    content_type: str | None = None,
    url: object = None,
    *,
    language: str | None = None,
    ungarble: bool = False,
) -> str:
    """Return `source` decoded with its actual encoding, with the markup unchanged and without a BOM.

    `source` is bytes, or a response from requests, httpx, urllib, urllib3 or Scrapy, which supplies defaults for
    `content_type` and `url`. `language` is a hint. With `ungarble`, confident mojibake fixes are applied too.
    """
    if not isinstance(source, bytes | bytearray | memoryview):
        source, response_content_type, response_url = _unpack_response(source)
        content_type = response_content_type if content_type is None else content_type
        url = response_url if url is None else url
    data = require_document_bytes(source)
    if not isinstance(content_type, str | None):
        raise InputError(f"content_type must be a string, got {type(content_type).__name__} {content_type!r:.100}.")
    if not (ungarble or language):
        with suppress(UnicodeDecodeError):
            decoded = data.decode()
            if is_unambiguous_utf_8(data, content_type, is_valid=True):
                return decoded.removeprefix("\ufeff")
    with IMPORT_LOCK:
        from .transcoding import transcode_document

    return transcode_document(data, content_type, url, language, ungarble).removeprefix("\ufeff")


def _unpack_response(response: Any) -> tuple[bytes, str | None, object]:
    """Return the body, Content-Type and URL of `response`."""
    body = _read_body(response) if hasattr(response, "headers") else None
    if body is None:
        advice = " For text that is already decoded, call ungarble()." if isinstance(response, str) else ""
        raise InputError(
            "source must be bytes or a response from requests, httpx, urllib, urllib3 or Scrapy, "
            f"got {type(response).__name__}.{advice}"
        )
    content_type, url = response.headers.get("Content-Type"), None
    # An httpx response that was constructed without a request raises RuntimeError for `url`.
    with suppress(AttributeError, RuntimeError):
        url = response.url
    if isinstance(url, str) and url.startswith("/"):
        # urllib3 may give only the path.
        url = None
    # Scrapy's header values are bytes.
    return body, content_type.decode("latin-1") if isinstance(content_type, bytes) else content_type, url


def _read_body(response: Any) -> bytes | None:
    """Read the body of `response`, reading it if it is a stream, or return None if it has no body in bytes."""
    for attribute in _BODY_ATTRIBUTES:
        if isinstance(body := getattr(response, attribute, None), bytes):
            return body
    if not isinstance(getattr(response, "fp", response), IOBase) and not isinstance(response, IOBase):
        return None
    # One byte over the limit is enough for the size check to reject it.
    body = response.read(MAX_DOCUMENT_BYTES + 1)
    return body if isinstance(body, bytes) else None
