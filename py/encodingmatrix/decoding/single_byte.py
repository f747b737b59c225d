"""The single-byte decoder: https://encoding.spec.whatwg.org/#single-byte-decoder"""

import codecs
import re
from collections.abc import Iterator
from functools import cache

from ..span import Span
from .base import ASCII_BYTES, REPLACEMENT_CHARACTER, DecodedCharacter, Decoder
from .byte_masks import ByteMasks
from .encodings import Encoding
from .tables import HIGH_HALVES


@cache
def get_single_byte_table(encoding: Encoding) -> str:
    """Get the character for each of the 256 bytes in `encoding`, with U+FFFD for an unmapped byte."""
    if encoding is Encoding.X_USER_DEFINED:
        return ASCII_BYTES.decode() + "".join(map(chr, range(0xF780, 0xF800)))
    return ASCII_BYTES.decode() + HIGH_HALVES[encoding.lower().removesuffix("-i")]


class SingleByteDecoder(Decoder):
    def __init__(self, table: str) -> None:
        self.table = table
        unmapped_runs = re.finditer(f"{REPLACEMENT_CHARACTER}+", table)
        self._unmapped_ranges = tuple((run.start(), run.end() - 1) for run in unmapped_runs)
        self.unmapped_bytes = bytes(byte for first, last in self._unmapped_ranges for byte in range(first, last + 1))

    def decode(self, data: bytes) -> str:
        return codecs.charmap_decode(data, "strict", self.table)[0]

    def count_errors(self, data: bytes) -> int:
        return len(data) - len(data.translate(None, self.unmapped_bytes)) if self.unmapped_bytes else 0

    def count_chunk_errors(self, masks: ByteMasks) -> int:
        return masks.mask_ranges(self._unmapped_ranges).bit_count()

    def find_truncated_tail(self, data: bytes) -> int:
        return len(data)

    def find_boundary(self, data: bytes, offset: int, known_boundary: int = 0) -> int:
        return offset

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        for offset in range(start, len(data)):
            text = self.table[data[offset]]
            # tuple.__new__ bypasses the NamedTuple constructor, which is slower because it is written in Python.
            yield tuple.__new__(DecodedCharacter, (offset, offset + 1, text, text == REPLACEMENT_CHARACTER))

    def iter_error_spans(self, data: bytes, start: int) -> Iterator[Span]:
        if self.unmapped_bytes:
            for match in re.compile(b"[%s]" % re.escape(self.unmapped_bytes)).finditer(data, start):
                yield Span(*match.span())
