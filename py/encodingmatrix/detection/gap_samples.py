"""Sample a bounded number of gaps (see `mixed_encoding`) around the first UTF-8 decode errors, for scoring."""

from collections.abc import Iterator
from typing import NamedTuple

from ..decoding import BOM, Encoding, count_errors, iter_error_spans
from ..decoding.codec import UTF_8
from ..guessing.text_scoring import WORD
from ..lazy import compile_lazily
from .mixed_encoding import SEGMENT_DELIMITERS, iter_gaps

EXCERPT_BYTES = 160

_MAX_GAPS = 32
_MAX_WINDOWS = 64
_WINDOW_RADIUS_BYTES = 1600
_CONTEXT_BYTES = 24
# A space after a non-ASCII byte may have replaced 0xA0, so it does not end the word.
_NON_ASCII_WORD = compile_lazily(rb"(?<![0-9@-~])[0-9@-~]*+[\x80-\xff] ?(?:[0-9@-~]|[\x80-\xff] ?)*+")
# A sequence at the end of the text or before an ellipsis, where a length limit may have truncated it.
_FINAL_SEQUENCE = compile_lazily(rb"(?:[\xc2-\xf4][\x80-\xbf]{0,2})(?= *+(?:\Z|\.\.|&hellip|\[|\xe2\x80\xa6))")


class GapSample(NamedTuple):
    data: bytes
    words: bytes
    """An excerpt of the words in `data` that have non-ASCII bytes."""
    prefix: str
    """The UTF-8 text that precedes `words` within the same word."""
    suffix: str
    """The UTF-8 text that follows `words` within the same word."""
    is_valid: bool
    """Whether `data` is valid UTF-8."""
    is_truncated: bool


def sample_gaps(data: bytes, known_characters: frozenset[str]) -> list[GapSample]:
    """Return up to `_MAX_GAPS` distinct gaps that are invalid UTF-8, followed by up to as many that are valid."""
    valid_samples: dict[bytes, GapSample] = {}
    invalid_samples: dict[bytes, GapSample] = {}
    known_leads = {character.encode()[0] for character in known_characters}
    for window in _iter_error_windows(data):
        for start, end in iter_gaps(window, known_characters):
            gap = window[start:end]
            is_valid = not count_errors(gap, Encoding.UTF_8)
            samples = valid_samples if is_valid else invalid_samples
            if len(samples) < _MAX_GAPS and gap not in samples:
                samples[gap] = _build_sample(window, start, end, is_valid, known_leads)
        if len(invalid_samples) == _MAX_GAPS:
            break
    return [*invalid_samples.values(), *valid_samples.values()]


def _iter_error_windows(data: bytes) -> Iterator[bytes]:
    """Iterate over disjoint slices of `data` around its first UTF-8 decode errors."""
    offset = len(BOM) if data.startswith(BOM) else 0
    for _ in range(_MAX_WINDOWS):
        if not (error := next(iter_error_spans(data, Encoding.UTF_8, offset), None)):
            return
        min_start = max(error.start - _WINDOW_RADIUS_BYTES, offset)
        min_end = error.start + _WINDOW_RADIUS_BYTES
        start = offset if min_start == offset else _find_boundary(data, min_start, error.start)
        offset = _find_boundary(data, min_end, min_end + _WINDOW_RADIUS_BYTES) if min_end < len(data) else len(data)
        yield data[start:offset]


def _find_boundary(data: bytes, start: int, end: int) -> int:
    """Find the offset of the first segment delimiter in `data[start:end]`, or else of a character boundary."""
    offsets = (offset for delimiter in SEGMENT_DELIMITERS if (offset := data.find(delimiter, start, end)) >= 0)
    return min(offsets, default=start + UTF_8.find_split_offset(data[start:end], 0))


def _build_sample(window: bytes, start: int, end: int, is_valid: bool, known_leads: set[int]) -> GapSample:
    data = window[start:end]
    matches = list(_NON_ASCII_WORD.finditer(data))
    words = b" ".join(match[0] for match in matches)[:EXCERPT_BYTES]
    prefix = suffix = ""
    if matches[0].start() == 0:
        preceding_text = window[max(start - _CONTEXT_BYTES, 0) : start].decode(errors="ignore")
        prefix = _get_leading_word(preceding_text[::-1])[::-1]
    if matches[-1].end() == len(data) and len(words) < EXCERPT_BYTES:
        suffix = _get_leading_word(window[end : end + _CONTEXT_BYTES].decode(errors="ignore"))
    final = _FINAL_SEQUENCE.search(data + suffix.encode())
    is_truncated = bool(final and final[0][0] in known_leads and count_errors(final[0], Encoding.UTF_8))
    return GapSample(data, words, prefix, suffix, is_valid, is_truncated)


def _get_leading_word(text: str) -> str:
    return match[0] if (match := WORD.match(text)) else ""
