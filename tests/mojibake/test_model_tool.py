"""The parts of tools.mojibake_model that need no download."""

import functools
import math
import runpy
from pathlib import Path

import pytest

from encodingmatrix.mojibake import classifier, weights
from tests.guessing.sentences import SENTENCES
from tools.mojibake_model.__main__ import fit_candidate_weights, render_weights
from tools.mojibake_model.classifier_fit import build_dataset, encode_weights, fit_classifier
from tools.mojibake_model.examples import is_hard_negative
from tools.mojibake_model.optimizer import fit_weights


def test_fit_weights_recovers_log_odds():
    examples = [[({"cost": 2}, is_right), ({}, not is_right)] for is_right in [True] * 100 + [False] * 900]
    assert fit_weights(examples, {}, penalty=1e-6)["cost"] == pytest.approx(math.log(9) / 2, abs=0.01)


def test_fit_candidate_weights_excludes_feature_that_must_not_be_negative():
    examples = [[({"anomalies": 1, "other": 1}, True), ({}, False)]] * 100
    table = fit_candidate_weights(examples)
    assert "anomalies" not in table
    assert table["other"] < 0


def test_fitted_classifier_file_separates_its_examples(tmp_path, monkeypatch):
    texts = [sentence for _, sentence in SENTENCES.values() if not sentence.isascii()]
    examples = [(text, False) for text in texts] + [(text.encode().decode("latin-1"), True) for text in texts]
    dataset, fitted_weights = fit_classifier(build_dataset(examples * 20))
    (path := tmp_path / "weights.bin").write_bytes(encode_weights(dataset.keys, fitted_weights))
    monkeypatch.setattr(classifier, "FILE_PATH", path)
    monkeypatch.setattr(classifier, "_load_tables", functools.cache(classifier._load_tables.__wrapped__))
    assert [(text, classifier.compute_mojibake_log_odds(text) > 0) for text, _ in examples] == examples


def test_committed_weights_are_as_the_tool_renders_them():
    tables = {name: table for name, table in runpy.run_path(weights.__file__).items() if name.endswith("_WEIGHTS")}
    assert render_weights(tables) == Path(weights.__file__).read_text("utf-8")


@pytest.mark.parametrize(("text", "expected"), [("Tom猫", True), ("2/√π", True), ("café", False), ("plain", False)])
def test_is_hard_negative_selects_reversible_text(text, expected):
    assert is_hard_negative(text) == expected
