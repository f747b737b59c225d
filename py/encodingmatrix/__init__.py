"""Detect character encodings, predict which one browsers use, fix mojibake and transcode to UTF-8."""

from importlib import import_module
from typing import TYPE_CHECKING

from .lazy import IMPORT_LOCK

if TYPE_CHECKING:
    from .api import (
        Detection as Detection,
        EncodingEra as EncodingEra,
        LanguageFilter as LanguageFilter,
        UniversalDetector as UniversalDetector,
        detect as detect,
        detect_all as detect_all,
        text as text,
    )
    from .api.text_stream import open_text as open_text
    from .decoding import (
        Encoding as Encoding,
        decode_as as decode_as,
        encoding_to_string as encoding_to_string,
        normalize_label as normalize_label,
        sniff_bom as sniff_bom,
    )
    from .differential import Matrix as Matrix, Reading as Reading, matrix as matrix, tokenize as tokenize
    from .differential.lol_html import Witness as Witness, witness as witness
    from .fallbacks import Fallback as Fallback, fallback as fallback
    from .fixes import Change as Change, Doubt as Doubt, Repair as Repair, repair as repair
    from .guessing import Guess as Guess, guess as guess
    from .limits import InputError as InputError
    from .markup import Token as Token
    from .migrating import Outcome as Outcome, migrate as migrate
    from .mojibake.results import Alternative as Alternative, Ungarbled as Ungarbled
    from .mojibake.strings import ungarble as ungarble, ungarble_column as ungarble_column
    from .reporting.report import Report as Report, analyze as analyze
    from .rules import Finding as Finding
    from .scanning import scan as scan
    from .sniffing import (
        BrowserChoice as BrowserChoice,
        Step as Step,
        Verdict as Verdict,
        browsers as browsers,
        decode as decode,
        prescan_for_meta_charset as prescan_for_meta_charset,
        sniff as sniff,
    )
    from .sources import Document as Document, documents as documents
    from .span import Span as Span

# Keep this in sync with the imports above, which only type checkers evaluate.
_NAMES_BY_MODULE = {
    "api": ("Detection", "EncodingEra", "LanguageFilter", "UniversalDetector", "detect", "detect_all", "text"),
    "api.text_stream": ("open_text",),
    "decoding": ("Encoding", "decode_as", "encoding_to_string", "normalize_label", "sniff_bom"),
    "differential": ("Matrix", "Reading", "matrix", "tokenize"),
    "differential.lol_html": ("Witness", "witness"),
    "fallbacks": ("Fallback", "fallback"),
    "fixes": ("Change", "Doubt", "Repair", "repair"),
    "guessing": ("Guess", "guess"),
    "limits": ("InputError",),
    "markup": ("Token",),
    "migrating": ("Outcome", "migrate"),
    "mojibake.results": ("Alternative", "Ungarbled"),
    "mojibake.strings": ("ungarble", "ungarble_column"),
    "reporting.report": ("Report", "analyze"),
    "rules": ("Finding",),
    "scanning": ("scan",),
    "sniffing": ("BrowserChoice", "browsers", "Step", "Verdict", "decode", "prescan_for_meta_charset", "sniff"),
    "sources": ("Document", "documents"),
    "span": ("Span",),
}
_MODULE_BY_NAME = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_BY_NAME)

    def __getattr__(name: str) -> object:
        """Import the public `name` on first access, so that a program loads only the packages that it uses."""
        if name not in _MODULE_BY_NAME:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with IMPORT_LOCK:
            globals()[name] = value = getattr(import_module(f".{_MODULE_BY_NAME[name]}", __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__
