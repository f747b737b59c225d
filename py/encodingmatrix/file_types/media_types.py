"""Parses the Content-Type header: https://fetch.spec.whatwg.org/#concept-header-extract-mime-type

The standard library's parser is for email, and differs from browsers on quotes, repeated parameters and commas.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from ..lazy import compile_lazily

_SPACE = "\t\n\r "
_QUOTED = r'"((?:[^"\\]++|\\.?)*+)"?'
_TOKEN = r"[!#$%&'*+.^_`|~0-9A-Za-z-]++"
_VALUE = compile_lazily(rf'(?:[^",]++|{_QUOTED.replace("((", "(?:(")})++', re.DOTALL)
_ESSENCE = compile_lazily(rf"({_TOKEN}/{_TOKEN})[{_SPACE}]*+(?=;|\Z)")
_PARAMETER = compile_lazily(rf";[{_SPACE}]*+([^;=]*+)(?:=(?:{_QUOTED}[^;]*+|([^;]*+)))?", re.DOTALL)
_VALID_PARAMETER_VALUE = compile_lazily(r"[\t -~\x80-\xff]*")
_HEADER_NAME = compile_lazily(r"\A\s*content-type\s*:", re.IGNORECASE)


class MediaType(NamedTuple):
    """`essence` is the lower-case type/subtype. `syntax` determines which in-document declarations apply."""

    essence: str | None
    charset: str | None
    syntax: Literal["html", "xml", "text"]


@lru_cache(maxsize=64)
def parse_content_type(header: str | None) -> MediaType:
    essence = charset = None
    for value in _VALUE.findall(_HEADER_NAME.sub("", header or "")):
        value = value.strip(_SPACE)
        if (match := _ESSENCE.match(value)) and match[1] != "*/*":
            value_charset = next(_iter_charsets(value, match.end()), None)
            # A repeated type without a charset inherits one: the first in the Fetch Standard, the last in browsers.
            if value_charset is not None or match[1].lower() != essence:
                essence, charset = match[1].lower(), value_charset
    if essence and essence.endswith(("/xml", "+xml")):
        return MediaType(essence, charset, "xml")
    is_text = essence not in (None, "text/html") and re.match(r"text/|.*[/+](json|javascript)$", essence or "")
    return MediaType(essence, charset, "text" if is_text else "html")


def _iter_charsets(value: str, start: int) -> Iterator[str]:
    """Iterate over the value of each valid charset parameter in `value[start:]`."""
    for match in _PARAMETER.finditer(value, start):
        name, quoted, unquoted = match.groups()
        label = (unquoted or "").rstrip(_SPACE) if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
        if (
            name.isascii()
            and name.lower() == "charset"
            and (label or quoted == "")
            and _VALID_PARAMETER_VALUE.fullmatch(label)
        ):
            yield label
