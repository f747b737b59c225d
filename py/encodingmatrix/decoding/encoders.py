"""Encodes text as a browser encodes the query of a URL: https://encoding.spec.whatwg.org/#encoders"""

from contextlib import suppress
from functools import cache

from .base import HIGH_BYTES, REPLACEMENT_CHARACTER
from .decoders import decode_as
from .encodings import MULTI_BYTE, Encoding

# The lead bytes that the standard's decoders accept but its encoders never emit.
_DECODE_ONLY_LEADS = {Encoding.SHIFT_JIS: range(0xED, 0xFA), Encoding.BIG5: range(0x81, 0xA1)}


def encode_as(text: str, encoding: Encoding) -> bytes:
    """Encode `text` in the legacy `encoding`. An unmappable character becomes a numeric character reference."""
    if encoding is Encoding.ISO_2022_JP:
        return text.encode("iso2022_jp", "xmlcharrefreplace")
    return b"".join(_encode_character(character, encoding) for character in text)


def _encode_character(character: str, encoding: Encoding) -> bytes:
    if encoding is Encoding.GB18030:
        with suppress(UnicodeError):
            return character.encode("gb18030")
    if character.isascii():
        return character.encode()
    return _build_encoder_table(encoding).get(character, b"&#%d;" % ord(character))


@cache
def _build_encoder_table(encoding: Encoding) -> dict[str, bytes]:
    """Build the inverse of the decoder. If several sequences decode to one character, the first is used."""
    sequences = [bytes([byte]) for byte in HIGH_BYTES]
    if encoding in MULTI_BYTE:
        leads = (lead for lead in HIGH_BYTES if lead not in _DECODE_ONLY_LEADS.get(encoding, ()))
        sequences += [bytes([lead, trail]) for lead in leads for trail in range(0x40, 0xFF)]
    texts = decode_as(b"\n".join(sequences), encoding).split("\n")
    pairs = reversed(list(zip(texts, sequences, strict=True)))
    return {text: sequence for text, sequence in pairs if len(text) == 1 and text != REPLACEMENT_CHARACTER}
