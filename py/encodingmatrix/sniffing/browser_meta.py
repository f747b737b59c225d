"""Finds meta tags as browsers do in measurements: with a tokenizer, and past byte 1,024 while the head is open."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from ..lazy import compile_lazily
from ..markup import ATTRIBUTES, SPACE, RawToken, TokenIndex, compute_step_budget, iter_flat_tags
from .declarations import DeclarationDefect
from .meta_tag import DECLARATION_KEYWORD, MetaDialect, parse_meta_tag
from .prescan import PRESCAN_BYTES
from .verdict import Step

_META_START = compile_lazily(rb"<[mM][eE][tT][aA][%s/]" % SPACE)
_ATTRIBUTES = compile_lazily(ATTRIBUTES + rb"[%s/]*+" % SPACE)
_WHITESPACE_RUN = compile_lazily(
    rb"(?:\A\xef\xbb\xbf)?(?:[%s\0]++|&#(?:9|1[023]|32|[xX](?:0?[9aAcCdD]|20));)*+" % SPACE
)
_HEAD_ELEMENTS = {"html", "head", "meta", "link", "base", "title", "script", "style", "noscript"}
_FIREFOX_HEAD_ELEMENTS = _HEAD_ELEMENTS | {"basefont", "bgsound", "noframes"}
_MAX_HIDDEN_METAS_PER_TOKEN = 4
# Before this offset, tokenizing up to a meta tag is cheaper than parsing the tag an extra time.
_CHEAP_TOKENIZATION_BYTES = 4096


def iter_firefox_meta_steps(token_index: TokenIndex) -> Iterator[Step]:
    """Generate a step for each meta tag that mentions an encoding, including those that Firefox ignores."""
    get_meta_limit = cache(lambda: _find_meta_limit(token_index))
    for token in islice(_iter_candidate_tokens(token_index), compute_step_budget(token_index.data)):
        if token.kind != "start":
            yield from _iter_hidden_meta_steps(token_index, token)
        elif _META_START.match(token_index.data, token.start) and (
            step := parse_meta_tag(token_index, token, "firefox")
        ):
            is_early = token.start < PRESCAN_BYTES and b"<frameset" not in token_index.data[: token.start].lower()
            if is_early or token.start <= get_meta_limit()[0]:
                yield step
            else:
                yield parse_meta_tag(token_index, token, "firefox", get_meta_limit()[1]) or step


def _iter_candidate_tokens(token_index: TokenIndex) -> Iterator[RawToken]:
    """Iterate over each token that contains "<meta" followed by attributes that may declare an encoding."""
    offset = 0
    for _ in range(compute_step_budget(token_index.data)):
        if not (match := _META_START.search(token_index.data, offset)):
            return
        # Many pages have unrelated meta tags up to their end. Skip them, since looking up a token tokenizes all before
        # it.
        limit = match.start() + PRESCAN_BYTES
        end = _ATTRIBUTES.match(token_index.data, match.end() - 1, limit).end()  # type: ignore[union-attr]
        if end < limit and not _may_declare_encoding(token_index, RawToken("start", match.start(), end)):
            offset = match.end()
            continue
        token = token_index.get_raw_token_at(match.start())
        offset = token.end
        yield token


def _may_declare_encoding(token_index: TokenIndex, tag: RawToken) -> bool:
    if tag.start < _CHEAP_TOKENIZATION_BYTES:
        return bool(DECLARATION_KEYWORD.search(token_index.data, tag.start, tag.end))
    return parse_meta_tag(token_index, tag, "firefox") is not None


def _find_meta_limit(token_index: TokenIndex) -> tuple[int, DeclarationDefect | None]:
    """Find the last offset at which Firefox accepts a meta tag, and the defect of a tag that starts later."""
    head_end = None
    for token in islice(token_index.iter_raw_tokens(), compute_step_budget(token_index.data)):
        name = token_index.get_name(token)
        if token.kind == "text" and not token.parent:
            text_start = _WHITESPACE_RUN.match(token_index.data, token.start, token.end).end()  # type: ignore[union-attr]
            if text_start < token.end:
                # Past PRESCAN_BYTES, Firefox detects that text has closed the head only after the next tag.
                return _build_meta_limit(head_end or (token.end if text_start >= PRESCAN_BYTES else text_start))
        elif (token.kind, name) == ("start", "frameset") and token.start < PRESCAN_BYTES:
            return token.start, ("late", "Firefox drops a meta that comes after <frameset>")
        elif token.kind == "start" and name not in _FIREFOX_HEAD_ELEMENTS:
            return _build_meta_limit(head_end or token.start)
        elif token.kind == "end" and name in ("head", "body", "html", "br"):
            head_end = head_end or token.end - 1
    return _build_meta_limit(head_end or len(token_index.data))


def _build_meta_limit(head_end: int) -> tuple[int, DeclarationDefect]:
    explanation = f"it starts past byte {PRESCAN_BYTES:,} and the head ended at byte {head_end:,}"
    return max(head_end, PRESCAN_BYTES - 1), ("late", explanation)


def _iter_hidden_meta_steps(token_index: TokenIndex, token: RawToken) -> Iterator[Step]:
    """Generate an ignored step for each "<meta" inside `token`, which is a comment, text or an incomplete tag."""
    for match in islice(_META_START.finditer(token_index.data, token.start, token.end), _MAX_HIDDEN_METAS_PER_TOKEN):
        defect: DeclarationDefect = "malformed", "it is not a whole start tag"
        if token.kind == "comment":
            defect = "in-comment", "it is inside a comment"
        elif token.kind in ("text", "cdata"):
            defect = (
                "in-raw-text",
                f"it is only text inside {f'<{token.parent}>' if token.parent else 'a CDATA section'}",
            )
        # A truncated tag is parsed up to the end of the data.
        end = min(token.end, match.start() + PRESCAN_BYTES)
        excerpt = TokenIndex(token_index.data[match.start() : end] + b">")
        if (tag := excerpt.get_raw_token_at(0)).kind == "start":
            meta_token = RawToken("start", match.start(), min(match.start() + tag.end, end))
            if step := parse_meta_tag(token_index, meta_token, "firefox", defect):
                yield step


def iter_flat_meta_steps(token_index: TokenIndex, dialect: MetaDialect) -> Iterator[Step]:
    """Iterate over the meta steps that Chromium or WebKit finds. Their shared scanner has no stack of open elements."""
    is_in_head, next_meta = True, _META_START.search(token_index.data)
    for name, tag in islice(iter_flat_tags(token_index.data), compute_step_budget(token_index.data)):
        if next_meta and tag.start > next_meta.start():
            next_meta = _META_START.search(token_index.data, tag.start)
        if not next_meta or (next_meta.start() >= PRESCAN_BYTES and not is_in_head):
            return
        if (name, tag.kind) == ("meta", "start") and (step := parse_meta_tag(token_index, tag, dialect)):
            yield step
        keeps_head_open = name == "object" or (
            name in _HEAD_ELEMENTS and (tag.kind == "start" or name not in ("html", "head"))
        )
        is_in_head = is_in_head and keeps_head_open
