"""Caches what sniffing derives from the bytes alone, so that sniffing again with another header or URL is cheap."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..decoding import (
    ASCII_COMPATIBLE,
    Encoding,
    count_utf_8_characters,
    decode_as,
    group_equivalent_encodings,
    iter_error_spans,
)
from ..lazy import IMPORT_LOCK, compile_lazily
from ..markup import TokenIndex
from .browser_meta import iter_firefox_meta_steps, iter_flat_meta_steps
from .meta_tag import MetaDialect
from .prescan import iter_prescan_meta_steps
from .verdict import Step

if TYPE_CHECKING:
    from ..guessing import Guess, Guesser

MAX_STEPS_PER_SOURCE = 20
_MAX_STEPS_SCANNED = 2000
_MAX_CACHED_RANKINGS = 8
_MIN_FAST_GUESS_PROBABILITY = 0.99
_PROBE_BYTES = 256
_ASCII_PREFIX = compile_lazily(rb"[\0-\x7f]*+")


class StageResult(NamedTuple):
    """The steps that one stage produced, and the number of steps omitted over MAX_STEPS_PER_SOURCE."""

    steps: list[Step]
    omitted_count: int = 0


def limit_steps(steps: Iterable[Step]) -> StageResult:
    """Return the first MAX_STEPS_PER_SOURCE of `steps`, plus the first winner among the first _MAX_STEPS_SCANNED."""
    retained_steps: list[Step] = []
    omitted_count, has_winner = 0, False
    for step in islice(steps, _MAX_STEPS_SCANNED):
        is_first_winner = step.outcome == "won" and not has_winner
        has_winner |= is_first_winner
        if is_first_winner or len(retained_steps) < MAX_STEPS_PER_SOURCE:
            retained_steps.append(step)
        else:
            omitted_count += 1
    return StageResult(retained_steps, omitted_count)


class RawBytes:
    """The undecoded bytes of a document, with lazily computed properties that do not depend on its `Context`."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.token_index = TokenIndex(data)
        self._ranking_cache: dict[object, tuple[Guess, ...]] = {}
        # Firefox's detector after feeding, by detector and number of bytes fed.
        self.chardetng_queries: dict[tuple[object, int], Callable[[str, bool], str]] = {}
        self._get_encoding_groups = cache(partial(group_equivalent_encodings, data))

    @cached_property
    def firefox_meta_result(self) -> StageResult:
        return limit_steps(iter_firefox_meta_steps(self.token_index))

    @cached_property
    def chromium_meta_result(self) -> StageResult:
        return self._find_first_flat_meta("chromium")

    @cached_property
    def webkit_meta_result(self) -> StageResult:
        return self._find_first_flat_meta("webkit")

    def _find_first_flat_meta(self, dialect: MetaDialect) -> StageResult:
        steps = islice(iter_flat_meta_steps(self.token_index, dialect), _MAX_STEPS_SCANNED)
        return StageResult(next(([step] for step in steps if step.outcome == "won"), []))

    @cached_property
    def prescan_meta_result(self) -> StageResult:
        return limit_steps(iter_prescan_meta_steps(self.data))

    @cached_property
    def is_ascii(self) -> bool:
        return self.data.isascii()

    @cached_property
    def ascii_prefix_length(self) -> int:
        """The number of bytes before the first non-ASCII byte."""
        return len(self.data) if self.is_ascii else _ASCII_PREFIX.match(self.data).end()  # type: ignore[union-attr]

    @cached_property
    def is_utf_8(self) -> bool:
        return self.is_ascii or count_utf_8_characters(self.data) is not None

    @cached_property
    def is_mostly_utf_8(self) -> bool:
        """Whether the data is UTF-8, allowing a few invalid bytes or a truncated end."""
        return self.is_utf_8 or self.guess_best(None).encoding is Encoding.UTF_8

    @cached_property
    def is_iso_2022_jp(self) -> bool:
        return self.is_ascii and b"\x1b" in self.data and not any(iter_error_spans(self.data, Encoding.ISO_2022_JP))

    @cached_property
    def has_wide_code_units(self) -> bool:
        """Whether the data looks like markup in UTF-16 or UTF-32."""
        prefix = self.data[:1024]
        return 4 * prefix.count(0) > len(prefix)

    @property
    def encoding_groups(self) -> list[tuple[Encoding, ...]]:
        return self._get_encoding_groups()

    def has_same_decoding(self, first: Encoding, second: Encoding) -> bool:
        """Check whether the encodings `first` and `second` decode the data to the same text."""
        # Most pairs already differ in the first non-ASCII word, which avoids grouping all the encodings.
        probe = self.data[self.ascii_prefix_length : self.ascii_prefix_length + _PROBE_BYTES]
        decoded_prefixes = {
            decode_as(probe, encoding)[: _PROBE_BYTES // 8]
            for encoding in (first, second)
            if encoding in ASCII_COMPATIBLE
        }
        if len(decoded_prefixes) > 1:
            return False
        return any(first in group and second in group for group in self.encoding_groups)

    @cached_property
    def guesser(self) -> "Guesser":
        with IMPORT_LOCK:
            from ..guessing import Guesser

        return Guesser(self.data, self._get_encoding_groups)

    def guess_best(self, url: str | None, among: tuple[Encoding, ...] | None = None) -> "Guess":
        """Return the most probable guess. The full ranking is computed only if the fast guess is not confident."""
        best = self._get_cached_ranking(url, lambda: (self.guesser.guess_best(url),))[0]
        if best.probability >= _MIN_FAST_GUESS_PROBABILITY and (among is None or best.encoding in among):
            return best
        return self.guess_all(url, among)[0]

    def guess_all(
        self, url: str | None, among: tuple[Encoding, ...] | None = None, language: str | None = None
    ) -> "tuple[Guess, ...]":
        """Return a guess for each decoding, most probable first."""
        return self._get_cached_ranking((url, among, language), lambda: self.guesser.guess_all(url, among, language))

    def _get_cached_ranking(
        self, key: object, compute_ranking: "Callable[[], tuple[Guess, ...]]"
    ) -> "tuple[Guess, ...]":
        if key not in self._ranking_cache:
            if len(self._ranking_cache) >= _MAX_CACHED_RANKINGS:
                self._ranking_cache.clear()
            self._ranking_cache[key] = compute_ranking()
        return self._ranking_cache[key]
