"""Open a file of any size and any encoding as a text stream."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import IO, Any

from ..decoding.codec import Codec
from ..detection.stream_sampling import MAX_VERBATIM_BYTES, READ_BYTES
from ..limits import InputError
from ..sources.binary import HEAD_BYTES, describe_binary_format
from .chardet_interface import create_sampler
from .chardet_options import DetectionOptions

# How much of a non-seekable stream is buffered for detection, unless the sample is full earlier.
# The last two raise for some errors, such as an invalid UTF-16 code unit with a byte below 0x80.
_RAISING_ERROR_HANDLERS = ("strict", "surrogateescape", "surrogatepass")
_MAX_LOOKAHEAD_BYTES = 16 << 20


class StreamDecodeError(InputError, UnicodeDecodeError):
    """Raised for bytes that the detected encoding rejects. `offset` counts bytes from the start of the stream."""

    def __init__(self, codec_name: str, invalid_bytes: bytes, reason: str, offset: int) -> None:
        UnicodeDecodeError.__init__(self, codec_name, invalid_bytes, 0, len(invalid_bytes), reason)
        self.offset = offset

    def __str__(self) -> str:
        return (
            f"{self.object!r:.60} at byte offset {self.offset} is invalid in the detected encoding, {self.encoding}. "
            'To continue past it, pass errors="replace".'
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.encoding, self.object, self.reason, self.offset)


def open_text(
    file: str | os.PathLike[str] | IO[bytes],
    *,
    language: str | None = None,
    errors: str = "strict",
    newline: str | None = None,
) -> io.TextIOWrapper:
    """Open `file`, a path or a binary file, as text in the encoding that `detect` finds, without its BOM.

    `errors` and `newline` are as for `open`. A binary file is read from its current position, and is not closed.
    A seekable file is scanned to its end first. Another is detected from up to 16 MiB at its first non-ASCII byte.
    """
    options = DetectionOptions(language)
    _validate_text_options(errors, newline)
    with ExitStack() as stack:
        is_path = isinstance(file, str | os.PathLike)
        source: Any = stack.enter_context(open(file, "rb", buffering=0)) if is_path else file  # type: ignore[arg-type]  # noqa: PTH123
        if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            advice = " Wrap bytes in io.BytesIO." if isinstance(file, bytes | bytearray) else ""
            raise InputError(f"file must be a path or a binary file, got {type(file).__name__}.{advice}")
        if _is_seekable(source):
            raw: Any = source if is_path else _BorrowedFile(source)
            codec_name = _detect_seekable(raw, options, errors)
        else:
            chunks, codec_name = _detect_non_seekable(iter_file_chunks(source), options, errors)
            raw = _ChunkReader(chunks, source if is_path else None)
        stream = io.TextIOWrapper(io.BufferedReader(raw, READ_BYTES), codec_name, errors, newline)
        stack.pop_all()
    return stream


def iter_file_chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Iterate over the rest of `file` in chunks."""
    for chunk in iter(partial(file.read, READ_BYTES), b""):
        if not isinstance(chunk, bytes | bytearray):
            raise InputError(
                f"file.read() returned {type(chunk).__name__}, expected bytes from a blocking binary file."
            )
        yield chunk


def _validate_text_options(errors: str, newline: str | None) -> None:
    if newline not in (None, "", "\n", "\r", "\r\n"):
        raise InputError(f"newline must be None, '', '\\n', '\\r' or '\\r\\n', got {newline!r:.60}.")
    try:
        codecs.lookup_error(errors)
    except (LookupError, TypeError):
        raise InputError(f"errors must name an error handler, such as 'replace', got {errors!r:.60}.") from None


def _is_seekable(file: object) -> bool:
    # GzipFile claims to be seekable even if the file that it wraps is not.
    wrapped_file = getattr(file, "fileobj", None)
    is_seekable = getattr(file, "seekable", bool)()
    return is_seekable and (not hasattr(wrapped_file, "read") or _is_seekable(wrapped_file))


def _detect_seekable(file: IO[bytes], options: DetectionOptions, errors: str) -> str:
    """Detect the codec of all of `file`, and rewind it. An error that `errors` does not handle is raised here."""
    sampler = create_sampler(options)
    codec_name = _select_codec_name(sampler.consume_chunks(iter_file_chunks(file)), options)
    file.seek(0)
    if errors in _RAISING_ERROR_HANDLERS and not sampler.is_known_valid(Codec(codec_name, codec_name)):
        for _ in _decode_chunks(iter_file_chunks(file), codec_name, errors):
            pass
        file.seek(0)
    # What is appended to the file later is more probably UTF-8 than ASCII.
    return "utf-8" if codec_name == "ascii" else codec_name


def _detect_non_seekable(
    chunks: Iterator[bytes], options: DetectionOptions, errors: str
) -> tuple[Iterator[bytes], str]:
    """Detect the codec from the first `chunks`. Return the chunks for the text stream, and their codec."""
    lookahead, codec_name = _read_lookahead(chunks, options)
    if codec_name == "ascii":
        return _transcode_after_ascii(lookahead, chunks, options, errors), "utf-8"
    return (
        chunk for chunk, _ in _decode_chunks(chain(_split_into_chunks(lookahead), chunks), codec_name, errors)
    ), codec_name


def _transcode_after_ascii(
    lookahead: bytes, chunks: Iterator[bytes], options: DetectionOptions, errors: str
) -> Iterator[bytes]:
    """Transcode the ASCII `lookahead` and then `chunks` to UTF-8, deferring detection until ASCII ends."""
    offset, codec_name = 0, "ascii"
    # The head is context for detection, so that a long run of NUL padding is not taken for binary data.
    head = lookahead[:HEAD_BYTES]
    while lookahead and codec_name == "ascii":
        yield lookahead
        offset += len(lookahead)
        lookahead, codec_name = _read_lookahead(chunks, options, head)
    for _, text in _decode_chunks(chain(_split_into_chunks(lookahead), chunks), codec_name, errors, offset):
        yield text.encode(errors=errors)


def _read_lookahead(chunks: Iterator[bytes], options: DetectionOptions, context: bytes = b"") -> tuple[bytes, str]:
    """Read enough `chunks` for detection, or about 1 MiB of ASCII. Return the bytes and their codec."""
    sampler, lookahead, is_ascii = create_sampler(options), io.BytesIO(), True
    sampler.feed(context)
    for chunk in chunks:
        sampler.feed(chunk)
        lookahead.write(chunk)
        is_ascii = is_ascii and chunk.isascii()
        if is_ascii and lookahead.tell() > MAX_VERBATIM_BYTES:
            break
        if sampler.is_full or lookahead.tell() >= _MAX_LOOKAHEAD_BYTES:
            # The last chunk may end inside a character, which finish_sample() would sample as an error.
            return lookahead.getvalue(), _select_codec_name(sampler.build_sample(), options)
    return lookahead.getvalue(), _select_codec_name(sampler.finish_sample(), options)


def _split_into_chunks(data: bytes) -> Iterator[bytes]:
    return (data[start : start + READ_BYTES] for start in range(0, len(data), READ_BYTES))


def _select_codec_name(sample: bytes, options: DetectionOptions) -> str:
    codec_name = options.rank_detections(sample)[0]["encoding"]
    if codec_name is None:
        raise InputError(f"file is {describe_binary_format(sample) or 'binary data'}, not text.")
    return codec_name


def _decode_chunks(
    chunks: Iterable[bytes], codec_name: str, errors: str, offset: int = 0
) -> Iterator[tuple[bytes, str]]:
    """Decode `chunks`, which start at `offset` of the stream, and yield each with its text."""
    decoder = codecs.getincrementaldecoder(codec_name)(errors)
    for chunk in chain(chunks, [b""]):
        offset += len(chunk)
        try:
            yield chunk, decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            # The error's object also has the bytes that the decoder held back, and always ends with `chunk`.
            error_offset = offset - len(error.object) + error.start
            invalid_bytes = bytes(error.object[error.start : error.end])
            raise StreamDecodeError(codec_name, invalid_bytes, error.reason, error_offset) from None


class _BorrowedFile(io.RawIOBase):
    """A view of a caller's seekable file from its current position. Closing the view leaves the file open."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._start = file, file.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._file.seek(offset + self._start if whence == os.SEEK_SET else offset, whence)
        return self._file.tell() - self._start


class _ChunkReader(io.RawIOBase):
    """A raw stream of `chunks`, which closes `owned_file` when it is closed."""

    def __init__(self, chunks: Iterator[bytes], owned_file: IO[bytes] | None) -> None:
        self._chunks, self._owned_file = filter(None, chunks), owned_file
        self._unread = memoryview(b"")
        self._error: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # A generator that has raised is exhausted, which a second read would take for the end of the stream.
        if self._error:
            raise self._error
        try:
            self._unread = self._unread or memoryview(next(self._chunks, b""))
        except Exception as error:
            self._error = error
            raise
        size = min(len(buffer), len(self._unread))
        buffer[:size], self._unread = self._unread[:size], self._unread[size:]
        return size

    def close(self) -> None:
        super().close()
        if self._owned_file:
            self._owned_file.close()
