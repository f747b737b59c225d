"""Approximate costs from character frequencies, which select the languages to score in full.

To avoid a loop over the languages, or over (encoding, language) pairs, for each character, a row of costs is packed
into one long integer, 32 bits per cost, so that adding two integers adds the rows. Packed costs are quantized: they
count units of COST_STEP.
"""

import functools
import math
import struct
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from operator import add
from typing import Generic, TypeVar

from ..lazy import compile_lazily
from .languages import LANGUAGES, LATIN_LANGUAGES, UNKNOWN_LANGUAGE, compute_language_prior_cost
from .ngrams import COST_STEP, load_alphabets, load_ascii_bigram_costs
from .scoring import BILINGUAL_CONTEXT_COST, ENGLISH_CONTEXT_COST
from .typography import get_min_symbol_cost

EncodingName = TypeVar("EncodingName", bound=str)

# For a letter that is not in a language's alphabet.
_ABSENT_LETTER_STEPS = round(8.0 / COST_STEP)
# For a letter in a language that the model lacks.
_UNKNOWN_LETTER_COST = 6.0
_UNKNOWN_ACCENT_COST = 3.0
# The alphabets list only the most frequent ideographs.
_IDEOGRAPH_DISCOUNT = 3.0
# Low enough that text written entirely in uppercase passes the prefilter.
_UPPERCASE_COST = 0.2
_UPPERCASE_BESIDE_ASCII_COST = 1.0
_MIXED_SCRIPT_COST = 4.0
_LANGUAGE_BEAM = 9.0
_LANGUAGE_BEAM_PER_LETTER = 0.3
# A symbol has the same cost in every language, so a narrow beam suffices for text without non-ASCII letters.
_SYMBOLS_ONLY_BEAM = 5.0

_ASCII_WINDOW_CHARACTERS = 120
# Bigrams overlap, and the words of one document are not independent.
_BIGRAM_WEIGHT = 0.6
_WEIGHTED_STEPS = [int(_BIGRAM_WEIGHT * steps) for steps in range(128)]

# The Latin-script languages come first, with English at index 0.
LANGUAGE_TAGS = (*LANGUAGES, UNKNOWN_LANGUAGE)
_UNSPACED_TAGS = {tag for tag, language in LANGUAGES.items() if language.script == "unspaced"}
_PRINTABLE_ASCII_RUN = compile_lazily(r"[\t\n\f\r -~]+")


class ByteCostTable(Generic[EncodingName]):
    """The cost of each non-ASCII byte under each (encoding, language) pair. A byte's row is packed on first use.

    `priors` has the probability of each pair, by encoding and then by language tag. `get_decoding_table(encoding)`
    returns the characters of the 256 bytes, or None for a multi-byte encoding, whose pairs cost only their priors.
    `compute_character_steps(character, tags, is_beside_ascii)` returns one non-negative quantized cost per tag.
    """

    def __init__(
        self,
        priors: Mapping[EncodingName, Mapping[str, float]],
        get_decoding_table: Callable[[EncodingName], str | None],
        compute_character_steps: Callable[[str, Collection[str], bool], Iterable[int]],
    ) -> None:
        self.pairs: list[tuple[EncodingName, str]] = []
        self.slice_by_encoding: dict[EncodingName, slice] = {}
        for encoding, tags in priors.items():
            if tags:
                self.slice_by_encoding[encoding] = slice(len(self.pairs), len(self.pairs) + len(tags))
                self.pairs += [(encoding, tag) for tag in tags]
        self._prior_row = pack_row([quantize_cost(-math.log(priors[encoding][tag])) for encoding, tag in self.pairs])
        self._tables_and_tags = [(get_decoding_table(encoding), tags) for encoding, tags in priors.items() if tags]
        self._compute_character_steps = compute_character_steps
        self._get_byte_row = functools.cache(self._build_byte_row)

    def sum_costs(self, non_ascii_bytes: bytes, bytes_beside_ascii: bytes = b"") -> list[int]:
        """Return the quantized cost of `non_ascii_bytes`, including the prior, under each of `self.pairs`.

        `bytes_beside_ascii` holds those of `non_ascii_bytes` that are adjacent to an ASCII letter.
        """
        total = self._prior_row
        for byte, count in Counter(non_ascii_bytes).items():
            if adjacent_count := bytes_beside_ascii.count(byte):
                total += adjacent_count * self._get_byte_row(byte, True)
            if count > adjacent_count:
                total += (count - adjacent_count) * self._get_byte_row(byte, False)
        return unpack_row(total, len(self.pairs))

    def _build_byte_row(self, byte: int, is_beside_ascii: bool) -> int:
        steps: list[int] = []
        for table, tags in self._tables_and_tags:
            steps += self._compute_character_steps(table[byte], tags, is_beside_ascii) if table else [0] * len(tags)
        return pack_row(steps)


def find_likely_languages(text: str, context: Iterable[str] = (), *, only_best: bool = False) -> list[str]:
    """Find the tags of the languages in which to score the decoded `text`, whose ASCII words are `context`."""
    ascii_costs = compute_ascii_steps(text[:_ASCII_WINDOW_CHARACTERS].encode("ascii", "replace"), context)
    costs = compute_language_steps(text, ascii_costs)
    # The ASCII words have the same language in every decoding, so including it keeps the decodings' costs comparable.
    ascii_language = LANGUAGE_TAGS[ascii_costs.index(0)]
    if only_best:
        return list(dict.fromkeys((LANGUAGE_TAGS[costs.index(min(costs))], ascii_language)))
    letter_count = sum(map(str.isalpha, _PRINTABLE_ASCII_RUN.sub("", text)))
    beam = _LANGUAGE_BEAM + _LANGUAGE_BEAM_PER_LETTER * letter_count if letter_count else _SYMBOLS_ONLY_BEAM
    max_cost = min(costs) + beam / COST_STEP
    likely_tags = [tag for tag, cost in zip(LANGUAGES, costs, strict=True) if cost <= max_cost]
    return list(dict.fromkeys((*likely_tags, "en", ascii_language, UNKNOWN_LANGUAGE)))


def compute_language_steps(text: str, ascii_costs: list[int]) -> list[int]:
    """Compute the quantized cost of `text` in each of `LANGUAGES`: its prior, its characters and `ascii_costs`."""
    counts = Counter(_PRINTABLE_ASCII_RUN.sub("", text))
    rows = [count * _get_character_row(character) for character, count in counts.items()]
    return list(map(add, unpack_row(sum(rows, _get_language_prior_row()), len(LANGUAGES)), ascii_costs))


@functools.lru_cache(maxsize=8192)
def get_letter_costs(letter: str) -> Mapping[str, float]:
    """Get the cost of the lowercase `letter` by language tag, for the languages whose alphabets list it."""
    return {tag: alphabet[letter] for tag, alphabet in load_alphabets().items() if letter in alphabet}


def normalize_letter(character: str) -> str:
    """Return `character` as the alphabets list it: in lowercase, except "İ", which lowercases to two code points."""
    return character if character == "İ" else character.lower()


def quantize_cost(cost: float) -> int:
    """Return `cost` in units of COST_STEP."""
    return round(cost / COST_STEP)


def pack_row(steps: list[int]) -> int:
    """Return `steps` as one integer, with the first in the lowest 32 bits."""
    return int.from_bytes(struct.pack(f"<{len(steps)}I", *steps), "little")


def unpack_row(row: int, length: int) -> list[int]:
    return list(struct.unpack(f"<{length}I", row.to_bytes(4 * length, "little")))


@functools.cache
def _get_language_prior_row() -> int:
    return pack_row([quantize_cost(compute_language_prior_cost(tag)) for tag in LANGUAGES])


@functools.cache
def _get_bigram_rows() -> dict[int, int]:
    costs_by_bigram = load_ascii_bigram_costs()
    return {int.from_bytes(key.encode(), sys.byteorder): pack_row(costs) for key, costs in costs_by_bigram.items()}


@functools.lru_cache(maxsize=8192)
def _get_character_row(character: str) -> int:
    return pack_row(_compute_character_steps(character, LANGUAGES, False))


def compute_ascii_steps(words: bytes, context: Iterable[str]) -> list[int]:
    """Compute the quantized cost of the ASCII bigrams in each of `LANGUAGE_TAGS`, relative to the best language."""
    text = b" %s %s " % (" ".join(context).encode(), words[:_ASCII_WINDOW_CHARACTERS].lower())
    # Viewed as 16-bit integers, the text and its shifted copy give the bigrams at even and at odd offsets.
    length = (len(text) - 1) & ~1
    total = sum(filter(None, map(_get_bigram_rows().get, memoryview(text[:length] + text[1 : length + 1]).cast("H"))))
    costs = unpack_row(total, len(LATIN_LANGUAGES) + 1)
    min_cost, scale = min(costs), _BIGRAM_WEIGHT * COST_STEP
    max_margin = int(min(costs[0] - min_cost + ENGLISH_CONTEXT_COST / scale, BILINGUAL_CONTEXT_COST / scale))
    max_cost = min_cost + max_margin
    capped_costs = [_WEIGHTED_STEPS[cost - min_cost if cost < max_cost else max_margin] for cost in costs]
    # The ASCII words of a document in a non-Latin script are scored as English.
    return [*capped_costs[:-1], *[capped_costs[0]] * (len(LANGUAGES) - len(LATIN_LANGUAGES)), capped_costs[-1]]


def _compute_character_steps(character: str, tags: Collection[str], is_beside_ascii: bool) -> list[int]:
    """Compute the quantized cost of the non-ASCII `character` in each of `tags`, without loading an n-gram table."""
    if (symbol_cost := get_min_symbol_cost(character)) is not None:
        return [quantize_cost(max(symbol_cost - 2, 3))] * len(tags)
    letter = normalize_letter(character)
    penalty, unknown_language_cost = 0.0, _UNKNOWN_LETTER_COST
    if character.isupper():
        penalty += _UPPERCASE_BESIDE_ASCII_COST if is_beside_ascii else _UPPERCASE_COST
    if is_beside_ascii and letter < "\u0370":
        unknown_language_cost = _UNKNOWN_ACCENT_COST
    elif is_beside_ascii:
        penalty += _MIXED_SCRIPT_COST
    penalty_steps, steps_by_tag = quantize_cost(penalty), _get_letter_steps(letter, unknown_language_cost)
    return [penalty_steps + steps_by_tag.get(tag, _ABSENT_LETTER_STEPS) for tag in tags]


@functools.lru_cache(maxsize=2048)
def _get_letter_steps(letter: str, unknown_language_cost: float) -> dict[str, int]:
    steps = {tag: quantize_cost(cost) for tag, cost in get_letter_costs(letter).items()}
    if letter >= "\u3000":
        discount = quantize_cost(_IDEOGRAPH_DISCOUNT)
        steps |= {tag: max(steps.get(tag, _ABSENT_LETTER_STEPS) - discount, 0) for tag in _UNSPACED_TAGS}
    return steps | {UNKNOWN_LANGUAGE: quantize_cost(unknown_language_cost)}
