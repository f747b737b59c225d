"""The language model's and the lexicon's evidence on a candidate's text."""

import math
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from ..guessing.hints import compute_hinted_prior_cost, get_hinted_tags
from ..guessing.languages import LANGUAGES, UNKNOWN_LANGUAGE, VISUAL_HEBREW
from ..guessing.ngrams import COST_STEP, compute_word_cost
from ..guessing.prefilter import LANGUAGE_TAGS, compute_ascii_steps, compute_language_steps
from ..guessing.sampling import extract_ascii_words
from ..guessing.scoring import WordScorer
from ..guessing.text_scoring import WORD
from ..guessing.typography import analyze_word, is_unspaced

# Words of printable ASCII are the same in nearly all candidates, so they get a flat cost.
ASCII_CHARACTER_COST = 2.5

# A bound on the mean cost of a character in a word. Only a few very common words cost less.
_MIN_CHARACTER_COST = 1.5
_MAX_WORD_LANGUAGES = 5
_MAX_TEXT_LANGUAGES = 2
_LANGUAGE_BEAM = 9.0
_MAX_CONTEXT_WORDS = 10
_MAX_LEXICON_RUNS = 16
_MAX_SEGMENTED_LENGTH = 16
# A longer run of a script without spaces is a phrase, which the lexicon cannot list.
_MAX_UNSPACED_WORD_LENGTH = 4
# A listed word of fewer UTF-8 bytes, such as "à" or "он", often occurs by coincidence.
_MIN_DISTINCTIVE_WORD_BYTES = 5


class LexiconEvidence(NamedTuple):
    """`gains` is the cost that the lexicon saves in each language. The counts are of non-ASCII words."""

    gains: dict[str, float]
    listed_count: int
    unlisted_count: int


class LanguageCosts:
    """The cost of `text` in each of its likely languages. `scorers` caches a WordScorer for each context."""

    def __init__(self, text: str, language_hint: str | None, scorers: dict[tuple[str, ...], WordScorer]) -> None:
        self._word_counts = Counter(word for word in WORD.findall(text) if not (word.isascii() and word.isprintable()))
        self._hinted_tags = get_hinted_tags(language_hint)
        context = tuple(dict.fromkeys(extract_ascii_words(text.encode(errors="replace"))))[:_MAX_CONTEXT_WORDS]
        self._scorer = scorers.get(context) or scorers.setdefault(context, WordScorer(context))
        scored_length = sum(len(word) * count for word, count in self._word_counts.items())
        self._ascii_cost = ASCII_CHARACTER_COST * (len(text) - scored_length)
        tags = _select_languages(" ".join(self._word_counts), context) if self._word_counts else []
        self.cost_by_tag = self._score_languages([*tags, *sorted(self._hinted_tags)])

    def _score_languages(self, tags: list[str]) -> dict[str, float]:
        score_word = self._scorer.score_word
        return {
            tag: compute_hinted_prior_cost(tag, self._hinted_tags)
            + context_cost
            + self._ascii_cost
            + sum([count * score_word(word, tag) for word, count in self._word_counts.items()])
            for tag, context_cost in self._scorer.score_context(tags).items()
            if tag != VISUAL_HEBREW
        }

    def consult_lexicon(self) -> LexiconEvidence:
        """Look up the words in the lexicon, and add the languages that list them to `cost_by_tag`."""
        from ..guessing.lexicon import compute_lexical_cost, lookup_word

        runs = list(dict.fromkeys(run for word in self._word_counts for run in analyze_word(word).runs))
        unspaced_tags = [tag for tag in self.cost_by_tag if tag in LANGUAGES and LANGUAGES[tag].script == "unspaced"]
        gains: dict[str, float] = {}
        listed_count = unlisted_count = 0
        for run in runs[:_MAX_LEXICON_RUNS]:
            listed_costs = lookup_word(run)
            if not run.isascii():
                listed_count += bool(listed_costs) and len(run.encode(errors="replace")) >= _MIN_DISTINCTIVE_WORD_BYTES
                unlisted_count += not (listed_costs or (is_unspaced(run[0]) and len(run) > _MAX_UNSPACED_WORD_LENGTH))
            scored_run = run
            if is_unspaced(run[0]):
                scored_run = run[:_MAX_SEGMENTED_LENGTH]
                listed_costs = {tag: compute_lexical_cost(scored_run, tag) for tag in unspaced_tags}
            for tag, cost in listed_costs.items():
                if not run.isascii() or tag in self.cost_by_tag:
                    gains[tag] = gains.get(tag, 0) + max(compute_word_cost(scored_run, tag) - cost, 0)
        if len(runs) <= 2 and gains.keys() - self.cost_by_tag.keys():
            # The estimate has too few letters to go by, and may have missed a language that lists the word.
            self.cost_by_tag = self._score_languages(
                [*self.cost_by_tag, *sorted(gains, key=gains.__getitem__)[-_MAX_WORD_LANGUAGES:]]
            )
        return LexiconEvidence(gains, listed_count, unlisted_count)


def _select_languages(words: str, context: tuple[str, ...]) -> list[str]:
    """Select the tags of the languages that best fit the non-ASCII `words`, alone and with their ASCII `context`."""
    ascii_words = words.encode("ascii", "replace")
    tags = _find_best_tags(compute_language_steps(words, compute_ascii_steps(ascii_words, ())), _MAX_WORD_LANGUAGES)
    if context:
        ascii_steps = compute_ascii_steps(ascii_words, context)
        tags += _find_best_tags(compute_language_steps(words, ascii_steps), _MAX_TEXT_LANGUAGES)
        # The language of the context is the same for every candidate, which keeps their costs comparable.
        tags.append(_find_context_language(context))
    return [*tags, UNKNOWN_LANGUAGE]


@lru_cache(maxsize=16)
def _find_context_language(context: tuple[str, ...]) -> str:
    return LANGUAGE_TAGS[compute_ascii_steps(b"", context).index(0)]


def _find_best_tags(steps: list[int], max_count: int) -> list[str]:
    indexes = sorted(range(len(steps)), key=steps.__getitem__)[:max_count]
    return [
        LANGUAGE_TAGS[index] for index in indexes if COST_STEP * (steps[index] - steps[indexes[0]]) <= _LANGUAGE_BEAM
    ]


def compute_min_language_cost(text: str) -> float:
    """Compute a lower bound on the cost of `text` in any language, without the language model."""
    word_length = sum([len(word) for word in text.split() if not word.isascii()])
    return _MIN_CHARACTER_COST * word_length + ASCII_CHARACTER_COST * (len(text) - word_length)


def compute_ascii_excess(text: str) -> float:
    """Return how much more than their flat cost the ASCII words and punctuation of `text` cost."""
    scorer = WordScorer(())
    words = [word for word in WORD.findall(text) if word.isascii()]
    costs = (min(scorer.score_word(word, tag) for tag in ("en", UNKNOWN_LANGUAGE)) for word in words)
    punctuation_count = len(WORD.sub("", text).replace(" ", ""))
    return math.fsum(costs) + ASCII_CHARACTER_COST * (punctuation_count - sum(len(word) + 1 for word in words))
