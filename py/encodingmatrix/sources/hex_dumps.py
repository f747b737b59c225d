"""Parse the dumps of xxd, hexdump, od and Wireshark. Each line has an offset, some bytes, and optionally their text."""

import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..lazy import compile_lazily
from ..limits import check_document_size

_HEX_BYTE = "[0-9a-f]{2}"
_ROW_BYTES = 16
_BYTE_BY_ESCAPE = dict(zip("0abtnvfr", b"\0\a\b\t\n\v\f\r", strict=True))


class _DumpLayout(NamedTuple):
    line_pattern: str
    """Group 1 is the offset, and group 2 is the cells."""
    parse_cells: Callable[[str], bytes]
    radixes: tuple[int, ...] = (16, 8, 10)
    """The possible radixes of the offsets, most likely first."""
    padding: bytes = b""
    """The byte that is printed as a blank cell, and so is lost when a line is stripped."""


def _create_word_parser(radix: int) -> Callable[[str], bytes]:
    """Create a parser for cells that are little-endian 16-bit words in `radix`."""
    return lambda cells: b"".join(int(word, radix).to_bytes(2, "little") for word in cells.split())


def _parse_character_cells(cells: str) -> bytes:
    cell_texts = (cells[start : start + 4].strip() or " " for start in range(0, len(cells), 4))
    return bytes(
        ord(cell) if len(cell) == 1 else _BYTE_BY_ESCAPE[cell[1]] if len(cell) == 2 else int(cell, 8)
        for cell in cell_texts
    )


_LAYOUTS = (
    # xxd and tcpdump -X
    _DumpLayout(rf"(?:0x)?([0-9a-f]{{4,16}}): ?((?: (?:{_HEX_BYTE})++)++)(?:  .*)?", bytes.fromhex),
    # od -tx1
    _DumpLayout(rf"([0-9]{{7}})((?: {_HEX_BYTE})++|(?:  {_HEX_BYTE})++)(?:  +>.*<)?", bytes.fromhex, (8, 10, 16)),
    # PowerShell's Format-Hex
    _DumpLayout(rf"([0-9a-f]{{16}})((?: {_HEX_BYTE}){{1,16}}+)(?: .*)?", bytes.fromhex),
    # hexdump -C, od -Ax -tx1 and Wireshark
    _DumpLayout(
        rf"([0-9a-f]{{4,16}})[ \t]{{0,11}}((?:\s{_HEX_BYTE}){{8}} (?: {_HEX_BYTE}){{1,8}}+|(?:\s{_HEX_BYTE})++)"
        r"(?:\s[\s|>].*)?",
        bytes.fromhex,
    ),
    # hexdump and od -x, which print little-endian words, as plain od does in octal
    _DumpLayout(r"([0-9a-f]{7,8})((?: ++[0-9a-f]{4})++)", _create_word_parser(16)),
    _DumpLayout(r"([0-7]{7})((?: [01][0-7]{5})++)", _create_word_parser(8), (8,)),
    # od -c, od -b, and hexdump with the same options
    _DumpLayout(
        r"([0-9a-f]{6,7})((?:   [ -~]|  \\(?-i:[0abtnvfr])| [0-3][0-7]{2}){1,16}+)",
        _parse_character_cells,
        (8, 16, 10),
        b" ",
    ),
)
_OFFSET_ONLY_LINE = compile_lazily("[0-9a-f]{4,16}", re.IGNORECASE)
# PowerShell's heading, and the row of characters that od -tx1c puts below the bytes.
_IGNORED_LINE = compile_lazily(
    r"(?:Label|Path): .*|Offset +Bytes +Ascii|00 01 02 .* 0F|-+ -+ -+|(?:\S{1,3} ++)*+\S{1,3}"
)
_REPEAT_MARKER = "*"


def is_hex_dump(text: str) -> bool:
    return _detect_layout(text) is not None


def parse_hex_dump(text: str) -> bytes:
    """Extract the bytes of the dump `text`. Raise ValueError if its offsets are inconsistent in every radix."""
    layout = _detect_layout(text)
    assert layout, "the caller must check is_hex_dump(text)"
    first_error = None
    for radix in layout.radixes:
        try:
            return _join_rows(_iter_rows(text, layout), layout.padding, radix)
        except ValueError as error:
            first_error = first_error or error
    assert first_error
    raise first_error


def _iter_lines(text: str) -> Iterator[str]:
    return filter(None, (line[0].strip() for line in re.finditer(r"[^\r\n]++", text)))


def _detect_layout(text: str) -> _DumpLayout | None:
    """Determine the first layout that matches every line of `text`."""
    for layout in _LAYOUTS:
        pattern, row_count = re.compile(layout.line_pattern, re.IGNORECASE | re.ASCII), 0
        for line in _iter_lines(text):
            if pattern.fullmatch(line):
                row_count += 1
            elif not ((row_count and _OFFSET_ONLY_LINE.fullmatch(line)) or _IGNORED_LINE.fullmatch(line)):
                break
        else:
            if row_count:
                return layout
    return None


def _iter_rows(text: str, layout: _DumpLayout) -> Iterator[tuple[str, bytes | None]]:
    """Iterate over each line's offset text and bytes. The bytes are None for a line without cells."""
    pattern = re.compile(layout.line_pattern, re.IGNORECASE | re.ASCII)
    for line in _iter_lines(text):
        if row := pattern.fullmatch(line):
            yield row[1], layout.parse_cells(row[2])
        elif line == _REPEAT_MARKER or _OFFSET_ONLY_LINE.fullmatch(line):
            yield line, None


def _join_rows(rows: Iterator[tuple[str, bytes | None]], padding: bytes, radix: int) -> bytes:
    """Concatenate `rows`. Each is written once the next offset gives its length or its repeat count."""
    data, previous_offset, pending_row, is_repeated = io.BytesIO(), None, b"", False
    for offset_text, row in rows:
        if offset_text == _REPEAT_MARKER:
            is_repeated = True
            continue
        offset = int(offset_text, radix)
        if previous_offset is not None:
            size, pending_row = (
                offset - previous_offset,
                pending_row.ljust(_ROW_BYTES, padding) if padding else pending_row,
            )
            if is_repeated and pending_row and size > 0 and (row is None or size % len(pending_row) == 0):
                check_document_size(data.tell() + size)
                pending_row *= size // len(pending_row) + 1
            # With an odd number of bytes, the last 16-bit word is padded with a zero.
            elif size != len(pending_row) and not (
                row is None and 0 < size < len(pending_row) and not pending_row[size:].strip(b"\0 ")
            ):
                raise ValueError(
                    f"the offset {offset_text} does not follow from the line before it, so one may be missing"
                )
            data.write(pending_row[:size])
        previous_offset, pending_row, is_repeated = offset, row or b"", False
    if is_repeated:
        raise ValueError("no offset says how many lines the last * stands for")
    data.write(pending_row)
    return data.getvalue()
