"""Adapt Brotli to zlib's decompressor interface."""

import brotli

from .streams import CompressionFormat


class _BrotliDecompressor:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()
        self.eof = False
        self.unconsumed_tail = self.unused_data = b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        needs_input = self._stream.can_accept_more_data()
        accepted_data, self.unconsumed_tail = (data, b"") if needs_input else (b"", data)
        output: bytes = self._stream.process(accepted_data, output_buffer_limit=max_length)
        self.eof = self._stream.is_finished()
        return output


def get_brotli_format(stream: bytes) -> CompressionFormat:
    """Get the format with the window size of `stream`: https://www.rfc-editor.org/rfc/rfc7932#section-9.1"""
    header = stream[0] if stream else 0
    # Where the size is in a second field, 17 is its upper bound.
    window_bits = 17 + (header >> 1 & 7) if header & 1 else 16
    return CompressionFormat("Brotli", _BrotliDecompressor, brotli.error, window_bytes=1 << window_bits)
