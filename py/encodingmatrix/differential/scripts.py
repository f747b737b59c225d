"""Finds the backslashes and backticks in code that a decoder consumes as trail bytes or maps to other characters.

The HTML tokens are the same under such an encoding, but string literals in the code end at different offsets.
"""

import heapq
import re
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from ..decoding import ASCII_TRAIL_ENCODINGS, HIGH_BYTES, ISO_2022_JP_ESCAPE, Encoding, is_trail_byte
from ..lazy import compile_lazily
from ..markup import CODE_ELEMENTS, SPACE, RawToken, TokenIndex, compute_step_budget
from ..span import Span
from .budget import BudgetExhaustedError, limit_steps
from .divergence import MAX_NAME_LENGTH
from .results import ScriptDifference

MAX_SCRIPT_DIFFERENCES = 20

# One pattern for each character, because searching for a literal is several times faster than for a character class.
_AFTER_HIGH_BYTE_PATTERNS = [compile_lazily(rb"%s(?<=[\x81-\xfe].)" % character) for character in (rb"\\", b"`")]
_EVENT_HANDLER_PREFILTER = compile_lazily(rb"""on(?<=[%s"'/]on)""" % SPACE)
_BACKSLASH = compile_lazily(rb"\\")
_BACKSLASH_OR_BACKTICK = compile_lazily(rb"[\\`]")
# An ISO-2022-JP run that contains a character which its mode remaps. Group 1 marks Roman, which preserves the backtick.
_REMAPPING_RUN = compile_lazily(
    rb"\x1b(?:(\(J)(?=(?:[^\x1b\\]++|%(lone_esc)s)*+\\)|(?:\(I|\$[@B])(?=(?:[^\x1b\\`]++|%(lone_esc)s)*+[\\`]))"
    rb"(?:[^\x1b]++|%(lone_esc)s)*+" % {b"lone_esc": rb"(?!%s)\x1b" % ISO_2022_JP_ESCAPE.pattern}
)
_MAX_CACHED_RUN_BYTES = 16

# (encodings, start of the decoded character, offset of the backslash or backtick, element or handler name).
# A plain tuple is cheaper than a ScriptDifference, and most occurrences are only counted.
_Occurrence = tuple[tuple[Encoding, ...], int, int, str]


class ScriptComparison(NamedTuple):
    """`differences` has the first `MAX_SCRIPT_DIFFERENCES`, plus the first for each further encoding.

    `unknown` lists the encodings for which the step budget was exhausted.
    """

    differences: tuple[ScriptDifference, ...]
    omitted_count: int
    unknown: tuple[Encoding, ...]


def compare_scripts(token_index: TokenIndex) -> ScriptComparison:
    """Return the script differences of all encodings, in document order."""
    data = token_index.data
    differences: list[ScriptDifference] = []
    reported_encodings: set[Encoding] = set()
    omitted_count = 0
    occurrences = heapq.merge(_iter_trail_bytes(token_index), _iter_remapped_bytes(token_index), key=itemgetter(2))
    try:
        for encodings, start, offset, container in occurrences:
            if len(differences) < MAX_SCRIPT_DIFFERENCES or not reported_encodings.issuperset(encodings):
                reported_encodings.update(encodings)
                span = Span(start, offset + 1)
                differences.append(ScriptDifference(encodings, span, chr(data[offset]), container[:MAX_NAME_LENGTH]))
            else:
                omitted_count += 1
    except BudgetExhaustedError:
        unknown = (*ASCII_TRAIL_ENCODINGS, Encoding.ISO_2022_JP) if b"\x1b" in data else ASCII_TRAIL_ENCODINGS
        return ScriptComparison(tuple(differences), omitted_count, unknown)
    return ScriptComparison(tuple(differences), omitted_count, ())


def _iter_trail_bytes(token_index: TokenIndex) -> Iterator[_Occurrence]:
    """Iterate over each backslash or backtick in code that is a trail byte in some multi-byte encoding."""
    data, cursor, previous_offset = token_index.data, _CodeCursor(token_index), 0
    offsets = heapq.merge(*(map(re.Match.start, pattern.finditer(data)) for pattern in _AFTER_HIGH_BYTE_PATTERNS))
    for offset in limit_steps(offsets, compute_step_budget(data)):
        if container := cursor.get_container_name(offset):
            # The preceding run of high bytes starts on a character boundary in every decoder, so it is enough context.
            run = data[previous_offset + len(data[previous_offset:offset].rstrip(HIGH_BYTES)) : offset + 1]
            is_cacheable = len(run) <= _MAX_CACHED_RUN_BYTES
            find_encodings = _find_consuming_encodings if is_cacheable else _find_consuming_encodings.__wrapped__
            if encodings := find_encodings(run):
                yield encodings, offset - 1, offset, container
        previous_offset = offset


@lru_cache(maxsize=1024)
def _find_consuming_encodings(run: bytes) -> tuple[Encoding, ...]:
    """Find the encodings in which the last byte of `run` is a trail byte."""
    return tuple(encoding for encoding in ASCII_TRAIL_ENCODINGS if is_trail_byte(run, encoding, len(run) - 1))


def _iter_remapped_bytes(token_index: TokenIndex) -> Iterator[_Occurrence]:
    """Iterate over each backslash or backtick in code that a non-ASCII mode of ISO-2022-JP decodes differently."""
    data, cursor = token_index.data, _CodeCursor(token_index)
    offsets = (
        match.start()
        for run in (_REMAPPING_RUN.finditer(data) if b"\x1b" in data else ())
        for match in (_BACKSLASH if run[1] else _BACKSLASH_OR_BACKTICK).finditer(data, *run.span())
    )
    for offset in limit_steps(offsets, compute_step_budget(data)):
        if container := cursor.get_container_name(offset):
            yield (Encoding.ISO_2022_JP,), offset, offset, container


class _CodeCursor:
    """A forward-only cursor over the scripts, styles and event handlers of a document."""

    def __init__(self, token_index: TokenIndex) -> None:
        self._token_index = token_index
        self._segment_end = 0
        self._ranges: Iterator[tuple[int, int, str]] = iter(())
        self._current_range = 0, 0, ""

    def get_container_name(self, offset: int) -> str:
        """Get the name of the element or handler whose code contains `offset`, or "". Offsets must ascend."""
        if offset >= self._segment_end:
            segment = next(self._token_index.iter_segments(offset))
            self._segment_end, self._ranges = segment.end, _iter_code_ranges(self._token_index, segment)
        while self._current_range[1] <= offset:
            self._current_range = next(self._ranges, (0, self._segment_end, ""))
        start, _, name = self._current_range
        return name if start <= offset else ""


def _iter_code_ranges(token_index: TokenIndex, segment: RawToken) -> Iterator[tuple[int, int, str]]:
    """Generate `(start, end, name)` for each script, style or event handler in `segment`."""
    if segment.parent in CODE_ELEMENTS:
        yield segment.start, segment.end, segment.parent
    elif segment.kind == "tokens" and _may_contain_handler(token_index, segment):
        for token in token_index.tokenize_segment(segment):
            if token.kind == "start" and _may_contain_handler(token_index, token):
                attributes = limit_steps(token_index.iter_attributes(token), compute_step_budget(token_index.data))
                yield from ((*value_span, name) for name, _, value_span in attributes if name.startswith("on"))


def _may_contain_handler(token_index: TokenIndex, token: RawToken) -> bool:
    return bool(_EVENT_HANDLER_PREFILTER.search(token_index.data[token.start : token.end].lower()))
