"""Join the segments of a WARC record, which a crawler splits at the size limit of its files."""

from collections.abc import Iterator
from typing import NamedTuple

from ..limits import MAX_DOCUMENT_BYTES
from .headers import MAX_HEADER_BYTES

_MAX_OPEN_RECORDS = 64
_MAX_BUFFERED_BYTES = MAX_DOCUMENT_BYTES + MAX_HEADER_BYTES


class RecordHeader(NamedTuple):
    record_type: str
    uri: str
    content_type: str | None
    length: int
    is_truncated: bool = False
    """The crawler stored only a prefix: the record has a WARC-Truncated field, or its later segments are missing."""
    origin_id: str = ""
    """For a segment, the ID of the record's first segment."""
    segment_number: int = 0
    """Counted from 1, or 0 if the record is not segmented."""
    is_last_segment: bool = False


class SegmentJoiner:
    """Buffers the segmented records of one file until their last segments arrive."""

    def __init__(self) -> None:
        self._open_records: dict[str, tuple[RecordHeader, bytearray]] = {}

    @property
    def has_open_records(self) -> bool:
        """Whether a record awaits further segments. A file cannot be split into shards at such an offset."""
        return bool(self._open_records)

    def track_header(self, record: RecordHeader) -> None:
        """Update `has_open_records` for `record`, without buffering its block."""
        if self.is_next_segment(record):
            list(self.add_segment(record, b""))

    def is_next_segment(self, segment: RecordHeader) -> bool:
        """Check whether `segment` starts a record, or directly follows the segments that are buffered for it."""
        record, _ = self._open_records.get(segment.origin_id, (None, None))
        return segment.segment_number == (record.segment_number if record else 0) + 1

    def add_segment(self, segment: RecordHeader, block: bytes) -> Iterator[tuple[RecordHeader, bytes]]:
        """Buffer `block`, then yield each record that is complete or that no longer fits in the buffer."""
        first, data = self._open_records.pop(segment.origin_id, (segment._replace(length=0), bytearray()))
        data += block
        record = first._replace(
            length=first.length + segment.length,
            segment_number=segment.segment_number,
            is_truncated=segment.is_truncated,
        )
        if segment.is_last_segment or segment.is_truncated or record.length > _MAX_BUFFERED_BYTES:
            yield record, bytes(data)
            return
        self._open_records[segment.origin_id] = record, data
        buffered_size = sum(len(buffer) for _, buffer in self._open_records.values())
        if len(self._open_records) > _MAX_OPEN_RECORDS or buffered_size > _MAX_BUFFERED_BYTES:
            yield from self.flush_records()

    def flush_records(self) -> Iterator[tuple[RecordHeader, bytes]]:
        """Generate every incomplete record as a truncated one."""
        while self._open_records:
            record, data = self._open_records.pop(next(iter(self._open_records)))
            yield record._replace(is_truncated=True), bytes(data)
