"""Selects the words of a long text that are worth a search. It is fast, because it needs only letter frequencies."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import TypeVar

from ..guessing.character_classes import get_character_classes
from ..lazy import compile_lazily
from .anomalies import CJK_AS_WESTERN, count_anomalies, count_non_ascii, is_anomalous_shape
from .candidates import Candidate
from .generators import generate_legacy_candidates, generate_structural_candidates
from .homoglyphs import remove_mixed_script_typos
from .legacy_encodings import find_foreign_letters, find_matching_language
from .reinterpretations import ENCODED_WORD, ISO_2022_JP_RUN
from .text_transformations import SURROGATES, normalize_text

T = TypeVar("T")

_MAX_SAMPLE_WORDS = 32
_SAMPLE_LENGTH = 240
_MAX_SAMPLED_WORD_LENGTH = 80
_MAX_GROUP_WORDS = 64
# The prior cost that a viable candidate may have: a base, plus an amount for each non-ASCII character.
_MAX_BASE_PRIOR_COST = 12.0
_MAX_PRIOR_COST_PER_CHARACTER = 2.0
_ESTIMATE_TOLERANCE = 2.0
# The character classes of each script that misdecoding a legacy encoding can produce: Latin, Cyrillic, Greek,
# Arabic with Hebrew and Thai, and CJK. Each pattern matches from such a class to the end of its word.
_PATTERN_BY_SCRIPT_CLASSES = {classes: compile_lazily(f"[{classes}].*") for classes in ("eELto", "cC", "gG", "r", "hj")}
# The windows-1252 letters whose bytes are common letters in other Latin encodings.
_AMBIGUOUS_WESTERN_LETTERS = "àãæèêëìðñòõøùûýþ"
_MIN_WIDESPREAD_RATIO = 0.1
_CJK_TEXT_SHAPE = "hhhhhh"
# A two-byte UTF-8 letter from "à" to "ÿ", misdecoded as GBK, after an ASCII letter.
_ACCENTED_LETTER_AS_GBK = compile_lazily(
    f"[{bytes(byte for trail in range(0xA0, 0xC0) for byte in (0xC3, trail)).decode('gbk')}](?<=[a-z].)"
)
_NON_WESTERN_CHARACTER = compile_lazily("[^\0-\xff\u2013-\u2122]")


def count_symptoms(text: str) -> int:
    """Count the anomalies in the normalized form of `text`, and the other signatures of mojibake in it."""
    normalized_text = normalize_text(text)
    count = count_anomalies(normalized_text) or (1 if CJK_AS_WESTERN.search(normalized_text) else 0)
    return count + 1 if _has_signature(text) else count


def _has_signature(text: str) -> bool:
    """Check whether `text` has a defect that has no anomalies: surrogates, a MIME encoded word or ISO-2022-JP."""
    return bool(
        ("&#" in text and SURROGATES.signature.search(text))
        or ("=?" in text and ENCODED_WORD.search(text))
        or ("$" in text and ISO_2022_JP_RUN.search(text))
        # Only surrogates are lost here, and encoding is several times as fast as a search.
        or len(text.encode("utf-32-le", "ignore")) < 4 * len(text)
    )


class WordFilter:
    """Classifies distinct `words`, which contain no whitespace. One pass over all is much faster than one for each."""

    def __init__(self, words: Sequence[str]) -> None:
        joined_words = "\n".join(words)
        text = normalize_text(joined_words)
        classes = get_character_classes(text)
        if _CJK_TEXT_SHAPE in classes:
            # In CJK text, an ideograph beside a Latin word is no anomaly, unless it is a misdecoded accented letter.
            # Those are replaced by a private-use character, which keeps its anomalous class.
            if _ACCENTED_LETTER_AS_GBK.search(text):
                classes = get_character_classes(_ACCENTED_LETTER_AS_GBK.sub("\ue000", text))
            classes = classes.replace("h", "j")
        self._words, self._text, self._classes = words, text, classes
        shapes = classes.split("\n")
        anomalous_shapes = set(filter(is_anomalous_shape, set(shapes)))
        self.anomalous_words = (
            list(compress(words, map(anomalous_shapes.__contains__, shapes))) if anomalous_shapes else []
        )
        if CJK_AS_WESTERN.search(text):
            cjk_words = compress(words, map(CJK_AS_WESTERN.search, text.split("\n")))
            self.anomalous_words = list(dict.fromkeys([*self.anomalous_words, *cjk_words]))
        if _has_signature(joined_words):
            self.anomalous_words += filter(_has_signature, words)

    @property
    def widespread_anomalous_words(self) -> list[str]:
        """The anomalous words, if they are frequent enough to be searched as one sample.

        The few anomalous words of a correct text would match some misdecoding, through selection bias.
        """
        return self.anomalous_words if len(self.anomalous_words) >= _MIN_WIDESPREAD_RATIO * len(self._words) else []

    def iter_suspicious_groups(self) -> Iterator[list[str]]:
        """Generate words of one script whose letter frequencies match no language, as in mojibake without anomalies."""
        for script_classes, pattern in _PATTERN_BY_SCRIPT_CLASSES.items():
            if not any(map(self._classes.__contains__, script_classes)):
                continue
            words = list(self._sample_matching_words(pattern))
            # A character reference is ASCII, so no decoder changed it.
            words = [word for word in words if "&" not in word] or words
            western_words = [word for word in words if not _NON_WESTERN_CHARACTER.search(word)]
            for group in filter(None, (words, western_words) if len(western_words) < len(words) else (words,)):
                language = find_matching_language(normalize_text(build_word_sample(group)))
                foreign_words = self._find_foreign_words(language) if group[0] in western_words else []
                if has_foreign_words := len(foreign_words) > 1:
                    group = [
                        *sample_evenly(foreign_words, _MAX_SAMPLE_WORDS // 2),
                        *sample_evenly(group, _MAX_SAMPLE_WORDS // 4),
                    ]
                if (has_foreign_words or not language) and has_viable_candidate(
                    normalize_text(build_word_sample(group))
                ):
                    yield group

    def _find_foreign_words(self, language: str | None) -> list[str]:
        """Return words with one of _AMBIGUOUS_WESTERN_LETTERS that `language` lacks."""
        ambiguous_letters = "".join(filter(self._text.__contains__, _AMBIGUOUS_WESTERN_LETTERS))
        if not (foreign_letters := "".join(find_foreign_letters(ambiguous_letters, language))):
            return []
        words = filter(re.compile(f"[{foreign_letters}]").search, self._words)
        western_words = (word for word in words if not _NON_WESTERN_CHARACTER.search(word) and "&" not in word)
        return list(islice(western_words, _MAX_GROUP_WORDS))

    def _sample_matching_words(self, pattern: re.Pattern[str]) -> Iterator[str]:
        """Yield up to _MAX_GROUP_WORDS evenly spaced words whose shape matches `pattern`."""
        classes, word_index, offset = self._classes, 0, 0
        for window in range(_MAX_GROUP_WORDS):
            if not (match := pattern.search(classes, max(offset, window * len(classes) // _MAX_GROUP_WORDS))):
                return
            word_index += classes.count("\n", offset, match.start())
            offset = match.end()
            yield self._words[word_index]


def has_viable_candidate(text: str, structure_only: bool = False) -> bool:
    """Check whether a candidate might outscore `text`. `structure_only` excludes legacy encodings."""
    text = text[: _SAMPLE_LENGTH + _MAX_SAMPLED_WORD_LENGTH]
    symptom_count = count_symptoms(text)
    if symptom_count and not count_symptoms(remove_mixed_script_typos(text)[0]):
        return False
    normalized_text = normalize_text(text)
    max_prior_cost = _MAX_BASE_PRIOR_COST + _MAX_PRIOR_COST_PER_CHARACTER * count_non_ascii(normalized_text)

    def is_viable(candidate: Candidate) -> bool:
        return candidate.prior_cost <= max_prior_cost and count_symptoms(candidate.text) < max(symptom_count, 1)

    if any(map(is_viable, generate_structural_candidates(Candidate(text)))):
        return True
    return not structure_only and any(
        map(is_viable, generate_legacy_candidates(Candidate(normalized_text), None, _ESTIMATE_TOLERANCE))
    )


def sample_evenly(items: Sequence[T], count: int) -> Sequence[T]:
    """Return evenly spaced `items`: at most `count` + 1 of them."""
    return items[:: len(items) // (count + 1) + 1]


def build_word_sample(words: Sequence[str]) -> str:
    """Join evenly spaced `words` into a text that is short enough to search."""
    sampled_words, length = [], 0
    # Cutting a word can split a character, which a search tolerates only at the end. So long words come last.
    for word in sorted(sample_evenly(words, _MAX_SAMPLE_WORDS), key=lambda word: len(word) > _MAX_SAMPLED_WORD_LENGTH):
        sampled_words.append(word[:_MAX_SAMPLED_WORD_LENGTH])
        length += len(word)
        if length > _SAMPLE_LENGTH or len(word) > _MAX_SAMPLED_WORD_LENGTH:
            break
    return " ".join(sampled_words)
