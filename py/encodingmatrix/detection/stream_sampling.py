"""Reduce a byte stream of any length to a bounded sample, which the detection pipeline then treats as a document.

The sample holds the head of the stream, non-ASCII lines from its whole length, and the lines that could refute a wrong
result: those with a new byte value, those that are valid or invalid UTF-8, and those that the provisional codec
rejects. This module decides nothing: the provisional codec comes from the caller's pipeline.
"""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from ..decoding import ASCII_BYTES, ESCAPE_TO_ASCII, HIGH_BYTES, find_present_bytes
from ..decoding.codec import Codec
from ..lazy import compile_lazily

# A stream of up to this size is its own sample.
MAX_VERBATIM_BYTES = 1 << 20
READ_BYTES = 1 << 18

_HEAD_BYTES = 1 << 14
_MAX_LINE_CONTEXT_BYTES = 512
_MAX_BYTES_PER_BLOCK = 1 << 13
_MAX_SPREAD_BYTES = 1 << 17
_MAX_LINES_PER_KIND = 16
# Legacy CJK text has many short lines that are accidentally valid UTF-8.
_MAX_UTF_8_LINES_PER_BLOCK = 2
# These ASCII sequences start appended UTF-16, ISO 2022 or HZ text.
_SHIFT_MARKERS = (b"\0", b"\x1b$", b"\x1b(I", b"~{")
_MAX_SHIFT_CONTEXT_BYTES = 1 << 12
# Any other byte ends a character in every ASCII-compatible encoding. GB18030 has digits inside its characters.
_NON_FINAL_BYTES = HIGH_BYTES + b"0123456789"
_IS_HIGH_BY_BYTE = bytes(0x80) + b"\1" * 0x80
_ASCII_EXCEPT_NEWLINE = ASCII_BYTES.replace(b"\n", b"")
# Each high byte's role in UTF-8: a trail byte, the lead of a sequence of 2 to 4 bytes, or invalid.
_UTF_8_CLASS_BY_BYTE = ASCII_BYTES + b"T" * 0x40 + b"XX" + b"2" * 30 + b"3" * 16 + b"4" * 5 + b"X" * 11
_UNSEEN_BYTE_CLASS = b"?"
_UTF_8_LINE_CLASSES = compile_lazily(rb"\n(?:2T|3TT|4TTT)++\n")
_STATEFUL_PROBE = b'+AGE-~{ab~}\x1b$B$"\x1b(B\x1b$)C\x0e0!\x0f'


class StreamSampler:
    """Builds the sample from consecutive chunks. `detect_codec` returns a sample's codec, or None for binary data.

    `is_done` becomes true if the head settles the result, as it does for UTF-16, UTF-32 and binary data.
    """

    def __init__(self, detect_codec: Callable[[bytes], Codec | None]) -> None:
        self.is_done = False
        self._detect_codec = detect_codec
        self._pending = bytearray()
        self._head: bytes | None = None
        self._block_offset = 0
        # Segments by stream offset. Those in `_spread` are grouped by block, and are thinned out as the stream grows.
        self._evidence: dict[int, bytes] = {}
        self._spread: list[dict[int, bytes]] = []
        self._spread_size = 0
        self._spread_stride = 1
        self._non_ascii_block_count = 0
        self._line_count_by_kind: Counter[str] = Counter()
        self._unseen_markers = list(_SHIFT_MARKERS)
        self._class_by_byte = bytearray(ASCII_BYTES + _UNSEEN_BYTE_CLASS * 0x80)
        self._seen_high_bytes = b""
        self._codec: Codec | None = None
        self._size_at_detection = 0
        # The multi-byte codecs that decoded every block so far. None until the first non-ASCII block.
        self._valid_codecs: set[Codec] | None = None
        self._has_utf_8_block = False
        self._has_non_utf_8_block = False

    @property
    def is_full(self) -> bool:
        """Whether further non-ASCII text only replaces some of the sample."""
        return self.is_done or self._spread_stride > 1

    def feed(self, chunk: bytes | bytearray | memoryview) -> None:
        """Add the next `chunk` of the stream, which may end inside a character."""
        if len(self._pending) + len(chunk) < READ_BYTES and not self.is_done:
            # Callers of UniversalDetector feed one line at a time.
            self._pending += chunk
            return
        for start in range(0, len(chunk), READ_BYTES):
            if self.is_done:
                return
            self._pending += chunk[start : start + READ_BYTES]
            if self._head is None and len(self._pending) > MAX_VERBATIM_BYTES:
                self._take_head()
            while self._head is not None and len(self._pending) >= READ_BYTES:
                block = bytes(memoryview(self._pending)[:READ_BYTES])
                self._add_block(block[: _find_boundary(block, len(block))])

    def consume_chunks(self, chunks: Iterable[bytes]) -> bytes:
        """Consume `chunks` until the result is settled, and return the final sample."""
        for chunk in chunks:
            self.feed(chunk)
            if self.is_done:
                break
        return self.finish_sample()

    def finish_sample(self) -> bytes:
        """Process the end of the stream, and return the final sample."""
        if self._head is not None and self._pending:
            self._add_block(bytes(self._pending))
        return self.build_sample()

    def build_sample(self) -> bytes:
        """Build the sample so far: the head and all segments in stream order, with a newline at each gap."""
        if self._head is None:
            return bytes(self._pending)
        segments = [*self._evidence.items(), *(item for lines in self._spread for item in lines.items())]
        sample, end = bytearray(self._head), len(self._head)
        for start, segment in sorted(segments):
            if start > end and not sample.endswith((b"\n", b"\n\0")):
                sample += b"\n"
            sample += segment[max(end - start, 0) :]
            end = max(end, start + len(segment))
        return bytes(sample)

    def is_known_valid(self, codec: Codec) -> bool:
        """Check whether the finished stream is known to decode with `codec`. If false, it may or may not."""
        if self._head is None:
            return _find_error_offset(bytes(self._pending), codec) is None
        if self.is_done or not _is_stateless(codec):
            return False
        if _is_utf_8(codec):
            return not self._has_non_utf_8_block
        if _is_single_byte(codec):
            return not self._has_utf_8_block and _find_error_offset(self._seen_high_bytes, codec) is None
        return self._valid_codecs is None or codec in self._valid_codecs

    def _take_head(self) -> None:
        # UTF-16 and UTF-32 have no boundaries in common with other encodings, so their sample is contiguous.
        prefix = bytes(self._pending[:MAX_VERBATIM_BYTES])
        self._head = prefix[: _find_boundary(prefix, _HEAD_BYTES)]
        if b"\0" in prefix or not prefix.isascii():
            codec = self._detect_codec(prefix[: 4 * _HEAD_BYTES])
            if codec is None or len(codec.decode(b"AAAA")) < 4:
                # The prefix must not end between the surrogates of a pair.
                is_truncated = codec is not None and codec.decode(prefix).endswith("\ufffd")
                self._head, self.is_done = prefix[:-2] if is_truncated else prefix, True
                self._pending.clear()

    def _add_block(self, block: bytes) -> None:
        """Sample and validate `block`, which is the start of `_pending` and ends at a character boundary."""
        self._sample_shift_markers(block)
        if not block.isascii():
            self._sample_spread(block)
            self._sample_byte_structure(block)
            self._validate_block(block)
        self._block_offset += len(block)
        del self._pending[: len(block)]

    def _sample_shift_markers(self, block: bytes) -> None:
        # HZ text is ASCII, and "~" is a common trail byte elsewhere.
        markers = [marker for marker in self._unseen_markers if marker != b"~{" or block.isascii()]
        # A search for one byte is much faster than a search for two.
        for marker in [marker for marker in markers if marker[0] in block and marker in block]:
            self._unseen_markers.remove(marker)
            marker_offset = block.find(marker)
            start = _find_line(block, marker_offset)[0]
            _, end = _find_line(block, min(marker_offset + _MAX_SHIFT_CONTEXT_BYTES, len(block) - 1))
            # A line of UTF-16LE ends one byte after its LF.
            self._evidence[self._block_offset + start] = block[start : end + block.startswith(b"\0", end)]

    def _sample_spread(self, block: bytes) -> None:
        """Keep the first non-ASCII lines of every nth block, doubling n whenever they outgrow `_MAX_SPREAD_BYTES`."""
        self._non_ascii_block_count += 1
        if (self._non_ascii_block_count - 1) % self._spread_stride:
            return
        is_high, lines, size, end = block.translate(_IS_HIGH_BY_BYTE), {}, 0, 0
        while size < _MAX_BYTES_PER_BLOCK and (offset := is_high.find(1, end)) >= 0:
            start, end = _find_line(block, offset)
            lines[self._block_offset + start] = block[start:end]
            size += end - start
        self._spread.append(lines)
        self._spread_size += size
        if self._spread_size > _MAX_SPREAD_BYTES:
            self._spread = self._spread[::2]
            self._spread_stride *= 2
            self._spread_size = sum(len(line) for lines in self._spread for line in lines.values())

    def _sample_byte_structure(self, block: bytes) -> None:
        """Keep the lines that decide between UTF-8, a legacy encoding and a mix, and between similar code pages."""
        try:
            codecs.utf_8_decode(block, "strict", True)
        except UnicodeDecodeError as error:
            self._has_non_utf_8_block = True
            self._keep_line(block, error.start, "not-utf-8")
        else:
            self._has_utf_8_block = True
            if self._line_count_by_kind["utf-8-block"] < _MAX_LINES_PER_KIND:
                self._keep_line(block, block.translate(_IS_HIGH_BY_BYTE).find(1), "utf-8-block")
            return
        classes = block.translate(self._class_by_byte, _ASCII_EXCEPT_NEWLINE)
        if _UNSEEN_BYTE_CLASS in classes:
            for byte in find_present_bytes(block).translate(None, self._seen_high_bytes):
                self._keep_line(block, block.find(byte), f"byte-{byte}")
                self._class_by_byte[byte] = _UTF_8_CLASS_BY_BYTE[byte]
                self._seen_high_bytes += bytes([byte])
            classes = block.translate(self._class_by_byte, _ASCII_EXCEPT_NEWLINE)
        if self._line_count_by_kind["utf-8-line"] < _MAX_LINES_PER_KIND:
            for offset in islice(_iter_utf_8_line_offsets(block, classes), _MAX_UTF_8_LINES_PER_BLOCK):
                self._keep_line(block, offset, "utf-8-line")

    def _validate_block(self, block: bytes) -> None:
        """Decode `block` with the provisional codec, and detect again with any line that it rejects."""
        size = self._spread_size + sum(map(len, self._evidence.values()))
        if size > 2 * self._size_at_detection:
            self._codec, self._size_at_detection = self._detect_codec(self.build_sample()), size
        codec, valid_codecs = self._codec, set()
        # The lines above already refute UTF-8 and single-byte codecs.
        if codec and not (_is_utf_8(codec) or _is_single_byte(codec)):
            if (offset := _find_error_offset(block, codec)) is None:
                valid_codecs.add(codec)
            elif self._keep_line(block, offset, "decode-error"):
                self._size_at_detection = 0
        self._valid_codecs = valid_codecs if self._valid_codecs is None else valid_codecs & self._valid_codecs

    def _keep_line(self, block: bytes, offset: int, kind: str) -> bool:
        """Keep the line at `offset` of `block`, unless there are enough of that `kind`. Return whether it was kept."""
        if self._line_count_by_kind[kind] >= _MAX_LINES_PER_KIND:
            return False
        self._line_count_by_kind[kind] += 1
        start, end = _find_line(block, offset)
        if len(self._evidence.get(self._block_offset + start, b"")) < end - start:
            self._evidence[self._block_offset + start] = block[start:end]
        return True


def _find_boundary(block: bytes, limit: int) -> int:
    """Find an offset at or shortly before `limit` at which a character starts, preferably a line start."""
    low = max(limit - _MAX_LINE_CONTEXT_BYTES, 0)
    if (line_start := block.rfind(b"\n", low, limit) + 1) or limit <= 0:
        return line_start
    if (escape_offset := block.rfind(ESCAPE_TO_ASCII, low, limit)) >= 0:
        return escape_offset + len(ESCAPE_TO_ASCII)
    if kept_length := len(block[low:limit].rstrip(_NON_FINAL_BYTES)):
        return low + kept_length
    if not low:
        return 0
    # A long run without ASCII is UTF-8, or else consists of one-byte or two-byte characters.
    if re.fullmatch("\ufffd{0,3}[^\ufffd]+\ufffd?", block[low:limit].decode(errors="replace")):
        return len(block[:limit].rstrip(HIGH_BYTES[:0x40])) - 1
    return limit - (limit - len(block[:limit].rstrip(_NON_FINAL_BYTES))) % 2


def _find_line(block: bytes, offset: int) -> tuple[int, int]:
    """Find the span of the line that contains `offset`, shortened at character boundaries if it is long."""
    low, high = max(offset - _MAX_LINE_CONTEXT_BYTES, 0), offset + 2 * _MAX_LINE_CONTEXT_BYTES
    start = block.rfind(b"\n", low, offset) + 1 or _find_boundary(block, low)
    end = block.find(b"\n", offset, high) + 1 or (len(block) if high >= len(block) else _find_boundary(block, high))
    return start, end


def _iter_utf_8_line_offsets(block: bytes, classes: bytes) -> Iterator[int]:
    """Iterate over the first non-ASCII offsets of the valid UTF-8 lines. `classes` omits all ASCII but newlines."""
    classes, lines = b"\n%s\n" % classes, None
    for match in islice(_UTF_8_LINE_CLASSES.finditer(classes), _MAX_LINES_PER_KIND):
        lines = lines or block.split(b"\n")
        index = classes.count(b"\n", 0, match.start())
        if "\ufffd" not in lines[index].decode(errors="replace"):
            yield sum(map(len, lines[:index])) + index + lines[index].translate(_IS_HIGH_BY_BYTE).find(1)


def _find_error_offset(data: bytes, codec: Codec) -> int | None:
    # For valid bytes, decoding takes half the time of locating errors.
    if "\ufffd" not in codec.decode(data):
        return None
    return next((span.start for span in codec.iter_error_spans(data)), None)


@cache
def _is_utf_8(codec: Codec) -> bool:
    return codec.decode("é日".encode()) == "é日"


@cache
def _is_single_byte(codec: Codec) -> bool:
    return not _is_utf_8(codec) and len(codec.decode(bytes(range(0x100)))) == 0x100


@cache
def _is_stateless(codec: Codec) -> bool:
    """Check whether `codec` decodes each ASCII byte to one character, so that ASCII blocks need no validation."""
    return len(text := codec.decode(_STATEFUL_PROBE)) == len(_STATEFUL_PROBE) and "\ufffd" not in text
