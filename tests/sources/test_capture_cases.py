import pytest

import encodingmatrix as em
from encodingmatrix.analysis import Analysis
from encodingmatrix.fixes import build_repair
from encodingmatrix.links import Link, make_fragment, open_link
from encodingmatrix.reporting.report import build_report
from encodingmatrix.sources import unwrap_single_document
from tests.shared import load_cases

# The browsers' encoding, its source, the actual encoding, and the codes of the errors and warnings.
EXPECTED = {
    "har-ff-meta1251": ("windows-1251", "meta", "windows-1251", []),
    "har-ff-undutf8": ("windows-1252", "locale", "UTF-8", ["undeclared"]),
    "har-ff-utf8-meta1252": ("windows-1252", "meta", "UTF-8", ["wrong-encoding"]),
    "har-cr-undutf8": ("windows-1252", "locale", "UTF-8", ["undeclared"]),
    "har-cr-utf8-meta1252": ("windows-1252", "meta", "UTF-8", ["wrong-encoding"]),
    "har-pw-badheader": ("windows-1252", "header", "windows-1251", ["wrong-encoding"]),
    "b64-transcoded.har": ("windows-1251", "header", "windows-1251", []),
    "pw-ok.zip": ("windows-1251", "header", "windows-1251", []),
    "chrome-badheader.mhtml": ("windows-1252", "meta", "windows-1251", ["wrong-encoding"]),
    "chrome-undeclared.mhtml": ("windows-1252", "meta", "UTF-8", ["wrong-encoding"]),
    "br.warc": ("UTF-8", "header", "UTF-8", []),
    "trunc-gz.warc": ("UTF-8", "header", "UTF-8", ["cut-off"]),
    "trunc-chunk.warc": ("UTF-8", "header", "UTF-8", ["cut-off"]),
    "plain.warc.zst": ("UTF-8", "header", "windows-1251", ["wrong-encoding"]),
    "a.arc.gz": ("UTF-8", "header", "windows-1251", ["wrong-encoding"]),
    "early-hints": ("UTF-8", "header", "windows-1252", ["wrong-encoding"]),
    "bad-header-line": ("UTF-8", "header", "windows-1252", ["wrong-encoding"]),
}


def load_capture(name):
    return next(row["data"] for row in load_cases("captures") if row["id"] == name)


def get_problem_codes(report):
    return [finding.code for finding in report.findings if finding.severity != "note"]


@pytest.mark.parametrize("name", EXPECTED)
def test_capture_has_expected_verdict(name):
    report = em.analyze(load_capture(name))
    assert (report.verdict.encoding, report.verdict.source, report.actual, get_problem_codes(report)) == EXPECTED[name]


def test_xhtml_file_and_epub_chapter_default_to_utf_8():
    chapter = next(
        document for document in em.documents(load_capture("book.epub")) if document.innermost_name.endswith(".xhtml")
    )
    for report in em.analyze(load_capture("xhtml-by-name"), name="page.xhtml"), build_report(Analysis(chapter)):
        assert (report.verdict.encoding, get_problem_codes(report)) == ("UTF-8", [])


@pytest.mark.parametrize("name", EXPECTED)
def test_share_link_reproduces_report(name):
    document = unwrap_single_document(load_capture(name))
    for linked_document in document, Analysis(document).document:
        assert open_link(make_fragment(Link(linked_document))).build_report() == build_report(Analysis(document))


@pytest.mark.parametrize("name", [name for name in EXPECTED if "har" in name or "mhtml" in name])
def test_repair_recovers_original_text(name):
    assert "Старый мост через реку" in em.repair(load_capture(name)).data.decode()


@pytest.mark.parametrize(
    ("fragment", "text", "verdict", "codes"),
    [
        pytest.param(
            "v1.hY5LCsIwFAD3nkLe2loqCBI_FxEpoXnaQpqE9IW2lIJ26ym8gVtBPENyIyuuxf3MMB0InbkSFQHrQPESgUFOZFgcY8NLI3FuX"
            "QwzyLSiEUupNR-GsKE4p1Kup1nObYW0dXSMViPprPwV0bY4FYrL9H-tLpTQdRUli2Uymlxa5KJNBWZaoABG1uH3ihcKbQVsD6MKh"
            "76fbMzO38Lg7-Ecrv4x9U__CpcwvAE.01eb9b64",
            "Старый мост",
            "windows-1251",
            [],
            id="har",
        ),
        pytest.param(
            "v1.FcpLCsJAEEXRuatoaqw4lfazBd1BKKoqREh_6H4NhpCRq3EbujGT6T13Jk3SgkWQnylyMPL04ApTB3uB9iQpYvUOU95wq8cBY"
            "Tw7GbhUw7WhP5zWk8dirFOnJklNyaM0W5bdJd_urTjh_vf-ftyzupQt_gE.eb7fb87f",
            "café",
            "UTF-8",
            ["saved-garbling"],
            id="paste",
        ),
    ],
)
def test_first_release_link_with_decoded_text_opens(fragment, text, verdict, codes):
    link = open_link(fragment)
    assert (
        link.document.already_decoded,
        link.build_report().verdict.encoding,
        get_problem_codes(link.build_report()),
    ) == (
        True,
        verdict,
        codes,
    )
    assert text in build_repair(Analysis(link.document)).data.decode()
