import random

import pytest

from encodingmatrix.decoding import (
    ASCII_COMPATIBLE,
    Encoding,
    count_utf_8_characters,
    group_encodings_approximately,
    group_equivalent_encodings,
)
from encodingmatrix.guessing import Guesser, best_guess, guess
from tests.bench.guessing_cases import try_encode
from tests.guessing.sentences import SENTENCES

FRAGMENTS = [b"\x1b$B", b"\x1b(B", b"\0", b" ", b"<p>", b"a", b"1", b"\xef\xbb\xbf", b"\xff\xfe", "é日".encode()]


def generate_random_documents():
    rng = random.Random(5)
    for _ in range(200):
        yield b"".join(rng.choice([*FRAGMENTS, rng.randbytes(3)]) for _ in range(rng.randrange(12)))


@pytest.mark.parametrize(
    ("tag", "encoding"),
    [(tag, name) for tag, (names, _) in SENTENCES.items() for name in [*names.split(), "UTF-8", "UTF-16LE"]],
)
def test_best_guess_equals_first_of_full_ranking(tag, encoding):
    data = try_encode(f"<p>{SENTENCES[tag][1]}</p>", Encoding(encoding))
    assert best_guess(data).encoding == guess(data)[0].encoding


@pytest.mark.parametrize(("text", "encoding"), [
    pytest.param("ＷＥＬＣＯＭＥ　ＴＯ　ＭＹ　ＰＡＧＥ", "EUC-JP", id="full-width"),
    pytest.param("─" * 30 + " 目录", "GBK", id="drawn-line"),
    pytest.param("ギニアビサウ", "Shift_JIS", id="only-katakana"),
    pytest.param("俄语问候 Здравствуйте, товарищи", "GBK", id="borrowed-cyrillic"),
    pytest.param("РАСПИСАНИЕ ПОЕЗДОВ ДАЛЬНЕГО СЛЕДОВАНИЯ", "KOI8-R", id="capitals"),
    pytest.param("Оглавление " + "═" * 40, "IBM866", id="single-byte-line"),
])  # fmt: skip
def test_prefilter_keeps_encoding_of_rare_characters(text, encoding):
    data = try_encode(f"<p>{text}</p>", Encoding(encoding))
    assert encoding in best_guess(data).encodings
    assert encoding in guess(data)[0].encodings


def test_best_guess_scores_short_legacy_text_that_is_valid_utf_8():
    assert best_guess("学校".encode("gbk")).encoding == "GBK"
    assert count_utf_8_characters("学校".encode("gbk")) == 2


@pytest.mark.parametrize(("text", "name"), [("Nom et prénom", "windows-1252"), ("Egy új kérdés", "ISO-8859-2")])
def test_best_guess_chooses_among_equivalent_encodings_by_language(text, name):
    assert best_guess(text.encode(name)).encoding == name


def test_best_guess_prefers_bom_over_one_legacy_word():
    assert best_guess(b"\xef\xbb\xbfcaf\xe9").encoding == "UTF-8"


def test_best_guess_returns_encoding_in_among_for_random_bytes():
    rng = random.Random(6)
    for data in generate_random_documents():
        among = rng.sample(ASCII_COMPATIBLE, rng.randrange(1, 4))
        best = best_guess(data, "example.jp", among)
        assert best.encoding in among
        assert 0 < best.probability <= 1
        assert best_guess(data).encoding in best_guess(data).encodings


def test_approximate_groups_are_subsets_of_exact_groups():
    for data in generate_random_documents():
        approximate_groups, exact_groups = group_encodings_approximately(data), group_equivalent_encodings(data)
        assert sorted(encoding for group in approximate_groups for encoding in group) == sorted(Encoding)
        assert all(any(set(group) <= set(exact_group) for exact_group in exact_groups) for group in approximate_groups)


@pytest.mark.parametrize("padding", range(4))
def test_count_utf_8_characters_validates_across_chunk_boundaries(padding):
    text = "a" * padding + "😀日é" * 9000
    assert count_utf_8_characters(text.encode()) == len(text)
    assert count_utf_8_characters(text.encode()[:-1]) is None


@pytest.mark.parametrize("codec", ["utf-8", "cp1252", "cp1251", "cp932", "iso8859_2"])
@pytest.mark.parametrize("text", ["Grüße aus München", "Читальный зал", "京都の小さな宿", "Łódź"])
def test_guesser_cache_does_not_change_results(text, codec):
    data = text.encode(codec, "ignore")
    guesser = Guesser(data)
    for url in (None, "example.ru", None):
        assert (guesser.guess_best(url), guesser.guess_all(url)) == (best_guess(data, url), guess(data, url))
