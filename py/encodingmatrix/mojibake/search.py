"""Finds the most probable original of a short text. Confidence is a softmax over the fitted costs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..guessing.hints import get_hinted_tags
from .calibration import extract_result_features
from .candidates import Candidate, TransformationChain
from .confidence import SURE_CONFIDENCE
from .context import NO_CONTEXT, SearchContext
from .early_exits import MAX_EXIT_ERROR, convert_to_probability, estimate_unchanged_error, estimate_western_error
from .features import Features, compute_cost
from .legacy_encodings import find_foreign_letters
from .misdecodings import reverse_western_utf_8
from .ranking import BEAM_WIDTH, Hypothesis, Ranking, Scope
from .weights import CALIBRATION_WEIGHTS, CANDIDATE_WEIGHTS

__all__ = [
    "Scope",
    "SearchResult",
    "find_alternatives",
    "find_best_candidate",
    "search_with_result_features",
    "select_best_hypothesis",
    "try_early_exit",
]


class SearchResult(NamedTuple):
    """`confidence` is the probability that `text` is right, and `change_probability` that the input is wrong."""

    text: str
    chain: TransformationChain
    confidence: float
    change_probability: float

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE_CONFIDENCE


def find_best_candidate(text: str, context: SearchContext = NO_CONTEXT, scope: Scope = "all") -> SearchResult:
    """Find the most probable original of the short `text`."""
    if scope != "known" and (result := try_early_exit(text, context)):
        return result
    if context.chain_counts:
        # The evidence of other strings is beyond what `calibration` examines.
        return select_best_hypothesis(
            text, Ranking(text, context, CANDIDATE_WEIGHTS, BEAM_WIDTH).rank_hypotheses(scope)
        )
    result, features = search_with_result_features(text, context, scope)
    if not features:
        return result
    error_log_odds = compute_cost(features, CALIBRATION_WEIGHTS)
    return result._replace(confidence=min(result.confidence, 1 - convert_to_probability(error_log_odds)))


def search_with_result_features(
    text: str, context: SearchContext, scope: Scope
) -> tuple[SearchResult, Features | None]:
    """Search `text` without an early exit. If the result is sure, also extract its features for `calibration`."""
    ranking = Ranking(text, context, CANDIDATE_WEIGHTS, BEAM_WIDTH)
    result = select_best_hypothesis(text, ranking.rank_hypotheses(scope))
    if not result.is_sure:
        return result, None
    return result, extract_result_features(ranking, result.text, result.chain, result.confidence)


def find_alternatives(text: str, context: SearchContext = NO_CONTEXT) -> list[Candidate]:
    """Find a candidate for each changed text within the beam, most probable first."""
    if (result := try_early_exit(text, context)) and not result.chain:
        return []
    candidate_by_text: dict[str, Candidate] = {}
    for hypothesis in Ranking(text, context, CANDIDATE_WEIGHTS, BEAM_WIDTH).rank_hypotheses("all"):
        candidate_by_text.setdefault(hypothesis.candidate.text, hypothesis.candidate)
    return [candidate for candidate in candidate_by_text.values() if candidate.chain]


def select_best_hypothesis(text: str, hypotheses: Sequence[Hypothesis]) -> SearchResult:
    """Select the result with the highest total probability among the sorted `hypotheses` for the input `text`."""
    # The key None is for unexplained mojibake, which is best left unchanged although that text is not right.
    odds_by_text: defaultdict[str | None, float] = defaultdict(float)
    for hypothesis in hypotheses:
        key = None if hypothesis.kind == "unexplained" else hypothesis.candidate.text
        odds_by_text[key] += math.exp(hypotheses[0].cost - hypothesis.cost)
    total_odds = sum(odds_by_text.values())
    best_key = max(odds_by_text, key=odds_by_text.__getitem__)
    best_text = text if best_key is None else best_key
    best = next(hypothesis.candidate for hypothesis in hypotheses if hypothesis.candidate.text == best_text)
    confidence = odds_by_text[best_text] * best.choice_probability / total_odds
    return SearchResult(best_text, best.chain, confidence, 1 - odds_by_text[text] / total_odds)


def try_early_exit(text: str, context: SearchContext) -> SearchResult | None:
    """Return the result if one of the two commonest hypotheses is nearly certain before any candidate is scored."""
    # The web app downloads the lexicon on first use, which an ordinary document must not wait for.
    may_use_lexicon = not context.is_document
    if western := reverse_western_utf_8(text):
        misdecoding, fixed_text = western
        context_cost = context.change_cost + math.log1p(context.correct_count)
        error = estimate_western_error(text, fixed_text, context_cost, may_use_lexicon)
        if error < MAX_EXIT_ERROR:
            return SearchResult(fixed_text, (misdecoding,), 1 - error, 1 - error)
    elif not context.chain_counts:
        error = estimate_unchanged_error(text, may_use_lexicon)
        if error < MAX_EXIT_ERROR and not (context.language and _contradicts_language(text, context.language)):
            return SearchResult(text, (), 1 - error, error)
    return None


def _contradicts_language(text: str, language: str) -> bool:
    """Check whether `text` has a letter that every language of the hint `language` lacks."""
    return all(find_foreign_letters(text, tag) for tag in get_hinted_tags(language)) and not text.isascii()
