"""Active content that only a browser sees is an error, whatever hides it."""

import pytest

import encodingmatrix as em
from encodingmatrix.web_api.structure import build_cross_check_view, build_structure_view

CONTENT_TYPE = "text/html; charset=iso-2022-jp"
# The first byte of 実 is "<", so each of these lines misleads a filter without hiding anything active.
ORDINARY_MARKUP = "<p>これを実行<b>する</b></p>\n".encode("iso2022_jp") * 30


def list_error_codes(report):
    return [finding.code for finding in report.findings if finding.severity == "error"]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("実行<script>run()</script>", "<script>"),
        ("実行<IFRAME src=a></iframe>", "<iframe>"),
        ("実行<link rel=stylesheet href=a>", "<link>"),
        ("実行<meta http-equiv=Refresh content=0>", "<meta>"),
        ("実行<img src=a onerror=run()>", "the attribute onerror of <img>"),
        ("実行<a href=' &#00106;ava\tscript:run()'>", "the attribute href of <a>"),
        ("<a title=上 onclick=run()>", "the attribute onclick of <a>"),
        ("<script title=上 src=a></script>", "the attribute src of <script>"),
    ],
)
def test_active_content_hidden_by_kanji_is_error(markup, expected):
    data = ORDINARY_MARKUP + markup.encode("iso2022_jp") + ORDINARY_MARKUP
    report = em.analyze(data, content_type=CONTENT_TYPE)
    difference = next(entry for entry in report.matrix.differences if "ISO-2022-JP" in entry.encodings)
    assert list_error_codes(report) == ["structure-differs"]
    assert f"lol-html misses {expected}" in report.findings[0].message
    assert 0 <= difference.offset - len(ORDINARY_MARKUP) < 20
    assert f"lol-html misses {expected}" in build_cross_check_view(em.witness(data), report)["headline"]
    view = build_structure_view(data, report)
    assert (view["tone"], "identical" in view["headline"]) == ("error", False)


def test_script_url_split_by_escape_is_error():
    report = em.analyze(b'<a href="java\x1b(Bscript:run()">', content_type=CONTENT_TYPE)
    assert list_error_codes(report) == ["disguised-name"]


@pytest.mark.parametrize(
    "markup", ["", "実行<a href=data.html>", "実行<link rel=next href=a>", "実行<b><script></script>"]
)
def test_ordinary_page_has_no_error_and_no_alarming_list(markup):
    data = ORDINARY_MARKUP + markup.encode("iso2022_jp")
    report = em.analyze(data, content_type=CONTENT_TYPE)
    assert list_error_codes(report) == []
    assert build_cross_check_view(em.witness(data), report)["disagreements"] == []
    assert all(view["isCollapsed"] for view in build_structure_view(data, report)["differences"])


@pytest.mark.parametrize("tag", [b"<scr\x1b(Bipt>", b"<b on\x1b(Bclick=a>", b"<b ti\x1b(Btle=a>"])
def test_structure_view_highlights_only_split_tag(tag):
    data = b'<p>\x1b$B$"\x1b(B</p>' + tag + b'a</script><i>\x1b$B$"\x1b(B</i>'
    view = build_structure_view(data, em.analyze(data, content_type=CONTENT_TYPE))["differences"][0]
    for stream in view["streams"]:
        assert [token["kind"] for token in stream["tokens"] if token["isUnmatched"]] == ["tag"]


def test_structure_view_names_code_difference_in_headline():
    data = '<script>var a = "表";</script>'.encode("shift_jis")
    view = build_structure_view(data, em.analyze(data, content_type="text/html; charset=shift_jis"))
    assert (view["tone"], "code differs in Shift_JIS" in view["headline"]) == ("error", True)


def test_undeclared_page_is_detected_and_advice_names_hidden_script():
    report = em.analyze("<p>これを実行<script>run()</script>".encode("iso2022_jp"))
    assert report.actual == "ISO-2022-JP"
    assert "check first that you trust <script>" in report.headline
