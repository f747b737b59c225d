"""Assemble the report on a document."""

import os
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Unpack

from ..analysis import Analysis
from ..decoding import Encoding
from ..detection import DetectionHints
from ..differential import Matrix
from ..fallbacks import Fallback, fallback
from ..guessing import Guess
from ..rules import Finding, run_rules
from ..sniffing import (
    POLICIES,
    BrowserChoice,
    Context,
    ContextKeywords,
    EncodingSource,
    Step,
    Verdict,
    compute_fallback_steps,
    find_winning_step,
)
from ..sources import unwrap_single_document
from ..span import Span

SCHEMA_VERSION = 1


@dataclass(frozen=True, slots=True)
class PolicyAnswer:
    """The encoding that one policy picks."""

    policy: str
    encoding: Encoding
    source: EncodingSource
    reason: str


@dataclass(frozen=True, slots=True)
class Report:
    """The complete result of analyzing one document.

    `actual` names the detected encoding, and `chosen` is the caller's override. `context` is what the verdict used,
    including a capture's header and URL. `undeclared` has what the content, the top-level domain and the locale would
    each give if nothing were declared. `browsers` has the choices of Firefox, Chromium and WebKit, and is empty for a
    file that they do not sniff.
    """

    headline: str
    actual: str | None
    chosen: str | None
    size: int
    containers: tuple[str, ...]
    context: Context
    verdict: Verdict
    policies: tuple[PolicyAnswer, ...]
    fallback: Fallback
    undeclared: tuple[Step, ...]
    guesses: tuple[Guess, ...]
    matrix: Matrix
    findings: tuple[Finding, ...]
    findings_left_out: int
    browsers: tuple[BrowserChoice, ...] = ()

    def to_json(self, indent: int | None = None) -> str:
        """Get the report as ASCII-only JSON, so that a document's control characters are escaped when printed."""
        import json

        return json.dumps({"schema": SCHEMA_VERSION, **to_json_value(self)}, indent=indent)


def to_json_value(value: Any) -> Any:
    """Convert a result to JSON types, recursively. A span becomes an object."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Span):
        return value._asdict()
    if is_dataclass(value):
        return {field.name: to_json_value(getattr(value, field.name)) for field in fields(value)}
    return [to_json_value(item) for item in value]


def build_report(analysis: Analysis) -> Report:
    context, diagnosis = replace(analysis.context, policy=analysis.policy), run_rules(analysis)
    return Report(
        headline=diagnosis.headline,
        actual=str(analysis.actual_encoding),
        chosen=analysis.chosen_encoding,
        size=len(analysis.document.data),
        containers=analysis.document.containers,
        context=context,
        verdict=analysis.policy_verdict,
        policies=tuple(_evaluate_policy(analysis, policy) for policy in POLICIES),
        fallback=fallback(context.url, context.locale),
        undeclared=compute_fallback_steps(analysis.raw, context),
        guesses=analysis.guesses,
        matrix=analysis.matrix,
        findings=diagnosis.findings,
        findings_left_out=diagnosis.omitted_count,
        browsers=analysis.browser_choices if analysis.is_sniffed and not analysis.document.already_decoded else (),
    )


def _evaluate_policy(analysis: Analysis, policy: str) -> PolicyAnswer:
    context = replace(analysis.context, policy=policy)
    step = analysis.winning_step if policy == "browser" else find_winning_step(analysis.raw, context)
    assert step.encoding
    return PolicyAnswer(policy, step.encoding, step.source, step.reason)


def analyze(
    data: bytes,
    encoding: str | None = None,
    *,
    name: str | os.PathLike[str] | None = None,
    language: str | None = None,
    **context: Unpack[ContextKeywords],
) -> Report:
    """Return the report on the document `data`, or on a capture that contains one document.

    `encoding` overrides detection, and `language` is a hint for it. `name` is the file name, which helps determine the
    file type.
    """
    sniffing_context = Context(**context)
    return build_report(
        Analysis(
            unwrap_single_document(data, os.fspath(name or "")), sniffing_context, encoding, DetectionHints(language)
        )
    )
