"""Choose the Python codec for a detected encoding."""

import functools

from ..decoding import BOM, HIGH_BYTES, SINGLE_BYTE, Encoding, find_present_bytes
from ..decoding.codec import UTF_8, Codec
from ..decoding.strict_decoding import StrictDecodingCache, is_decodable

# No single CPython codec covers the browser version of these encodings, so each has further candidates.
_ALTERNATIVE_CODEC_NAMES: dict[str, tuple[str, ...]] = {
    Encoding.BIG5: ("cp950",),
    Encoding.EUC_JP: ("euc_jis_2004",),
    Encoding.ISO_2022_JP: ("iso2022_jp_2", "iso2022_jp_2004"),
    Encoding.SHIFT_JIS: ("shift_jis_2004",),
    Encoding.WINDOWS_874: ("iso8859_11",),
    Encoding.WINDOWS_1252: ("latin-1",),
    Encoding.WINDOWS_1254: ("iso8859_9",),
}
# Their default codecs also decode some valid sequences to other characters than browsers do.
_INEXACT_ENCODINGS = (Encoding.BIG5,)
_MAX_COMPARED_BYTES = 1 << 18


def select_python_codec(cache: StrictDecodingCache, codec: Codec) -> tuple[str, bool]:
    """Select the Python codec that decodes `cache.data` most like `codec`, and whether it does so without errors."""
    data = cache.data
    if codec.is_unicode:
        return get_unicode_codec_name(data, codec), True
    default_name = codec.python_codec_name
    if codec.name in SINGLE_BYTE:
        if not any(map(data.__contains__, _list_undefined_bytes(default_name))):
            return default_name, True
        cache = StrictDecodingCache(data := find_present_bytes(data))
    if codec.name not in _INEXACT_ENCODINGS and cache.is_decodable(default_name):
        return default_name, True
    names = (default_name, *_ALTERNATIVE_CODEC_NAMES.get(codec.name, ()))
    strict_names = [name for name in names if cache.is_decodable(name)]
    if len(candidates := strict_names or names) == 1:
        return candidates[0], bool(strict_names)
    sample = data[:_MAX_COMPARED_BYTES]
    expected = codec.decode(sample)

    def count_missing_characters(name: str) -> int:
        actual = sample.decode(name, "replace")
        return 0 if actual == expected else len(set(expected).difference(actual))

    if not count_missing_characters(candidates[0]):
        return candidates[0], bool(strict_names)
    return min(candidates, key=count_missing_characters), bool(strict_names)


def get_unicode_codec_name(data: bytes, codec: Codec) -> str:
    if codec == UTF_8:
        return "ascii" if data.isascii() else "utf-8-sig" if data.startswith(BOM) else "utf-8"
    name = codec.python_name.replace("_", "-") if codec.python_name else codec.name.lower()
    if codec.code_unit_size > 1 and data.startswith("\ufeff".encode(name)):
        # Without a byte order in its name, the codec removes the BOM.
        return name[: len("utf-16")]
    return name


@functools.cache
def _list_undefined_bytes(name: str) -> list[int]:
    return [byte for byte in HIGH_BYTES if not is_decodable(bytes([byte]), name)]
