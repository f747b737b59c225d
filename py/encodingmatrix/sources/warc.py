"""Read WARC files and their predecessor, ARC. A corrupt record does not affect the following records."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..lazy import compile_lazily
from ..limits import MAX_DOCUMENT_BYTES, InputError, check_document_size
from .binary import HEAD_BYTES
from .container_detection import ARC_RECORD_START, WARC_RECORD_START
from .content_codings import decode_http_body
from .document import Container, Document
from .headers import MAX_HEADER_BYTES, parse_headers, validate_web_url
from .http import mark_partial_content, parse_response_head
from .streams import CHUNK_BYTES, ByteStream, DecompressionBombError, ExpansionBudget
from .warc_segments import RecordHeader, SegmentJoiner

_HEADER_END = compile_lazily(rb"\n\r?\n")
_MAX_START_LINE_BYTES = 2048
_DOCUMENT_RECORD_TYPES = ("response", "resource", "revisit", "continuation")
# Crawlers also store their logs and DNS responses as resource and response records.
_IGNORED_SCHEMES = ("dns:", "metadata:", "urn:")
_REVISIT_MESSAGE = "This is a revisit record: the crawler stored no body, because it had the same one already."
_ORPHANED_SEGMENT_MESSAGE = "This continues a WARC record whose earlier segments are not in this file."


class RecordReader:
    def __init__(self, stream: ByteStream, container: Container) -> None:
        self._stream = stream
        self._format_name = container.upper()
        self._start_pattern = ARC_RECORD_START if container == "arc" else WARC_RECORD_START

    def read_header(self, *, resynchronize: bool = False) -> RecordHeader | None:
        """Read the next record's header, or return None at the end. `resynchronize` skips any bytes before it."""
        while not (start_line := self._start_pattern.match(lookahead := self._stream.peek(_MAX_START_LINE_BYTES))):
            if not resynchronize:
                skip_size = len(lookahead) - len(lookahead.removeprefix(b"\xef\xbb\xbf").lstrip())
                if lookahead and not skip_size:
                    raise InputError(f"The {self._format_name} is corrupt: no record begins where the last one ends.")
            elif match := self._start_pattern.search(lookahead := self._stream.peek(2 * _MAX_START_LINE_BYTES)):
                skip_size = match.start()
            else:
                skip_size = (
                    len(lookahead) - _MAX_START_LINE_BYTES
                    if len(lookahead) == 2 * _MAX_START_LINE_BYTES
                    else len(lookahead)
                )
            if not self._stream.skip(max(skip_size, 1)):
                return None
        return self._read_arc_header(start_line) if self._format_name == "ARC" else self._read_warc_header()

    def _read_arc_header(self, line: re.Match[bytes]) -> RecordHeader:
        self._stream.skip(line.end())
        uri, content_type = (line[name].decode(errors="replace") for name in ("uri", "type"))
        record_type = "response" if "://" in uri and not uri.startswith("filedesc:") else ""
        return RecordHeader(record_type, uri, content_type if "/" in content_type else None, int(line["length"]))

    def _read_warc_header(self) -> RecordHeader:
        end = _HEADER_END.search(self._stream.peek(HEAD_BYTES)) or _HEADER_END.search(self._stream.peek(CHUNK_BYTES))
        fields, _ = parse_headers(self._stream.read_up_to(end.end() if end else CHUNK_BYTES))
        if not end or not re.fullmatch("[0-9]{1,18}", length := fields.get("content-length", "")):
            raise InputError("The WARC record's header is corrupt or cut off.")
        # wget 1.19 wrote angle brackets around the URI.
        uri = fields.get("warc-target-uri", "").strip("<>").replace(" ", "%20")
        record_type = fields.get("warc-type", "").lower()
        segment_number = fields.get("warc-segment-number", "")
        return RecordHeader(
            record_type,
            uri,
            fields.get("content-type"),
            int(length),
            is_truncated="warc-truncated" in fields,
            origin_id=fields.get("warc-segment-origin-id") or fields.get("warc-record-id", ""),
            segment_number=int(segment_number) if re.fullmatch("[0-9]{1,9}", segment_number) else 0,
            is_last_segment="warc-segment-total-length" in fields,
        )

    def read_block(self, record: RecordHeader) -> tuple[bytes, bool]:
        """Read the record's block and whether the file ends inside it. Of an oversized block, return a prefix."""
        size = record.length if record.length <= MAX_DOCUMENT_BYTES + MAX_HEADER_BYTES else MAX_HEADER_BYTES
        block, _ = self._stream.read_until_truncation(size)
        if len(block) == size:
            self.skip_block(record.length - size)
        elif next_record := self._start_pattern.search(block):
            self._stream.unread(block[next_record.start() :])
            raise self._build_length_error()
        return block, len(block) < size

    def skip_block(self, remaining_size: int) -> None:
        """Skip `remaining_size` bytes. Raise InputError unless the record ends there."""
        if self._stream.skip(remaining_size) < remaining_size:
            raise InputError(f"The {self._format_name} record is cut off.")
        lookahead = self._stream.peek(_MAX_START_LINE_BYTES)
        # Two line ends follow a block in WARC, and one in ARC.
        if lookahead[:2].strip() and not self._start_pattern.match(lookahead.removeprefix(b"\n")):
            raise self._build_length_error()

    def _build_length_error(self) -> InputError:
        return InputError(f"The {self._format_name} record is corrupt: its length is wrong.")


def read_records(stream: ByteStream, origin: Document, budget: ExpansionBudget) -> Iterator[Document]:
    """Generate a document for each response, resource and revisit, and one with a `problem` for each corrupt run."""
    records, is_resynchronizing = RecordReader(stream, origin.containers[-1]), False
    joiner = SegmentJoiner()

    def build_documents(complete_records: Iterable[tuple[RecordHeader, bytes]]) -> Iterator[Document]:
        return filter(None, (_build_document(record, block, origin, budget) for record, block in complete_records))

    while True:
        record = None
        try:
            if (record := records.read_header(resynchronize=is_resynchronizing)) is None:
                break
            is_resynchronizing = False
            if record.record_type not in _DOCUMENT_RECORD_TYPES or record.uri.startswith(_IGNORED_SCHEMES):
                records.skip_block(record.length)
                continue
            block, is_truncated = records.read_block(record)
        except DecompressionBombError:
            raise
        except InputError as error:
            if not is_resynchronizing:
                entry = _create_entry(origin, record) if record else origin.create_entry("corrupt record")
                yield entry.mark_failed(error)
            is_resynchronizing = True
            continue
        record = record._replace(is_truncated=is_truncated or record.is_truncated)
        if joiner.is_next_segment(record):
            yield from build_documents(joiner.add_segment(record, block))
        else:
            yield from build_documents([(record, block)])
    yield from build_documents(joiner.flush_records())


def _create_entry(origin: Document, record: RecordHeader) -> Document:
    return replace(origin.create_entry(record.uri or "record"), url=validate_web_url(record.uri))


def _build_document(record: RecordHeader, block: bytes, origin: Document, budget: ExpansionBudget) -> Document | None:
    """Build the entry of `origin` for `record`, or return None for a redirect or an empty response."""
    entry = replace(_create_entry(origin, record), is_cut_off=record.is_truncated)
    if record.record_type == "revisit":
        return replace(entry, problem=_REVISIT_MESSAGE, is_revisit=True)
    if record.record_type == "continuation":
        return entry.mark_if_binary(block) or entry.mark_failed(_ORPHANED_SEGMENT_MESSAGE)
    try:
        head = parse_response_head(block) if record.record_type == "response" else None
        while head and head.status // 100 == 1 and (next_head := parse_response_head(block, head.end)):
            head = next_head
        is_http_message = (record.content_type or "").startswith("application/http")
        fields = head.fields if head else {"content-type": "" if is_http_message else record.content_type or ""}
        body = block[head.end :] if head else block
        entry = replace(entry, content_type=fields.get("content-type") or None)
        if record.length > MAX_DOCUMENT_BYTES + MAX_HEADER_BYTES:
            if binary := entry.mark_if_binary(body):
                return binary
            check_document_size(record.length)
        # No browser shows the body of a redirect.
        if head and (head.is_redirect or not (body or entry.is_cut_off)):
            return None
        is_body_truncated = bool(head and head.is_body_truncated(body))
        entry = replace(entry, is_cut_off=entry.is_cut_off or is_body_truncated)
        entry = mark_partial_content(entry, head.status if head else 200, fields, body)
        return entry if entry.problem else decode_http_body(entry, fields, body, budget)
    except DecompressionBombError:
        raise
    except InputError as error:
        return entry.mark_failed(error)
