"""Repair of mixed encodings, encodings that browsers reject and visual Hebrew, and its list of changes."""

import pytest

import encodingmatrix as em
from encodingmatrix.fixes.edit_buffer import MAX_CHANGES
from tests.fixes.scenarios import build_page

RUSSIAN = "Сегодня в городе открылась новая библиотека"
FRENCH = "La fenêtre de l’école est fermée"


def get_problem_codes(data, **context):
    return [finding.code for finding in em.analyze(data, **context).findings if finding.severity != "note"]


def build_mixed_page(*parts):
    """Build a page that declares UTF-8, with `parts` as its body: bytes unchanged, and strings as UTF-8."""
    body = b"".join(part if isinstance(part, bytes) else part.encode() for part in parts)
    return build_page("@@").encode().replace(b"@@", body)


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        ((f"<p>{FRENCH}, ", b"l\x92\xe9t\xe9 aussi"), f"<p>{FRENCH}, l’été aussi"),
        (("<p>l’", b"\xe9t\xe9", " à Noël"), "<p>l’été à Noël"),
        (("<p>© Acme</p><p>", b"It\x92s open"), "<p>© Acme</p><p>It’s open"),
        (("<p>Zażółć gęślą jaźń</p><p>", "Święta są już".encode("cp1250")), "<p>Zażółć gęślą jaźń</p><p>Święta są już"),
        ((f"<p>{RUSSIAN}: ", "Войти".encode("cp1251")), f"<p>{RUSSIAN}: Войти"),
        ((f"<p>{RUSSIAN} ", b"\x97 \xa9 2020"), f"<p>{RUSSIAN} — © 2020"),
        (("<p>今天天气很好</p><p>", "版权所有，学习图片".encode("gbk")), "<p>今天天气很好</p><p>版权所有，学习图片"),
        (("<p>今日は晴れです。", "お問い合わせはこちら".encode("cp932")), "<p>今日は晴れです。お問い合わせはこちら"),
        (
            (f"<p>{FRENCH}<p>", RUSSIAN.encode("cp1251"), "<p>", "Die Straße für größere Wagen".encode("cp1252")),
            f"<p>{FRENCH}<p>{RUSSIAN}<p>Die Straße für größere Wagen",
        ),
    ],
)  # fmt: skip
def test_mixed_segments_are_transcoded_separately(parts, text):
    data = build_mixed_page(*parts)
    repaired = em.repair(data)
    assert (repaired.data.decode(), repaired.lossless) == (build_page(text), True)
    assert set(get_problem_codes(data)) == {"mixed-encodings"}


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        (("<p>", RUSSIAN.encode()[:-1], "...</p>"), f"<p>{RUSSIAN[:-1]}\ufffd...</p>"),
        (("<p>", "今天天气很好".encode()[:-2], "</p>"), "<p>今天天气很\ufffd</p>"),
        ((f"<p>{FRENCH} caf", b"\xc3", "...</p>"), f"<p>{FRENCH} caf\ufffd...</p>"),
        ((f"<p>{FRENCH} ", b"\xff", "</p>"), f"<p>{FRENCH} \ufffd</p>"),
    ],
)
def test_truncated_utf_8_is_not_decoded_as_legacy(parts, text):
    repaired = em.repair(build_mixed_page(*parts))
    assert (repaired.data.decode(), repaired.lossless) == (build_page(text), False)
    assert get_problem_codes(build_mixed_page(*parts)) == ["undecodable-bytes"]


def test_repair_transcodes_two_legacy_encodings_in_one_page():
    data = (
        build_page(f"<p>{FRENCH}</p><p>@@</p>", "windows-1252")
        .encode("cp1252")
        .replace(b"@@", RUSSIAN.encode("cp1251"))
    )
    assert f"<p>{FRENCH}</p><p>{RUSSIAN}</p>" in em.repair(data).data.decode()
    data = build_page(f"<p>{RUSSIAN}</p>" * 3 + "<p>@@</p>", "windows-1251").encode("cp1251")
    data = data.replace(b"@@", "Все права защищены, звоните нам".encode("koi8-r"))
    assert "<p>Все права защищены, звоните нам</p>" in em.repair(data).data.decode()
    assert get_problem_codes(data) == ["mixed-encodings"]


def test_utf_8_bom_before_legacy_text_is_ignored():
    data = b"\xef\xbb\xbf" + build_page(f"<p>{RUSSIAN}</p>", "windows-1251").encode("cp1251")
    assert em.repair(data).data.decode() == build_page(f"<p>{RUSSIAN}</p>")
    assert get_problem_codes(data) == ["wrong-encoding"]


@pytest.mark.parametrize(
    ("text", "label", "codec", "name"),
    [
        ("Die Straße für größere Wagen", "ibm850", "cp850", "IBM850"),
        ("Příští týden začíná škola", "cp852", "cp852", "IBM852"),
        ("Σήμερα άνοιξε η βιβλιοθήκη", "ibm737", "cp737", "IBM737"),
        ("┌──┐ │ab│ └──┘", "437", "cp437", "IBM437"),
        ("Příští týden začíná škola", "x-mac-ce", "mac_latin2", "x-mac-ce"),
        ("今天天气很好", "hz-gb-2312", "hz", "HZ-GB-2312"),
        ("오늘은 날씨가 좋아서", "csISO2022KR", "iso2022_kr", "ISO-2022-KR"),
        (RUSSIAN, "unicode-1-1-utf-7", "utf_7", "UTF-7"),
        (RUSSIAN, "utf-32", "utf_32_be", "UTF-32BE"),
    ],
)
def test_repair_transcodes_encodings_that_browsers_reject(text, label, codec, name):
    data = build_page(f"<p>{text}</p>", label).encode(codec)
    repaired = em.repair(data)
    assert (repaired.data.decode(), repaired.encoding) == (build_page(f"<p>{text}</p>"), name)
    assert get_problem_codes(data)[0] == "unsupported-encoding"
    assert em.repair(build_page(f"<p>{text}</p>", "").encode(codec), encoding=label).encoding == name


@pytest.mark.parametrize("label", ["ibm437", "ibm850", "utf-7", "utf-32", "iso-2022-kr", "hz-gb-2312", "utf-16"])
@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_label_that_contradicts_bytes_is_ignored(label, codec):
    data = build_page(f"<p>{FRENCH}: C++ ~{{a+b}}</p>", label).encode(codec)
    assert f"{FRENCH}: C++ ~{{a+b}}" in em.repair(data, f"text/html; charset={label}").data.decode()


@pytest.mark.parametrize("label", ["", "nonsense", "rot13", "unicode_escape", "idna"])
def test_repair_rejects_unknown_encoding(label):
    with pytest.raises(em.InputError, match="names neither"):
        em.repair(b"<p>a", encoding=label)


def to_visual_order(text):
    return text[::-1].translate(str.maketrans("()", ")("))


FIRST, SECOND, THIRD = "הילדים הלכו אתמול", "עם ההורים שלהם", "ושיחקו שם כל היום"


@pytest.mark.parametrize(
    ("body", "expected_body"),
    [
        (f"<p>{to_visual_order(FIRST)}<br>\r\n  {to_visual_order(THIRD)}</p>", f"<p>{FIRST}<br>\r\n  {THIRD}</p>"),
        (
            f"<p>.{to_visual_order(THIRD)} Windows 98 {to_visual_order(FIRST)}</p>",
            f"<p>{FIRST} Windows 98 {THIRD}.</p>",
        ),
        (
            f"<p>(12.5) {to_visual_order(THIRD)}&nbsp;{to_visual_order(FIRST)}</p>",
            f"<p>{FIRST}&nbsp;{THIRD} (12.5)</p>",
        ),
        (
            f"<p>{to_visual_order(THIRD)} <b>{to_visual_order(SECOND)}</b> {to_visual_order(FIRST)}</p>",
            f"<p>{FIRST} <b>{SECOND}</b> {THIRD}</p>",
        ),
        (f'<p title="{SECOND}">{to_visual_order(f"{FIRST} {THIRD}")}</p>', f'<p title="{SECOND}">{FIRST} {THIRD}</p>'),
        (f"<p>{FIRST} {THIRD}</p>",) * 2,
        (f"<bdo dir=ltr>{to_visual_order(f'{FIRST} {THIRD}')}</bdo>",) * 2,
        (f"<script>'{to_visual_order(f'{FIRST} {SECOND} {THIRD}')}'</script><p>אבא בא</p>",) * 2,
    ],
)
@pytest.mark.parametrize("label", ["iso-8859-8", "windows-1255"])
def test_hebrew_is_reordered_only_if_in_visual_order(body, expected_body, label):
    data = build_page(body, label).encode(label)
    repaired = em.repair(data, suspected=True)
    assert repaired.data.decode() == build_page(expected_body)
    assert em.repair(data).data.decode() == build_page(expected_body if label == "iso-8859-8" else body)
    assert em.repair(repaired.data).changes == ()


def test_misdecoded_visual_hebrew_is_fixed_in_one_repair():
    mojibake = to_visual_order(f"{FIRST} {THIRD}").encode("cp1255").decode("cp1252")
    assert f"{FIRST} {THIRD}" in em.repair(build_page(f"<p>{mojibake}</p>").encode()).data.decode()


@pytest.mark.parametrize("codec", ["cp1251", "utf-16", "utf-32", "gb18030", "iso2022_jp", "utf-7"])
def test_change_span_refers_to_original_bytes(codec):
    label = {"iso2022_jp": "iso-2022-jp"}.get(codec, codec)
    text = build_page(f"<p>{RUSSIAN}</p>\n" * 300 + "<meta charset=big5>", label)
    data = text.encode(codec)
    removed = next(change for change in em.repair(data).changes if change.code == "declaration-removed")
    original = data[removed.span.start : removed.span.end]
    assert original.replace(b"\0", b"") == b"<meta charset=big5>" == removed.before.encode()


def test_changes_above_limit_are_counted():
    repaired = em.repair(build_page("<p>a</p>\ufeff" * (MAX_CHANGES + 7), "").encode())
    assert (len(repaired.changes), repaired.changes_left_out) == (MAX_CHANGES + 1, 7)
    assert "declaration-added" in [change.code for change in repaired.changes]


def test_form_and_linked_file_tasks_appear_only_if_encoding_changes():
    def get_task_codes(body, label):
        changes = em.repair(build_page(f"{body}<p>{RUSSIAN}", label).encode(label)).changes
        return {change.code for change in changes} & {"forms-change", "linked-files-change"}

    assert get_task_codes("<FORM><script src=a.js></script>", "koi8-r") == {"forms-change", "linked-files-change"}
    assert get_task_codes("<link rel=Stylesheet href=a.css>", "koi8-r") == {"linked-files-change"}
    assert not get_task_codes("<form><script src=a.js></script>", "utf-8")
    assert not get_task_codes("<form accept-charset=koi8-r><script type=module src=a></script><!--<form>-->", "koi8-r")


def test_conflicting_header_gives_task():
    changes = em.repair(build_page(RUSSIAN, "").encode("koi8-r"), "text/html; charset=koi8-r").changes
    assert next(change.after for change in changes if change.code == "header-must-change") == "text/html; charset=utf-8"


@pytest.mark.parametrize(
    ("data", "is_lossless"),
    [
        pytest.param(b"<si\xdcx\0><x\0/x>", False, id="stray NULs"),
        pytest.param("wo".encode("utf-32-be"), True, id="UTF-32 without a BOM"),
        pytest.param("<p>été".encode("utf-32")[:-3] + bytes(9) + b"<\0b\0>\0" * 3, False, id="misaligned UTF-32"),
    ],
)
def test_repair_with_nuls_is_idempotent(data, is_lossless):
    repaired = em.repair(data)
    assert (em.repair(repaired.data).data, repaired.lossless) == (repaired.data, is_lossless)


def test_ascii_declaration_excludes_utf_16():
    data = b"<meta charset=utf-8>" + "<p>été".encode().replace(b"", b"\0", 5) * 9
    assert em.analyze(data).actual == "UTF-8"


@pytest.mark.parametrize(("word", "is_sure"), [("Kowalską", False), ("Dąbrowski", True)])
def test_single_letter_that_may_be_superscript_is_unsure(word, is_sure):
    repaired = em.repair(f"<p>Pan {word} to jest on.".encode("cp1250"))
    assert (word in repaired.data.decode(), repaired.sure) == (True, is_sure)
