"""The 40 encodings of https://encoding.spec.whatwg.org/, their labels and their byte order marks."""

from enum import StrEnum

from webencodings.labels import LABELS

from ..limits import InputError


class Encoding(StrEnum):
    UTF_8 = "UTF-8"
    IBM866 = "IBM866"
    ISO_8859_2 = "ISO-8859-2"
    ISO_8859_3 = "ISO-8859-3"
    ISO_8859_4 = "ISO-8859-4"
    ISO_8859_5 = "ISO-8859-5"
    ISO_8859_6 = "ISO-8859-6"
    ISO_8859_7 = "ISO-8859-7"
    ISO_8859_8 = "ISO-8859-8"
    ISO_8859_8_I = "ISO-8859-8-I"
    ISO_8859_10 = "ISO-8859-10"
    ISO_8859_13 = "ISO-8859-13"
    ISO_8859_14 = "ISO-8859-14"
    ISO_8859_15 = "ISO-8859-15"
    ISO_8859_16 = "ISO-8859-16"
    KOI8_R = "KOI8-R"
    KOI8_U = "KOI8-U"
    MACINTOSH = "macintosh"
    WINDOWS_874 = "windows-874"
    WINDOWS_1250 = "windows-1250"
    WINDOWS_1251 = "windows-1251"
    WINDOWS_1252 = "windows-1252"
    WINDOWS_1253 = "windows-1253"
    WINDOWS_1254 = "windows-1254"
    WINDOWS_1255 = "windows-1255"
    WINDOWS_1256 = "windows-1256"
    WINDOWS_1257 = "windows-1257"
    WINDOWS_1258 = "windows-1258"
    X_MAC_CYRILLIC = "x-mac-cyrillic"
    GBK = "GBK"
    GB18030 = "gb18030"
    BIG5 = "Big5"
    EUC_JP = "EUC-JP"
    ISO_2022_JP = "ISO-2022-JP"
    SHIFT_JIS = "Shift_JIS"
    EUC_KR = "EUC-KR"
    REPLACEMENT = "replacement"
    UTF_16BE = "UTF-16BE"
    UTF_16LE = "UTF-16LE"
    X_USER_DEFINED = "x-user-defined"

    @property
    def python_name(self) -> str | None:
        """The closest CPython codec, or None. It may have a different name, and it may differ on some bytes."""
        return _PYTHON_NAMES.get(self, self.lower())


_PYTHON_NAMES = {
    Encoding.ISO_8859_8_I: "iso-8859-8",
    Encoding.MACINTOSH: "mac-roman",
    Encoding.X_MAC_CYRILLIC: "mac-cyrillic",
    Encoding.WINDOWS_874: "cp874",
    Encoding.GBK: "gb18030",
    Encoding.BIG5: "big5hkscs",
    Encoding.SHIFT_JIS: "cp932",
    Encoding.EUC_KR: "cp949",
    Encoding.ISO_2022_JP: "iso2022_jp_ext",
    Encoding.REPLACEMENT: None,
    Encoding.X_USER_DEFINED: None,
}

UTF_16 = (Encoding.UTF_16BE, Encoding.UTF_16LE)
ASCII_INCOMPATIBLE = (Encoding.ISO_2022_JP, *UTF_16, Encoding.REPLACEMENT)
ASCII_COMPATIBLE: tuple[Encoding, ...] = tuple(encoding for encoding in Encoding if encoding not in ASCII_INCOMPATIBLE)
MULTI_BYTE = (Encoding.GBK, Encoding.GB18030, Encoding.BIG5, Encoding.EUC_JP, Encoding.SHIFT_JIS, Encoding.EUC_KR)
SINGLE_BYTE: tuple[Encoding, ...] = tuple(
    encoding for encoding in ASCII_COMPATIBLE if encoding not in (Encoding.UTF_8, *MULTI_BYTE)
)

ASCII_WHITESPACE = "\t\n\f\r "
BOM = b"\xef\xbb\xbf"
BOM_BY_ENCODING = {Encoding.UTF_8: BOM, Encoding.UTF_16BE: b"\xfe\xff", Encoding.UTF_16LE: b"\xff\xfe"}

_ENCODING_BY_LOWER_NAME = {encoding.lower(): encoding for encoding in Encoding}
ENCODING_BY_LABEL: dict[str, Encoding] = {label: _ENCODING_BY_LOWER_NAME[name] for label, name in LABELS.items()}


def normalize_label(label: str) -> Encoding | None:
    """Return the encoding for `label`, or None: https://encoding.spec.whatwg.org/#concept-encoding-get"""
    # Without the ASCII check, lower() would map U+212A KELVIN SIGN to "k" and accept a label that browsers reject.
    return ENCODING_BY_LABEL.get(label.strip(ASCII_WHITESPACE).lower()) if label.isascii() else None


def require_encoding(label: str) -> Encoding:
    """Return the encoding for `label`, or raise InputError."""
    if encoding := normalize_label(label):
        return encoding
    raise InputError(f"{label[:60]!r} is not the label of a web encoding.")


def encoding_to_string(encoding: str) -> str:
    """Return the canonical name of `encoding` in lower case."""
    return require_encoding(encoding).lower()


def sniff_bom(data: bytes) -> tuple[Encoding, int] | None:
    """Return the encoding and byte length of the BOM in `data`, or None: https://encoding.spec.whatwg.org/#bom-sniff"""
    for encoding, bom in BOM_BY_ENCODING.items():
        if data[: len(bom)] == bom:
            return encoding, len(bom)
    return None
