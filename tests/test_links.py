import base64
import random
import zlib

import pytest
from hypothesis import given, strategies as st

from encodingmatrix.detection import DetectionHints
from encodingmatrix.limits import MAX_DOCUMENT_BYTES, InputError
from encodingmatrix.links import Link, Settings, is_link, make_excerpt_link, make_fragment, make_link, open_link
from encodingmatrix.reporting.report import analyze, build_report
from encodingmatrix.sources import Document, documents
from encodingmatrix.workspace import AnalysisOptions
from tests.shared import get_case_id, load_cases, load_shared_cases

# Published links must stay valid indefinitely. Never regenerate this one.
VERSION_1_FRAGMENT = (
    "v1.LY2xDsIwDER3PsNz1ewRYoe1I0JVlBqa4sRR40qtqn4BIzvfSgLdfPfufCt0bCePQUCvEIxH0PBcWLjuxRNUYDlIxq0ssTDBWdSOppGy04t"
    "ErRTOxkfCeohqbxkXcEygr78I3LYKEoq48EhljNgaKi8HkwuRydmlDFCXJQbLXU5mo-ndXdrLuYFtOxzFCeHp9Xmno_rfXw.5af60d8c"
)
KYOTO_LINK = Link(
    Document("kyoto.html", b"<title>\x8b\x9e\x93s</title>", "text/html", "http://example.jp/", ("http",)),
    Settings(locale="ja", policy="tld", encoding="Shift_JIS"),
)


def encode_reference_fragment(content):
    """Encode `content` as docs/links.md specifies, independently of `make_fragment`."""
    payload = base64.urlsafe_b64encode(zlib.compress(content, wbits=-15)).rstrip(b"=")
    return f"v1.{payload.decode()}.{zlib.crc32(payload):08x}"


def test_open_link_reads_version_1():
    assert open_link(f"https://example.org/tool/#{VERSION_1_FRAGMENT}") == KYOTO_LINK


OPTIONAL_TEXT = st.none() | st.text()


@given(
    st.builds(
        Link,
        st.builds(
            Document,
            st.text(),
            st.binary(),
            OPTIONAL_TEXT,
            OPTIONAL_TEXT,
            st.just(("zip", "har")),
            st.booleans(),
            OPTIONAL_TEXT,
        ),
        st.builds(Settings, st.none() | st.text(), OPTIONAL_TEXT, OPTIONAL_TEXT, OPTIONAL_TEXT, OPTIONAL_TEXT),
        st.none() | st.integers(min_value=0),
    )
)
def test_link_round_trips(link):
    assert open_link(make_fragment(link)) == link


CAPTURE_CASES = [
    case for case in load_cases("repair") if any(document.containers for document in documents(case["data"]))
]


@pytest.mark.parametrize("case", CAPTURE_CASES, ids=get_case_id)
def test_link_to_capture_reproduces_its_report(case):
    (document,) = documents(case["data"])
    assert open_link(make_fragment(Link(document))).build_report() == analyze(case["data"])


def test_make_link_replaces_fragment_of_base():
    assert make_link("https://example.org/#old", KYOTO_LINK) == f"https://example.org/#{make_fragment(KYOTO_LINK)}"


@pytest.mark.parametrize("line_break", ["\r\n ", "%20"])
def test_open_link_ignores_line_wrapping_and_trailing_punctuation(line_break):
    assert open_link(f"#{VERSION_1_FRAGMENT[:70]}{line_break}{VERSION_1_FRAGMENT[70:]}).") == KYOTO_LINK


@pytest.mark.parametrize("ellipsis", ["", "...", "…"])
def test_open_link_reports_truncation_at_any_length(ellipsis):
    for length in range(2, len(VERSION_1_FRAGMENT)):
        assert is_link(VERSION_1_FRAGMENT[:length])
        with pytest.raises(InputError, match="cut off" if length > 2 or not ellipsis else None):
            open_link(VERSION_1_FRAGMENT[:length] + ellipsis)


@pytest.mark.parametrize("replacement", ["a", "*", "é"])
def test_open_link_detects_any_changed_character(replacement):
    for index in range(3, len(VERSION_1_FRAGMENT) - 1):
        if VERSION_1_FRAGMENT[index] not in (replacement, "."):
            with pytest.raises(InputError, match="corrupt"):
                open_link(VERSION_1_FRAGMENT[:index] + replacement + VERSION_1_FRAGMENT[index + 1 :])


@pytest.mark.parametrize(
    "header",
    [b"", b"[]", b"[" * 5000, b'{"settings":{"url":1}}', b'{"document":{"containers":["x"]}}', b'{"excerpt_of":"1"}'],
    ids=lambda header: header[:30].decode(),
)
def test_open_link_rejects_malformed_header(header):
    with pytest.raises(InputError, match="corrupt"):
        open_link(encode_reference_fragment(header + b"\n<p>"))


def test_open_link_ignores_unknown_fields():
    assert open_link(encode_reference_fragment(b'{"theme":1,"settings":{"zoom":2}}\n<p>')) == Link(
        Document(data=b"<p>")
    )


def test_open_link_rejects_newer_version():
    with pytest.raises(InputError, match="newer version"):
        open_link("#v2.anything")


def test_ordinary_anchor_is_not_a_link():
    assert not is_link("https://example.org/v1.html#verdict")
    with pytest.raises(InputError, match="not a share link"):
        open_link("#verdict")


def test_open_link_rejects_decompression_bomb():
    with pytest.raises(InputError, match="64 MiB"):
        open_link(encode_reference_fragment(b"{}\n" + bytes(MAX_DOCUMENT_BYTES + 1)))


def test_make_fragment_rejects_document_over_url_limit():
    with pytest.raises(InputError, match="too large for a link"):
        make_fragment(Link(Document(data=random.Random(0).randbytes(800_000))))


def summarize_report(report):
    return report.verdict.encoding, report.guesses[0].encoding, {finding.code for finding in report.findings}


def make_verified_excerpt(link):
    """Build the excerpt URL for `link`, or return None, after checking that it reproduces the report."""
    report = link.build_report()
    url = make_excerpt_link("https://example.org/encodingmatrix/", link, report)
    if url:
        excerpt = open_link(url)
        assert len(url) <= 4000
        assert (excerpt.excerpt_of, summarize_report(excerpt.build_report())) == (
            len(link.document.data),
            summarize_report(report),
        )
    return url


FILLER = b"".join(b"<p>%s</p>\n" % random.Random(line).randbytes(40).hex().encode() for line in range(500))
TEXT = "<p>Районная библиотека открыта каждый день, кроме воскресенья.</p>"


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(b"<meta charset=utf-8>" + FILLER + TEXT.encode("koi8-r") + FILLER, id="text-far-in"),
        pytest.param(FILLER + b"<meta charset=cp1251>" + FILLER + TEXT.encode("cp1251"), id="late-meta"),
        pytest.param(b"<script>/*" + FILLER + b"*/</script>" + TEXT.encode("cp1251") + FILLER, id="long-script"),
        pytest.param(b"<!--" + FILLER + b"<meta charset=gbk>" + FILLER + b"-->" + TEXT.encode(), id="long-comment"),
        pytest.param(b"<meta charset=utf-8>" + TEXT.encode() + FILLER + b"\xd0", id="cut-off"),
        pytest.param((TEXT + FILLER.decode()).encode("utf-16"), id="utf-16"),
    ],
)
def test_excerpt_link_reproduces_report(data):
    assert make_verified_excerpt(Link(Document(data=data), Settings(url="example.ru")))


def test_excerpt_link_is_none_if_evidence_exceeds_limit():
    tag = b"<meta name='%s' charset=koi8-r>" % FILLER.replace(b"\n", b"")
    assert make_verified_excerpt(Link(Document(data=tag + TEXT.encode("koi8-r")))) is None


def test_most_corpus_pages_have_excerpt_link():
    pages = [case["data"] for case in load_shared_cases("corpus/pages.jsonl") if len(case["data"]) > 10_000][::8]
    has_excerpt = [make_verified_excerpt(Link(Document(data=data))) is not None for data in pages]
    assert sum(has_excerpt) >= 0.9 * len(pages) > 0


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("menu.js", AnalysisOptions(hints=DetectionHints(loader_encodings=("windows-1251",)))),
        ("menu.js", AnalysisOptions(hints=DetectionHints("bg", site_encoding="KOI8-R"))),
        ("menu.html", AnalysisOptions(file_type_name="include")),
    ],
)
def test_link_reproduces_report_that_depends_on_other_files(name, options):
    analysis = options.build_analysis(Document(name, '<html><p>"Главная страница"'.encode("cp1251")))
    link = open_link(make_fragment(Link.from_analysis(analysis, Settings())))
    assert link.build_report() == build_report(analysis)
    assert link.hints == options.hints
