"""Parse the header block of HTTP and MIME."""

from urllib.parse import urlsplit

from ..lazy import compile_lazily
from ..limits import InputError

MAX_HEADER_BYTES = 256 * 1024

# A terminal pads its lines with spaces.
_BLANK_LINE = compile_lazily(rb"\n *+\r{0,2}\n")
_LEADING_BLANK_LINE = compile_lazily(rb"\r{0,2}\n")
_LINE_FOLD = compile_lazily(r"\n[ \t]+")


def parse_headers(data: bytes, start: int = 0) -> tuple[dict[str, str], int]:
    """Extract the fields by lowercase name, with repeated fields joined by commas, and the offset of the body."""
    blank_line = _LEADING_BLANK_LINE.match(data, start) or _BLANK_LINE.search(data, start, start + MAX_HEADER_BYTES)
    if not blank_line and len(data) - start > MAX_HEADER_BYTES:
        raise InputError(f"The headers do not end within the limit of {MAX_HEADER_BYTES >> 10} KiB.")
    end = blank_line.end() if blank_line else len(data)
    values_by_name: dict[str, list[str]] = {}
    for line in _LINE_FOLD.sub(" ", data[start:end].decode(errors="replace").replace("\r", "")).split("\n"):
        name, colon, value = line.partition(":")
        if colon:
            values_by_name.setdefault(name.strip().lower(), []).append(value.strip(" \t"))
    return {name: ", ".join(values) for name, values in values_by_name.items()}, end


def validate_web_url(url: str) -> str | None:
    """Return `url` if it locates a served page, or None for a malformed URL or a scheme such as cid: or data:."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return url if parts.scheme == "file" or (parts.scheme in ("http", "https", "ftp") and parts.hostname) else None
