"""The byte range type that all packages share."""

from typing import NamedTuple


class Span(NamedTuple):
    """A half-open range of byte offsets in the original document, counting any BOM."""

    start: int
    end: int
