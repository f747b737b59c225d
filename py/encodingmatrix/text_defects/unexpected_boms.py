"""Find BOMs after the start of a file, where U+FEFF is only an invisible character."""

import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..decoding import BOM
from ..file_types.registry import Syntax
from ..lazy import compile_lazily
from ..markup import RawToken, TokenIndex, is_after_incomplete_syntax

_BOM_RUN = compile_lazily(rb"%s(?:%s)*+" % (BOM, BOM))
# A BOM that was misdecoded as windows-1252 and saved. It counts only where a file or an include may begin.
_MOJIBAKE_BOM = "ï»¿".encode()
_MOJIBAKE_BOM_AT_FILE_START = compile_lazily(
    rb"%s(?:(?<=\A.{6})|(?<=\A%s.{6})|(?<=[>\n].{6})(?=\s*+<[!?a-zA-Z]))" % (_MOJIBAKE_BOM, BOM)
)
_OPEN_INLINE_ELEMENT = compile_lazily(rb"<(?:span|sub|sup|a|b|i|em|strong)\b[^>]*+>[^\r\n]*+", re.IGNORECASE)
_LOOKBEHIND_BYTES = 200


class UnexpectedBom(NamedTuple):
    """A run of BOMs in the transcoded text. It `is_removable` if removing it does not change the text's meaning."""

    start: int
    end: int
    is_removable: bool


def find_unexpected_boms(token_index: TokenIndex, syntax: Syntax) -> Iterator[UnexpectedBom]:
    """Find every BOM except a leading one, including misdecoded BOMs, in document order."""
    data = token_index.data
    content_start = len(BOM) if data.startswith(BOM) else 0
    # Both forms contain the byte 0xBB, and searching for one byte is much faster than for several.
    if (first_offset := data.find(b"\xbb", content_start)) < 0:
        return
    search_start = max(first_offset - len(_MOJIBAKE_BOM), content_start)
    searches = (pattern.finditer(data, search_start) for pattern in (_BOM_RUN, _MOJIBAKE_BOM_AT_FILE_START))
    for start, end in heapq.merge(*(map(re.Match.span, matches) for matches in searches)):
        token = token_index.get_raw_token_at(start) if syntax != "text" else RawToken("text", start, end)
        is_text = token.kind == "text" and not token.parent
        is_removable = (
            is_text
            and not _may_be_word_joiner(data, start, end, syntax)
            and not is_after_incomplete_syntax(data, start)
        )
        yield UnexpectedBom(start, end, is_removable)


def _may_be_word_joiner(data: bytes, start: int, end: int, syntax: Syntax) -> bool:
    """Check whether `data[start:end]` may be an intentional word joiner: between letters or in an inline element."""
    before = data[max(start - 4, 0) : start]
    if before.decode(errors="ignore")[-1:].isalnum() and data[end : end + 4].decode(errors="ignore")[:1].isalnum():
        return True
    # Plain text files are concatenated at line boundaries. Within a line, U+FEFF is part of a value.
    if syntax == "text" and before.removesuffix(BOM)[-1:] not in (b"", b"\n", b"\r"):
        return True
    tag_start = data.rfind(b"<", max(start - _LOOKBEHIND_BYTES, 0), start)
    return tag_start >= 0 and bool(_OPEN_INLINE_ELEMENT.fullmatch(data, tag_start, start))
