"""Decide what the bytes of a document that are not UTF-8 are: invalid bytes, corrupt sequences, or legacy text."""

from collections import Counter
from collections.abc import Callable, Sequence

from ..decoding.codec import UTF_8
from ..guessing.beam_search import SearchState
from .corrupt_utf_8 import CorruptUtf8Codec
from .gap_hypotheses import GapHypothesis, GapModel, compute_probabilities
from .gap_weights import LEXICON_WEIGHTS, NGRAM_WEIGHTS
from .mixed_encoding import AS_UTF_8, MixedEncoding
from .priors import EncodingPriors
from .result import MIN_CONFIDENT_PROBABILITY, DetectionResult
from .utf_8_evidence import collect_utf_8_evidence

# The lexicon is not loaded if the n-grams give legacy text, or its absence, this probability.
EXIT_PROBABILITY = 0.99
# The probability of legacy text from which it is suspected in a UTF-8 document, and from which it is decoded.
_MIN_SUSPECTED_PROBABILITY = 0.5
_MIN_DECODED_PROBABILITY = 0.85
# No single codec gives the whole text of a mixed document.
_MIXED_PROBABILITY = 0.5


def classify_invalid_utf_8(
    state: SearchState,
    priors: EncodingPriors,
    first_legacy_result: DetectionResult,
    get_legacy_result: Callable[[], DetectionResult],
) -> DetectionResult:
    """Determine whether `state.data` is UTF-8 with invalid bytes, in mixed encodings, or in one legacy encoding.

    `get_legacy_result` refines `first_legacy_result`, for which it may load the lexicon.
    """
    if not (evidence := collect_utf_8_evidence(state.data, first_legacy_result, priors)):
        return get_legacy_result()
    model = GapModel(state, evidence, priors, None if evidence.is_conclusive else get_legacy_result())
    hypotheses = model.rank_hypotheses(model.extract_options(uses_lexicon=False), NGRAM_WEIGHTS)
    if 1 - EXIT_PROBABILITY < compute_legacy_text_probability(hypotheses) < EXIT_PROBABILITY:
        hypotheses = model.rank_hypotheses(model.extract_options(uses_lexicon=True), LEXICON_WEIGHTS)
    if not hypotheses:
        return DetectionResult(UTF_8, "content")

    text_probability = compute_legacy_text_probability(hypotheses)
    with_text = next((hypothesis for hypothesis in hypotheses if hypothesis.has_legacy_text), None)
    without_text = next((hypothesis for hypothesis in hypotheses if not hypothesis.has_legacy_text), None)
    is_utf_8_established = priors.declares_utf_8 or evidence.is_conclusive
    if not without_text or text_probability >= (_MIN_DECODED_PROBABILITY if is_utf_8_established else 0.5):
        return _build_result(model, with_text or hypotheses[0], hypotheses)
    result = _build_result(model, without_text, hypotheses)
    if evidence.is_mostly_invalid and not result.mixed_encoding:
        # Undeclared text that consists mainly of invalid bytes is in an encoding that we lack.
        return get_legacy_result()
    if with_text and text_probability >= _MIN_SUSPECTED_PROBABILITY:
        return result._replace(is_confident=False, suspected=_build_result(model, with_text, hypotheses))
    return result


def compute_legacy_text_probability(hypotheses: Sequence[GapHypothesis]) -> float:
    """Compute the probability that some bytes are text in a legacy encoding."""
    pairs = zip(hypotheses, compute_probabilities(hypotheses), strict=True)
    return sum(probability for hypothesis, probability in pairs if hypothesis.has_legacy_text)


def _build_result(model: GapModel, selected: GapHypothesis, hypotheses: Sequence[GapHypothesis]) -> DetectionResult:
    """Build the result for `selected`, which is one of `hypotheses`."""
    texts = [option.text for option in selected.options]
    # A hypothesis with a further cause differs only in the gaps that have it.
    probability = sum(
        probability
        for other, probability in zip(hypotheses, compute_probabilities(hypotheses), strict=True)
        if set(other.causes).issuperset(selected.causes) or [option.text for option in other.options] == texts
    )
    if selected.is_all_legacy and (legacy := model.legacy_result):
        is_confident = legacy.is_confident and legacy.probability * probability >= MIN_CONFIDENT_PROBABILITY
        alternatives = [other._replace(probability=other.probability * probability) for other in legacy.alternatives]
        return legacy._replace(
            is_confident=is_confident, probability=legacy.probability * probability, alternatives=tuple(alternatives)
        )
    decoding_by_gap = {gap.data: option.decoding for gap, option in zip(model.gaps, selected.options, strict=True)}
    if set(decoding_by_gap.values()) <= {AS_UTF_8}:
        return DetectionResult(UTF_8, "content", probability=probability)

    decoding_counts = Counter(decoding_by_gap[gap.data] for gap in model.gaps if not gap.is_valid)
    default_decodings = [decoding for decoding, _ in decoding_counts.most_common()]
    # Corruption codecs come first because they apply only where their pattern matches.
    default_decodings.sort(key=lambda decoding: not isinstance(decoding.codec, CorruptUtf8Codec))
    legacy_results = [result for codec, result in model.secondary_results.items() if codec in selected.causes]
    primary_codec = UTF_8 if model.evidence.is_mostly_utf_8 or not legacy_results else legacy_results[0].codec
    is_confident = probability >= MIN_CONFIDENT_PROBABILITY and all(result.is_confident for result in legacy_results)
    known_characters = model.evidence.known_characters
    mixed_encoding = MixedEncoding(primary_codec, known_characters, decoding_by_gap, tuple(default_decodings))
    return DetectionResult(primary_codec, "content", is_confident, mixed_encoding, probability=_MIXED_PROBABILITY)
