"""Finds the transformation chains of a long text with a bounded number of searches."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from ..decoding import REPLACEMENT_CHARACTER
from ..lazy import compile_lazily
from .anomalies import WESTERN_SIGNATURE
from .candidates import TransformationChain, get_misdecodings, has_structural_evidence, is_lossy_chain, replay_chain
from .confidence import SURE_CONFIDENCE, SUSPECTED_CONFIDENCE, is_mostly_lost
from .context import SearchContext
from .early_exits import estimate_unchanged_error
from .misdecodings import Extent, Misdecoding
from .search import Scope, SearchResult, find_best_candidate
from .word_filter import count_symptoms, has_viable_candidate

MAX_SEARCH_LENGTH = 400
# Only this many other strings count as context. More would say little about one value that has another source.
MAX_CONTEXT_COUNT = 256

# Budgets, which bound the work for any input.
_BASE_SEARCH_BUDGET = 24
_CHARACTERS_PER_EXTRA_SEARCH = 1 << 19
_UNEXPLAINED_WORDS_PER_SEARCH = 16
_SIGNATURE_WORD_BUDGET = 16
_MIN_NOISE_SYMPTOMS = 12
_NOISE_SEARCH_PENALTY = 3
_MAX_CHAINS = 10
_WORDS_PER_BATCH = 64
_MAX_WORDS_OF_UNEXPLAINED_SAMPLE = 2
_EXCERPT_CONTEXT_LENGTH = 60
_REPEATED_WIDE_CHARACTER = compile_lazily(r"([\u2026\u3000-\ufffc])\1{2,}")
# The part of a word that is evidence: its wide characters, or other non-ASCII ones with their neighbours.
_EVIDENCE = compile_lazily(r"[\u3000-\U0010ffff]++|[A-Za-z]{0,2}+[\x80-\u2fff]++[A-Za-z]{0,2}+")


class ChainFinder:
    """Collects the chains of one text of `length` characters.

    No search is told what another one found, so the confidence of a chain does not depend on their order.
    """

    def __init__(self, length: int, context: SearchContext, correct_ratio: float) -> None:
        self.context = context
        self._correct_ratio = correct_ratio
        self.search_budget = _BASE_SEARCH_BUDGET + length // _CHARACTERS_PER_EXTRA_SEARCH
        self._unexplained_word_budget = _UNEXPLAINED_WORDS_PER_SEARCH * self.search_budget
        self._signature_word_budget = _SIGNATURE_WORD_BUDGET
        self._unexplained_words: set[str] = set()
        self._searched_texts: set[str] = set()
        # The highest confidence of a search that found each chain, in descending order. The extent of a key is "all".
        self.confidence_by_chain: dict[TransformationChain, float] = {}

    @property
    def is_budget_exhausted(self) -> bool:
        return self.search_budget <= 0 or self._unexplained_word_budget <= 0

    def build_context(self, correct_count: int) -> SearchContext:
        """Build the context of a string beside `correct_count` others that have no symptoms."""
        return replace(self.context, correct_count=min(correct_count * self._correct_ratio, MAX_CONTEXT_COUNT))

    def select_affordable_words(self, words: list[str]) -> list[str]:
        """Select the `words` to filter: all, or once the budget is exhausted only those with WESTERN_SIGNATURE."""
        if not self.is_budget_exhausted:
            return words
        return list(filter(WESTERN_SIGNATURE.search, words)) if self._signature_word_budget > 0 else []

    def iter_unexplained_words(self, anomalous_words: list[str]) -> Iterator[str]:
        """Iterate over the new `anomalous_words` that no sure chain fixes and that have a viable candidate."""
        for start in range(0, len(anomalous_words), _WORDS_PER_BATCH):
            batch = anomalous_words[start : start + _WORDS_PER_BATCH]
            for word in self._bisect_unexplained_words(self.select_affordable_words(batch)):
                if word in self._unexplained_words:
                    continue
                if self.is_budget_exhausted:
                    if self._signature_word_budget <= 0 or not WESTERN_SIGNATURE.search(word):
                        continue
                    self._signature_word_budget -= 1
                self._unexplained_words.add(word)
                self._unexplained_word_budget -= 1
                if has_viable_candidate(word):
                    yield word

    def _bisect_unexplained_words(self, words: Sequence[str]) -> Iterator[str]:
        """Generate the `words` that no sure chain fixes. One replay on many words is much faster than one on each."""
        if not words or self._is_explained("\n".join(words)):
            return
        if len(words) == 1:
            yield words[0]
        else:
            yield from self._bisect_unexplained_words(words[: len(words) // 2])
            yield from self._bisect_unexplained_words(words[len(words) // 2 :])

    def _is_explained(self, text: str, extent: Extent = "all") -> bool:
        """Check whether a sure chain with `extent` changes `text` and leaves no symptoms."""
        chains = (chain for chain, confidence in self.confidence_by_chain.items() if confidence >= SURE_CONFIDENCE)
        fixed_texts = (replay_chain(replace_extent(chain, extent), text) for chain in chains)
        return any(fixed_text and fixed_text != text and not count_symptoms(fixed_text) for fixed_text in fixed_texts)

    def examine_word(self, segment: str, word: str, correct_count: int, scope: Scope = "all") -> None:
        """Search `word` with its context in `segment`, in a text that has `correct_count` correct words."""
        excerpt = _extract_excerpt(segment, word)
        # Splitting a text into words can separate the parts of a character, so `word` alone may have been unfixable.
        if self._is_explained(excerpt) or self._is_explained(excerpt, "anomalous words"):
            return
        result = self._search_text(excerpt, correct_count, scope)
        # The result may explain only the context, which then has another chain than `word`.
        if result and result.is_sure and word in result.text and self.search_budget > 0:
            self._search_text(result.text, correct_count, scope)

    def examine_sample(self, sample: str, correct_count: int) -> None:
        """Search a `sample` of words from many segments, none of which may have enough evidence alone."""
        if not sample or self.search_budget <= 0 or self._is_explained(sample):
            return
        result = self._search_text(_remove_repeated_evidence(sample), correct_count, "all")
        if result and not result.chain and result.change_probability >= SURE_CONFIDENCE:
            # The sample is surely wrong, but no one chain explains all of its words.
            words = sorted(filter(count_symptoms, sample.split(" ")), key=len, reverse=True)
            for word in words[: min(_MAX_WORDS_OF_UNEXPLAINED_SAMPLE, self.search_budget)]:
                self._search_text(word, correct_count, "all")

    def _search_text(self, text: str, correct_count: int, scope: Scope) -> SearchResult | None:
        """Search `text` and record its chain. Return None if it was searched before."""
        # Repetition, as in a rule or laughter, is no further evidence.
        text = _REPEATED_WIDE_CHARACTER.sub(r"\1", text)
        if text in self._searched_texts:
            return None
        self._searched_texts.add(text)
        self.search_budget -= 1
        result = find_best_candidate(text, self.build_context(correct_count), scope)
        self.record_result(text, result)
        if not result.is_sure and count_symptoms(result.text) >= _MIN_NOISE_SYMPTOMS:
            # Noise is slow to search, since no candidate can be pruned, and more of it would show nothing.
            self.search_budget -= _NOISE_SEARCH_PENALTY
            self._signature_word_budget -= _NOISE_SEARCH_PENALTY if self.is_budget_exhausted else 0
        return result

    def get_fix_confidence(self, result: SearchResult) -> float:
        """Get the probability on which it depends whether `result` is applied.

        In a document, or beside misdecoded cells, valid UTF-8 is worth restoring even if a detail is uncertain, such as
        the type of a dash. The probability that the input is wrong then decides.
        """
        expects_fixes = self.context.is_document or self._correct_ratio < 1
        if expects_fixes and has_structural_evidence(result.chain) and result.confidence >= SUSPECTED_CONFIDENCE:
            return result.change_probability
        return result.confidence

    def record_result(self, text: str, result: SearchResult) -> None:
        """Add the chain of `result`, which is for `text`, if it is at least suspected."""
        if not result.chain or result.change_probability < SUSPECTED_CONFIDENCE:
            return
        chain, confidence = replace_extent(result.chain, "all"), self.get_fix_confidence(result)
        if is_lossy_chain(chain) and is_fix_mostly_lost(text, result):
            confidence = min(confidence, SUSPECTED_CONFIDENCE)
        if self.context.is_document and not has_structural_evidence(chain):
            confidence = min(confidence, max(1 - _estimate_changed_words_error(text, result), SUSPECTED_CONFIDENCE))
        # The corruption may be in this text only, or come from cutting it out of a longer one.
        intact_chain = tuple(step._replace(corruptions=()) if isinstance(step, Misdecoding) else step for step in chain)
        new_entries = [(intact_chain, confidence), (chain, confidence)]
        # A legacy misdecoding beneath a UTF-8 one may be in this segment only, while the UTF-8 one is in others too.
        prefix = tuple(takewhile(lambda transformation: has_structural_evidence((transformation,)), chain))
        if prefix != chain and get_misdecodings(prefix):
            new_entries.append((prefix, result.change_probability))
        entries = sorted((*self.confidence_by_chain.items(), *new_entries), key=lambda entry: -entry[1])
        self.confidence_by_chain = {}
        for known_chain, known_confidence in entries:
            if len(self.confidence_by_chain) < _MAX_CHAINS:
                self.confidence_by_chain.setdefault(known_chain, known_confidence)


def replace_extent(chain: TransformationChain, extent: Extent) -> TransformationChain:
    return tuple(step._replace(extent=extent) if isinstance(step, Misdecoding) else step for step in chain)


def is_fix_mostly_lost(text: str, result: SearchResult) -> bool:
    """Check whether what `result` has in place of `text` is mostly U+FFFD."""
    if REPLACEMENT_CHARACTER not in result.text:
        return False
    if any(step.is_lossy and step.decoder.multi_byte_codec for step in get_misdecodings(result.chain)):
        # Such a step turns any text into U+FFFD, so only the characters that it recovers are evidence.
        old_characters = set(text) - {REPLACEMENT_CHARACTER}
        new_text = "".join(character for character in result.text if character not in old_characters)
        return 2 * new_text.count(REPLACEMENT_CHARACTER) >= len(new_text)
    old_words = set(text.split())
    return is_mostly_lost(" ".join(word for word in result.text.split() if word not in old_words))


def _estimate_changed_words_error(text: str, result: SearchResult) -> float:
    """Estimate the probability that the words which `result` changes in `text` are not correct afterwards.

    In the whole text, the unchanged words can outweigh them.
    """
    old_words = set(text.split())
    new_words = " ".join(word for word in result.text.split() if word not in old_words)
    return estimate_unchanged_error(new_words, may_use_lexicon=True)


def _remove_repeated_evidence(sample: str) -> str:
    """Remove each word of `sample` that only repeats the evidence of earlier ones, as the forms of one stem do."""
    seen_evidence: set[str] = set()
    words = []
    for word in sample.split(" "):
        evidence = _EVIDENCE.findall(word)
        if not (evidence and seen_evidence.issuperset(evidence)):
            words.append(word)
        seen_evidence.update(evidence)
    return " ".join(words)


def _extract_excerpt(segment: str, word: str) -> str:
    """Return `word` with its context in `segment`. Cut at spaces, since a split sequence looks like lost bytes."""
    word_start = max(segment.find(word), 0)
    word_end = word_start + min(len(word), MAX_SEARCH_LENGTH)
    start, end = 0, len(segment)
    if word_start > _EXCERPT_CONTEXT_LENGTH:
        start = segment.find(" ", word_start - _EXCERPT_CONTEXT_LENGTH, word_start) + 1 or word_start
    if end > word_end + _EXCERPT_CONTEXT_LENGTH:
        end = segment.rfind(" ", word_end, word_end + _EXCERPT_CONTEXT_LENGTH)
    return segment[start : max(end, word_end)]
