"""Pools the evidence of a sample of segments: how many each chain fixes, and whether one chain affects them all."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from .candidates import TransformationChain, describe_steps, get_misdecodings, has_structural_evidence, replay_chain
from .confidence import SURE_CONFIDENCE
from .context import SearchContext
from .discovery import ChainFinder, replace_extent
from .search import find_best_candidate
from .word_filter import build_word_sample, count_symptoms, sample_evenly

_MAX_UNEXPLAINED_SEGMENT_RATIO = 0.02
_MAX_SCORED_SEGMENTS = 12
# A shorter word has no room for symptoms, and is no evidence without its neighbours.
_MIN_WORD_LENGTH = 4


class PooledEvidence(NamedTuple):
    """Counts of sampled segments. `global_chain` is the chain that was applied to the entire text, or empty."""

    chain_counts: dict[TransformationChain, int]
    correct_count: int
    global_chain: TransformationChain


class _ChainTrial:
    """The replay of `chain` on each segment of `symptom_counts`."""

    def __init__(self, chain: TransformationChain, symptom_counts: dict[str, int]) -> None:
        self.chain = chain
        self.fixed_text_by_segment: dict[str, str] = {}
        self.failed_segments: set[str] = set()
        # The segments that have fewer symptoms after the replay, of all or of a part.
        self.improved_segments: set[str] = set()
        partial_chain = replace_extent(chain, "anomalous words")
        for segment, symptom_count in symptom_counts.items():
            if (fixed_text := replay_chain(chain, segment)) == segment:
                continue
            if fixed_text is not None and (remaining_count := count_symptoms(fixed_text)) <= symptom_count:
                self.fixed_text_by_segment[segment] = fixed_text
                if remaining_count < symptom_count:
                    self.improved_segments.add(segment)
                continue
            if not segment.isascii():
                self.failed_segments.add(segment)
            fixed_text = replay_chain(partial_chain, segment) if symptom_count else None
            if fixed_text and count_symptoms(fixed_text) < symptom_count:
                self.improved_segments.add(segment)


def pool_evidence(finder: ChainFinder, segments: Iterable[str]) -> PooledEvidence:
    """Replay the chains of `finder` on `segments`, a sample from all parts of the text."""
    symptom_counts = {segment: count_symptoms(segment) for segment in segments}
    trials = [_ChainTrial(chain, symptom_counts) for chain in finder.confidence_by_chain]
    chain_counts = {trial.chain: len(trial.improved_segments) for trial in trials}
    # A segment that another chain fixes as a whole is no correct text, and so no evidence against a global chain.
    explained_segments = {
        segment for trial in trials for segment in trial.improved_segments if segment in trial.fixed_text_by_segment
    }
    global_trials = [
        trial
        for trial in trials
        if get_misdecodings(trial.chain)
        and len(trial.failed_segments) <= len(trial.fixed_text_by_segment) > 0
        and len(trial.failed_segments - explained_segments) <= _MAX_UNEXPLAINED_SEGMENT_RATIO * len(symptom_counts)
        and not _has_correct_text(trial, finder.context)
    ]
    if not global_trials:
        return PooledEvidence(chain_counts, sum(not count for count in symptom_counts.values()), ())
    best = _choose_global_trial(global_trials, finder)
    chain_counts[best.chain] = compute_global_count(len(best.fixed_text_by_segment))
    return PooledEvidence(chain_counts, 0, best.chain)


def compute_global_count(segment_count: int) -> int:
    """Compute the prior odds that a chain also affects the next segment, if it affects all `segment_count` so far.

    The odds against a text of mixed origin grow with that count, and so do the odds of the chain in such a text.
    """
    return (1 + segment_count) ** 2


def _has_correct_text(trial: _ChainTrial, context: SearchContext) -> bool:
    """Check whether some text that `trial` changes is surely correct, even with the prior of a global chain."""
    if has_structural_evidence(trial.chain):
        return False
    segments = [segment for segment in trial.fixed_text_by_segment if segment not in trial.improved_segments]
    # The chain was found from words with symptoms, so the words without any are an independent test.
    words = [
        word
        for word in _get_non_ascii_words(trial.fixed_text_by_segment)
        if len(word) >= _MIN_WORD_LENGTH and not count_symptoms(word)
    ]
    context = replace(context, chain_counts={trial.chain: compute_global_count(len(trial.fixed_text_by_segment))})
    texts = (build_word_sample(words), *sample_evenly(segments, _MAX_SCORED_SEGMENTS))
    results = (find_best_candidate(text, context, "known") for text in texts if replay_chain(trial.chain, text) != text)
    return any(not result.chain and result.is_sure for result in results)


def _choose_global_trial(trials: Sequence[_ChainTrial], finder: ChainFinder) -> _ChainTrial:
    """Choose the one of `trials` that best explains the words on which they disagree."""
    trials = [trial for trial in trials if finder.confidence_by_chain[trial.chain] >= SURE_CONFIDENCE] or trials
    if len(trials) == 1:
        return trials[0]
    words = _get_non_ascii_words(segment for trial in trials for segment in trial.fixed_text_by_segment)
    disputed_words = [word for word in words if len({replay_chain(trial.chain, word) for trial in trials}) > 1]
    context = replace(finder.context, chain_counts={trial.chain: 1 for trial in trials})
    chain = find_best_candidate(build_word_sample(disputed_words), context, "known").chain
    return max(
        trials,
        key=lambda trial: (trial.chain == chain, len(trial.fixed_text_by_segment), -len(describe_steps(trial.chain))),
    )


def _get_non_ascii_words(segments: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(word for segment in segments for word in segment.split(" ") if not word.isascii()))
