"""The reports of `encodingmatrix fix`: the summary, the diff and JSON Lines."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..fixes import Change
from ..migrating import Outcome, Summary
from ..plurals import format_count
from ..workspace.walker import EXCLUDED_REASON, GITIGNORED_REASON
from .terminal import Terminal

_HINT_BY_OVERRIDE_OPTION = {
    "encoding": "Name the encoding with --encoding to go ahead.",
    "code": "--code converts that too.",
    "name": "Name the file, or match it with --include, to convert it.",
}
_NOTE_BY_SKIP_REASON = {
    EXCLUDED_REASON: "Skipped by an exclude pattern: {}.",
    GITIGNORED_REASON: "Skipped as ignored by git: {}. --no-respect-gitignore includes them.",
}


def iter_summary_lines(summary: Summary) -> Iterator[str]:
    yield summary.headline
    if summary.renamed_count:
        yield f"Renamed to UTF-8: {format_count(summary.renamed_count, 'file')}."
    for (reason, override_option), names in summary.names_by_block_reason.items():
        explanation = f"{reason} {_HINT_BY_OVERRIDE_OPTION[override_option]}" if override_option else reason
        if len(names) == 1:
            yield f"{names[0]}: Left as it is. {explanation}"
        else:
            yield f"{len(names):,} files were left as they are. {explanation}"
            yield from (f"  {name}" for name in names)
    for reason, note in _NOTE_BY_SKIP_REASON.items():
        if file_count := summary.counts_by_skip_reason[reason]:
            yield note.format(format_count(file_count, "file"))
    if summary.skipped_legacy_names:
        yield "Skipped, and not UTF-8:"
        yield from (f"  {name}" for name in summary.skipped_legacy_names)
    if tasks := summary.tasks:
        yield "Still to do:"
        yield from (f"  {task}" for task in tasks)


def format_backup_note(run_directory: Path) -> str:
    # Without the run's unique name, equal runs print equal summaries.
    return f"'encodingmatrix undo' restores the originals, which are kept in {run_directory.parent}"


def format_json_line(outcome: Outcome) -> str:
    """Serialize `outcome` as one line of ASCII JSON. An undecodable byte of a name becomes a lone surrogate."""

    def serialize_change(change: Change) -> dict[str, Any]:
        return {
            "code": change.code,
            "message": change.message,
            "span": change.span and change.span._asdict(),
            "line": outcome.get_line_number(change),
            "before": change.before,
            "after": change.after,
        }

    scalar_fields = ("name", "path", "status", "reason", "kind", "encoding", "override_option", "changes_left_out")
    record = {
        **{name: getattr(outcome, name) for name in scalar_fields},
        "changes": list(map(serialize_change, outcome.changes)),
        "tasks": list(map(serialize_change, outcome.tasks)),
        "sample": [line._asdict() for line in outcome.sample],
    }
    return f"{json.dumps(record)}\n"


def print_diff(outcome: Outcome) -> None:
    """Print the changes and tasks of `outcome` with their locations, and a sample of its decoded text."""
    if not outcome.changes:
        return
    terminal = Terminal(sys.stdout)
    for marker, encoding in ("---", outcome.encoding), ("+++", "UTF-8"):
        suffix = f" ({encoding})" if outcome.status == "converted" else ""
        terminal.print_line((f"{marker} {outcome.name}{suffix}", "bold"))
    for line_number, text in outcome.sample:
        terminal.print_line((f" line {line_number}: ", "dim"), text)
    for change in (*outcome.changes, *outcome.tasks):
        location = f"byte {change.span.start:,}" if change.span else "whole file"
        if change_line_number := outcome.get_line_number(change):
            location = f"line {change_line_number}, {location}"
        terminal.print_line((f"@@ {location} @@", "note"), f" {change.code}: {change.message}")
        if change.before:
            terminal.print_line((f"-{change.before}", "removed"))
        if change.after:
            terminal.print_line((f"+{change.after}", "added"))
    if outcome.changes_left_out:
        terminal.print_line(f"and {format_count(outcome.changes_left_out, 'more change')}")
