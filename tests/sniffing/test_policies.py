import random

import pytest

import encodingmatrix as em
from encodingmatrix.sniffing import Context, validate_context
from tests.shared import get_case_id, get_shared_path, load_cases

META = b"<meta charset=koi8-r>"
PADDING = b" " * 1100


def select_cases(*kinds):
    return [case for case in load_cases("sniffing") if case["kind"] in kinds]


def sniff_case(case):
    return em.sniff(case["data"], content_type=case["content_type"], url=case["url"])


@pytest.mark.parametrize("case", select_cases("declared", "fallback"), ids=get_case_id)
def test_sniff_matches_both_browsers_on_declarations(case):
    verdict = sniff_case(case)
    assert (verdict.encoding, verdict.chromium) == (case["firefox"], None)
    assert (verdict.source in ("bom", "header", "meta", "xml")) == (case["kind"] == "declared")


# Only ASCII cases: the verdict does not model how the two detectors differ on legacy text.
@pytest.mark.parametrize(
    "case", [case for case in select_cases("browsers-differ") if case["data"].isascii()], ids=get_case_id
)
def test_verdict_includes_chromium_step_if_browsers_differ(case):
    verdict = sniff_case(case)
    assert (verdict.encoding, verdict.chromium.encoding) == (case["firefox"], case["chromium"])


def test_content_prediction_gives_firefox_text_in_most_cases():
    matches = [
        em.decode_as(case["data"], sniff_case(case).encoding) == em.decode_as(case["data"], case["firefox"])
        for case in select_cases("content")
    ]
    assert sum(matches) >= 0.9 * len(matches)


@pytest.mark.parametrize(
    ("name", "expected_failures"), [("tests1", list(range(48, 55))), ("tests2", []), ("test-yahoo-jp", [])]
)
def test_tld_policy_passes_html5lib_cases_within_prescan(name, expected_failures):
    failures = []
    for number, test in enumerate(
        get_shared_path(f"html5lib/encoding/{name}.dat").read_bytes().split(b"#data\n")[1:], 1
    ):
        data, label = test.split(b"\n#encoding\n")
        if em.sniff(data, policy="tld").encoding != em.normalize_label(label.decode()):
            failures.append(number)
    assert failures == expected_failures


@pytest.mark.parametrize(
    ("data", "context", "expected"),
    [
        (META, {"transport_encoding": "gbk"}, "GBK GBK GBK KOI8-R"),
        (b"<p>", {"url": "jp", "locale": "ru"}, "Shift_JIS Shift_JIS windows-1251 UTF-8"),
        (b"<script>" + META, {}, "windows-1252 KOI8-R KOI8-R KOI8-R"),
        (PADDING + META, {}, "KOI8-R windows-1252 windows-1252 UTF-8"),
        (b"<?xml encoding='gbk'?>", {}, "GBK GBK GBK UTF-8"),
        (META, {"content_type": "application/xhtml+xml"}, "UTF-8 UTF-8 UTF-8 KOI8-R"),
        (b"", {"content_type": "Content-Type: text/html; charset=gbk"}, "GBK GBK GBK GBK"),
        (b"\xff\xfe", {"transport_encoding": "gbk"}, "UTF-16LE UTF-16LE UTF-16LE UTF-16LE"),
    ],
)
def test_policies_differ_in_precedence_and_fallback(data, context, expected):
    policies = ["browser", "tld", "locale", "html5rw"]
    assert [em.sniff(data, policy=policy, **context).encoding for policy in policies] == expected.split()


@pytest.mark.parametrize(
    ("data", "problem", "label"),
    [
        (b"<!--" + META + b"-->", "in-comment", b"koi8-r"),
        (b"<script>'" + META + b"'</script>", "in-raw-text", b"koi8-r"),
        (b"<p>" + PADDING + META, "late", b"koi8-r"),
        (b"<meta charset=utf8mb4>", "unknown-label", b"utf8mb4"),
        (b"<meta charset='&#" + b"1" * 5000 + b"'>", "unknown-label", b"&#" + b"1" * 5000),
        (b"<meta content='text/html; charset=gbk'>", "no-pragma", b"gbk"),
        (b"<meta http-equiv=content-type value='a;charset=gbk'>", "misspelt-attribute", b"gbk"),
        (b"<meta chartset=gbk>", "misspelt-attribute", b"gbk"),
        (b"<meta charset='gbk'", "malformed", b"gbk"),
        (b"\n<?xml encoding='gbk'?>", "malformed", b"gbk"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_ignored_declaration_has_problem_and_label_span(data, problem, label):
    (step,) = (step for step in em.sniff(data).steps if step.outcome == "ignored")
    assert (step.problem, data[slice(*step.label_span)]) == (problem, label)


@pytest.mark.parametrize(
    ("data", "header", "firefox", "chromium"),
    [
        (b"<head>&#32;\0" + PADDING + META, None, "KOI8-R", "KOI8-R"),
        (b"<head>" + PADDING + b"x" + META, None, "KOI8-R", "KOI8-R"),
        (b"</head><frameset>" + META, None, "windows-1252", "KOI8-R"),
        (b"<meta charset='koi8-r&#1;'>", None, "windows-1252", "windows-1252"),
        (b"<meta charset='koi8&#45r&Tab;'>", None, "KOI8-R", "KOI8-R"),
        (b"<?xml ENCODING='l2' encoding='koi8-r'?>", None, "KOI8-R", "KOI8-R"),
        (b"", "text/html;charset=l2,text/html;charset=koi8-r,text/html", "KOI8-R", "KOI8-R"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_sniff_matches_browsers_on_edge_cases(data, header, firefox, chromium):
    verdict = em.sniff(data, content_type=header)
    assert (verdict.encoding, (verdict.chromium or verdict).encoding) == (firefox, chromium)


def test_truncated_utf_8_falls_back_to_default():
    data = "<p>町の図書館は毎週月曜日がお休みです。".encode()[:-1]
    assert em.sniff(data, url="a.ru").encoding == "windows-1251"
    from_disk = em.sniff(data, url="file:///a.html")
    assert (from_disk.encoding, from_disk.chromium.encoding) == ("windows-1252", "UTF-8")


def test_charset_in_description_is_not_declaration():
    steps = em.sniff(b"<meta name=description content='Set charset=gbk'>").steps
    assert [step.outcome for step in steps if step.source == "meta"] == ["absent"]


def test_verdict_records_every_step():
    verdict = em.sniff(b"<p>" + META, content_type="text/html;charset=latin1;charset=gbk", url="a.com")
    assert [(step.source, step.outcome) for step in verdict.steps] == [
        ("bom", "absent"), ("header", "won"), ("header", "ignored"), ("meta", "lost"), ("xml", "absent"),
        ("content", "skipped"), ("tld", "absent"), ("locale", "lost"),
    ]  # fmt: skip
    assert (verdict.encoding, verdict.certain, verdict.steps[3].span) == ("windows-1252", True, (3, 24))


def test_winning_step_is_retained_beyond_step_limit():
    verdict = em.sniff(b"<meta charset=no>" * 100 + META * 2)
    assert (verdict.encoding, verdict.certain, verdict.steps_left_out) == ("KOI8-R", False, 81)


def test_prescan_reads_only_meta_tags_in_first_1024_bytes():
    assert em.prescan_for_meta_charset(b"<title>" + META) == "KOI8-R"
    assert em.prescan_for_meta_charset(PADDING + META) is None
    assert em.prescan_for_meta_charset(b"<?xml encoding='gbk'?>") is None


@pytest.mark.parametrize("call", [em.sniff, em.decode])
@pytest.mark.parametrize(
    ("data", "context", "message"),
    [
        (META, {"content_type": "text/html", "transport_encoding": "gbk"}, "not both"),
        (META, {"policy": "safari"}, "no policy"),
        ("text", {}, "Expected bytes"),
    ],
)
def test_invalid_arguments_raise_input_error(call, data, context, message):
    with pytest.raises(em.InputError, match=message):
        call(data, **context)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "safari"}, "no policy 'safari'"),
        ({"policy": ["browser"]}, "no policy"),
        ({"content_type": b"text/html"}, "content_type must be a str or None, not bytes: b'text/html'"),
        ({"transport_encoding": 5}, "transport_encoding must be a str"),
        ({"locale": ["ja"]}, "locale must be a str"),
    ],
)
def test_validate_context_and_sniff_reject_invalid_option(options, message):
    with pytest.raises(em.InputError, match=message):
        validate_context(Context(**options))
    with pytest.raises(em.InputError, match=message):
        em.sniff(META, **options)


@pytest.mark.parametrize(("name", "value"), [("url", "index.html"), ("locale", "Russian")])
def test_validate_context_rejects_unparsable_value_only_if_strict(name, value):
    context = Context(**{name: value})
    validate_context(context)
    with pytest.raises(em.InputError, match=value):
        validate_context(context, strict=True)


def test_decode_strips_only_one_bom():
    assert em.decode(b"\xef\xbb\xbf" * 2 + b"a") == ("\ufeffa", "UTF-8")
    assert em.decode(b"\xfe\xff\0a", policy="html5rw") == ("a", "UTF-16BE")


def test_decode_fast_path_matches_sniff():
    fragments = [
        META, b"<META CHARSET='gbk'/>", b"<meta charset=big5/>", b'<meta charset="utf-16" />', b"<meta charset=no>",
        b'<meta http-equiv="Content-Type" content="text/html; charset=sjis">', b'<meta name="a" content="b">',
        b"<title>", b"</title>", b"<!--", b"-->", b"<script>", b"<a b='", b"'>",
        b"</script>", b"<svg>", b"<frameset>", b"<![CDATA[>", b"<p>", b"<",
        b" " * 990, b"<?xml encoding='l2'?>", b"<\0?\0x\0", b"\0<\0?\0x",
    ]  # fmt: skip
    rng = random.Random(1)
    for _ in range(4000):
        data = b"".join(rng.choices(fragments, k=rng.randrange(6)))
        header = rng.choice([None, None, "text/html", "text/plain", "text/html;charset=l3", "text/html;charset=no"])
        assert em.decode(data, content_type=header)[1] == em.sniff(data, content_type=header).encoding, (data, header)
