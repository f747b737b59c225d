"""The defects of one document's correctly decoded text."""

from functools import cached_property
from itertools import islice

from ..decoding.codec import Codec
from ..detection import DetectionResult, TranscodedText
from ..detection.font_encodings import FontEncodedText, find_font_encoded_texts
from ..detection.python_codecs import PythonCodecChecker
from ..file_types.registry import FileType
from ..file_types.syntax_context import SyntaxContextIndex
from ..mojibake.documents import DocumentMojibake, find_document_mojibake
from ..span import Span
from .lost_characters import (
    DefectOccurrences,
    find_control_characters,
    find_control_references,
    find_question_marks,
    find_replacement_characters,
)
from .undecoded_escapes import UndecodedEscape, find_undecoded_escapes
from .unexpected_boms import UnexpectedBom, find_unexpected_boms
from .visual_hebrew import is_visual_order

MAX_REPORTED_SPANS = 5
_MAX_EXAMINED_BOMS = 10 * MAX_REPORTED_SPANS


class TextDefects:
    """Searches `transcoded` for each type of defect on first access, and caches the result."""

    def __init__(
        self, transcoded: TranscodedText, detection: DetectionResult, file_type: FileType, language: str | None = None
    ) -> None:
        self.transcoded = transcoded
        self.file_type = file_type
        self.syntax = file_type.syntax
        self.language = language
        self.syntax_contexts = SyntaxContextIndex(transcoded.token_index, file_type)
        self.python_codecs = PythonCodecChecker(transcoded)
        self._has_chosen_legacy_codec = detection.basis == "chosen" and not detection.codec.is_unicode
        self._codec = detection.codec
        suspected = detection.suspected
        self._suspected_codec = suspected.codec if suspected and not suspected.mixed_encoding else None

    @cached_property
    def mojibake(self) -> DocumentMojibake | None:
        # A caller who chooses a legacy encoding expects that decoding, even if another one scores better.
        if self._has_chosen_legacy_codec:
            return None
        mojibake = find_document_mojibake(self.transcoded.data, self.syntax_contexts, self.file_type, self.language)
        # An unsure fix that only selects another codec would duplicate the suspicion that detection already reports.
        is_duplicate = (
            mojibake
            and self._suspected_codec
            and all(
                occurrence.applicability != "sure" and occurrence.get_secondary_encoding(self._codec.name)
                for occurrence in mojibake.sampled_occurrences
            )
        )
        return None if is_duplicate else mojibake

    @property
    def confirms_suspected_codec(self) -> bool:
        """Whether the mojibake is document-wide, and its sure fixes equal the suspected codec's decoding."""
        if not (self._suspected_codec and self.mojibake and self.mojibake.is_document_wide):
            return False
        occurrences = [other for other in self.mojibake.sampled_occurrences if other.applicability == "sure"]
        spans = (self.transcoded.to_original_span(segment.start, segment.end) for segment, *_ in occurrences)
        texts = [self._suspected_codec.decode(self.transcoded.original[start:end]) for start, end in spans]
        return bool(texts) and texts == [occurrence.fixed_text for occurrence in occurrences]

    @cached_property
    def is_visual_hebrew(self) -> bool:
        return is_visual_order(self.transcoded.token_index, self.syntax)

    @cached_property
    def secondary_segments(self) -> list[tuple[Span, Codec]]:
        return list(islice(self.transcoded.iter_secondary_segments(), MAX_REPORTED_SPANS))

    @cached_property
    def error_spans(self) -> list[Span]:
        return list(islice(self.transcoded.iter_error_spans(), min(MAX_REPORTED_SPANS, self.transcoded.error_count)))

    @cached_property
    def unexpected_boms(self) -> list[UnexpectedBom]:
        """The first unexpected BOMs, with the removable ones first."""
        boms = islice(find_unexpected_boms(self.transcoded.token_index, self.syntax), _MAX_EXAMINED_BOMS)
        return sorted(boms, key=lambda bom: not bom.is_removable)[:MAX_REPORTED_SPANS]

    @cached_property
    def replacement_characters(self) -> DefectOccurrences | None:
        return None if self.transcoded.is_ascii else find_replacement_characters(self.transcoded, self.file_type)

    @cached_property
    def question_marks(self) -> DefectOccurrences | None:
        return find_question_marks(self.transcoded, self.file_type)

    @cached_property
    def control_references(self) -> tuple[DefectOccurrences, int] | None:
        return find_control_references(self.transcoded, self.file_type)

    @cached_property
    def control_characters(self) -> DefectOccurrences | None:
        return None if self.transcoded.is_ascii else find_control_characters(self.transcoded, self.file_type)

    @cached_property
    def undecoded_escapes(self) -> list[UndecodedEscape]:
        return list(find_undecoded_escapes(self.transcoded, self.syntax_contexts, self.file_type))

    @cached_property
    def font_encoded_texts(self) -> list[FontEncodedText]:
        return [] if self.syntax == "text" else list(find_font_encoded_texts(self.transcoded.data))
