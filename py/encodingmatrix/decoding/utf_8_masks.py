"""Locates the valid UTF-8 sequences in a chunk from masks.

Decoding would be slow on text in a legacy encoding, where nearly every non-ASCII letter is a UTF-8 error.
"""

from .byte_masks import ByteMasks, clear_bits
from .tables import Ranges

_TRAILS: Ranges = ((0x80, 0xBF),)
# For sequences of 2, 3 and 4 bytes, the valid pairs of (lead byte ranges, second byte ranges):
# https://encoding.spec.whatwg.org/#utf-8-decoder
_PREFIXES_BY_LENGTH: tuple[tuple[tuple[Ranges, Ranges], ...], ...] = (
    ((((0xC2, 0xDF),), _TRAILS),),
    ((((0xE0, 0xE0),), ((0xA0, 0xBF),)), (((0xED, 0xED),), ((0x80, 0x9F),)), (((0xE1, 0xEC), (0xEE, 0xEF)), _TRAILS)),
    ((((0xF0, 0xF0),), ((0x90, 0xBF),)), (((0xF4, 0xF4),), ((0x80, 0x8F),)), (((0xF1, 0xF3),), _TRAILS)),
)


class Utf8Masks:
    """The masks of the first bytes of valid multi-byte sequences. The chunk must start and end on boundaries."""

    def __init__(self, masks: ByteMasks) -> None:
        self._high_bytes = masks.mask_at_least(0x80)
        trails = masks.mask_ranges(_TRAILS)
        # The leads of each sequence length that have a valid second byte.
        leads_2, leads_3, leads_4 = (
            sum(masks.mask_ranges(leads) & masks.mask_ranges(second_bytes) >> 1 for leads, second_bytes in prefixes)
            for prefixes in _PREFIXES_BY_LENGTH
        )
        leads_with_third_byte = (leads_3 | leads_4) & trails >> 2
        self._starts_2 = leads_2
        self._starts_3 = leads_3 & leads_with_third_byte
        self._starts_4 = leads_4 & leads_with_third_byte & trails >> 3
        self._starts = self._starts_2 | self._starts_3 | self._starts_4
        # A truncated sequence is one error, including the trail bytes that it consumed.
        consumed_trail_count = (
            (leads_2 | leads_3 | leads_4).bit_count() + leads_with_third_byte.bit_count() + self._starts_4.bit_count()
        )
        self.error_count = self._high_bytes.bit_count() - consumed_trail_count - self._starts.bit_count()

    def mask_run_starts(self, min_length: int) -> int:
        """Return the starts of the runs of valid sequences that have `min_length` characters or ASCII on both sides."""
        long_runs = self._starts
        ends_in_ascii = clear_bits(self._starts, self._mask_predecessors(self._high_bytes))
        for _ in range(min_length - 1):
            long_runs = self._mask_predecessors(long_runs)
            ends_in_ascii |= self._mask_predecessors(ends_in_ascii)
        run_starts = clear_bits(self._starts, self._starts_2 << 2 | self._starts_3 << 3 | self._starts_4 << 4)
        return run_starts & (long_runs | clear_bits(ends_in_ascii, self._high_bytes << 1))

    def _mask_predecessors(self, offsets: int) -> int:
        """Return the starts of the valid sequences that end at an offset in the mask `offsets`."""
        return self._starts_2 & offsets >> 2 | self._starts_3 & offsets >> 3 | self._starts_4 & offsets >> 4
