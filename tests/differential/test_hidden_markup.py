"""Hidden markup is reported first, and a document that exhausts the step budget is never reported as safe."""

import pytest

import encodingmatrix as em
from encodingmatrix.web_api import structure as structure_view
from tests.shared import load_shared_cases

ISO_2022_JP_CONTENT_TYPE = "text/html; charset=iso-2022-jp"
# Each value is (payload, responsible escape, expected part of the reason, markup that only the browser sees).
PAYLOADS = {
    "comment": (b"\x1b$B<!--\x1b(B<i id=marker></i>-->", b"\x1b$B", "other characters", "<i>"),
    "quote": (b'<a title="\x1b$B">\x1b(B<a title="><i id=marker></i>">', b"\x1b$B", "closing quote", "<i>"),
    "tag": (b"<\x1b(Bi id=marker></i>", b"\x1b(B", "the tag <i>", "<i>"),
    "end tag": (b"<textarea></text\x1b(Barea><i id=marker></i></textarea>", b"\x1b(B", "end tag </textarea>", "<i>"),
    "attribute": (
        b'<a title="\x1b$B!"0=\'!\x1b(B" id=marker \'>',
        b"\x1b$B",
        "closing quote",
        "the attribute id of <a>",
    ),
}
# The bytes of the first kanji begin with "<", and those of the second contain a quote.
BENIGN_MARKUP = '<p>次の実<br><a title="◆">社</a></p>\n'.encode("iso2022_jp") * 30 + b"<hr>"


def check_payload_is_reported(prefix, suffix, payload_name):
    """Assert that the report blames the payload `payload_name` when it is payload between `prefix` and `suffix`."""
    payload, escape, reason, hidden = PAYLOADS[payload_name]
    report = em.analyze(prefix + payload + suffix, content_type=ISO_2022_JP_CONTENT_TYPE)
    (difference,) = (entry for entry in report.matrix.differences if "ISO-2022-JP" in entry.encodings)
    (finding,) = (entry for entry in report.findings if entry.code == "structure-differs")
    assert (finding.severity, finding.span.start) == ("error", len(prefix) + payload.index(escape))
    assert len(prefix) <= difference.offset < len(prefix + payload)
    assert reason in finding.message
    assert hidden in map(str, difference.only_in_browser[:2])
    assert any("marker" in token.text for token in difference.in_browser)


@pytest.mark.parametrize("payload_name", PAYLOADS)
def test_hidden_markup_is_reported_before_benign_kanji(payload_name):
    check_payload_is_reported(BENIGN_MARKUP, BENIGN_MARKUP, payload_name)


def load_japanese_pages():
    """Return 12 Japanese corpus pages, transcoded to ISO-2022-JP."""
    pages = [page for page in load_shared_cases("corpus/pages.jsonl") if page["encoding"] in ("Shift_JIS", "EUC-JP")]
    texts = [em.decode_as(page["data"], page["encoding"]) for page in pages if len(page["data"]) < 20_000]
    return [text.encode("iso2022_jp", "xmlcharrefreplace") for text in texts if "<html" in text.lower()][:12]


def test_benign_iso_2022_jp_pages_get_only_notes():
    for data in load_japanese_pages():
        findings = em.analyze(data, content_type=ISO_2022_JP_CONTENT_TYPE).findings
        assert {finding.severity for finding in findings if finding.code.startswith(("structure", "disguised"))} <= {
            "note"
        }


@pytest.mark.parametrize("payload_name", PAYLOADS)
def test_hidden_markup_is_reported_in_corpus_pages(payload_name):
    for data in load_japanese_pages():
        byte_view_ends = {token.end for token in em.tokenize(data) if token.kind == "end"}
        ends = [
            token.end
            for token in em.tokenize(data, "iso-2022-jp")
            if token.kind == "end" and token.end in byte_view_ends
        ]
        offset = ends[len(ends) * 3 // 4] if ends else len(data)
        check_payload_is_reported(data[:offset] + b" ", data[offset:], payload_name)


def test_split_name_is_reported_without_hidden_element():
    report = em.analyze(BENIGN_MARKUP + b"<b on\x1b(Bclick=x>", content_type=ISO_2022_JP_CONTENT_TYPE)
    assert [
        (finding.code, finding.span.start > len(BENIGN_MARKUP))
        for finding in report.findings
        if finding.severity == "error"
    ] == [
        ("structure-differs", True),
        ("disguised-name", True),
    ]


@pytest.mark.parametrize(
    ("data", "content_type", "headline", "tone", "cross_check_headline"),
    [
        (
            PAYLOADS["tag"][0],
            ISO_2022_JP_CONTENT_TYPE,
            "differs in ISO-2022-JP, the encoding that",
            "error",
            "misses <i>",
        ),
        ("\ufeff<p>a".encode("utf-16-le"), None, "is identical in all 36", "note", "None is active content"),
        ("\ufeff<script>".encode("utf-16-le"), None, "differs in UTF-16LE", "error", "misses <script>"),
        (PAYLOADS["tag"][0], "text/html; charset=utf-8", "is identical in all 36", "ok", "finds the same 0"),
    ],
)
def test_structure_view_describes_active_encoding(data, content_type, headline, tone, cross_check_headline):
    report = em.analyze(data, content_type=content_type)
    cross_check = structure_view.build_cross_check_view(em.witness(data), report)
    assert structure_view.build_structure_view(data, report)["headline"].startswith(f"The structure {headline}")
    assert (cross_check["tone"], cross_check_headline in cross_check["headline"]) == (tone, True)


@pytest.fixture
def small_step_budget(monkeypatch):
    monkeypatch.setattr("encodingmatrix.markup.token_index._BASE_STEP_BUDGET", 100)


@pytest.mark.usefixtures("small_step_budget")
@pytest.mark.parametrize(
    ("prefix", "padding", "payload", "encoding"),
    [
        (b"<svg>", b"<g></g>", b"<x\xdb><desc></x\xdc><textarea><u>", "UTF-8"),
        (b"<svg>", b"<![CDATA[]]>", b"<![CDATA[\x83]]><!--]]></svg><u>-->", "Shift_JIS"),
        (b"", b"\x1b$B$$\x1b(B<p>", PAYLOADS["comment"][0], "ISO-2022-JP"),
        (b"<script>", b"\x83\x83\\", b"'\x83\\'", "Shift_JIS"),
    ],
)
def test_exhausted_step_budget_is_reported_as_unknown(prefix, padding, payload, encoding):
    report = em.analyze(prefix + padding * 1000 + payload, content_type=f"text/html; charset={encoding}")
    matrix = report.matrix
    assert encoding in (*matrix.structure_unknown, *matrix.script_unknown)
    assert ("structure-unchecked", "warning") in [(finding.code, finding.severity) for finding in report.findings]
    assert ("identical" in matrix.headline) == (prefix != b"<svg>")
    assert structure_view.build_structure_view(b" " * report.size, report)["tone"] in ("warning", "error")


@pytest.mark.usefixtures("small_step_budget")
def test_svg_without_tree_dependent_syntax_needs_no_step_budget():
    assert em.matrix(b"<svg>" + b"<x\xdb></x\xdc>" * 1000).headline == "identical in all 36 encodings"


@pytest.mark.usefixtures("small_step_budget")
def test_tokenize_ignores_step_budget():
    *_, last = em.tokenize(b"<svg>" + b"<g>" * 1000 + b"<title><x>")
    assert last.name == "x"


@pytest.mark.parametrize("chunk_size", range(1, 12))
def test_iso_2022_jp_tokens_are_independent_of_chunk_size(monkeypatch, chunk_size):
    data = b"\x1b(B\x1b(B\x1b$B$$\x1b(J\x1b(B<p\x1b(B>a\x1b(B\x1b(B\x1b(B<b>\x1b(B"
    expected = list(em.tokenize(data, "iso-2022-jp"))
    monkeypatch.setattr("encodingmatrix.differential.views._CHUNK_BYTES", chunk_size)
    assert list(em.tokenize(data, "iso-2022-jp")) == expected
