"""Select and render the sample text that contrasts the browsers' decoding with the correct one."""

import html
from collections.abc import Iterator, Sequence
from itertools import chain, islice, tee

from ..analysis import Analysis
from ..decoding import ASCII_COMPATIBLE, REPLACEMENT_CHARACTER, Encoding, decode_span, iter_characters
from ..decoding.codec import Codec
from ..decoding.differing_words import find_first_difference, iter_differing_words, pick_differing_words
from ..lazy import compile_lazily
from ..span import Span
from .styled_text import StyledText, TextRun, decode_styled_text, escape_control_characters

_SAMPLE_BOUNDARY = compile_lazily(rb'[<>"\n\r]')
_CHARACTER_REFERENCE = compile_lazily(rb"&#?\w++;?")
_MAX_WORDS_PER_ENCODING = 1000
_LEADING_CONTEXT_BYTES = 14
_MAX_SAMPLE_BYTES = 64
_MAX_REFERENCE_BYTES = 33


def find_discriminating_span(analysis: Analysis, correct: Encoding, encodings: Sequence[Encoding]) -> Span | None:
    """Find the sample that best distinguishes `correct` and the incorrect `encodings`, preferring visible text."""
    data, columns = analysis.raw.data, analysis.matrix.columns
    incorrect = [encoding for encoding in dict.fromkeys(encodings) if not analysis.is_correct_encoding(encoding)]
    default_span = columns[0].span if columns else None
    if not incorrect or not all(encoding in ASCII_COMPATIBLE for encoding in (correct, *incorrect)):
        return default_span

    def decode_sample(span: Span) -> list[str]:
        # A narrow screen shows only the start of a sample. Only in the default one can the difference come later.
        if span is default_span:
            span = Span(span.start, min(span.end, span.start + _LEADING_CONTEXT_BYTES + 1))
        return [decode_span(data, encoding, span) for encoding in (correct, *incorrect)]

    samples = chain.from_iterable(_iter_samples(data, correct, encoding) for encoding in incorrect)
    first_pass, second_pass = tee(chain([default_span] if default_span else [], samples))
    visible_first = chain(
        (span for span in first_pass if _is_visible(analysis, span)),
        (span for span in second_pass if not _is_visible(analysis, span)),
    )
    return next(iter(pick_differing_words(visible_first, decode_sample)), default_span)


def _iter_samples(data: bytes, correct: Encoding, incorrect: Encoding) -> Iterator[Span]:
    """Iterate over each word that `incorrect` misdecodes with its context, unless the previous sample contains it."""
    previous_end = 0
    for word in islice(iter_differing_words(data, Codec(correct), Codec(incorrect)), _MAX_WORDS_PER_ENCODING):
        if word.start >= previous_end and (offset := find_first_difference(data, correct, incorrect, word)) is not None:
            sample = find_words_around(data, offset)
            previous_end = sample.end
            yield sample


def _is_visible(analysis: Analysis, span: Span) -> bool:
    if analysis.file_type.syntax == "text":
        return True
    token = analysis.raw.token_index.get_raw_token_at(span.start)
    return token.kind == "text" and token.parent in ("", "title")


def find_words_around(data: bytes, offset: int) -> Span:
    """Find the span of a few words that starts shortly before `offset` and stays within its line and token."""
    start = max(offset - _LEADING_CONTEXT_BYTES, 0)
    if boundaries := list(_SAMPLE_BOUNDARY.finditer(data, start, offset)):
        start = boundaries[-1].end()
    elif start and (space_offset := data.find(b" ", start, offset)) >= 0:
        start = space_offset + 1
    start = offset - len(data[start:offset].lstrip())
    end = min(start + _MAX_SAMPLE_BYTES, len(data))
    if boundary := _SAMPLE_BOUNDARY.search(data, offset + 1, end):
        end = boundary.start()
    elif end < len(data) and (space_offset := data.rfind(b" ", start + _MAX_SAMPLE_BYTES // 2, end)) >= 0:
        end = space_offset
    return Span(start, offset + len(data[offset:end].rstrip()))


def render_sample(analysis: Analysis, encoding: Encoding, correct: Encoding, span: Span, lang: str) -> StyledText:
    """Decode `span` with `encoding` as a browser displays it, and mark the differences from `correct`.

    Unlike in the matrix grid, character references are resolved and an invalid byte becomes U+FFFD.
    """
    data, has_references = analysis.raw.data, analysis.file_type.syntax != "text"
    if has_references:
        span = _expand_to_complete_references(data, span)
    sample = decode_styled_text(data, encoding, span, lang, iter_characters(data, correct, *span))
    replacement_run: TextRun = {"text": REPLACEMENT_CHARACTER, "mark": "differs"}
    for run in sample["runs"]:
        if run.get("mark") == "error":
            run.update(replacement_run)
        elif has_references and not run.get("mark"):
            run["text"] = escape_control_characters(html.unescape(run["text"]))
    return sample


def _expand_to_complete_references(data: bytes, span: Span) -> Span:
    """Return `span`, widened so that it splits no character reference."""
    start, end = span
    for match in _CHARACTER_REFERENCE.finditer(data, max(start - _MAX_REFERENCE_BYTES, 0), end + _MAX_REFERENCE_BYTES):
        if match.start() < span.end and match.end() > span.start:
            start, end = min(start, match.start()), max(end, match.end())
    return Span(start, end)


def to_plain_string(text: StyledText | None) -> str:
    """Get the characters of `text` without their marks."""
    return "".join(run["text"] for run in text["runs"]) if text else ""
