"""Finding the occurrences of file names that are not UTF-8, either as raw bytes or percent-encoded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from ..lazy import compile_lazily
from ..span import Span

_HIGH_BYTES = compile_lazily(rb"[\x80-\xff]++")
_ESCAPED_HIGH_BYTE = compile_lazily(rb"%[89A-Fa-f][0-9A-Fa-f]")
_ESCAPE_OR_BYTE = compile_lazily(rb"(?s)%[0-9A-Fa-f]{2}|.")
_NAME_START_DELIMITERS = b"/\"'`=(, \t\r\n>;"
_NAME_END_DELIMITERS = b"/\"'`?#&),\\ \t\r\n<>$"
# Enough bytes to separate names that share a prefix, so that few candidates are compared at each offset.
_KEY_BYTES = 12


class Mention(NamedTuple):
    """The percent-encoded `name` at `span`. Unless `is_complete`, it is only a part of a longer name."""

    span: Span
    name: bytes
    is_complete: bool


class NameIndex:
    """An index of `names`, which are path components that each have a byte above 0x7F."""

    def __init__(self, names: Iterable[bytes]) -> None:
        # The key starts at a name's first high byte. The value has the offset of that byte, and the name.
        self._names_by_key: defaultdict[bytes, list[tuple[int, bytes]]] = defaultdict(list)
        for name in sorted(names):
            if match := _HIGH_BYTES.search(name):
                self._names_by_key[name[match.start() :][:_KEY_BYTES]].append((match.start(), name))
        self._key_lengths = {len(key) for key in self._names_by_key}

    def find_raw_names(self, data: bytes) -> set[bytes]:
        """Find the names that occur in `data` as bytes, other than in the middle of a non-ASCII word."""
        return {
            name
            for match in _HIGH_BYTES.finditer(data)
            for ascii_length, name in self._iter_candidates(data[match.start() : match.start() + _KEY_BYTES])
            if data.startswith(name, max(match.start() - ascii_length, 0))
        }

    def iter_mentions(self, data: bytes) -> Iterator[Mention]:
        """Iterate over the percent-encoded names in `data`, in ascending order."""
        offset = 0
        while match := _ESCAPED_HIGH_BYTE.search(data, offset):
            start, offset = match.span()
            candidates = self._iter_candidates(unquote_to_bytes(data[start : start + 3 * _KEY_BYTES]))
            if mentions := [mention for candidate in candidates if (mention := _match_name(data, start, *candidate))]:
                mention = max(mentions, key=lambda mention: (mention.is_complete, len(mention.name)))
                offset = mention.span.end
                yield mention

    def _iter_candidates(self, window: bytes) -> Iterator[tuple[int, bytes]]:
        for length in self._key_lengths:
            yield from self._names_by_key.get(window[:length], ())


def _match_name(data: bytes, offset: int, ascii_length: int, name: bytes) -> Mention | None:
    """Match `name` in `data`, with any of its bytes escaped, so that its byte `ascii_length` is at `offset`."""
    start = end = offset
    for byte in reversed(name[:ascii_length]):
        start -= 3 if start >= 3 and data[start - 3 : start].upper() == b"%%%02X" % byte else 1
    for _ in name[ascii_length:]:
        if unit := _ESCAPE_OR_BYTE.match(data, end):
            end = unit.end()
    if start < 0 or unquote_to_bytes(data[start:end]) != name:
        return None
    previous_byte, next_byte = data[max(start - 1, 0) : start], data[end : end + 1]
    return Mention(
        Span(start, end), name, previous_byte in _NAME_START_DELIMITERS and next_byte in _NAME_END_DELIMITERS
    )
