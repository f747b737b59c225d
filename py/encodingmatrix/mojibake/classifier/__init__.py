"""A fitted classifier of whether a short text is mojibake, on its character n-grams. Import it lazily.

The odds of mojibake are the sum of the odds of two linear models. The local one has no negative weight, so correct
text cannot cancel the evidence that it finds in one word. The global one also counts the evidence for correct text.

`weights.bin` is written by tools.mojibake_model. After decompression it holds the keys of both tables in UTF-8, a NUL,
and then one signed byte for each local weight and for each global weight.
"""

import functools
import os
import zlib
from collections.abc import Iterator
from itertools import chain, combinations
from math import exp, log1p
from operator import add

from ...lazy import compile_lazily
from ..shapes import get_shape

# pathlib takes longer to import than the tables take to load.
FILE_PATH = os.path.join(os.path.dirname(__file__), "weights.bin")  # noqa: PTH118, PTH120
WEIGHT_STEP = 0.125
# Every text has this key once, so its weights are the biases.
BIAS_KEY = "bias"

_MAX_PAIRED_LETTERS = 12
_PAIR_SEPARATOR = "+"
# No key of only ASCII characters has a weight.
_INNER_ASCII = compile_lazily(r"(?<=[\0-\x7f])[\0-\x7f]+(?=[\0-\x7f])")
# A swapped Latin letter or a symbol is plausible beside either of its neighbours, so it needs both.
_CHARACTER_TRIGRAM = compile_lazily("(?=(.[\xa1-\u021b].))")
_CLASS_TRIGRAM = compile_lazily("(?=(.[^aA0. cgrBThKnk].))")


def extract_keys(text: str) -> tuple[Iterator[str], Iterator[str]]:
    """Extract the keys of `text` in each table: the n-grams of its characters, and those of their classes."""
    text = _INNER_ASCII.sub("", f" {text} ")
    lowercase_text, shape = text.lower(), get_shape(text)
    character_keys = chain((BIAS_KEY,), text, map(add, lowercase_text, lowercase_text[1:]))
    if trigrams := _CHARACTER_TRIGRAM.findall(lowercase_text):
        # One language must have all the letters, however far apart they are.
        letters = sorted({trigram[1] for trigram in trigrams})[:_MAX_PAIRED_LETTERS]
        character_keys = chain(character_keys, trigrams, map(_PAIR_SEPARATOR.join, combinations(letters, 2)))
    return character_keys, chain(map(add, shape, shape[1:]), _CLASS_TRIGRAM.findall(shape))


def compute_mojibake_log_odds(text: str) -> float:
    """Compute the log odds that `text`, the result of `normalize_text`, is mojibake."""
    character_table, class_table = _load_tables()
    character_keys, class_keys = extract_keys(text)
    weights = chain(map(character_table.get, character_keys), map(class_table.get, class_keys))
    total = WEIGHT_STEP * sum(filter(None, weights))
    return max(total.real, total.imag) + log1p(exp(-abs(total.real - total.imag)))


@functools.cache
def _load_tables() -> tuple[dict[str, complex], dict[str, complex]]:
    """Load the local and the global weight of each key as one complex number, so that one sum serves both models."""
    with open(FILE_PATH, "rb") as file:  # noqa: PTH123
        keys, _, data = zlib.decompress(file.read()).partition(b"\0")
    character_keys, class_keys = (table.split("\n") for table in keys.decode(errors="surrogatepass").split("\t"))
    steps = memoryview(data).cast("b")
    weights = map(complex, steps[: len(steps) // 2], steps[len(steps) // 2 :])
    return dict(zip(character_keys, weights, strict=False)), dict(zip(class_keys, weights, strict=True))
