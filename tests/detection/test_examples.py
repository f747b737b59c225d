"""The cases of tests/data/text.jsonl that detection alone decides."""

import pytest

import encodingmatrix as em
from tests.shared import get_case_id, load_cases

DETECTION_KINDS = """
    dos-in-detect dos-other-pages mac-other-pages ebcdic halfwidth-kana cjk-signs-only sign-as-delimiter nul-padded
    declared-multi-byte-split valid-utf8-by-accident entry-points-disagree invalid-bytes-taken-for-language
    signs-only-western
""".split()
CASES = [case for case in load_cases("text") if case["kind"] in DETECTION_KINDS or case["id"] == "utf16-crlf-inserted"]


@pytest.mark.parametrize("case", CASES, ids=get_case_id)
def test_entry_point_returns_expected_text(case):
    data, expected = case["data"], case["expected_text"]
    if case["call"] == "repair":
        assert expected in em.repair(data, case["content_type"], name=case["name"]).data.decode()
        return
    assert em.text(data, case["content_type"]) == expected
    if "\ufffd" not in expected:
        assert data.decode(em.detect(data)["encoding"]) == expected
