import pytest
from hypothesis import given, strategies as st

from encodingmatrix.decoding import CHUNK_BYTES, Encoding, decode_as
from encodingmatrix.differential.word_search import WordSearch
from encodingmatrix.markup import TokenIndex


def has_word(data, encoding, word):
    return WordSearch(TokenIndex(data)).contains_word(word, encoding)


def test_search_ignores_case_composition_and_chunk_boundaries():
    assert has_word("Привет".encode("koi8-r"), Encoding.KOI8_R, "ПРИВЕТ")
    assert not has_word("Привет".encode("koi8-r"), Encoding.WINDOWS_1251, "привет")
    assert has_word("Viê\u0323t".encode("cp1258"), Encoding.WINDOWS_1258, "Việt")
    assert has_word(b" " * (CHUNK_BYTES - 2) + b"caf\xe9", Encoding.WINDOWS_1252, "café")


@given(st.binary(min_size=1, max_size=8), st.sampled_from(Encoding))
def test_search_finds_entire_decoded_text(data, encoding):
    assert has_word(data, encoding, decode_as(data, encoding))


@pytest.mark.parametrize("encoding", [Encoding.UTF_8, Encoding.KOI8_R, Encoding.UTF_16LE])
@pytest.mark.parametrize(
    ("source", "word", "expected"),
    [
        ("K&auml;se", "käse", True),
        ("K&#228;se &#x4EAC;", "Käse 京", True),
        ("K&auml;se", "K&auml;se", True),
        ("<img alt='K&auml;se'>", "Käse", True),
        ("хлеб\r\n   и&nbsp;соль", "хлеб и соль", True),
        ("<b title='>'>х</b>ле<!-- a -->б", "хлеб", True),
        ("биб&shy;лиотека", "библиотека", True),
        ("K&amp;auml;se", "Käse", False),
        ("<p>хлеб</p>", "<p>хлеб", True),
        ("l&rsquo;eau", "l'eau", True),
        ("l'eau", "l’eau", True),
        ("Kase", "Käse", False),
        pytest.param(f"&#{'9' * 5000};", "Käse", False, id="very-long-number"),
    ],
)
def test_search_matches_rendered_text_and_markup(source, word, expected, encoding):
    assert has_word(source.encode(encoding), encoding, word) is expected
