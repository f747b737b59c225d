"""Finds the active content that a browser gets and the byte view lacks.

Active content runs code, or loads a document or a style sheet. It is reported wherever it occurs and whatever hides
it, even ordinary Japanese text, so this search is independent of the classification of other differences.
"""

from collections.abc import Iterator

from ..lazy import compile_lazily
from ..markup import RawToken, TokenIndex
from ..span import Span
from .budget import limit_steps
from .divergence import MAX_NAME_LENGTH
from .results import Sighting
from .views import TokenView

_ACTIVE_ELEMENTS = ("script", "iframe", "frame", "object", "embed", "applet", "base", "style")
# For elements that are active only if an attribute contains a keyword: the attribute and the keyword.
_ACTIVATING_ATTRIBUTE_BY_ELEMENT = {"link": ("rel", "stylesheet"), "meta": ("http-equiv", "refresh")}
_URL_ATTRIBUTES = frozenset({"href", "xlink:href", "src", "data", "action", "formaction", "to", "values"})
_SCRIPT_URL = compile_lazily(r"(?i)[\0- ]*+(?:javascript:|vbscript:|data:(?:text/html|[^,]*xml))")
_URL_IGNORED_CHARACTERS = dict.fromkeys(map(ord, "\t\n\r"))
# int() rejects very long digit strings, so a numeric reference loses its leading zeros and then has a bounded length.
_NUMERIC_REFERENCE = compile_lazily(r"&#0*([0-9]{1,8})[0-9]*+")
# Matches in every active tag. The last alternative is the start of a script URL, or of a reference that may spell one.
_PREFILTER = compile_lazily(
    rb"""(?i)<(?:%s)[\s/>]|[\s/"'](?:on[a-z]++|srcdoc)\s*+=|=\s*+["']?+[\0- ]*+(?:[jvd][\t\n\r]*+[ab&]|&)"""
    % "|".join((*_ACTIVE_ELEMENTS, *_ACTIVATING_ATTRIBUTE_BY_ELEMENT)).encode()
)


def iter_hidden_active_content(byte_view: TokenView, decoded_view: TokenView, step_budget: int) -> Iterator[Sighting]:
    """Yield each active element or attribute of `decoded_view` that is not active at that offset in `byte_view`."""
    for tag in _iter_candidate_tags(decoded_view.token_index, step_budget):
        if not (sightings := list(_iter_active_parts(decoded_view, tag, step_budget))):
            continue
        start = decoded_view.get_byte_offset(tag.start)
        byte_token = byte_view.token_index.get_raw_token_at(start)
        is_tag_visible = (byte_token.kind, byte_token.start) == ("start", start)
        visible_parts = _iter_active_parts(byte_view, byte_token, step_budget) if is_tag_visible else ()
        visible_keys = {(part.attribute, part.span.start) for part in visible_parts}
        for sighting in sightings:
            if (sighting.attribute, sighting.span.start) not in visible_keys:
                yield sighting
                if sighting.attribute is None:  # The element implies its attributes.
                    break


def _iter_candidate_tags(token_index: TokenIndex, step_budget: int) -> Iterator[RawToken]:
    """Iterate over each start tag in which the prefilter matches."""
    if b"<" not in token_index.data:
        return
    previous_end = 0
    for match in limit_steps(_PREFILTER.finditer(token_index.data), step_budget):
        if match.start() >= previous_end:
            token = token_index.get_raw_token_at(match.start())
            previous_end = token.end
            if token.kind == "start":
                yield token


def _iter_active_parts(view: TokenView, tag: RawToken, step_budget: int) -> Iterator[Sighting]:
    """Iterate over the element of `tag` if it is active, then each of its attributes that is."""
    element = view.token_index.get_name(tag)[:MAX_NAME_LENGTH]
    attributes = [
        (name, name_span, _decode_value(view.token_index.data[slice(*value_span)]))
        for name, name_span, value_span in limit_steps(view.token_index.iter_attributes(tag), step_budget)
    ]
    activating_name, keyword = _ACTIVATING_ATTRIBUTE_BY_ELEMENT.get(element, (None, ""))
    is_active_element = element in _ACTIVE_ELEMENTS or any(
        name == activating_name and keyword in value.lower() for name, _, value in attributes
    )
    if is_active_element:
        yield Sighting(element, None, Span(view.get_byte_offset(tag.start), view.get_byte_offset(tag.end)))
    for name, name_span, value in attributes:
        is_active_url = name in _URL_ATTRIBUTES and (
            is_active_element or _SCRIPT_URL.match(value.translate(_URL_IGNORED_CHARACTERS))
        )
        if is_active_url or name == "srcdoc" or (name.startswith("on") and name.isascii() and name.isalpha() and value):
            yield Sighting(element, name[:MAX_NAME_LENGTH], view.get_byte_span(*name_span))


def _decode_value(value: bytes) -> str:
    """Decode the character references in an attribute value. Only its ASCII characters are significant."""
    if "&" not in (text := value.decode("latin-1")):
        return text
    import html

    return html.unescape(_NUMERIC_REFERENCE.sub(r"&#\1", text))
