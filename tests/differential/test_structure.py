from itertools import accumulate

import pytest

import encodingmatrix as em
from encodingmatrix.decoding import ASCII_COMPATIBLE, Encoding, iter_characters
from encodingmatrix.differential import build_probe_document
from encodingmatrix.markup import TokenIndex
from tests.oracles import build_parser_differential_document, decode_with_oracle, generate_adversarial_documents
from tests.shared import get_case_id, load_cases, load_shared_cases

CJK_ENCODINGS = ("GBK", "gb18030", "Big5", "Shift_JIS")


def compute_reference_structure(data, encoding):
    """Return the token boundaries and names of `data`, by decoding it, tokenizing the text and mapping offsets back."""
    text = decode_with_oracle(data, encoding)
    starts = [character.start for character in iter_characters(data, encoding) for _ in character.text]
    utf_8_offsets = accumulate((len(character.encode()) for character in text), initial=0)
    offsets = dict(zip(utf_8_offsets, [*starts, len(data)], strict=True))
    utf_8_data = text.encode()
    token_index = TokenIndex(utf_8_data, lambda start, end: utf_8_data[start:end].decode())
    raw_tokens = list(token_index.iter_raw_tokens())
    boundaries = [
        (
            token.kind,
            offsets[token.start] if token.start else 0,
            offsets[token.end],
            [(offsets[start], offsets[end]) for start, end in token_index.iter_name_spans(token)],
        )
        for token in raw_tokens
    ]
    return boundaries, [(token.name, token.attributes) for token in map(token_index.build_token, raw_tokens)]


def check_against_reference_implementation(data):
    """Assert that `tokenize` and `matrix` agree with full decoding. Return the encodings whose structure differs."""
    baseline, _ = compute_reference_structure(data, Encoding.X_USER_DEFINED)
    differing_encodings = []
    for encoding in Encoding:
        boundaries, names = compute_reference_structure(data, encoding)
        actual = [
            (token.kind, token.start, token.end, token.name, token.attributes) for token in em.tokenize(data, encoding)
        ]
        expected = [(*boundary[:3], *name) for boundary, name in zip(boundaries, names, strict=True)]
        assert actual == expected, (data, encoding)
        if boundaries != baseline:
            differing_encodings.append(encoding)
    assert list(em.matrix(data).structure_differs) == differing_encodings, data
    return differing_encodings


@pytest.mark.slow
def test_token_views_match_reference_implementation():
    differing = {
        encoding
        for data in generate_adversarial_documents(700)
        for encoding in check_against_reference_implementation(data)
    }
    assert differing >= {*CJK_ENCODINGS, "EUC-KR", "UTF-8", "windows-874", "ISO-2022-JP", "UTF-16LE"}


def has_marker(data, encoding):
    return any(
        (token.kind, token.name, token.attributes) == ("start", "i", ("id",)) for token in em.tokenize(data, encoding)
    )


@pytest.mark.parametrize("case", load_cases("structure"), ids=get_case_id)
def test_matrix_matches_structure_case(case):
    data, encoding, matrix = case["data"], case["encoding"], em.matrix(case["data"])
    differs = case["marker"] != case["marker_as_bytes"]
    if case["kind"] == "script":
        assert (encoding in matrix.script_differs, encoding in matrix.structure_differs) == (differs, False)
    else:
        assert (has_marker(data, encoding), has_marker(data, None)) == (case["marker"], case["marker_as_bytes"])
        if differs or encoding in ASCII_COMPATIBLE:
            assert (encoding in matrix.structure_differs) == differs


@pytest.mark.slow
def test_matrix_has_no_false_positives_on_corpus():
    for page in load_shared_cases("corpus/pages.jsonl"):
        assert em.matrix(page["data"]).headline == "identical in all 36 encodings", page["id"]


@pytest.mark.parametrize(
    "data",
    [
        build_probe_document(),
        b"<p \xe9\x83A=1 \xe8\x83a=2>" + b"\x83" * 300_001 + b"</p>",
        b"<svg><x\xdb></x\xdc></svg><u>",
    ],
    ids=["probe", "long-text-and-names", "names-that-change-nothing"],
)
def test_benign_high_bytes_do_not_change_structure(data):
    assert em.matrix(data).structure_differs == ("replacement", "UTF-16BE", "UTF-16LE")


def test_difference_is_detected_beyond_max_compared_names():
    names = b"".join(b"<y%d\xe9/>" % number for number in range(300))
    assert "UTF-8" in em.matrix(b"<svg>" + names + b"<x\xdb><desc></x\xdc><textarea><u>").structure_differs


def test_difference_reports_cause_and_unmatched_elements():
    data = build_parser_differential_document()
    matrix = em.matrix(data)
    cdata, escape = matrix.differences[:2]
    assert (matrix.headline, cdata.encodings) == ("differs in 3 of 36 encodings", CJK_ENCODINGS[:3])
    assert (data[slice(*cdata.cause)], cdata.cause_hex, cdata.offset) == (b"\xb3]", "B3 5D", data.index(b"<!--"))
    assert (list(map(str, cdata.only_in_browser)), cdata.only_as_bytes) == (["<i>"], ())
    assert [token.kind for token in cdata.as_bytes[:2] + cdata.in_browser[:2]] == ["cdata", "comment", "cdata", "end"]
    assert (data[slice(*escape.cause)], str(escape.only_in_browser[0]), escape.honest) == (b"\x1b(B", "<b>", False)


def get_difference(data, encoding):
    return next(difference for difference in em.matrix(data).differences if encoding in difference.encodings)


def test_difference_reports_browser_only_attribute():
    difference = get_difference(b'<img alt="\x1b$B">\x1b(B<img alt=" data-marker=1 ">', "ISO-2022-JP")
    assert str(difference.only_in_browser[0]) == "the attribute data-marker of <img>"


@pytest.mark.parametrize(
    ("data", "encoding", "is_benign"),
    [
        ('<p title="次◆">実は</p><!--次-->'.encode("iso2022_jp"), "ISO-2022-JP", True),
        (b"<p on\x1b(Bclick=x>\x1b(B", "ISO-2022-JP", False),
        (b"<!--x--\x1b(B><p>", "ISO-2022-JP", False),
        (b"<p>\x1b$B$\x1b(B</p>", "ISO-2022-JP", False),
        ("<p>次".encode("utf-16-be"), "UTF-16BE", True),
        (b"<p>words", "UTF-16LE", False),
        (b"<p>", "replacement", False),
    ],
)
def test_difference_marks_only_benign_pages_as_honest(data, encoding, is_benign):
    assert get_difference(data, encoding).honest == is_benign


@pytest.mark.parametrize(
    ("data", "encodings", "container"),
    [
        (b"<script>'\x95\\'</script>", CJK_ENCODINGS, "script"),
        (b"<style>\x83`</style>", ("GBK", "gb18030", "Shift_JIS"), "style"),
        (b"<svg><script><![CDATA[\x95\\]]>", CJK_ENCODINGS, "script"),
        (b"<a title='\x95\\' ONCLICK='>\x95\\'>", CJK_ENCODINGS, "onclick"),
        (b"<script>\x1b(J'\\'", ("ISO-2022-JP",), "script"),
        (b"<script>\x95\x95\\ \x1b(J`</script><p title='\x95\\'>\x95\\", (), None),
    ],
)
def test_script_difference_reports_encodings_and_container(data, encodings, container):
    matrix = em.matrix(data)
    assert matrix.script_differs == encodings
    assert [(difference.place, chr(data[difference.span.end - 1])) for difference in matrix.script_differences] == [
        (container, difference.character) for difference in matrix.script_differences[:1]
    ]


def test_name_containing_escape_is_disguised_without_structure_difference():
    matrix = em.matrix(b"<a on\x1b(Bclick=x title='\x1b$B$$\x1b(B'>")
    assert list(map(str, matrix.disguised_names)) == ["the attribute onclick of <a>"]
    assert "ISO-2022-JP" not in matrix.structure_differs


def test_script_differences_include_new_encoding_beyond_limit():
    matrix = em.matrix(b"<script>" + b"\x83\\" * 50 + b"\xb3\\")
    assert ("Big5" in matrix.script_differs, matrix.script_differences_left_out) == (True, 30)
