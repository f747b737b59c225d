"""Text in many languages, from the system's gettext catalogs. The language model was built from none of them."""

import functools
import gettext
import random
import re
import unicodedata
import zlib
from pathlib import Path
from typing import Literal

from encodingmatrix.decoding.codec import Codec
from encodingmatrix.guessing.languages import LANGUAGES, VISUAL_HEBREW

Split = Literal["training", "held-out"]

LOCALE_DIRECTORY = Path("/usr/share/locale")
_LOCALE_BY_TAG = {"no": "nb", "zh-Hans": "zh_CN", "zh-Hant": "zh_TW", VISUAL_HEBREW: "he", "en": "en_GB"}
_MAX_CATALOGS = 40
_MAX_CATALOG_BYTES = 300_000
_MIN_MESSAGE_LENGTH = 12
_NOT_PROSE = re.compile(r"(?<!\S)[^\s%<>{}=/\\]*[%<>{}=/\\]\S*|[_&]")
_PUNCTUATION_TEMPLATES = (
    "“{}”", "„{}“", "«{}»", "‘{}’", "{} – {}", "{}—{}", "{}…", "{}\xa0{}", "© 2004 {}", "{} ©2009", "{}® {}",
    "{}™", "{} 25 €", "{} €9.99", "{} £15", "{} 21°C", "{} • {}", "{} · {}", "{} » {}", "§ 12 {}",
    "{} 80 m²", "{} 1½", "{} 3×4",
)  # fmt: skip
_NON_ASCII_ENGLISH_PHRASES = (
    "don’t", "it’s", "we’ll", "John’s", "the users’", "café", "résumé", "naïve", "José García", "Müller", "Zürich",
    "São Paulo", "Björk", "François", "Pokémon", "Málaga", "Søren", "Citroën", "jalapeño", "déjà vu", "Gödel", "5 µm",
)  # fmt: skip
# The conventional substitutes for letters that legacy encodings lack.
_LEGACY_SUBSTITUTIONS = str.maketrans("șțȘȚی", "şţŞŢي")
_VIETNAMESE_TONE_MARKS = "\u0300\u0301\u0303\u0309\u0323"


@functools.cache
def load_messages(tag: str, split: Split | None = None) -> list[str]:
    """Load the distinct translated messages in the language `tag`, without placeholders or markup.

    A message belongs to one `split` by its English source, so its copies in other catalogs do too.
    """
    messages = set()
    paths = sorted((LOCALE_DIRECTORY / _LOCALE_BY_TAG.get(tag, tag)).glob("LC_MESSAGES/*.mo"))
    # The iso-codes catalogs list country and language names, which overlap the model's data from CLDR.
    paths = [path for path in paths if not path.name.startswith("iso") and path.stat().st_size <= _MAX_CATALOG_BYTES]
    for path in paths[:_MAX_CATALOGS]:
        try:
            with path.open("rb") as file:
                catalog = vars(gettext.GNUTranslations(file))["_catalog"]
        except (ValueError, LookupError):
            continue
        for key, message in catalog.items():
            if key and split in (None, "training" if zlib.crc32(str(key).encode()) % 2 else "held-out"):
                messages.add(" ".join(_NOT_PROSE.sub("", message).split()))
    return sorted(message for message in messages if len(message) >= _MIN_MESSAGE_LENGTH and message.isprintable())


def generate_line(messages: list[str], tag: str, rng: random.Random) -> str:
    """Generate a line of about a title's length from a random one of `messages`, with typical web typography."""
    text = rng.choice(messages)
    if tag in LANGUAGES and LANGUAGES[tag].script == "unspaced":
        text = text[:20]
    elif len(text) > 50:
        text = text[:50].rpartition(" ")[0]
    if tag == "en" and rng.random() < 0.4:
        return f"{text} {rng.choice(_NON_ASCII_ENGLISH_PHRASES)}"
    if rng.random() < 0.08:
        text = text.upper()
    if rng.random() < (0.9 if tag == "en" else 0.2):
        first_word, _, remainder = text.partition(" ")
        template = rng.choice(_PUNCTUATION_TEMPLATES)
        text = template.format(first_word, remainder) if template.count("{}") == 2 else template.format(text)
    return text[::-1] if tag == VISUAL_HEBREW else text


def encode_text(text: str, codec: Codec) -> bytes | None:
    """Return `text` in `codec`, with the conventional substitutes for missing letters, or None if one has none."""
    try:
        if codec.is_multi_byte or codec.is_unicode or not (codec.is_ascii_compatible or codec.is_ebcdic):
            data = text.encode(codec.python_name or codec.web_encoding.python_name)  # type: ignore[union-attr,arg-type]
            return data if codec.decode(data) == text else None
        table = _get_encoding_table(codec)
        return bytes([table[part] for character in text for part in _to_encodable(character, table)])
    except (KeyError, UnicodeError):
        return None


@functools.cache
def _get_encoding_table(codec: Codec) -> dict[str, int]:
    """Get the byte for each character of `codec`. An Arabic letter maps to one of its presentation forms."""
    pairs = list(enumerate(codec.decode(bytes(range(256)))))[::-1]
    forms = {unicodedata.normalize("NFKC", character): byte for byte, character in pairs if character > "\ufb4f"}
    return forms | {character: byte for byte, character in pairs}


def _to_encodable(character: str, table: dict[str, int]) -> str:
    """Return `character`, or the characters that conventionally represent it if `table` lacks it."""
    if character in table:
        return character
    decomposed = unicodedata.normalize("NFD", character)
    # windows-1258 represents most tones as combining marks.
    if "\u0323" in table and (tone := next((part for part in decomposed if part in _VIETNAMESE_TONE_MARKS), None)):
        return unicodedata.normalize("NFC", decomposed.replace(tone, "")) + tone
    return character.translate(_LEGACY_SUBSTITUTIONS)
