"""The view models of a collection's table: each file's current diagnosis and its migration outcome."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypedDict

from ..analysis import Analysis
from ..limits import InputError
from ..migrating import Outcome, Summary
from ..migrating.outcomes import OutcomeStatus
from ..plurals import format_count
from ..reporting.browser_results import apply_detectors
from ..rules import RULES, run_rules
from ..rules.undeclared import is_unanimous, must_browsers_guess
from ..sniffing import Detectors
from .diagnosis import BROWSER_DEPENDENT_TITLE, summarize_findings
from .styled_text import Tone, escape_control_characters, format_message

RowTone = Tone | Literal["skipped"]

# The tone and label of each status, in sort order: those that need the user's attention come first.
_STATUS_BADGES: dict[OutcomeStatus, tuple[RowTone, str]] = {
    "failed": ("error", "Left out"),
    "left": ("warning", "Left alone"),
    "converted": ("note", "Converted"),
    "unchanged": ("ok", "Already right"),
    "skipped": ("skipped", "Copied"),
}
_TONE_ORDER: tuple[RowTone, ...] = "error", "warning", "note", "ok", "skipped"
PREDICTED_NOTE = "predicted"
_PROBLEM_RULES = [rule for rule in RULES.values() if rule.severity != "note"]
_MAX_CHANGE_MESSAGES = 3
_MAX_FILE_NAMES = 10
_MAX_SUMMARY_LINES = 200


class TableRow(TypedDict):
    """`tone` and `summary` describe the file as it is, and `status` its migration. A "skipped" tone means no report."""

    index: int
    attentionRank: int
    name: str
    browser: str
    browserNote: str
    """Why browsers may not use `browser`, if it is not declared."""
    actual: str
    tone: RowTone
    toneRank: int
    summary: str
    status: OutcomeStatus
    statusLabel: str
    statusTone: RowTone
    statusRank: int
    reason: str
    canConfirm: bool
    """Whether the file would be converted if the user confirmed its encoding."""


class PlanSummaryView(TypedDict):
    headline: str
    failed: list[str]
    blocked: list[str]
    tasks: list[str]
    omittedCount: int
    hasCode: bool
    """Whether a file is blocked because it is server code."""


class _FileDiagnosis(NamedTuple):
    tone: RowTone
    summary: str = ""
    browser_encoding: str = ""
    browser_note: str = ""
    is_ascii: bool = False


DiagnosisCache = dict[object, _FileDiagnosis]


def build_table_row(
    index: int,
    outcome: Outcome,
    get_analysis: Callable[[], Analysis],
    cache: DiagnosisCache,
    detectors: Detectors | None,
) -> TableRow:
    """Build the row for `outcome`. `cache` lets a new plan reuse the diagnosis of files whose options are the same."""
    tone, summary, browser_encoding, browser_note, is_ascii = _diagnose_file(
        index, outcome, get_analysis, cache, detectors
    )
    actual_encoding = "ASCII" if is_ascii and not outcome.override_option else outcome.encoding or ""
    status_tone, status_label = _STATUS_BADGES[outcome.status]
    if outcome.status == "unchanged" and outcome.tasks:
        status_tone, status_label = "warning", "Needs your action"
    return {
        "index": index,
        "attentionRank": _compute_attention_rank(tone, outcome),
        "name": escape_control_characters(outcome.name),
        "browser": browser_encoding,
        "browserNote": browser_note,
        "actual": "" if tone == "skipped" else actual_encoding,
        "tone": tone,
        "toneRank": _TONE_ORDER.index(tone),
        "summary": summary,
        "status": outcome.status,
        "statusLabel": status_label if outcome.path else _STATUS_BADGES["failed"][1],
        "statusTone": status_tone,
        "statusRank": list(_STATUS_BADGES).index(outcome.status),
        "reason": format_message(outcome.reason or _summarize_changes(outcome)),
        "canConfirm": outcome.override_option == "encoding",
    }


def build_plan_summary_view(summary: Summary, failed_names: Iterable[str]) -> PlanSummaryView:
    """Build the view of `summary`. `failed_names` are the files that the zip will lack."""
    failed_name_set, tasks = set(failed_names), summary.tasks
    blocked: list[str] = []
    failed: list[str] = []
    for (reason, _), names in summary.names_by_block_reason.items():
        (failed if names[0] in failed_name_set else blocked).append(f"{format_file_names(names)}: {reason}")
    return {
        "headline": summary.headline if summary.counts else "",
        "failed": list(map(format_message, failed[:_MAX_SUMMARY_LINES])),
        "blocked": list(map(format_message, blocked[:_MAX_SUMMARY_LINES])),
        "tasks": list(map(format_message, tasks[:_MAX_SUMMARY_LINES])),
        "omittedCount": sum(len(lines[_MAX_SUMMARY_LINES:]) for lines in (failed, blocked, tasks)),
        "hasCode": any(override_option == "code" for _, override_option in summary.names_by_block_reason),
    }


def _compute_attention_rank(tone: RowTone, outcome: Outcome) -> int:
    """Compute a sort key that puts first what the zip does not fix, then what is wrong today."""
    tests = (
        outcome.status == "failed",
        outcome.status == "left",
        tone == "error",
        tone == "warning" or bool(outcome.tasks),
        outcome.status == "converted",
        outcome.status == "unchanged",
    )
    return tests.index(True) if any(tests) else len(tests)


def _diagnose_file(
    index: int,
    outcome: Outcome,
    get_analysis: Callable[[], Analysis],
    cache: DiagnosisCache,
    detectors: Detectors | None,
) -> _FileDiagnosis:
    try:
        if not outcome.kind or not (analysis := get_analysis()).raw.data:
            return _FileDiagnosis("skipped")
        key = index, analysis.context, analysis.hints, analysis.file_type, analysis.chosen_encoding, outcome.encoding
        if (cache_key := (*key, bool(detectors))) not in cache:
            cache[cache_key] = _diagnose_analysis(analysis, detectors)
        return cache[cache_key]
    except InputError as error:
        return _FileDiagnosis("skipped", escape_control_characters(str(error)))


def _diagnose_analysis(analysis: Analysis, detectors: Detectors | None) -> _FileDiagnosis:
    """Diagnose one file as its own report does, with the browsers' `detectors` if they are loaded."""
    if detectors and must_browsers_guess(analysis):
        analysis = apply_detectors(analysis, detectors)
    tone, summary = summarize_findings(run_rules(analysis, _PROBLEM_RULES).findings)
    if summary == BROWSER_DEPENDENT_TITLE and is_unanimous(analysis, analysis.browser_choices):
        summary = RULES["undeclared"].title
    return _FileDiagnosis(tone, summary, analysis.verdict.encoding, _qualify_verdict(analysis), analysis.is_ascii)


def _qualify_verdict(analysis: Analysis) -> str:
    """Return the qualifier of a verdict that no declaration guarantees, or an empty string."""
    if analysis.verdict.source == "kind" and not analysis.is_ascii:
        return "only if told"
    return PREDICTED_NOTE if must_browsers_guess(analysis) else ""


def _summarize_changes(outcome: Outcome) -> str:
    """Return one message per change code in `outcome`, or per task code if it has no changes."""
    changes = [change for change in outcome.changes if change.code != "unwrapped"] or outcome.tasks
    messages = list({change.code: change.message for change in changes}.values())
    if len(messages) > _MAX_CHANGE_MESSAGES:
        messages[_MAX_CHANGE_MESSAGES:] = ["And more."]
    return " ".join(messages)


def format_file_names(names: list[str]) -> str:
    listed_names = ", ".join(names[:_MAX_FILE_NAMES])
    omitted_count = len(names) - _MAX_FILE_NAMES
    return f"{listed_names} and {format_count(omitted_count, 'other')}" if omitted_count > 0 else listed_names
