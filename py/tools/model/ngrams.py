"""Trains a pruned back-off n-gram model from word frequencies, and serializes it."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from encodingmatrix.guessing.ngrams import COST_OFFSET, COST_STEP

from .words import Frequencies

# N-grams with a non-ASCII letter discriminate between encodings. The others only identify the language.
_NON_ASCII_WEIGHT = 6
_MIN_LETTER_PROBABILITY = 1e-6
# The probability that a run of an unspaced script ends after a letter, at punctuation or markup.
_RUN_END_PROBABILITY = 0.12


@dataclass(frozen=True, slots=True)
class NgramModel:
    probabilities: dict[str, float] = field(default_factory=dict)
    backoffs: dict[str, float] = field(default_factory=dict)

    def get_probability(self, ngram: str) -> float:
        if ngram in self.probabilities or len(ngram) == 1:
            return self.probabilities.get(ngram, _MIN_LETTER_PROBABILITY)
        return self.backoffs.get(ngram[:-1], 1) * self.get_probability(ngram[1:])


def train_model(
    words: Frequencies, *, is_spaced: bool, max_bigrams: int, max_trigrams: int, interpolation_weight: float
) -> NgramModel:
    """Train a model on `words`. `interpolation_weight` weights an n-gram's count against its back-off estimate."""
    counts = _count_ngrams(words, is_spaced)
    letters = {ngram: count for ngram, count in counts.items() if len(ngram) == 1}
    total = sum(letters.values())
    model = NgramModel(
        {letter: count / total for letter, count in letters.items() if count / total > _MIN_LETTER_PROBABILITY}
    )
    for width, max_count in ((2, max_bigrams), (3, max_trigrams)):
        estimates = {
            ngram: interpolation_weight * count / counts[ngram[:-1]]
            + (1 - interpolation_weight) * model.get_probability(ngram[1:])
            for ngram, count in counts.items()
            if len(ngram) == width and all(letter in model.probabilities for letter in ngram)
        }
        _add_best_ngrams(model, estimates, counts, max_count)
    return model


def _count_ngrams(words: Frequencies, is_spaced: bool) -> dict[str, float]:
    counts: dict[str, float] = defaultdict(float)
    for word, frequency in words.items():
        text = f" {word} " if is_spaced else word
        for width in (1, 2, 3):
            for start in range(len(text) - width + 1):
                counts[text[start : start + width]] += frequency
    # Each word was padded on both sides, but only one space separates two words.
    counts[" "] = (
        counts[" "] / 2 if is_spaced else _RUN_END_PROBABILITY * sum(len(word) * share for word, share in words.items())
    )
    return dict(counts)


def _add_best_ngrams(model: NgramModel, estimates: dict[str, float], counts: dict[str, float], max_count: int) -> None:
    """Add the `max_count` n-grams that back-off predicts worst, and assign the remaining probability to back-off."""

    def compute_gain(ngram: str) -> float:
        estimate, backoff_estimate = estimates[ngram], model.get_probability(ngram[1:])
        divergence = counts[ngram[:-1]] * (
            estimate * math.log(estimate / backoff_estimate) - estimate + backoff_estimate
        )
        return divergence * (1 if ngram.isascii() else _NON_ASCII_WEIGHT)

    by_history = defaultdict(list)
    for ngram in sorted(sorted(estimates), key=compute_gain, reverse=True)[:max_count]:
        by_history[ngram[:-1]].append(ngram)
    for history, ngrams in by_history.items():
        remaining_mass = 1 - sum(estimates[ngram] for ngram in ngrams)
        remaining_backoff_mass = 1 - sum(model.get_probability(ngram[1:]) for ngram in ngrams)
        model.backoffs[history] = max(remaining_mass, 1e-4) / max(remaining_backoff_mass, 1e-3)
        model.probabilities.update({ngram: estimates[ngram] for ngram in ngrams})


def pack_model(model: NgramModel) -> bytes:
    layout = (
        (model.probabilities, 1),
        (model.probabilities, 2),
        (model.probabilities, 3),
        (model.backoffs, 1),
        (model.backoffs, 2),
    )
    return compress_sections(
        encode_section({key: value for key, value in table.items() if len(key) == width}) for table, width in layout
    )


def encode_section(probabilities: dict[str, float]) -> tuple[str, str]:
    """Return the keys and the quantized costs of `probabilities`. Column-major keys compress much better."""
    keys = sorted(probabilities)
    costs = (max(round(-math.log(probabilities[key]) / COST_STEP), -16) for key in keys)
    return "".join(map("".join, zip(*keys, strict=True))), "".join(chr(cost + COST_OFFSET) for cost in costs)


def compress_sections(sections: Iterable[tuple[str, str]]) -> bytes:
    # Keys and costs have different statistics, so each line gets a separate deflate block and Huffman code.
    compressor = zlib.compressobj(9)
    *lines, last = (line for pair in sections for line in pair)
    blocks = [compressor.compress(f"{line}\n".encode()) + compressor.flush(zlib.Z_BLOCK) for line in lines]
    return b"".join(blocks) + compressor.compress(last.encode()) + compressor.flush()
