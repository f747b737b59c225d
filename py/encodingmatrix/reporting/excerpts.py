"""Generate minimized excerpts of a document that may produce the same report."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ..decoding import UTF_16, Encoding, iter_characters
from ..lazy import compile_lazily
from ..markup import RawToken, TokenIndex
from ..sniffing import PRESCAN_BYTES
from ..span import Span
from .report import Report

# With the longer prefix, a declaration beyond the prescan window stays beyond it.
_PREFIX_SIZES = (PRESCAN_BYTES + 16, 100)
# The number of text samples, and the bytes of context for each sample and each evidence span.
_SAMPLE_COUNTS_AND_MARGINS = ((6, 200), (4, 120), (2, 150), (3, 50), (1, 60), (0, 20))
_SUFFIX_BYTES = 20
_MAX_EVIDENCE_BYTES = 400
_HIGH_BYTE_OR_ESCAPE = compile_lazily(rb"[\x80-\xff\x1b]")
_HEAD_END = compile_lazily(rb"</head\s*>|<body[\s>]", re.IGNORECASE)


def generate_excerpts(data: bytes, report: Report) -> Iterator[bytes]:
    """Yield excerpts of `data`, longest first. Each has the evidence and some text; the caller verifies its report."""
    builder = _ExcerptBuilder(data, report.guesses[0].encoding)
    evidence = [*_iter_evidence_spans(report), *(Span(*match.span()) for match in islice(_HEAD_END.finditer(data), 2))]
    for sample_count, margin in _SAMPLE_COUNTS_AND_MARGINS:
        matches = (
            _HIGH_BYTE_OR_ESCAPE.search(data, len(data) * index // sample_count) for index in range(sample_count)
        )
        text_spans = [Span(match.start(), match.end() + margin) for match in matches if match]
        evidence_spans = [
            Span(start - margin // 2, min(end, start + _MAX_EVIDENCE_BYTES) + margin // 2) for start, end in evidence
        ]
        for prefix_size in _PREFIX_SIZES:
            yield builder.build_excerpt(
                [Span(0, prefix_size), *evidence_spans, *text_spans, Span(len(data) - _SUFFIX_BYTES, len(data))]
            )
    for size in 4000, 2000, 1000:
        yield data[: builder.find_character_start(size)]


def _iter_evidence_spans(report: Report) -> Iterator[Span]:
    first_span_by_code = {finding.code: finding.span for finding in reversed(report.findings) if finding.span}
    yield from first_span_by_code.values()
    if report.verdict.span:
        yield report.verdict.span
    yield from (difference.cause for difference in report.matrix.differences if not difference.honest)
    yield from (column.span for column in report.matrix.columns[:1])


class _ExcerptBuilder:
    """Extracts spans at character boundaries, so that markup, text, comments and scripts keep their token kinds."""

    def __init__(self, data: bytes, encoding: Encoding) -> None:
        self._data, self._encoding = data, encoding
        self._token_index = None if encoding in UTF_16 else TokenIndex(data)

    def build_excerpt(self, spans: Iterable[Span]) -> bytes:
        """Concatenate `spans`, which may overlap or exceed the data, with the markup that they need."""
        size = len(self._data)
        clamped_spans = (Span(max(start, 0), min(end, size)) for start, end in spans)
        segments, offset = [], 0
        for start, end in sorted(
            part for span in clamped_spans if span.start < span.end for part in self._expand_span(span)
        ):
            segments.append(self._data[max(start, offset) : end])
            offset = max(offset, end)
        return b"".join(segments)

    def find_character_start(self, offset: int) -> int:
        if offset >= len(self._data):
            return len(self._data)
        return next((char.start for char in iter_characters(self._data, self._encoding, offset, offset + 1)), offset)

    def _expand_span(self, span: Span) -> Iterator[Span]:
        yield Span(self.find_character_start(span.start), self.find_character_start(span.end))
        if self._token_index:
            for offset in span.start, span.end - 1:
                yield from self._iter_delimiter_spans(self._token_index, self._token_index.get_raw_token_at(offset))

    def _iter_delimiter_spans(self, token_index: TokenIndex, token: RawToken) -> Iterator[Span]:
        """Iterate over the spans that must accompany any part of `token` for it to be tokenized the same way."""
        if token.kind == "text" and token.parent:
            yield Span(token_index.get_raw_token_at(token.start - 1).start, token.start)
            if token.end < len(self._data):
                yield Span(token.end, token_index.get_raw_token_at(token.end).end)
        elif token.kind == "comment":
            yield from (Span(token.start, token.start + len("<!--")), Span(token.end - len("-->"), token.end))
        elif token.kind != "text":
            yield Span(token.start, token.end)
            # A script or a title that is opened must be closed.
            if token.end < len(self._data) and (next_token := token_index.get_raw_token_at(token.end)).parent:
                yield from self._iter_delimiter_spans(token_index, next_token)
            elif token.start and (previous_token := token_index.get_raw_token_at(token.start - 1)).parent:
                yield from self._iter_delimiter_spans(token_index, previous_token)
