"""The browsers' detectors replace our prediction everywhere in a displayed report."""

import json

import pytest

from encodingmatrix.analysis import Analysis
from encodingmatrix.reporting.browser_results import compute_browser_results
from encodingmatrix.reporting.report import build_report
from encodingmatrix.sniffing import Context, Detectors
from encodingmatrix.sources import Document

PAGE = "<p>Старый мост через реку закрыли на ремонт.".encode("windows-1251")


def compute_results(firefox_encoding, chromium_encoding, locale="en"):
    analysis = Analysis(Document(data=PAGE), Context(locale=locale))
    detectors = Detectors(lambda *_: lambda *_: firefox_encoding, lambda *_: chromium_encoding)
    return compute_browser_results(analysis, build_report(analysis), detectors)


@pytest.mark.parametrize(
    ("firefox_encoding", "chromium_encoding", "expected_severity"),
    [
        ("windows-1251", "windows-1251", "warning"),
        ("KOI8-U", "windows-1251", "error"),
        ("windows-1251", "GBK", "error"),
    ],
)
def test_report_follows_detectors(firefox_encoding, chromium_encoding, expected_severity):
    report = json.loads(compute_results(firefox_encoding, chromium_encoding).report.to_json())
    assert [(choice["encoding"], choice["predicted"]) for choice in report["browsers"][:2]] == [
        (firefox_encoding, False),
        (chromium_encoding, False),
    ]
    assert report["verdict"]["encoding"] == report["policies"][0]["encoding"] == firefox_encoding
    assert (report["findings"][0]["code"], report["findings"][0]["severity"]) == ("undeclared", expected_severity)
    assert report["actual"] == "windows-1251"


@pytest.mark.parametrize(("locale", "expected"), [("ru", True), ("en", False)])
def test_report_says_that_it_depends_on_browser_only_if_they_disagree(locale, expected):
    results = compute_results("windows-1251", "windows-1251", locale)
    assert results.is_unanimous is expected
    assert ("depends on" not in results.report.headline + results.report.findings[0].message) is expected
