"""Scores the decodings of ASCII-compatible bytes with three models of increasing accuracy and cost.

The stages use byte frequencies, letter n-grams and the lexicon. Each rescores the survivors of the one before it.
"""

import codecs
import functools
import math
import operator
from collections.abc import Iterator
from typing import NamedTuple

from ..decoding import ASCII_BYTES, HIGH_BYTES, Encoding, find_present_bytes
from ..decoding.codec import CODEC_BY_NAME
from ..guessing.beam_search import FAST_CONFIG, Hypothesis, SearchState, compute_misfit_cost, run_beam_search
from ..guessing.hints import Hints, parse_hints
from ..guessing.languages import UNKNOWN_LANGUAGE, get_priors
from ..guessing.ngrams import load_alphabets
from ..guessing.pair_costs import TABLE_STEP, PairPriors, get_pair_table, select_pairs
from ..guessing.prefilter import find_likely_languages
from ..guessing.ranking import combine_costs
from ..guessing.sample_scoring import SampleScorer, decode_words, get_scoring_table
from ..guessing.sampling import WordSample
from ..guessing.scoring import WordScorer
from .plausibility import is_plausible_word
from .priors import EncodingPriors

BYTE_STAGE, NGRAM_STAGE, LEXICON_STAGE = STAGES = range(3)

# The byte stage keeps a decoding within this margin, which grows with each byte that it decodes differently.
_BEAM = 6.5
_BEAM_PER_DIFFERING_BYTE = 0.4
_MAX_DIFFERING_BYTES = 10
_MAX_MISFIT_BEAM = 12.0
# The n-gram cost per byte above the byte stage's, beyond which the prefilter is rerun with a wide beam.
_MAX_STAGE_DISAGREEMENT = 2.0
_WIDE_BEAM = 80.0
_MAX_TYPICAL_FIT_COST = 4.5
_MIN_HALVED_WORDS = 4
_MAX_DECODINGS = 8
# The languages that are kept for each decoding.
_LANGUAGE_BEAM = 4.0
_MAX_LANGUAGES = 3
_LEXICON_BEAM = 8.0
# Browsers cannot display a page in a non-web encoding, so few pages are in one.
NON_WEB_PAGE_COST = 9.0
# For UTF-8 text with rare characters or mixed scripts, which is what accidentally valid bytes decode to.
_RARE_UTF_8_COST = 6.0
_FIT_WORDS = 8
_COMMON_SYMBOLS = "\xa0‘’“”„«»–—…•·©®€°"
_ASCII_LETTER_COST = 2.3
_ASCII_SYMBOLS = "@[\\]^_`{|}~"

_GB_NAMES = frozenset((Encoding.GBK, Encoding.GB18030))
_UTF_8_GROUP: tuple[str, ...] = (Encoding.UTF_8,)


class ScoredDecoding(NamedTuple):
    """The encodings that give one text (the most probable first), its best language, and its cost with the priors.

    `byte_margin` is its margin in the byte stage, which alone sees the whole sample.
    """

    cost: float
    names: tuple[str, ...]
    tag: str
    byte_margin: float = 0.0


class StageScores(NamedTuple):
    """The result of one stage. `decodings` is sorted by cost.

    `fit_costs` has the cost per non-ASCII byte of the first decoding, for this stage and each earlier one.
    """

    stage: int
    state: SearchState
    decodings: list[ScoredDecoding]
    fit_costs: tuple[float, ...]


class _Survivor(NamedTuple):
    """A decoding that passed the prefilter: its margin, and the prior cost of each of its most probable languages."""

    margin: float
    prior_costs: dict[str, float]


_Survivors = dict[tuple[str, ...], _Survivor]


def iter_stage_scores(state: SearchState, priors: EncodingPriors, *, is_utf_8: bool = False) -> Iterator[StageScores]:
    """Iterate over the scores of each stage, computing them on demand. With `is_utf_8`, UTF-8 is a candidate too.

    The byte stage yields only if it leaves a single decoding.
    """
    hints = parse_hints(priors.url, priors.language)
    pair_priors = _get_pair_priors(hints, priors.log_prior_by_name, priors.is_web_page, priors.among)
    survivors = _select_decodings(state, pair_priors)
    if (covering_state := _cover_disputed_bytes(state, survivors)) is not state:
        state = covering_state
        survivors = _select_decodings(state, pair_priors)
    if len(survivors) == 1 and not is_utf_8:
        ((names, survivor),) = survivors.items()
        best = ScoredDecoding(0.0, names, next(iter(survivor.prior_costs)))
        yield StageScores(BYTE_STAGE, state, [best], (_compute_byte_fit_cost(state, best),))

    # The prefilter has already scored the context, which is accurate enough for this stage.
    ngram_scorer = SampleScorer(())
    utf_8_group = {_UTF_8_GROUP: _Survivor(0.0, _get_utf_8_prior_costs(state, hints))} if is_utf_8 else {}
    decodings = _search_with_ngrams(state, survivors | utf_8_group, ngram_scorer)
    fit_costs = _compute_fit_costs(state, decodings[0], ngram_scorer)
    if fit_costs and (beam := _select_second_beam(state, *fit_costs)):
        survivors = _select_decodings_robustly(state, pair_priors, beam)
        decodings = _search_with_ngrams(state, survivors | utf_8_group, ngram_scorer)
        fit_costs = _compute_fit_costs(state, decodings[0], ngram_scorer)
    yield StageScores(NGRAM_STAGE, state, decodings, fit_costs)

    from ..guessing.lexicon.scorer import LexicalScorer

    lexical_scorer = LexicalScorer(state.context)
    hypotheses = [
        Hypothesis(decoding.names, tag, cost)
        for decoding in decodings
        if decoding.cost <= decodings[0].cost + _LEXICON_BEAM
        for tag, cost in (survivors | utf_8_group)[decoding.names].prior_costs.items()
    ]
    decodings = _search(state, hypotheses, survivors | utf_8_group, lexical_scorer)
    fit_costs = _compute_fit_costs(state, decodings[0], ngram_scorer, lexical_scorer)
    yield StageScores(LEXICON_STAGE, state, decodings, fit_costs)


def _select_second_beam(state: SearchState, byte_fit_cost: float, ngram_fit_cost: float) -> float | None:
    """Select the beam for a second run of the prefilter if it may have dropped the right decoding, or else None."""
    byte_count = len(state.non_ascii_bytes)
    if (ngram_fit_cost - byte_fit_cost - _MAX_STAGE_DISAGREEMENT) * byte_count > _BEAM:
        # The bytes are frequent, but their order is implausible.
        return _WIDE_BEAM
    return _BEAM if (ngram_fit_cost - _MAX_TYPICAL_FIT_COST) * byte_count > _WIDE_BEAM else None


@functools.lru_cache(maxsize=128)
def _get_pair_priors(
    hints: Hints, log_prior_by_name: tuple[tuple[str, float], ...], is_web_page: bool, among: frozenset[str] | None
) -> PairPriors:
    log_priors = dict(log_prior_by_name)

    # Only the local encoding has a bonus of its own, so the others share that of the language.
    compute_language_bonus = functools.cache(functools.partial(hints.compute_bonus, ()))

    def compute_bonus(name: str, tag: str) -> float:
        if among is not None and name not in among:
            return -math.inf
        is_undisplayable = is_web_page and CODEC_BY_NAME[name].python_name
        bonus = hints.compute_bonus((name,), tag) if name == hints.local_encoding else compute_language_bonus(tag)
        return log_priors.get(name, -NON_WEB_PAGE_COST if is_undisplayable else 0) + bonus

    return get_pair_table().build_priors(compute_bonus)


def _select_decodings(state: SearchState, pair_priors: PairPriors, beam: float = _BEAM) -> _Survivors:
    """Run the prefilter, and group the surviving pairs by the text of the sample. The best come first."""
    pairs, margins = get_pair_table().pairs, state.pair_costs.compute_margins(pair_priors)
    beam += min(compute_misfit_cost(state, margins.index(0)), _MAX_MISFIT_BEAM)
    max_extra_beam = _BEAM_PER_DIFFERING_BYTE * min(len(state.non_ascii_bytes), _MAX_DIFFERING_BYTES)
    # None marks a decoding that is outside the beam.
    survivor_by_name: dict[str, _Survivor | None] = {}
    entry_by_text: dict[str, tuple[list[str], _Survivor]] = {}
    best_text = None
    for index in select_pairs(margins, beam + max_extra_beam):
        (name, tag), margin = pairs[index], margins[index] * TABLE_STEP
        if name not in survivor_by_name:
            text = _decode_for_grouping(state, name)
            best_text = best_text or text
            if text not in entry_by_text and len(entry_by_text) < _MAX_DECODINGS:
                difference_count = sum(map(operator.ne, text, best_text)) if margin > beam else 0
                if margin <= beam + _BEAM_PER_DIFFERING_BYTE * difference_count:
                    entry_by_text[text] = [], _Survivor(margin, {})
            names, survivor_by_name[name] = entry_by_text.get(text) or ([], None)
            names.append(name)
        survivor = survivor_by_name[name]
        if survivor and margin <= survivor.margin + _LANGUAGE_BEAM and len(survivor.prior_costs) < _MAX_LANGUAGES:
            survivor.prior_costs.setdefault(tag, pair_priors.costs[index])
    return {tuple(names): survivor for names, survivor in entry_by_text.values()}


def _select_decodings_robustly(state: SearchState, pair_priors: PairPriors, beam: float) -> _Survivors:
    """Select the decodings within `beam`, and also the best one for each half of the sample.

    The prefilter adds up all words, so one list of characters can outweigh the text. It is in only one half.
    """
    survivors = _select_decodings(state, pair_priors, beam)
    for words in (state.words[::2], state.words[1::2]) if len(state.words) >= _MIN_HALVED_WORDS else ():
        half_state = SearchState(state.data, WordSample(words, state.context))
        (name, *_), survivor = next(iter(_select_decodings(half_state, pair_priors).items()))
        if not any(name in names for names in survivors):
            # The other encodings of its group may differ from it on the other half, and so may their languages.
            survivors[name,] = _Survivor(beam, dict([next(iter(survivor.prior_costs.items()))]))
    return survivors


def _decode_for_grouping(state: SearchState, name: str) -> str:
    if table := get_scoring_table(name):
        return codecs.charmap_decode(state.non_ascii_bytes, "strict", table)[0]
    # CPython's codec is faster than the browser's, and tells the multi-byte encodings apart as well.
    return state.sample_bytes.decode(CODEC_BY_NAME[name].python_codec_name, "replace")


def _cover_disputed_bytes(state: SearchState, survivors: _Survivors) -> SearchState:
    """Extend the sample with the document's bytes on which `survivors` differ, or which the first decodes oddly."""
    tables = [table for names in survivors for name in names if (table := get_scoring_table(name))]
    (best_name, *other_names), (_, prior_costs) = next(iter(survivors.items()))
    if CODEC_BY_NAME[best_name].is_multi_byte and not _GB_NAMES.issuperset((best_name, *other_names)) and other_names:
        # The national standards share some punctuation, so the sample has yet to tell them apart.
        return state.cover_bytes(HIGH_BYTES)
    if not tables or not (missing_bytes := find_present_bytes(state.data).translate(None, state.non_ascii_bytes)):
        return state
    unusual_bytes = _list_unusual_bytes(best_name, next(iter(prior_costs)))
    return state.cover_bytes(
        bytes([byte for byte in missing_bytes if byte in unusual_bytes or len({table[byte] for table in tables}) > 1])
    )


@functools.cache
def _list_unusual_bytes(name: str, tag: str) -> bytes:
    """List the bytes of the single-byte encoding `name` that are neither common symbols nor letters of `tag`."""
    alphabet, table = load_alphabets().get(tag, {}), get_scoring_table(name) or ""
    return bytes(
        byte
        for byte, character in enumerate(table[128:], 128)
        if character.lower() not in alphabet and character not in _COMMON_SYMBOLS
    )


def _get_utf_8_prior_costs(state: SearchState, hints: Hints) -> dict[str, float]:
    text = " ".join(decode_words(state.words, Encoding.UTF_8))
    tags = (*find_likely_languages(text, state.context, only_best=True), "en", UNKNOWN_LANGUAGE)
    priors = get_priors()[Encoding.UTF_8]
    rare_cost = 0 if all(map(is_plausible_word, text.split())) else _RARE_UTF_8_COST
    return {tag: rare_cost - math.log(priors[tag]) - hints.compute_bonus(_UTF_8_GROUP, tag) for tag in tags}


def _search_with_ngrams(state: SearchState, survivors: _Survivors, scorer: WordScorer) -> list[ScoredDecoding]:
    hypotheses = [
        Hypothesis(names, tag, cost + state.pair_costs.get_ascii_cost(tag))
        for names, survivor in survivors.items()
        for tag, cost in survivor.prior_costs.items()
    ]
    return _search(state, hypotheses, survivors, scorer)


def _search(
    state: SearchState, hypotheses: list[Hypothesis[str]], survivors: _Survivors, scorer: WordScorer
) -> list[ScoredDecoding]:
    entries_by_group: dict[tuple[str, ...], list[tuple[float, str]]] = {}
    for hypothesis in run_beam_search(state.words, hypotheses, scorer, FAST_CONFIG):
        entries_by_group.setdefault(hypothesis.group, []).append((hypothesis.cost, hypothesis.tag))
    return sorted(
        ScoredDecoding(combine_costs([cost for cost, _ in entries]), names, min(entries)[1], survivors[names].margin)
        for names, entries in entries_by_group.items()
    )


def _compute_byte_fit_cost(state: SearchState, decoding: ScoredDecoding) -> float:
    index_by_pair = get_pair_table().index_by_pair
    index = next(index for name in decoding.names if (index := index_by_pair.get((name, decoding.tag))) is not None)
    return state.pair_costs.get_byte_cost(index) / max(state.pair_costs.non_ascii_count, 1)


def _compute_fit_costs(state: SearchState, decoding: ScoredDecoding, *scorers: WordScorer) -> tuple[float, ...]:
    """Compute the cost per non-ASCII byte of `decoding` in the byte stage and under each of `scorers`."""
    if decoding.names == _UTF_8_GROUP:
        return ()
    words = state.words[:_FIT_WORDS]
    texts = decode_words(words, decoding.names[0])
    byte_counts = [max(len(word.data.translate(None, ASCII_BYTES)), 1) for word in words]
    # In source code, a character is often next to an escape or a bracket, which says nothing about the fit.
    texts, lengths = [text.strip(_ASCII_SYMBOLS) for text in texts], list(map(len, texts))
    ascii_costs = [
        _ASCII_LETTER_COST * (len(word.data) - count - (length - len(text)))
        for word, count, text, length in zip(words, byte_counts, texts, lengths, strict=True)
    ]
    fit_costs = [_compute_byte_fit_cost(state, decoding)]
    for scorer in scorers:
        costs = map(operator.sub, [scorer.score_word(text, decoding.tag) for text in texts], ascii_costs)
        # The worst quarter of the words may be names, code or a list of characters.
        entries = sorted(zip(costs, byte_counts, strict=True), key=lambda entry: entry[0] / entry[1])
        entries = entries[: len(entries) - len(entries) // 4]
        fit_costs.append(sum(cost for cost, _ in entries) / max(sum(count for _, count in entries), 1))
    return tuple(fit_costs)
