"""Turns evidence into guesses: applies the URL and the language hint, and converts costs to probabilities."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..decoding import ASCII_COMPATIBLE, Encoding
from ..decoding.differing_words import pick_differing_words
from ..decoding.label_suggestions import require_encodings
from ..limits import InputError
from .beam_search import EncodingGroup
from .evidence import Evidence, weigh
from .hints import parse_hints, validate_language
from .languages import get_priors, get_public_tag
from .sample_scoring import decode_words
from .sampling import SampledWord

# The softmax temperature. The model treats words as independent, which makes it overconfident.
_TEMPERATURE = 1.25
CONFIDENT_PROBABILITY = 0.95
_MIN_ALTERNATIVE_PROBABILITY = 0.02
_MAX_DISCRIMINATING_WORDS = 5
_STANDARD_ORDER = {encoding: index for index, encoding in enumerate(Encoding)}


@dataclass(frozen=True, slots=True)
class Guess:
    """One decoding of a document. All `encodings` give the same text, and `encoding` is the most likely of them.

    In a close call, each alternative has `telling_words`: its decoding of the same few words, in the same order.
    `nothing_to_guess` marks pure ASCII, which all ASCII-compatible encodings decode identically.
    """

    encoding: Encoding
    encodings: tuple[Encoding, ...]
    language: str | None
    probability: float
    telling_words: tuple[str, ...] = ()
    nothing_to_guess: bool = False


def guess(
    data: bytes, url: object = None, language: str | None = None, among: Iterable[str] | None = None
) -> tuple[Guess, ...]:
    """Return a guess for each distinct decoding of `data`, most probable first. Declarations in `data` are ignored.

    `language` is a hint, as a BCP 47 tag or a locale. `among` holds the labels of the only encodings to consider.
    """
    validate_language(language)
    allowed_encodings = None if among is None else require_encodings(among)
    return rank(weigh(data), url, allowed_encodings, language)


def rank(
    evidence: Evidence, url: object = None, among: Collection[Encoding] | None = None, language: str | None = None
) -> tuple[Guess, ...]:
    """Return the guesses for `evidence`, most probable first.

    With `among`, only the decodings of those encodings are ranked, and each guess's `encoding` is one of them.
    """
    return tuple(iter_guesses(evidence, url, among, language))


def iter_guesses(
    evidence: Evidence, url: object, among: Collection[Encoding] | None, language: str | None = None
) -> Iterator[Guess]:
    """Iterate over the guesses that `rank` returns, building each on demand."""
    allowed_encodings = _STANDARD_ORDER.keys() if among is None else frozenset(among)
    hints = parse_hints(url, language)
    entries_by_group: dict[EncodingGroup, list[tuple[float, str]]] = {}
    for candidate in evidence.candidates:
        if among is None or not allowed_encodings.isdisjoint(candidate.encodings):
            cost = candidate.cost - hints.compute_bonus(candidate.encodings, candidate.tag)
            entries_by_group.setdefault(candidate.encodings, []).append((cost, candidate.tag))
    if not entries_by_group:
        names = sorted(map(str, allowed_encodings))
        raise InputError(f"The text is plain ASCII, and no encoding in among={names} decodes it as ASCII.")
    costs = {group: combine_costs([cost for cost, _ in entries]) for group, entries in entries_by_group.items()}
    ranked_groups = sorted(costs, key=costs.__getitem__)
    weights = [math.exp((costs[ranked_groups[0]] - costs[group]) / _TEMPERATURE) for group in ranked_groups]
    total_weight = sum(weights)
    alternatives = [
        group
        for group, weight in zip(ranked_groups, weights, strict=True)
        if weight / total_weight >= _MIN_ALTERNATIVE_PROBABILITY
    ]
    words_by_group = (
        _find_discriminating_words(evidence.words, ranked_groups[: max(len(alternatives), 2)])
        if 1 / total_weight < CONFIDENT_PROBABILITY
        else {}
    )
    for group, weight in zip(ranked_groups, weights, strict=True):
        tag = min(entries_by_group[group])[1]
        best_encoding = _choose_encoding(
            [encoding for encoding in group if encoding in allowed_encodings], tag, hints.local_encoding
        )
        if (
            best_encoding is Encoding.GBK
            and Encoding.GB18030 in allowed_encodings
            and has_four_byte_character(evidence.words)
        ):
            best_encoding = Encoding.GB18030
        encodings = tuple(sorted(group, key=_STANDARD_ORDER.__getitem__))
        yield Guess(
            best_encoding,
            encodings,
            get_public_tag(tag),
            weight / total_weight,
            words_by_group.get(group, ()),
            evidence.nothing_to_guess,
        )


def combine_costs(costs: list[float]) -> float:
    """Return the cost of the sum of the probabilities that `costs` represent (a negated log-sum-exp)."""
    min_cost = min(costs)
    return min_cost - math.log(sum([math.exp(min_cost - cost) for cost in costs])) if len(costs) > 1 else min_cost


def _choose_encoding(encodings: list[Encoding], tag: str, local_encoding: Encoding | None) -> Encoding:
    """Choose the most likely of the equivalent `encodings` for the language `tag`."""
    if Encoding.UTF_8 in encodings:
        return Encoding.UTF_8
    return max(
        encodings, key=lambda encoding: get_priors()[encoding].get(tag, 0) * (2 if encoding is local_encoding else 1)
    )


def has_four_byte_character(words: Sequence[SampledWord]) -> bool:
    """Check whether `words` has a four-byte gb18030 sequence, which only browsers also accept under GBK."""
    return any(re.search(rb"[\x81-\xfe][0-9][\x81-\xfe][0-9]", word.data) for word in words)


def _find_discriminating_words(
    words: Sequence[SampledWord], alternatives: list[EncodingGroup]
) -> dict[EncodingGroup, tuple[str, ...]]:
    """Find each group's decoding of the `words` on which `alternatives` differ most."""
    texts_by_group = {
        group: decode_words(words, group[0]) for group in alternatives if words and group[0] in ASCII_COMPATIBLE
    }
    decodings = list(zip(*texts_by_group.values(), strict=True))
    indexes = pick_differing_words(range(len(decodings)), decodings.__getitem__, _MAX_DISCRIMINATING_WORDS)
    return {group: tuple(texts[index] for index in indexes) for group, texts in texts_by_group.items()}
