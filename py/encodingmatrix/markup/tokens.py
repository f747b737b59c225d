"""The result types of the tokenizer."""

from dataclasses import dataclass
from typing import NamedTuple

from ..span import Span


@dataclass(frozen=True, slots=True)
class Token:
    """A token with its decoded name and attribute names.

    `kind` is start, end, text, comment, doctype, cdata, or ignored (`</>`, or a tag truncated by the end of the data).
    """

    kind: str
    start: int
    end: int
    name: str | None = None
    attributes: tuple[str, ...] = ()


class RawToken(NamedTuple):
    """The kind and span of a token. `parent` names the enclosing element if the token is raw text or code."""

    kind: str
    start: int
    end: int
    parent: str = ""


class Attribute(NamedTuple):
    """An attribute. `value_span` excludes the quotes; without a value, it is empty and at the end of the name."""

    name: str
    name_span: Span
    value_span: Span
