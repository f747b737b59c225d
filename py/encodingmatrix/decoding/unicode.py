"""The UTF-8, UTF-16 and replacement decoders. For the first two, CPython's error recovery matches the standard."""

import codecs
import re
from collections.abc import Iterator

from ..span import Span
from .base import CHUNK_BYTES, REPLACEMENT_CHARACTER, DecodedCharacter, Decoder
from .byte_masks import ByteMasks
from .utf_8_masks import Utf8Masks

_TRAIL = rb"[\x80-\xbf]"
# The first two bytes of a valid three-byte or four-byte sequence.
_THREE_BYTE_PREFIX = rb"(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef]%s)" % _TRAIL
_FOUR_BYTE_PREFIX = rb"(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3]%s)" % _TRAIL
UTF_8_SEQUENCE = rb"[\xc2-\xdf]%s|%s%s|%s%s{2}" % (_TRAIL, _THREE_BYTE_PREFIX, _TRAIL, _FOUR_BYTE_PREFIX, _TRAIL)
_UTF_8_ERROR = rb"%s|%s%s?|[\x80-\xff]" % (_THREE_BYTE_PREFIX, _FOUR_BYTE_PREFIX, _TRAIL)
# One wide character slows CPython's decoder for the rest of its input, so validation uses small chunks.
_VALIDATION_CHUNK_BYTES = 1 << 14


def count_utf_8_characters(data: bytes) -> int | None:
    """Compute the number of characters in `data`, or return None if it is not valid UTF-8."""
    offset = character_count = 0
    try:
        while offset < len(data):
            end = offset + _VALIDATION_CHUNK_BYTES
            text, consumed_size = codecs.utf_8_decode(data[offset:end], "strict", end >= len(data))
            offset += consumed_size
            character_count += len(text)
    except UnicodeDecodeError:
        return None
    return character_count


class Utf8Decoder(Decoder):
    def decode(self, data: bytes) -> str:
        return str(data, "utf-8", "replace")

    def count_errors(self, data: bytes) -> int:
        if count_utf_8_characters(data) is not None:
            return 0
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        chunks = (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
        replacement_count = sum(decode(chunk).count(REPLACEMENT_CHARACTER) for chunk in chunks) + len(decode(b"", True))
        return replacement_count - data.count(REPLACEMENT_CHARACTER.encode())

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        pattern = re.compile(rb"[\0-\x7f]|%s|(%s)" % (UTF_8_SEQUENCE, _UTF_8_ERROR))
        for match in pattern.finditer(data, self.find_boundary(data, start)):
            yield DecodedCharacter(*match.span(), self.decode(match[0]), match.lastindex == 1)

    def iter_error_spans(self, data: bytes, start: int) -> Iterator[Span]:
        pattern = re.compile(rb"(?:[\0-\x7f]++|%s)*+(%s)" % (UTF_8_SEQUENCE, _UTF_8_ERROR))
        offset = self.find_boundary(data, start)
        while match := pattern.match(data, offset):
            yield Span(*match.span(1))
            offset = match.end()

    def count_chunk_errors(self, masks: ByteMasks) -> int:
        return Utf8Masks(masks).error_count

    def find_truncated_tail(self, data: bytes) -> int:
        return len(data)

    def find_boundary(self, data: bytes, offset: int, known_boundary: int = 0) -> int:
        candidates = range(min(offset, len(data) - 1), max(offset - 4, -1), -1)
        return next((candidate for candidate in candidates if not 0x80 <= data[candidate] <= 0xBF), offset)


# Maps the high byte of a code unit to b"L" for a lead surrogate, b"T" for a trail surrogate, and NUL otherwise.
_SURROGATE_CLASSES = bytes(0xD8) + b"LLLLTTTT" + bytes(0x100 - 0xE0)


class Utf16Decoder(Decoder):
    def __init__(self, *, big_endian: bool) -> None:
        self._python_codec = "utf-16-be" if big_endian else "utf-16-le"
        self._high_byte_index = 0 if big_endian else 1

    def decode(self, data: bytes) -> str:
        return str(data, self._python_codec, "replace")

    def count_errors(self, data: bytes) -> int:
        classes = self._classify_code_units(data)
        surrogate_count = len(classes.translate(None, b"\0"))
        unpaired_count = surrogate_count - 2 * classes.count(b"LT") if surrogate_count else 0
        # An odd final byte is a separate error, unless it follows a lead surrogate.
        has_odd_byte_error = len(data) % 2 == 1 and not classes.endswith(b"L")
        return unpaired_count + 1 if has_odd_byte_error else unpaired_count

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        start -= start % 2
        if start and self._classify_code_units(data[start - 2 : start]) == b"L":
            start -= 2
        while start < len(data):
            classes = self._classify_code_units(data[start : start + 4])
            end = min(start + (4 if classes in (b"LT", b"L") else 2), len(data))
            yield DecodedCharacter(start, end, self.decode(data[start:end]), classes != b"LT" and classes[:1] != b"\0")
            start = end

    def iter_error_spans(self, data: bytes, start: int) -> Iterator[Span]:
        # Matches an unpaired surrogate, or the end of the data, where there may be an odd byte.
        pattern = re.compile(rb"L(?!T)|(?<!L)T|(?<!L)\Z")
        for match in pattern.finditer(self._classify_code_units(data), max(start // 2 - 1, 0)):
            if (offset := 2 * match.start()) < len(data):
                yield Span(offset, len(data) if match[0] != b"T" and offset + 4 > len(data) else offset + 2)

    def _classify_code_units(self, data: bytes) -> bytes:
        """Determine one byte of `_SURROGATE_CLASSES` for each complete code unit in `data`."""
        return data[self._high_byte_index : len(data) & ~1 : 2].translate(_SURROGATE_CLASSES)


class ReplacementDecoder(Decoder):
    """https://encoding.spec.whatwg.org/#replacement-decoder"""

    def decode(self, data: bytes) -> str:
        return REPLACEMENT_CHARACTER if data else ""

    def count_errors(self, data: bytes) -> int:
        return len(self.decode(data))

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        if data:
            yield DecodedCharacter(0, len(data), REPLACEMENT_CHARACTER, True)
