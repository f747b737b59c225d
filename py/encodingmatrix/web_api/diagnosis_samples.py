"""Select the few words that the diagnosis shows in each encoding, and after the repair."""

import html
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..analysis import Analysis
from ..decoding import Encoding
from ..differential import matrix
from ..fixes import Repair
from ..reporting.browser_results import BrowserResults
from ..reporting.report import Report
from ..rules import RULES, Finding
from ..rules.messages import find_first_mismatch
from ..span import Span
from .contrast import find_discriminating_span, find_words_around, render_sample, to_plain_string
from .grid import get_decoding_language_tag, get_selected_encoding
from .repairs import MAX_EAGER_REPAIR_BYTES
from .styled_text import StyledText, build_styled_text, decode_styled_text

_CHARACTERS_BEFORE_MISMATCH = 16
_CHARACTERS_AFTER_MISMATCH = 80


class _RepairSample(NamedTuple):
    span: Span
    before: StyledText
    after: StyledText


def exclude_notes(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity != "note"]


def find_text_defect(report: Report) -> Finding | None:
    """Find the first error or warning that no choice of encoding fixes."""
    return next((finding for finding in exclude_notes(report.findings) if RULES[finding.code].qualifier), None)


def get_suspected_encoding(analysis: Analysis) -> Encoding | None:
    suspected = analysis.detection.suspected
    return suspected.codec.web_encoding if suspected and not suspected.mixed_encoding else None


def select_samples(
    results: BrowserResults, get_repair: Callable[[], Repair]
) -> tuple[Callable[[Encoding], StyledText | None], StyledText | None]:
    """Select a function that decodes a few representative words in any encoding, and their correct text."""
    analysis, report = results.analysis, results.report
    correct_encoding, defect = get_selected_encoding(report), find_text_defect(report)
    browser_encodings = [report.verdict.encoding, *(choice.encoding for choice in results.choices)]
    span = find_discriminating_span(analysis, correct_encoding, browser_encodings)
    before = after = None
    if defect:
        # Otherwise no browser can decode the words at the defect's offset, and the sample comes from the output.
        is_web_compatible = analysis.detection.codec.web_encoding and analysis.detection.codec.is_ascii_compatible
        if defect.span and is_web_compatible:
            span = find_words_around(analysis.raw.data, defect.span.start)
        if report.size <= MAX_EAGER_REPAIR_BYTES:
            repair = get_repair()
            if is_web_compatible:
                span, before, after = _sample_repair(analysis, repair, defect) or (span, None, None)
            elif columns := matrix(repair.data).columns:
                after = decode_styled_text(repair.data, Encoding.UTF_8, columns[0].span)
    elif suspected_encoding := get_suspected_encoding(analysis):
        correct_encoding = suspected_encoding
        span = _find_words_at_finding(analysis, report, "suspected-encoding") or span
    elif mojibake_sample := sample_suspected_mojibake(analysis, report):
        span, before, after = mojibake_sample

    def decode_sample(encoding: Encoding) -> StyledText | None:
        # A lossy capture stores decoded text, so no other encoding applies to it.
        encoding = correct_encoding if analysis.document.fidelity == "lossy" else encoding
        if before and analysis.is_correct_encoding(encoding):
            return before
        if not span:
            return None
        return render_sample(analysis, encoding, correct_encoding, span, get_decoding_language_tag(report, encoding))

    if not defect:
        return decode_sample, after or decode_sample(correct_encoding)
    is_unchanged = to_plain_string(after) == to_plain_string(decode_sample(report.verdict.encoding))
    return decode_sample, None if is_unchanged else after


def _find_words_at_finding(analysis: Analysis, report: Report, code: str) -> Span | None:
    spans = (finding.span for finding in report.findings if finding.code == code and finding.span)
    return next((find_words_around(analysis.raw.data, span.start) for span in spans), None)


def sample_suspected_mojibake(analysis: Analysis, report: Report) -> _RepairSample | None:
    """Return the first suspected mojibake with its fix, without the cost of building the whole repair."""
    mojibake = analysis.defects.mojibake
    span = _find_words_at_finding(analysis, report, "suspected-garbling")
    if not (mojibake and span and (occurrence := mojibake.find_first_occurrence("suspected"))):
        return None
    before, after = occurrence.segment.text, occurrence.fixed_text
    mismatch_index = find_first_mismatch(before, after)
    window = slice(max(mismatch_index - _CHARACTERS_BEFORE_MISMATCH, 0), mismatch_index + _CHARACTERS_AFTER_MISMATCH)
    return _RepairSample(span, build_styled_text(before[window]), build_styled_text(after[window]))


def _sample_repair(analysis: Analysis, repair: Repair, defect: Finding) -> _RepairSample | None:
    """Return the first text change of `repair` at or after `defect`."""
    unescape = str if analysis.file_type.syntax == "text" else html.unescape
    for change in repair.changes:
        before, after = unescape(change.before), unescape(change.after)
        # Other changes to ASCII rewrite a declaration, which is not representative of the text.
        is_text_change = before != after and (change.span == defect.span or not before.isascii())
        if is_text_change and change.span and change.span.end > (defect.span.start if defect.span else 0):
            span = find_words_around(analysis.raw.data, change.span.start)
            return _RepairSample(span, build_styled_text(before), build_styled_text(after))
    return None
