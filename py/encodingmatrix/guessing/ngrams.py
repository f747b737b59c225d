"""The n-gram tables: character 1- to 3-gram costs with back-off, loaded from `model/` one language at a time.

A cost is the negative natural logarithm of a probability. The files store quantized costs, in steps of COST_STEP.
"""

import functools
import os
import unicodedata
import zlib
from array import array
from collections.abc import Iterator

from .languages import UNKNOWN_LANGUAGE, VISUAL_HEBREW

# Importing pathlib takes longer than detecting the encoding of a small document.
MODEL_DIRECTORY = os.path.join(os.path.dirname(__file__), "model")  # noqa: PTH118, PTH120
COST_STEP = 0.25
# Added to each stored cost, since a back-off cost can be negative.
COST_OFFSET = 32
_OFFSET_REMOVAL_TABLE = bytes((byte - COST_OFFSET) % 256 for byte in range(256))
_MAX_LAZY_LOOKUP_LETTERS = 30
_UNSEEN_LETTER_STEPS = round(14.5 / COST_STEP)

# Spellings that the legacy encodings forced, or that str.lower() gets wrong for a language.
_ARABIC_FORMS = str.maketrans("يىك", "ییک")
_ROMANIAN_FORMS = str.maketrans("șțȘȚ", "şţşţ")
_NORMALIZATION_TABLES = {
    "tr": str.maketrans("İI", "iı"),
    "ro": _ROMANIAN_FORMS,
    UNKNOWN_LANGUAGE: _ROMANIAN_FORMS,
    "fa": _ARABIC_FORMS,
    "ur": _ARABIC_FORMS,
}


def normalize_word(word: str, tag: str) -> str:
    """Return `word` in the form that the table of the language `tag` was trained on."""
    if tag in _NORMALIZATION_TABLES:
        word = word.translate(_NORMALIZATION_TABLES[tag])
    elif tag == "ja":
        word = unicodedata.normalize("NFKC", word)
    elif tag == VISUAL_HEBREW:
        word = word[::-1]
    return word.lower()


def compute_word_cost(word: str, tag: str) -> float:
    """Compute the cost of the run of letters `word`, including both word boundaries, in the language `tag`."""
    table = _get_table("he" if tag == VISUAL_HEBREW else tag)
    word = normalize_word(word, tag)
    if table.is_partial:
        table.unpack_ngrams(word)
    costs, backoffs = table.costs, table.backoffs
    total_steps = 0
    history = previous = " "
    for letter in word + " ":
        bigram = previous + letter
        if (cost := costs.get(history + letter)) is None:
            total_steps += backoffs.get(history, 0)
            if (cost := costs.get(bigram)) is None:
                cost = costs.get(letter, _UNSEEN_LETTER_STEPS) + (
                    0 if history is previous else backoffs.get(previous, 0)
                )
        total_steps += cost
        history, previous = bigram, letter
    return total_steps * COST_STEP


@functools.cache
def load_alphabets() -> dict[str, dict[str, float]]:
    """Load the cost of each frequent letter by language tag, conditional on the letter not being ASCII."""
    tags, *sections = read_sections("alphabets")
    alphabets = {
        tag: {letter: cost * COST_STEP for letter, cost in zip(*section, strict=True)}
        for tag, section in zip(tags[0].split(), sections, strict=True)
    }
    return alphabets | {VISUAL_HEBREW: alphabets["he"]}


def load_ascii_bigram_costs() -> dict[str, list[int]]:
    """Load each ASCII bigram's quantized costs: one per Latin-script language, then one for an unknown language."""
    ((keys, costs),) = read_sections("pairs")
    width = 2 * len(costs) // len(keys)
    return {keys[2 * row : 2 * row + 2]: costs[row * width : (row + 1) * width] for row in range(len(keys) // 2)}


def load_unigram_costs(tag: str) -> dict[str, int]:
    """Load the quantized unigram cost of each letter in the language `tag`."""
    return dict(zip(*next(read_sections(tag)), strict=True))


class _NgramTable:
    """The costs of the 1-, 2- and 3-grams, and of backing off from a history of 1 or 2 characters.

    Most languages are pruned after a word or two, so at first only the n-grams of the requested words are unpacked.
    """

    def __init__(self, tag: str) -> None:
        self.costs: dict[str, int] = {}
        self.backoffs: dict[str, int] = {}
        self.is_partial = True
        layout = ((self.costs, 1), (self.costs, 2), (self.costs, 3), (self.backoffs, 1), (self.backoffs, 2))
        self._sections = [
            (target, [keys[index * len(costs) : (index + 1) * len(costs)] for index in range(width)], costs)
            for (target, width), (keys, costs) in zip(layout, read_sections(tag), strict=True)
        ]
        self._remaining_lazy_letters = _MAX_LAZY_LOOKUP_LETTERS

    def unpack_ngrams(self, word: str) -> None:
        """Unpack the n-grams of `word`, or the whole table after _MAX_LAZY_LOOKUP_LETTERS letters."""
        self._remaining_lazy_letters -= len(word)
        if self._remaining_lazy_letters < 0:
            for target, columns, costs in self._sections:
                target.update(zip(map("".join, zip(*columns, strict=True)), costs, strict=True))
            self.is_partial = False
            return
        padded = f" {word} "
        for target, columns, costs in self._sections:
            for start in range(len(padded) - len(columns) + 1):
                ngram, low, high = padded[start : start + len(columns)], 0, len(costs)
                # The keys are sorted, so those with a common prefix are contiguous.
                for letter, column in zip(ngram, columns, strict=True):
                    if (low := column.find(letter, low, high)) < 0:
                        break
                    high = column.rfind(letter, low, high) + 1
                else:
                    target[ngram] = costs[low]


_get_table = functools.cache(_NgramTable)


def read_sections(name: str) -> Iterator[tuple[str, list[int]]]:
    """Yield the sections of the model file `name`. Each is a line of keys in column-major order and a line of costs."""
    with open(f"{MODEL_DIRECTORY}/{name}.bin", "rb") as file:  # noqa: PTH123
        lines = zlib.decompress(file.read()).split(b"\n")
    for keys, costs in zip(lines[::2], lines[1::2], strict=True):
        yield keys.decode(), array("b", costs.decode().encode("latin-1").translate(_OFFSET_REMOVAL_TABLE)).tolist()
