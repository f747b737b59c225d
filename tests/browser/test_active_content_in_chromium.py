"""Insert active content at every offset of real pages, and compare our verdict with Chromium's DOM and lol-html."""

from types import SimpleNamespace

import pytest
from lolhtml import HTMLRewriter

from encodingmatrix.analysis import Analysis
from encodingmatrix.rules import RULES, run_rules
from encodingmatrix.sources import Document
from tests.differential.test_hidden_markup import ISO_2022_JP_CONTENT_TYPE, load_japanese_pages

PAGE_COUNT = 2
FIND_MARKER_JS = """([bodies, selector]) => bodies.map((body) => {
  const text = new TextDecoder("iso-2022-jp").decode(Uint8Array.from(body, (character) => character.charCodeAt(0)));
  return new DOMParser().parseFromString(text, "text/html").querySelector(selector) !== null;
})"""


def is_found_by_lol_html(data, selector):
    matches, rewriter = [], HTMLRewriter(lambda _: None)
    rewriter.on(selector, SimpleNamespace(element=matches.append))
    rewriter.write(data)
    rewriter.end()
    return bool(matches)


def list_hidden_offsets(data):
    """List the offsets of the markup that an error says only the browser sees."""
    analysis = Analysis(Document(data=data, content_type=ISO_2022_JP_CONTENT_TYPE))
    findings = run_rules(analysis, [RULES["structure-differs"]]).findings
    if not any(finding.severity == "error" for finding in findings):
        return []
    (difference,) = analysis.structure.compare_encoding(analysis.verdict.encoding).differences
    return [sighting.span.start for sighting in difference.only_in_browser]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("payload", "selector", "hidden_part"),
    [
        ("実行<script id=marker></script>", "script#marker", b"<script id=marker"),
        ("<b title=上 onmarker=1>", "[onmarker]", b"onmarker"),
    ],
)
def test_active_content_that_only_chromium_sees_is_error_at_every_offset(browser, payload, selector, hidden_part):
    texts = [data.decode("iso2022_jp") for data in sorted(load_japanese_pages(), key=len)[:PAGE_COUNT]]
    bodies = [
        (text[:index] + payload + text[index:]).encode("iso2022_jp") for text in texts for index in range(len(text))
    ]
    with browser.new_context() as context:
        is_in_dom = context.new_page().evaluate(FIND_MARKER_JS, [[body.decode() for body in bodies], selector])
    hidden = [
        body
        for body, is_seen in zip(bodies, is_in_dom, strict=True)
        if is_seen and not is_found_by_lol_html(body, selector)
    ]
    assert len(hidden) > 100
    assert [body for body in hidden if body.index(hidden_part) not in list_hidden_offsets(body)] == []
