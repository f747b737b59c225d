"""Edits that leave a document with exactly one encoding declaration, for UTF-8, at an offset the prescan reaches."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice

from ..decoding import Encoding
from ..decoding.codec import make_label_key
from ..file_types.registry import Syntax, format_meta_tag
from ..lazy import compile_lazily
from ..markup import SPACE, RawToken, TokenIndex, is_after_incomplete_syntax
from ..sniffing import PRESCAN_BYTES, Step, prescan_for_meta_charset
from ..sniffing.browser_meta import iter_firefox_meta_steps
from .results import Edit

_WHITESPACE_OR_BOMS = rb"(?:\s|\xef\xbb\xbf)*+"
_XML_ENCODING_LABEL = compile_lazily(
    rb"""%s<\?xml\s[^>]*?encoding\s*+=\s*+(["']?)([^"'?>]*+)""" % _WHITESPACE_OR_BOMS, re.IGNORECASE
)
_BLANK_TEXT = compile_lazily(_WHITESPACE_OR_BOMS)
_META_END_TAG = compile_lazily(rb"[%s]*+</meta>" % SPACE, re.IGNORECASE)
_FOREIGN_START_TAG = compile_lazily(rb"<(?:svg|math)[\s/>]", re.IGNORECASE)
_BASE_MAX_DUPLICATE_METAS = 5000
_BYTES_PER_EXTRA_DUPLICATE_META = 1024
_METADATA_NAME_ATTRIBUTES = ("name", "property", "itemprop", "http-equiv")
# An updated tag is at most this much longer than the old one, or else as long as `<meta charset="utf-8" />`.
_MAX_TAG_GROWTH_BYTES = 5
_REPLACEMENT_TAG_BYTES = 24


def generate_xml_declaration_edits(data: bytes) -> Iterator[Edit]:
    """Generate the edit that sets the encoding of the XML declaration in `data` to UTF-8, if it names another."""
    match = _XML_ENCODING_LABEL.match(data)
    if match and match[2].lower() != b"utf-8":
        label = b"UTF-8" if match[1] else b'"UTF-8"'
        yield Edit(*match.span(2), label, "declaration-updated", "The XML declaration now says UTF-8.")


def generate_meta_edits(token_index: TokenIndex, syntax: Syntax, is_required: bool) -> Iterator[Edit]:
    """Generate the edits that leave one meta charset, for UTF-8. A page without one gets one only if `is_required`."""
    data = token_index.data
    new_tag, insertion_offset = format_meta_tag(syntax).encode(), _find_insertion_offset(token_index, syntax)
    metas = _iter_charset_metas(token_index)
    first_meta = next(metas, None)
    if first_meta and _can_update_in_place(token_index, *first_meta, insertion_offset):
        yield from _generate_update_edits(token_index, *first_meta, new_tag)
    elif first_meta or is_required:
        message = "A meta tag at the top of the head now declares UTF-8."
        yield Edit(insertion_offset, insertion_offset, new_tag, "declaration-added", message)
        metas = chain([first_meta] if first_meta else [], metas)
    # Browsers use the first declaration, so the duplicates are harmless. Above a count that no real page reaches,
    # none is removed: removing only some would give a second repair more to do.
    max_duplicates = _BASE_MAX_DUPLICATE_METAS + len(data) // _BYTES_PER_EXTRA_DUPLICATE_META
    duplicates = [tag for tag, _ in islice(metas, max_duplicates + 1)]
    if len(duplicates) > max_duplicates:
        return
    find_foreign_tag = cache(lambda: _FOREIGN_START_TAG.search(data))
    for tag in duplicates:
        # A meta tag ends SVG or MathML content and separates the syntax around it. Deleting it could turn the text
        # that follows into markup.
        needs_placeholder = is_after_incomplete_syntax(data, tag.start) or (
            (foreign_tag := find_foreign_tag()) and foreign_tag.start() < tag.start
        )
        yield from _generate_removal_edits(token_index, tag, b"<meta />" if needs_placeholder else b"")


def generate_meta_update_edits(token_index: TokenIndex, syntax: Syntax) -> Iterator[Edit]:
    """Generate the edits that make each existing meta charset declare UTF-8, without adding or moving a tag."""
    new_tag = format_meta_tag(syntax).encode()
    for tag, step in _iter_charset_metas(token_index):
        yield from _generate_update_edits(token_index, tag, step, new_tag)


def _iter_charset_metas(token_index: TokenIndex) -> Iterator[tuple[RawToken, Step]]:
    """Iterate over each meta tag that declares an encoding, validly or not, and can be edited safely, with its step."""
    for step in iter_firefox_meta_steps(token_index):
        assert step.span
        tag = RawToken("start", *step.span)
        if step.problem in ("in-comment", "in-raw-text") or (
            step.problem == "malformed" and token_index.get_raw_token_at(tag.start) != tag
        ):
            continue
        # An unclosed quote extends the tag over the markup that follows. An edit would delete or activate that markup.
        if (
            step.problem == "unknown-label"
            and token_index.data.find(b"<", tag.start + 1, tag.end) >= 0
            and ">" in (step.label or "")
        ):
            continue
        if not _has_other_metadata(token_index, tag) or any(
            name == "charset" for name, _, _ in token_index.iter_attributes(tag)
        ):
            yield tag, step


def _has_other_metadata(token_index: TokenIndex, tag: RawToken) -> bool:
    """Check whether `tag` carries metadata other than the encoding, as `<meta name=description charset=gbk>` does."""
    for name, _, value_span in token_index.iter_attributes(tag):
        if name in _METADATA_NAME_ATTRIBUTES:
            metadata_name = make_label_key(token_index.data[value_span.start : value_span.end][:40].decode("latin-1"))
            if not re.fullmatch(r"(cont.{0,4})?(type?|charset|encoding)|content|", metadata_name):
                return True
    return False


def _can_update_in_place(token_index: TokenIndex, tag: RawToken, step: Step, insertion_offset: int) -> bool:
    """Check whether the prescan would find `tag` first, and in the head, once it declares UTF-8."""
    if _has_other_metadata(token_index, tag) and (step.problem or step.encoding is not Encoding.UTF_8):
        return False
    if tag.start == insertion_offset:
        return True
    prefix = token_index.data[: min(tag.start, PRESCAN_BYTES)]
    max_updated_end = max(tag.end + _MAX_TAG_GROWTH_BYTES, tag.start + _REPLACEMENT_TAG_BYTES)
    is_within_prescan = (tag.end if _is_valid_utf_8_declaration(step) else max_updated_end) <= PRESCAN_BYTES
    is_in_head = not re.search(rb"(?i)</head|<(?:body|template|svg|div|p)[\s>]", prefix)
    return is_within_prescan and is_in_head and not prescan_for_meta_charset(prefix)


def _is_valid_utf_8_declaration(step: Step) -> bool:
    return not step.problem and (step.label or "").lower() == "utf-8"


def _generate_update_edits(token_index: TokenIndex, tag: RawToken, step: Step, new_tag: bytes) -> Iterator[Edit]:
    """Yield the edit that makes `tag` declare UTF-8: of its label if that suffices, or else `new_tag` for all of it."""
    label_count = len(re.findall(rb"(?i)charset", token_index.data[tag.start : tag.end]))
    if _is_valid_utf_8_declaration(step) and (label_count == 1 or _has_other_metadata(token_index, tag)):
        return
    message = "The meta tag now declares UTF-8."
    label_span, label = step.label_span, (step.label or "").encode()
    is_well_formed = step.problem in (None, "unknown-label") and label_count == 1 and re.fullmatch(rb"[\w.:-]+", label)
    if is_well_formed and label_span and token_index.data[label_span.start : label_span.end] == label:
        yield Edit(*label_span, b"utf-8", "declaration-updated", message)
    else:
        yield Edit(tag.start, _find_element_end(token_index, tag), new_tag, "declaration-updated", message)


def _generate_removal_edits(token_index: TokenIndex, tag: RawToken, placeholder: bytes) -> Iterator[Edit]:
    """Yield edits that replace `tag` by `placeholder`, or remove only its charset if it has other metadata."""
    message = "This declaration is gone, so that only one is left."
    if not _has_other_metadata(token_index, tag):
        yield Edit(tag.start, _find_element_end(token_index, tag), placeholder, "declaration-removed", message)
        return
    for name, name_span, value_span in token_index.iter_attributes(tag):
        if name == "charset":
            is_quoted = value_span.start > name_span.end and token_index.data[value_span.start - 1] in b"\"'"
            end = value_span.end + 1 if is_quoted else value_span.end
            separator = b"" if token_index.data[end] in b"\t\n\f\r />" else b" "
            yield Edit(name_span.start, end, separator, "declaration-removed", message)


def _find_element_end(token_index: TokenIndex, tag: RawToken) -> int:
    """Find the offset after the `</meta>` that follows `tag` in XHTML, or after `tag` if there is none."""
    end_tag = _META_END_TAG.match(token_index.data, tag.end)
    return end_tag.end() if end_tag else tag.end


def _find_insertion_offset(token_index: TokenIndex, syntax: Syntax) -> int:
    """Find the offset for a new meta tag: after the doctype, `<html>` and `<head>`.

    In HTML, it follows only as many of those as keep the tag within the prescan.
    """
    data = token_index.data
    offsets = [re.match(rb"(?:\xef\xbb\xbf)*+", data).end()]  # type: ignore[union-attr]
    for token in token_index.iter_raw_tokens():
        name = token_index.get_name(token) if token.kind == "start" else ""
        if token.kind == "doctype" or data[token.start : token.start + 5].lower() == b"<?xml":
            offsets = [token.end]
        elif name in ("html", "head"):
            offsets = [*offsets[:2], token.end]
            if name == "head":
                break
        elif token.kind != "comment" and not _BLANK_TEXT.fullmatch(data, token.start, token.end):
            break
    prescanned_offsets = [offset for offset in offsets if offset + len(format_meta_tag(syntax)) <= PRESCAN_BYTES]
    return prescanned_offsets[-1] if prescanned_offsets and syntax == "html" else offsets[-1]
