"""Encoding directives: the declarations by which source files, templates and style sheets name an encoding."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..decoding import Encoding, normalize_label
from ..decoding.codec import Codec, get_non_web_codec
from ..decoding.label_suggestions import suggest_label
from ..span import Span
from .split_pattern import SplitPattern

_LABEL = rb"(?P<label>[A-Za-z0-9][\w.:-]*+)"
_CODE_PAGE = rb"(?P<label>[0-9]{3,5}+)"
_FILE_START = rb"\A(?:\s|\xef\xbb\xbf)*+"
_QUOTE = rb"""\s*+\\?["']?"""
_TRANSCODING_CALL = SplitPattern(rb"iconv|mb_convert|utf8_decode|jcode|\.encode\(|::encode|from_to|getbytes")
_LABEL_BY_CODE_PAGE = {"20866": "koi8-r", "28591": "latin1", "28592": "latin2", "51932": "euc-jp", "54936": "gb18030"}
_SENT_CHARSET = SplitPattern(
    rb"""content-type:[^\n<>]{0,80}?charset\s*+=|default_charset["']\s*+,|response\.charset\s*+=|"""
    rb"<%@[^%]{0,400}?charset\s*+="
)


class EncodingDirective(NamedTuple):
    """The syntax of one directive.

    `pattern` is matched against lower-case input, and starts with a literal so that searching is fast.
    `declares_source_encoding` is true if the label describes the bytes of the file, and false if it describes the
    output of the program, which may differ. `utf_8_label` is the directive's spelling of UTF-8. `is_markup` is true if
    the browser itself reads the directive from the output. `is_exact` is true if the pattern is case-sensitive and only
    a web label counts.
    """

    title: str
    pattern: bytes
    declares_source_encoding: bool = False
    utf_8_label: bytes = b"UTF-8"
    is_markup: bool = False
    is_exact: bool = False


class DirectiveMatch(NamedTuple):
    """An occurrence of a directive in a file. `span` is the span of `label`."""

    directive: EncodingDirective
    span: Span
    label: str

    @property
    def encoding(self) -> Encoding | None:
        """The encoding for `label`, which may be a non-web name such as MS949 or a code page number."""
        if self.directive.is_exact:
            return normalize_label(self.label)
        label = self._expanded_label
        return normalize_label(label) or (None if self.non_web_codec else suggest_label(label).encoding)

    @property
    def non_web_codec(self) -> Codec | None:
        """The codec for a `label` such as cp850, which compilers accept and browsers do not."""
        return None if self.directive.is_exact else get_non_web_codec(self._expanded_label)

    @property
    def _expanded_label(self) -> str:
        return _LABEL_BY_CODE_PAGE.get(self.label, f"cp{self.label}") if self.label.isdigit() else self.label


def find_directives(data: bytes, directives: tuple[EncodingDirective, ...]) -> Iterator[DirectiveMatch]:
    """Generate the occurrences of `directives` in `data`, ordered by directive and then by offset."""
    lower_case_data = data.lower() if directives else b""
    for directive in directives:
        for match in re.finditer(directive.pattern, data if directive.is_exact else lower_case_data):
            start, end = match.span("label")
            # The argument of this call describes another file.
            if b"overridemimetype" in lower_case_data[max(match.start() - 40, 0) : start]:
                continue
            yield DirectiveMatch(directive, Span(start, end), data[start:end].decode())


def find_source_directives(data: bytes, directives: tuple[EncodingDirective, ...]) -> Iterator[DirectiveMatch]:
    """Generate the occurrences of those `directives` that declare the encoding of `data` itself."""
    return find_directives(data, tuple(directive for directive in directives if directive.declares_source_encoding))


def has_transcoding_call(program: bytes) -> bool:
    """Check whether `program` may transcode text, in which case its output and source encodings can differ."""
    return _TRANSCODING_CALL.is_found(program.lower())


def is_charset_header_sent(program: bytes) -> bool:
    """Check whether `program` sets the charset of its own Content-Type header. A meta tag does not."""
    return b"charset" in (lower_case_program := program.lower()) and _SENT_CHARSET.is_found(lower_case_program)


# https://drafts.csswg.org/css-syntax/#determine-the-fallback-encoding
CSS_CHARSET = EncodingDirective(
    "@charset rule", rb'\A@charset "%s";' % _LABEL, declares_source_encoding=True, is_exact=True
)
# Browsers ignore these spellings, but preprocessors and editors read them.
INEXACT_CSS_CHARSET = EncodingDirective(
    "@charset rule", rb"%s@charset%s%s" % (_FILE_START, _QUOTE, _LABEL), is_markup=True
)
CODING_LINE = EncodingDirective(
    "coding line",
    rb"\A(?:\xef\xbb\xbf)?(?:[^\n]*+\n)??[ \t\f]*+#[^\n]{0,200}?coding[:=][ \t]*+%s" % _LABEL,
    declares_source_encoding=True,
    utf_8_label=b"utf-8",
)
EDITOR_CODING_LINE = EncodingDirective(
    "coding line",
    rb"\A(?:[^\n]{0,200}+\n)??[^\n]{0,200}?(?:-\*-[^\n]{0,200}?\bcoding:|\bvim?:[^\n]{0,200}?\b(?:fileencoding|fenc)=)"
    rb"[ \t]*+%s" % _LABEL,
    declares_source_encoding=True,
    utf_8_label=b"utf-8",
)
# CHARSET is the placeholder in a template.
GETTEXT_HEADER = EncodingDirective(
    "catalogue's header",
    rb'content-type:[^\n]{0,40}?(?:"\s*+"\s*+)?charset\s*+=\s*+(?!charset)%s' % _LABEL,
    declares_source_encoding=True,
)
PAGE_ENCODING = EncodingDirective(
    "pageEncoding directive", rb"pageencoding\s*+=%s%s" % (_QUOTE, _LABEL), declares_source_encoding=True
)
JSP_CONTENT_TYPE = EncodingDirective(
    "page directive",
    rb"<(?:%%@\s*+page|jsp:directive\.page)\b[^%%>]{0,2000}?charset\s*+=\s*+%s" % _LABEL,
    declares_source_encoding=True,
    utf_8_label=b"utf-8",
)
CODE_PAGE = EncodingDirective(
    "CodePage directive",
    rb"<%%\s*+@[^%%]{0,400}?codepage\s*+=%s%s" % (_QUOTE, _CODE_PAGE),
    declares_source_encoding=True,
    utf_8_label=b"65001",
)
RESPONSE_CODE_PAGE = EncodingDirective(
    "CodePage setting", rb"codepage\s*+=%s%s" % (_QUOTE, _CODE_PAGE), utf_8_label=b"65001"
)
RESPONSE_ENCODING = EncodingDirective("ResponseEncoding setting", rb"responseencoding\s*+=%s%s" % (_QUOTE, _LABEL))
RESOURCE_CODE_PAGE = EncodingDirective(
    "code_page pragma", rb"code_page\s*+\(\s*+%s" % _CODE_PAGE, declares_source_encoding=True, utf_8_label=b"65001"
)
CONSOLE_CODE_PAGE = EncodingDirective(
    "chcp command", rb"chcp(?:\.com)?[ \t]++%s" % _CODE_PAGE, declares_source_encoding=True, utf_8_label=b"65001"
)
# A statement with a COLLATE clause is not matched, because its collation would have to change too.
MYSQL_CLIENT_CHARSET = EncodingDirective(
    "SET NAMES statement",
    rb"(?m)^(?:/\*![0-9]*+ )?set (?:names|character_set_client\s*+=)%s%s(?!'?\s++collate)" % (_QUOTE, _LABEL),
    declares_source_encoding=True,
    utf_8_label=b"utf8mb4",
)
POSTGRESQL_CLIENT_ENCODING = EncodingDirective(
    "client_encoding setting",
    rb"(?m)^set client_encoding\s*+(?:=|to)%s%s" % (_QUOTE, _LABEL),
    declares_source_encoding=True,
    utf_8_label=b"UTF8",
)
PERL_PRAGMA = EncodingDirective(
    "encoding pragma", rb"use encoding%s%s" % (_QUOTE, _LABEL), declares_source_encoding=True, utf_8_label=b"utf8"
)
PHP_DECLARE = EncodingDirective(
    "declare() line", rb"declare\s*+\(\s*+encoding\s*+=%s%s" % (_QUOTE, _LABEL), declares_source_encoding=True
)
PHP_SETTING = EncodingDirective("default_charset setting", rb"""default_charset["']\s*+,%s%s""" % (_QUOTE, _LABEL))
RESPONSE_CHARSET = EncodingDirective(
    "response's charset", rb"""response\.(?:charset\s*+=|setcharacterencoding\s*+\()\s*+"%s""" % _LABEL
)
# Other media types are downloads, which programs often transcode before sending.
CONTENT_TYPE = EncodingDirective(
    "Content-Type",
    rb";(?:(?<=html;)|(?<=html ;)|(?<=xml;)|(?<=plain;)|(?<=json;)|(?<=script;)|(?<=css;))\s*+charset\s*+=\s*+%s"
    % _LABEL,
    utf_8_label=b"utf-8",
)
META_CHARSET = EncodingDirective(
    "meta tag", rb"<meta\s[^<>]{0,200}?charset\s*+=%s%s" % (_QUOTE, _LABEL), utf_8_label=b"utf-8", is_markup=True
)
XML_DECLARATION = EncodingDirective(
    "XML declaration", rb"\?xml\s[^<>]{0,60}?encoding\s*+=%s%s" % (_QUOTE, _LABEL), is_markup=True
)
