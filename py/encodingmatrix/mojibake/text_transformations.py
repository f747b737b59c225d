"""Transformations from text to text that involve no decoder: escaping, Unicode normalization and surrogates."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..lazy import compile_lazily
from .anomalies import count_anomalies
from .reinterpretations import (
    ENCODED_WORD,
    ISO_2022_JP_RUN,
    UTF_16_SIGNATURE,
    decode_encoded_words,
    decode_iso_2022_jp_runs,
    reinterpret_utf_16,
)
from .wrong_decoders import WESTERN_DECODER, get_decoding_table

_SURROGATE_TEMPLATE = r"(?:&#0*{decimal};|&#[xX]0*[dD][{hexadecimal}][0-9a-fA-F]{{2}};|[{raw}])"
_SURROGATE_PAIR = compile_lazily(
    _SURROGATE_TEMPLATE.format(decimal="5[56][0-9]{3}", hexadecimal="89abAB", raw="\ud800-\udbff")
    + _SURROGATE_TEMPLATE.format(decimal="5[67][0-9]{3}", hexadecimal="c-fC-F", raw="\udc00-\udfff")
)
_CHARACTER_REFERENCE = compile_lazily(r"&(?:#[0-9]{3,5}|#[xX][0-9a-fA-F]{2,4}|[A-Za-z][a-zA-Z0-9]{1,6});")
# An escaped backslash, or the \u escape of a character that is neither ASCII nor a surrogate.
_BACKSLASH_ESCAPE = compile_lazily(r"\\\\|\\u(?![dD][89a-fA-F]|00[0-7])([0-9a-fA-F]{4})")
# The windows-1252 symbols whose NFKC form is not ASCII. utf_8_recovery.COMPATIBILITY handles the others.
_SYMBOL_BY_NFKC_FORM = {unicodedata.normalize("NFKC", symbol): symbol for symbol in "¨¯´µ¸¼½¾˜"}
_NFKC_FORM = compile_lazily("|".join(_SYMBOL_BY_NFKC_FORM))
# ASCII text without a match has no candidate: references, escapes, MIME encoded words and ISO-2022-JP.
ASCII_SIGNATURE = compile_lazily(r"&#?\w+;|\\u|=\?[\w*:.-]+\?[BbQq]\?|\$[B@][!-~]{2}")
# The subset that is a defect by itself: a surrogate's reference, a MIME encoded word, or ISO-2022-JP.
ASCII_DEFECT = compile_lazily(r"&#(?:0*5[56]\d{3}|[xX]0*[dD]\w{3});|=\?[\w*:.-]+\?[BbQq]\?|\$[B@][!-~]{2}")


class TextTransformation(NamedTuple):
    """A transformation that `inverse` reverses in text that matches `signature`. `cost` is its negative log prior.

    If `is_benign`, it is no defect by itself, and is reversed only together with mojibake that it conceals.
    """

    description: str
    cost: float
    signature: re.Pattern[str]
    inverse: Callable[[str], str]
    is_benign: bool = True

    def reverse_text(self, text: str) -> str:
        return self.inverse(text) if self.signature.search(text) else text


def _normalize_nfc(text: str) -> str:
    if "\n" not in text:
        return unicodedata.normalize("NFC", text)
    # One character that may compose sends a whole string down the slow path.
    return "\n".join(map(partial(unicodedata.normalize, "NFC"), text.split("\n")))


def _reverse_nfkc(text: str) -> str:
    return _NFKC_FORM.sub(lambda match: _SYMBOL_BY_NFKC_FORM[match[0]], _normalize_nfc(text))


def _resolve_references(text: str) -> str:
    """Resolve references to non-ASCII characters. An HTML escaper turns the mojibake "Ã©" into "&Atilde;&copy;"."""
    from html import unescape

    def resolve_reference(reference: re.Match[str]) -> str:
        character = unescape(reference[0])
        return character if len(character) == 1 and "\x7f" < character < "\ufffd" else reference[0]

    return _CHARACTER_REFERENCE.sub(resolve_reference, text)


def _resolve_escapes(text: str) -> str:
    return _BACKSLASH_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else escape[0], text)


def _join_surrogates(text: str) -> str:
    def join_pair(pair: re.Match[str]) -> str:
        code_units = re.findall(r"&#([xX]?)(\w+);|(.)", pair[0])
        surrogates = "".join(raw or chr(int(digits, 16 if is_hex else 10)) for is_hex, digits, raw in code_units)
        character = surrogates.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return character if len(character) == 1 else pair[0]

    return _SURROGATE_PAIR.sub(join_pair, text)


def _replace_c1_controls(text: str) -> str:
    """Replace C1 controls by windows-1252 characters, if that removes anomalies.

    If it does not, the controls are bytes of another encoding or part of other mojibake.
    """
    fixed_text = text.translate(get_decoding_table(WESTERN_DECODER.name)[:0xA0])
    return fixed_text if count_anomalies(fixed_text) < count_anomalies(text) else text


REFERENCES = TextTransformation("Characters were written as references", 1, _CHARACTER_REFERENCE, _resolve_references)
ESCAPES = TextTransformation(
    "Characters were written as \\u escapes", 1, compile_lazily(r"\\u[0-9a-fA-F]{4}"), _resolve_escapes
)
SURROGATES = TextTransformation(
    "Characters past U+FFFF were written as two UTF-16 surrogates",
    0,
    _SURROGATE_PAIR,
    _join_surrogates,
    is_benign=False,
)
ENCODED_WORDS = TextTransformation(
    "The text was written as MIME encoded words", 0, ENCODED_WORD, decode_encoded_words, is_benign=False
)
# Reversed only after a misdecoding, so it is not in TEXT_TRANSFORMATIONS.
BOM = TextTransformation(
    "A byte order mark was kept as text", 0, compile_lazily("\\A\ufeff."), lambda text: text[1:], is_benign=False
)
UTF_16_TRANSFORMATIONS = tuple(
    TextTransformation(
        description,
        cost,
        UTF_16_SIGNATURE,
        partial(reinterpret_utf_16, wrong_codec=wrong_codec, source_codec=source_codec),
        is_benign=False,
    )
    for description, cost, wrong_codec, source_codec in (
        ("UTF-8 was read as UTF-16LE", 7, "utf-16-le", "utf-8"),
        ("UTF-8 was read as UTF-16BE", 9, "utf-16-be", "utf-8"),
        ("windows-1252 was read as UTF-16LE", 12, "utf-16-le", "cp1252"),
        ("UTF-16 was read with its bytes swapped", 8, "utf-16-le", "utf-16-be"),
    )
)
TEXT_TRANSFORMATIONS = (
    ENCODED_WORDS,
    TextTransformation("ISO-2022-JP was read as ASCII", 3, ISO_2022_JP_RUN, decode_iso_2022_jp_runs, is_benign=False),
    *UTF_16_TRANSFORMATIONS,
    REFERENCES,
    ESCAPES,
    TextTransformation("The text was normalised to NFD", 2, compile_lazily("[\u0300-\u036f]"), _normalize_nfc),
    TextTransformation("The text was normalised to NFKC", 4, _NFKC_FORM, _reverse_nfkc),
    SURROGATES,
    TextTransformation(
        "windows-1252 was read as ISO-8859-1", 2, compile_lazily("[\x80-\x9f]"), _replace_c1_controls, is_benign=False
    ),
)


def normalize_text(text: str) -> str:
    """Return `text` in NFC with its references and escapes resolved, since those conceal anomalies."""
    text = _resolve_references(text) if "&" in text else text
    return _normalize_nfc(_resolve_escapes(text) if "\\u" in text else text)
