"""A quick test that rules out UTF-8 segments in most legacy documents, before any word is scored."""

from ..decoding import UTF_8_SEQUENCE, count_utf_8_characters
from ..decoding.codec import Codec
from ..decoding.strict_decoding import StrictDecodingCache
from ..lazy import compile_lazily


def _build_class_table(*rows: tuple[bytes, int, int]) -> bytes:
    """Build a `bytes.translate` table from `rows` of a class and an inclusive range. Other bytes become "."."""
    table = bytearray(b"." * 256)
    for byte_class, first, last in rows:
        table[first : last + 1] = byte_class * (last + 1 - first)
    return bytes(table)


# Multi-byte text has many valid sequences by accident, so these look for words: "a" is an ASCII letter, "t" a trail
# byte, "L" the lead of a Latin letter, "A" that of another alphabet's letter, and "3" that of a three-byte sequence.
_WORD_CLASSES = _build_class_table(
    (b"a", 0x41, 0x5A),
    (b"a", 0x61, 0x7A),
    (b"t", 0x80, 0xBF),
    (b"L", 0xC3, 0xC5),
    (b"A", 0xCE, 0xD1),
    (b"A", 0xD7, 0xD9),
    (b"3", 0xE0, 0xEF),
)
_WORDS = (b"3tt3tt", b"AtAtAt", b"aaLt", b"aLta", b"Ltaa", b"a3tta")
_MAX_EXAMINED_MARKERS = 32
_CONTEXT_BYTES = 32
_WORD_BYTES = compile_lazily(rb"\A[@-~\x80-\xff]*+")
_LONG_RUN = compile_lazily(rb"(?:%s){4}" % UTF_8_SEQUENCE)
_SURROGATE_PAIR = compile_lazily(rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf]")


def may_contain_utf_8(cache: StrictDecodingCache, legacy_codec: Codec) -> bool:
    """Check whether `cache.data`, which is best decoded as `legacy_codec`, has sequences that could be real UTF-8."""
    data = cache.data
    if 0xED in data and _SURROGATE_PAIR.search(data):
        # The decoder rejects the surrogates of CESU-8.
        return True
    if legacy_codec.is_multi_byte and is_strictly_decodable(cache, legacy_codec):
        return _has_utf_8_word(data)
    return not data.decode(errors="ignore").isascii()


def _has_utf_8_word(data: bytes) -> bool:
    """Check whether one of `_WORDS` occurs in a word that is valid UTF-8, or in a long run of valid sequences."""
    classes = data.translate(_WORD_CLASSES)
    for marker in _WORDS:
        offset = -1
        for _ in range(_MAX_EXAMINED_MARKERS):
            if (offset := classes.find(marker, offset + 1)) < 0:
                break
            prefix = _WORD_BYTES.findall(data[max(offset - _CONTEXT_BYTES, 0) : offset][::-1])[0][::-1]
            word = prefix + _WORD_BYTES.findall(data[offset : offset + _CONTEXT_BYTES])[0]
            if _LONG_RUN.search(word) or count_utf_8_characters(word) is not None:
                return True
        else:
            return True
    return False


def is_strictly_decodable(cache: StrictDecodingCache, codec: Codec) -> bool:
    """Check whether the multi-byte `codec` decodes `cache.data` without errors."""
    # CPython's codec is much faster than counting errors, and accepts nearly all valid text.
    return cache.is_decodable(codec.python_codec_name) or not codec.count_errors(cache.data)
