"""Generate labelled documents for fitting and for measuring detection. The same arguments give the same documents."""

import random
import re
import subprocess
import unicodedata
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from encodingmatrix.decoding.codec import CODEC_BY_NAME, NON_WEB_CODECS, UTF_8, Codec
from encodingmatrix.guessing.code_pages import CODE_PAGES, EBCDIC_CODE_PAGES
from encodingmatrix.guessing.languages import LANGUAGES, VISUAL_HEBREW

from .catalogs import Split, encode_text, generate_line, load_messages

# The number of lines in a document of each size. A word is cut from one line.
LINE_COUNT_BY_SIZE = {"word": 1, "line": 1, "paragraph": 4, "file": 25}
_MIN_MESSAGES = 30
_MAX_ATTEMPTS = 12
# Some files in a non-Latin script have a line of arbitrary characters, such as an alphabet or a table of symbols.
_CHARACTER_LIST_SHARE = 0.15
_CJK_ENCODINGS = (("Shift_JIS", "ja"), ("EUC-JP", "ja"), ("EUC-KR", "ko"), ("GBK", "zh-Hans"), ("Big5", "zh-Hant"))
# Languages that the model lacks, in encodings that it has.
_UNMODELLED_LANGUAGES = {
    "windows-1252": "ast fur oc wa nds li nn an sc",
    "windows-1250": "bs csb sr@latin tk",
    "windows-1251": "mn ky uz@cyrillic",
    "windows-1254": "crh ku",
}
# Encodings that only iconv has, and a locale for each.
_UNSUPPORTED_ENCODINGS = {
    "ARMSCII-8": "hy",
    "GEORGIAN-ACADEMY": "ka",
    "GEORGIAN-PS": "ka",
    "ISIRI-3342": "fa",
    "TCVN": "vi",
    "TSCII": "ta",
    "VISCII": "vi",
    "EUC-TW": "zh-Hant",
}
_OTHER_FORMS = {
    "UTF-16LE": "", "UTF-16BE": "", "UTF-32LE": "", "UTF-32BE": "",
    "ISO-2022-JP": "ja", "ISO-2022-KR": "ko", "HZ-GB-2312": "zh-Hans",
}  # fmt: skip
_QUANTITIES = "{}kΩ {}Ω ±{}% {}μF {}℃ Φ{} {}×{} {}°C {}µm ({}–{}) –{} {}m² {}½ £{} {}€".split()
_SYMBOL_TEMPLATES = ('"{}",', '"{}",', "#\\{}", "[{}]", "{} = 1")
_BOX_DRAWING_SHARE = 0.3
_CODE_TEMPLATES = ("p {{ font-family: {}; }}", "count = 0; /* {} */", "17,{},2.50", "# {}")
_KATAKANA_WORD = re.compile("[ァ-ヴー]{2,}")
_HALF_WIDTH_TABLE = {ord(unicodedata.normalize("NFKC", chr(code))): code for code in range(0xFF66, 0xFFA0)}


class Case(NamedTuple):
    """A document. `text` is its correct decoding, or None if `encoding` is not supported."""

    category: str
    size: str
    encoding: str
    language: str
    data: bytes
    text: str | None


def generate_cases(split: Split, seed: int, scale: int) -> Iterator[Case]:
    """Generate about `scale` documents of each size for each language, and for each non-web encoding."""
    rng = random.Random(f"{split} {seed}")

    generate = partial(_generate_documents, split, rng)
    for tag, language in LANGUAGES.items():
        # Common languages and encodings are more frequent, but less so than in reality.
        count = max(round(scale * (language.share / 2) ** 0.5), 1)
        names, weights = list(language.encodings), [weight**0.7 for weight in language.encodings.values()]
        for name in rng.choices(names, weights, k=count) if names else ():
            yield from generate("web" if name != "ISO-2022-JP" else "other", tag, CODEC_BY_NAME[name], 1)
        yield from generate("UTF-8", tag, UTF_8, max(count // 2, 1))
    for name, locales in _UNMODELLED_LANGUAGES.items():
        for locale in locales.split():
            yield from generate("unmodelled", locale, CODEC_BY_NAME[name], max(scale // 6, 1))
    for code_page in (*CODE_PAGES, *EBCDIC_CODE_PAGES):
        codec = NON_WEB_CODECS[code_page.python_name]
        for tag in rng.choices(code_page.languages.split(), k=max(scale // 2, 1)):
            yield from generate("other" if codec.is_ebcdic else "non-web", tag, codec, 1)
    for name, form_tag in _OTHER_FORMS.items():
        for tag in [form_tag] * (scale // 2) if form_tag else rng.choices(list(LANGUAGES), k=scale // 2):
            yield from generate("other", tag, CODEC_BY_NAME[name], 1)
    yield from _generate_data_files(split, rng, 8 * scale)
    yield from _generate_symbol_tables(split, rng, 3 * scale)
    yield from _generate_unsupported_cases(split, rng, 2 * scale)
    yield from _generate_name_lists(split, rng, 3 * scale)


def generate_non_text_cases(split: Split, seed: int, count: int) -> Iterator[Case]:
    """Generate bytes that are text in no ASCII-compatible encoding: EBCDIC, and random bytes of a random range."""
    rng, messages = random.Random(f"not text {split} {seed}"), load_messages("en", split)
    for _ in range(count):
        lines = rng.choices(messages, k=rng.choice((1, 4, 25)))
        yield Case("not text", "file", "IBM037", "en", "\n".join(lines).encode("cp037", "ignore"), None)
        values = [*range(rng.choice((0x41, 0x80, 0xA1)), 0xFF), *b" " * rng.choice((0, 8, 24))]
        yield Case("not text", "file", "", "", bytes(rng.choices(values, k=rng.choice((24, 60, 400)))), None)


def _generate_documents(
    split: Split, rng: random.Random, category: str, tag: str, codec: Codec, count: int
) -> Iterator[Case]:
    messages = load_messages(tag, split)
    for size in LINE_COUNT_BY_SIZE if len(messages) >= _MIN_MESSAGES else ():
        for _ in range(count):
            if data := _build_document(messages, tag, size, rng, codec):
                yield Case(category, size, codec.name, tag, data, codec.decode(data))


def _build_document(messages: list[str], tag: str, size: str, rng: random.Random, codec: Codec) -> bytes | None:
    """Build an encoded document of `size` with a non-ASCII character, or return None if none was found."""
    line_count = LINE_COUNT_BY_SIZE[size]
    line_end = rng.choice(("\n", "\r\n")) if line_count > 1 else ""
    # Pages are in web encodings only.
    templates = ("{}", "{}", "17;{};2.50", *["<p>{}</p>"] * (2 if codec.web_encoding else 0))
    template = rng.choice(templates)
    lines: list[bytes] = []
    is_latin = tag not in LANGUAGES or LANGUAGES[tag].script == "Latin"
    has_non_ascii = codec.is_ebcdic or codec.code_unit_size > 1
    for _ in range(_MAX_ATTEMPTS * line_count):
        is_prose = line_count > 1 and tag not in ("en", VISUAL_HEBREW) and rng.random() < 0.6
        text = rng.choice(messages)[:200] if is_prose else generate_line(messages, tag, rng)
        if size == "word":
            text = rng.choice([word for word in text.split() if not word.isascii()] or [""])
            text = text[:4] if len(text) > 12 else text
        needs_non_ascii_line = len(lines) == line_count - 1 and not has_non_ascii
        if (
            text
            and not (needs_non_ascii_line and text.isascii())
            and (line := encode_text(template.format(text) + line_end, codec))
        ):
            lines.append(line)
            has_non_ascii |= not text.isascii()
            if len(lines) == line_count:
                if (
                    size == "file"
                    and codec.is_ascii_compatible
                    and not is_latin
                    and rng.random() < _CHARACTER_LIST_SHARE
                ):
                    characters = "".join(rng.choices(_list_characters(codec), k=rng.randint(4, 30)))
                    lines.insert(rng.randrange(line_count), encode_text(characters + line_end, codec) or b"")
                return b"".join(lines)
    return None


@cache
def _list_characters(codec: Codec, last_lead: int = 0xF0) -> list[str]:
    """List the printable non-ASCII characters of `codec`, with lead bytes up to `last_lead` if it is multi-byte."""
    if codec.is_multi_byte or codec.is_unicode:
        sequences = [bytes([lead, trail]) for lead in range(0x81, last_lead + 1) for trail in range(0xA1, 0xFD)]
    else:
        sequences = [bytes([byte]) for byte in range(0x80, 0x100)]
    return [text for text in map(codec.decode, sequences) if len(text) == 1 and text.isprintable() and text != "\ufffd"]


def _generate_symbol_tables(split: Split, rng: random.Random, count: int) -> Iterator[Case]:
    """Generate CJK source files that list symbols, with a comment in the language."""
    for name, tag in rng.choices(_CJK_ENCODINGS, k=count):
        codec, messages = CODEC_BY_NAME[name], load_messages(tag, split)
        symbols = [text for text in _list_characters(codec, 0xA9) if not text.isalpha()]
        template = rng.choice(_SYMBOL_TEMPLATES)
        if rng.random() < _BOX_DRAWING_SHARE:
            symbols = [text for text in symbols if "\u2190" <= text <= "\u257f"]
        rows = [template.format(symbol) for symbol in rng.choices(symbols, k=rng.randint(10, 60))]
        if messages and (data := encode_text("\n".join([f"// {rng.choice(messages)[:12]}", *rows]), codec)):
            yield Case("data", "file", name, "symbols", data, codec.decode(data))


def _generate_name_lists(split: Split, rng: random.Random, count: int) -> Iterator[Case]:
    """Generate code and tables whose only non-ASCII text is a few CJK names, which no lexicon lists."""
    for name, tag in rng.choices(_CJK_ENCODINGS, k=count):
        codec, letters = CODEC_BY_NAME[name], _list_letters(tag, split)
        names = ["".join(rng.choices(letters, k=rng.randint(2, 3))) for _ in range(rng.randint(2, 6)) if letters]
        if data := encode_text("".join(f"{rng.choice(_CODE_TEMPLATES).format(name)}\n" for name in names), codec):
            yield Case("data", "file", codec.name, "names", data, codec.decode(data))


@cache
def _list_letters(tag: str, split: Split) -> list[str]:
    """List the ideographs and syllables of the language `tag`, each once, so that rare ones are overrepresented."""
    return sorted(
        {letter for message in load_messages(tag, split) for letter in message if "\u4e00" <= letter < "\ud7a4"}
    )


def _generate_data_files(split: Split, rng: random.Random, count: int) -> Iterator[Case]:
    """Generate tables whose only non-ASCII characters are units, a delimiter, box drawing or half-width katakana."""
    names = sorted({word for message in load_messages("en", split) for word in message.split() if word.isalpha()})
    names = [name for name in names if name.isascii()]
    katakana = sorted({word for message in load_messages("ja", split) for word in _KATAKANA_WORD.findall(message)})
    for index in range(count if names and katakana else 0):
        row_count, rows = rng.randint(3, 12), []
        kind = ("units", "delimiter", "katakana", "boxes")[index % 4]
        if kind == "units":
            codec = CODEC_BY_NAME[rng.choice(("windows-1252", "windows-1252", "GBK", "Shift_JIS", "EUC-KR", "Big5"))]
            forms = rng.sample([form for form in _QUANTITIES if encode_text(form, codec)], 3)
            values = [rng.choice(forms).format(*rng.sample(range(1, 500), 2)) for _ in range(row_count)]
            rows = [f"{rng.choice(names)},{value}" for value in values]
        elif kind == "delimiter":
            codec, delimiter = CODEC_BY_NAME["windows-1252"], rng.choice("§¦¬¤¶þ")
            rows = [delimiter.join([str(number), *rng.sample(names, 2)]) for number in range(row_count)]
        elif kind == "katakana":
            codec = CODEC_BY_NAME["Shift_JIS"]
            for number, word in enumerate(rng.sample(katakana, row_count)):
                rows.append(f"{number},{unicodedata.normalize('NFD', word).translate(_HALF_WIDTH_TABLE)}")
        else:
            codec, (top, side, bottom) = CODEC_BY_NAME["IBM437"], rng.choice((("╔═╗", "║", "╚═╝"), ("┌─┐", "│", "└─┘")))
            rows = [f"{side} {name:20}{side}" for name in rng.sample(names, row_count)]
            rows = [top[0] + top[1] * 21 + top[2], *rows, bottom[0] + bottom[1] * 21 + bottom[2]]
        if data := encode_text("".join(f"{row}\r\n" for row in rows), codec):
            yield Case("data", "file", codec.name, kind, data, codec.decode(data))


def _generate_unsupported_cases(split: Split, rng: random.Random, count: int) -> Iterator[Case]:
    for name, tag in _UNSUPPORTED_ENCODINGS.items():
        messages = [message[:200] for message in load_messages(tag, split) if not message.isascii()]
        if len(messages) < _MIN_MESSAGES:
            continue
        # With -c, iconv drops the characters that the encoding lacks, and exits with 1.
        command = ["iconv", "-c", "-f", "UTF-8", "-t", name]
        lines = subprocess.run(command, input="\n".join(messages).encode(), capture_output=True, check=False).stdout
        encoded_messages = [line for line in lines.split(b"\n") if not line.isascii()]
        for size in ("line", "paragraph", "file") if encoded_messages else ():
            for _ in range(count):
                data = b"\n".join(rng.choices(encoded_messages, k=LINE_COUNT_BY_SIZE[size]))
                yield Case("unsupported", size, name, tag, data, None)
