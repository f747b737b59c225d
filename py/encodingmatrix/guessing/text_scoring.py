"""Scores decoded text with the language model."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from ..lazy import compile_lazily
from .hints import compute_hinted_prior_cost, get_hinted_tags
from .languages import VISUAL_HEBREW, get_public_tag
from .ngrams import compute_word_cost
from .prefilter import find_likely_languages
from .sampling import extract_ascii_words
from .scoring import WordScorer

_MAX_WINDOWS = 16
_WINDOW_CHARACTERS = 160
_MAX_CONTEXT_WORDS = 16
_ASCII_CHARACTER_COST = 2.5
# A false positive reverses correct text, which is worse than a false negative.
_MIN_VISUAL_ORDER_LOG_ODDS = 8.0

# The same word boundaries as in `sampling`, except that control characters are part of a word.
WORD = compile_lazily(r"[^\t\n\f\r -/:-?]+")
_NON_ASCII_OR_CONTROL = compile_lazily(r"[^\t\n\f\r -~]")
_HEBREW_WORD = compile_lazily("[א-ת]{2,30}")
_HEBREW_POINTS = dict.fromkeys(range(0x591, 0x5BE)) | dict.fromkeys((0x5BF, 0x5C1, 0x5C2, 0x5C7))
_PRINTABLE_ASCII_BYTES = b"\t\n\f\r" + bytes(range(0x20, 0x7F))


class Naturalness(NamedTuple):
    cost: float
    language: str | None


def naturalness(text: str, language: str | None = None) -> Naturalness:
    """Return the cost of `text` in its most likely language. A lower cost is more natural.

    Compare costs between decodings of the same bytes: a difference of d means odds of about e**d to 1. The cost of a
    long text is extrapolated from a sample. ASCII text has no language. `language` is a hint, such as a `lang`
    attribute, and is ignored if it is not a language tag.
    """
    excerpt = _extract_excerpt(text)
    word_counts = Counter(word for word in WORD.findall(excerpt) if not (word.isascii() and word.isprintable()))
    if not word_counts:
        return Naturalness(_ASCII_CHARACTER_COST * len(text), None)
    context = list(dict.fromkeys(extract_ascii_words(excerpt.encode(errors="replace"))))[:_MAX_CONTEXT_WORDS]
    scorer = WordScorer(context)
    scale = 1 if excerpt is text else _count_non_ascii_or_control(text) / _count_non_ascii_or_control(excerpt)
    hinted_tags = get_hinted_tags(language)
    tags = [*find_likely_languages(" ".join(word_counts), context), *sorted(hinted_tags)]
    costs = {
        tag: compute_hinted_prior_cost(tag, hinted_tags)
        + cost
        + scale * sum(n * scorer.score_word(word, tag) for word, n in word_counts.items())
        for tag, cost in scorer.score_context(tags).items()
        if tag in tags
    }
    best_tag = min(costs, key=costs.__getitem__)
    scored_length = scale * sum(len(word) * count for word, count in word_counts.items())
    return Naturalness(
        costs[best_tag] + _ASCII_CHARACTER_COST * max(len(text) - scored_length, 0), get_public_tag(best_tag)
    )


def is_visual_hebrew(text: str) -> bool:
    """Check whether the Hebrew words of `text` are clearly stored in visual (reversed) order."""
    words = sorted(set(_HEBREW_WORD.findall(_extract_excerpt(text).translate(_HEBREW_POINTS))))
    return sum(map(compute_visual_order_log_odds, words)) > _MIN_VISUAL_ORDER_LOG_ODDS


@lru_cache(maxsize=4096)
def compute_visual_order_log_odds(word: str) -> float:
    """Compute the log odds that the Hebrew `word` is stored in visual rather than logical order."""
    return compute_word_cost(word, "he") - compute_word_cost(word, VISUAL_HEBREW)


def _extract_excerpt(text: str) -> str:
    """Return `text` if it is short, or else a window around the first non-ASCII character of each segment."""
    if len(text) <= _MAX_WINDOWS * _WINDOW_CHARACTERS:
        return text
    windows: list[str] = []
    offset, step = 0, len(text) // _MAX_WINDOWS
    while len(windows) < _MAX_WINDOWS and (match := _NON_ASCII_OR_CONTROL.search(text, offset)):
        start = max(match.start() - _WINDOW_CHARACTERS // 4, offset)
        windows.append(text[start : start + _WINDOW_CHARACTERS])
        offset = max(start + _WINDOW_CHARACTERS, step * len(windows))
    return "\n".join(windows)


def _count_non_ascii_or_control(text: str) -> int:
    ascii_bytes = text.encode("ascii", "ignore")
    return len(text) - len(ascii_bytes) + len(ascii_bytes.translate(None, _PRINTABLE_ASCII_BYTES))
