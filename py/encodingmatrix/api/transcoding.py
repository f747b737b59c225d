"""The general path of `text`. It is a separate module so that the UTF-8 fast path avoids these imports."""

from collections.abc import Iterator

from ..analysis import Analysis
from ..decoding import BOM
from ..detection import DetectionHints
from ..detection.legacy import is_legacy
from ..file_types.registry import FILE_TYPES
from ..file_types.syntax_context import SyntaxContextIndex
from ..guessing import validate_language
from ..markup import TokenIndex
from ..mojibake.documents import MojibakeOccurrence, find_document_mojibake
from ..sniffing import Context
from ..sources import Document, unwrap_single_document
from ..sources.binary import describe_binary_format


def transcode_document(data: bytes, content_type: str | None, url: object, language: str | None, ungarble: bool) -> str:
    """Decode `data` with its detected encoding. The parameters are those of `text`."""
    validate_language(language)
    # Binary data is rejected, unless it is a compressed document.
    document = unwrap_single_document(data) if describe_binary_format(data) else Document("", data)
    context = Context(content_type, url=None if url is None else str(url))
    analysis = Analysis(document, context, hints=DetectionHints(language))
    if not ungarble and (decoded := _decode_without_fixes(analysis)) is not None:
        return decoded
    parts: list[str] = []
    offset = 0
    for occurrence in _iter_confident_fixes(analysis, ungarble):
        parts += analysis.transcoded.get_text(offset, occurrence.segment.start), occurrence.fixed_text
        offset = occurrence.segment.end
    return "".join((*parts, analysis.transcoded.data[offset:].decode()))


def _decode_without_fixes(analysis: Analysis) -> str | None:
    """Decode a document in one legacy encoding, or return None if it may have a segment in another one.

    Searching all of it as prose finds whatever a search of its prose would, and needs neither its type nor its tokens.
    """
    data, detection = analysis.raw.data, analysis.detection
    if detection.mixed_encoding or not is_legacy(detection.codec) or data.startswith(BOM):
        return None
    decoded, file_type = detection.codec.decode(data), FILE_TYPES["text"]
    contexts = SyntaxContextIndex(TokenIndex(utf_8_data := decoded.encode()), file_type)
    return None if find_document_mojibake(utf_8_data, contexts, file_type, analysis.hints.language) else decoded


def _iter_confident_fixes(analysis: Analysis, ungarble: bool) -> Iterator[MojibakeOccurrence]:
    """Iterate over the segments in a secondary legacy encoding and, with `ungarble`, over all confident mojibake."""
    # A segment in a secondary legacy encoding decodes to mojibake, so the same search finds it.
    mojibake = analysis.defects.mojibake if ungarble or not analysis.detection.codec.is_unicode else None
    if not mojibake:
        return
    for occurrence in mojibake.iter_occurrences():
        if occurrence.applicability == "sure" and (
            ungarble or occurrence.get_secondary_encoding(analysis.actual_encoding)
        ):
            yield occurrence
