"""Fit the weights of the mojibake model, and write py/encodingmatrix/mojibake/weights.py."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from encodingmatrix.mojibake import weights
from encodingmatrix.mojibake.context import NO_CONTEXT
from encodingmatrix.mojibake.early_exits import extract_letter_evidence, extract_western_features, extract_word_features
from encodingmatrix.mojibake.misdecodings import reverse_western_utf_8
from encodingmatrix.mojibake.ranking import Hypothesis, Ranking

from .calibration import collect_calibration_rows
from .examples import Example, generate_examples
from .optimizer import LabelledHypotheses, fit_weights

# They select the layer that the exhaustive search extends, and start the optimizer. The committed weights have no
# influence on the new ones.
INITIAL_WEIGHTS = {
    "language_cost": 0.5,
    "lexicon_gain": -0.5,
    "source_prior": 1,
    "anomalies": 1.5,
    "western_signatures": 3,
    "encoded_words": 20,
    "lost_characters": 0.5,
    "mixed_script_typos": 4,
    "non_linguistic_runs": 5,
    "non_linguistic_characters": 1,
    "x": 3,
    "repeated_evidence": 0.5,
    "unsupported_losses": 2,
    "utf_8_layers": 1,
    "legacy_layers": 3,
    "utf_8_decoder_prior": 0.7,
    "legacy_decoder_prior": 0.7,
    "utf_8_partial_extent": 2,
    "legacy_partial_extent": 2,
    "text_transformation_prior": 0.7,
    "corruption_prior": 0.7,
    "recovery_cost": 0.5,
    "ascii_excess": 0.5,
} | {
    f"{kind}:{name}": weight
    for kind in ("noise", "unexplained")
    for name, weight in (
        ("bias", 10),
        ("characters", 2.5),
        ("wide_characters", 2.5),
        ("blocks", 2),
        ("encoded_words", 20),
    )
}
_CANDIDATE_PENALTY = 2.0
_EXIT_PENALTY = 0.3
_CALIBRATION_PENALTY = 1.0
# The early exits need no search, so they can afford more examples.
_EXIT_EXAMPLE_SCALE = 4
# Text without anomalies is far more often correct than the families' sizes imply.
_EXIT_CORRECT_SCALE = 2
# Hypotheses that cost this much more than the right one, by the initial weights, do not affect the fit.
_MAX_INITIAL_COST_GAP = 30.0
_MIN_WEIGHT = 0.02
_WORKER_COUNT = 3
_CHUNK_SIZE = 200


def label_hypotheses(example: Example, hypotheses: Sequence[Hypothesis]) -> LabelledHypotheses:
    """Return the features of `hypotheses` with their labels. If no text is right, "unexplained" is."""
    texts = [None if hypothesis.kind == "unexplained" else hypothesis.candidate.text for hypothesis in hypotheses]
    if example.original in texts:
        labels = [text == example.original for text in texts]
    else:
        labels = [text is not None and example.accepts(text) for text in texts]
    if not any(labels):
        labels = [hypothesis.kind == "unexplained" for hypothesis in hypotheses]
    max_cost = hypotheses[labels.index(True)].cost + _MAX_INITIAL_COST_GAP
    return [
        ({name: value for name, value in hypothesis.features.items() if value}, label)
        for hypothesis, label in zip(hypotheses, labels, strict=True)
        if hypothesis.cost <= max_cost
    ]


def search_example(example: Example) -> LabelledHypotheses:
    return label_hypotheses(
        example, Ranking(example.text, NO_CONTEXT, INITIAL_WEIGHTS, math.inf).rank_hypotheses("all")
    )


def generate_exit_examples() -> list[Example]:
    return generate_examples("training", seed=1, scale=_EXIT_EXAMPLE_SCALE, correct_scale=_EXIT_CORRECT_SCALE)


def fit_exit_weights() -> list[dict[str, float]]:
    """Return the weights of the exits for correct text, by letters and by words, and for UTF-8 read as Western."""
    examples = generate_exit_examples()
    rows = [
        (evidence, example.text == example.original)
        for example in examples
        if (evidence := extract_letter_evidence(example.text)) and evidence.features
    ]
    letter_weights = _fit_logistic((evidence.features, is_right) for evidence, is_right in rows)
    word_weights = _fit_logistic(
        (extract_word_features(evidence), is_right) for evidence, is_right in rows if evidence.tag
    )
    western_weights = _fit_logistic(
        (features, western[1] == example.original)
        for example in examples
        if (western := reverse_western_utf_8(example.text))
        and (features := extract_western_features(example.text, western[1], letter_weights))
    )
    return [letter_weights, word_weights, western_weights]


def _fit_logistic(rows: Iterable[tuple[Mapping[str, float], bool]], penalty: float = _EXIT_PENALTY) -> dict[str, float]:
    """Return weights under which the cost of a row's features is the log odds that its label is false."""
    return fit_weights([[(features, label), ({}, not label)] for features, label in rows], {}, penalty)


def render_weights(tables: Mapping[str, Mapping[str, float]]) -> str:
    """Return Python source with one weight per line: the named features, and then the character classes."""
    source = '"""Generated by `python -m tools.mojibake_model`. Do not edit."""\n'
    for table_name, table in tables.items():
        names = sorted(table, key=lambda name: (len(name) <= 2, name))
        rows = (
            f"    {json.dumps(name)}: {round(table[name], 3)},\n" for name in names if abs(table[name]) >= _MIN_WEIGHT
        )
        source += f"\n{table_name} = {{\n{''.join(rows)}}}\n"
    return source


def write_calibrated_weights(tables: Mapping[str, Mapping[str, float]]) -> None:
    """Write `tables`, and then add the calibration, fitted on examples that the candidate weights have not seen."""
    path = Path(weights.__file__)
    path.write_text(render_weights({**tables, "CALIBRATION_WEIGHTS": {}}), "utf-8")
    calibration = _fit_logistic(collect_calibration_rows(generate_exit_examples(), _WORKER_COUNT), _CALIBRATION_PENALTY)
    path.write_text(render_weights({**tables, "CALIBRATION_WEIGHTS": calibration}), "utf-8")


def main() -> None:
    with ProcessPoolExecutor(_WORKER_COUNT) as executor:
        exit_weights = executor.submit(fit_exit_weights)
        labelled = list(executor.map(search_example, generate_examples("training"), chunksize=_CHUNK_SIZE))
    tables = (fit_weights(labelled, INITIAL_WEIGHTS, _CANDIDATE_PENALTY), *exit_weights.result())
    names = ("CANDIDATE_WEIGHTS", "LETTER_EXIT_WEIGHTS", "WORD_EXIT_WEIGHTS", "WESTERN_EXIT_WEIGHTS")
    write_calibrated_weights(dict(zip(names, tables, strict=True)))


if __name__ == "__main__":
    main()
