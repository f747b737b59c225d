"""Detect Hebrew in visual order, where each line is stored as it is displayed, from left to right."""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from ..file_types.registry import Syntax
from ..guessing import is_visual_hebrew
from ..lazy import compile_lazily
from ..markup import RawToken, TokenIndex

_HEBREW_LETTER = compile_lazily(rb"\xd7[\x90-\xaa]")
HEBREW_WORD = compile_lazily(rb"\xd7[\x90-\xaa](?:\xd7[\x90-\xaa]){1,20}")
_WORD_INITIAL_FINAL_FORM = compile_lazily("(?:^| )[ךםןףץ]")
_HEBREW_LEAD_BYTES = frozenset(b"\xd6\xd7")
_DIRECTION_OVERRIDE = compile_lazily(rb"<bdo\b|bidi-override|\xe2\x80\xad", re.IGNORECASE)
_LINE = compile_lazily(rb"[^\r\n]{1,16384}+[^\0- ]{0,256}+[\x80-\xbf]*+")
_INLINE_ELEMENTS = frozenset("a b i u em strong font span small big sub sup tt nobr".split())
_DISPLAYED_ATTRIBUTES = ("alt", "title", "value", "content")
_MAX_LINE_TOKENS = 200
_SAMPLE_COUNT = 16
_WORDS_PER_SAMPLE = 10
# The longest match of HEBREW_WORD.
_MAX_WORD_BYTES = 42
_MAX_SAMPLED_LINES = 200


def find_first_hebrew_word(data: bytes) -> tuple[int, int]:
    """Find the range of the first Hebrew word in the UTF-8 `data`, or (0, 0) if there is none."""
    match = HEBREW_WORD.search(data)
    return match.span() if match else (0, 0)


def is_visual_order(token_index: TokenIndex, syntax: Syntax) -> bool:
    """Check whether the document's Hebrew is in visual order and needs reordering.

    The result is False if the document overrides the text direction, because it then displays correctly as it is.
    """
    data = token_index.data
    words = _sample_words(data)
    if (
        not words
        or not (_WORD_INITIAL_FINAL_FORM.search(words) or is_visual_hebrew(words))
        or _DIRECTION_OVERRIDE.search(data)
    ):
        return False
    # Only reorderable lines count. Otherwise visual words in a script would make every repair reverse the rest again.
    lines = list(islice(iter_hebrew_lines(token_index, syntax), _MAX_SAMPLED_LINES))
    body_lines = [line for line in lines if not line[0].parent] or lines
    return is_visual_hebrew(_sample_words(b"\n".join(data[line[0].start : line[-1].end] for line in body_lines)))


def is_logical_order(data: bytes) -> bool:
    """Check whether the UTF-8 `data` has Hebrew that is clearly in logical order."""
    return is_visual_hebrew(_sample_words(data)[::-1])


def _sample_words(data: bytes) -> str:
    """Return distinct Hebrew words from evenly spaced ranges of `data`, separated by spaces."""
    if b"\xd7" not in data:
        return ""
    ranges = pairwise(len(data) * index // _SAMPLE_COUNT for index in range(_SAMPLE_COUNT + 1))
    samples = (
        islice(HEBREW_WORD.finditer(data, start, end + _MAX_WORD_BYTES), _WORDS_PER_SAMPLE) for start, end in ranges
    )
    return " ".join(dict.fromkeys(word[0].decode() for word in chain.from_iterable(samples) if _is_complete_word(word)))


def _is_complete_word(word: re.Match[bytes]) -> bool:
    """Return False for a fragment next to a vowel point. Such fragments are common in Yiddish and can look reversed."""
    data, (start, end) = word.string, word.span()
    return not _HEBREW_LEAD_BYTES.intersection(data[max(start - 2, 0) : max(start - 1, 0)] + data[end : end + 1])


def iter_hebrew_lines(token_index: TokenIndex, syntax: Syntax) -> Iterator[list[RawToken]]:
    """Iterate over the tokens of each reorderable line that contains Hebrew."""
    data = token_index.data
    text_lines = ([RawToken("text", *match.span())] for match in _LINE.finditer(data))
    for line in text_lines if syntax == "text" else _iter_markup_lines(token_index):
        # Escaped HTML in a feed must keep its order, and plain text cannot escape a "<" that would open a tag.
        tag_opener = {"xml": b"&lt;", "text": b"<"}.get(syntax)
        is_markup = tag_opener and data.find(tag_opener, line[0].start, line[-1].end) >= 0
        if _HEBREW_LETTER.search(data, line[0].start, line[-1].end) and not is_markup:
            yield line


def _iter_markup_lines(token_index: TokenIndex) -> Iterator[list[RawToken]]:
    """Iterate over the text tokens of each displayed line, with the inline elements that it fully contains."""
    line: list[RawToken] = []
    for token in token_index.iter_raw_tokens():
        if token.kind == "text" and token.parent in ("", "title"):
            for match in _LINE.finditer(token_index.data, token.start, token.end):
                if line and (line[-1].end < match.start() or line[-1].kind == "text"):
                    yield from _split_at_unmatched_tags(token_index, line)
                    line = []
                line.append(RawToken("text", *match.span(), token.parent))
            continue
        is_inline = token.kind in ("start", "end") and token_index.get_name(token) in _INLINE_ELEMENTS
        if not is_inline or len(line) > _MAX_LINE_TOKENS or (line and line[-1].end < token.start):
            yield from _split_at_unmatched_tags(token_index, line)
            line = []
        if is_inline:
            line.append(token)
        elif token.kind == "start" and _HEBREW_LETTER.search(token_index.data, token.start, token.end):
            for name, _, value in token_index.iter_attributes(token):
                if name in _DISPLAYED_ATTRIBUTES and token_index.data[value.start - 1] == ord('"'):
                    yield from (
                        [RawToken("text", *match.span(), name)] for match in _LINE.finditer(token_index.data, *value)
                    )
    yield from _split_at_unmatched_tags(token_index, line)


def _split_at_unmatched_tags(token_index: TokenIndex, line: list[RawToken]) -> Iterator[list[RawToken]]:
    """Split `line` at each tag whose matching start or end tag is not in `line`."""
    open_tag_indexes: list[int] = []
    split_indexes = []
    for index, token in enumerate(line):
        if token.kind == "start":
            open_tag_indexes.append(index)
        elif (
            token.kind == "end"
            and open_tag_indexes
            and token_index.get_name(line[open_tag_indexes[-1]]) == token_index.get_name(token)
        ):
            open_tag_indexes.pop()
        elif token.kind == "end":
            split_indexes += [*open_tag_indexes, index]
            open_tag_indexes = []
    boundaries = [-1, *split_indexes, *open_tag_indexes, len(line)]
    yield from filter(None, (line[start + 1 : end] for start, end in pairwise(boundaries)))
