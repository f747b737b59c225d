"""The decoders for gb18030, Big5, EUC-JP, Shift_JIS and EUC-KR.

All five split the bytes into sequences by byte range alone. A lead byte consumes the next byte; if the pair is
unmapped and that byte is ASCII, it is restored to the stream. So each of the standard's state machines reduces to a
regular expression and a lookup table.
"""

import codecs
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ..lazy import compile_lazily
from ..span import Span
from .base import CHUNK_BYTES, HIGH_BYTES, REPLACEMENT_CHARACTER, DecodedCharacter, Decoder
from .byte_masks import ByteMasks
from .error_counting import count_errors_in_one_pass
from .multi_byte_errors import LEAD_RANGES, count_chunk_errors
from .tables import CODECS, CORRECTIONS, MISREADS

# For sequences of more than two bytes: the pattern for the bytes after the lead, and the bytes that indicate one.
_LONG_SEQUENCE_TAILS = {"gb18030": rb"[0-9][\x81-\xfe][0-9]|", "EUC-JP": rb"(?<=\x8f)[\xa1-\xfe].?|"}
_LONG_SEQUENCE_MARKERS = {"gb18030": b"0123456789", "EUC-JP": b"\x8f"}
_LONG_RUN_BYTES = 64
# Up to this length, a regular expression counts errors faster than masks do.
_MAX_REGEX_COUNT_BYTES = 400
_CHUNK_GROWTH_FACTOR = 32
_GB18030_REPLACEMENT_CHARACTER = b"\x84\x31\xa4\x37"
_GB18030_TRUNCATED_TAIL = compile_lazily(rb"[\x81-\xfe][0-9][\x81-\xfe]?\Z")
# Errors cluster, and each call of a codec error handler is slow, so one call decodes this many bytes.
_RECOVERY_BYTES = 192


class _SequenceTable(dict[bytes, str]):
    """Maps a byte sequence to its text under the standard. Entries are computed on first use."""

    def __init__(self, name: str) -> None:
        super().__init__(CORRECTIONS[name])
        self._python_codec = CODECS[name][0]

    def __missing__(self, sequence: bytes) -> str:
        try:
            text = sequence.decode(self._python_codec)
        except UnicodeDecodeError:
            is_trail_restored = sequence[-1] < 0x80 and len(sequence) < 4
            text = REPLACEMENT_CHARACTER + chr(sequence[-1]) if is_trail_restored else REPLACEMENT_CHARACTER
        # There are too many four-byte sequences to cache.
        if len(sequence) < 4:
            self[sequence] = text
        return text


class MultiByteDecoder(Decoder):
    def __init__(self, name: str) -> None:
        self._name = name
        self._python_codec = CODECS[name][1]
        self._text_by_sequence = _SequenceTable(name)
        leads = b"".join(b"%c-%c" % lead_range for lead_range in LEAD_RANGES[name])
        self._sequence_regex = rb"[\x80-\xff](?:(?<=[%s])(?:%s.))?" % (leads, _LONG_SEQUENCE_TAILS.get(name, b""))
        self._long_sequence_markers = _LONG_SEQUENCE_MARKERS.get(name, b"")
        # Any other byte ends a sequence.
        self._non_final_bytes = re.sub(rb"[^%s]" % leads, b"", HIGH_BYTES) + self._long_sequence_markers
        self._error_handler_name = f"encodingmatrix.{name}"
        codecs.register_error(self._error_handler_name, self._handle_codec_error)

    @cached_property
    def _sequence_pattern(self) -> re.Pattern[bytes]:
        return re.compile(b"(%s)" % self._sequence_regex, re.DOTALL)

    @cached_property
    def _complete_sequences_pattern(self) -> re.Pattern[bytes]:
        """Matches consecutive characters, as long as four more bytes follow each."""
        return re.compile(rb"(?:(?>[\0-\x7f]|%s)(?=.{4}))*+" % self._sequence_regex, re.DOTALL)

    def decode(self, data: bytes) -> str:
        """Decode `data` with CPython's codec, using the table where the codec fails or differs from the standard."""
        complete_data = data[: self.find_truncated_tail(data)]
        text = "".join(self._iter_decoded_segments(complete_data))
        for _, codec_text, standard_text in MISREADS[self._name]:
            text = text.replace(codec_text, standard_text) if standard_text else text
        return text if len(complete_data) == len(data) else text + REPLACEMENT_CHARACTER

    def has_error_at_first_codec_failure(self, data: bytes) -> bool:
        """Check whether the first sequence that CPython's codec rejects is also an error under the standard.

        This is much faster than decoding all of `data`. False does not imply that `data` is valid.
        """
        try:
            data.decode(self._python_codec)
        except UnicodeDecodeError as error:
            match = self._sequence_pattern.match(data, error.start)
            return match is not None and self._is_error(match[0])
        return False

    def count_errors(self, data: bytes) -> int:
        if len(data) > _MAX_REGEX_COUNT_BYTES:
            return count_errors_in_one_pass(data, [self])[0]
        tail_start = self.find_truncated_tail(data)
        error_count = sum(map(self._is_error, self._sequence_pattern.findall(data, 0, tail_start)))
        return error_count + 1 if tail_start < len(data) else error_count

    def count_chunk_errors(self, masks: ByteMasks) -> int:
        return count_chunk_errors(self._name, masks)

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        tail_start = self.find_truncated_tail(data)
        offset = self.find_boundary(data, min(start, tail_start))
        while offset < tail_start:
            if data[offset] < 0x80:
                character = DecodedCharacter(offset, offset + 1, chr(data[offset]))
            else:
                match = self._sequence_pattern.match(data, offset, tail_start)
                character = self._build_character(match)  # type: ignore[arg-type]
            yield character
            offset = character.end
        if tail_start < len(data):
            yield DecodedCharacter(tail_start, len(data), REPLACEMENT_CHARACTER, True)

    def decode_range(self, data: bytes, start: int, end: int) -> str:
        # A sequence can be truncated only at the end of `data`.
        return self._decode_by_table(data[start:end]) if end < len(data) else self.decode(data[start:])

    def iter_error_spans(self, data: bytes, start: int) -> Iterator[Span]:
        tail_start = self.find_truncated_tail(data)
        for chunk in self._iter_chunks(data[:tail_start], self.find_boundary(data, min(start, tail_start))):
            if self.count_errors(data[chunk.start : chunk.end]):
                characters = map(self._build_character, self._sequence_pattern.finditer(data, *chunk))
                yield from (Span(character.start, character.end) for character in characters if character.is_error)
        if tail_start < len(data):
            yield Span(tail_start, len(data))

    def is_trail_byte(self, data: bytes, offset: int) -> bool:
        """Check whether `data[offset]`, an ASCII byte other than a digit, is the trail byte of a valid character."""
        start = self.find_boundary(data, offset - 1)
        sequences = self._sequence_pattern.findall(data, start, offset + 1)
        return bool(sequences) and sequences[-1][-1] == data[offset] and not self._is_error(sequences[-1])

    def find_boundary(self, data: bytes, offset: int, known_boundary: int = 0) -> int:
        """Find a boundary at or shortly before `offset`. `known_boundary` limits the backward search."""
        start, window_size = offset, 64
        while start > known_boundary and data[start - 1] in self._non_final_bytes:
            window_start = max(start - window_size, known_boundary)
            start = window_start + len(data[window_start:start].rstrip(self._non_final_bytes))
            window_size *= 2
        is_long_run = offset - start > _LONG_RUN_BYTES
        if is_long_run and all(data.find(byte, start, offset) < 0 for byte in self._long_sequence_markers):
            # The run has only lead bytes, which form pairs, so skip an even number of them.
            start += (offset - start - 4) & ~1
        return self._complete_sequences_pattern.match(data, start, offset + 4).end()  # type: ignore[union-attr]

    def find_truncated_tail(self, data: bytes) -> int:
        """Find the offset of a truncated four-byte sequence at the end of `data`, or `len(data)`.

        Such a sequence is one error, and its digit is not restored to the stream.
        """
        if self._name == "gb18030" and (tail := _GB18030_TRUNCATED_TAIL.search(data, len(data) - 3)):
            sequences = self._sequence_pattern.finditer(data, self.find_boundary(data, tail.start()))
            if any(sequence.start() == tail.start() for sequence in sequences):
                return tail.start()
        return len(data)

    def _iter_chunks(self, data: bytes, start: int = 0) -> Iterator[Span]:
        """Generate chunks of increasing size, because under a wrong encoding the first error is near the start."""
        size = _MAX_REGEX_COUNT_BYTES // 2
        while start < len(data):
            end = self._find_chunk_end(data, start, size)
            yield Span(start, end)
            start, size = end, min(_CHUNK_GROWTH_FACTOR * size, CHUNK_BYTES)

    def _find_chunk_end(self, data: bytes, start: int, size: int) -> int:
        return len(data) if start + size >= len(data) else self.find_boundary(data, start + size, start)

    def _decode_by_table(self, data: bytes) -> str:
        """Decode `data` one sequence at a time. This is exact, but slower than CPython's codec."""
        parts: list[Any] = self._sequence_pattern.split(data)
        parts[::2] = map(bytes.decode, parts[::2])
        parts[1::2] = map(self._text_by_sequence.__getitem__, parts[1::2])
        return "".join(parts)

    def _iter_decoded_segments(self, data: bytes) -> Iterator[str]:
        """Yield the text of `data`, bypassing CPython's codec around the sequences that `str.replace` cannot correct.

        The codec misdecodes those to a character that another sequence correctly decodes to.
        """
        ambiguous_sequences = [
            re.escape(sequence)
            for sequence, _, standard_text in MISREADS[self._name]
            if not standard_text and sequence[0] in data
        ]
        offset = 0
        while ambiguous_sequences and (match := re.compile(b"|".join(ambiguous_sequences)).search(data, offset)):
            start = self.find_boundary(data, match.start(), offset)
            yield data[offset:start].decode(self._python_codec, self._error_handler_name)
            offset = self._find_chunk_end(data, start, _RECOVERY_BYTES)
            yield self._decode_by_table(data[start:offset])
        yield data[offset:].decode(self._python_codec, self._error_handler_name)

    def _handle_codec_error(self, error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        end = self._find_chunk_end(error.object, error.start, _RECOVERY_BYTES)
        return self._decode_by_table(error.object[error.start : end]), end

    def _is_error(self, sequence: bytes) -> bool:
        text = self._text_by_sequence[sequence]
        return text[0] == REPLACEMENT_CHARACTER and sequence != _GB18030_REPLACEMENT_CHARACTER

    def _build_character(self, match: re.Match[bytes]) -> DecodedCharacter:
        text = self._text_by_sequence[match[0]]
        if self._is_error(match[0]):
            # A restored ASCII trail byte is not part of the error.
            return DecodedCharacter(match.start(), match.end() - len(text[1:]), REPLACEMENT_CHARACTER, True)
        return DecodedCharacter(*match.span(), text)
