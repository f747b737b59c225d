"""Generates decoding/tables.py from the Encoding Standard's indexes.

Usage: python py/tools/decoder_tables.py PATH/indexes.json
"""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, product
from pathlib import Path
from typing import Any

REVISION = "a985b62"
OUTPUT_PATH = Path(__file__).resolve().parents[1] / "encodingmatrix" / "decoding" / "tables.py"
REPLACEMENT_CHARACTER = "\ufffd"

Indexes = dict[str, Any]
DecodingTable = dict[bytes, str]


def make_byte_range(first: int, last: int) -> list[int]:
    """Build the bytes from `first` to `last`, inclusive."""
    return list(range(first, last + 1))


def map_byte_pairs(
    index: Sequence[int | None], leads: list[int], trails: list[int], prefix: bytes = b""
) -> DecodingTable:
    """Map each (lead, trail) pair to its character in `index`, which lists the pairs in byte order."""
    entries = zip(product(leads, trails), index, strict=False)
    return {prefix + bytes(pair): chr(code_point) for pair, code_point in entries if code_point is not None}


def build_big5_table(indexes: Indexes) -> DecodingTable:
    combining = {b"\x88\x62": "\xca\u0304", b"\x88\x64": "\xca\u030c"}
    combining |= {b"\x88\xa3": "\xea\u0304", b"\x88\xa5": "\xea\u030c"}
    return (
        map_byte_pairs(
            indexes["big5"], make_byte_range(0x81, 0xFE), make_byte_range(0x40, 0x7E) + make_byte_range(0xA1, 0xFE)
        )
        | combining
    )


def build_euc_kr_table(indexes: Indexes) -> DecodingTable:
    return map_byte_pairs(indexes["euc-kr"], make_byte_range(0x81, 0xFE), make_byte_range(0x41, 0xFE))


def build_euc_jp_table(indexes: Indexes) -> DecodingTable:
    row = make_byte_range(0xA1, 0xFE)
    katakana = {bytes([0x8E, byte]): chr(0xFF61 - 0xA1 + byte) for byte in make_byte_range(0xA1, 0xDF)}
    return (
        katakana | map_byte_pairs(indexes["jis0208"], row, row) | map_byte_pairs(indexes["jis0212"], row, row, b"\x8f")
    )


def build_shift_jis_table(indexes: Indexes) -> DecodingTable:
    index = list(indexes["jis0208"])
    index[8836:10716] = range(0xE000, 0xE000 + 10716 - 8836)
    single_bytes = {b"\x80": "\x80"} | {
        bytes([byte]): chr(0xFF61 - 0xA1 + byte) for byte in make_byte_range(0xA1, 0xDF)
    }
    return single_bytes | map_byte_pairs(
        index,
        make_byte_range(0x81, 0x9F) + make_byte_range(0xE0, 0xFC),
        make_byte_range(0x40, 0x7E) + make_byte_range(0x80, 0xFC),
    )


def build_gb18030_table(indexes: Indexes) -> DecodingTable:
    leads, digits = make_byte_range(0x81, 0xFE), make_byte_range(0x30, 0x39)
    # Outside the BMP, four-byte sequences map linearly to code points, and all codecs agree on them.
    offsets, offset, four_byte_table = dict(indexes["gb18030-ranges"]), 0, {}
    for pointer, sequence in zip(range(39420), product(leads, digits, leads, digits), strict=False):
        offset = offsets[pointer] - pointer if pointer in offsets else offset
        four_byte_table[bytes(sequence)] = "\ue7c7" if pointer == 7457 else chr(pointer + offset)
    return (
        {b"\x80": "\u20ac"}
        | map_byte_pairs(indexes["gb18030"], leads, make_byte_range(0x40, 0x7E) + make_byte_range(0x80, 0xFE))
        | four_byte_table
    )


# The table builder, the CPython codec for one sequence, and the CPython codec for a whole document.
DECODERS: dict[str, tuple[Callable[[Indexes], DecodingTable], str, str]] = {
    "gb18030": (build_gb18030_table, "gb18030", "gbk"),
    "Big5": (build_big5_table, "big5hkscs", "big5hkscs"),
    "EUC-JP": (build_euc_jp_table, "euc_jp", "euc_jp"),
    "Shift_JIS": (build_shift_jis_table, "cp932", "cp932"),
    "EUC-KR": (build_euc_kr_table, "cp949", "cp949"),
}


def iter_codec_differences(mapping: DecodingTable, codec: str) -> Iterator[tuple[bytes, str | None, str]]:
    """Generate (bytes, the codec's text or None, the standard's text) wherever `codec` differs from `mapping`."""
    single_bytes = [bytes([byte]) for byte in make_byte_range(0x80, 0xFF)]
    leads = {sequence[:-1] for sequence in mapping if len(sequence) in (2, 3)}
    for sequence in sorted({*single_bytes, *mapping, *(lead + bytes([byte]) for lead in leads for byte in range(256))}):
        try:
            codec_text = sequence.decode(codec)
        except UnicodeDecodeError:
            codec_text = None
        if codec_text != mapping.get(sequence):
            yield sequence, codec_text, mapping.get(sequence, REPLACEMENT_CHARACTER)


def compress_to_ranges(values: Iterable[int]) -> tuple[tuple[int, int], ...]:
    """Return `values` as inclusive ranges of consecutive integers."""
    runs = (
        [value for _, value in run] for _, run in groupby(enumerate(sorted(values)), lambda entry: entry[1] - entry[0])
    )
    return tuple((run[0], run[-1]) for run in runs)


def find_mapped_blocks(mapping: DecodingTable, length: int) -> list[tuple[object, object]]:
    """Find the last two bytes of the sequences of `length`, as lead ranges that share the same trail ranges."""
    trails_by_lead: dict[int, list[int]] = {}
    for sequence in sorted(sequence for sequence in mapping if len(sequence) == length):
        trails_by_lead.setdefault(sequence[-2], []).append(sequence[-1])
    leads_by_trails: dict[object, list[int]] = {}
    for lead, trails in trails_by_lead.items():
        leads_by_trails.setdefault(compress_to_ranges(trails), []).append(lead)
    return [(compress_to_ranges(leads), trails) for trails, leads in leads_by_trails.items()]


def render_table(comment: str, declaration: str, rows_by_name: dict[str, Sequence[object]]) -> str:
    entries = (f"    {name!r}: (\n{render_rows(rows)}    ),\n" for name, rows in rows_by_name.items())
    return f"\n# {comment}\n{declaration} = {{\n{''.join(entries)}}}\n"


def render_rows(rows: Sequence[object]) -> str:
    return "".join(f"        {row!a},\n" for row in rows)


def render_module(indexes: Indexes) -> str:
    """Render the source of decoding/tables.py."""
    single_byte_indexes = {name: index for name, index in sorted(indexes.items()) if len(index) == 128}
    single_byte_rows = (
        f"    {name!r}: {''.join(chr(code or 0xFFFD) for code in index)!a},\n"
        for name, index in single_byte_indexes.items()
    )
    corrections: dict[str, Sequence[object]] = {}
    misdecodings: dict[str, Sequence[object]] = {}
    mapped_blocks: dict[str, Sequence[object]] = {}
    for name, (build_table, lookup_codec, bulk_codec) in DECODERS.items():
        mapping = build_table(indexes)
        valid_outputs = {*mapping.values(), *map(chr, range(128))}
        corrections[name] = [
            (sequence, standard_text) for sequence, _, standard_text in iter_codec_differences(mapping, lookup_codec)
        ]
        misdecodings[name] = [
            (sequence, codec_text, None if codec_text in valid_outputs else standard_text)
            for sequence, codec_text, standard_text in iter_codec_differences(mapping, bulk_codec)
            if codec_text
        ]
        mapped_blocks[name] = find_mapped_blocks(mapping, 2)
    mapped_blocks["JIS X 0212"] = find_mapped_blocks(build_euc_jp_table(indexes), 3)
    return (
        f"# Generated by py/tools/decoder_tables.py from whatwg/encoding@{REVISION}.\n# ruff: noqa: E501\n# fmt: off\n"
        "Ranges = tuple[tuple[int, int], ...]\n\n"
        "# CPython's codec for one sequence, and for a whole document.\n"
        f"CODECS = { ({name: row[1:] for name, row in DECODERS.items()})!r}\n\n"
        f"# What bytes 80 to FF mean.\nHIGH_HALVES = {{\n{''.join(single_byte_rows)}}}\n"
        + render_table(
            "Where the codec for one sequence is wrong or silent: the bytes and the standard's text.",
            "CORRECTIONS: dict[str, tuple[tuple[bytes, str], ...]]",
            corrections,
        )
        + render_table(
            "Where the codec for a document is wrong: the bytes, its text, and the right text if a replace is safe.",
            "MISREADS: dict[str, tuple[tuple[bytes, str, str | None], ...]]",
            misdecodings,
        )
        + render_table(
            "The mapped pairs, as blocks of lead bytes by trail bytes.",
            "MAPPED_PAIRS: dict[str, tuple[tuple[Ranges, Ranges], ...]]",
            mapped_blocks,
        )
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("indexes", type=Path)
    OUTPUT_PATH.write_text(render_module(json.loads(parser.parse_args().indexes.read_bytes())), encoding="ascii")
