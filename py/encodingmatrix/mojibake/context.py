"""Evidence from outside the string that is being searched."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .candidates import TransformationChain


@dataclass(frozen=True, slots=True)
class SearchContext:
    """What the caller knows about the document or column of a string. `language` is a hint.

    `correct_count` is the number of other non-ASCII strings that are correct, and `chain_counts` the number that each
    chain fixed. They update the priors as in a Dirichlet process: each count is added to its hypothesis's prior odds.
    `change_cost` is added to the cost of every change. If `is_document`, MIME encoded words are syntax, and stay.
    """

    language: str | None = None
    correct_count: float = 0
    chain_counts: Mapping[TransformationChain, float] = field(default_factory=dict)
    change_cost: float = 0
    is_document: bool = False


NO_CONTEXT = SearchContext()
