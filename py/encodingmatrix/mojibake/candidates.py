"""A candidate for the original text, and the chain of transformations that would have turned it into the input."""

from functools import lru_cache
from typing import NamedTuple

from .misdecodings import UTF_8, Misdecoding
from .text_transformations import TextTransformation
from .utf_8_recovery import RecoveredText

Transformation = Misdecoding | TextTransformation
# In the order of reversal: the transformation that was applied last comes first.
TransformationChain = tuple[Transformation, ...]

_UTF_8_LAYER_COST = 2.0
_LEGACY_LAYER_COST = 6.0


class Candidate(NamedTuple):
    """`text` results from reversing `chain`. The last two fields accumulate those of each `RecoveredText`."""

    text: str
    chain: TransformationChain = ()
    recovery_cost: float = 0.0
    choice_probability: float = 1.0

    def extend_chain(self, transformation: Transformation, recovered: RecoveredText) -> "Candidate":
        """Return the candidate that also reverses `transformation`, with the result `recovered`."""
        return Candidate(
            recovered.text,
            (*self.chain, transformation),
            self.recovery_cost + recovered.cost,
            self.choice_probability * recovered.choice_probability,
        )

    @property
    def prior_cost(self) -> float:
        """The negative log prior of `chain` by the tables alone, for estimates that precede the fitted model."""
        layer_costs = (
            _UTF_8_LAYER_COST if layer.source_encoding == UTF_8 else _LEGACY_LAYER_COST
            for layer in get_misdecodings(self.chain)
        )
        return self.recovery_cost + sum(layer_costs) + sum(transformation.cost for transformation in self.chain)

    @property
    def last_misdecoding(self) -> Misdecoding | None:
        """The last element of `chain`, if it is a misdecoding."""
        return last if self.chain and isinstance(last := self.chain[-1], Misdecoding) else None


def get_misdecodings(chain: TransformationChain) -> list[Misdecoding]:
    return [transformation for transformation in chain if isinstance(transformation, Misdecoding)]


def has_structural_evidence(chain: TransformationChain) -> bool:
    """Check whether every misdecoding in `chain` reverses to valid UTF-8, which needs no language model to verify."""
    return all(step.source_encoding == UTF_8 for step in chain if isinstance(step, Misdecoding))


def is_lossy_chain(chain: TransformationChain) -> bool:
    """Check whether a misdecoding in `chain` replaced or dropped bytes."""
    return any(misdecoding.is_lossy for misdecoding in get_misdecodings(chain))


@lru_cache(maxsize=256)
def describe_steps(chain: TransformationChain) -> tuple[str, ...]:
    """Build a sentence for each step of `chain`, in the order in which the steps were applied."""
    steps: list[str] = []
    for transformation in reversed(chain):
        description = transformation.description
        if isinstance(transformation, Misdecoding):
            steps.append(description if transformation.extent == "all" else f"{description} in part of the text")
            steps += (corruption.description for corruption in transformation.corruptions)
        elif description not in steps[-1:]:
            steps.append(description)
    return tuple(steps)


def replay_chain(chain: TransformationChain, text: str) -> str | None:
    """Reverse `chain` in `text`, or return None if one of its misdecodings cannot be reversed."""
    return candidate.text if (candidate := replay_candidate(chain, text)) else None


def replay_candidate(chain: TransformationChain, original_text: str) -> Candidate | None:
    """Return the candidate that results from reversing `chain` in `original_text`, or None if there is none.

    If only benign transformations change the text, they concealed no mojibake, and the text stays unchanged.
    """
    text = normalized_text = original_text
    recovery_cost, choice_probability = 0.0, 1.0
    for transformation in chain:
        if isinstance(transformation, TextTransformation):
            text = transformation.reverse_text(text)
            if transformation.is_benign and normalized_text == original_text:
                normalized_text = text
        elif recovered := transformation.recover_text(text):
            text = recovered.text
            recovery_cost += recovered.cost
            choice_probability *= recovered.choice_probability
        else:
            return None
    return Candidate(original_text if text == normalized_text else text, chain, recovery_cost, choice_probability)
