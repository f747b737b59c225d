"""The HTML Standard's prescan. It recognizes comments and tags, but not the raw text of scripts, styles or titles.

https://html.spec.whatwg.org/multipage/parsing.html#prescan-a-byte-stream-to-determine-its-encoding
"""

import re
from collections.abc import Iterator

from ..decoding import Encoding
from ..lazy import compile_lazily
from ..limits import require_document_bytes
from ..markup import ATTRIBUTES, SPACE, RawToken, TokenIndex
from .meta_tag import parse_meta_tag
from .verdict import Step

PRESCAN_BYTES = 1024

_TAG_REST = rb"%s[%s/]*+" % (ATTRIBUTES, SPACE)
_MARKUP = compile_lazily(
    rb"<(?:!(?=--)(?:.*?-->|.*)|(?i:meta)(?=[%s/])%s(>)?|/?[a-zA-Z][^%s>]*+%s|[!/?][^>]*+)"
    % (SPACE, _TAG_REST, SPACE, _TAG_REST),
    re.DOTALL,
)


def iter_prescan_meta_steps(data: bytes) -> Iterator[Step]:
    """Generate a step for each meta tag in the first PRESCAN_BYTES of `data` that mentions an encoding."""
    token_index = TokenIndex(data[:PRESCAN_BYTES])
    for match in _MARKUP.finditer(token_index.data):
        if match[1] and (step := parse_meta_tag(token_index, RawToken("start", *match.span()), "prescan")):
            yield step


def prescan_for_meta_charset(data: bytes) -> Encoding | None:
    """Return the encoding that the standard's prescan finds in a meta tag in the first 1,024 bytes of `data`."""
    return next(
        (step.encoding for step in iter_prescan_meta_steps(require_document_bytes(data)) if step.outcome == "won"), None
    )
