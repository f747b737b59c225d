"""Fits a conditional log-linear model: each example is a softmax over its hypotheses' negated costs."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
# The features of each hypothesis of one example, and whether that hypothesis is right.
LabelledHypotheses = Sequence[tuple[Mapping[str, float], bool]]

# The probability that a label is wrong. It bounds the loss of real mojibake in a source.
LABEL_NOISE = 1e-4
_HISTORY_LENGTH = 20
_ITERATIONS_PER_ROUND = 60
_ROUND_COUNT = 6
_MIN_STEP = 1e-8


def fit_weights(
    examples: Sequence[LabelledHypotheses], initial_weights: Mapping[str, float], penalty: float
) -> dict[str, float]:
    """Return the weights that maximize the likelihood, with an L2 `penalty` on their distance from the initial ones."""
    rows = [row for example in examples for row in example]
    names = sorted({name for features, _ in rows for name in features} | initial_weights.keys())
    index_by_name = {name: index for index, name in enumerate(names)}
    row_indexes = np.repeat(np.arange(len(rows)), [len(features) for features, _ in rows])
    columns = np.array([index_by_name[name] for features, _ in rows for name in features])
    values = np.array([value for features, _ in rows for value in features.values()], dtype=np.float64)
    is_right = np.array([label for _, label in rows])
    sizes = np.array([len(example) for example in examples])
    starts = np.cumsum(sizes) - sizes
    initial = np.array([initial_weights.get(name, 0.0) for name in names])

    def compute_probabilities(weights: Vector) -> Vector:
        costs = np.bincount(row_indexes, values * weights[columns], len(rows))
        odds = np.exp(np.repeat(np.minimum.reduceat(costs, starts), sizes) - costs)
        return np.asarray(odds / np.repeat(np.add.reduceat(odds, starts), sizes))

    def compute_loss(weights: Vector) -> tuple[float, Vector]:
        probabilities = compute_probabilities(weights)
        right_probability = np.add.reduceat(probabilities * is_right, starts)
        likelihood = right_probability + LABEL_NOISE
        cost_gradient = probabilities * (is_right - np.repeat(right_probability, sizes)) / np.repeat(likelihood, sizes)
        gradient = np.bincount(columns, values * cost_gradient[row_indexes], len(names))
        distance = weights - initial
        return penalty / 2 * distance @ distance - np.log(likelihood).sum(), gradient + penalty * distance

    weights = initial
    for _ in range(_ROUND_COUNT):
        probabilities = compute_probabilities(weights)
        variances = (probabilities * (1 - probabilities))[row_indexes]
        curvature = np.bincount(columns, variances * values**2, len(names)) + penalty
        weights = _minimize(compute_loss, weights, 1 / curvature)
    return dict(zip(names, weights.tolist(), strict=True))


def fit_logistic(rows: Iterable[tuple[Mapping[str, float], bool]], penalty: float) -> dict[str, float]:
    """Fit weights under which the cost of a row's features is the log odds that its label is false."""
    return fit_weights([[(features, label), ({}, not label)] for features, label in rows], {}, penalty)


def _minimize(compute_loss: Callable[[Vector], tuple[float, Vector]], point: Vector, preconditioner: Vector) -> Vector:
    """Run L-BFGS with a backtracking line search from `point`. `preconditioner` estimates the inverse Hessian."""
    history: deque[tuple[Vector, Vector]] = deque(maxlen=_HISTORY_LENGTH)
    loss, gradient = compute_loss(point)
    for _ in range(_ITERATIONS_PER_ROUND):
        direction, coefficients = -gradient, []
        for move, change in reversed(history):
            coefficients.append(move @ direction / (move @ change))
            direction = direction - coefficients[-1] * change
        direction = direction * preconditioner
        for move, change in history:
            direction = direction + move * (coefficients.pop() - change @ direction / (move @ change))
        step = 1.0
        while (result := compute_loss(point + step * direction))[0] > loss + 1e-4 * step * (gradient @ direction):
            if (step := step / 2) < _MIN_STEP:
                return point
        if direction @ (result[1] - gradient) > 0:
            history.append((step * direction, result[1] - gradient))
        point, (loss, gradient) = point + step * direction, result
    return point
