"""Finds the encodings under which a browser's tokens differ from those of the byte view.

Under the 36 ASCII-compatible encodings there are only two possible causes: the first "]" of a CDATA terminator is a
trail byte, or decoding changes which tag names in SVG or MathML are equal. If neither is possible, the document is not
tokenized again.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from ..decoding import (
    ASCII_BYTES,
    ASCII_COMPATIBLE,
    ASCII_TRAIL_ENCODINGS,
    HIGH_BYTES,
    ISO_2022_JP_CONTROLS,
    UTF_16,
    Encoding,
    count_errors,
    get_decoder,
    is_trail_byte,
    sniff_bom,
)
from ..markup import CODE_ELEMENTS, MAX_COMPARED_NAMES, TokenIndex, compute_step_budget, fold_name
from ..span import Span
from .active_content import iter_hidden_active_content
from .budget import BudgetExhaustedError, take_first
from .divergence import build_difference, find_first_mismatch, find_first_mismatch_by_segment
from .iso_2022_jp import Iso2022JpComparison
from .results import Difference, Sighting
from .scripts import ScriptComparison, compare_scripts
from .views import CDATA_END_AFTER_HIGH_BYTE, Iso2022JpView, TokenView, TokenViewCache, build_token_view

# The encoding groups that may differ divide the step budget of one pass among them, subject to these minimums.
_MIN_GROUP_STEP_BUDGET = 10_000
_MIN_BUDGET_DIVISOR = 4

_NAME_TERMINATORS = b"\t\n\f\r />"
# NUL is included because in a name it becomes U+FFFD, as an invalid byte does.
_NON_ASCII_TO_X = bytes.maketrans(b"\0" + HIGH_BYTES, b"x" * (1 + len(HIGH_BYTES)))
_ASCII_NAME_BYTES = ASCII_BYTES.translate(None, b"\0<" + _NAME_TERMINATORS)

_CDATA_END_REASON = (
    "A lead byte takes the first “]” of “]]>” as its second half, so the CDATA section does not end there."
)
_NAME_EQUALITY_REASON = (
    "Decoding changes which tag names are equal, so an end tag in SVG or MathML closes other elements."
)
_REASON_BY_ENCODING = {
    **dict.fromkeys(
        UTF_16, "Every two bytes are one character, so the bytes “<” and “>” are not syntax by themselves."
    ),
    Encoding.REPLACEMENT: "The whole page becomes one replacement character.",
}


class StructureComparison(NamedTuple):
    """The result for one or more encodings. `unknown` lists those for which the step budget was exhausted."""

    differences: tuple[Difference, ...] = ()
    unknown: tuple[Encoding, ...] = ()
    disguised_names: tuple[Sighting, ...] = ()


class StructureComparator:
    """Compares the byte view of one document with its view under each encoding, lazily and with caching.

    `get_encoding_groups` returns the groups of encodings that give equal text. It is expensive, so it is called only
    if an ASCII-compatible encoding may change the tokens.
    """

    def __init__(
        self, token_index: TokenIndex, get_encoding_groups: Callable[[], Sequence[tuple[Encoding, ...]]]
    ) -> None:
        self.views = TokenViewCache(token_index)
        self.get_encoding_groups = get_encoding_groups
        self._comparisons: dict[Encoding, StructureComparison] = {}

    @cached_property
    def ascii_compatible_comparison(self) -> StructureComparison:
        """The combined result for the 36 ASCII-compatible encodings."""
        if not self._may_differ:
            return StructureComparison()
        return _compare_ascii_compatible(self.views.byte_view, self._iter_ascii_compatible_groups)

    @cached_property
    def script_comparison(self) -> ScriptComparison:
        return compare_scripts(self.views.byte_view.token_index)

    def compare_encoding(self, encoding: Encoding) -> StructureComparison:
        """Return the result for `encoding`, which must be in `ASCII_INCOMPATIBLE`."""
        if encoding not in self._comparisons:
            try:
                self._comparisons[encoding] = self._compare_ascii_incompatible(encoding)
            except BudgetExhaustedError:
                self._comparisons[encoding] = StructureComparison(unknown=(encoding,))
        return self._comparisons[encoding]

    @cached_property
    def _may_differ(self) -> bool:
        """A prefilter: whether a high byte precedes "]]>" or occurs in what could be the name of a start tag."""
        data = self.views.data
        if data.isascii():
            return False
        return bool(CDATA_END_AFTER_HIGH_BYTE.search(data)) or b"<x" in data.translate(
            _NON_ASCII_TO_X, _ASCII_NAME_BYTES
        )

    def _iter_ascii_compatible_groups(self) -> Iterable[tuple[Encoding, ...]]:
        groups = self.get_encoding_groups()
        return filter(None, (tuple(member for member in group if member in ASCII_COMPATIBLE) for group in groups))

    def _compare_ascii_incompatible(self, encoding: Encoding) -> StructureComparison:
        data, byte_view = self.views.data, self.views.byte_view
        if encoding is Encoding.ISO_2022_JP and not any(byte in data for byte in ISO_2022_JP_CONTROLS):
            # Without its control bytes, ISO-2022-JP is ASCII-compatible.
            if not self._may_differ:
                return StructureComparison()
            return _compare_ascii_compatible(byte_view, lambda: [(encoding,)])
        view = self.views.get_view(encoding)
        if isinstance(view, Iso2022JpView):
            comparison = Iso2022JpComparison(byte_view, view)
            difference = comparison.find_difference()
            disguised_names, _ = take_first(comparison.iter_disguised_names())
            unknown = () if comparison.is_complete and not view.token_index.is_budget_exhausted else (encoding,)
            return StructureComparison((difference,) if difference else (), unknown, disguised_names)
        if (offset := find_first_mismatch(byte_view, view)) is None:
            return StructureComparison()
        code_unit_start = offset & ~1
        cause = Span(code_unit_start, min(code_unit_start + 2, len(data)))
        difference = build_difference((byte_view, view), (encoding,), offset, cause, _REASON_BY_ENCODING[encoding])
        active_content, has_more = take_first(iter_hidden_active_content(byte_view, view, compute_step_budget(data)))
        if active_content:
            difference = replace(difference, only_in_browser=active_content, more_sightings=has_more, hides_markup=True)
            return StructureComparison((difference,))
        difference = replace(difference, honest=not has_more and _is_benign_utf_16(data, difference))
        return StructureComparison((difference,))


def _compare_ascii_compatible(
    byte_view: TokenView, get_groups: Callable[[], Iterable[tuple[Encoding, ...]]]
) -> StructureComparison:
    """Compare `byte_view` with each group from `get_groups` that has a possible cause of a difference."""
    data, token_index = byte_view.data, byte_view.token_index
    cdata_ends = _find_cdata_ends_after_high_bytes(token_index)
    if not cdata_ends and not token_index.compared_names and not token_index.is_budget_exhausted:
        return StructureComparison()
    groups = list(get_groups())
    causes = {
        group: (_find_consumed_cdata_end(data, group[0], cdata_ends), _find_changed_name(token_index, group[0]))
        for group in groups
    }
    candidates = [group for group in groups if any(causes[group])]
    total_budget = 0 if token_index.is_budget_exhausted else compute_step_budget(data)
    step_budget = max(total_budget // max(len(candidates), _MIN_BUDGET_DIVISOR), _MIN_GROUP_STEP_BUDGET)
    differences: dict[object, Difference] = {}
    unknown_groups = dict.fromkeys(groups if token_index.is_budget_exhausted else ())
    for group in candidates:
        try:
            difference = _find_group_difference(byte_view, group, step_budget, *causes[group])
        except BudgetExhaustedError:
            unknown_groups[group] = None
            continue
        if difference:
            # Groups that differ from the byte view in the same way share one record.
            key = difference.offset, difference.cause, tuple(token.span for token in difference.in_browser)
            existing = differences.get(key)
            differences[key] = replace(existing, encodings=existing.encodings + group) if existing else difference
            unknown_groups.pop(group, None)
    return StructureComparison(tuple(differences.values()), tuple(chain.from_iterable(unknown_groups)))


def _find_group_difference(
    byte_view: TokenView,
    encodings: tuple[Encoding, ...],
    step_budget: int,
    consumed_cdata_end: Span | None,
    changed_name: Span | None,
) -> Difference | None:
    """Return the first difference under `encodings`, attributed to `consumed_cdata_end` or `changed_name`, or None."""
    view = build_token_view(byte_view.data, encodings[0], step_budget)
    if (offset := find_first_mismatch_by_segment(byte_view, view, step_budget)) is None:
        return None
    if consumed_cdata_end and (consumed_cdata_end.start < offset or not changed_name):
        return build_difference((byte_view, view), encodings, offset, consumed_cdata_end, _CDATA_END_REASON)
    assert changed_name
    return build_difference((byte_view, view), encodings, offset, changed_name, _NAME_EQUALITY_REASON)


def _find_cdata_ends_after_high_bytes(token_index: TokenIndex) -> list[int]:
    """Find the offset of each CDATA terminator that follows a high byte.

    This extends `token_index` to the end, which makes its `compared_names` and `is_budget_exhausted` final.
    """
    sections = chain.from_iterable(token_index.find_segments("cdata", parent) for parent in ("", *CODE_ELEMENTS))
    offsets = (section.end - len(b"]]>") for section in sections)
    return sorted(offset for offset in offsets if CDATA_END_AFTER_HIGH_BYTE.match(token_index.data, offset))


def _find_consumed_cdata_end(data: bytes, encoding: Encoding, cdata_ends: list[int]) -> Span | None:
    """Find the span of the first character in `encoding` whose trail byte is at one of `cdata_ends`, or return None."""
    offsets = cdata_ends if encoding in ASCII_TRAIL_ENCODINGS else ()
    return next((Span(offset - 1, offset + 1) for offset in offsets if is_trail_byte(data, encoding, offset)), None)


def _find_changed_name(token_index: TokenIndex, encoding: Encoding) -> Span | None:
    """Return the first compared name whose equality with earlier names changes when decoded as `encoding`, or None.

    If `compared_names` overflowed, its last name is conservatively treated as changed.
    """
    decode = get_decoder(encoding).decode
    first_index_by_bytes: dict[bytes, int] = {}
    first_index_by_text: dict[str, int] = {}
    for index, (name, span) in enumerate(token_index.compared_names.items()):
        first_equal_as_bytes = first_index_by_bytes.setdefault(name.lower(), index)
        first_equal_as_text = first_index_by_text.setdefault(fold_name(decode(name + b">")), index)
        if first_equal_as_text != first_equal_as_bytes or index == MAX_COMPARED_NAMES:
            return span
    return None


def _is_benign_utf_16(data: bytes, difference: Difference) -> bool:
    """Check whether `data` is an ordinary UTF-16 page. ASCII markup is often valid UTF-16, but then has no tags."""
    (encoding,), bom = difference.encodings, sniff_bom(data)
    is_plausible = difference.only_in_browser or not difference.only_as_bytes or (bom and bom[0] is encoding)
    return bool(is_plausible) and not count_errors(data, encoding)
