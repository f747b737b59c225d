"""Transcode a document to UTF-8, and map offsets between the result and the original bytes."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from io import BytesIO
from itertools import pairwise
from typing import TYPE_CHECKING

from ..decoding import BOM, CHUNK_BYTES, REPLACEMENT_CHARACTER
from ..decoding.codec import UTF_8, Codec
from ..lazy import compile_lazily
from ..markup import TokenIndex
from ..span import Span
from .corrupt_utf_8 import CorruptUtf8Codec
from .result import DetectionResult

if TYPE_CHECKING:
    from ..sniffing import RawBytes

# The offset map has one entry for each chunk of about this size.
_MAP_INTERVAL_BYTES = 8192
# A chunk exceeds this only if the decoder never returns to its initial state. Its offsets then map to its start.
_MAX_SEARCHED_CHUNK_BYTES = 1 << 17
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_NON_ASCII_WORDS = compile_lazily(rb"[A-Za-z]{0,20}+[\x80-\xff](?:[\0-\x7f]*+[\x80-\xff]++)*+[0-9@-~]{0,20}+")
_UTF_7_RUN = compile_lazily(rb"\+[A-Za-z0-9+/]+-?")
_MARKUP_ESCAPES = {ord(character): f"&#{ord(character)};" for character in "<>\"'"}


class TranscodedText:
    """The bytes `original` as UTF-8 in `data`. If `is_original`, they needed no conversion."""

    def __init__(self, raw: "RawBytes", detection: DetectionResult) -> None:
        self.original = raw.data
        self.codec = detection.codec
        self.mixed_encoding = detection.mixed_encoding
        self.error_count = 0
        # If UTF-7 also has literal tags, browsers treated an encoded "<" as text, so it must not become markup.
        self._must_escape_utf_7 = self.codec.name == "UTF-7" and b"<" in raw.data
        # The chunk boundaries in `original`, and the corresponding offsets in `data`.
        self._original_offsets = array("I", [0])
        self._transcoded_offsets = array("I", [0])
        # A UTF-8 BOM is not text, even if an editor has put it before bytes in another encoding.
        has_foreign_bom = raw.data.startswith(BOM) and self.codec != UTF_8 and self.codec.code_unit_size == 1
        self._foreign_bom_length = len(BOM) if has_foreign_bom else 0
        is_utf_8 = (self.codec == UTF_8 and raw.is_utf_8) or (self.codec.is_ascii_compatible and raw.is_ascii)
        self.is_original = is_utf_8 and not self.mixed_encoding
        self.data = raw.data if self.is_original else self._transcode_document()
        self.token_index = raw.token_index if self.is_original else TokenIndex(self.data)

    @cached_property
    def is_ascii(self) -> bool:
        return self.data.isascii()

    def get_text(self, start: int, end: int) -> str:
        """Decode `data[start:end]`, omitting partial characters at either end. A negative `start` means 0."""
        return self.data[max(start, 0) : end].decode(errors="ignore")

    def iter_secondary_segments(self) -> Iterator[tuple[Span, Codec]]:
        """Iterate over the spans of `original` that are not in the primary encoding, each with its codec.

        A segment in an ASCII-compatible encoding is trimmed to its first and last non-ASCII word.
        """
        if not self.mixed_encoding:
            return
        yield from self.mixed_encoding.utf_16_sections
        if not self.mixed_encoding.default_decodings:
            return
        for span, codec in self._iter_all_segments():
            if isinstance(codec, CorruptUtf8Codec):
                yield span, codec
            elif codec != self.codec and codec.code_unit_size == 1:
                words = _NON_ASCII_WORDS.search(self.original, *span)
                if words and words[0] != BOM:
                    yield Span(*words.span()), codec

    def iter_error_spans(self) -> Iterator[Span]:
        """Iterate over the spans of the decode errors in `original`."""
        if not self.error_count:
            return
        for (start, end), codec in self._iter_all_segments():
            for error_start, error_end in codec.iter_error_spans(self.original[start:end]):
                yield Span(start + error_start, start + error_end)

    def to_original_span(self, start: int, end: int) -> Span:
        """Convert a range of `data` to a span of `original`."""
        original_start = self._to_original_offset(start)
        return Span(original_start, original_start if end == start else self._to_original_offset(end))

    def to_transcoded_offset(self, original_offset: int) -> int:
        """Convert an offset in `original` to an offset in `data`."""
        if self.is_original:
            return original_offset
        index = bisect_right(self._original_offsets, original_offset) - 1
        offset = self._transcoded_offsets[index]
        remaining_length = original_offset - self._original_offsets[index]
        if 0 < remaining_length <= _MAX_SEARCHED_CHUNK_BYTES:
            for segment, codec in self._iter_segments(self._original_offsets[index], self._original_offsets[index + 1]):
                offset += len(self._decode_segment(segment[:remaining_length], codec).encode())
                remaining_length -= len(segment)
                if remaining_length <= 0:
                    break
        return offset

    def get_line_and_column(self, original_offset: int) -> tuple[int, int]:
        """Get the 1-based line and column of `original_offset`. Columns count characters."""
        data, offset = self.data, self.to_transcoded_offset(original_offset)
        line = 1 + data.count(b"\n", 0, offset)
        line_start = data.rfind(b"\n", 0, offset) + 1
        if self._has_bare_carriage_returns:
            line += data.count(b"\r", 0, offset) - data.count(b"\r\n", 0, offset + 1)
            line_start = max(line_start, data.rfind(b"\r", 0, offset) + 1)
        if line_start == 0 and offset > 0 and data.startswith(BOM):
            line_start = len(BOM)
        chunks = (data[start : min(start + CHUNK_BYTES, offset)] for start in range(line_start, offset, CHUNK_BYTES))
        return line, 1 + sum(len(chunk.translate(None, _CONTINUATION_BYTES)) for chunk in chunks)

    @cached_property
    def _has_bare_carriage_returns(self) -> bool:
        return b"\r" in self.data and bool(re.search(rb"\r(?!\n)", self.data))

    def _transcode_document(self) -> bytes:
        """Return `original` in UTF-8, and fill the offset map."""
        output = BytesIO()
        if start := self._foreign_bom_length:
            self._original_offsets.append(start)
            self._transcoded_offsets.append(output.write(BOM))
        while start < len(self.original):
            if self.mixed_encoding:
                end = self.mixed_encoding.find_chunk_end(self.original, start, _MAP_INTERVAL_BYTES)
            else:
                end = self.codec.find_split_offset(self.original, start + _MAP_INTERVAL_BYTES)
            for text in self._decode_chunk(start, end):
                for index in range(0, len(text), CHUNK_BYTES):
                    output.write(text[index : index + CHUNK_BYTES].encode())
            self._original_offsets.append(end)
            self._transcoded_offsets.append(output.tell())
            start = end
        return output.getvalue()

    def _decode_chunk(self, start: int, end: int) -> Iterator[str]:
        """Decode `original[start:end]` segment by segment, and add its decode errors to `error_count`."""
        text = self.mixed_encoding.decode_by_table(self.original[start:end]) if self.mixed_encoding else None
        if text is not None and REPLACEMENT_CHARACTER not in text:
            yield text
            return
        for segment, codec in self._iter_segments(start, end):
            text = self._decode_segment(segment, codec)
            if REPLACEMENT_CHARACTER in text:
                self.error_count += codec.count_errors(segment)
            yield text

    def _decode_segment(self, segment: bytes, codec: Codec) -> str:
        if self._must_escape_utf_7:
            segment = _UTF_7_RUN.sub(
                lambda run: codec.decode(run[0]).translate(_MARKUP_ESCAPES).encode("utf-7"), segment
            )
        return codec.decode(segment)

    def _iter_segments(self, start: int, end: int) -> Iterator[tuple[bytes, Codec]]:
        if end <= self._foreign_bom_length:
            return iter([(BOM, UTF_8)])
        if self.mixed_encoding:
            return self.mixed_encoding.iter_segments(self.original, start, end)
        return iter([(self.original[start:end], self.codec)])

    def _iter_all_segments(self) -> Iterator[tuple[Span, Codec]]:
        for chunk_start, chunk_end in pairwise(self._original_offsets):
            offset = chunk_start
            for segment, codec in self._iter_segments(chunk_start, chunk_end):
                yield Span(offset, offset + len(segment)), codec
                offset += len(segment)

    def _to_original_offset(self, transcoded_offset: int) -> int:
        if self.is_original:
            return transcoded_offset
        index = bisect_right(self._transcoded_offsets, transcoded_offset) - 1
        offset = self._original_offsets[index]
        remaining_length = transcoded_offset - self._transcoded_offsets[index]
        if not remaining_length or self._original_offsets[index + 1] - offset > _MAX_SEARCHED_CHUNK_BYTES:
            return offset
        for segment, codec in self._iter_segments(offset, self._original_offsets[index + 1]):
            if self.mixed_encoding:
                transcoded = self._decode_segment(segment, codec).encode()
            else:
                transcoded = self.data[self._transcoded_offsets[index] : self._transcoded_offsets[index + 1]]
            if remaining_length <= len(transcoded):
                prefix = transcoded[:remaining_length].decode(errors="ignore")
                return offset + self._find_encoded_length(prefix, segment, codec)
            offset += len(segment)
            remaining_length -= len(transcoded)
        return offset

    def _find_encoded_length(self, prefix: str, segment: bytes, codec: Codec) -> int:
        """Find the minimum number of leading bytes of `segment` whose decoding starts with `prefix`."""
        # No search is needed if each character has one byte, or if each one that is not ASCII has two.
        length = 2 * len(prefix) - len(prefix.encode("ascii", "ignore")) if codec.is_multi_byte else len(prefix)
        if not codec.is_unicode and self._decode_segment(segment[:length], codec) == prefix:
            return min(length, len(segment))
        return bisect_left(
            range(len(segment)),
            True,
            key=lambda length: self._decode_segment(segment[:length], codec).startswith(prefix),
        )
