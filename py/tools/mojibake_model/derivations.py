"""Derives unusual correct text, which the sources have too little of."""

import string
from collections.abc import Callable

from encodingmatrix.guessing.languages import LATIN_LANGUAGES

from .corpus import CJK_TAGS, WRAPPERS, Corpus

_GREEK_LETTERS = "αβγδεζηθκλμνξπρστφχψωΓΔΘΛΠΣΦΨΩ"
_UNITS = "m cm mm s g kg K N V A W Hz mol Pa Å Å Ω Ω µm μm µs μF kΩ °C °F ℃ ‰".split()
_PREFIX_OPERATORS = "√√√√∑∫∂∆∏±¬"
_INFIX_OPERATORS = "//*+-=^<≈≤≥×÷≠·"


def _derive_capitals(corpus: Corpus) -> str:
    return corpus.draw_sample(
        corpus.rng.choice(("word", "cell", "line")), (*LATIN_LANGUAGES, *["pt"] * 20)
    ).text.upper()


def _derive_punctuated_word(corpus: Corpus) -> str:
    rng = corpus.rng
    word = corpus.draw_sample("word").text if rng.random() < 0.8 else corpus.draw_ascii_words(1) + "a"
    return _embed(corpus, rng.choice(WRAPPERS).replace("{}", rng.choice((word, word.upper(), word.title()))))


def _derive_cjk_beside_latin(corpus: Corpus) -> str:
    rng = corpus.rng
    word = corpus.draw_sample("word", ("zh-Hans", *CJK_TAGS)).text
    cjk = rng.choice((word, word[0], word[-1], word[-1]))
    acronym = "".join(rng.choices(string.ascii_uppercase, k=rng.randint(1, 3)))
    english = corpus.draw_ascii_words(1)
    latin = rng.choice(
        (english, english.title(), english.title(), acronym, f"{acronym}{rng.randint(1, 99)}", str(rng.randint(1, 99)))
    )
    return rng.choice((latin + cjk, latin + cjk, cjk + latin, f"{latin},{cjk}", f"{latin} {cjk}", cjk))


def _derive_latin_i(corpus: Corpus) -> str:
    text = corpus.draw_sample(corpus.rng.choice(("word", "word", "cell")), ("uk",)).text
    return text.translate(str.maketrans("іІ", "iI"))


def _derive_notation(corpus: Corpus) -> str:
    rng = corpus.rng
    number = rng.choice((str(rng.randint(1, 200)), f"{rng.uniform(0, 100):.1f}"))
    greek, letter, unit = rng.choice(_GREEK_LETTERS), rng.choice(string.ascii_letters), rng.choice(_UNITS)
    name = rng.choice((letter, corpus.draw_ascii_words(1), "".join(rng.choices(string.ascii_uppercase, k=3))))
    operand = rng.choice((greek, greek, letter, number))
    forms = (
        f"{number}{rng.choice(('', ' '))}{unit}{rng.choice(('', '²', '³', '⁻¹'))}",
        f"{unit}{rng.choice('·/')}{rng.choice(_UNITS)}",
        f"{greek}{rng.choice(('', '', '-', '_'))}{name}",
        f"{name}{rng.choice(('', '', '-'))}{greek}",
        f"{rng.choice(('', number, letter, greek))}{rng.choice('√±≈≤≥×÷∑∫∂∞≠·∆')}{operand}",
        f"{operand}{rng.choice('²³′₀°')}",
        rng.choice(("", "", number))
        + f"{rng.choice('Øø⌀×±')}{rng.choice((number, *'½¼¾'))}{rng.choice(('', chr(34), '″', ' mm'))}",
        " ".join(rng.sample("£€¥¢$©®™§¶†‡•°±½¼¾«»←→✓", rng.randint(1, 5))),
        " ".join(f"{rng.choice('ΑΒΓΔΕΖΗΘαβγδ')}{rng.choice('΄΄ʹ)')}" for _ in range(rng.randint(1, 2))),
    )
    return _embed(corpus, rng.choice(forms))


def _derive_formula(corpus: Corpus) -> str:
    rng = corpus.rng
    formula = ""
    for index in range(rng.randint(1, 3)):
        operand = rng.choice(rng.choice((_GREEK_LETTERS, "πππμΩ∞", "123456789", "abnxyz")))
        operator = rng.choice(("{}", "{}", " {} ")).format(rng.choice(_INFIX_OPERATORS)) if index else ""
        formula += operator + rng.choice(("", rng.choice(_PREFIX_OPERATORS))) + operand
    return _embed(corpus, rng.choice(("{}", "{}", "({})", "2{}")).format(formula))


def _derive_alphabet(corpus: Corpus) -> str:
    rng = corpus.rng
    letters = sorted({letter for _ in range(8) for letter in corpus.draw_sample("word", LATIN_LANGUAGES).text})
    start = rng.randrange(0xC0, 0xF4)
    letters = rng.choice(([letter for letter in letters if letter > "\x7f"], [*map(chr, range(start, start + 12))]))
    separator = rng.choice(("", " ", ", "))
    return rng.choice(("{}", "[{}]", '"{}"')).format(separator.join(letters[: rng.randint(3, 12)]))


def _embed(corpus: Corpus, text: str) -> str:
    """Return `text` alone or between ASCII words."""
    rng = corpus.rng
    if rng.random() < 0.5:
        return text
    return f"{corpus.draw_ascii_words(rng.randint(0, 4))} {text} {corpus.draw_ascii_words(rng.randint(0, 3))}".strip()


# Each derivation of correct text, with its relative weight.
DERIVATIONS: dict[Callable[[Corpus], str], int] = {
    _derive_capitals: 12,
    _derive_punctuated_word: 6,
    _derive_cjk_beside_latin: 10,
    _derive_latin_i: 1,
    _derive_notation: 5,
    _derive_formula: 2,
    _derive_alphabet: 1,
}
