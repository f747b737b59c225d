import random
from pathlib import Path

import pytest

from encodingmatrix.guessing import lexicon
from encodingmatrix.guessing.ngrams import compute_word_cost

COMMON_WORDS = [
    ("学习", "zh-Hans"),
    ("學習", "zh-Hant"),
    ("京都", "ja"),
    ("사람", "ko"),
    ("Привет", "ru"),
    ("STRASSE", "de"),
    ("Straße", "de"),
    ("İçin", "tr"),
    ("oraș", "ro"),
    ("oraş", "ro"),
    ("κόσμος", "el"),
    ("ﾃｽﾄ", "ja"),
]


@pytest.mark.parametrize(("word", "tag"), COMMON_WORDS)
def test_lookup_finds_common_word_in_any_case_or_spelling_variant(word, tag):
    assert tag in lexicon.lookup_word(word)


def test_lookup_rarely_finds_random_words():
    rng = random.Random(0)
    words = ["".join(rng.choices("ѧϰæþщğ漢ก", k=8)) for _ in range(20_000)]
    assert sum(bool(lexicon.lookup_word(word)) for word in words) < 10


@pytest.mark.parametrize(("letters", "tag"), [("человек", "ru"), ("学习中文", "zh-Hans"), ("םולש", "he-visual")])
def test_lexical_cost_of_listed_words_is_below_ngram_cost(letters, tag):
    assert lexicon.compute_lexical_cost(letters, tag) < compute_word_cost(letters, tag)


def test_lexical_cost_of_unlisted_word_is_above_ngram_cost():
    assert lexicon.compute_lexical_cost("челофек", "ru") > compute_word_cost("челофек", "ru")


def test_lexicon_file_is_within_size_limit():
    assert Path(lexicon.FILE_PATH).stat().st_size <= 1_500_000
