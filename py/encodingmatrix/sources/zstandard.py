"""Adapt Zstandard to zlib's decompressor interface."""

import sys

from ..limits import InputError
from .streams import ZSTD_MAGIC, ByteStream, CompressionFormat, ExpansionBudget, Inflater

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# https://iipc.github.io/warc-specifications/specifications/warc-zstd/
_DICTIONARY_MAGIC = b"\x5d\x2a\x4d\x18"
_MAX_DICTIONARY_BYTES = 16 * 1024 * 1024


class _ZstdDecompressor:
    def __init__(self, dictionary: zstd.ZstdDict | None) -> None:
        self._frame = zstd.ZstdDecompressor(dictionary)
        self.eof = False
        self.unconsumed_tail = self.unused_data = b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        accepted_data, self.unconsumed_tail = (data, b"") if self._frame.needs_input else (b"", data)
        output = self._frame.decompress(accepted_data, max_length)
        self.eof, self.unused_data = self._frame.eof, self._frame.unused_data + self.unconsumed_tail
        return output


def create_zstd_inflater(source: ByteStream, budget: ExpansionBudget) -> Inflater:
    """Create an inflater for `source`, first reading the shared dictionary that a WARC file may start with."""
    dictionary = _read_dictionary(source, budget) if source.peek(4) == _DICTIONARY_MAGIC else None
    return Inflater(source, budget, _create_format(dictionary))


def _create_format(dictionary: zstd.ZstdDict | None) -> CompressionFormat:
    return CompressionFormat("Zstandard", lambda: _ZstdDecompressor(dictionary), zstd.ZstdError, ZSTD_MAGIC)


def _read_dictionary(source: ByteStream, budget: ExpansionBudget) -> zstd.ZstdDict:
    size = int.from_bytes(source.read_up_to(8)[4:], "little")
    content = source.read_up_to(min(size, _MAX_DICTIONARY_BYTES + 1))
    if content.startswith(ZSTD_MAGIC):
        content = ByteStream(Inflater(ByteStream.from_bytes(content), budget, _create_format(None))).read_up_to(
            _MAX_DICTIONARY_BYTES + 1
        )
    if max(size, len(content)) > _MAX_DICTIONARY_BYTES:
        raise InputError(f"The Zstandard dictionary is larger than the limit of {_MAX_DICTIONARY_BYTES >> 20} MiB.")
    try:
        dictionary = zstd.ZstdDict(content)
        _ZstdDecompressor(dictionary)  # A dictionary is validated only on first use.
    except (ValueError, zstd.ZstdError):
        raise InputError("The Zstandard dictionary is corrupt.") from None
    return dictionary
