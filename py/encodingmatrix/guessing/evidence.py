"""Scores the decodings of a document from its bytes alone. `ranking` then applies the URL and the language hint."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from ..decoding import ASCII_BYTES, ASCII_COMPATIBLE, UTF_16, Encoding, decode_as, group_equivalent_encodings, sniff_bom
from ..lazy import compile_lazily
from ..limits import require_document_bytes
from .beam_search import THOROUGH_CONFIG, BeamConfig, EncodingGroup, SearchState, search_web_encodings
from .languages import UNKNOWN_LANGUAGE
from .sampling import SampledWord
from .text_scoring import naturalness
from .typography import DECODE_ERROR_COST

# The encodings that share ASCII's word boundaries, except x-user-defined, in which no text is written.
BEAM_SEARCH_ENCODINGS = frozenset(ASCII_COMPATIBLE) - {Encoding.X_USER_DEFINED}
RULED_OUT_COST = 10_000.0
# A BOM outweighs a few words, but not a whole document in another encoding, which editors also produce.
_BOM_BONUS = 60.0
_MISSING_BOM_COST = 12.0
_WINDOW_BYTES = 256
# UTF-16 decodes random bytes to ideographs, which would cost less than any other decoding of them.
_RANDOM_BYTE_COST = math.log(256)

_ESCAPE_TO_JAPANESE = compile_lazily(rb"\x1b(?:\$[@B]|\([IJ])")
_TEXT_BYTES = b"\t\n\f\r\x1b" + bytes(range(0x20, 0x100))


class LanguageCandidate(NamedTuple):
    """One decoding in one language. `cost` is relative to the best candidate."""

    encodings: EncodingGroup
    tag: str
    cost: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """The scored decodings of a document, and the sampled words.

    `candidates` covers every decoding, unless `nothing_to_guess` is set: then it holds only the ASCII decoding.
    """

    candidates: tuple[LanguageCandidate, ...]
    words: tuple[SampledWord, ...]
    nothing_to_guess: bool


def weigh(data: bytes, groups: Iterable[Iterable[Encoding]] | None = None) -> Evidence:
    """Score the decodings of `data`. `groups` is `group_equivalent_encodings(data)`, if already computed."""
    data = require_document_bytes(data)
    return compute_evidence(
        SearchState(data).cover_alphabet(),
        group_equivalent_encodings(data) if groups is None else map(tuple, groups),
        THOROUGH_CONFIG,
    )


def compute_evidence(state: SearchState, groups: Iterable[EncodingGroup], config: BeamConfig) -> Evidence:
    """Score each of `groups` on the sample in `state`, with the beam widths in `config`."""
    data = state.data
    searched_groups, incompatible_groups = [], []
    for group in groups:
        if BEAM_SEARCH_ENCODINGS.isdisjoint(group):
            incompatible_groups.append(group)
        else:
            # The first encoding of a group is used to decode it, so it must be ASCII-compatible.
            searched_groups.append(
                group
                if group[0] in BEAM_SEARCH_ENCODINGS
                else tuple(sorted(group, key=lambda encoding: encoding not in BEAM_SEARCH_ENCODINGS))
            )
    bom_encoding, _ = sniff_bom(data) or (None, 0)
    hypotheses = search_web_encodings(
        state, searched_groups, config, slack=_BOM_BONUS if bom_encoding is Encoding.UTF_8 else 0
    )
    # Without sampled words, only the prior would determine the language.
    candidates = [
        LanguageCandidate(hypothesis.group, hypothesis.tag if state.words else UNKNOWN_LANGUAGE, hypothesis.cost)
        for hypothesis in hypotheses
    ]
    best_candidate = min(candidates, key=attrgetter("cost"))
    candidates += [
        _score_ascii_incompatible_group(data, group, best_candidate, bom_encoding) for group in incompatible_groups
    ]
    if bom_encoding:
        candidates = [
            candidate._replace(cost=candidate.cost - _BOM_BONUS) if bom_encoding in candidate.encodings else candidate
            for candidate in candidates
        ]
    min_cost = min(map(attrgetter("cost"), candidates))
    if min_cost >= best_candidate.cost and data.isascii():
        return Evidence((LanguageCandidate(best_candidate.encodings, UNKNOWN_LANGUAGE, 0),), (), nothing_to_guess=True)
    relative_candidates = [LanguageCandidate(group, tag, cost - min_cost) for group, tag, cost in candidates]
    return Evidence(tuple(relative_candidates), state.words, nothing_to_guess=False)


def has_control_bytes(data: bytes) -> bool:
    """Check whether at least 1% of the first 4 KiB is control bytes, as in UTF-16 that is also valid UTF-8."""
    head = data[: 16 * _WINDOW_BYTES]
    return len(head.translate(None, _TEXT_BYTES)) * 100 >= len(head) > 0


def _score_ascii_incompatible_group(
    data: bytes, group: EncodingGroup, best_candidate: LanguageCandidate, bom_encoding: Encoding | None
) -> LanguageCandidate:
    """Score a `group` that the beam search cannot handle, relative to `best_candidate`.

    UTF-16 and ISO-2022-JP have different word boundaries, so both decodings are scored on one contiguous window.
    """
    encoding = group[0]
    if encoding in UTF_16:
        window, penalty = (
            _select_utf_16_window(data, bom_encoding in UTF_16),
            0 if bom_encoding in group else _MISSING_BOM_COST,
        )
    elif encoding is Encoding.ISO_2022_JP and (escape := _ESCAPE_TO_JAPANESE.search(data)):
        window = data[escape.start() : escape.start() + _WINDOW_BYTES]
        penalty = _compute_iso_2022_jp_error_cost(data)
    else:
        window, penalty = b"", 0
    if not window:
        return LanguageCandidate(group, UNKNOWN_LANGUAGE, 0 if bom_encoding in group else RULED_OUT_COST)
    group_score = naturalness(decode_as(window, encoding))
    if group_score.cost > _RANDOM_BYTE_COST * len(window) and bom_encoding not in group:
        return LanguageCandidate(group, UNKNOWN_LANGUAGE, RULED_OUT_COST)
    baseline_score = naturalness(decode_as(window, best_candidate.encodings[0]))
    return LanguageCandidate(
        group,
        group_score.language or UNKNOWN_LANGUAGE,
        best_candidate.cost + group_score.cost - baseline_score.cost + penalty,
    )


def _select_utf_16_window(data: bytes, has_bom: bool) -> bytes:
    """Select the code units around the first non-ASCII character of `data`, or b"" if it cannot be UTF-16.

    Only a short line of UTF-16 can be free of control bytes.
    """
    head = data[2 if has_bom else 0 : 16 * _WINDOW_BYTES]
    is_short_line = len(head) <= _WINDOW_BYTES and b" " not in head and b"</" not in head and not head.isascii()
    if not (has_bom or is_short_line or has_control_bytes(head)):
        return b""
    # NUL padding and a trailing odd byte carry no information.
    units = [head[index : index + 2] for index in range(0, len(head) - 1, 2)]
    units = [unit for unit in units if unit != b"\0\0"]
    first_non_ascii_index = next((index for index, unit in enumerate(units) if 0 not in unit or not unit.isascii()), 0)
    start = max(min(first_non_ascii_index - _WINDOW_BYTES // 8, len(units) - _WINDOW_BYTES // 2), 0)
    return b"".join(units[start : start + _WINDOW_BYTES // 2])


def _compute_iso_2022_jp_error_cost(data: bytes) -> float:
    """Compute a penalty proportional to the number of non-ASCII bytes per escape. ISO-2022-JP is a 7-bit encoding."""
    non_ascii_count = len(data.translate(None, ASCII_BYTES))
    return DECODE_ERROR_COST * non_ascii_count / data.count(b"\x1b")
