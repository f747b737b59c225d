import encodingmatrix as em
from tests.fixes.scenarios import build_page


def test_bom_in_inline_element_is_kept_as_word_joiner():
    data = build_page('<p>42°S<span class="gap">\ufeff / \ufeff</span>174°E').encode()
    assert [finding for finding in em.analyze(data).findings if finding.severity != "note"] == []
    assert em.repair(data).data == data
