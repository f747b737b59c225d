"""Recognize UTF-32, UTF-16 and the 7-bit encodings that browsers refuse, from their structure."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from ..decoding import UTF_16, Encoding
from ..decoding.codec import ISO_2022_KR_DESIGNATION, NON_WEB_CODECS, Codec, require_codec
from ..guessing import Guesser, naturalness
from ..lazy import compile_lazily
from ..span import Span
from .priors import EncodingPriors
from .result import Candidate, DetectionResult, build_result

# A UTF-16 declaration is accepted above this probability, relative to the best guess.
_MIN_DECLARED_UTF_16_PROBABILITY = 1e-5
_UTF_32_SAMPLE_BYTES = 1 << 16
_HEAD_BYTES = 4096
# Decode errors allowed per code unit in UTF-32, and per non-ASCII character in a 7-bit encoding.
_MAX_UTF_32_ERROR_RATE = 0.05
_MAX_7_BIT_ERROR_RATE = 0.2
# Random byte pairs cost over 11 as Chinese characters, and real text about 7.
_MAX_HZ_COST_PER_CHARACTER = 9.5
_MAX_HZ_RUNS = 16

_UTF_32_PREFIXES = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, b"<\0\0\0", b"\0\0\0<")
_UTF_32_CODECS = (NON_WEB_CODECS["utf_32_le"], NON_WEB_CODECS["utf_32_be"])
_HZ = NON_WEB_CODECS["hz"]
_UTF_7_BOM = compile_lazily(rb"\+/v[89+/]")
_HZ_RUN = compile_lazily(rb"~\{(?:[!-w][!-~]){2,200}+~\}")


@dataclass(frozen=True, slots=True)
class CrlfUtf16Codec(Codec):
    """UTF-16 in which a text-mode transfer put the byte 0x0D before each 0x0A, which misaligns every other line."""

    line_feed: bytes = b""

    def decode(self, data: bytes) -> str:
        return Codec.decode(self, data.replace(b"\r\n", b"\n"))

    def count_errors(self, data: bytes) -> int:
        return self.decode(data).count("\ufffd")

    def iter_error_spans(self, data: bytes) -> Iterator[Span]:
        """Iterate over the span of the first decode error."""
        for start, end in Codec.iter_error_spans(self, data.replace(b"\r\n", b"\n")):
            shift = data.replace(b"\r\n", b"\n").count(b"\n", 0, start)
            yield Span(start + shift, end + shift)

    def find_split_offset(self, data: bytes, offset: int) -> int:
        index = data.find(self.line_feed, offset)
        return len(data) if index < 0 else index + len(self.line_feed)


_CRLF_UTF_16_CODECS = (
    CrlfUtf16Codec("UTF-16LE with converted line ends", "utf_16_le", b"\r\n\0"),
    CrlfUtf16Codec("UTF-16BE with converted line ends", "utf_16_be", b"\0\r\n"),
)


def detect_structural_codec(data: bytes, priors: EncodingPriors) -> Codec | None:
    """Determine the codec for `data` if it is UTF-32, UTF-7, ISO-2022-KR, HZ or a `CrlfUtf16Codec`, or else None."""
    candidates = [
        codec for codec in priors.declared if codec.python_name and not (codec.is_ascii_compatible or codec.is_ebcdic)
    ]
    if data.startswith(_UTF_32_PREFIXES):
        candidates.insert(0, require_codec("utf-32", data))
    elif 0 in data:
        if crlf_codec := _detect_crlf_utf_16(data, priors):
            return crlf_codec
        candidates += [codec for codec in _UTF_32_CODECS if _is_printable(codec.decode(data[:_HEAD_BYTES]))]
    elif _UTF_7_BOM.match(data):
        candidates.insert(0, NON_WEB_CODECS["utf_7"])
    elif 0x0E in data and ISO_2022_KR_DESIGNATION in data:
        candidates.append(NON_WEB_CODECS["iso2022_kr"])
    elif 0x7E in data and data.isascii() and _has_hz_text(data):
        candidates.append(_HZ)
    return next((codec for codec in candidates if priors.allows(codec) and _is_decodable(data, codec)), None)


def detect_utf_16(guesser: Guesser, priors: EncodingPriors) -> DetectionResult | None:
    """Determine the result for UTF-16 if it is declared and plausible, or if it beats every other web encoding."""
    trusted = priors.trusted
    if trusted and trusted.name in UTF_16 and priors.allows(trusted):
        guesses = guesser.guess_all(priors.url)
        guess = next(guess for guess in guesses if trusted.name in guess.encodings or guess is guesses[-1])
        if (
            trusted.name in guess.encodings
            and guess.probability > _MIN_DECLARED_UTF_16_PROBABILITY * guesses[0].probability
        ):
            return DetectionResult(trusted, "declared", language=guess.language)
    best = guesser.guess_best(priors.url)
    if best.encoding in UTF_16 and priors.allows(codec := Codec(best.encoding)):
        return build_result(Candidate(codec, best.probability, best.language))
    return None


def _detect_crlf_utf_16(data: bytes, priors: EncodingPriors) -> Codec | None:
    # At these alignments, the bytes 0D 0A would be U+0A0D, which is unassigned, or CR before a Gurmukhi letter.
    offset = data.find(b"\r\n")
    if offset < 0:
        return None
    codec, encoding = _CRLF_UTF_16_CODECS[offset % 2], (Encoding.UTF_16LE, Encoding.UTF_16BE)[offset % 2]
    if codec.line_feed not in data or data.count(b"\n") != data.count(b"\r\n") or not priors.allows(Codec(encoding)):
        return None
    restored_head = data[:_HEAD_BYTES].replace(b"\r\n", b"\n")
    return codec if Guesser(restored_head).guess_best().encoding is encoding else None


def _is_printable(text: str) -> bool:
    visible_text = "".join(text.split()).strip("\0")
    return bool(visible_text) and visible_text.isprintable() and "\ufffd" not in visible_text


def _has_hz_text(data: bytes) -> bool:
    """Check whether the ASCII `data` has HZ escapes around plausible Chinese."""
    runs = [match[0] for match in islice(_HZ_RUN.finditer(data), _MAX_HZ_RUNS)]
    text = _HZ.decode(b"".join(runs))
    return bool(text) and naturalness(text).cost <= _MAX_HZ_COST_PER_CHARACTER * (len(text) + 0.5)


def _is_decodable(data: bytes, codec: Codec) -> bool:
    """Check whether `codec`, which is UTF-32 or a 7-bit encoding, decodes `data` with few errors."""
    if codec.code_unit_size > 1:
        sample = data[:_UTF_32_SAMPLE_BYTES]
        return codec.count_errors(sample) <= _MAX_UTF_32_ERROR_RATE * (len(sample) // codec.code_unit_size) + 1
    text = codec.decode(data) if data.isascii() else ""
    error_count = text.count("\ufffd")
    non_ascii_count = len(text) - len(text.encode("ascii", "ignore"))
    if error_count < _MAX_7_BIT_ERROR_RATE * non_ascii_count:
        return True
    # UTF-7 that decodes to ASCII is recognized by its encoded "<".
    return codec.name == "UTF-7" and not error_count and b"+ADw" in data and b"<" not in data
