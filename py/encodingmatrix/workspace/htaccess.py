"""Parses the lines of an .htaccess file that concern a charset.

The simple unconditional forms are understood exactly. Every other such line becomes an uncertain directive.
"""

import fnmatch
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..decoding import Encoding, normalize_label
from ..lazy import compile_lazily
from ..span import Span
from .charset_directives import CharsetDirective, DirectiveKind, build_unknown_directive

HTACCESS_FILE_NAME = ".htaccess"

# A backslash before a line break continues the line.
_LINE = compile_lazily(rb"(?:[^\\\n]++|\\\r?\n|\\)++")
_ARGUMENT = compile_lazily(rb""""((?:[^"\\]|\\.)*+)"|'([^']*+)'|((?:[^\s\\]|\\(?!\r?\n))++)""")
_MEDIA_TYPE = compile_lazily(rb"(?i)([\w+.-]++/[\w+.-]++)(?:[ \t]*+;[ \t]*+charset=([\w.:-]++))?;?")
_LABEL = compile_lazily(rb"[\w.:-]++")
_SECTION_START = compile_lazily(rb"(?is)<(\w++)\s*+(~\s*+)?(.*)>")
# Every server has these modules.
_UNCONDITIONAL_MODULES = (b"mod_mime.c", b"mime_module", b"core.c")
# These can change a header, but not the body.
_HEADER_ONLY_DIRECTIVE = compile_lazily(
    rb"(?:add|remove|force|default)(?:defaultcharset|charset|type)|(?:request)?header|rewrite\w++|redirect\w*+|indexoptions"
    rb"|(?:un)?setenv\w*+|browsermatch\w*+|errordocument|directoryindex|define|charsetdisable|charsetrecodemultipartforms"
)
# A <FilesMatch> regex is untrusted and could backtrack catastrophically, so only this subset is compiled.
_SAFE_REGEX = compile_lazily(r"(?:\(\?i[:)]|\\[^A-Za-z0-9]|\\[dw]|[\w.^$|()?\[\]-])*+")
_MAX_REGEX_CHARS = 100
_MAX_REGEX_BRANCHES = 16
_MAX_REGEX_QUESTION_MARKS = 7


class Scope(NamedTuple):
    """The files that a directive applies to: those that match all of the fields that are set."""

    name: str | None = None
    pattern: str | None = None
    suffix: str | None = None


class _Section(NamedTuple):
    scope: Scope
    is_certain: bool


class _Setting(NamedTuple):
    """The meaning of a simple line. `label` is the span of its charset, and `suffixes` restrict it if there are any."""

    kind: DirectiveKind
    label: Span | None = None
    media_type: str | None = None
    suffixes: tuple[Span, ...] = ()


def parse_htaccess(path: str, data: bytes) -> Iterator[tuple[CharsetDirective, Scope]]:
    """Generate the directives of the .htaccess file `data` with their scopes, in ascending precedence for each kind."""
    sections, removals = [_Section(Scope(), is_certain=True)], []
    line_number, previous_offset = 1, 0
    for line in _LINE.finditer(data, 3 if data.startswith(b"\xef\xbb\xbf") else 0):
        line_number += data.count(b"\n", previous_offset, line.start())
        previous_offset, text = line.start(), line[0].strip()
        if text.startswith(b"</"):
            del sections[max(len(sections) - 1, 1) :]
        elif text.startswith(b"<"):
            sections.append(_enter_section(sections[-1], text))
        elif text and not text.startswith(b"#"):
            entries = _parse_line(path, line, line_number, sections[-1])
            # mod_mime applies a removal after all additions of the same file.
            if text[:6].lower() == b"remove":
                removals += entries
            else:
                yield from entries
    yield from removals


def _enter_section(parent: _Section, line: bytes) -> _Section:
    match = _SECTION_START.fullmatch(line)
    arguments = list(_ARGUMENT.finditer(match[3])) if match else []
    if not match or len(arguments) != 1:
        return parent._replace(is_certain=False)
    name, argument = match[1].lower(), arguments[0][arguments[0].lastindex or 0]
    if name == b"ifmodule" and argument.lower() in _UNCONDITIONAL_MODULES:
        return parent
    if name in (b"files", b"filesmatch") and parent.scope == Scope() and argument.isascii() and b"${" not in argument:
        scope = _parse_files_scope(argument.decode(), is_regex=name == b"filesmatch" or bool(match[2]))
        if scope:
            return parent._replace(scope=scope)
    return parent._replace(is_certain=False)


def _parse_files_scope(pattern: str, *, is_regex: bool) -> Scope | None:
    """Parse the argument of <Files> or <FilesMatch>, or return None if it is not understood."""
    if not is_regex:
        if re.search(r"[\[\\]", pattern):
            return None
        return Scope(pattern=rf"\A{fnmatch.translate(pattern)}") if re.search(r"[*?]", pattern) else Scope(name=pattern)
    if re.fullmatch(r"\^(?:[\w-]|\\\.)++\$", pattern):
        return Scope(name=pattern[1:-1].replace("\\", ""))
    pattern = re.sub(r"\A\^?\.\*", "", pattern)
    pattern = re.sub(r"\A\^?\.\+", ".", pattern)
    is_small = len(pattern) <= _MAX_REGEX_CHARS and pattern.count("?") <= _MAX_REGEX_QUESTION_MARKS
    if (
        not is_small
        or pattern.count("|") > _MAX_REGEX_BRANCHES
        or "[[" in pattern
        or not _SAFE_REGEX.fullmatch(pattern)
    ):
        return None
    try:
        re.compile(pattern)
    except re.error:
        return None
    return Scope(pattern=pattern)


def _parse_line(
    path: str, line: re.Match[bytes], line_number: int, section: _Section
) -> list[tuple[CharsetDirective, Scope]]:
    data = line.string
    spans = [Span(*match.span(match.lastindex or 0)) for match in _ARGUMENT.finditer(data, *line.span())]
    if not spans:
        return []
    words = [data[start:end].lower() for start, end in spans]
    no_label = Span(line.start(), line.start())
    setting = _parse_setting(data, words, spans)
    if not setting:
        is_php = words[0].startswith(b"php_")
        may_transcode = not _HEADER_ONLY_DIRECTIVE.fullmatch(words[0]) and b"default_charset" not in words
        kind: DirectiveKind = "php" if is_php else "other"
        directive = build_unknown_directive(path, no_label, line_number, line[0], kind, may_transcode=may_transcode)
        sets_type = words[0] == b"header" and any(word.rstrip(b":") == b"content-type" for word in words)
        if not directive and (sets_type or words[0] in (b"forcetype", b"addtype", b"adddefaultcharset")):
            directive = CharsetDirective(path, no_label, line_number, "other", None, None, False, b"$" in line[0])
        return [(directive, section.scope)] if directive else []
    label = data[slice(*setting.label)].decode().lower() if setting.label else ""
    encoding = normalize_label("latin1" if setting.kind == "default" and label == "on" else label)
    is_certain = section.is_certain and not (words[0].startswith(b"remove") and section.scope != Scope())
    may_be_legacy = encoding not in (None, Encoding.UTF_8)
    directive = CharsetDirective(
        path,
        setting.label or no_label,
        line_number,
        setting.kind,
        encoding,
        setting.media_type,
        is_certain,
        may_be_legacy,
    )
    suffixes = [data[start:end].decode("latin-1").lower().removeprefix(".") for start, end in setting.suffixes]
    return [(directive, section.scope._replace(suffix=suffix)) for suffix in suffixes or [None]]  # type: ignore[list-item]


def _parse_setting(data: bytes, words: list[bytes], spans: list[Span]) -> _Setting | None:
    """Parse a line that has one of the simple forms. `words` are its lower-case arguments, which are at `spans`."""

    def parse_media_type(kind: DirectiveKind, span: Span, suffixes: list[Span]) -> _Setting | None:
        if b"php" in data[slice(*span)].lower() and b"charset" not in data[slice(*span)].lower():
            return _Setting("handler", suffixes=tuple(suffixes))
        match = _MEDIA_TYPE.fullmatch(data, *span)
        return match and _Setting(
            kind, Span(*match.span(2)) if match[2] else None, match[1].lower().decode(), (*suffixes,)
        )

    match words:
        case [b"adddefaultcharset", label] if _LABEL.fullmatch(label):
            return _Setting("default", spans[1])
        case [b"php_value", b"default_charset", label] if _LABEL.fullmatch(label):
            return _Setting("php", spans[2])
        case [b"addcharset", label, _, *_] if _LABEL.fullmatch(label):
            return _Setting("charset", spans[1], suffixes=tuple(spans[2:]))
        case [b"removecharset" | b"removetype" as name, _, *_]:
            return _Setting("charset" if name == b"removecharset" else "type", suffixes=tuple(spans[1:]))
        case [b"addtype", _, _, *_]:
            return parse_media_type("type", spans[1], spans[2:])
        case [b"addhandler" | b"sethandler", handler, *_] if b"php" in handler or b"fcgi" in handler:
            return _Setting("handler", suffixes=tuple(spans[2:]))
        case [b"forcetype", _]:
            return parse_media_type("force", spans[1], [])
        case [b"header", b"set", b"content-type" | b"content-type:", _]:
            return parse_media_type("header", spans[3], [])
        case [b"header", b"always", b"set", b"content-type" | b"content-type:", _]:
            return parse_media_type("always", spans[4], [])
    return None
