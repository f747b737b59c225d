"""The view model of encoding sniffing: its steps, the result of each fallback, and the result of each policy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypedDict

from ..fallbacks import parse_host
from ..reporting.browser_results import BrowserResults
from ..rules.undeclared import format_browser_choices, format_browser_name, must_browsers_guess
from ..sniffing import DECLARED_SOURCES, BrowserChoice, Detectors, Step, compute_browser_choices
from ..sources import Document
from ..span import Span
from .styled_text import escape_control_characters

SOURCE_TITLES = {
    "bom": "Byte order mark",
    "header": "Header",
    "meta": "Meta tag",
    "xml": "XML declaration",
    "content": "Content",
    "tld": "Top-level domain",
    "locale": "Browser locale",
    "default": "Default",
    "directive": "Its own directive",
    "loader": "The page that loads it",
    "kind": "Kind of file",
}
POLICY_TITLES = {
    "browser": "Browsers today",
    "tld": "The standard, with the TLD",
    "locale": "The standard alone",
    "html5rw": "The Html5rw library",
}
POLICY_DESCRIPTIONS = {
    "browser": "as Firefox, Chromium and WebKit (Safari) do, with a guess from the text if nothing is declared",
    "tld": "as the HTML standard does, with a default for the top-level domain instead of a guess",
    "locale": "as the HTML standard does, with a default for the browser’s language instead of a guess",
    "html5rw": "as the OCaml parser Html5rw does: the meta tag before the header, and UTF-8 by default",
}


class StepView(TypedDict):
    title: str
    outcome: str
    encoding: str | None
    text: str
    span: Span | None


class ChoiceView(TypedDict):
    """The encoding that one fallback, policy or browser chooses."""

    title: str
    encoding: str | None
    reason: str
    isUsed: bool


class DecisionView(TypedDict):
    steps: list[StepView]
    fallbackNote: str
    fallbacks: list[ChoiceView]
    domainNote: str
    domainChoices: list[ChoiceView]
    """The effect of the top-level domain on each browser's detector. Empty unless the browsers must guess."""
    policies: list[ChoiceView]
    """Empty if all policies agree."""


def build_decision_view(results: BrowserResults, detectors: Detectors | None = None) -> DecisionView:
    report, verdict = results.report, results.report.verdict
    if any(step.source == verdict.source for step in report.undeclared):
        fallback_note = "The first of these that has an answer decides."
    else:
        fallback_note = "None of these is used here. This is what each would give."
    fallbacks = [
        _build_choice_view(SOURCE_TITLES[step.source], step.encoding, step.reason, step.source == verdict.source)
        for step in report.undeclared
    ]
    if detected := [choice for choice in results.choices if choice.source == "content" and not choice.predicted]:
        fallbacks[0] = _merge_browser_choices(SOURCE_TITLES["content"], detected, verdict.policy == "browser")
    policies = [
        _build_choice_view(POLICY_TITLES[entry.policy], entry.encoding, entry.reason, entry.policy == verdict.policy)
        for entry in report.policies
    ]
    if results.choices:
        policies[0] = _merge_browser_choices(POLICY_TITLES["browser"], results.choices, policies[0]["isUsed"])
    all_policies_agree = len({policy["encoding"] for policy in policies}) == 1
    domain_note, domain_choices = _describe_domain_effect(results, detectors)
    return {
        "steps": build_step_views(results),
        "fallbackNote": fallback_note,
        "fallbacks": fallbacks,
        "domainNote": domain_note,
        "domainChoices": domain_choices,
        "policies": [] if all_policies_agree else policies,
    }


def build_step_views(results: BrowserResults) -> list[StepView]:
    """Build the sniffing steps. If no encoding is declared, each browser's own result replaces the fallback steps."""
    verdict = results.report.verdict
    choices = results.choices if verdict.policy == "browser" else ()
    is_guessed = bool(choices) and verdict.source not in DECLARED_SOURCES
    steps = [
        _build_step_view(step, results.analysis.document)
        for step in verdict.steps
        if step.source in DECLARED_SOURCES or not is_guessed
    ]
    steps += (
        {
            "title": f"In {format_browser_name(choice.browser)}",
            "outcome": "won" if is_guessed else "differs",
            "encoding": choice.encoding,
            "text": escape_control_characters(choice.reason),
            "span": choice.span,
        }
        for choice in choices
        if is_guessed or choice.encoding is not verdict.encoding
    )
    if verdict.chromium and not choices:
        steps.append(_build_step_view(verdict.chromium) | {"title": "In Chromium", "outcome": "differs"})
    if verdict.steps_left_out:
        text = f"At least {verdict.steps_left_out:,} more declarations are not listed."
        steps.append({"title": "And others", "outcome": "absent", "encoding": None, "text": text, "span": None})
    return steps


def _merge_browser_choices(title: str, choices: Sequence[BrowserChoice], is_used: bool) -> ChoiceView:
    encoding_names = " or ".join(dict.fromkeys(choice.encoding for choice in choices))
    return _build_choice_view(title, encoding_names, f"{format_browser_choices(choices)}.", is_used)


def _describe_domain_effect(results: BrowserResults, detectors: Detectors | None) -> tuple[str, list[ChoiceView]]:
    """Build a note, and each browser's choice compared with its choice on a .com domain.

    No browser implements the TLD fallback as proposed, but the detectors use the TLD as a hint.
    """
    analysis = results.analysis
    host = parse_host(analysis.context.url)
    if not detectors or not must_browsers_guess(analysis) or host.is_file:
        return "", []
    if host.tld in (None, "com"):
        return "Firefox’s and Chromium’s detectors take the domain as a hint. Try a country’s, such as .cz, above.", []
    views = []
    baseline_choices = compute_browser_choices(analysis.raw, replace(analysis.context, url="example.com"), detectors)
    for choice, baseline in zip(results.choices, baseline_choices, strict=True):
        has_effect = choice.encoding is not baseline.encoding
        reason = f"On a .com site it would be {baseline.encoding}." if has_effect else "The same on a .com site."
        views.append(_build_choice_view(format_browser_name(choice.browser), choice.encoding, reason, has_effect))
    return "The domain lives on as a hint to Firefox’s and Chromium’s detectors. WebKit (Safari) ignores it.", views


def _build_step_view(step: Step, document: Document | None = None) -> StepView:
    text = escape_control_characters(step.reason)
    if document and document.fidelity == "snapshot" and (step.source, step.outcome) == ("meta", "won"):
        text += " Chromium wrote this tag itself, when it saved the page."
    return {
        "title": SOURCE_TITLES[step.source],
        "outcome": "absent" if step.outcome == "skipped" else step.outcome,
        "encoding": step.encoding,
        "text": text,
        "span": step.span,
    }


def _build_choice_view(title: str, encoding: str | None, reason: str, is_used: bool) -> ChoiceView:
    return {"title": title, "encoding": encoding, "reason": escape_control_characters(reason), "isUsed": is_used}
