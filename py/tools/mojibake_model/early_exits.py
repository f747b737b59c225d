"""Fits the models of `mojibake.early_exits`."""

from collections.abc import Iterator, Sequence

from encodingmatrix.mojibake.early_exits import (
    MAX_DOUBTFUL_LOG_ODDS,
    MIN_DOUBTFUL_LOG_ODDS,
    extract_western_features,
    extract_word_features,
)
from encodingmatrix.mojibake.features import Features, compute_text_log_odds
from encodingmatrix.mojibake.misdecodings import WESTERN_SEQUENCE, reverse_western_utf_8
from encodingmatrix.mojibake.text_transformations import ASCII_DEFECT, normalize_text

from .examples import Example
from .families import CORRECT
from .optimizer import LabelledHypotheses, fit_logistic, fit_weights

_PENALTY = 0.3
# A line that looks nearly correct is so far more often than the families' sizes imply. A short string stays suspect.
_CORRECT_LINE_REPETITIONS = 6
# One layer of UTF-8 read as Western is also far more common than its family's size implies.
_SINGLE_LAYER_REPETITIONS = 10


def fit_word_exit_weights(examples: Sequence[Example]) -> dict[str, float]:
    return fit_logistic(_iter_word_rows(examples), _PENALTY)


def _iter_word_rows(examples: Sequence[Example]) -> Iterator[tuple[Features, bool]]:
    for example in examples:
        if ASCII_DEFECT.search(example.text) or (text := normalize_text(example.text)).isascii():
            continue
        log_odds = compute_text_log_odds(text)
        if MIN_DOUBTFUL_LOG_ODDS < log_odds < MAX_DOUBTFUL_LOG_ODDS and not WESTERN_SEQUENCE.search(text):
            row = extract_word_features(text, log_odds), example.text == example.original
            yield from [row] * (_CORRECT_LINE_REPETITIONS if (example.family, example.unit) == (CORRECT, "line") else 1)


def fit_western_exit_weights(examples: Sequence[Example]) -> dict[str, float]:
    rows: list[LabelledHypotheses] = []
    for example in examples:
        western = reverse_western_utf_8(example.text)
        if western and (features := extract_western_features(example.text, western[1], may_use_lexicon=True)):
            is_right, has_inner_layer = western[1] == example.original, example.family == "twice"
            labels = is_right, has_inner_layer and not is_right, not (is_right or has_inner_layer)
            rows += [list(zip(({}, *features), labels, strict=True))] * (_SINGLE_LAYER_REPETITIONS if is_right else 1)
    return fit_weights(rows, {}, _PENALTY)
