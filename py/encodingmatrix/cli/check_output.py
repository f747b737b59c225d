"""The output formats and the summary of `check`."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import astuple

from ..plurals import format_count
from ..rules import get_severity_rank
from ..scanning import FallbackScore, Result, Summary
from .annotations import format_location_prefix, open_sarif_printer, print_github_annotations
from .terminal import Terminal, escape_controls

ResultPrinter = Callable[[Result], None]

_CSV_DOCUMENT_COLUMNS = ("path", "url", "encoding", "actual")
# Each is the name of a field of Finding.
_CSV_FINDING_COLUMNS = ("line", "column", "severity", "code", "message", "fix")


def _print_text(result: Result) -> None:
    for finding in result.reported_findings:
        Terminal(sys.stdout).print_line(
            # GitHub Actions runs a line that starts with "::" as a workflow command.
            "./" if result.name.lstrip().startswith("::") else "",
            format_location_prefix(result, finding),
            (finding.code, finding.severity),
            f" {finding.message} ",
            (f"[{finding.severity}]", "dim"),
        )


def _print_json(result: Result) -> None:
    from ..reporting.report import to_json_value

    print(json.dumps(to_json_value(result)))


@contextmanager
def _open_csv_printer() -> Iterator[ResultPrinter]:
    import csv

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL)
    writer.writerow((*_CSV_DOCUMENT_COLUMNS, *_CSV_FINDING_COLUMNS))

    def print_rows(result: Result) -> None:
        rows = [[getattr(finding, column) for column in _CSV_FINDING_COLUMNS] for finding in result.reported_findings]
        for row in rows or [[None] * len(_CSV_FINDING_COLUMNS)]:
            writer.writerow(map(_escape_csv_cell, (result.name, result.url, result.encoding, result.actual, *row)))

    yield print_rows


PRINTER_BY_FORMAT: dict[str, Callable[[], AbstractContextManager[ResultPrinter]]] = {
    "text": lambda: nullcontext(_print_text),
    "jsonl": lambda: nullcontext(_print_json),
    "csv": _open_csv_printer,
    "github": lambda: nullcontext(print_github_annotations),
    "sarif": open_sarif_printer,
}


def _escape_csv_cell(value: object) -> object:
    """Prefix an apostrophe to a string that a spreadsheet would parse as a formula, a date (1-2) or a number (007)."""
    if not isinstance(value, str):
        return value
    text = escape_controls(value)
    is_formula = text.lstrip().startswith(tuple("=+-@＝＋－＠"))
    is_number = bool(text) and not text.strip("0123456789.,:/-+eE% ")
    return f"'{text}" if is_formula or is_number else text


def print_summary(terminal: Terminal, summary: Summary) -> None:
    """Print the totals in `summary`."""
    if summary.findings or summary.unreadable:
        terminal.print_line()
    unreadable_note = f" ({summary.unreadable:,} unreadable)" if summary.unreadable else ""
    total = format_count(summary.documents, "document")
    terminal.print_line((f"{total}, {summary.with_errors:,} with errors{unreadable_note}", "bold"))
    if strict_failure_count := summary.failed - summary.with_errors:
        terminal.print_line(f"{strict_failure_count:,} more with warnings, which fail a strict check")
    if summary.skipped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary.skipped.most_common())
        terminal.print_line(f"{summary.skipped.total():,} skipped: {reasons}")
    if summary.encodings:
        terminal.print_line("by the encoding that browsers use:")
        terminal.print_table([[name, f"{count:,}"] for name, count in summary.encodings.most_common()])
    if summary.findings:
        terminal.print_line("by finding:")
        counts = sorted(summary.findings.items(), key=lambda item: (get_severity_rank(item[0][0]), -item[1], item[0]))
        rows = [[code, severity, f"{count:,}"] for (severity, code), count in counts]
        terminal.print_table(rows, left_column_count=2)
    _print_scores(terminal, "how often each method would have given the declared text:", summary.scores)
    _print_scores(terminal, "the same, for pages in legacy encodings only:", summary.legacy_scores)


def _print_scores(terminal: Terminal, title: str, score_by_tld: Mapping[str, FallbackScore]) -> None:
    if not score_by_tld:
        return
    ranked_scores = sorted(score_by_tld.items(), key=lambda item: (-item[1].pages, item[0]))
    labelled_scores = [(f".{tld}", score) for tld, score in ranked_scores]
    if len(labelled_scores) > 1:
        column_totals = map(sum, zip(*map(astuple, score_by_tld.values()), strict=True))
        labelled_scores.append(("all", FallbackScore(*column_totals)))
    rows = [["TLD", "pages", "TLD fallback", "locale fallback", "content guess"]]
    for label, score in labelled_scores:
        correct_counts = score.by_tld, score.by_locale, score.by_content
        rows.append(
            [label, f"{score.pages:,}", *(f"{count:,} ({count / score.pages:.0%})" for count in correct_counts)]
        )
    terminal.print_line(title)
    terminal.print_table(rows, has_heading=True)
