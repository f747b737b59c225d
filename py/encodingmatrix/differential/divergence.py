"""Finds the first offset at which two token views of a document differ, and the markup that only one contains."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

from ..decoding import Encoding
from ..markup import RawToken, TokenIndex, compute_step_budget
from ..span import Span
from .budget import MAX_LISTED, BudgetExhaustedError, Item, limit_steps
from .results import Difference, SeenToken, Sighting
from .views import TokenView

MAX_NAME_LENGTH = 60

_MAX_DISPLAYED_TOKENS = 6
_MAX_DISPLAYED_ATTRIBUTES = 12
_MAX_DISPLAYED_UNITS = 96
_MAX_CAUSE_BYTES = 16
# The list of unmatched markup only illustrates a difference that is already established, so its budget is small.
_UNMATCHED_MARKUP_STEP_BUDGET = 5_000
# The relative costs of the operations that share a step budget.
_STEPS_PER_SEGMENT = 8
_STEPS_PER_SIGHTING = 3
_BOUNDARIES_PER_STEP = 4


class UnmatchedMarkup(NamedTuple):
    """The first `MAX_LISTED` elements and attributes that only the byte view has, and that only the browser has."""

    as_bytes: tuple[Sighting, ...] = ()
    in_browser: tuple[Sighting, ...] = ()
    is_truncated: bool = False


def find_first_mismatch(
    byte_view: TokenView,
    decoded_view: TokenView,
    start: int = 0,
    *,
    ignore_escapes: bool = False,
    step_budget: int | None = None,
) -> int | None:
    """Find the first byte offset from `start` at which token kinds, token spans or name spans differ, or return None.

    With `ignore_escapes`, an ISO-2022-JP escape between two tokens may belong to either of them.
    """
    streams = (_iter_boundaries(view, start, ignore_escapes) for view in (byte_view, decoded_view))
    for pair in limit_steps(zip_longest(*streams), step_budget or compute_step_budget(byte_view.data)):
        if pair[0] != pair[1]:
            return min(int(boundary[0]) for boundary in pair if boundary)
    return None


def _iter_boundaries(view: TokenView, start: int, ignore_escapes: bool) -> Iterator[tuple[int, str]]:
    """Generate `(byte_offset, label)` for the start and end of every token and name, in order."""
    get_end_offset = view.get_end_offset if ignore_escapes else view.get_byte_offset
    for token in view.token_index.iter_raw_tokens(view.get_unit_index(start)):
        if token.kind != "text" or not ignore_escapes:
            yield view.get_byte_offset(token.start) if token.start or ignore_escapes else 0, token.kind
            for name_start, name_end in view.token_index.iter_name_spans(token):
                yield view.get_byte_offset(name_start), "name"
                yield get_end_offset(name_end), "name end"
            yield get_end_offset(token.end), "token end"


def find_first_mismatch_by_segment(byte_view: TokenView, decoded_view: TokenView, step_budget: int) -> int | None:
    """Return `find_first_mismatch`, skipping equal leading segments. `decoded_view` must have one unit per byte."""
    decoded_index = decoded_view.token_index
    segment_pairs = zip(byte_view.token_index.iter_segments(), decoded_index.iter_segments(), strict=False)
    segment_pairs_in_budget = limit_steps(segment_pairs, step_budget // _STEPS_PER_SEGMENT)
    start = next((segment.start for segment, decoded in segment_pairs_in_budget if segment != decoded), None)
    offset = None
    if start is not None and not decoded_index.is_budget_exhausted:
        offset = find_first_mismatch(byte_view, decoded_view, start, step_budget=_BOUNDARIES_PER_STEP * step_budget)
    # Both passes extend the index, so either can exhaust its budget.
    if decoded_index.is_budget_exhausted:
        raise BudgetExhaustedError
    return offset


def build_difference(
    views: tuple[TokenView, TokenView],
    encodings: tuple[Encoding, ...],
    offset: int,
    cause: Span,
    reason: str,
    unmatched: UnmatchedMarkup | None = None,
) -> Difference:
    """Build the `Difference` at `offset` between `views`, which are the byte view and the decoded view.

    `unmatched` defaults to all the unmatched markup from `offset` onwards.
    """
    byte_view, decoded_view = views
    unmatched = unmatched or find_unmatched_markup(views, offset, _UNMATCHED_MARKUP_STEP_BUDGET)
    return Difference(
        encodings=encodings,
        offset=offset,
        cause=cause,
        cause_hex=byte_view.data[cause.start : min(cause.end, cause.start + _MAX_CAUSE_BYTES)].hex(" ").upper(),
        reason=reason,
        as_bytes=_build_display_tokens(byte_view, offset),
        in_browser=_build_display_tokens(decoded_view, offset),
        only_as_bytes=unmatched.as_bytes,
        only_in_browser=unmatched.in_browser,
        more_sightings=unmatched.is_truncated,
        honest=False,
    )


def _build_display_tokens(view: TokenView, offset: int) -> tuple[SeenToken, ...]:
    """Build a few tokens of `view`, starting with the one that contains the byte before `offset`."""
    tokens = islice(view.token_index.iter_raw_tokens(view.get_unit_index(max(offset - 1, 0))), _MAX_DISPLAYED_TOKENS)
    return tuple(_build_display_token(view, token, view.get_unit_index(offset)) for token in tokens)


def _build_display_token(view: TokenView, token: RawToken, mismatch_unit: int) -> SeenToken:
    """Return `token` for display. The text of a long token is truncated to a window around `mismatch_unit`."""
    attributes = islice(view.token_index.iter_attributes(token), _MAX_DISPLAYED_ATTRIBUTES)
    is_near_start = mismatch_unit - token.start < _MAX_DISPLAYED_UNITS * 3 // 4
    start = view.find_character_start(token.start if is_near_start else mismatch_unit - _MAX_DISPLAYED_UNITS // 4)
    end = view.find_character_start(min(token.end, start + _MAX_DISPLAYED_UNITS))
    prefix = "…" if start > token.start else ""
    suffix = "…" if end < token.end else ""
    return SeenToken(
        token.kind,
        view.get_byte_span(token.start, token.end),
        view.token_index.get_name(token)[:MAX_NAME_LENGTH],
        tuple(attribute.name[:MAX_NAME_LENGTH] for attribute in attributes),
        prefix + view.decode_units(start, end) + suffix,
    )


def find_unmatched_markup(
    views: tuple[TokenView, TokenView],
    offset: int,
    step_budget: int,
    should_include: Callable[[TokenView, Sighting], bool] = lambda *_: True,
) -> UnmatchedMarkup:
    """Find the elements and attributes from `offset` that one of `views` has and the other lacks at that offset."""
    sightings_by_view: dict[TokenView, list[Sighting]] = {view: [] for view in views}
    is_truncated = False
    candidates = limit_steps(_iter_unmatched_markup(views, offset, step_budget), step_budget // _STEPS_PER_SIGHTING)
    try:
        for view, sighting in candidates:
            if len(sightings_by_view[view]) <= MAX_LISTED and should_include(view, sighting):
                sightings_by_view[view].append(sighting)
                is_truncated = is_truncated or len(sightings_by_view[view]) > MAX_LISTED
                # Stop early only when every view that can have tags has at least one example.
                if is_truncated and all(
                    sightings or b"<" not in listed_view.token_index.data
                    for listed_view, sightings in sightings_by_view.items()
                ):
                    break
    except BudgetExhaustedError:
        is_truncated = True
    as_bytes, in_browser = (tuple(sightings_by_view[view][:MAX_LISTED]) for view in views)
    return UnmatchedMarkup(as_bytes, in_browser, is_truncated)


def _iter_unmatched_markup(
    views: tuple[TokenView, TokenView], offset: int, step_budget: int
) -> Iterator[tuple[TokenView, Sighting]]:
    """Iterate over each unmatched element or attribute from `offset`, with the view that contains it."""
    byte_view, decoded_view = views
    for byte_tag, decoded_tag in _join_by_offset(*(_iter_start_tags(view, offset, step_budget) for view in views)):
        if not (byte_tag and decoded_tag):
            view, tag = (byte_view, byte_tag) if byte_tag else (decoded_view, decoded_tag)
            assert tag
            span = view.get_byte_span(tag.start, tag.end)
            yield view, Sighting(view.token_index.get_name(tag)[:MAX_NAME_LENGTH], None, span)
        elif (
            byte_view.token_index.data[byte_tag.start : byte_tag.end]
            != decoded_view.token_index.data[decoded_tag.start : decoded_tag.end]
        ):
            byte_names = _iter_attribute_names(byte_view, byte_tag, step_budget)
            decoded_names = _iter_attribute_names(decoded_view, decoded_tag, step_budget)
            for byte_name, decoded_name in _join_by_offset(byte_names, decoded_names):
                has_equal_spans = byte_name and decoded_name and byte_name[1] == decoded_name[1]
                if not has_equal_spans:
                    for view, tag, name in (byte_view, byte_tag, byte_name), (decoded_view, decoded_tag, decoded_name):
                        if name:
                            yield view, Sighting(view.token_index.get_name(tag)[:MAX_NAME_LENGTH], *name)


def _join_by_offset(
    left: Iterator[tuple[int, Item]], right: Iterator[tuple[int, Item]]
) -> Iterator[tuple[Item | None, Item | None]]:
    """Generate the full outer join of two `(offset, item)` streams that are sorted by offset."""
    sentinel = sys.maxsize, None
    (left_offset, left_item), (right_offset, right_item) = next(left, sentinel), next(right, sentinel)
    while (offset := min(left_offset, right_offset)) < sys.maxsize:
        yield left_item if left_offset == offset else None, right_item if right_offset == offset else None
        if left_offset == offset:
            left_offset, left_item = next(left, sentinel)
        if right_offset == offset:
            right_offset, right_item = next(right, sentinel)


def _iter_attribute_names(view: TokenView, tag: RawToken, step_budget: int) -> Iterator[tuple[int, tuple[str, Span]]]:
    """Generate `(byte_offset, (name, byte_span))` for each attribute of `tag`."""
    for name, unit_span, _ in limit_steps(view.token_index.iter_attributes(tag), step_budget):
        span = view.get_byte_span(*unit_span)
        yield span.start, (name[:MAX_NAME_LENGTH], span)


def _iter_start_tags(view: TokenView, offset: int, step_budget: int) -> Iterator[tuple[int, RawToken]]:
    """Generate `(byte_offset, tag)` for each start tag that ends at or after `offset`."""
    token_index, first_unit = view.token_index, view.get_unit_index(max(offset - 1, 0))
    tokens = limit_steps(iter_markup_tokens(token_index, token_index.iter_segments(first_unit)), step_budget)
    tags = (token for token in tokens if token.kind == "start" and token.end > first_unit)
    return ((view.get_byte_offset(tag.start), tag) for tag in tags)


def iter_markup_tokens(token_index: TokenIndex, segments: Iterable[RawToken]) -> Iterator[RawToken]:
    """Iterate over the tokens of `segments`, except for text."""
    return (token for segment in segments for token in token_index.tokenize_segment(segment) if token.kind != "text")
