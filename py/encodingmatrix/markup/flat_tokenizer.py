"""Tokenizes without a tree builder: there is no foreign content and no CDATA, and noscript is an ordinary element."""

from collections.abc import Iterator

from .grammar import (
    END_SLASH_GROUP,
    RAW_TEXT_ELEMENTS,
    TAG_CLOSE_GROUP,
    TAG_NAME_GROUP,
    TOKEN,
    compile_raw_text_pattern,
)
from .tokens import RawToken


def iter_flat_tags(data: bytes, start: int = 0, end: int | None = None) -> Iterator[tuple[str, RawToken]]:
    """Iterate over the lower-case name and the token of each complete tag in `data[start:end]`."""
    end = len(data) if end is None else end
    while match := TOKEN.match(data, start, end):
        start = match.end()
        if match.lastindex == TAG_CLOSE_GROUP:
            name = match[TAG_NAME_GROUP].lower().decode("latin-1")
            yield name, RawToken("end" if match[END_SLASH_GROUP] else "start", *match.span())
            if not match[END_SLASH_GROUP] and name in RAW_TEXT_ELEMENTS and name != "noscript":
                start = compile_raw_text_pattern(name).match(data, start, end).end()  # type: ignore[union-attr]
