"""Parses the declaration in one meta tag. Each browser and the standard's prescan has a slightly different dialect."""

import re
from typing import Literal

from ..decoding import normalize_label
from ..lazy import compile_lazily
from ..markup import SPACE, RawToken, TokenIndex, resolve_references
from ..span import Span
from .declarations import DeclarationDefect, build_declaration_step
from .verdict import Step

MetaDialect = Literal["firefox", "chromium", "webkit", "prescan"]

_SPACE = SPACE.decode()
_FLAGS = re.IGNORECASE | re.ASCII
# https://html.spec.whatwg.org/multipage/urls-and-fetching.html#algorithm-for-extracting-a-character-encoding-from-a-meta-element
_CHARSET = compile_lazily(
    rf"""charset[{_SPACE}]*+=[{_SPACE}]*+(?:"([^"]*+)"|'([^']*+)'|(?!["'])([^{_SPACE};]*+)|(.[^{_SPACE};]*+))""", _FLAGS
)
_UNCLOSED_QUOTE_GROUP = 4
DECLARATION_KEYWORD = compile_lazily(rb"(?i:char|equiv|encod)")
_RELEVANT_ATTRIBUTES = ("charset", "content", "http-equiv", "name", "property", "itemprop")
_MAX_OTHER_ATTRIBUTES = 8
# The standard uses the first of duplicate attributes. For these, the dialect uses the last.
_LAST_DUPLICATE_WINS = {"chromium": _RELEVANT_ATTRIBUTES, "webkit": ("content", "http-equiv")}


def parse_meta_tag(
    token_index: TokenIndex, tag: RawToken, dialect: MetaDialect, defect: DeclarationDefect | None = None
) -> Step | None:
    """Extract the step for the meta `tag`, or return None if it is unrelated to the encoding.

    `defect` is a defect of the tag's position, which takes precedence over any in the tag itself.
    """
    if not DECLARATION_KEYWORD.search(token_index.data, tag.start, tag.end):
        return None
    attributes = _parse_attributes(token_index, tag, dialect)
    span = Span(tag.start, tag.end)

    def build_step(name: str, label_range: tuple[int, int] | None, tag_defect: DeclarationDefect | None = None) -> Step:
        text, value_span = attributes[name]
        start, end = label_range or (0, len(text))
        # If the value has character references, offsets in `text` do not map to bytes, so the span covers the value.
        if len(text) == value_span.end - value_span.start:
            value_span = Span(value_span.start + start, value_span.start + end)
        label = text[start:end]
        if not label.isascii():
            label = token_index.data[value_span.start : value_span.end].decode("utf-8", "replace")
        return build_declaration_step("meta", label, span, value_span, defect or tag_defect)

    if "charset" in attributes:
        return build_step("charset", None)
    if "content" in attributes and (match := _CHARSET.search(attributes["content"][0])):
        tag_defect = _find_pragma_defect(attributes, match, dialect)
        if not tag_defect or tag_defect[0] != "no-pragma" or not _is_unrelated_metadata(attributes):
            return build_step("content", match.span(match.lastindex or 0), tag_defect)
    for name, (text, _) in () if _is_unrelated_metadata(attributes) else attributes.items():
        match = _CHARSET.search(text)
        if match or (name not in _RELEVANT_ATTRIBUTES and normalize_label(text)):
            explanation = (
                f"in an attribute named “{name[:30]}”, where browsers look for “{'content' if match else 'charset'}”"
            )
            return build_step(
                name, match.span(match.lastindex or 0) if match else None, ("misspelt-attribute", explanation)
            )
    return None


def _parse_attributes(token_index: TokenIndex, tag: RawToken, dialect: MetaDialect) -> dict[str, tuple[str, Span]]:
    """Extract the value and value span of the attributes of `tag`, by name."""
    attributes: dict[str, tuple[str, Span]] = {}
    for name, _, value_span in token_index.iter_attributes(tag):
        if name in attributes and (
            name not in _LAST_DUPLICATE_WINS.get(dialect, ()) or (name == "http-equiv" and _has_pragma(attributes))
        ):
            continue
        if name in _RELEVANT_ATTRIBUTES or len(attributes) < _MAX_OTHER_ATTRIBUTES:
            raw_value = token_index.data[value_span.start : value_span.end]
            attributes[name] = (
                raw_value.decode("latin-1") if dialect == "prescan" else resolve_references(raw_value),
                value_span,
            )
    return attributes


def _has_pragma(attributes: dict[str, tuple[str, Span]]) -> bool:
    return "http-equiv" in attributes and attributes["http-equiv"][0].lower() == "content-type"


def _is_unrelated_metadata(attributes: dict[str, tuple[str, Span]]) -> bool:
    """Check whether the tag holds other metadata, such as a description, which may mention a charset."""
    subjects = [attributes[name][0].lower() for name in ("name", "property", "itemprop") if name in attributes]
    subjects += [attributes["http-equiv"][0].lower()] if "http-equiv" in attributes else []
    return bool(subjects) and not any(re.search("content|char|encod|type", subject) for subject in subjects)


def _find_pragma_defect(
    attributes: dict[str, tuple[str, Span]], match: re.Match[str], dialect: MetaDialect
) -> DeclarationDefect | None:
    """Explain why browsers ignore the charset `match` in the content attribute, or return None if they accept it."""
    if not _has_pragma(attributes):
        return "no-pragma", 'it lacks http-equiv="Content-Type", spelt exactly so'
    if match.lastindex == _UNCLOSED_QUOTE_GROUP:
        return "malformed", "the label's quote is never closed"
    if dialect == "firefox" and "charset" in match.string[: match.start()].lower():
        return "malformed", "Firefox stops at an earlier “charset” that has no “=”"
    return None
