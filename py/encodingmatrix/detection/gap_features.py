"""The features of each way to decode a gap, and of each cause. `gap_weights` has the fitted cost of each feature.

A *cause* explains why a gap is not UTF-8. It is represented by a codec, where `UTF_8` means invalid bytes.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ..decoding.codec import UTF_8, Codec
from ..guessing.code_pages import get_legacy_priors
from ..guessing.languages import UNKNOWN_LANGUAGE, compute_language_prior
from ..guessing.sample_scoring import SampleScorer
from ..guessing.text_scoring import WORD
from ..lazy import IMPORT_LOCK, compile_lazily
from .corrupt_utf_8 import CorruptUtf8Codec
from .gap_samples import EXCERPT_BYTES, GapSample
from .legacy import WINDOWS_1252_CODEC
from .mixed_encoding import AS_UTF_8, GapDecoding
from .priors import EncodingPriors
from .result import DetectionResult
from .word_costs import compute_non_linguistic_cost

Features = dict[str, float]

_MIN_PROBABILITY = 1e-3
_NON_ASCII_IN_LATIN_WORD = compile_lazily(r"(?<=[A-Za-z])[^\0-\x7f]|[^\0-\x7f](?=[A-Za-z])")
# The "surrogateescape" error handler maps each invalid byte to one of these code points.
_INVALID_RUN = compile_lazily("[\udc80-\udcff]+")
# Thai vowel signs and tone marks are not word characters to `re`.
_LETTERS = compile_lazily(r"(?:[^\W\d_]|[\u0e31-\u0e4e])+")
# The features of legacy text that count the matches of a pattern. The language model underrates them.
_PATTERN_BY_FEATURE = {
    "contraction": compile_lazily(r"(?i)[a-z]’(?:[dmst]|ll|re|ve)\b"),
    "script_change": compile_lazily(r"[a-z](?=[\u0370-\u1dff\u3000-\uffef])|[\u0370-\u1dff\u3000-\uffef](?=[A-Za-z])"),
    "half_width_kana_run": compile_lazily(r"[\uff61-\uff9f]+"),
    "thai_run": compile_lazily(r"[\u0e01-\u0e5b]+"),
    "adjacent_symbols": compile_lazily(r"([\xa1-\xbf\u2010-\u2122])(?=[\xa1-\xbf\u2010-\u2122])(?!\1)"),
}
_DOUBLE_BYTE_CHARACTER = compile_lazily("[\u2e80-\uff60]")
# Indexed by the number of letters next to a run of invalid bytes.
_POSITION_FEATURES = ("invalid_run_between_words", "invalid_run_at_word_edge", "invalid_run_inside_word")


class GapOption(NamedTuple):
    """One way to decode a gap. `text` is the decoded excerpt, without its invalid bytes."""

    decoding: GapDecoding
    text: str
    features: Features


class GapFeatureExtractor:
    """Extracts the options of the gaps of one document.

    Words are scored in the document's `page_tags`, in the language of their cause, and also in `other_tags`.
    """

    def __init__(
        self,
        page_tags: Collection[str],
        other_tags: Collection[str],
        known_characters: frozenset[str],
        *,
        uses_lexicon: bool,
    ) -> None:
        self._scorer = SampleScorer(())
        self._lookup_word: Callable[[str], Collection[str]] | None = None
        if uses_lexicon:
            with IMPORT_LOCK:
                from ..guessing.lexicon import lookup_word
                from ..guessing.lexicon.scorer import LexicalScorer

            self._scorer, self._lookup_word = LexicalScorer(()), lookup_word
        self._page_tags, self._other_tags = page_tags, other_tags
        self._known_characters = known_characters

    def iter_options(self, gap: GapSample, decoding: GapDecoding, cause_tag: str | None = None) -> Iterator[GapOption]:
        """Iterate over the options for `gap` under `decoding`: in an expected language, and in any other if cheaper."""
        text, features = self._decode_excerpt(gap, decoding)
        words = WORD.findall(text)
        expected_tags = {*self._page_tags, cause_tag or "en"}
        max_costs = list(map(_compute_max_cost, words))
        min_cost = math.inf
        for tags in expected_tags, set(self._other_tags) - expected_tags:
            rows = ([self._scorer.score_word(word, tag) for word in words] for tag in sorted(tags))
            if (costs := min(rows, key=sum, default=None)) is not None and sum(costs) < min_cost:
                min_cost, capped_cost = sum(costs), sum(map(min, costs, max_costs))
                word_features = {"word_cost": capped_cost, "excess_word_cost": min_cost - capped_cost}
                word_features["unexpected_language"] = tags is not expected_tags
                yield GapOption(decoding, text, features | word_features)

    def _decode_excerpt(self, gap: GapSample, decoding: GapDecoding) -> tuple[str, Features]:
        """Decode the words of `gap`, and extract the features that do not depend on the language."""
        words, text, offset = gap.words, gap.prefix, 0
        features: Counter[str] = Counter()
        is_legacy = is_legacy_cause(decoding.codec)
        for start, end in decoding.iter_codec_spans(words):
            text += words[offset:start].decode(errors="surrogateescape")
            decoded = decoding.codec.decode(words[start:end])
            if len(words) == end == EXCERPT_BYTES:
                # The excerpt may end inside a character.
                decoded = decoded.removesuffix("\ufffd")
            if is_legacy:
                following_text = words[end : end + 4].decode(errors="ignore") if end < len(words) else gap.suffix
                for byte, neighbor in (words[start], text[-1:]), (words[end - 1], following_text[:1]):
                    features["encoding_switch"] += byte > 0x7F and neighbor.isalpha() and not neighbor.isascii()
                features.update(self._extract_legacy_text_features(decoded))
            text, offset = text + decoded, end
        text += words[offset:].decode(errors="surrogateescape") + gap.suffix
        for run in _INVALID_RUN.finditer(text):
            features["invalid_byte"] += len(run[0])
            before, after = text[: run.start()][-1:], text[run.end() :][:1]
            features[_POSITION_FEATURES[before.isalpha() + after.isalpha()]] += 1
        text = _INVALID_RUN.sub("", text)
        if decoding == AS_UTF_8:
            features["truncated_character"] = gap.is_truncated
            return text, dict(features)
        new_letters = set(_NON_ASCII_IN_LATIN_WORD.findall(text))
        new_letters.difference_update(gap.prefix, words.decode(errors="ignore"), gap.suffix)
        features["known_letter"] = sum(letter.lower() in self._known_characters for letter in new_letters)
        return text, dict(features)

    def _extract_legacy_text_features(self, text: str) -> Counter[str]:
        """Extract the features of `text`, which a legacy encoding decodes."""
        features: Counter[str] = Counter()
        features.update({name: len(pattern.findall(text)) for name, pattern in _PATTERN_BY_FEATURE.items()})
        words = [word for word in _LETTERS.findall(text) if not word.isascii()]
        features["lone_letter"] = sum(len(word) == 1 for word in words)
        if self._lookup_word:
            # Short words are listed by accident.
            long_words = [word for word in words if len(word) + len(_DOUBLE_BYTE_CHARACTER.findall(word)) > 2]
            features["listed_word"] = sum(bool(self._lookup_word(word)) for word in long_words)
        return features


def is_legacy_cause(cause: Codec) -> bool:
    return cause != UTF_8 and not isinstance(cause, CorruptUtf8Codec)


def list_decodings(gap: GapSample, cause: Codec, *, is_mostly_utf_8: bool) -> list[GapDecoding]:
    """List the decodings of `gap` under `cause`. The first wins a tie."""
    if cause == UTF_8:
        return [AS_UTF_8]
    if isinstance(cause, CorruptUtf8Codec) or gap.is_valid:
        decodings = [GapDecoding(cause)]
    else:
        decodings = [GapDecoding(cause, keeps_valid_utf_8=True), GapDecoding(cause)]
        # Multi-byte characters are often valid UTF-8 by accident.
        if cause.is_multi_byte or not is_mostly_utf_8:
            decodings.reverse()
    return [decoding for decoding in decodings if any(decoding.iter_codec_spans(gap.words))]


def extract_legacy_cause_features(
    result: DetectionResult, priors: EncodingPriors, page_tags: Collection[str], *, has_context: bool
) -> Features:
    """Extract the features of the legacy encoding in `result` as a cause. `has_context` means surrounding text."""
    total_probability = result.probability + sum(candidate.probability for candidate in result.alternatives)
    misfit_cost = -math.log(max(total_probability, _MIN_PROBABILITY))
    doubt_cost = -math.log(max(result.probability, _MIN_PROBABILITY))
    features = {"misfit_cost": misfit_cost, "ambiguity_cost": doubt_cost - misfit_cost}
    if result.codec in priors.candidates:
        return features | {"declared_cause": 1}
    features["windows_1252_cause"] = result.codec == WINDOWS_1252_CODEC
    features["non_web_cause"] = priors.is_web_page and not result.codec.web_encoding
    probability_by_tag = get_legacy_priors()[result.codec.name]
    if result.language in page_tags and result.language in probability_by_tag:
        share = probability_by_tag[result.language] / compute_language_prior(result.language)
        return features | {"page_language_cause": 1, "encoding_prior_cost": -math.log(share)}
    probability = probability_by_tag.get(result.language or UNKNOWN_LANGUAGE) or max(probability_by_tag.values())
    cause_feature = "foreign_cause" if has_context else "foreign_cause_without_context"
    return features | {cause_feature: 1, "encoding_prior_cost": -math.log(probability)}


def _compute_max_cost(word: str) -> float:
    ascii_count = len(word.encode("ascii", "ignore"))
    return compute_non_linguistic_cost(ascii_count, len(word) - ascii_count + len(_DOUBLE_BYTE_CHARACTER.findall(word)))
