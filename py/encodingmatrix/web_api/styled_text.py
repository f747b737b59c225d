"""Styled text: the user's text as a list of runs, with invisible characters and decode errors labelled."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal, NotRequired, TypedDict

from ..decoding import DecodedCharacter, Encoding, iter_characters
from ..lazy import compile_lazily
from ..span import Span

Tone = Literal["ok", "note", "warning", "error"]
RunMark = Literal["error", "invisible", "differs"]


class TextRun(TypedDict):
    """Consecutive characters with the same style."""

    text: str
    mark: NotRequired[RunMark]
    title: NotRequired[str]


class StyledText(TypedDict):
    runs: list[TextRun]
    lang: str


# These are printable according to their Unicode category, but render as blank.
_BLANK_CHARACTERS = frozenset("\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\uffa0")
_ABBREVIATIONS = {
    "\0": "NUL",
    "\t": "TAB",
    "\n": "LF",
    "\f": "FF",
    "\r": "CR",
    "\x1b": "ESC",
    "\x7f": "DEL",
    "\xa0": "NBSP",
    "\xad": "SHY",
    "\u200b": "ZWSP",
    "\u200c": "ZWNJ",
    "\u200d": "ZWJ",
    "\u200e": "LRM",
    "\u200f": "RLM",
    "\u202d": "LRO",
    "\u202e": "RLO",
    "\ufeff": "BOM",
}
_PROSE_FORMATTING_CHARACTERS = frozenset("\t\n\r\xa0\u200c\u200d\u202f\u3000")
_MAX_HEX_BYTES = 6
_QUOTATION = compile_lazily("(?<=“)[^“”]+(?=”)")
# Han glyphs differ between these languages, so even a misdecoding needs a language tag.
_LANGUAGE_BY_ENCODING = {
    Encoding.SHIFT_JIS: "ja",
    Encoding.EUC_JP: "ja",
    Encoding.ISO_2022_JP: "ja",
    Encoding.GBK: "zh-Hans",
    Encoding.GB18030: "zh-Hans",
    Encoding.BIG5: "zh-Hant",
    Encoding.EUC_KR: "ko",
}


def is_invisible(char: str) -> bool:
    return not char.isprintable() or char in _BLANK_CHARACTERS


def describe_character(char: str) -> str:
    name = unicodedata.name(char, None) or _ABBREVIATIONS.get(char)
    placeholder = {"Cc": "(control)", "Co": "(private use)"}.get(unicodedata.category(char), "(unassigned)")
    return f"U+{ord(char):04X} {name or placeholder}"


def format_hex(data: bytes, span: Span, max_bytes: int = _MAX_HEX_BYTES) -> str:
    digits = data[span.start : min(span.end, span.start + max_bytes)].hex(" ").upper()
    return f"{digits}…" if span.end - span.start > max_bytes else digits


def get_language_tag(encoding: Encoding, language: str | None) -> str:
    """Return `language`, or else the default for `encoding`, or else "", which prevents inheriting the app's `lang`."""
    return language or _LANGUAGE_BY_ENCODING.get(encoding, "")


def escape_control_characters(text: str) -> str:
    """Return `text` with control and format characters as <U+XXXX>, so that a bidi override cannot spoof the UI."""
    return text if text.isprintable() else "".join(map(_escape_character, text))


def format_message(text: str) -> str:
    """Escape `text`, and isolate its right-to-left quotations so that they cannot reorder the surrounding words."""
    return _QUOTATION.sub(_isolate_right_to_left, escape_control_characters(text))


def _isolate_right_to_left(quotation: re.Match[str]) -> str:
    is_right_to_left = any(unicodedata.bidirectional(char) in ("R", "AL") for char in quotation[0])
    return f"\u2068{quotation[0]}\u2069" if is_right_to_left else quotation[0]


def _escape_character(char: str) -> str:
    return f"<U+{ord(char):04X}>" if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") else char


def build_styled_text(text: str, lang: str = "", *, is_prose: bool = False) -> StyledText:
    """Split `text` into runs. If `is_prose` is true, line breaks, spaces and joiners are kept instead of labelled."""
    if text and text.isprintable() and _BLANK_CHARACTERS.isdisjoint(text):
        return {"runs": [{"text": text}], "lang": lang}
    runs: list[TextRun] = []
    for char in text:
        if is_prose and char in _PROSE_FORMATTING_CHARACTERS:
            _append_literal(runs, char, None)
        else:
            _append_character(runs, char, None)
    return {"runs": runs, "lang": lang}


def decode_styled_text(
    data: bytes, encoding: Encoding, span: Span, lang: str = "", reference_characters: Iterable[DecodedCharacter] = ()
) -> StyledText:
    """Decode `span` of `data` into runs. If `reference_characters` is given, mark the characters that are not in it."""
    reference = frozenset(reference_characters)
    runs: list[TextRun] = []
    for character in iter_characters(data, encoding, *span):
        if character.is_error:
            invalid_bytes = format_hex(data, Span(character.start, character.end), 4)
            runs.append({"text": invalid_bytes, "mark": "error", "title": f"Undecodable in {encoding}"})
            continue
        mark: RunMark | None = "differs" if reference and character not in reference else None
        if (
            runs
            and runs[-1].get("mark") == mark
            and character.text.isprintable()
            and character.text not in _BLANK_CHARACTERS
        ):
            runs[-1]["text"] += character.text
        else:
            for char in character.text:
                _append_character(runs, char, mark)
    return {"runs": runs, "lang": lang}


def _append_character(runs: list[TextRun], char: str, mark: RunMark | None) -> None:
    """Append `char` to `runs`, or a label for it if it is invisible."""
    if not is_invisible(char):
        _append_literal(runs, char, mark)
    elif "\uf780" <= char <= "\uf7ff":
        byte = f"{ord(char) & 0xFF:02X}"
        runs.append({"text": byte, "mark": "invisible", "title": f"U+F7{byte}, x-user-defined’s byte {byte}"})
    else:
        label = _ABBREVIATIONS.get(char) or f"U+{ord(char):04X}"
        runs.append({"text": label, "mark": "invisible", "title": describe_character(char)})


def _append_literal(runs: list[TextRun], char: str, mark: RunMark | None) -> None:
    if runs and runs[-1].get("mark") == mark:
        runs[-1]["text"] += char
    else:
        runs.append({"text": char, "mark": mark} if mark else {"text": char})
