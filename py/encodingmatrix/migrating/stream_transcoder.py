"""Transcode a stream of any length to UTF-8, block by block, with the decoders that a document gets."""

from collections.abc import Iterable, Iterator

from ..decoding import BOM, REPLACEMENT_CHARACTER, Encoding, get_decoder
from ..decoding.codec import UTF_8, Codec
from ..detection import DetectionResult, TranscodedText
from ..limits import InputError
from ..sniffing import RawBytes
from ..span import Span

_BLOCK_BYTES = 1 << 17
_SPLIT_WINDOW_BYTES = 1 << 12
_MAX_BLOCK_BYTES = 16 << 20


def iter_transcoded_chunks(
    chunks: Iterable[bytes], detection: DetectionResult, *, has_bom: bool, is_strict: bool
) -> Iterator[bytes]:
    """Iterate over `chunks` in UTF-8, which starts with a BOM exactly if `has_bom`.

    An invalid byte sequence raises InputError if `is_strict`, and otherwise becomes U+FFFD.
    """
    for offset, utf_8, error_offset in _transcode_blocks(chunks, detection):
        if is_strict and error_offset is not None:
            raise InputError(describe_decode_error(error_offset, detection.codec))
        yield utf_8 if offset else (BOM if has_bom else b"") + utf_8.removeprefix(BOM)


def find_first_error(chunks: Iterable[bytes], detection: DetectionResult) -> int | None:
    """Find the offset of the first invalid byte sequence in `chunks`."""
    error_offsets = (error_offset for _, _, error_offset in _transcode_blocks(chunks, detection, is_dry_run=True))
    return next((offset for offset in error_offsets if offset is not None), None)


def describe_decode_error(offset: int, codec: Codec) -> str:
    return f"The bytes at offset {offset:,} are invalid in {codec.name}."


def _transcode_blocks(
    chunks: Iterable[bytes], detection: DetectionResult, *, is_dry_run: bool = False
) -> Iterator[tuple[int, bytes, int | None]]:
    """Yield each block's offset, its UTF-8, unless `is_dry_run` is set, and the offset of its first error."""
    codec, offset = detection.codec, 0
    for block in _split_into_blocks(chunks, codec):
        errors: Iterable[Span] = ()
        if codec.is_ascii_compatible and block.isascii():
            utf_8 = block
        elif detection.mixed_encoding or block.startswith(BOM):
            transcoded = TranscodedText(RawBytes(block), detection)
            utf_8, errors = transcoded.data, transcoded.iter_error_spans()
        else:
            text = codec.decode(block)
            if may_have_errors := REPLACEMENT_CHARACTER in text:
                errors = codec.iter_error_spans(block)
            utf_8 = block if is_dry_run or (codec == UTF_8 and not may_have_errors) else text.encode()
        yield offset, utf_8, next((offset + span.start for span in errors), None)
        offset += len(block)


def _split_into_blocks(chunks: Iterable[bytes], codec: Codec) -> Iterator[bytes]:
    """Split `chunks` anew, so that each block decodes independently in `codec`."""
    pending = b""
    for chunk in chunks:
        for start in range(0, len(chunk), _BLOCK_BYTES):
            pending += chunk[start : start + _BLOCK_BYTES]
            if len(pending) >= _BLOCK_BYTES and (end := _find_block_end(pending, codec)):
                yield pending[:end]
                pending = pending[end:]
            if len(pending) > _MAX_BLOCK_BYTES:
                raise InputError(
                    f"Its {codec.name} text stays in one shift state for over {_MAX_BLOCK_BYTES >> 20} MiB."
                )
    if pending:
        yield pending


def _find_block_end(data: bytes, codec: Codec) -> int:
    """Find an offset near the end of `data` at which the decoder is in its initial state, or return 0."""
    offset = (len(data) - _SPLIT_WINDOW_BYTES) // 4 * 4
    if (end := codec.find_split_offset(data, offset)) < len(data):
        return end
    if codec.web_encoding is Encoding.ISO_2022_JP:
        # Without an escape sequence, the decoder never leaves its initial state.
        end = codec.find_split_offset(data, 0) if b"\x1b" in data else len(data)
        return end if end < len(data) or b"\x1b" not in data else 0
    if codec.web_encoding:
        # There is no delimiter, so the decoder has to find a character boundary.
        return next(get_decoder(codec.web_encoding).iter_characters(data, offset)).start
    return offset if codec.is_ebcdic or (codec.is_ascii_compatible and not codec.is_multi_byte) else 0
