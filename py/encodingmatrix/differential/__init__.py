"""The encoding matrix and parser differentials: how a document's text and tokens vary with its encoding.

A parser differential is a disagreement between a filter that tokenizes raw bytes and a browser that decodes first.
The data structures are:

- `TokenView` (views.py): a `TokenIndex` of the document as one encoding decodes it, with a mapping between its offsets
  and the original byte offsets. The byte view indexes the undecoded bytes, and is the baseline of every comparison.
- `StructureComparator` (structure.py): a per-document cache that compares the byte view with the view of each encoding
  on demand. Each result is a `StructureComparison`, which holds `Difference` records.
- `Matrix` (results.py): a table of decoded samples. A row (`Reading`) is a group of encodings that give the same text,
  and a `Column` is a span of bytes. It also holds the results of all the comparisons.

Each pass has a step budget (budget.py). If it is exhausted, the encoding is reported as unknown, never as identical.
`lol_html` cross-checks the byte view against the lol-html library, and is imported only on demand.
"""

from .encoding_matrix import build_matrix, matrix
from .probe import build_probe_document
from .results import Column, Difference, Matrix, Reading, ScriptDifference, SeenToken, Sighting
from .structure import StructureComparator, StructureComparison
from .views import TokenView, build_token_view, tokenize

__all__ = [
    "Column",
    "Difference",
    "Matrix",
    "Reading",
    "ScriptDifference",
    "SeenToken",
    "Sighting",
    "StructureComparator",
    "StructureComparison",
    "TokenView",
    "build_matrix",
    "build_probe_document",
    "build_token_view",
    "matrix",
    "tokenize",
]
