"""The features of a hypothesis. Its cost is their weighted sum, with the weights that tools.mojibake_model fits.

A name of one or two characters is a character class or a pair of adjacent classes (see `shapes`).
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from itertools import repeat
from operator import mul
from typing import NamedTuple

from ..decoding import REPLACEMENT_CHARACTER
from ..lazy import compile_lazily
from .anomalies import WESTERN_SIGNATURE, count_anomalies, count_non_ascii, find_non_linguistic_runs
from .candidates import Candidate, get_misdecodings, is_lossy_chain
from .homoglyphs import remove_mixed_script_typos
from .language_costs import ASCII_CHARACTER_COST, LanguageCosts, LexiconEvidence, compute_ascii_excess
from .legacy_encodings import compute_source_cost
from .misdecodings import UTF_8, Misdecoding, is_dos_file_name
from .reinterpretations import ENCODED_WORD, ISO_2022_JP_RUN
from .shapes import ASCII_PAIRS, get_shape, iter_class_pairs
from .text_transformations import UTF_16_TRANSFORMATIONS, normalize_text
from .utf_8_recovery import DROPPED

Features = dict[str, float]

# Lower log odds of the classifier come from more correct words, which say little about the remaining ones.
SATURATED_LOG_ODDS = -4.0

_MAX_LOG_ODDS = 10.0
_REPLACEMENT_CHARACTER_RUN = compile_lazily("\ufffd+")
# A repeated character, or its mojibake, is evidence only once.
_REPEATED_CHARACTERS = compile_lazily(r"([^\0-\x7f]{1,4}?)\1{2,}+")
_ASCII_CONTROL = compile_lazily("[\0-\x1f\x7f]")
_NOISE_SPELLING_FEATURES = ("anomalies", "encoded_words", "log_odds", "positive_log_odds", "excess_log_odds")
_LATIN_CLASSES = frozenset("eEL")
_NON_LATIN_LETTER_CLASSES = frozenset("cCgGrBThHKnkw")


class Spelling(NamedTuple):
    """The `features` of a text that need no language model, and the `linguistic_text` for that model to score."""

    features: Features
    linguistic_text: str
    classes: frozenset[str]


def compute_cost(features: Features, weights: Mapping[str, float]) -> float:
    cost: float = sum(map(mul, features.values(), map(weights.get, features, repeat(0.0))))
    return cost


def compute_text_log_odds(text: str) -> float:
    """Compute the classifier's log odds that the normalized `text` is mojibake."""
    return _import_classifier()(text)


@cache
def _import_classifier() -> Callable[[str], float]:
    """Import the classifier, which the web app downloads on first use. An import statement takes a microsecond."""
    from .classifier import compute_mojibake_log_odds

    return compute_mojibake_log_odds


def clip_log_odds(log_odds: float) -> float:
    # max and min would take ten times as long.
    return _MAX_LOG_ODDS if log_odds > _MAX_LOG_ODDS else -_MAX_LOG_ODDS if log_odds < -_MAX_LOG_ODDS else log_odds


def extract_spelling(text: str) -> Spelling:
    """Extract the features of the characters of `text` and of their order."""
    iso_2022_jp_run_count = len(ISO_2022_JP_RUN.findall(text)) if "$" in text else 0
    # ASCII controls, such as a terminal's escape sequences, are the same in every candidate.
    text = _ASCII_CONTROL.sub(" ", normalize_text(text))
    features: Features = {
        "lost_characters": text.count(REPLACEMENT_CHARACTER),
        "encoded_words": len(ENCODED_WORD.findall(text)),
        "iso_2022_jp_runs": iso_2022_jp_run_count,
        "western_signatures": len(WESTERN_SIGNATURE.findall(text)),
    }
    text = _REPEATED_CHARACTERS.sub(r"\1", text)
    # Lost characters have a feature of their own.
    if not (surviving_text := text.replace(REPLACEMENT_CHARACTER, "")).isascii():
        log_odds = compute_text_log_odds(surviving_text)
        features["log_odds"] = clipped_log_odds = clip_log_odds(log_odds)
        features["positive_log_odds"] = max(clipped_log_odds, 0)
        features["excess_log_odds"] = math.sqrt(max(log_odds - _MAX_LOG_ODDS, 0))
    else:
        features["no_surviving_characters"] = 1
    if runs := find_non_linguistic_runs(text):
        features["non_linguistic_runs"] = 1
        features["non_linguistic_characters"] = sum(map(len, runs))
        for run in runs:
            text = text.replace(run, "", 1)
    text, features["mixed_script_typos"] = remove_mixed_script_typos(text)
    shape = get_shape(text)
    classes = frozenset(shape)
    # Square roots, since the characters of one text are not independent evidence.
    for name, count in Counter(iter_class_pairs(shape)).items():
        if name not in ASCII_PAIRS:
            features[name] = math.sqrt(count)
    features |= {name: math.sqrt(shape.count(name)) for name in classes.difference("aA0. ")}
    # Lost characters could be anything, so a run of them is scored as an ellipsis.
    text = _REPLACEMENT_CHARACTER_RUN.sub("…", text)
    anomaly_count = count_anomalies(text)
    features["anomalies"] = anomaly_count
    features["has_anomaly"] = anomaly_count > 0
    features["lowercase_among_capitals"] = "e" in classes and "a" not in classes and "AA" in shape
    return Spelling(features, text, classes)


def extract_prior_features(candidate: Candidate) -> Features:
    """Extract the features of the chain of `candidate` that do not depend on its text."""
    features: Features = Counter()  # type: ignore[assignment]
    for transformation in candidate.chain:
        if not isinstance(transformation, Misdecoding):
            features["text_transformation_prior"] += transformation.cost
            continue
        kind, decoder = "utf_8" if transformation.source_encoding == UTF_8 else "legacy", transformation.decoder
        features[f"{kind}_layers"] += 1
        features[f"{kind}_decoder_prior"] += decoder.cost
        features[f"{kind}_non_western_decoder"] += decoder.cost > 0
        features[f"{kind}_multi_byte_decoder"] += bool(decoder.multi_byte_codec)
        features[f"{kind}_partial_extent"] += transformation.extent != "all"
        features["corruption_prior"] += sum(corruption.cost for corruption in transformation.corruptions)
        features["lossy_layers"] += transformation.is_lossy
        features["dos_file_name"] += is_dos_file_name(decoder, transformation.source_encoding)
    if len(misdecodings := get_misdecodings(candidate.chain)) > 1:
        features["repeated_layers"] = len(misdecodings) - 1
        features["legacy_below_another_layer"] = misdecodings[-1].source_encoding != UTF_8
    return features


def extract_change_features(candidate: Candidate, spelling: Spelling, text: str, input_spelling: Spelling) -> Features:
    """Extract the features that compare `candidate`, whose spelling is `spelling`, with the input `text`."""
    features: Features = {
        "recovery_cost": candidate.recovery_cost,
        "introduced_losses": max(spelling.features["lost_characters"] - input_spelling.features["lost_characters"], 0),
    }
    if is_lossy_chain(candidate.chain) and count_non_ascii(candidate.text) == spelling.features["lost_characters"]:
        # No character survived to show that the bytes were UTF-8.
        features["unsupported_losses"] = max(features["introduced_losses"] - 1, 0)
    misdecodings = get_misdecodings(candidate.chain)
    if misdecodings and misdecodings[0].decoder.has_substituted_controls(text):
        features["substituted_controls"] = 1
    if any(misdecoding.is_lossy and misdecoding.decoder.multi_byte_codec for misdecoding in misdecodings):
        # Such a decoder loses far more than the others, and leaves a marker for each loss.
        features["multi_byte_losses"] = spelling.features["lost_characters"]
        features["multi_byte_recovery_cost"] = candidate.recovery_cost
        features["multi_byte_loss_markers"] = math.sqrt(text.count("?") + text.count(REPLACEMENT_CHARACTER))
    if any(DROPPED in misdecoding.corruptions for misdecoding in misdecodings):
        features["dropped_characters"] = math.sqrt(features["introduced_losses"])
    if misdecodings and misdecodings[-1].source_encoding == UTF_8:
        # Each continuation byte makes it less likely that the bytes are valid UTF-8 by coincidence.
        # A resolved reference also shortens the text, but is no such evidence.
        old_size, new_size = (len(normalize_text(other).encode(errors="replace")) for other in (text, candidate.text))
        features["utf_8_evidence"] = math.log1p(max(old_size - new_size, 0))
    elif misdecodings and input_spelling.classes.isdisjoint(_NON_LATIN_LETTER_CLASSES):
        features["latin_to_latin"] = not spelling.classes.isdisjoint(_LATIN_CLASSES)
        if len(text) == len(candidate.text):
            # A swap between the same neighbours, as in the forms of one word, is evidence only once.
            pairs = enumerate(zip(text, candidate.text, strict=True))
            swaps = [text[max(index - 2, 0) : index + 2] for index, (old, new) in pairs if old != new]
            features["repeated_swap_ratio"] = 1 - len(set(swaps)) / len(swaps) if swaps else 0
        if len(swapped_letters := set(text.lower()) - set(candidate.text.lower())) == 1:
            # It may be a letter of a language that the model lacks, whose repetitions are no new evidence.
            features["single_swap"] = 1
            features["single_swap_repetitions"] = text.lower().count(swapped_letters.pop()) - 1
    if any(transformation in UTF_16_TRANSFORMATIONS for transformation in candidate.chain):
        features["ascii_excess"] = compute_ascii_excess(candidate.text)
    return features


def extract_language_features(candidate: Candidate, costs: LanguageCosts, lexicon: LexiconEvidence | None) -> Features:
    """Extract the features of `candidate` in the language that best explains both its text and its source encoding."""
    misdecoding, gains = candidate.last_misdecoding, lexicon.gains if lexicon else {}
    encoding = misdecoding.source_encoding if misdecoding else UTF_8
    source_costs = {tag: compute_source_cost(encoding, tag) if encoding != UTF_8 else 0 for tag in costs.cost_by_tag}
    tag = min(source_costs, key=lambda tag: costs.cost_by_tag[tag] + source_costs[tag] - gains.get(tag, 0))
    features = {"language_cost": costs.cost_by_tag[tag], "source_prior": source_costs[tag]}
    if misdecoding and misdecoding.decoder.cost:
        features["source_prior_with_non_western_decoder"] = source_costs[tag]
    if lexicon:
        features["lexicon_gain"] = gains.get(tag, 0)
        features["listed_words"] = math.sqrt(lexicon.listed_count)
        features["unlisted_words"] = math.sqrt(lexicon.unlisted_count)
    return features


def extract_noise_features(text: str, spelling: Spelling, prefix: str) -> Features:
    """Extract the features of `text` as a sequence of characters in no language. Their names start with `prefix`."""
    text = _REPEATED_CHARACTERS.sub(r"\1", normalize_text(text))
    non_ascii_count, shape = count_non_ascii(text), get_shape(text)
    features: Features = {
        "bias": 1,
        "characters": non_ascii_count,
        "wide_characters": sum(map(shape.count, "hHKnuP")),
        "blocks": len({ord(character) >> 7 for character in set(text) if character < "\u2e80"}),
        "letters_in_words": sum(len(word) - count_non_ascii(word) for word in text.split() if not word.isascii()),
    }
    features |= {name: spelling.features.get(name, 0) for name in _NOISE_SPELLING_FEATURES}
    features |= {name: math.sqrt(shape.count(name)) for name in set(shape).difference("aA0. ")}
    ascii_cost = ASCII_CHARACTER_COST * (len(text) - non_ascii_count)
    shared_features = {name: spelling.features[name] for name in ("western_signatures", "iso_2022_jp_runs")}
    shared_features["language_cost"] = ascii_cost
    return shared_features | {f"{prefix}:{name}": value for name, value in features.items()}
