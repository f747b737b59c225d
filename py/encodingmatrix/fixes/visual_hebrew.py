"""Edits that convert Hebrew from visual order to logical order."""

import re
from collections.abc import Iterator
from itertools import islice

from ..decoding import BOM
from ..file_types.registry import Syntax
from ..guessing.text_scoring import compute_visual_order_log_odds
from ..lazy import compile_lazily
from ..markup import RawToken, TokenIndex
from ..text_defects.visual_hebrew import HEBREW_WORD, iter_hebrew_lines
from .results import Edit

_LEFT_TO_RIGHT = r"[0-9A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u024f]"
# A unit keeps its internal order: a character reference, a run of Latin words or digits, or a letter with its points.
_REORDERING_UNIT = compile_lazily(
    rf"&#?\w+;|[$#]?{_LEFT_TO_RIGHT}(?:[ -%'-;=?@_~]*+[A-Za-z]|[.,:/-]?[0-9]|(?<=[A-Za-z]) [0-9]|{_LEFT_TO_RIGHT})*+%?"
    r"|.[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7]*",
    re.DOTALL,
)
_MIRRORED_IN_TEXT = dict(zip("()[]{}«»", ")(][}{»«", strict=True))
# A literal "<", ">" or "&" could become markup at its new offset, so it is escaped.
_MIRRORED_IN_MARKUP = _MIRRORED_IN_TEXT | {"<": "&gt;", ">": "&lt;", "&lt;": "&gt;", "&gt;": "&lt;", "&": "&amp;"}
# A line of a visual-order page is reversed unless it is clearly in logical order.
_MIN_VISUAL_LOG_ODDS = -6.0
_SCORED_WORDS_PER_LINE = 4


def generate_reordering_edits(token_index: TokenIndex, syntax: Syntax) -> Iterator[Edit]:
    """Generate an edit for each Hebrew line in visual order. The caller has found the page to be in visual order."""
    mirrored_by_unit = _MIRRORED_IN_TEXT if syntax == "text" else _MIRRORED_IN_MARKUP
    for tokens in iter_hebrew_lines(token_index, syntax):
        start, end = tokens[0].start, tokens[-1].end
        line = token_index.data[start:end]
        # The operating system drew titles, so even a visual-order page often has them in logical order.
        min_log_odds = 0 if tokens[0].parent else _MIN_VISUAL_LOG_ODDS
        if _compute_line_log_odds(line) > min_log_odds:
            reversed_line = _reverse_line(token_index, tokens, mirrored_by_unit)
            if reversed_line != line:
                message = "Hebrew in visual order is now in logical order."
                yield Edit(start, end, reversed_line, "hebrew-reordered", message)


def _compute_line_log_odds(line: bytes) -> float:
    """Compute the log odds that `line` is in visual order, from its first Hebrew words."""
    words = islice(HEBREW_WORD.finditer(line), _SCORED_WORDS_PER_LINE)
    return sum(compute_visual_order_log_odds(word[0].decode()) for word in words)


def _reverse_line(token_index: TokenIndex, tokens: list[RawToken], mirrored_by_unit: dict[str, str]) -> bytes:
    """Return the line of `tokens` reversed, with its inline elements intact and its outer whitespace unmoved."""
    line = token_index.data[tokens[0].start : tokens[-1].end]
    indent, trailing_space = line[: len(line) - len(line.removeprefix(BOM).lstrip())], line[len(line.rstrip()) :]
    # One list for the line, and one for each open element: its start tag, then its children.
    stack: list[list[bytes]] = [[]]
    for index, token in enumerate(tokens):
        raw = token_index.data[token.start : token.end]
        if token.kind == "start":
            stack.append([raw])
        elif token.kind == "end":
            start_tag, *children = stack.pop()
            stack[-1].append(start_tag + b"".join(reversed(children)) + raw)
        else:
            start = len(indent) if index == 0 else 0
            end = len(raw) - len(trailing_space) if index == len(tokens) - 1 else len(raw)
            units = _REORDERING_UNIT.findall(raw[start:end].decode())[::-1]
            stack[-1].append("".join(map(mirrored_by_unit.get, units, units)).encode())
    return indent + b"".join(reversed(stack[0])) + trailing_space
