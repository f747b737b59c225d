"""Reverses one misdecoding: re-encodes text with the wrong decoder's encoding, and decodes the bytes correctly."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, get_args

from ..decoding import REPLACEMENT_CHARACTER
from ..lazy import compile_lazily
from .anomalies import ACCENTED_WORD, CJK_AS_WESTERN, count_anomalies
from .character_choice import choose_alternatives
from .legacy_encodings import decode_legacy, decode_truncated
from .utf_8_recovery import (
    DROPPED,
    REPLACED,
    SPACES,
    TRUNCATED,
    VALID_SEQUENCES,
    Corruption,
    RecoveredText,
    decode_valid_utf_8,
    recover_utf_8,
    salvage_utf_8,
)
from .wrong_decoders import LATIN_1_DECODER, LOST_BYTE_MARKER, WESTERN_DECODER, WrongDecoder

UTF_8 = "UTF-8"
# How much of a text was misdecoded: all of it, only its anomalous words, or each run that the decoder can produce.
Extent = Literal["all", "anomalous words", "encodable runs"]
EXTENTS: tuple[Extent, ...] = get_args(Extent)
PARTIAL_EXTENTS = EXTENTS[1:]
VALID_UTF_8_TEXT = compile_lazily(rb"(?:[\0-\x7f]++|%s)*+" % VALID_SEQUENCES.pattern)

_PARTIAL_EXTENT_COST = 4.0
_LOST_LEGACY_CHARACTER_COST = 9.0
_MAX_AMBIGUOUS_CODES = 16
_WESTERN_CONTINUATION = "[\x80-\xbfŒœŠšŸŽžƒˆ˜\u2013-\u2122]"
# The first non-ASCII character must be a lead byte, and the next one a continuation byte.
WESTERN_SEQUENCE_START = compile_lazily(f"[\0-\x7f]*+[\xc2-\xf4]{_WESTERN_CONTINUATION}")
# One UTF-8 sequence of two or three bytes, read as windows-1252.
WESTERN_SEQUENCE = compile_lazily(f"[\xc2-\xef](?:(?<=[\xc2-\xdf])|{_WESTERN_CONTINUATION}){_WESTERN_CONTINUATION}")
# With more continuation bytes than this, Western text is not valid UTF-8 by coincidence, as Ø½ and NESTLÉ™ are.
_MAX_COINCIDENTAL_BYTES = 4
# Nor is it with a capital after a small letter, a C1 control, or a lead byte where no language has that letter.
_NO_COINCIDENCE = compile_lazily(
    r"[Â-Þ](?<=[a-z].)|[\x80-\x9f]|Â|Ã(?:(?<![A-ZÇ].)|.[A-Za-z])|[ÄÅ].[A-Za-z][a-z]|[âãäæçï](?<![A-Za-z].)|â€|ï¼"
)
_WORD_AND_SPACE = compile_lazily(r"[^\0- ]+ ?")
# Also matches U+00A0 and "à" whose trail byte A0 became a space.
_VALID_OR_SPACED_SEQUENCES = compile_lazily(rb"%s|[\xc2\xc3] " % VALID_SEQUENCES.pattern)


class Misdecoding(NamedTuple):
    """`decoder` was applied to bytes in `source_encoding`, and then `corruptions` to its output."""

    decoder: WrongDecoder
    source_encoding: str
    corruptions: tuple[Corruption, ...] = ()
    extent: Extent = "all"

    @property
    def description(self) -> str:
        return f"{self.source_encoding} was read as {self.decoder.name}"

    @property
    def cost(self) -> float:
        extent_cost = 0.0 if self.extent == "all" else _PARTIAL_EXTENT_COST
        return self.decoder.cost + extent_cost + sum(corruption.cost for corruption in self.corruptions)

    @property
    def is_lossy(self) -> bool:
        return any(corruption in (REPLACED, DROPPED, TRUNCATED) for corruption in self.corruptions)

    def recover_text(self, text: str) -> RecoveredText | None:
        """Reverse this misdecoding in `text`, or return None if it cannot have produced `text`."""
        if self.extent == "all":
            return self._recover_entire_text(text)
        parts: list[str] = []
        offset = 0
        for start, end, fixed_text in self._iter_recovered_spans(text):
            parts += text[offset:start], fixed_text
            offset = end
        return RecoveredText("".join(parts) + text[offset:], 0) if parts else None

    def _recover_entire_text(self, text: str) -> RecoveredText | None:
        if (data := self.decoder.encode_text(text)) is None:
            return None
        recovered: RecoveredText | None
        if TRUNCATED in self.corruptions:
            decoded = decode_truncated(data, self.source_encoding)
            recovered = None if decoded is None else RecoveredText(decoded, 0)
        elif self.source_encoding != UTF_8:
            if (decoded := decode_legacy(data, self.source_encoding)) is None:
                return None
            recovered = self._choose_duplicate_codes(text, decoded) or RecoveredText(
                decoded, _LOST_LEGACY_CHARACTER_COST * decoded.count(REPLACEMENT_CHARACTER)
            )
        elif VALID_UTF_8_TEXT.fullmatch(data):
            recovered = RecoveredText(decode_valid_utf_8(data), 0)
        elif not self.corruptions:
            return None
        elif self.decoder.multi_byte_codec:
            if self.decoder.name == "Shift_JIS":
                # Windows decodes an unassigned Shift_JIS pair as U+30FB KATAKANA MIDDLE DOT.
                data = self.decoder.encode_text(text.replace("・", "?")) or data
            recovered = salvage_utf_8(data)
        else:
            recovered = recover_utf_8(data, self.corruptions)
        if recovered and LOST_BYTE_MARKER not in text:
            return recovered._replace(text=recovered.text.replace(LOST_BYTE_MARKER, REPLACEMENT_CHARACTER))
        return recovered

    def _choose_duplicate_codes(self, text: str, decoded: str) -> RecoveredText | None:
        """Choose the code of each character of `text` that has two, if the source of `decoded` is single-byte."""
        codes_by_index = self.decoder.find_duplicate_codes(text)
        if not 0 < len(codes_by_index) <= _MAX_AMBIGUOUS_CODES:
            return None
        lengths = [len(self.decoder.encode_text(character) or b"") for character in text]
        if sum(lengths) != len(decoded):
            return None
        parts = [decoded[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]
        alternatives_by_index = {
            index: tuple(filter(None, (decode_legacy(code, self.source_encoding) for code in codes)))
            for index, codes in codes_by_index.items()
        }
        probabilities = choose_alternatives(parts, alternatives_by_index)
        return RecoveredText("".join(parts), 0, math.prod(probabilities))

    def _iter_recovered_spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Iterate over the start, end and fixed text of each part of `text` that `extent` covers."""
        if self.source_encoding == UTF_8 and not self.decoder.multi_byte_codec:
            yield from self._iter_recovered_sequences(text)
            return
        for start, end in iter_misdecoded_spans(text, self.decoder, self.extent):
            if recovered := self._recover_entire_text(text[start:end]):
                yield start, end, recovered.text

    def _iter_recovered_sequences(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Iterate over the start, end and fixed text of each run in `text` that re-encodes to valid UTF-8."""
        data = self.decoder.encode_with_replacement(text)
        for word in _WORD_AND_SPACE.finditer(text) if _VALID_OR_SPACED_SEQUENCES.search(data) else ():
            if word[0].isascii() or not (
                (anomaly_count := count_anomalies(word[0])) or self.extent != "anomalous words"
            ):
                continue
            allows_space = anomaly_count and self.decoder is WESTERN_DECODER
            for match in (_VALID_OR_SPACED_SEQUENCES if allows_space else VALID_SEQUENCES).finditer(data, *word.span()):
                start, end = match.span()
                # Correct punctuation may adjoin mojibake, but an adjoining correct non-ASCII letter shows that the
                # sequence is valid only by coincidence.
                adjoins_letter = any(
                    data[offset] > 0x7F
                    and text[offset].isalpha()
                    and not _VALID_OR_SPACED_SEQUENCES.match(data, offset)
                    for offset in (start - 1, end)
                    if 0 <= offset < len(data)
                )
                if (not adjoins_letter or match[0].endswith(b" ")) and (
                    recovered := recover_utf_8(match[0], (SPACES,))
                ):
                    yield start, end, recovered.text


WESTERN_UTF_8 = (Misdecoding(WESTERN_DECODER, UTF_8), Misdecoding(LATIN_1_DECODER, UTF_8))


def reverse_western_utf_8(text: str) -> tuple[Misdecoding, str] | None:
    """Return the one of WESTERN_UTF_8 that explains all of `text`, with its result, or None."""
    if not WESTERN_SEQUENCE_START.match(text):
        return None
    misdecoding = WESTERN_UTF_8[LATIN_1_DECODER.may_produce(text)]
    try:
        fixed_text = (misdecoding.decoder.encode_text(text) or b"\xff").decode()
    except UnicodeDecodeError:
        return None
    return None if REPLACEMENT_CHARACTER in text else (misdecoding, fixed_text)


def may_be_coincidence(text: str, fixed_text: str) -> bool:
    """Check whether `text`, which re-encodes to `fixed_text` in UTF-8, has the form of any correct Western text."""
    return len(text) - len(fixed_text) <= _MAX_COINCIDENTAL_BYTES and not _NO_COINCIDENCE.search(text)


def is_dos_file_name(decoder: WrongDecoder, source_encoding: str) -> bool:
    """Check whether the pair is typical of a zip entry's name, which readers decode as IBM437 whatever DOS wrote."""
    return decoder.name == "IBM437" and source_encoding.startswith("IBM")


def iter_misdecoded_spans(text: str, decoder: WrongDecoder, extent: Extent) -> Iterator[tuple[int, int]]:
    """Iterate over the spans of `text` that `decoder` may have produced, for the partial `extent`."""
    is_entire_run = extent == "encodable runs"
    for run in decoder.encodable_run.finditer(text):
        start, end = run.span()
        if decoder.multi_byte_codec:
            if is_entire_run or count_anomalies(text[max(start - 1, 0) : end + 1]):
                yield start, end
        elif words := [word for word in _WORD_AND_SPACE.finditer(text, start, end) if _is_anomalous_word(word[0])]:
            yield (start, end) if is_entire_run else (words[0].start(), words[-1].end())


def _is_anomalous_word(word: str) -> bool:
    return not word.isascii() and bool(
        count_anomalies(word) or CJK_AS_WESTERN.search(word) or ACCENTED_WORD.search(word)
    )
