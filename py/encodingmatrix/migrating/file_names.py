"""Decoding file names that are not UTF-8."""

from collections.abc import Collection, Iterable

from ..decoding import REPLACEMENT_CHARACTER
from ..decoding.codec import require_codec
from ..detection import EncodingPriors, detect_encoding

_MAX_SAMPLE_NAMES = 200


def decode_name(name: bytes, encoding: str) -> str | None:
    """Decode one path component, or return None if it is invalid in `encoding` or would not be a usable name."""
    text = require_codec(encoding, b"").decode(name)
    has_controls = any(character < " " or "\x7f" <= character <= "\x9f" for character in text)
    return None if REPLACEMENT_CHARACTER in text or has_controls or "/" in text or not text.strip(".") else text


def detect_name_encoding(names: Collection[bytes], site_encodings: Iterable[str], language: str | None) -> str | None:
    """Detect the encoding of `names`. Return None unless it is one of `site_encodings`, or is detected for sure."""
    stems = [name.rpartition(b".")[0] or name for name in sorted(names)[:_MAX_SAMPLE_NAMES]]
    priors = EncodingPriors(declared=tuple(require_codec(label, b"") for label in site_encodings), language=language)
    detection = detect_encoding(b"\n".join(stems), priors)
    return str(detection.codec.name) if detection.is_confident or detection.basis == "declared" else None
