"""The ISO-2022-JP decoder: https://encoding.spec.whatwg.org/#iso-2022-jp-decoder

Escape sequences split the bytes into runs, and select the mode of each. A mode is either a single-byte encoding or
EUC-JP with the high bits cleared. An escape that directly follows another escape is an error.
"""

from codecs import charmap_decode
from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from operator import eq, itemgetter

from ..lazy import compile_lazily
from ..span import Span
from .base import REPLACEMENT_CHARACTER, DecodedCharacter, Decoder
from .single_byte import SingleByteDecoder

ISO_2022_JP_ESCAPE = compile_lazily(rb"\x1b(?:\([BJI]|\$[@B])")
ISO_2022_JP_CONTROLS = b"\x0e\x0f\x1b"
ESCAPE_TO_ASCII = b"\x1b(B"
ESCAPE_TO_ROMAN = b"\x1b(J"
ESCAPE_TO_KATAKANA = b"\x1b(I"

_CHUNK_BYTES = 1 << 15
_CAPTURED_ESCAPE = compile_lazily(b"(%s)" % ISO_2022_JP_ESCAPE.pattern)
_ASCII_TABLE = "".join(
    REPLACEMENT_CHARACTER if byte > 0x7F or byte in ISO_2022_JP_CONTROLS else chr(byte) for byte in range(256)
)
_KATAKANA_TABLE = "".join(chr(0xFF40 + byte) if 0x21 <= byte <= 0x5F else REPLACEMENT_CHARACTER for byte in range(256))
_ROMAN_TABLE = _ASCII_TABLE.replace("\\", "\u00a5").replace("~", "\u203e")
_TABLE_BY_ESCAPE = {
    b"": _ASCII_TABLE,
    ESCAPE_TO_ASCII: _ASCII_TABLE,
    ESCAPE_TO_ROMAN: _ROMAN_TABLE,
    ESCAPE_TO_KATAKANA: _KATAKANA_TABLE,
}
# Invalid bytes map to FF, which EUC-JP rejects both as a lead and as a trail. ESC stays ASCII because, unlike other
# invalid trail bytes, it is a separate error.
_TO_EUC_JP = bytes(byte | 0x80 if 0x21 <= byte <= 0x7E else byte if byte == 0x1B else 0xFF for byte in range(256))


class _TwoByteModeDecoder(Decoder):
    """Decodes JIS X 0208 runs by translating them to EUC-JP."""

    def __init__(self, euc_jp_decoder: Decoder) -> None:
        self._euc_jp_decoder = euc_jp_decoder

    def decode(self, data: bytes) -> str:
        return self.decode_runs([data])[0]

    def decode_runs(self, runs: list[bytes]) -> list[str]:
        joined_runs = b"\n".join(run.translate(_TO_EUC_JP) for run in runs)
        return self._euc_jp_decoder.decode(joined_runs).replace("\x1b", REPLACEMENT_CHARACTER).split("\n")

    def count_errors(self, data: bytes) -> int:
        return self._euc_jp_decoder.count_errors(data.translate(_TO_EUC_JP)) + data.count(b"\x1b")

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        for character in self._euc_jp_decoder.iter_characters(data.translate(_TO_EUC_JP), start):
            is_escape_byte = character.text == "\x1b"
            yield character._replace(text=REPLACEMENT_CHARACTER, is_error=True) if is_escape_byte else character


def iter_iso_2022_jp_runs(data: bytes, start: int = 0) -> Iterator[tuple[bytes, int, int, bool]]:
    """Generate `(escape, start, end, is_escape_error)` for each run.

    `start` must be 0 or the offset of an escape. `escape` is empty for the run before the first escape.
    """
    escape, is_escape_error = b"", False
    for match in ISO_2022_JP_ESCAPE.finditer(data, start) if b"\x1b" in data else ():
        yield escape, start, match.start(), is_escape_error
        is_escape_error = bool(escape) and match.start() == start
        escape, start = match[0], match.end()
    yield escape, start, len(data), is_escape_error


def _iter_chunks(data: bytes, start: int = 0) -> Iterator[Span]:
    """Generate consecutive chunks that consist of complete runs."""
    while start < len(data):
        escape_offset = data.find(b"\x1b", start + _CHUNK_BYTES)
        escape = ISO_2022_JP_ESCAPE.search(data, escape_offset) if escape_offset >= 0 else None
        end = escape.start() if escape else len(data)
        yield Span(start, end)
        start = end


def _split_runs(data: bytes, chunk: Span) -> tuple[list[bytes], list[bytes], dict[bytes, list[bytes]]]:
    """Return the runs of `chunk`, the escape before each run, and the runs grouped by escape."""
    chunk_data = data[chunk.start : chunk.end]
    parts = _CAPTURED_ESCAPE.split(chunk_data) if b"\x1b" in chunk_data else [chunk_data]
    runs, escapes = parts[::2], [b"", *parts[1::2]]
    runs_by_escape = {escape: list(compress(runs, map(eq, escapes, repeat(escape)))) for escape in set(parts[1::2])}
    return runs, escapes, runs_by_escape | {b"": runs[:1]}


class Iso2022JpDecoder(Decoder):
    def __init__(self, euc_jp_decoder: Decoder) -> None:
        self._two_byte_decoder = _TwoByteModeDecoder(euc_jp_decoder)
        self._decoder_by_escape: dict[bytes, Decoder] = {
            escape: SingleByteDecoder(table) for escape, table in _TABLE_BY_ESCAPE.items()
        }
        self._decoder_by_escape |= dict.fromkeys((b"\x1b$@", b"\x1b$B"), self._two_byte_decoder)

    def decode(self, data: bytes) -> str:
        return "".join(self._decode_chunk(data, chunk) for chunk in _iter_chunks(data))

    def count_errors(self, data: bytes) -> int:
        return sum(self._count_chunk_errors(data, chunk) for chunk in _iter_chunks(data))

    def _count_chunk_errors(self, data: bytes, chunk: Span) -> int:
        runs, _, runs_by_escape = _split_runs(data, chunk)
        # Each empty run between two escapes is one error.
        error_count = runs[1 : None if chunk.end < len(data) else -1].count(b"")
        for escape, mode_runs in runs_by_escape.items():
            if escape in _TABLE_BY_ESCAPE:
                error_count += self._decoder_by_escape[escape].count_errors(b"".join(mode_runs))
            else:
                # Each ESC separator terminates a pending character, and adds one error that must be subtracted.
                error_count += self._two_byte_decoder.count_errors(b"\x1b".join(mode_runs)) - len(mode_runs) + 1
        return error_count

    def _decode_chunk(self, data: bytes, chunk: Span) -> str:
        """Decode `chunk` with one call for each mode, because runs are short and numerous."""
        _, escapes, runs_by_escape = _split_runs(data, chunk)
        texts_by_escape = {escape: iter(self._decode_runs(escape, runs)) for escape, runs in runs_by_escape.items()}
        texts = list(map(next, map(texts_by_escape.__getitem__, escapes)))
        # Each empty run between two escapes is one error.
        between_escapes = slice(1, None if chunk.end < len(data) else -1)
        texts[between_escapes] = [text or REPLACEMENT_CHARACTER for text in texts[between_escapes]]
        # Without the empty strings, join() can return a single text without copying it.
        return "".join(filter(None, texts))

    def _decode_runs(self, escape: bytes, runs: list[bytes]) -> Iterable[str]:
        if escape not in _TABLE_BY_ESCAPE:
            return self._two_byte_decoder.decode_runs(runs)
        return map(itemgetter(0), map(charmap_decode, runs, repeat("strict"), repeat(_TABLE_BY_ESCAPE[escape])))

    def iter_characters(self, data: bytes, start: int) -> Iterator[DecodedCharacter]:
        runs = iter_iso_2022_jp_runs(data, self._find_last_escape(data, start))
        for escape, run_start, run_end, is_escape_error in runs:
            if escape:
                text = REPLACEMENT_CHARACTER if is_escape_error else ""
                yield DecodedCharacter(run_start - len(escape), run_start, text, is_escape_error)
            if run_end > start:
                decoder = self._decoder_by_escape[escape]
                for character in decoder.iter_characters(data[run_start:run_end], max(start - run_start, 0)):
                    yield character._replace(start=run_start + character.start, end=run_start + character.end)

    def decode_range(self, data: bytes, start: int, end: int) -> str:
        escape = ISO_2022_JP_ESCAPE.match(data, self._find_last_escape(data, start))
        if not escape or escape.end() > start:
            return self.decode(data[start:end])
        # Prepend the active escape, unless that would turn a valid escape at `start` into an error.
        starts_with_valid_escape = escape.end() < start and ISO_2022_JP_ESCAPE.match(data, start)
        return self.decode(data[start:end] if starts_with_valid_escape else escape[0] + data[start:end])

    def iter_error_spans(self, data: bytes, start: int) -> Iterator[Span]:
        for chunk in _iter_chunks(data, self._find_last_escape(data, start)):
            if self._count_chunk_errors(data, chunk):
                yield from self._iter_chunk_error_spans(data, chunk, start)

    def _iter_chunk_error_spans(self, data: bytes, chunk: Span, start: int) -> Iterator[Span]:
        for escape, run_start, run_end, is_escape_error in iter_iso_2022_jp_runs(data, chunk.start):
            if is_escape_error:
                yield Span(run_start - len(escape), run_start)
            if run_start > chunk.end:
                return
            decoder = self._decoder_by_escape[escape]
            if run_end > start and decoder.count_errors(run := data[run_start:run_end]):
                for span in decoder.iter_error_spans(run, max(start - run_start, 0)):
                    yield Span(run_start + span.start, run_start + span.end)

    def _find_last_escape(self, data: bytes, offset: int) -> int:
        """Find the start of the last escape that ends at or before `offset`, or 0."""
        last_start = 0
        for escape in self._decoder_by_escape if data.rfind(b"\x1b", 0, offset) > 0 else ():
            if escape:
                last_start = max(last_start, data.rfind(escape, last_start, offset))
        return last_start
