"""Distinguish text in any encoding from binary data."""

from ..lazy import compile_lazily

HEAD_BYTES = 4096
UNKNOWN_BINARY = "binary data"

# These need no further evidence: a PDF can be all ASCII, and a tiny image has too few bytes for statistics.
_CONCLUSIVE_SIGNATURES = (
    (b"%PDF-", "a PDF document"),
    (b"\x89PNG\r\n", "a PNG image"),
    (b"\x89PNG\n", "a PNG image"),
    (b"\xff\xd8\xff", "a JPEG image"),
    (b"PK\x03\x04", "a zip archive"),
    (b"\x1f\x8b\x08", "gzip-compressed data"),
    (b"\x28\xb5\x2f\xfd", "Zstandard-compressed data"),
    (b"\xfd7zXZ\x00", "xz-compressed data"),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
    (b"Rar!\x1a\x07", "a RAR archive"),
    (b"!<arch>\n", "an ar archive"),
    (b"\x7fELF", "a program"),
    (b"\x00asm", "a WebAssembly module"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Office document"),
    (b"SQLite format 3\x00", "an SQLite database"),
    (b"bplist0", "a binary property list, such as a Safari web archive"),
)
# A site has thousands of these, and a library lookup takes a millisecond. Text can start like them, so they count only
# if the data also has a control character.
_WEB_ASSET_SIGNATURES = (
    (compile_lazily(rb"GIF8[79]a"), "a GIF image"),
    (compile_lazily(rb"(?s)RIFF....WEBP"), "a WebP image"),
    (compile_lazily(rb"\0\0\x01\0[^\0]\0"), "an icon"),
    (compile_lazily(rb"wOF[F2]|OTTO\0|\0\x01\0\0\0"), "a font"),
)
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
# Excludes whitespace, backspace, Ctrl-Z, and the escape and shift codes of ISO 2022.
_NON_TEXT_CONTROLS = bytes([*range(0x08), *range(0x10, 0x1A), *range(0x1C, 0x20)])
_WIDE_CODECS = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_MAX_ISOLATED_CONTROLS = 8
# Within this length, a binary format has its version and sizes, even if XML metadata or uniform pixels follow.
_HEADER_BYTES = 128
_MIN_DISTINCT_TEXT_BYTES = 4
_EBCDIC_TAB_AND_NEWLINE = b"\x05\x15"
_EBCDIC_SPACE = 0x40
_MARKUP_START = compile_lazily(rb"\s*<(?:!--|[!?/]?[A-Za-z][\w:-]*[\s/>])")


def describe_binary_format(data: bytes) -> str | None:
    """Build a description of `data`, such as "a PNG image", or return None for text. Only HEAD_BYTES are examined."""
    head = data[:HEAD_BYTES]
    for signature, description in _CONCLUSIVE_SIGNATURES:
        if head.startswith(signature):
            return description
    control_count = _count_controls(head)
    if not control_count or head.startswith(_BYTE_ORDER_MARKS) or _is_ebcdic(head):
        return None
    for pattern, description in _WEB_ASSET_SIGNATURES:
        if pattern.match(head):
            return description
    header = head[:_HEADER_BYTES]
    if b"\0" in header and not _is_text_despite_controls(header, max_anomaly_count=0):
        from .binary_signatures import describe_signature

        # NULs alone may be padding, and other controls alone may be delimiters.
        has_binary_header = _count_controls(header) > header.count(0) and b"\0" in header.rstrip(b"\0")
        if signature_description := describe_signature(head, UNKNOWN_BINARY, has_binary_header=has_binary_header):
            return signature_description
    # One byte in 12 of random data is such a control. Text may have up to 3%.
    if control_count <= max(_MAX_ISOLATED_CONTROLS, len(head) // 33):
        return None
    return None if _is_padded_text(head) or _is_text_despite_controls(head) else UNKNOWN_BINARY


def is_clearly_text(data: bytes) -> bool:
    """Check whether `data` passes the stricter test, for a body whose header declares compression."""
    head = data[:HEAD_BYTES]
    return not _count_controls(head) or head.startswith(_BYTE_ORDER_MARKS) or _is_text_despite_controls(head)


def _count_controls(head: bytes) -> int:
    return len(head) - len(head.translate(None, _NON_TEXT_CONTROLS))


def _is_padded_text(head: bytes) -> bool:
    """Check whether the only controls in `head` are NULs that pad a field or fixed-width records."""
    text = head.replace(b"\0", b"")
    if _count_controls(text) or len(set(text)) < _MIN_DISTINCT_TEXT_BYTES:
        return False
    # An array of small integers has a NUL after almost every other byte.
    fields = [field for field in head.split(b"\0") if field]
    return len(text) >= _MIN_DISTINCT_TEXT_BYTES * len(fields)


def _is_ebcdic(head: bytes) -> bool:
    """Check whether the only controls in `head` are EBCDIC's tab and newline, among EBCDIC's letters and spaces."""
    text = head.translate(None, _EBCDIC_TAB_AND_NEWLINE)
    return not _count_controls(text) and not text.isascii() and text.count(b" ") * 4 <= text.count(_EBCDIC_SPACE)


def _is_text_despite_controls(head: bytes, max_anomaly_count: int = 1) -> bool:
    """Check whether `head`, which has a control byte, is markup, UTF-16, UTF-32 or text with UTF-16 appended."""
    if _MARKUP_START.match(head.replace(b"\0", b"")):
        return True
    # A text-mode transfer inserts a CR byte before each LF byte, even inside a UTF-16 code unit.
    variants = {head, head.replace(b"\r\n", b"\n")}
    if any(_is_plausible_text(data, codec, max_anomaly_count) for data in variants for codec in _WIDE_CODECS):
        return True
    # PowerShell's >> appends UTF-16 to any text. It starts at a line start, or at the code unit of the first control.
    first_control_offset = min(offset for control in _NON_TEXT_CONTROLS if (offset := head.find(control)) >= 0)
    starts = {head.rfind(b"\n", 0, first_control_offset) + 1, first_control_offset - 1, first_control_offset}
    return any(start > 0 and _is_plausible_text(head[start:], "utf-16-le", max_anomaly_count) for start in starts)


def _is_plausible_text(head: bytes, codec: str, max_anomaly_count: int) -> bool:
    """Check whether `head` decodes to text, with `max_anomaly_count` anomalies and one more per 50 characters."""
    text = head.decode(codec, "replace")
    max_anomaly_count += len(text) // 50
    # This settles most binary data without a loop in Python.
    if text.count("\0") + text.count("\ufffd") > max_anomaly_count:
        return False
    anomaly_count = sum(char == "\ufffd" or not (char.isprintable() or char.isspace()) for char in text)
    # A table of small integers also decodes to printable characters, but has neither ASCII nor ideographs.
    prose_character_count = sum(" " <= char <= "~" or char in "\r\n" or "\u3000" <= char <= "\u9fff" for char in text)
    return anomaly_count <= max_anomaly_count and prose_character_count * 20 >= len(text)
