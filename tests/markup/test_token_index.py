import json
import random
import re
from itertools import groupby

import pytest
import turbohtml

from encodingmatrix.markup import TokenIndex
from tests.oracles import generate_adversarial_documents
from tests.shared import get_shared_path

SUITES = ["contentModelFlags", "domjs", "escapeFlag", "test1", "test2", "test3", "test4"]
# An html5lib test can start in any tokenizer state. These start tags put our tokenizer in that state.
ELEMENTS_BY_STATE = {
    "RCDATA state": ["title", "textarea"],
    "RAWTEXT state": ["xmp", "style"],
    "Script data state": ["script"],
    "PLAINTEXT state": ["plaintext"],
}
KIND_BY_HTML5LIB_TYPE = {
    "StartTag": "start",
    "EndTag": "end",
    "Comment": "comment",
    "DOCTYPE": "doctype",
    "Character": "text",
}


def tokenize_utf_8(data):
    token_index = TokenIndex(data, lambda start, end: data[start:end].decode("utf-8", "surrogatepass"))
    tokens = list(map(token_index.build_token, token_index.iter_raw_tokens()))
    assert [0, *(token.end for token in tokens)] == [*(token.start for token in tokens), len(data)]
    return tokens


def merge_text(rows):
    return [row for key, run in groupby(rows) for row in ([key] if key[0] == "text" else run)]


def summarize_token(token):
    return token.kind, token.name, list(dict.fromkeys(token.attributes)) if token.kind == "start" else []


def summarize_html5lib_token(kind, name=None, attributes=(), *_):
    return (
        KIND_BY_HTML5LIB_TYPE[kind],
        None if kind in ("Comment", "Character") else name,
        list(attributes) if kind == "StartTag" else [],
    )


def unescape_code_points(text):
    return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda match: chr(int(match[1], 16)), text)


def build_html5lib_document(case, state):
    """Build a document that runs `case` in `state`, the number of setup tokens, and the expected tokens."""
    text = unescape_code_points(case["input"]) if case.get("doubleEscaped") else case["input"]
    expected = [summarize_html5lib_token(*token) for token in case["output"]]
    if state == "Data state":
        return text, 0, expected
    if state == "CDATA section state":
        # html5lib has no CDATA token, and emits the content as text.
        return f"<svg><![CDATA[x{text}", 1, [("text", None, []), *expected]
    element, last_start_tag = ELEMENTS_BY_STATE[state][0], case.get("lastStartTag")
    if last_start_tag == "xmp":
        # html5lib pairs xmp with every state, which no document can do, so substitute the element of the state.
        text = re.sub("(?i)xmp", lambda match: element if match[0].islower() else element.upper(), text)
        expected = [(kind, element if name == "xmp" else name, rest) for kind, name, rest in expected]
    elif last_start_tag in ELEMENTS_BY_STATE[state]:
        element = last_start_tag
    elif f"</{element}" in text.lower():
        # Without a start tag, html5lib treats every end tag as text, so truncate the input before the last one.
        text = text[: text.lower().rindex(f"</{element}")]
    return f"<{element}>{text}", 1, expected


@pytest.mark.parametrize("suite", SUITES)
def test_tokens_match_html5lib_suite(suite):
    for case in json.loads(get_shared_path(f"html5lib/tokenizer/{suite}.test").read_bytes())["tests"]:
        for state in case.get("initialStates", ["Data state"]):
            text, setup_count, expected = build_html5lib_document(case, state)
            actual = [
                summarize_token(token) for token in tokenize_utf_8(text.encode("utf-8", "surrogatepass"))[setup_count:]
            ]
            actual = [("text", None, []) if row[0] == "cdata" else row for row in actual if row[0] != "ignored"]
            assert merge_text(actual) == merge_text(expected), (case["description"], state, text)


def check_against_turbohtml(data):
    """Assert that the tags in `data` match turbohtml's. Its tokenizer has no tree builder, so skip SVG and MathML."""
    text = data.decode("latin-1")
    if not re.search("(?i)<svg|<math", text):
        kinds = {turbohtml.TokenType.START_TAG: "start", turbohtml.TokenType.END_TAG: "end"}
        expected = [
            (kinds[token.type], token.tag, list(dict(token.attrs)))
            for token in turbohtml.tokenize(text)
            if token.type in kinds
        ]
        actual = [
            (token.kind, token.name, list(dict.fromkeys(token.attributes))) for token in tokenize_utf_8(text.encode())
        ]
        assert [row for row in actual if row[0] in kinds.values()] == expected, data


def test_tags_match_turbohtml_on_random_markup():
    parts = (
        b"""< </ > / = " ' - -- ! <!-- --> <? <!doctype a B script <script> </script <title> </TITLE> \0 \xe9""".split()
    )
    rng = random.Random(2)
    for _ in range(8000):
        vocabulary = [*rng.sample([*parts, b" ", b"\r", b"\f"], 7), b"<a ", b">"]
        check_against_turbohtml(b"".join(rng.choices(vocabulary, k=rng.randrange(16))))


def is_foreign_content(prefix):
    """Check whether `prefix` ends in foreign content, where a <u> inside <style> is a tag instead of raw text."""
    return any(
        token.name == "u" for token in tokenize_utf_8(f"<!doctype html><body>{prefix}<style><u></style>".encode())
    )


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("<svg>", True), ("<SVG/>", False), ("<svg a=b/>", True), ("<svg><g></svg>", False), ("<svg><desc>", False),
        ("<svg><desc/>", True), ("<svg><p>", False), ("<svg></p>", False), ("<svg><font>", True),
        ("<svg><font size>", False), ("<math><mi>", False), ("<math><mi><mglyph>", True), ("<svg><mi>", True),
        ("<math><annotation-xml encoding='Text&#47;HTML'>", False), ("<math><annotation-xml><svg><title>", False),
        ("<div><svg></div>", False), ("<svg></div>", True), ("<span><div><svg></span>", True),
        ("<svg><foreignObject><p>a<p>b</p></foreignObject>", True), ("<svg><desc><div></desc>", False),
        ("<table><td><svg></tr>", False), ("<svg><![CDATA[></svg>]]>", True), ("<svg>" + "<g>" * 20_000, True),
    ],
    ids=lambda value: str(value)[:50],
)  # fmt: skip
def test_style_is_raw_text_only_outside_foreign_content(prefix, expected):
    assert is_foreign_content(prefix) == expected


def test_foreign_content_matches_turbohtml_tree_builder():
    names = "svg svg svg math g desc foreignObject mi annotation-xml div p span li ul h1 h2 x-y br button".split()
    rng = random.Random(1)
    for _ in range(4000):
        vocabulary = rng.sample(names, 5)
        prefix = "".join(
            rng.choice(["<%s>"] * 4 + ["</%s>"] * 2 + ["<%s/>"]) % rng.choice(vocabulary) for _ in range(8)
        )
        tree = turbohtml.parse(f"<!doctype html><body>{prefix}<style><u></style>")
        assert is_foreign_content(prefix) == bool(tree.select("u")), prefix


def test_get_raw_token_at_returns_token_containing_offset():
    data = b"<!doctype html>a < b<svg><style>a{}</style><![CDATA[x]]></svg><script>1<2</script></>" * 9 + b"<a>" * 99
    tokens = list(TokenIndex(data).iter_raw_tokens())
    assert [(token.kind, token.parent) for token in tokens if token.kind in ("text", "cdata")][:4] == [
        ("text", ""), ("text", "style"), ("cdata", ""), ("text", "script"),
    ]  # fmt: skip
    for token in tokens:
        assert (
            TokenIndex(data).get_raw_token_at(token.start) == TokenIndex(data).get_raw_token_at(token.end - 1) == token
        )


def test_iter_attributes_returns_names_and_value_spans():
    token_index = TokenIndex(b"""<A B="1" b='' =c d = e/>""")
    actual = [
        (name, token_index.data[slice(*value)])
        for name, _, value in token_index.iter_attributes(token_index.get_raw_token_at(0))
    ]
    assert actual == [("b", b"1"), ("b", b""), ("=c", b""), ("d", b"e/")]


@pytest.mark.parametrize("filler", [b"", b"long text " * 900], ids=["short", "long"])
def test_get_raw_token_at_is_independent_of_lookup_order(filler):
    rng = random.Random(5)
    for document in generate_adversarial_documents(40):
        data = document + filler + document
        tokens, token_index = list(TokenIndex(data).iter_raw_tokens()), TokenIndex(data)
        for token in [*tokens, *rng.sample(tokens, len(tokens))]:
            assert token_index.get_raw_token_at(rng.randrange(token.start, token.end)) == token


def test_find_segments_extends_index_lazily():
    token_index = TokenIndex(b"<title>a</title>" + b"<p>" * 9000 + b"<svg><title></title>" * 9)
    titles = token_index.find_segments("text", "title")
    initial_steps = token_index.remaining_steps
    assert (next(titles).start, token_index.remaining_steps) == (7, initial_steps)
    assert (list(titles), token_index.remaining_steps < initial_steps) == ([], True)
