"""Finds the references from one file to other files.

Tags, server-side includes and @import rules are parsed. Scripts, programs and templates can generate a tag or only a
part of one, so in them any file name counts, and the text before it determines the relation.
"""

import html
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Literal, NamedTuple

from ..lazy import compile_lazily
from ..markup import TokenIndex
from .readers import ANY_NAME, find_path_words, has_computed_read
from .registry import FILE_TYPES, FileType, get_file_type_by_name
from .syntax_context import SyntaxContextIndex
from .tags import FALLBACK_ELEMENTS, iter_dependency_tags
from .urls import extract_url_path, iter_css_urls

# loads:    a browser decodes the target, a script or a style sheet, with the encoding of the referring file.
# frames:   a browser shows the target in a frame, where the encoding of the referring file is the fallback.
# links:    a browser opens the target as a separate document.
# submits:  a browser sends a form to the target, in the encoding of the referring file.
# includes: a program or a template inserts the bytes of the target into its output.
# embeds:   the web server inserts the target, or its output, through a server-side include.
# reads:    a program may open the target.
# mentions: a program has the target as a literal, which may be the stem or the directory of a file that it opens.
# fetches:  a script may request the target.
# pins:     a browser rejects the target unless its bytes match the integrity hash in the tag.
ReferenceRelation = Literal[
    "loads", "frames", "links", "submits", "includes", "embeds", "reads", "mentions", "fetches", "pins"
]

_WINDOW_BYTES = 200
_PATH_CHARACTERS = compile_lazily(rb"""[^"'`()<>=,;\r\n\t]*+""")
_PATH_PREAMBLE = compile_lazily(rb"\A(?:[\w-]++:|cat|type)?\s++")
_QUOTES = (b'"', b"'", b"`")
_COMPUTED_PATH = compile_lazily(rb"[$*{}%](?![0-9A-F]{2})[^/\\]*+\Z|(?:\A|/)\.\w++\Z")
_SERVER_SIDE_INCLUDE = compile_lazily(
    rb"""(?i)<!--\s*+#\s*+(?:include|(exec))\s++(\w++)\s*+=\s*+(?:"([^"<>]{1,400}+)|'([^'<>]{1,400}+)|([^\s<>]{1,400}?)(?=\s|-->))"""
)
_SERVER_SIDE_INCLUDE_PREFIX = compile_lazily(rb"""#\s*+(?i:include|exec)\s++\w++\s*+=\s*+["']?\Z""")
_INCLUDE_CALL_PREFIX = compile_lazily(
    rb"(?i)(?:\b(?:include|require|extends|import|render|forward)(?:_once|_template)?\b"
    rb"|(?:readfile|file_get_contents|open|\bfile|virtual|execute|forward|parse|fetch|display|template)\s*+\()[^;\n]*+\Z"
)
_URL_PREFIX = compile_lazily(
    rb"""(?i)(?:\b(?:href|src|action)\s*+=|url\(|@import|window\.open\()\s*+\\?["']?(?:<[?%].*|["']\s*+[.+&][^<>;]*+)?\Z"""
)
_OPEN_TEMPLATE_TAG = compile_lazily(rb"(?:[{\[<]%|\{\{|<!--#|\{include)[^%}>]*+\Z")
_URL_ATTRIBUTE_PREFIX = compile_lazily(rb"""(?i)[\s"'/](src|href)\s*+=\s*+["']?\s*+\Z""")
_CALL_PREFIX = compile_lazily(rb"""\([^\n]*["']\Z""")
_NAVIGATION_PREFIX = compile_lazily(rb"(?i)(?:location|redirect|url\b|href|link\b)[^;\n]*+\Z")
_UTF_8_LOADER_PREFIX = compile_lazily(
    rb"""(?:Worker\s*+\(|\.register\s*+\(|\.addModule\s*+\(|importScripts\s*+\([^)]*?|\bimport\s*+\(?|\bfrom)\s*+"""
    rb"""(?:new URL\s*+\(\s*+)?["'`]\Z"""
)
_FRAME_TAG_PREFIX = compile_lazily(rb"(?i)<i?frame\s[^<>]*+\Z")
_CHARSET = compile_lazily(rb"""(?i)\scharset\s*+=\s*+\\?["']?([\w.:-]++)|\stype\s*+=\s*+\\?["']?(module)""")
_INTEGRITY_HASH = compile_lazily(rb"sha(?:256|384|512)-[\w+/-]{40}")
# The tag name is often split, as in "<scr" + "ipt".
_WRITTEN_LOAD = compile_lazily(
    rb"""<(?=[sSlL])(?i:s[c"'+][^<>]{0,200}?\ssrc|link\s(?=[^<>]{0,200}?stylesheet)[^<>]{0,200}?href)"""
    rb"""\s*+=\s*+\\?["']?([^\s"'\\<>?]{1,400}+)"""
)
_CREATED_LOADER = compile_lazily(rb"""createElement\s*+\(\s*+["'`](?i:script|link)""")
_ASSIGNED_LOADS = [
    compile_lazily(rb"""%s\s*+["'`]([^\s"'`\\<>?]{1,400}+)""" % assignment)
    for assignment in (rb"\.src\s*+=", rb"""\(\s*+["']src["']\s*+,""")
]
# Scripts and style sheets are found by their suffix, and an image is not text.
_SUBRESOURCE_SUFFIX = compile_lazily(rb"(?i)\.(?:m?js|css|gif|png|jpe?g|svg|webp|html?)\Z")
_GENERATED_FORM = compile_lazily(rb"""<[fF][oO][rR][mM]\s([^<>]{0,400}+)""")
_GENERATED_ACCEPT_CHARSET = compile_lazily(rb"""(?i)accept-charset\s*+=\s*+\\?["']?([\w.:-]++)""")
_GENERATED_ACTION = compile_lazily(rb"""(?i)\baction\s*+=\s*+\\?["']?([^\s"'\\]*+)""")
# Code, a template tag or the escaped quote of a string literal.
_COMPUTED_URL = compile_lazily(r"""[<{$\\"']|\[%""")
_STYLE_IMPORT = compile_lazily(rb"@(?i:import)")
_CLIENT_SIDE_TARGET_TYPES = tuple(
    "html css script text csv json xml subtitles include template php asp aspnet jsp".split()
)
_SUBRESOURCE_TYPES = ("css", "script")
_RELATION_BY_TAG_ROLE: dict[str, ReferenceRelation] = {"frame": "frames", "form": "submits"}


class FileReference(NamedTuple):
    """`target` starts with `*` if it is computed at run time. `charset` is the encoding that the tag declares.

    `tag_url` is the `url_key` of a tag that can be given a charset attribute, and None for any other reference.
    """

    relation: ReferenceRelation
    target: str
    charset: str | None = None
    tag_url: str | None = None


def find_file_references(data: bytes, file_type: FileType, token_index: TokenIndex | None = None) -> set[FileReference]:
    """Find the references in `data`, which must be UTF-8. Pass its `token_index` if one exists."""
    if file_type.role == "data" and file_type.syntax != "xml":
        return set()
    if file_type.name == "css":
        return set(_iter_imports(data, 0, len(data)))
    token_index = token_index or TokenIndex(data)
    # A source file can name any type.
    target_types = _CLIENT_SIDE_TARGET_TYPES if _is_client_side(file_type) else tuple(FILE_TYPES)
    references = set(_iter_references_by_suffix(token_index, file_type, target_types))
    if file_type.role == "data":
        return {reference for reference in references if reference.relation in ("loads", "links")}
    if file_type.role != "other":
        references.update(_iter_generated_forms(token_index, file_type), _iter_generated_loads(token_index, file_type))
    if file_type.syntax != "text":
        references.update(_iter_tag_references(token_index), _iter_server_side_includes(data))
    if file_type.is_program and file_type.role == "code":
        names_a_file = any(reference.relation in ("includes", "reads") for reference in references)
        references.update(FileReference("mentions", word) for word in find_path_words(data))
        if not names_a_file and has_computed_read(data):
            references.add(FileReference("reads", ANY_NAME))
    return references


def find_subresource_references(page: bytes, file_type: FileType) -> set[FileReference]:
    """Find only the "loads" references of `page`, in half the time that `find_file_references` takes."""
    token_index = TokenIndex(page)
    references = chain(
        _iter_references_by_suffix(token_index, file_type, _SUBRESOURCE_TYPES),
        _iter_generated_loads(token_index, file_type),
        _iter_tag_references(token_index),
    )
    return {reference for reference in references if reference.relation == "loads"}


def _iter_tag_references(token_index: TokenIndex) -> Iterator[FileReference]:
    base_directory = ""
    for tag in iter_dependency_tags(token_index):
        path = extract_url_path(tag.url)
        if tag.role == "base":
            base_directory = base_directory or path[: path.rfind("/") + 1]
            continue
        if tag.role != "form" and re.match(r"(?i)data:|javascript:|about:|blob:", path):
            continue
        target = path if not path or re.match(r"/|\w+:", path) else base_directory + path
        target = ANY_NAME if _COMPUTED_URL.search(re.split(r"[?#]", re.sub(r"<\?", "<", tag.url))[0]) else target
        charset = "utf-8" if tag.role == "module" else tag.label
        tag_url = None if tag.role in ("frame", "module") else tag.url_key
        yield FileReference(_RELATION_BY_TAG_ROLE.get(tag.role, "loads"), target, charset, tag_url)
        if tag.has_integrity:
            yield FileReference("pins", target)
    offset = 0
    while match := _STYLE_IMPORT.search(token_index.data, offset):
        token = token_index.get_raw_token_at(match.start())
        offset = token.end
        if token.parent == "style":
            yield from _iter_imports(token_index.data, token.start, token.end)


def _iter_imports(data: bytes, start: int, end: int) -> Iterator[FileReference]:
    if _STYLE_IMPORT.search(data, start, end):
        for url_start, url_end, is_import in iter_css_urls(data, start, end):
            if is_import:
                yield FileReference("loads", extract_url_path(data[url_start:url_end].decode(errors="replace")))


def _iter_server_side_includes(data: bytes) -> Iterator[FileReference]:
    """Generate a reference for each #include and #exec. The target of `#exec cmd` is the whole command."""
    for match in _SERVER_SIDE_INCLUDE.finditer(data) if b"#" in data else ():
        value = (match[3] or match[4] or match[5]).decode(errors="replace")
        yield FileReference("embeds", extract_url_path(value))


def _iter_generated_forms(token_index: TokenIndex, file_type: FileType) -> Iterator[FileReference]:
    """Generate a reference for each form tag that a script or a program prints, which cannot be edited as a tag."""
    contexts = SyntaxContextIndex(token_index, file_type)
    for match in _GENERATED_FORM.finditer(token_index.data):
        is_tag = file_type.syntax != "text" and token_index.get_raw_token_at(match.start())[:2] == (
            "start",
            match.start(),
        )
        action = _GENERATED_ACTION.search(match[1])
        if action and not is_tag and contexts.get_context_at(match.start()) == "code":
            charset = _GENERATED_ACCEPT_CHARSET.search(match[1])
            target = extract_url_path(action[1].decode(errors="replace"))
            yield FileReference("submits", target, charset and charset[1].decode())


def _iter_generated_loads(token_index: TokenIndex, file_type: FileType) -> Iterator[FileReference]:
    """Generate a reference for each script or style sheet that code adds by a URL without the usual suffix."""
    data, contexts = token_index.data, SyntaxContextIndex(token_index, file_type)
    patterns = [_WRITTEN_LOAD, *_ASSIGNED_LOADS] if _CREATED_LOADER.search(data) else [_WRITTEN_LOAD]
    for match in (match for pattern in patterns for match in pattern.finditer(data)):
        if _SUBRESOURCE_SUFFIX.search(match[1]) or contexts.get_context_at(match.start(1)) != "code":
            continue
        is_tag = file_type.syntax != "text" and token_index.get_raw_token_at(match.start(1)).kind == "start"
        path = extract_url_path(match[1].decode(errors="replace"))
        if not (is_tag or path.endswith("/") or _COMPUTED_URL.search(path)):
            declaration = _CHARSET.search(match[0] + data[match.end() : match.end() + _WINDOW_BYTES].partition(b">")[0])
            yield FileReference("loads", path, declaration and (declaration[1] or b"utf-8").decode())


def _is_client_side(file_type: FileType) -> bool:
    return file_type.role in ("page", "linked", "data")


@cache
def _compile_suffix_pattern(target_types: tuple[str, ...], is_client_side: bool) -> re.Pattern[bytes]:
    """Compile a pattern for the suffixes of the file types that are named in `target_types`."""
    suffixes = [suffix for name in target_types for suffix in FILE_TYPES[name].suffixes.split()]
    initials = "".join(sorted({suffix[0] + suffix[0].upper() for suffix in suffixes})).encode()
    terminators = rb"""\"'`?#)>\s\\""" + (b"" if is_client_side else b";,|&")
    return re.compile(rb"\.(?=[%s]\w{0,10}+(?![^%s]))(?i:%s)\b" % (initials, terminators, "|".join(suffixes).encode()))


class _FileName(NamedTuple):
    """A file name in the data. `prefix` is the text before it, and `end` is the offset after its suffix."""

    target: str
    prefix: bytes
    end: int
    is_computed: bool


def _iter_file_names(data: bytes, file_type: FileType, target_types: tuple[str, ...]) -> Iterator[_FileName]:
    for suffix in _compile_suffix_pattern(target_types, _is_client_side(file_type)).finditer(data):
        window = data[max(suffix.start() - _WINDOW_BYTES, 0) : suffix.start()]
        # Match on the reversed window to find where the path starts. Only a quoted path can contain spaces.
        stem = _PATH_CHARACTERS.match(window[::-1])[0][::-1]  # type: ignore[index]
        if file_type.role == "other" or not window.endswith(_QUOTES, 0, len(window) - len(stem)):
            stem = stem.rpartition(b" ")[2]
        # A literal may start with a header name, a Perl open mode or a shell command.
        stem = _PATH_PREAMBLE.sub(b"", stem)
        path = (stem + suffix[0]).decode(errors="ignore")
        target = extract_url_path(html.unescape(path).rpartition("?")[2])
        target = f"*{suffix[0].decode()}" if _COMPUTED_PATH.search(stem + suffix[0]) else target
        yield _FileName(target, window[: len(window) - len(stem)], suffix.end(), bool(_COMPUTED_URL.search(path)))


def _iter_references_by_suffix(
    token_index: TokenIndex, file_type: FileType, target_types: tuple[str, ...]
) -> Iterator[FileReference]:
    """Generate the references for each name of one of `target_types`, classified by the text that precedes it."""
    data, role, contexts = token_index.data, file_type.role, SyntaxContextIndex(token_index, file_type)
    has_integrity_hash = b"integrity" in data and bool(_INTEGRITY_HASH.search(data))
    for name in _iter_file_names(data, file_type, target_types):
        target, prefix = name.target, name.prefix
        target_role = (get_file_type_by_name(target) or FILE_TYPES["other"]).role
        is_url = role in ("code", "part") and bool(_URL_PREFIX.search(prefix))
        may_be_fetched = role != "other" and target_role in ("page", "part", "data") and not is_url
        if may_be_fetched and _is_in_script(token_index, file_type, contexts, name):
            yield FileReference("fetches", target)
        if role == "other":
            # Settings and file lists also have page names and patterns, but not as the argument of a call.
            is_data_name = target_role != "page" and not target.startswith("*")
            yield from [FileReference("reads", target)] if is_data_name or _CALL_PREFIX.search(prefix) else []
        elif role in ("code", "part") and not is_url and _is_include_call(token_index, file_type, name):
            yield FileReference("includes", target)
        elif target_role == "linked":
            yield from _iter_subresource_references(token_index, file_type, contexts, name, has_integrity_hash)
        elif _FRAME_TAG_PREFIX.search(prefix):
            yield FileReference("frames", target)
        elif role == "code":
            is_link = is_url or (target_role in ("page", "code") and _NAVIGATION_PREFIX.search(prefix))
            is_prose = file_type.syntax == "html" and not prefix.endswith(_QUOTES)
            if is_link or not is_prose:
                yield FileReference("links" if is_link else "reads", target)
        elif not _SERVER_SIDE_INCLUDE_PREFIX.search(prefix):
            yield FileReference("links", target)


def _is_in_script(token_index: TokenIndex, file_type: FileType, contexts: SyntaxContextIndex, name: _FileName) -> bool:
    if file_type.role == "code":
        return file_type.syntax == "html" and token_index.get_raw_token_at(name.end - 1).parent == "script"
    return not name.prefix.endswith((b'href="', b"href=")) and contexts.get_context_at(name.end - 1) == "code"


def _is_include_call(token_index: TokenIndex, file_type: FileType, name: _FileName) -> bool:
    """Check whether `name` is the argument of a call that runs on the server, and not of one in an inline script."""
    # The call is in the last statement, and on the last line unless that starts with its parenthesis.
    earlier_lines, _, last_line = name.prefix.rpartition(b"\n")
    line_start = 0 if last_line.lstrip().startswith(b"(") else len(earlier_lines)
    if not _INCLUDE_CALL_PREFIX.search(name.prefix, max(line_start, name.prefix.rfind(b";"))):
        return False
    is_in_script = file_type.role == "part" and token_index.get_raw_token_at(name.end - 1).parent == "script"
    return not is_in_script or bool(_OPEN_TEMPLATE_TAG.search(name.prefix))


def _iter_subresource_references(
    token_index: TokenIndex,
    file_type: FileType,
    contexts: SyntaxContextIndex,
    name: _FileName,
    has_integrity_hash: bool,
) -> Iterator[FileReference]:
    """Generate the references for the `name` of a script or a style sheet, unless it is the URL of a parsed tag."""
    token = token_index.get_raw_token_at(name.end - 1) if file_type.syntax in ("html", "xhtml") else None
    tag_name = token_index.get_name(token) if token and token.kind == "start" else ""
    is_in_tag = tag_name in ("script", "link")
    if token and token.parent in ("style", *FALLBACK_ELEMENTS):
        return
    attribute = _URL_ATTRIBUTE_PREFIX.search(name.prefix) if is_in_tag and not name.is_computed else None
    if attribute and attribute[1].lower() == (b"src" if tag_name == "script" else b"href"):
        return
    # Internet Explorer runs the tags in a conditional comment.
    is_parsed_text = token is not None and not is_in_tag and token.kind != "comment"
    if is_parsed_text and file_type.role == "page" and contexts.get_context_at(name.end - 1) != "code":
        yield FileReference("links", name.target)
        return
    tag = name.prefix.rpartition(b"<")[2] + token_index.data[name.end : name.end + _WINDOW_BYTES].partition(b">")[0]
    declaration = _CHARSET.search(tag)
    # Modules and workers are always UTF-8.
    charset = declaration and (declaration[1] or b"utf-8").decode()
    yield FileReference("loads", name.target, "utf-8" if _UTF_8_LOADER_PREFIX.search(name.prefix) else charset)
    if has_integrity_hash and (not is_in_tag or name.is_computed):
        yield FileReference("pins", name.target)
