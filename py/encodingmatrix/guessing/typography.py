"""The language-independent cost of a word: its symbols, its letter case and its decode errors.

These costs are estimates and not trained, since word lists contain none of these features. They are on the scale of the
language model, where a typical word costs 8 to 15.
"""

import functools
import itertools
import unicodedata
from typing import NamedTuple

from ..lazy import compile_lazily

DECODE_ERROR_COST = 18.0


class SymbolCosts(NamedTuple):
    """The cost of a symbol in isolation, and the adjustment for each kind of adjacent character."""

    isolated: float
    after_letter: float = 5
    before_letter: float = 5
    between_letters: float = 9
    after_digit: float = 2
    before_digit: float = 2


_COSTS_BY_SYMBOL = {
    symbol: costs
    for symbols, costs in (
        ("\xa0", SymbolCosts(5, -1, -1, -1, -1, -1)),
        ("’", SymbolCosts(7, -1, 1.5, -2.5, 0, 0)),
        ("‘", SymbolCosts(8, 2, -1.5, 1, 2, 0)),
        ("´", SymbolCosts(10, -1, 0, -3, 0, 0)),
        ("“", SymbolCosts(7, 0, -2, 4, 0, -1)),
        ("”", SymbolCosts(6, -1, 2, 4, -1, 1)),
        ("„", SymbolCosts(8, 5, -2, 6, 3, -1)),
        ("‚", SymbolCosts(12, 3, -2, 5)),
        ("«", SymbolCosts(6.5, 3, -1, 5, 2, 0)),
        ("»", SymbolCosts(6, -0.5, 2, 5, 0, 1)),
        ("‹›", SymbolCosts(9.5, 1, 1, 5)),
        ("–", SymbolCosts(5.5, 3, 3, 1.5, -1, -1)),
        ("—", SymbolCosts(6.5, 3, 3, 0, 0, 0)),
        ("―‐‑−", SymbolCosts(9, 1, 1, 0, 0, 0)),
        ("…", SymbolCosts(7, -1, 1.5, 1.5, 0, 1)),
        ("•", SymbolCosts(7, 4, 2, 4)),
        ("·", SymbolCosts(7, 3, 2, 1.5)),
        ("©", SymbolCosts(6, 4, 2.5, 8, 3, 0)),
        ("®", SymbolCosts(8.5, -1, 5, 5, 0)),
        ("™", SymbolCosts(9.5, -1.5, 5, 5, 0)),
        ("€", SymbolCosts(7, 3, 4, 7, -2, -1.5)),
        ("£", SymbolCosts(8.5, 3, 5, 8, 0, -3)),
        ("¥¢₪₫฿₩", SymbolCosts(10.5, 4, 5, 8, -1.5, -2)),
        ("°", SymbolCosts(9.5, 0, 0.5, 4, -4, 0)),
        ("§№", SymbolCosts(8.5, 5, 5, 9, 3, -1)),
        ("¿¡", SymbolCosts(9.5, 5, -3, 7, 3, 0)),
        ("¹²³", SymbolCosts(11, -2.5, 4, 5, -1, 2)),
        ("½¼¾", SymbolCosts(10.5, 4, 4, 8, -2, 3)),
        ("×", SymbolCosts(9.5, 3, 3, 5, -1.5, -1.5)),
        ("±", SymbolCosts(10.5, 4, 5, 8, 0, -2)),
        ("ºª", SymbolCosts(12, -1, 1, 5, -5, 0)),
        ("µ", SymbolCosts(11.5, 4, -2, 6, -2, 3)),
        ("†‡¶‰÷¬¦¨¯¤", SymbolCosts(12, 2.5, 4, 7, 0, 1)),
        ("\xad", SymbolCosts(11, 1, 1, -6)),
        ("،؛؟־", SymbolCosts(6.5, -2.5, 1, 1, 0, 1)),
        ("׳״", SymbolCosts(13, -9, -5.5, -5.5, -4, 0)),
        ("ـ", SymbolCosts(9, 0, 0, -3)),
        ("\u200c\u200d\u200e\u200f", SymbolCosts(8.5, 0, 0, 0, 0, 0)),
        ("、。，", SymbolCosts(3, 0, 0, 0, 0, 0)),
        ("\u3000「」（）：！？・", SymbolCosts(5, 0, 0, 0, 0, 0)),
        (
            "『』【】《》〈〉；．～〜／－％＆｜★☆■□●○◆◇▲△▼▽※→←◎♪＞＜［］〔〕＝＋＊･｡､｢｣‧",
            SymbolCosts(7.5, 0, 0, 0, 0, 0),
        ),
        ("０１２３４５６７８９", SymbolCosts(6, 0, 0, 0, 0, 0)),
        ("@[\\]^_`{|}~", SymbolCosts(6, 0, 0, 1, 0, 0)),
        ("\ufffd", SymbolCosts(DECODE_ERROR_COST, 0, 0, 0, 0, 0)),
    )
    for symbol in symbols
}
COMMON_SYMBOLS = "".join(_COSTS_BY_SYMBOL)
# Conventional forms, which cost about as much as a common word although their characters are rare.
_CONVENTIONAL_FORM = compile_lazily(
    r"([0-9]*)(?:"
    r"(?:[kcdmµ]?m|ft|in|yd|mi|[nxy])[²³]|(?:[a-z]|mc)²|[A-Z]{1,2}²[A-Z]?"  # Units and powers.
    r"|(?:[Nn]|[DM]|[DS]r|Prof)?[ºª]|[Nn]°|[º°][CF]"  # Ordinals, also after a full stop, and degrees.
    r"|[’‘](?:[kmnst]|em|til|tis|[0-9]0s)’?"  # Elisions.
    r")"
)
_CONVENTIONAL_FORM_COST = 9.0
# Unicode classifies these as letters, but they are used as symbols.
_LETTERLIKE_SYMBOLS = frozenset("ºªµˆˇ")
_HALF_WIDTH_KANA = compile_lazily("[\uff66-\uff9f]+")
_ASCII_BESIDE_ALPHABET = compile_lazily("[\u0370-\u06ff](?:[A-Za-z]|(?<=[A-Za-z].))")
_CONTROL_COSTS = SymbolCosts(19, 0, 0, 0, 0, 0)
_PRIVATE_USE_COSTS = SymbolCosts(16, 0, 0, 0, 0, 0)
_FULL_WIDTH_COSTS = SymbolCosts(8, 0, 0, 0, 0, 0)
_RARE_SYMBOL_COSTS = SymbolCosts(12.5, 2, 2, 5, 1, 1)
_REPEATED_SYMBOL_COST = 2.0
_DIGIT_COST = 2.0
_LETTER_BESIDE_DIGIT_COST = 3.5
_SCRIPT_CHANGE_COST = 3.0
_MIXED_ALPHABETS_COST = 6.0
# Charged once per run, since half-width kana are used for whole words.
_HALF_WIDTH_RUN_COST = 3.0
_VOWEL_POINT_COST = 3.5
_MISPLACED_MARK_COST = 14.0
_TITLE_CASE_COST = 1.0
_UPPERCASE_COST = 3.5
_CASE_CHANGE_COST = 7.0


class WordShape(NamedTuple):
    """The typographic `cost` of a word, and its `runs` of letters, which the n-gram tables score."""

    cost: float
    runs: tuple[str, ...]


def analyze_word(word: str) -> WordShape:
    """Split `word` into runs of letters, digits and symbols, and compute its typographic cost."""
    mixed_script_cost = _MIXED_ALPHABETS_COST if _ASCII_BESIDE_ALPHABET.search(word) else 0.0
    if word.isalpha() and max(word) < "\u0530" and _LETTERLIKE_SYMBOLS.isdisjoint(word):
        return WordShape(_compute_case_cost(word) + mixed_script_cost, (word,))
    if match := _CONVENTIONAL_FORM.fullmatch(word):
        return WordShape(_CONVENTIONAL_FORM_COST + _DIGIT_COST * len(match[1]), ())
    word, cost = _strip_combining_marks(word)
    segments = [
        (character_class, "".join(group)) for character_class, group in itertools.groupby(word, classify_character)
    ]
    boundary = [("boundary", "")]
    runs = []
    for (before, _), (character_class, segment), (after, _) in zip(
        boundary + segments, segments, segments[1:] + boundary, strict=False
    ):
        if character_class == "digit":
            cost += _DIGIT_COST * len(segment)
        elif character_class == "symbol":
            cost += _compute_symbol_run_cost(segment, before, after)
        else:
            runs.append(segment)
            cost += _compute_letter_run_cost(character_class, segment, before, after)
    return WordShape(cost + mixed_script_cost, tuple(runs))


@functools.lru_cache(maxsize=8192)
def get_min_symbol_cost(character: str) -> float | None:
    """Get the minimum cost of the symbol or mark `character` in any position, or None for a letter or digit."""
    character_class = classify_character(character)
    if character_class == "mark":
        return 2 * _VOWEL_POINT_COST if character > "\u0590" else _VOWEL_POINT_COST
    if character_class != "symbol":
        return None
    costs = get_symbol_costs(character)
    return costs.isolated + min(0, *costs[1:])


def is_unspaced(letter: str) -> bool:
    """Check whether `letter` is Thai, Han, kana or Hangul. Korean uses spaces, but is modelled like Japanese."""
    return "\u0e00" <= letter <= "\u0e7f" or "\u3000" <= letter <= "\ufaff" or "\uff66" <= letter <= "\uff9f"


@functools.lru_cache(maxsize=8192)
def classify_character(character: str) -> str:
    category = unicodedata.category(character)
    if "0" <= character <= "9":
        return "digit"
    if (
        character in _COSTS_BY_SYMBOL
        or character in _LETTERLIKE_SYMBOLS
        or category[0] not in "LM"
        or "！" <= character <= "～"
    ):
        return "symbol"
    if is_unspaced(character):
        return "unspaced"
    return "mark" if category == "Mn" and character < "\u0700" else "letter"


def _strip_combining_marks(word: str) -> tuple[str, float]:
    """Return `word` in NFC without combining marks, and the cost of the removed marks.

    NFC composes Vietnamese tone marks with their vowels. Hebrew and Arabic vowel points are optional.
    """
    if "mark" not in map(classify_character, word):
        return word, 0.0
    stripped, cost = "", 0.0
    for character in unicodedata.normalize("NFC", word):
        if classify_character(character) != "mark":
            stripped += character
        else:
            is_vowel_point = character > "\u0590" and stripped[-1:].isalpha() and stripped[-1] > "\u0590"
            cost += _VOWEL_POINT_COST if is_vowel_point else _MISPLACED_MARK_COST
    return stripped, cost


def get_symbol_costs(symbol: str) -> SymbolCosts:
    if symbol in _COSTS_BY_SYMBOL:
        return _COSTS_BY_SYMBOL[symbol]
    if "！" <= symbol <= "～":
        return _FULL_WIDTH_COSTS
    return {"Cc": _CONTROL_COSTS, "Cn": _CONTROL_COSTS, "Co": _PRIVATE_USE_COSTS}.get(
        unicodedata.category(symbol), _RARE_SYMBOL_COSTS
    )


def _compute_symbol_run_cost(symbols: str, before: str, after: str) -> float:
    """Compute the cost of the run `symbols` between the character classes `before` and `after`."""
    first, last = get_symbol_costs(symbols[0]), get_symbol_costs(symbols[-1])
    cost = first.isolated
    for previous, symbol in itertools.pairwise(symbols):
        isolated = get_symbol_costs(symbol).isolated
        cost += _REPEATED_SYMBOL_COST if symbol == previous and isolated < _PRIVATE_USE_COSTS.isolated else isolated
    if before == after == "letter" and len(symbols) == 1:
        return cost + first.between_letters
    cost += first.after_letter if before == "letter" else first.after_digit if before == "digit" else 0
    return cost + (last.before_letter if after == "letter" else last.before_digit if after == "digit" else 0)


def _compute_letter_run_cost(character_class: str, letters: str, before: str, after: str) -> float:
    if character_class == "unspaced":
        half_width_run_count = len(_HALF_WIDTH_KANA.findall(letters))
        return _SCRIPT_CHANGE_COST * (before, after).count("letter") + _HALF_WIDTH_RUN_COST * half_width_run_count
    digit_boundary_count = (before == "digit" and not letters[0].isascii()) + (
        after == "digit" and not letters[-1].isascii()
    )
    return _compute_case_cost(letters) + _LETTER_BESIDE_DIGIT_COST * digit_boundary_count


def _compute_case_cost(letters: str) -> float:
    if letters.islower() or letters.lower() == letters:
        return 0.0
    if letters.istitle():
        return _TITLE_CASE_COST
    if letters.replace("ß", "").isupper():
        return _UPPERCASE_COST
    change_weights = (
        # Mixed case is common in ASCII ("McDonald", "iPhone"), and rare next to a non-ASCII letter.
        0.5 if (first + second).isascii() else 1
        for index, (first, second) in enumerate(itertools.pairwise(letters))
        if (first.islower() and second.isupper())
        or (index and first.isupper() and second.islower() and letters[index - 1].isupper())
    )
    return _TITLE_CASE_COST + _CASE_CHANGE_COST * sum(change_weights)
