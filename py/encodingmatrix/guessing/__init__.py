"""The language model, which ranks the decodings of a document by their likelihood as natural-language text."""

from .evidence import Evidence, weigh
from .guesser import Guesser, best_guess
from .hints import validate_language
from .languages import language_name
from .ranking import Guess, guess, rank
from .text_scoring import Naturalness, is_visual_hebrew, naturalness

__all__ = [
    "Evidence",
    "Guess",
    "Guesser",
    "Naturalness",
    "best_guess",
    "guess",
    "is_visual_hebrew",
    "language_name",
    "naturalness",
    "rank",
    "validate_language",
    "weigh",
]
