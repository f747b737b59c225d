"""Codecs for UTF-8 sequences that a program corrupted reversibly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..decoding.codec import Codec
from ..span import Span

_SURROGATE_PAIR = rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]"
_TRAIL_OR_SPACE = rb"[ \x80-\xbf]"
# A sequence that is valid if its spaces are replaced by 0xA0.
_SEQUENCE_WITH_SPACES = (
    rb"[\xc2-\xdf] |(?=[\x80-\xff]{1,2} )(?:\xe0[ \xa0-\xbf]|[\xe1-\xec\xee\xef]%(t)s)%(t)s"
    rb"|(?=[\x80-\xff]{1,3} )\xf0[ \x90-\xbf]%(t)s{2}" % {b"t": _TRAIL_OR_SPACE}
)


@dataclass(frozen=True, slots=True)
class CorruptUtf8Codec(Codec):
    """Decodes one sequence that matches `pattern`, and appends `lost_suffix`, which the corruption removed."""

    pattern: bytes = b""
    cause: str = ""
    fix_help: str = ""
    lost_suffix: str = ""

    def decode(self, data: bytes) -> str:
        if not re.fullmatch(self.pattern, data):
            return ""
        code_units = data.replace(b" ", b"\xa0").decode(errors="surrogatepass")
        return code_units.encode("utf-16", "surrogatepass").decode("utf-16") + self.lost_suffix

    def iter_error_spans(self, data: bytes) -> Iterator[Span]:
        return iter(())


CESU_8 = CorruptUtf8Codec(
    "CESU-8",
    "utf_8",
    _SURROGATE_PAIR,
    "It was stored as CESU-8: in two halves, as Java and some databases write emoji.",
    "Then store text as standard UTF-8, which MySQL calls utf8mb4 and Oracle AL32UTF8.",
)
SPACE_FOR_A0 = CorruptUtf8Codec(
    "UTF-8 without A0",
    "utf_8",
    _SEQUENCE_WITH_SPACES,
    "A program replaced its byte A0 by a space, as if that were always a no-break space.",
    "Then make that program replace white space in text, not in bytes: in PHP, with the u modifier.",
)
# The same, where the program then collapsed that space with a following one.
COLLAPSED_SPACE_FOR_A0 = replace(SPACE_FOR_A0, pattern=rb"\xc3 (?![ .,])", lost_suffix=" ")
