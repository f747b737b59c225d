"""`ungarble` and `ungarble_column`: strings as a source for the driver. One short string needs only one search."""

from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import compress, filterfalse, islice
from operator import is_not
from typing import NamedTuple, TypeVar, cast

from ..guessing import validate_language
from ..lazy import compile_lazily
from ..limits import InputError, check_document_size
from .candidates import TransformationChain, describe_steps
from .confidence import is_mostly_lost
from .context import NO_CONTEXT, SearchContext
from .discovery import MAX_SEARCH_LENGTH
from .driver import MojibakeScan, TextSegment, WordContext, fix_until_stable, scan_text
from .results import Ungarbled, build_result, fix_short_text
from .text_transformations import ASCII_SIGNATURE
from .western_cells import fix_western_cells
from .word_filter import build_word_sample, sample_evenly

T = TypeVar("T")

_SEGMENTS_PER_CHUNK = 4096
_MAX_SAMPLED_SEGMENTS = 256
# Up to this many segments are each searched, whether or not the word filter selects them.
_MAX_UNFILTERED_SEGMENTS = 12
# About 200 characters of one line, extended to the end of a word; or a run of line breaks.
_SEGMENT = compile_lazily(r"[^\r\n]{1,200}+[^\0- ]{0,2000}+ ?|[\r\n]+")


class FixedStrings(NamedTuple):
    """The fixed `texts`, the `steps` that turned them into the input, and the lowest `confidence` of a fix."""

    texts: list[str]
    steps: tuple[str, ...]
    confidence: float


def ungarble(text: str, language: str | None = None) -> Ungarbled:
    """Fix the mojibake in `text`. `language` is a hint, such as "pl" or "zh-TW"."""
    if not isinstance(text, str):
        raise InputError(f"text must be a str, got {type(text).__name__}.")
    validate_language(language)
    if len(text) <= MAX_SEARCH_LENGTH:
        return fix_short_text(text, SearchContext(language) if language else NO_CONTEXT)
    check_document_size(len(text))
    (fixed_text,), steps, confidence = fix_strings([text], language, suspected=True)
    return build_result(fixed_text, steps, confidence)


def ungarble_column(values: Iterable[T], language: str | None = None) -> list[T]:
    """Return `values` with the mojibake in its strings fixed, where that is sure on the evidence of them all.

    Values that are not strings, and strings that do not change, are returned as they are. `language` is a hint.
    """
    if isinstance(values, str | bytes | bytearray) or not isinstance(values, Iterable):
        raise InputError(f"values must be an iterable of cells, such as a list, got {type(values).__name__}.")
    validate_language(language)
    values = list(values)
    cells: list[str] = list(dict.fromkeys([value for value in values if isinstance(value, str)]))
    check_document_size(max(map(len, cells), default=0))
    non_ascii_count = len(cells) - sum(map(str.isascii, cells))
    western_text_by_cell = fix_western_cells(cells, non_ascii_count, language)
    # The cells that were just fixed are no evidence that the others are correct.
    correct_ratio = 1 - len(western_text_by_cell) / max(non_ascii_count, 1)
    texts = list(map(western_text_by_cell.get, cells, cells))
    texts = fix_strings(texts, language, suspected=False, correct_ratio=correct_ratio).texts
    text_by_cell = cast(dict[T, T], dict(compress(zip(cells, texts, strict=True), map(is_not, cells, texts))))
    if not text_by_cell:
        return values
    return [text_by_cell.get(value, value) if isinstance(value, str) else value for value in values]


def fix_strings(texts: list[str], language: str | None, suspected: bool, correct_ratio: float = 1) -> FixedStrings:
    """Fix `texts` with their pooled evidence: where that is sure, and with `suspected` also where it is only likely.

    `correct_ratio` is the share of the text without symptoms that was never misdecoded.
    """
    texts = texts.copy()
    steps: list[str] = []
    confidence = 1.0

    def scan_texts() -> MojibakeScan | None:
        return scan_text(_StringSource(texts), SearchContext(language), correct_ratio)

    def apply_fixes(scan: MojibakeScan) -> bool:
        nonlocal confidence
        if not (suspected or scan.has_confident_chain):
            return False
        confidence_by_chain = _replace_segments(texts, scan, suspected)
        new_steps = [step for chain in confidence_by_chain for step in describe_steps(chain)]
        # A later pass reverses earlier steps. One chain may repeat a step, but several chains list a step only once.
        steps[:0] = new_steps if len(confidence_by_chain) == 1 else dict.fromkeys(new_steps)
        confidence = min((confidence, *confidence_by_chain.values()))
        return bool(confidence_by_chain)

    fix_until_stable(scan_texts(), apply_fixes, scan_texts)
    return FixedStrings(texts, tuple(steps), confidence)


def _replace_segments(texts: list[str], scan: MojibakeScan, suspected: bool) -> dict[TransformationChain, float]:
    """Apply the fixes of `scan` to `texts` in place, and return the lowest confidence for each chain."""
    confidence_by_chain: dict[TransformationChain, float] = {}
    segments = scan.iter_fixable_segments()
    segment, text_start = next(segments, None), 0
    for index, text in enumerate(texts):
        text_end = text_start + len(text)
        if segment and segment.start < text_end:
            output, offset = StringIO(), 0
            while segment and segment.start < text_end:
                fixed = scan.fix_segment(segment.text)
                if fixed and (suspected or (fixed.is_sure and not is_mostly_lost(fixed.text))):
                    output.write(text[offset : segment.start - text_start] + fixed.text)
                    offset = segment.end - text_start
                    confidence_by_chain[fixed.chain] = min(confidence_by_chain.get(fixed.chain, 1), fixed.confidence)
                segment = next(segments, None)
            if offset:
                texts[index] = output.getvalue() + text[offset:]
        text_start = text_end
    return confidence_by_chain


def _split_text(text: str) -> Iterable[str]:
    return (text,) if len(text) <= MAX_SEARCH_LENGTH else (match[0] for match in _SEGMENT.finditer(text))


def _may_contain_mojibake(text: str) -> bool:
    return not text.isascii() or bool(ASCII_SIGNATURE.search(text))


class _StringChunk:
    """The distinct `segments` as a `Chunk`. All of their text counts as prose."""

    def __init__(self, segments: list[str], is_only_chunk: bool) -> None:
        self._segments = segments
        text = " ".join(segments)
        distinct_words = dict.fromkeys(text.replace("\n", " ").replace("\t", " ").split(" "))
        self.words = list(filterfalse(str.isascii, distinct_words))
        if any(map(text.__contains__, "&\\=$")):
            self.words += filter(ASCII_SIGNATURE.search, filter(str.isascii, distinct_words))
        self.unfiltered_segments = segments if is_only_chunk and len(segments) <= _MAX_UNFILTERED_SEGMENTS else []

    def find_context(self, word: str) -> WordContext:
        return WordContext(next(segment for segment in self._segments if word in segment), is_prose=True)

    def build_sample(self, words: list[str]) -> str:
        return build_word_sample(words)


class _StringSource:
    """`texts` as a `TextSource`. Offsets are those in their concatenation, and no segment spans two of them."""

    def __init__(self, texts: list[str]) -> None:
        self._texts = tuple(texts)

    def __len__(self) -> int:
        return sum(map(len, self._texts))

    def iter_chunks(self) -> Iterator[_StringChunk]:
        is_short = len(self) <= _MAX_UNFILTERED_SEGMENTS * MAX_SEARCH_LENGTH
        return (_StringChunk(segments, is_short) for segments in self._iter_segment_batches())

    def iter_segments(self) -> Iterator[TextSegment]:
        offset = 0
        for text in self._iter_segment_texts():
            if _may_contain_mojibake(text):
                yield TextSegment(offset, offset + len(text), text)
            offset += len(text)

    def sample_segments(self) -> Sequence[str]:
        samples = (sample_evenly(segments, _MAX_SAMPLED_SEGMENTS) for segments in self._iter_segment_batches())
        return sample_evenly([segment for sample in samples for segment in sample], _MAX_SAMPLED_SEGMENTS)

    def _iter_segment_texts(self) -> Iterator[str]:
        if max(map(len, self._texts), default=0) <= MAX_SEARCH_LENGTH:
            return iter(self._texts)
        return (segment for text in self._texts for segment in _split_text(text))

    def _iter_segment_batches(self) -> Iterator[list[str]]:
        """Iterate over the distinct segments that may contain mojibake, in one list for each chunk."""
        segments = filter(_may_contain_mojibake, self._iter_segment_texts())
        while batch := list(dict.fromkeys(islice(segments, _SEGMENTS_PER_CHUNK))):
            yield batch
