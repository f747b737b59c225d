"""Fixes each segment of a text: replays the known chains, and lets the model choose with the pooled evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ..decoding import REPLACEMENT_CHARACTER
from ..lazy import compile_lazily
from .candidates import TransformationChain, describe_steps, get_misdecodings, has_structural_evidence, replay_chain
from .confidence import SURE_CONFIDENCE, SUSPECTED_CONFIDENCE
from .discovery import MAX_SEARCH_LENGTH, ChainFinder, is_fix_mostly_lost, replace_extent
from .misdecodings import PARTIAL_EXTENTS
from .pooling import compute_global_count, pool_evidence
from .search import SearchResult, find_best_candidate
from .word_filter import count_symptoms

# Budgets, which bound the work for any input. The scoring budget counts the characters of the scored texts.
_BASE_SCORING_BUDGET = 200_000
_CHARACTERS_PER_EXTRA_SCORED_CHARACTER = 16
_MIN_SCORED_LENGTH = 30
_FULL_SEARCH_BUDGET = 24
_MAX_CHAINS_WHEN_EXHAUSTED = 3
_MAX_REDUNDANT_SEARCHES_PER_STRATUM = 4
# How many segments of a stratum are scored before their mean confidence stands for the rest: for text that is valid
# UTF-8 again or when the budget is exhausted, and otherwise.
_MIN_STRATUM_SAMPLE_SIZE = 8
_MAX_STRATUM_SAMPLE_SIZE = 1024
_CODE_POINTS_PER_BLOCK = 256
_FIRST_CJK_BLOCK = 0x30
# Ends after a space that follows an ASCII character. Any other space may have been byte A0 of a character.
_SEGMENT_PART = compile_lazily(r"(?s).{1,200}.*?(?:[\0-\x7f] |\Z)")


class FixedSegment(NamedTuple):
    """`confidence` is the probability that `text`, the result of reversing `chain`, is right."""

    text: str
    chain: TransformationChain
    confidence: float

    @property
    def is_sure(self) -> bool:
        return self.confidence >= SURE_CONFIDENCE


class _Replay(NamedTuple):
    """The `text` from `chain`, which is `known_chain` with some extent. The least one is tried first."""

    is_unsure: bool
    has_new_losses: bool
    symptom_count: int
    rank: int
    text: str
    chain: TransformationChain
    known_chain: TransformationChain

    @property
    def is_clean(self) -> bool:
        return not (self.is_unsure or self.has_new_losses or self.symptom_count)


@dataclass(slots=True)
class _Stratum:
    """The scored segments whose first replay has the same chain, script, and presence of symptoms and losses."""

    is_exact: bool
    scored_count: int = 0
    confidence_sum: float = 0.0
    redundant_search_count: int = 0

    @property
    def mean_confidence(self) -> float:
        return self.confidence_sum / self.scored_count

    @property
    def is_settled(self) -> bool:
        """Whether so many first replays were right that the others need no scoring."""
        sample_size = _MIN_STRATUM_SAMPLE_SIZE if self.is_exact else _MAX_STRATUM_SAMPLE_SIZE
        return self.scored_count >= sample_size and self.mean_confidence >= SURE_CONFIDENCE


class SegmentFixer:
    """Applies the chains of `finder` to a text of `length` characters, from all parts of which `sample` comes."""

    def __init__(self, finder: ChainFinder, sample: Sequence[str], length: int) -> None:
        self._finder = finder
        self._chain_counts, correct_count, self.global_chain = pool_evidence(finder, sample)
        self._context = finder.build_context(correct_count)
        self._scoring_budget = _BASE_SCORING_BUDGET + length // _CHARACTERS_PER_EXTRA_SCORED_CHARACTER
        self._full_search_budget = 0 if finder.is_budget_exhausted else _FULL_SEARCH_BUDGET
        self._strata: defaultdict[TransformationChain, dict[object, _Stratum]] = defaultdict(dict)
        # The budgets bound its size. It keeps the result for a segment the same after they are exhausted.
        self._fix_by_scored_segment: dict[str, FixedSegment | None] = {}
        # Text that is valid UTF-8 again in segment after segment needs no scoring.
        self._is_global_chain_exact = (
            self._chain_counts.get(self.global_chain, 0) >= compute_global_count(_MIN_STRATUM_SAMPLE_SIZE)
            and has_structural_evidence(self.global_chain)
            and not any(misdecoding.corruptions for misdecoding in get_misdecodings(self.global_chain))
        )
        self._rank_chains()

    def _rank_chains(self) -> None:
        """Order the known chains: sure before unsure, and then the global, the commonest and the simplest first."""
        confidences, counts = self._finder.confidence_by_chain, self._chain_counts
        self._ranked_chains = sorted(
            confidences.items(),
            key=lambda entry: (
                entry[1] < SURE_CONFIDENCE,
                entry[0] != self.global_chain,
                -counts.get(entry[0], 0),
                len(describe_steps(entry[0])),
            ),
        )
        if self._finder.is_budget_exhausted:
            del self._ranked_chains[_MAX_CHAINS_WHEN_EXHAUSTED:]

    def fix_segment(self, segment: str) -> FixedSegment | None:
        """Return the most probable fix of `segment`, or None if it is more probably correct."""
        if segment in self._fix_by_scored_segment:
            return self._fix_by_scored_segment[segment]
        if self._is_global_chain_exact and (text := replay_chain(self.global_chain, segment)) and text != segment:
            return FixedSegment(text, self.global_chain, self._get_chain_confidence(self.global_chain))
        symptom_count = count_symptoms(segment)
        replay_iterator = self._iter_replays(segment, symptom_count)
        replays = []
        for replay in replay_iterator:
            replays.append(replay)
            if replay.is_clean:
                break
        if not replays:
            return None
        first = min(replays)
        stratum = self._get_stratum(first, symptom_count)
        # Noise exhausts the search budget with unsure chains, which deserve no more than a sample.
        is_unaffordable = self._scoring_budget < 0 or (first.is_unsure and self._finder.is_budget_exhausted)
        if stratum.is_settled or (is_unaffordable and stratum.scored_count >= _MIN_STRATUM_SAMPLE_SIZE):
            confidence = stratum.mean_confidence
            return FixedSegment(first.text, first.chain, confidence) if confidence >= SUSPECTED_CONFIDENCE else None
        if len(segment) > MAX_SEARCH_LENGTH and len(parts := _SEGMENT_PART.findall(segment)) > 1:
            fixed = self._fix_parts(parts)
        else:
            fixed = self._score_segment(segment, sorted((*replays, *replay_iterator)), stratum)
        stratum.scored_count += 1
        stratum.confidence_sum += fixed.confidence if fixed and fixed.text == first.text else 0
        self._fix_by_scored_segment[segment] = fixed
        return fixed

    def _iter_replays(self, segment: str, symptom_count: int) -> Iterator[_Replay]:
        """Iterate over the distinct texts that the known chains give for `segment`, except those with more symptoms."""
        seen_texts = {segment, None}
        loss_count = segment.count(REPLACEMENT_CHARACTER)
        for rank, (known_chain, confidence) in enumerate(self._ranked_chains):
            # A chain that covers all of one segment may cover only the anomalous part of another.
            for chain in _get_extent_variants(known_chain) if symptom_count else (known_chain,):
                if (text := replay_chain(chain, segment)) is None or text in seen_texts:
                    continue
                seen_texts.add(text)
                remaining_count = count_symptoms(text)
                is_global = chain == self.global_chain
                if remaining_count <= symptom_count or (is_global and has_structural_evidence(chain)):
                    has_new_losses = text.count(REPLACEMENT_CHARACTER) > loss_count
                    is_unsure = confidence < SURE_CONFIDENCE
                    yield _Replay(is_unsure, has_new_losses, remaining_count, rank, text, chain, known_chain)
                    if is_global or not (remaining_count or has_new_losses):
                        break

    def _get_stratum(self, replay: _Replay, symptom_count: int) -> _Stratum:
        block = min(ord(max(replay.text, default=" ")) // _CODE_POINTS_PER_BLOCK, _FIRST_CJK_BLOCK)
        key = bool(symptom_count), bool(replay.symptom_count), replay.has_new_losses, block
        strata = self._strata[replay.chain]
        if key not in strata:
            strata[key] = _Stratum(is_exact=replay.is_clean and has_structural_evidence(replay.chain))
        return strata[key]

    def _fix_parts(self, parts: list[str]) -> FixedSegment | None:
        """Fix the consecutive `parts` of a long segment. If some fixes are sure, leave the others to the next pass."""
        fixes = [self.fix_segment(part) for part in parts]
        if any(fixed and fixed.is_sure for fixed in fixes):
            fixes = [fixed if fixed and fixed.is_sure else None for fixed in fixes]
        if not (applied_fixes := list(filter(None, fixes))):
            return None
        text = "".join(fixed.text if fixed else part for part, fixed in zip(parts, fixes, strict=True))
        # The longest chain includes any escaping, which the caller may have to restore.
        chain = max((fixed.chain for fixed in applied_fixes), key=len)
        return FixedSegment(text, chain, min(fixed.confidence for fixed in applied_fixes))

    def _score_segment(self, segment: str, replays: list[_Replay], stratum: _Stratum) -> FixedSegment | None:
        """Compute the model's choice between `segment`, its `replays` and, if none is convincing, other candidates."""
        if not (replays[0].is_unsure or replays[0].symptom_count):
            replays = [replay for replay in replays if not replay.is_unsure]
        self._scoring_budget -= (1 + len(replays)) * max(len(segment), _MIN_SCORED_LENGTH)
        result = self._search_segment(segment, replays, stratum)
        global_replay = next((replay for replay in replays if replay.chain == self.global_chain), None)
        # Where the model is undecided, a global chain decides, so that a document is not left half fixed.
        if global_replay and (result.text == global_replay.text or not result.is_sure):
            confidence = self._get_chain_confidence(self.global_chain)
            if not (global_replay.has_new_losses and replays[0].is_clean):
                return FixedSegment(global_replay.text, global_replay.chain, confidence)
        if not result.chain or result.change_probability < SUSPECTED_CONFIDENCE:
            return None
        confidence = min(
            self._finder.get_fix_confidence(result), self._get_chain_confidence(replace_extent(result.chain, "all"))
        )
        if is_fix_mostly_lost(segment, result):
            confidence = min(confidence, SUSPECTED_CONFIDENCE)
        return FixedSegment(result.text, result.chain, confidence)

    def _search_segment(self, segment: str, replays: list[_Replay], stratum: _Stratum) -> SearchResult:
        # A segment is no evidence for itself, but each chain has the search that found it.
        counts = {replay.chain: max(self._chain_counts.get(replay.known_chain, 0) - 1, 1) for replay in replays}
        context = replace(self._context, chain_counts=counts)
        result = find_best_candidate(segment, context, "known")
        is_convincing = result.is_sure and (
            not result.chain or any(replay.is_clean for replay in replays if replay.text == result.text)
        )
        can_search = self._full_search_budget and stratum.redundant_search_count < _MAX_REDUNDANT_SEARCHES_PER_STRATUM
        if is_convincing or not can_search or len(segment) > MAX_SEARCH_LENGTH:
            return result
        self._full_search_budget -= 1
        full_result = find_best_candidate(segment, context, "all")
        if full_result.text == result.text or is_fix_mostly_lost(segment, full_result):
            stratum.redundant_search_count += 1
            return full_result if full_result.text == result.text else result
        if replace_extent(full_result.chain, "all") not in self._finder.confidence_by_chain:
            self._finder.record_result(segment, full_result)
            self._rank_chains()
        return full_result

    def _get_chain_confidence(self, chain: TransformationChain) -> float:
        """Get the confidence of the search that found `chain`. Pooled evidence presupposes that it was right."""
        return self._finder.confidence_by_chain.get(chain, SUSPECTED_CONFIDENCE)


@lru_cache(maxsize=64)
def _get_extent_variants(chain: TransformationChain) -> tuple[TransformationChain, ...]:
    return tuple(dict.fromkeys((chain, *(replace_extent(chain, extent) for extent in PARTIAL_EXTENTS))))
