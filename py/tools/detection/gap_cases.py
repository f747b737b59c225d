"""Generate labelled documents that have UTF-8 decode errors. The same arguments give the same documents."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from encodingmatrix.decoding import count_utf_8_characters
from encodingmatrix.decoding.codec import CODEC_BY_NAME, UTF_8, Codec
from encodingmatrix.guessing.languages import LANGUAGES, VISUAL_HEBREW

from .catalogs import Split, encode_text, generate_line, load_messages

# The assumed share of each family among real documents that have decode errors and may be UTF-8.
SHARE_BY_FAMILY = {
    "invalid bytes": 0.14,
    "truncated character": 0.07,
    "legacy words": 0.2,
    "foreign legacy word": 0.14,
    "windows-1252 symbols": 0.14,
    "legacy lines": 0.08,
    "legacy page": 0.13,
    "legacy page with UTF-8": 0.05,
    "legacy lines and invalid bytes": 0.005,
    "legacy lines and truncated character": 0.01,
    "CESU-8": 0.01,
    "space for A0": 0.025,
}
_MIN_MESSAGES = 30
_SYMBOLS = "’‘“”–—…•©®™°£€§«»·½¼²³×±µ¶¬¿¡\xa0"
# A UTF-8 template may put its punctuation directly next to a value in another encoding.
_TEMPLATE_PUNCTUATION = (("“", "”"), ("«", "»"), ("l’", ""), ("", "…"), ("：", "。"))
_TEMPLATE_SHARE = 0.15
_VALUE_COUNT = 12
_RARE_CHARACTER_RANGES = (range(0xA1, 0x2B0), range(0x391, 0x3CA), range(0x2100, 0x2700))
_RARE_CHARACTER_SHARE = 0.3
_EMOJI = "😀🎉👍📚🏖𠮷"
_WINDOWS_1252 = CODEC_BY_NAME["windows-1252"]

# Some bytes, and their correct text.
_Segment = tuple[bytes, str]


class GapCase(NamedTuple):
    """A document. `text` is its correct decoding, with U+FFFD for each error. The first of `declared` is obeyed."""

    family: str
    language: str
    data: bytes
    text: str
    declared: tuple[Codec, ...]


def generate_gap_cases(split: Split, seed: int, count: int) -> Iterator[GapCase]:
    """Generate about `count` documents, with each family in proportion to `SHARE_BY_FAMILY`."""
    generator = _GapCaseGenerator(split, random.Random(f"gaps {split} {seed}"))
    for family, share in SHARE_BY_FAMILY.items():
        cases = filter(None, (generator.generate_case(family) for _ in range(50 * count)))
        yield from (case for _, case in zip(range(round(share * count)), cases, strict=False))


class _GapCaseGenerator:
    def __init__(self, split: Split, rng: random.Random) -> None:
        self._rng = rng
        tags = [tag for tag, language in LANGUAGES.items() if language.encodings and tag != VISUAL_HEBREW]
        messages_by_tag = {tag: load_messages(tag, split) for tag in tags}
        self._messages_by_tag = {tag: lines for tag, lines in messages_by_tag.items() if len(lines) >= _MIN_MESSAGES}

    def generate_case(self, family: str) -> GapCase | None:
        """Generate a document of `family`, or return None if this attempt gave no decode error."""
        rng = self._rng
        is_english = rng.random() < (0.75 if family in ("foreign legacy word", "windows-1252 symbols") else 0.35)
        tag = "en" if is_english else self._choose_language()
        codec = self._choose_codec(tag)
        is_legacy_page = family.startswith("legacy page")
        # Half of the English pages are ASCII apart from the defect.
        is_ascii = tag == "en" and not is_legacy_page and rng.random() < 0.5
        lines = [self._generate_line(tag, is_ascii) for _ in range(rng.choice((1, 2, 3, 6)))]
        segments = [self._encode(line, codec if is_legacy_page else UTF_8) for line in lines]
        for segment in self._generate_defects(family, tag, codec, is_ascii):
            segments.insert(rng.randint(0, len(segments)), segment)
        data = b"".join(b"<p>%s</p>\n" % data for data, _ in segments)
        if not all(data for data, _ in segments) or count_utf_8_characters(data) is not None:
            return None
        declared = rng.choices(((UTF_8,), (), (UTF_8, codec), (codec,)), (12, 5, 1, 3 * is_legacy_page))[0]
        if len(declared) > 1 and not ("legacy" in family and "foreign" not in family) and rng.random() < 0.8:
            declared = (UTF_8,)
        return GapCase(family, tag, data, "".join(f"<p>{text}</p>\n" for _, text in segments), declared)

    def _generate_defects(self, family: str, tag: str, codec: Codec, is_ascii: bool) -> Iterator[_Segment]:
        rng = self._rng
        line = self._generate_line(tag, is_ascii)
        if "invalid bytes" in family:
            is_scattered, byte_count = rng.random() < 0.55, rng.choice((1, 1, 2, 2, 3, 3, 3, 4, 6))
            for _ in range(byte_count if is_scattered else 1):
                yield self._insert_invalid_bytes(self._generate_line(tag, is_ascii), 1 if is_scattered else byte_count)
        if "truncated" in family:
            data = line.encode()[: rng.randint(1, 60)] + rng.choice((b"", b"...", b" [more]"))
            yield (data if count_utf_8_characters(data) is None else b""), data.decode(errors="replace")
        if "legacy lines" in family:
            yield from self._generate_legacy_lines(tag, codec)
        if family == "legacy page with UTF-8":
            yield self._encode(line, UTF_8)
        elif family == "legacy words":
            yield self._insert_word(line, self._choose_words(tag), codec)
        elif family == "foreign legacy word":
            foreign_tag = self._choose_language()
            yield self._insert_word(line, self._choose_words(foreign_tag), self._choose_codec(foreign_tag))
        elif family == "windows-1252 symbols":
            yield from self._generate_symbol_lines(tag, is_ascii)
        elif family == "CESU-8":
            units = (emoji := "".join(rng.choices(_EMOJI, k=rng.randint(1, 3)))).encode("utf-16-be")
            halves = "".join(chr(int.from_bytes(units[index : index + 2])) for index in range(0, len(units), 2))
            yield f"{line} {halves}".encode(errors="surrogatepass"), f"{line} {emoji}"
        elif family == "space for A0":
            data = line.encode().replace(b"\xa0", b" ")
            yield data.replace(b"\xc3  ", b"\xc3 ") if rng.random() < 0.3 else data, line

    def _generate_legacy_lines(self, tag: str, codec: Codec) -> Iterator[_Segment]:
        rng = self._rng
        for _ in range(rng.choice((1, 1, 2, 4))):
            yield self._encode(self._generate_line(tag), codec)
        # A short value can be valid UTF-8 by accident, and a rare character in UTF-8 can look like such a value.
        values = [self._encode(self._choose_words(tag), codec) for _ in range(_VALUE_COUNT)]
        yield from (value for value in values if not value[0].isascii() and count_utf_8_characters(value[0]))
        if rng.random() < _RARE_CHARACTER_SHARE:
            yield self._encode(chr(rng.choice(rng.choice(_RARE_CHARACTER_RANGES))), UTF_8)

    def _generate_symbol_lines(self, tag: str, is_ascii: bool) -> Iterator[_Segment]:
        rng = self._rng
        for _ in range(rng.choice((1, 1, 2, 3))):
            if rng.random() < 0.25:
                symbol = rng.choice(_SYMBOLS)
                yield self._insert_word(self._generate_line(tag, is_ascii), symbol, _WINDOWS_1252)
            else:
                yield self._encode(self._generate_line("en"), _WINDOWS_1252)

    def _insert_invalid_bytes(self, line: str, byte_count: int) -> _Segment:
        """Insert random non-ASCII bytes between two characters, in place of some, or as a word of their own."""
        rng = self._rng
        noise = bytes(rng.choices(range(0x80, 0x100), k=byte_count))
        index, position = rng.randint(0, len(line)), rng.choices(("insert", "replace", "word"), (11, 3, 6))[0]
        if position == "word":
            head, tail = self._split_at_space(line)
        else:
            head, tail = line[:index], line[index + (byte_count if position == "replace" else 0) :]
        data = head.encode() + noise + tail.encode()
        return data, data.decode(errors="replace")

    def _insert_word(self, line: str, word: str, codec: Codec) -> _Segment:
        """Insert `word`, encoded with `codec`, between two words of the UTF-8 `line`."""
        (head, tail), (data, text) = self._split_at_space(line), self._encode(word, codec)
        if not line.isascii() and self._rng.random() < _TEMPLATE_SHARE:
            opening, closing = self._rng.choice(_TEMPLATE_PUNCTUATION)
            head, tail = head + opening, closing + tail
        return data and head.encode() + data + tail.encode(), head + text + tail

    def _split_at_space(self, line: str) -> tuple[str, str]:
        words = line.split(" ")
        index = self._rng.randint(0, len(words))
        return "".join(f"{word} " for word in words[:index]), "".join(f" {word}" for word in words[index:])

    def _choose_words(self, tag: str) -> str:
        """Choose one or two non-ASCII words of the language `tag`, sometimes capitalized like a name."""
        rng = self._rng
        words = [word for word in self._generate_line(tag).split() if not word.isascii()] or [""]
        if LANGUAGES[tag].script == "unspaced":
            return words[0][: rng.randint(2, 6)]
        index = rng.randrange(len(words))
        text = " ".join(words[index : index + rng.choice((1, 1, 1, 2))])
        return text.capitalize() if rng.random() < 0.25 else text

    def _generate_line(self, tag: str, is_ascii: bool = False) -> str:
        messages = self._messages_by_tag[tag]
        if is_ascii:
            return self._rng.choice(messages)[:100].encode("ascii", "ignore").decode()
        return generate_line(messages, tag, self._rng)

    def _choose_language(self) -> str:
        tags = [tag for tag in self._messages_by_tag if tag != "en"]
        return self._rng.choices(tags, [LANGUAGES[tag].share ** 0.7 for tag in tags])[0]

    def _choose_codec(self, tag: str) -> Codec:
        weight_by_name = {name: weight for name, weight in LANGUAGES[tag].encodings.items() if name != "ISO-2022-JP"}
        return CODEC_BY_NAME[self._rng.choices(list(weight_by_name), list(weight_by_name.values()))[0]]

    @staticmethod
    def _encode(text: str, codec: Codec) -> _Segment:
        """Return `text` in `codec`, or an empty segment if it cannot be encoded."""
        data = encode_text(text, codec) or b""
        return data, codec.decode(data)
