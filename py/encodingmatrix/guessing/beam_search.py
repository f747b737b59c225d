"""Beam search over (decoding, language) hypotheses for the ASCII-compatible encodings."""

import functools
import math
import operator
from collections.abc import Container, Iterator, Sequence
from itertools import compress
from typing import Generic, NamedTuple, TypeVar

from ..decoding import ASCII_BYTES, BOM, HIGH_BYTES, MULTI_BYTE, Encoding
from .languages import UNKNOWN_LANGUAGE, get_priors
from .pair_costs import PairCosts, get_pair_table
from .prefilter import find_likely_languages
from .sample_scoring import SampleScorer, decode_words
from .sampling import SampledWord, WordSample, sample_covering_words, sample_words
from .scoring import WordScorer

# Encodings that decode a document to the same text.
EncodingGroup = tuple[Encoding, ...]
Name = TypeVar("Name", bound=str)

_OUTLIER_COST = 24.0
_FIRST_BATCH_BYTES = 48
_MIN_BATCH_WORDS = 3
_MIN_VARIED_BYTE_VALUES = 24
# The prefilter's cost of typical text under its true encoding and language.
_TYPICAL_COST = 8.0
_TYPICAL_COST_PER_BYTE = 3.8


class BeamConfig(NamedTuple):
    """Beam widths, as costs relative to the best hypothesis. Wider beams give more exact costs for the others."""

    prefilter_beam: float
    prefilter_beam_per_byte: float
    # Applies when the prefilter leaves one decoding under one encoding, so that only the language is undecided.
    single_decoding_beam: float
    beam: float
    language_beam: float
    # The first words may be atypical, so the beams are this much wider for the first batch.
    first_batch_slack: float
    # After this many batches the language is fixed, and only the words whose decodings differ are scored.
    language_batch_count: int
    # Whether the result has a hypothesis for every group, even one that the prefilter rejects.
    keeps_all_groups: bool


THOROUGH_CONFIG = BeamConfig(
    prefilter_beam=14,
    prefilter_beam_per_byte=0.4,
    single_decoding_beam=14,
    beam=25,
    language_beam=16,
    first_batch_slack=15,
    language_batch_count=3,
    keeps_all_groups=True,
)
FAST_CONFIG = BeamConfig(
    prefilter_beam=7,
    prefilter_beam_per_byte=0.15,
    single_decoding_beam=2.5,
    beam=12,
    language_beam=6,
    first_batch_slack=8,
    language_batch_count=1,
    keeps_all_groups=False,
)


class Hypothesis(Generic[Name]):
    """A decoding (`group` holds the names of its encodings) in a language (`tag`), with its accumulated `cost`."""

    __slots__ = ("cost", "group", "tag")

    def __init__(self, group: tuple[Name, ...], tag: str, cost: float) -> None:
        self.group, self.tag, self.cost = group, tag, cost


class SearchState:
    """The state that all searches over one document share: its sample, the prefilter and the cached word costs."""

    def __init__(self, data: bytes, sample: WordSample | None = None) -> None:
        self.data = data
        self.words, self.context = sample or sample_words(data.removeprefix(BOM))
        self.sample_bytes = b" %s " % b" ".join([word.data for word in self.words])
        self.non_ascii_bytes = self.sample_bytes.translate(None, ASCII_BYTES)
        self.pair_costs = PairCosts(self.sample_bytes, self.context)

    @functools.cached_property
    def scorer(self) -> WordScorer:
        return SampleScorer(self.context)

    def cover_alphabet(self) -> "SearchState":
        """Extend the sample to every byte value of the document, unless it already has varied multi-byte text."""
        table = get_pair_table()
        best_index = self.pair_costs.compute_margins(table.priors).index(0)
        is_multi_byte = best_index >= len(table.single_byte_pairs)
        is_varied = len(set(self.non_ascii_bytes)) >= _MIN_VARIED_BYTE_VALUES
        return self if is_multi_byte and is_varied else self.cover_bytes(HIGH_BYTES)

    def cover_bytes(self, byte_values: bytes) -> "SearchState":
        """Return a state whose sample also has each of `byte_values` that occurs in the document."""
        words = sample_covering_words(self.data.removeprefix(BOM), byte_values.translate(None, self.non_ascii_bytes))
        words = [word for word in words if word not in self.words]
        return SearchState(self.data, WordSample((*self.words, *words), self.context)) if words else self


def search_web_encodings(
    state: SearchState, groups: Sequence[EncodingGroup], config: BeamConfig, slack: float = 0
) -> list[Hypothesis[Encoding]]:
    """Return the result of `run_beam_search` for the `groups` that pass the prefilter, followed by the others."""
    hypotheses, rejected = _create_hypotheses(state, groups, config)
    return run_beam_search(state.words, hypotheses, state.scorer, config, slack) + rejected


def run_beam_search(
    words: Sequence[SampledWord],
    hypotheses: list[Hypothesis[Name]],
    scorer: WordScorer,
    config: BeamConfig,
    slack: float = 0,
) -> list[Hypothesis[Name]]:
    """Add the costs of `words` to `hypotheses`, and return the survivors and the best pruned one of each group.

    `slack` widens the beam, for when evidence that is applied later, such as a BOM, can compensate that much.
    """
    pruned: list[Hypothesis[Name]] = []
    for batch_index, batch in enumerate(_iter_batches(words)):
        active_groups = {hypothesis.group for hypothesis in hypotheses}
        is_language_fixed = batch_index >= config.language_batch_count
        if len(hypotheses) == 1 or (is_language_fixed and len(active_groups) == 1):
            break
        texts = {group: decode_words(batch, group[0]) for group in active_groups}
        if is_language_fixed:
            is_discriminating = [len(set(decodings)) > 1 for decodings in zip(*texts.values(), strict=True)]
            texts = {group: list(compress(decoded, is_discriminating)) for group, decoded in texts.items()}
        _accumulate_word_costs(
            hypotheses, [_compute_word_costs(scorer, texts[hypothesis.group], hypothesis) for hypothesis in hypotheses]
        )
        batch_slack = 0 if batch_index else config.first_batch_slack
        beams = config.beam + batch_slack + slack, config.language_beam + batch_slack
        if batch_index == 0 and scorer.has_context:
            hypotheses = _prune_hypotheses(hypotheses, pruned, *beams)
            context_costs = scorer.score_context(hypothesis.tag for hypothesis in hypotheses)
            for hypothesis in hypotheses:
                hypothesis.cost += context_costs[hypothesis.tag]
        hypotheses = _prune_hypotheses(hypotheses, pruned, *beams)
    return hypotheses + pruned


@functools.lru_cache(maxsize=1024)
def _compute_prior_costs(group: EncodingGroup) -> dict[str, float]:
    """Compute the prior cost of each language tag, summing the probabilities of the encodings in `group`."""
    priors: dict[str, float] = {}
    for encoding in group:
        for tag, prior in get_priors()[encoding].items():
            priors[tag] = priors.get(tag, 0) + prior
    return {tag: -math.log(prior) for tag, prior in priors.items()}


def _create_hypotheses(
    state: SearchState, groups: Sequence[EncodingGroup], config: BeamConfig
) -> tuple[list[Hypothesis[Encoding]], list[Hypothesis[Encoding]]]:
    """Create the hypotheses that pass the prefilter, and the best hypothesis of each group that it rejects."""
    non_ascii_count = len(state.non_ascii_bytes)
    group_by_encoding: dict[str, EncodingGroup] = {encoding: group for group in groups for encoding in group}
    # For each group, the prefilter's margin for each of its languages.
    margins_by_group: dict[EncodingGroup, dict[str, float]] = {}
    pruned: dict[EncodingGroup, Hypothesis[Encoding]] = {}
    encoding_by_tag: dict[str, str] = {}
    for margin, encoding, tag in _iter_prefilter_margins(state, group_by_encoding):
        group = group_by_encoding[encoding]
        # Multi-byte pairs are few, and the prefilter is least accurate for their rare characters.
        is_exempt = config.keeps_all_groups and encoding in MULTI_BYTE
        if is_exempt or margin <= config.prefilter_beam + config.prefilter_beam_per_byte * non_ascii_count:
            margins_by_group.setdefault(group, {}).setdefault(tag, margin)
            encoding_by_tag.setdefault(tag, encoding)
        elif not config.keeps_all_groups:
            break
        elif group not in margins_by_group and group not in pruned:
            pruned[group] = Hypothesis(group, tag, config.beam + config.first_batch_slack + margin)
    # A list of names from many languages fits no single alphabet, so the prefilter must not reject windows-1252.
    if config.keeps_all_groups and (western_group := group_by_encoding.get(Encoding.WINDOWS_1252)):
        margins_by_group.setdefault(western_group, {})["en"] = 0
        pruned.pop(western_group, None)
    if utf_8_group := group_by_encoding.get(Encoding.UTF_8):
        text = " ".join(decode_words(state.words, Encoding.UTF_8))
        if 2 * text.count("\ufffd") < non_ascii_count:
            margins_by_group[utf_8_group] = dict.fromkeys(find_likely_languages(text, state.context), 0)
        elif config.keeps_all_groups or not margins_by_group:
            margins_by_group[utf_8_group] = dict.fromkeys(("en", UNKNOWN_LANGUAGE), 0)
        pruned.pop(utf_8_group, None)
    beam = config.single_decoding_beam if len(margins_by_group) == len(set(encoding_by_tag.values())) == 1 else math.inf
    hypotheses = [
        Hypothesis(group, tag, _compute_prior_costs(group)[tag])
        for group, tags in margins_by_group.items()
        for tag, margin in tags.items()
        if margin <= beam
    ]
    return hypotheses, list(pruned.values())


def compute_misfit_cost(state: SearchState, pair_index: int) -> float:
    """Return by how much the prefilter's cost of the sample under one pair exceeds that of typical text, or zero."""
    cost = state.pair_costs.get_byte_cost(pair_index) + get_pair_table().prior_costs[pair_index]
    return max(cost - _TYPICAL_COST - _TYPICAL_COST_PER_BYTE * state.pair_costs.non_ascii_count, 0)


def _iter_prefilter_margins(state: SearchState, among: Container[str]) -> Iterator[tuple[float, str, str]]:
    """Generate (margin, encoding, tag) for the encodings in `among`, lowest cost first.

    The margin is a conservative estimate of how much more the pair costs than the best pair.
    """
    table, baseline = get_pair_table(), None
    for margin, index in state.pair_costs.sort_pairs(table.priors):
        name, tag = table.pairs[index]
        if name in among:
            if baseline is None:
                # If even the best pair fits badly, frequencies are unreliable for this text, so margins shrink.
                baseline = margin + compute_misfit_cost(state, index)
            yield margin - baseline, name, tag


def _iter_batches(words: Sequence[SampledWord]) -> Iterator[list[SampledWord]]:
    """Generate `words` in batches of increasing size, so that pruning is frequent while there are many hypotheses."""
    batch: list[SampledWord] = []
    batch_bytes, min_batch_bytes = 0, _FIRST_BATCH_BYTES
    for word in words:
        batch.append(word)
        batch_bytes += len(word.data)
        if batch_bytes >= min_batch_bytes and len(batch) >= _MIN_BATCH_WORDS:
            yield batch
            batch, batch_bytes, min_batch_bytes = [], 0, min_batch_bytes + _FIRST_BATCH_BYTES // 2
    if batch:
        yield batch


def _accumulate_word_costs(hypotheses: list[Hypothesis[Name]], word_costs: list[list[float]]) -> None:
    """Add each word's cost, relative to its minimum over `hypotheses`, to each hypothesis in place."""
    # Above _OUTLIER_COST the cost grows logarithmically, so one word in another encoding cannot prune a hypothesis.
    min_costs = [min(column) for column in zip(*word_costs, strict=True)]
    for hypothesis, row in zip(hypotheses, word_costs, strict=True):
        for excess in map(operator.sub, row, min_costs):
            hypothesis.cost += (
                excess if excess <= _OUTLIER_COST else _OUTLIER_COST + 2 * math.log1p((excess - _OUTLIER_COST) / 2)
            )


def _compute_word_costs(scorer: WordScorer, words: list[str], hypothesis: Hypothesis[Name]) -> list[float]:
    if Encoding.UTF_8 in hypothesis.group:
        return [min(scorer.score_word(word, hypothesis.tag), _compute_max_utf_8_cost(word)) for word in words]
    return [scorer.score_word(word, hypothesis.tag) for word in words]


def _compute_max_utf_8_cost(word: str) -> float:
    """Compute an upper bound on the cost of `word` as UTF-8, or infinity if it has a decode error.

    Valid UTF-8 is rarely accidental, even if it decodes to nonsense such as stored mojibake.
    """
    if "\ufffd" in word:
        return math.inf
    ascii_count = len(word.encode("ascii", "ignore"))
    return 5 + 2.8 * ascii_count + 9.5 * (len(word) - ascii_count)


def _prune_hypotheses(
    hypotheses: list[Hypothesis[Name]], pruned: list[Hypothesis[Name]], beam: float, language_beam: float
) -> list[Hypothesis[Name]]:
    """Return the `hypotheses` within both beams, and append to `pruned` the best one of each eliminated group.

    Costs become relative to the best hypothesis, so that they stay comparable with those pruned earlier.
    """
    hypotheses.sort(key=lambda hypothesis: hypothesis.cost)
    min_cost = hypotheses[0].cost
    min_cost_by_group: dict[tuple[Name, ...], float] = {}
    survivors = []
    for hypothesis in hypotheses:
        hypothesis.cost -= min_cost
        margin_in_group = hypothesis.cost - min_cost_by_group.setdefault(hypothesis.group, hypothesis.cost)
        if hypothesis.cost <= beam and margin_in_group <= language_beam:
            survivors.append(hypothesis)
        elif margin_in_group == 0:
            pruned.append(hypothesis)
    return survivors
