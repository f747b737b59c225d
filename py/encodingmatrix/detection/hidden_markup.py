"""Check whether decoding ISO-2022-JP escapes or appended UTF-16 would change which markup is active."""

from ..decoding import Encoding, decode_as
from ..differential import StructureComparator
from ..markup import TokenIndex, iter_active_tags
from ..sniffing import RawBytes
from .result import DetectionResult
from .transcoded_text import TranscodedText


def is_iso_2022_jp_safe(data: bytes) -> bool:
    """Check whether decoding `data` as ISO-2022-JP neither hides markup nor reveals active markup."""
    raw = RawBytes(data)
    structure = StructureComparator(raw.token_index, lambda: raw.encoding_groups)
    differences, unknown, disguised = structure.compare_encoding(Encoding.ISO_2022_JP)
    if unknown or disguised or any(difference.hides_markup for difference in differences):
        return False
    return not _has_new_active_markup(raw.token_index, TokenIndex(decode_as(data, Encoding.ISO_2022_JP).encode()))


def reveals_active_markup(data: bytes, result: DetectionResult) -> bool:
    """Check whether transcoding `data` according to `result` activates scripts, frames or event handlers."""
    raw = RawBytes(data)
    return _has_new_active_markup(raw.token_index, TranscodedText(raw, result).token_index)


def _has_new_active_markup(before: TokenIndex, after: TokenIndex) -> bool:
    return sum(1 for _ in iter_active_tags(after)) > sum(1 for _ in iter_active_tags(before))
