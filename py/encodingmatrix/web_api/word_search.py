"""The word filter of the comparison grid."""

from collections.abc import Callable
from typing import TypedDict

from ..decoding import Encoding
from ..differential import Matrix
from ..differential.word_search import WordSearch
from ..fixes import Repair
from ..markup import TokenIndex
from ..plurals import format_count


class WordSearchResult(TypedDict):
    encodings: list[Encoding]
    """The first encoding of each matching row."""
    summary: str


def search_decodings(
    word: str, search: WordSearch, matrix: Matrix, get_repair: Callable[[bool], Repair]
) -> WordSearchResult:
    """Return the decodings in `matrix` that contain `word`, directly or after a repair.

    The argument of `get_repair` is whether to apply suspected fixes too.
    """
    groups = [reading.encodings for reading in matrix.readings]
    matches = [group[0] for group in groups if search.contains_word(word, group[0])]
    if matches:
        summary = f"Found in {len(matches)} of {format_count(len(groups), 'reading')}."
    else:
        summary = "No reading has that word."
    for suspected, subject in (False, "The repair"), (True, "The suspected repair"):
        repair = get_repair(suspected)
        repair_rows = [group[0] for group in groups if repair.encoding in group]
        if repair_rows and repair_rows[0] in matches:
            break
        if WordSearch(TokenIndex(repair.data)).contains_word(word, Encoding.UTF_8):
            note = f"{subject} restores that word, reading the bytes as {repair.encoding}."
            return {"encodings": repair_rows + matches, "summary": f"{note} {summary}" if matches else note}
    return {"encodings": matches, "summary": summary}
