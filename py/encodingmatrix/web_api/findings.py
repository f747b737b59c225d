"""The view models of the findings, and of the alternative fixes for a wrong declaration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from ..decoding import Encoding
from ..reporting.report import Report
from ..rules import RULES, Finding
from ..rules.advice import Alternative
from ..rules.rule import Snippet
from ..rules.snippets import format_snippet_caveat
from ..span import Span
from .styled_text import Tone, format_message

CODES_FIXED_BY_ALTERNATIVES = ("wrong-encoding", "undeclared", "breaks-when-served")


class SnippetView(TypedDict):
    label: str
    text: str


class FindingView(TypedDict):
    code: str
    severity: Tone
    message: str
    fix: str
    location: str
    span: Span | None
    encoding: Encoding | None
    """The encoding in which the byte inspector shows `span`, or None for the selected encoding."""
    snippets: list[SnippetView]


class AlternativeView(TypedDict):
    """One complete way to fix a wrong declaration."""

    title: str
    text: str
    snippets: list[SnippetView]
    caveat: str


def build_alternative_views(alternatives: Sequence[Alternative]) -> dict[bool, AlternativeView]:
    """Build the views by `uses_repair`. There are none if the download changes nothing that the advice depends on."""
    if not any(alternative.uses_repair for alternative in alternatives):
        return {}
    has_choice = len(alternatives) > 1
    return {
        alternative.uses_repair: {
            "title": f"{'Or' if alternative.uses_repair else 'Either'}: {alternative.title}"
            if has_choice
            else alternative.title,
            "text": format_message(alternative.text),
            "snippets": _build_snippet_views(alternative.snippets),
            "caveat": format_snippet_caveat(alternative.snippets),
        }
        for alternative in alternatives
    }


def _build_snippet_views(snippets: Sequence[Snippet]) -> list[SnippetView]:
    return [{"label": snippet.label, "text": snippet.text} for snippet in snippets]


def build_finding_view(
    report: Report, finding: Finding, *, has_alternatives: bool, applies_suspected: bool
) -> FindingView:
    """Build the view of `finding`, without a fix that the alternatives repeat or that the user has applied."""
    is_repeated = has_alternatives and finding.code in CODES_FIXED_BY_ALTERNATIVES
    if is_repeated or (applies_suspected and RULES[finding.code].requires_suspected):
        finding = replace(finding, fix="", snippets=())
    location = f"line {finding.line}, column {finding.column} (byte {finding.span.start:,})" if finding.span else ""
    return {
        "code": finding.code,
        "severity": finding.severity,
        "message": format_message(finding.message),
        "fix": format_message(finding.fix),
        "location": location,
        "span": finding.span,
        "encoding": _find_triggering_encoding(report, finding),
        "snippets": _build_snippet_views(finding.snippets),
    }


def _find_triggering_encoding(report: Report, finding: Finding) -> Encoding | None:
    """Find an encoding in which the parser differential of `finding` occurs, or return None for other findings."""
    encoding_groups = [
        *(difference.encodings for difference in report.matrix.differences if difference.cause == finding.span),
        *(difference.encodings for difference in report.matrix.script_differences if difference.span == finding.span),
    ]
    if not encoding_groups or finding.code not in ("structure-differs", "script-differs"):
        return None
    return report.verdict.encoding if report.verdict.encoding in encoding_groups[0] else encoding_groups[0][0]
