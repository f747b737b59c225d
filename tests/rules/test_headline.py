import pytest

from encodingmatrix.analysis import Analysis
from encodingmatrix.reporting.browser_results import compute_browser_results
from encodingmatrix.reporting.report import build_report
from encodingmatrix.sources import Document
from tests.sources.captures import CONTENT_TYPE, PAGE


def compute_results(content_type):
    analysis = Analysis(Document(data=PAGE, content_type=content_type))
    return compute_browser_results(analysis, build_report(analysis))


@pytest.mark.parametrize("content_type", [CONTENT_TYPE, "text/html", "text/html; charset=koi8-r"])
def test_headline_parts_format_to_report_headline(content_type):
    results = compute_results(content_type)
    assert results.headline.format_text() == results.report.headline


def test_headline_omits_status_that_repeats_title():
    headline = compute_results(CONTENT_TYPE).headline
    assert headline.format_text("Nothing is wrong") == headline.statement
    assert headline.format_text("Another title") == f"Nothing is wrong. {headline.statement}"
