"""The decoders that programs wrongly apply to bytes, and the inverse of each: from its output back to those bytes."""

import codecs
import re
from functools import cached_property

from ..decoding import REPLACEMENT_CHARACTER, Encoding, get_single_byte_table
from ..lazy import compile_lazily

# ASCII SUB, which represents U+FFFD in re-encoded bytes.
LOST_BYTE_MARKER = "\x1a"
CODEC_BY_DOS_CODE_PAGE = {
    f"IBM{number}": f"cp{number}" for number in (437, 720, 737, 775, 850, 852, 855, 857, 860, 862, 863, 865, 1125)
}
# Python's "surrogateescape" error handler decodes each non-ASCII byte as a lone surrogate.
_SURROGATE_ESCAPES = "ASCII with surrogate escapes"

_ERROR_HANDLER_NAME = __name__
_C1_CONTROL = compile_lazily("[\x80-\x9f]")
_CJK_CHARACTER = compile_lazily("[\u2e80-\ufffc]")
# Windows maps these inclusive ranges of Big5 lead bytes, in this order, to consecutive private-use characters.
_BIG5_PRIVATE_USE_LEAD_RANGES = ((0xFA, 0xFE), (0x8E, 0xA0), (0x81, 0x8D))
_IBM_EXTENSION_LEADS = b"\xfa\xfb\xfc"
_BIG5_TRAIL_BYTES = (*range(0x40, 0x7F), *range(0xA1, 0xFF))


class WrongDecoder:
    """A decoder that may have been applied to bytes in another encoding.

    `cost` is its negative log prior. `multi_byte_codec` is its Python codec, or None if it is single-byte. If it has
    a `signature`, it is tried only on text that matches. `duplicate_leads` are lead bytes under which it has second
    codes for some characters. If `prefers_duplicates`, re-encoding gives those codes.
    """

    def __init__(
        self,
        name: str,
        cost: float,
        multi_byte_codec: str | None = None,
        signature: re.Pattern[str] | None = None,
        duplicate_leads: bytes = b"",
        prefers_duplicates: bool = False,
    ) -> None:
        self.name = name
        self.cost = cost
        self.multi_byte_codec = multi_byte_codec
        self.signature = signature
        self.duplicate_leads = duplicate_leads
        self.prefers_duplicates = prefers_duplicates

    def may_produce(self, text: str) -> bool:
        """Check whether `text` has this decoder's signature, if it has one."""
        return not self.signature or bool(self.signature.search(text))

    def has_substituted_controls(self, text: str) -> bool:
        """Check whether `text` has a C1 control in place of a character that this decoder assigns to that byte."""
        if self.multi_byte_codec or not (controls := _C1_CONTROL.findall(text)):
            return False
        table = get_decoding_table(self.name)
        return any(table[ord(control)] not in (control, REPLACEMENT_CHARACTER) for control in controls)

    def encode_text(self, text: str) -> bytes | None:
        """Return the bytes that this decoder turns into `text`, or None if there are none."""
        if LOST_BYTE_MARKER not in text:
            text = text.replace(REPLACEMENT_CHARACTER, LOST_BYTE_MARKER)
        try:
            if not (codec := self.multi_byte_codec):
                return codecs.charmap_encode(text, "strict", self._byte_by_code_point)[0]
            if self.prefers_duplicates and not self._duplicate_codes.keys().isdisjoint(text):
                return b"".join(
                    self._duplicate_codes.get(character) or character.encode(codec, _ERROR_HANDLER_NAME)
                    for character in text
                )
            return text.encode(codec, _ERROR_HANDLER_NAME)
        except UnicodeEncodeError:
            return None

    def find_duplicate_codes(self, text: str) -> dict[int, tuple[bytes, bytes]]:
        """Find both codes of each character of `text` that has a second one under `duplicate_leads`, by index."""
        if not self.duplicate_leads:
            return {}
        codes = (
            (index, code, character.encode(self.multi_byte_codec or ""))
            for index, character in enumerate(text)
            if (code := self._duplicate_codes.get(character))
        )
        return {index: (code, first_code) for index, code, first_code in codes if code != first_code}

    def encode_with_replacement(self, text: str) -> bytes:
        """Encode `text` with "?" for each unmappable character. If single-byte, offsets equal those of `text`."""
        if self.multi_byte_codec:
            return self.encode_text(text) or text.encode(self.multi_byte_codec, "replace")
        return codecs.charmap_encode(text, "replace", self._byte_by_code_point)[0]

    @cached_property
    def encodable_run(self) -> re.Pattern[str]:
        """A pattern for a maximal run of characters that may be this decoder's output."""
        if self.multi_byte_codec:
            return re.compile("[^\0-\x7f\u2018-\u201f\u3000-\u3011！（），：；？]+")
        return re.compile(f"[{re.escape(''.join(map(chr, self._byte_by_code_point)))}]+")

    @cached_property
    def _duplicate_codes(self) -> dict[str, bytes]:
        codes = (bytes((lead, trail)) for lead in self.duplicate_leads for trail in range(0x40, 0xFD))
        return {code.decode(self.multi_byte_codec or "", "replace"): code for code in codes}

    @cached_property
    def _byte_by_code_point(self) -> dict[int, int]:
        table = get_decoding_table(self.name)
        # Windows and browsers decode an unassigned byte as the code point with the same value.
        # Programs also confuse a Windows code page with its ISO relative, which has C1 controls from 80 to 9F.
        c1_end = 0xA0 if self.name.startswith("windows") else 0
        unassigned = {
            byte: byte for byte in range(0x80, 0x100) if byte < c1_end or table[byte] == REPLACEMENT_CHARACTER
        }
        assigned = {ord(character): byte for byte, character in enumerate(table) if character != REPLACEMENT_CHARACTER}
        return unassigned | assigned


def get_decoding_table(name: str) -> str:
    """Get the 256 characters of the single-byte encoding `name`, which need not be a WHATWG encoding."""
    if name == _SURROGATE_ESCAPES:
        return bytes(range(256)).decode("ascii", "surrogateescape")
    if name == "ISO-8859-1" or name in CODEC_BY_DOS_CODE_PAGE:
        return bytes(range(256)).decode(CODEC_BY_DOS_CODE_PAGE.get(name, name), "replace")
    return get_single_byte_table(Encoding(name))


def _encode_vendor_extension(error: UnicodeError) -> tuple[bytes, int]:
    """Handle an encode `error` for a character that Windows or browsers decode and Python's codec lacks."""
    assert isinstance(error, UnicodeEncodeError)
    character, code = error.object[error.start], b""
    if character == "\x80" or (character == "€" and error.encoding == "gbk"):
        code = b"\x80"
    elif error.encoding == "gbk":
        code = character.encode("gb18030", "ignore")
    elif error.encoding == "cp950":
        leads = [lead for first, last in _BIG5_PRIVATE_USE_LEAD_RANGES for lead in range(first, last + 1)]
        row, cell = divmod(ord(character) - 0xE000, len(_BIG5_TRAIL_BYTES))
        is_private_use = 0 <= row < len(leads)
        code = (
            bytes((leads[row], _BIG5_TRAIL_BYTES[cell])) if is_private_use else character.encode("big5hkscs", "ignore")
        )
    if len(code) not in (1, 2):
        raise error
    return code, error.start + 1


codecs.register_error(_ERROR_HANDLER_NAME, _encode_vendor_extension)

LATIN_1_DECODER = WrongDecoder("ISO-8859-1", 0, signature=compile_lazily("[\x80\x82-\x8c\x8e\x91-\x9c\x9e\x9f]"))
WESTERN_DECODER = WrongDecoder("windows-1252", 0)
# If two decoders give the same candidate at the same cost, the first is reported.
WRONG_DECODERS = (
    LATIN_1_DECODER,
    WESTERN_DECODER,
    WrongDecoder("windows-1251", 2),
    WrongDecoder("GBK", 2, "gbk", _CJK_CHARACTER),
    WrongDecoder("macintosh", 2.5),
    WrongDecoder("windows-1250", 2.5),
    WrongDecoder("IBM437", 2.5),
    WrongDecoder("IBM850", 2.5),
    WrongDecoder("Shift_JIS", 2.5, "cp932", _CJK_CHARACTER, _IBM_EXTENSION_LEADS),
    WrongDecoder("Shift_JIS", 2.5, "cp932", _CJK_CHARACTER, _IBM_EXTENSION_LEADS, prefers_duplicates=True),
    WrongDecoder("ISO-8859-2", 3),
    WrongDecoder("KOI8-R", 3),
    WrongDecoder("IBM866", 3),
    WrongDecoder("Big5", 3, "cp950", _CJK_CHARACTER),
    WrongDecoder("EUC-KR", 3, "cp949", _CJK_CHARACTER),
    WrongDecoder("windows-1254", 3),
    WrongDecoder("windows-1256", 3),
    WrongDecoder("windows-874", 3),
    WrongDecoder("ISO-8859-15", 3.5),
    WrongDecoder("windows-1253", 4),
    WrongDecoder("windows-1255", 4),
    WrongDecoder("windows-1257", 4.5),
    WrongDecoder("EUC-JP", 4.5, "euc_jp", _CJK_CHARACTER),
    WrongDecoder("IBM852", 5),
    WrongDecoder("ISO-8859-7", 5),
    WrongDecoder("windows-1258", 5.5),
    WrongDecoder("x-mac-cyrillic", 6),
    WrongDecoder("ISO-8859-5", 6),
    WrongDecoder(_SURROGATE_ESCAPES, 1, signature=compile_lazily("[\udc80-\udcff]")),
)
