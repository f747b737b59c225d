"""Fit the weights in encodingmatrix/detection/weights.py: python -m tools.detection [--seed N]

Each stage is fitted by maximum likelihood on the training documents that the earlier stages pass on to it. The
documents come from the installed gettext catalogs, so another set of packages gives slightly different weights.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from encodingmatrix.decoding.codec import CODEC_BY_NAME
from encodingmatrix.decoding.conclusive_utf_8 import is_conclusive_utf_8
from encodingmatrix.detection import DetectionCache, DetectionHints, EncodingPriors, ranking
from encodingmatrix.detection.priors import build_priors
from encodingmatrix.detection.scoring_stages import BYTE_STAGE, STAGES, StageScores, iter_stage_scores

from .cases import Case, generate_cases

_OUTPUT_PATH = Path(ranking.__file__).with_name("weights.py")
_SCALE = 24
# The assumed share of each category among real documents, apart from the long UTF-8 ones, which need no scoring.
_SHARE_BY_CATEGORY = {
    "web": 0.62,
    "UTF-8": 0.25,
    "unmodelled": 0.02,
    "non-web": 0.04,
    "data": 0.03,
    "unsupported": 0.04,
}
_RIDGE_PENALTY = 0.05
_MAX_ITERATIONS = 60
_DIGITS = 4


class _Example(NamedTuple):
    """The scores of one document in each stage that it can reach, and which of their decodings are correct."""

    weight: float
    priors: EncodingPriors
    scores_by_stage: dict[int, tuple[StageScores, list[bool]]]


# The feature rows of the options, which of them are correct, and the example's weight.
_Choice = tuple[Sequence[Sequence[float]], Sequence[bool], float]


def build_examples(cases: Iterable[Case]) -> list[_Example]:
    """Score `cases` in every stage, skipping those that the pipeline settles from their structure."""
    scored_cases = []
    for case in cases:
        document = DetectionCache(case.data)
        is_settled = document.is_ascii or (document.is_utf_8 and is_conclusive_utf_8(case.data))
        if case.category in _SHARE_BY_CATEGORY and not is_settled:
            scored_cases.append((case, document))
    counts = Counter(case.category for case, _ in scored_cases)
    examples = []
    for case, document in scored_cases:
        priors = build_priors(case.data, None, None, DetectionHints())
        scores_by_stage = {
            scores.stage: (
                scores,
                [CODEC_BY_NAME[decoding.names[0]].decode(case.data) == case.text for decoding in scores.decodings],
            )
            for scores in iter_stage_scores(document.guesser.initial_state, priors, is_utf_8=document.is_utf_8)
        }
        weight = len(scored_cases) * _SHARE_BY_CATEGORY[case.category] / counts[case.category]
        examples.append(_Example(weight, priors, scores_by_stage))
    return examples


def fit_softmax(choices: Sequence[_Choice]) -> list[float]:
    """Return the weights that maximize the penalized likelihood of the correct options, by damped Newton steps."""
    option_count, feature_count = max(len(rows) for rows, _, _ in choices), len(choices[0][0][0])
    features = np.zeros((len(choices), option_count, feature_count))
    padding = np.full((len(choices), option_count), -np.inf)
    targets = np.zeros((len(choices), option_count))
    for index, (rows, is_correct, _) in enumerate(choices):
        features[index, : len(rows)], padding[index, : len(rows)] = rows, 0
        targets[index, list(is_correct).index(True)] = 1
    example_weights = np.array([weight for _, _, weight in choices])

    def evaluate(weights: Any) -> tuple[float, Any]:
        logits = features @ weights + padding
        logits -= logits.max(axis=1, keepdims=True)
        probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
        losses = -np.log((probabilities * targets).sum(axis=1) + 1e-300)
        return float(example_weights @ losses + _RIDGE_PENALTY * weights @ weights / 2), probabilities

    weights = np.zeros(feature_count)
    loss, probabilities = evaluate(weights)
    for _ in range(_MAX_ITERATIONS):
        centered = features - np.einsum("no,nof->nf", probabilities, features)[:, None]
        gradient = _RIDGE_PENALTY * weights - np.einsum("n,no,nof->f", example_weights, targets, centered)
        scaled = (centered * np.sqrt(example_weights[:, None] * probabilities)[..., None]).reshape(-1, feature_count)
        step = np.linalg.solve(scaled.T @ scaled + _RIDGE_PENALTY * np.eye(feature_count), gradient)
        while (result := evaluate(weights - step))[0] > loss and np.abs(step).max() > 1e-9:
            step /= 2
        weights, (loss, probabilities) = weights - step, result
        if np.abs(step).max() < 1e-6:
            break
    return [round(float(weight), _DIGITS) for weight in weights]


def fit_stage(stage: int, examples: Sequence[_Example]) -> tuple[list[float], list[list[float]]]:
    """Return the decoding weights of `stage`, and its misfit weights for each kind of text."""
    decoding_choices: list[_Choice] = []
    misfit_choices: list[list[_Choice]] = [[] for _ in ranking.TEXT_KINDS]
    for example in examples:
        scores, is_correct = example.scores_by_stage.get(stage, (None, []))
        if scores and any(is_correct) and len(is_correct) > 1:
            rows = [ranking.extract_decoding_features(decoding) for decoding in scores.decodings]
            decoding_choices.append((rows, is_correct, example.weight))
        if scores and scores.fit_costs:
            kind, features = ranking.extract_misfit_features(scores)
            labels = [any(is_correct), not any(is_correct)]
            misfit_choices[kind].append(([[0.0] * len(features), features], labels, example.weight))
    # The byte stage reports only a single decoding.
    return [] if stage == BYTE_STAGE else fit_softmax(decoding_choices), list(map(fit_softmax, misfit_choices))


def render_weights(examples: list[_Example], seed: int) -> str:
    """Fit the stages in order, and return the source of the weights module."""
    decoding_source, misfit_source = "", ""
    for stage in STAGES:
        decoding_weights, misfit_weights = fit_stage(stage, examples)
        print(f"stage {stage}: {len(examples):,} documents")
        decoding_source += f"    {tuple(decoding_weights)},\n"
        misfit_source += "    (\n" + "".join(f"        {tuple(weights)},\n" for weights in misfit_weights) + "    ),\n"
        examples = [example for example in examples if not _is_final(example, stage, decoding_weights, misfit_weights)]
    return (
        f'"""Generated by `python -m tools.detection --seed {seed}`. `ranking` defines the features."""\n\n'
        "# ruff: noqa: E501\n# fmt: off\n# By stage.\n"
        f"DECODING_WEIGHTS: tuple[tuple[float, ...], ...] = (\n{decoding_source})\n"
        "# By stage, and then by kind of text.\n"
        f"MISFIT_WEIGHTS: tuple[tuple[tuple[float, ...], ...], ...] = (\n{misfit_source})\n"
    )


def _is_final(example: _Example, stage: int, decoding_weights: list[float], misfit_weights: list[list[float]]) -> bool:
    if stage not in example.scores_by_stage:
        return False
    scores, _ = example.scores_by_stage[stage]
    best_probability = max(ranking.compute_probabilities(scores.decodings, decoding_weights))
    misfit_probability = ranking.compute_misfit_probability(scores, example.priors, misfit_weights)
    return ranking.is_final_stage(scores, best_probability, misfit_probability)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the weights of the detection pipeline.")
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    _OUTPUT_PATH.write_text(render_weights(build_examples(generate_cases("training", seed, _SCALE)), seed))


if __name__ == "__main__":
    main()
