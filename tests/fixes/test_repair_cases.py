"""Repair and findings on tests/data/repair.jsonl, structure.jsonl and the corpus pages."""

import html

import pytest

import encodingmatrix as em
from tests.fixes.scenarios import iter_corpus_pages, strip_declarations
from tests.shared import get_case_id, load_cases

# By case ID: the code of the finding that the case demonstrates, and a fragment of its message.
EXPECTED_FINDINGS = {
    "clean-ascii-only": ("undeclared", "pure ASCII"),
    "clean-page-about-mojibake": ("suspected-garbling", "may stand for “é”"),
    "meta-only-utf8": ("for-scrapers", "assumes ISO-8859-1, which garbles"),
    "header-latin1-meta-utf8": ("wrong-encoding", "Change the server's charset"),
    "header-right-meta-wrong": ("breaks-from-disk", "only because of its header"),
    "bom-beats-header": ("conflicting-declarations", "ignore the header"),
    "meta-utf8-bytes-1252": ("wrong-encoding", "Convert the file"),
    "saved-utf8-stale-meta": ("wrong-encoding", "Change only the meta tag"),
    "meta-after-1024-in-head": ("meta-late", "still honour"),
    "meta-after-1024-in-body": ("meta-too-late", "top of the head"),
    "meta-in-comment": ("meta-in-comment", "does not count"),
    "meta-in-script-string": ("prescan-misled", "end up on UTF-8"),
    "xml-declaration-only": ("xml-declaration-only", "miss it"),
    "meta-value-attribute": ("misspelt-attribute", "“value”"),
    "meta-httpequiv-typo-gbk": ("misspelt-attribute", "misspelt as “httpequiv"),
    "label-utf8mb4": ("unknown-label", "database"),
    "label-iso-underscores": ("unknown-label", "“iso-8859-1”"),
    "label-ansi": ("undeclared", "windows-1250 (the text reads as Polish)"),
    "label-unicode-meta": ("label-replaced", "means UTF-16LE"),
    "label-curly-quotes": ("unknown-label", "curly quotes"),
    "label-header-typo": ("unknown-label", "the meta tag decides"),
    "label-header-single-quoted": ("unknown-label", "single ones"),
    "label-header-duplicate": ("several-charsets", "takes the last"),
    "label-x-sjis": ("python-label", "Python does not know"),
    "gb2312-label-gbk-chars": ("python-label", "as GBK"),
    "sjis-nec-ibm-wave": ("python-label", "cp932"),
    "eucjp-nec-circled": ("python-label", "①"),
    "ksc5601-uhc": ("python-label", "cp949"),
    "iso2-label-1250-bytes": ("wrong-encoding", "No decoder reports an error"),
    "undeclared-utf8-http": ("breaks-when-served", "from disk"),
    "undeclared-1251-com": ("undeclared", "reads as Russian"),
    "undeclared-koi8-ru": ("undeclared", "The default for .ru, windows-1251"),
    "undeclared-mac-cyrillic": ("encoding-uncertain", "the capitals"),
    "undeclared-one-apostrophe": ("encoding-uncertain", "only 1 byte"),
    "utf8-stray-1252": ("mixed-encodings", "2 bytes in windows-1252"),
    "mixed-include-1251": ("mixed-encodings", "windows-1251"),
    "double-utf8-partial": ("saved-garbling", "the rest is correct"),
    "baked-1251-as-1252": ("saved-garbling", "windows-1251 was read as windows-1252"),
    "baked-fffd": ("lost-text", "U+FFFD"),
    "baked-question-marks": ("lost-text", "question marks"),
    "bom-in-middle": ("stray-bom", "included file"),
    "truncated-last-char": ("cut-off", "incomplete"),
    "c1-references": ("control-reference", "XML parsers"),
    "utf16le-bom-stale-meta": ("conflicting-declarations", "the byte order mark overrides"),
    "utf16le-no-bom": ("utf-16-without-bom", "prescan"),
    "utf16-of-cp437-misread": ("saved-garbling", "Windows shell"),
    "visual-hebrew": ("visual-hebrew", "backwards"),
    "vietnamese-1258": ("combining-marks", "normalised"),
    "cp437-box-art": ("unsupported-encoding", "DOS code page"),
    "utf32le-bom": ("unsupported-encoding", "mistake"),
    "utf7": ("unsupported-encoding", "server-side"),
    "iso2022kr-replacement": ("unsupported-encoding", "one replacement character"),
    "iso2022jp-escape-unlabelled": ("structure-differs", "closing quote"),
    "iso2022jp-escape-labelled": ("structure-differs", "closing quote"),
    "sjis-lead-before-quote": ("undecodable-bytes", "does not swallow"),
    "sjis-backslash-trail": ("script-differs", "escaped quote"),
    "gzip-body": ("capture", "gzip"),
    "curl-i": ("capture", "decides how it is read"),
    "curl-i-chunked-header-only": ("capture", "de-chunked"),
    "mhtml-1251": ("capture", "quoted-printable"),
    "har-base64-sjis": ("capture", "base64"),
    "har-already-decoded": ("already-decoded", "cannot be checked"),
    "warc-chunked-gzip-gbk": ("capture", "chunked, then gzip"),
}
TEXT_CASES = [case for case in load_cases("repair") if not case["data"].startswith(b"\x89PNG")]


@pytest.mark.parametrize("case", TEXT_CASES, ids=get_case_id)
def test_repair_recovers_case_and_is_idempotent(case):
    repaired = em.repair(case["data"], case["content_type"], case["url"])
    assert (case["intended_text"] or "") in html.unescape(repaired.data.decode())
    assert case["true_encoding"] in (None, repaired.encoding)
    assert em.repair(repaired.data, case["content_type"], case["url"]).data == repaired.data
    assert em.sniff(repaired.data, policy="locale").encoding == "UTF-8"


@pytest.mark.parametrize("case_id", EXPECTED_FINDINGS)
def test_case_has_expected_finding(case_id):
    case = next(case for case in TEXT_CASES if case["id"] == case_id)
    report = em.analyze(case["data"], content_type=case["content_type"], url=case["url"])
    code, fragment = EXPECTED_FINDINGS[case_id]
    assert any(fragment in f"{finding.message} {finding.fix}" for finding in report.findings if finding.code == code)


@pytest.mark.slow
def test_correct_corpus_page_has_no_warning_and_keeps_its_text():
    for name, data, content_type, text in iter_corpus_pages():
        report = em.analyze(data, content_type=content_type)
        assert report.headline.startswith("Nothing is wrong"), name
        repaired = em.repair(data, content_type)
        assert strip_declarations(repaired.data.decode()) == strip_declarations(text), name


def test_differential_under_active_encoding_is_error():
    cases = [case for case in load_cases("structure") if case["kind"] in ("markup", "script")]
    differing_count = 0
    for case in cases:
        report = em.analyze(case["data"], transport_encoding=case["encoding"])
        errors = {finding.code for finding in report.findings if finding.severity == "error"}
        if case["kind"] == "script" and report.verdict.encoding in report.matrix.script_differs:
            assert "script-differs" in errors, case["id"]
            differing_count += 1
        elif case["marker"] != case["marker_as_bytes"] and not report.verdict.encoding.startswith("UTF-16"):
            assert errors & {"structure-differs", "disguised-name"}, case["id"]
            differing_count += 1
    assert differing_count > 10
