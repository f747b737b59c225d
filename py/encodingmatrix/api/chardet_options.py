"""chardet's options, applied to the candidates of our pipeline."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import IntFlag
from typing import Any, TypedDict

from ..guessing import validate_language
from ..limits import InputError
from .chardet_compat import Detection, rank_detections

_NO_MATCH_CONFIDENCE = 0.1


class EncodingEra(IntFlag):
    """chardet's groups of encodings, for its `encoding_era` option."""

    MODERN_WEB = 1
    LEGACY_ISO = 2
    LEGACY_MAC = 4
    LEGACY_REGIONAL = 8
    DOS = 16
    MAINFRAME = 32
    ALL = 63


class LanguageFilter(IntFlag):
    """The values of chardet's `lang_filter` option, which has no effect, as in chardet 7."""

    CHINESE_SIMPLIFIED = 1
    CHINESE_TRADITIONAL = 2
    JAPANESE = 4
    KOREAN = 8
    NON_CJK = 16
    CHINESE = 3
    CJK = 15
    ALL = 31


# Patterns for Python's canonical codec names. The first match decides, and the default is MODERN_WEB.
_ERA_PATTERNS = (
    (EncodingEra.LEGACY_ISO, r"iso8859-.*|johab"),
    (EncodingEra.LEGACY_MAC, r"mac-.*"),
    (EncodingEra.LEGACY_REGIONAL, r"utf-7|hz|iso2022_kr|cp(720|1006|1125)|koi8-t|kz1048|ptcp154|hp-roman8"),
    (EncodingEra.MAINFRAME, r"cp(037|273|424|500|875|1026|1140)"),
    (EncodingEra.DOS, r"cp(437|7..|8[56].)"),
)
# These choose between spellings of a name or sizes of a buffer. Our names are always Python's superset codecs.
_IGNORED_OPTIONS = frozenset(("should_rename_legacy", "prefer_superset", "compat_names", "chunk_size", "lang_filter"))


class ChardetKeywords(TypedDict, total=False):
    """The keyword arguments of chardet's functions."""

    should_rename_legacy: bool | None
    prefer_superset: bool
    compat_names: bool
    chunk_size: int
    encoding_era: int
    max_bytes: int
    include_encodings: Iterable[str] | None
    exclude_encodings: Iterable[str] | None
    no_match_encoding: str | None
    empty_input_encoding: str | None


@dataclass(slots=True)
class DetectionOptions:
    """Our `language` and `among`, and those of chardet's options that affect the result."""

    language: str | None = None
    among: Iterable[str] | None = None
    encoding_era: int = EncodingEra.ALL
    max_bytes: int | None = None
    include_encodings: Iterable[str] | None = None
    exclude_encodings: Iterable[str] | None = None
    no_match_encoding: str | None = "cp1252"
    empty_input_encoding: str | None = "ascii"

    def __post_init__(self) -> None:
        validate_language(self.language)
        if self.among is not None and self.include_encodings is not None:
            raise InputError("Pass either among or include_encodings, not both.")
        if self.max_bytes is not None and not (isinstance(self.max_bytes, int) and self.max_bytes > 0):
            raise InputError(f"max_bytes must be a positive integer, got {self.max_bytes!r:.100}.")
        if not (isinstance(self.encoding_era, int) and self.encoding_era & EncodingEra.ALL):
            raise InputError(f"encoding_era must be an EncodingEra, got {self.encoding_era!r:.100}.")
        # A stream is ranked several times, so an iterator must not be consumed by the first call.
        among = self.include_encodings if self.among is None else self.among
        self.among = None if among is None else _to_tuple(among)
        self.exclude_encodings = frozenset(map(_canonicalize_codec_name, _to_tuple(self.exclude_encodings or ())))

    def rank_detections(self, data: bytes) -> list[Detection]:
        """Rank the candidates for `data` that these options allow. The list is never empty."""
        detections = rank_detections(data, language=self.language, among=self.among)
        if not data:
            return [_build_default_detection(self.empty_input_encoding, detections[0]["confidence"])]
        allowed_detections = [detection for detection in detections if self._is_allowed(detection["encoding"])]
        return allowed_detections or [_build_default_detection(self.no_match_encoding, _NO_MATCH_CONFIDENCE)]

    def _is_allowed(self, codec_name: str | None) -> bool:
        if codec_name is None or (self.encoding_era == EncodingEra.ALL and not self.exclude_encodings):
            return True
        name = _canonicalize_codec_name(codec_name)
        era = next((era for era, pattern in _ERA_PATTERNS if re.fullmatch(pattern, name)), EncodingEra.MODERN_WEB)
        return bool(era & self.encoding_era) and name not in (self.exclude_encodings or ())


def parse_options(positional_names: tuple[str, ...], values: tuple[object, ...], **keywords: Any) -> DetectionOptions:
    """Parse `keywords`, and the positional `values`, which chardet's signature calls `positional_names`."""
    if len(values) > len(positional_names):
        raise TypeError(f"Expected at most {len(positional_names)} positional options, got {len(values)}.")
    keywords |= dict(zip(positional_names, values, strict=False))
    for name in keywords.keys() - _IGNORED_OPTIONS - {field.name for field in fields(DetectionOptions)}:
        raise TypeError(f"Got an unexpected keyword argument {name!r}.")
    return DetectionOptions(**{name: value for name, value in keywords.items() if name not in _IGNORED_OPTIONS})


def _to_tuple(labels: Iterable[str]) -> tuple[str, ...]:
    return (labels,) if isinstance(labels, str) else tuple(labels)


def _canonicalize_codec_name(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except (LookupError, TypeError, ValueError):
        raise InputError(f"exclude_encodings has {name!r:.100}, which is not a Python codec.") from None


def _build_default_detection(codec_name: str | None, confidence: float) -> Detection:
    return {"encoding": codec_name, "confidence": confidence if codec_name else 0.0, "language": None}
