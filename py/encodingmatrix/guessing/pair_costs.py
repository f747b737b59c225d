"""The prefilter: the approximate cost of a sample under every pair of a legacy encoding and a language.

In a single-byte encoding, a byte's cost depends on the classes of its two neighbors, and `tools.model.byte_costs` has
tabulated it. A row of costs, one per pair, is packed into one long integer, so that one addition scores a byte for all
pairs. A multi-byte encoding is decoded and scored by its character frequencies.
"""

import functools
import math
import struct
import zlib
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

from ..decoding import find_present_bytes
from ..decoding.codec import CODEC_BY_NAME
from ..lazy import compile_lazily
from .code_pages import get_legacy_priors
from .ngrams import COST_STEP, MODEL_DIRECTORY, load_unigram_costs
from .prefilter import LANGUAGE_TAGS, compute_ascii_steps, quantize_cost
from .typography import COMMON_SYMBOLS, get_min_symbol_cost

# The classes of a neighboring byte.
BOUNDARY, DIGIT, VOWEL, CONSONANT, UPPERCASE, NON_ASCII = NEIGHBOR_CLASSES = range(6)
BYTE_COSTS_PATH = f"{MODEL_DIRECTORY}/bytes.bin"
# The table's unit. Coarse steps compress better.
TABLE_STEP = 2 * COST_STEP
# Added to each right-neighbor cost in the table, since it can be negative.
RIGHT_COST_OFFSET = 6.0
# For each of 128 bytes, a pair's column has one cost for each left class, and then one for each right class.
_COSTS_PER_BYTE = 2 * len(NEIGHBOR_CLASSES)
_COLUMN_LENGTH = 128 * _COSTS_PER_BYTE
_RIGHT_OFFSET_STEPS = round(RIGHT_COST_OFFSET / TABLE_STEP)
_LANE_BITS = 16
_MAX_LANE = (1 << _LANE_BITS) - 1
# A byte costs under 100 steps, so this many cannot overflow a lane.
_MAX_SAMPLE_BYTES = 640
# With this many non-ASCII bytes and few others, the ASCII letters are irrelevant.
_MIN_DENSE_BYTES = 8
_ALL_BYTES = bytes(range(256))
_NO_ASCII_STEPS = bytes(256)
_HALVING_TABLE = bytes(steps // 2 for steps in range(256))

_ASCII_CHARACTER_STEPS = quantize_cost(2.5)
_RARE_CHARACTER_STEPS = quantize_cost(12.0)
_DECODE_ERROR_STEPS = quantize_cost(14.0)
_HALF_WIDTH_RUN_STEPS = quantize_cost(4.5)
_HALF_WIDTH_RUN = compile_lazily("[\uff66-\uff9f]+")
# For a multi-byte character directly after a lowercase ASCII word.
_SCRIPT_CHANGE_COST = 2.0
# These characters occur in runs, so their unigram costs overstate how rare they are.
_MAX_COST_BY_RANGE = (
    (range(0x391, 0x452), 5.5),  # Greek and Cyrillic.
    (range(0x2100, 0x2670), 9.0),  # Symbols.
    (range(0x2500, 0x254C), 5.5),  # Box drawing.
    (range(0x3041, 0x30FD), 5.0),  # Kana.
    (range(0xFF01, 0xFF5F), 7.0),  # Full-width ASCII.
    (range(0xFF66, 0xFFA0), 3.75),  # Half-width kana.
)


def classify_neighbor(byte: int) -> int:
    character = chr(byte)
    if not character.isascii():
        return NON_ASCII
    if character.islower():
        return VOWEL if character in "aeiouy" else CONSONANT
    return UPPERCASE if character.isupper() else DIGIT if character.isdigit() else BOUNDARY


_CLASS_BY_BYTE = bytes(map(classify_neighbor, range(256)))
_IS_NON_ASCII_BY_BYTE = bytes(128) + b"\1" * 128
_LOWERCASE_CLASS_TABLE = bytes.maketrans(bytes([CONSONANT]), bytes([VOWEL]))
_SCRIPT_CHANGE_CLASSES = bytes([VOWEL, VOWEL, NON_ASCII])
_ADJACENT_CLASSES = bytes([NON_ASCII, NON_ASCII])


class PairPriors(NamedTuple):
    """The prior cost of each pair, also as a packed row, and a row with all bits set in the excluded lanes."""

    costs: list[float]
    packed_costs: int
    exclusion_mask: int


class PairTable:
    """Lists the pairs, single-byte encodings first."""

    def __init__(self) -> None:
        priors = get_legacy_priors()
        pairs = [(name, tag) for name in priors for tag in priors[name]]
        # The columns of one language are similar, so they compress well if they are adjacent.
        self.pairs = sorted(pairs, key=lambda pair: (CODEC_BY_NAME[pair[0]].is_multi_byte, pair[1]))
        self.index_by_pair = {pair: index for index, pair in enumerate(self.pairs)}
        self.indexes = tuple(range(len(self.pairs)))
        self.prior_costs = [-math.log(priors[name][tag]) for name, tag in self.pairs]
        self.single_byte_pairs = [pair for pair in self.pairs if not CODEC_BY_NAME[pair[0]].is_multi_byte]
        # The Python codec and the language of each multi-byte pair.
        self.multi_byte_keys = [
            (CODEC_BY_NAME[name].python_codec_name, tag) for name, tag in self.pairs[len(self.single_byte_pairs) :]
        ]
        self.ones = _pack_lanes([1] * len(self.pairs))
        self.unpack_lanes = struct.Struct(f"<{len(self.pairs)}H").unpack
        # A template for `bytes.translate`. Index 255 maps to zero.
        self.language_indexes = b"".join(bytes([LANGUAGE_TAGS.index(tag), 255]) for _, tag in self.pairs)
        self.priors = self.build_priors(lambda _name, _tag: 0.0)

    def build_priors(self, compute_bonus: Callable[[str, str], float]) -> PairPriors:
        """Subtract `compute_bonus(name, tag)` from each pair's prior cost. A bonus of -inf excludes the pair."""
        costs = [cost - compute_bonus(*pair) for pair, cost in zip(self.pairs, self.prior_costs, strict=True)]
        min_cost = min(costs)
        steps = [0 if cost == math.inf else _quantize(cost - min_cost) for cost in costs]
        return PairPriors(costs, _pack_lanes(steps), _pack_lanes([_MAX_LANE * (cost == math.inf) for cost in costs]))


get_pair_table = functools.cache(PairTable)


class PairCosts:
    """The cost of a sample under each pair, without priors.

    `data` holds the sampled words, each between spaces. `context` holds the ASCII words near them.
    """

    def __init__(self, data: bytes, context: Sequence[str]) -> None:
        self._table = table = get_pair_table()
        data = data if len(data) <= _MAX_SAMPLE_BYTES else data[:_MAX_SAMPLE_BYTES] + b" "
        classes, is_non_ascii = data.translate(_CLASS_BY_BYTE), data[1:].translate(_IS_NON_ASCII_BY_BYTE)
        self.non_ascii_count = count = is_non_ascii.count(1)
        keys = compress(zip(classes, data[1:], classes[2:], strict=False), is_non_ascii)
        # The single-byte rows include an offset for each byte, so the multi-byte lanes get the same.
        self._offset_steps = count * _RIGHT_OFFSET_STEPS
        multi_byte_steps = [steps + self._offset_steps for steps in _score_multi_byte_pairs(data, classes, count)]
        multi_byte_row = _pack_lanes(multi_byte_steps) << _LANE_BITS * len(table.single_byte_pairs)
        self._byte_row = self._row = sum(map(_ROW_BY_CONTEXT.__getitem__, keys), multi_byte_row)
        self._ascii_steps = _NO_ASCII_STEPS
        if context or count < _MIN_DENSE_BYTES or 2 * count < len(data):
            self._ascii_steps = bytes(compute_ascii_steps(data, context)).ljust(256, b"\0")
            lanes = table.language_indexes.translate(self._ascii_steps.translate(_HALVING_TABLE))
            self._row += int.from_bytes(lanes, "little")

    def compute_margins(self, priors: PairPriors) -> bytes:
        """Compute by how many units of TABLE_STEP each pair costs more than the best under `priors`, up to 255."""
        row, pair_count = self._row + priors.packed_costs | priors.exclusion_mask, len(self._table.pairs)
        lanes = row.to_bytes(2 * pair_count, "little")
        min_high_byte = _find_min_byte(lanes[1::2])
        min_steps = 256 * min_high_byte + _find_min_byte(_saturate_lanes(lanes, min_high_byte))
        return _saturate_lanes((row - min_steps * self._table.ones).to_bytes(2 * pair_count, "little"), 0)

    def sort_pairs(self, priors: PairPriors) -> list[tuple[float, int]]:
        """Return (margin, index) for every pair under `priors`, lowest cost first."""
        row = self._row + priors.packed_costs | priors.exclusion_mask
        steps = self._table.unpack_lanes(row.to_bytes(2 * len(self._table.pairs), "little"))
        min_steps = min(steps)
        return sorted(((pair_steps - min_steps) * TABLE_STEP, index) for index, pair_steps in enumerate(steps))

    def get_byte_cost(self, index: int) -> float:
        """Get the cost of the `non_ascii_count` scored bytes under the pair at `index`."""
        return ((self._byte_row >> _LANE_BITS * index & _MAX_LANE) - self._offset_steps) * TABLE_STEP

    def get_ascii_cost(self, tag: str) -> float:
        """Get the cost of the ASCII letters in the language `tag`, relative to the best language."""
        return self._ascii_steps[LANGUAGE_TAGS.index(tag)] * COST_STEP


class _RowByContext(dict[tuple[int, int, int], int]):
    """Maps (left class, byte, right class) to the packed costs of that byte under the single-byte pairs."""

    def __missing__(self, key: tuple[int, int, int]) -> int:
        left_class, byte, right_class = key
        self[key] = row = _load_row(left_class, byte) + _load_row(len(NEIGHBOR_CLASSES) + right_class, byte)
        return row


_ROW_BY_CONTEXT = _RowByContext()


def select_pairs(margins: bytes, beam: float) -> list[int]:
    """Select the indexes of the `margins` within `beam`, which must be below 255 steps, lowest first."""
    is_selected = margins.translate(_build_threshold_table(int(beam / TABLE_STEP)))
    return sorted(compress(get_pair_table().indexes, is_selected), key=margins.__getitem__)


def _saturate_lanes(lanes: bytes, high_byte: int) -> bytes:
    """Return the low byte of each of `lanes`, or 255 if its high byte is above `high_byte`."""
    overflows = lanes[1::2].translate(_build_overflow_table(high_byte))
    return (int.from_bytes(lanes[::2]) | int.from_bytes(overflows)).to_bytes(len(overflows))


def _find_min_byte(data: bytes) -> int:
    # This takes a third of the time of min().
    return find_present_bytes(data, _ALL_BYTES)[0]


def _quantize(cost: float) -> int:
    return round(cost / TABLE_STEP)


def _pack_lanes(steps: list[int]) -> int:
    return int.from_bytes(struct.pack(f"<{len(steps)}H", *steps), "little")


@functools.cache
def _build_threshold_table(max_value: int) -> bytes:
    """Build a `bytes.translate` table that maps the values up to `max_value` to 1, and the others to 0."""
    return bytes(value <= max_value for value in range(256))


@functools.cache
def _build_overflow_table(max_value: int) -> bytes:
    """Build a `bytes.translate` table that maps the values up to `max_value` to 0, and the others to 255."""
    return bytes(max_value + 1).ljust(256, b"\xff")


@functools.cache
def _load_row(cost_index: int, byte: int) -> int:
    steps = _load_byte_costs()[_COSTS_PER_BYTE * (byte - 128) + cost_index :: _COLUMN_LENGTH]
    # UTF-16 widens each byte to a lane.
    return int.from_bytes(steps.decode("latin-1").encode("utf-16-le"), "little")


@functools.cache
def _load_byte_costs() -> bytes:
    with open(BYTE_COSTS_PATH, "rb") as file:  # noqa: PTH123
        return zlib.decompress(file.read())


def _score_multi_byte_pairs(data: bytes, classes: bytes, non_ascii_count: int) -> list[int]:
    """Compute the cost of `data` under each multi-byte pair, in units of TABLE_STEP."""
    keys = get_pair_table().multi_byte_keys
    script_change_count = classes.translate(_LOWERCASE_CLASS_TABLE).count(_SCRIPT_CHANGE_CLASSES)
    if 3 * script_change_count > non_ascii_count > 1 and classes.count(_ADJACENT_CLASSES) * 4 < non_ascii_count:
        # These are accented letters in Latin words.
        return [_RARE_CHARACTER_STEPS // 2 * non_ascii_count] * len(keys)
    extra_steps = script_change_count * quantize_cost(_SCRIPT_CHANGE_COST)
    # ASCII bytes cost nothing, as in a single-byte decoding, so a character with an ASCII trail byte gets a discount.
    ascii_steps = _ASCII_CHARACTER_STEPS * (len(data) - non_ascii_count)
    steps_by_key: dict[tuple[str, str], int] = {}
    previous_name = text = ""
    for key in dict.fromkeys(keys):
        name, tag = key
        if name != previous_name:
            previous_name, text = name, data.decode(name, "replace")
        if 4 * text.count("\ufffd") > non_ascii_count:
            steps = _DECODE_ERROR_STEPS * non_ascii_count
        else:
            steps = max(_compute_character_steps(text, tag) - ascii_steps, 0)
            if name == "cp932":
                steps += _HALF_WIDTH_RUN_STEPS * len(_HALF_WIDTH_RUN.findall(text))
        steps_by_key[key] = (steps + extra_steps) // 2
    return list(map(steps_by_key.__getitem__, keys))


def _compute_character_steps(text: str, tag: str) -> int:
    """Compute the sum of the quantized costs of the characters of `text` in the language `tag`."""
    # A character beyond the table stays as it is, and is then dropped.
    steps = text.translate(_get_capped_unigram_steps(tag)).encode("latin-1", "ignore")
    return sum(steps) + _RARE_CHARACTER_STEPS * (len(text) - len(steps))


@functools.cache
def _get_capped_unigram_steps(tag: str) -> bytes:
    """Get the quantized cost of each code point below U+10000. A dictionary would not fit in the CPU's cache."""
    table, max_steps = bytearray([_RARE_CHARACTER_STEPS]) * 0x10000, _get_max_steps()
    for character, steps in (max_steps | load_unigram_costs(tag)).items():
        if character <= "\uffff":
            table[ord(character)] = min(steps, max_steps.get(character, steps))
    table[:128] = [_ASCII_CHARACTER_STEPS] * 128
    return bytes(table)


@functools.cache
def _get_max_steps() -> dict[str, int]:
    """Get the quantized upper bound on the cost of each character that has one in multi-byte text."""
    max_costs = {chr(code_point): cost for code_points, cost in _MAX_COST_BY_RANGE for code_point in code_points}
    max_costs |= {symbol: get_min_symbol_cost(symbol) or 0 for symbol in COMMON_SYMBOLS}
    return {character: quantize_cost(cost) for character, cost in max_costs.items()} | {"\ufffd": _DECODE_ERROR_STEPS}
