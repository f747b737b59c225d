"""The kinds of generated mojibake. Each misdecodes a correct sample as some real program does."""

import base64
import codecs
import functools
import html.entities
import math
import random
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from encodingmatrix.decoding import Encoding
from encodingmatrix.guessing.languages import LANGUAGES
from encodingmatrix.mojibake.legacy_encodings import DOS_CODE_PAGES
from encodingmatrix.mojibake.misdecodings import reverse_western_utf_8
from encodingmatrix.mojibake.wrong_decoders import WRONG_DECODERS, get_decoding_table

from .corpus import CJK_TAGS, Sample

CORRECT = "correct"
VALID_UTF_8 = "legacy that is valid UTF-8"

_WESTERN = ("windows-1252", "windows-1252", "ISO-8859-1")
_OTHER_DECODERS = [row for row in WRONG_DECODERS if row.cost and not row.multi_byte_codec and not row.signature]
_CJK_CODECS = ("gbk", "gbk", "cp932", "cp932", "cp949", "cp950", "euc_jp")
_CODEC_BY_ENCODING = {"GBK": "gbk", "Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950", "EUC-JP": "euc_jp"}
_REPLACE_PAIR = __name__
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Family(NamedTuple):
    """`misdecode` raises UnicodeError if it does not apply. `counts` are for words, cells and lines."""

    name: str
    misdecode: Callable[[Sample, random.Random], str]
    counts: tuple[int, int, int]
    is_lossy: bool = False
    tags: tuple[str, ...] = ()


@functools.cache
def _get_lenient_table(name: str) -> str:
    return "".join(chr(byte) if letter == "\ufffd" else letter for byte, letter in enumerate(get_decoding_table(name)))


def _decode_single_byte(data: bytes, name: str) -> str:
    return data.decode("latin-1").translate(_get_lenient_table(name))


def _decode_western(data: bytes, rng: random.Random) -> str:
    return _decode_single_byte(data, rng.choice(_WESTERN))


def _decode_other(data: bytes, rng: random.Random) -> str:
    (decoder,) = rng.choices(_OTHER_DECODERS, [math.exp(-decoder.cost) for decoder in _OTHER_DECODERS])
    return _decode_single_byte(data, decoder.name)


def _encode_legacy(sample: Sample, rng: random.Random) -> bytes:
    if sample.tag not in LANGUAGES or not LANGUAGES[sample.tag].encodings:
        raise UnicodeError
    weights = {name: weight for name, weight in LANGUAGES[sample.tag].encodings.items() if name != "ISO-2022-JP"}
    (name,) = rng.choices(list(weights), list(weights.values()))
    return sample.text.encode(_CODEC_BY_ENCODING.get(name) or Encoding(name).python_name or "ascii")


def _misdecode_utf_8(sample: Sample) -> str:
    return _decode_single_byte(sample.text.encode(), "windows-1252")


def _misdecode_twice(sample: Sample, rng: random.Random) -> str:
    data = sample.text.encode() if rng.random() < 0.85 else _encode_legacy(sample, rng)
    inner_text = rng.choice((_decode_western, _decode_western, _decode_other))(data, rng)
    return _decode_western(inner_text.encode(), rng)


def _escape_references(text: str) -> str:
    names = html.entities.codepoint2name
    return "".join(c if c.isascii() else f"&{names.get(ord(c), f'#{ord(c)}')};" for c in text)


def _create_alteration(*alterations: Callable[[str], str]) -> Callable[[Sample, random.Random], str]:
    """Create a misdecoding of UTF-8 as windows-1252 that is followed by one of `alterations`."""

    def alter_mojibake(sample: Sample, rng: random.Random) -> str:
        mojibake = _misdecode_utf_8(sample)
        if (altered := rng.choice(alterations)(mojibake)) == mojibake or (altered.isascii() and "&" not in altered):
            raise UnicodeError
        return altered

    return alter_mojibake


def _alter_no_break_space(sample: Sample, _rng: random.Random) -> str:
    if "\xa0" not in sample.text:
        raise UnicodeError
    return _misdecode_utf_8(sample).replace("\xa0", " ")


def _lower_mojibake(text: str) -> str:
    """Lower the case of `text`, unless that would leave no trace."""
    return text if any("A" <= letter <= "Z" for letter in text) or reverse_western_utf_8(text.lower()) else text.lower()


def _strip_accents(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))


def _lose_western_bytes(sample: Sample, rng: random.Random) -> str:
    if "\ufffd" not in sample.text.encode().decode("cp1252", "replace"):
        raise UnicodeError
    return (
        sample.text.encode()
        .decode("cp1252", rng.choice(("replace", "ignore")))
        .replace("\ufffd", rng.choice("\ufffd?"))
    )


def _lose_cjk_bytes(sample: Sample, rng: random.Random) -> str:
    codec = rng.choice(_CJK_CODECS)
    if "\ufffd" not in (text := sample.text.encode().decode(codec, rng.choice(("replace", _REPLACE_PAIR)))):
        raise UnicodeError
    if not any(character > "\x7f" for character in text.encode(codec, "replace").decode(errors="ignore")):
        # No character can be recovered.
        raise UnicodeError
    return text.replace("\ufffd", rng.choice("\ufffd?"))


def _replace_pair(error: UnicodeError) -> tuple[str, int]:
    """Handle a decode `error` as Windows does, which skips the trail byte as well."""
    assert isinstance(error, UnicodeDecodeError)
    return "\ufffd", min(error.start + 2, len(error.object))


codecs.register_error(_REPLACE_PAIR, _replace_pair)


def _truncate_last_character(sample: Sample, rng: random.Random) -> str:
    if len(sample.text) < 5 or sample.text[-1] < "\u2e80":
        raise UnicodeError
    return _decode_western((_encode_legacy(sample, rng) if rng.random() < 0.7 else sample.text.encode())[:-1], rng)


def _misdecode_valid_utf_8(sample: Sample, rng: random.Random) -> str:
    """Misdecode `sample` from a legacy encoding, if its bytes are also valid UTF-8 by coincidence."""
    data = _encode_legacy(sample, rng)
    data.decode()
    return _decode_western(data, rng)


def _misdecode_one_word(sample: Sample, rng: random.Random) -> str:
    words = sample.text.split(" ")
    if len(indexes := [index for index, word in enumerate(words) if not word.isascii()]) < 2:
        raise UnicodeError
    index = rng.choice(indexes)
    is_legacy = max(words[index]) > "\u0370" and rng.random() < 0.4
    data = _encode_legacy(sample._replace(text=words[index]), rng) if is_legacy else words[index].encode()
    words[index] = _decode_western(data, rng)
    return " ".join(words)


def _misdecode_dos_name(sample: Sample, rng: random.Random) -> str:
    shares = {page.python_name: page.share for page in DOS_CODE_PAGES.values() if sample.tag in page.languages.split()}
    shares = {"cp866": 1} if sample.tag == "ru" else shares or {"ascii": 1}
    data = sample.text.encode(rng.choices(list(shares), list(shares.values()))[0])
    return _decode_single_byte(data, rng.choice(("IBM437", "IBM437", "windows-1252")))


def _misdecode_as_utf_16(sample: Sample, rng: random.Random) -> str:
    data = sample.text.encode(rng.choice(("utf-8", "utf-8", "utf-16-be")))
    return data.decode("utf-16-le")


def _encode_mime_word(sample: Sample, _rng: random.Random) -> str:
    return f"=?UTF-8?B?{base64.b64encode(sample.text.encode()).decode()}?="


def _show_iso_2022_jp(sample: Sample, rng: random.Random) -> str:
    return (
        sample.text.encode("iso2022_jp" if sample.tag == "ja" else "ascii")
        .decode()
        .replace("\x1b", rng.choice(("", "\x1b")))
    )


def _scramble_bytes(sample: Sample, rng: random.Random) -> str:
    """Misdecode `sample` from an encoding that no table row has, so that the right answer is low confidence."""
    offset = rng.randrange(1, 0x60)
    data = bytes(byte if byte < 0x80 else 0xA0 + (byte * 7 + offset) % 0x60 for byte in _encode_legacy(sample, rng))
    return _decode_western(data, rng)


FAMILIES = (
    Family(CORRECT, lambda sample, _: sample.text, (1800, 900, 2000)),
    Family("UTF-8 as Western", lambda sample, rng: _decode_western(sample.text.encode(), rng), (800, 300, 300)),
    Family(
        "UTF-8 as another single-byte", lambda sample, rng: _decode_other(sample.text.encode(), rng), (1100, 200, 200)
    ),
    Family("UTF-8 as CJK", lambda sample, rng: sample.text.encode().decode(rng.choice(_CJK_CODECS)), (300, 80, 150)),
    Family("twice", _misdecode_twice, (150, 40, 100)),
    Family(
        "legacy as Western", lambda sample, rng: _decode_western(_encode_legacy(sample, rng), rng), (1800, 400, 600)
    ),
    Family(
        "legacy as another single-byte",
        lambda sample, rng: _decode_other(_encode_legacy(sample, rng), rng),
        (1200, 200, 400),
    ),
    Family(
        "legacy as CJK", lambda sample, rng: _encode_legacy(sample, rng).decode(rng.choice(_CJK_CODECS)), (300, 80, 200)
    ),
    Family(VALID_UTF_8, _misdecode_valid_utf_8, (150, 0, 0), tags=("zh-Hans", *CJK_TAGS)),
    Family("DOS code page", _misdecode_dos_name, (80, 100, 80)),
    Family("one word of a line", _misdecode_one_word, (0, 80, 420)),
    Family(
        "UTF-8 as Western, then altered",
        _create_alteration(
            *[lambda text: text.replace("\xa0", " "), lambda text: text.translate(_STRAIGHT_QUOTES)] * 4,
            *[lambda text: text.replace("\xa0 ", " ").replace("\xa0", " ")] * 2,
            functools.partial(unicodedata.normalize, "NFD"),
            _escape_references,
            _lower_mojibake,
        ),
        (150, 50, 200),
    ),
    Family(
        "Western punctuation altered",
        _create_alteration(lambda text: text.replace("\xa0", " "), lambda text: text.translate(_STRAIGHT_QUOTES)),
        (40, 60, 300),
        tags=("fr", "fr", "it", "pt", "de", "ca"),
    ),
    Family(
        "no-break space altered",
        _alter_no_break_space,
        (30, 30, 60),
    ),
    Family(
        "soft hyphen or 9D dropped",
        _create_alteration(lambda text: text.replace("\xad", ""), lambda text: text.replace("€\x9d", "€")),
        (80, 40, 80),
        is_lossy=True,
    ),
    Family(
        "accents stripped", _create_alteration(_strip_accents), (40, 20, 40), tags=("fr", "de", "es", "pt", "it", "sv")
    ),
    Family("Western, bytes lost", _lose_western_bytes, (60, 40, 250), is_lossy=True),
    Family("CJK, bytes lost", _lose_cjk_bytes, (20, 40, 300), is_lossy=True, tags=CJK_TAGS),
    Family("last character truncated", _truncate_last_character, (0, 40, 40), is_lossy=True, tags=CJK_TAGS),
    Family("BOM", lambda sample, rng: _decode_western(codecs.BOM_UTF8 + sample.text.encode(), rng), (20, 10, 10)),
    Family("UTF-16", _misdecode_as_utf_16, (20, 40, 80)),
    Family("ISO-2022-JP as ASCII", _show_iso_2022_jp, (20, 10, 20), tags=("ja",)),
    Family("MIME encoded word", _encode_mime_word, (20, 10, 10)),
    Family(
        "surrogate escapes", lambda sample, _: sample.text.encode().decode("ascii", "surrogateescape"), (20, 10, 10)
    ),
    Family("unsupported encoding", _scramble_bytes, (20, 20, 60)),
)
