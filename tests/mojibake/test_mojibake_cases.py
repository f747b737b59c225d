"""The cases in tests/data/garbled.jsonl and correct.jsonl."""

import html
import json

import pytest

import encodingmatrix as em
from tests.shared import get_case_id, load_cases


@pytest.mark.parametrize("case", load_cases("garbled"), ids=get_case_id)
def test_mojibake_case_is_recovered_or_reported(case):
    repaired = em.repair(case["data"], case["content_type"], name=case["name"]).data
    assert em.repair(repaired, case["content_type"], name=case["name"]).data == repaired
    if case["expect"] == "recovered":
        is_json = case["name"].endswith(".json")
        text = json.dumps(json.loads(repaired), ensure_ascii=False) if is_json else repaired.decode()
        assert case["intended_text"] in html.unescape(text)
    else:
        findings = em.analyze(case["data"], content_type=case["content_type"], name=case["name"]).findings
        codes = {finding.code for finding in findings if finding.severity != "note"}
        assert "lost-text" in codes if case["expect"] == "lost" else codes


@pytest.mark.parametrize("case", load_cases("correct"), ids=get_case_id)
def test_correct_case_has_no_mojibake_finding(case):
    codes = {finding.code for finding in em.analyze(case["data"]).findings}
    assert not codes & {"saved-garbling", "suspected-garbling"}
