"""Sniffing policies. A policy is a sequence of stages, and the first stage that yields an encoding wins."""

from dataclasses import replace
from typing import Unpack

from ..fallbacks import parse_host, parse_locale
from ..limits import InputError, require_document_bytes
from . import stages
from .context import Context, ContextKeywords
from .raw_bytes import RawBytes
from .stages import Stage
from .verdict import DECLARED_SOURCES, Step, Verdict

_LEADING_STAGES = (stages.check_bom, stages.check_header, stages.check_utf_16_xml_prefix)
_PRESCAN_STAGES = (
    *_LEADING_STAGES,
    stages.check_prescan_meta,
    stages.check_prescan_xml_declaration,
    stages.get_media_type_default,
)
_FALLBACK_STAGES = (stages.detect_from_content, stages.get_tld_default, stages.get_locale_default)
CHROMIUM_FALLBACK_STAGES = (
    stages.check_chromium_ascii_prefix,
    stages.detect_from_content_as_chromium,
    stages.get_chromium_tld_default,
    stages.get_locale_default,
)


def build_declaration_stages(meta_stage: Stage) -> tuple[Stage, ...]:
    """Build the stages that read declarations. Browsers agree on their order and differ only in `meta_stage`."""
    return *_LEADING_STAGES, meta_stage, stages.check_xml_declaration, stages.get_media_type_default


POLICIES: dict[str, tuple[Stage, ...]] = {
    "browser": (*build_declaration_stages(stages.check_firefox_meta), *_FALLBACK_STAGES),
    "tld": (*_PRESCAN_STAGES, stages.get_tld_default, stages.get_locale_default),
    "locale": (*_PRESCAN_STAGES, stages.get_locale_default),
    "html5rw": (
        stages.check_bom,
        stages.check_prescan_meta_in_any_type,
        stages.check_header,
        stages.get_html5rw_default,
    ),
}
_CHROMIUM_STAGES = (*build_declaration_stages(stages.check_chromium_meta), *CHROMIUM_FALLBACK_STAGES)

_DESCRIPTION_BY_SOURCE = {
    "bom": "the byte order mark",
    "header": "the header",
    "meta": "an earlier meta tag",
    "xml": "the XML declaration",
    "content": "the content",
    "tld": "the top-level domain",
    "default": "the type's default",
}


def validate_context(context: Context, *, strict: bool = False) -> None:
    """Raise InputError if an option in `context` has the wrong type or `context.policy` is unknown.

    With `strict`, also reject a `url` or `locale` that cannot be parsed. Otherwise sniffing ignores such a value and
    says so in the step's reason.
    """
    for name in ("content_type", "transport_encoding", "locale"):
        if (value := getattr(context, name)) and not isinstance(value, str):
            raise InputError(f"{name} must be a str or None, not {type(value).__name__}: {value!r:.80}.")
    if not isinstance(context.policy, str) or context.policy not in POLICIES:
        raise InputError(f"There is no policy {context.policy!r}. The policies are {', '.join(POLICIES)}.")
    if strict and (problem := parse_host(context.url).problem or parse_locale(context.locale).problem):
        raise InputError(problem)


def sniff(data: bytes, **context: Unpack[ContextKeywords]) -> Verdict:
    """Return the encoding that is chosen for `data` in `context`, with the evidence."""
    return compute_verdict(RawBytes(require_document_bytes(data)), Context(**context))


def compute_verdict(raw: RawBytes, context: Context, *, skips_prediction: bool = False) -> Verdict:
    """Run every stage of `context.policy` on `raw`, and return the winner with all the steps.

    With `skips_prediction`, the language model is not run for an undeclared document. The result is then complete only
    if its source is one of `DECLARED_SOURCES`.
    """
    validate_context(context)
    skips_content = skips_prediction and not raw.is_ascii
    steps, omitted_count = _run_all_stages(POLICIES[context.policy], raw, context, skips_content=skips_content)
    winner = next(step for step in steps if step.outcome == "won")
    assert winner.encoding
    compares_chromium = context.policy == "browser" and (winner.source in DECLARED_SOURCES or not skips_prediction)
    chromium = run_until_winner(_CHROMIUM_STAGES, raw, context) if compares_chromium else winner
    return Verdict(
        encoding=winner.encoding,
        source=winner.source,
        certain=winner.source in ("bom", "header"),
        predicted=winner.source == "content",
        reason=winner.reason,
        span=winner.span,
        policy=context.policy,
        steps=steps,
        steps_left_out=omitted_count,
        chromium=None if chromium.encoding is winner.encoding else chromium,
    )


def find_winning_step(raw: RawBytes, context: Context) -> Step:
    """Find the winning step of `context.policy` without running the later stages."""
    validate_context(context)
    return run_until_winner(POLICIES[context.policy], raw, context)


def compute_fallback_steps(raw: RawBytes, context: Context) -> tuple[Step, ...]:
    """Compute the steps for the content, the top-level domain and the locale, ignoring any declaration."""
    return _run_all_stages(_FALLBACK_STAGES, raw, context)[0]


def _run_all_stages(
    policy_stages: tuple[Stage, ...], raw: RawBytes, context: Context, *, skips_content: bool = False
) -> tuple[tuple[Step, ...], int]:
    """Return the steps of all `policy_stages`, and the number of steps that were omitted over the limit."""
    steps: list[Step] = []
    winner, omitted_count = None, 0
    for stage in policy_stages:
        if (winner or skips_content) and stage is stages.detect_from_content:
            steps.append(Step("content", "skipped", "Browsers guess from the content only when nothing is declared."))
            continue
        result = stage(raw, context)
        omitted_count += result.omitted_count
        for step in result.steps:
            steps.append(_mark_as_lost(step, winner) if winner and step.outcome == "won" else step)
            winner = winner or (step if step.outcome == "won" else None)
    return tuple(steps), omitted_count


def run_until_winner(policy_stages: tuple[Stage, ...], raw: RawBytes, context: Context) -> Step:
    """Run `policy_stages` in order, and return the first step that wins."""
    return next(step for stage in policy_stages for step in stage(raw, context).steps if step.outcome == "won")


def _mark_as_lost(step: Step, winner: Step) -> Step:
    """Return `step` with the outcome "lost" and a reason that names `winner`."""
    winner_description = (
        "the meta tag" if winner.source == "meta" != step.source else _DESCRIPTION_BY_SOURCE[winner.source]
    )
    explanation = (
        f"It agrees with {winner_description}, which comes first."
        if step.encoding is winner.encoding
        else f"But {winner_description} comes first."
    )
    return replace(step, outcome="lost", reason=f"{step.reason} {explanation}")
