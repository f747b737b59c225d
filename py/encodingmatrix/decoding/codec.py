"""A common interface to the web encodings and to the non-web encodings, which Python supports and browsers do not."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from encodings.aliases import aliases
from functools import cache

from ..lazy import compile_lazily
from ..limits import InputError
from ..span import Span
from .base import REPLACEMENT_CHARACTER
from .decoders import count_errors, get_decoder, iter_error_spans
from .encodings import MULTI_BYTE, Encoding, normalize_label

ISO_2022_KR_DESIGNATION = b"\x1b$)C"

_DOS_CODE_PAGES = (437, 720, 737, 775, 850, 852, 855, 856, 857, 858, 860, 861, 862, 863, 864, 865, 869, 1006, 1125)
_EBCDIC_CODE_PAGES = ("037", "273", "424", "500", "875", "1026", "1140")
_MACINTOSH_SCRIPTS = ("arabic", "croatian", "farsi", "greek", "iceland", "romanian", "turkish")
# Maps the Python name of each non-web encoding to its display name.
_NON_WEB_NAMES = {
    "utf_32_le": "UTF-32LE",
    "utf_32_be": "UTF-32BE",
    "utf_7": "UTF-7",
    "iso2022_kr": "ISO-2022-KR",
    "hz": "HZ-GB-2312",
    "johab": "Johab",
    "hp_roman8": "hp-roman8",
    "koi8_t": "KOI8-T",
    "kz1048": "KZ-1048",
    "ptcp154": "PTCP154",
    "mac_latin2": "x-mac-ce",
    **{f"mac_{script}": f"x-mac-{script}" for script in _MACINTOSH_SCRIPTS},
    **{f"cp{number}": f"IBM{number}" for number in (*_DOS_CODE_PAGES, *_EBCDIC_CODE_PAGES)},
}
# A lookup here takes a tenth of the time of `Encoding(name)`.
_ENCODING_BY_NAME: dict[str, Encoding] = {encoding: encoding for encoding in Encoding}
_EBCDIC_NAMES = frozenset(f"IBM{number}" for number in _EBCDIC_CODE_PAGES)
_MULTI_BYTE_NAMES = frozenset((*MULTI_BYTE, "Johab"))
_NON_ALPHANUMERIC = compile_lazily(r"[^a-z0-9]")

# After these bytes, every ASCII-compatible decoder is in its initial state.
_MARKUP_DELIMITER = compile_lazily(rb"[<>\n]")
_NON_TRAIL_BYTE = compile_lazily(rb"[\0-/:-?]")
_NON_JOHAB_TRAIL_BYTE = compile_lazily(rb"[\0-0]")
_UTF_8_TRAIL_BYTES = compile_lazily(rb"[\x80-\xbf]{0,3}")
_SPLIT_WINDOW_BYTES = 4096
# For each stateful encoding, a pattern after which its decoder is in its initial state.
_STATE_RESET_PATTERNS = {
    "ISO-2022-JP": compile_lazily(rb"\x1b\(B[^\x1b]"),
    "ISO-2022-KR": compile_lazily(rb"[\x0f\n]"),
    "HZ-GB-2312": compile_lazily(rb"\n"),
    "UTF-7": compile_lazily(rb"[\n ]"),
    "replacement": compile_lazily(rb"\Z"),
}
_ASCII_INCOMPATIBLE_NAMES = _EBCDIC_NAMES.union(_STATE_RESET_PATTERNS)


@dataclass(frozen=True, slots=True)
class Codec:
    """A web or non-web encoding. `python_name` is set only for a non-web encoding."""

    name: str
    python_name: str | None = None

    @property
    def web_encoding(self) -> Encoding | None:
        return None if self.python_name else _ENCODING_BY_NAME[self.name]

    @property
    def python_codec_name(self) -> str:
        """The name of the nearest CPython codec, or "latin-1" if there is none."""
        return self.python_name or _ENCODING_BY_NAME[self.name].python_name or "latin-1"

    @property
    def is_unicode(self) -> bool:
        return self.name.startswith("UTF-")

    @property
    def code_unit_size(self) -> int:
        return 4 if self.name.startswith("UTF-32") else 2 if self.name.startswith("UTF-16") else 1

    @property
    def is_multi_byte(self) -> bool:
        """Whether this is a stateless legacy encoding for Chinese, Japanese or Korean."""
        return self.name in _MULTI_BYTE_NAMES

    @property
    def is_ebcdic(self) -> bool:
        return self.name in _EBCDIC_NAMES

    @property
    def is_ascii_compatible(self) -> bool:
        """Whether markup has the same bytes in this encoding as in ASCII."""
        return not (self.name in _ASCII_INCOMPATIBLE_NAMES or self.name.startswith(("UTF-16", "UTF-32")))

    def decode(self, data: bytes) -> str:
        """Decode `data`, with U+FFFD for each error."""
        if not self.python_name:
            return get_decoder(self.name).decode(data)
        text = (self._prefix + data).decode(self.python_name, "replace")
        # UTF-7 can encode a lone surrogate.
        return re.sub("[\ud800-\udfff]", REPLACEMENT_CHARACTER, text) if self.python_name == "utf_7" else text

    def count_errors(self, data: bytes) -> int:
        """Count the decode errors in `data`. A validly encoded U+FFFD is not an error."""
        if encoding := self.web_encoding:
            return count_errors(data, encoding)
        literal_count = (self._prefix + data).decode(self.python_name or "", "ignore").count(REPLACEMENT_CHARACTER)
        return self.decode(data).count(REPLACEMENT_CHARACTER) - literal_count

    def iter_error_spans(self, data: bytes) -> Iterator[Span]:
        """Iterate over the span of each decode error. A non-web decoder cannot resume, so it yields only the first."""
        if encoding := self.web_encoding:
            yield from iter_error_spans(data, encoding)
            return
        try:
            (self._prefix + data).decode(self.python_name or "")
        except UnicodeDecodeError as error:
            yield Span(error.start - len(self._prefix), error.end - len(self._prefix))

    def may_be_truncated(self, tail: bytes) -> bool:
        """Check whether the invalid bytes `tail` could be the prefix of a valid sequence."""
        if self.name == Encoding.UTF_8:
            return 0xC2 <= tail[0] <= 0xF4
        return 0x80 < tail[0] < 0xFF if self.is_multi_byte else not (self.is_ascii_compatible or self.is_ebcdic)

    def find_split_offset(self, data: bytes, offset: int) -> int:
        """Find an offset at or after `offset` from which `data` decodes independently of the preceding bytes.

        In UTF-16 and UTF-32, `offset` must be a multiple of `code_unit_size`.
        """
        if self.code_unit_size > 1:
            high_byte = data[offset - (2 if self.name == Encoding.UTF_16BE else 1) : offset][:1]
            is_after_lead_surrogate = self.code_unit_size == 2 and b"\xd8" <= high_byte <= b"\xdb"
            return min(offset + 2 if is_after_lead_surrogate else offset, len(data))
        if self.is_ebcdic:
            return min(offset, len(data))
        if reset_pattern := _STATE_RESET_PATTERNS.get(self.name):
            match = reset_pattern.search(data, offset)
            return match.end() if match else len(data)
        window_end = offset + _SPLIT_WINDOW_BYTES
        search_end = len(data) if self.is_multi_byte else window_end
        if self.python_name == "johab":
            # Its trail bytes include the digits, "<" and ">".
            match = _NON_JOHAB_TRAIL_BYTE.search(data, offset)
        else:
            match = _MARKUP_DELIMITER.search(data, offset, window_end)
            match = match or _NON_TRAIL_BYTE.search(data, offset, search_end)
        if match:
            return match.end()
        return _UTF_8_TRAIL_BYTES.match(data, min(search_end, len(data))).end()  # type: ignore[union-attr]

    @property
    def _prefix(self) -> bytes:
        """The bytes to prepend, so that a slice without the ISO-2022-KR designation still decodes."""
        return ISO_2022_KR_DESIGNATION if self.python_name == "iso2022_kr" else b""


UTF_8 = Codec(Encoding.UTF_8)
NON_WEB_CODECS = {python_name: Codec(name, python_name) for python_name, name in _NON_WEB_NAMES.items()}
CODEC_BY_NAME = {codec.name: codec for codec in (*map(Codec, Encoding), *NON_WEB_CODECS.values())}


def make_label_key(label: str) -> str:
    """Return `label` in lower case, with only its ASCII letters and digits."""
    return _NON_ALPHANUMERIC.sub("", label.lower())


def get_non_web_codec(label: str, data: bytes = b"") -> Codec | None:
    """Get the non-web codec for `label`, or None. `data` determines the byte order of UTF-32."""
    if normalize_label(label) not in (None, Encoding.REPLACEMENT):
        return None
    key = re.sub(r"^(?:dos|oem|xcp|windows)(?=[0-9]{3}$)|^ibm0*(?=[0-9]{3})", "cp", make_label_key(label))
    if key in ("utf32", "ucs4"):
        key = "utf32be" if data.startswith((codecs.BOM_UTF32_BE, b"\0\0")) else "utf32le"
    return _get_non_web_codec_by_key().get(key)


@cache
def _get_non_web_codec_by_key() -> dict[str, Codec]:
    labels = [*aliases.items(), ("ebcdic", "cp037")]
    labels += [(label, python_name) for python_name, name in _NON_WEB_NAMES.items() for label in (python_name, name)]
    return {make_label_key(label): NON_WEB_CODECS[name] for label, name in labels if name in NON_WEB_CODECS}


def require_codec(label: str, data: bytes) -> Codec:
    """Return the web or non-web codec for `label`, or raise InputError. `data` determines the byte order of UTF-32."""
    if codec := get_non_web_codec(label, data):
        return codec
    if encoding := normalize_label(label):
        return Codec(encoding)
    raise InputError(
        f"The encoding label {label[:60]!r} names neither a web encoding nor a supported non-web encoding."
    )
