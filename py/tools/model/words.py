"""Word frequencies for each language, from the pinned packages."""

import gettext
import importlib
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import distribution
from pathlib import Path

from encodingmatrix.guessing.languages import LANGUAGES
from encodingmatrix.guessing.ngrams import normalize_word

Frequencies = dict[str, float]

# The detector's sample holds each word once, so rare words weigh more in it than in running text.
FREQUENCY_EXPONENT = 0.8

_WORDFREQ_NAMES = {"no": "nb", "hr": "sh", "sr": "sh", "zh-Hans": "zh", "zh-Hant": "zh"}
_LOCALE_NAMES = {"no": "nb", "zh-Hans": "zh_Hans", "zh-Hant": "zh_Hant"}
_SERBIAN_DIGRAPHS = {"lj": "љ", "nj": "њ", "dž": "џ"}
_SERBIAN_LETTERS = str.maketrans("abcčćdđefghijklmnoprsštuvzž", "абцчћдђефгхијклмнопрсштувзж")
# wordfreq folds "ß" to "ss". "ß" follows a long vowel, and until 1996 also occurred at the end of a word.
_SHARP_S = re.compile(
    r"(?:(?<=ei|ie|eu|äu)|(?<=gro|grö|gru|grü|spa|blo|sto|stö)|(?<=stra|drau)|(?<=ma|mä|fu|fü|sü)|(?<=^au))ss"
)
_LATIN = re.compile("[a-z]")


def compute_word_frequencies(tag: str) -> Frequencies:
    """Compute a weighted mixture of the sources that cover the language `tag`, normalized to sum to 1."""
    sources = (
        (8.0, _iter_wordfreq_words(tag)),
        (8.0, _iter_thai_corpus_words(tag)),
        (0.6, _iter_stoplist_words(tag)),
        (0.4, ((message, 1.0) for message in _iter_django_messages(tag))),
        (0.15, ((name, 1.0) for name in _iter_cldr_names(tag))),
    )
    mixture: Frequencies = {}
    for share, texts in sources:
        for word, frequency in _normalize_counts(_count_words(texts, tag)).items():
            mixture[word] = mixture.get(word, 0) + share * frequency
    return _normalize_counts(mixture)


def has_large_corpus(tag: str) -> bool:
    return tag == "th" or _get_wordfreq_name(tag) is not None


def _normalize_counts(counts: Frequencies) -> Frequencies:
    total = sum(counts.values())
    return {word: count / total for word, count in counts.items()}


def _count_words(texts: Iterable[tuple[str, float]], tag: str) -> Frequencies:
    """Compute the weighted count of each word in the script of `tag`, raised to FREQUENCY_EXPONENT."""
    counts: Frequencies = {}
    is_latin = LANGUAGES[tag].script == "Latin"
    for text, weight in texts:
        for word in _split_words(normalize_word(unicodedata.normalize("NFC", text), tag)):
            if bool(_LATIN.search(word)) == is_latin or (is_latin and max(word) < "\u0250"):
                counts[word] = counts.get(word, 0) + weight
    return {word: count**FREQUENCY_EXPONENT for word, count in counts.items()}


def _split_words(text: str) -> list[str]:
    if text.isalpha():
        return [text]
    # Thai vowels are combining marks and part of the spelling. The marks of other scripts are optional.
    characters = (c for c in text if unicodedata.category(c) != "Mn" or "\u0e00" <= c <= "\u0e7f")
    runs = itertools.groupby(characters, lambda c: unicodedata.category(c)[0] in "LM")
    return ["".join(run) for is_word, run in runs if is_word]


def _locate_package_file(package: str, path: str) -> Path:
    return Path(str(distribution(package).locate_file(path)))


def _get_wordfreq_name(tag: str) -> str | None:
    name = _WORDFREQ_NAMES.get(tag, tag)
    return name if name in importlib.import_module("wordfreq").available_languages("small") else None


def _iter_wordfreq_words(tag: str) -> Iterator[tuple[str, float]]:
    if name := _get_wordfreq_name(tag):
        word_frequencies: Frequencies = importlib.import_module("wordfreq").get_frequency_dict(name, "small")
        yield from zip(
            _restore_spelling("\n".join(word_frequencies), tag).split("\n"), word_frequencies.values(), strict=True
        )


def _restore_spelling(words: str, tag: str) -> str:
    """Undo wordfreq's case folding and transliteration of `words`."""
    if tag == "el":
        return re.sub(r"(?<=\w)σ\b", "ς", words)
    if tag == "de":
        return "\n".join(_SHARP_S.sub("ß", word) for word in words.split("\n"))
    if tag == "sr":
        return re.sub("lj|nj|dž", lambda match: _SERBIAN_DIGRAPHS[match[0]], words).translate(_SERBIAN_LETTERS)
    if tag == "zh-Hant":
        return str(importlib.import_module("opencc").OpenCC("s2tw").convert(words))
    return words


def _iter_thai_corpus_words(tag: str) -> Iterator[tuple[str, float]]:
    if tag == "th":
        for line in _locate_package_file("pythainlp", "pythainlp/corpus/tnc_freq.txt").read_text("utf-8").splitlines():
            word, count = line.split("\t")
            yield word, float(count)


def _iter_stoplist_words(tag: str) -> Iterator[tuple[str, float]]:
    """Iterate over the words of jusText's stoplist, which is sorted by frequency, with frequencies from Zipf's law."""
    path = _locate_package_file("justext", f"justext/stoplists/{LANGUAGES[tag].name}.txt")
    if path.exists() and not has_large_corpus(tag):
        for rank, word in enumerate(path.read_text("utf-8").split()):
            yield word, 1 / (rank + 3)


def _iter_django_messages(tag: str) -> Iterator[str]:
    name = _LOCALE_NAMES.get(tag, tag)
    for path in sorted(_locate_package_file("django", "django").glob(f"**/locale/{name}/LC_MESSAGES/*.mo")):
        with path.open("rb") as file:
            catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
        for original, message in catalogue.items():
            if original and original != message:
                yield re.sub(r"%\(\w+\)\w|%\w|\{\w*\}|<[^>]*>", " ", message)


def _iter_cldr_names(tag: str) -> Iterator[str]:
    locale = importlib.import_module("babel").Locale.parse(_LOCALE_NAMES.get(tag, tag))
    for names in (locale.languages, locale.territories, locale.currencies):
        yield from sorted(names.values())
    for names in (locale.months["format"]["wide"], locale.days["format"]["wide"]):
        yield from sorted(names.values())
    yield from _iter_strings([locale._data["date_fields"], locale._data["unit_display_names"]])


def _iter_strings(tree: object) -> Iterator[str]:
    if isinstance(tree, str):
        yield tree
    elif isinstance(tree, list | Mapping):
        for branch in tree.values() if isinstance(tree, Mapping) else tree:
            yield from _iter_strings(branch)
