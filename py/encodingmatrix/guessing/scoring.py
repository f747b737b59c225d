"""Computes the cost of decoded words in a given language."""

import itertools
import math
import unicodedata
from collections.abc import Iterable, Sequence

from ..lazy import compile_lazily
from .languages import LANGUAGES, UNKNOWN_LANGUAGE
from .ngrams import compute_word_cost
from .typography import WordShape, analyze_word, is_unspaced

# For a word from another language, such as a name.
_FOREIGN_WORD_COST = 5.0
_ENGLISH_WORD_COST = 3.0
# For a Latin-script word in a document in another script.
_LATIN_WORD_COST = 1.0
# For a document whose ASCII words are English and whose other words are not.
ENGLISH_CONTEXT_COST = 4.5
# The same for any other pair of languages.
BILINGUAL_CONTEXT_COST = 12.0
# The words of one document are not independent evidence of its language.
_CONTEXT_WEIGHT = 0.7
# In a Latin-script language that the model lacks, added to the unaccented word's cost for each accent.
_ACCENT_COST = 2.5
_RARE_ACCENT_COST = 1.5
# A pseudo-language: the pooled table plus _FOREIGN_WORD_COST.
_FOREIGN_TAG = "foreign"
_ACCENT_REMOVAL_TABLE = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("ıłøđðæœßŁØĐÐÞÆŒ", "iloddeesLODDTEE")
_RARE_LETTER = compile_lazily("[Þ\u0100-\u1eff]")


class WordScorer:
    """Scores the words of one document, with a cache, since related encodings decode most words identically.

    `context` holds the ASCII words near the scored ones.
    """

    def __init__(self, context: Sequence[str]) -> None:
        self._context = context
        self.has_context = bool(context)
        self._word_shapes: dict[str, WordShape] = {}
        self._run_costs: dict[tuple[str, str], float] = {}

    def score_word(self, word: str, tag: str) -> float:
        """Compute the cost of `word` in the language `tag`: its typography plus its runs of letters."""
        if word not in self._word_shapes:
            self._word_shapes[word] = analyze_word(word)
        cost, runs = self._word_shapes[word]
        for run in runs:
            cost += self._score_run(run, tag)
        return cost

    def score_context(self, tags: Iterable[str]) -> dict[str, float]:
        """Compute the cost of the context words in English and each of `tags`, relative to the best of them."""
        costs = {
            tag: _CONTEXT_WEIGHT * sum(self._score_run(word, tag) for word in self._context)
            for tag in dict.fromkeys(("en", *tags))
        }
        min_cost = min(costs.values())
        max_cost = min(costs["en"] + ENGLISH_CONTEXT_COST, min_cost + BILINGUAL_CONTEXT_COST)
        return {tag: min(cost, max_cost) - min_cost for tag, cost in costs.items()}

    def _score_run(self, run: str, tag: str) -> float:
        cost = self._run_costs.get((run, tag))
        if cost is None:
            cost = self._run_costs[run, tag] = self._compute_run_cost(run, tag)
        return cost

    def _compute_run_cost(self, run: str, tag: str) -> float:
        if tag == _FOREIGN_TAG:
            return _compute_pooled_cost(run) + _FOREIGN_WORD_COST
        if tag == UNKNOWN_LANGUAGE:
            return min(self._score_run(run, _FOREIGN_TAG) - _FOREIGN_WORD_COST, _compute_accented_cost(run))
        script = LANGUAGES[tag].script
        if run.isascii() and tag != "en":
            english_cost = self._score_run(run, "en")
            return (
                min(compute_word_cost(run, tag), english_cost + _ENGLISH_WORD_COST)
                if script == "Latin"
                else english_cost + _LATIN_WORD_COST
            )
        if is_unspaced(run[0]):
            return compute_word_cost(run, tag) if script == "unspaced" else self._score_run(run, _FOREIGN_TAG)
        foreign_cost = self._score_run(run, _FOREIGN_TAG)
        return foreign_cost if script == "unspaced" else min(compute_word_cost(run, tag), foreign_cost)


def _compute_accented_cost(run: str) -> float:
    """Compute the cost of `run` as an unaccented Latin word plus accents, or infinity if most letters are accented."""
    unaccented = unicodedata.normalize("NFD", run).translate(_ACCENT_REMOVAL_TABLE)
    accent_count = len(run) - len(run.encode("ascii", "ignore"))
    if not unaccented.isascii() or not 0 < 2 * accent_count <= len(run) + 1:
        return math.inf
    return (
        compute_word_cost(unaccented, UNKNOWN_LANGUAGE)
        + _ACCENT_COST * accent_count
        + _RARE_ACCENT_COST * len(_RARE_LETTER.findall(run))
    )


def _compute_pooled_cost(run: str) -> float:
    """Compute the cost of `run` in an unspecified language."""
    first = run[0]
    if is_unspaced(first):
        return 11.0 * len(run) + 2
    if "\u0530" <= first < "\u0590" or "\u0700" <= first < "\u1e00" or first >= "\u1f00":
        # For a script that the model lacks, assume only that a word stays within one block of 128 code points.
        return 13 + sum(4.0 if ord(a) >> 7 == ord(b) >> 7 else 13.0 for a, b in itertools.pairwise(run))
    return compute_word_cost(run, UNKNOWN_LANGUAGE)
