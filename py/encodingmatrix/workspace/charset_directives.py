"""The server settings that may put a charset in a file's Content-Type header, and their precedence."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ..decoding import Encoding
from ..decoding.label_suggestions import suggest_label
from ..file_types.readers import LEGACY_LABEL
from ..file_types.registry import FileType
from ..lazy import compile_lazily
from ..span import Span

# In ascending order of precedence.
# handler: runs the file as PHP.            php:     PHP's default_charset.
# default: AddDefaultCharset.               type:    AddType or RemoveType.
# charset: AddCharset or RemoveCharset.     force:   ForceType.
# always:  Header always set Content-Type.  header:  Header set Content-Type.
# other:   any other line that concerns a charset.
DirectiveKind = Literal["handler", "php", "default", "type", "charset", "force", "always", "header", "other"]

# The media types to which AddDefaultCharset applies.
_DEFAULT_CHARSET_MEDIA_TYPES = ("text/html", "text/plain")
_LABEL_WORD = compile_lazily(rb"(?:iso-)?(?:%s|utf-?(?:8|16))[\w-]*+" % LEGACY_LABEL)
_CHARSET_WORD = compile_lazily(rb"charset|mbstring|iconv|xml2enc|(?:file|request|response)encoding")


class CharsetDirective(NamedTuple):
    """A line of the settings file `htaccess_path`. `span` is that of its charset label, and empty if it has none.

    `is_certain` is false if the line, or the condition around it, is not understood: it is then never edited.
    `may_be_legacy` is true unless the line is known to give UTF-8 or no charset. `may_transcode` marks a line that may
    make the server convert the body, which no BOM can override.
    """

    htaccess_path: str
    span: Span
    line_number: int
    kind: DirectiveKind
    encoding: Encoding | None = None
    media_type: str | None = None
    is_certain: bool = True
    may_be_legacy: bool = False
    may_transcode: bool = False

    @property
    def location(self) -> str:
        return f"Line {self.line_number:,} of {self.htaccess_path}"


def build_unknown_directive(
    path: str, span: Span, line_number: int, line: bytes, kind: DirectiveKind = "other", *, may_transcode: bool = False
) -> CharsetDirective | None:
    """Build the directive for a `line` that is not understood, or return None if it does not concern a charset."""
    line = line.lower()
    labels = _LABEL_WORD.findall(line)
    if not labels and not _CHARSET_WORD.search(line):
        return None
    encodings = [suggest_label(label.decode()).encoding for label in labels]
    may_be_legacy = set(encodings) != {Encoding.UTF_8} or bool(re.search(rb"\$\{|\bedit\b", line))
    encoding = next(
        (item for item in encodings if item is not Encoding.UTF_8), None if may_be_legacy else Encoding.UTF_8
    )
    return CharsetDirective(path, span, line_number, kind, encoding, None, False, may_be_legacy, may_transcode)


def select_effective_directives(
    directives: Sequence[CharsetDirective], file_type: FileType
) -> tuple[CharsetDirective, ...]:
    """Select those of `directives`, which are in descending precedence, that may give a charset to a `file_type` file.

    For a static file under directives that are all certain, this is at most one directive.
    """
    is_php = file_type.name == "php" or any(directive.kind == "handler" for directive in directives)
    is_program = is_php or file_type.role == "code"
    typed = [directive for directive in directives if directive.media_type]
    has_own_type = file_type.role != "other" and not any(directive.is_certain for directive in typed)
    media_types = {file_type.media_type} if has_own_type else set()
    for directive in typed:
        media_types.add(directive.media_type or "")
        if directive.is_certain:
            break
    takes_default = is_program or not media_types.isdisjoint(_DEFAULT_CHARSET_MEDIA_TYPES)
    excluded_kinds = {"handler", "" if is_php else "php", "" if takes_default else "default"}
    applicable = [directive for directive in directives if directive.kind not in excluded_kinds]
    if is_program or not all(directive.is_certain for directive in applicable):
        return tuple(directive for directive in applicable if directive.encoding or not directive.is_certain)
    first_by_kind: dict[str, CharsetDirective] = {directive.kind: directive for directive in reversed(applicable)}
    # Header and ForceType replace the whole media type, with its charset.
    overriding_kinds: list[str] = [kind for kind in ("header", "always", "force") if kind in first_by_kind]
    candidates = map(first_by_kind.get, (*(overriding_kinds[:1] or ["charset", "type"]), "default"))
    winner = next(
        (directive for directive in candidates if directive and directive.span.end > directive.span.start), None
    )
    return (winner,) if winner and winner.encoding else ()
