"""Measure the evidence that a document with UTF-8 decode errors is partly UTF-8."""

import math
import re
from itertools import islice
from typing import NamedTuple

from ..decoding import ASCII_BYTES, BOM, CHUNK_BYTES, Encoding, count_errors, drop_ascii_segments, iter_characters
from ..decoding.byte_masks import ByteMasks, iter_set_bits
from ..decoding.codec import UTF_8, Codec
from ..decoding.strict_decoding import StrictDecodingCache
from ..decoding.utf_8_masks import Utf8Masks
from ..guessing import naturalness
from ..lazy import compile_lazily
from .corrupt_utf_8 import CESU_8
from .mixed_encoding import UTF_8_RUN, collapse_repeats
from .plausibility import is_plausible_word
from .priors import EncodingPriors
from .result import DetectionResult
from .utf_8_markers import is_strictly_decodable

# Each of these bytes can be the trail byte of a legacy character, so it belongs to the word.
_LEADING_WORD_BYTES = compile_lazily(rb"\A[@-~\x80-\xff]*+")
_NON_ASCII_BYTE = compile_lazily(rb"[\x80-\xff]")
_MAX_RUNS = 600
_MAX_SCORED_WORDS = 8
_MAX_RUN_BYTES = 120
_CONTEXT_BYTES = 32
# A run of this many valid characters is rarely accidental.
_SIGNIFICANT_RUN_LENGTH = 4
# A longer run than this is never accidental.
_CONCLUSIVE_RUN_LENGTH = 12
# The prior log odds that a document with decode errors is partly UTF-8, if it declares UTF-8 and if not.
_DECLARED_LOG_PRIOR = -1.0
_UNDECLARED_LOG_PRIOR = -5.0
# With more errors than this and no conclusive words, the entire document is in a legacy encoding.
_MAX_AMBIGUOUS_ERRORS = 24


class Utf8Evidence(NamedTuple):
    word_log_odds: float
    """The log odds that the words that are valid UTF-8 add to the document being partly UTF-8."""
    known_characters: frozenset[str]
    """The non-ASCII characters of those words."""
    language: str | None
    """The language of those words."""
    is_conclusive: bool
    """Whether those words rule out one legacy encoding for the entire document."""
    is_mostly_utf_8: bool
    """Whether UTF-8 is the primary encoding if the document is mixed."""
    is_mostly_invalid: bool
    """Whether most non-ASCII bytes are invalid, and UTF-8 is not declared."""


def collect_utf_8_evidence(data: bytes, legacy_result: DetectionResult, priors: EncodingPriors) -> Utf8Evidence | None:
    """Collect the evidence that `data` is partly UTF-8, or return None if it is too weak to rival `legacy_result`."""
    word_log_odds, text, error_count = _find_utf_8_words(data, legacy_result.codec)
    is_declared = priors.declares_utf_8
    is_conclusive = word_log_odds + (_DECLARED_LOG_PRIOR if is_declared else _UNDECLARED_LOG_PRIOR) > 0
    if not is_conclusive:
        if legacy_result.basis == "declared" and not is_declared:
            return None
        is_ambiguous = error_count <= _MAX_AMBIGUOUS_ERRORS and (word_log_odds > 0 or is_declared)
        if not (is_ambiguous or re.search(CESU_8.pattern, data)):
            return None
    non_ascii_count = len(data.translate(None, ASCII_BYTES))
    return Utf8Evidence(
        word_log_odds=word_log_odds,
        known_characters=frozenset(character for character in text if not character.isascii()),
        language=naturalness(text).language if text else None,
        is_conclusive=is_conclusive,
        # A valid character has up to three bytes, and an error typically one.
        is_mostly_utf_8=is_declared or not is_conclusive or 3 * error_count < non_ascii_count,
        is_mostly_invalid=2 * error_count > non_ascii_count and not is_declared,
    )


def _find_utf_8_words(data: bytes, legacy_codec: Codec) -> tuple[float, str, int]:
    """Compare the words of `data` that are valid UTF-8 with their decoding in `legacy_codec`.

    Return the log odds for UTF-8, the words that are better as UTF-8, and the number of decode errors.
    """
    runs, error_count = _find_significant_runs(data)
    is_multi_byte = legacy_codec.is_multi_byte
    if is_multi_byte and is_strictly_decodable(StrictDecodingCache(data), legacy_codec):
        runs = [run for run in runs if _is_varied(run) and _starts_character(run, legacy_codec)]
    words = _extract_valid_words(runs, is_multi_byte)
    ranked_words = sorted(words, key=lambda word: -min(len(word.translate(None, ASCII_BYTES)), _CONCLUSIVE_RUN_LENGTH))
    gain_by_word = {
        word: naturalness(legacy_codec.decode(word)).cost - naturalness(word.decode()).cost
        for word in ranked_words[:_MAX_SCORED_WORDS]
    }
    # The more legacy text there is, the more probable an accidental gain for some word.
    min_gain = math.log(error_count)
    confirmed_words = [word for word, gain in gain_by_word.items() if gain > min_gain]
    # If every scored word is confirmed, the rest are accepted too, unless a multi-byte codec makes accidents common.
    accepts_all = len(confirmed_words) == len(gain_by_word) and not is_multi_byte
    text = b" ".join(words if accepts_all else confirmed_words).decode()
    return sum(gain_by_word[word] - min_gain for word in confirmed_words), text, error_count


def _find_significant_runs(data: bytes) -> tuple[list[re.Match[bytes]], int]:
    """Find the first runs of valid sequences that may not be accidental, and the number of errors in `data`.

    A short run must have ASCII on both sides. A longer one need not, since Chinese and Japanese have no spaces.
    """
    runs: list[re.Match[bytes]] = []
    error_count = 0
    start = len(BOM) if data.startswith(BOM) else 0
    while start < len(data):
        end = UTF_8.find_split_offset(data, start + CHUNK_BYTES // 2)
        if chunk := drop_ascii_segments(data[start:end]):
            masks = Utf8Masks(ByteMasks(chunk))
            error_count += masks.error_count
            offsets = islice(iter_set_bits(masks.mask_run_starts(_SIGNIFICANT_RUN_LENGTH)), _MAX_RUNS - len(runs))
            runs += filter(None, (UTF_8_RUN.match(chunk, offset) for offset in offsets))
        start = end
    return runs, error_count


def _is_varied(run: re.Match[bytes]) -> bool:
    """Check whether `run` has two different characters, or is one character next to an ASCII letter."""
    text, (start, end) = run[0][:_MAX_RUN_BYTES].decode(errors="ignore"), run.span()
    if len(text) > 1:
        return len(set(text)) > 1
    return run.string[max(start - 1, 0) : start].isalpha() or run.string[end : end + 1].isalpha()


def _starts_character(run: re.Match[bytes], legacy_codec: Codec) -> bool:
    """Check whether `run` starts at a character boundary of `legacy_codec`."""
    encoding = legacy_codec.web_encoding
    return not encoding or next(iter_characters(run.string, encoding, run.start())).start == run.start()


def _extract_valid_words(runs: list[re.Match[bytes]], is_multi_byte: bool) -> list[bytes]:
    """Extract the distinct valid UTF-8 words around `runs`.

    With `is_multi_byte`, a legacy trail byte may be ASCII, so a short run counts only if its entire word is valid.
    """
    words: dict[bytes, None] = {}
    for run in runs:
        text = collapse_repeats(run[0][:_MAX_RUN_BYTES].decode(errors="ignore"))
        if len(text) <= _CONCLUSIVE_RUN_LENGTH and not is_plausible_word(text):
            continue
        if len(text) == 1 and "\u0370" <= text < "\u0800":
            # A lone letter of another alphabet is more probably a legacy letter and a symbol, such as "Ø½".
            continue
        data, (start, end) = run.string, run.span()
        prefix = _LEADING_WORD_BYTES.findall(data[max(start - _CONTEXT_BYTES, 0) : start][::-1])[0][::-1]
        suffix = _LEADING_WORD_BYTES.findall(data[end : end + _CONTEXT_BYTES])[0]
        is_short = len(text) < _SIGNIFICANT_RUN_LENGTH
        if is_short and not count_errors(word := prefix + text.encode() + suffix, Encoding.UTF_8):
            words[word] = None
        elif not (is_short and is_multi_byte):
            words[_NON_ASCII_BYTE.split(prefix)[-1] + text.encode() + _NON_ASCII_BYTE.split(suffix)[0]] = None
    return list(words)
