"""The result of `ungarble`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..decoding import REPLACEMENT_CHARACTER
from ..lazy import compile_lazily
from .candidates import describe_steps, is_lossy_chain
from .confidence import SURE_CONFIDENCE, is_destructive_result, is_mostly_lost
from .context import NO_CONTEXT, SearchContext
from .search import find_alternatives, find_best_candidate

_MAX_ALTERNATIVES = 4
# U+FFFD, words that consist of question marks, or a question mark inside a word that is not a URL.
_LOST_CHARACTER = compile_lazily(r"\ufffd|\?(?:(?<!\w.)\?\?+[,.]? \?\?|(?<=[A-Za-z].)\??[a-z]{2,20}+(?![\w=&/(-]))")


@dataclass(frozen=True, slots=True)
class Alternative:
    """A less probable original `text`, and the `steps` that would have turned it into the input."""

    text: str
    steps: tuple[str, ...]


_AlternativesOrFactory = tuple[Alternative, ...] | Callable[[], tuple[Alternative, ...]]


class _LazyAlternatives:
    """A dataclass field that also accepts a function, which it calls on the first read."""

    def __get__(self, result: object, _owner: type) -> tuple[Alternative, ...]:
        if result is None:
            return ()
        value: _AlternativesOrFactory = vars(result)["alternatives"]
        if callable(value):
            value = vars(result)["alternatives"] = value()
        return value

    def __set__(self, result: object, value: _AlternativesOrFactory) -> None:
        vars(result)["alternatives"] = value


@dataclass(frozen=True)
class Ungarbled:
    """The most probable original `text`, and the `steps` that turned it into the input: none, if they are equal.

    `confidence` is the probability that `text` is right, and `sure` is true from SURE_CONFIDENCE up. `lost` is true if
    `text` has U+FFFD or question marks in place of lost characters. `alternatives` are the next most probable texts,
    in order; they are computed when first read.
    """

    text: str
    steps: tuple[str, ...] = ()
    sure: bool = True
    lost: bool = False
    alternatives: _LazyAlternatives = _LazyAlternatives()
    confidence: float = 1.0


def build_result(
    text: str, steps: tuple[str, ...], confidence: float, alternatives: _AlternativesOrFactory = ()
) -> Ungarbled:
    """Build the result for `text`. If that is mostly lost, it is not the original, so its confidence is 0."""
    is_lost = (REPLACEMENT_CHARACTER in text or "?" in text) and bool(_LOST_CHARACTER.search(text))
    if is_lost and is_mostly_lost(text.replace("?", REPLACEMENT_CHARACTER)):
        confidence = 0.0
    return Ungarbled(text, steps, confidence >= SURE_CONFIDENCE, is_lost, alternatives, confidence)


def fix_short_text(text: str, context: SearchContext = NO_CONTEXT) -> Ungarbled:
    """Fix the mojibake in `text` with one search."""
    result = find_best_candidate(text, context)
    alternatives = partial(_compute_alternatives, text, context, result.text)
    has_losses = REPLACEMENT_CHARACTER in result.text and is_lossy_chain(result.chain)
    is_destructive = has_losses and is_destructive_result(result.text)
    return build_result(
        result.text, describe_steps(result.chain), 0.0 if is_destructive else result.confidence, alternatives
    )


def _compute_alternatives(text: str, context: SearchContext, best_text: str) -> tuple[Alternative, ...]:
    candidates = [candidate for candidate in find_alternatives(text, context) if candidate.text != best_text]
    return tuple(Alternative(other.text, describe_steps(other.chain)) for other in candidates[:_MAX_ALTERNATIVES])
