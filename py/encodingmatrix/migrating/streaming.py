"""Plain text over the document limit: it is planned from a bounded sample, and transcoded as a stream.

The sample is analyzed like any small file, so the plan blocks it or gives it a BOM for the same reasons. Only the
transcoding and the BOM are applied to the stream.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from ..analysis import Analysis
from ..decoding import BOM
from ..decoding.codec import Codec
from ..detection import DetectionResult
from ..detection.stream_sampling import StreamSampler
from ..file_types.registry import get_file_type_by_name
from ..fixes import Change, Doubt, Repair
from ..limits import MAX_DOCUMENT_BYTES, InputError, describe_error
from ..sources import Document
from ..sources.binary import HEAD_BYTES, describe_binary_format
from ..sources.container_detection import detect_container
from ..workspace import AnalysisOptions, WorkspaceFile
from .conversion import BlockReason, ConversionRequirements, DryRunResult, convert_file, simulate_conversion
from .stream_transcoder import describe_decode_error, find_first_error, iter_transcoded_chunks

# These types declare no encoding, so transcoding needs no edit.
_STREAMED_FILE_TYPES = ("text", "csv", "other")
_STREAMED_CHANGE_CODES = ("converted", "bom-added", "bom-removed")
_NOT_SEARCHED_TASK = Change(
    "mojibake-not-searched",
    f"It is larger than {MAX_DOCUMENT_BYTES >> 20} MiB, so it was transcoded but not searched for mojibake.",
)
_APPENDED_UTF_16_REASON = "It has sections in UTF-16, which are not converted in a file over the document limit."


@dataclass(frozen=True, slots=True)
class SampledDocument(Document):
    """A sample in place of a large file. `error_offset` is that of the file's first invalid byte sequence."""

    error_offset: int | None = None


class LargeTextFile:
    """A file that is sampled once, and read again to be transcoded. `iter_chunks` starts a new pass."""

    def __init__(self, name: str, iter_chunks: Callable[[], Iterable[bytes]], options: AnalysisOptions) -> None:
        def detect_codec(sample: bytes) -> Codec:
            return _detect_encoding(options.build_analysis(Document(name, sample)), options).codec

        self._iter_chunks = iter_chunks
        self._sampler = StreamSampler(detect_codec)
        self._sample = SampledDocument(name, self._sampler.consume_chunks(iter_chunks()))
        self._error_offset_by_codec: dict[Codec, int | None] = {}

    def build_document(self, options: AnalysisOptions) -> SampledDocument:
        """Build the sample, with the result of validating the whole file in the encoding that `options` lead to."""
        detection = _detect_encoding(options.build_analysis(self._sample), options)
        if detection.codec not in self._error_offset_by_codec:
            is_valid = _has_utf_16_sections(detection) or (
                not detection.mixed_encoding and self._sampler.is_known_valid(detection.codec)
            )
            error_offset = None if is_valid else find_first_error(self._iter_chunks(), detection)
            self._error_offset_by_codec[detection.codec] = error_offset
        return replace(self._sample, error_offset=self._error_offset_by_codec[detection.codec])

    def convert(self, options: AnalysisOptions, requirements: ConversionRequirements) -> tuple[Repair, Iterator[bytes]]:
        """Convert the file. Return the repair of its sample, and the chunks of the whole output."""
        analysis = options.build_analysis(self.build_document(options))
        repair, _ = _convert_sample(analysis, options, requirements)
        detection = _detect_encoding(analysis, options)
        if _has_utf_16_sections(detection):
            raise InputError(_APPENDED_UTF_16_REASON)
        has_bom = repair.data.startswith(BOM)
        return repair, iter_transcoded_chunks(
            self._iter_chunks(), detection, has_bom=has_bom, is_strict=repair.lossless
        )


class LargeTextFiles:
    """The files of one migration that are streamed."""

    def __init__(self) -> None:
        self.file_by_path: dict[str, LargeTextFile] = {}

    def read_document(self, file: WorkspaceFile, options: AnalysisOptions) -> Document:
        """Read `file` for the plan: its sample if it is streamed, and otherwise all of it."""
        try:
            if file.path not in self.file_by_path and _is_streamable_file(file, options):
                self.file_by_path[file.path] = LargeTextFile(file.path, file.iter_chunks, options)
            if large_file := self.file_by_path.get(file.path):
                return large_file.build_document(options)
        except (OSError, InputError) as error:
            return Document(file.path, problem=describe_error(error))
        return file.read_document()


def is_plain_text(name: str, head: bytes, options: AnalysisOptions) -> bool:
    """Check whether the file `name`, which starts with `head`, has a type that can be streamed."""
    head = head[:HEAD_BYTES]
    if detect_container(head) or describe_binary_format(head):
        return False
    analysis = options.build_analysis(Document(name, head))
    return analysis.file_type.name in _STREAMED_FILE_TYPES or (not name and b"<" not in head)


def simulate_any_conversion(analysis: Analysis, options: AnalysisOptions, *, keep_repair: bool = False) -> DryRunResult:
    """Simulate the conversion of a document or a sample."""
    if not isinstance(analysis.document, SampledDocument):
        return simulate_conversion(analysis, options, keep_repair=keep_repair)
    repair, block_reason = _convert_sample(analysis, options, ConversionRequirements())
    is_changed = repair.data != analysis.raw.data or not repair.lossless
    return DryRunResult(is_changed, block_reason if is_changed else None, zlib.crc32(analysis.raw.data))


def _is_streamable_file(file: WorkspaceFile, options: AnalysisOptions) -> bool:
    if (
        file.size <= MAX_DOCUMENT_BYTES
        or file.skip_reason
        or not (file.is_explicit or get_file_type_by_name(file.path))
    ):
        return False
    with suppress(StopIteration):
        return is_plain_text(file.path, next(file.iter_chunks()), options)
    return False


def _detect_encoding(analysis: Analysis, options: AnalysisOptions) -> DetectionResult:
    return (analysis.with_suspected_encoding() if options.suspected else analysis).detection


def _has_utf_16_sections(detection: DetectionResult) -> bool:
    """Check for sections whose offsets hold only in the sample."""
    return bool(detection.mixed_encoding and detection.mixed_encoding.utf_16_sections)


def _convert_sample(
    analysis: Analysis, options: AnalysisOptions, requirements: ConversionRequirements
) -> tuple[Repair, BlockReason | None]:
    """Convert a SampledDocument like `convert_file`, but keep only the changes that apply to the stream."""
    document = analysis.document
    assert isinstance(document, SampledDocument)
    repair, block_reason = convert_file(analysis, options, requirements)
    transcoded = (analysis.with_suspected_encoding() if options.suspected else analysis).transcoded
    changes = [change for change in repair.changes if change.code in _STREAMED_CHANGE_CODES]
    doubts = [doubt for doubt in repair.doubts if doubt.code != "lost-bytes"]
    has_bom = repair.data.startswith(BOM)
    if transcoded.is_original and requirements.bom_policy != "add":
        changes, has_bom = [], document.data.startswith(BOM)
    if document.error_offset is not None:
        message = describe_decode_error(document.error_offset, transcoded.codec)
        doubts.append(Doubt("lost-bytes", f"{message} Such bytes become U+FFFD."))
        if analysis.chosen_encoding is None:
            block_reason = BlockReason(message, "encoding")
    if _has_utf_16_sections(_detect_encoding(analysis, options)):
        block_reason = BlockReason(_APPENDED_UTF_16_REASON)
    tasks = [task for task in repair.tasks if not task.span]
    data = (BOM if has_bom else b"") + transcoded.data.removeprefix(BOM)
    return Repair(data, (*changes, *tasks, _NOT_SEARCHED_TASK), 0, repair.encoding, tuple(doubts)), block_reason
