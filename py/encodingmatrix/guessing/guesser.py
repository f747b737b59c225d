"""Guesses the encoding of one document: either the full ranking, or only the best guess, which is faster."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import filterfalse

from ..decoding import (
    ASCII_COMPATIBLE,
    BOM,
    MULTI_BYTE,
    Encoding,
    count_utf_8_characters,
    group_encodings_approximately,
    group_equivalent_encodings,
)
from ..decoding.conclusive_utf_8 import is_conclusive_utf_8
from ..limits import require_document_bytes
from .beam_search import FAST_CONFIG, THOROUGH_CONFIG, BeamConfig, EncodingGroup, SearchState
from .evidence import BEAM_SEARCH_ENCODINGS, Evidence, compute_evidence, has_control_bytes
from .ranking import CONFIDENT_PROBABILITY, Guess, iter_guesses, rank

_UTF_8_GUESS = Guess(Encoding.UTF_8, (Encoding.UTF_8,), None, 1.0)
_ASCII_GUESS = Guess(Encoding.UTF_8, ASCII_COMPATIBLE, None, 1.0, nothing_to_guess=True)


class Guesser:
    """Caches the evidence for one document, so that ranking it for another URL or language is cheap.

    `get_groups` returns `group_equivalent_encodings(data)`, for a caller that caches it.
    """

    def __init__(self, data: bytes, get_groups: Callable[[], list[EncodingGroup]] | None = None) -> None:
        self._data, self._get_exact_groups = data, get_groups or partial(group_equivalent_encodings, data)
        self._initial_state: SearchState | None = None
        self._search_state: SearchState | None = None
        self._evidence_cache: dict[object, Evidence] = {}

    @property
    def initial_state(self) -> SearchState:
        """The state with the basic sample, which may lack some of the document's byte values."""
        self._initial_state = self._initial_state or SearchState(self._data)
        return self._initial_state

    @property
    def search_state(self) -> SearchState:
        self._search_state = self._search_state or self.initial_state.cover_alphabet()
        return self._search_state

    @property
    def evidence(self) -> Evidence:
        """The evidence for every decoding."""
        return self._get_evidence(self._get_exact_groups, None, THOROUGH_CONFIG)

    def guess_all(
        self, url: object = None, among: Collection[Encoding] | None = None, language: str | None = None
    ) -> tuple[Guess, ...]:
        """Return a guess for each decoding, most probable first."""
        return rank(self.evidence, url, among, language)

    def guess_best(
        self, url: object = None, among: Collection[Encoding] | None = None, language: str | None = None
    ) -> Guess:
        """Return the most probable guess, using narrower beams than `guess_all`. They differ only in rare close calls.

        The language of valid UTF-8 is not detected. `encodings` may omit a multi-byte encoding that happens to give the
        same text.
        """
        data = self._data
        if (among is None or Encoding.UTF_8 in among) and not has_control_bytes(data):
            if data.isascii():
                if b"\x1b" not in data:
                    return _ASCII_GUESS
            elif count_utf_8_characters(data) is not None and is_conclusive_utf_8(data):
                return _UTF_8_GUESS
        # The bonus for a hint or a BOM can exceed the narrow beam. An encoding outside the beam search is scored
        # relative to the best one inside it, so the search cannot be restricted to `among` then.
        if (
            language
            or data.startswith(BOM)
            or (among is not None and not (among and BEAM_SEARCH_ENCODINGS.issuperset(among)))
        ):
            searched_encodings, config = None, THOROUGH_CONFIG
        else:
            searched_encodings, config = None if among is None else frozenset(among), FAST_CONFIG
        best = next(
            iter_guesses(
                self._get_evidence(self._compute_approximate_groups, searched_encodings, config), url, among, language
            )
        )
        if best.probability < CONFIDENT_PROBABILITY and best.encoding in MULTI_BYTE:
            # The second-best group may give the same text, which only the exact grouping detects.
            return next(
                iter_guesses(
                    self._get_evidence(self._get_exact_groups, searched_encodings, config), url, among, language
                )
            )
        return best

    def _compute_approximate_groups(self) -> list[EncodingGroup]:
        return group_encodings_approximately(self._data)

    def _get_evidence(
        self, get_groups: Callable[[], list[EncodingGroup]], among: frozenset[Encoding] | None, config: BeamConfig
    ) -> Evidence:
        if (key := (get_groups is self._get_exact_groups, among, config)) not in self._evidence_cache:
            groups = get_groups() if among is None else filterfalse(among.isdisjoint, get_groups())
            self._evidence_cache[key] = compute_evidence(self.search_state, groups, config)
        return self._evidence_cache[key]


def best_guess(
    data: bytes, url: object = None, among: Collection[Encoding] | None = None, language: str | None = None
) -> Guess:
    """Return the most probable guess for `data`. See `Guesser.guess_best`."""
    return Guesser(require_document_bytes(data)).guess_best(url, among, language)
