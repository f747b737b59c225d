"""Repair of generated pages in every language of the model."""

import functools

import pytest

import encodingmatrix as em
from tests.fixes.scenarios import generate_scenarios, is_recovered

# One sentence cannot always distinguish similar encodings, such as ISO-8859-4 and ISO-8859-10.
MIN_RECOVERY_RATE = {
    "right label": 1,
    "says UTF-8": 0.97,
    "undeclared": 0.97,
    "says Latin-1": 0.94,
    "wrong header": 0.97,
    "plain text": 0.97,
    "stale meta": 1,
    "legacy part in UTF-8": 0.97,
    "UTF-8 part in legacy": 1,
    "legacy misread": 0.88,
    "legacy misread in part": 0.85,
    "correct UTF-8": 1,
    "BOM": 1,
    "UTF-16 and UTF-32": 1,
    "cut off": 1,
    "UTF-8 misread": 1,
    "UTF-8 misread in part": 1,
    "UTF-8 misread twice": 1,
    "garbled references": 1,
}


@functools.cache
def load_scenarios():
    return list(generate_scenarios())


def test_every_category_has_minimum_recovery_rate():
    assert {scenario.category for scenario in load_scenarios()} == set(MIN_RECOVERY_RATE)


@pytest.mark.parametrize("category", MIN_RECOVERY_RATE)
def test_repair_meets_minimum_recovery_rate(category):
    scenarios = [scenario for scenario in load_scenarios() if scenario.category == category]
    failed_names = []
    for scenario in scenarios:
        repaired = em.repair(scenario.data, scenario.content_type).data
        assert em.repair(repaired, scenario.content_type).data == repaired, scenario.name
        if not is_recovered(repaired, scenario.expected_text):
            failed_names.append(scenario.name)
    assert len(failed_names) <= (1 - MIN_RECOVERY_RATE[category]) * len(scenarios), failed_names


@pytest.mark.parametrize("category", ["right label", "correct UTF-8", "BOM"])
def test_correct_page_has_no_warning_in_any_language(category):
    for scenario in (scenario for scenario in load_scenarios() if scenario.category == category):
        report = em.analyze(scenario.data)
        assert report.headline.startswith("Nothing is wrong."), (scenario.name, report.headline)
        assert {finding.severity for finding in report.findings} <= {"note"}
