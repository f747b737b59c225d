"""The preview's HTML sanitizer, which makes a document inert.

No input is copied as markup: every `<` in the output starts a tag from the allowlist below. Even if a browser parses
the output differently, it therefore cannot find a script, a link, a refresh or a preconnect, not all of which a content
security policy would block.

The purpose of the preview is to display the text, so anything that hides text until a script runs or a resource loads
is removed too.
"""

import html
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypedDict

from ..decoding import Encoding, decode_as
from ..file_types.registry import Syntax
from ..lazy import compile_lazily
from ..markup import RAW_TEXT_ELEMENTS, RawToken, TokenIndex
from .preview_styles import (
    DEFAULT_COLORS_CSS,
    VISIBILITY_RESET_CSS,
    VISUAL_ORDER_CSS,
    has_missing_backgrounds,
    sanitize_css,
)

# The budget for text. Styles and attributes have a separate budget of the same size.
MAX_PREVIEW_BYTES = 200_000
# Increasingly long prefixes of the document are decoded until one exhausts a budget.
_PREFIX_SIZES_BYTES = (400_000, 4_000_000, 32_000_000)
_MAX_TOKENS = 30_000
_MAX_ATTRIBUTES = 100
_MAX_WHITESPACE_LENGTH = 8
_MAX_TITLE_LENGTH = 1000

_HTML_ELEMENTS = """
    a abbr address article aside b bdi bdo big blockquote body br button caption center cite code col colgroup dd del
    details dfn dir div dl dt em fieldset figcaption figure font footer h1 h2 h3 h4 h5 h6 header hgroup hr html i img
    input ins kbd label legend li main mark menu nav nobr ol optgroup option p pre q rb rp rt ruby s samp section select
    small span strike strong style sub summary sup table tbody td template textarea tfoot th thead time tr tt u ul var
    wbr
"""
_FOREIGN_ELEMENTS = """
    svg circle defs ellipse foreignobject g line path polygon polyline rect symbol text tspan
    math mfrac mi mn mo mroot mrow msqrt msub msup mtext
"""
_ATTRIBUTE_NAMES = """
    align alt bgcolor border cellpadding cellspacing checked class clear color cols colspan dir face height id
    label lang nowrap placeholder rows rowspan selected size span start style text title type valign value width
    cx cy d fill font-size points r rx ry stroke stroke-width text-anchor transform viewbox x x1 x2 y y1 y2
"""
_OUTPUT_NAME_BY_ELEMENT = {name: name for name in (_HTML_ELEMENTS + _FOREIGN_ELEMENTS).split()}
_OUTPUT_NAME_BY_ELEMENT |= {"xmp": "pre", "plaintext": "pre", "listing": "pre", "form": "div", "marquee": "div"}
_ALLOWED_ATTRIBUTES = frozenset(_ATTRIBUTE_NAMES.split())
_CSS_ATTRIBUTES = ("style", "fill", "stroke")
_DROPPED_CONTENT_ELEMENTS = ("script", "iframe", "noembed")
# The content of these elements is rendered, because the preview has neither scripts nor frames.
_FALLBACK_CONTENT_ELEMENTS = ("noscript", "noframes")

_SELF_CLOSING_RAW_TEXT_TAG = compile_lazily(
    rf"<(?:{'|'.join(RAW_TEXT_ELEMENTS)})(?=[\s/])[^<>]*+(?<=/)>", re.IGNORECASE
)
_CDATA = compile_lazily(r"<!\[CDATA\[(.*?)(?:]]>|\Z)", re.DOTALL)
_XML_MARKUP = compile_lazily(r"<!--.*?(?:-->|\Z)|<[^<>]*+>", re.DOTALL)
_TAG = compile_lazily(r"</?[a-zA-Z][^<>]*+>")

_CSP_META_TAG = (
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
)


class Preview(TypedDict):
    html: str
    note: str
    plainColorsHtml: str
    """The markup to put before `html` if the layout shows that some text has the color of its background."""


def render_preview(data: bytes, encoding: Encoding, syntax: Syntax, lang: str) -> Preview:
    """Return sanitized HTML for `data` decoded as `encoding`. `lang` applies unless the page declares a language."""
    write_by_syntax = {
        "html": _PreviewWriter.write_html,
        "xhtml": _PreviewWriter.write_xhtml,
        "xml": _PreviewWriter.write_xml,
    }
    write = write_by_syntax.get(syntax, _PreviewWriter.write_text)
    for prefix_size in _PREFIX_SIZES_BYTES:
        writer = _PreviewWriter()
        write(writer, decode_as(data[:prefix_size], encoding).removeprefix("\ufeff"))
        if writer.is_budget_exhausted or prefix_size >= len(data):
            break
    notes = {
        "Only the start is shown.": writer.is_budget_exhausted or prefix_size < len(data),
        "This is a frameset, and its frames are other files.": writer.has_frames,
        "It has no text of its own to show; a script may write it.": not (writer.has_text or writer.has_frames),
        "The colours are plain, since its backgrounds are in other files.": writer.has_missing_backgrounds
        and writer.has_text,
    }
    style = VISIBILITY_RESET_CSS
    if writer.has_missing_backgrounds:
        style += DEFAULT_COLORS_CSS
    if encoding is Encoding.ISO_8859_8:
        style += VISUAL_ORDER_CSS
    title = f"<h1>{writer.title}</h1>" if writer.title and (writer.has_frames or not writer.has_text) else ""
    # A second <html> tag adds only attributes that the first lacks, so the page's own `lang` takes precedence.
    markup = f'{_CSP_META_TAG}<style>{style}</style>{title}{"".join(writer.parts)}<html lang="{html.escape(lang)}">'
    note = " ".join(note for note, applies in notes.items() if applies)
    return {"html": markup, "note": note, "plainColorsHtml": f"{_CSP_META_TAG}<style>{DEFAULT_COLORS_CSS}</style>"}


class _PreviewWriter:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.title = ""
        self.has_text = self.has_frames = self.has_missing_backgrounds = False
        self._text_budget = self._style_budget = MAX_PREVIEW_BYTES
        self._token_budget = _MAX_TOKENS

    @property
    def is_budget_exhausted(self) -> bool:
        return self._text_budget < 0 or self._token_budget < 0

    def write_text(self, text: str) -> None:
        self.parts.append('<pre style="white-space:pre-wrap">')
        self._add_text(text, html.escape)
        self.parts.append("</pre>")

    def write_xml(self, text: str) -> None:
        """Write each text node of `text` as a paragraph. Feeds often contain escaped HTML, whose tags are stripped."""
        for content in _XML_MARKUP.split(_escape_cdata_sections(text), maxsplit=_MAX_TOKENS + 1):
            self._token_budget -= 1
            if self.is_budget_exhausted:
                return
            if text_content := _TAG.sub(" ", _unescape_references(content)).strip():
                self._add_text(text_content, lambda raw: f'<p dir="auto">{raw.replace("<", "&lt;")}</p>')

    def write_xhtml(self, text: str) -> None:
        """Write `text` as HTML, without tags such as `<script/>`, which would turn the remainder into raw text."""
        self.write_html(_escape_cdata_sections(_SELF_CLOSING_RAW_TEXT_TAG.sub("", text)))

    def write_html(self, text: str, is_nested: bool = False) -> None:
        token_index = TokenIndex(text.encode())
        for token in token_index.iter_raw_tokens():
            self._token_budget -= 1
            if self.is_budget_exhausted:
                return
            if token.kind in ("start", "end"):
                self._add_tag(token_index, token)
            elif token.kind in ("text", "cdata") and token.parent not in _DROPPED_CONTENT_ELEMENTS:
                self._add_content(token_index.data[token.start : token.end].decode(), token.parent, is_nested)

    def _add_content(self, text: str, parent: str, is_nested: bool) -> None:
        if parent == "style":
            self.parts.append(
                self._charge_style_budget(self._sanitize_css(text[: 2 * MAX_PREVIEW_BYTES]).replace("<", "\\3c "))
            )
        elif parent == "title":
            self.title = self.title or text[:_MAX_TITLE_LENGTH].replace("<", "&lt;")
        elif parent not in _FALLBACK_CONTENT_ELEMENTS:
            self._add_text(text, lambda raw: raw.replace("<", "&lt;"))
        elif not is_nested:
            self.write_html(text, is_nested=True)

    def _add_text(self, text: str, escape: Callable[[str], str]) -> None:
        if is_blank := not text.strip():
            text = text[:_MAX_WHITESPACE_LENGTH]
        self.parts.append(escape(text[: self._text_budget]))
        self.has_text |= not is_blank
        self._text_budget -= 0 if is_blank else len(text)

    def _add_tag(self, token_index: TokenIndex, token: RawToken) -> None:
        name = token_index.get_name(token)
        self.has_frames |= name == "frameset"
        self.has_missing_backgrounds |= (
            name == "link" and b"stylesheet" in token_index.data[token.start : token.end].lower()
        )
        if not (element := _OUTPUT_NAME_BY_ELEMENT.get(name)):
            return
        if token.kind == "end":
            self.parts.append(f"</{element}>")
            return
        attributes = "".join(map(self._charge_style_budget, self._iter_safe_attributes(token_index, token, element)))
        is_self_closing = token_index.data.endswith(b"/>", token.start, token.end) and element != "style"
        if element == "details":
            attributes += " open"
        self.parts.append(f"<{element}{attributes}{'/' if is_self_closing else ''}>")

    def _iter_safe_attributes(self, token_index: TokenIndex, token: RawToken, element: str) -> Iterator[str]:
        for name, _, (start, end) in islice(token_index.iter_attributes(token), _MAX_ATTRIBUTES):
            self.has_missing_backgrounds |= name == "background"
            if name == "href":
                yield " data-link"
            elif name in _ALLOWED_ATTRIBUTES or (name == "src" and element == "img"):
                value = _unescape_references(token_index.data[start:end].decode())
                if name != "src" or value.startswith("data:image/"):
                    yield f' {name}="{html.escape(self._sanitize_css(value) if name in _CSS_ATTRIBUTES else value)}"'

    def _sanitize_css(self, css: str) -> str:
        css = sanitize_css(css)
        self.has_missing_backgrounds |= has_missing_backgrounds(css)
        return css

    def _charge_style_budget(self, markup: str) -> str:
        """Return `markup` if it fits the style budget, and otherwise "".

        Dropped markup may have set a background, so the page's text colors are then overridden.
        """
        if len(markup) > self._style_budget:
            self.has_missing_backgrounds = True
            return ""
        self._style_budget -= len(markup)
        return markup


def _unescape_references(text: str) -> str:
    # int() rejects very long digit strings, and a reference of that length is out of range anyway.
    return html.unescape(re.sub(r"&#[0-9]{20,}", "\ufffd", text))


def _escape_cdata_sections(text: str) -> str:
    return _CDATA.sub(lambda match: match[1].replace("&", "&amp;").replace("<", "&lt;"), text)
