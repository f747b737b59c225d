"""Keeps a fix from changing syntax, and writes it in the escaping style of the text that it replaces."""

import re
from array import array
from bisect import bisect_right
from functools import cache, cached_property
from itertools import chain

from ..file_types.data_structure import find_csv_delimiters, is_valid_json_string, iter_json_keys
from ..file_types.registry import FileType
from ..file_types.syntax_context import SyntaxContext
from ..lazy import compile_lazily
from .candidates import get_misdecodings
from .driver import TextSegment
from .fixer import FixedSegment
from .text_transformations import ESCAPES, REFERENCES

# What follows the closing quote of a value in CSV, JSON, SQL or YAML.
_VALUE_END = r"(?= *+(?:[,:;)}\]|#\t]|\Z))"
_JSON_KEY = r'(?<![^{,\s])"(?:[^"\\]++|\\.){0,200}+"(?=\s*+:)'
# After a non-ASCII character, a quote may be a straightened curly quote, and so the last byte of a character.
_DOUBLE_QUOTE = rf'(?<![^\0-\x7f])"|"(?=")|"{_VALUE_END}'
_CLOSING_APOSTROPHE = compile_lazily(rf"'(?=')|'{_VALUE_END}")
_OPENING_APOSTROPHE = compile_lazily(r"(?:\A|[,:;=(\[{|\t]) *+'")
# The semicolon that ends a character reference is no delimiter.
_DELIMITER = "[,\t<>\r\n]|;" + "".join(rf"(?<!&[#\w]{{{length}}};)" for length in range(2, 8))
# What makes a preceding "<" markup.
_TAG_START = compile_lazily("/?[A-Za-z]|[!?]")
_END_TAG_WITHOUT_BRACKET = compile_lazily(r"(?<=\ufffd)/[A-Za-z][A-Za-z0-9:]{0,15}\Z")


def compile_line_syntax(line: str, is_pipe_delimited: bool) -> re.Pattern[str]:
    """Return a pattern whose one group matches each token of `line` that is syntax in some common format."""
    return _compile_line_syntax(bool(_OPENING_APOSTROPHE.search(line)), is_pipe_delimited)


@cache
def _compile_line_syntax(has_apostrophes: bool, is_pipe_delimited: bool) -> re.Pattern[str]:
    alternatives = [_JSON_KEY, _DOUBLE_QUOTE, _DELIMITER]
    if has_apostrophes:
        alternatives.append(_CLOSING_APOSTROPHE.pattern)
    if is_pipe_delimited:
        alternatives.append(r"\|")
    return re.compile(f"({'|'.join(alternatives)})")


class DocumentSyntax:
    """The syntax of the UTF-8 document `data` that its division into segments does not already protect."""

    def __init__(self, data: bytes, file_type: FileType) -> None:
        self._data = data
        self._file_type = file_type
        self._csv_delimiters = find_csv_delimiters(data).decode() if file_type.name == "csv" else ""

    @cached_property
    def _json_key_offsets(self) -> "array[int]":
        """The start and end offsets of the keys, alternating."""
        return array("I", chain.from_iterable(iter_json_keys(self._data)) if self._file_type.name == "json" else ())

    def is_in_json_key(self, offset: int) -> bool:
        return bisect_right(self._json_key_offsets, offset) % 2 == 1

    def find_delimiters(self, text: str) -> list[tuple[int, int]]:
        """Find the spans of the characters in the segment `text` that end a value, and that no fix may consume."""
        if self._csv_delimiters:
            return [match.span() for match in re.finditer(f"[{self._csv_delimiters}]", text)]
        if "'" in text and self._file_type.name != "json" and _OPENING_APOSTROPHE.search(text):
            return [match.span() for match in _CLOSING_APOSTROPHE.finditer(text)]
        return []

    def keeps_delimiters(self, text: str, fixed_text: str) -> bool:
        """Check whether `fixed_text` has the same delimiters as the segment `text`."""
        if self._csv_delimiters:
            return all(text.count(delimiter) == fixed_text.count(delimiter) for delimiter in self._csv_delimiters)
        return "'" not in text or len(self.find_delimiters(fixed_text)) >= len(self.find_delimiters(text))

    def adds_syntax(self, segment: TextSegment, fixed_text: str, context: SyntaxContext) -> bool:
        """Check whether `fixed_text` opens a tag, or has more syntax characters of `context` than `segment`."""
        text = segment.text
        if self._file_type.name == "text":
            return False
        follows_bracket = self._data.endswith(b"<", 0, segment.start)
        if follows_bracket and _TAG_START.match(fixed_text) and not _TAG_START.match(text):
            return True
        if self._file_type.syntax == "text":
            characters = f'"\r\n{self._csv_delimiters}'
        else:
            characters = "<>" if context in ("prose", "quotation", "example") else '<>"\r\n'
        if context in ("attribute", "url", "code", "markup") or self._file_type.name == "sql":
            characters += "'"
        return any(
            fixed_text.count(character) > text.count(character)
            for character in filter(fixed_text.__contains__, characters)
        )

    def serialize_fix(self, segment: TextSegment, fixed: FixedSegment) -> str:
        """Return the text of `fixed` in the escaping style of `segment`, or the unchanged text if it is invalid."""
        text, fixed_text = segment.text, fixed.text
        is_json = self._file_type.name == "json"
        if ESCAPES in fixed.chain and not is_json:
            return text
        if ESCAPES in fixed.chain and text.isascii():
            fixed_text = _escape_non_ascii(fixed_text)
        elif is_json and ("\\" in text + fixed_text or "\t" in fixed_text) and _breaks_json_string(text, fixed_text):
            return text
        return _restore_references(text, fixed_text) if REFERENCES in fixed.chain else fixed_text

    def restore_end_tag(self, segment: TextSegment, fixed: FixedSegment) -> str:
        """Return the text of `fixed` with the "<" of an end tag that a multi-byte decoder took as a trail byte."""
        precedes_bracket = self._file_type.syntax != "text" and self._data.startswith(b">", segment.end)
        if precedes_bracket and any(step.decoder.multi_byte_codec for step in get_misdecodings(fixed.chain)):
            return _END_TAG_WITHOUT_BRACKET.sub(r"<\g<0>", fixed.text)
        return fixed.text


def _restore_references(text: str, fixed_text: str) -> str:
    """Return `fixed_text` with the character references of `text` in each word that had no mojibake."""
    words, fixed_words = text.split(" "), fixed_text.split(" ")
    if len(words) != len(fixed_words):
        return fixed_text
    return " ".join(
        word if REFERENCES.reverse_text(word) == fixed_word else fixed_word
        for word, fixed_word in zip(words, fixed_words, strict=True)
    )


def _escape_non_ascii(text: str) -> str:
    """Replace the non-ASCII characters of `text` by JSON escapes."""
    import json

    return re.sub("[^\0-\x7f]+", lambda run: json.dumps(run[0])[1:-1], text)


def _breaks_json_string(text: str, fixed_text: str) -> bool:
    """Check whether `fixed_text` is invalid in place of `text` inside a JSON string."""
    # A segment ends at any quote, even one that its last backslash escapes.
    trailing_backslash_count = len(text) - len(text.rstrip("\\"))
    escaped_quote = '"' if trailing_backslash_count % 2 else ""
    return not is_valid_json_string(f'"{fixed_text}{escaped_quote}"'.encode(errors="replace"))
