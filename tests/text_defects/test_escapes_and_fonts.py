"""Defects that are reported with the intended text but not repaired: undecoded escapes and font encodings."""

import html
import json
import quopri

import pytest

import encodingmatrix as em
from tests.fixes.scenarios import build_page
from tests.shared import get_case_id, load_cases

GERMAN = "Die Straße für größere Wagen"
GREEK = "Σήμερα άνοιξε η βιβλιοθήκη"
FEED = '<?xml version="1.0" encoding="utf-8"?><rss><channel><item>{}</item></channel></rss>'


def get_findings(code, data, **context):
    return [finding for finding in em.analyze(data, **context).findings if finding.code == code]


def escape_twice(text):
    return html.escape(text.encode("ascii", "xmlcharrefreplace").decode())


ESCAPES = {
    "references": escape_twice,
    "quoted-printable": lambda text: quopri.encodestring(text.encode()).decode(),
    "legacy quoted-printable": lambda text: quopri.encodestring(
        text.encode("cp1253" if "Σ" in text else "l1")
    ).decode(),
    "bytes": lambda text: str(text.encode()),
    "JSON": lambda text: json.dumps(text)[1:-1],
}


@pytest.mark.parametrize("text", [GERMAN, GREEK])
@pytest.mark.parametrize("escape", ESCAPES.values(), ids=ESCAPES)
def test_undecoded_escape_is_reported_with_intended_text(escape, text):
    data = build_page(f"<p>{escape(text)}</p>").encode()
    (finding,) = get_findings("escapes-as-text", data)
    assert (finding.severity, text.partition(" ")[2] in finding.message) == ("warning", True)
    assert data[finding.span.start] in b"&=\\"
    assert em.repair(data).data == data


@pytest.mark.parametrize(
    "body",
    [
        "<p>Write &amp;eacute; or =C3=A9 or \\xc3\\xa9 or \\u00e9.",
        "<p>In HTML, café is caf&amp;eacute;.",
        "<code>caf&amp;eacute; caf=C3=A9</code><pre>b'caf\\xc3\\xa9'</pre><script>'caf\\u00e9'</script>",
        '<a href="?colour=FFEEDD&amp;id=C3A9" data-html="caf&amp;eacute;">x</a><body bgcolor=CCDDEE>',
        "<p>If A=BB and AB=CD, see http://example.org/?a=C3=A9. Research&amp;Development; Q&amp;As; C:\\users\\xerox",
    ],
)
def test_escapes_in_examples_and_code_are_not_reported(body):
    assert get_findings("escapes-as-text", build_page(body).encode()) == []


def test_escapes_in_markdown_code_are_not_reported():
    literal = rb"b'caf\xc3\xa9'"
    assert get_findings("escapes-as-text", b"We met at the %s." % literal, name="notes.md")
    assert not get_findings("escapes-as-text", b"It gives `%s`:\n```\n%s\n```" % (literal, literal), name="notes.md")


def test_escapes_are_reported_in_feed_titles_but_not_descriptions_or_json():
    assert get_findings("escapes-as-text", FEED.format(f"<title>{escape_twice(GERMAN)}</title>").encode())
    assert not get_findings(
        "escapes-as-text", FEED.format(f"<description>{escape_twice(GERMAN)}</description>").encode()
    )
    assert not get_findings("escapes-as-text", json.dumps({"name": GERMAN}).encode(), content_type="application/json")


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ('<FONT FACE=".VnArial">Chµo mõng c¸c b¹n ®Õn víi ViÖt Nam</FONT>', "Chào mừng các bạn đến với Việt Nam"),
        ("<style>p { font: 12pt '.VnTime', serif }</style><p>Trang chñ cña tr\xadêng", "Trang chủ của trường"),
        ('<p style="font-family: VNI-Helve">Chaøo möøng caùc baïn ñeán VIEÄT NAM', "Chào mừng các bạn đến VIỆT NAM"),
        ("<p>10 <font face=symbol><i>m</i></font>m", "“m” stands for “μ”"),
        ("<span style='font-family:&quot;Symbol&quot;'>&#61603;</span>", "≤"),
        ('<font face=Wingdings>§</font> Sorry <span style="font-family:Wingdings">L</span>', "“L” stands for “☹”"),
        ("<font face=Webdings>a</font>", "“a” depends on it"),
    ],
)
@pytest.mark.parametrize(("label", "codec"), [("utf-8", "utf-8"), ("latin1", "cp1252"), ("", "cp1252")])
def test_font_encoding_is_reported_with_intended_text(body, expected_text, label, codec):
    data = build_page(body, label).encode(codec)
    (finding,) = get_findings("font-encoding", data)
    assert (finding.severity, expected_text in finding.message) == ("warning", True)
    assert body in em.repair(data).data.decode()


@pytest.mark.parametrize(
    "body",
    [
        "<style>@font-face { font-family: .VnTime }</style><p>Chào mừng các bạn đến với Việt Nam<p>Le café est fermé",
        '<p style="font-family: Zawgyi-One">ကျောင်းကို သွားကြတယ်',
        "<p style=\"font-family: 'Segoe UI Symbol', Symbol\">The symbol a",
        "<span style='font-family:Symbol'>·</span><font face=Symbol>(12)</font><font face=Symbol>α</font>",
        "<p>Set font-family: Wingdings to see pictures.</p><p>Then type J",
    ],
)
def test_unused_font_is_not_reported(body):
    assert get_findings("font-encoding", build_page(body).encode()) == []


def test_font_encoded_bullet_is_only_a_note():
    (finding,) = get_findings("font-encoding", build_page("<font face=Wingdings>Ø</font>").encode())
    assert finding.severity == "note"


@pytest.mark.parametrize("case", [case for case in load_cases("garbled") if case["expect"] == "told"], ids=get_case_id)
def test_report_only_case_produces_warning(case):
    codes = {"escapes-as-text", "font-encoding", "appended-utf-16"}
    findings = em.analyze(case["data"], content_type=case["content_type"]).findings
    assert any(finding.code in codes and finding.severity == "warning" for finding in findings)
