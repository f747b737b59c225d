"""Map each character to a one-letter class, so that regular expressions can match the shape of a word.

An uppercase class is the uppercase form of the same class, except for `H` and `L`.

    a  ASCII letter                  e  other Latin letter      L  first letter of UTF-8 misdecoded as Western
    c  Cyrillic letter               g  Greek letter            r  Arabic, Hebrew or Thai letter
    h  common CJK character          H  rare CJK character      k  half-width kana
    p  punctuation                   t  symbol after a word     o  symbol before a word
    y  standalone symbol             x  control or unassigned   w  letter of a script that no misdecoding produces
    i  phonetic or historical Latin letter

A line feed maps to itself, and every other ASCII character to a space.
"""

import sys
import unicodedata

from ..lazy import compile_lazily

_CLASS_OVERRIDES = {
    character: character_class
    for characters, character_class in (
        ("ÂÃÐ", "L"),
        ("\xa0\xad«»·´ʻʼ‐‑–—―‘’“”•…′″→←−،؛؟־׳״", "p"),
        ("®°²³¹ºª™†‡€›", "t"),
        ("¡¿„‚‹£¥§©№µ", "o"),
        ("ƒˆˇ", "y"),
        ("ơưșțǎǐǒǔəɛɔɓɗƙǹǝ", "e"),
        ("ƠƯȘȚƏƐƆƁƊƘ", "E"),
    )
    for character in characters
}
# The exclusive end of each range of letters, and its class.
_LETTER_RANGES = (
    ("\u0180", "e"),
    ("\u0300", "i"),
    ("\u0370", "e"),
    ("\u0400", "g"),
    ("\u0530", "c"),
    ("\u0590", "w"),
    ("\u0700", "r"),
)
# The lead bytes under which each national standard encodes its common characters.
_COMMON_LEAD_RANGES = (("gb2312", 0xB0, 0xD7), ("big5", 0xA4, 0xC6), ("euc_jp", 0xB0, 0xCF), ("euc_kr", 0xB0, 0xC8))
# Residues of lost characters that consist of ordinary ones: U+FFFD misdecoded as Korean, and a lost dash or quote.
# They are replaced by control characters, which have class `x`.
_CONTROLS_BY_RESIDUE = {"占쏙옙": "\x80\x80\x80", "â??": "\x80??"}
_CHUNK_LENGTH = 2048

# Filled on demand, with 0 for an unclassified code point. `str.translate` is fastest with a sequence.
_CLASS_BY_CODE_POINT = bytearray(sys.maxunicode + 1)
_UNCLASSIFIED = compile_lazily("\0")


def get_character_classes(text: str) -> str:
    """Get a string of the same length as `text` with the class of each character."""
    for residue, controls in _CONTROLS_BY_RESIDUE.items():
        text = text.replace(residue, controls)
    if len(text) <= _CHUNK_LENGTH:
        return _classify_chunk(text)
    # Later chunks benefit from the table entries that earlier chunks add.
    return "".join(
        [_classify_chunk(text[start : start + _CHUNK_LENGTH]) for start in range(0, len(text), _CHUNK_LENGTH)]
    )


def _classify_chunk(text: str) -> str:
    classes = text.translate(_CLASS_BY_CODE_POINT)
    if "\0" not in classes:
        return classes
    return _UNCLASSIFIED.sub(lambda match: _get_cached_class(text[match.start()]), classes)


def _get_cached_class(character: str) -> str:
    code_point = ord(character)
    if not _CLASS_BY_CODE_POINT[code_point]:
        _CLASS_BY_CODE_POINT[code_point] = ord(_classify_character(character))
    return chr(_CLASS_BY_CODE_POINT[code_point])


def _classify_character(character: str) -> str:
    if character.isascii():
        if character.isalpha():
            return "a" if character.islower() else "A"
        return "\n" if character == "\n" else " "
    if character in _CLASS_OVERRIDES:
        return _CLASS_OVERRIDES[character]
    category = unicodedata.category(character)
    if category == "Cc" or (category == "Cn" and character < "\uffff"):
        return "x"
    if category == "Co":
        # Windows decodes rare byte pairs to private-use characters.
        return "H"
    if "\uff66" <= character <= "\uff9f":
        return "k"
    if category[0] not in "LM":
        return "y" if character < "\u2600" and category[0] not in "CZ" and not "\u0370" < character < "\u2000" else "p"
    if "\u3040" <= character < "\u3100" or "ㄱ" <= character <= "ㅣ" or character == "々":
        return "h"
    if "\u3100" <= character < "\ufb00":
        return "h" if _is_common_cjk(character) else "H"
    if "\u0e00" <= character < "\u0e80":
        return "r"
    if "\u1e00" <= character < "\u1f00":
        letter_class = "e"
    else:
        letter_class = next((range_class for end, range_class in _LETTER_RANGES if character < end), "w")
    return letter_class.upper() if character.isupper() and letter_class not in "wi" else letter_class


def _is_common_cjk(character: str) -> bool:
    return any(first <= character.encode(codec, "replace")[0] <= last for codec, first, last in _COMMON_LEAD_RANGES)
