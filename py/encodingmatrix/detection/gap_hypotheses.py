"""The hypotheses about a document with UTF-8 decode errors, and their probabilities under a log-linear model.

A hypothesis is either a set of causes (see `gap_features`) with a decoding for each sampled gap, or one legacy encoding
for the entire document.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

from ..decoding.codec import UTF_8, Codec
from ..guessing.beam_search import SearchState
from ..guessing.hints import get_hinted_tags
from ..guessing.languages import LATIN_LANGUAGES, UNKNOWN_LANGUAGE
from .corrupt_utf_8 import CESU_8, COLLAPSED_SPACE_FOR_A0, SPACE_FOR_A0
from .gap_features import (
    Features,
    GapFeatureExtractor,
    GapOption,
    extract_legacy_cause_features,
    is_legacy_cause,
    list_decodings,
)
from .gap_samples import GapSample, sample_gaps
from .legacy import WINDOWS_1252_CODEC, select_result
from .mixed_encoding import AS_UTF_8, GapDecoding
from .priors import EncodingPriors
from .ranking import iter_rankings
from .result import DetectionResult
from .utf_8_evidence import Utf8Evidence

_MAX_CAUSES = 4
# The longest gaps are also detected individually.
_MAX_INDIVIDUAL_GAPS = 3
_MIN_INDIVIDUAL_GAP_BYTES = 12
_MIN_CONTEXT_WORDS = 3
_MIN_LANGUAGE_PROBABILITY = 0.01


class GapHypothesis(NamedTuple):
    """`options` has an item for each gap. `cost` is the weighted sum of their features and of `cause_features`."""

    cost: float
    causes: tuple[Codec, ...]
    options: tuple[GapOption, ...]
    cause_features: tuple[Features, ...]
    is_all_legacy: bool = False

    @property
    def has_legacy_text(self) -> bool:
        return any(map(is_legacy_cause, self.causes))


class GapOptions(NamedTuple):
    """The options of each gap, and of each gap if the entire document is in a legacy encoding."""

    by_gap: list[list[GapOption]]
    all_legacy_by_gap: list[list[GapOption]]


class GapModel:
    """Finds the possible causes of the gaps in `state.data`. `legacy_result` is None if part of it is surely UTF-8."""

    def __init__(
        self, state: SearchState, evidence: Utf8Evidence, priors: EncodingPriors, legacy_result: DetectionResult | None
    ) -> None:
        self.evidence, self.legacy_result = evidence, legacy_result
        self.gaps = sample_gaps(state.data, evidence.known_characters)
        self._priors = priors._replace(language=evidence.language or priors.language, is_web_page=True)
        self._other_tags = {UNKNOWN_LANGUAGE}
        valid_gap_count = sum(gap.is_valid for gap in self.gaps)
        has_utf_8 = bool(evidence.word_log_odds or valid_gap_count)
        self.secondary_results = self._detect_secondary_encodings() if has_utf_8 else {}
        results = [*self.secondary_results.values(), *filter(None, [legacy_result])]
        self._other_tags.update(filter(None, (result.language for result in results)))
        # The ASCII words tell which Latin-script languages the document can be in.
        get_ascii_cost = state.pair_costs.get_ascii_cost
        latin_tags = {min(LATIN_LANGUAGES, key=get_ascii_cost), *self._other_tags.intersection(LATIN_LANGUAGES)}
        self._page_tags = {"en", *get_hinted_tags(self._priors.language)}
        self._page_tags.update(tag for tag in latin_tags if get_ascii_cost(tag) < get_ascii_cost("en"))

        has_context = bool(evidence.word_log_odds) or len(state.context) >= _MIN_CONTEXT_WORDS
        extract_features = partial(
            extract_legacy_cause_features, priors=priors, page_tags=self._page_tags, has_context=has_context
        )
        self._features_by_cause: dict[Codec, Features] = {UTF_8: {"invalid_bytes_cause": 1}}
        self._features_by_cause |= self._find_corruption_causes(state.data)
        self._features_by_cause |= {codec: extract_features(result) for codec, result in self.secondary_results.items()}
        self._all_legacy_features = extract_features(legacy_result) if legacy_result else {}
        self._all_legacy_features |= {"all_legacy": 1, "accidental_utf_8_in_legacy_page": valid_gap_count}

    def extract_options(self, *, uses_lexicon: bool) -> GapOptions:
        """Extract the options of every gap under every cause."""
        is_mostly_utf_8, legacy = self.evidence.is_mostly_utf_8, self.legacy_result
        extractor = GapFeatureExtractor(
            self._page_tags, self._other_tags, self.evidence.known_characters, uses_lexicon=uses_lexicon
        )
        tag_by_cause = {codec: result.language for codec, result in self.secondary_results.items()}
        by_gap = [
            [
                option
                for cause in self._features_by_cause
                for decoding in list_decodings(gap, cause, is_mostly_utf_8=is_mostly_utf_8)
                for option in extractor.iter_options(gap, decoding, tag_by_cause.get(cause))
            ]
            for gap in self.gaps
        ]
        if not legacy:
            return GapOptions(by_gap, [])
        decoding = GapDecoding(legacy.codec)
        return GapOptions(by_gap, [list(extractor.iter_options(gap, decoding, legacy.language)) for gap in self.gaps])

    def rank_hypotheses(self, options: GapOptions, weights: Mapping[str, float]) -> list[GapHypothesis]:
        """Return the best hypothesis for each set of causes, lowest cost first."""
        hypotheses = list(self._iter_mixed_hypotheses(options.by_gap, weights))
        if self.legacy_result and options.all_legacy_by_gap:
            scored = [_select_option(_score_options(row, weights)) for row in options.all_legacy_by_gap]
            hypothesis = _build_hypothesis((self.legacy_result.codec,), scored, (self._all_legacy_features,), weights)
            hypotheses.append(hypothesis._replace(is_all_legacy=True))
        return sorted(hypotheses, key=attrgetter("cost"))

    def _iter_mixed_hypotheses(
        self, options_by_gap: Sequence[Sequence[GapOption]], weights: Mapping[str, float]
    ) -> Iterator[GapHypothesis]:
        pairs = list(zip(self.gaps, options_by_gap, strict=True))
        # For each gap, its best option by cause: without a legacy encoding among the causes, and with one.
        tables = (
            [_select_option_by_cause(options, weights) for _, options in pairs],
            [_select_option_by_cause(self._adjust_for_legacy_text(*pair), weights) for pair in pairs],
        )
        for cause_count in range(1, _MAX_CAUSES + 1):
            for causes in combinations(self._features_by_cause, cause_count):
                selected, used_causes = [], set()
                for gap, table in zip(self.gaps, tables[any(map(is_legacy_cause, causes))], strict=True):
                    candidates = [
                        table[cause] for cause in ((UTF_8, *causes) if gap.is_valid else causes) if cause in table
                    ]
                    if not candidates:
                        break
                    selected.append(best := _select_option(candidates))
                    if not gap.is_valid or best.option.decoding != AS_UTF_8:
                        used_causes.add(best.option.decoding.codec)
                else:
                    if len(used_causes) == cause_count:
                        features = tuple(self._features_by_cause[cause] for cause in causes)
                        yield _build_hypothesis(causes, selected, features, weights)

    def _adjust_for_legacy_text(self, gap: GapSample, options: Sequence[GapOption]) -> Iterator[GapOption]:
        """Iterate over the `options` of `gap`, with the features that apply in a document with legacy segments."""
        is_mostly_utf_8 = self.evidence.is_mostly_utf_8
        for option in options:
            if option.decoding != AS_UTF_8:
                yield _add_feature(option, "accidental_utf_8") if gap.is_valid and is_mostly_utf_8 else option
            elif gap.is_valid or gap.is_truncated:
                yield option
            elif is_mostly_utf_8:
                # Otherwise a legacy encoding is the primary one, and no byte is discarded.
                yield _add_feature(option, "invalid_gap_beside_legacy_text")

    def _detect_secondary_encodings(self) -> dict[Codec, DetectionResult]:
        """Detect the encoding of all invalid gaps together and of the longest ones alone, and add windows-1252.

        The languages of the other candidates are added to `_other_tags`.
        """
        excerpts = [gap.words for gap in self.gaps if not gap.is_valid]
        samples = [b"\n".join(excerpts)]
        if self.evidence.is_mostly_utf_8 and len(excerpts) > 1:
            longest_excerpts = sorted(excerpts, key=len, reverse=True)[:_MAX_INDIVIDUAL_GAPS]
            samples += [excerpt for excerpt in longest_excerpts if len(excerpt) >= _MIN_INDIVIDUAL_GAP_BYTES]
        result_by_codec: dict[Codec, DetectionResult] = {}
        western_tag = "en"
        for sample in samples:
            *_, ranking = iter_rankings(SearchState(sample), self._priors)
            result = select_result(ranking, self._priors)
            result_by_codec.setdefault(result.codec, result)
            for codec, probability, tag in ranking.candidates:
                if tag and codec == WINDOWS_1252_CODEC and probability >= _MIN_LANGUAGE_PROBABILITY:
                    western_tag = tag
        if self.evidence.is_mostly_utf_8:
            western_result = DetectionResult(WINDOWS_1252_CODEC, "content", language=western_tag)
            result_by_codec.setdefault(WINDOWS_1252_CODEC, western_result)
        return result_by_codec

    def _find_corruption_causes(self, data: bytes) -> dict[Codec, Features]:
        """Find each corruption codec whose pattern occurs in a sampled gap, with its features."""
        a0_features: Features = {"space_for_a0_cause": 1, "remaining_a0": b"\xa0" in data}
        features_by_cause = {
            CESU_8: {"cesu_8_cause": 1.0},
            SPACE_FOR_A0: a0_features,
            COLLAPSED_SPACE_FOR_A0: a0_features,
        }
        return {
            codec: features
            for codec, features in features_by_cause.items()
            if any(re.search(codec.pattern, gap.data) for gap in self.gaps)
        }


def compute_probabilities(hypotheses: Sequence[GapHypothesis]) -> list[float]:
    """Compute the probability of each of `hypotheses`, which are sorted by cost."""
    odds = [math.exp(hypotheses[0].cost - hypothesis.cost) for hypothesis in hypotheses]
    total = sum(odds)
    return [value / total for value in odds]


class _ScoredOption(NamedTuple):
    cost: float
    option: GapOption


def _add_feature(option: GapOption, name: str) -> GapOption:
    return option._replace(features=option.features | {name: 1})


def _compute_cost(features: Features, weights: Mapping[str, float]) -> float:
    return sum([weights[name] * value for name, value in features.items()])


def _score_options(options: Iterable[GapOption], weights: Mapping[str, float]) -> list[_ScoredOption]:
    return [_ScoredOption(_compute_cost(option.features, weights), option) for option in options]


def _select_option(options: Sequence[_ScoredOption]) -> _ScoredOption:
    return min(options, key=attrgetter("cost"))


def _select_option_by_cause(options: Iterable[GapOption], weights: Mapping[str, float]) -> dict[Codec, _ScoredOption]:
    best_by_cause: dict[Codec, _ScoredOption] = {}
    for scored in sorted(_score_options(options, weights), key=attrgetter("cost")):
        best_by_cause.setdefault(scored.option.decoding.codec, scored)
    return best_by_cause


def _build_hypothesis(
    causes: tuple[Codec, ...],
    scored_options: Sequence[_ScoredOption],
    cause_features: tuple[Features, ...],
    weights: Mapping[str, float],
) -> GapHypothesis:
    cost = sum(cost for cost, _ in scored_options) + sum(_compute_cost(row, weights) for row in cause_features)
    return GapHypothesis(cost, causes, tuple(option for _, option in scored_options), cause_features)
