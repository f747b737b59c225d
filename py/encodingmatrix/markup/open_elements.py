"""The stack of open elements: https://html.spec.whatwg.org/multipage/parsing.html#tree-construction

It models enough of tree construction to distinguish HTML from foreign content (SVG and MathML). Formatting elements
are not reconstructed, and the insertion modes for frameset and colgroup are omitted.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple


def _split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_HEADINGS = _split_names("h1 h2 h3 h4 h5 h6")
_FORMATTING = _split_names("a b big code em font i nobr s small strike strong tt u")
_TABLE_PARTS = _split_names("caption colgroup tbody td tfoot th thead tr")
_SCOPE_BOUNDARIES = _split_names("applet caption marquee object select table td template th")
_EXTRA_SCOPE_BOUNDARIES = {"p": ("button",), "li": ("ol", "ul")}
_BLOCKS = _HEADINGS | _split_names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer form "
    "header hgroup li listing main menu nav ol p pre search section summary ul"
)
_PARAGRAPH_CLOSERS = _BLOCKS | _split_names("hr plaintext table xmp")
_SPECIAL = _BLOCKS | _SCOPE_BOUNDARIES | _TABLE_PARTS | {"button"}
_CLOSED_IN_SCOPE = _SPECIAL | _FORMATTING
# Void elements, and the document-level elements that the stack does not track.
_NEVER_PUSHED = _split_names(
    "area base basefont bgsound body br col embed frame frameset head hr html image img input keygen link meta param "
    "source track wbr"
)
# Start tags that close the enclosing foreign elements.
_BREAKOUT_ELEMENTS = _HEADINGS | _split_names(
    "b big blockquote body br center code dd div dl dt em embed head hr i img li listing menu meta nobr ol p pre ruby "
    "s small span strong strike sub sup table tt u ul var"
)
# The open list items that each start tag implicitly closes.
_CLOSED_LIST_ITEMS = {"li": ("li",), "dd": ("dd", "dt"), "dt": ("dd", "dt")}
# Foreign elements whose content is parsed as HTML.
_INTEGRATION_POINTS = {"svg": _split_names("foreignobject desc title"), "math": _split_names("mi mo mn ms mtext")}
# Beyond this depth a new element replaces the innermost one, so that memory is bounded.
MAX_DEPTH = 10_000

Namespace = Literal["html", "svg", "math"]


class UnknownAncestorsError(Exception):
    """The effect of a tag depends on elements that were opened before a partial stack was created."""


class OpenElement(NamedTuple):
    """An entry of the stack.

    Each `*_depth` is the stack index of the nearest such element, including this one, or 0 if there is none. Storing
    them avoids scanning the stack for each tag.
    """

    name: str
    namespace: Namespace
    has_html_content: bool
    is_in_foreign_element: bool
    html_depth: int
    special_depth: int
    scope_boundary_depth: int
    list_item_boundary_depth: int


class OpenElementStack:
    """The open elements. A stack with `is_partial` starts in mid-document, and may raise UnknownAncestorsError."""

    def __init__(self, *, is_partial: bool) -> None:
        self._is_partial = is_partial
        self._stack = [OpenElement("", "html", True, False, 0, 0, 0, 0)]
        # Maps (name, is_html) to the ascending stack indexes of such elements.
        self._depths: dict[tuple[str, bool], list[int]] = {}

    @property
    def current(self) -> OpenElement:
        return self._stack[-1]

    def handle_start_tag(self, name: str, is_self_closing: bool, get_attribute: Callable[[str], str | None]) -> bool:
        """Update the stack for a start tag, and return whether the tag was processed by the rules for HTML content.

        `get_attribute` returns the lower-case value of an attribute of the tag, or None if it is absent.
        """
        current = self._stack[-1]
        if not self._is_processed_as_html(current, name):
            is_html_font = name == "font" and any(get_attribute(key) is not None for key in ("color", "face", "size"))
            if not is_html_font and name not in _BREAKOUT_ELEMENTS:
                if not is_self_closing:
                    has_html_content = name in _INTEGRATION_POINTS[current.namespace]
                    if (name, current.namespace) == ("annotation-xml", "math"):
                        has_html_content = get_attribute("encoding") in ("text/html", "application/xhtml+xml")
                    self._push_element(name, current.namespace, has_html_content)
                return False
            self._close_foreign_elements()
        if name == "svg" or name == "math":
            if not is_self_closing:
                namespace: Namespace = "svg" if name == "svg" else "math"
                self._push_element(namespace, namespace, False)
        elif self._close_implied_elements(name) and name not in _NEVER_PUSHED:
            self._push_element(name, "html", True)
        return True

    def handle_end_tag(self, name: str) -> None:
        """Update the stack for an end tag."""
        if name in ("br", "p"):
            self._close_foreign_elements()
        elif self._close_element(self._get_depth(name, is_html=False), self._stack[-1].html_depth + 1):
            return
        current = self._stack[-1]
        depth = max(map(self._get_depth, _HEADINGS)) if name in _HEADINGS else self._get_depth(name)
        if name == "template":
            min_depth = 0
        elif name == "table" or name in _TABLE_PARTS:
            min_depth = self._get_table_depth()
        else:
            min_depth = self._get_scope_boundary_depth(name) if name in _CLOSED_IN_SCOPE else current.special_depth
        if name != "form" or depth == len(self._stack) - 1:
            if not depth and not min_depth and current.is_in_foreign_element:
                self._require_ancestors(name)
            self._close_element(depth, min_depth)

    @staticmethod
    def _is_processed_as_html(parent: OpenElement, name: str) -> bool:
        if parent.namespace == "math" and parent.name != "annotation-xml":
            return parent.has_html_content and name not in ("mglyph", "malignmark")
        return parent.has_html_content or (name, parent.namespace) == ("svg", "math")

    def _close_implied_elements(self, name: str) -> bool:
        """Close the elements that the HTML start tag `name` implicitly closes. Return False if the tag is ignored."""
        current = self._stack[-1]
        if name in _TABLE_PARTS:
            if not (table_depth := self._get_table_depth()):
                self._require_ancestors(name)
                return False
            ancestors = ("tr", "tbody") if name in ("td", "th") else ("tbody",) if name == "tr" else ()
            self._close_element(max([table_depth, *map(self._get_depth, ancestors)]) + 1, 0)
            for ancestor in reversed(ancestors):
                if self._get_depth(ancestor) < table_depth:
                    self._push_element(ancestor, "html", True)
        elif name == "select" and self._close_element(self._get_depth(name), current.scope_boundary_depth):
            return False
        elif name in _CLOSED_LIST_ITEMS:
            self._close_element(max(map(self._get_depth, _CLOSED_LIST_ITEMS[name])), current.list_item_boundary_depth)
        elif name in ("a", "button", "nobr"):
            min_depth = current.scope_boundary_depth if name == "button" else current.special_depth
            self._close_element(self._get_depth(name), min_depth)
        if name in _PARAGRAPH_CLOSERS:
            self._close_element(self._get_depth("p"), self._get_scope_boundary_depth("p"))
        if self._stack[-1].name in (_HEADINGS if name in _HEADINGS else ("option",) if name == "option" else ()):
            self._pop_element()
        return True

    def _require_ancestors(self, tag_name: str) -> None:
        if self._is_partial:
            raise UnknownAncestorsError(tag_name)

    def _get_scope_boundary_depth(self, name: str) -> int:
        extra_depths = map(self._get_depth, _EXTRA_SCOPE_BOUNDARIES.get(name, ()))
        return max([self._stack[-1].scope_boundary_depth, *extra_depths])

    def _get_table_depth(self) -> int:
        return max(self._get_depth("table"), self._get_depth("template"))

    def _get_depth(self, name: str, *, is_html: bool = True) -> int:
        """Get the stack index of the innermost open element `name`, or 0 if there is none."""
        depths = self._depths.get((name, is_html))
        return depths[-1] if depths else 0

    def _close_element(self, depth: int, min_depth: int) -> bool:
        """Pop the element at `depth` and its descendants. Return False instead if `depth` is 0 or below `min_depth`."""
        if not depth or depth < min_depth:
            return False
        while len(self._stack) > depth:
            self._pop_element()
        return True

    def _close_foreign_elements(self) -> None:
        while not self._stack[-1].has_html_content:
            self._pop_element()

    def _pop_element(self) -> None:
        element = self._stack.pop()
        key = element.name, element.namespace == "html"
        self._depths[key].pop()
        if not self._depths[key]:
            del self._depths[key]

    def _push_element(self, name: str, namespace: Namespace, has_html_content: bool) -> None:
        if len(self._stack) > MAX_DEPTH:
            self._pop_element()
        parent, depth, is_html = self._stack[-1], len(self._stack), namespace == "html"
        if is_html:
            is_scope_boundary = name in _SCOPE_BOUNDARIES
        else:
            is_scope_boundary = has_html_content or (name, namespace) == ("annotation-xml", "math")
        is_special = is_scope_boundary or (is_html and name in _SPECIAL)
        self._depths.setdefault((name, is_html), []).append(depth)
        self._stack.append(
            OpenElement(
                name,
                namespace,
                has_html_content,
                parent.is_in_foreign_element or not is_html,
                depth if is_html else parent.html_depth,
                depth if is_special else parent.special_depth,
                depth if is_scope_boundary else parent.scope_boundary_depth,
                depth if is_special and name not in ("address", "div", "p") else parent.list_item_boundary_depth,
            )
        )
