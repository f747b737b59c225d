import random
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from encodingmatrix.decoding import ASCII_COMPATIBLE, Encoding, decode_as, group_equivalent_encodings
from encodingmatrix.guessing import guess, language_name, rank, weigh
from encodingmatrix.guessing.languages import LANGUAGES, VISUAL_HEBREW
from encodingmatrix.guessing.ngrams import MODEL_DIRECTORY
from encodingmatrix.limits import InputError
from tests.bench.guessing_cases import try_encode
from tests.guessing.sentences import SENTENCES, mark_known_failure
from tests.shared import load_shared_cases

RUSSIAN, FRENCH, JAPANESE, HEBREW = (SENTENCES[tag][1] for tag in ("ru", "fr", "ja", "he"))
LEGACY = set(ASCII_COMPATIBLE) - {Encoding.UTF_8, Encoding.X_USER_DEFINED}
BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(("name", "max_error_count"), [("pages", 3), ("titles", 10)])
def test_guess_is_accurate_and_calibrated_on_corpus(name, max_error_count):
    results = [(guess(case["data"])[0], case["encoding"]) for case in load_shared_cases(f"corpus/{name}.jsonl")]
    assert sum(expected not in best.encodings for best, expected in results) <= max_error_count
    confident_outcomes = [expected in best.encodings for best, expected in results if best.probability >= 0.95]
    assert len(confident_outcomes) >= 0.9 * len(results)
    assert sum(confident_outcomes) >= 0.99 * len(confident_outcomes)


@pytest.mark.parametrize(
    ("tag", "encoding"),
    [
        (tag, name)
        for tag, (names, _) in SENTENCES.items()
        for name in [*names.split(), "UTF-8", "UTF-16LE", "UTF-16BE"]
    ],
)
def test_guess_detects_each_language_in_its_encodings(request, tag, encoding):
    mark_known_failure(request, (tag, encoding) == ("se", "ISO-8859-10"), "too little Sami text to tell ž from ŧ")
    best = guess(try_encode(f"<p>{SENTENCES[tag][1]}</p>", Encoding(encoding)))[0]
    assert encoding in best.encodings
    assert best.language == tag or (tag, best.language) == ("fo", "is")


def test_sentences_cover_all_model_languages():
    assert {*SENTENCES, VISUAL_HEBREW} == {tag for tag, language in LANGUAGES.items() if language.encodings}


@pytest.mark.parametrize(("text", "encoding"), [
    pytest.param("<td>© 2004 Acme Ltd</td>", "windows-1252", id="copyright"),
    pytest.param("Tickets cost £15 at the door", "windows-1252", id="pound"),
    pytest.param("Bake at 180°C until golden", "windows-1252", id="degree"),
    pytest.param("Only 25 € for members", "ISO-8859-15", id="euro"),
    pytest.param("An interview with José García", "windows-1252", id="foreign-name"),
    pytest.param("A concert of music by Antonín Dvořák", "windows-1250", id="foreign-name-and-its-encoding"),
    pytest.param("Welcome to our shop in 東京", "Shift_JIS", id="one-japanese-word"),
    pytest.param("<td>\xa0</td>", "windows-1252", id="no-break-space"),
    pytest.param("ПОСЛЕДНИЕ НОВОСТИ ГОРОДА", "windows-1251", id="capitals"),
    pytest.param("ПОСЛЕДНИЕ НОВОСТИ ГОРОДА", "KOI8-R", id="capitals-koi8"),
    pytest.param("последние новости города", "KOI8-R", id="no-capitals-koi8"),
    pytest.param("ΤΕΛΕΥΤΑΙΑ ΝΕΑ ΤΗΣ ΠΟΛΗΣ", "windows-1253", id="greek-capitals"),
    pytest.param("ﾒｰﾙｱﾄﾞﾚｽを入力", "Shift_JIS", id="half-width-kana"),
    pytest.param("ﾃﾞｰﾀﾍﾞｰｽ ｱｸｾｽ", "Shift_JIS", id="only-half-width-kana"),
    pytest.param("Rock ’n Roll", "windows-1252", id="elision"),
    pytest.param("Density in kg/m³", "windows-1252", id="unit"),
    pytest.param("As shown by Novak¹ and others", "windows-1252", id="footnote"),
    pytest.param("Decreto nº 3, artigo 5.º", "windows-1252", id="ordinals"),
    pytest.param("Ez ê sibê herim bajêr û pirtûkekê bikirim", "windows-1252", id="kurdish"),
    pytest.param("Şev baş, ez ê sibê li pêşiya şaredariyê bişixulim", "windows-1254", id="kurdish-in-1254"),
    pytest.param("Il paîs al è stât fondât tal Friûl", "windows-1252", id="friulian"),
    pytest.param("שָׁלוֹם לְכָל הַיְלָדִים", "windows-1255", id="vowel-points"),
    pytest.param("大韓民國의 憲法과 法律", "EUC-KR", id="hanja"),
    pytest.param("Această „știre” din țară", "ISO-8859-16", id="comma-below"),
    pytest.param("Բարի գալուստ", "UTF-8", id="unknown-script"),
    pytest.param("Well done 👍", "UTF-8", id="emoji"),
    pytest.param("The cafÃ© isnâ€™t open", "UTF-8", id="stored-mojibake"),
    pytest.param("caf\ufffd \ufffd\ufffd\ufffd\ufffd", "UTF-8", id="encoded-replacement-characters"),
])  # fmt: skip
def test_guess_handles_symbols_case_and_foreign_words(text, encoding):
    assert encoding in guess(try_encode(text, Encoding(encoding)))[0].encodings


@pytest.mark.parametrize(("data", "name"), [
    pytest.param(HEBREW.encode("cp1255"), "windows-1255", id="logical-hebrew"),
    pytest.param(HEBREW[::-1].encode("cp1255"), "ISO-8859-8", id="visual-hebrew"),
    pytest.param("größer".encode("cp1252"), "windows-1252", id="german"),
    pytest.param(RUSSIAN.encode("koi8-r"), "KOI8-R", id="russian"),
    pytest.param("今天天气很好".encode("gbk"), "GBK", id="two-byte-chinese"),
    pytest.param("今天天气很好😀".encode("gb18030"), "gb18030", id="four-byte-chinese"),
])  # fmt: skip
def test_guess_chooses_most_likely_of_equivalent_encodings(data, name):
    best = guess(data)[0]
    assert len(best.encodings) > 1
    assert best.encoding == name


@pytest.mark.parametrize(
    "data", [b"", b"plain", b"<meta charset=koi8-r>", b"\x1b[1mbold\x1b(B", b"padded" + bytes(500)]
)
def test_guess_marks_ascii_as_nothing_to_guess(data):
    (result,) = guess(data, "example.jp")
    assert (result.encoding, result.language, result.probability, result.nothing_to_guess) == ("UTF-8", None, 1, True)


@pytest.mark.parametrize(("tag", "encoding"), [
    ("fr", "UTF-8"), ("ru", "UTF-8"), ("ja", "Shift_JIS"), ("ja", "EUC-JP"), ("ja", "ISO-2022-JP"), ("ko", "EUC-KR"),
    ("zh-Hant", "Big5"), ("el", "windows-1253"), ("th", "windows-874"), ("ru", "UTF-16LE"),
])  # fmt: skip
def test_guess_tolerates_invalid_byte_and_truncation(tag, encoding):
    data = try_encode(SENTENCES[tag][1], Encoding(encoding))
    assert encoding in guess(data + b"\xff " + data[:-2] + data[-2:-1])[0].encodings


def test_guess_tolerates_one_word_in_another_encoding():
    comment = "<!-- достопримечательности -->".encode("cp1251")
    assert guess(comment + FRENCH.encode())[0].encoding == "UTF-8"


def test_guess_does_not_treat_final_legacy_byte_as_truncated_utf_8():
    assert guess(b"xqzjkwvxqzjkwvxqzjkwv\xe9")[0].encoding != "UTF-8"


@pytest.mark.parametrize(("data", "name"), [
    pytest.param(BOM, "UTF-8", id="alone"),
    pytest.param(BOM + b"plain", "UTF-8", id="before-ascii"),
    pytest.param(BOM + b"caf\xe9", "UTF-8", id="outweighs-a-word"),
    pytest.param(BOM + RUSSIAN.encode("cp1251"), "windows-1251", id="does-not-outweigh-a-text"),
    pytest.param(b"\xff\xfe", "UTF-16LE", id="utf-16-alone"),
    pytest.param("\ufeff中".encode("utf-16be"), "UTF-16BE", id="utf-16"),
])  # fmt: skip
def test_guess_weights_bom_above_word_and_below_sentence(data, name):
    best = guess(data)[0]
    assert (best.encoding, best.nothing_to_guess) == (name, False)


@pytest.mark.parametrize("text", ["<p>only ASCII</p>", "Привет", "これは日本語です", "今天天气很好"])
@pytest.mark.parametrize("encoding", ["UTF-16LE", "UTF-16BE"])
def test_guess_detects_utf_16_without_bom(text, encoding):
    assert guess(text.encode(encoding))[0].encoding == encoding


def test_guess_does_not_report_random_bytes_as_unicode():
    assert not guess(random.Random(1).randbytes(5000))[0].encoding.startswith("UTF")


def test_guess_ignores_declarations():
    body = "<p>àêò</p>".encode("cp1252")
    assert guess(b"<meta charset=koi8-r>" + body) == guess(b"<meta charset=latin1>" + body)


def test_guess_returns_discriminating_words_only_for_close_call():
    first, second, *rest = guess("<p>Informaţii despre oraş</p>".encode("iso8859_2"))
    assert 0.5 < first.probability < 0.95
    assert sorted(first.telling_words) == ["Informaţii", "oraş"]
    assert second.telling_words == tuple(word.replace("ţ", "ț").replace("ş", "ș") for word in first.telling_words)
    assert not rest[-1].telling_words
    assert not any(result.telling_words for result in guess(RUSSIAN.encode("cp1251")))


def test_tld_decides_only_close_calls():
    evidence = weigh(b"<p>\xe8</p>")
    assert [rank(evidence, url)[0].language for url in ("it", "https://example.ru/")] == ["it", "ru"]
    assert guess(RUSSIAN.encode("koi8-r"), "example.jp")[0].encoding == "KOI8-R"


def test_guess_finds_single_discriminating_byte_in_long_document():
    filler = " ".join(f"été{number}" for number in range(20_000)).encode("cp1252")
    assert guess(filler + " le cœur ".encode("iso8859_15") + filler)[0].encoding == "ISO-8859-15"


def test_guess_finds_text_after_long_ascii_prefix():
    assert guess(b"<p>text</p>" * 300_000 + JAPANESE.encode("euc-jp"))[0].encoding == "EUC-JP"


def test_guess_samples_beyond_start_of_document():
    body = " ".join(SENTENCES[tag][1] for tag in ("ru", "uk", "bg")).encode("cp1251")
    assert guess(f"<!-- {SENTENCES['nl'][1]} -->".encode() + body * 50)[0].encoding == "windows-1251"


def test_guess_returns_distribution_over_exact_groups_for_random_bytes():
    rng = random.Random(4)
    fragments = [b"\x1b$B", b"\x1b(B", b"\0", b" ", b"\n", b"<p>", b"a", b"1", b"\\", BOM, b"\xff\xfe", "é日".encode()]
    for _ in range(300):
        data = b"".join(rng.choice([*fragments, rng.randbytes(3)]) for _ in range(rng.randrange(30)))
        groups = group_equivalent_encodings(data)
        evidence = weigh(data, groups)
        guesses = rank(evidence)
        assert guesses == guess(data)
        probabilities = [result.probability for result in guesses]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) == pytest.approx(1)
        assert all(result.encoding in result.encodings for result in guesses)
        assert evidence.nothing_to_guess or sorted(result.encodings for result in guesses) == sorted(groups)
        restricted = rank(evidence, among=LEGACY)
        assert {result.encoding for result in restricted} <= LEGACY
        assert sum(result.probability for result in restricted) == pytest.approx(1)


def test_rank_restricts_guesses_to_among():
    data = FRENCH.encode("mac-roman")
    best = rank(weigh(data), among=[Encoding.MACINTOSH, Encoding.BIG5])[0]
    assert decode_as(data, best.encoding) == FRENCH
    assert rank(weigh(data), among=[Encoding.BIG5])[0].encoding == "Big5"


@pytest.mark.parametrize("unit", [b"\xff", b"\xe9 ", b"\x1b$B", random.Random(2).randbytes(4096)], ids=len)
def test_weigh_bounds_memory_and_sample_size(unit):
    data = unit * (2**22 // len(unit))
    groups = group_equivalent_encodings(data[:8192])
    weigh(data[:8192], groups)
    tracemalloc.start()
    evidence = weigh(data, groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(data)
    assert sum(len(word.data) for word in evidence.words) < 6000


def test_guess_rejects_str():
    with pytest.raises(InputError, match="Expected bytes"):
        guess("text")


def test_model_is_small_and_loads_lazily_by_language():
    assert sum(path.stat().st_size for path in Path(MODEL_DIRECTORY).iterdir()) <= 300_000
    program = f"""
import sys
sys.path = {sys.path!r}
sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith(".bin") and print(args[0]))
from encodingmatrix.guessing import guess
guess({RUSSIAN.encode("cp1251")!r})
"""
    opened_paths = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert "ru.bin" in opened_paths
    assert "cs.bin" not in opened_paths


def test_language_name_returns_english_name_or_tag():
    assert [language_name(tag) for tag in ("eo", "zh-Hant", "tlh")] == ["Esperanto", "Traditional Chinese", "tlh"]


@pytest.mark.parametrize(
    "text",
    [
        "Søren Kierkegaard, José Muñoz, Zoë Brontë, Þórður Guðjónsson, François Lefèvre, João Gonçalves, Jürgen Weiß, "
        "Niccolò Foà, Åsa Öberg, Tõnu Põld",
        "x² + y³ = ±5 µm, 3 × 4 ÷ 2 ¬p, 90° · ½ + ¼ = ¾, a¹ b² c³, Ø 12 m² and 3 m³ at 20 °C",
    ],
    ids=["names", "symbols"],
)
def test_guess_keeps_windows_1252_for_multilingual_names_and_symbols(text):
    assert guess(f"<p>{text}</p>".encode("cp1252"))[0].encoding == "windows-1252"
