"""Fitted bounds that end the search before it scores a candidate.

Each is the probability of an error if one of the two commonest hypotheses is taken at once, from features that take
microseconds. The search goes on unless that is below MAX_EXIT_ERROR.
"""

import math
from itertools import filterfalse

from ..lazy import compile_lazily
from .features import SATURATED_LOG_ODDS, Features, clip_log_odds, compute_cost, compute_text_log_odds
from .misdecodings import WESTERN_SEQUENCE, may_be_coincidence
from .text_transformations import ASCII_DEFECT, normalize_text
from .weights import WESTERN_EXIT_WEIGHTS, WORD_EXIT_WEIGHTS

MAX_EXIT_ERROR = 0.02
# Outside this range of the classifier's log odds, the lexicon would not change the decision.
MIN_DOUBTFUL_LOG_ODDS = -7.0
MAX_DOUBTFUL_LOG_ODDS = 8.0

# The prior of a second layer is low, so the result of a first one is doubtful only from here up.
_MIN_DOUBTFUL_RESULT_LOG_ODDS = -1.0
_MAX_CLASSIFIED_WORDS = 8
# A listed word with fewer letters, such as "è" or "он", often occurs by coincidence.
_MIN_DISTINCTIVE_WORD_LENGTH = 4
# One run of the letters of an alphabet, with ASCII punctuation around it.
_PUNCTUATED_WORD = compile_lazily(r"[!-@\[-`{-~]*+([^\W\d_\u2000-\uffff]++)[!-@\[-`{-~]*+")


def estimate_unchanged_error(text: str, may_use_lexicon: bool) -> float:
    """Estimate the probability that `text` is not correct."""
    return convert_to_probability(_estimate_log_odds(text, MIN_DOUBTFUL_LOG_ODDS if may_use_lexicon else math.inf))


def _estimate_log_odds(text: str, min_doubtful_log_odds: float) -> float:
    """Estimate the log odds that `text` is mojibake, with the lexicon from `min_doubtful_log_odds` up."""
    if ASCII_DEFECT.search(text):
        return math.inf
    if (text := normalize_text(text)).isascii():
        return -math.inf
    if WESTERN_SEQUENCE.search(text):
        # The classifier can miss one such sequence, so its candidate must be scored.
        return math.inf
    log_odds = compute_text_log_odds(text)
    if min_doubtful_log_odds < log_odds < MAX_DOUBTFUL_LOG_ODDS:
        return compute_cost(extract_word_features(text, log_odds), WORD_EXIT_WEIGHTS)
    return log_odds


def extract_word_features(text: str, log_odds: float) -> Features:
    """Extract the evidence of each word of the normalized `text`, to which the classifier gives `log_odds`."""
    from ..guessing.lexicon import lookup_word

    listed_count = short_listed_count = 0
    unlisted_words = []
    for word in filterfalse(str.isascii, text.split(" ")):
        letters = match[1] if (match := _PUNCTUATED_WORD.fullmatch(word)) else ""
        # The lexicon ignores letter case, but a capital after a small letter is a sign of mojibake.
        if not (letters and (letters.isupper() or letters[1:] == letters[1:].lower()) and lookup_word(letters)):
            unlisted_words.append(word)
        elif len(letters) < _MIN_DISTINCTIVE_WORD_LENGTH:
            short_listed_count += 1
        else:
            listed_count += 1
    # Square roots, since the words of one text are not independent evidence.
    features = {
        "bias": 1,
        "log_odds": max(log_odds, SATURATED_LOG_ODDS),
        "saturated_log_odds": min(log_odds - SATURATED_LOG_ODDS, 0),
        "text_length": math.log(len(text)),
        "listed_words": math.sqrt(listed_count),
        "short_listed_words": math.sqrt(short_listed_count),
        "unlisted_words": math.sqrt(len(unlisted_words)),
    }
    if not unlisted_words:
        features["all_listed" if listed_count else "all_short_listed"] = 1
    elif " " in text:
        word_log_odds = clip_log_odds(max(map(compute_text_log_odds, unlisted_words[:_MAX_CLASSIFIED_WORDS])))
        features |= {
            "several_words": 1,
            "word_log_odds": word_log_odds,
            "positive_word_log_odds": max(word_log_odds, 0),
        }
    return features


def extract_western_features(text: str, fixed_text: str, may_use_lexicon: bool) -> tuple[Features, Features] | None:
    """Extract the features of both ways in which `fixed_text`, the UTF-8 behind the Western `text`, can be wrong.

    It may be mojibake itself, or the bytes may be valid by coincidence. Return None if it has a signature.
    """
    log_odds = _estimate_log_odds(fixed_text, _MIN_DOUBTFUL_RESULT_LOG_ODDS if may_use_lexicon else math.inf)
    if log_odds == math.inf or fixed_text[0] == "\ufeff":
        return None
    byte_count, clipped_log_odds = len(text) - len(fixed_text), clip_log_odds(log_odds)
    coincidence_features = {"bias": 1, "continuation_bytes": math.log(byte_count), "result_log_odds": clipped_log_odds}
    if may_be_coincidence(text, fixed_text):
        coincidence_features |= {"may_be_coincidence": 1, "input_log_odds": clip_log_odds(compute_text_log_odds(text))}
    return {"inner_layer": 1, "inner_layer_log_odds": max(log_odds, clipped_log_odds)}, coincidence_features


def estimate_western_error(text: str, fixed_text: str, context_cost: float, may_use_lexicon: bool) -> float:
    """Estimate the probability that `fixed_text` is not the original of `text`. `context_cost` favours `text`."""
    if not (features := extract_western_features(text, fixed_text, may_use_lexicon)):
        return 1.0
    inner_layer_cost = compute_cost(features[0], WESTERN_EXIT_WEIGHTS)
    coincidence_cost = compute_cost(features[1], WESTERN_EXIT_WEIGHTS)
    return convert_to_probability(-inner_layer_cost) + convert_to_probability(context_cost - coincidence_cost)


def convert_to_probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
