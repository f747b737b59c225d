"""Finds the start tags through which a page depends on other files, with the tokenizer."""

import html
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..lazy import compile_lazily
from ..markup import Attribute, RawToken, TokenIndex

# script, style: the target is decoded with the page's encoding, unless the tag has a charset attribute.
# frame:         the target is a document, which falls back to the page's encoding.
# form:          the target receives the form's fields in the page's encoding, unless the tag has accept-charset.
# module:        the target is decoded as UTF-8.
# base:          the target is the base URL of the page.
TagRole = Literal["script", "style", "frame", "form", "module", "base"]

_CANDIDATE_TAG = compile_lazily(rb"<(?=[bBeEfFiIlLoOsS])(?i:script|link|i?frame|form|object|embed|base)[\s/>]")
# A prefilter: most link tags and all inline scripts load nothing. A character reference could hide a keyword.
_LOADING_ATTRIBUTE = compile_lazily(rb"(?i)src|stylesheet|modulepreload|integrity|&#")
_URL_ATTRIBUTE_BY_TAG = {"link": "href", "base": "href", "form": "action", "object": "data"}
_ROLE_BY_TAG: dict[str, TagRole] = {"script": "script", "form": "form", "base": "base"}
# The tokenizer treats the content of these elements as text, but some browsers parse it as markup.
FALLBACK_ELEMENTS = ("noscript", "noframes", "noembed", "iframe")


class DependencyTag(NamedTuple):
    """A start tag. `url` has its character references resolved. `charset` is its charset or accept-charset attribute.

    `label` is the value of that attribute. `name_end` is the offset after the tag name, where one can be inserted.
    """

    role: TagRole
    url: str
    token: RawToken
    name_end: int
    charset: Attribute | None
    label: str | None
    has_integrity: bool

    @property
    def url_key(self) -> str:
        """The URL without its query, which identifies the tag's target however the query is decoded."""
        return self.url.partition("?")[0]


def iter_dependency_tags(token_index: TokenIndex) -> Iterator[DependencyTag]:
    """Iterate over the tags that load or submit to another file, in source order. A form may have an empty `url`."""
    data, offset = token_index.data, 0
    while match := _CANDIDATE_TAG.search(data, offset):
        token = token_index.get_raw_token_at(match.start())
        offset = max(token.end, match.end())
        if token.kind == "start" and token.start == match.start():
            if tag := _parse_tag(token_index, token, match.end() - 1):
                yield tag
        elif token.parent in FALLBACK_ELEMENTS:
            yield from _iter_fallback_tags(token_index, token)


def _iter_fallback_tags(token_index: TokenIndex, text: RawToken) -> Iterator[DependencyTag]:
    """Iterate over the tags in the fallback content `text`, one level deep."""
    content_index, offset = TokenIndex(token_index.data[text.start : text.end]), 0
    while match := _CANDIDATE_TAG.search(content_index.data, offset):
        token = content_index.get_raw_token_at(match.start())
        offset = max(token.end, match.end())
        if token.kind == "start" and token.start == match.start():
            shifted_token = RawToken("start", text.start + token.start, text.start + token.end)
            if tag := _parse_tag(token_index, shifted_token, text.start + match.end() - 1):
                yield tag


def _parse_tag(token_index: TokenIndex, token: RawToken, name_end: int) -> DependencyTag | None:
    name = token_index.data[token.start + 1 : name_end].lower().decode()
    if name in ("link", "script") and not _LOADING_ATTRIBUTE.search(token_index.data, name_end, token.end):
        return None
    attributes: dict[str, Attribute] = {}
    for attribute in token_index.iter_attributes(token):
        attributes.setdefault(attribute.name, attribute)

    def get_value(attribute_name: str) -> str:
        return _get_value(token_index, attributes[attribute_name]) if attribute_name in attributes else ""

    url, role = get_value(_URL_ATTRIBUTE_BY_TAG.get(name, "src")), _ROLE_BY_TAG.get(name, "frame")
    has_integrity = bool(get_value("integrity"))
    if name == "link":
        relations = re.split(r"\s+", get_value("rel").lower())
        if "stylesheet" not in relations and "modulepreload" not in relations and not has_integrity:
            return None
        role = "module" if "modulepreload" in relations else "style"
    elif name == "script" and get_value("type").lower() == "module":
        role = "module"
    if not url and role != "form":
        return None
    charset_name = {"form": "accept-charset", "script": "charset", "style": "charset"}.get(role, "")
    charset = attributes.get(charset_name)
    return DependencyTag(role, url, token, name_end, charset, charset and get_value(charset_name), has_integrity)


def _get_value(token_index: TokenIndex, attribute: Attribute) -> str:
    return html.unescape(token_index.data[slice(*attribute.value_span)].decode(errors="replace")).strip()
