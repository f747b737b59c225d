"""Reports on undeclared pages, whose encoding depends on each browser's detector."""

import sys

import pytest

import encodingmatrix as em
from encodingmatrix.cli import main
from tests.shared import load_shared_cases

JAPANESE = "<title>京都の天気</title><p>明日は朝から晴れるでしょう。".encode("shift_jis")
FRENCH = "<title>Le café</title><p>Le café près de la rivière est fermé.".encode("cp1252")


def get_undeclared_finding(data, **context):
    (finding,) = (finding for finding in em.analyze(data, **context).findings if finding.code == "undeclared")
    return finding


def test_undeclared_finding_quotes_text_in_locale_default():
    assert "here windows-1252, where “京都の天気” comes out as “‹ž“s‚Ì“V‹C”" in get_undeclared_finding(JAPANESE).message
    assert "here windows-1251, where “café” comes out as “cafй”" in get_undeclared_finding(FRENCH, locale="ru").message


def test_undeclared_finding_names_other_locale_if_default_matches():
    assert (
        "Set to Russian, it uses windows-1251, where “café” comes out as “cafй”"
        in get_undeclared_finding(FRENCH).message
    )
    assert "Set to English, it uses windows-1252" in get_undeclared_finding(JAPANESE, locale="ja").message


def test_headline_of_undeclared_page_says_whether_result_depends_on_browser():
    for case in load_shared_cases("cases/detectors.jsonl")[::5]:
        report = em.analyze(case["data"], url=case["url"], content_type="text/html")
        if not case["data"].isascii():
            texts = {em.decode_as(case["data"], choice.encoding) for choice in report.browsers}
            assert ("it depends on the browser" in report.headline) == (len(texts) > 1), case["id"]
            assert {"warning", "error"} & {
                finding.severity for finding in report.findings if finding.code == "undeclared"
            }


@pytest.mark.parametrize("has_extra", [True, False])
def test_cli_marks_predicted_browser_choices(tmp_path, capsys, monkeypatch, has_extra):
    if not has_extra:
        monkeypatch.setitem(sys.modules, "chardetng_py", None)
    (tmp_path / "page.html").write_bytes(JAPANESE)
    main([str(tmp_path / "page.html")])
    firefox, chromium, webkit = capsys.readouterr().out.partition("\nbrowsers:")[2].splitlines()[1:4]
    assert firefox.split()[:3] == ["Firefox", "Shift_JIS", "fits"]
    assert ("chardetng" if has_extra else "“witness” extra") in firefox
    assert "Only a prediction" in chromium
    assert webkit.split()[:3] == ["WebKit", "windows-1252", "garbled"]
