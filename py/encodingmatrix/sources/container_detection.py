"""Detect a container from its first bytes. File names and extensions are not used."""

from ..lazy import compile_lazily
from .document import Container

_WHITESPACE = b" \t\r\n"
_HTTP_RESPONSE_START = compile_lazily(
    rb"(?i)HTTP/\d(?:\.\d)? +\d{3}\b[^\n]{0,1024}\n(?: *+\r{0,2}\n|(?:[^\n]*+\n){0,2}?[\w-]++[ \t]*+:)"
)
# The start of curl -v output, or of curl's progress meter.
_CURL_OUTPUT_START = compile_lazily(
    rb"\* +(?:Trying \[?[0-9a-f]*[.:][0-9a-f.:\]]+|Host \S+ was resolved|Connected to \S+ \(|Uses proxy env)"
    rb"|% Total +% Received|> [A-Z]+ \S+ HTTP/[\d.]+\s+> |< HTTP/[\d.]+ \d{3}\b[^\n]*\n< "
)
WARC_RECORD_START = compile_lazily(rb"WARC/[01]\.\d{1,2} {0,200}\r?\n")
# URL, IP address, date, media type, five more fields in version 2, and length.
ARC_RECORD_START = compile_lazily(
    rb"(?m)^(?P<uri>[a-z]{2,10}:[^\n]{1,1800}?) [0-9a-fA-F.:-]{1,45} [0-9]{12,16} (?P<type>[^ \n]{0,100}) "
    rb"(?:[^\n]{0,200} )?(?P<length>[0-9]{1,18}) {0,200}\r?\n"
)
# A frame or a skippable frame, such as the dictionary of a WARC.
_ZSTD_FRAME_START = compile_lazily(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_HAR_START = compile_lazily(
    rb'(?s)\{\s*"log"\s*:\s*\{.*?"(?:(?:creator|pages|request|response)"\s*:\s*[{\[]|entries"\s*:\s*\[\s*\])'
)
_HEADER_BLOCK = compile_lazily(rb"[\w-]+:[^\n]*+\n(?:(?:[\w-]+:|[ \t])[^\n]*+\n)*+")
_MIME_FIELD = compile_lazily(rb"(?im)^(?:mime-version:|content-type:\s*multipart/)")


def detect_container(head: bytes) -> Container | None:
    """Determine the container that `head` starts, or return None for a plain document."""
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    if head[3:4] in (b"\xfd", b"\x18") and _ZSTD_FRAME_START.match(head):
        return "zstd"
    text = head.removeprefix(b"\xef\xbb\xbf").lstrip(_WHITESPACE)
    if text.startswith(b"{"):
        return "har" if _HAR_START.match(text) else None
    if not text[:1].isalpha():
        return "http" if text[1:2] == b" " and _CURL_OUTPUT_START.match(text) else None
    if b"\n" not in text:  # Classic Mac OS line endings.
        text = text.replace(b"\r", b"\n")
    if _HTTP_RESPONSE_START.match(text):
        return "http"
    if WARC_RECORD_START.match(text):
        return "warc"
    # A crawler's index has lines like ARC record headers, but no response follows them.
    if (record := ARC_RECORD_START.match(text)) and (
        text[:9] == b"filedesc:" or _HTTP_RESPONSE_START.match(text[record.end() :])
    ):
        return "arc"
    headers = _HEADER_BLOCK.match(text)
    return "mhtml" if headers and _MIME_FIELD.search(headers[0]) else None
