"""Incremental reading and decompression, with size limits."""

import io
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Protocol

from ..limits import MAX_DOCUMENT_BYTES, InputError, check_document_size

GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
CHUNK_BYTES = 64 * 1024
GZIP_WBITS = 31
ZLIB_WBITS = 15
RAW_DEFLATE_WBITS = -15


class Decompressor(Protocol):
    """The part of zlib's interface that bounds the output."""

    @property
    def eof(self) -> bool: ...
    @property
    def unconsumed_tail(self) -> bytes: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class CompressionFormat(NamedTuple):
    """A compression format. If its members can be concatenated, each starts with `magic`.

    The decompressor may have produced up to `window_bytes` of output that it discards on an error.
    """

    display_name: str
    create_decompressor: Callable[[], Decompressor]
    error_type: type[Exception]
    magic: bytes = b""
    window_bytes: int = 0


class TruncatedDataError(InputError):
    """The data ends prematurely. The output so far is valid."""


class DecompressionBombError(InputError):
    """The expansion budget is exhausted. This aborts the archive, whereas other errors abort one entry."""


class ExpansionBudget:
    """The number of bytes that one input may decompress to, over all of its entries and layers."""

    # One layer of deflate cannot exceed 1,032:1. Brotli, Zstandard, and nested or overlapping entries can.
    _MAX_RATIO = 1100

    def __init__(self, input_bytes: int = 0) -> None:
        self._remaining_bytes = 8 * MAX_DOCUMENT_BYTES + input_bytes * self._MAX_RATIO

    def add_input(self, input_bytes: int) -> None:
        self._remaining_bytes += input_bytes * self._MAX_RATIO

    @property
    def is_low(self) -> bool:
        """Whether only the reserve remains, which is not to be spent on speculative decompression."""
        return self._remaining_bytes < 4 * MAX_DOCUMENT_BYTES

    def charge_output(self, output_bytes: int) -> None:
        self._remaining_bytes -= output_bytes
        if self._remaining_bytes < 0:
            raise DecompressionBombError(
                "The archive is a decompression bomb: it passes the limit of 1,100 times its own size."
            )


class ByteStream:
    """A buffered reader over `read_chunk`, which returns b"" at the end and may continue after raising InputError.

    An error during lookahead is deferred until reading reaches it, so that it is attributed to the correct entry.
    """

    def __init__(self, read_chunk: Callable[[], bytes]) -> None:
        self._read_chunk = read_chunk
        self._buffer = bytearray()
        self._deferred_error: InputError | None = None
        self.position = 0

    @classmethod
    def from_bytes(cls, data: bytes) -> "ByteStream":
        file = io.BytesIO(data)
        return cls(lambda: file.read(CHUNK_BYTES))

    def peek(self, size: int) -> bytes:
        while len(self._buffer) < size and not self._deferred_error:
            try:
                chunk = self._read_chunk()
            except InputError as error:
                self._deferred_error = error
            else:
                if not chunk:
                    break
                self._buffer += chunk
        return bytes(self._buffer[:size])

    def read(self, size: int = CHUNK_BYTES) -> bytes:
        """Return at most `size` bytes. The result is empty only at the end of the stream."""
        if not self.peek(1) and self._deferred_error:
            try:
                raise self._deferred_error
            finally:  # A reference to the error would form a cycle with its traceback, and retain the data.
                self._deferred_error = None
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        self.position += len(data)
        return data

    def unread(self, data: bytes) -> None:
        self._buffer[:0] = data
        self.position -= len(data)

    def read_up_to(self, size: int) -> bytes:
        """Return `size` bytes, or fewer at the end of the stream."""
        data = io.BytesIO()
        self._copy_into(data, size)
        return data.getvalue()

    def read_until_truncation(self, size: int) -> tuple[bytes, bool]:
        """Read up to `size` bytes and whether the compressed data was truncated, without raising for that."""
        data, is_truncated = io.BytesIO(), True
        with suppress(TruncatedDataError):
            self._copy_into(data, size)
            is_truncated = False
        return data.getvalue(), is_truncated

    def _copy_into(self, data: io.BytesIO, size: int) -> None:
        while data.tell() < size and (chunk := self.read(size - data.tell())):
            data.write(chunk)

    def read_all(self, overhead_bytes: int = 0) -> bytes:
        """Read the remainder, which may be one document plus `overhead_bytes` of container overhead."""
        data = self.read_up_to(MAX_DOCUMENT_BYTES + overhead_bytes + 1)
        check_document_size(len(data) - overhead_bytes)
        return data

    def skip(self, size: int) -> int:
        """Discard up to `size` bytes and return how many there were."""
        remaining = size
        while remaining and (chunk := self.read(remaining)):
            remaining -= len(chunk)
        return size - remaining


class Inflater:
    """A chunk reader that decompresses concatenated members, and resumes at the next one after a corrupt member."""

    # zlib copies its unused input at the end of each member, and members can be tiny.
    _INPUT_BYTES = 8 * 1024
    # A truncated member consumes the following members as its own data, and zlib detects that only later.
    _REWIND_BYTES = 128 * 1024
    _REWIND_COST_PER_BYTE = 256

    def __init__(
        self,
        source: ByteStream,
        budget: ExpansionBudget,
        compression: int | CompressionFormat = GZIP_WBITS,
        *,
        first_member_only: bool = False,
    ) -> None:
        if isinstance(compression, int):
            compression = CompressionFormat(
                "compressed", partial(zlib.decompressobj, compression), zlib.error, GZIP_MAGIC
            )
        self._source, self._budget, self._compression, self._first_member_only = (
            source,
            budget,
            compression,
            first_member_only,
        )
        self._is_finished = self._is_recovering = False
        self._start_member()

    def __call__(self) -> bytes:
        while not self._is_finished:
            if self._decompressor.eof:
                self._is_finished = self._first_member_only or not self._skip_padding()
                self._start_member()
            elif output := self._decompress_chunk():
                self._is_recovering = False
                self._budget.charge_output(len(output))
                return output
        return b""

    def _start_member(self) -> None:
        self._decompressor = self._compression.create_decompressor()
        self._consumed_input = bytearray()
        # The source offset of the member that produced the last chunk.
        self.member_start = self._source.position

    def _decompress_chunk(self) -> bytes:
        input_data = self._source.read(self._INPUT_BYTES)
        try:
            output = self._decompressor.decompress(input_data, CHUNK_BYTES)
        except self._compression.error_type:
            self._budget.charge_output(self._compression.window_bytes)
            return self._resynchronize(input_data)
        unconsumed = self._decompressor.unused_data if self._decompressor.eof else self._decompressor.unconsumed_tail
        self._source.unread(unconsumed)
        self._consumed_input += input_data[: len(input_data) - len(unconsumed)]
        del self._consumed_input[: -self._REWIND_BYTES]
        return output if input_data or output or self._decompressor.eof else self._resynchronize(b"")

    def _resynchronize(self, input_data: bytes) -> bytes:
        """Rewind and seek to the next member after an error in `input_data`. Raise InputError once per corruption."""
        # Rewinding is charged to the budget, so that many false magic numbers cannot cause quadratic time.
        self._budget.charge_output(len(self._consumed_input) * self._REWIND_COST_PER_BYTE)
        self._source.unread(bytes(self._consumed_input[1:]) + input_data if self._consumed_input else input_data[1:])
        self._is_finished = self._first_member_only or not self._seek_next_member()
        self._start_member()
        # False magic numbers found during the search belong to the corruption that was already reported.
        if self._is_recovering:
            return b""
        self._is_recovering = True
        if self._is_finished and not input_data:
            raise TruncatedDataError(f"The {self._compression.display_name} data is cut off.")
        raise InputError(f"The {self._compression.display_name} data is corrupt.")

    def _skip_padding(self) -> bool:
        """Skip the zeros of tape padding and a line ending from an editor. Return False at the end of the source."""
        while lookahead := self._source.peek(256):
            if not self._source.skip(len(lookahead) - len(lookahead.lstrip(b"\0\r\n"))):
                return True
        self._source.read()  # Raises the source's deferred error, if any.
        return False

    def _seek_next_member(self) -> bool:
        while (magic_offset := (lookahead := self._source.peek(1024)).find(self._compression.magic)) < 0:
            if not self._source.skip(max(1, len(lookahead) - len(self._compression.magic))):
                return False
        self._source.skip(magic_offset)
        return True
