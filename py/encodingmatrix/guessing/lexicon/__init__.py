"""The lexicon: the frequencies of the most common words of each language. Import it lazily; it is 1.4 MB.

`words.bin` is a hash table of little-endian 32-bit integers, so loading it parses nothing, and one lookup covers all
languages. It starts with the index of each bucket's first entry. An entry holds the rest of its word's CRC-32, a
language and a cost, and the entries of a bucket are sorted. About one absent word in 12,000 collides with an entry.
"""

import functools
import math
import os
import sys
import unicodedata
import zlib
from array import array
from bisect import bisect_left

from ..languages import LANGUAGES, VISUAL_HEBREW
from ..ngrams import compute_word_cost

# pathlib takes longer to import than the table takes to load.
FILE_PATH = os.path.join(os.path.dirname(__file__), "words.bin")  # noqa: PTH118, PTH120
LANGUAGE_TAGS = tuple(LANGUAGES)
LANGUAGE_BITS = 6
COST_BITS = 4
PAYLOAD_BITS = LANGUAGE_BITS + COST_BITS
# The low bits of a hash select the bucket, which frees them for the payload.
BUCKET_COUNT = 1 << PAYLOAD_BITS
MIN_COST = 3.5
COST_STEP = 0.7
# For scripts without spaces, where a run of letters must be segmented into words.
MAX_UNSPACED_WORD_LENGTH = 6

# The probability that a word of correct text is missing from the lexicon, and is explained by the n-grams instead.
_OUT_OF_VOCABULARY_PROBABILITY = 0.25
OUT_OF_VOCABULARY_COST = -math.log(_OUT_OF_VOCABULARY_PROBABILITY)
# Spellings that legacy encodings forced. casefold() would turn İ into two characters.
_SPELLING_VARIANTS = str.maketrans("İșțȘȚيىك", "işţşţییک")


def hash_word(word: str) -> int:
    """Return the CRC-32 of `word`, ignoring letter case, character width and spelling variants."""
    key = unicodedata.normalize("NFKC", word).translate(_SPELLING_VARIANTS).casefold()
    return zlib.crc32(key.encode(errors="surrogatepass"))


@functools.lru_cache(maxsize=16384)
def lookup_word(word: str) -> dict[str, float]:
    """Get the cost (negative log frequency) of `word` by language tag, for the languages that list it.

    The result is cached, so do not modify it. Only the most common ASCII words are listed.
    """
    table = _load_table()
    word_hash = hash_word(word)
    bucket = word_hash % BUCKET_COUNT
    first_entry, end = word_hash - bucket, table[bucket + 1]
    index = bisect_left(table, first_entry, table[bucket], end)
    costs = {}
    while index < end and (payload := table[index] - first_entry) < BUCKET_COUNT:
        language_index, cost_steps = divmod(payload, 1 << COST_BITS)
        costs[LANGUAGE_TAGS[language_index]] = MIN_COST + COST_STEP * cost_steps
        index += 1
    return costs


def compute_lexical_cost(letters: str, tag: str) -> float:
    """Compute the cost of the run `letters` in language `tag`, under a mixture of the lexicon and the n-grams.

    The result is on the scale of `compute_word_cost`: lower for listed words, and slightly higher for others.
    """
    if tag == VISUAL_HEBREW:
        return compute_lexical_cost(letters[::-1], "he")
    ngram_cost = compute_word_cost(letters, tag) + OUT_OF_VOCABULARY_COST
    if tag in LANGUAGES and LANGUAGES[tag].script == "unspaced":
        return min(ngram_cost, _compute_segmentation_cost(letters, tag))
    return min(ngram_cost, lookup_word(letters).get(tag, math.inf))


def _compute_segmentation_cost(letters: str, tag: str) -> float:
    """Compute the lowest cost of `letters` as a sequence of listed words and single unlisted letters."""
    prefix_costs = [0.0]
    for end in range(1, len(letters) + 1):
        best_cost = prefix_costs[-1] + compute_word_cost(letters[end - 1], tag) + OUT_OF_VOCABULARY_COST
        for start in range(max(end - MAX_UNSPACED_WORD_LENGTH, 0), end):
            best_cost = min(best_cost, prefix_costs[start] + lookup_word(letters[start:end]).get(tag, math.inf))
        prefix_costs.append(best_cost)
    return prefix_costs[-1]


@functools.cache
def _load_table() -> "array[int]":
    with open(FILE_PATH, "rb") as file:  # noqa: PTH123
        table = array("I", file.read())
    if sys.byteorder == "big":
        table.byteswap()
    return table
