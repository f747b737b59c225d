"""Edits that percent-encode URL queries.

Browsers encode a query in the encoding of its page. A percent-encoded query sends the same bytes from any page.
"""

import html
import re
from collections.abc import Callable, Container, Iterator
from functools import lru_cache
from urllib.parse import quote_from_bytes

from ..decoding import Encoding
from ..decoding.encoders import encode_as
from ..file_types.urls import extract_url_path, iter_css_urls, iter_tag_url_spans
from ..lazy import compile_lazily
from ..markup import RawToken, TokenIndex
from .results import Edit

_QUERY_PREFILTER = compile_lazily(rb"\?(?:[^?<>\x80-\xff&]++|&(?!#|(?!amp;)\w{2,32}+;))*+[\x80-\xff&]")
# Other schemes, such as mailto: and javascript:, always use UTF-8.
_URL_QUERY = compile_lazily(rb"(?i)\s*+(?:https?:|ftp:|file:|(?![a-z][a-z0-9+.-]*+:))[^?#]*+\?((?:&#|[^#])*+)")
_NON_ASCII_RUN_OR_REFERENCE = compile_lazily(rb"[\x80-\xff]++|&#?\w{1,32}+;")
_TEMPLATE_TAG = compile_lazily(rb"\{[{%$].*?(?:\}|\Z)|<[?%].*?(?:[?%]>|\Z)|\[%.*?(?:%\]|\Z)", re.DOTALL)


def generate_query_edits(
    token_index: TokenIndex,
    browser_encoding: Encoding,
    get_original_bytes: Callable[[int, int], bytes] | None,
    *,
    is_css: bool = False,
    utf_8_names: Container[str] = (),
) -> Iterator[Edit]:
    """Yield edits that percent-encode each query as the bytes that browsers sent under `browser_encoding`.

    Pass `get_original_bytes` if browsers misdecoded the page: they then sent its original bytes unchanged. A URL
    whose lower-case basename is in `utf_8_names` is skipped, because that program now expects UTF-8.
    """
    message = f"This query is now in percent escapes, so that it is still sent as {browser_encoding}."
    percent_encode = lru_cache(maxsize=1024)(_encode_query_run)
    for query_start, query_end in _iter_query_spans(token_index, is_css, utf_8_names):
        masked_query = _TEMPLATE_TAG.sub(lambda tag: b" " * len(tag[0]), token_index.data[query_start:query_end])
        for run in _NON_ASCII_RUN_OR_REFERENCE.finditer(masked_query):
            start, end = query_start + run.start(), query_start + run.end()
            if run[0].startswith(b"&") and (is_css or token_index.get_raw_token_at(start).kind != "start"):
                continue  # A style sheet has no character references.
            sent_bytes = get_original_bytes(start, end) if get_original_bytes and not run[0].isascii() else None
            if replacement := percent_encode(run[0], browser_encoding, sent_bytes):
                yield Edit(start, end, replacement, "query-encoded", message)


def _encode_query_run(run: bytes, browser_encoding: Encoding, sent_bytes: bytes | None) -> bytes:
    """Return the percent-encoded bytes that browsers sent for `run`, or b"" if a UTF-8 page sends the same."""
    text = html.unescape(run.decode())
    if sent_bytes is None:
        sent_bytes = encode_as(text, browser_encoding)
    return b"" if sent_bytes == text.encode() else quote_from_bytes(sent_bytes, "").encode()


def _iter_query_spans(token_index: TokenIndex, is_css: bool, utf_8_names: Container[str]) -> Iterator[tuple[int, int]]:
    data = token_index.data
    for start, end in _iter_candidate_url_spans(token_index, is_css):
        if query := _URL_QUERY.match(data, start, end):
            path = extract_url_path(data[start : query.start(1)].decode(errors="replace"))
            if path.rpartition("/")[2].lower() not in utf_8_names:
                yield query.span(1)


def _iter_candidate_url_spans(token_index: TokenIndex, is_css: bool) -> Iterator[tuple[int, int]]:
    """Iterate over the URLs of each tag or style sheet that may have a non-ASCII query."""
    data, offset = token_index.data, 0
    while match := _QUERY_PREFILTER.search(data, offset):
        token = RawToken("text", 0, len(data), "style") if is_css else token_index.get_raw_token_at(match.start())
        offset = token.end
        if token.kind == "start":
            yield from iter_tag_url_spans(token_index, token)
        elif token.parent == "style":
            yield from ((start, end) for start, end, _ in iter_css_urls(data, token.start, token.end))
