"""Rules on parser differentials between a byte-level filter and a browser, rated by whether they affect this page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING

from ..analysis import Analysis
from ..decoding import ASCII_COMPATIBLE, ASCII_TRAIL_ENCODINGS, ISO_2022_JP_ESCAPE, Encoding, decode_span, is_trail_byte
from ..file_types import parse_content_type
from ..lazy import compile_lazily
from ..markup import CODE_ELEMENTS
from ..span import Span
from .rule import Finding, Severity, Violation, define_rule, get_severity_rank

if TYPE_CHECKING:
    from ..differential import Difference, Matrix, ScriptDifference, StructureComparison

_DECODE_FIRST_ADVICE = "Decode the page as browsers do before filtering it, and serve it as UTF-8 with a declaration."
_BACKSLASH_BEFORE_SYNTAX = compile_lazily(rb"""\\(?<=[\x81-\xfe].)(?=["'`\\])""")


@define_rule(
    "structure-differs",
    "error",
    "Markup can hide from a filter",
    cause="A filter that reads bytes and a browser see other tokens. Hidden active content is always an error if "
    "browsers use that encoding.",
    fix_help="Decode the page as browsers do before filtering it, and serve declared UTF-8.",
    effect="damages",
    summary="A filter that reads bytes can see other markup than a browser.",
)
def check_structure_differs(analysis: Analysis) -> Iterator[Violation]:
    effective_encoding = analysis.policy_verdict.encoding
    for comparison in _get_relevant_comparisons(analysis):
        yield from (
            _build_structure_violation(analysis, difference, effective_encoding)
            for difference in comparison.differences
        )


@define_rule(
    "disguised-name",
    "error",
    "Markup can hide from a filter",
    cause="An ISO-2022-JP escape splits a tag name, an attribute name or a script URL, as in `on<ESC>(Bclick`.",
    fix_help="Decode the page as browsers do before filtering it, and serve declared UTF-8.",
    effect="damages",
    summary="An escape sequence hides a name from filters.",
)
def check_disguised_name(analysis: Analysis) -> Iterator[Violation]:
    effective_encoding = analysis.policy_verdict.encoding
    for name in analysis.structure.compare_encoding(Encoding.ISO_2022_JP).disguised_names[:1]:
        severity = _compute_severity(analysis, (Encoding.ISO_2022_JP,), effective_encoding)
        message = (
            f"Under ISO-2022-JP an escape sequence vanishes from inside a name or URL, so a browser sees {name} where "
            "a filter that reads bytes sees something else. "
            f"{_describe_relevance(analysis, severity, effective_encoding)}"
        )
        yield Violation(message, _DECODE_FIRST_ADVICE, name.span, severity=severity)


@define_rule(
    "script-differs",
    "error",
    "Code can hide from a filter",
    cause="A backslash or backtick byte in code is part of another character.",
    fix_help="Decode the page as browsers do before filtering it, and serve declared UTF-8.",
    effect="damages",
    summary="A filter that reads bytes can see other code than a browser.",
)
def check_script_differs(analysis: Analysis) -> list[Violation]:
    effective_encoding = analysis.policy_verdict.encoding
    violations = [
        _build_script_violation(analysis, difference, effective_encoding)
        for difference in _iter_script_differences(analysis, effective_encoding)
    ]
    return sorted(violations, key=lambda violation: get_severity_rank(violation.severity or "error"))[:1]


@define_rule(
    "structure-unchecked",
    "warning",
    "Not all of the markup was compared",
    cause="The document is far denser in tags or escapes than real pages, so the comparison stopped early.",
    fix_help="Decode the page as browsers do before filtering it, and serve declared UTF-8.",
    summary="Not all of the markup could be compared.",
)
def check_structure_unchecked(analysis: Analysis) -> Iterator[Violation]:
    effective_encoding = analysis.policy_verdict.encoding
    groups = (
        *(comparison.unknown for comparison in _get_relevant_comparisons(analysis)),
        analysis.structure.script_comparison.unknown,
    )
    if unknown := list(dict.fromkeys(chain.from_iterable(groups))):
        severity = _compute_severity(analysis, unknown, effective_encoding)
        message = (
            "The markup is too dense to be compared to its end under "
            f"{_format_encoding_list(unknown, effective_encoding)}, so the rest may "
        )
        message += (
            "hide something from a filter that reads bytes. "
            f"{_describe_relevance(analysis, severity, effective_encoding)}"
        )
        yield Violation(message, _DECODE_FIRST_ADVICE, severity="note" if severity == "note" else None)


def format_structure_statement(matrix: Matrix, effective_encoding: Encoding, findings: Sequence[Finding]) -> str:
    """Build the predicate for “the structure”.

    That is the matrix's count among the 36 ASCII-compatible encodings, unless the encoding in use hides markup.
    """
    error_codes = {finding.code for finding in findings if finding.severity == "error"}
    if (
        error_codes.isdisjoint((check_structure_differs.code, check_disguised_name.code))
        or effective_encoding in ASCII_COMPATIBLE
    ):
        return matrix.headline
    return f"differs in {effective_encoding}, the encoding that browsers use for this page"


def _get_relevant_comparisons(analysis: Analysis) -> list[StructureComparison]:
    """Get the comparisons to report. Every page differs under UTF-16 and replacement, so those count only in use."""
    structure, effective_encoding = analysis.structure, analysis.policy_verdict.encoding
    incompatible_encodings = dict.fromkeys(
        encoding for encoding in (Encoding.ISO_2022_JP, effective_encoding) if encoding not in ASCII_COMPATIBLE
    )
    return [structure.ascii_compatible_comparison, *map(structure.compare_encoding, incompatible_encodings)]


def _compute_severity(analysis: Analysis, encodings: Sequence[Encoding], effective_encoding: Encoding) -> Severity:
    """Return "error" if one of `encodings` is in use, "warning" if software may select one, and otherwise "note"."""
    if parse_content_type(analysis.context.content_type).syntax != "html":
        return "note"
    if effective_encoding in encodings:
        return "error"
    has_escapes = Encoding.ISO_2022_JP in encodings and ISO_2022_JP_ESCAPE.search(analysis.raw.data)
    may_be_selected = not analysis.is_declared and (
        has_escapes or any(encoding in ASCII_COMPATIBLE for encoding in encodings)
    )
    return "warning" if may_be_selected else "note"


def _describe_relevance(analysis: Analysis, severity: Severity, effective_encoding: Encoding) -> str:
    if severity == "error":
        return "That is the encoding that browsers use for this page."
    if severity == "warning":
        return "The page declares nothing, so some software may well decode it that way."
    if parse_content_type(analysis.context.content_type).syntax != "html":
        return "It is not served as HTML, so browsers are not affected."
    return f"Browsers use {effective_encoding} for this page, so they are not affected."


def _format_encoding_list(encodings: Sequence[Encoding], effective_encoding: Encoding) -> str:
    names = sorted(encodings, key=lambda encoding: encoding is not effective_encoding)
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def _build_structure_violation(analysis: Analysis, difference: Difference, effective_encoding: Encoding) -> Violation:
    severity = _compute_severity(analysis, difference.encodings, effective_encoding)
    if severity == "error" and difference.honest:
        message = (
            f"The page simply is {effective_encoding}, so a filter that reads it as ASCII bytes does not see all the "
            "markup that a browser sees. That is so for any page in this encoding, and hides no active content here."
        )
        return Violation(message, _DECODE_FIRST_ADVICE, difference.cause, severity="note")
    message = (
        f"Under {_format_encoding_list(difference.encodings, effective_encoding)}, a filter that reads bytes and a "
        f"browser see different markup. {difference.reason}"
    )
    for side, tokens in (("browser", difference.only_in_browser), ("filter", difference.only_as_bytes)):
        if tokens:
            message += f" Only the {side} sees {', '.join(map(str, tokens[:2]))}."
    if difference.hides_markup and difference.only_in_browser:
        message += f" So a filter such as lol-html misses {difference.only_in_browser[0]}."
    return Violation(
        f"{message} {_describe_relevance(analysis, severity, effective_encoding)}",
        _DECODE_FIRST_ADVICE,
        difference.cause,
        severity=severity,
    )


def _iter_script_differences(analysis: Analysis, effective_encoding: Encoding) -> Iterator[ScriptDifference]:
    yield from analysis.structure.script_comparison.differences
    # The list is truncated, and benign differences must not displace one that terminates a string.
    if analysis.structure.script_comparison.omitted_count and effective_encoding in ASCII_TRAIL_ENCODINGS:
        data = analysis.raw.data
        for match in islice(_BACKSLASH_BEFORE_SYNTAX.finditer(data), 2000):
            if is_trail_byte(data, effective_encoding, match.start()):
                token = analysis.raw.token_index.get_raw_token_at(match.start())
                if token.parent in CODE_ELEMENTS:
                    from ..differential import ScriptDifference

                    yield ScriptDifference(
                        (effective_encoding,), Span(match.start() - 1, match.end()), "\\", token.parent
                    )
                    return


def _build_script_violation(
    analysis: Analysis, difference: ScriptDifference, effective_encoding: Encoding
) -> Violation:
    severity = _compute_severity(analysis, difference.encodings, effective_encoding)
    relevance = _describe_relevance(analysis, severity, effective_encoding)
    name = "backslash (5C)" if difference.character == "\\" else "backtick (60)"
    location = f"a {difference.place}" if difference.place in CODE_ELEMENTS else f"the {difference.place} handler"
    message = (
        f"Under {_format_encoding_list(difference.encodings, effective_encoding)}, a byte in {location} is part of "
        "another character, but a "
    )
    message += f"filter that reads bytes takes it for a {name}. The tags are the same for both"
    if not _can_move_string_boundary(analysis, difference):
        message += ", and no string seems to end elsewhere because of it."
        return Violation(message, _DECODE_FIRST_ADVICE, difference.span, severity="note")
    effect = "sees an escaped quote or character" if difference.character == "\\" else "sees a template string's edge"
    message += f", but the code is not: the filter {effect} where the browser does not. {relevance}"
    return Violation(message, _DECODE_FIRST_ADVICE, difference.span, severity=severity)


def _can_move_string_boundary(analysis: Analysis, difference: ScriptDifference) -> bool:
    """Check whether the byte changes where a string ends. Ordinary Japanese and Chinese text has many that do not."""
    data, end = analysis.raw.data, difference.span.end
    encoding = difference.encodings[0]
    if difference.character == "\\":
        following = decode_span(data, encoding, Span(end, end + 1))
        is_in_two_byte_run = encoding is Encoding.ISO_2022_JP and not following.isascii() and following != "¥"
        return not is_in_two_byte_run and data[end : end + 1] in (b'"', b"'", b"`", b"\\", b"\x1b")
    line_start = max(data.rfind(b"\n", max(end - 400, 0), end), data.rfind(b">", max(end - 400, 0), end), end - 400, 0)
    before = decode_span(data, encoding, Span(line_start, difference.span.start))
    return "`" in before or not (before.count('"') % 2 or before.count("'") % 2 or "//" in before or "/*" in before)
