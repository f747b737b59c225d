"""The early exit for valid UTF-8: evidence that no legacy text produces by accident."""

from ..lazy import compile_lazily
from .base import ASCII_BYTES
from .encodings import BOM

# Each distinct character counts once. In legacy text, at most one byte in three is a valid trail byte by accident.
_CONCLUSIVE_TRAIL_BYTES = 10
_SAMPLE_BYTES = 256
_MAX_EXAMINED_LEADS = 8
_CHUNK_BYTES = 8192
# Curly quotes, dashes, "€", "™" and CJK punctuation. No common legacy character has one of these second bytes.
_SECOND_BYTES_BY_LEAD = {0xE2: b"\x80\x82\x84", 0xE3: b"\x80"}
# The footer is often a page's only non-ASCII text.
_COPYRIGHT_NOTICE = compile_lazily(rb"(?<![\x80-\xff])\xc2\xa9 ?(?:19|20)[0-9]{2}")
_ACCENT_INSIDE_WORD = compile_lazily(rb"\xc3(?<=[a-z].)[\xa0-\xbf][a-z]")


def is_conclusive_utf_8(data: bytes) -> bool:
    """Check whether `data`, which must be valid UTF-8, cannot plausibly be text in a legacy encoding."""
    if has_utf_8_signature(data):
        return True
    # isascii() is thirty times as fast as translate(), and most chunks of a modern page are ASCII.
    chunks = (data[start : start + _CHUNK_BYTES] for start in range(0, len(data), _CHUNK_BYTES))
    non_ascii_bytes = b"".join([chunk.translate(None, ASCII_BYTES) for chunk in chunks if not chunk.isascii()])
    step = max(len(non_ascii_bytes) // 4, _SAMPLE_BYTES)
    windows = [non_ascii_bytes[start : start + _SAMPLE_BYTES] for start in range(0, len(non_ascii_bytes), step)]
    characters = "".join(set(b" ".join(windows).decode(errors="ignore")))
    return len(characters.encode()) - len(characters) >= _CONCLUSIVE_TRAIL_BYTES


def has_utf_8_signature(data: bytes) -> bool:
    """Check whether the valid UTF-8 `data` has one sequence that is conclusive by itself. This takes microseconds."""
    for lead, second_bytes in _SECOND_BYTES_BY_LEAD.items():
        offset = 0
        for _ in range(_MAX_EXAMINED_LEADS):
            if not (offset := data.find(lead, offset) + 1):
                break
            if data[offset] in second_bytes:
                return True
    if (offset := data.find(0xC3)) >= 0 and _ACCENT_INSIDE_WORD.search(data, offset, offset + _SAMPLE_BYTES):
        return True
    if (offset := data.find(0xA9)) > 0 and _COPYRIGHT_NOTICE.match(data, offset - 1):
        return True
    return data.startswith(BOM)
