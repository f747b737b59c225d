"""Distinguishes ordinary ISO-2022-JP text from escapes that hide markup, and finds the most severe difference.

Two-byte characters often contain the bytes of "<" and of quotes, so ordinary text also misleads a byte-oriented filter,
but only up to the next ">". That is benign unless the swallowed tag is active content. A crafted escape can split a
name, move a quote or open a comment, and so hide entire elements. An escape is misplaced if it is inside a markup
token, but outside the token's attribute values or content.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count

from ..decoding import Encoding, iter_error_spans
from ..markup import RawToken, TokenIndex, compute_step_budget
from ..span import Span
from .active_content import iter_hidden_active_content
from .budget import BudgetExhaustedError, limit_steps, take_first
from .divergence import (
    MAX_NAME_LENGTH,
    UnmatchedMarkup,
    build_difference,
    find_first_mismatch,
    find_unmatched_markup,
    iter_markup_tokens,
)
from .results import Difference, Sighting
from .views import Iso2022JpView, TokenView

_MODE_SWITCH_REASON = "An escape sequence vanishes, and the bytes after it can become other characters."
_SPLIT_TOKEN_REASON = (
    "An escape sequence vanishes from inside {}, which a filter that reads bytes therefore does not recognise."
)
_CONSUMED_QUOTE_REASON = "An escape sequence turns a closing quote into half of a Japanese character."
_SPURIOUS_TAG_REASON = (
    "Half of a Japanese character is the byte of “<”, which a filter takes for a tag that swallows the next markup."
)
_CONTROL_BYTES_REASON = (
    "Control bytes in tag names all become U+FFFD, so an end tag in SVG or MathML closes other elements."
)
_MAX_MISPLACED_ESCAPES = 1000
_MAX_ATTRIBUTES = 100


class Iso2022JpComparison:
    """Compares the byte view with the ISO-2022-JP view. `is_complete` becomes false if a pass exhausts its budget."""

    def __init__(self, byte_view: TokenView, decoded_view: Iso2022JpView) -> None:
        self._byte_view = byte_view
        self._decoded_view = decoded_view
        self._views = byte_view, decoded_view
        self._step_budget = compute_step_budget(decoded_view.data)
        self._disguised_active_content: tuple[Sighting, ...] = ()
        self.is_complete = True

    def find_difference(self) -> Difference | None:
        """Find the most severe difference: active content, other markup, a misplaced escape, an error, any other."""
        view = self._decoded_view
        first_offset = find_first_mismatch(*self._views)
        active_content, has_more = take_first(iter_hidden_active_content(*self._views, self._step_budget))
        if first_offset is None:
            self._disguised_active_content = active_content
        elif active_content:
            hidden = UnmatchedMarkup((), active_content, has_more)
            return replace(self._explain_hidden_markup(active_content[0].span.start, hidden), hides_markup=True)
        self.is_complete = not has_more
        if first_offset is None:
            return None
        hidden = find_unmatched_markup(self._views, 0, self._step_budget, self._is_hidden_markup)
        if hidden_offsets := [sighting.span.start for sighting in (*hidden.as_bytes, *hidden.in_browser)]:
            return replace(self._explain_hidden_markup(min(hidden_offsets), hidden), hides_markup=True)
        if hidden.is_truncated:
            # The result is incomplete regardless of the later passes, so they get only the minimum budget.
            self.is_complete = False
            self._step_budget = compute_step_budget(b"")
        if self._misplaced_escapes:
            escape, token = self._misplaced_escapes[0]
            reason = self._format_split_reason(token)
            return self._build_difference(view.get_byte_offset(token.start), escape, reason, UnmatchedMarkup())
        if error_span := next(iter_error_spans(view.data, Encoding.ISO_2022_JP), None):
            token_start = self._byte_view.token_index.get_raw_token_at(error_span.start).start
            if token_start > first_offset:
                cause = view.find_escape_before(error_span.end) or error_span
                return self._build_difference(token_start, cause, _MODE_SWITCH_REASON)
        # Every escape next to a tag is a difference, but one that moves a tag boundary is more informative.
        moved_tag_offset = None
        with suppress(BudgetExhaustedError):
            moved_tag_offset = find_first_mismatch(*self._views, ignore_escapes=True, step_budget=self._step_budget)
        offset = first_offset if moved_tag_offset is None else moved_tag_offset
        cause = (
            view.find_escape_before(offset + 1)
            or view.find_escape_before(offset + len(b"<\x1b(B"))
            or Span(offset, offset + 1)
        )
        unmatched = UnmatchedMarkup() if moved_tag_offset is None else None
        difference = self._build_difference(offset, cause, _MODE_SWITCH_REASON, unmatched)
        return replace(difference, offset=first_offset, honest=not error_span and self.is_complete)

    def iter_disguised_names(self) -> Iterator[Sighting]:
        """Iterate over the markup that an escape disguises without moving it. Call `find_difference` first."""
        yield from self._disguised_active_content
        active_keys = {(sighting.element, sighting.attribute) for sighting in self._disguised_active_content}
        yield from (name for name in self._iter_split_names() if (name.element, name.attribute) not in active_keys)

    def _iter_split_names(self) -> Iterator[Sighting]:
        """Iterate over the ASCII tag and attribute names that contain an escape."""
        view, token_index = self._decoded_view, self._decoded_view.token_index
        for tag in dict.fromkeys(token for _, token in self._misplaced_escapes if token.kind == "start"):
            for index, (start, end) in enumerate(limit_steps(token_index.iter_name_spans(tag), self._step_budget)):
                span = Span(view.get_byte_offset(start), view.get_byte_offset(end))
                if span.end - span.start > end - start and (name := token_index.data[start:end]).isascii():
                    attribute = name[:MAX_NAME_LENGTH].lower().decode() if index else None
                    yield Sighting(token_index.get_name(tag)[:MAX_NAME_LENGTH], attribute, span)

    def _build_difference(
        self, offset: int, cause: Span, reason: str, unmatched: UnmatchedMarkup | None = None
    ) -> Difference:
        return build_difference(self._views, (Encoding.ISO_2022_JP,), offset, cause, reason, unmatched)

    def _explain_hidden_markup(self, hidden_offset: int, hidden: UnmatchedMarkup) -> Difference:
        """Return the difference that hides the element or attribute at `hidden_offset`."""
        view = self._decoded_view
        start = min(_find_token_start(token_view, hidden_offset) for token_view in self._views)
        offset = hidden_offset
        with suppress(BudgetExhaustedError):
            offset = min(find_first_mismatch(*self._views, start, ignore_escapes=True) or hidden_offset, hidden_offset)
        # A token that ends at `start` also counts, because a start tag determines whether raw text follows it.
        for misplaced_escape, token in self._misplaced_escapes:
            if start <= view.get_byte_offset(token.end):
                if (token_start := view.get_byte_offset(token.start)) > hidden_offset:
                    break
                reason = self._format_split_reason(token)
                return self._build_difference(min(offset, token_start), misplaced_escape, reason, hidden)
        if not (escape := view.find_escape_before(offset + 1)):
            return self._build_difference(offset, Span(offset, offset + 1), _CONTROL_BYTES_REASON, hidden)
        is_quote_consumed = (
            view.is_in_two_byte_mode(escape.end)
            and view.token_index.get_raw_token_at(view.get_unit_index(escape.end)).kind == "start"
        )
        reason = _CONSUMED_QUOTE_REASON if is_quote_consumed else _MODE_SWITCH_REASON
        byte_token = self._byte_view.token_index.get_raw_token_at(offset)
        if byte_token.kind == "start" and view.is_in_two_byte_mode(byte_token.start):
            reason = _SPURIOUS_TAG_REASON
        return self._build_difference(offset, escape, reason, hidden)

    def _format_split_reason(self, token: RawToken) -> str:
        name = self._decoded_view.token_index.get_name(token)[:MAX_NAME_LENGTH]
        descriptions = {
            "start": f"the tag <{name}>",
            "end": f"the end tag </{name}>",
            "comment": "a comment’s delimiter",
        }
        return _SPLIT_TOKEN_REASON.format(descriptions.get(token.kind, "markup"))

    def _is_hidden_markup(self, view: TokenView, sighting: Sighting) -> bool:
        """Check whether ordinary Japanese text cannot explain `sighting`, which only `view` contains.

        Ordinary text can give the byte view a spurious tag that absorbs the next tag, or end an attribute value early.
        """
        start, byte_index = sighting.span.start, self._byte_view.token_index
        if view is self._byte_view:
            return sighting.attribute is None and not self._decoded_view.is_in_two_byte_mode(start)
        token = byte_index.get_raw_token_at(start)
        if sighting.attribute is not None:
            return _is_in_quoted_value(byte_index, token, start)
        is_spurious_token = self._decoded_view.is_in_two_byte_mode(token.start)
        return not is_spurious_token or byte_index.data.find(b">", start, token.end - 1) >= 0

    @cached_property
    def _misplaced_escapes(self) -> tuple[tuple[Span, RawToken], ...]:
        """The first misplaced escape of each token that has one, with the token."""
        markup_tokens = iter_markup_tokens(self._decoded_view.token_index, self._iter_segments_with_escapes())
        pairs = ((self._find_misplaced_escape(token), token) for token in limit_steps(markup_tokens, self._step_budget))
        misplaced, has_more = take_first(((escape, token) for escape, token in pairs if escape), _MAX_MISPLACED_ESCAPES)
        if has_more:
            self.is_complete = False
        return misplaced

    def _iter_segments_with_escapes(self) -> Iterator[RawToken]:
        escape_units = self._decoded_view.escape_units
        return (
            segment
            for segment in self._decoded_view.token_index.iter_segments()
            if bisect_right(escape_units, segment.start) < bisect_left(escape_units, segment.end)
        )

    def _find_misplaced_escape(self, token: RawToken) -> Span | None:
        """Find the span of the first escape in `token` that is outside its text ranges, or return None."""
        escape_units = self._decoded_view.escape_units
        text_ranges = _iter_text_ranges(self._decoded_view.token_index, token)
        index = bisect_right(escape_units, token.start)
        for _ in limit_steps(count(), self._step_budget):
            if index == len(escape_units) or escape_units[index] >= token.end:
                break
            start, end = next(text_ranges)
            if escape_units[index] < start:
                return self._decoded_view.get_escape_span(index)
            index = bisect_right(escape_units, end, index)
        return None


def _find_token_start(view: TokenView, offset: int) -> int:
    """Find the byte offset at which the token of `view` that contains the byte `offset` starts."""
    return view.get_byte_offset(view.token_index.get_raw_token_at(view.get_unit_index(offset)).start)


def _is_in_quoted_value(token_index: TokenIndex, tag: RawToken, offset: int) -> bool:
    value_spans = (span for _, _, span in limit_steps(token_index.iter_attributes(tag), _MAX_ATTRIBUTES))
    span = next((span for span in value_spans if span.end > offset), None)
    return span is not None and span.start <= offset and token_index.data[span.start - 1] in b"\"'"


def _iter_text_ranges(token_index: TokenIndex, token: RawToken) -> Iterator[tuple[int, int]]:
    """Iterate over the inclusive unit ranges of `token` that may contain text, then a sentinel range at its end."""
    if token.kind == "cdata":
        yield token.start + len("<![CDATA["), token.end - len("]]>")
    elif token.kind == "comment":
        opener, closer = ("<!--", "-->") if token_index.data.startswith(b"<!--", token.start) else ("<!", ">")
        yield token.start + len(opener), token.end - len(closer)
    for _, name_span, value_span in token_index.iter_attributes(token):
        if value_span.end > name_span.end:
            yield value_span
    yield token.end, token.end
