"""Advice on declarations: each alternative works by itself, and none leaves the text undecodable."""

import re

import pytest

import encodingmatrix as em
from encodingmatrix.analysis import Analysis
from encodingmatrix.decoding import count_errors
from encodingmatrix.rules.advice import build_alternatives
from encodingmatrix.sources import Document

TEXT = "<title>京都の天気</title><p>日本の古い都です。今日は晴れています。</p>"
MIXED_PAGE = TEXT.encode() * 4 + TEXT.encode("shift_jis")
WRONG_HEADERS = ["text/html; charset=iso-8859-1", "text/html; charset=utf-8", "text/html; charset=euc-jp"]


@pytest.mark.parametrize("content_type", WRONG_HEADERS)
def test_each_alternative_alone_fixes_wrong_header(content_type):
    data = TEXT.encode("shift_jis")
    alternatives = build_alternatives(Analysis(Document(data=data, content_type=content_type)))
    assert sorted(alternative.uses_repair for alternative in alternatives) == [False, True]
    for alternative in alternatives:
        headers = (text.removeprefix("Content-Type: ") for text in (s.text for s in alternative.snippets[:1]))
        body = em.repair(data, content_type=content_type).data if alternative.uses_repair else data
        assert TEXT[7:] in em.decode_as(
            body, em.analyze(body, content_type=next(headers, content_type)).verdict.encoding
        )


@pytest.mark.parametrize("content_type", [*WRONG_HEADERS, "text/html", "text/html; charset=nonsense"])
@pytest.mark.parametrize("prefix", [b"", b"<meta charset=koi8-r>"])
@pytest.mark.parametrize(
    ("data", "encoding"),
    [(MIXED_PAGE, None), (TEXT.encode("shift_jis") * 4 + b"\x81 ", None), (TEXT.encode("shift_jis"), "euc-jp")],
    ids=["mixed", "invalid byte", "wrong choice"],
)
def test_advice_declares_no_encoding_that_cannot_decode_file(data, encoding, prefix, content_type):
    for finding in em.analyze(prefix + data, encoding, content_type=content_type).findings:
        if "the repaired file" not in finding.fix and finding.code != "for-scrapers":
            advice = " ".join([finding.fix, *(snippet.text for snippet in finding.snippets)])
            labels = re.findall(r"utf-8|shift_jis|euc-jp", advice)
            assert [label for label in labels if count_errors(data, em.Encoding(em.normalize_label(label)))] == []


def test_utf_8_text_file_is_not_promised_to_display():
    report = em.analyze("Très bien, merci.".encode(), name="notes.txt")
    assert "may garble it unless it is served with charset=utf-8" in report.headline
    assert report.browsers == ()
