"""The result type of `detect_encoding`."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from ..decoding.codec import Codec

if TYPE_CHECKING:
    from .mixed_encoding import MixedEncoding

DetectionBasis = Literal["chosen", "declared", "content"]

MIN_CONFIDENT_PROBABILITY = 0.95


class Candidate(NamedTuple):
    """One decoding of a document, with the probability that it is the correct text, and its language tag."""

    codec: Codec
    probability: float
    language: str | None = None


class DetectionResult(NamedTuple):
    """A document's actual encoding."""

    codec: Codec
    """The document's codec, or its primary codec if the encoding is mixed."""
    basis: DetectionBasis
    """Whether `codec` comes from the caller, from a declaration or from the content."""
    is_confident: bool = True
    mixed_encoding: "MixedEncoding | None" = None
    suspected: "DetectionResult | None" = None
    """A more probable result whose evidence is too weak to apply by default."""
    probability: float = 1.0
    """The probability that `codec` gives the correct text."""
    language: str | None = None
    """The language tag, if the language model chose `codec`."""
    alternatives: tuple[Candidate, ...] = ()
    """The other decodings that were scored, most probable first."""
    is_unsupported: bool = False
    """Whether the text is probably in no supported encoding, so that `codec` is only the least bad one."""

    @property
    def secondary_codec(self) -> Codec | None:
        """The first codec other than `codec` that decodes a segment of a mixed document."""
        if not (mixed := self.mixed_encoding):
            return None
        codecs = [codec for _, codec in mixed.utf_16_sections] + [codec for codec, _ in mixed.default_decodings]
        return next((codec for codec in codecs if codec != self.codec), None)


def build_result(best: Candidate, *alternatives: Candidate, basis: DetectionBasis = "content") -> DetectionResult:
    """Build the result that selects `best`."""
    is_confident = best.probability >= MIN_CONFIDENT_PROBABILITY
    return DetectionResult(best.codec, basis, is_confident, None, None, best.probability, best.language, alternatives)
