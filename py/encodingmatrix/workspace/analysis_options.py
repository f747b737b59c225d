"""The inputs to a file's analysis that come from the caller and from the other files of its workspace."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..analysis import Analysis
from ..decoding import Encoding
from ..detection import DetectionHints
from ..file_types import parse_content_type
from ..file_types.classification import detect_file_type
from ..file_types.registry import FILE_TYPES, FileType
from ..markup import TokenIndex
from ..sniffing import Context
from ..sources import Document
from .charset_directives import CharsetDirective, select_effective_directives

# Below this probability, an `encoding` given for many files does not override a file's own declaration.
_MIN_OVERRIDE_PROBABILITY = 1e-6


class FileOverride(NamedTuple):
    """The user's options for one file of a workspace."""

    encoding: str | None = None
    suspected: bool = False


@dataclass(frozen=True, slots=True)
class AnalysisOptions:
    """`context`, `encoding` and `suspected` come from the caller, for many files unless `is_file_specific` is set.

    `is_default_header` means that the Content-Type in `context` is a configured default, and so never file-specific.
    `file_type_name` is the type that the dependency graph implies, where the file's content cannot show it.
    """

    context: Context = field(default_factory=Context)
    encoding: str | None = None
    suspected: bool = False
    is_file_specific: bool = False
    hints: DetectionHints = field(default_factory=DetectionHints)
    charset_directives: tuple[CharsetDirective, ...] = ()
    file_type_name: str | None = None
    is_default_header: bool = False

    def build_analysis(self, document: Document) -> Analysis:
        """Build the analysis of `document` under these options."""
        context, file_type = self._resolve_context(document)
        analysis = Analysis(document, context, hints=self.hints, file_type=file_type)
        if not analysis.has_header and self.charset_directives:
            analysis = self._assume_correct_header(analysis)
            context = replace(
                context, transport_encoding=analysis.header_step.encoding if analysis.header_step else None
            )
        if analysis.file_type.directives:
            from ..fixes.source_code import apply_directive_codec

            analysis = apply_directive_codec(analysis)
        if self.encoding is None:
            return analysis.with_suspected_encoding() if self.suspected else analysis
        overridden = analysis.with_context(context, self.encoding)
        return overridden if self.is_file_specific or not _is_detection_conclusive(analysis, overridden) else analysis

    def apply_override(self, override: FileOverride) -> "AnalysisOptions":
        return replace(self, encoding=override.encoding, suspected=override.suspected, is_file_specific=True)

    def find_charset_directives(self, file_type: FileType) -> tuple[CharsetDirective, ...]:
        """Find the server settings that may set the charset of this file, given its `file_type`."""
        return select_effective_directives(self.charset_directives, file_type) if self.charset_directives else ()

    def _assume_correct_header(self, analysis: Analysis) -> Analysis:
        """Return `analysis` under a header that is right for the file, if an uncertain setting may send that header.

        Nothing can then be reported as an error on the basis of a header that is not known.
        """
        directives = self.find_charset_directives(analysis.file_type)
        if all(directive.is_certain for directive in directives) or analysis.file_type.role == "code":
            return analysis
        if analysis.is_ascii or (analysis.is_declared and analysis.is_decoded_correctly):
            return analysis
        context = replace(self.context, content_type=None, transport_encoding=None)
        named_encodings = list(dict.fromkeys(filter(None, (directive.encoding for directive in directives))))
        if legacy_encoding := next((item for item in named_encodings if item is not Encoding.UTF_8), None):
            analysis = analysis.with_context(context, hints=self.hints._replace(site_encoding=legacy_encoding))
        encoding = next(filter(analysis.is_correct_encoding, named_encodings), None)
        is_unbounded = any(item.may_transcode or (item.may_be_legacy and not item.encoding) for item in directives)
        if not encoding and is_unbounded and analysis.detection.is_confident:
            encoding = analysis.detection.codec.web_encoding
        return analysis.with_context(replace(context, transport_encoding=encoding)) if encoding else analysis

    def _resolve_context(self, document: Document) -> tuple[Context, FileType | None]:
        """Return the context and file type of `document`: with the caller's header if it applies, else .htaccess's."""
        context, implied_type = self.context, FILE_TYPES.get(self.file_type_name or "")
        has_header = context.content_type is not None or context.transport_encoding is not None
        has_specific_header = has_header and self.is_file_specific and not self.is_default_header
        if document.content_type or has_specific_header or not (has_header or self.charset_directives):
            return context, implied_type
        file_type = implied_type or detect_file_type(TokenIndex(document.data), document.innermost_name)
        if has_header and _is_header_applicable(context, file_type):
            return context, implied_type
        # Server code can send its own header, which overrides the server's.
        directives = () if file_type.role == "code" else self.find_charset_directives(file_type)
        is_known = directives and all(directive.is_certain for directive in directives)
        encoding = directives[0].encoding if is_known else None
        return replace(context, content_type=None, transport_encoding=encoding), file_type


def _is_header_applicable(context: Context, file_type: FileType) -> bool:
    """Check whether a header given for many files applies to `file_type`: a page, or the header's media type."""
    media_type = parse_content_type(context.content_type).essence or "text/html"
    return file_type.role == "page" or file_type.media_type == media_type


def _is_detection_conclusive(analysis: Analysis, overridden: Analysis) -> bool:
    """Check whether the encoding detected in `analysis` is certain enough to reject the one in `overridden`."""
    detection = analysis.detection
    if analysis.is_ascii or detection.codec.is_unicode or (detection.mixed_encoding and detection.is_confident):
        return True
    if detection.basis != "declared" or not detection.is_confident:
        return False
    probabilities = (guess.probability for guess in analysis.guesses if overridden.actual_encoding in guess.encodings)
    return next(probabilities, 0) < _MIN_OVERRIDE_PROBABILITY
