"""Fits `mojibake.classifier` by stochastic gradient descent, and encodes its weights file."""

import itertools
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from encodingmatrix.mojibake.classifier import BIAS_KEY, WEIGHT_STEP, extract_keys
from encodingmatrix.mojibake.shapes import ASCII_PAIRS

from .optimizer import LABEL_NOISE

Weights = NDArray[np.float32]

_MIN_NGRAM_COUNT = 4
_MAX_NGRAM_COUNT = 60_000
_BATCH_SIZE = 1024
_EPOCH_COUNT = 5
_LEARNING_RATE = 1.0
_PENALTY = 0.1
# Of the local and the global model.
_INITIAL_BIASES = (-6.0, -3.0)


class Dataset(NamedTuple):
    """Example `i` has the `keys` at `columns[starts[i]:starts[i + 1]]`. A key is a table's index and an n-gram."""

    keys: list[tuple[int, str]]
    columns: NDArray[np.int32]
    starts: NDArray[np.int64]
    labels: NDArray[np.bool_]


def build_dataset(examples: Iterable[tuple[str, bool]]) -> Dataset:
    """Build the dataset of `examples` in a random order. Each is a text and whether it is mojibake."""
    rows = list(examples)
    next_column = itertools.count().__next__
    tables: list[defaultdict[str, int]] = [defaultdict(next_column), defaultdict(next_column)]
    columns, starts, labels = array("i"), [0], []
    for index in np.random.default_rng(0).permutation(len(rows)):
        text, label = rows[index]
        for table, ngrams in zip(tables, extract_keys(text), strict=True):
            columns.extend(map(table.__getitem__, ngrams))
        starts.append(len(columns))
        labels.append(label)
    keys = sorted((column, index, ngram) for index, table in enumerate(tables) for ngram, column in table.items())
    return Dataset([key[1:] for key in keys], np.frombuffer(columns, np.int32), np.array(starts), np.array(labels))


def select_keys(dataset: Dataset, is_selected: NDArray[np.bool_]) -> Dataset:
    """Get `dataset` with only the keys for which `is_selected` is true."""
    is_kept = is_selected[dataset.columns]
    new_columns = (np.cumsum(is_selected) - 1).astype(np.int32)
    starts = np.concatenate(([0], np.cumsum(np.add.reduceat(is_kept, dataset.starts[:-1], dtype=np.int64))))
    keys = list(itertools.compress(dataset.keys, is_selected))
    return Dataset(keys, new_columns[dataset.columns[is_kept]], starts, dataset.labels)


def fit_classifier(dataset: Dataset) -> tuple[Dataset, Weights]:
    """Fit on all frequent keys, select those with the most effect, and fit again on these."""
    # Weights on ASCII would measure the style of the sources.
    is_ascii = [
        ngram in ASCII_PAIRS if table else ngram.isascii() and ngram != BIAS_KEY for table, ngram in dataset.keys
    ]
    dataset = select_keys(dataset, (np.bincount(dataset.columns) >= _MIN_NGRAM_COUNT) & ~np.array(is_ascii))
    weights, squared_gradients = _descend_gradient(dataset)
    # The loss that a weight saves is about its square times the curvature.
    effects = (weights**2 * squared_gradients).sum(axis=1)
    # These separate the keys in the file.
    effects[[not set(ngram).isdisjoint("\0\t\n") for _, ngram in dataset.keys]] = -1
    dataset = select_keys(dataset, effects > max(np.sort(effects)[-_MAX_NGRAM_COUNT:][0], 0))
    return dataset, _descend_gradient(dataset)[0]


def _descend_gradient(dataset: Dataset) -> tuple[Weights, Weights]:
    """Run AdaGrad on the logistic loss. Return the weights, and the sums of their squared gradients."""
    key_count, bias_index = len(dataset.keys), dataset.keys.index((0, BIAS_KEY))
    weights = np.zeros((key_count, len(_INITIAL_BIASES)), np.float32)
    weights[bias_index] = _INITIAL_BIASES
    lower_bounds = np.zeros(key_count, np.float32)
    lower_bounds[bias_index] = -np.inf
    squared_gradients = np.zeros_like(weights)
    batch_starts = range(0, len(dataset.labels), _BATCH_SIZE)
    for epoch, first in itertools.product(range(_EPOCH_COUNT), batch_starts):
        starts, labels = dataset.starts[first : first + _BATCH_SIZE + 1], dataset.labels[first : first + _BATCH_SIZE]
        columns = dataset.columns[starts[0] : starts[-1]]
        sums = np.add.reduceat(weights.take(columns, axis=0), starts[:-1] - starts[0]).astype(np.float64)
        log_odds = np.logaddexp.reduce(sums, axis=1)
        probabilities = (1 + np.tanh(log_odds / 2)) / 2
        label_probabilities = np.where(labels, probabilities, 1 - probabilities)
        errors = (probabilities - labels) * label_probabilities / (label_probabilities + LABEL_NOISE)
        model_errors = errors[:, None] * np.exp(sums - log_odds[:, None])
        sizes = np.diff(starts)
        gradient = np.stack([np.bincount(columns, np.repeat(row, sizes), key_count) for row in model_errors.T], axis=1)
        gradient = gradient + _PENALTY / len(batch_starts) * weights
        squared_gradients += gradient**2
        weights -= _LEARNING_RATE / (1 + epoch) * gradient / np.sqrt(squared_gradients + 1)
        weights[:, 0] = np.maximum(weights[:, 0], lower_bounds)
    return weights, squared_gradients


def encode_weights(keys: list[tuple[int, str]], weights: Weights) -> bytes:
    """Encode the content of the classifier's file."""
    order = sorted(range(len(keys)), key=lambda index: (keys[index][0], len(keys[index][1]), keys[index][1]))
    tables = ("\n".join(keys[index][1] for index in order if keys[index][0] == table) for table in range(2))
    steps = np.clip(np.round(weights[order] / WEIGHT_STEP), -128, 127).astype(np.int8)
    return zlib.compress("\t".join(tables).encode(errors="surrogatepass") + b"\0" + steps.T.tobytes(), 9)
