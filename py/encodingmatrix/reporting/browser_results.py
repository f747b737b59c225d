"""The report as a frontend shows it: with the browsers' own detectors in place of our predictions."""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

from ..analysis import Analysis
from ..rules.advice import Alternative, build_alternatives
from ..rules.diagnosis import compute_headline
from ..rules.headline import Headline
from ..rules.undeclared import is_unanimous, must_browsers_guess
from ..sniffing import DECLARED_SOURCES, BrowserChoice, Detectors, Step, Verdict, compute_browser_choices
from .report import Report, build_report


class BrowserResults(NamedTuple):
    """A report and its analysis. `choices` is `report.browsers`, or empty if one declaration decides for all."""

    analysis: Analysis
    report: Report
    choices: tuple[BrowserChoice, ...] = ()

    @property
    def headline(self) -> Headline:
        """The parts of `report.headline`."""
        return compute_headline(self.analysis, self.report.findings)

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        return build_alternatives(self.analysis)

    @property
    def is_unanimous(self) -> bool:
        """Whether all browsers display the same text."""
        return is_unanimous(self.analysis, self.choices)

    @property
    def misdecoding_choices(self) -> list[BrowserChoice]:
        return [choice for choice in self.choices if not self.analysis.is_correct_encoding(choice.encoding)]


def compute_browser_results(analysis: Analysis, report: Report, detectors: Detectors | None = None) -> BrowserResults:
    """Return `report`, rebuilt with the results of `detectors` if browsers must guess.

    The detected actual encoding, and so the repair, never depends on `detectors`.
    """
    if analysis.is_ascii or not report.browsers:
        return BrowserResults(analysis, report)
    if not must_browsers_guess(analysis):
        has_one_cause = len({(choice.encoding, choice.source) for choice in report.browsers}) == 1
        return BrowserResults(analysis, report, () if has_one_cause else report.browsers)
    if detectors and any(detectors):
        analysis = apply_detectors(analysis, detectors)
        report = build_report(analysis)
    return BrowserResults(analysis, report, report.browsers)


def apply_detectors(analysis: Analysis, detectors: Detectors) -> Analysis:
    """Return a copy of `analysis`, for a page whose encoding browsers must guess, with the results of `detectors`."""
    choices = compute_browser_choices(analysis.raw, analysis.context, detectors)
    firefox, chromium, _ = choices
    verdict = _correct_verdict(analysis.verdict, firefox)
    if chromium.source not in DECLARED_SOURCES and not chromium.predicted:
        step = Step(chromium.source, "won", chromium.reason, chromium.encoding)
        verdict = replace(verdict, chromium=None if chromium.encoding is verdict.encoding else step)
    corrected = copy(analysis)
    corrected.browser_choices = choices
    corrected.verdict = verdict
    corrected.is_decoded_correctly = analysis.is_correct_encoding(verdict.encoding)
    if analysis.policy == "browser":
        corrected.policy_verdict = verdict
    return corrected


def _correct_verdict(verdict: Verdict, firefox: BrowserChoice) -> Verdict:
    """Return `verdict`, which follows Firefox, with the choice of Firefox's detector if that contradicts it."""
    if firefox.predicted or firefox.encoding is verdict.encoding:
        return verdict
    winner = Step(firefox.source, "won", firefox.reason, firefox.encoding)
    steps = tuple(winner if step.outcome == "won" else step for step in verdict.steps)
    return replace(
        verdict, encoding=firefox.encoding, source=firefox.source, predicted=False, reason=firefox.reason, steps=steps
    )
