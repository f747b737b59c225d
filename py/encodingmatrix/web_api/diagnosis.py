"""The view model of the diagnosis at the top of the report."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from ..analysis import Analysis
from ..decoding import Encoding
from ..detection import DetectionResult
from ..fixes import Repair
from ..guessing import language_name
from ..reporting.browser_results import BrowserResults
from ..reporting.report import Report
from ..rules import RULES, Finding
from ..rules.undeclared import format_browser_name, join_with_and
from .browsers import BrowserView, build_browser_view
from .contrast import to_plain_string
from .diagnosis_samples import (
    exclude_notes,
    find_text_defect,
    get_suspected_encoding,
    sample_suspected_mojibake,
    select_samples,
)
from .findings import (
    CODES_FIXED_BY_ALTERNATIVES,
    AlternativeView,
    FindingView,
    build_alternative_views,
    build_finding_view,
)
from .grid import format_probability, get_selected_encoding
from .styled_text import StyledText, Tone, format_message

_CAPTION_BY_SOURCE = {
    "bom": "Because of the byte order mark.",
    "header": "Because the Content-Type header says so.",
    "meta": "Because a meta tag says so.",
    "xml": "Because the XML declaration says so.",
    "content": "A prediction: nothing is declared, so each browser guesses from the text.",
    "tld": "Nothing is declared, so the top-level domain decides.",
    "locale": "Nothing is declared, so the browser’s language decides.",
    "default": "Nothing is declared, so the default applies.",
    "directive": "Because a directive in the file says so.",
    "loader": "Because the page that loads it does.",
    "kind": "It names no encoding. Without a charset in its header, a browser may show it garbled.",
}
_GARBLED_TITLE = "Visitors see garbled text"
BROWSER_DEPENDENT_TITLE = "It depends on the browser"
_SUSPECTED_APPLIED_TITLE = "The suspected repair is applied"
_IRRELEVANT_HEADER_NOTE = "The server’s header is unknown, but cannot override the byte order mark."
_UNKNOWN_HEADER_NOTE = "The server’s header is unknown, and a wrong one would override the file: enter it below."


class EncodingPanel(TypedDict):
    title: str
    encoding: str
    qualifier: str
    caption: str
    sample: StyledText | None


class DiagnosisView(TypedDict):
    tone: Tone
    title: str
    headline: str
    browser: EncodingPanel
    browsers: list[BrowserView]
    """Empty if all browsers agree."""
    previewTitle: str
    """The title of the preview in the encoding of `browser`."""
    isCustomPolicy: bool
    """Whether `browser` shows the result of a policy other than "browser"."""
    awaitsDetectors: bool
    actual: EncodingPanel
    selectedEncoding: Encoding
    """The web encoding that represents `actual`."""
    isOverridden: bool
    needsRepair: bool
    """Whether the correct text is that of the repair, because no choice of encoding gives it."""
    keepAlternative: AlternativeView | None
    convertAlternative: AlternativeView | None
    """The alternative that uses the download."""
    findings: list[FindingView]
    omittedCount: int


def summarize_findings(findings: Sequence[Finding]) -> tuple[Tone, str]:
    """Return a tone and a short title for `findings`, which are sorted by severity."""
    problems = exclude_notes(findings)
    if not problems:
        return "ok", "Nothing is wrong"
    tone = problems[0].severity
    if any(problem.severity == "error" and RULES[problem.code].effect == "garbles" for problem in problems):
        return tone, _GARBLED_TITLE
    # A warning that is only a risk supplies the title only if there is no other problem.
    significant = (
        problem for problem in problems if problem.severity == "error" or RULES[problem.code].effect != "risks"
    )
    code = next(significant, problems[0]).code
    return tone, BROWSER_DEPENDENT_TITLE if code == "undeclared" else RULES[code].title


def build_diagnosis_view(
    results: BrowserResults, get_repair: Callable[[], Repair], *, awaits_detectors: bool, applies_suspected: bool
) -> DiagnosisView:
    """Build the diagnosis. `get_repair` is called only if a sample needs the repair."""
    analysis, report = results.analysis, results.report
    tone, title = _summarize_browser_results(results)
    defect = find_text_defect(report)
    is_garbled_everywhere = bool(defect and defect.severity == "error")
    decode_sample, correct_sample = select_samples(results, get_repair)
    alternative_by_uses_repair = build_alternative_views(results.alternatives)
    headline = _format_headline(results, tone, title, has_choice=len(alternative_by_uses_repair) > 1)
    if applies_suspected:
        tone, title, headline = _summarize_suspected_repair(results, (tone, title, headline), correct_sample)
    return {
        "tone": tone,
        "title": "This text is garbled" if title == _GARBLED_TITLE and _is_bare_text(analysis) else title,
        "headline": format_message(headline),
        "browser": _build_browser_panel(analysis, report, decode_sample(report.verdict.encoding)),
        "browsers": [
            build_browser_view(
                choice,
                decode_sample(choice.encoding),
                is_garbled=is_garbled_everywhere or choice in results.misdecoding_choices,
                awaits_detectors=awaits_detectors,
            )
            for choice in results.choices
        ],
        "previewTitle": _get_preview_title(analysis),
        "isCustomPolicy": report.verdict.policy != "browser",
        "awaitsDetectors": awaits_detectors,
        "actual": _build_actual_panel(analysis, report, correct_sample, applies_suspected=applies_suspected),
        "selectedEncoding": get_selected_encoding(report),
        "isOverridden": report.chosen is not None,
        "needsRepair": bool(defect) or applies_suspected,
        "keepAlternative": alternative_by_uses_repair.get(False),
        "convertAlternative": alternative_by_uses_repair.get(True),
        "findings": [
            build_finding_view(
                report, finding, has_alternatives=bool(alternative_by_uses_repair), applies_suspected=applies_suspected
            )
            for finding in report.findings
        ],
        "omittedCount": report.findings_left_out,
    }


def _summarize_browser_results(results: BrowserResults) -> tuple[Tone, str]:
    """Return the result of `summarize_findings`, refined by the results of the browsers' own detectors."""
    tone, title = summarize_findings(results.report.findings)
    neutral_title = RULES["undeclared"].title if results.is_unanimous else BROWSER_DEPENDENT_TITLE
    title = neutral_title if title == BROWSER_DEPENDENT_TITLE else title
    if not results.choices or any(choice.predicted for choice in results.choices) or find_text_defect(results.report):
        return tone, title
    affected_browsers = [choice.browser for choice in results.misdecoding_choices]
    if not affected_browsers:
        return tone, neutral_title if title == _GARBLED_TITLE else title
    # WebKit alone is only a warning: it uses the locale's default, so the page's own audience sees the correct text.
    tone = "warning" if affected_browsers == ["WebKit"] and tone != "error" else "error"
    if len(affected_browsers) == len(results.choices):
        return tone, _GARBLED_TITLE
    return tone, f"{_GARBLED_TITLE} in {join_with_and(map(format_browser_name, affected_browsers))}"


def _format_headline(results: BrowserResults, tone: Tone, title: str, *, has_choice: bool) -> str:
    """Build the text below `title`. `has_choice` means that two alternative fixes are displayed."""
    headline, analysis = results.headline, results.analysis
    if has_choice and results.report.findings[0].code in CODES_FIXED_BY_ALTERNATIVES:
        headline = headline._replace(fix="Use one of the two fixes below, not both.")
    if tone != "ok" or not _lacks_response_headers(analysis):
        return headline.format_text(title)
    header_note = _IRRELEVANT_HEADER_NOTE if analysis.verdict.source == "bom" else _UNKNOWN_HEADER_NOTE
    return f"{headline.format_text(title)} {header_note}"


def _summarize_suspected_repair(
    results: BrowserResults, summary: tuple[Tone, str, str], repaired_sample: StyledText | None
) -> tuple[Tone, str, str]:
    """Return the tone, title and headline with the suspected repair applied. `summary` has them without it."""
    example = f": “{to_plain_string(repaired_sample)}”" if repaired_sample else ""
    statement = f"The download and the preview now have the repaired text{example}."
    if RULES[results.report.findings[0].code].requires_suspected:
        return "note", _SUSPECTED_APPLIED_TITLE, statement
    tone, title, headline = summary
    return tone, title, f"{headline} {statement}"


def _lacks_response_headers(analysis: Analysis) -> bool:
    """Check whether the document came without the response that served it, and no header has been entered."""
    document = analysis.document
    is_from_disk = (analysis.context.url or "").startswith("file:")
    return not (analysis.has_header or document.url or "http" in document.containers or is_from_disk)


def _is_bare_text(analysis: Analysis) -> bool:
    """Check whether the document is decoded text without a header, as opposed to a lossy capture, which has one."""
    return analysis.document.already_decoded and analysis.document.fidelity != "lossy"


def _get_preview_title(analysis: Analysis) -> str:
    if _is_bare_text(analysis):
        return "As it came"
    return "If its reader is told" if analysis.verdict.source == "kind" else "What visitors see"


def _build_browser_panel(analysis: Analysis, report: Report, sample: StyledText | None) -> EncodingPanel:
    verdict, document = report.verdict, analysis.document
    title = "Browsers will use" if verdict.policy == "browser" else "This policy picks"
    caption = _CAPTION_BY_SOURCE[verdict.source]
    if _is_bare_text(analysis) and report.context.content_type == document.content_type:
        title, caption = "Examined as", "It came as text, so its first encoding is not known."
    elif verdict.source == "kind":
        title = "Its reader must be told"
    elif document.fidelity == "snapshot" and verdict.source == "meta":
        title, caption = "Chromium used", "The capture has lost why."
    return {"title": title, "encoding": verdict.encoding, "qualifier": "", "caption": caption, "sample": sample}


def _build_actual_panel(
    analysis: Analysis, report: Report, sample: StyledText | None, *, applies_suspected: bool
) -> EncodingPanel:
    selected_encoding = get_selected_encoding(report)
    title = "The bytes are really" if report.chosen is None else "You chose"
    encoding, qualifier = report.actual or selected_encoding, ""
    if report.chosen is None and not analysis.detection.is_confident:
        title = "The bytes are probably"
    if analysis.detection.is_unsupported:
        title, caption = "The closest encoding is", "No supported encoding fits, so this text is probably wrong."
    elif defect := find_text_defect(report):
        qualifier = RULES[defect.code].qualifier
        caption = "As it reads after the repair." if sample else "No choice of encoding alone reads it right."
    elif suspected_encoding := get_suspected_encoding(analysis):
        if applies_suspected:
            title, encoding = "The repair reads the bytes as", suspected_encoding
        else:
            title, qualifier = "The bytes are taken for", f"but may be {suspected_encoding}"
        caption = f"As it reads in {suspected_encoding}."
    elif sample_suspected_mojibake(analysis, report):
        caption = "As it reads after the suspected repair."
    else:
        caption = _describe_evidence(analysis.detection, report, selected_encoding)
    return {"title": title, "encoding": encoding, "qualifier": qualifier, "caption": caption, "sample": sample}


def _describe_evidence(detection: DetectionResult, report: Report, selected_encoding: Encoding) -> str:
    best_guess = report.guesses[0]
    if detection.basis == "content" and detection.language:
        language, probability = detection.language, detection.probability
    elif selected_encoding not in best_guess.encodings:
        return f"The text alone suggests {best_guess.encoding}."
    elif best_guess.nothing_to_guess:
        return "Only ASCII, which 36 of the web’s 40 encodings read alike."
    else:
        language, probability = best_guess.language or "", best_guess.probability
    basis = f"{language_name(language)} text" if language else "Judged from the bytes"
    return f"{basis}, {format_probability(probability, greater_than_prefix='over ')} likely."
