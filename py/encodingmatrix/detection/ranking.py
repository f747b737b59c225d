"""Converts the scores of each stage to probabilities, and stops at the first stage that leaves no doubt.

A stage has two fitted models: a softmax over its decodings, and a logistic model of the probability that none of them
is correct. `tools.detection` fits their weights.
"""

import functools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..decoding import Encoding
from ..decoding.codec import CODEC_BY_NAME
from ..guessing.beam_search import SearchState
from ..guessing.code_pages import get_legacy_priors
from ..guessing.languages import UNKNOWN_LANGUAGE, get_public_tag
from ..guessing.ranking import has_four_byte_character
from ..guessing.sample_scoring import decode_words
from ..lazy import compile_lazily
from .priors import EncodingPriors
from .result import Candidate
from .scoring_stages import NGRAM_STAGE, ScoredDecoding, StageScores, iter_stage_scores
from .weights import DECODING_WEIGHTS, MISFIT_WEIGHTS

# The probability of its best decoding at which each stage ends the search.
EXIT_PROBABILITIES = (0.975, 0.97, 0.0)
# The kinds of text, which have separate weights: mostly ASCII words, words without ASCII, and multi-byte characters.
SPARSE_TEXT, DENSE_TEXT, MULTI_BYTE_TEXT = TEXT_KINDS = range(3)

# The words of one document are not independent, so more bytes than this add no evidence that nothing fits.
_MAX_EVIDENCE_BYTES = 96
_MAX_BYTE_MARGIN = 20.0
_MAX_FIT_COST = 16.0
_MIN_DENSE_SHARE = 0.7
_MAX_LOG_ODDS = 30.0
# With this many words that fit, what remains in doubt is a letter or a symbol, and the lexicon cannot settle that.
_MIN_WORDS_WITHOUT_LEXICON = 6
_MAX_MISFIT_WITHOUT_LEXICON = 0.03
# Nor can it rescue text that is this implausible.
_MAX_MISFIT_WITH_LEXICON = 0.999
_ASCII_RUN = compile_lazily(r"[\0-\x7f]+")


class Ranking(NamedTuple):
    """The `candidates`, most probable first, and the probability that none of them is correct."""

    candidates: tuple[Candidate, ...]
    misfit_probability: float
    state: SearchState


def iter_rankings(state: SearchState, priors: EncodingPriors, *, is_utf_8: bool = False) -> Iterator[Ranking]:
    """Iterate over the ranking of the document in `state`, and then a better one if a close call needs the lexicon.

    The candidates are the legacy encodings, and also UTF-8 if the bytes are valid in it (`is_utf_8`).
    """
    for scores in iter_stage_scores(state, priors, is_utf_8=is_utf_8):
        misfit_probability = compute_misfit_probability(scores, priors, MISFIT_WEIGHTS[scores.stage])
        probabilities = compute_probabilities(scores.decodings, DECODING_WEIGHTS[scores.stage])
        is_final = is_final_stage(scores, max(probabilities), misfit_probability)
        if is_final or scores.stage == NGRAM_STAGE:
            candidates = [
                _build_candidate(decoding, probability * (1 - misfit_probability), scores.state)
                for decoding, probability in zip(scores.decodings, probabilities, strict=True)
            ]
            candidates.sort(key=operator.attrgetter("probability"), reverse=True)
            yield Ranking(tuple(candidates), misfit_probability, scores.state)
        if is_final:
            return


def is_final_stage(scores: StageScores, best_probability: float, misfit_probability: float) -> bool:
    """Check whether the search ends with `scores`. `best_probability` assumes that some decoding is correct."""
    if best_probability * (1 - misfit_probability) >= EXIT_PROBABILITIES[scores.stage]:
        return True
    is_long_and_plausible = (
        len(scores.state.words) >= _MIN_WORDS_WITHOUT_LEXICON and misfit_probability <= _MAX_MISFIT_WITHOUT_LEXICON
    )
    return scores.stage == NGRAM_STAGE and (is_long_and_plausible or misfit_probability > _MAX_MISFIT_WITH_LEXICON)


def compute_probabilities(decodings: Sequence[ScoredDecoding], weights: Sequence[float]) -> list[float]:
    """Compute the probability of each of `decodings`, given that one of them is correct."""
    if len(decodings) == 1:
        return [1.0]
    logits = [sum(map(operator.mul, weights, extract_decoding_features(decoding))) for decoding in decodings]
    max_logit = max(logits)
    odds = [math.exp(logit - max_logit) for logit in logits]
    total = sum(odds)
    return [value / total for value in odds]


def compute_misfit_probability(
    scores: StageScores, priors: EncodingPriors, weights_by_kind: Sequence[Sequence[float]]
) -> float:
    """Compute the probability that no decoding in `scores` is correct. A declaration of the best one lowers it."""
    if not scores.fit_costs:
        return 0.0
    kind, features = extract_misfit_features(scores)
    log_odds = sum(map(operator.mul, weights_by_kind[kind], features))
    if priors.declared or priors.site:
        log_odds -= priors.get_log_prior(CODEC_BY_NAME[scores.decodings[0].names[0]])
    return 1 / (1 + math.exp(-max(log_odds, -_MAX_LOG_ODDS)))


def extract_decoding_features(decoding: ScoredDecoding) -> tuple[float, ...]:
    codec = CODEC_BY_NAME[decoding.names[0]]
    margin = min(decoding.byte_margin, _MAX_BYTE_MARGIN)
    return -decoding.cost, bool(codec.python_name), codec.name == Encoding.UTF_8, codec.is_multi_byte, -margin


def extract_misfit_features(scores: StageScores) -> tuple[int, list[float]]:
    """Extract the kind of text in the best decoding of `scores`, and the features of its fit."""
    state, (_, names, tag, _) = scores.state, scores.decodings[0]
    byte_count, word_count = max(len(state.non_ascii_bytes), 1), len(state.words)
    if CODEC_BY_NAME[names[0]].is_multi_byte:
        kind = MULTI_BYTE_TEXT
    else:
        kind = DENSE_TEXT if byte_count > _MIN_DENSE_SHARE * (len(state.sample_bytes) - word_count - 1) else SPARSE_TEXT
    features = [1.0, word_count / byte_count, tag == UNKNOWN_LANGUAGE, _compute_prior_cost(names, tag)]
    features += [min(cost, _MAX_FIT_COST) for cost in scores.fit_costs]
    if scores.stage >= NGRAM_STAGE:
        characters = _ASCII_RUN.sub("", "".join(decode_words(state.words, names[0]))) or " "
        features += characters.count("\ufffd") / len(characters), sum(map(str.isalpha, characters)) / len(characters)
    # The evidence grows with the length of the text, but more slowly than it would for independent bytes.
    scale = math.sqrt(min(byte_count, _MAX_EVIDENCE_BYTES))
    return kind, features + [scale * feature for feature in features]


@functools.lru_cache(maxsize=1024)
def _compute_prior_cost(names: tuple[str, ...], tag: str) -> float:
    return -math.log(max(get_legacy_priors()[name].get(tag, 0) for name in names))


def _build_candidate(decoding: ScoredDecoding, probability: float, state: SearchState) -> Candidate:
    name = decoding.names[0]
    if name == Encoding.GBK and Encoding.GB18030 in decoding.names and has_four_byte_character(state.words):
        name = Encoding.GB18030
    return Candidate(CODEC_BY_NAME[name], probability, get_public_tag(decoding.tag))
