"""Scores sampled words with word frequencies as well as n-grams."""

from ..languages import LANGUAGES, UNKNOWN_LANGUAGE
from ..sample_scoring import SampleScorer
from ..typography import is_unspaced
from . import OUT_OF_VOCABULARY_COST, compute_lexical_cost


class LexicalScorer(SampleScorer):
    """Lowers the cost of the words that the lexicon lists, and slightly raises that of all others."""

    def _compute_run_cost(self, run: str, tag: str) -> float:
        cost = super()._compute_run_cost(run, tag)
        if tag not in LANGUAGES:
            # The other costs are derived from that of the pooled table, so it is not penalized twice.
            return cost + OUT_OF_VOCABULARY_COST if tag == UNKNOWN_LANGUAGE else cost
        if is_unspaced(run[0]) != (LANGUAGES[tag].script == "unspaced"):
            return cost if run.isascii() else cost + OUT_OF_VOCABULARY_COST
        return min(cost + OUT_OF_VOCABULARY_COST, compute_lexical_cost(run, tag))
