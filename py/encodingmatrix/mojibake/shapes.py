"""The shape of a text for the fitted model: `guessing.character_classes`, refined by these classes.

    0  ASCII digit         .  ASCII punctuation    _  no-break space, soft hyphen    ?  U+FFFD
    b  box drawing         m  mathematical symbol  2  superscript or fraction        P  CJK punctuation
    Z  other symbol        u  private use          s  surrogate                      M  combining mark
    K  Hangul              n  kana                 T  Thai                           B  Hebrew

Each of the commonest symbols is a class of its own.
"""

import unicodedata
from collections.abc import Iterator
from operator import add

from ..guessing.character_classes import get_character_classes

_ASCII_CLASSES = "aA0. "
ASCII_PAIRS = frozenset(first + second for first in _ASCII_CLASSES for second in _ASCII_CLASSES)

_CLASS_BY_CATEGORY = {"Sm": "m", "No": "2", "Co": "u", "Cs": "s", "Mn": "M"}
# Inclusive ranges. The first that contains a character applies.
_CLASS_RANGES = (
    ("0", "9", "0"),
    ("\0", " ", " "),
    ("a", "z", "a"),
    ("A", "Z", "A"),
    ("!", "\x7f", "."),
    ("\xa0", "\xa0", "_"),
    ("\xad", "\xad", "_"),
    ("\u05d0", "\u05ea", "B"),
    ("\u0e01", "\u0e4e", "T"),
    ("\u2500", "\u259f", "b"),
    ("\u25a0", "\u2bff", "Z"),
    ("\u3000", "\u303f", "P"),
    ("\u3041", "\u30ff", "n"),
    ("\uff01", "\uff65", "P"),
    ("\ufffd", "\ufffd", "?"),
    ("\U0001f000", "\U0001faff", "Z"),
)


class _ClassTable(dict[int, str]):
    """A table for `str.translate` that classifies each code point on first use."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        base_class = get_character_classes(character)
        if base_class == "h" and "\uac00" <= character <= "\ud7a3":
            base_class = "K"
        base_class = _CLASS_BY_CATEGORY.get(unicodedata.category(character), base_class)
        self[code_point] = next((name for first, last, name in _CLASS_RANGES if first <= character <= last), base_class)
        return self[code_point]


_CLASS_BY_CODE_POINT = _ClassTable({ord(symbol): symbol for symbol in "’‘“”„«»–—…•·©®™€£°¿¡×"})


def get_shape(text: str) -> str:
    """Get the class of each character of `text`."""
    return text.translate(_CLASS_BY_CODE_POINT)


def iter_class_pairs(shape: str) -> Iterator[str]:
    """Iterate over each pair of adjacent classes in `shape`, with a space at both ends."""
    return map(add, f" {shape}", f"{shape} ")
