"""Read MHTML. The parts are split here because `email`'s parser allocates an object for every line."""

import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from email.message import Message

from ..lazy import compile_lazily
from ..limits import InputError
from .document import Document
from .headers import parse_headers, validate_web_url

_MAX_NESTING = 4
_PADDED_SOFT_BREAK = compile_lazily(rb"=[ \t]++(?=[\r\n])")
_MAX_CONTENT_TYPE_LENGTH = 2048  # `email` takes quadratic time over parameters.


@dataclass(frozen=True, slots=True)
class _MimePart:
    fields: dict[str, str]
    start: int
    end: int

    @property
    def is_page(self) -> bool:
        return self.fields.get("content-type", "").lower().startswith(("text/html", "application/xhtml"))


def read_mhtml(data: bytes, origin: Document) -> Iterator[Document]:
    """Generate the root page, then its frames. Images and style sheets are not documents."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    fields, start = parse_headers(data, len(data) - len(data.removeprefix(b"\xef\xbb\xbf").lstrip()))
    message_part = _MimePart(fields, start, len(data))
    is_snapshot = "saved by blink" in fields.get("from", "").lower() or "snapshot-content-location" in fields
    origin = replace(origin, fidelity="snapshot" if is_snapshot else "exact")
    root = _find_root(data, message_part)
    location = root.fields.get("content-location") or fields.get("snapshot-content-location", "")
    yield _decode_part(data, root, replace(origin, url=validate_web_url(location)))
    for part_number, part in enumerate(_iter_leaf_parts(data, message_part), 1):
        if part.is_page and part != root:
            location = part.fields.get("content-location", "")
            frame = replace(
                origin.create_entry(location or f"part {part_number}"),
                url=validate_web_url(location),
                fidelity=origin.fidelity,
            )
            try:
                yield _decode_part(data, part, frame)
            except InputError as error:
                yield replace(frame, content_type=part.fields["content-type"]).mark_failed(error)


def _find_root(data: bytes, message_part: _MimePart) -> _MimePart:
    """Find the root part: https://www.rfc-editor.org/rfc/rfc2387#section-3.2"""
    start_id = _get_content_type_parameter(message_part, "start").strip("<>")
    first_part = first_page = None
    for part in _iter_leaf_parts(data, message_part):
        is_root = part.fields.get("content-id", "").strip("<>") == start_id if start_id else part.is_page
        if is_root:
            return part
        first_part = first_part or part
        first_page = first_page or (part if part.is_page else None)
    if root := first_page or first_part:
        return root
    raise InputError("The MHTML file is corrupt: its boundary is missing, so it has no parts.")


def _iter_leaf_parts(data: bytes, part: _MimePart, depth: int = 0) -> Iterator[_MimePart]:
    if not part.fields.get("content-type", "").lower().startswith("multipart/"):
        yield part
    elif depth < _MAX_NESTING and (boundary := _get_content_type_parameter(part, "boundary")):
        for start, end in _iter_part_ranges(data, part, boundary.encode()):
            fields, body_offset = parse_headers(data[start:end])
            yield from _iter_leaf_parts(data, _MimePart(fields, start + body_offset, end), depth + 1)


def _iter_part_ranges(data: bytes, part: _MimePart, boundary: bytes) -> Iterator[tuple[int, int]]:
    """Iterate over the start and end offsets of each child of the multipart `part`."""
    delimiter = re.compile(rb"\n--" + re.escape(boundary) + rb"(--)?[ \t\r]*+(?=\n|\Z)")
    start = None
    for match in delimiter.finditer(data, max(part.start - 1, 0), part.end):
        if start is not None:
            # The line end before a delimiter belongs to the delimiter.
            yield start, max(start, match.start() - (data[match.start() - 1] == ord("\r")))
        if match[1]:
            return
        start = match.end() + 1
    if start is not None and start < part.end:
        yield start, part.end


def _get_content_type_parameter(part: _MimePart, name: str) -> str:
    message = Message()
    message["content-type"] = part.fields.get("content-type", "")[:_MAX_CONTENT_TYPE_LENGTH]
    try:
        value = message.get_param(name)
    except (TypeError, ValueError):  # Malformed RFC 2231 continuations.
        return ""
    return value if isinstance(value, str) else ""


def _decode_part(data: bytes, part: _MimePart, origin: Document) -> Document:
    body = data[part.start : part.end]
    match part.fields.get("content-transfer-encoding", "").lower():
        case "quoted-printable":
            body = binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", body))
        case "base64":
            try:
                body = binascii.a2b_base64(body)
            except binascii.Error:
                raise InputError("The MHTML part's base64 is corrupt or cut off.") from None
    return replace(origin, content_type=part.fields.get("content-type") or None).attach_data(body)
