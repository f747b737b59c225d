"""A fitted bound on the confidence of a result, for the case that no generator proposed the right text.

A softmax compares candidates only with each other, so a partial or lossy fix can win by any margin and still be wrong.
This logistic model examines the winning text alone.
"""

import math

from .anomalies import count_non_ascii
from .candidates import Candidate, TransformationChain, get_misdecodings
from .features import Features, extract_prior_features
from .language_costs import ASCII_CHARACTER_COST
from .ranking import Ranking
from .utf_8_recovery import VALID_SEQUENCES
from .wrong_decoders import WESTERN_DECODER

_MIN_PROBABILITY = 1e-3
_MAX_MEAN_COST = 20.0


def extract_result_features(ranking: Ranking, text: str, chain: TransformationChain, confidence: float) -> Features:
    """Extract the features that predict whether `text`, which won `ranking` with `chain` and `confidence`, is wrong."""
    # A leading BOM marks the encoding, and is no part of the text.
    text = text.removeprefix("\ufeff")
    spelling = ranking.get_spelling(text)
    non_ascii_count = count_non_ascii(spelling.linguistic_text)
    language_cost = min(ranking.get_language_costs(text).cost_by_tag.values())
    ascii_cost = ASCII_CHARACTER_COST * (len(spelling.linguistic_text) - non_ascii_count)
    remaining_utf_8 = b"".join(VALID_SEQUENCES.findall(WESTERN_DECODER.encode_with_replacement(text)))
    features = {name: value for name, value in spelling.features.items() if len(name) == 1 or "log_odds" in name} | {
        "bias": 1,
        "search_log_odds": _convert_to_log_odds(1 - confidence),
        "mean_cost": min(max(language_cost - ascii_cost, 0) / (non_ascii_count + 1), _MAX_MEAN_COST),
        "characters": math.log1p(non_ascii_count),
        "anomalies": math.log1p(spelling.features["anomalies"]),
        "remaining_utf_8": math.log1p(len(remaining_utf_8)),
        "lost_ratio": spelling.features["lost_characters"] / (count_non_ascii(text) or 1),
        "question_marks": math.log1p(text.count("?")),
    }
    if not chain:
        return {f"unchanged:{name}": value for name, value in features.items()}
    features |= extract_prior_features(Candidate(text, chain))
    if corruptions := [corruption for layer in get_misdecodings(chain) for corruption in layer.corruptions]:
        features |= {corruption.description: 1 for corruption in corruptions}
        # Each reconstructed character is another chance of an error, above all in a language that the model lacks.
        features |= {f"corrupt_{name}": features[name] for name in ("bias", "mean_cost", "characters", "anomalies")}
    return {f"changed:{name}": value for name, value in features.items()}


def _convert_to_log_odds(probability: float) -> float:
    return math.log((probability + _MIN_PROBABILITY) / (1 - probability + _MIN_PROBABILITY))
