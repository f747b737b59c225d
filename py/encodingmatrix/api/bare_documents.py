"""Build the priors for bytes that come without a name or a header."""

from ..detection.priors import DetectionHints, EncodingPriors, build_priors, may_declare_encoding
from ..lazy import IMPORT_LOCK


def build_bare_priors(data: bytes, language: str | None) -> EncodingPriors:
    """Build the same priors as an `Analysis`, which is not even imported for a document that declares nothing."""
    hints = DetectionHints(language)
    if not may_declare_encoding(data):
        return build_priors(data, None, None, hints)
    with IMPORT_LOCK:
        from ..analysis import Analysis
        from ..sources import Document

    return Analysis(Document("", data), hints=hints).priors
