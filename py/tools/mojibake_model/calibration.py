"""Fits the model of `mojibake.calibration` on the sure results of the search with the fitted weights."""

import multiprocessing
import random
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

from encodingmatrix.mojibake.confidence import is_mostly_lost
from encodingmatrix.mojibake.context import NO_CONTEXT
from encodingmatrix.mojibake.features import Features
from encodingmatrix.mojibake.search import search_with_result_features, try_early_exit

from .examples import DERIVED_NEGATIVES, MINED_NEGATIVES, Example
from .families import CORRECT
from .optimizer import fit_logistic

# A cap gives the rare families weight, since the error rate must be low in each.
_MAX_EXAMPLES_PER_FAMILY = 1000
_MAX_EXAMPLES_BY_FAMILY = {CORRECT: 8000, DERIVED_NEGATIVES: 2000, MINED_NEGATIVES: 2000}
_CHUNK_SIZE = 200
_PENALTY = 1.0


def fit_calibration_weights(examples: Sequence[Example], worker_count: int) -> dict[str, float]:
    """Fit the weights on the sure results for a sample of `examples`."""
    counts: Counter[str] = Counter()
    sample = []
    for example in random.Random(0).sample(examples, len(examples)):
        counts[example.family] += 1
        if counts[example.family] <= _MAX_EXAMPLES_BY_FAMILY.get(example.family, _MAX_EXAMPLES_PER_FAMILY):
            sample.append(example)
    # Forked workers inherit the weights that were just fitted.
    with ProcessPoolExecutor(worker_count, multiprocessing.get_context("fork")) as executor:
        return fit_logistic(filter(None, executor.map(_label_result, sample, chunksize=_CHUNK_SIZE)), _PENALTY)


def _label_result(example: Example) -> tuple[Features, bool] | None:
    if try_early_exit(example.text, NO_CONTEXT):
        return None
    result, features = search_with_result_features(example.text, NO_CONTEXT, "all")
    return (features, example.accepts(result.text)) if features and not is_mostly_lost(result.text) else None
