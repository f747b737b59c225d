"""Searching for a pattern one alternative at a time.

`re` scans for a literal prefix at about 0.5 ns per byte. A pattern that starts with a choice has no such prefix, and
takes 20 to 130 ns per byte. So it is expanded into branches that each start with a literal.
"""

import heapq
import re
from collections.abc import Iterator
from functools import cached_property

from ..lazy import compile_lazily

# An escape, a character class or a single byte.
_ATOM = compile_lazily(rb"(?s)\\.|\[\^?(?:\\.|[^\\])(?:\\.|[^\\\]])*+\]|.")
# A word boundary or a negative lookbehind of one character class.
_LEADING_ASSERTION = compile_lazily(rb"\\b(?=\w|\(\?:)|\(\?<!\[[^\]]++\]\)|")
_LEADING_WORD = compile_lazily(rb"(?:\w(?![?*+{]))*+")


class SplitPattern:
    """Finds the same spans as `re.compile(pattern)`. `pattern` has no flags or backreferences, and no empty match."""

    def __init__(self, pattern: bytes) -> None:
        self.pattern = pattern

    def is_found(self, data: bytes) -> bool:
        return any(branch.search(data) for branch in self._branches)

    def iter_spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        """Iterate over the spans of the non-overlapping matches in `data`."""
        branches = self._branches
        matches = ((index, branch.search(data)) for index, branch in enumerate(branches))
        heap = sorted((match.start(), index, match.end()) for index, match in matches if match)
        offset = 0
        while heap:
            start, index, end = heap[0]
            if start >= offset:
                yield start, end
                offset = end
            if match := branches[index].search(data, offset):
                heapq.heapreplace(heap, (match.start(), index, match.end()))
            else:
                heapq.heappop(heap)

    @cached_property
    def _branches(self) -> list[re.Pattern[bytes]]:
        return [re.compile(branch) for branch in _expand_branches(self.pattern)]


def _expand_branches(pattern: bytes) -> Iterator[bytes]:
    """Generate patterns whose alternation equals `pattern`, with the leading groups and assertions moved inward."""
    for branch in _split_alternatives(pattern)[0]:
        assertion = _LEADING_ASSERTION.match(branch)[0]  # type: ignore[index]
        body = branch[len(assertion) :]
        if body.startswith(b"(?:"):
            alternatives, rest = _split_alternatives(body[len(b"(?:") :])
            if not rest.startswith((b"?", b"*", b"+", b"{")):
                for alternative in alternatives:
                    yield from _expand_branches(assertion + alternative + rest)
                continue
        word = _LEADING_WORD.match(body)[0]  # type: ignore[index]
        if assertion and word:
            preceding_class = rb"\w" if assertion == rb"\b" else assertion[len(b"(?<!") : -1]
            yield b"%s(?<!%s%s)%s" % (word, preceding_class, word, body[len(word) :])
        else:
            yield branch


def _split_alternatives(pattern: bytes) -> tuple[list[bytes], bytes]:
    """Split `pattern` at each top-level "|", up to an unmatched ")". Return the alternatives and what follows that."""
    alternatives: list[bytes] = []
    depth = start = 0
    for atom in _ATOM.finditer(pattern):
        if atom[0] == b"(":
            depth += 1
        elif atom[0] == b")" and depth:
            depth -= 1
        elif atom[0] == b")":
            return [*alternatives, pattern[start : atom.start()]], pattern[atom.end() :]
        elif atom[0] == b"|" and not depth:
            alternatives.append(pattern[start : atom.start()])
            start = atom.end()
    return [*alternatives, pattern[start:]], b""
