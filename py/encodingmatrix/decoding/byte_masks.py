"""Bit-parallel predicates over the bytes of a chunk.

A mask is an integer in which bit n is the value of a predicate for byte n. One `&` then replaces a loop over the
chunk, and `mask << 1` selects the byte after each selected byte.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, reduce
from operator import xor

from .base import CHUNK_BYTES, find_present_bytes
from .tables import Ranges

_ALL_BYTES = bytes(range(256))


@cache
def _repeat_bit_pattern(pattern: int) -> int:
    """Return a mask that repeats the 8-bit `pattern` over the length of the largest chunk."""
    return int.from_bytes(bytes([pattern]) * (CHUNK_BYTES // 8 + 1), "little")


def clear_bits(mask: int, bits: int) -> int:
    """Return `mask & ~bits`. That expression is slow, because Python copies negative integers."""
    return mask ^ (mask & bits)


def iter_set_bits(mask: int) -> Iterator[int]:
    """Iterate over the indexes of the set bits of `mask` in ascending order."""
    for match in re.finditer(rb"[^\0]", mask.to_bytes(mask.bit_length() // 8 + 1, "little")):
        yield from (8 * match.start() + bit for bit in range(8) if match[0][0] >> bit & 1)


def select_every_nth_bit(runs: int, step: int) -> int:
    """Select the first bit of each run of set bits in `runs`, and every `step`th bit after it. `step` is 2 or 4."""
    starts = clear_bits(runs, runs << 1)
    selected = 0
    for phase in range(step):
        in_phase = _repeat_bit_pattern(sum(1 << bit for bit in range(phase, 8, step)))
        # Adding the first bit of a run carries through the entire run and clears it.
        selected |= clear_bits(runs, runs + (starts & in_phase)) & in_phase
    return selected


class ByteMasks:
    """Builds and caches the masks of one chunk."""

    def __init__(self, chunk: bytes) -> None:
        self.present_bytes = find_present_bytes(chunk, _ALL_BYTES)
        full_mask = (1 << len(chunk)) - 1
        planes = _compute_bit_planes(chunk)
        self._low_nibble_at_least = _compute_threshold_masks(planes[:4], full_mask)
        self._high_nibble_at_least = _compute_threshold_masks(planes[4:], full_mask)
        self._mask_by_threshold = {256: 0}
        self._mask_by_ranges: dict[Ranges, int] = {}
        self._thresholds = [*self.present_bytes, 256]

    def mask_at_least(self, threshold: int) -> int:
        """Return the mask of the bytes that are greater than or equal to `threshold`."""
        if threshold not in self._mask_by_threshold:
            high, low = divmod(threshold, 16)
            self._mask_by_threshold[threshold] = (
                self._high_nibble_at_least[high + 1] | self._high_nibble_at_least[high] & self._low_nibble_at_least[low]
            )
        return self._mask_by_threshold[threshold]

    def mask_ranges(self, ranges: Ranges) -> int:
        """Return the mask of the bytes in `ranges`, which are disjoint and inclusive."""
        if ranges not in self._mask_by_ranges:
            edges: set[int] = set()
            for first, last in ranges:
                # Round each edge up to the next byte value that is present. Equal edges cancel, which saves masks.
                edges ^= {bisect_left(self._thresholds, first)} ^ {bisect_left(self._thresholds, last + 1)}
            edge_masks = [self.mask_at_least(self._thresholds[edge]) for edge in edges]
            self._mask_by_ranges[ranges] = reduce(xor, edge_masks or [0])
        return self._mask_by_ranges[ranges]

    def mask_sequences_at_least(self, sequence: bytes) -> int:
        """Return the mask of the offsets at which `chunk[offset:] >= sequence` lexicographically."""
        mask = self.mask_at_least(sequence[-1])
        for byte in reversed(sequence[:-1]):
            mask = self.mask_at_least(byte + 1) | self.mask_at_least(byte) & mask >> 1
        return mask


def _compute_bit_planes(chunk: bytes) -> list[int]:
    """Compute one mask for each of the 8 bits of a byte, by transposing every 8 x 8 bit block of `chunk`."""
    rows = [int.from_bytes(chunk[row::8], "little") for row in range(8)]
    for distance, pattern in ((1, 0x55), (2, 0x33), (4, 0x0F)):
        for row in range(8):
            if not row & distance:
                delta = (rows[row] >> distance ^ rows[row + distance]) & _repeat_bit_pattern(pattern)
                rows[row + distance] ^= delta
                rows[row] ^= delta << distance
    return rows


def _compute_threshold_masks(planes: list[int], full_mask: int) -> list[int]:
    """Return, for each n from 0 to 16, the mask of the bytes whose nibble in the four `planes` is at least n."""
    masks = [full_mask]
    for plane in planes:
        masks = [plane | mask for mask in masks] + [plane & mask for mask in masks]
    return [*masks, 0]
