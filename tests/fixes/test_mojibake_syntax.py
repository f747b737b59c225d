"""A mojibake fix changes values and never syntax: in `repair`, and in the lines of the filter."""

import csv
import io
import json
import random

import pytest

import encodingmatrix as em
from encodingmatrix.file_types.data_structure import has_same_structure
from encodingmatrix.file_types.registry import FILE_TYPES
from encodingmatrix.mojibake.lines import fix_line, has_pipe_delimiter
from tests.fixes.scenarios import build_page
from tests.mojibake.fuzz_inputs import build_mixed_text
from tests.shared import get_case_id, load_cases

MOJIBAKE_KINDS = ("correct-", "garbled-", "mojibake-", "read-as-utf16")


def repair_text(text, name, suspected=False):
    return em.repair(text.encode(), name=name, suspected=suspected).data.decode().removeprefix("\ufeff")


def filter_text(text, _name, suspected=False):
    lines = text.split("\n")
    fixed_lines = [fix_line(line, None, has_pipe_delimiter(lines[0])) for line in lines]
    return "\n".join(line.result.text if suspected else line.sure_text for line in fixed_lines)


@pytest.mark.parametrize("fix_text", [repair_text, filter_text])
@pytest.mark.parametrize("suspected", [False, True])
@pytest.mark.parametrize(
    ("name", "text", "kept_text"),
    [
        pytest.param("a.json", '{"Ã©": "cafÃ© crÃ¨me", "é": 2}', '{"Ã©": "', id="json-key"),
        pytest.param("a.json", '{"clÃ©": "cafÃ© crÃ¨me", "Ã©tÃ©": "thÃ©"}', '"Ã©tÃ©": "thé"', id="all-json-keys"),
        pytest.param("a.csv", 'a,b\n"cafÃ© crÃ¨me","â€œokâ€"\n1,"x"\n', '"\n1,"x"', id="csv-closing-quote"),
        pytest.param("a.csv", 'a|b|c\n"cafÃ© crÃ¨me"|"â€œokâ€"|x\n', '"|x', id="quote-before-pipe"),
        pytest.param("a.sql", "INSERT INTO t VALUES ('cafÃ© crÃ¨me','cafÃ© â€','x');", "','x')", id="sql-quote"),
        pytest.param("a.txt", "a: cafÃ© crÃ¨me\nb: ['cafÃ© â€', 'x']", "', 'x']", id="yaml-quote"),
    ],
)
def test_fix_changes_value_and_keeps_syntax(fix_text, suspected, name, text, kept_text):
    fixed_text = fix_text(text, name, suspected)
    assert "café crème" in fixed_text
    assert kept_text in fixed_text


@pytest.mark.parametrize("fix_text", [repair_text, filter_text])
def test_fix_keeps_pipe_that_is_valid_trail_byte(fix_text):
    cell = "今天天气很好我们去公园".encode("gbk").decode("cp1252")
    fixed_text = fix_text(f"a|b\n{cell}|x\n{cell[:-1]}|y\n", "a.csv", suspected=True)
    assert [line.count("|") for line in fixed_text.splitlines()] == [1, 1, 1]
    assert "今天天气很好我们去公园|x" in fixed_text


@pytest.mark.parametrize("seed", range(12))
def test_fix_keeps_structure_of_generated_json_and_csv(seed):
    rng = random.Random(seed)
    cells = [build_mixed_text(rng.randbytes(7)) for _ in range(6)]
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows([("a", "b", "c"), cells[:3], cells[3:]])
    texts = {
        "csv": table.getvalue(),
        "json": json.dumps(dict(zip(cells[:3], cells[3:], strict=True)), ensure_ascii=False),
    }
    for suffix, text in texts.items():
        for fix_text in repair_text, filter_text:
            fixed_text = fix_text(text, f"a.{suffix}", suspected=True)
            assert has_same_structure(text.encode(), fixed_text.encode(), FILE_TYPES[suffix])


def test_text_read_as_utf_16_is_fixed_in_page_unless_it_adds_markup():
    plain, markup = (text.decode("utf-16-le") for text in (b"Thank you for your order", b"<script>alert(1)</script> "))
    fixed_text = repair_text(build_page(f"<p>{plain}</p><p>{markup}</p>"), "a.html", suspected=True)
    assert fixed_text == build_page(f"<p>Thank you for your order</p><p>{markup}</p>")


def test_table_read_as_utf_16_is_fixed_on_request():
    text = "name,city\nAnna Smith,London\nPeter Jones,Leeds\n"
    mojibake = text.encode().decode("utf-16-le")
    assert [repair_text(mojibake, "a.csv", suspected) for suspected in (False, True)] == [mojibake, text]


@pytest.mark.parametrize(
    "text", ["Dear Mr Sato,\n\nありがとうございます。\n", 'Subject: "report"\n明日の会議について\n'], ids=ascii
)
def test_iso_2022_jp_without_escape_bytes_is_fixed_in_plain_text(text):
    assert repair_text(text.encode("iso2022_jp").decode().replace("\x1b", ""), "a.txt") == text


def test_mime_encoded_word_stays_in_document():
    text = "Subject: =?UTF-8?B?0KHRh9GR0YIg0LfQsCDQvNCw0Lk=?= {}\n"
    assert repair_text(text.format("cafÃ© crÃ¨me"), "a.txt") == text.format("café crème")


def test_report_does_not_offer_replacement_characters_as_text():
    findings = em.analyze(build_page("<p>пїЅпїЅпїЅпїЅ пїЅпїЅпїЅпїЅ</p>").encode()).findings
    assert "lost-text" in [finding.code for finding in findings]
    assert not any("\ufffd" in finding.message or "right text" in finding.fix for finding in findings)


@pytest.mark.parametrize(
    "case",
    [case for case in load_cases("text") if case["call"] == "repair" and case["kind"].startswith(MOJIBAKE_KINDS)],
    ids=get_case_id,
)
def test_repair_gives_expected_text_of_case(case):
    data = em.repair(case["data"], case["content_type"], name=case["name"]).data
    assert case["expected_text"] in data.decode()
    assert em.repair(data, case["content_type"], name=case["name"]).data == data
