"""The detection pipeline's exit for ASCII and UTF-8, in a form that needs none of its imports."""

from ..decoding import count_utf_8_characters
from ..decoding.conclusive_utf_8 import has_utf_8_signature, is_conclusive_utf_8
from ..lazy import compile_lazily

_HEAD_BYTES = 2048
_CONTROL_SAMPLE_BYTES = 256
_CONTROL = compile_lazily(rb"[\x01-\x08\x0e-\x1f]")
_UTF_8_HEADER = compile_lazily(r"""(?i)\A[\w/+.-]+\s*;\s*charset="?utf-8"?\s*\Z""")
_UTF_8_META = compile_lazily(rb"""<meta\s(?:[^<>]*[\s;"'])?charset=["']?utf-8["'\s/>]""")
_SEVEN_BIT_LABEL = compile_lazily(rb"utf.?7|hz.?gb|=\W*+hz\b")


def is_unambiguous_utf_8(data: bytes, content_type: str | None, *, is_valid: bool = False) -> bool:
    """Check whether `detect_encoding` would decode `data` as ASCII or UTF-8 without scoring it.

    `is_valid` says that `data` is already known to be valid UTF-8.
    """
    if 0 in data or _CONTROL.search(data, 0, _CONTROL_SAMPLE_BYTES):
        return False
    if data.isascii():
        return not _may_be_seven_bit_text(data, content_type)
    if not is_valid and count_utf_8_characters(data) is None:
        return False
    return has_utf_8_signature(data) or _declares_utf_8(data, content_type) or is_conclusive_utf_8(data)


def _may_be_seven_bit_text(data: bytes, content_type: str | None) -> bool:
    """Check whether the ASCII `data` could be ISO 2022, HZ, UTF-7, or Hebrew in EBCDIC, whose space is "@"."""
    head = data[:_HEAD_BYTES]
    if 0x1B in data or head.startswith(b"+/v") or (0x7E in data and b"~{" in data):
        return True
    if 0x40 in head and 0x20 not in head:
        return True
    return bool(_SEVEN_BIT_LABEL.search((head + (content_type or "").encode(errors="replace")).lower()))


def _declares_utf_8(data: bytes, content_type: str | None) -> bool:
    if content_type and _UTF_8_HEADER.match(content_type):
        return True
    head = data[:_HEAD_BYTES].lower()
    match = _UTF_8_META.search(head)
    return bool(match and head.rfind(b"<!--", 0, match.start()) <= head.rfind(b"-->", 0, match.start()))
