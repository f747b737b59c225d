"""Mojibake in a document: classifies each fix from the driver by its syntax context, and keeps it valid there."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from ..file_types.declared_language import find_declared_language
from ..file_types.registry import FileType
from ..file_types.syntax_context import SyntaxContext, SyntaxContextIndex
from ..lazy import compile_lazily
from .candidates import TransformationChain, get_misdecodings, has_structural_evidence
from .context import SearchContext
from .driver import MojibakeScan, TextSegment, scan_text
from .examples import ExampleDetector, find_changed_words
from .fixer import FixedSegment
from .segments import PROSE_CONTEXTS, DocumentSource
from .syntax import DocumentSyntax

# A repair applies a "sure" fix by default, and a "suspected" one on request. A "left" one is only reported: other text
# may refer to it, as to a URL or a JSON key, or it is in a script or would change the syntax.
Applicability = Literal["sure", "suspected", "left"]

# Limits on `sampled_occurrences`: how many it stores and inspects of each applicability, and how much noise it reads.
_MAX_STORED_OCCURRENCES = 200
_MAX_INSPECTED_OCCURRENCES = 2000
_MAX_NOISE_SEGMENTS = 500
# With this many distinct fixed words and no correct non-ASCII text, the mojibake is document-wide, not an example.
_MIN_DOCUMENT_WIDE_WORDS = 3
_MIN_DOCUMENT_WIDE_WORDS_ABOUT_ENCODINGS = 10
_UNSPACED_WORD_LENGTH = 16
_ATTRIBUTE_LOOKBEHIND_BYTES = 16

_NON_ASCII_OR_ESCAPE = compile_lazily(r"[^\0-\x7f]|&#?\w+;&|\\u|\$[B@]")
_UNQUOTED_RUN = compile_lazily(r"""[^"'=]+""")
# Other pages and scripts refer to the values of these attributes, as they do to URLs.
_IDENTIFIER_ATTRIBUTE = compile_lazily(rb"""\s(?:id|name|for|class)\s*=\s*["']?\Z""", re.IGNORECASE)
_URL = compile_lazily(r"(?:(?<!\w)\w{2,8}+://|\]\(|\]: |\burl[=(]|\bwww\.)[^ ]*+", re.IGNORECASE)
_URL_OR_INLINE_CODE = compile_lazily(rf"{_URL.pattern}|(?<![^ (])`++[^`]++`", re.IGNORECASE)
_CODE_FENCE = compile_lazily(rb"^ {0,8}(?:```|~~~(?!~))", re.MULTILINE)
_PATH_OR_FRAGMENT = compile_lazily(r"/|^#|\.\w{2,5}(?:$|[?#)])")


class MojibakeOccurrence(NamedTuple):
    """A `segment` of a document that becomes `fixed_text` when `chain` is reversed."""

    segment: TextSegment
    fixed_text: str
    chain: TransformationChain
    applicability: Applicability

    def get_secondary_encoding(self, actual_encoding: str) -> str | None:
        """Return this segment's encoding, if its only misdecoding is that of the document as `actual_encoding`.

        The document then has mixed encodings, rather than mojibake that was saved into it.
        """
        misdecodings = get_misdecodings(self.chain) if len(self.chain) == 1 else []
        if misdecodings and misdecodings[0].decoder.name == actual_encoding:
            return misdecodings[0].source_encoding
        return None


class DocumentMojibake:
    """The occurrences of mojibake that `scan` found in `source`."""

    def __init__(self, source: DocumentSource, scan: MojibakeScan) -> None:
        self._source = source
        self._scan = scan
        self._examples = ExampleDetector(source.data)
        self._syntax = DocumentSyntax(source.data, source.file_type)

    @property
    def is_budget_exhausted(self) -> bool:
        return self._scan.is_budget_exhausted

    @property
    def has_confident_chain(self) -> bool:
        return self._scan.has_confident_chain

    @cached_property
    def is_document_wide(self) -> bool:
        """Whether one chain was applied to the entire document. Only then are its code and examples fixed too."""
        if not self._scan.has_global_chain:
            return False
        fixed_words: set[str] = set()
        min_word_count = _MIN_DOCUMENT_WIDE_WORDS
        for segment, context, fixed in (
            fix for sample in self._source.sampled_segments for fix in self._iter_fixes(sample)
        ):
            if context == "example" or self._examples.is_listed_with_correct_form(segment, fixed.text):
                continue
            if context in PROSE_CONTEXTS and not self._may_be_example(segment, context, fixed):
                return True
            if fixed.is_sure:
                fixed_words.update(word for _, word in find_changed_words(segment.text, fixed.text) if len(word) > 1)
                if self._examples.is_about_encodings(segment):
                    min_word_count = _MIN_DOCUMENT_WIDE_WORDS_ABOUT_ENCODINGS
        # Chinese and Japanese have no spaces, so a long run counts as several words.
        return sum(1 + len(word) // _UNSPACED_WORD_LENGTH for word in fixed_words) >= min_word_count

    @cached_property
    def sampled_occurrences(self) -> list[MojibakeOccurrence]:
        """The first occurrences of each applicability. The search for sure ones continues past many examples."""
        occurrences: list[MojibakeOccurrence] = []
        counts = dict.fromkeys(get_args(Applicability), 0)
        for occurrence in self.iter_occurrences(max_segments=_MAX_NOISE_SEGMENTS if self.is_budget_exhausted else None):
            counts[occurrence.applicability] += 1
            count = counts[occurrence.applicability]
            if count <= _MAX_STORED_OCCURRENCES:
                occurrences.append(occurrence)
            if counts["sure"] >= _MAX_STORED_OCCURRENCES or count >= _MAX_INSPECTED_OCCURRENCES:
                break
        return occurrences

    def find_first_occurrence(self, applicability: Applicability) -> MojibakeOccurrence | None:
        occurrences = self.sampled_occurrences
        return next((occurrence for occurrence in occurrences if occurrence.applicability == applicability), None)

    @property
    def first_confident_chain(self) -> TransformationChain:
        """The chain of the first sure occurrence, or an empty chain if there is none."""
        return occurrence.chain if (occurrence := self.find_first_occurrence("sure")) else ()

    def iter_occurrences(
        self, keep_urls: bool = False, max_segments: int | None = None
    ) -> Iterator[MojibakeOccurrence]:
        """Iterate over the occurrences in the first `max_segments` segments, or in all.

        With `keep_urls`, those in URLs and paths are "left" even if the mojibake is document-wide.
        """
        keep_urls = keep_urls or not self.is_document_wide
        for fixable_segment in self._scan.iter_fixable_segments(max_segments):
            for segment, context, fixed in self._iter_fixes(fixable_segment, keep_urls):
                if applicability := self._classify_fix(segment, context, fixed, keep_urls):
                    fixed_text = self._syntax.restore_end_tag(segment, fixed)
                    yield MojibakeOccurrence(segment, fixed_text, fixed.chain, applicability)

    def _classify_fix(
        self, segment: TextSegment, context: SyntaxContext, fixed: FixedSegment, keep_urls: bool
    ) -> Applicability | None:
        """Determine the applicability of `fixed`, or return None if it is not worth a report."""
        is_prose = context in PROSE_CONTEXTS
        # Outside prose the language model is no evidence.
        if not (is_prose or self.is_document_wide or (fixed.is_sure and has_structural_evidence(fixed.chain))):
            return None
        is_path = context == "url" or (not is_prose and _PATH_OR_FRAGMENT.search(segment.text))
        # A script may need the mojibake, as in a table that fixes it.
        is_program_data = not (is_prose or context == "example" or self.is_document_wide)
        if (keep_urls and is_path) or is_program_data or self._syntax.is_in_json_key(segment.start):
            return "left"
        if self._syntax.adds_syntax(segment, fixed.text, context):
            # A file that was read as UTF-16 has lost all of its syntax, so there is none to break.
            return "suspected" if self._source.is_one_run else "left"
        may_be_intended = not self.is_document_wide and (not is_prose or self._may_be_example(segment, context, fixed))
        return "sure" if fixed.is_sure and not may_be_intended else "suspected"

    def _may_be_example(self, segment: TextSegment, context: SyntaxContext, fixed: FixedSegment) -> bool:
        return context == "quotation" or self._examples.may_be_example(segment, fixed.text)

    def _iter_fixes(
        self, segment: TextSegment, separate_urls: bool = True
    ) -> Iterator[tuple[TextSegment, SyntaxContext, FixedSegment]]:
        """Iterate over each part of `segment` that has a fix, with its syntax context and that fix."""
        if not (fixed := self._scan.fix_segment(segment.text)):
            return
        # If every context is fixed alike, a split is needed only so that no quote is consumed or added.
        needs_split = separate_urls or any(quote in segment.text or quote in fixed.text for quote in "'\"")
        parts: Iterable[tuple[TextSegment, SyntaxContext]] = (
            self._split_by_context(segment) if needs_split else [(segment, "prose")]
        )
        for part, context in parts:
            for value, fixed in self._iter_value_fixes(part):
                if (text := self._syntax.serialize_fix(value, fixed)) != value.text:
                    yield value, context, fixed._replace(text=text)

    def _iter_value_fixes(self, segment: TextSegment) -> Iterator[tuple[TextSegment, FixedSegment]]:
        """Generate `segment` with its fix or, if that would change a delimiter, each value between the delimiters."""
        if not (fixed := self._scan.fix_segment(segment.text)):
            return
        if self._syntax.keeps_delimiters(segment.text, fixed.text):
            yield segment, fixed
            return
        for value in _split_segment(segment, self._syntax.find_delimiters(segment.text))[::2]:
            if fixed := self._scan.fix_segment(value.text):
                yield value, fixed

    def _split_by_context(self, segment: TextSegment) -> Iterator[tuple[TextSegment, SyntaxContext]]:
        """Split text at its URLs and inline code, and a tag or script at its quotes. Omit parts in plain ASCII."""
        context = self._get_context(segment)
        is_text = context in ("prose", "quotation", "example", "comment")
        matches = (_URL_OR_INLINE_CODE if is_text else _UNQUOTED_RUN).finditer(segment.text)
        for index, part in enumerate(_split_segment(segment, (match.span() for match in matches))):
            if not _NON_ASCII_OR_ESCAPE.search(part.text):
                continue
            if not is_text:
                yield part, "url" if self._is_url_or_identifier(part) else self._get_context(part)
            elif index % 2:
                yield part, "example" if part.text.startswith("`") else "url"
            else:
                yield part, context

    def _is_url_or_identifier(self, segment: TextSegment) -> bool:
        prefix = self._source.data[max(segment.start - _ATTRIBUTE_LOOKBEHIND_BYTES, 0) : segment.start]
        return bool(_URL.search(segment.text) or _IDENTIFIER_ATTRIBUTE.search(prefix))

    @cached_property
    def _code_fence_offsets(self) -> list[int]:
        """The start and end offsets of the closed Markdown code blocks, alternating."""
        if self._source.file_type.name != "text":
            return []
        offsets = [match.start() for match in _CODE_FENCE.finditer(self._source.data)]
        return offsets[: len(offsets) // 2 * 2]

    def _get_context(self, segment: TextSegment) -> SyntaxContext:
        """Get the syntax context of the first non-ASCII character or escape in `segment`."""
        if bisect_right(self._code_fence_offsets, segment.start) % 2:
            return "example"
        match = _NON_ASCII_OR_ESCAPE.search(segment.text)
        return self._source.syntax_contexts.get_context_at(segment.start + (match.start() if match else 0))


def _split_segment(segment: TextSegment, spans: Iterable[tuple[int, int]]) -> list[TextSegment]:
    """Split `segment` at both ends of each of `spans`, which become the parts with an odd index."""
    parts, offset = [], segment.start
    for start, end in pairwise((0, *(boundary for span in spans for boundary in span), len(segment.text))):
        text = segment.text[start:end]
        parts.append(TextSegment(offset, offset := offset + len(text.encode()), text))
    return parts


def find_document_mojibake(
    data: bytes, syntax_contexts: SyntaxContextIndex, file_type: FileType, language: str | None = None
) -> DocumentMojibake | None:
    """Find the mojibake in the UTF-8 document `data`, or return None. `language` defaults to its `lang` attribute."""
    source = DocumentSource(data, syntax_contexts, file_type)
    scan = scan_text(source, SearchContext(language or find_declared_language(data), is_document=True))
    return DocumentMojibake(source, scan) if scan else None
