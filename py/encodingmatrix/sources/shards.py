"""Split a large archive into shards that separate processes can open independently."""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Literal

from ..limits import InputError
from .binary import HEAD_BYTES
from .container_detection import detect_container
from .document import Container, Document
from .streams import ZSTD_MAGIC, ByteStream, DecompressionBombError, Inflater
from .unwrap import Unwrapper, read_documents
from .warc_segments import SegmentJoiner

SHARD_BYTES = 512 * 1024
_SHARD_ENTRY_COUNT = 64
# Each shard of a zip rereads the central directory.
_MAX_ZIP_SHARDS = 256
_OVERSIZED_BYTES = 4 * 1024 * 1024
_CRAWL_CONTAINERS = ("warc", "arc")
# Zstandard produces no output until it has a complete block.
_PROBE_BYTES = 132 * 1024


@dataclass(frozen=True, slots=True)
class Shard:
    """A half-open range of a file's bytes or of a zip's entries, or the entire file."""

    unit: Literal["file", "bytes", "entries"] = "file"
    start: int = 0
    end: int = 0
    is_oversized: bool = False
    """The shard could not be split further, and may contain any number of documents."""


def split_into_shards(file: IO[bytes]) -> Iterator[Shard]:
    """Return shards whose documents, in order, are those of `file`. `read_shard` reports any corruption."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    unwrapper = Unwrapper()
    stream = unwrapper.open_stream(file)
    container = detect_container(stream.peek(HEAD_BYTES))
    if container == "zip":
        return _split_zip(file)
    if container in _CRAWL_CONTAINERS:
        return _group_into_shards(_iter_record_boundaries(stream, container), size)
    # Frames that share a dictionary cannot be read without the start of the file.
    if container == "gzip" or (container == "zstd" and stream.peek(len(ZSTD_MAGIC)) == ZSTD_MAGIC):
        probe = ByteStream(unwrapper.create_inflater(container, ByteStream.from_bytes(stream.peek(_PROBE_BYTES))))
        if (inner_container := detect_container(probe.peek(HEAD_BYTES))) in _CRAWL_CONTAINERS:
            return _group_into_shards(
                _iter_member_boundaries(unwrapper.create_inflater(container, stream), inner_container), size
            )
        container = inner_container
    return iter([Shard(is_oversized=container in ("har", "gzip", "zstd", "zip"))])


def read_shard(file: IO[bytes], shard: Shard, name: str = "") -> Iterator[Document]:
    """Generate the documents in `shard` of `file`. `name` is the file's display name."""
    unwrapper = Unwrapper()
    if shard.unit == "file":
        yield from read_documents(file, name)
    elif shard.unit == "bytes":
        file.seek(shard.start)
        yield from unwrapper.unwrap_stream(unwrapper.open_stream(file, shard.end), Document(name))
    else:
        from .zip_archive import ZipArchive, read_entries

        archive = ZipArchive(file, unwrapper.budget)
        entries = archive.document_entries[shard.start : shard.end]
        archive.budget.add_input(
            min(sum(entry.info.compress_size + 64 for entry in entries), file.seek(0, io.SEEK_END))
        )
        yield from read_entries(archive, entries, Document(name).add_container("zip"), unwrapper.unwrap_stream)


def _group_into_shards(boundaries: Iterator[tuple[int | None, int]], size: int) -> Iterator[Shard]:
    """Yield shards of at least SHARD_BYTES after decompression, from a file of `size` bytes.

    Each boundary is a file offset (None for the end) and the decompressed size before it.
    """
    start = decompressed_start = decompressed_size = 0
    for offset, decompressed_size in boundaries:
        if offset is not None and decompressed_size - decompressed_start >= SHARD_BYTES:
            yield Shard("bytes", start, offset, decompressed_size - decompressed_start > _OVERSIZED_BYTES)
            start, decompressed_start = offset, decompressed_size
    yield Shard("bytes", start, size, decompressed_size - decompressed_start > _OVERSIZED_BYTES)


def _iter_record_boundaries(stream: ByteStream, container: Container) -> Iterator[tuple[int | None, int]]:
    from .warc import RecordReader

    records, is_resynchronizing = RecordReader(stream, container), False
    joiner = SegmentJoiner()
    while True:
        start = stream.position
        # The container of a shard that starts here must be detectable from its first bytes.
        can_start_shard = not is_resynchronizing and detect_container(stream.peek(HEAD_BYTES)) == container
        try:
            if (record := records.read_header(resynchronize=is_resynchronizing)) is None:
                break
            if can_start_shard and not joiner.has_open_records:
                yield start, start
            is_resynchronizing = False
            records.skip_block(record.length)
            joiner.track_header(record)
        except InputError:
            is_resynchronizing = True
    yield None, stream.position


def _iter_member_boundaries(inflater: Inflater, container: Container) -> Iterator[tuple[int | None, int]]:
    from .warc import RecordReader

    decompressed_size = member_start = 0
    joiner = SegmentJoiner()
    while True:
        try:
            chunk = inflater()
        except DecompressionBombError:
            break
        except InputError:
            continue
        if not chunk:
            break
        is_member_start = inflater.member_start != member_start or not decompressed_size
        if is_member_start and detect_container(head := chunk[:HEAD_BYTES]) == container:
            if decompressed_size and not joiner.has_open_records:
                yield inflater.member_start, decompressed_size
            if b"warc-segment-" in head.lower():
                with suppress(InputError):
                    if record := RecordReader(ByteStream.from_bytes(chunk), container).read_header():
                        joiner.track_header(record)
        member_start = inflater.member_start
        decompressed_size += len(chunk)
    yield None, decompressed_size


def _split_zip(file: IO[bytes]) -> Iterator[Shard]:
    from .zip_archive import ZipArchive

    sizes = []
    with suppress(InputError):
        archive = ZipArchive(file)
        # Overlapping entries are a decompression bomb, which only a budget shared by all of them stops.
        has_overlap = sum(entry.info.compress_size for entry in archive.entries) > file.seek(0, io.SEEK_END)
        if not (has_overlap or archive.is_office_document or archive.har_entry):
            sizes = [entry.info.file_size for entry in archive.document_entries]
    if not sizes:
        yield Shard(is_oversized=True)
    max_bytes = max(SHARD_BYTES, sum(size for size in sizes if size <= _OVERSIZED_BYTES) // _MAX_ZIP_SHARDS)
    max_entries = max(_SHARD_ENTRY_COUNT, len(sizes) // _MAX_ZIP_SHARDS)
    start = total_size = 0
    for end, size in enumerate(sizes, 1):
        total_size += size
        if total_size >= max_bytes or end - start >= max_entries or end == len(sizes):
            yield Shard("entries", start, end, size > _OVERSIZED_BYTES)
            start, total_size = end, 0
