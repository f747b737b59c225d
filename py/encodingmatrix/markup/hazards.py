"""Checks that keep an edit from turning inert text into active markup."""

import re
from collections.abc import Iterator

from ..lazy import compile_lazily
from .token_index import TokenIndex
from .tokens import RawToken

_ACTIVE_MARKUP_PREFILTER = compile_lazily(
    rb"""<(?:script|iframe|frame|object|embed)[\s/>]|[\s/"']on[a-z]{3,30}\s*=""", re.IGNORECASE
)
_INCOMPLETE_REFERENCE = compile_lazily(rb"&#?\w*\Z")
_LOOKBEHIND_BYTES = 40


def iter_active_tags(token_index: TokenIndex) -> Iterator[RawToken]:
    """Iterate over the start tag of each script, frame, embedded object and event handler."""
    for match in _ACTIVE_MARKUP_PREFILTER.finditer(token_index.data):
        if (token := token_index.get_raw_token_at(match.start())).kind == "start":
            yield token


def is_after_incomplete_syntax(data: bytes, offset: int) -> bool:
    """Check whether a deletion at `offset` could join the adjacent bytes into a tag or a character reference."""
    prefix = data[max(offset - _LOOKBEHIND_BYTES, 0) : offset]
    return prefix.endswith(b"<") or (b"&" in prefix and bool(_INCOMPLETE_REFERENCE.search(prefix)))
