"""High-level functions: `text`, and chardet's interface. `open_text` is in `text_stream`, which imports more."""

from .chardet_compat import Detection
from .chardet_interface import UniversalDetector, detect, detect_all
from .chardet_options import EncodingEra, LanguageFilter
from .text_extraction import text

__all__ = ["Detection", "EncodingEra", "LanguageFilter", "UniversalDetector", "detect", "detect_all", "text"]
