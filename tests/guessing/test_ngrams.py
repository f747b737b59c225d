import pytest

from encodingmatrix.guessing import ngrams
from tests.guessing.sentences import SENTENCES


@pytest.mark.parametrize("tag", ["de", "ru", "he-visual", "th", "ja", "und"])
def test_word_cost_is_equal_for_lazy_and_fully_unpacked_table(tag):
    words = [text.split()[0][:12] for _, text in SENTENCES.values()]
    # The long first word forces the whole table to be unpacked.
    expected_costs = [ngrams.compute_word_cost(word, tag) for word in ["unpacks it all" * 9, *words]][1:]
    for word, expected_cost in zip(words, expected_costs, strict=True):
        ngrams._get_table.cache_clear()
        assert ngrams.compute_word_cost(word, tag) == expected_cost
