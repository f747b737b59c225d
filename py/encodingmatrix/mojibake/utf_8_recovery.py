"""Decodes UTF-8 whose bytes were substituted or lost while they were misdecoded as another encoding."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..decoding import REPLACEMENT_CHARACTER, UTF_8_SEQUENCE
from ..lazy import compile_lazily
from .character_choice import choose_alternatives
from .wrong_decoders import LOST_BYTE_MARKER

# A run of multi-byte UTF-8 sequences or CESU-8 surrogate pairs.
VALID_SEQUENCES = compile_lazily(rb"(?:%s|\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf])++" % UTF_8_SEQUENCE)

# Stands for a continuation byte whose value cannot be recovered. It never occurs in UTF-8.
_UNKNOWN_BYTE = b"\xff"
_NON_ASCII_BYTE = compile_lazily(rb"[\x80-\xff]")
_MAX_CORRUPT_SEQUENCE_BYTES = 8
_MIN_RESTORED_PROBABILITY = 0.7
# Dropped bytes that a text may have beyond one for each run of valid sequences.
_MAX_UNSUPPORTED_CHOICES = 4
# Never proposed: "â€ " is far more often a closing quotation mark that lost its last byte.
_DAGGER = "†"
# Invalid bytes (as surrogate escapes) and loss markers. An adjacent two-byte character is valid only by coincidence,
# and belongs to the run.
_CORRUPT_RUN = compile_lazily("[?\x1a\xa0-\u07ff]{0,64}+[\udc80-\udcff][?\x1a\xa0-\u07ff\udc80-\udcff]*+")
# What three-byte sequences leave between two loss markers: the end of one sequence, and the start of another.
_PARTIAL_SEQUENCES = compile_lazily("[\udc80-\udcbf]{0,3}(?:[\udce0-\udcf0][\udc80-\udcbf]{0,2})?")
_LOSS_MARKER = compile_lazily("[?\x1a]")
# Discarding bytes must cost at least as much as keeping them as text, or a lossy candidate would always win.
_LOSS_MARKER_COST = 0.5
_PARTIAL_SEQUENCE_BYTE_COST = 1.5
_UNEXPLAINED_BYTE_COST = 8.0
_UNMARKED_RUN_COST = 8.0


class Corruption(NamedTuple):
    """A change to misdecoded text that breaks its UTF-8 sequences.

    Each of `substitutions` pairs the bytes that are now in a sequence with the values that the original byte may
    have had. `cost` applies once, and `substitution_cost` to each substitution. `lead_substitutions` do the same
    for lead bytes. If there is a `signature`, the corruption is tried only on bytes that match it.
    """

    description: str
    cost: float
    substitution_cost: float
    substitutions: tuple[tuple[bytes, bytes], ...]
    signature: re.Pattern[bytes] | None = None
    lead_substitutions: tuple[tuple[bytes, bytes], ...] = ()

    @property
    def drops_bytes(self) -> bool:
        """Whether it leaves no trace of a byte, so that it can match where another corruption is the cause."""
        return any(not substitute for substitute, _ in self.substitutions)

    def may_apply_to(self, data: bytes) -> bool:
        return not self.signature or bool(self.signature.search(data))


SPACES = Corruption("No-break spaces were turned into spaces", 2, 0.3, ((b" ", b"\xa0"),))
MERGED_SPACES = Corruption(
    "No-break spaces were merged with the spaces after them",
    2.2,
    0.3,
    SPACES.substitutions,
    compile_lazily(rb"(?s)\A(?!.*[\x80-\xff]  )"),
)
QUOTES = Corruption("Curly quotes were straightened", 3, 0.7, ((b"'", b"\x91\x92"), (b'"', b"\x93\x94")))
DASHES = Corruption("Dashes and ellipses were put into ASCII", 5, 0.7, ((b"-", b"\x96\x97"), (b"...", b"\x85")))
COMPATIBILITY = Corruption(
    "The text was normalised to NFKC",
    6,
    0.5,
    (
        (b"TM", b"\x99"),
        (b"...", b"\x85"),
        (b" ", b"\xa0"),
        (b"a", b"\xaa"),
        (b"o", b"\xba"),
        (b"1", b"\xb9"),
        (b"2", b"\xb2"),
        (b"3", b"\xb3"),
    ),
)
LOWER_CASE = Corruption(
    "The text was put into lower case",
    4,
    0.3,
    ((b"\xff", b"\x9f"), (b"\x9a", b"\x8a"), (b"\x9c", b"\x8c"), (b"\x9e", b"\x8e")),
)
REPLACED = Corruption(
    "Some bytes were replaced, and their characters are lost",
    2,
    0.5,
    ((b"?", _UNKNOWN_BYTE), (LOST_BYTE_MARKER.encode(), _UNKNOWN_BYTE)),
)
# Dropped bytes could explain any accented letter as a lead byte, so they need other evidence of UTF-8.
_SEQUENCE_PREFIX = compile_lazily(rb"[\xc2-\xf4][\x80-\xbf]|\xc3|[a-z]\xc4")
DROPPED = Corruption(
    "Some bytes were dropped, and their characters are lost", 4, 2, ((b"", _UNKNOWN_BYTE),), _SEQUENCE_PREFIX
)
# A soft hyphen, and the bytes that windows-1252 lacks, which decode to controls. A program drops either group.
_INVISIBLE_BYTE_GROUPS = (b"\xad", b"\x81\x8d\x8f\x90\x9d")
INVISIBLES = Corruption(
    "Soft hyphens or control characters were dropped",
    3,
    0.5,
    ((b"", b"".join(_INVISIBLE_BYTE_GROUPS)),),
    _SEQUENCE_PREFIX,
)
ACCENTS = Corruption(
    "Accents were stripped",
    6,
    0.7,
    ((b"S", b"\x8a"), (b"s", b"\x9a"), (b"Z", b"\x8e"), (b"z", b"\x9e"), (b"Y", b"\x9f")),
    compile_lazily(rb"A[\x80-\xbf]|a[\x80-\x84][\x80-\xbf]"),
    ((b"A", b"\xc3\xc2\xc4\xc5"), (b"a", b"\xe2")),
)
# Reversed by `legacy_encodings.decode_truncated`, for every multi-byte encoding.
TRUNCATED = Corruption("The last character was truncated, and is lost", 4, 0, (), _SEQUENCE_PREFIX)
# The combinations that one program, or two in sequence, apply. A set must precede its supersets, which are skipped
# once it matches.
CORRUPTION_SETS = (
    *((corruption,) for corruption in (SPACES, MERGED_SPACES, QUOTES, COMPATIBILITY, LOWER_CASE, REPLACED)),
    *((SPACES, corruption) for corruption in (QUOTES, LOWER_CASE, REPLACED)),
    (SPACES, QUOTES, DASHES),
    (SPACES, QUOTES, DASHES, REPLACED),
    (ACCENTS,),
    (INVISIBLES,),
    (SPACES, INVISIBLES),
    (TRUNCATED,),
    (DROPPED,),
    (SPACES, DROPPED),
)


class RecoveredText(NamedTuple):
    """Decoded `text`, and the `cost` of the substitutions and losses that decoding had to assume.

    `choice_probability` is the probability that each character that the language model had to choose is right.
    """

    text: str
    cost: float = 0.0
    choice_probability: float = 1.0


class _Reconstruction(NamedTuple):
    """A possible original `text` of a corrupt sequence that is now `byte_count` bytes long."""

    text: str
    byte_count: int
    cost: float


def decode_valid_utf_8(data: bytes) -> str:
    """Decode `data`, which must consist of ASCII and VALID_SEQUENCES."""
    if b"\xed" not in data:
        return data.decode()
    return data.decode(errors="surrogatepass").encode("utf-16", "surrogatepass").decode("utf-16")


def recover_utf_8(data: bytes, corruptions: tuple[Corruption, ...]) -> RecoveredText | None:
    """Decode `data` as UTF-8 after `corruptions`, or return None if they do not explain every invalid sequence.

    Where a sequence has several reconstructions, the language model chooses one.
    """
    restores_invisibles = INVISIBLES in corruptions
    if restores_invisibles:
        # A group of which one byte is intact was not dropped.
        values = b"".join(group for group in _INVISIBLE_BYTE_GROUPS if not any(map(data.__contains__, group)))
        corruptions = (*corruptions[:-1], INVISIBLES._replace(substitutions=((b"", values),)))
    parts: list[str] = []
    alternatives_by_index: dict[int, tuple[str, ...]] = {}
    offset, cost = 0, 0.0
    while match := _NON_ASCII_BYTE.search(data, offset):
        start = match.start()
        if data[start] < 0xC0 and start > offset:
            # A continuation byte follows ASCII, which may be a substituted lead byte.
            start -= 1
        parts.append(data[offset:start].decode())
        offset = start
        if valid_run := VALID_SEQUENCES.match(data, offset):
            parts.append(decode_valid_utf_8(valid_run[0]))
            offset = valid_run.end()
            continue
        reconstructions = _reconstruct_sequence(data[offset : offset + _MAX_CORRUPT_SEQUENCE_BYTES], corruptions)
        if not reconstructions:
            return None
        if len(reconstructions) > 1:
            alternatives_by_index[len(parts)] = tuple(reconstruction.text for reconstruction in reconstructions)
        parts.append(reconstructions[0].text)
        offset += reconstructions[0].byte_count
        cost += reconstructions[0].cost
    parts.append(data[offset:].decode())
    if restores_invisibles and len(alternatives_by_index) > _MAX_UNSUPPORTED_CHOICES + len(
        VALID_SEQUENCES.findall(data)
    ):
        return None
    probabilities = choose_alternatives(parts, alternatives_by_index) if alternatives_by_index else []
    if restores_invisibles and min(probabilities, default=1) < _MIN_RESTORED_PROBABILITY:
        # No character clearly fits, so it is lost: DROPPED explains the text.
        return None
    return RecoveredText("".join(parts), cost, math.prod(probabilities))


@lru_cache(maxsize=4096)
def _reconstruct_sequence(data: bytes, corruptions: tuple[Corruption, ...]) -> tuple[_Reconstruction, ...]:
    """Return the reconstructions of the corrupt sequence at the start of `data`. All have the same `byte_count`."""
    leads: tuple[int, ...] = (data[0], data[0] - 0x20) if LOWER_CASE in corruptions and data[0] >= 0xE0 else (data[0],)
    lead_cost = 0.0
    for corruption in corruptions:
        if original_leads := dict(corruption.lead_substitutions).get(data[:1]):
            leads, lead_cost = tuple(original_leads), corruption.substitution_cost
    reconstructions: list[_Reconstruction] = []
    for lead in (lead for lead in leads if 0xC2 <= lead <= 0xF4):
        continuation_count = 3 if lead >= 0xF0 else 2 if lead >= 0xE0 else 1
        for byte_choices, end, cost in _iter_continuations(data, 1, continuation_count, corruptions):
            if end < continuation_count and not any(_UNKNOWN_BYTE in values for values in byte_choices):
                # Two dropped bytes in one sequence leave too many choices.
                continue
            ends_in_merged_space = MERGED_SPACES in corruptions and data[end - 1 : end] == b" "
            texts = (_decode_sequence(lead, bytes(values), ends_in_merged_space) for values in product(*byte_choices))
            reconstructions += (_Reconstruction(text, end, cost + lead_cost) for text in texts if text)
    if not reconstructions:
        return ()
    best = min(reconstructions, key=lambda reconstruction: (reconstruction.cost, -reconstruction.byte_count))
    return tuple(dict.fromkeys(other for other in reconstructions if other.byte_count == best.byte_count))


def _decode_sequence(lead: int, continuation: bytes, ends_in_merged_space: bool) -> str:
    """Return the text of one reconstructed sequence, or "" if it is invalid or implausible."""
    if _UNKNOWN_BYTE in continuation:
        # Decoders lose only bytes from 80 to 9F, which after C2 would encode a C1 control.
        return "" if lead == 0xC2 else REPLACEMENT_CHARACTER
    character = (bytes([lead]) + continuation).decode(errors="ignore")
    if character == "\xa0":
        return character
    if not character or character == _DAGGER or not character.isprintable():
        return ""
    return f"{character} " if ends_in_merged_space else character


def _iter_continuations(
    data: bytes, start: int, count: int, corruptions: tuple[Corruption, ...]
) -> Iterator[tuple[tuple[bytes, ...], int, float]]:
    """Yield each parse of `count` continuation bytes at `start`: the values of each byte, the end offset, the cost."""
    if not count:
        yield (), start, 0.0
        return
    next_byte = data[start : start + 1]
    is_intact = b"\x80" <= next_byte <= b"\xbf"
    parses = [(next_byte, next_byte, 0.0)] if is_intact else []
    parses += (
        (substitute, original_values, corruption.substitution_cost)
        for corruption in corruptions
        for substitute, original_values in corruption.substitutions
        if data.startswith(substitute, start) and (substitute or not is_intact or original_values != _UNKNOWN_BYTE)
    )
    for substitute, original_values, cost in parses:
        for later_values, end, later_cost in _iter_continuations(data, start + len(substitute), count - 1, corruptions):
            yield (original_values, *later_values), end, cost + later_cost


def salvage_utf_8(data: bytes) -> RecoveredText:
    """Decode UTF-8 that passed through a multi-byte decoder, which lost one or two bytes at each unassigned pair.

    Each run of partial sequences and loss markers becomes one U+FFFD for every three of its bytes, and at least one.
    """
    text = data.decode(errors="surrogateescape")
    cost = sum(map(_compute_corrupt_run_cost, _CORRUPT_RUN.findall(text)))
    return RecoveredText(_CORRUPT_RUN.sub(lambda run: REPLACEMENT_CHARACTER * max(len(run[0]) // 3, 1), text), cost)


def _compute_corrupt_run_cost(run: str) -> float:
    fragments = _LOSS_MARKER.split(run)
    cost = sum(
        len(fragment)
        * (_PARTIAL_SEQUENCE_BYTE_COST if _PARTIAL_SEQUENCES.fullmatch(fragment) else _UNEXPLAINED_BYTE_COST)
        for fragment in fragments
    )
    marker_count = len(fragments) - 1
    return cost + (_LOSS_MARKER_COST * marker_count if marker_count else _UNMARKED_RUN_COST)
