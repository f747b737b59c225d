"""The HTML tokenizer, which yields byte spans and names. Independent of encodings."""

from .character_references import resolve_references, unescape_text
from .flat_tokenizer import iter_flat_tags
from .grammar import ATTRIBUTES, RAW_TEXT_ELEMENTS, SPACE, build_token_run_pattern
from .hazards import is_after_incomplete_syntax, iter_active_tags
from .token_index import CODE_ELEMENTS, MAX_COMPARED_NAMES, TokenIndex, compute_step_budget, fold_name
from .tokens import Attribute, RawToken, Token

__all__ = [
    "ATTRIBUTES",
    "CODE_ELEMENTS",
    "MAX_COMPARED_NAMES",
    "RAW_TEXT_ELEMENTS",
    "SPACE",
    "Attribute",
    "RawToken",
    "Token",
    "TokenIndex",
    "build_token_run_pattern",
    "compute_step_budget",
    "fold_name",
    "is_after_incomplete_syntax",
    "iter_active_tags",
    "iter_flat_tags",
    "resolve_references",
    "unescape_text",
]
