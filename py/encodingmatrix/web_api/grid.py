"""The view model of the comparison grid: each distinct decoding of a document, most probable first."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypedDict

from ..decoding import DecodedCharacter, Encoding, iter_characters, normalize_label
from ..differential import Reading
from ..guessing import Guess, language_name
from ..plurals import format_count
from ..reporting.report import Report
from ..rules.undeclared import format_browser_name
from ..sniffing import BrowserChoice
from ..span import Span
from .styled_text import StyledText, decode_styled_text, format_hex, format_message, get_language_tag

_MIN_LIKELY_PROBABILITY = 0.01
# Even if one decoding is certain, a few alternatives are displayed for comparison.
_MIN_EXPANDED_ROWS = 4
_MAX_CELL_BYTES = 40
_CELL_CACHE_SIZE = 256


class GridColumn(TypedDict):
    span: Span
    label: str
    hex: str


class GridRow(TypedDict):
    """A group of encodings that decode the document identically."""

    encodings: tuple[Encoding, ...]
    name: Encoding
    """The encoding that represents the group."""
    lang: str
    language: str
    probabilityLabel: str
    probability: float
    errorCount: int
    cells: list[StyledText]
    isSelected: bool
    usedBy: list[str]
    """The browsers, or the policy, that use this decoding."""
    isBestGuess: bool
    """Whether this row is selected when there is no override."""
    isAscii: bool
    isCollapsed: bool


class GridView(TypedDict):
    summary: str
    warning: str
    columns: list[GridColumn]
    rows: list[GridRow]
    isComplete: bool
    """Whether the cells of collapsed rows are styled too."""


def get_selected_encoding(report: Report) -> Encoding:
    """Get the user's override or else the actual encoding, or the best guess if that is not a web encoding."""
    return normalize_label(report.chosen or report.actual or "") or report.guesses[0].encoding


def get_decoding_language_tag(report: Report, encoding: Encoding) -> str:
    """Get the `lang` attribute for the document of `report` when decoded as `encoding`."""
    return get_language_tag(encoding, _get_likely_language(_find_guess(report, encoding)))


def format_probability(probability: float, *, greater_than_prefix: str = ">") -> str:
    if probability > 0.99:
        return f"{greater_than_prefix}99%"
    return f"{probability:.0%}" if probability >= _MIN_LIKELY_PROBABILITY else "<1%"


class CellCache:
    """The styled cells of one document. Each keystroke in the settings form requests mostly the same cells again."""

    def __init__(self, data: bytes) -> None:
        self.data = data

        @lru_cache(_CELL_CACHE_SIZE)
        def get_reference_characters(encoding: Encoding, span: Span) -> frozenset[DecodedCharacter]:
            return frozenset(iter_characters(data, encoding, *span))

        @lru_cache(_CELL_CACHE_SIZE)
        def get_cell(encoding: Encoding, span: Span, lang: str, reference_encoding: Encoding) -> StyledText:
            return decode_styled_text(data, encoding, span, lang, get_reference_characters(reference_encoding, span))

        self.get_cell: Callable[[Encoding, Span, str, Encoding], StyledText] = get_cell


def build_grid_view(
    cell_cache: CellCache,
    report: Report,
    *,
    is_complete: bool,
    detected_encoding: str | None = None,
    browser_choices: Sequence[BrowserChoice] = (),
) -> GridView:
    """Build the grid for `report`.

    Styling the cells dominates the cost, so collapsed rows get plain text unless `is_complete` is true.
    `detected_encoding` is the actual encoding without the user's override. `browser_choices` is empty unless the
    browsers can differ.
    """
    matrix = report.matrix
    selected_encoding = get_selected_encoding(report)
    detected_encoding = detected_encoding or report.actual or ""
    column_spans = (column.span for column in matrix.columns)
    cell_spans = [Span(start, min(end, start + _MAX_CELL_BYTES)) for start, end in column_spans]
    rank_by_encoding = {encoding: rank for rank, guess in enumerate(report.guesses) for encoding in guess.encodings}

    def get_sort_key(reading: Reading) -> tuple[bool, int, int]:
        rank = rank_by_encoding.get(reading.encodings[0], len(rank_by_encoding))
        return detected_encoding not in reading.encodings, rank, reading.errors

    encoding_by_consumer = _get_encoding_by_consumer(report, browser_choices)
    rows = []
    for row_index, reading in enumerate(sorted(matrix.readings, key=get_sort_key)):
        row = _build_row(report, reading, detected_encoding, encoding_by_consumer, row_index)
        if row["isCollapsed"] and not is_complete:
            row["cells"] = [{"runs": [{"text": sample}], "lang": row["lang"]} for sample in reading.samples]
        else:
            row["cells"] = [
                cell_cache.get_cell(row["name"], span, row["lang"], selected_encoding) for span in cell_spans
            ]
        rows.append(row)
    columns: list[GridColumn] = [
        {
            "span": column.span,
            "label": f"{column.place.capitalize()}, byte {column.span.start:,}",
            "hex": format_hex(cell_cache.data, column.span),
        }
        for column in matrix.columns
    ]
    return {
        "summary": _format_summary(report),
        "warning": _format_warning(report, detected_encoding),
        "columns": columns,
        "rows": rows,
        "isComplete": is_complete,
    }


def _get_encoding_by_consumer(report: Report, choices: Sequence[BrowserChoice]) -> dict[str, Encoding]:
    verdict = report.verdict
    if verdict.policy != "browser":
        return {"This policy": verdict.encoding}
    if verdict.source == "kind":
        return {}
    return {format_browser_name(choice.browser): choice.encoding for choice in choices} or {
        "Browsers": verdict.encoding
    }


def _build_row(
    report: Report, reading: Reading, detected_encoding: str, encoding_by_consumer: dict[str, Encoding], row_index: int
) -> GridRow:
    """Build the row for `reading`, without its cells."""
    # The guesses cover only the 40 web encodings, so their probabilities do not apply to data in any other.
    has_probabilities = _is_web_encoding(detected_encoding)
    guess = _find_guess(report, reading.encodings[0]) if has_probabilities else None
    probability = guess.probability if guess else 0
    language = _get_likely_language(guess)
    is_selected = report.actual in reading.encodings
    is_best_guess = detected_encoding in reading.encodings
    consumers = [consumer for consumer, encoding in encoding_by_consumer.items() if encoding in reading.encodings]
    preferred_names = (
        get_selected_encoding(report),
        normalize_label(detected_encoding),
        *encoding_by_consumer.values(),
        guess and guess.encoding,
        reading.encodings[0],
    )
    name = next(name for name in preferred_names if name and name in reading.encodings)
    is_ascii = bool(guess and guess.nothing_to_guess)
    is_plausible = probability >= _MIN_LIKELY_PROBABILITY or (guess and row_index < _MIN_EXPANDED_ROWS)
    return {
        "encodings": reading.encodings,
        "name": name,
        "lang": get_language_tag(name, language),
        "language": "ASCII" if is_ascii else language_name(language) if language else "",
        "probabilityLabel": format_probability(probability) if has_probabilities and not is_ascii else "n/a",
        "probability": round(probability, 3),
        "errorCount": reading.errors,
        "cells": [],
        "isSelected": is_selected,
        "usedBy": ["Browsers"] if len(consumers) == len(encoding_by_consumer) > 1 else consumers,
        "isBestGuess": is_best_guess,
        "isAscii": is_ascii,
        "isCollapsed": not (is_selected or consumers or is_best_guess or is_plausible),
    }


def _is_web_encoding(name: str) -> bool:
    return normalize_label(name) == name


def _find_guess(report: Report, encoding: Encoding) -> Guess | None:
    return next((guess for guess in report.guesses if encoding in guess.encodings), None)


def _get_likely_language(guess: Guess | None) -> str | None:
    """Get the language of `guess`, or None if `guess` is improbable: mojibake has no meaningful language."""
    return guess.language if guess and guess.probability >= _MIN_LIKELY_PROBABILITY else None


def _format_summary(report: Report) -> str:
    matrix = report.matrix
    if report.guesses[0].nothing_to_guess and _is_web_encoding(report.actual or ""):
        return "Every byte is ASCII, so there is nothing to guess: all 36 encodings that extend ASCII read it alike."
    summary = f"40 encodings give {format_count(len(matrix.readings), 'reading')}. Choose a row to override the guess."
    if (omitted_count := matrix.differing_spans - len(matrix.columns)) > 0:
        verb = "differs" if omitted_count == 1 else "differ"
        summary += f" {format_count(omitted_count, 'more span')} of the file {verb} too."
    return summary


def _format_warning(report: Report, detected_encoding: str) -> str:
    """Explain why the probabilities may mislead, or "" if they can be taken as they are."""
    if not _is_web_encoding(detected_encoding):
        return (
            f"The bytes are {detected_encoding}, which is none of the 40 that browsers know. No row reads them right."
        )
    if detected_encoding not in report.guesses[0].encodings:
        return (
            "The likelihoods weigh only the text. "
            f"Other evidence, such as a declaration, puts {detected_encoding} first."
        )
    close_guesses = [guess for guess in report.guesses[:_MIN_EXPANDED_ROWS] if guess.telling_words]
    if len(close_guesses) < 2:
        return ""
    examples = (f"“{' '.join(guess.telling_words[:3])}” in {guess.encoding}" for guess in close_guesses)
    return format_message(f"A close call. Which is right: {', or '.join(examples)}?")
