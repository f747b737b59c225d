"""Build the hash table that `encodingmatrix.guessing.lexicon` reads."""

import heapq
import itertools
import math
import struct
from collections.abc import Iterator, Mapping

from encodingmatrix.guessing import lexicon
from encodingmatrix.guessing.languages import LANGUAGES

MAX_ENTRY_COUNT = 355_000
# An ASCII word is the same under most candidate encodings, so it helps only to identify the language.
_ASCII_WORD_WEIGHT = 0.01
# A language's share of the entries grows more slowly than its share of documents.
_LANGUAGE_SHARE_EXPONENT = 0.5


def build_lexicon(frequencies_by_tag: Mapping[str, Mapping[str, float]]) -> bytes:
    """Build the content of `words.bin` for the MAX_ENTRY_COUNT most useful words of `frequencies_by_tag`."""
    frequencies: dict[tuple[int, str], float] = {}
    for _, word, tag in heapq.nlargest(MAX_ENTRY_COUNT, _iter_weighted_words(frequencies_by_tag)):
        key = lexicon.hash_word(word), tag
        frequencies[key] = frequencies.get(key, 0) + frequencies_by_tag[tag][word]
    buckets: list[list[int]] = [[] for _ in range(lexicon.BUCKET_COUNT)]
    for (word_hash, tag), frequency in frequencies.items():
        bucket = word_hash % lexicon.BUCKET_COUNT
        buckets[bucket].append(word_hash - bucket + _pack_payload(tag, frequency))
    bucket_starts = itertools.accumulate(map(len, buckets), initial=lexicon.BUCKET_COUNT + 1)
    integers = [*bucket_starts, *itertools.chain.from_iterable(map(sorted, buckets))]
    return struct.pack(f"<{len(integers)}I", *integers)


def _iter_weighted_words(frequencies_by_tag: Mapping[str, Mapping[str, float]]) -> Iterator[tuple[float, str, str]]:
    """Generate (priority, word, language tag) for each word that a lookup can reach."""
    for tag, frequencies in frequencies_by_tag.items():
        language = LANGUAGES[tag]
        language_weight = language.share**_LANGUAGE_SHARE_EXPONENT
        for word, frequency in frequencies.items():
            if language.script != "unspaced" or len(word) <= lexicon.MAX_UNSPACED_WORD_LENGTH:
                yield frequency * language_weight * (_ASCII_WORD_WEIGHT if word.isascii() else 1), word, tag


def _pack_payload(tag: str, frequency: float) -> int:
    cost_steps = round((-math.log(frequency) - lexicon.MIN_COST) / lexicon.COST_STEP)
    clamped_steps = min(max(cost_steps, 0), (1 << lexicon.COST_BITS) - 1)
    return lexicon.LANGUAGE_TAGS.index(tag) << lexicon.COST_BITS | clamped_steps
