"""Font encodings: fonts whose glyphs show other characters than the text contains.

The pipeline needs the Vietnamese fonts to detect windows-1252, and `text_defects` reports all of them.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ..decoding import Encoding, get_single_byte_table
from ..guessing import naturalness
from ..lazy import compile_lazily
from ..markup import unescape_text
from ..span import Span

_WINDOWS_1252_TABLE = get_single_byte_table(Encoding.WINDOWS_1252)


def _build_glyph_table(*rows: tuple[int, str]) -> dict[int, str]:
    """Build a `str.translate` table from `rows` of a first byte and consecutive glyphs, where a space is unmapped.

    Each byte is mapped both as windows-1252 and at U+F000 plus its value, which is how Microsoft Word stores it.
    """
    glyph_by_byte = {byte: glyph for first, glyphs in rows for byte, glyph in enumerate(glyphs, first) if glyph != " "}
    return {
        code_point: glyph
        for byte, glyph in glyph_by_byte.items()
        for code_point in (ord(_WINDOWS_1252_TABLE[byte]), 0xF000 + byte)
    }


_TCVN3 = _build_glyph_table(
    (0xA1, "ĂÂÊÔƠƯĐăâêôơưđ      àảãáạ ằẳẵắ       ặầẩẫấậè ẻẽéẹềểễếệìỉ   ĩíịò ỏõóọồổỗốộờởỡớợù ủũúụừửữứựỳỷỹýỵ")
)
_SYMBOL = _build_glyph_table(
    (0x22, "∀ ∃  ∋"),
    (0x40, "≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ ∴ ⊥  αβχδεφγηιϕκλμνοπθρστυϖωξψζ"),
    (0xA1, "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…  ↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    (0xF1, "⟩∫"),
)
_WINGDINGS = _build_glyph_table(
    (0x22, "✂✁    ☎✆✉"),
    (0x41, "✌👌👍👎☜☞☝☟✋☺😐☹💣☠"),
    (0x6C, "●❍■□ ❑❒⬧⧫◆❖"),
    (0xA7, "▪◻  ★"),
    (0xD8, "➢      ←→↑↓"),
    (0xE8, "➔"),
    (0xF0, "⇨"),
    (0xFB, "✗✓☒☑"),
)
# VNI encodes a base vowel followed by one character for all its diacritics.
_VNI_LETTERS = dict(zip("ôöñæóòî", "ơưđỉĩịỵ", strict=True))
_VNI_DIACRITICS = {
    character: modifier + tone
    for modifier, characters in (("", " ùøûõï"), ("\u0302", "âáàåãä"), ("\u0306", "êéèúüë"))
    for character, tone in zip(characters, ("", *"\u0301\u0300\u0309\u0303\u0323"), strict=True)
    if character != " "
}
_VNI = {
    ord(to_case(character)): to_case(text)
    for character, text in (_VNI_LETTERS | _VNI_DIACRITICS).items()
    for to_case in (str, str.upper)
}

_BULLETS = frozenset("●❍■□❑❒⬧⧫◆❖▪◻➢➔⇨✓")
# Word also names Vietnamese fonts in pages that never use them, so conversion must lower the cost by this much.
_MIN_VIETNAMESE_GAIN = 8.0
_MAX_FONT_REFERENCES = 400
_MAX_TEXTS = 12
_MAX_TEXT_BYTES = 200
# The CSS or HTML before the first name in a font list. Fallback fonts are ignored.
_FONT_NAME_PREFIX = (
    rb"font(?<!-font)(?:-family\s*+:|\s*+:[^:;,{}<>]{0,40}?|(?<=<font)\s[^<>]{0,200}?face\s*+=)"
    rb"""(?:[\s"']|&quot;){0,20}+"""
)
_ELEMENT_TEXT = compile_lazily(rb"[^<>{}]{0,400}>(?:\s*<[a-zA-Z][^<>]*>){0,4}([^<]{1,%d})" % _MAX_TEXT_BYTES)
_NON_ASCII_TEXT = compile_lazily(
    rb">([^<>{}\x80-\xff&]{0,80}+(?:[\x80-\xff]|&#?\w{3,6};(?<!&nbsp;))[^<]{0,%d})" % _MAX_TEXT_BYTES
)
# In Unicode, the vowel sign U+1031 follows its consonant, and the virama U+1039 precedes a consonant.
_ZAWGYI = compile_lazily("(?<![\u1000-\u1021\u103b-\u103f])\u1031|\u1039(?![\u1000-\u1021])")


def _is_vietnamese(stored_text: str, converted_text: str) -> bool:
    if not all(character in _WINDOWS_1252_TABLE for character in stored_text):
        return False
    return naturalness(converted_text, "vi").cost + _MIN_VIETNAMESE_GAIN < naturalness(stored_text).cost


def _is_zawgyi(stored_text: str, _converted_text: str) -> bool:
    return bool(_ZAWGYI.search(stored_text))


def _has_symbols(stored_text: str, converted_text: str) -> bool:
    # Symbol maps digits to themselves, and a middle dot is an acceptable substitute for its bullet.
    return stored_text.replace("·", "•") != converted_text


def _has_pictographs(stored_text: str, _converted_text: str) -> bool:
    return any(
        character in _WINDOWS_1252_TABLE or "\uf000" < character < "\uf100"
        for character in stored_text
        if not character.isspace()
    )


class FontEncoding(NamedTuple):
    description: str
    name_pattern: bytes
    """Matches the font's name in lowercase."""
    glyphs: dict[int, str]
    is_used: Callable[[str, str], bool]
    """Given a text as stored and as converted by `glyphs`, returns whether it depends on the font."""
    is_body_font: bool = False
    """Whether a style sheet may select the font, so that any later text may use it."""


VIETNAMESE_FONTS = (
    FontEncoding("Vietnamese (TCVN3)", rb"\.vn[a-z]+", _TCVN3, _is_vietnamese, is_body_font=True),
    FontEncoding("Vietnamese (VNI)", rb"vni[- ][a-z]+", _VNI, _is_vietnamese, is_body_font=True),
)
_FONTS = (
    *VIETNAMESE_FONTS,
    FontEncoding("Burmese", rb"zawgyi[\w-]*", {}, _is_zawgyi, is_body_font=True),
    FontEncoding("Greek letters or signs", rb"(?<![\w-])(?<!ui )symbol\b", _SYMBOL, _has_symbols),
    FontEncoding("pictures", rb"wingdings\b(?! ?[23])", _WINGDINGS, _has_pictographs),
    FontEncoding("pictures", rb"w(?:ingdings ?[23]|ebdings)", {}, _has_pictographs),
)


class FontEncodedText(NamedTuple):
    """Text that depends on the font `font_name`. `intended_text` is empty if the font's glyphs are unknown."""

    font: FontEncoding
    font_name: str
    start: int
    end: int
    stored_text: str
    intended_text: str

    @property
    def is_bullet(self) -> bool:
        """Whether this is a list bullet, as Word writes them. Showing another symbol loses no information."""
        return self.intended_text in _BULLETS


def find_font_encoded_texts(
    data: bytes, codec_name: str = "utf-8", fonts: tuple[FontEncoding, ...] = _FONTS
) -> Iterator[FontEncodedText]:
    """Find the first text in `data` that depends on each of `fonts`, preferring text that is not a bullet."""
    pattern = re.compile(b"%s(?:%s)" % (_FONT_NAME_PREFIX, b"|".join(b"(%s)" % font.name_pattern for font in fonts)))
    matches = list(islice(pattern.finditer(data.lower()), _MAX_FONT_REFERENCES))
    for group, font in enumerate(fonts, 1):
        name_spans = [Span(*match.span(group)) for match in matches if match[group]]
        texts = (
            _convert_text(font, name_spans[0], candidate, codec_name)
            for candidate in _find_candidate_texts(data, font, name_spans)
        )
        yield from sorted(filter(None, texts), key=lambda text: text.is_bullet)[:1]


def _find_candidate_texts(data: bytes, font: FontEncoding, name_spans: list[Span]) -> list[re.Match[bytes]]:
    """Return matches whose group 1 is text that may use `font`, whose name occurs at `name_spans`."""
    matches = [match for span in name_spans if (match := _ELEMENT_TEXT.match(data, span.end))]
    if font.is_body_font and name_spans:
        return [*matches[:_MAX_TEXTS], *islice(_NON_ASCII_TEXT.finditer(data, name_spans[0].end), _MAX_TEXTS)]
    return matches


def _convert_text(
    font: FontEncoding, name_span: Span, match: re.Match[bytes], codec_name: str
) -> FontEncodedText | None:
    """Convert group 1 of `match` with the glyphs of `font`, or return None if it does not depend on that font."""
    stored_text = unescape_text(match[1].decode(codec_name, "ignore")).strip()
    converted_text = unicodedata.normalize("NFC", stored_text.translate(font.glyphs))
    if not font.is_used(stored_text, converted_text):
        return None
    font_name = match.string[slice(*name_span)].decode()
    intended_text = converted_text if converted_text != stored_text else ""
    return FontEncodedText(font, font_name, *match.span(1), stored_text, intended_text)
