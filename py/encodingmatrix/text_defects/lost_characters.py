"""Find defects that are reported but not repaired: lost characters, and C1 controls used as punctuation."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..detection.transcoded_text import TranscodedText
from ..file_types.registry import FileType
from ..file_types.syntax_context import SyntaxContext, SyntaxContextIndex
from ..lazy import compile_lazily

_MAX_EXAMINED_MATCHES = 300
_MAX_COUNTED_MATCHES = 25
_WORD_PREFIX_BYTES = 24
_MIN_QUESTION_MARK_LETTERS = 3
_TEXT_CONTEXTS: tuple[SyntaxContext, ...] = ("prose", "quotation")
_TEXT_AND_VALUE_CONTEXTS: tuple[SyntaxContext, ...] = (*_TEXT_CONTEXTS, "attribute", "url")
_REPLACEMENT_BYTES = "\ufffd".encode()
_REPLACEMENT_RUN = compile_lazily(b"%s(?:%s)*+" % (_REPLACEMENT_BYTES, _REPLACEMENT_BYTES))
_QUESTION_MARK_WORDS = compile_lazily(
    rb"\?(?<![\w?!\x80-\xff].)\?\?(?:\?*+[,.:]? \?{1,2}+[ ,.]*+\?{2}|\?*+[,.:]? \?{3}|\?{5})[? ,.]*+"
)
_QUESTION_MARK_LETTER = compile_lazily(rb"\?(?<=[A-Za-z].)(?:\??[a-z]{1,20}+(?![\w=&/(-])|[\xc3-\xc5]|\?*+,)")
_WORD_PREFIX = compile_lazily(rb"[\s>(](?:[A-Za-z?\x80-\xc5]{2,}+|[b-df-hj-np-tv-wB-DF-HJ-NP-TV-W])\Z")
_C1_REFERENCE = compile_lazily(rb"&#(?:0*+(12[89]|1[3-5][0-9])(?![0-9])|[xX]0*+([89][0-9a-fA-F])(?![0-9a-fA-F]));?")
_C1_CONTROL = compile_lazily(rb"\xc2[\x80-\x9f]")


class DefectOccurrences(NamedTuple):
    """The range of the first occurrence in the transcoded text. `total` is a lower bound on their number."""

    start: int
    end: int
    total: int


def find_replacement_characters(transcoded: TranscodedText, file_type: FileType) -> DefectOccurrences | None:
    """Find U+FFFD characters that are stored in the document. An isolated one may be intentional and is ignored."""
    if transcoded.error_count or _REPLACEMENT_BYTES[0] not in transcoded.data:
        return None
    matches = [
        match
        for match in _find_visible_matches(transcoded, _REPLACEMENT_RUN, file_type)
        if _is_in_word(transcoded, match)
    ]
    if not matches:
        return None
    return DefectOccurrences(*matches[0].span(), sum(match[0].count(_REPLACEMENT_BYTES) for match in matches))


def _is_in_word(transcoded: TranscodedText, match: re.Match[bytes]) -> bool:
    start, end = match.span()
    neighbors = transcoded.get_text(start - 4, start)[-1:] + transcoded.get_text(end, end + 4)[:1]
    return end - start > len(_REPLACEMENT_BYTES) or any(map(str.isalpha, neighbors))


def find_question_marks(transcoded: TranscodedText, file_type: FileType) -> DefectOccurrences | None:
    """Find question marks that replace entire words, or single letters in several words."""
    # Attributes are excluded because they contain placeholders, such as a camera's in image metadata.
    if matches := _find_visible_matches(transcoded, _QUESTION_MARK_WORDS, file_type, _TEXT_CONTEXTS):
        return DefectOccurrences(*matches[0].span(), sum(match[0].count(b"?") for match in matches))
    matches = _find_visible_matches(transcoded, _QUESTION_MARK_LETTER, file_type, _TEXT_CONTEXTS, in_words_only=True)
    if len(matches) < _MIN_QUESTION_MARK_LETTERS:
        return None
    return DefectOccurrences(matches[0].start(), matches[0].start() + 1, len(matches))


def find_control_references(transcoded: TranscodedText, file_type: FileType) -> tuple[DefectOccurrences, int] | None:
    """Find numeric character references to C1 controls, and return them with the code point of the first."""
    if file_type.syntax == "text" or not (matches := _find_visible_matches(transcoded, _C1_REFERENCE, file_type)):
        return None
    decimal, hexadecimal = matches[0].groups()
    return DefectOccurrences(*matches[0].span(), len(matches)), int(decimal) if decimal else int(hexadecimal, 16)


def find_control_characters(transcoded: TranscodedText, file_type: FileType) -> DefectOccurrences | None:
    matches = _find_visible_matches(transcoded, _C1_CONTROL, file_type)
    return DefectOccurrences(*matches[0].span(), len(matches)) if matches else None


def _find_visible_matches(
    transcoded: TranscodedText,
    pattern: re.Pattern[bytes],
    file_type: FileType,
    contexts: tuple[SyntaxContext, ...] = _TEXT_AND_VALUE_CONTEXTS,
    in_words_only: bool = False,
) -> list[re.Match[bytes]]:
    """Find the first matches of `pattern` in `contexts`, which exclude comments, scripts and code examples."""
    data = transcoded.data
    context_index = SyntaxContextIndex(transcoded.token_index, file_type)
    matches: Iterator[re.Match[bytes]] = islice(pattern.finditer(data), _MAX_EXAMINED_MATCHES)
    if in_words_only:
        matches = (
            match
            for match in matches
            if _WORD_PREFIX.search(data[max(match.start() - _WORD_PREFIX_BYTES, 0) : match.start()])
        )
    visible_matches = (match for match in matches if context_index.get_context_at(match.start()) in contexts)
    return list(islice(visible_matches, _MAX_COUNTED_MATCHES))
