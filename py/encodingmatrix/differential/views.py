"""Token views: the tokens that a browser gets after decoding, mapped back to offsets in the original bytes.

Only ASCII characters can be HTML syntax, so a view does not decode the document. It tokenizes a byte string of "units"
instead: each ASCII character that the decoder would emit is itself, and any other output is one or more high bytes.
The offsets in a view's `token_index` are unit indexes, and the view converts them to and from byte offsets.
"""

import re
import sys
import weakref
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import accumulate, islice, repeat

from ..decoding import (
    ASCII_COMPATIBLE,
    ASCII_INCOMPATIBLE,
    ASCII_TRAIL_ENCODINGS,
    ESCAPE_TO_ASCII,
    ESCAPE_TO_ROMAN,
    ISO_2022_JP_CONTROLS,
    ISO_2022_JP_ESCAPE,
    UTF_16,
    Encoding,
    get_decoder,
    is_trail_byte,
    require_encoding,
)
from ..lazy import compile_lazily
from ..limits import require_document_bytes
from ..markup import RawToken, Token, TokenIndex
from ..span import Span

CDATA_END_AFTER_HIGH_BYTE = compile_lazily(rb"\]\]>(?<=[\x81-\xfe]...)")

_PLACEHOLDER = b"\x80"
_ESCAPE_BYTES = 3
_CHUNK_BYTES = 1 << 16
# A maximal run of high bytes starts on a character boundary in every decoder, so it can be decoded without context.
_HIGH_RUN_AND_CDATA_END = rb"([\x80-\xff](?<![\x80-\xff].)[\x80-\xff]*+\]\]>)"


class TokenView:
    """The byte view, in which each byte is one unit, and the base class of the decoded views."""

    def __init__(self, data: bytes, token_index: TokenIndex | None = None) -> None:
        self.data = data
        self.token_index = token_index or TokenIndex(data)

    def get_byte_offset(self, unit: int) -> int:
        """Get the offset in `data` at which the unit with index `unit` starts."""
        return unit

    def get_unit_index(self, offset: int) -> int:
        """Get the index of the unit at the byte `offset`, or of the next unit if that byte has none."""
        return offset

    def get_end_offset(self, unit: int) -> int:
        """Get the offset in `data` at which the unit before `unit` ends, excluding any escape between the two."""
        return self.get_byte_offset(unit)

    def find_character_start(self, unit: int) -> int:
        """Find the index, at or just before `unit`, at which `decode_units` can start or end."""
        return unit

    def decode_units(self, start: int, end: int) -> str:
        """Return the text of the units from `start` to `end`, for display."""
        return self.data[start:end].decode("ascii", "backslashreplace")

    def get_byte_span(self, start: int, end: int) -> Span:
        """Get the span in `data` of the units from `start` to `end`. A leading escape belongs to the first unit."""
        return Span(self.get_byte_offset(start) if start else 0, self.get_byte_offset(end))

    def build_token(self, raw_token: RawToken) -> Token:
        """Return `raw_token` with its names decoded and its span converted to byte offsets."""
        token = self.token_index.build_token(raw_token)
        span = self.get_byte_span(raw_token.start, raw_token.end)
        return token if span == raw_token[1:3] else replace(token, start=span.start, end=span.end)


class _DecodedView(TokenView):
    """A view of `units`. `decode_range` must not refer to the view, because a cycle would delay freeing its buffers."""

    def __init__(
        self, data: bytes, units: bytes, decode_range: Callable[[int, int], str], step_budget: int | None = None
    ) -> None:
        super().__init__(data, TokenIndex(units, decode_range, step_budget))
        self._decode_range = decode_range

    def decode_units(self, start: int, end: int) -> str:
        return self._decode_range(start, end)


def _build_ascii_compatible_units(data: bytes, encoding: Encoding) -> bytes:
    """Return `data` with a placeholder for each first "]" of "]]>" that is a trail byte in `encoding`.

    No other ASCII byte can be both a trail byte and syntax.
    """
    if encoding not in ASCII_TRAIL_ENCODINGS or not CDATA_END_AFTER_HIGH_BYTE.search(data):
        return data

    @lru_cache(maxsize=1024)
    def convert_run(run: bytes) -> bytes:
        return run[:-3] + _PLACEHOLDER + run[-2:] if is_trail_byte(run, encoding, len(run) - 3) else run

    units = bytearray()
    for parts in _split_in_chunks(_HIGH_RUN_AND_CDATA_END, data, chunk_boundary=re.compile(rb"(?<=\]\]>)")):
        parts[1::2] = map(convert_run, parts[1::2])
        units += b"".join(parts)
    return bytes(units)


def _split_in_chunks(pattern: bytes, data: bytes, chunk_boundary: re.Pattern[bytes]) -> Iterator[list[bytes]]:
    """Yield `re.split(pattern, chunk)` for each chunk, to bound memory. A chunk ends before a `chunk_boundary`."""
    start = 0
    while start < len(data):
        end = match.start() if (match := chunk_boundary.search(data, start + _CHUNK_BYTES)) else len(data)
        yield re.split(pattern, data[start:end])
        start = end


class _Utf16View(_DecodedView):
    """Each 16-bit code unit is one unit, and so is an odd final byte."""

    def __init__(self, data: bytes, encoding: Encoding, step_budget: int | None) -> None:
        decode = get_decoder(encoding).decode
        unit_count = len(data) // 2
        units = _PLACEHOLDER * unit_count
        if 0 in data:
            even_bytes, odd_bytes = data[: 2 * unit_count : 2], data[1::2]
            high_bytes, low_bytes = (
                (even_bytes, odd_bytes) if encoding is Encoding.UTF_16BE else (odd_bytes, even_bytes)
            )
            # Set the top bit of each low byte whose high byte is not zero, with one big-integer OR.
            top_bits = high_bytes.translate(b"\0" + _PLACEHOLDER * 255)
            units = (int.from_bytes(low_bytes) | int.from_bytes(top_bits)).to_bytes(unit_count)
        if len(data) % 2:
            units += _PLACEHOLDER
        super().__init__(data, units, lambda start, end: decode(data[2 * start : 2 * end]), step_budget)

    def get_byte_offset(self, unit: int) -> int:
        return min(2 * unit, len(self.data))

    def get_unit_index(self, offset: int) -> int:
        return offset // 2


class _ReplacementView(TokenView):
    """The entire document is one unit."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data, TokenIndex(_PLACEHOLDER if data else b""))

    def get_byte_offset(self, unit: int) -> int:
        return len(self.data) if unit else 0

    def get_unit_index(self, offset: int) -> int:
        return 1 if offset >= len(self.data) else 0

    def decode_units(self, start: int, end: int) -> str:
        return get_decoder(Encoding.REPLACEMENT).decode(self.token_index.data[start:end])


def _make_placeholder_table(replaced_bytes: bytes) -> bytes:
    return bytes.maketrans(replaced_bytes, _PLACEHOLDER * len(replaced_bytes))


# The byte-to-unit table of each ISO-2022-JP mode that can emit ASCII. In other modes every byte is a placeholder.
_UNIT_TABLE_BY_ESCAPE = {
    b"": _make_placeholder_table(ISO_2022_JP_CONTROLS),
    ESCAPE_TO_ASCII: _make_placeholder_table(ISO_2022_JP_CONTROLS),
    ESCAPE_TO_ROMAN: _make_placeholder_table(ISO_2022_JP_CONTROLS + b"\\~"),
}


class Iso2022JpView(TokenView):
    """Each byte is one unit, except that a valid escape has none. An escape between two tokens belongs to the first.

    Two parallel sorted arrays map between offsets and units: for escape i, `escape_ends[i]` is its end in `data`, and
    `escape_units[i]` is the index of the unit after it.
    """

    def __init__(self, data: bytes, step_budget: int | None = None) -> None:
        self.escape_ends = array("I")
        self.escape_units = array("I")
        units = bytearray()
        chunk_start, follows_escape = 0, False
        for parts in _split_in_chunks(b"(%s)" % ISO_2022_JP_ESCAPE.pattern, data, chunk_boundary=ISO_2022_JP_ESCAPE):
            runs = parts[::2]
            tables = map(_UNIT_TABLE_BY_ESCAPE.get, [b"", *parts[1::2]], repeat(_PLACEHOLDER * 256))
            run_sizes = list(map(len, runs))
            escape_ends = accumulate(map(_ESCAPE_BYTES.__add__, run_sizes), initial=chunk_start)
            self.escape_ends.extend(islice(escape_ends, 1, len(runs)))
            # An escape that directly follows another is an error, so it has units. They replace the empty run.
            run_units = [run or _PLACEHOLDER * _ESCAPE_BYTES for run in map(bytes.translate, runs, tables)]
            if not run_sizes[0] and not follows_escape:
                run_units[0] = b""
            if follows_escape := not run_sizes[-1]:
                run_units[-1] = b""
            self.escape_units.extend(islice(accumulate(map(len, run_units), initial=len(units)), 1, len(runs)))
            units += b"".join(run_units)
            chunk_start += sum(run_sizes) + _ESCAPE_BYTES * (len(runs) - 1)
        # A weak reference avoids a cycle between the view and its index.
        view = weakref.proxy(self)
        super().__init__(data, TokenIndex(bytes(units), lambda start, end: view.decode_units(start, end), step_budget))

    def get_byte_offset(self, unit: int) -> int:
        return self._compute_offset(unit, bisect_right(self.escape_units, unit))

    def get_end_offset(self, unit: int) -> int:
        return self._compute_offset(unit, bisect_left(self.escape_units, unit))

    def get_unit_index(self, offset: int) -> int:
        escape_count = bisect_right(self.escape_ends, offset)
        unit = offset
        if escape_count:
            unit += self.escape_units[escape_count - 1] - self.escape_ends[escape_count - 1]
        return min(unit, self.escape_units[escape_count]) if escape_count < len(self.escape_units) else unit

    def find_escape_before(self, offset: int) -> Span | None:
        """Find the span of the last escape that ends at or before `offset`, or return None."""
        escape_count = bisect_right(self.escape_ends, offset)
        return self.get_escape_span(escape_count - 1) if escape_count else None

    def get_escape_span(self, index: int) -> Span:
        return Span(self.escape_ends[index] - _ESCAPE_BYTES, self.escape_ends[index])

    def find_character_start(self, unit: int) -> int:
        offset = self.get_byte_offset(unit)
        escape = self.find_escape_before(offset)
        return unit - (offset - escape.end) % 2 if escape and self.is_in_two_byte_mode(offset) else unit

    def is_in_two_byte_mode(self, offset: int) -> bool:
        escape = self.find_escape_before(offset)
        return escape is not None and self.data.startswith(b"\x1b$", escape.start)

    def decode_units(self, start: int, end: int) -> str:
        start_offset, end_offset = self.get_byte_offset(start), self.get_byte_offset(end)
        escape = self.find_escape_before(start_offset)
        active_escape = self.data[escape.start : escape.end] if escape else b""
        return get_decoder(Encoding.ISO_2022_JP).decode(active_escape + self.data[start_offset:end_offset])

    def _compute_offset(self, unit: int, escape_count: int) -> int:
        """Compute the byte offset of `unit`, given that `escape_count` escapes precede it."""
        if not escape_count:
            return unit
        return unit - self.escape_units[escape_count - 1] + self.escape_ends[escape_count - 1]


def build_token_view(data: bytes, encoding: Encoding | None, step_budget: int | None = None) -> TokenView:
    """Build the view of `data` under `encoding`, or the byte view for None. `step_budget` is for its `TokenIndex`."""
    if encoding is None:
        return TokenView(data, TokenIndex(data, step_budget=step_budget))
    if encoding in ASCII_COMPATIBLE:
        decode_range = partial(get_decoder(encoding).decode_range, data)
        return _DecodedView(data, _build_ascii_compatible_units(data, encoding), decode_range, step_budget)
    if encoding in UTF_16:
        return _Utf16View(data, encoding, step_budget)
    return Iso2022JpView(data, step_budget) if encoding is Encoding.ISO_2022_JP else _ReplacementView(data)


class TokenViewCache:
    """The byte view of one document, and its decoded views, each built on first use."""

    def __init__(self, token_index: TokenIndex) -> None:
        self.data = token_index.data
        self.byte_view = TokenView(token_index.data, token_index)
        self._view_by_encoding: dict[Encoding, TokenView] = {}

    def get_view(self, encoding: Encoding) -> TokenView:
        if encoding not in self._view_by_encoding:
            self._view_by_encoding[encoding] = build_token_view(self.data, encoding)
        return self._view_by_encoding[encoding]


def tokenize(data: bytes, encoding: str | None = None) -> Iterator[Token]:
    """Generate the tokens of `data` under `encoding`, or of the byte view for None. They cover `data` without gaps."""
    encoding = None if encoding is None else require_encoding(encoding)
    view = build_token_view(require_document_bytes(data), encoding, step_budget=sys.maxsize)
    # In the other views, unit indexes are already byte offsets.
    build_token = view.build_token if encoding in ASCII_INCOMPATIBLE else view.token_index.build_token
    return map(build_token, view.token_index.iter_raw_tokens())
