"""Groups the encodings that decode a document to the same text.

The method is partition refinement. Cheap tests split the groups first, so that few encodings need a full decode.
"""

import re
from codecs import charmap_decode
from collections.abc import Callable, Hashable, Iterator
from functools import cache, partial

from ..lazy import compile_lazily
from .base import ASCII_BYTES, CHUNK_BYTES, find_present_bytes
from .decoders import get_decoder
from .encodings import ASCII_COMPATIBLE, SINGLE_BYTE, Encoding
from .iso_2022_jp import ISO_2022_JP_CONTROLS
from .single_byte import get_single_byte_table

_Group = list[Encoding]

_GB_ENCODINGS = (Encoding.GBK, Encoding.GB18030)
_NON_SINGLE_BYTE_GROUPS = (
    _GB_ENCODINGS,
    *((encoding,) for encoding in Encoding if encoding not in (*SINGLE_BYTE, *_GB_ENCODINGS)),
)
# In every decoder, the first _PROBE_CHARACTERS characters of a probe do not depend on the bytes after the probe.
_PROBE_CHARACTERS = 16
_PROBE_BYTES = 128
_MAX_PROBES = 12
# An anchor is a byte that no ASCII-compatible decoder consumes as a trail byte or produces from other bytes.
# If two such decoders give equal text for the document, they also give equal text from any anchor onwards.
_ANCHOR = rb"[\0-/:-?]"
_UP_TO_LAST_ANCHOR = compile_lazily(rb".*%s" % _ANCHOR, re.DOTALL)
_LONG_ASCII_RUN = compile_lazily(rb"%s[\0-\x7f]{32,}(?=%s)" % (_ANCHOR, _ANCHOR))


def group_equivalent_encodings(data: bytes) -> list[tuple[Encoding, ...]]:
    """Group all 40 encodings by the text that they decode `data` to, in the order of the standard."""
    high_bytes = find_present_bytes(data)
    has_controls = any(byte in data for byte in ISO_2022_JP_CONTROLS)
    # If none of its three control bytes occurs, ISO-2022-JP behaves as a single-byte encoding.
    extra_single_byte = () if has_controls else (Encoding.ISO_2022_JP,)
    ascii_compatible = {*ASCII_COMPATIBLE, *extra_single_byte}

    def is_single_byte(encoding: Encoding) -> bool:
        return encoding in SINGLE_BYTE or encoding in extra_single_byte

    def compute_equivalence_key(encoding: Encoding) -> Hashable:
        """Compute a key that is equal only for equivalent encodings. For single-byte encodings the converse holds."""
        if is_single_byte(encoding) or (not high_bytes and encoding in ascii_compatible):
            return get_decoder(encoding).decode(high_bytes)
        return id(get_decoder(encoding))

    def are_all_single_byte(group: _Group) -> bool:
        return all(map(is_single_byte, group))

    def needs_anchored_test(group: _Group) -> bool:
        return ascii_compatible.issuperset(group) and not are_all_single_byte(group)

    # Only one representative of each set of known equivalents takes part in the refinement.
    equivalents = {group[0]: group for group in _refine_groups([list(Encoding)], compute_equivalence_key)}
    # Only ASCII-compatible encodings preserve the control bytes, so if one occurs no other encoding can equal them.
    groups = _refine_groups([list(equivalents)], lambda encoding: has_controls and encoding in ascii_compatible)
    groups = _refine_groups(groups, partial(_decode_probe, data, 0))
    for start in _iter_probe_offsets(data, high_bytes):
        groups = _refine_groups(groups, partial(_decode_probe, data, start), needs_anchored_test)
    get_condensed_data = cache(lambda: _LONG_ASCII_RUN.sub(b"", data))
    groups = _refine_groups(
        groups, lambda encoding: _hash_ascii_compatible_text(get_condensed_data(), encoding), needs_anchored_test
    )
    groups = _refine_groups(groups, partial(_hash_text, data), lambda group: not ascii_compatible.issuperset(group))
    # Single-byte representatives are already known to differ from each other.
    groups = _refine_groups(groups, str, are_all_single_byte)
    get_rank = list(Encoding).index
    expanded_groups = [
        tuple(sorted((encoding for representative in group for encoding in equivalents[representative]), key=get_rank))
        for group in groups
    ]
    return sorted(expanded_groups, key=lambda group: get_rank(group[0]))


def group_encodings_approximately(data: bytes) -> list[tuple[Encoding, ...]]:
    """Group the encodings using only the set of bytes in `data`.

    Unlike `group_equivalent_encodings`, this does not merge multi-byte encodings that coincidentally give equal text.
    """
    high_bytes = find_present_bytes(data)
    if not high_bytes:
        return group_equivalent_encodings(data)
    groups_by_text: dict[str, _Group] = {}
    for encoding, table in _list_single_byte_tables():
        groups_by_text.setdefault(charmap_decode(high_bytes, "strict", table)[0], []).append(encoding)
    return [*map(tuple, groups_by_text.values()), *_NON_SINGLE_BYTE_GROUPS]


@cache
def _list_single_byte_tables() -> list[tuple[Encoding, str]]:
    return [(encoding, get_single_byte_table(encoding)) for encoding in SINGLE_BYTE]


def _refine_groups(
    groups: list[_Group],
    key: Callable[[Encoding], Hashable],
    should_split: Callable[[_Group], bool] = bool,
) -> list[_Group]:
    """Split by `key` each of `groups` that has several members and satisfies `should_split`."""
    refined_groups: list[_Group] = []
    for group in groups:
        if len(group) > 1 and should_split(group):
            subgroups: dict[Hashable, _Group] = {}
            for encoding in group:
                subgroups.setdefault(key(encoding), []).append(encoding)
            refined_groups += subgroups.values()
        else:
            refined_groups.append(group)
    return refined_groups


def _decode_probe(data: bytes, start: int, encoding: Encoding) -> str:
    return get_decoder(encoding).decode(data[start : start + _PROBE_BYTES])[:_PROBE_CHARACTERS]


def _iter_probe_offsets(data: bytes, high_bytes: bytes) -> Iterator[int]:
    """Yield, for a sample of `high_bytes`, the end of the last anchor before the byte's first occurrence."""
    for byte in high_bytes[:: len(high_bytes) // _MAX_PROBES + 1]:
        offset = data.find(byte)
        if anchor := _UP_TO_LAST_ANCHOR.match(data, max(offset - _PROBE_BYTES, 0), offset):
            yield anchor.end()


def _hash_ascii_compatible_text(data: bytes, encoding: Encoding) -> bytes:
    """Return `_hash_text`, or b"" without decoding if each high byte is a separate error, the most common tie."""
    # The shortcut is unsafe if `data` ends in a digit, which gb18030 can consume as part of a truncated sequence.
    if not data[-1:].isdigit() and get_decoder(encoding).count_errors(data) == len(data.translate(None, ASCII_BYTES)):
        return b""
    return _hash_text(data, encoding)


def _hash_text(data: bytes, encoding: Encoding) -> bytes:
    """Return a digest of the decoded text, so that only one text at a time is in memory."""
    from hashlib import blake2b

    text, digest = get_decoder(encoding).decode(data), blake2b()
    for start in range(0, len(text), CHUNK_BYTES):
        digest.update(text[start : start + CHUNK_BYTES].encode())
    return digest.digest()
