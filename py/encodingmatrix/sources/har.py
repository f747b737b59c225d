"""Read HAR files an entry at a time, so that memory is bounded and a corrupt entry does not affect the others."""

import binascii
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from ..decoding import Encoding, count_errors
from ..lazy import compile_lazily
from ..limits import MAX_DOCUMENT_BYTES, InputError
from .binary import HEAD_BYTES
from .content_codings import decode_http_body
from .document import CaptureDecoder, Document
from .headers import validate_web_url
from .http import mark_partial_content
from .streams import CHUNK_BYTES, ByteStream, DecompressionBombError, ExpansionBudget

_ENTRIES_START = compile_lazily(rb'"entries"\s{0,64}:\s{0,64}\[')
_JSON_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_NEXT_BRACKET = compile_lazily(rb'(?:[^"\[\]{}]++|%b)*+([\[\]{}])' % _JSON_STRING, re.DOTALL)
_MAX_ENTRY_BYTES = 2 * MAX_DOCUMENT_BYTES  # Allows for base64 and JSON escapes.
# Each JSON value becomes an object of about 60 bytes, however short it is in the file.
_MAX_ENTRY_VALUES = 200_000
_TOO_MANY_VALUES = compile_lazily(rb'(?:(?:[^",]++|%b)*+,){%d}+' % (_JSON_STRING, _MAX_ENTRY_VALUES), re.DOTALL)


@dataclass(frozen=True, slots=True)
class _ExporterQuirks:
    """How the exporting tool behaves. The specification defines `content.size` as the size of the decompressed body."""

    decoder: CaptureDecoder | None = None
    reports_stored_size: bool = False
    reports_compressed_size: bool = False


_TOOL_NAME = compile_lazily(rb'"(creator|browser)"\s*+:\s*+\{[^{}]{0,200}?"name"\s*+:\s*+"([^"]*+)"')
_QUIRKS_BY_CREATOR = {
    b"firefox": _ExporterQuirks("firefox", reports_compressed_size=True),
    b"webinspector": _ExporterQuirks("chromium"),
}

AttachmentReader = Callable[[str], bytes | None]


def read_har(
    stream: ByteStream, origin: Document, budget: ExpansionBudget, read_attachment: AttachmentReader | None = None
) -> Iterator[Document]:
    """Yield the documents of a HAR file. `read_attachment` returns a body that Playwright stored in a separate file."""
    quirks = _detect_quirks(stream.peek(HEAD_BYTES))
    entries, entry_number = _iter_entry_json(stream), 0
    while True:
        entry_number += 1
        entry = origin.create_entry(f"entry {entry_number}")
        try:
            if (entry_json := next(entries, None)) is None:
                return
            if len(entry_json) > _MAX_ENTRY_VALUES and _TOO_MANY_VALUES.match(entry_json):
                raise InputError(f"The HAR entry has more values than the limit of {_MAX_ENTRY_VALUES:,}.")
            fields = json.loads(entry_json.decode(errors="replace"), strict=False)
            if url := _encode_utf_8(fields.get("request", {}).get("url", "")).decode():
                # A data: URL contains the entire resource, so it is truncated.
                entry = replace(origin.create_entry(validate_web_url(url) or url[:80]), url=validate_web_url(url))
            response = _HarResponse(fields["response"], quirks)
            entry = replace(entry, content_type=response.content_type)
            if document := response.build_document(entry, budget, read_attachment):
                yield document
        except DecompressionBombError:
            raise
        except InputError as error:
            yield entry.mark_failed(error)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            yield entry.mark_failed("The HAR entry is corrupt: it is invalid JSON, or has a missing or invalid field.")


def _detect_quirks(head: bytes) -> _ExporterQuirks:
    name_by_role = {role: name.lower() for role, name in _TOOL_NAME.findall(head)}
    if name_by_role.get(b"creator") == b"playwright":
        return _ExporterQuirks(
            "playwright" if name_by_role.get(b"browser", b"chromium") == b"chromium" else None, reports_stored_size=True
        )
    return _QUIRKS_BY_CREATOR.get(name_by_role.get(b"creator", b""), _ExporterQuirks())


def _iter_entry_json(stream: ByteStream) -> Iterator[bytes]:
    """Iterate over the JSON source of each element of the `entries` array, found by matching brackets."""
    buffer = b""
    while not (array_start := _ENTRIES_START.search(buffer)):
        if not (chunk := stream.read()):
            raise InputError("The HAR file has no list of entries.")
        buffer = buffer[-256:] + chunk
    start = offset = array_start.end()
    depth = bracket_count = 0
    while True:
        bracket = _NEXT_BRACKET.match(buffer, offset)
        buffered_size = len(buffer) - start
        if bracket_count > _MAX_ENTRY_VALUES or (not bracket and buffered_size > _MAX_ENTRY_BYTES):
            raise InputError(f"A HAR entry is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MiB allows.")
        if not bracket:
            if not (
                chunk := stream.read_up_to(min(max(buffered_size, CHUNK_BYTES), _MAX_ENTRY_BYTES + 1 - buffered_size))
            ):
                raise InputError("The HAR file is cut off.")
            buffer, start, offset = buffer[start:] + chunk, 0, offset - start
            continue
        offset, bracket_count = bracket.end(), bracket_count + 1
        if bracket[1] in b"[{":
            start = start if depth else bracket.start(1)
            depth += 1
        elif depth == 0:
            return
        elif (depth := depth - 1) == 0:
            entry_json, start, bracket_count = buffer[start:offset], offset, 0
            if len(entry_json) > CHUNK_BYTES:  # Do not keep two copies of a large entry.
                buffer, start, offset = buffer[offset:], 0, 0
            yield entry_json


class _HarResponse:
    def __init__(self, fields: dict[str, Any], quirks: _ExporterQuirks) -> None:
        self._quirks = quirks
        self._status, self._content = fields.get("status", 200), fields.get("content") or {}
        self._headers = [(header["name"].lower(), header["value"]) for header in fields.get("headers") or ()]
        self.content_type = (
            self._get_header("content-type") or _encode_utf_8(self._content.get("mimeType") or "").decode() or None
        )

    def build_document(
        self, entry: Document, budget: ExpansionBudget, read_attachment: AttachmentReader | None
    ) -> Document | None:
        """Return `entry` with this response's body, or None for a redirect or an empty body."""
        if self._status in (301, 302, 303, 307, 308) or not (body := self._read_body(read_attachment)):
            return None
        fields = {"content-type": self.content_type or "", "content-range": self._get_header("content-range")}
        if (entry := mark_partial_content(entry, self._status, fields, body)).problem:
            return entry
        is_text = self._content.get("encoding") != "base64" and "_file" not in self._content
        size = self._get_served_size(len(body), is_text=is_text)
        # Chromium's tools write decoded text as base64 too, and Playwright attaches it.
        if not is_text and (size == len(body) or body.isascii() or count_errors(body, Encoding.UTF_8)):
            # Content-Encoding has been undone, though its header remains.
            return decode_http_body(entry, fields, body, budget)
        return entry.mark_decoded(size, self._quirks.decoder).attach_data(body)

    def _get_header(self, name: str) -> str:
        # Chrome joins repeated headers with a line feed.
        return (
            _encode_utf_8(", ".join(value for key, value in self._headers if key == name)).decode().replace("\n", ", ")
        )

    def _read_body(self, read_attachment: AttachmentReader | None) -> bytes:
        if name := self._content.get("_file"):
            if (body := read_attachment and read_attachment(name)) is None:
                raise InputError(
                    f"The body is not in the HAR but in a file beside it, {name[:80]!r}. Open a zip of them all."
                )
            return body
        if text := self._content.get("text"):
            if self._content.get("encoding") != "base64":
                return _encode_utf_8(text)
            return binascii.a2b_base64(text.encode().translate(None, b" \r\n"), strict_mode=True)
        if self._status == 200 and "html" in (self.content_type or "") and self._content.get("size") != 0:
            raise InputError("The HAR entry was saved without its body. Export it again, with content.")
        return b""

    def _get_served_size(self, stored_size: int, *, is_text: bool) -> int | None:
        """Get the size in bytes of the body that the browser decoded, or None if the entry does not record it."""
        is_compressed = self._get_header("content-encoding").lower() not in ("", "identity")
        if not is_compressed and re.fullmatch("[0-9]{1,9}", length := self._get_header("content-length")):
            return int(length)
        size, quirks = self._content.get("size"), self._quirks
        if (
            type(size) is not int
            or size <= 0
            or quirks.reports_stored_size
            or (is_compressed and quirks.reports_compressed_size)
        ):
            return None
        # An unknown exporter may report the size of the text that it stored.
        return size if quirks.decoder or not is_text or size != stored_size else None


def _encode_utf_8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:  # JSON can encode a lone surrogate.
        return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()
