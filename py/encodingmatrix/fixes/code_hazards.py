"""The lines of code that may behave differently after transcoding, most severe first."""

import heapq
import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby

from ..analysis import Analysis
from ..decoding import ASCII_TRAIL_ENCODINGS, Encoding
from ..decoding.encoders import encode_as
from ..file_types.readers import LEGACY_LABEL
from ..file_types.split_pattern import SplitPattern
from ..lazy import compile_lazily
from .results import Change
from .source_code import find_outdated_directives

_MAX_LINE_EXCERPT_BYTES = 160


class _Hazard(SplitPattern):
    """Code that may behave differently in UTF-8. `pattern` matches lowercased bytes; `reason` completes "Line 3 …"."""

    def __init__(self, pattern: bytes, reason: str) -> None:
        super().__init__(pattern)
        self.reason = reason


_STRING = rb"""(?:"(?:[^"\\\n]|\\.){0,400}+"|'(?:[^'\\\n]|\\.){0,400}+')"""
_NESTED_ARGUMENT = rb"""(?:%s|[^"'()\[,\n]|[(\[](?:%s|[^"'()\[\]\n]){0,200}+[)\]]){1,200}+""" % (_STRING, _STRING)

_BYTE_TRANSLATION = _Hazard(
    rb"strtr\s*+\(%s,%s,|tr/[^/\n\x80-\xff]{0,200}+[\x80-\xff]|(?:trim|strc?spn|strpbrk)\s*+\(%s,\s*+[\"'][^\"'\n\x80-\xff]{0,80}+[\x80-\xff]"
    % (_NESTED_ARGUMENT, _NESTED_ARGUMENT, _NESTED_ARGUMENT),
    "will break: it treats a string as a list of bytes, and a letter now takes several",
)
_BYTE_PATTERN = _Hazard(
    rb"""(?:preg_\w{1,30}+|eregi?(?:_replace)?)\s*+\(\s*+(?=(?:"[^"\n\x80-\xff]{0,400}+|'[^'\n\x80-\xff]{0,400}+)[\x80-\xff])"""
    rb"""%s(?<![^\w\s]u.)(?<![^\w\s]u[a-z].)(?<![^\w\s][a-z]u.)(?<![^\w\s][a-z][a-z]u.)"""
    rb"|(?:=|!)~\s*+[ms]?/[^/\n\x80-\xff]{0,200}+[\x80-\xff]" % _STRING,
    "will break if its pattern counts or lists letters: without /u it matches bytes",
)
_BYTE_LITERAL = _Hazard(
    rb"\\x[89a-f][0-9a-f]|\\[23][0-7][0-7]|(?:chr\s*+\(|ord\s*+\([^\n]{1,60}?\)\s*+[<>=]=?+)\s*+"
    rb"(?:12[7-9]|1[3-9][0-9]|2[0-5][0-9]|0x(?:7f|[89a-f][0-9a-f]))\b",
    "will break if it means a letter: it has a byte value above 127",
)
_LITERAL_COMPARISON = _Hazard(
    rb"""(?:=|!)==?+\s*+["'][^"'\n\x80-\xff]{0,200}+[\x80-\xff]""",
    "will break if the other operand has the byte values that this file spells out",
)
_CHARACTER_CONSTANT = _Hazard(
    rb"(?:==|!=|case)\s*+'[\xc2-\xf4][\x80-\xbf]++'|\[[^\]\n]{1,20}+\]\s*+===?\s*+\"[\xc2-\xf4][\x80-\xbf]++\"",
    "will break if it compares one byte: this letter now takes several",
)
_PHP_SERIALIZED_STRING = _Hazard(
    rb'\bs:[0-9]++:\\?"(?=[^"\n\x80-\xff]*+[\x80-\xff])', "states a string's length in bytes, which has changed"
)
_ENCODING_NAME = _Hazard(
    rb"set names|character set|\biconv|\bmb_[a-z_]*(?:encoding|convert|language)|set_?char(?:set|acter)"
    rb"|utf8_(?:en|de)code|\bjcode|inputenc|%s" % LEGACY_LABEL,
    "names an encoding",
)
_NON_ASCII_QUERY = _Hazard(
    rb"""(?:\?|&)\w++=[^\s"'<>&\x80-\xff]*+[\x80-\xff]""", "has a query that will now be sent as UTF-8"
)
_BYTE_LENGTH_CALL = _Hazard(
    rb"(?<![\w.])(?:strlen|substr|lenb|midb|leftb|rightb)\s*+\(",
    "counts bytes, and a letter may now take more",
)
_BREAKING_HAZARDS = _BYTE_TRANSLATION, _BYTE_PATTERN, _BYTE_LITERAL, _CHARACTER_CONSTANT
_BACKSLASH_AFTER_CHARACTER = compile_lazily(rb"\\(?<=[\x80-\xbf]\\)")


def has_serialized_strings(analysis: Analysis) -> bool:
    return _PHP_SERIALIZED_STRING.is_found(analysis.transcoded.data)


def iter_lines_to_check(analysis: Analysis) -> Iterator[Change]:
    """Generate one task for each line that may behave differently in UTF-8.

    First come the lines that will break, then those that need review, and last those that only count bytes.
    """
    data, role = analysis.transcoded.data, analysis.file_type.role
    if role == "data":
        return
    lowercased = data.lower()

    @cache
    def find_updated_offsets() -> set[int]:
        return {offset for span in find_outdated_directives(data, analysis) for offset in range(*span)}

    def iter_matches(hazard: _Hazard) -> Iterator[tuple[int, str]]:
        for offset, _ in hazard.iter_spans(lowercased):
            # In a page only scripts matter: the repair percent-encodes links, and a URL in prose is never requested.
            is_inert = role in ("page", "part") and analysis.defects.syntax_contexts.get_context_at(offset) != "code"
            if not is_inert and offset not in find_updated_offsets():
                yield offset, hazard.reason

    breaking, reviewed, counting = (
        list(map(iter_matches, hazards)) for hazards in _select_hazards(analysis, lowercased)
    )
    source_encoding = analysis.detection.codec.web_encoding
    if role in ("code", "other") and source_encoding and source_encoding in ASCII_TRAIL_ENCODINGS:
        breaking.append(_iter_escaped_trail_bytes(data, source_encoding))
    listed_lines: set[int] = set()
    for code, iterators in ("line-to-check", breaking), ("line-to-check", reviewed), ("line-counts-bytes", counting):
        for line_number, offset, reason in _iter_first_hazard_per_line(data, heapq.merge(*iterators)):
            if line_number not in listed_lines:
                listed_lines.add(line_number)
                span = analysis.to_original_span(offset, offset)
                yield Change(code, f"Line {line_number:,} {reason}.", span, _extract_line_excerpt(data, offset))


def _select_hazards(analysis: Analysis, lowercased: bytes) -> tuple[list[_Hazard], list[_Hazard], list[_Hazard]]:
    """Select the hazards that break this file, those that need review, and those that only count bytes."""
    file_type = analysis.file_type
    is_code = file_type.role == "code"
    breaking = [_PHP_SERIALIZED_STRING] if is_code else []
    if is_code and file_type.is_program:
        breaking += _BREAKING_HAZARDS
        breaking += [_LITERAL_COMPARISON] if re.search(rb"\\x[89a-f][0-9a-f]", lowercased) else []
    reviewed = [_ENCODING_NAME] if is_code or file_type.role == "other" else []
    # The queries of a style sheet are percent-encoded.
    if file_type.role != "other" and file_type.name != "css" and not analysis.is_utf_8:
        reviewed.append(_NON_ASCII_QUERY)
    return breaking, reviewed, [_BYTE_LENGTH_CALL] if is_code else []


def _iter_first_hazard_per_line(data: bytes, hazards: Iterable[tuple[int, str]]) -> Iterator[tuple[int, int, str]]:
    """Iterate over the line number, offset and reason of the first of `hazards`, which are sorted, on each line."""
    current_line, previous_offset = 1, 0

    def advance_to_line(hazard: tuple[int, str]) -> int:
        nonlocal current_line, previous_offset
        current_line += data.count(b"\n", previous_offset, hazard[0])
        previous_offset = hazard[0]
        return current_line

    for line_number, line_hazards in groupby(hazards, advance_to_line):
        yield line_number, *next(line_hazards)


def _extract_line_excerpt(data: bytes, offset: int) -> str:
    prefix = data[max(offset - _MAX_LINE_EXCERPT_BYTES // 2, 0) : offset].rpartition(b"\n")[2]
    suffix = data[offset : offset + _MAX_LINE_EXCERPT_BYTES].partition(b"\n")[0]
    return (prefix + suffix).decode(errors="ignore").strip()


def _iter_escaped_trail_bytes(data: bytes, source_encoding: Encoding) -> Iterator[tuple[int, str]]:
    """Generate a hazard for each backslash after a character whose trail byte in `source_encoding` was 0x5C."""
    reason = f"has a backslash that made up for one inside a {source_encoding} character, and must now go"
    for offset in map(re.Match.start, _BACKSLASH_AFTER_CHARACTER.finditer(data)):
        character = data[max(offset - 4, 0) : offset].decode(errors="ignore")[-1:]
        if encode_as(character, source_encoding).endswith(b"\\"):
            yield offset - len(character.encode()), reason
