"""Anomalies: character sequences that are common in mojibake and rare in correct text.

The patterns match a text's shape, which is its string of character classes (see `guessing.character_classes`).
They know one more class, `j`: `word_filter` substitutes it for `h` in text that is evidently CJK.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from ..guessing.character_classes import get_character_classes
from ..lazy import compile_lazily

# UTF-8 misdecoded as windows-1252. Not even non-linguistic text has these pairs, but an uppercase word may end in one.
WESTERN_SIGNATURE = compile_lazily("[ÂÃ](?<![A-ZÇ].)[\x80-\xbf]|â€")

_MAX_CACHED_SHAPE_LENGTH = 40
# A run of letters counts as sorted if it has more than this many letters for each descent.
_LETTERS_PER_DESCENT = 8
_BOX_DRAWING_OR_ARITHMETIC = compile_lazily(
    r"""(?<![^\0-\x7f])
        (?: [│┌┐└┘├┤┬┴┼]{0,2}+─[─│┌┐└┘├┤┬┴┼]*+ | (?<!\S)[│-╬](?!\S) | (?<!\w)│ | │(?!\w) )
        (?![^\0-\x7f])
      | (?:[│-╏║-╬]?[─═]{2,}+)++[│-╏║-╬]?
      | (?<=[0-9])[×÷][¼½¾²³°]""",
    re.VERBOSE,
)
_WESTERN_CHARACTER = "[¡-ÿŒœŠšŸŽžƒˆ˜–—‘-„†-•…‰‹›€™]"
_WESTERN_SYMBOL = "[¡-ª¬-º¼-¿‚ƒ†‡ˆ‰‹˜™›]"
# Two CJK characters misdecoded as windows-1252 can be all symbols, such as ±±¾©, which _ANOMALY does not match.
# At least one of the four characters must be a _WESTERN_SYMBOL, which excludes runs of curly quotes and dashes.
CJK_AS_WESTERN = compile_lazily(
    rf"({_WESTERN_CHARACTER})(?!\1\1){_WESTERN_CHARACTER}{{2}}(?:{_WESTERN_CHARACTER}|[@-~])"
    rf"(?<=(?=.{{0,3}}{_WESTERN_SYMBOL})....)"
)
# A word of only accented letters, as a short Cyrillic, Greek, Hebrew or Arabic word becomes in windows-1252.
ACCENTED_WORD = compile_lazily(r"(?<!\w)[À-ÿ]{2,}+(?!\w)")
_ACCENTED_LETTER_RUN = compile_lazily("[eEL]{4,}")

# `re` scans fastest for a pattern that starts with a character set. The lookbehind then steps back over that character,
# so that each alternative can start with a set too and fail quickly.
_ANOMALY = compile_lazily(
    r"""[eELcCgGrhHktoyxw] (?<=(?=
        x
      | [ELCG](?<=[ae].) | [EL](?<=[cg].) | [CG](?<=[^cg][cg].) | [ecg]A            # cafÃ, РџСЂ
      | [oy](?<=[aAeELcCgGr].) | y[aAeELcCgGr]                                      # K√∂ln
      | t(?<=[aAeELcCgGr].)[aeELcCgGrtoy] | t(?<=[^AE][eEL].)[pA ]                  # Poci¹g, â€”
      | [ELCG]p[aeELCG] | L[pt] | L(?<=[^AEL].)\                                    # Ä‘i, Â»
      | w(?<=[aA].) | w[aA]
      | [cgr](?<=[ae].)(?![cgr]{2}) | [cCgGr](?=[aeEL])(?<![cgr]{3})                # Bьcherei
      | [cC][gG]
      | [eEL](?<=[eEL]{4}) | [eEL]\ (?<=\ [eEL]{3}.)                                # Ïðèâåò
      | [hHk](?: (?<=[aA].)[hHk]?a | \ (?<=a..) | a(?<=\ ..) )                      # Fant谩stica
      | H(?:.?H|[aAcCgG]) | H(?<=[aA].) | k[hjH] | k(?<=[hjH].)                     # 縺薙ｓ縺ｫ
    ).)""",
    re.VERBOSE,
)


def count_anomalies(text: str) -> int:
    return len(_ANOMALY.findall(get_character_classes(f" {text} ").replace("\n", " ")))


@lru_cache(maxsize=4096)
def _has_anomaly(shape: str) -> bool:
    return bool(_ANOMALY.search(f" {shape} "))


def is_anomalous_shape(shape: str) -> bool:
    """Check whether a word with the character classes `shape` has an anomaly. Short shapes are cached."""
    return _has_anomaly(shape) if len(shape) < _MAX_CACHED_SHAPE_LENGTH else _has_anomaly.__wrapped__(shape)


def count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def find_non_linguistic_runs(text: str) -> list[str]:
    """Find the box drawings, arithmetic and sorted letter lists (as in the regex `[àáâã]`) in `text`."""
    runs = (text[slice(*match.span())] for match in _ACCENTED_LETTER_RUN.finditer(get_character_classes(text)))
    return [run for run in runs if _is_sorted_letter_list(run)] + _BOX_DRAWING_OR_ARITHMETIC.findall(text)


def _is_sorted_letter_list(run: str) -> bool:
    """Check whether the letters of `run` are distinct and nearly sorted, by code point or by base letter."""
    base_letters = [unicodedata.normalize("NFD", letter)[0].lower() for letter in run]
    descent_count = min(sum(first > second for first, second in pairwise(keys)) for keys in (run, base_letters))
    return len(set(run)) == len(run) and _LETTERS_PER_DESCENT * descent_count < len(run)
