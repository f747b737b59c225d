"""Runs the browsers' encoding detectors with the inputs that the browsers give them.

They are cross-checks: no finding depends on them.
"""

from collections.abc import Callable
from typing import NamedTuple

from ..decoding import Encoding, normalize_label
from ..fallbacks import parse_host
from ..file_types import parse_content_type
from ..lazy import compile_lazily
from .context import Context
from .raw_bytes import RawBytes

# Firefox scans this much of a local file. It scans all of a served page, which would be too slow here.
_FIREFOX_SCAN_BYTES = (4 << 20) + 1
CHROMIUM_SCAN_BYTES = 256 << 10
_TLD = compile_lazily("[a-z0-9-]+")
# chardetng scores no pair of ASCII bytes and resets its state at a space, so removing ASCII words only saves time.
_ASCII_WORDS = compile_lazily(rb" [\0-\x7f]{16,} ")

ChardetngQuery = Callable[[str, bool], str]
"""A detector that has been fed: (tld, allows_utf_8) -> encoding name."""
Chardetng = Callable[[bytes, bool], ChardetngQuery]
"""(data, is_complete) -> query. Feeding takes nearly all of the time, and does not depend on the TLD."""
CompactEncDet = Callable[[bytes, str, str], str]
"""(data, url, user_language) -> encoding name."""


class Detectors(NamedTuple):
    """The detectors that are available."""

    chardetng: Chardetng | None = None
    compact_enc_det: CompactEncDet | None = None


def run_chardetng(raw: RawBytes, context: Context, detector: Chardetng) -> Encoding:
    """Return the guess of Firefox's `detector`. Without evidence, that is the legacy encoding of the TLD."""
    host = parse_host(context.url)
    tld = host.tld if host.tld and _TLD.fullmatch(host.tld) else ""
    end = _FIREFOX_SCAN_BYTES + (0 if host.is_file else raw.ascii_prefix_length)
    if (key := (detector, min(end, len(raw.data)))) not in raw.chardetng_queries:
        prefix = raw.data[:end]
        raw.chardetng_queries[key] = detector(
            prefix if prefix.isascii() else _ASCII_WORDS.sub(b" ", prefix), len(raw.data) <= end
        )
    name = raw.chardetng_queries[key](tld, host.is_file)
    if _is_disallowed_guess(name, context):
        name = detector(b"", True)(tld, host.is_file)
    return Encoding(name)


def run_compact_enc_det(raw: RawBytes, context: Context, detector: CompactEncDet) -> Encoding | None:
    """Return the guess of Chromium's `detector`, or None if Chromium discards it.

    The locale is passed as a hint only for a local file.
    """
    host = parse_host(context.url)
    language = (context.locale or "en")[:2] if host.is_file else ""
    # The detector stops shortly after CHROMIUM_SCAN_BYTES.
    name = detector(raw.data[: 2 * CHROMIUM_SCAN_BYTES], f"http://example.{host.tld}/" if host.tld else "", language)
    return (
        None if _is_disallowed_guess(name, context) or (name == "UTF-8" and not host.is_file) else normalize_label(name)
    )


def _is_disallowed_guess(name: str, context: Context) -> bool:
    """Check whether `name` is ISO-2022-JP outside plain text. Browsers reject that: its escapes can hide markup."""
    return name == "ISO-2022-JP" and parse_content_type(context.content_type).syntax != "text"


def load_installed_detectors() -> Detectors:
    """Return Firefox's detector if the `witness` extra is installed. Chromium's is not on PyPI."""
    try:
        from chardetng_py import EncodingDetector  # type: ignore[import-untyped]
    except ModuleNotFoundError:
        return Detectors()

    def feed_chardetng(data: bytes, is_complete: bool) -> ChardetngQuery:
        detector = EncodingDetector()
        detector.feed(data, last=is_complete)

        def guess_encoding(tld: str, allows_utf_8: bool) -> str:
            name: str = detector.guess(tld=tld.encode() or None, allow_utf8=allows_utf_8)
            # The binding renames these two for Python's codecs.
            return {"cp874": "windows-874", "gb18030": "GBK"}.get(name, name)

        return guess_encoding

    return Detectors(feed_chardetng)
