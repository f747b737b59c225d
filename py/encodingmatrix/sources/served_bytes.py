"""Reconstruct the bytes that a server sent from the decoded text that browser tools save."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain

from ..decoding import (
    ASCII_COMPATIBLE,
    MULTI_BYTE,
    REPLACEMENT_CHARACTER,
    SINGLE_BYTE,
    Encoding,
    count_errors,
    decode_as,
)
from ..guessing import best_guess
from ..lazy import compile_lazily
from ..limits import MAX_DOCUMENT_BYTES
from ..sniffing import Context, RawBytes, Step, find_winning_step
from .document import Document, Fidelity

_NBSP_BESIDE_NON_ASCII = compile_lazily(rb"&nbsp;(?:(?<=[\x80-\xff]&nbsp;)|(?=[\x80-\xff]))")
_BOM_BY_UTF_16_PREFIX = {b"<\0": codecs.BOM_UTF16_LE, b"\0<": codecs.BOM_UTF16_BE}
_SAMPLE_BYTES = 64 * 1024


def reconstruct_served_document(document: Document) -> Document:
    """Return `document` with the bytes and Content-Type that the browser received, as far as they are recoverable.

    The result's `fidelity` says how reliable it is. Pasted text has no header and is returned unchanged.
    """
    if document.fidelity == "snapshot":
        # Chromium saves UTF-16 without the BOM that selected it.
        bom = _BOM_BY_UTF_16_PREFIX.get(document.data[:2])
        return replace(document, data=bom + document.data if bom else _restore_a0_bytes(document.data))
    if not (document.already_decoded and document.containers and document.fidelity == "exact"):
        return document
    served = replace(document, content_type=document.original_content_type)
    text, size = document.data.decode(errors="replace"), document.original_size
    step = find_winning_step(RawBytes(document.data), Context(served.content_type))
    candidates = [
        data
        for data in dict.fromkeys(_list_candidate_bodies(document, text, step))
        if data and len(data) <= MAX_DOCUMENT_BYTES
    ]
    if size:
        for data in chain(candidates, _iter_bom_candidates(text, size)):
            if len(data) == size:
                return replace(served, data=data, already_decoded=False, fidelity="rebuilt")
    if REPLACEMENT_CHARACTER in text and (size or not _is_lossless_tool(document, step)):
        return replace(served, fidelity="lossy")
    fidelity: Fidelity = "rebuilt" if len(candidates) == 1 and not size else "doubtful"
    return replace(
        served, data=candidates[0] if candidates else document.data, already_decoded=False, fidelity=fidelity
    )


def _get_declared_encoding(step: Step) -> Encoding | None:
    return step.encoding if step.source in ("header", "meta", "xml", "default") else None


def _is_firefox_utf_8_attempt(document: Document, step: Step) -> bool:
    """Check whether Firefox's tools tried UTF-8, as they do unless the header declares another encoding."""
    return document.decoded_by == "firefox" and (step.source != "header" or step.encoding is Encoding.UTF_8)


def _is_lossless_tool(document: Document, step: Step) -> bool:
    """Check whether the capturing tool preserves invalid bytes, so that any U+FFFD was in the served page."""
    return document.decoded_by == "playwright" or _is_firefox_utf_8_attempt(document, step)


def _list_candidate_bodies(document: Document, text: str, step: Step) -> list[bytes | None]:
    """List the bodies that the capturing tool would decode to `text`, preferring the declared encoding."""
    captured, declared = document.data, _get_declared_encoding(step)
    if captured.isascii() and declared in (None, *ASCII_COMPATIBLE):
        return [captured]
    if _is_firefox_utf_8_attempt(document, step):
        return _list_firefox_candidates(text, captured, declared)
    encoded = _encode_exactly(text, declared) if declared else None
    match document.decoded_by:
        case "firefox":
            return [encoded]
        case "terminal":
            return [captured, encoded]
        case "chromium" if declared:
            return [encoded]
        case "playwright" if declared:
            # Playwright saves a body with a decode error unchanged, and that body may be valid UTF-8.
            return [encoded, captured if count_errors(captured, declared) or not encoded else None]
        case "chromium" | "playwright":
            is_plain_text = re.match(r"text/(?!html|xml|.*script)", document.original_content_type or "", re.IGNORECASE)
            return [(is_plain_text and _encode_exactly(text, Encoding.WINDOWS_1252)) or captured]
    return [encoded, *([] if encoded == captured else _list_firefox_candidates(text, captured, declared))]


def _list_firefox_candidates(text: str, captured: bytes, declared: Encoding | None) -> list[bytes | None]:
    """List the bodies that Firefox would decode to `text`. It decodes invalid UTF-8 as ISO-8859-1."""
    try:
        latin_1_bytes = text.encode("latin-1")
    except UnicodeEncodeError:
        return [captured]
    if not count_errors(latin_1_bytes, Encoding.UTF_8):
        return [captured]
    is_western = Encoding.WINDOWS_1252 in best_guess(latin_1_bytes).encodings and not re.search("[\x80-\x9f]", text)
    return [captured, latin_1_bytes] if is_western and declared in (None, Encoding.UTF_8) else [latin_1_bytes, captured]


def _iter_bom_candidates(text: str, size: int) -> Iterator[bytes]:
    """Iterate over encodings of `text` with a BOM. Decoders strip the BOM, so only the served `size` reveals it."""
    return (f"\ufeff{text}".encode(codec) for codec in ("utf-8", "utf-16-le") if size <= MAX_DOCUMENT_BYTES)


def _encode_exactly(text: str, encoding: Encoding) -> bytes | None:
    """Return bytes that `encoding` decodes to exactly `text`, or None if there are none."""
    with suppress(UnicodeError):
        if decode_as(data := text.encode(encoding.python_name or "ascii"), encoding) == text:
            return data
    # Python's codec lacks a character, or maps it differently from browsers.
    table = _build_encoding_table(encoding) if encoding in ASCII_COMPATIBLE else {}
    return text.translate(table).encode("latin-1") if all(ord(character) in table for character in set(text)) else None


@cache
def _build_encoding_table(encoding: Encoding) -> dict[int, str]:
    """Build a `str.translate` table from each code point to its bytes in `encoding`, as Latin-1 characters."""
    sequences = [bytes([byte]) for byte in range(0x80, 0x100)]
    if encoding in MULTI_BYTE:
        sequences += [bytes([lead, trail]) for lead in range(0x81, 0xFF) for trail in range(0x40, 0xFF)]
    # "<" is a safe separator because it is never a trail byte.
    pairs = zip(decode_as(b"<".join(sequences), encoding).split("<"), sequences, strict=True)
    table = {ord(text): sequence.decode("latin-1") for text, sequence in reversed([*pairs]) if len(text) == 1}
    table.pop(ord(REPLACEMENT_CHARACTER), None)
    return table | {byte: chr(byte) for byte in range(0x80)}


def _restore_a0_bytes(data: bytes) -> bytes:
    """Replace "&nbsp;" by the byte 0xA0 where Chromium misdecoded that byte as a no-break space and escaped it."""
    if not (first_match := _NBSP_BESIDE_NON_ASCII.search(data)):
        return data
    browser_encoding = find_winning_step(RawBytes(data), Context()).encoding
    if not browser_encoding or decode_as(b"\xa0", browser_encoding) != "\xa0":
        return data
    sample_start = data.rfind(b"<", 0, first_match.start()) + 1 if first_match.start() > _SAMPLE_BYTES // 2 else 0
    sample = _NBSP_BESIDE_NON_ASCII.sub(b"\xa0", data[sample_start : sample_start + _SAMPLE_BYTES])
    actual_encoding = best_guess(sample).encoding
    if actual_encoding not in ASCII_COMPATIBLE or decode_as(b"\xa0", actual_encoding) == "\xa0":
        return data
    # An author's "&nbsp;" lies between two characters, where the decoder has no pending bytes. A single-byte decoder
    # never has any, so there an adjacent non-ASCII byte decides.
    decoder = codecs.getincrementaldecoder(actual_encoding.python_name or "utf-8")("replace")
    output, offset = io.BytesIO(), 0
    for match in re.finditer(rb"&nbsp;", data):
        preceding_bytes = data[offset : match.start()]
        decoder.decode(preceding_bytes)
        if actual_encoding in SINGLE_BYTE:
            is_escaped_byte = bool(_NBSP_BESIDE_NON_ASCII.match(data, match.start()))
        else:
            is_escaped_byte = bool(decoder.getstate()[0])
        replacement = b"\xa0" if is_escaped_byte else match[0]
        decoder.decode(replacement)
        output.writelines((preceding_bytes, replacement))
        offset = match.end()
    output.write(data[offset:])
    return output.getvalue()
