"""Split a document into segments in UTF-8 and segments in other encodings.

A *field* is the bytes between two `SEGMENT_DELIMITERS`. Within a field, some runs of valid UTF-8 are too improbable to
be accidental. The non-ASCII bytes between such runs form a *gap*, and each gap has one `GapDecoding`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ..decoding import HIGH_BYTES, SINGLE_BYTE, UTF_8_SEQUENCE, Encoding, count_errors
from ..decoding.codec import UTF_8, Codec
from ..lazy import compile_lazily
from ..span import Span
from .corrupt_utf_8 import CorruptUtf8Codec
from .plausibility import is_plausible_word

# An include or a database value begins and ends at one of these, and none occurs inside a multi-byte character.
SEGMENT_DELIMITERS = (b"<", b">", b'"', b"\r", b"\n")
UTF_8_RUN = compile_lazily(rb"(?:%s)++" % UTF_8_SEQUENCE)

_NON_ASCII_FIELD = compile_lazily(rb'(?<![^<>"\r\n])[^<>"\r\n\x80-\xff]*+[\x80-\xff][^<>"\r\n]*+')
# Group 1 matches the bytes between runs of valid sequences.
_UTF_8_RUN_OR_OTHER = compile_lazily(rb"(?:%s)++|((?:(?!%s).)++)" % (UTF_8_SEQUENCE, UTF_8_SEQUENCE), re.DOTALL)

# Contributions to the log odds that a valid run is not accidental.
_COMMON_TRAIL_BYTE_LOG_ODDS = 1.5
_RARE_TRAIL_BYTE_LOG_ODDS = 0.5
_KNOWN_CHARACTER_LOG_ODDS = 2.5
_ASCII_NEIGHBORS_LOG_ODDS = 3.0
_MIN_UTF_8_LOG_ODDS = 7.0
# At least half of a run is trail bytes, so this many reach the threshold unless characters repeat.
_MAX_SCORED_RUN_BYTES = 36
_REPEATED_CHARACTER = compile_lazily(r"(.)\1\1*+")
# The "surrogateescape" error handler maps the byte 0x80 to this code point.
_FIRST_SURROGATE_ESCAPE = 0xDC80


class GapDecoding(NamedTuple):
    """How to decode a gap: all of it with `codec`, or with `keeps_valid_utf_8` only the bytes that are not UTF-8."""

    codec: Codec
    keeps_valid_utf_8: bool = False

    def iter_codec_spans(self, gap: bytes) -> Iterator[tuple[int, int]]:
        """Iterate over the spans of `gap` that `codec` decodes. The rest is UTF-8, possibly with invalid bytes."""
        if isinstance(self.codec, CorruptUtf8Codec):
            yield from (match.span() for match in re.finditer(self.codec.pattern, gap))
        elif self.keeps_valid_utf_8:
            yield from (
                match.span() for match in _UTF_8_RUN_OR_OTHER.finditer(gap) if match[1] and not match[1].isascii()
            )
        elif self.codec != UTF_8:
            yield 0, len(gap)


AS_UTF_8 = GapDecoding(UTF_8)


@dataclass(frozen=True)
class MixedEncoding:
    """The rules that assign a codec to each segment of a document."""

    primary_codec: Codec
    """The codec of most of the document."""
    known_characters: frozenset[str] = frozenset()
    """Characters that are known to occur in the document as UTF-8."""
    decoding_by_gap: Mapping[bytes, GapDecoding] = field(default_factory=dict, hash=False)
    """The decodings of the sampled gaps."""
    default_decodings: tuple[GapDecoding, ...] = ()
    """Any other gap gets the first of these that applies to it."""
    utf_16_sections: tuple[tuple[Span, Codec], ...] = ()

    def find_chunk_end(self, data: bytes, start: int, size: int) -> int:
        """Find the end of a chunk of about `size` bytes from `start` that crosses no UTF-16 section boundary."""
        utf_16_codec, section_end = self._find_section(start, len(data))
        codec = utf_16_codec or self.primary_codec
        return min(codec.find_split_offset(data, min(start + size, section_end)), section_end)

    def iter_segments(self, data: bytes, start: int, end: int) -> Iterator[tuple[bytes, Codec]]:
        """Iterate over the consecutive segments of the chunk `data[start:end]`, each with its codec."""
        chunk = data[start:end]
        utf_16_codec, _ = self._find_section(start, len(data))
        if (
            utf_16_codec
            or not self.default_decodings
            or (self.primary_codec == UTF_8 and not count_errors(chunk, Encoding.UTF_8))
        ):
            yield chunk, utf_16_codec or self.primary_codec
            return
        find_secondary_spans = cache(self._find_secondary_spans)
        offset = 0
        for match in _NON_ASCII_FIELD.finditer(chunk):
            for relative_start, relative_end, codec in find_secondary_spans(match[0]):
                segment_start = match.start() + relative_start
                if segment_start > offset:
                    yield chunk[offset:segment_start], self.primary_codec
                offset = match.start() + relative_end
                yield chunk[segment_start:offset], codec
        if offset < len(chunk):
            yield chunk[offset:], self.primary_codec

    def decode_by_table(self, chunk: bytes) -> str | None:
        """Decode `chunk` in one pass if one single-byte codec covers all invalid bytes, or return None."""
        if not self._surrogate_table:
            return None
        return chunk.decode(errors="surrogateescape").translate(self._surrogate_table)

    @cached_property
    def _surrogate_table(self) -> dict[int, str] | None:
        """The character for each surrogate that the "surrogateescape" error handler produces."""
        decodings = {
            decoding
            for gap, decoding in self.decoding_by_gap.items()
            if decoding != AS_UTF_8 or count_errors(gap, Encoding.UTF_8)
        }
        if len(decodings) != 1 or self.utf_16_sections or self.primary_codec != UTF_8:
            return None
        codec, keeps_valid_utf_8 = decodings.pop()
        if not (keeps_valid_utf_8 and codec.name in SINGLE_BYTE):
            return None
        return dict(enumerate(codec.decode(HIGH_BYTES), _FIRST_SURROGATE_ESCAPE))

    def _find_secondary_spans(self, field_bytes: bytes) -> list[tuple[int, int, Codec]]:
        """Find the start, end and codec of each non-ASCII span of `field_bytes` that is not in `primary_codec`."""
        spans: list[tuple[int, int, Codec]] = []
        offset = 0
        for gap_start, gap_end in _iter_field_gaps(field_bytes, self.known_characters):
            gap = field_bytes[gap_start:gap_end]
            decoding = self.decoding_by_gap.get(gap) or self._select_default_decoding(gap)
            for start, end in decoding.iter_codec_spans(gap):
                spans += (offset, gap_start + start, UTF_8), (gap_start + start, gap_start + end, decoding.codec)
                offset = gap_start + end
        spans.append((offset, len(field_bytes), UTF_8))
        return [
            (start, end, codec)
            for start, end, codec in spans
            if codec != self.primary_codec and not field_bytes[start:end].isascii()
        ]

    def _select_default_decoding(self, gap: bytes) -> GapDecoding:
        text = gap.decode(errors="replace")
        if "\ufffd" not in text and (self.primary_codec == UTF_8 or is_plausible_word(text)):
            return AS_UTF_8
        for decoding in self.default_decodings:
            if decoding == AS_UTF_8 or any(decoding.iter_codec_spans(gap)):
                return decoding
        return AS_UTF_8

    def _find_section(self, offset: int, document_size: int) -> tuple[Codec | None, int]:
        """Find the UTF-16 codec at `offset`, or return None outside UTF-16, and the offset at which that changes."""
        index = bisect_right(self.utf_16_sections, offset, key=lambda section: section[0].end)
        if index == len(self.utf_16_sections):
            return None, document_size
        (start, end), codec = self.utf_16_sections[index]
        return (codec, end) if start <= offset else (None, start)


def collapse_repeats(text: str) -> str:
    """Return `text` with each repeated character once. A repeat is valid UTF-8 whenever the first is."""
    return _REPEATED_CHARACTER.sub(r"\1", text)


def iter_gaps(data: bytes, known_characters: frozenset[str]) -> Iterator[Span]:
    for match in _NON_ASCII_FIELD.finditer(data):
        for start, end in _iter_field_gaps(match[0], known_characters):
            yield Span(match.start() + start, match.start() + end)


def _iter_field_gaps(field_bytes: bytes, known_characters: frozenset[str]) -> Iterator[tuple[int, int]]:
    gap_start = 0
    for run in UTF_8_RUN.finditer(field_bytes):
        start, end = run.span()
        log_odds = _compute_run_log_odds(run[0][:_MAX_SCORED_RUN_BYTES], known_characters)
        if (field_bytes[max(start - 1, 0) : start] + field_bytes[end : end + 1]).isascii():
            log_odds += _ASCII_NEIGHBORS_LOG_ODDS
        if log_odds < _MIN_UTF_8_LOG_ODDS:
            continue
        if not field_bytes[gap_start:start].isascii():
            yield gap_start, start
        gap_start = end
    if not field_bytes[gap_start:].isascii():
        yield gap_start, len(field_bytes)


@lru_cache(maxsize=1024)
def _compute_run_log_odds(run: bytes, known_characters: frozenset[str]) -> float:
    text = collapse_repeats(run.decode(errors="ignore"))
    trail_log_odds = _COMMON_TRAIL_BYTE_LOG_ODDS if is_plausible_word(text) else _RARE_TRAIL_BYTE_LOG_ODDS
    known_count = sum(map(known_characters.__contains__, text))
    return trail_log_odds * (len(text.encode()) - len(text)) + _KNOWN_CHARACTER_LOG_ODDS * known_count
