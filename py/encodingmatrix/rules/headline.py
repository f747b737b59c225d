"""The headline: a summary of the verdict and of the most severe finding."""

from collections.abc import Sequence
from typing import NamedTuple

from ..analysis import Analysis
from ..decoding import Encoding
from .capture import format_capture_statement
from .messages import SOURCE_DESCRIPTIONS, describe_actual_encoding
from .rule import Rule, Violation
from .undeclared import format_undeclared_statement, must_browsers_guess

_FALLBACK_TEMPLATE_BY_SOURCE = {
    "content": "guess {} from the content",
    "tld": "fall back to {}, the default for the domain,",
    "locale": "fall back to {}, the default for the user's language,",
}


class Headline(NamedTuple):
    """The parts of a headline, in display order. A part that does not apply is empty."""

    status: str
    """“Nothing is wrong”, without a full stop, if there is no error or warning."""
    statement: str
    """Which encoding browsers use and why, and what the bytes are."""
    policy_note: str
    """What the requested policy picks, if it disagrees with browsers."""
    summary: str
    """`Rule.summary` of the most severe finding."""
    fix: str

    def format_text(self, title: str = "") -> str:
        """Join the parts. `status` is omitted if it repeats `title`, which the caller displays above the text."""
        status = f"{self.status}." if self.status and self.status != title else ""
        return " ".join(filter(None, (status, self.statement, self.policy_note, self.summary, self.fix)))


def build_headline(analysis: Analysis, violations: Sequence[tuple[Rule, Violation]]) -> Headline:
    """Build the headline from `violations`, which are the errors and warnings, most severe first."""
    statement = _format_statement(analysis)
    policy_encoding, policy_note = analysis.policy_verdict.encoding, ""
    if policy_encoding is not analysis.verdict.encoding:
        policy_note = f"The “{analysis.policy}” policy picks {policy_encoding} instead."
    if not violations:
        status = "Nothing is wrong in browsers" if policy_note else "Nothing is wrong"
        return Headline(status, statement, policy_note, summary="", fix="")
    rule, violation = violations[0]
    if rule.code == "undeclared" and analysis.ignored_steps:
        # Correcting the ignored declaration is more specific advice than adding a new one.
        violation = next((other for _, other in violations if other.step is analysis.ignored_steps[0]), violation)
    return Headline("", statement, policy_note, rule.summary, violation.fix)


def _format_statement(analysis: Analysis) -> str:
    if capture_statement := format_capture_statement(analysis):
        return capture_statement
    if must_browsers_guess(analysis):
        return format_undeclared_statement(analysis, analysis.browser_choices)
    if analysis.verdict.source == "kind":
        return _format_unknown_reader_statement(analysis)
    if analysis.is_utf_8_by_default:
        return "XML is UTF-8 unless it says otherwise, and the bytes are UTF-8."
    verdict, detection, verdict_clause = analysis.verdict, analysis.detection, _format_verdict_clause(analysis)
    if detection.basis == "chosen":
        return f"{verdict_clause}. You chose to read the bytes as {analysis.actual_encoding}."
    if not analysis.is_decoded_correctly:
        adverb = "mostly" if detection.mixed_encoding else "really" if detection.is_confident else "probably"
        return f"{verdict_clause}, but the bytes are {adverb} {describe_actual_encoding(analysis)}."
    if analysis.is_ascii:
        return f"{verdict_clause}; the bytes are pure ASCII."
    if detection.mixed_encoding:
        return f"{verdict_clause}; the bytes are mostly {describe_actual_encoding(analysis)}."
    agreeing_sources = dict.fromkeys(
        SOURCE_DESCRIPTIONS[step.source]
        for step in verdict.steps
        if step.outcome == "lost"
        and step.encoding is verdict.encoding
        and step.source in SOURCE_DESCRIPTIONS
        and step.source != verdict.source
    )
    return f"{verdict_clause}; {' and '.join((*agreeing_sources, 'the bytes'))} agree."


def _format_unknown_reader_statement(analysis: Analysis) -> str:
    """Build the statement for a file that declares nothing and whose reader is unknown. It promises no display."""
    if analysis.is_ascii:
        return f"This {analysis.file_type.title} is pure ASCII."
    if analysis.file_type.media_type != "text/plain" or analysis.file_type.role != "data":
        return analysis.verdict.reason
    return (
        f"{analysis.verdict.reason} A browser may garble it unless it is served with "
        f"charset={analysis.recommended_label}."
    )


def _format_verdict_clause(analysis: Analysis) -> str:
    """Build a clause such as “Browsers will use GBK because of the header”."""
    verdict = analysis.verdict
    if template := _FALLBACK_TEMPLATE_BY_SOURCE.get(verdict.source):
        cause = "nothing is declared"
        if analysis.ignored_steps:
            cause = f"they ignore {SOURCE_DESCRIPTIONS[analysis.ignored_steps[0].source]}"
        return f"Browsers will {template.format(verdict.encoding)} because {cause}"
    action = "refuse to decode the page" if verdict.encoding is Encoding.REPLACEMENT else f"use {verdict.encoding}"
    return f"Browsers will {action} because of {SOURCE_DESCRIPTIONS.get(verdict.source, 'its media type')}"
