import pytest

from encodingmatrix.decoding import Encoding
from encodingmatrix.decoding.codec import Codec
from encodingmatrix.decoding.differing_words import iter_differing_words, pick_differing_words

LATIN_2 = Codec(Encoding.ISO_8859_2)
WESTERN = Codec(Encoding.WINDOWS_1252)


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        pytest.param("plain café", [], id="no-difference"),
        pytest.param("café tűz és kő", ["tűz", "kő"], id="document-order"),
        pytest.param("café " * 5000 + "kő", ["kő"], id="after-many-equal-words"),
        pytest.param("Négyszögkeresztmetszetű", ["resztmetszetű"], id="late-in-long-word"),
    ],
)
def test_iter_differing_words_yields_words_that_decode_differently(text, expected_words):
    data = text.encode("iso8859_2")
    assert [LATIN_2.decode(data[start:end]) for start, end in iter_differing_words(data, LATIN_2, WESTERN)] == (
        expected_words
    )


def test_pick_differing_words_ranks_by_distinct_decodings():
    # Each letter stands for the word's text in one encoding.
    assert pick_differing_words(["aaa", "aab", "abc", "abb"], list, 5) == ["abc", "aab", "abb"]


def test_pick_differing_words_stops_once_all_encodings_are_distinguished():
    words = iter(["aab", "abc", "xyz"])
    assert (pick_differing_words(words, list), list(words)) == (["abc"], ["xyz"])
