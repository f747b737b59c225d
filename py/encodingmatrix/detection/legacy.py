"""Select one encoding from the ranking. A declaration is overridden only by strong evidence."""

import math
from functools import cached_property

from ..decoding import ASCII_COMPATIBLE, Encoding, find_present_bytes
from ..decoding.codec import UTF_8, Codec
from ..guessing.beam_search import SearchState
from ..guessing.languages import UNKNOWN_LANGUAGE
from ..guessing.sample_scoring import decode_words
from ..lazy import compile_lazily
from .priors import EncodingPriors
from .ranking import Ranking
from .result import Candidate, DetectionResult, build_result
from .scoring_stages import NON_WEB_PAGE_COST
from .word_costs import WordCostModel, compute_max_word_cost, has_invalid_characters

WINDOWS_1252_CODEC = Codec(Encoding.WINDOWS_1252)

_LEGACY_WEB_ENCODINGS = frozenset(ASCII_COMPATIBLE) - {Encoding.UTF_8, Encoding.X_USER_DEFINED}
_MIN_UNSUPPORTED_PROBABILITY = 0.5
_MIN_MISFIT_DESPITE_DEFAULT = 0.99
# The log odds against a declaration above which another encoding is suspected, and above which it is selected.
_SUSPECT_LOG_ODDS = 2.0
_OVERRIDE_LOG_ODDS = 5.5
# Added to the override threshold, except for windows-1252, which is often declared as an unexamined default.
_NON_DEFAULT_DECLARATION_LOG_ODDS = 2.0
# The cost that a word in an unsupported language would save if the model covered that language.
_UNKNOWN_LANGUAGE_WORD_BONUS = 1.5
# The evidence from one differing letter is capped because it may belong to a name or a typo.
_MAX_LOG_ODDS_PER_LETTER = 3.5
_WORD_WITH_TRAILING_SYMBOL = compile_lazily("[A-Za-z0-9]+[¹²³®°ºª™†‡]")


def is_legacy(codec: Codec) -> bool:
    """Check whether `codec` is an ASCII-compatible encoding other than UTF-8 and x-user-defined."""
    return codec.name in _LEGACY_WEB_ENCODINGS or bool(codec.python_name and codec.is_ascii_compatible)


def select_result(ranking: Ranking, priors: EncodingPriors) -> DetectionResult:
    """Select the first candidate of `ranking`, unless the evidence against a trusted declaration is too weak."""
    is_unsupported, state = ranking.misfit_probability >= _MIN_UNSUPPORTED_PROBABILITY, ranking.state
    # If nothing fits, a rare code page is no better than an encoding that browsers can at least show.
    best, *alternatives = sorted(ranking.candidates, key=lambda other: is_unsupported and not other.codec.web_encoding)
    if claimed := next((codec for codec in priors.candidates if _has_same_text(codec, best.codec, state)), None):
        best = best._replace(codec=claimed)
    result = build_result(best, *alternatives, basis="declared" if best.codec in priors.declared else "content")
    if is_unsupported:
        result = result._replace(is_unsupported=True)
    trusted = priors.trusted
    if not (trusted and is_legacy(trusted)):
        return result._replace(is_confident=False) if _may_be_footnote_mark(result, state) else result
    if best.codec == trusted:
        # Text in a language that the model lacks fits badly too, so only the default declaration is doubted.
        is_unsupported &= trusted == WINDOWS_1252_CODEC
        return result._replace(is_confident=not is_unsupported, is_unsupported=is_unsupported)
    if best.codec in priors.declared:
        return result
    if best.codec == UTF_8:
        # Validity outweighs a declaration, but one character that is also valid as declared is no evidence.
        is_varied = len(set("".join(decode_words(state.words, Encoding.UTF_8)))) > 1
        if is_varied or not trusted.is_multi_byte or trusted.count_errors(state.data):
            return result
        log_odds = 0.0
    elif result.is_unsupported:
        # A decoding that does not fit either is no evidence against the declaration.
        log_odds = 0.0
    else:
        log_odds = _DeclarationTest(state, priors).compute_log_odds_against(trusted, best.codec)
    threshold = _OVERRIDE_LOG_ODDS + (0 if trusted == WINDOWS_1252_CODEC else _NON_DEFAULT_DECLARATION_LOG_ODDS)
    if log_odds > threshold:
        return result
    # The declaration is evidence that the ranking's language model lacks, so the two share the probability.
    probability = 1 / (1 + math.exp(max(log_odds - _SUSPECT_LOG_ODDS, -threshold)))
    others = [other for other in ranking.candidates if not _has_same_text(trusted, other.codec, state)]
    declared_result = build_result(
        Candidate(trusted, probability),
        *[other._replace(probability=other.probability * (1 - probability)) for other in others],
        basis="declared",
    )
    if trusted == WINDOWS_1252_CODEC and ranking.misfit_probability >= _MIN_MISFIT_DESPITE_DEFAULT:
        return result._replace(codec=trusted, basis="declared", language=None)
    if log_odds <= _SUSPECT_LOG_ODDS:
        return declared_result._replace(is_confident=True)
    return declared_result._replace(suspected=result)


def _has_same_text(first: Codec, second: Codec, state: SearchState) -> bool:
    """Check whether the codecs decode the whole document identically. `second` must be ASCII-compatible."""
    if first == second:
        return True
    if not is_legacy(first) or first.decode(state.sample_bytes) != second.decode(state.sample_bytes):
        return False
    is_single_byte = not (first.is_multi_byte or second.is_multi_byte or second == UTF_8)
    data = find_present_bytes(state.data) if is_single_byte else state.data
    return first.decode(data) == second.decode(data)


def _may_be_footnote_mark(result: DetectionResult, state: SearchState) -> bool:
    """Check whether `result` rests on one letter that windows-1252 decodes as a symbol after a word: "Kowalski¹"."""
    if len(state.non_ascii_bytes) != 1 or result.basis == "declared":
        return False
    (word,) = decode_words(state.words, Encoding.WINDOWS_1252)
    return bool(_WORD_WITH_TRAILING_SYMBOL.fullmatch(word)) and result.codec.decode(state.words[0].data) != word


class _DeclarationTest:
    """Rescores the sample with caps, because the ranking is overconfident on names, code and unsupported languages."""

    def __init__(self, state: SearchState, priors: EncodingPriors) -> None:
        self._state = state.cover_alphabet()
        self._priors = priors

    def compute_log_odds_against(self, trusted: Codec, alternative: Codec) -> float:
        """Compute the log odds that the text is in `alternative` and not in the declared codec `trusted`."""
        state, cost_model = self._state, self._cost_model
        trusted_words, alternative_words = (decode_words(state.words, codec.name) for codec in (trusted, alternative))
        language_costs = cost_model.get_language_costs(trusted_words)
        language_costs[UNKNOWN_LANGUAGE] -= _UNKNOWN_LANGUAGE_WORD_BONUS * (len(state.words) + len(state.context))
        log_odds = self._compute_capped_cost(trusted_words, language_costs) + self._priors.get_log_prior(alternative)
        language_costs = cost_model.get_language_costs_for_codec(alternative, alternative_words)
        log_odds -= self._compute_capped_cost(alternative_words, language_costs)
        if alternative.python_name:
            log_odds -= NON_WEB_PAGE_COST
        trusted_text, alternative_text = "".join(trusted_words), "".join(alternative_words)
        if has_invalid_characters(trusted_text):
            return log_odds
        difference_count = sum(first != second for first, second in zip(trusted_text, alternative_text, strict=False))
        return min(log_odds, _MAX_LOG_ODDS_PER_LETTER * difference_count)

    def _compute_capped_cost(self, words: list[str], language_costs: dict[str, float]) -> float:
        max_costs = list(map(compute_max_word_cost, (word.data for word in self._state.words), words))
        return self._cost_model.compute_cost([*words, *self._state.context], language_costs, max_costs)

    @cached_property
    def _cost_model(self) -> WordCostModel:
        return WordCostModel(self._priors.language, self._state.context)
