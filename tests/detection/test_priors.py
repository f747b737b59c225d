"""How declarations, hints and the language model are weighed against each other."""

import pytest

import encodingmatrix as em
from encodingmatrix.analysis import Analysis
from encodingmatrix.decoding import decode_as
from encodingmatrix.detection import DetectionHints
from tests.fixes.scenarios import build_page
from tests.shared import get_case_id, load_cases


def detect_encoding_name(data, **hints):
    return Analysis(em.Document("file", data), hints=DetectionHints(**hints)).actual_encoding


def test_sentence_overrides_declaration():
    text = "Pociąg do Krakowa odjeżdża później, więc zdążymy jeszcze zjeść śniadanie"
    repaired = em.repair(build_page(text, "latin1").encode("cp1250"))
    assert (repaired.data.decode(), repaired.sure) == (build_page(text), True)


def test_single_word_makes_encoding_only_suspected():
    data = build_page("<p>Használat alapján (emelkedő)", "latin1").encode("iso8859-2")
    report = em.analyze(data)
    assert (report.actual, report.findings[0].code) == ("windows-1252", "suspected-encoding")
    assert (report.findings[0].severity, data[slice(*report.findings[0].span)]) == ("warning", b"emelked\xf5")
    assert "“emelkedõ” would be “emelkedő”" in report.findings[0].message
    assert ("emelkedõ" in em.repair(data).data.decode(), em.repair(data).sure) == (True, False)
    assert "emelkedő" in em.repair(data, suspected=True).data.decode()


def test_lang_attribute_influences_detection():
    body = "<p>Moč in ključ".encode("cp1250")
    assert detect_encoding_name(b"<html><meta charset=latin1>" + body) == "windows-1252"
    assert detect_encoding_name(b'<HTML class=a LANG="sl-SI"><meta charset=latin1>' + body) in (
        "windows-1250",
        "ISO-8859-2",
    )


def test_hints_resolve_ambiguous_text():
    script = b'var name = "N\xe8ma";'
    assert detect_encoding_name(script) == "windows-1252"
    assert decode_as(b"\xe8", detect_encoding_name(script, language="cs")) == "č"
    assert detect_encoding_name(script, loader_encodings=("windows-1257",)) == "windows-1257"
    assert detect_encoding_name(script, site_encoding="ISO-8859-2") == "ISO-8859-2"


def test_content_overrides_hints():
    script = 'alert("Сегодня в городе открылась новая библиотека")'.encode("koi8-r")
    assert (
        detect_encoding_name(script, loader_encodings=("windows-1251",), site_encoding="windows-1251", language="pl")
        == "KOI8-R"
    )


@pytest.mark.parametrize(
    ("text", "codec", "expected_name"),
    [
        ("Straße;Ort\r\nMühlenweg;Köln\r\nGärtnerstraße;Lübeck\r\n", "cp437", "IBM437"),
        ("Descrição;Preço\r\nPão de forma;2\r\nLimões;3\r\nAçúcar;1\r\n", "cp850", "IBM850"),
        ("Příští týden začíná škola, děti se těší\r\n", "cp852", "IBM852"),
        ("╔══════════╗\r\n║ Read me  ║\r\n╚══════════╝\r\n", "cp437", "IBM437"),
    ],
)
def test_dos_code_pages_are_candidates(text, codec, expected_name):
    repaired = em.repair(text.encode(codec))
    assert (repaired.data.decode().removeprefix("\ufeff"), repaired.encoding) == (text, expected_name)


def test_dos_code_page_needs_strong_evidence_in_web_page():
    word, sentence = "Köln", "Die Datei für das Büro wurde geändert. Größe und Prüfung können später geändert werden."
    assert word in em.text(word.encode("cp437"))
    assert word not in em.text(build_page(word, "").encode("cp437"))
    assert em.repair(build_page(sentence, "").encode("cp437")).encoding == "IBM437"


@pytest.mark.parametrize("case", load_cases("correct"), ids=get_case_id)
def test_unusual_correct_page_keeps_its_encoding(case):
    analysis = Analysis(em.Document(case["id"], case["data"]))
    assert analysis.transcoded.data.decode() == decode_as(case["data"], case["encoding"])
    assert not analysis.detection.suspected
