"""Train the language model and the lexicon, and write them into py/encodingmatrix/guessing/."""

import math
import statistics
import string
from collections import defaultdict
from pathlib import Path

from encodingmatrix.guessing import lexicon
from encodingmatrix.guessing.languages import LANGUAGES, LATIN_LANGUAGES, UNKNOWN_LANGUAGE, VISUAL_HEBREW
from encodingmatrix.guessing.ngrams import COST_OFFSET, COST_STEP, MODEL_DIRECTORY, normalize_word

from . import byte_costs
from .lexicon import build_lexicon
from .ngrams import NgramModel, compress_sections, encode_section, pack_model, train_model
from .words import Frequencies, compute_word_frequencies, has_large_corpus

_ALPHABET_SIZE = 90
_SMALL_CORPUS_WORDS = 1500
_ASCII_BIGRAM_COUNT = 380
_BIGRAM_COST_STEP = 0.5
_MAX_BIGRAM_STEPS = 12


def build_model_files() -> dict[str, bytes]:
    """Build the content of each model file, by name."""
    models = {}
    pooled: Frequencies = defaultdict(float)
    for tag, language in LANGUAGES.items():
        if tag == VISUAL_HEBREW:
            continue
        words = compute_word_frequencies(tag)
        is_spaced = language.script != "unspaced"
        max_bigrams, max_trigrams = _get_ngram_limits(tag)
        interpolation_weight = 0.97 if has_large_corpus(tag) else 0.7 if len(words) < _SMALL_CORPUS_WORDS else 0.88
        models[tag] = train_model(
            words,
            is_spaced=is_spaced,
            max_bigrams=max_bigrams,
            max_trigrams=max_trigrams,
            interpolation_weight=interpolation_weight,
        )
        if is_spaced and language.encodings:
            for word, frequency in words.items():
                pooled[word] += frequency * language.share * (1 if language.script == "Latin" else 0.2)
    alphabets = [encode_section(_build_alphabet(model, tag)) for tag, model in models.items()]
    files = {tag: pack_model(model) for tag, model in models.items()}
    pooled_model = train_model(pooled, is_spaced=True, max_bigrams=2500, max_trigrams=3000, interpolation_weight=0.95)
    files[UNKNOWN_LANGUAGE] = pack_model(pooled_model)
    files["alphabets"] = compress_sections([(" ".join(models), ""), *alphabets])
    files["pairs"] = compress_sections(
        _select_ascii_bigrams({tag: models[tag] for tag in LATIN_LANGUAGES} | {UNKNOWN_LANGUAGE: pooled_model})
    )
    return files


def _select_ascii_bigrams(models: dict[str, NgramModel]) -> list[tuple[str, str]]:
    """Select the ASCII bigrams that best discriminate between `models`, with costs relative to each one's minimum."""
    letters = " " + string.ascii_lowercase
    costs = {
        a + b: [-math.log(model.get_probability(a + b)) for model in models.values()] for a in letters for b in letters
    }

    def compute_gain(bigram: str) -> float:
        mean = statistics.fmean(costs[bigram])
        models_and_costs = zip(models.values(), costs[bigram], strict=True)
        return sum(
            model.get_probability(bigram[0]) * math.exp(-cost) * abs(cost - mean) for model, cost in models_and_costs
        )

    bigrams = sorted(sorted(costs, key=compute_gain, reverse=True)[:_ASCII_BIGRAM_COUNT])
    # Coarse steps compress better, and are precise enough for the prefilter.
    coarse_steps = (
        min(round((cost - min(costs[bigram])) / _BIGRAM_COST_STEP), _MAX_BIGRAM_STEPS)
        for bigram in bigrams
        for cost in costs[bigram]
    )
    return [
        (
            "".join(bigrams),
            "".join(chr(round(step * _BIGRAM_COST_STEP / COST_STEP) + COST_OFFSET) for step in coarse_steps),
        )
    ]


def _get_ngram_limits(tag: str) -> tuple[int, int]:
    """Get the maximum number of bigrams and of trigrams for the language `tag`."""
    if tag in {"ja", "ko", "zh-Hans", "zh-Hant"}:
        return 700, 0
    if tag == "th":
        return 1200, 500
    return (600, 1400) if has_large_corpus(tag) else (500, 850)


def _build_alphabet(model: NgramModel, tag: str) -> dict[str, float]:
    """Build the probabilities of the most frequent non-ASCII letters in `model`."""
    letters = {
        ngram: probability
        for ngram, probability in model.probabilities.items()
        if len(ngram) == 1 and not ngram.isascii()
    }
    total = sum(letters.values())
    most_frequent = sorted(sorted(letters), key=letters.__getitem__, reverse=True)[:_ALPHABET_SIZE]
    alphabet = {letter: letters[letter] / total for letter in most_frequent if letters[letter] / total > 3e-4}
    # The prefilter does not call normalize_word, so the variant forms of a letter are listed too.
    variants = {
        variant: alphabet[normalize_word(variant, tag)]
        for variant in "șțيىك"
        if normalize_word(variant, tag) in alphabet
    }
    return alphabet | variants | ({"İ": 0.05} if tag == "tr" else {})


def main() -> None:
    files = build_model_files()
    for stale_path in Path(MODEL_DIRECTORY).glob("*.bin"):
        stale_path.unlink()
    for name, content in files.items():
        Path(MODEL_DIRECTORY, f"{name}.bin").write_bytes(content)
    print(f"{len(files)} files, {sum(map(len, files.values())):,} bytes")
    frequencies_by_tag = {tag: compute_word_frequencies(tag) for tag in LANGUAGES if tag != VISUAL_HEBREW}
    print(f"lexicon: {Path(lexicon.FILE_PATH).write_bytes(build_lexicon(frequencies_by_tag)):,} bytes")
    byte_costs.main()


if __name__ == "__main__":
    main()
