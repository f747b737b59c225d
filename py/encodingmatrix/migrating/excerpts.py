"""What a reviewer needs beside a list of changes: their line numbers, and a sample of the decoded text."""

from collections.abc import Iterable
from typing import NamedTuple

from ..lazy import compile_lazily

_MAX_SAMPLE_LINES = 3
_LEADING_CONTEXT_BYTES = 20
_MAX_SAMPLE_BYTES = 160
_HIGH_BYTE = compile_lazily(rb"[\x80-\xff]")
_BOM = b"\xef\xbb\xbf"


class SampleLine(NamedTuple):
    line: int
    text: str


def compute_line_numbers(data: bytes, encoding: str, offsets: Iterable[int]) -> dict[int, int]:
    """Compute the 1-based line number of each of `offsets` in `data`, which is in `encoding`."""
    wide_codec = encoding if encoding.upper().startswith(("UTF-16", "UTF-32")) else None
    line_numbers, line_number, start = {}, 1, 0
    for offset in sorted(set(offsets)):
        if wide_codec:
            line_number += data[start:offset].decode(wide_codec, "replace").count("\n")
        else:
            line_number += data.count(b"\n", start, offset)
        line_numbers[offset], start = line_number, offset
    return line_numbers


def extract_sample(data: bytes) -> tuple[SampleLine, ...]:
    """Extract an excerpt of each of the first lines of the UTF-8 `data` that are not ASCII."""
    sample: list[SampleLine] = []
    line_number, offset = 1, len(_BOM) if data.startswith(_BOM) else 0
    while len(sample) < _MAX_SAMPLE_LINES and (match := _HIGH_BYTE.search(data, offset)):
        line_number += data.count(b"\n", offset, match.start())
        start = max(offset, data.rfind(b"\n", offset, match.start()) + 1, match.start() - _LEADING_CONTEXT_BYTES)
        if (offset := data.find(b"\n", match.start())) < 0:
            offset = len(data)
        text = data[start : min(offset, start + _MAX_SAMPLE_BYTES)].decode(errors="ignore")
        sample.append(SampleLine(line_number, text.strip()))
    return tuple(sample)
