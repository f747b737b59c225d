import pytest

from encodingmatrix.decoding import Encoding, decode_as
from encodingmatrix.guessing import is_visual_hebrew, naturalness
from tests.bench.guessing_cases import try_encode
from tests.guessing.sentences import SENTENCES, mark_known_failure

HEBREW = SENTENCES["he"][1]
WRONG_ENCODINGS = ("windows-1252", "windows-1251", "KOI8-R", "GBK", "Shift_JIS", "UTF-8", "UTF-16LE")


@pytest.mark.parametrize("repeat_count", [1, 300])
@pytest.mark.parametrize("tag", SENTENCES)
def test_naturalness_prefers_text_to_its_misdecodings(tag, repeat_count):
    names, sentence = SENTENCES[tag]
    for encoding in map(Encoding, (names.split()[0], "UTF-8")):
        data = try_encode(f"{sentence}\n", encoding) * repeat_count
        text = decode_as(data, encoding)
        misdecodings = {decode_as(data, Encoding(name)) for name in WRONG_ENCODINGS} - {text}
        assert naturalness(text).cost < min(naturalness(misdecoding).cost for misdecoding in misdecodings)


@pytest.mark.parametrize("tag", SENTENCES)
def test_naturalness_detects_language(request, tag):
    mark_known_failure(request, tag == "fo", "too little Faroese text to tell it from Icelandic")
    assert naturalness(SENTENCES[tag][1]).language == tag


@pytest.mark.parametrize("text", ["", "plain words", "plain " * 5000, "Բարի գալուստ"], ids=len)
def test_naturalness_has_no_language_for_ascii_or_unknown_script(text):
    assert naturalness(text).language is None


def test_naturalness_penalizes_lone_surrogate_without_raising():
    assert naturalness("caf\udce9").cost > naturalness("café").cost


@pytest.mark.parametrize(("text", "expected"), [
    pytest.param(HEBREW, False, id="logical"),
    pytest.param(HEBREW[::-1], True, id="visual"),
    pytest.param("שלום עולם"[::-1], True, id="two-visual-words"),
    pytest.param("<p>text</p>" * 1000 + HEBREW[::-1], True, id="late"),
    pytest.param("שָׁלוֹם לְכָל הַיְלָדִים", False, id="vowel-points"),
    pytest.param("אבא", False, id="palindrome"),
    pytest.param("no Hebrew", False, id="none"),
])  # fmt: skip
def test_is_visual_hebrew_detects_reversed_words(text, expected):
    assert is_visual_hebrew(text) is expected
