"""Inverses of transformations that turn ASCII into other characters or back, so that no WrongDecoder describes them."""

import re

from ..decoding import REPLACEMENT_CHARACTER, Encoding, decode_strictly, normalize_label
from ..lazy import compile_lazily

# https://www.rfc-editor.org/rfc/rfc2047#section-2
ENCODED_WORD = compile_lazily(r"=\?[\w*:.-]{1,40}\?[BbQq]\?[!->@-~]*+\?=")
# A run of JIS X 0208 between its escape sequences, with or without their ESC bytes.
ISO_2022_JP_RUN = compile_lazily(r"\x1b?\$[B@]((?:[!-~]{2}){1,400}?)\x1b?\([BJ]")
# Each pair of bytes gives a code unit from U+0100 up, so two in a row are followed by no ASCII letter.
UTF_16_SIGNATURE = compile_lazily(r"\A[^\0-\x7f]{2}[^A-Za-z]*+\Z")

_ENCODED_WORD_RUN = compile_lazily(rf"{ENCODED_WORD.pattern}(?:\s*+{ENCODED_WORD.pattern})*+")
_LINE_WHITESPACE = compile_lazily("[\t\n\r\xa0\u3000]")


def decode_encoded_words(text: str) -> str:
    """Decode the MIME encoded words in `text`. Those with an unknown charset, invalid bytes or controls stay."""
    return _ENCODED_WORD_RUN.sub(_decode_encoded_word_run, text)


def _decode_encoded_word_run(run: re.Match[str]) -> str:
    from email.errors import HeaderParseError
    from email.header import decode_header

    try:
        parts = decode_header(" ".join(ENCODED_WORD.findall(run[0])))
    except HeaderParseError:
        return run[0]
    decoded_text = ""
    for data, charset in parts:
        # Mail programs mean the same supersets by a label as browsers do. RFC 2231 allows a language after "*".
        encoding = normalize_label((charset or "").partition("*")[0])
        if not encoding or (part := decode_strictly(data, encoding)) is None:
            return run[0]
        decoded_text += part
    return decoded_text if decoded_text and min(decoded_text.expandtabs()) >= " " else run[0]


def decode_iso_2022_jp_runs(text: str) -> str:
    def decode_run(run: re.Match[str]) -> str:
        return decode_strictly(b"\x1b$B%s\x1b(B" % run[1].encode(), Encoding("ISO-2022-JP")) or run[0]

    return ISO_2022_JP_RUN.sub(decode_run, text)


def reinterpret_utf_16(text: str, wrong_codec: str, source_codec: str) -> str:
    """Encode `text` with `wrong_codec` and decode it with `source_codec`, if that gives printable text."""
    # An odd last byte was decoded as U+FFFD, or padded with NUL. A line break may have been added afterwards.
    body = text.rstrip("\r\n").removesuffix(REPLACEMENT_CHARACTER)
    try:
        fixed_text = body.encode(wrong_codec, "surrogatepass").decode(source_codec).removesuffix("\0")
    except UnicodeDecodeError:
        return text
    fixed_text = fixed_text.removeprefix("\ufeff")
    return fixed_text + text[len(body) :] if _LINE_WHITESPACE.sub("", fixed_text).isprintable() else text
