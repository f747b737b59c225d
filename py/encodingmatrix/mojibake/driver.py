"""The one loop that finds and fixes mojibake of any length, in a string, a column or a document.

A `TextSource` divides its text in two ways: into large chunks, whose distinct words are filtered together, and into
short segments, which are fixed one at a time. The driver decides everything else.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from .anomalies import WESTERN_SIGNATURE
from .confidence import SURE_CONFIDENCE
from .context import SearchContext
from .discovery import MAX_SEARCH_LENGTH, ChainFinder
from .fixer import FixedSegment, SegmentFixer
from .word_filter import WordFilter, build_word_sample, count_symptoms, has_viable_candidate, sample_evenly

_MAX_PASSES = 6
_MAX_CACHED_SEGMENTS = 2000
# The model assumes suspect input. A document whose letter frequencies are merely unusual is far more often correct.
_GROUP_CORRECT_ODDS = 8
# The noise level rises by 1 for each segment whose symptoms remain, and falls for each that is fixed.
_MAX_NOISE_LEVEL = 250
_NOISE_DECREMENT_PER_FIX = 4
_NOISE_SKIP_LENGTH = 1 << 18
_NOISE_SAMPLE_SIZE = 8
# Symptoms per character. Random bytes have about 0.2 after their fixes.
_MIN_NOISE_SYMPTOM_DENSITY = 0.1


class TextSegment(NamedTuple):
    """A unit of fixing. `start` and `end` count characters in a string, and bytes in a document."""

    start: int
    end: int
    text: str


class WordContext(NamedTuple):
    """The text of a segment that contains a word. `is_prose` is false in code, where only valid UTF-8 is evidence."""

    text: str
    is_prose: bool


class Chunk(Protocol):
    """A unit of filtering."""

    @property
    def words(self) -> list[str]:
        """The distinct words that may contain mojibake."""

    @property
    def unfiltered_segments(self) -> Sequence[str]:
        """The segments to search even if the word filter selects none of their words."""

    def find_context(self, word: str) -> WordContext | None:
        """Find the best context in which to search `word`, one of `words`."""

    def build_sample(self, words: list[str]) -> str:
        """Build a short text that represents `words`, a subset of this chunk's, in one search."""


class TextSource(Protocol):
    """A text to scan for mojibake."""

    def __len__(self) -> int: ...

    def iter_chunks(self) -> Iterator[Chunk]:
        """Iterate over the chunks in order."""

    def iter_segments(self) -> Iterator[TextSegment]:
        """Yield, in order, at least the segments that may contain mojibake."""

    def sample_segments(self) -> Sequence[str]:
        """Return the texts of a few hundred such segments, from all parts of the text."""


class MojibakeScan:
    """The result of `scan_text`: the transformation chains in a text, and the segments that they change."""

    def __init__(self, source: TextSource, finder: ChainFinder) -> None:
        self._source = source
        self._finder = finder
        self._cached_segments: list[TextSegment] | None = None
        sample = source.sample_segments()
        fixer = SegmentFixer(finder, sample, len(source))
        self.has_global_chain = bool(fixer.global_chain)
        is_noise = finder.is_budget_exhausted and not self.has_global_chain and _is_mostly_noise(fixer, sample)
        self.fix_segment = lru_cache(maxsize=256)(partial(_fix_amid_noise, fixer) if is_noise else fixer.fix_segment)

    @property
    def is_budget_exhausted(self) -> bool:
        """Whether the text has more anomalous words than could be searched, as random bytes do."""
        return self._finder.is_budget_exhausted

    @property
    def has_confident_chain(self) -> bool:
        return max(self._finder.confidence_by_chain.values()) >= SURE_CONFIDENCE

    def iter_fixable_segments(self, max_segments: int | None = None) -> Iterator[TextSegment]:
        """Iterate over the segments that `fix_segment` changes, among the first `max_segments` or all.

        Most of the time goes to the other segments, so a complete result is cached if it is short.
        """
        if self._cached_segments is not None:
            yield from self._cached_segments
            return
        may_be_noise = self.is_budget_exhausted and not self.has_global_chain
        segments = self._iter_segments_outside_noise() if may_be_noise else self._source.iter_segments()
        fixable_segments: list[TextSegment] = []
        for segment in islice(segments, max_segments):
            if self.fix_segment(segment.text):
                if len(fixable_segments) <= _MAX_CACHED_SEGMENTS:
                    fixable_segments.append(segment)
                yield segment
        if max_segments is None and len(fixable_segments) <= _MAX_CACHED_SEGMENTS:
            self._cached_segments = fixable_segments

    def _iter_segments_outside_noise(self) -> Iterator[TextSegment]:
        """Yield the segments, but after many unfixable ones only those with WESTERN_SIGNATURE for some distance."""
        noise_level = noise_end = 0
        for segment in self._source.iter_segments():
            if segment.start < noise_end:
                if WESTERN_SIGNATURE.search(segment.text):
                    yield segment
                continue
            yield segment
            fixed = self.fix_segment(segment.text)
            if count_symptoms((fixed or segment).text):
                noise_level += 1
            elif fixed:
                noise_level = max(noise_level - _NOISE_DECREMENT_PER_FIX, 0)
            if noise_level > _MAX_NOISE_LEVEL:
                noise_level, noise_end = 0, segment.end + _NOISE_SKIP_LENGTH


def _is_mostly_noise(fixer: SegmentFixer, sample: Sequence[str]) -> bool:
    """Check whether `sample` is dense in symptoms even after its fixes."""
    segments = sample_evenly(list(sample), _NOISE_SAMPLE_SIZE)
    texts = [fixed.text if (fixed := fixer.fix_segment(segment)) else segment for segment in segments]
    return sum(map(count_symptoms, texts)) > _MIN_NOISE_SYMPTOM_DENSITY * sum(map(len, texts))


def _fix_amid_noise(fixer: SegmentFixer, segment: str) -> FixedSegment | None:
    """Return the fix of `segment` if it is sure and leaves no symptoms. Parts of noise are valid by coincidence."""
    fixed = fixer.fix_segment(segment)
    return fixed if fixed and fixed.is_sure and not count_symptoms(fixed.text) else None


def scan_text(source: TextSource, context: SearchContext, correct_ratio: float = 1) -> MojibakeScan | None:
    """Find the transformation chains in `source`, or return None if it has no mojibake.

    `correct_ratio` is the share of the text without symptoms that was never misdecoded.
    """
    finder = ChainFinder(len(source), context, correct_ratio)
    for chunk in source.iter_chunks():
        _examine_chunk(chunk, finder)
    return MojibakeScan(source, finder) if finder.confidence_by_chain else None


def _examine_chunk(chunk: Chunk, finder: ChainFinder) -> None:
    """Search the anomalous words of `chunk` together, then each unexplained one, then each suspicious script."""
    word_filter = WordFilter(finder.select_affordable_words(chunk.words))
    correct_count = max(len(chunk.words) - len(word_filter.anomalous_words), 0)
    if not finder.confidence_by_chain and not finder.is_budget_exhausted:
        words = word_filter.widespread_anomalous_words
        if len(words) > 1 and has_viable_candidate(build_word_sample(words)):
            finder.examine_sample(chunk.build_sample(words), correct_count)
    for word in finder.iter_unexplained_words(word_filter.anomalous_words):
        context = chunk.find_context(word)
        if context and (context.is_prose or has_viable_candidate(word, structure_only=True)):
            finder.examine_word(context.text, word, correct_count, "all" if context.is_prose else "structural")
    if not finder.is_budget_exhausted:
        for words in word_filter.iter_suspicious_groups():
            # The sample stands for all the words of its script, so the others are no evidence against it.
            finder.examine_sample(chunk.build_sample(words), _GROUP_CORRECT_ODDS if finder.context.is_document else 0)
    for segment in chunk.unfiltered_segments:
        if len(segment) <= MAX_SEARCH_LENGTH:
            finder.examine_sample(segment, max(correct_count - 1, 0))


class _BudgetedScan(Protocol):
    @property
    def is_budget_exhausted(self) -> bool: ...


ScanT = TypeVar("ScanT", bound=_BudgetedScan)


def fix_until_stable(
    scan: ScanT | None, apply_fixes: Callable[[ScanT], bool], scan_again: Callable[[], ScanT | None]
) -> None:
    """Fix a text in passes, starting from `scan`, since fixing one kind of mojibake can expose another.

    `apply_fixes` returns whether it changed the text, and `scan_again` scans the changed text.
    """
    for pass_number in range(1, _MAX_PASSES + 1):
        if not scan or not apply_fixes(scan) or scan.is_budget_exhausted or pass_number == _MAX_PASSES:
            return
        scan = scan_again()
