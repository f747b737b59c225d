"""Markdown export of the report, for issue trackers and chats."""

import re
from collections.abc import Iterator

from ..lazy import compile_lazily
from ..plurals import format_count
from ..reporting.browser_results import BrowserResults
from ..reporting.report import Report
from ..rules.structure import format_structure_statement
from ..rules.undeclared import format_browser_name
from ..sources import Document
from ..span import Span
from .contrast import find_discriminating_span, render_sample, to_plain_string
from .decision import POLICY_TITLES, build_step_views
from .grid import CellCache, build_grid_view, get_selected_encoding
from .structure import CrossCheckView, build_structure_view
from .styled_text import escape_control_characters

# Characters that could start inline markup, a link, a mention or a table cell.
_SPECIAL_CHARACTER = compile_lazily(r"[\\`*_\[\]<>|&~#@!$]|:(?=//)|(?<=www)\.")


def render_markdown(results: BrowserResults, cross_check: CrossCheckView | None, excerpt_of: int | None) -> str:
    """Render the report as Markdown. `excerpt_of` is the original's size in bytes, if the document is an excerpt."""
    analysis, report = results.analysis, results.report
    sections = (
        _render_summary(results, excerpt_of),
        _render_browsers(results),
        _render_findings(report),
        _render_structure(analysis.raw.data, report),
        _render_cross_check(cross_check),
        _render_grid(analysis.document, report),
        _render_steps(results),
    )
    return "\n\n".join("\n".join(lines) for lines in map(list, sections) if lines) + "\n"


def _escape_text(text: str) -> str:
    return _SPECIAL_CHARACTER.sub(r"\\\g<0>", escape_control_characters(text))


def _format_code_span(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {escape_control_characters('; '.join(text.splitlines()))} {fence}"


def _format_offset(span: Span | None) -> str:
    return f" (byte {span.start:,})" if span else ""


def _format_table_row(*cells: str) -> str:
    return f"| {' | '.join(map(_escape_text, cells))} |"


def _render_summary(results: BrowserResults, excerpt_of: int | None) -> Iterator[str]:
    analysis, report, context = results.analysis, results.report, results.report.context
    yield from (f"## Encoding report: {_escape_text(analysis.document.name)}", "", _escape_text(report.headline), "")
    if analysis.verdict.source == "kind":
        yield f"- Its reader must be told: {_escape_text(analysis.verdict.encoding)}"
    elif not results.choices:
        yield f"- Browsers use: {_escape_text(analysis.verdict.encoding)}"
    if context.policy != "browser":
        yield f"- The policy “{POLICY_TITLES[context.policy]}” picks: {_escape_text(report.verdict.encoding)}"
    if report.actual:
        yield f"- {'Chosen' if report.chosen else 'The bytes are really'}: {_escape_text(report.actual)}"
    statement = format_structure_statement(report.matrix, report.verdict.encoding, report.findings)
    yield f"- Structure: {_escape_text(statement)}"
    excerpt_note = f", an excerpt of {excerpt_of:,}" if excerpt_of else ""
    yield f"- Size: {format_count(report.size, 'byte')}{excerpt_note}"
    settings = {
        "Content-Type": context.content_type,
        "URL": context.url,
        "Locale": context.locale,
        "Policy": context.policy,
    }
    yield from (f"- {name}: {_escape_text(value)}" for name, value in settings.items() if value)


def _render_browsers(results: BrowserResults) -> Iterator[str]:
    if not results.choices:
        return
    analysis, selected_encoding = results.analysis, get_selected_encoding(results.report)
    span = find_discriminating_span(analysis, selected_encoding, [choice.encoding for choice in results.choices])
    yield from ("### In each browser", "", "| Browser | Uses | Result | Sample |", "| --- | --- | --- | --- |")
    for choice in results.choices:
        sample = render_sample(analysis, choice.encoding, selected_encoding, span, "") if span else None
        yield _format_table_row(
            format_browser_name(choice.browser),
            f"{choice.encoding} (predicted)" if choice.predicted else choice.encoding,
            "garbled" if choice in results.misdecoding_choices else "fits",
            to_plain_string(sample),
        )


def _render_findings(report: Report) -> Iterator[str]:
    if report.findings:
        yield from ("### Findings", "")
    for finding in report.findings:
        location = (
            f", line {finding.line}, column {finding.column}{_format_offset(finding.span)}" if finding.span else ""
        )
        message = _escape_text(f"{finding.message} {finding.fix}".strip())
        yield f"- **{finding.severity}** `{finding.code}`{location}: {message}"
        for snippet in finding.snippets:
            yield f"  - {_escape_text(snippet.label)}: {_format_code_span(snippet.text)}"
    if report.findings_left_out:
        yield f"- {report.findings_left_out:,} more are left out."


def _render_structure(data: bytes, report: Report) -> Iterator[str]:
    differences = [view for view in build_structure_view(data, report)["differences"] if not view["isCollapsed"]]
    if differences:
        yield from ("### Where a filter and a browser differ", "")
    for difference in differences:
        encodings = _escape_text(", ".join(difference["encodings"]))
        location = f"byte {difference['span'].start:,} ({difference['hex']})"
        yield f"- {encodings}, at {location}: {_escape_text(difference['message'])}"
        for stream in difference["streams"]:
            tokens = " ".join(_format_code_span(to_plain_string(token["text"])) for token in stream["tokens"])
            line = f"  - {_escape_text(stream['title'])} {tokens or 'nothing'}"
            if stream["exclusiveNames"]:
                line += f". Only it sees {', '.join(map(_format_code_span, stream['exclusiveNames']))}"
            yield line


def _render_cross_check(cross_check: CrossCheckView | None) -> Iterator[str]:
    yield from ("### Cross-check with lol-html, Cloudflare’s byte-level HTML parser", "")
    if not cross_check:
        yield "It was not run."
        return
    yield _escape_text(cross_check["headline"])
    for disagreement in cross_check["disagreements"]:
        yield f"- {_escape_text(disagreement['text'])}{_format_offset(disagreement['span'])}"


def _render_grid(document: Document, report: Report) -> Iterator[str]:
    yield from ("### Readings", "", "| Read as | Likelihood | Undecodable | Sample |", "| --- | --- | ---: | --- |")
    sample_by_encodings = {reading.encodings: reading.sample for reading in report.matrix.readings}
    rows = build_grid_view(CellCache(document.data), report, is_complete=False)["rows"]
    expanded_rows = [row for row in rows if not row["isCollapsed"]]
    for row in expanded_rows:
        yield _format_table_row(
            row["name"],
            f"{row['probabilityLabel']} {row['language']}".strip(),
            f"{row['errorCount']:,}",
            sample_by_encodings[row["encodings"]],
        )
    if omitted_count := len(rows) - len(expanded_rows):
        yield from ("", f"Left out: {format_count(omitted_count, 'unlikely reading')}.")


def _render_steps(results: BrowserResults) -> Iterator[str]:
    yield from (f"### How {'a browser' if results.analysis.policy == 'browser' else 'that policy'} chooses", "")
    for number, step in enumerate(build_step_views(results), 1):
        text = _escape_text(step["text"]) + _format_offset(step["span"])
        yield f"{number}. {step['title']} ({step['outcome']}): {text}"
