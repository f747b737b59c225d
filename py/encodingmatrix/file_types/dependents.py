"""Finds the elements that inherit a page's encoding: forms, external scripts and style sheets."""

from itertools import islice

from ..markup import TokenIndex
from ..span import Span
from .tags import iter_dependency_tags

_CATEGORY_BY_ROLE = {"form": "form", "script": "link", "style": "link"}
_MAX_TAGS = 200


def find_first_dependents(token_index: TokenIndex) -> dict[str, Span]:
    """Find the spans of the first form ("form") and first subresource ("link") that inherit the page's encoding."""
    span_by_category: dict[str, Span] = {}
    for tag in islice(iter_dependency_tags(token_index), _MAX_TAGS):
        if tag.role in _CATEGORY_BY_ROLE and not tag.charset:
            span_by_category.setdefault(_CATEGORY_BY_ROLE[tag.role], Span(tag.token.start, tag.token.end))
    return span_by_category
