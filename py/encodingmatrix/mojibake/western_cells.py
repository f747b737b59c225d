"""An early exit for columns: decides the commonest chain, UTF-8 read as Western, on a few cells and replays it.

Every cell goes to the driver afterwards, which finds any other chain, and any layer beneath this one.
"""

from collections.abc import Iterator
from heapq import nlargest
from itertools import filterfalse

from .context import SearchContext
from .discovery import MAX_SEARCH_LENGTH
from .misdecodings import WESTERN_SEQUENCE_START, WESTERN_UTF_8, may_be_coincidence
from .search import find_best_candidate, try_early_exit
from .wrong_decoders import WESTERN_DECODER

_MAX_DECIDING_CELLS = 3
_MAX_SCORED_CELLS = 64


def fix_western_cells(cells: list[str], non_ascii_count: int, language: str | None) -> dict[str, str]:
    """Return the fixed text of each of the distinct `cells` that is surely UTF-8 read as windows-1252 or Latin-1."""
    text_by_cell = dict(_iter_reversible_cells(cells))
    short_cells = (cell for cell in text_by_cell if len(cell) <= MAX_SEARCH_LENGTH)
    deciding_cells = nlargest(_MAX_DECIDING_CELLS, short_cells, key=lambda cell: len(cell) - len(text_by_cell[cell]))
    ambiguous_cells = [cell for cell, text in text_by_cell.items() if may_be_coincidence(cell, text)]
    evident_count, correct_count = len(text_by_cell) - len(ambiguous_cells), non_ascii_count - len(text_by_cell)
    results = (find_best_candidate(cell, SearchContext(language)) for cell in deciding_cells if evident_count)
    if not any(result.is_sure and result.chain[:1] and result.chain[0] in WESTERN_UTF_8 for result in results):
        return {}
    if not correct_count and evident_count > len(ambiguous_cells):
        return text_by_cell
    context = SearchContext(language, correct_count, {WESTERN_UTF_8[:1]: evident_count})
    # Cells with the same non-ASCII words get the same decision.
    is_sure_by_words: dict[tuple[str, ...], bool] = {}
    for cell in ambiguous_cells:
        words = tuple(filterfalse(str.isascii, cell.split(" ")))
        if words not in is_sure_by_words and len(is_sure_by_words) < _MAX_SCORED_CELLS:
            result = try_early_exit(cell, context) or find_best_candidate(cell, context, "known")
            is_sure_by_words[words] = result.is_sure and bool(result.chain)
        if not is_sure_by_words.get(words):
            del text_by_cell[cell]
    return text_by_cell


def _iter_reversible_cells(cells: list[str]) -> Iterator[tuple[str, str]]:
    """Iterate over each of `cells` that re-encodes to valid UTF-8 without a BOM or U+FFFD, with its decoded text."""
    for cell in filter(WESTERN_SEQUENCE_START.match, cells):
        try:
            text = (WESTERN_DECODER.encode_text(cell) or b"\xff").decode()
        except UnicodeDecodeError:
            continue
        if "\ufeff" not in text and "\ufffd" not in text and "\ufffd" not in cell:
            yield cell, text
