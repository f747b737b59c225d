"""The search for one string: its early exits, its use of context, and its results."""

import dataclasses
import math
import pickle
import random
import subprocess
import sys

import pytest

import encodingmatrix as em
from encodingmatrix.mojibake import results
from encodingmatrix.mojibake.candidates import replay_chain
from encodingmatrix.mojibake.confidence import SURE_CONFIDENCE
from encodingmatrix.mojibake.context import NO_CONTEXT, SearchContext
from encodingmatrix.mojibake.ranking import Ranking
from encodingmatrix.mojibake.search import find_best_candidate, search_with_result_features, select_best_hypothesis
from encodingmatrix.mojibake.weights import CANDIDATE_WEIGHTS
from tests.guessing.sentences import SENTENCES
from tests.mojibake import generator


def search_exhaustively(text):
    return select_best_hypothesis(text, Ranking(text, NO_CONTEXT, CANDIDATE_WEIGHTS, math.inf).rank_hypotheses("all"))


def generate_inputs(rng, count):
    """Return correct and misdecoded excerpts of the sentences, from one word to all of them."""
    lines = []
    for encodings, sentence in SENTENCES.values():
        words = sentence.split()
        start = rng.randrange(len(words))
        excerpt = " ".join(words[start : start + rng.choice((1, 2, 4, len(words)))])
        lines.append(generator.CorpusLine(excerpt, encodings.split()[0]))
    return rng.sample([case.mojibake for case in generator.generate_cases(lines)], count)


@pytest.mark.parametrize("seed", range(2))
def test_early_exits_and_beam_agree_with_exhaustive_search(seed):
    for text in generate_inputs(random.Random(seed), 120):
        actual, expected = find_best_candidate(text), search_exhaustively(text)
        if expected.confidence > 0.8:
            assert actual.text == expected.text, text
        if expected.confidence < 0.5:
            assert not actual.is_sure, text


@pytest.mark.parametrize("text", ["Ã©", "Poci¹g", "¼³", "plain", "Привет", "K√∂ln", "ãä"])
def test_sure_is_one_threshold_on_confidence(text):
    result = em.ungarble(text)
    assert 0 < result.confidence <= 1
    assert result.sure == (result.confidence >= SURE_CONFIDENCE)


@pytest.mark.parametrize("text", ["¼³", "ãä", "Gða."])
def test_ambiguous_text_has_low_confidence(text):
    assert em.ungarble(text).confidence < 0.9


@pytest.mark.parametrize("text", ["пїЅпїЅ", "\ufffd\ufffd\ufffda", "???? ?????", "íáºá"])
def test_mostly_lost_result_is_not_sure(text):
    result = em.ungarble(text)
    assert not (result.sure and result.lost)


def test_correct_neighbours_lower_change_probability():
    results = (find_best_candidate("ùò", SearchContext(correct_count=count)) for count in (0, 1000))
    odds_alone, odds_among_correct = (result.change_probability / (1 - result.change_probability) for result in results)
    assert odds_among_correct < odds_alone / 100


@pytest.mark.parametrize("scope", ["all", "known"])
def test_known_chain_decides_ambiguous_text(scope):
    chain = find_best_candidate("Óïæßá êáëçìÝñá ößëå ìïõ").chain
    assert replay_chain(chain, "ùò") == "ως"
    assert find_best_candidate("ùò").text != "ως"
    assert find_best_candidate("ùò", SearchContext(chain_counts={chain: 50}), scope).text == "ως"


def test_document_keeps_encoded_words():
    text = "Subject: =?UTF-8?Q?caf=C3=A9?="
    assert find_best_candidate(text, SearchContext(is_document=True)).text == text


def test_alternatives_are_computed_once_on_first_read(monkeypatch):
    calls, find_alternatives = [], results.find_alternatives
    monkeypatch.setattr(results, "find_alternatives", lambda *args: calls.append(args) or find_alternatives(*args))
    result = em.ungarble("Poci¹g")
    assert not calls
    assert result.alternatives == result.alternatives != ()
    assert len(calls) == 1


def test_result_with_unread_alternatives_is_a_plain_frozen_dataclass():
    assert pickle.loads(pickle.dumps(em.ungarble("Poci¹g"))) == em.ungarble("Poci¹g")
    assert dataclasses.asdict(em.ungarble("Poci¹g"))["alternatives"][0].keys() == {"text", "steps"}
    with pytest.raises(dataclasses.FrozenInstanceError):
        em.ungarble("Poci¹g").alternatives = ()


def test_ordinary_mojibake_does_not_import_lexicon():
    script = (
        "import sys, encodingmatrix as em;"
        "assert em.ungarble('Un caf\\xc3\\xa9 au lait').sure;"
        "assert 'encodingmatrix.guessing.lexicon' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", f"import sys; sys.path[:0] = {sys.path!r}; {script}"], check=True)


@pytest.mark.parametrize("text", ["cafÃ©", "â€™", "MÃ¼ller", "Our café opens at 8. Visit our cafÃ© today."])
def test_common_mojibake_is_sure(text):
    result = em.ungarble(text)
    assert (bool(result.steps), result.sure) == (True, True)


@pytest.mark.parametrize("text", ["2/√π", "1/√ω", "(3√μ)", "σ/√n", "x = 4/√Ω", "2∫π", "87.7 Å²"])
def test_formula_that_reverses_to_utf_8_is_unchanged(text):
    assert em.ungarble(text).text == text


@pytest.mark.parametrize(
    ("original", "codecs"),
    [("משתמשים אינם יכולים לשנות הרשאות", ("cp1255", "cp1252")), ("and he’d not be there", ("cp1252", "latin-1"))],
)
def test_inner_layer_is_fixed_although_outer_one_is_no_improvement(original, codecs):
    mojibake = original.encode(codecs[0]).decode(codecs[1]).encode().decode("latin-1")
    assert em.ungarble(mojibake).text == original


@pytest.mark.parametrize("text", ['As â€" another', 'To â€" uniÃ£o'])
def test_dash_of_unknown_type_is_restored_but_not_sure(text):
    result = em.ungarble(text)
    assert (result.text.split()[1] in "–—", result.sure) == (True, False)


@pytest.mark.parametrize("word", ["学习", "状态", "图片"])
def test_legacy_word_that_is_valid_utf_8_is_restored(word):
    data = word.encode("gbk")
    assert len(data.decode()) == 2
    assert em.ungarble(data.decode("latin-1")).text == word


@pytest.mark.parametrize(
    ("original", "codec"), [("Vládny úradník pre sociálny výskum", "cp1250"), ("необыкновенный", "cp1251")]
)
def test_duplicate_shift_jis_codes_are_chosen_for_each_character(original, codec):
    assert em.ungarble(original.encode(codec).decode("cp932")).text == original


@pytest.mark.parametrize("original", ["noć&nbsp;i&nbsp;dan&nbsp;u&nbsp;gradu", "&laquo;&nbsp;thé&nbsp;&raquo;"])
def test_references_that_conceal_no_mojibake_stay(original):
    assert search_exhaustively(original.encode().decode("cp1252")).text == original


def test_three_byte_sequence_without_anomaly_is_fixed_in_correct_text():
    assert em.ungarble("chắc Luá»“ng Bình Quyền").text == "chắc Luồng Bình Quyền"


@pytest.mark.parametrize(
    ("original", "codecs"), [("Судженск", ("koi8-r", "euc_jp")), ("Модула", ("iso8859-5", "euc_jp"))]
)
def test_wrong_winner_of_softmax_is_not_sure(original, codecs):
    text = original.encode(codecs[0]).decode(codecs[1])
    result, _ = search_with_result_features(text, NO_CONTEXT, "all")
    assert result.is_sure
    assert result.text != original
    assert not em.ungarble(text).sure
