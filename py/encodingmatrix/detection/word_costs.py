"""Score decoded words with the language model. A cost is a negative log probability; a typical word costs 8 to 15."""

import math
from collections.abc import Iterable, Mapping, Sequence

from ..decoding import ASCII_BYTES
from ..decoding.codec import Codec
from ..guessing.code_pages import get_legacy_priors
from ..guessing.hints import compute_hinted_prior_cost, get_hinted_tags
from ..guessing.languages import compute_language_prior_cost
from ..guessing.prefilter import find_likely_languages
from ..guessing.sample_scoring import SampleScorer
from ..lazy import compile_lazily

# Any word may be a name, code or text art. It then has a fixed cost, plus that of a random byte for each of its bytes.
_NON_LINGUISTIC_WORD_COST = 4.0
_ASCII_BYTE_COST = 2.8
_NON_ASCII_BYTE_COST = math.log(128)
# Even names and text art contain no C1 controls or undecodable bytes.
_INVALID_CHARACTER_COST = 10.0
_INVALID_CHARACTER = compile_lazily("[\x80-\x9f\ufffd]")


class WordCostModel:
    """Scores the words of one document. `context_words` are its ASCII words, which help to identify the language."""

    def __init__(self, language_hint: str | None, context_words: Sequence[str] = ()) -> None:
        self._scorer = SampleScorer(())
        self._hinted_tags = get_hinted_tags(language_hint)
        self._context_words = context_words

    def compute_cost(
        self, words: Sequence[str], language_costs: Mapping[str, float], max_costs: Sequence[float] = ()
    ) -> float:
        """Compute the minimum, over `language_costs`, of a language's prior cost plus the cost of `words` in it.

        `max_costs` caps the costs of the first `len(max_costs)` words.
        """
        limits = [*max_costs, *[math.inf] * (len(words) - len(max_costs))]
        return min(
            prior_cost
            + sum(min(self._scorer.score_word(word, tag), limit) for word, limit in zip(words, limits, strict=True))
            for tag, prior_cost in language_costs.items()
        )

    def get_language_costs(self, words: Iterable[str]) -> dict[str, float]:
        """Get the prior cost of each language that is hinted or is likely for `words`."""
        likely_tags = find_likely_languages(" ".join(words), self._context_words)
        return {tag: compute_hinted_prior_cost(tag, self._hinted_tags) for tag in (*likely_tags, *self._hinted_tags)}

    def get_language_costs_for_codec(self, codec: Codec, words: Iterable[str]) -> dict[str, float]:
        """Get the joint prior cost of the legacy `codec` and each of its languages that is likely for `words`."""
        probability_by_tag = get_legacy_priors()[codec.name]
        likely_costs = self.get_language_costs(words)
        costs = {tag: likely_costs[tag] for tag in probability_by_tag if tag in likely_costs}
        costs = costs or {tag: compute_hinted_prior_cost(tag, self._hinted_tags) for tag in probability_by_tag}
        return {
            tag: cost - compute_language_prior_cost(tag) - math.log(probability_by_tag[tag])
            for tag, cost in costs.items()
        }


def compute_max_word_cost(word_bytes: bytes, word: str) -> float:
    """Compute the cost of `word`, decoded from `word_bytes`, as non-linguistic data. This is an upper bound."""
    non_ascii_count = len(word_bytes.translate(None, ASCII_BYTES))
    cost = compute_non_linguistic_cost(len(word_bytes) - non_ascii_count, non_ascii_count)
    return cost + (_INVALID_CHARACTER_COST if has_invalid_characters(word) else 0)


def compute_non_linguistic_cost(ascii_count: int, non_ascii_count: int) -> float:
    """Compute the cost of a word of random bytes, given the number of each kind."""
    return _NON_LINGUISTIC_WORD_COST + _ASCII_BYTE_COST * ascii_count + _NON_ASCII_BYTE_COST * non_ascii_count


def has_invalid_characters(text: str) -> bool:
    """Check whether `text` contains a C1 control or U+FFFD."""
    return bool(_INVALID_CHARACTER.search(text))
