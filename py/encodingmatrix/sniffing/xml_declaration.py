"""Reads the encoding of an XML declaration.

https://html.spec.whatwg.org/multipage/parsing.html#concept-get-xml-encoding-when-sniffing
"""

import re
from collections.abc import Iterator

from ..decoding import Encoding
from ..lazy import compile_lazily
from ..span import Span
from .declarations import DeclarationDefect, build_declaration_step
from .verdict import Step

_ENCODING_BY_UTF_16_PREFIX = {b"<\0?\0x\0": Encoding.UTF_16LE, b"\0<\0?\0x": Encoding.UTF_16BE}
# These patterns accept more than browsers do, so that a malformed declaration can be reported.
_DECLARATION = compile_lazily(rb"(?:\xef\xbb\xbf)?(\s*+)(<\?(?i:xml)[^>]*+>)")
_LABEL = compile_lazily(rb"""(?i:encoding)[\0- ]*+=[\0- ]*+(?:"([^"]*+)"|'([^']*+)'|([^\0- ?>]*+))""")
_UNQUOTED_GROUP = 3


def iter_utf_16_prefix_steps(data: bytes) -> Iterator[Step]:
    """Generate a step if `data` starts with “<?x” in UTF-16 without a BOM."""
    if encoding := _ENCODING_BY_UTF_16_PREFIX.get(data[:6]):
        yield Step("xml", "won", f"The file starts with “<?x” written in {encoding}.", encoding, span=Span(0, 6))


def iter_xml_declaration_steps(data: bytes) -> Iterator[Step]:
    """Generate a step if `data` starts with an XML declaration that has an encoding, even a malformed one."""
    if not (declaration := _DECLARATION.match(data)):
        return
    keyword_offset = data.find(b"encoding", *declaration.span(2))
    if not (label_match := _LABEL.search(data, max(keyword_offset, 0), declaration.end())):
        return
    value_group = label_match.lastindex or 0
    defect: DeclarationDefect | None = None
    if declaration[1]:
        defect = "malformed", "it does not start at the first byte"
    elif not declaration[2].startswith(b"<?xml") or keyword_offset != label_match.start():
        defect = "malformed", "it is not written as “<?xml … encoding=”, in lower case"
    elif value_group == _UNQUOTED_GROUP or re.search(rb"[\0- ]", label_match[value_group]):
        defect = "malformed", "the label must be in quotes, with no spaces"
    label = label_match[value_group].decode("utf-8", "replace")
    yield build_declaration_step("xml", label, Span(*declaration.span(2)), Span(*label_match.span(value_group)), defect)
