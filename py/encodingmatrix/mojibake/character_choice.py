"""Chooses between the characters that a corrupt UTF-8 sequence may have been."""

import math
from collections.abc import Mapping
from functools import lru_cache

from ..guessing import naturalness
from ..guessing.ngrams import compute_word_cost
from ..lazy import compile_lazily
from .weights import CANDIDATE_WEIGHTS

_CONTEXT_LENGTH = 4
_MAX_WORD_PART_LENGTH = 12
_LANGUAGE_SAMPLE_LENGTH = 60
# The language model gives dashes the same cost in every language, but Russian and Chinese prefer the em dash.
_EM_DASH = "—"
_EM_DASH_DISCOUNT = 2.5
_EM_DASH_CONTEXT = compile_lazily("[—а-я\u4e00-\u9fff]")
_LEADING_LETTERS = compile_lazily(r"[^\W\d_]*")


def choose_alternatives(parts: list[str], alternatives_by_index: Mapping[int, tuple[str, ...]]) -> list[float]:
    """Put the most probable alternative at each index of `parts`. Return the probability of each choice."""
    language = naturalness("".join(parts)[:_LANGUAGE_SAMPLE_LENGTH]).language
    probability_by_index = {}
    # Two passes, so that the second sees the neighbouring characters that the first chose.
    for index, alternatives in [*alternatives_by_index.items()] * 2:
        prefix = "".join(parts[max(index - _MAX_WORD_PART_LENGTH, 0) : index])[-_MAX_WORD_PART_LENGTH:]
        suffix = "".join(parts[index + 1 : index + _MAX_WORD_PART_LENGTH])[:_MAX_WORD_PART_LENGTH]
        if any(map(str.isalpha, alternatives)):
            word_start, word_end = _get_leading_letters(prefix[::-1])[::-1], _get_leading_letters(suffix)
            parts[index], probability_by_index[index] = _choose_letter(word_start, alternatives, word_end, language)
        else:
            prefix, suffix = prefix[-_CONTEXT_LENGTH:], suffix[:_CONTEXT_LENGTH]
            parts[index], probability_by_index[index] = _choose_symbol(prefix, alternatives, suffix, language)
    return list(probability_by_index.values())


def _get_leading_letters(text: str) -> str:
    return match[0] if (match := _LEADING_LETTERS.match(text)) else ""


@lru_cache(maxsize=4096)
def _choose_symbol(prefix: str, alternatives: tuple[str, ...], suffix: str, language: str | None) -> tuple[str, float]:
    """Choose the one of `alternatives` that best fits between `prefix` and `suffix`, and its probability."""
    em_dash_discount = _EM_DASH_DISCOUNT if _EM_DASH_CONTEXT.search(prefix + suffix) else 0
    costs = [
        naturalness(prefix + alternative + suffix, language).cost - em_dash_discount * (alternative == _EM_DASH)
        for alternative in alternatives
    ]
    return _choose_cheapest(alternatives, costs, 1)


@lru_cache(maxsize=4096)
def _choose_letter(prefix: str, alternatives: tuple[str, ...], suffix: str, language: str | None) -> tuple[str, float]:
    """Choose the one of `alternatives` that makes the best word with `prefix` and `suffix`, and its probability."""
    from ..guessing.lexicon import compute_lexical_cost

    costs = []
    for word in (prefix + alternative + suffix for alternative in alternatives):
        cost, tag = naturalness(word, language)
        gain = max(compute_word_cost(word, tag) - compute_lexical_cost(word, tag), 0) if tag and word.isalpha() else 0
        costs.append(cost - gain)
    return _choose_cheapest(alternatives, costs, CANDIDATE_WEIGHTS["language_cost"])


def _choose_cheapest(alternatives: tuple[str, ...], costs: list[float], cost_weight: float) -> tuple[str, float]:
    min_cost = min(costs)
    total_odds = sum(math.exp(cost_weight * (min_cost - cost)) for cost in costs)
    return alternatives[costs.index(min_cost)], 1 / total_odds
