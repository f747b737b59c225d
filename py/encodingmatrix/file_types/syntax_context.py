"""Classifies an offset in a file as prose, code, a URL or another syntax context."""

import re
from bisect import bisect_right
from itertools import islice
from typing import Literal

from ..lazy import compile_lazily
from ..markup import CODE_ELEMENTS, Attribute, RawToken, TokenIndex
from .registry import FileType

SyntaxContext = Literal["prose", "example", "quotation", "attribute", "url", "code", "comment", "markup"]

URL_ATTRIBUTES = frozenset(
    """action archive background cite codebase data data-href data-src data-srcset data-url formaction href imagesrcset
    longdesc lowsrc manifest ping poster src srcset usemap xlink:href""".split()
)
_CONTEXT_BY_ELEMENT: dict[bytes, SyntaxContext] = {
    **dict.fromkeys((b"code", b"kbd", b"samp", b"tt", b"var"), "example"),
    **dict.fromkeys((b"pre", b"xmp", b"q", b"textarea"), "quotation"),
}
_CONTEXT_TAG = compile_lazily(rb"<(/?)(%s)[\s>]" % b"|".join(_CONTEXT_BY_ELEMENT), re.IGNORECASE)
_MAX_CONTEXT_TAG_BYTES = len("</textarea>")
# The window is limited so that an unclosed element does not set the context of the rest of the page.
_LOOKBEHIND_BYTES = 2400
_MAX_ATTRIBUTES = 1000


class SyntaxContextIndex:
    """Looks up the syntax context of offsets in one file.

    Text inside `code` and similar elements is an "example", and text inside `pre` or `q` is a "quotation".
    """

    def __init__(self, token_index: TokenIndex, file_type: FileType) -> None:
        self._token_index = token_index
        self._file_type = file_type
        # The last range that was searched and had no match of `_CONTEXT_TAG`.
        self._tagless_range = 0, 0
        self._cached_tag: RawToken | None = None
        self._cached_attributes: list[Attribute] = []

    def get_context_at(self, offset: int) -> SyntaxContext:
        if self._file_type.is_program:
            return "code"
        if self._file_type.syntax == "text":
            return "prose"
        token = self._token_index.get_raw_token_at(offset)
        if token.parent in CODE_ELEMENTS:
            return "code"
        if token.kind == "start":
            return self._get_context_in_tag(token, offset)
        if token.kind == "comment":
            # The HTML tokenizer treats an XML CDATA section as a comment.
            is_cdata = self._file_type.syntax == "xml" and self._token_index.data.startswith(b"<![CDATA[", token.start)
            return "prose" if is_cdata else "comment"
        return self._get_context_in_text(offset) if token.kind in ("text", "cdata") else "markup"

    def _get_context_in_text(self, offset: int) -> SyntaxContext:
        """Get the context set by the last tag of `_CONTEXT_BY_ELEMENT` in the window before `offset`."""
        window_start = search_start = max(offset - _LOOKBEHIND_BYTES, 0)
        tagless_start, tagless_end = self._tagless_range
        if tagless_start <= window_start and tagless_end <= offset:
            search_start = max(tagless_end - _MAX_CONTEXT_TAG_BYTES, window_start)
        tags = list(_CONTEXT_TAG.finditer(self._token_index.data, search_start, offset))
        if not tags:
            self._tagless_range = window_start, offset
        for tag in reversed(tags):
            if self._token_index.get_raw_token_at(tag.start()).start == tag.start():
                return "prose" if tag[1] else _CONTEXT_BY_ELEMENT[tag[2].lower()]
        return "prose"

    def _get_context_in_tag(self, tag: RawToken, offset: int) -> SyntaxContext:
        if tag != self._cached_tag:
            self._cached_tag = tag
            self._cached_attributes = list(islice(self._token_index.iter_attributes(tag), _MAX_ATTRIBUTES))
        attributes = self._cached_attributes
        index = bisect_right(attributes, offset, key=lambda attribute: attribute.value_span.start) - 1
        if index < 0 or offset >= attributes[index].value_span.end:
            return "markup"
        name = attributes[index].name
        return "url" if name in URL_ATTRIBUTES else "code" if name == "style" or name.startswith("on") else "attribute"
