"""The encoding directives of source files: decoding by them, updating them, and doubts where neither is possible."""

import re
from collections.abc import Iterator
from functools import cache, partial

from ..analysis import Analysis
from ..decoding import Encoding
from ..file_types.directives import DirectiveMatch, find_directives, find_source_directives
from ..lazy import compile_lazily
from ..sniffing.subresources import is_output_in_source_encoding
from .results import Doubt, Edit

_SQL_BINARY_LITERAL = compile_lazily(rb"(?is)\b_?binary\s*+'(?:[^'\\\x80-\xff]|\\[\0-\x7f]|'')*+\\?[\x80-\xff]")
_SQL_STATEMENT = compile_lazily(
    rb"(?im)^[ \t]*+(?:(create)\s++table(?:\s++if not exists)?"
    rb"|(?:insert|replace)(?:\s++ignore)?\s++into|copy)\s++([^\s(]++)"
)
_SQL_BINARY_COLUMN = compile_lazily(rb"(?i)\s(?:(?:tiny|medium|long)?blob|bytea|(?:var)?binary\s*+\()")


def apply_directive_codec(analysis: Analysis) -> Analysis:
    """Return an analysis under the non-web codec, such as cp850, that the file's directive names, or `analysis`."""
    if analysis.chosen_encoding or not analysis.file_type.directives or analysis.raw.is_utf_8:
        return analysis
    match = next(find_source_directives(analysis.raw.data, analysis.file_type.directives), None)
    codec = match.non_web_codec if match else None
    return analysis.with_context(analysis.context, codec.name) if codec else analysis


def generate_directive_edits(data: bytes, analysis: Analysis) -> Iterator[Edit]:
    """Generate an edit for each directive in `data` that must name UTF-8 once the file is transcoded."""
    for span, match in sorted(find_outdated_directives(data, analysis).items()):
        message = f"The {match.directive.title} now says UTF-8."
        yield Edit(*span, match.directive.utf_8_label, "declaration-updated", message)


def find_outdated_directives(data: bytes, analysis: Analysis) -> dict[tuple[int, int], DirectiveMatch]:
    """Return, by span, the directives that describe this file's bytes and name an encoding other than UTF-8."""
    match_by_span: dict[tuple[int, int], DirectiveMatch] = {}
    outputs_source_bytes = cache(partial(is_output_in_source_encoding, analysis.raw, analysis.file_type))
    for match in find_directives(data, analysis.file_type.directives):
        if match.directive.declares_source_encoding:
            is_outdated = match.encoding is not None or not analysis.is_ascii
        else:
            names_actual_encoding = analysis.is_correct_encoding(match.encoding) and not analysis.is_ascii
            is_outdated = bool(match.encoding or match.non_web_codec) and (
                names_actual_encoding or outputs_source_bytes()
            )
        if is_outdated and match.encoding is not Encoding.UTF_8:
            match_by_span.setdefault(match.span, match)
    return match_by_span


def iter_source_doubts(analysis: Analysis, is_changed: bool) -> Iterator[Doubt]:
    """Generate a doubt for each reason why the file's reader would decode the result differently from the original."""
    file_type = analysis.file_type
    if file_type.conversion_hazard and is_changed:
        yield Doubt("would-break", file_type.conversion_hazard)
    if analysis.is_ascii or not is_changed:
        return
    matches = list(find_source_directives(analysis.raw.data, analysis.file_type.directives))
    if file_type.needs_directive and not matches and not analysis.is_utf_8:
        title = file_type.directives[0].title
        yield Doubt("would-break", f"It has no {title}, so it would not be read as UTF-8. Add one.")
    # MySQL dumps switch to utf8 around each table definition.
    legacy_matches = [match for match in matches if match.encoding is not Encoding.UTF_8]
    for match in legacy_matches:
        title, first_match = match.directive.title, legacy_matches[0]
        if match.directive is first_match.directive and match.encoding is not first_match.encoding:
            yield Doubt("would-break", f"It has a {title} for {first_match.label} and another for {match.label}.")
        elif file_type.role != "linked" and not (match.encoding or match.non_web_codec or analysis.is_utf_8):
            yield Doubt("unsure-guess", f"Its {title} names the unknown encoding {match.label}.")
        elif file_type.name == "sql" and match.encoding and not analysis.is_correct_encoding(match.encoding):
            message = f"Its {title} says {match.label}, so the database stores its {analysis.actual_encoding} bytes."
            yield Doubt("would-break", message)
        else:
            continue
        break
    if file_type.name == "sql" and _has_binary_values(analysis.transcoded.data):
        yield Doubt("would-break", "It has binary values, whose bytes would change. Dump them with --hex-blob.")


def _has_binary_values(dump: bytes) -> bool:
    """Check whether the SQL `dump` has non-ASCII bytes in a binary literal, or in a row of a binary column."""
    if _SQL_BINARY_LITERAL.search(dump):
        return True
    if re.search(rb"\b_binary\s*+'|[(,]0x[0-9A-Fa-f]", dump):
        return False  # This dump marks its binary values, and all of them are ASCII.
    binary_tables = set()
    statements = list(_SQL_STATEMENT.finditer(dump))
    for statement, end in zip(statements, [*map(re.Match.start, statements[1:]), len(dump)], strict=False):
        table = statement[2].strip(b'`"')
        if statement[1] and _SQL_BINARY_COLUMN.search(dump, statement.end(), end):
            binary_tables.add(table)
        elif not statement[1] and table in binary_tables and not dump[statement.end() : end].isascii():
            return True
    return False
