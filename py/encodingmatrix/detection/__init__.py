"""Detect a document's actual encoding, and transcode it to UTF-8 with an offset map."""

from .pipeline import DetectionCache, detect_encoding
from .priors import DetectionHints, EncodingPriors
from .result import DetectionResult
from .transcoded_text import TranscodedText

__all__ = ["DetectionCache", "DetectionHints", "DetectionResult", "EncodingPriors", "TranscodedText", "detect_encoding"]
