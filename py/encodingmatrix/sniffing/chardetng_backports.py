"""Emulates two later changes to chardetng on version 0.1.10, the only one that is available as Wasm.

Each is a second detection, on a copy of the data without the bytes that mislead the old version. Its result is used
only if it is the encoding in which the current version tolerates those bytes.
"""

import re
from collections.abc import Iterator
from functools import cache

from ..decoding import ASCII_BYTES, Encoding, iter_error_spans
from ..lazy import compile_lazily
from .detectors import Chardetng, ChardetngQuery

_LONE_COPYRIGHT = compile_lazily(rb"\xa9(?<![A-Za-z0-9\x80-\x9f\xa1-\xff]\xa9)(?![A-Za-z\xc0-\xff])")
# Vendor extensions of each encoding. The old version rejects the encoding on a single occurrence.
_VENDOR_EXTENSIONS = {
    Encoding.SHIFT_JIS: compile_lazily(rb"[\x81-\x9f\xe0-\xfc][\x40-\x7e\x80-\xfc]|[\xa0\xfd-\xff]"),
    Encoding.EUC_JP: compile_lazily(rb"\x8f?[\xa1-\xfe]{2}"),
    Encoding.GBK: compile_lazily(rb"[\xa0\xfd\xfe](?=[\0-\x7f])|\xff"),
    Encoding.BIG5: compile_lazily(rb"[\x81-\xfe][\x40-\x7e\xa1-\xfe]|[\xa0\xfd\xfe](?=[\0-\x7f])|\xff"),
    Encoding.EUC_KR: compile_lazily(rb"[\xc9\xfe][\xa1-\xfe]|[\x81-\x84](?=[\0-\x7f])|[\x80\xff]"),
}
_NON_LATIN_ENCODINGS = (
    "windows-1251",
    "KOI8-U",
    "windows-1253",
    "windows-1255",
    "windows-1256",
    "windows-874",
    *_VENDOR_EXTENSIONS,
)
_MIN_BYTES_PER_ANOMALY = 100
_MAX_EXTENSION_COUNT = 1000


def apply_chardetng_backports(detector: Chardetng) -> Chardetng:
    """Wrap the chardetng 0.1.10 `detector` so that it approximates the current version."""

    def feed_detector(data: bytes, is_complete: bool) -> ChardetngQuery:
        initial_query, non_ascii_count = detector(data, is_complete), len(data.translate(None, ASCII_BYTES))
        has_few_copyright_signs = data.count(b"\xa9") * _MIN_BYTES_PER_ANOMALY < non_ascii_count

        @cache
        def feed_sanitized_data(encoding: Encoding) -> ChardetngQuery | None:
            sanitized = _sanitize_data(data, non_ascii_count, encoding)
            return detector(sanitized, is_complete) if sanitized else None

        def guess_encoding(tld: str, allows_utf_8: bool) -> str:
            name = initial_query(tld, allows_utf_8)
            for encoding in _iter_alternatives(name, has_few_copyright_signs):
                if (query := feed_sanitized_data(encoding)) and query(tld, allows_utf_8) == encoding:
                    return encoding
            return name

        return guess_encoding

    return feed_detector


def _iter_alternatives(name: str, has_few_copyright_signs: bool) -> Iterator[Encoding]:
    """Iterate over the encodings that the current version may choose where the old version chose `name`.

    Latin encodings may differ in one byte of a long text, but a few symbols cannot outweigh text in another script.
    """
    if name == Encoding.UTF_8:
        return
    if name != Encoding.WINDOWS_1252 and not (has_few_copyright_signs and name in _NON_LATIN_ENCODINGS):
        yield Encoding.WINDOWS_1252
    yield from _VENDOR_EXTENSIONS


def _sanitize_data(data: bytes, non_ascii_count: int, encoding: Encoding) -> bytes | None:
    """Return `data` without the bytes that the old version penalizes in `encoding`, or None if there are none."""
    if encoding in _VENDOR_EXTENSIONS:
        max_count = min(non_ascii_count // _MIN_BYTES_PER_ANOMALY, _MAX_EXTENSION_COUNT)
        return _mask_vendor_extensions(data, encoding, _VENDOR_EXTENSIONS[encoding], max_count)
    # The old version scores an isolated “©” as a letter, such as ISO-8859-2's “Š”, but an isolated “º” as a symbol.
    return _LONE_COPYRIGHT.sub(b"\xba", data) if _LONE_COPYRIGHT.search(data) else None


def _mask_vendor_extensions(
    data: bytes, encoding: Encoding, extension: re.Pattern[bytes], max_count: int
) -> bytes | None:
    """Replace each `extension` in `data` with spaces.

    Return None unless `data` has between 1 and `max_count` decode errors, all of which match `extension`.
    """
    sanitized = bytearray()
    for count, span in enumerate(iter_error_spans(data, encoding)):
        if count == max_count or not (match := extension.match(data, span.start)):
            return None
        sanitized = sanitized or bytearray(data)
        sanitized[match.start() : match.end()] = b" " * len(match[0])
    return bytes(sanitized) or None
