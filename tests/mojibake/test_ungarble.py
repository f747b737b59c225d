"""`em.ungarble`: mojibake in strings."""

# ruff: noqa: E501

import random
import unicodedata

import pytest

import encodingmatrix as em
from tests.bench.mojibake import load_titles
from tests.guessing.sentences import SENTENCES
from tests.mojibake import generator
from tests.shared import load_cases

UTF_8_AS_WESTERN = "UTF-8 was read as windows-1252"
MOJIBAKE_CASES = [
    ("â€™", "’", UTF_8_AS_WESTERN),
    ('"MÃ¼ller"', '"Müller"', UTF_8_AS_WESTERN),
    ("浣犲ソ", "你好", "UTF-8 was read as GBK"),
    ("‹ž“s", "京都", "Shift_JIS was read as windows-1252"),
    ("Fant谩stica", "Fantástica", "UTF-8 was read as GBK"),
    ("It鈥檚", "It’s", "UTF-8 was read as GBK"),
    ("K√∂ln", "Köln", "UTF-8 was read as macintosh"),
    ("Ïðèâåò", "Привет", "windows-1251 was read as windows-1252"),
    ("K„se und Br”tchen", "Käse und Brötchen", "IBM437 was read as windows-1252"),
    ("n伹ero de p疊ina", "número de página", "windows-1252 was read as Shift_JIS"),
    ("Au cafÃ© près de la gare", "Au café près de la gare", f"{UTF_8_AS_WESTERN} in part of the text"),
    ("A IRMÃ DELE tem informaÃ§Ã£o", "A IRMÃ DELE tem informação", f"{UTF_8_AS_WESTERN} in part of the text"),
    ("标题：浣犲ソ涓栫晫", "标题：你好世界", "UTF-8 was read as GBK in part of the text"),
    ("Автор: Àëåêñàíäð Ïóøêèí", "Автор: Александр Пушкин", "windows-1251 was read as windows-1252 in part of the text"),
    ("Itâ\x80\x99s", "It’s", "UTF-8 was read as ISO-8859-1"),
    ("\x93Yes\x94", "“Yes”", "windows-1252 was read as ISO-8859-1"),
    ("Hi í\xa0½í¸€", "Hi 😀", UTF_8_AS_WESTERN),
    ("Hi &#xD83D;&#xDE00;", "Hi 😀", "Characters past U+FFFF were written as two UTF-16 surrogates"),
    ("cafÃƒÂ©", "café", f"{UTF_8_AS_WESTERN}; {UTF_8_AS_WESTERN}"),
    ("Ð\xa0ÑŸÐ¡Ð‚Ð\xa0Ñ‘Ð\xa0Ð†Ð\xa0ÂµÐ¡â€š", "Привет", f"UTF-8 was read as windows-1251; {UTF_8_AS_WESTERN}"),
    ("Ã\x8fÃ°Ã¨Ã¢Ã¥Ã²", "Привет", f"windows-1251 was read as windows-1252; {UTF_8_AS_WESTERN}"),
    ("caf&Atilde;&copy;", "café", f"{UTF_8_AS_WESTERN}; Characters were written as references"),
    ("a\\u00c3\\u00a7\\u00c3\\u00a3o", "ação", f"{UTF_8_AS_WESTERN}; Characters were written as \\u escapes"),
    ("mise Ã  jour", "mise à jour", f"{UTF_8_AS_WESTERN}; No-break spaces were turned into spaces"),
    ("mise Ã jour", "mise à jour", f"{UTF_8_AS_WESTERN}; No-break spaces were merged with the spaces after them"),
    ('9â€"5', "9–5", f"{UTF_8_AS_WESTERN}; Curly quotes were straightened"),
    ("informaã§ã£o", "informação", f"{UTF_8_AS_WESTERN}; The text was put into lower case"),
    ("Itâ€TMs", "It’s", f"{UTF_8_AS_WESTERN}; The text was normalised to NFKC"),
    (unicodedata.normalize("NFD", "BÃ¼cher"), "Bücher", f"{UTF_8_AS_WESTERN}; The text was normalised to NFD"),
    ("SofÃa RÃos", "Sofía Ríos", f"{UTF_8_AS_WESTERN}; Soft hyphens or control characters were dropped"),
    ("â€œgoodâ€ news", "“good” news", f"{UTF_8_AS_WESTERN}; Soft hyphens or control characters were dropped"),
    ("rA©sumA© dA©taillA©", "résumé détaillé", f"{UTF_8_AS_WESTERN}; Accents were stripped"),
    ("ï»¿order_id", "order_id", f"A byte order mark was kept as text; {UTF_8_AS_WESTERN}"),
    ("Καλημέρα κόσμε".encode("cp737").decode("cp437"), "Καλημέρα κόσμε", "IBM737 was read as IBM437"),
    ("Toplantı Kararları".encode("cp857").decode("cp437"), "Toplantı Kararları", "IBM857 was read as IBM437"),
    (b"Disk is almost full.".decode("utf-16-le"), "Disk is almost full.", "UTF-8 was read as UTF-16LE"),
    (b"Disk is almost full.".decode("utf-16-be"), "Disk is almost full.", "UTF-8 was read as UTF-16BE"),
    ("Добрый день".encode("utf-16-be").decode("utf-16-le"), "Добрый день", "UTF-16 was read with its bytes swapped"),
    ("Re: $B$3$s$K$A$O(B", "Re: こんにちは", "ISO-2022-JP was read as ASCII"),
    ("caf\udcc3\udca9.txt", "café.txt", "UTF-8 was read as ASCII with surrogate escapes"),
    ("M\udcfcller", "Müller", "windows-1252 was read as ASCII with surrogate escapes"),
    ("Re: =?utf-8?Q?caf=C3?= =?utf-8?Q?=A9_noir?=!", "Re: café noir!", "The text was written as MIME encoded words"),
    ("=?iso-8859-1?Q?caf=C3=A9?=", "café", f"{UTF_8_AS_WESTERN}; The text was written as MIME encoded words"),
]  # fmt: skip
CORRECT_TEXTS = [
    "", "plain", "é", "½", "Ні", "学习", "20m²", "Kowalski¹", "/[áàâã]/", "2×½", "NESTLÉ™", "A IRMÃ DELE", "„Spaß“", "ㅎㅎㅎ",
    "caf&eacute;&nbsp;&raquo;", "C:\\u00e9", "¸,ø¤º°`°º¤ø,¸", "├── src",
    "┌──┬──┐", "Dîrok û wêje", "L'è bièl", "\ud800", "\0", "2/√π", 'Ø½"', "Tom猫", "Α΄ Β΄", "Рiк", "\ufeffid",
    "=?unknown?Q?a?=", "=?utf-8?Q?a=0D=0ABcc:?=", "=?utf-8?B?/w==?=", "=?utf-8?B?a?=", "echo $BASE(B)",
]  # fmt: skip
LOSSY_CASES = [
    ("灏忛晣鐨勬棭甯?", "小镇的早\ufffd"),
    ("今天天气很好".encode("gbk")[:-1].decode("latin-1"), "今天天气很\ufffd"),
    ("오늘 날씨가 좋다".encode()[:-2].decode("latin-1"), "오늘 날씨가 좋\ufffd"),
    ("Itâ??s", "It\ufffds"),
    ("пїЅпїЅ", "\ufffd\ufffd"),
    ("占쏙옙", "\ufffd\ufffd"),
    ("M?ller", "M?ller"),
    ("???? ?????", "???? ?????"),
]


@pytest.mark.parametrize(("mojibake", "expected", "steps"), MOJIBAKE_CASES)
def test_ungarble_fixes_mojibake_and_lists_steps_in_order(mojibake, expected, steps):
    result = em.ungarble(mojibake)
    assert (result.text, "; ".join(result.steps), result.lost) == (expected, steps, False)
    assert em.ungarble(expected).text == expected


@pytest.mark.parametrize("text", CORRECT_TEXTS, ids=ascii)
def test_ungarble_keeps_correct_text(text):
    result = em.ungarble(text)
    assert (result.text, result.steps, result.lost) == (text, (), False)


@pytest.mark.parametrize("language", SENTENCES)
def test_ungarble_keeps_sentence_in_each_language(language):
    assert em.ungarble(SENTENCES[language][1]).steps == ()


@pytest.mark.parametrize(("mojibake", "expected"), LOSSY_CASES)
def test_ungarble_does_not_invent_lost_characters(mojibake, expected):
    result = em.ungarble(mojibake)
    assert (result.text, result.lost) == (expected, True)


def test_ungarble_is_sure_of_utf_8_word_and_lists_alternatives_to_latin_letter_swap():
    assert em.ungarble("Ã©").sure
    result = em.ungarble("Poci¹g")
    assert result.text == "Pociąg"
    assert "Pocišg" in [alternative.text for alternative in result.alternatives]


def test_language_hint_decides_between_close_candidates():
    assert [em.ungarble("ãä", language).text for language in ("ar", "he")] == ["من", "דה"]


@pytest.mark.parametrize("arguments", [(b"bytes",), (None,), (float("nan"),), ("é", 3), ("é", "Polish")])
def test_ungarble_rejects_invalid_arguments(arguments):
    with pytest.raises(em.InputError):
        em.ungarble(*arguments)


@pytest.mark.parametrize(
    ("source_codec", "wrong_codec"), [("utf-8", "latin-1"), ("cp1251", "latin-1"), ("cp1251", "koi8-r")]
)
@pytest.mark.parametrize("separator", [" ", "\r\n"])
def test_ungarble_fixes_all_of_long_text(source_codec, wrong_codec, separator):
    expected = separator.join(f"{number}. Районная библиотека открыта, и вход свободный." for number in range(200))
    result = em.ungarble(expected.encode(source_codec).decode(wrong_codec))
    assert (result.text, len(result.steps), result.sure) == (expected, 1, True)


def test_ungarble_finds_one_word_in_long_text():
    text = "La fenêtre est fermée à clé.\n" * 3000
    assert em.ungarble(f"{text}Un cafÃ© très fort\n{text}").text == f"{text}Un café très fort\n{text}"


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(["La fenêtre est fermée à clé.", "Un cafÃ© trÃ¨s fort"], id="partial"),
        pytest.param(["Ñåãîäíÿ õîðîøàÿ ïîãîäà â ãîðîäå", "РЎРµРіРѕРґРЅСЏ РёРґС‘С‚ РґРѕР¶РґСЊ"], id="two misdecodings"),
        pytest.param(["Die BÃ¼cherei Ã¶ffnet spÃ¤ter", "Un cafÃƒÂ© trÃƒÂ¨s fort"], id="two passes"),
    ],
)
def test_long_string_and_text_document_get_same_fixes(lines):
    text = "\n".join(lines * 30)
    fixed_text = em.ungarble(text).text
    assert fixed_text != text
    assert fixed_text == em.repair(text.encode(), "text/plain; charset=utf-8").data.decode()


def test_ungarble_passes_nine_in_ten_shared_text_cases():
    cases = [case for case in load_cases("text") if case["call"] == "ungarble"]
    failed_ids = [case["id"] for case in cases if em.ungarble(case["data"].decode()).text != case["expected_text"]]
    assert len(failed_ids) <= len(cases) // 10, failed_ids


def test_ungarble_lists_steps_exactly_when_text_changes():
    rng, fragments = random.Random(0), [mojibake for mojibake, *_ in MOJIBAKE_CASES + LOSSY_CASES] + CORRECT_TEXTS
    for _ in range(100):
        text = "".join(fragment[rng.randrange(2) :] for fragment in rng.sample(fragments, 3))
        result = em.ungarble(text)
        assert bool(result.steps) == (result.text != text)


@pytest.mark.slow
def test_ungarble_meets_accuracy_threshold_on_corpus_titles():
    for family, score in generator.score_fixer(lambda text: em.ungarble(text).text, load_titles()[::7]).items():
        is_exact = family == "correct" or (family.startswith("UTF-8") and "," not in family)
        # One of its 60-odd titles is ambiguous: "§" read as EUC-KR is a Korean word.
        min_exact = 0.98 if family == "UTF-8 as CJK" else 0.99 if is_exact else 0.9
        assert score.exact >= min_exact, family


def generate_random_latin_1(length, first_code_point):
    rng = random.Random(length)
    return "".join(chr(rng.randrange(first_code_point, 256)) for _ in range(length))


@pytest.mark.parametrize(("length", "first_code_point"), [(400, 160), (5000, 0), (5000, 32), (5000, 160), (100_000, 0)])
def test_ungarble_keeps_random_latin_1(length, first_code_point):
    text = generate_random_latin_1(length, first_code_point)
    assert em.ungarble(text).text == text


def test_ungarble_fixes_line_before_random_latin_1():
    noise = generate_random_latin_1(5000, 32)
    assert em.ungarble(f"Visit our cafÃ© today.\n{noise}").text == f"Visit our café today.\n{noise}"
