"""Detects a file's type from its name, its media type and its content. A tag inside a file does not make it HTML."""

import re
from itertools import islice

from ..lazy import compile_lazily
from ..markup import TokenIndex
from .media_types import parse_content_type
from .registry import FILE_TYPES, FileType, get_file_type_by_media_type, get_file_type_by_name, get_suffix
from .syntax_context import SyntaxContextIndex

_PAGE_ELEMENTS = frozenset("html head body meta title frameset".split())
# A page that omits its head may start with one of these. A file that starts with any other element is an include.
_PAGE_START_ELEMENTS = frozenset("b big blockquote br center font h1 h2 h3 hr i p pre table".split())
_OTHER_ELEMENTS = frozenset(
    """a article aside base button code dd div dl dt em footer form h4 h5 h6 header iframe img input label li link main
    nav noscript ol option script section select small span strong style tbody td template textarea th tr u
    ul""".split()
)
_HTML_ELEMENTS = _PAGE_ELEMENTS | _PAGE_START_ELEMENTS | _OTHER_ELEMENTS
_XML_ROOTS = frozenset("rss feed rdf:rdf svg urlset sitemapindex opml".split())
# Whitespace, BOMs and double-encoded BOMs.
_LEADING_PADDING = compile_lazily(rb"(?:\s|\xef\xbb\xbf|\xc3\xaf\xc2\xbb\xc2\xbf)*+")
_TAG_NAME = compile_lazily(rb"[\w:.-]{1,40}+(?=[\s/>])")
_HTML_START = compile_lazily(rb"<(?:!doctype\s*+)?html[\s>]", re.IGNORECASE)
_PHP_START = compile_lazily(rb"\s*+<\?(?:php|\s)")
_MAX_INSPECTED_TOKENS = 300
_MAX_MARKER_MATCHES = 200
_MAX_APPROXIMATED_BYTES = 1 << 16

# The patterns in the next two tables are compiled on first use, because an ordinary page needs none of them.
# Each row is (pattern at the start of the content, file type name).
_SIGNATURES = (
    (rb"#!", "program"),
    (rb'\{\s*+["}]|\[\s*+[\[{"]', "json"),
    (rb'@charset "', "css"),
    (rb"WEBVTT|[0-9]++\s++[0-9:,.]++ --> |(?i:<sami>)", "subtitles"),
    # Front matter: between two lines of one repeated punctuation character.
    (rb"(([-+;=~])\2\2)\w*+[ \t]*+\r?\n(?:[^\n]*+\n){0,200}?\1", "template"),
)
# Formats whose bytes are quoted, counted or signed, whatever their suffix. Each row is (pattern at the start of the
# content, file type name).
_BYTE_EXACT_SIGNATURES = (
    (rb"From \S++ [^\n]*+\n[\w-]++:|(?:[\w-]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+){1,60}?(?i:content-type):", "mail"),
    (rb"(?:[^\n<]*+\n){0,40}?(?:--- [^\n]++\n\+\+\+ [^\n]++\n@@ |\*\*\* [^\n]++\n--- [^\n]++\n\*{15})", "patch"),
    (rb"-----BEGIN PGP SIGNED", "signed"),
)
_MAX_SIGNATURE_BYTES = 8192
_XML_SIGNATURE_NAMESPACE = b"http://www.w3.org/2000/09/xmldsig#"
_WINDOWS_SCRIPT_HOST = compile_lazily(rb"WScript\.(?:Echo|Arguments|CreateObject|Quit|Sleep|Std|ScriptFullName)")
# Markers of embedded code, which may be anywhere in a file. Each row is (delimiter, pattern, file type name).
# The two-byte delimiter is a prefilter for the pattern.
_CODE_MARKERS = (
    (b"<?", rb"(?i)<\?(?:php\b|[=\s$]|(?:echo|print|if|for|while|include|require))", "php"),
    (b"<%", rb"<%@\s*+(?:page\b[^%]{0,400}?(?:contentType|pageEncoding|import|java)|taglib|include)", "jsp"),
    (b"<%", rb"(?i)<%@|<%\s*+(?:response\.|dim\s|option\s)", "asp"),
    (b"<%", rb"<%[=#!\s-]", "template"),
    (b"{%", rb"\{%[-+]?\s*+[a-z]", "template"),
    (b"{{", rb"\{\{[^{}<\n]{1,200}+\}\}", "template"),
    (b"{$", rb"\{\$[A-Za-z_][^{}<\n]{0,200}+\}", "template"),
    (b"[%", rb"\[%[-\s][^%]{1,200}+%\]", "template"),
)
_INCLUDE_PATH = compile_lazily(
    r"(?i)(?:\A|[/\\])(?:_?(?:includes?|inc|partials?|fragments?|snippets?|layouts?|templates?|components?)[/\\]|"
    r"(?:_[^/\\]*|(?:head|header|footer|foot|nav|menu|sidebar)\.\w+)\Z)"
)


def detect_file_type(
    token_index: TokenIndex, name: str = "", content_type: str | None = None, *, is_served: bool = False
) -> FileType:
    """Determine the type of the file in `token_index`, given its `name` and its `content_type` header.

    If `is_served`, the file is an HTTP response, so any program or template that generated it has already run.
    """
    file_type = _detect_syntax_type(token_index, name, content_type, is_served)
    return file_type if is_served else _detect_byte_exact_type(token_index, file_type) or file_type


def opens_as_markup(token_index: TokenIndex) -> bool:
    """Check whether the content starts with a tag, a comment or a doctype, and not with text."""
    return token_index.data.startswith(b"<", _find_content_start(token_index))


def _detect_byte_exact_type(token_index: TokenIndex, file_type: FileType) -> FileType | None:
    """Determine the type of a file that resembles `file_type` but whose reader depends on its bytes, or else None."""
    data = token_index.data
    if file_type.syntax == "xml":
        is_signed = _XML_SIGNATURE_NAMESPACE in data and b"SignatureValue>" in data
        return FILE_TYPES["signed"] if is_signed else None
    if file_type.name == "script":
        return FILE_TYPES["windows-script"] if _WINDOWS_SCRIPT_HOST.search(data) else None
    if file_type.role == "code" or file_type.name in ("css", "json", "gettext") or opens_as_markup(token_index):
        return None
    head = data[:_MAX_SIGNATURE_BYTES]
    return next((FILE_TYPES[name] for pattern, name in _BYTE_EXACT_SIGNATURES if re.match(pattern, head)), None)


def _detect_syntax_type(token_index: TokenIndex, name: str, content_type: str | None, is_served: bool) -> FileType:
    essence = parse_content_type(content_type).essence
    name = name if get_suffix(name) else ""
    header_type = get_file_type_by_media_type(essence) if essence else None
    suffix_type = None if is_served and header_type else get_file_type_by_name(name)
    if header_type and header_type.syntax == "text":
        return suffix_type if suffix_type and suffix_type.syntax == "text" else header_type
    if suffix_type and suffix_type.syntax == "text" and not (header_type or suffix_type.name == "text"):
        return suffix_type
    if suffix_type and suffix_type.role == "code" and (suffix_type.name != "php" or _PHP_START.match(token_index.data)):
        return suffix_type
    expected_type = header_type or suffix_type
    token_index = _approximate_as_ascii(token_index)
    markup_type = _classify_markup(token_index, expected_type)
    if is_served and header_type:
        return _apply_expected_type(markup_type, header_type, is_fragment_a_page=True)
    if suffix_type and suffix_type.name == "text" and not header_type:
        is_html = markup_type.is_page and _HTML_START.match(token_index.data, _find_content_start(token_index))
        return markup_type if is_html else suffix_type
    if non_markup_type := _detect_non_markup_type(token_index, markup_type, suffix_type, header_type):
        return non_markup_type
    if markup_type.name == "text" and not expected_type:
        return FILE_TYPES["other"] if name else markup_type
    if name:
        markup_type = _classify_page_or_include(token_index, markup_type, name)
    return _apply_expected_type(markup_type, expected_type, is_fragment_a_page=not name)


def _find_content_start(token_index: TokenIndex) -> int:
    return _LEADING_PADDING.match(token_index.data).end()  # type: ignore[union-attr]


def _approximate_as_ascii(token_index: TokenIndex) -> TokenIndex:
    """Return an index of the approximate ASCII markup if the data is UTF-16, UTF-32, ISO 2022 or UTF-7.

    The approximation is sufficient to detect the file type. For other data, return `token_index` itself.
    """
    data = token_index.data
    if b"\0" in data[:64]:
        return TokenIndex(data[:_MAX_APPROXIMATED_BYTES].replace(b"\0", b"").lstrip(b"\xff\xfe"))
    if b"\x1b" in data:
        escapes_and_two_byte_runs = rb"\x1b\$\)C|\x1b\$[@B][^\x1b]*+|\x1b\([BJ]|\x0e[^\x0f\n]*+"
        return TokenIndex(re.sub(escapes_and_two_byte_runs, b"", data[:_MAX_APPROXIMATED_BYTES]))
    if data.startswith((b"+ADw", b"+/v")):
        return TokenIndex(data[:_MAX_APPROXIMATED_BYTES].decode("utf-7", "ignore").encode(errors="ignore"))
    return token_index


def _classify_markup(token_index: TokenIndex, expected_type: FileType | None) -> FileType:
    """Determine the html, xhtml, fragment, xml or text type, according to the markup and `expected_type`."""
    data, start = token_index.data, _find_content_start(token_index)
    has_xml_declaration = data[start : start + 5].lower() == b"<?xml"
    root, is_page = _find_root_element(token_index, start)
    if root == "html":
        is_xhtml = has_xml_declaration or b"XHTML" in data[:300] or b"/1999/xhtml" in data[:1024]
        return FILE_TYPES["xhtml" if is_xhtml else "html"]
    expects_html = expected_type is not None and expected_type.syntax == "html"
    expects_xml = expected_type is not None and expected_type.syntax == "xml"
    starts_with_markup = data.startswith(b"<", start)
    has_xml_root = root in _XML_ROOTS and starts_with_markup and not (root == "svg" and expects_html)
    if expects_xml or has_xml_root or (has_xml_declaration and root not in _HTML_ELEMENTS):
        return FILE_TYPES["xml"]
    if expects_html or (starts_with_markup and root in _HTML_ELEMENTS):
        return FILE_TYPES["html" if is_page else "fragment"]
    if starts_with_markup and root:
        # A name with a hyphen is an HTML custom element.
        return FILE_TYPES["html" if is_page else "fragment" if "-" in root else "xml"]
    return FILE_TYPES["fragment" if is_page else "text"]


def _find_root_element(token_index: TokenIndex, start: int) -> tuple[str, bool]:
    """Find the name of the first element from `start`, and whether the markup indicates a complete page."""
    data = token_index.data
    if _HTML_START.match(data, start):
        return "html", True
    tokens = list(islice(token_index.iter_raw_tokens(start), _MAX_INSPECTED_TOKENS)) if start < len(data) else []
    name_matches = (_TAG_NAME.match(data, token.start + 1) for token in tokens if token.kind == "start")
    tag_names = [match[0].lower().decode() for match in name_matches if match]
    root = tag_names[0] if tag_names else ""
    has_doctype = any(token.kind == "doctype" and _HTML_START.match(data, token.start) for token in tokens)
    # A later title or meta is not sufficient: SVG has titles, and a list item can contain a meta with an itemprop.
    is_page = root in _PAGE_ELEMENTS or not {"html", "head", "body", "frameset"}.isdisjoint(tag_names)
    is_page = is_page or ("meta" in tag_names and b"charset" in data[: tokens[-1].end].lower())
    if has_doctype or root == "html":
        # Leading text counts as a paragraph.
        return "html" if data.startswith(b"<", start) else "p", True
    return root, is_page


def _detect_non_markup_type(
    token_index: TokenIndex, markup_type: FileType, suffix_type: FileType | None, header_type: FileType | None
) -> FileType | None:
    """Return the type implied by `suffix_type`, a signature or a code marker, or None if `markup_type` applies."""
    data, start = token_index.data, _find_content_start(token_index)
    has_code_suffix = suffix_type is not None and suffix_type.role == "code"
    if not data.startswith(b"<", start):
        matching_types = (FILE_TYPES[name] for pattern, name in _SIGNATURES if re.compile(pattern).match(data, start))
        signature_type = next(matching_types, None)
        if signature_type and not ((header_type or suffix_type) and signature_type.role in ("data", "linked")):
            return signature_type
    is_plain_text = markup_type.name == "text" and not suffix_type and not data.startswith((b"<", b"{"), start)
    # An XML feed may quote source code, so its code markers are ignored.
    if is_plain_text or (markup_type.syntax == "xml" and not has_code_suffix and not data.startswith(b"<?php")):
        return None
    # Without a known suffix, unexecuted code in the body of a page does not make it a program.
    body_tag = re.search(rb"(?i)<body", data) if markup_type.is_page and not suffix_type else None
    end = body_tag.start() if body_tag else len(data)
    first_offsets = _find_code_delimiters(data)
    for delimiter, pattern, type_name in _CODE_MARKERS:
        if delimiter in first_offsets and _has_code_marker(
            token_index, pattern, type_name, first_offsets[delimiter], end
        ):
            return FILE_TYPES[type_name]
    if suffix_type and suffix_type.name == "php" and not markup_type.is_page:
        return suffix_type
    return suffix_type if suffix_type and suffix_type.role == "part" else None


def _find_code_delimiters(data: bytes) -> dict[bytes, int]:
    """Find the first offset of each delimiter of `_CODE_MARKERS` that occurs in `data`."""
    first_offsets: dict[bytes, int] = {}
    delimiters = {delimiter for delimiter, _, _ in _CODE_MARKERS}
    # Search by second byte, because the second bytes are fewer and rarer than the first bytes.
    for second_byte in {delimiter[1:] for delimiter in delimiters if delimiter[1] in data}:
        first_bytes = bytes(sorted(delimiter[0] for delimiter in delimiters if delimiter[1:] == second_byte))
        offset = 0
        while first_bytes:
            match = re.compile(rb"\%s(?<=[%s].)" % (second_byte, re.escape(first_bytes))).search(data, offset)
            if not match:
                break
            offset = match.start()
            first_offsets[data[offset - 1 : match.end()]] = offset - 1
            first_bytes = first_bytes.replace(data[offset - 1 : offset], b"")
    return first_offsets


def _has_code_marker(token_index: TokenIndex, pattern: bytes, type_name: str, start: int, end: int) -> bool:
    """Check whether `pattern` matches between `start` and `end`, in a context where the server would execute it."""
    data = token_index.data
    matches = islice(re.compile(pattern).finditer(data, start, end), _MAX_MARKER_MATCHES)
    if type_name != "template":
        return any(matches)
    # Scripts contain client-side templates, and a page may show template syntax as an example.
    contexts = SyntaxContextIndex(token_index, FILE_TYPES["html"])
    ignored_contexts = ("code", "example", "quotation", "comment")
    marker = next((match for match in matches if contexts.get_context_at(match.start()) not in ignored_contexts), None)
    if not marker:
        return False
    # Double braces in the body of a page that has a script are a client-side template.
    may_be_client_side = (
        marker[0].startswith(b"{{")
        and _HTML_START.match(data, _find_content_start(token_index))
        and b"<body" in data[: marker.start()].lower()
    )
    return not (may_be_client_side and re.search(rb"(?i)<script", data))


def _classify_page_or_include(token_index: TokenIndex, markup_type: FileType, name: str) -> FileType:
    """Determine the type of the file `name`, resolving a fragment to either a page without a head or an include."""
    start = _find_content_start(token_index)
    starts_with_include = token_index.data.startswith(b"<!--#include", start)
    if markup_type.name != "fragment":
        return FILE_TYPES["include"] if markup_type.is_page and starts_with_include else markup_type
    root, _ = _find_root_element(token_index, start)
    starts_like_page = root in _PAGE_START_ELEMENTS or not token_index.data.startswith(b"<", start)
    is_page = starts_like_page and not starts_with_include and not _INCLUDE_PATH.search(name)
    return FILE_TYPES["html" if is_page else "include"]


def _apply_expected_type(
    markup_type: FileType, expected_type: FileType | None, *, is_fragment_a_page: bool
) -> FileType:
    """Adjust `markup_type` by `expected_type`, which comes from the media type or the suffix.

    If `is_fragment_a_page`, a fragment that is declared as HTML is a page.
    """
    if expected_type and expected_type.syntax in ("xml", "xhtml"):
        return FILE_TYPES["xhtml-as-xml"] if markup_type.is_page or expected_type.is_page else expected_type
    return (
        FILE_TYPES["html"] if expected_type and is_fragment_a_page and markup_type.name == "fragment" else markup_type
    )
