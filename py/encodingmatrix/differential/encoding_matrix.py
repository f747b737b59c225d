"""Builds the encoding matrix: the text and structure of one document under each of the 40 encodings."""

from collections.abc import Iterable
from functools import cache, partial

from ..decoding import (
    ASCII_COMPATIBLE,
    ASCII_INCOMPATIBLE,
    Encoding,
    count_all_errors,
    decode_span,
    group_equivalent_encodings,
)
from ..limits import require_document_bytes
from ..markup import TokenIndex
from .results import Matrix, Reading
from .sample_columns import choose_columns, count_non_ascii_spans, select_sample_view
from .structure import StructureComparator, StructureComparison


def matrix(data: bytes) -> Matrix:
    """Return the distinct decodings of `data`, and the encodings under which its markup or scripts differ."""
    data = require_document_bytes(data)
    return build_matrix(StructureComparator(TokenIndex(data), cache(partial(group_equivalent_encodings, data))))


def build_matrix(comparator: StructureComparator) -> Matrix:
    """Build the matrix of the document in `comparator`, reusing the comparisons that it has cached."""
    data = comparator.views.data
    error_counts = count_all_errors(data)
    comparisons = [comparator.ascii_compatible_comparison, *map(comparator.compare_encoding, ASCII_INCOMPATIBLE)]
    script_comparison = comparator.script_comparison
    view = select_sample_view(comparator.views)
    columns, span_count = choose_columns(view), count_non_ascii_spans(view)

    def build_row(encodings: tuple[Encoding, ...]) -> Reading:
        samples = tuple(decode_span(data, encodings[0], column.span) for column in columns)
        min_error_count = min(error_counts[encoding] for encoding in encodings)
        return Reading(encodings, min_error_count, samples[0] if samples else "", samples, max(span_count - 1, 0))

    differences = tuple(difference for comparison in comparisons for difference in comparison.differences)
    return Matrix(
        headline=_format_headline(comparator.ascii_compatible_comparison),
        readings=tuple(map(build_row, comparator.get_encoding_groups())),
        columns=columns,
        differing_spans=span_count,
        structure_differs=_merge_groups(difference.encodings for difference in differences),
        differences=differences,
        disguised_names=comparator.compare_encoding(Encoding.ISO_2022_JP).disguised_names,
        script_differs=_merge_groups(difference.encodings for difference in script_comparison.differences),
        script_differences=script_comparison.differences,
        script_differences_left_out=script_comparison.omitted_count,
        structure_unknown=_merge_groups(comparison.unknown for comparison in comparisons),
        script_unknown=script_comparison.unknown,
    )


def _format_headline(comparison: StructureComparison) -> str:
    differing_count = sum(len(difference.encodings) for difference in comparison.differences)
    unknown_count, total_count = len(comparison.unknown), len(ASCII_COMPATIBLE)
    if differing_count:
        suffix = f", and unknown in {unknown_count}" if unknown_count else ""
        return f"differs in {differing_count} of {total_count} encodings{suffix}"
    if unknown_count:
        return f"unknown in {unknown_count} of {total_count} encodings"
    return f"identical in all {total_count} encodings"


def _merge_groups(groups: Iterable[tuple[Encoding, ...]]) -> tuple[Encoding, ...]:
    """Return the union of `groups`, in the order of the standard."""
    members = set[Encoding]().union(*groups)
    return tuple(encoding for encoding in Encoding if encoding in members)
