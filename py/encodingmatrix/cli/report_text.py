"""Printing a report as terminal text."""

from collections.abc import Collection, Iterable

from ..decoding import ASCII_COMPATIBLE, ASCII_INCOMPATIBLE, Encoding
from ..differential import Reading
from ..guessing import language_name
from ..plurals import format_count
from ..reporting.browser_results import BrowserResults
from ..reporting.report import Report
from ..rules import Finding
from ..rules.structure import format_structure_statement
from .terminal import Terminal, measure_width, replace_controls

# A decoding, with those of its encodings that the section lists.
_DecodingRow = tuple[list[Encoding], Reading]

_ENCODING_COLUMN_CELLS = max(map(len, Encoding))
_HEADING_CELLS = 10
_PREDICTION_NOTE_BY_BROWSER = {
    "Firefox": "Only a prediction. With the “witness” extra, its own detector answers.",
    "Chromium": "Only a prediction. Its own detector runs in the web app, not in the CLI.",
}


def print_report(terminal: Terminal, browser_results: BrowserResults, *, include_guesses: bool) -> None:
    report = browser_results.report
    matrix, verdict = report.matrix, report.verdict
    _print_heading(terminal, "structure", format_structure_statement(matrix, verdict.encoding, report.findings))
    hides_markup = any(
        entry.hides_markup and verdict.encoding in entry.encodings for entry in report.matrix.differences
    )
    _print_differences(terminal, report, {*ASCII_COMPATIBLE, verdict.encoding} if hides_markup else ASCII_COMPATIBLE)
    rows = _build_decoding_rows(report, ASCII_COMPATIBLE)
    _print_heading(terminal, "readings", f"{format_count(len(rows), 'distinct reading')} of the text")
    _print_decoding_rows(terminal, rows)
    _print_heading(terminal, "others", f"{len(ASCII_INCOMPATIBLE)} encodings that are not ASCII-compatible")
    _print_ascii_incompatible_rows(terminal, report)
    if include_guesses:
        _print_guesses(terminal, report)
    terminal.print_line()
    prediction_note = ", a prediction" if verdict.predicted else ""
    _print_heading(terminal, "verdict", f"{verdict.encoding} ({verdict.source}{prediction_note})")
    terminal.print_line(f"  {verdict.reason}")
    if browser_results.choices:
        _print_browser_choices(terminal, browser_results)
    elif verdict.chromium:
        terminal.print_line(f"  Chromium differs, and uses {verdict.chromium.encoding}. {verdict.chromium.reason}")
    _print_heading(terminal, "diagnosis", report.headline)
    for finding in report.findings:
        _print_finding(terminal, finding)
    if report.findings_left_out:
        terminal.print_line(f"  and {format_count(report.findings_left_out, 'more finding')}")


def _print_heading(terminal: Terminal, title: str, text: str) -> None:
    terminal.print_line((f"{title}:", "bold"), " " * (_HEADING_CELLS - len(title)), text)


def _print_browser_choices(terminal: Terminal, browser_results: BrowserResults) -> None:
    _print_heading(terminal, "browsers", "each chooses for itself")
    for choice in browser_results.choices:
        status = "garbled" if choice in browser_results.misdecoding_choices else "fits"
        reason = _PREDICTION_NOTE_BY_BROWSER[choice.browser] if choice.predicted else choice.reason
        encoding_cell = f"{choice.encoding:{_ENCODING_COLUMN_CELLS}}"
        terminal.print_line(f"  {choice.browser:9}", (encoding_cell, "name"), f" {status:8}{reason}")


def _format_labels(encodings: Iterable[Encoding]) -> str:
    return ", ".join(encoding.lower() for encoding in encodings)


def _print_differences(terminal: Terminal, report: Report, included_encodings: Collection[Encoding]) -> None:
    for difference in report.matrix.differences:
        encodings = [encoding for encoding in difference.encodings if encoding in included_encodings]
        if not encodings:
            continue
        terminal.print_line(f"  {_format_labels(encodings)}: from byte {difference.offset:,} ({difference.cause_hex})")
        terminal.print_line(f"    {difference.reason}")
        if difference.hides_markup and report.verdict.encoding in encodings:
            for title, view in ("as bytes:  ", difference.as_bytes), ("in browser:", difference.in_browser):
                terminal.print_line(f"    {title} {' | '.join(replace_controls(token.text) for token in view[:4])}")
        ellipsis = ", ..." if difference.more_sightings else ""
        for parser, tokens in ("a byte reader", difference.only_as_bytes), ("a browser", difference.only_in_browser):
            if tokens:
                terminal.print_line(f"    only {parser} sees {', '.join(map(str, tokens))}{ellipsis}")


def _build_decoding_rows(report: Report, included_encodings: Collection[Encoding]) -> list[_DecodingRow]:
    """Build a row per decoding by one of `included_encodings`. Rows and encodings are sorted most probable first."""
    rank_by_encoding = {guess.encoding: rank for rank, guess in enumerate(report.guesses)}

    def get_rank(encoding: Encoding) -> int:
        return rank_by_encoding.get(encoding, len(rank_by_encoding))

    rows = [
        (sorted(encodings, key=get_rank), decoding)
        for decoding in report.matrix.readings
        if (encodings := [encoding for encoding in decoding.encodings if encoding in included_encodings])
    ]
    return sorted(rows, key=lambda row: min(map(get_rank, row[1].encodings)))


def _print_decoding_rows(terminal: Terminal, rows: list[_DecodingRow]) -> None:
    sample_width = max(measure_width(terminal.escape_text(replace_controls(decoding.sample))) for _, decoding in rows)
    for (encoding, *equivalents), decoding in rows:
        span_note = f" (and {format_count(decoding.more_spans, 'more span')})" if decoding.more_spans else ""
        sample = terminal.pad_text(replace_controls(decoding.sample), sample_width if span_note or equivalents else 0)
        separator = "  " if sample_width else ""
        equivalents_note = f"{separator}also {_format_labels(equivalents)}" if equivalents else ""
        encoding_cell = f"{encoding.lower():{_ENCODING_COLUMN_CELLS}}"
        terminal.print_line("  ", (encoding_cell, "name"), " ", sample, (span_note, "dim"), equivalents_note)


def _print_ascii_incompatible_rows(terminal: Terminal, report: Report) -> None:
    matrix, rows = report.matrix, []
    for encodings, decoding in _build_decoding_rows(report, ASCII_INCOMPATIBLE):
        equivalents = [encoding for encoding in decoding.encodings if encoding in ASCII_COMPATIBLE]
        if equivalents:
            text = f"reads as {(Encoding.UTF_8 if Encoding.UTF_8 in equivalents else equivalents[0]).lower()}"
        else:
            text = replace_controls(decoding.sample)
        for encoding in encodings:
            structure = "differs" if encoding in matrix.structure_differs else "identical"
            structure = "unknown" if encoding in matrix.structure_unknown else structure
            rows.append([f"{encoding.lower():{_ENCODING_COLUMN_CELLS - 1}}", f"structure {structure}", text])
    terminal.print_table(rows, left_column_count=3)


def _print_guesses(terminal: Terminal, report: Report) -> None:
    best_guess = report.guesses[0]
    if best_guess.nothing_to_guess:
        text = f"nothing to guess: plain ASCII, with 0 undecodable bytes in all {len(ASCII_COMPATIBLE)}"
        _print_heading(terminal, "guess", text)
        return
    _print_heading(terminal, "guess", best_guess.encoding.lower())
    error_counts = {encoding: decoding.errors for decoding in report.matrix.readings for encoding in decoding.encodings}
    count_width = len(f"{max(error_counts.values()):,}")
    rows = []
    for guess in report.guesses:
        encoding_cell = f"{guess.encoding.lower():{_ENCODING_COLUMN_CELLS - 1}}"
        probability = f"{guess.probability:6.1%}"
        language = language_name(guess.language) if guess.language and probability.strip() != "0.0%" else ""
        error_cell = f"{error_counts[guess.encoding]:{count_width},} undecodable"
        equivalents = _format_labels(encoding for encoding in guess.encodings if encoding != guess.encoding)
        notes = " ".join(guess.telling_words) + (f"  also {equivalents}" if equivalents else "")
        rows.append([encoding_cell, probability, language, error_cell, notes.strip()])
    terminal.print_table(rows, left_column_count=5)


def _print_finding(terminal: Terminal, finding: Finding) -> None:
    position = f" at line {finding.line}, column {finding.column}" if finding.line else ""
    offset = f" (byte {finding.span.start:,})" if finding.span else ""
    terminal.print_line()
    terminal.print_line((finding.severity, finding.severity), " ", (finding.code, "bold"), position, offset)
    terminal.print_line(f"  {finding.message}")
    if finding.fix:
        terminal.print_line("  ", ("fix:", "bold"), f" {finding.fix}")
    for snippet in finding.snippets:
        terminal.print_line("    ", (f"{snippet.label}:", "dim"))
        for line in snippet.text.split("\n"):
            terminal.print_line(f"      {line}")
