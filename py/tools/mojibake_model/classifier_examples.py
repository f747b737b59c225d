"""Labelled texts for `mojibake.classifier`. It needs no search, so it can afford a million."""

import itertools
import random
from collections.abc import Iterator

from encodingmatrix.guessing.languages import LANGUAGES, VISUAL_HEBREW
from encodingmatrix.mojibake.misdecodings import reverse_western_utf_8
from encodingmatrix.mojibake.text_transformations import ASCII_DEFECT, normalize_text
from tools.model.words import compute_word_frequencies

from .corpus import CJK_TAGS, Corpus
from .examples import iter_derived_texts, iter_family_examples, load_training_texts
from .families import CORRECT, VALID_UTF_8
from .sources import ENGLISH

_EXAMPLE_SCALE = 40
# Most text is correct, whatever the families' sizes are. The others here look most like correct text.
_SCALE_BY_FAMILY = {CORRECT: 5, "legacy as CJK": 4, "legacy as another single-byte": 2, "one word of a line": 2}
_DERIVED_TEXT_COUNT = 100_000
_LINES_PER_LANGUAGE = 30_000
_MAX_LINE_WORDS = 9
_PUNCTUATION = ("{},", "{},", "{}.", "{}:", "{}?", "{}!", "({})", '"{}"', "{} -", "{} 1", "{} 2008")
_CJK_PUNCTUATION = ("{}，", "{}、", "{}。", "{} ", "{}：", "{}1", "{}20")
# The word lists have the Persian forms of two letters, and legacy text the Arabic ones.
_ARABIC_FORMS = str.maketrans("یک", "يك")


def generate_classifier_examples() -> Iterator[tuple[str, bool]]:
    """Generate normalized texts, each with whether it is mojibake."""
    rng = random.Random(0)
    texts_by_tag = load_training_texts(for_classifier=True)
    for tag in (tag for tag in LANGUAGES if tag != VISUAL_HEBREW):
        lines = generate_lines(tag, rng)
        if tag == "en":
            texts_by_tag[ENGLISH] += filter(str.isascii, lines)
        else:
            texts_by_tag.setdefault(tag, []).extend(itertools.filterfalse(str.isascii, lines))
    texts_by_tag["he"] += [line[::-1] for line in texts_by_tag["he"][::8]]
    corpus = Corpus(texts_by_tag, rng)
    for text, is_mojibake in _iter_labelled_texts(corpus):
        if not ASCII_DEFECT.search(text) and not (text := normalize_text(text)).isascii():
            yield text, is_mojibake


def _iter_labelled_texts(corpus: Corpus) -> Iterator[tuple[str, bool]]:
    for example in iter_family_examples(corpus, _EXAMPLE_SCALE, _SCALE_BY_FAMILY):
        yield example.text, example.text != example.original
        if example.family == VALID_UTF_8 and (western := reverse_western_utf_8(example.text)):
            # The classifier also judges candidates, and this wrong one is the most tempting.
            yield western[1], True
    yield from ((text, False) for text in itertools.islice(iter_derived_texts(corpus), _DERIVED_TEXT_COUNT))


def generate_lines(tag: str, rng: random.Random) -> list[str]:
    """Generate lines of random words in the language `tag`, which have a far larger vocabulary than the catalogs."""
    frequencies = compute_word_frequencies(tag)
    vocabulary, cumulative_weights = list(frequencies), list(itertools.accumulate(frequencies.values()))
    is_unspaced = tag in (*CJK_TAGS, "th") and tag != "ko"
    templates = _CJK_PUNCTUATION if is_unspaced and tag != "th" else _PUNCTUATION
    lines = []
    for _ in range(min(_LINES_PER_LANGUAGE, 2 * len(vocabulary))):
        words = rng.choices(vocabulary, cum_weights=cumulative_weights, k=rng.randint(1, _MAX_LINE_WORDS))
        capital_ratio = rng.choice((0.1, 0.1, 0.4, 1))
        words = [
            word.capitalize() if not index or rng.random() < capital_ratio else word for index, word in enumerate(words)
        ]
        words = [rng.choice(templates).format(word) if rng.random() < 0.1 else word for word in words]
        line = ("" if is_unspaced else " ").join(words)
        lines.append(line.translate(_ARABIC_FORMS) if tag == "fa" and rng.random() < 0.4 else line)
    return lines
