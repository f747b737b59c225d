"""The UTF-8 text of a document during repair, with a log of its changes."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from io import BytesIO

from ..analysis import Analysis
from ..markup import TokenIndex
from ..rules.messages import find_first_mismatch
from ..span import Span
from .results import Change, Edit

MAX_CHANGES = 500
MAX_EXCERPT_BYTES = 240
_CODES_EXEMPT_FROM_LIMIT = ("declaration-added", "declaration-updated", "bom-added", "bom-removed", "charset-pinned")


class EditBuffer:
    """Applies batches of edits in sequence, and maps offsets back to the original document.

    Each batch is computed from the output of the previous one, which makes a repair idempotent.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self.token_index = analysis.transcoded.token_index
        self.changes: list[Change] = []
        self.omitted_count = 0
        # For each batch, the end offsets of its edits in its input and in its output.
        self._offset_maps: list[tuple[array[int], array[int]]] = []

    @property
    def data(self) -> bytes:
        return self.token_index.data

    @property
    def is_changed(self) -> bool:
        """Whether `data` differs from the original document, through transcoding or edits."""
        return self.data != self._analysis.raw.data

    def reserve_change(self) -> bool:
        """Check whether `changes` can take one more entry. If not, add that entry to `omitted_count`."""
        if len(self.changes) < MAX_CHANGES:
            return True
        self.omitted_count += 1
        return False

    def apply_edits(self, edits: Iterable[Edit]) -> bool:
        """Apply `edits`, which must be sorted and must not overlap, and return whether there were any."""
        data, output = self.data, BytesIO()
        old_ends, new_ends = array("I", [0]), array("I", [0])
        view = memoryview(data)
        for start, end, replacement, code, message in edits:
            output.write(view[old_ends[-1] : start])
            output.write(replacement)
            old_ends.append(end)
            new_ends.append(output.tell())
            if code in _CODES_EXEMPT_FROM_LIMIT or self.reserve_change():
                replaced = data[start : min(end, start + len(replacement) + MAX_EXCERPT_BYTES)]
                excerpts = _extract_excerpts(replaced, replacement)
                self.changes.append(Change(code, message, self.to_original_span(start, end), *excerpts))
        if len(old_ends) == 1:
            return False
        output.write(view[old_ends[-1] :])
        self.token_index = TokenIndex(output.getvalue())
        self._offset_maps.append((old_ends, new_ends))
        return True

    def to_original_span(self, start: int, end: int) -> Span:
        """Map the offsets `start` and `end` in `data` to a span of the original document."""
        return self._analysis.to_original_span(self._to_transcoded_offset(start), self._to_transcoded_offset(end))

    def get_original_bytes(self, start: int, end: int) -> bytes:
        """Get the bytes of the original document that became `data[start:end]`."""
        return self._analysis.raw.data[slice(*self.to_original_span(start, end))]

    def _to_transcoded_offset(self, offset: int) -> int:
        for old_ends, new_ends in reversed(self._offset_maps):
            index = bisect_right(new_ends, offset) - 1
            offset += old_ends[index] - new_ends[index]
            offset = min(offset, old_ends[index + 1]) if index + 1 < len(old_ends) else offset
        return offset


def _extract_excerpts(before: bytes, after: bytes) -> tuple[str, str]:
    """Extract up to MAX_EXCERPT_BYTES of `before` and of `after`, from a window that has their first mismatch."""
    mismatch_offset = find_first_mismatch(before, after)
    start = mismatch_offset - MAX_EXCERPT_BYTES // 6 if mismatch_offset > MAX_EXCERPT_BYTES // 2 else 0
    window = slice(start, start + MAX_EXCERPT_BYTES)
    return before[window].decode(errors="ignore"), after[window].decode(errors="ignore")
