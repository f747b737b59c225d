"""Fit a softmax over the options of each example."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_RIDGE_PENALTY = 0.05
_MAX_ITERATIONS = 60
_DIGITS = 4

# The feature rows of the options, which of them are correct, and the example's weight.
Choice = tuple[Sequence[Sequence[float]], Sequence[bool], float]


def fit_softmax(choices: Sequence[Choice]) -> list[float]:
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
