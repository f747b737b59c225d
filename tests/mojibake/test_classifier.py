"""The classifier of whether a short text is mojibake."""

import pytest

from encodingmatrix.mojibake.classifier import compute_mojibake_log_odds
from tests.guessing.sentences import SENTENCES


@pytest.mark.parametrize(
    ("text", "source_codec", "wrong_codec"),
    [
        ("Příliš žluťoučký kůň", "cp1250", "latin-1"),
        ("Çalışma saatleri değişti", "cp1254", "cp1252"),
        ("Новости науки и техники", "koi8-r", "cp1251"),
        ("חדשות המדע והטכנולוגיה", "cp1255", "cp1251"),
        ("과학 기술 소식을 전합니다", "euc-kr", "gbk"),
        ("Grüße aus Köln", "utf-8", "mac-roman"),
    ],
)
def test_log_odds_separate_text_from_its_mojibake(text, source_codec, wrong_codec):
    mojibake = text.encode(source_codec).decode(wrong_codec)
    assert compute_mojibake_log_odds(text) < 0 < compute_mojibake_log_odds(mojibake)


@pytest.mark.parametrize("tag", ["fr", "ru", "ja", "el"])
def test_correct_text_cannot_hide_misdecoded_word(tag):
    assert compute_mojibake_log_odds(f"{SENTENCES[tag][1] * 5} cafÃ©") > 0


def test_ascii_words_do_not_change_log_odds():
    assert compute_mojibake_log_odds("un café noir") == compute_mojibake_log_odds("see <b>McKay</b> 12: un café noir")
