"""Counts the decode errors of several decoders in one pass, so that they share the masks of each chunk."""

from collections.abc import Sequence
from typing import Protocol

from .base import CHUNK_BYTES, HIGH_BYTES, drop_ascii_segments
from .byte_masks import ByteMasks

# The bytes that can be followed by another byte of the same sequence, in any encoding. gb18030 uses the digits.
_NON_FINAL_BYTES = HIGH_BYTES + b"0123456789"
_LOOKBEHIND_BYTES = 4096


class MaskErrorCounter(Protocol):
    """A decoder that can count its errors from masks. Pure ASCII input must never be an error."""

    def find_truncated_tail(self, data: bytes) -> int:
        """Find the offset of a truncated final sequence that masks would miscount, or `len(data)`."""

    def find_boundary(self, data: bytes, offset: int, known_boundary: int = 0) -> int:
        """Find a boundary at or shortly before `offset`. `known_boundary` limits the backward search."""

    def count_chunk_errors(self, masks: ByteMasks) -> int:
        """Count the errors in the chunk of `masks`, which starts and ends on boundaries."""


def count_errors_in_one_pass(data: bytes, counters: Sequence[MaskErrorCounter]) -> list[int]:
    """Compute the number of decode errors in `data` for each of `counters`."""
    ends = [counter.find_truncated_tail(data) for counter in counters]
    error_counts = [int(end < len(data)) for end in ends]
    starts = [0] * len(counters)
    step = CHUNK_BYTES - 2 * _LOOKBEHIND_BYTES
    for limit in range(step, len(data) + step, step):
        # Prefer to end the chunk on a boundary that all decoders have in common. 0 means that there is none.
        window_start = limit - _LOOKBEHIND_BYTES
        common_length = len(data[window_start:limit].rstrip(_NON_FINAL_BYTES))
        masks_by_range: dict[tuple[int, int], ByteMasks | None] = {}
        for index, counter in enumerate(counters):
            start, end = starts[index], ends[index]
            if limit < end:
                end = window_start + common_length if common_length else counter.find_boundary(data, limit, start)
            if (start, end) not in masks_by_range:
                chunk = data[start:end]
                masks_by_range[start, end] = None if chunk.isascii() else ByteMasks(drop_ascii_segments(chunk))
            if masks := masks_by_range[start, end]:
                error_counts[index] += counter.count_chunk_errors(masks)
            starts[index] = end
    return error_counts
