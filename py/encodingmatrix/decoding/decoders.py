"""Decoding functions that select the decoder by encoding."""

from collections.abc import Iterator
from functools import cache
from itertools import dropwhile, takewhile

from ..limits import require_document_bytes
from ..span import Span
from .base import REPLACEMENT_CHARACTER, DecodedCharacter, Decoder
from .encodings import MULTI_BYTE, SINGLE_BYTE, UTF_16, Encoding, require_encoding
from .error_counting import count_errors_in_one_pass
from .iso_2022_jp import Iso2022JpDecoder
from .multi_byte import MultiByteDecoder
from .single_byte import SingleByteDecoder, get_single_byte_table
from .unicode import ReplacementDecoder, Utf8Decoder, Utf16Decoder

# The encodings in which an ASCII byte can be the trail byte of a character.
ASCII_TRAIL_ENCODINGS: tuple[Encoding, ...] = tuple(
    encoding for encoding in MULTI_BYTE if encoding is not Encoding.EUC_JP
)
# In `_DELIMITED_ENCODINGS`, each of `_DELIMITERS` has a character boundary on both sides.
_DELIMITED_ENCODINGS = frozenset((Encoding.UTF_8, *MULTI_BYTE))
_DELIMITERS = b'\n\r "<>'


@cache
def get_decoder(encoding: Encoding) -> Decoder:
    if encoding in SINGLE_BYTE:
        return SingleByteDecoder(get_single_byte_table(encoding))
    if encoding in MULTI_BYTE:
        return _get_multi_byte_decoder(encoding)
    if encoding in UTF_16:
        return Utf16Decoder(big_endian=encoding is Encoding.UTF_16BE)
    if encoding is Encoding.ISO_2022_JP:
        return Iso2022JpDecoder(get_decoder(Encoding.EUC_JP))
    return Utf8Decoder() if encoding is Encoding.UTF_8 else ReplacementDecoder()


@cache
def _get_multi_byte_decoder(encoding: Encoding) -> MultiByteDecoder:
    return _get_multi_byte_decoder(Encoding.GB18030) if encoding is Encoding.GBK else MultiByteDecoder(encoding.value)


def decode_as(data: bytes, encoding: str) -> str:
    """Decode `data` as `encoding`, without sniffing. A BOM is decoded like any other character."""
    return get_decoder(require_encoding(encoding)).decode(require_document_bytes(data))


def decode_strictly(data: bytes, encoding: Encoding) -> str | None:
    """Decode `data` as `encoding`, or return None if the text would contain U+FFFD."""
    if encoding in MULTI_BYTE and _get_multi_byte_decoder(encoding).has_error_at_first_codec_failure(data):
        return None
    return None if REPLACEMENT_CHARACTER in (text := get_decoder(encoding).decode(data)) else text


def count_errors(data: bytes, encoding: Encoding) -> int:
    """Count the decode errors in `data`. A validly encoded U+FFFD is not an error."""
    return get_decoder(encoding).count_errors(data)


def count_all_errors(data: bytes) -> dict[Encoding, int]:
    """Return `count_errors` for all 40 encodings, sharing one pass over `data` where possible."""
    counters = {
        encoding: counter
        for encoding in Encoding
        if isinstance(counter := get_decoder(encoding), SingleByteDecoder | MultiByteDecoder | Utf8Decoder)
    }
    distinct_counters = list(dict.fromkeys(counters.values()))
    count_by_counter = dict(zip(distinct_counters, count_errors_in_one_pass(data, distinct_counters), strict=True))
    return {
        encoding: count_by_counter[counters[encoding]] if encoding in counters else count_errors(data, encoding)
        for encoding in Encoding
    }


def iter_error_spans(data: bytes, encoding: Encoding, start: int = 0) -> Iterator[Span]:
    """Iterate over the span of each decode error that starts at or after `start`."""
    return dropwhile(lambda span: span.start < start, get_decoder(encoding).iter_error_spans(data, start))


def iter_characters(
    data: bytes, encoding: Encoding, start: int = 0, end: int | None = None
) -> Iterator[DecodedCharacter]:
    """Iterate over each character that overlaps `data[start:end]`, decoded in the context of all of `data`.

    This runs Python code for every character, so use it for short ranges only.
    """
    stop = len(data) if end is None else min(end, len(data))
    if start >= stop:
        return iter(())
    characters = dropwhile(lambda character: character.end <= start, get_decoder(encoding).iter_characters(data, start))
    return takewhile(lambda character: character.start < stop, characters)


def decode_span(data: bytes, encoding: Encoding, span: Span) -> str:
    """Return the text of the characters that overlap `span`, decoded in the context of all of `data`."""
    decoder, (start, end) = get_decoder(encoding), span
    end = min(end, len(data))
    if start < end and type(decoder) is not SingleByteDecoder:
        delimiters = _DELIMITERS if encoding in _DELIMITED_ENCODINGS else b""
        if not (start and data[start - 1] in delimiters):
            start = next(iter_characters(data, encoding, start)).start
        if not (end < len(data) and data[end] in delimiters):
            end = next(iter_characters(data, encoding, end - 1)).end
    return decoder.decode_range(data, start, end) if start < end else ""


def is_trail_byte(data: bytes, encoding: Encoding, offset: int) -> bool:
    """Check whether `data[offset]`, an ASCII byte other than a digit, is the trail byte of a valid character."""
    if encoding not in ASCII_TRAIL_ENCODINGS or offset <= 0:
        return False
    return _get_multi_byte_decoder(encoding).is_trail_byte(data, offset)
