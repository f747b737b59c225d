"""Distinguishes mojibake from text that quotes mojibake as an example."""

import re
from functools import cached_property
from itertools import takewhile

from ..lazy import compile_lazily
from .driver import TextSegment

_CONTEXT_BYTES = 300
_HEADING_SEARCH_BYTES = 1 << 14
_QUOTE_LOOKBEHIND_BYTES = 8
_MAX_QUOTED_EXAMPLE_WORDS = 3
_MAX_LISTING_LENGTH = 200
_OTHER_WORD = compile_lazily(r"[^\W\d]{3}")
# A quote that opens a value in JSON, CSV or code, rather than a quotation in prose.
_VALUE_OPENING_QUOTE = compile_lazily(rb"""(?:["\]}\d]\s*[:,]\s*|[\[{,;=]\s*|(?:\A|[\n\t])\s*)"\Z""")
_BLOCK_BOUNDARY = compile_lazily(
    r"</?(?i:p|div|li|tr|h[1-6]|title|br|body|head|meta|option|dl|section|blockquote|item)\b|\n\s*\n"
)
_LINE_BOUNDARY = compile_lazily("\n")
_TAG = compile_lazily(r"<[^<>]*>|^[^<>]*>|<[^<>]*$")
_ENCODING_DECLARATION = compile_lazily(r"(?:charset|coding)\s*[=:\"].{0,16}|=\?[\w-]+")
_OPENING_QUOTES = "“„«‘‹「『'`"
_CLOSING_QUOTES = "”“»’›」』'`"
_SENTENCE_PUNCTUATION = ".,;:!?()"
_PUNCTUATION = f'{_OPENING_QUOTES}{_CLOSING_QUOTES}"{_SENTENCE_PUNCTUATION}'
# Symbols and one-letter words that stand alone in ordinary text.
_STANDALONE_CHARACTER = compile_lazily("[–—·•|»«›→←…©£€°§×\xa0\ufeff\ufffdàèéÀÈÉåôó\u0370-\u1fff\u2190-\U0001ffff]|^$")
_ENCODING_KEYWORD = compile_lazily(
    r"mojibake|garbl|gibberish|encod(?:ing|age)|charset|character set|utf-?8|latin-?1|iso-?8859|(?:windows-|cp)125\d|"
    r"codifica[cçz]|kodierung|kodowani|kódování|kódolás|codering|teckenkod|zeichensatz|кодировк|кодуванн|кр[ао]козя|"
    r"κωδικοπο|קידוד|ترميز|文字化け|文字コード|乱码|亂碼|인코딩"
)


def find_changed_words(text: str, fixed_text: str) -> list[tuple[str, str]]:
    """Find each changed word of `text` with its fixed form. If the word counts differ, return all as one pair."""
    words, fixed_words = text.split(" "), fixed_text.split(" ")
    if len(words) == len(fixed_words):
        return [pair for pair in zip(words, fixed_words, strict=True) if pair[0] != pair[1]]
    unchanged_words = set(words) & set(fixed_words)
    return [
        (
            " ".join(word for word in words if word not in unchanged_words),
            " ".join(word for word in fixed_words if word not in unchanged_words),
        )
    ]


class ExampleDetector:
    """Inspects the text around segments of the UTF-8 document `data`."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._cached_block: tuple[TextSegment, str] | None = None

    def is_listed_with_correct_form(self, segment: TextSegment, fixed_text: str) -> bool:
        """Check whether the table row or line of `segment` has nothing but the changed words and their fixes."""
        block_text = self._get_block_text(segment)
        if len(block_text) > _MAX_LISTING_LENGTH:
            return False
        for word, fixed_word in find_changed_words(segment.text, fixed_text):
            correct_form = fixed_word.strip(_PUNCTUATION) or fixed_word
            block_text = block_text.replace(word, " ")
            if correct_form.isascii() or correct_form.isspace() or correct_form not in block_text:
                return False
            block_text = block_text.replace(correct_form, " ")
        return not _OTHER_WORD.search(block_text)

    def may_be_example(self, segment: TextSegment, fixed_text: str) -> bool:
        """Check whether each changed word is quoted or a single character, or the text is about encodings."""
        if self._is_quoted_phrase(segment) or self.is_listed_with_correct_form(segment, fixed_text):
            return True
        unquoted_words = [
            fixed_word.strip(_SENTENCE_PUNCTUATION)
            for word, fixed_word in find_changed_words(segment.text, fixed_text)
            if not _is_quoted_word(word, fixed_word, segment.text)
        ]
        is_character_list = all(len(word) < 2 for word in unquoted_words) and not all(
            map(_STANDALONE_CHARACTER.match, unquoted_words)
        )
        return not unquoted_words or is_character_list or self.is_about_encodings(segment)

    def is_about_encodings(self, segment: TextSegment) -> bool:
        """Check whether the paragraph of `segment`, or the document's title or heading, mentions encodings."""
        return self._is_heading_about_encodings or bool(
            _ENCODING_KEYWORD.search(_ENCODING_DECLARATION.sub(" ", self._get_block_text(segment).lower()))
        )

    def _is_quoted_phrase(self, segment: TextSegment) -> bool:
        """Check whether `segment` is a few words between straight quotes in prose."""
        prefix = self._data[max(segment.start - _QUOTE_LOOKBEHIND_BYTES, 0) : segment.start]
        is_quoted = prefix.endswith(b'"') and self._data.startswith(b'"', segment.end)
        is_short = segment.text.count(" ") < _MAX_QUOTED_EXAMPLE_WORDS
        return is_quoted and is_short and not _VALUE_OPENING_QUOTE.search(prefix)

    @cached_property
    def _is_heading_about_encodings(self) -> bool:
        text = self._decode_range(0, _HEADING_SEARCH_BYTES)
        headings = re.findall(r"(?i)(?:<(?:title|h1)\b[^<>]*>|\A# )([^<\n]*)", text)
        return bool(_ENCODING_KEYWORD.search(" ".join(headings[:2]).lower()))

    def _decode_range(self, start: int, end: int) -> str:
        return self._data[max(start, 0) : end].decode(errors="ignore")

    def _get_block_text(self, segment: TextSegment) -> str:
        """Get the text of `segment` joined with the nearby text of its paragraph or table row."""
        if not self._cached_block or self._cached_block[0] != segment:
            self._cached_block = segment, " ".join((segment.text, *self._extract_adjacent_text(segment)))
        return self._cached_block[1]

    def _extract_adjacent_text(self, segment: TextSegment) -> tuple[str, str]:
        """Extract the text before and after `segment` in its block, without tags. An attribute value has none."""
        before = self._decode_range(segment.start - _CONTEXT_BYTES, segment.start)
        after = self._decode_range(segment.end, segment.end + _CONTEXT_BYTES)
        if before.endswith('="'):
            return "", ""
        boundary = _BLOCK_BOUNDARY if "<" in before + after else _LINE_BOUNDARY
        return _TAG.sub(" ", boundary.split(before)[-1]), _TAG.sub(" ", boundary.split(after, 1)[0])


def _is_quoted_word(word: str, fixed_word: str, segment_text: str) -> bool:
    """Check whether correct quotation marks enclose the changed part of `word`. CJK has no spaces around them."""
    prefix = _get_common_prefix(word, fixed_word)
    reversed_suffix = _get_common_prefix(word[::-1], fixed_word[::-1])
    if re.search(f"[{_OPENING_QUOTES}][A-Za-z]*$", prefix) and re.search(
        f"[{_CLOSING_QUOTES}][A-Za-z]*$", reversed_suffix
    ):
        return True
    return f"« {word} »" in segment_text.replace("\xa0", " ")


def _get_common_prefix(first: str, second: str) -> str:
    return "".join(pair[0] for pair in takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False)))
