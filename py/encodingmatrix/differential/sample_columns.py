"""Selects the spans that the matrix samples in every decoding, and counts the spans that depend on the encoding."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from ..decoding import ASCII_BYTES, HIGH_BYTES, ISO_2022_JP_ESCAPE, UTF_16, Encoding, sniff_bom
from ..lazy import compile_lazily
from ..markup import CODE_ELEMENTS, RawToken, TokenIndex
from ..span import Span
from .results import Column
from .views import TokenView, TokenViewCache

MAX_COLUMNS = 6
# The values of `Column.place`, in order of preference.
_CONTEXT_ORDER = ("title", "text", "attribute", "comment", "style", "script", "markup")
_MAX_PREFIX_UNITS = 20
_MAX_COLUMN_UNITS = 64
_MAX_SEGMENTS = 40
_MAX_ATTRIBUTES = 100
_SUFFICIENT_TEXT_COLUMNS = 12

_HIGH_BYTE = compile_lazily(rb"[\x80-\xff]")
_VISIBLE_BYTE = compile_lazily(rb"[!-\xff]")
_DELIMITERS = b'<>"'
# Maps each delimiter to "<" and each high byte to "x".
_BYTE_CLASSES = bytes.maketrans(_DELIMITERS + HIGH_BYTES, b"<" * len(_DELIMITERS) + b"x" * len(HIGH_BYTES))
_NON_DELIMITER_ASCII = ASCII_BYTES.translate(None, _DELIMITERS)
_UTF_16_TAG = compile_lazily(rb"<\0[a-zA-Z!?/]\0")


def select_sample_view(views: TokenViewCache) -> TokenView:
    """Select the view to choose columns from: the byte view, unless the data appears to be UTF-16 or ISO-2022-JP."""
    data = views.data
    if (bom := sniff_bom(data)) and bom[0] in UTF_16:
        return views.get_view(bom[0])
    if tag := _UTF_16_TAG.search(data, 0, 1024):
        return views.get_view(Encoding.UTF_16BE if tag.start() % 2 else Encoding.UTF_16LE)
    if data.isascii() and b"\x1b" in data and ISO_2022_JP_ESCAPE.search(data):
        return views.get_view(Encoding.ISO_2022_JP)
    return views.byte_view


def count_non_ascii_spans(view: TokenView) -> int:
    """Count the spans of `view`, delimited by angle brackets and double quotes, that contain a non-ASCII unit."""
    classes = view.token_index.data.translate(_BYTE_CLASSES, _NON_DELIMITER_ASCII)
    return classes.count(b"<x") + int(classes.startswith(b"x"))


def choose_columns(view: TokenView) -> tuple[Column, ...]:
    """Choose up to `MAX_COLUMNS` spans of the original bytes, preferring non-ASCII text that users see."""
    token_index, units = view.token_index, view.token_index.data
    bom = sniff_bom(view.data)
    start = view.get_unit_index(bom[1]) if bom else 0
    candidates = (
        _find_candidates(token_index, _HIGH_BYTE, start) or _find_candidates(token_index, _VISIBLE_BYTE, start)[:1]
    )
    if not candidates and units:
        candidates = [Column(Span(0, min(len(units), _MAX_COLUMN_UNITS)), "text")]
    columns = [
        Column(
            Span(view.get_byte_offset(candidate.span.start), view.get_end_offset(candidate.span.end)), candidate.place
        )
        for candidate in candidates
    ]
    return _select_discriminating_columns(columns, view.data)


def _select_discriminating_columns(columns: list[Column], data: bytes) -> tuple[Column, ...]:
    """Select up to `MAX_COLUMNS` distinct `columns` in their original order, preferring those with new high bytes.

    A column without a new byte value, such as a second lone no-break space, does not distinguish more decodings.
    """
    column_by_content: dict[bytes, Column] = {}
    for column in columns:
        column_by_content.setdefault(data[column.span.start : column.span.end], column)
    discriminating: list[Column] = []
    redundant: list[Column] = []
    unseen_bytes = HIGH_BYTES
    for content, column in column_by_content.items():
        remaining_bytes = unseen_bytes.translate(None, content)
        (discriminating if remaining_bytes != unseen_bytes or column is columns[0] else redundant).append(column)
        unseen_bytes = remaining_bytes
    return tuple(sorted([*discriminating, *redundant][:MAX_COLUMNS], key=columns.index))


def _find_candidates(token_index: TokenIndex, pattern: re.Pattern[bytes], start: int) -> list[Column]:
    """Find a column, in units, for each token that matches `pattern` after `start`, sorted by `_CONTEXT_ORDER`.

    Only the title and `_MAX_SEGMENTS` other segments are tokenized, regardless of the document's length.
    """
    titles = islice(token_index.find_segments("text", "title"), 1)
    candidates, text_count = [], 0
    for segment in chain(titles, islice(_iter_candidate_segments(token_index, pattern, start), _MAX_SEGMENTS)):
        for token in token_index.tokenize_segment(segment):
            if match := pattern.search(token_index.data, max(token.start, start), token.end):
                candidates.append(_build_column(token_index, token, match.start(), start))
                if candidates[-1].place == "text":
                    text_count += 1
        if text_count >= _SUFFICIENT_TEXT_COLUMNS:
            break
    return sorted(candidates, key=lambda column: _CONTEXT_ORDER.index(column.place))


def _iter_candidate_segments(token_index: TokenIndex, pattern: re.Pattern[bytes], start: int) -> Iterator[RawToken]:
    for segment in token_index.iter_segments(start):
        if pattern is not _HIGH_BYTE or not token_index.data[segment.start : segment.end].isascii():
            yield segment


def _build_column(token_index: TokenIndex, token: RawToken, match_start: int, min_start: int) -> Column:
    """Build a single-line column of `token` around the unit `match_start`, cut at spaces where possible."""
    units = token_index.data
    container_start, container_end, context = token.start, token.end, "markup"
    if token.kind in ("text", "cdata"):
        if token.parent not in ("noscript", "iframe", "noembed", "noframes"):
            context = token.parent if token.parent in ("title", *CODE_ELEMENTS) else "text"
    elif token.kind == "comment":
        context = "comment"
    else:
        value_spans = (span for _, _, span in islice(token_index.iter_attributes(token), _MAX_ATTRIBUTES))
        if value_span := next((span for span in value_spans if span.start <= match_start < span.end), None):
            (container_start, container_end), context = value_span, "attribute"
    start = max(container_start, min_start, units.rfind(b"\n", container_start, match_start) + 1)
    if start < (earliest_start := match_start - _MAX_PREFIX_UNITS):
        start = units.find(b" ", earliest_start, match_start) + 1 or earliest_start
    start = match_start - len(units[start:match_start].lstrip())
    end = min(container_end, start + _MAX_COLUMN_UNITS)
    if end < container_end:
        end = max(units.rfind(b" ", start + _MAX_COLUMN_UNITS // 2, end), 0) or end
    line = units[match_start:end].split(b"\n")[0]
    return Column(Span(start, match_start + len(line.rstrip())), context)
