"""Generates mojibake from correct lines as real programs do, and scores a function that fixes it.

    lines = [CorpusLine(text, encoding), ...]  # The corpus titles, decoded, without their <title> tags.
    print(score_fixer(lambda text: em.ungarble(text).text, lines))

Each family is scored separately, on the lines that it changes:

- `exact` is the ratio restored to the original. `wrong` is the ratio changed into anything else.
- If bytes were lost, `exact` is the ratio of the recoverable characters (those that reversing the known misdecoding
  restores) that the function restores. `wrong` is the ratio of changed lines in which a fifth or more of the letters
  are in neither the original nor the mojibake.
- For correct lines, `exact` is the ratio left unchanged.

This module uses only the standard library.
"""

import codecs
import random
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

SINGLE_BYTE_CODECS = (
    "cp1252 latin-1 cp1250 cp1251 cp1254 cp1256 cp874 iso8859-2 mac-roman koi8-r cp866 cp437 cp850".split()
)
CJK_CODECS = ["gbk", "cp932", "cp949", "cp950"]
CODEC_BY_ENCODING = {
    "Shift_JIS": "cp932",
    "EUC-KR": "cp949",
    "Big5": "cp950",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
    "ISO-8859-8-I": "iso8859-8",
}
STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")

codecs.register_error("question-mark", lambda error: ("?", min(error.start + 2, len(error.object))))


class CorpusLine(NamedTuple):
    text: str
    encoding: str


class GeneratedCase(NamedTuple):
    family: str
    mojibake: str
    original: str
    recoverable_text: str | None = None  # Set only if bytes were lost.


@cache
def _get_decoding_table(codec: str) -> str:
    """Get the table of `codec`. As on Windows and the web, an unassigned byte maps to the same code point."""
    return "".join(bytes([byte]).decode(codec, "ignore") or chr(byte) for byte in range(256))


def misdecode_bytes(data: bytes, codec: str) -> str:
    return (
        data.decode(codec)
        if codec in CJK_CODECS
        else codecs.charmap_decode(data, "strict", _get_decoding_table(codec))[0]
    )


def _encode_legacy(line: CorpusLine) -> bytes:
    if line.encoding.startswith(("UTF", "ISO-2022")):
        raise UnicodeError
    return line.text.encode(CODEC_BY_ENCODING.get(line.encoding, line.encoding))


def _encode_for_cjk_decoder(line: CorpusLine) -> bytes:
    """Encode `line` as UTF-8 if a CJK decoder is likely to meet it: if it is CJK or mostly Latin."""
    letters = [character for character in line.text if character.isalpha()]
    if sum("\u0370" <= character < "\u2e80" for character in letters) * 2 > len(letters):
        raise UnicodeError
    return line.text.encode()


def _build_corrupt_mojibake(line: CorpusLine, rng: random.Random) -> str:
    mojibake = misdecode_bytes(line.text.encode(), "cp1252")
    forms = mojibake.replace("\xa0", " "), mojibake.translate(STRAIGHT_QUOTES), unicodedata.normalize("NFD", mojibake)
    changed_forms = [form for form in forms if form != mojibake]
    # NFD changes nearly every line, so the two rarer corruptions take precedence.
    return rng.choice(changed_forms[:-1] or changed_forms) if changed_forms else line.text


LOSSLESS_GENERATORS: dict[str, Callable[[CorpusLine, random.Random], str]] = {
    "UTF-8 as Western": lambda line, rng: misdecode_bytes(line.text.encode(), rng.choice(SINGLE_BYTE_CODECS[:2])),
    "UTF-8 as another single-byte": lambda line, rng: misdecode_bytes(
        line.text.encode(), rng.choice(SINGLE_BYTE_CODECS[2:])
    ),
    "UTF-8 twice": lambda line, rng: misdecode_bytes(
        misdecode_bytes(line.text.encode(), rng.choice(SINGLE_BYTE_CODECS[:4])).encode(), "cp1252"
    ),
    "UTF-8 as Western, then altered": _build_corrupt_mojibake,
    "UTF-8 as CJK": lambda line, rng: misdecode_bytes(_encode_for_cjk_decoder(line), rng.choice(CJK_CODECS)),
    "legacy as Western": lambda line, rng: misdecode_bytes(_encode_legacy(line), rng.choice(SINGLE_BYTE_CODECS[:2])),
    "legacy as another single-byte": lambda line, rng: misdecode_bytes(
        _encode_legacy(line), rng.choice(SINGLE_BYTE_CODECS[2:])
    ),
    "legacy as CJK": lambda line, rng: misdecode_bytes(_encode_legacy(line), rng.choice(CJK_CODECS)),
}


def _count_non_ascii(text: str) -> Counter[str]:
    return Counter(character for character in text if character > "\x7f" and character != "\ufffd")


def _generate_lossy_cases(line: CorpusLine, rng: random.Random) -> Iterator[GeneratedCase]:
    data = line.text.encode()
    if sum(character >= "\u2e80" for character in line.text) >= 8:
        codec = rng.choice(CJK_CODECS)
        mojibake = data.decode(codec, rng.choice(["replace", "question-mark"]))
        recoverable_text = mojibake.encode(codec, "replace").decode(errors="replace")
        if recoverable_text != line.text:
            yield GeneratedCase("UTF-8 as CJK, bytes lost", mojibake, line.text, recoverable_text)
    mojibake = data.decode("cp1252", rng.choice(["replace", "ignore"]))
    recoverable_text = mojibake.encode("cp1252", "replace").decode(errors="replace")
    if recoverable_text != line.text:
        yield GeneratedCase("UTF-8 as Western, bytes lost", mojibake, line.text, recoverable_text)


def generate_cases(lines: Sequence[CorpusLine], seed: int = 0) -> Iterator[GeneratedCase]:
    """Generate each of `lines` unchanged, and its mojibake in each family that changes it."""
    rng = random.Random(seed)
    for line in lines:
        if "&" in line.text or "\ufffd" in line.text or line.encoding == "ISO-8859-8":
            continue
        yield GeneratedCase("correct", line.text, line.text)
        for family, generate_mojibake in LOSSLESS_GENERATORS.items():
            try:
                mojibake = generate_mojibake(line, rng)
            except UnicodeError:
                continue
            if mojibake != line.text:
                yield GeneratedCase(family, mojibake, line.text)
        yield from _generate_lossy_cases(line, rng)


class FamilyScore(NamedTuple):
    case_count: int
    exact: float
    wrong: float


def score_fixer(fix_text: Callable[[str], str], lines: Sequence[CorpusLine], seed: int = 0) -> dict[str, FamilyScore]:
    """Score `fix_text` on the cases generated from `lines`, by family."""
    totals: dict[str, Counter[str]] = {}
    for case in generate_cases(lines, seed):
        total, result = totals.setdefault(case.family, Counter()), fix_text(case.mojibake)
        total["cases"] += 1
        if case.recoverable_text is None:
            total.update(
                expected=1, recovered=result == case.original, wrong=result not in (case.original, case.mojibake)
            )
        else:
            expected = _count_non_ascii(case.recoverable_text) & _count_non_ascii(case.original)
            spurious = _count_non_ascii(result) - _count_non_ascii(case.original) - _count_non_ascii(case.mojibake)
            recovered_count = 0 if result == case.mojibake else (expected & _count_non_ascii(result)).total()
            total.update(expected=expected.total(), recovered=recovered_count)
            total["wrong"] += 5 * spurious.total() >= max(_count_non_ascii(result).total(), 1)
    return {
        family: FamilyScore(
            total["cases"], total["recovered"] / max(total["expected"], 1), total["wrong"] / total["cases"]
        )
        for family, total in totals.items()
    }
