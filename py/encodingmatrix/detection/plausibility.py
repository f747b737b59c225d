"""Distinguish UTF-8 text from accidentally valid bytes, which decode to rare characters or mixed scripts."""

from bisect import bisect_right

_RARE = "rare"
_LATIN = "Latin"
_SYMBOL = "symbol"
# Each range of code points extends to the next key.
_SCRIPT_BY_RANGE_START = {
    0x00: _SYMBOL, 0x80: _RARE, 0xA0: _SYMBOL, 0xC0: _LATIN, 0x180: _RARE, 0x1A0: _LATIN, 0x1A2: _RARE,
    0x1AF: _LATIN, 0x1B1: _RARE, 0x218: _LATIN, 0x21C: _RARE, 0x259: _LATIN, 0x25A: _RARE, 0x2BB: _LATIN, 0x2BD: _RARE,
    0x300: _SYMBOL, 0x30A: _RARE, 0x323: _SYMBOL, 0x324: _RARE, 0x386: "Greek", 0x3CF: _RARE,
    0x400: "Cyrillic", 0x460: _RARE, 0x490: "Cyrillic", 0x4EA: _RARE, 0x531: "Armenian", 0x58A: _RARE,
    0x5B0: "Hebrew", 0x5F5: _RARE, 0x60C: "Arabic", 0x700: _RARE, 0x900: "Indic", 0x1100: _RARE,
    0x1200: "Ethiopic", 0x1380: _RARE, 0x1780: "Indic", 0x1800: _RARE, 0x1E00: _LATIN, 0x1F00: "Greek",
    0x2000: _SYMBOL, 0x2C00: _RARE, 0x3000: "CJK", 0x3400: _RARE, 0x4E00: "CJK", 0xA000: _RARE,
    0xAC00: "CJK", 0xD7A4: _RARE, 0xFB00: _SYMBOL, 0xFB05: _RARE, 0xFE00: _SYMBOL, 0xFE70: _RARE,
    0xFEFF: _SYMBOL, 0xFF00: "CJK", 0xFFF0: _RARE, 0xFFFD: _SYMBOL, 0xFFFE: _RARE, 0x1F000: _SYMBOL, 0x1FB00: _RARE,
}  # fmt: skip
_RANGE_STARTS = tuple(_SCRIPT_BY_RANGE_START)
_RANGE_SCRIPTS = tuple(_SCRIPT_BY_RANGE_START.values())


def is_plausible_word(word: str) -> bool:
    """Check whether the non-ASCII characters of `word` are in common use and belong to at most one script."""
    scripts = {_RANGE_SCRIPTS[bisect_right(_RANGE_STARTS, ord(character)) - 1] for character in set(word)} - {_SYMBOL}
    return _RARE not in scripts and len(scripts) <= 1
