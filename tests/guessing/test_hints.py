import pytest

from encodingmatrix.decoding import ASCII_COMPATIBLE
from encodingmatrix.guessing import guess, naturalness, rank, weigh
from encodingmatrix.limits import InputError
from tests.guessing.sentences import SENTENCES


@pytest.mark.parametrize(("text", "codec", "language"), [
    ("表", "euc-jp", "ja"), ("表", "gbk", "zh_CN.GBK"), ("表", "big5", "zh-TW"), ("表", "big5", "zh-Hant-HK"),
    ("표", "euc-kr", "KO"), ("ē", "cp1257", "lv"), ("é", "cp1252", "pt_BR"), ("è", "cp1252", "fur"),
    ("и", "cp1251", "ru"), ("čaj", "cp1250", "sr-Latn"),
])  # fmt: skip
def test_language_hint_decides_short_text(text, codec, language):
    data = f"<p>{text}</p>".encode(codec)
    assert data.decode(guess(data, language=language)[0].encoding.python_name) == f"<p>{text}</p>"


@pytest.mark.parametrize(("text", "encoding"), [(SENTENCES["ru"][1], "KOI8-R"), ("café", "UTF-8"), ("да", "UTF-8")])
@pytest.mark.parametrize("language", ["ja", "zh", "th", "fr", "ku"])
def test_wrong_language_hint_does_not_override_evidence(text, encoding, language):
    assert guess(text.encode(encoding), language=language)[0].encoding == encoding


@pytest.mark.parametrize(
    ("language", "message"), [("jp", "ja"), ("Russian", "ru"), ("xx", "not a language"), (5, "int")]
)
def test_guess_rejects_invalid_language(language, message):
    with pytest.raises(InputError, match=message):
        guess(b"caf\xe9", language=language)


@pytest.mark.parametrize("language", ["{{ lang }}", "", "und"])
def test_rank_and_naturalness_ignore_invalid_language(language):
    evidence = weigh(b"caf\xe9")
    assert rank(evidence, language=language) == rank(evidence)
    assert naturalness("café", language) == naturalness("café")


def test_language_hint_lowers_cost_of_hinted_language():
    assert naturalness("rīts", "lv").cost < naturalness("rīts").cost < naturalness("rīts", "de").cost
    assert naturalness("dîtin", "ku").cost < naturalness("dītin", "ku").cost


def test_among_accepts_labels():
    guesses = guess("привет".encode("koi8-r"), among=iter(["cp1251", " Latin1"]))
    assert [result.encoding for result in guesses] == ["windows-1251", "windows-1252"]


@pytest.mark.parametrize("encoding", [encoding for encoding in ASCII_COMPATIBLE if encoding.python_name])
def test_among_accepts_python_codec_names(encoding):
    assert encoding in guess(b"caf\xe9", among=[encoding.python_name])[0].encodings


@pytest.mark.parametrize("among", [[], "utf-8", ["utf-9"], [None], 3])
def test_guess_rejects_invalid_among(among):
    with pytest.raises(InputError, match=r"among|utf-9"):
        guess(b"caf\xe9", among=among)
