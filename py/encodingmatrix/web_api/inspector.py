"""The view models of the byte inspector: a decoded window, and the overview strip of the whole document."""

import unicodedata
from typing import TypedDict

from ..decoding import ASCII_BYTES, DecodedCharacter, Encoding, iter_characters, iter_error_spans
from ..span import Span
from .styled_text import describe_character, format_hex, is_invisible

_MAX_WINDOW_BYTES = 4096
_STRIP_BIN_COUNT = 480
# Keeps a single non-ASCII byte in a large bin visible.
_MIN_BAR_HEIGHT = 0.2
_WHITESPACE_GLYPHS = {"\n": "↵", "\r": "←", "\t": "→"}


class Glyph(TypedDict):
    span: Span
    text: str
    kind: str
    """A CSS class."""
    description: str


class ByteWindow(TypedDict):
    start: int
    hex: str
    characters: list[Glyph]


class StripBars(TypedDict):
    nonAscii: list[float]
    errors: list[int]


class StripMarker(TypedDict):
    span: Span
    title: str


class StripView(StripBars):
    declarations: list[StripMarker]
    prescanEnd: int


def build_byte_window(data: bytes, encoding: Encoding, start: int, end: int) -> ByteWindow:
    """Return `data[start:end]` as hex, with every character that overlaps it. The length is capped."""
    end = min(end, start + _MAX_WINDOW_BYTES)
    glyphs = [_build_glyph(data, character) for character in iter_characters(data, encoding, start, end)]
    return {"start": start, "hex": data[start:end].hex().upper(), "characters": glyphs}


def _build_glyph(data: bytes, character: DecodedCharacter) -> Glyph:
    start, end, text, is_error = character
    if is_error:
        kind, glyph, meaning = "undecodable", text, "undecodable"
    elif not text:
        kind, glyph, meaning = "hidden", "esc", "an escape, which changes the character set"
    else:
        meaning = ", ".join(map(describe_character, text))
        if is_invisible(text[0]):
            kind, glyph = "hidden" if text.isascii() else "wide", _WHITESPACE_GLYPHS.get(text, "·")
        else:
            kind, glyph = "" if text.isascii() else "wide", text
        if unicodedata.category(text[0]).startswith("M"):
            glyph = f"◌{text}"
    description = f"{format_hex(data, Span(start, end))} is {meaning}"
    return {"span": Span(start, end), "text": glyph, "kind": kind, "description": description}


def find_next_error(data: bytes, encoding: Encoding, start: int) -> Span | None:
    """Find the first decode error from offset `start`, wrapping around to the beginning of `data`."""
    error_span = next(iter_error_spans(data, encoding, start), None)
    return next(iter_error_spans(data, encoding), None) if error_span is None and start else error_span


def compute_strip_bars(data: bytes, encoding: Encoding) -> StripBars:
    """Return two bar heights, from 0 to 1, for each equally sized bin of `data`."""
    bin_count = min(_STRIP_BIN_COUNT, len(data))
    edges = [len(data) * index // bin_count for index in range(bin_count + 1)]
    non_ascii_heights, error_heights = [], []
    next_error = next(iter_error_spans(data, encoding), None)
    for index in range(bin_count):
        start, end = edges[index : index + 2]
        fraction = len(data[start:end].translate(None, ASCII_BYTES)) / (end - start)
        non_ascii_heights.append(round(_MIN_BAR_HEIGHT + (1 - _MIN_BAR_HEIGHT) * fraction, 2) if fraction else 0.0)
        if next_error and next_error.start < start:
            next_error = next(iter_error_spans(data, encoding, start), None)
        error_heights.append(int(next_error is not None and next_error.start < end))
    return {"nonAscii": non_ascii_heights, "errors": error_heights}
