"""The candidates of the detection pipeline, as chardet's dictionaries."""

from collections.abc import Iterable
from typing import TypedDict

from ..decoding.codec import UTF_8
from ..decoding.label_suggestions import require_codecs
from ..detection.pipeline import DetectionCache, detect_encoding
from ..detection.result import Candidate
from ..guessing import validate_language
from ..limits import require_document_bytes
from ..sources.binary import describe_binary_format
from .bare_documents import build_bare_priors
from .early_exit import is_unambiguous_utf_8
from .python_codecs import get_unicode_codec_name, select_python_codec

_MIN_LISTED_PROBABILITY = 0.01


class Detection(TypedDict):
    """The result of `detect`, with chardet's keys."""

    encoding: str | None
    confidence: float
    language: str | None


def rank_detections(data: bytes, *, language: str | None = None, among: Iterable[str] | None = None) -> list[Detection]:
    """Return the candidates for `data`, most probable first. The parameters are those of `detect`.

    A candidate that cannot decode `data` strictly is omitted if a plausible one can.
    """
    data = require_document_bytes(data)
    validate_language(language)
    allowed_names = None if among is None else frozenset(codec.name for codec in require_codecs(among, data))
    if describe_binary_format(data):
        return [{"encoding": None, "confidence": 0.0, "language": None}]
    if allowed_names is None and is_unambiguous_utf_8(data, None):
        return [{"encoding": get_unicode_codec_name(data, UTF_8), "confidence": 1.0, "language": None}]
    priors = build_bare_priors(data, language)
    document = DetectionCache(data)
    result = detect_encoding(document, priors if allowed_names is None else priors._replace(among=allowed_names))
    codec = UTF_8 if result.codec.is_ascii_compatible and data.isascii() else result.codec
    candidates = [Candidate(codec, result.probability, result.language)]
    candidates += [other for other in result.alternatives if other.probability >= _MIN_LISTED_PROBABILITY]
    strict_detections: list[Detection] = []
    lossy_detections: list[Detection] = []
    for codec, probability, tag in candidates:
        name, is_strict = select_python_codec(document.strict_decodings, codec)
        detection: Detection = {"encoding": name, "confidence": probability, "language": tag and tag.partition("-")[0]}
        (strict_detections if is_strict else lossy_detections).append(detection)
    return strict_detections or lossy_detections
