"""Run the rules and convert their violations to findings."""

from collections.abc import Iterable
from typing import NamedTuple

from ..analysis import Analysis
from .advice import guard_declaration_advice
from .capture import run_rule
from .headline import Headline, build_headline
from .registry import RULES
from .rule import Finding, Rule, Severity, Violation, get_severity_rank
from .snippets import format_snippet_caveat

MAX_FINDINGS = 40


class Diagnosis(NamedTuple):
    """The result of `run_rules`. `findings` is sorted by severity, and `omitted_count` more are not listed."""

    headline: str
    findings: tuple[Finding, ...]
    omitted_count: int


def run_rules(analysis: Analysis, rules: Iterable[Rule] = RULES.values()) -> Diagnosis:
    """Run `rules` on `analysis` and return at most MAX_FINDINGS findings, with their headline."""
    violations = _collect_violations(analysis, rules)
    reported = violations[:MAX_FINDINGS]
    omitted_count = len(violations) - len(reported) + analysis.verdict.steps_left_out
    omitted_count += analysis.transcoded.error_count - len(analysis.defects.error_spans)
    return Diagnosis(
        build_headline(analysis, _exclude_notes(reported)).format_text(),
        tuple(_build_finding(analysis, rule, violation) for rule, violation in reported),
        omitted_count,
    )


def compute_headline(analysis: Analysis, findings: Iterable[Finding]) -> Headline:
    """Compute the headline for `findings` as data."""
    # A finding joins a violation's advice into one string, so the rules that reported an error or warning run again.
    codes = {finding.code for finding in findings if finding.severity != "note"}
    violations = _collect_violations(analysis, (rule for rule in RULES.values() if rule.code in codes))
    return build_headline(analysis, _exclude_notes(violations[:MAX_FINDINGS]))


def _collect_violations(analysis: Analysis, rules: Iterable[Rule]) -> list[tuple[Rule, Violation]]:
    """Collect the violations of `rules`, most severe first, and otherwise in the order of `rules`."""
    violations = (
        (rule, guard_declaration_advice(analysis, violation))
        for rule in rules
        for violation in run_rule(rule, analysis)
    )
    return sorted(violations, key=lambda pair: get_severity_rank(_get_severity(*pair)))


def _exclude_notes(violations: Iterable[tuple[Rule, Violation]]) -> list[tuple[Rule, Violation]]:
    return [pair for pair in violations if _get_severity(*pair) != "note"]


def _get_severity(rule: Rule, violation: Violation) -> Severity:
    return violation.severity or rule.severity


def _build_finding(analysis: Analysis, rule: Rule, violation: Violation) -> Finding:
    span, snippets = violation.span, violation.snippets
    line, column = analysis.transcoded.get_line_and_column(span.start) if span else (None, None)
    fix = " ".join(filter(None, (violation.fix, violation.follow_up, format_snippet_caveat(snippets))))
    return Finding(rule.code, _get_severity(rule, violation), violation.message, fix, span, line, column, snippets)
