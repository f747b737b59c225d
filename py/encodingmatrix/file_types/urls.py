"""Finds the URLs in markup and in style sheets, and extracts the path of a URL."""

from collections.abc import Iterator
from urllib.parse import unquote

from ..lazy import compile_lazily
from ..markup import RawToken, TokenIndex
from .syntax_context import URL_ATTRIBUTES

_META_REFRESH_PREFIX = compile_lazily(rb"""(?i)\s*+[0-9.]++\s*+[;,]\s*+(?:url\s*+=\s*+)?["']?""")
_SRCSET_FIELD = compile_lazily(rb"\S+")
_CSS_STRING = rb""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
# Comments and other strings are matched so that a URL inside them is skipped.
_CSS_TOKEN = compile_lazily(
    rb"""(?is)(?=[/"'@u])(?:/\*(?:[^*]++|\*(?!/))*+|%s|(?:(@import)\s*+(?:url\(\s*+)?|url\(\s*+)(%s|(?:[^\s)\\;]++|\\.|;(?!\s))*+))"""
    % (_CSS_STRING, _CSS_STRING)
)


def iter_css_urls(data: bytes, start: int, end: int) -> Iterator[tuple[int, int, bool]]:
    """Iterate over the start and end of each URL in the CSS `data[start:end]`, and whether an @import loads it."""
    for match in _CSS_TOKEN.finditer(data, start, end):
        if url := match[2]:
            url_start, url_end = match.span(2)
            if url[:1] in b"\"'":
                # A string also ends at a line break, or with the style sheet.
                url_start, url_end = url_start + 1, url_end - (1 if url[1:].endswith(url[:1]) else 0)
            yield url_start, url_end, bool(match[1])


def iter_tag_url_spans(token_index: TokenIndex, tag: RawToken) -> Iterator[tuple[int, int]]:
    """Iterate over the span of each URL in the attributes of `tag`.

    A style attribute is omitted: Chromium sends the queries in it as UTF-8, whatever the encoding of the page.
    """
    data = token_index.data
    for name, _, (start, end) in token_index.iter_attributes(tag):
        if name.endswith("srcset"):
            yield from (field.span() for field in _SRCSET_FIELD.finditer(data, start, end))
        elif name in URL_ATTRIBUTES:
            yield start, end
        elif name == "content" and (prefix := _META_REFRESH_PREFIX.match(data, start, end)):
            yield prefix.end(), end


def extract_url_path(url: str) -> str:
    """Return `url` without its query, its fragment and its percent escapes."""
    return unquote(url.partition("?")[0].partition("#")[0], errors="surrogateescape").replace("\\", "/").strip()
