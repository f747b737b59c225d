"""Check whether Python's own codecs decode a document correctly."""

import codecs
from itertools import islice

from ..decoding import BOM, SINGLE_BYTE, Encoding, find_present_bytes
from .transcoded_text import TranscodedText

_CHUNK_BYTES = 1 << 13
_MAX_COMPARED_BYTES = 1 << 20
_MAX_MISSING_CHARACTERS = 6
_NON_CHARSET_CODECS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")


def get_python_codec_name(label: str) -> str | None:
    """Return Python's canonical name for the character encoding `label`, or None if Python has no such codec."""
    try:
        name = codecs.lookup(label).name
        # `str.encode` raises LookupError for codecs that are not text encodings, such as base64.
        return name if name not in _NON_CHARSET_CODECS and "a".encode(name) else None
    except (LookupError, ValueError):
        return None


class PythonCodecChecker:
    """Compares the output of Python codecs with `transcoded`, up to `_MAX_COMPARED_BYTES`."""

    def __init__(self, transcoded: TranscodedText) -> None:
        self._transcoded = transcoded
        self._mismatch_by_codec: dict[str, str] = {}

    def is_correct_codec(self, label: str) -> bool:
        """Check whether Python's codec for `label` exists and produces the correct text."""
        codec_name = get_python_codec_name(label)
        return codec_name is not None and not self._get_mismatch(codec_name)

    def find_missing_characters(self, codec_name: str) -> str:
        """Find a few characters of the document that `codec_name` lacks or maps to other bytes."""
        superset_name = Encoding(self._transcoded.codec.name).python_name or codec_name
        missing_characters = (
            character
            for character in dict.fromkeys(self._get_mismatch(codec_name).replace("\ufffd", ""))
            if character.encode(superset_name, "ignore").decode(codec_name, "ignore") != character
        )
        return "".join(islice(missing_characters, _MAX_MISSING_CHARACTERS))

    def _get_mismatch(self, codec_name: str) -> str:
        if codec_name not in self._mismatch_by_codec:
            self._mismatch_by_codec[codec_name] = self._find_first_mismatch(codec_name)
        return self._mismatch_by_codec[codec_name]

    def _find_first_mismatch(self, codec_name: str) -> str:
        """Find the correct text of the first chunk that `codec_name` decodes differently, or "" if there is none."""
        transcoded = self._transcoded
        if codec_name == "utf-8" and transcoded.is_original:
            return ""
        if transcoded.codec.name in SINGLE_BYTE:
            present_bytes = find_present_bytes(transcoded.original) + b"<a"
            expected = transcoded.codec.decode(present_bytes)
            return "" if present_bytes.decode(codec_name, "replace") == expected else expected
        decoder = codecs.getincrementaldecoder(codec_name)("replace")
        offset = len(BOM) if transcoded.data.startswith(BOM) else 0
        for start in range(0, min(len(transcoded.original), _MAX_COMPARED_BYTES), _CHUNK_BYTES):
            try:
                actual = decoder.decode(transcoded.original[start : start + _CHUNK_BYTES]).encode(errors="replace")
            except UnicodeError:  # The UTF-16 and UTF-32 decoders reject a stream without a BOM.
                return "\ufffd"
            if start == 0:
                actual = actual.removeprefix(BOM)
            if not transcoded.data.startswith(actual, offset):
                return transcoded.get_text(offset, offset + 3 * _CHUNK_BYTES) or "\ufffd"
            offset += len(actual)
        return ""
