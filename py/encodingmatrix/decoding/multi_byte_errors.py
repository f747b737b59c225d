"""Counts the errors of a multi-byte decoder from masks, without decoding.

Under a wrong encoding up to half of the byte pairs are errors, so any per-error work would dominate the time to
build the encoding matrix.
"""

from functools import cache

from .byte_masks import ByteMasks, clear_bits, select_every_nth_bit
from .tables import MAPPED_PAIRS, Ranges

LEAD_RANGES: dict[str, Ranges] = {
    "gb18030": ((0x81, 0xFE),),
    "Big5": ((0x81, 0xFE),),
    "EUC-KR": ((0x81, 0xFE),),
    "EUC-JP": ((0x8E, 0x8F), (0xA1, 0xFE)),
    "Shift_JIS": ((0x81, 0x9F), (0xE0, 0xFC)),
}
# The high bytes that are complete characters.
_SINGLE_BYTE_RANGES: dict[str, Ranges] = {"gb18030": ((0x80, 0x80),), "Shift_JIS": ((0x80, 0x80), (0xA1, 0xDF))}
# The inclusive start and exclusive end of each of the two ranges of mapped four-byte sequences:
# https://encoding.spec.whatwg.org/#index-gb18030-ranges-code-point
_FOUR_BYTE_BOUNDS = (b"\x81\x30\x81\x30", b"\x84\x31\xa5\x30", b"\x90\x30\x81\x30", b"\xe3\x32\x9a\x36")


def count_chunk_errors(name: str, masks: ByteMasks) -> int:
    """Count the errors of the encoding `name` in the chunk of `masks`, which must start and end on boundaries."""
    prefixes = 0
    if name == "EUC-JP":
        # 8F is either the JIS X 0212 prefix or a trail. In both cases, a following byte from A1 to FE is a lead.
        prefixes = masks.mask_ranges(((0x8F, 0x8F),)) & masks.mask_ranges(((0xA1, 0xFE),)) >> 1
    leads = select_every_nth_bit(masks.mask_ranges(LEAD_RANGES[name]) ^ prefixes, 2)
    trails = leads << 1
    prefixes = clear_bits(prefixes, trails)
    single_bytes = masks.mask_ranges(_SINGLE_BYTE_RANGES.get(name, ()))
    invalid_bytes = clear_bits(masks.mask_at_least(0x80), leads | trails | prefixes | single_bytes)
    prefixed_leads = prefixes << 1
    mapped_count = _count_mapped_pairs(masks, name, leads ^ prefixed_leads)
    mapped_count += _count_mapped_pairs(masks, "JIS X 0212", prefixed_leads)
    error_count = invalid_bytes.bit_count() + leads.bit_count() - mapped_count
    return error_count - _count_excess_four_byte_errors(masks, leads) if name == "gb18030" else error_count


@cache
def _get_mapped_blocks(table_name: str) -> list[tuple[frozenset[int], Ranges, Ranges]]:
    """Return `(lead_bytes, lead_ranges, trail_ranges)` for each rectangular block of mapped pairs."""
    return [
        (frozenset(byte for first, last in leads for byte in range(first, last + 1)), leads, trails)
        for leads, trails in MAPPED_PAIRS[table_name]
    ]


def _count_mapped_pairs(masks: ByteMasks, table_name: str, leads: int) -> int:
    """Count the bytes in the mask `leads` that form a mapped pair with the next byte."""
    mapped_trails = 0
    for lead_bytes, lead_ranges, trail_ranges in _get_mapped_blocks(table_name) if leads else ():
        if not lead_bytes.isdisjoint(masks.present_bytes) and (block_leads := leads & masks.mask_ranges(lead_ranges)):
            mapped_trails |= block_leads << 1 & masks.mask_ranges(trail_ranges)
    return mapped_trails.bit_count()


def _count_excess_four_byte_errors(masks: ByteMasks, leads: int) -> int:
    """Compute the overcount from treating each four-byte sequence as two errors: 1 if it is unmapped, 2 if mapped."""
    leads_before_digit = leads & masks.mask_ranges(((0x30, 0x39),)) >> 1
    if not leads_before_digit & leads_before_digit >> 2:
        return 0
    starts = select_every_nth_bit(leads_before_digit | leads_before_digit << 1, 4) & leads_before_digit >> 2
    in_mapped_range = 0
    for bound in _FOUR_BYTE_BOUNDS:
        in_mapped_range ^= masks.mask_sequences_at_least(bound)
    return starts.bit_count() + (starts & in_mapped_range).bit_count()
