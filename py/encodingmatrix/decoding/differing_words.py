"""Find and pick the words that encodings decode differently. Findings, guesses and samples all quote these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

from ..lazy import compile_lazily
from ..span import Span
from . import BOM, Encoding, decode_span, iter_characters
from .codec import Codec

_Word = TypeVar("_Word")

_CHUNK_BYTES = 4096
_MAX_PREFIX_BYTES = 12
# No ASCII-compatible decoder takes a separator as a trail byte, so the bytes between two of them decode independently.
_SEPARATOR = compile_lazily(rb"[\0-/:-?]|\Z")
_HIGH_BYTE = compile_lazily(rb"[\x80-\xff]")
# The quotable part of a word: its first high byte with bounded context, completing a final UTF-8 sequence.
_WORD_HEAD = compile_lazily(rb"[^\0-/:-?]{0,%d}?[\x80-\xff][^\0-/:-?]{0,17}[\x80-\xbf]{0,3}" % _MAX_PREFIX_BYTES)


def pick_differing_words(
    words: Iterable[_Word], get_decodings: Callable[[_Word], Sequence[str]], max_count: int = 1
) -> list[_Word]:
    """Pick up to `max_count` of `words`, those with the most distinct decodings first. Ties keep their order.

    `get_decodings` returns a word's text in each encoding. A word on which all encodings agree is never picked.
    `words` is consumed only until `max_count` words distinguish all of the encodings.
    """
    scored_words: list[tuple[int, _Word]] = []
    perfect_count = 0
    for word in words:
        decodings = get_decodings(word)
        if (distinct_count := len(set(decodings))) > 1:
            scored_words.append((distinct_count, word))
            perfect_count += distinct_count == len(decodings)
            if perfect_count == max_count:
                break
    scored_words.sort(key=lambda pair: -pair[0])
    return [word for _, word in scored_words[:max_count]]


def iter_differing_words(data: bytes, reference: Codec, other: Codec) -> Iterator[Span]:
    """Generate a short span in each word of `data` that `other` decodes differently from `reference`.

    `reference` must be ASCII-compatible. Only words with a high byte count, and a UTF-8 BOM is skipped.
    """
    offset = len(BOM) if data.startswith(BOM) else 0
    while high_byte := _HIGH_BYTE.search(data, offset):
        # Comparing a chunk at a time skips equal text much faster than comparing each word.
        chunk_end = _find_separator(data, high_byte.start() + _CHUNK_BYTES)
        if _is_decoded_differently(data[high_byte.start() : chunk_end], reference, other):
            yield from _iter_words_in_chunk(data, Span(offset, chunk_end), reference, other)
        offset = chunk_end


def find_first_difference(data: bytes, reference: Encoding, other: Encoding, span: Span) -> int | None:
    """Find the offset of the first character in `span` that the two encodings decode differently, if any."""
    # Text without separators can be megabytes long, which is too slow to compare a character at a time.
    start = span.start
    while span.end - start > _CHUNK_BYTES:
        chunk = Span(start, start + _CHUNK_BYTES)
        if decode_span(data, reference, chunk) != decode_span(data, other, chunk):
            break
        start = chunk.end
    pairs = zip_longest(*(iter_characters(data, encoding, start, span.end) for encoding in (reference, other)))
    return next(((expected or actual).start for expected, actual in pairs if expected != actual), None)


def _iter_words_in_chunk(data: bytes, chunk: Span, reference: Codec, other: Codec) -> Iterator[Span]:
    offset = chunk.start
    while high_byte := _HIGH_BYTE.search(data, offset, chunk.end):
        head = _WORD_HEAD.search(data, max(high_byte.start() - _MAX_PREFIX_BYTES, offset))
        assert head, "a high byte matches by itself"
        offset = _find_separator(data, head.end())
        word = Span(head.start(), offset)
        if _is_decoded_differently(head[0], reference, other):
            yield Span(*head.span())
        elif head.end() < word.end and (tail := _find_differing_tail(data, word, reference, other)):
            yield tail


def _find_differing_tail(data: bytes, word: Span, reference: Codec, other: Codec) -> Span | None:
    """Find a short span around the first difference in a long `word`, such as a line of Chinese."""
    # Only web encodings have decoders that report character offsets.
    if not (reference.web_encoding and other.web_encoding):
        return None
    if not _is_decoded_differently(data[word.start : word.end], reference, other):
        return None
    offset = find_first_difference(data, reference.web_encoding, other.web_encoding, word)
    if offset is None or not (head := _WORD_HEAD.match(data, offset)):
        return None
    prefix = iter_characters(data, reference.web_encoding, max(offset - _MAX_PREFIX_BYTES, word.start), head.end())
    return Span(next(prefix).start, head.end())


def _find_separator(data: bytes, offset: int) -> int:
    """Find the offset of the first separator at or after `offset`, or the length of `data`."""
    separator = _SEPARATOR.search(data, offset)
    assert separator, "the pattern matches at the end of the data"
    return separator.start()


def _is_decoded_differently(data: bytes, reference: Codec, other: Codec) -> bool:
    return reference.decode(data) != other.decode(data)
