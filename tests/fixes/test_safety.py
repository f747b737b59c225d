"""Repair activates no markup, and accepts any bytes."""

# ruff: noqa: E501

import random

import pytest

import encodingmatrix as em
from tests.fixes.scenarios import build_page

JAPANESE = "今日は天気が良いので、友達と公園へ散歩に行きました。".encode("iso2022_jp")
HEBREW = "הילדים הלכו אתמול עם ההורים שלהם"[::-1]


def list_elements(data, encoding):
    tokens = (token for token in em.tokenize(data, encoding) if token.kind == "start")
    return [(token.name, token.attributes) for token in tokens if token.name != "meta"]


def get_ascii_names(data, encoding):
    return {name for tag, attributes in list_elements(data, encoding) for name in (tag, *attributes) if name.isascii()}


@pytest.mark.parametrize(
    "body",
    [
        "<\ufeffi id=marker>".encode(),
        "<i \ufeffonclick=marker>".encode(),
        "<i on\ufeffclick=marker>".encode(),
        "<textarea></\ufefftextarea><i id=marker>".encode(),
        "<!-- -\ufeff-><i id=marker> -->".encode(),
        "<p>cafÃ© thÃ©</p><ï»¿i id=marker>".encode(),
        "<p>cafÃ© thÃ©</p><textarea></ï»¿textarea><i id=marker>".encode(),
        "<p>cafÃ© thÃ©</p><i\nï»¿onclick=marker>".encode(),
        "<p>cafÃ© thÃ©</p>À¼i id=markerÀ¾".encode(),
        b"<p>caf&Atilde;&copy; &Atilde;&copy;&lt;i id=marker&gt;</p>",
        b"<p>\xc3\xa9t\xc3\xa9</p><\xffi id=marker>\xc0\xbci id=marker>",
        b"<<meta charset=gbk>i id=marker>",
        b"<svg><meta charset=gbk><style><i id=marker></style>",
        b"<p>" + JAPANESE + b"<i on\x1b(Bclick=marker>",
        b"<p>" + JAPANESE + b"<\x1b(Bi id=marker>",
        b"<p>" + JAPANESE + b"\x1b$B<!--\x1b(B<script></script>-->",
        f"<p>{HEBREW} <1rekram=di i> {HEBREW} >i< ;tl& {HEBREW}</p>".encode(),
    ],
)
@pytest.mark.parametrize("label", ["utf-8", ""])
def test_repair_does_not_activate_inert_markup(body, label):
    data = build_page("@@", label).encode().replace(b"@@", body)
    for repaired in (em.repair(data), em.repair(data, suspected=True)):
        assert get_ascii_names(repaired.data, "utf-8") == get_ascii_names(data, em.sniff(data).encoding)


def test_hebrew_reordering_creates_no_tag_in_plain_text():
    repaired = em.repair(f"{HEBREW}\n{HEBREW} >i<\n".encode(), suspected=True).data
    assert HEBREW[::-1] in repaired.decode()
    assert list_elements(repaired, "utf-8") == []


def test_meta_with_unclosed_quote_is_preserved():
    markup = b'<meta charset="utf-8><title>a</title><link href="a.css"><p>b'
    assert em.repair(markup).data == b'<meta charset="utf-8">' + markup


def test_utf_7_encoded_tags_stay_text():
    data = b"<meta charset=utf-7><p title='+ACc- onclick=marker'>caf+AOk- +ADw-i id=marker+AD4-</p>"
    repaired = em.repair(data).data
    assert "café &#60;i id=marker&#62;" in repaired.decode()
    assert list_elements(repaired, "utf-8") == [("p", ("title",))]


def test_script_exposed_by_transcoding_is_reported():
    repaired = em.repair(build_page("<script></script><p>Привет, как дела?", "").encode("utf-16-le"))
    assert "markup-revealed" in [change.code for change in repaired.changes]
    assert not repaired.sure


FRAGMENTS = [
    *(text.encode() for text in ("café", "l’été", "Привет мир", "日本語です", "cafÃ©", "donâ€™t", "\ufeff", "ï»¿", "\ufffd", HEBREW)),
    *(text.encode() for text in ("Ñåãîäíÿ õîðîøàÿ ïîãîäà", "РџСЂРёРІРµС‚", "&Atilde;&copy;", "&#146;", "??? ???")),
    "Сегодня хорошая погода".encode("cp1251"), "予定表です".encode("cp932"), b"caf\xe9", b"\xff", b"\xe2\x80", b"\x81", b"\0",
    JAPANESE, b"\x1b$B", b"\x1b(B", b"\x1b(J", b"\x1b$)C\x0e", b"~{", b"+AOk-", b"\xff\xfe", b"\xfe\xff", b"\\", b"`",
    b"<p>", b"</p>", b"<b>", b"</b>", b"<", b">", b'"', b"'", b" ", b" ", b"\n", b"\r\n", b"\r", b"&", b"<!--", b"-->",
    b"<html>", b"<head>", b"</head>", b"<script>", b"</script>", b"<svg>", b"<code>", b"<form>", b'<a title="', b"<title>",
    b"<!doctype html>", b"<?xml version='1.0' encoding='koi8-r'?>", b"<meta charset=", b"<meta charset=utf-8>",
    b"<meta charset=sjis>", b"<meta charset=utf-7>", b"<meta name=a charset=gbk>", b"<meta charset=ibm437>",
]  # fmt: skip
HEADERS = [None, None, None, "text/html", "text/plain", "application/xml"]
HEADERS += [
    f"text/html; charset={label}" for label in ("utf-8", "latin1", "utf-16", "iso-2022-jp", "hz-gb-2312", "'x'")
]
CHOSEN_ENCODINGS = [None] * 12 + [
    "replacement",
    "x-user-defined",
    "utf-16be",
    "utf-32",
    "utf-7",
    "iso-2022-kr",
    "gbk",
    "utf-8",
]


def generate_random_inputs(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        data = b"".join(rng.choices(FRAGMENTS, k=rng.randint(0, 14)))
        yield data, rng.choice(HEADERS), rng.choice(CHOSEN_ENCODINGS)


@pytest.mark.slow
def test_random_input_gives_report_and_valid_utf_8():
    checked_count = 0
    for data, content_type, encoding in generate_random_inputs(5, 700):
        try:
            report = em.analyze(data, encoding, content_type=content_type)
        except em.InputError:
            continue
        repaired = em.repair(data, content_type, encoding=encoding)
        repaired.data.decode()
        report.to_json()
        spans = [entry.span for entry in (*report.findings, *repaired.changes) if entry.span]
        assert all(0 <= start <= end <= len(data) for start, end in spans), data
        assert all(entry.message and entry.fix for entry in report.findings)
        checked_count += 1
    assert checked_count > 500
