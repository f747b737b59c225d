"""Fixes lines of an unknown format, such as CSV or JSON on standard input, without changing their syntax."""

import re
from typing import NamedTuple

from ..lazy import compile_lazily
from .confidence import SUSPECTED_CONFIDENCE
from .discovery import MAX_SEARCH_LENGTH
from .results import Ungarbled, build_result
from .strings import fix_strings, ungarble
from .syntax import compile_line_syntax

# A "|" after a non-ASCII character may be the trail byte of a misdecoded character. Any other is a delimiter.
_PIPE_DELIMITER = compile_lazily(r"(?<![^\0-\x7f])\|")


class FixedLine(NamedTuple):
    """The most probable `result` that keeps the syntax, and the `sure_text`, which has only the sure fixes."""

    result: Ungarbled
    sure_text: str


def has_pipe_delimiter(line: str) -> bool:
    return bool(_PIPE_DELIMITER.search(line))


def fix_line(line: str, language: str | None, is_pipe_delimited: bool) -> FixedLine:
    """Fix `line` as a whole, or if that would change a delimiter, a quote or a JSON key, the values between those."""
    result = ungarble(line, language)
    if not result.steps:
        return FixedLine(result, line)
    syntax = compile_line_syntax(line, is_pipe_delimited)
    tokens = syntax.findall(line)
    fixed_tokens = syntax.findall(result.text)
    # A line without syntax is one value, which may gain punctuation, as a decoded mail subject does.
    keeps_syntax = fixed_tokens == tokens or not (tokens or {"\r", "\n"}.intersection(fixed_tokens))
    if keeps_syntax and (result.sure or (not tokens and len(line) <= MAX_SEARCH_LENGTH)):
        return FixedLine(result, result.text if result.sure else line)
    if not keeps_syntax:
        result = _fix_values(line, syntax, language, suspected=True)
    if line.count('"') % 2 and fixed_tokens.count('"') < tokens.count('"'):
        # The unpaired quote either closes a field from an earlier line, or is the last byte of a character.
        return FixedLine(build_result(result.text, result.steps, min(result.confidence, SUSPECTED_CONFIDENCE)), line)
    return FixedLine(result, result.text if result.sure else _fix_values(line, syntax, language, suspected=False).text)


def _fix_values(line: str, syntax: re.Pattern[str], language: str | None, suspected: bool) -> Ungarbled:
    """Fix the text between the matches of `syntax`, except where the fix has a match of its own."""
    parts = syntax.split(line)
    fixed = fix_strings(parts[::2], language, suspected)
    parts[::2] = (value if syntax.search(text) else text for value, text in zip(parts[::2], fixed.texts, strict=True))
    text = "".join(parts)
    return build_result(text, fixed.steps if text != line else (), fixed.confidence)
