"""Findings: each code is produced and documented, with the correct position, severity and suggested fix."""

import ast
import re
from pathlib import Path

import pytest
import requests

import encodingmatrix as em
from encodingmatrix import fixes
from encodingmatrix.rules import RULES
from tests.fixes.scenarios import build_page, encode_text, iter_legacy_sentences

DOCS = Path(__file__).resolve().parents[2] / "docs"
TEXT = "<p>Die Straße für größere Wagen</p>"
RUSSIAN = "<p>Сегодня в городе открылась новая библиотека</p>"
HEBREW = "<p>הילדים הלכו אתמול עם ההורים שלהם</p>"
JAPANESE = "今日は天気が良いので".encode("iso2022_jp")
CDATA = b"<svg><![CDATA[\x83]]><i id=marker>]]></svg>"


def build_utf_8_page(body, label="utf-8"):
    return build_page(body, label).encode()


def build_header_options(label):
    return {"content_type": f"text/html; charset={label}"}


FINDING_CASES = [
    ("wrong-encoding", "error", build_utf_8_page(TEXT, "koi8-r"), {}),
    ("undeclared", "error", build_utf_8_page(TEXT, ""), {}),
    ("undeclared", "warning", build_page(TEXT, "").encode("cp1252"), {}),
    ("undeclared", "note", build_utf_8_page("a", ""), {}),
    ("unsupported-encoding", "error", build_page(TEXT).encode("utf-32"), {}),
    ("utf-16-without-bom", "error", build_page(TEXT).encode("utf-16-be"), {}),
    ("browsers-differ", "warning", f"<meta charset=utf-8 charset=gbk>{TEXT}".encode(), {}),
    ("breaks-from-disk", "warning", build_utf_8_page(TEXT, "koi8-r"), build_header_options("utf-8")),
    (
        "breaks-from-disk",
        "note",
        build_page("<p>12 € pour le cœur", "").encode("iso8859-15"),
        build_header_options("iso-8859-15"),
    ),
    ("breaks-when-served", "warning", build_utf_8_page(TEXT, ""), {"url": "file:///a.html"}),
    ("encoding-uncertain", "note", build_page("<p>Our café opens at eight", "").encode("cp1252"), {}),
    ("unknown-label", "warning", build_utf_8_page(TEXT, "uft-8"), {}),
    ("unknown-label", "note", build_utf_8_page(TEXT, "uft-8"), build_header_options("utf-8")),
    ("malformed-declaration", "warning", build_utf_8_page(TEXT, ""), {"content_type": "text/html; charset =utf-8"}),
    ("misspelt-attribute", "warning", f"<meta charest=utf-8>{TEXT}".encode(), {}),
    ("several-charsets", "warning", build_utf_8_page(TEXT), build_header_options("utf-8; charset=gbk")),
    ("meta-too-late", "warning", f"{TEXT * 40}<meta charset=utf-8>".encode(), {}),
    ("meta-late", "warning", f"<!--{'x' * 2000}--><meta charset=utf-8>{TEXT}".encode(), {}),
    ("meta-in-comment", "warning", f"<!--<meta charset=utf-8>-->{TEXT}".encode(), {}),
    ("meta-in-script", "note", build_utf_8_page("<script>'<meta charset=gbk>'</script>"), {}),
    ("declaration-does-not-apply", "warning", build_utf_8_page(TEXT), {"content_type": "text/plain"}),
    ("repeated-declaration", "note", build_utf_8_page("<meta charset=utf-8>"), {}),
    ("conflicting-declarations", "warning", build_utf_8_page(f"<meta charset=gbk>{TEXT}"), {}),
    ("conflicting-declarations", "note", build_utf_8_page("<meta charset=gbk>"), {}),
    ("label-replaced", "warning", build_utf_8_page(TEXT, "utf-16"), {}),
    ("mixed-encodings", "error", build_utf_8_page(RUSSIAN) + RUSSIAN.encode("cp1251"), {}),
    ("undecodable-bytes", "warning", build_utf_8_page(RUSSIAN) + b"\xff\n", {}),
    ("cut-off", "warning", build_utf_8_page(RUSSIAN) + b"\xd0", {}),
    ("saved-garbling", "error", build_utf_8_page("<p>Our cafÃ© is open"), {}),
    ("garbled-sample", "note", build_utf_8_page("<p>Été</p><script>f('cafÃ©')</script>"), {}),
    ("lost-text", "warning", build_page(TEXT).encode("ascii", "replace"), {}),
    ("lost-text", "warning", build_utf_8_page("<p>Cz??? mieszka?ców posz?a na wystaw? zdj??, któr? otwarto"), {}),
    ("lost-text", "warning", build_utf_8_page("<p>Die Straï¿½e"), {}),
    ("lost-text", "error", build_page(RUSSIAN).encode("ascii", "replace"), {}),
    ("doubled-bom", "warning", b"\xef\xbb\xbf" * 2 + build_utf_8_page(TEXT), {}),
    ("stray-bom", "warning", build_utf_8_page(f"{TEXT}\ufeff{TEXT}"), {}),
    ("stray-bom", "note", build_utf_8_page("<p>a\ufeffb"), {}),
    ("control-reference", "note", build_utf_8_page("It&#x92;s"), {}),
    ("control-character", "note", build_utf_8_page(f"{TEXT}\x81"), {}),
    ("visual-hebrew", "warning", build_utf_8_page(f"<p>{HEBREW[3:-4][::-1]}"), {}),
    ("logical-hebrew", "warning", build_page(HEBREW, "iso-8859-8").encode("cp1255"), {}),
    ("combining-marks", "note", build_page("<p>Thư viê\u0323n", "windows-1258").encode("cp1258"), {}),
    ("structure-differs", "error", CDATA, build_header_options("shift_jis")),
    ("structure-differs", "warning", CDATA, {"url": "file:///a.html", "policy": "locale"}),
    ("structure-differs", "note", CDATA, build_header_options("windows-1252")),
    ("structure-differs", "note", CDATA, {"content_type": "text/plain; charset=shift_jis"}),
    ("structure-differs", "note", build_page(TEXT, "").encode("utf-16"), {}),
    ("structure-differs", "note", b"<p>%s</p>" % "実行".encode("iso2022_jp"), build_header_options("iso-2022-jp")),
    (
        "structure-differs",
        "error",
        b"<p>%s\x1b$B<!--\x1b(B<i id=marker>-->" % JAPANESE,
        build_header_options("iso-2022-jp"),
    ),
    ("disguised-name", "error", b"<i on\x1b(Bclick=marker>", build_header_options("iso-2022-jp")),
    ("disguised-name", "warning", b"<i on\x1b(Bclick=marker>", {}),
    ("script-differs", "error", b'<script>"\x95\\"</script>', build_header_options("shift_jis")),
    (
        "script-differs",
        "error",
        b'<script>"%s"; "\x95\\"</script>' % (b"\x95\\a" * 40),
        build_header_options("shift_jis"),
    ),
    ("script-differs", "error", b'<script>\x1b(J"\\"</script>', build_header_options("iso-2022-jp")),
    ("script-differs", "note", b'<script>"\x95\\\x8e\xa6 \x83`"</script>', build_header_options("shift_jis")),
    ("script-differs", "note", b'<script>"\x95\\"</script>', build_header_options("windows-1252")),
    ("for-scrapers", "note", build_utf_8_page(TEXT), {}),
    ("prescan-misled", "warning", f"<title><meta charset=gbk></title><meta charset=utf-8>{TEXT}".encode(), {}),
    ("xml-declaration-only", "note", f'<?xml version="1.0" encoding="utf-8"?><html>{TEXT}'.encode(), {}),
    ("python-label", "note", build_page("<p>It’s", "iso-8859-1").encode("cp1252"), {}),
    ("forms-change", "note", build_page(f"<form>{TEXT}", "latin1").encode("cp1252"), {}),
    ("linked-files-change", "note", build_page(f"<script src=a></script>{TEXT}", "latin1").encode("cp1252"), {}),
    ("capture", "note", b"HTTP/1.1 200 OK\r\n\r\n" + build_utf_8_page(TEXT), {}),
    (
        "already-decoded",
        "note",
        b'{"log": {"entries": [{"request": {"url": "http://a.example/"}, "response": {"status": 200, "headers": [], '
        b'"content": {"mimeType": "text/html", "text": "<p>a"}}}]}}',
        {},
    ),
]


@pytest.mark.parametrize(
    ("code", "severity", "data", "context"), FINDING_CASES, ids=[f"{row[0]} {row[1]}" for row in FINDING_CASES]
)
def test_finding_has_expected_severity(code, severity, data, context):
    report = em.analyze(data, **context)
    assert severity == next(finding.severity for finding in report.findings if finding.code == code)
    assert report.headline.startswith("Nothing is wrong") == all(
        finding.severity == "note" for finding in report.findings
    )


def read_documented_codes(name):
    return set(re.findall(r"^\| `([a-z0-9-]+)` \|", (DOCS / name).read_text(encoding="utf-8"), re.MULTILINE))


def find_literal_codes(positions):
    """Find the literal codes in fixes/. `positions` maps a constructor name to the index of its code argument."""
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in Path(fixes.__file__).parent.glob("*.py"))
    calls = (node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call))
    named_calls = [(call, getattr(call.func, "id", None)) for call in calls]
    arguments = (call.args[positions[name]] for call, name in named_calls if len(call.args) > positions.get(name, 99))
    return {argument.value for argument in arguments if isinstance(argument, ast.Constant)}


def test_every_rule_code_appears_in_tests():
    tests = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parents[1].rglob("test_*.py"))
    assert [code for code in RULES if f'"{code}"' not in tests] == []


def test_every_change_code_is_documented():
    codes = find_literal_codes({"Change": 0, "Edit": -2}) | {"forms-change", "linked-files-change"}
    assert codes == read_documented_codes("repair.md")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_finding_position_counts_lines_and_characters(line_end, codec):
    text = f"<meta charset={codec.removesuffix('-sig')}>{line_end}{line_end}<p>今天天气很好😀 It&#146;s"
    data = text.encode(codec)
    finding = next(finding for finding in em.analyze(data).findings if finding.code == "control-reference")
    assert (finding.line, finding.column) == (3, 14)
    assert data[finding.span.start : finding.span.end].replace(b"\0", b"") == b"&#146;"


@pytest.mark.parametrize(
    ("label", "suggested_label"),
    [
        ("uft-8", "utf-8"),
        ("utf_8", "utf-8"),
        ("utf-8/", "utf-8"),
        ("ISO-88591-1", "iso-8859-1"),
        ("iso_8859_15", "iso-8859-15"),
        ("win-1251", "windows-1251"),
        ("window-1252", "windows-1252"),
        ("cp-1250", "cp1250"),
        ("cp932", "shift_jis"),
        ("euckr", "euc-kr"),
        ("latin-1", "latin1"),
    ],
)
def test_unknown_label_finding_suggests_nearest_label(label, suggested_label):
    findings = em.analyze(f'<meta charset="{label}">'.encode()).findings
    assert any(f"The nearest real label is “{suggested_label}”." in finding.message for finding in findings)


def test_suggested_header_and_meta_tag_fix_page():
    data = build_page(RUSSIAN, "koi8-r").encode("cp1251")
    tag = em.analyze(data).findings[0].snippets[0].text
    assert em.analyze(tag.encode() + RUSSIAN.encode("cp1251")).headline.startswith("Nothing is wrong")
    snippets = {
        snippet.label: snippet.text for snippet in em.analyze(data, **build_header_options("gbk")).findings[0].snippets
    }
    assert em.sniff(data, content_type=snippets["Header"]).encoding == "windows-1251"
    assert (snippets["Apache"], snippets["nginx"]) == ("AddDefaultCharset windows-1251", "charset windows-1251;")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [pytest.param(text, encoding, id=name) for name, text, encoding in iter_legacy_sentences()][::2],
)
def test_scraper_finding_matches_behaviour_of_requests(text, encoding):
    for data in (
        encode_text(build_page(text, encoding), encoding),
        build_page(text).encode("utf-8-sig"),
        build_page(text).encode("utf-16"),
    ):
        for content_type in ("text/html", f"text/html; charset={em.sniff(data).encoding}"):
            response = requests.Response()
            response._content = data
            response.encoding = requests.utils.get_encoding_from_headers({"content-type": content_type})
            findings = em.analyze(data, content_type=content_type).findings
            scraper_finding = next(finding for finding in findings if finding.code == "for-scrapers")
            assert ("which is right" in scraper_finding.message.partition("Prescan")[0]) == (text in response.text)
            scope = {"response": response, "encodingmatrix": em}
            exec(scraper_finding.snippets[0].text, scope)
            assert text in scope["text"]
            assert scope["text"].startswith("<!DOCTYPE")


def test_message_excludes_control_characters_of_document():
    findings = em.analyze(build_utf_8_page("<p>Our cafÃ©\x1b[2J\u202e is open")).findings
    assert findings[0].code == "saved-garbling"
    assert findings[0].message.isprintable()


def test_repeated_findings_are_capped_and_counted():
    report = em.analyze(build_utf_8_page(RUSSIAN * 30) + b"\xff\n" * 100)
    listed_count = sum(finding.code == "undecodable-bytes" for finding in report.findings)
    assert (listed_count, report.findings_left_out) == (5, 95)
