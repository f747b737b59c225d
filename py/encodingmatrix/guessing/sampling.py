"""Samples a bounded number of non-ASCII words from the whole length of a document. Repeated evidence counts once."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..decoding import ASCII_BYTES, find_present_bytes
from ..lazy import compile_lazily

_SEGMENT_COUNT = 16
# The stride is coprime to the segment count, so that the first few segments are already far apart.
_SEGMENT_ORDER = tuple(index * 7 % _SEGMENT_COUNT for index in range(_SEGMENT_COUNT))
_MIN_SEGMENTED_BYTES = 512
_MAX_WORDS = 8
_MAX_WORDS_VISITED = 200
# Sampling stops at this many non-ASCII bytes, once it has _MIN_WORDS words.
_SUFFICIENT_NON_ASCII_BYTES = 72
_MIN_WORDS = 6
_MAX_WORD_BYTES = 32
# A small sample keeps more bytes of each long word.
_MAX_LONG_WORD_BYTES = 128
_SMALL_SAMPLE_WORDS = 4
_MAX_LEADING_ASCII_BYTES = 20
_MAX_CONTEXT_WORDS = 8
_MAX_CONTEXT_WINDOWS = 4
_CONTEXT_BYTES = 80
_MIN_DENSE_BYTES = 16
_DELIMITER_SAMPLE_BYTES = 2048
_MIN_DELIMITED_LINES = 3

# A separator byte never occurs inside a multi-byte character, so every encoding starts a character after one.
_SEPARATOR, _ASCII, _NON_ASCII = range(3)
_CLASS_BY_BYTE = bytes(
    _NON_ASCII if byte >= 0x80 else _ASCII if 0x30 <= byte <= 0x39 or 0x40 <= byte <= 0x7E else _SEPARATOR
    for byte in range(256)
)
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_MARKUP = compile_lazily(rb"[<>={}]")
_NOT_PROSE_HINT = compile_lazily(rb"[/_@.&][\w#]")
_NOT_PROSE = compile_lazily(rb"&#?\w+;|(?<!\S)\S*?\w[/_@.]\w\S*")
_ASCII_WORD = compile_lazily(
    rb"(?<![0-9A-Za-z\x80-\xff])[A-Za-z]{1,%d}+(?![0-9A-Za-z\x80-\xff])" % _MAX_LEADING_ASCII_BYTES
)
# A character of two or three bytes that occurs at least three times in a row.
_REPEATED_CHARACTER = compile_lazily(rb"([\x80-\xff]..??)\1\1++")
# The windows-1252 characters that data files use as field delimiters, between two ASCII fields.
_DELIMITER = compile_lazily(rb"(?<=[!-~])[\xa4\xa6\xa7\xac\xb0\xb6\xb7\xfe\xff](?=[ -~])")


class SampledWord(NamedTuple):
    """A word with at least one non-ASCII byte. If it `is_truncated`, its last character may be incomplete."""

    data: bytes
    is_truncated: bool


class WordSample(NamedTuple):
    """The sampled `words`, and in `context` the ASCII words near them."""

    words: tuple[SampledWord, ...]
    context: tuple[str, ...]


def sample_words(data: bytes) -> WordSample:
    """Return distinct non-ASCII words from all parts of `data`."""
    delimiter = _find_delimiter(data)
    if delimiter:
        # It counts once, as a word of its own between bars.
        data = b"|%s| %s" % (delimiter, data.replace(delimiter, b" "))
    # Words that differ only in their digits are the same evidence.
    spans: dict[bytes, tuple[int, int]] = {}
    non_ascii_count = 0
    for span in islice(_iter_word_spans(data.translate(_CLASS_BY_BYTE)), _MAX_WORDS_VISITED):
        start, end = span
        key = data[start : end if end - start < _MAX_WORD_BYTES else start + _MAX_WORD_BYTES].translate(_DIGITS_TO_ZERO)
        if key not in spans:
            spans[key] = span
            non_ascii_count += len(key.translate(None, ASCII_BYTES))
            if len(spans) >= (_MIN_WORDS if non_ascii_count >= _SUFFICIENT_NON_ASCII_BYTES else _MAX_WORDS):
                break
    max_length = _MAX_LONG_WORD_BYTES if len(spans) <= _SMALL_SAMPLE_WORDS else _MAX_WORD_BYTES
    words = dict.fromkeys([_build_word(data, start, end, max_length) for start, end in spans.values()])
    # Next to that much text in another script, ASCII words say nothing about the language.
    is_dense = non_ascii_count >= _MIN_DENSE_BYTES and 4 * non_ascii_count >= 3 * sum(map(len, spans))
    return WordSample(tuple(words), () if is_dense else _collect_context_words(data, list(spans.values())))


def sample_covering_words(data: bytes, byte_values: bytes) -> list[SampledWord]:
    """Return a word of `data` for each of the non-ASCII `byte_values` that occurs in it.

    Similar encodings, such as windows-1252 and ISO-8859-15, may differ in a single byte of a long document.
    """
    words: list[SampledWord] = []
    missing_bytes = find_present_bytes(data, byte_values) if byte_values else b""
    byte_classes = data.translate(_CLASS_BY_BYTE) if missing_bytes else b""
    while missing_bytes:
        start, end = _find_word_span(byte_classes, data.find(missing_bytes[0]))
        words.append(_build_word(data, start, end, _MAX_WORD_BYTES))
        missing_bytes = missing_bytes[1:].translate(None, words[-1].data)
    return list(dict.fromkeys(words))


def extract_ascii_words(text: bytes) -> list[str]:
    """Extract the ASCII words of `text` in lowercase, skipping URLs, identifiers and character references."""
    if _NOT_PROSE_HINT.search(text):
        text = _NOT_PROSE.sub(b" ", text)
    return b" ".join(_ASCII_WORD.findall(text)).decode().lower().split()


def _build_word(data: bytes, start: int, end: int, max_length: int) -> SampledWord:
    """Build the word `data[start:end]`, truncated to `max_length`, with each repeated character counted once."""
    is_truncated = end - start > max_length
    word = data[start : start + max_length if is_truncated else end]
    if match := _REPEATED_CHARACTER.search(word):
        word = word[: match.start()] + _REPEATED_CHARACTER.sub(rb"\1", word[match.start() :])
    return SampledWord(word, is_truncated)


def _find_delimiter(data: bytes) -> bytes | None:
    """Find the non-ASCII byte that separates fields, if the first lines all have the same number of one."""
    if not (match := _DELIMITER.search(data, 0, min(max(data.find(b"\n"), 0), _DELIMITER_SAMPLE_BYTES))):
        return None
    lines = data[:_DELIMITER_SAMPLE_BYTES].splitlines()
    counts = [line.count(match[0]) for line in (lines[:-1] if len(data) > _DELIMITER_SAMPLE_BYTES else lines) if line]
    return match[0] if len(counts) >= _MIN_DELIMITED_LINES and len(set(counts)) == 1 else None


def _iter_word_spans(byte_classes: bytes) -> Iterator[tuple[int, int]]:
    """Iterate over the span of the first non-ASCII word of each segment, then of the second of each, and so on."""
    length = len(byte_classes)
    if length < _MIN_SEGMENTED_BYTES:
        segments = [(0, length)]
    else:
        segments = [
            (length * index // _SEGMENT_COUNT, length * (index + 1) // _SEGMENT_COUNT) for index in _SEGMENT_ORDER
        ]
    for offset, stop in segments:
        if (non_ascii_offset := byte_classes.find(_NON_ASCII, offset, stop)) >= 0:
            span = _find_word_span(byte_classes, non_ascii_offset)
            yield span
            segments.append((span[1], stop))


def _find_word_span(byte_classes: bytes, non_ascii_offset: int) -> tuple[int, int]:
    """Find the span of the word that contains `non_ascii_offset`, with a long ASCII prefix shortened."""
    start = byte_classes.rfind(_SEPARATOR, 0, non_ascii_offset) + 1
    end = byte_classes.find(_SEPARATOR, non_ascii_offset)
    if non_ascii_offset - start > _MAX_LEADING_ASCII_BYTES:
        start = max(start, byte_classes.find(_NON_ASCII, start) - _MAX_LEADING_ASCII_BYTES)
    return start, len(byte_classes) if end < 0 else end


def _collect_context_words(data: bytes, spans: list[tuple[int, int]]) -> tuple[str, ...]:
    """Collect the distinct ASCII words next to `spans`, without crossing markup."""
    words_seen: dict[str, None] = {}
    window = range(0)
    for start, end in spans[:_MAX_CONTEXT_WINDOWS]:
        if start in window:
            continue
        before = _MARKUP.split(data[max(start - _CONTEXT_BYTES, 0) : start])[-1]
        after = _MARKUP.split(data[end : end + _CONTEXT_BYTES], 1)[0]
        window = range(start, end + len(after))
        # Drop a word that the window boundary may have truncated.
        before = before.partition(b" ")[2] if len(before) == _CONTEXT_BYTES else before
        after = after.rpartition(b" ")[0] if len(after) == _CONTEXT_BYTES else after
        words_seen.update(dict.fromkeys(extract_ascii_words(before + b" " + after)))
        if len(words_seen) >= _MAX_CONTEXT_WORDS:
            break
    return tuple(words_seen)[:_MAX_CONTEXT_WORDS]
