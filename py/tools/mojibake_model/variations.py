"""Gives samples the forms that real input has and the sources lack."""

from collections.abc import Callable
from operator import add

from .corpus import CJK_TAGS, WRAPPERS, Corpus, Sample, Unit

_MAX_LINE_LENGTH = 200
_ENGLISH_TYPOGRAPHY = (
    "{}’s|{}’s|{}’s|{}s’|don’t {}|isn’t {}|can’t {}|it’s {}|I’m {}|we’re {}|you’ll {}|I’ve {}|he’d {}|O’{}|“{}”|“{}”|"
    "“{}|{}.”|{},”|{}?”|‘{}’|{}…|{} – a|{} – a|{}–a|{} — a|{}—a|1–9 {}|£5 {}|{} 20°C|© {}|{} »|« {}|{} ›|{} · a|"
    "{}®|{}™|{} 9 €|• {}|{} →|{} 😀|{}.\xa0|{}\xa0a|\xa0{}|{}\xa0 a|\xa0"
).split("|")
_COMMON_TYPOGRAPHY = ("“{}”", "{} –", "{} —", "{}…", "{}\xa0a", "{}®", "© {}", "{} »")
_TYPOGRAPHY_BY_TAG = {
    tag: templates.split("|")
    for tags, templates in (
        ("de cs sk sl lt et is bg sr mk", "„{}“|„{}“|»{}«|‚{}‘"),
        ("pl hu ro hr", "„{}”|„{}”|»{}«"),
        ("ru uk be el no pt ar fa sq lv", "«{}»"),
        ("fr", "l’{}|d’{}|n’{}|qu’{}|«\xa0{}\xa0»|« {} »|«{}»|{}\xa0:|{}\xa0?"),
        ("it ca", "l’{}|d’{}|dell’{}|«{}»"),
        ("es gl", "¿{}?|¡{}!|«{}»"),
        ("sv fi da", "”{}”|»{}«"),
        ("nl tr", "‘{}’|{}’s|{}’da"),
    )
    for tag in tags.split()
}
_SEPARATORS = (" - ", " - ", " | ", ": ", " / ", " :: ", "_", "-", ", ", " ", " – ", " — ", " » ", " · ", " • ", "\xa0")
_CJK_SEPARATORS = (*_SEPARATORS, *"｜：－／・\u3000、，。～＞★☆■◆◇●○─→♪※！？")
_CJK_BRACKETS = ("【】", "「」", "『』", "《》", "（）", "［］", "〈〉", "〔〕", "“”", "()", "[]")
_FULL_WIDTH_TABLE = {code_point: code_point + 0xFEE0 for code_point in range(0x21, 0x7F)}

Variation = Callable[[Corpus, Sample, Unit], str]


def vary_sample(corpus: Corpus, sample: Sample, unit: Unit) -> Sample:
    """Get `sample`, or sometimes a variation of it."""
    weight_by_variation = _LINE_VARIATIONS if unit == "line" else _SHORT_VARIATIONS
    (vary,) = corpus.rng.choices(list(weight_by_variation), list(weight_by_variation.values()))
    text = vary(corpus, sample, unit)[:_MAX_LINE_LENGTH].strip(" ")
    return Sample(text, "en" if vary is _build_english_text else sample.tag)


def _build_english_text(corpus: Corpus, _sample: Sample, unit: Unit) -> str:
    """Build English text whose only non-ASCII characters are symbols, which the translations lack."""
    rng = corpus.rng
    words = corpus.draw_ascii_words(rng.randint(3, 14) if unit == "line" else 1).split()
    for index in rng.sample(range(len(words)), rng.choice((1, 1, 2, 3)) if unit == "line" else 1):
        first_word = rng.choice((words[index], words[index].title()))
        template = rng.choice(_ENGLISH_TYPOGRAPHY)
        words[index] = (template[:-1] + corpus.draw_ascii_words(1) if template[-1] == "a" else template).format(
            first_word
        )
    return " ".join(words)


def _add_symbol(corpus: Corpus, sample: Sample, _unit: Unit) -> str:
    """Get the text of `sample` or its ASCII letters, in quotation marks or beside a symbol."""
    rng, ascii_text = corpus.rng, sample.text.encode("ascii", "ignore").decode()
    return rng.choice(WRAPPERS).replace("{}", ascii_text if len(ascii_text) > 3 and rng.random() < 0.5 else sample.text)


def _add_typography(corpus: Corpus, sample: Sample, _unit: Unit) -> str:
    """Add the punctuation of its language to some words of `sample`, or to English terms in their place."""
    rng, words = corpus.rng, sample.text.split(" ")
    for index in rng.sample(range(len(words)), min(rng.choice((1, 1, 2)), len(words))):
        templates = _TYPOGRAPHY_BY_TAG.get(sample.tag) if rng.random() < 0.7 else None
        word = words[index] if rng.random() < 0.7 else corpus.draw_ascii_words(1)
        words[index] = rng.choice(templates or _COMMON_TYPOGRAPHY).format(word)
    return " ".join(words)


def _insert_ascii_terms(corpus: Corpus, sample: Sample, _unit: Unit) -> str:
    """Insert names, acronyms and numbers into `sample`: between its words, or anywhere if it is CJK."""
    is_unspaced = sample.tag in CJK_TAGS and corpus.rng.random() < 0.8
    parts = list(sample.text) if is_unspaced else sample.text.split(" ")
    for _ in range(corpus.rng.choice((1, 1, 2, 3))):
        parts.insert(corpus.rng.randint(0, len(parts)), _draw_ascii_term(corpus))
    return ("" if is_unspaced else " ").join(parts)


def _draw_ascii_term(corpus: Corpus) -> str:
    rng = corpus.rng
    name = corpus.draw_ascii_words(rng.choice((1, 1, 2)))
    return rng.choice((name, name.title(), name.title(), name[:3].upper(), f"{name}.com", str(rng.randrange(2100))))


def _build_title(corpus: Corpus, sample: Sample, _unit: Unit) -> str:
    """Join `sample` with other text of its language and with ASCII terms, as in the title of a page."""
    rng, is_cjk = corpus.rng, sample.tag in CJK_TAGS
    parts = [sample.text if rng.random() < 0.6 else corpus.draw_sample("cell", (sample.tag,)).text]
    for _ in range(rng.randint(1, 3)):
        term = _draw_ascii_term(corpus).translate(_FULL_WIDTH_TABLE if is_cjk and rng.random() < 0.15 else {})
        part = term if rng.random() < 0.5 else corpus.draw_sample("cell", (sample.tag,)).text
        parts.append(part.join(rng.choice(_CJK_BRACKETS)) if is_cjk and rng.random() < 0.25 else part)
    rng.shuffle(parts)
    separators = rng.choices(_CJK_SEPARATORS if is_cjk else _SEPARATORS, k=len(parts) - 1)
    if is_cjk:
        separators = [separator if rng.random() < 0.7 else "" for separator in separators]
    return "".join(map(add, parts, [*separators, ""]))


def _build_foreign_name_in_english(corpus: Corpus, sample: Sample, _unit: Unit) -> str:
    rng, name = corpus.rng, corpus.draw_sample("word", (sample.tag,)).text.capitalize()
    return f"{corpus.draw_ascii_words(rng.randint(1, 6))} {name} {corpus.draw_ascii_words(rng.randint(0, 4))}"


def _build_paragraph(corpus: Corpus, sample: Sample, unit: Unit) -> str:
    return " ".join([sample.text, *(corpus.draw_sample(unit, (sample.tag,)).text for _ in range(3))])


def _build_word_list(corpus: Corpus, sample: Sample, _unit: Unit) -> str:
    """Build a list of distinct words. A document is judged on such lists."""
    words = (corpus.draw_sample("word", (sample.tag,)).text for _ in range(corpus.rng.randint(3, 12)))
    return " ".join(dict.fromkeys(words))


def _build_file_name(corpus: Corpus, sample: Sample, _unit: Unit) -> str:
    return sample.text + corpus.rng.choice((".txt", ".docx", ".mp3", " 2", " (1).jpg"))


# Each variation, with its share in percent.
_SHORT_VARIATIONS: dict[Variation, int] = {
    lambda _corpus, sample, _unit: sample.text: 67,
    lambda _corpus, sample, _unit: sample.text.upper(): 4,
    lambda _corpus, sample, _unit: sample.text.capitalize(): 12,
    _build_english_text: 6,
    _add_symbol: 5,
    _build_file_name: 6,
}
_LINE_VARIATIONS: dict[Variation, int] = {
    lambda _corpus, sample, _unit: sample.text: 33,
    lambda _corpus, sample, _unit: sample.text.upper(): 4,
    _build_english_text: 10,
    _add_typography: 10,
    _insert_ascii_terms: 12,
    _build_title: 15,
    _build_foreign_name_in_english: 3,
    _build_paragraph: 5,
    _build_word_list: 8,
}
