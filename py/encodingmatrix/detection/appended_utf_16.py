"""Find UTF-16 that was appended to a file in another encoding, as `>>` does in Windows PowerShell."""

import codecs
import math
import re
from collections.abc import Callable
from functools import partial

from ..decoding import ASCII_COMPATIBLE, Encoding
from ..decoding.codec import Codec
from ..guessing import best_guess, naturalness
from ..lazy import compile_lazily
from ..span import Span

Utf16Sections = tuple[tuple[Span, Codec], ...]

_UTF_16LE = Codec(Encoding.UTF_16LE)
_BOM_BY_CODEC = {_UTF_16LE: codecs.BOM_UTF16_LE, Codec(Encoding.UTF_16BE): codecs.BOM_UTF16_BE}
# The cost of a change of encoding within a file. It exceeds the cost of an isolated NUL.
_SECTION_COST = 25.0
# The scored window around a section's first NUL. The section must start inside it.
_LOOKBEHIND_BYTES = 400
_LOOKAHEAD_BYTES = 96
# A UTF-16 character can contain the byte 0x0A, so several line starts are candidates.
_MAX_LINE_CANDIDATES = 4
_MAX_SECTIONS = 10_000
# The language model scores this many sections. The rest are scored with the per-character costs below.
_MAX_MODEL_SCORED_SECTIONS = 4
_ASCII_CHARACTER_COST = 2.5
_NON_ASCII_CHARACTER_COST = 8.0
_CONTROL_CHARACTER_COST = 16.0

_CONTROL_BYTE = compile_lazily(rb"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_TEXT_SIGNATURE = compile_lazily(r"[ -~]{3}|.\n| [^ -~]+ ")
_ASCII_COMPATIBLE_LINE = rb"[^\0-\x08\x0e-\x1f\n]*+(?:\n(?!\0)|\Z)"


def find_appended_utf_16(data: bytes) -> Utf16Sections:
    """Find the span and codec of each UTF-16 section. The result is empty if `data` starts in UTF-16."""
    sections: list[tuple[Span, Codec]] = []
    offset = 0
    while len(sections) < _MAX_SECTIONS and (nul_offset := data.find(b"\0", offset)) >= 0:
        window_start = max(nul_offset - _LOOKBEHIND_BYTES, offset)
        window = data[window_start : nul_offset + _LOOKAHEAD_BYTES]
        score_text = _score_with_model if len(sections) < _MAX_MODEL_SCORED_SECTIONS else _score_by_character
        if not offset:
            decode_other = _select_ascii_compatible_decoder(window[: nul_offset - window_start])
        costs = {
            (start, codec): _compute_window_cost(window, start, codec, score_text, decode_other)
            for start, codec in _list_candidate_starts(window, nul_offset - window_start)
        }
        start, codec = min(costs, key=costs.__getitem__)
        # Without preceding text in another encoding, the section was not appended.
        lacks_preceding_text = start <= 1 and (window_start > offset or not offset)
        if lacks_preceding_text or costs[start, codec] + _SECTION_COST >= score_text(decode_other(window)):
            break
        offset = _find_section_end(data, window_start + start, nul_offset, codec)
        sections.append((Span(window_start + start, offset), codec))
    return tuple(sections)


def _list_candidate_starts(window: bytes, nul_offset: int) -> list[tuple[int, Codec]]:
    """List the offsets in `window` at which a section may start, each with its codec.

    These are the window's start, line starts, the first control byte and BOMs. Only a BOM selects big-endian.
    """
    control_offset = match.start() if (match := _CONTROL_BYTE.search(window)) else nul_offset
    line_starts = [match.end() for match in re.finditer(b"\n", window[:control_offset])][-_MAX_LINE_CANDIDATES:]
    candidates = [(start, _UTF_16LE) for start in dict.fromkeys((0, 1, *line_starts, control_offset - 1))]
    candidates += [(window.rfind(bom, 0, nul_offset + 1), codec) for codec, bom in _BOM_BY_CODEC.items()]
    return [(start, codec) for start, codec in candidates if start >= 0]


def _compute_window_cost(
    window: bytes, start: int, codec: Codec, score_text: Callable[[str], float], decode_other: Callable[[bytes], str]
) -> float:
    """Compute the cost of `window` if a section in `codec` begins at `start`, and `decode_other` decodes the rest."""
    end = _find_section_end(window, start, start, codec)
    section_text = codec.decode(window[start : end - (end - start) % 2].removeprefix(_BOM_BY_CODEC[codec]))
    if "\0" in section_text or not _TEXT_SIGNATURE.search(section_text):
        return math.inf
    texts = decode_other(window[:start]), section_text, decode_other(window[end:])
    return sum(map(score_text, texts))


def _score_with_model(text: str) -> float:
    return naturalness(text).cost


def _score_by_character(text: str) -> float:
    ascii_bytes = text.encode("ascii", "ignore")
    return (
        _ASCII_CHARACTER_COST * len(ascii_bytes)
        + _NON_ASCII_CHARACTER_COST * (len(text) - len(ascii_bytes))
        + _CONTROL_CHARACTER_COST * len(_CONTROL_BYTE.findall(ascii_bytes))
    )


def _select_ascii_compatible_decoder(preceding_bytes: bytes) -> Callable[[bytes], str]:
    """Select the decoder for the text outside the sections, from its complete lines in `preceding_bytes`."""
    head = _CONTROL_BYTE.split(preceding_bytes, 1)[0]
    guess = best_guess(head[: head.rfind(b"\n") + 1], among=ASCII_COMPATIBLE)
    # The window can start inside a character, so even UTF-8 needs a fallback.
    return partial(
        _decode_utf_8_or_fallback, Codec(Encoding.WINDOWS_1252 if guess.nothing_to_guess else guess.encoding)
    )


def _decode_utf_8_or_fallback(fallback_codec: Codec, data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return fallback_codec.decode(data)


def _find_section_end(data: bytes, start: int, nul_offset: int, codec: Codec) -> int:
    """Find the end of the first UTF-16 line that an ASCII-compatible line follows, or the end of `data`."""
    newline = b"\n\0" if codec == _UTF_16LE else b"\0\n"
    last_newline = re.compile(rb"%s(?=%s)" % (newline, _ASCII_COMPATIBLE_LINE))
    ends = (match.end() for match in last_newline.finditer(data, max(nul_offset - 1, start)))
    return next((end for end in ends if (end - start) % 2 == 0), len(data))
