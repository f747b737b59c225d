"""Adjusts the prior costs of languages and encodings for a language hint and a top-level domain."""

from collections.abc import Collection
from typing import NamedTuple

from ..decoding import UTF_16, Encoding
from ..fallbacks import get_locale_encoding, get_tld_encoding, parse_host, parse_locale
from ..limits import InputError
from .languages import LANGUAGES, UNKNOWN_LANGUAGE, VISUAL_HEBREW, compute_language_prior_cost

# Added to every language but the hinted ones. It decides for a word or two; a sentence of evidence outweighs it.
_UNHINTED_LANGUAGE_COST = 4.0
_TLD_LANGUAGE_BONUS = 2.5
_LOCAL_ENCODING_BONUS = 1.0
_UNICODE_HINT_MISMATCH_COST = 2.0
_UNICODE_ENCODINGS = frozenset((Encoding.UTF_8, *UTF_16))
_TAGS_BY_LOCALE_KEY = {
    key: frozenset(tags)
    for keys, tags in (
        ("zh", ("zh-Hans", "zh-Hant")),
        ("zh-hans zh-cn zh-sg zh-my", ("zh-Hans",)),
        ("zh-hant zh-tw zh-hk zh-mo yue", ("zh-Hant",)),
        ("he iw", ("he", VISUAL_HEBREW)),
        ("nb nn", ("no",)),
        ("sr", ("sr", "hr")),
        ("bs sh cnr sr-latn", ("hr",)),
        ("ms in", ("id",)),
        ("mo", ("ro",)),
        ("prs", ("fa",)),
    )
    for key in keys.split()
}


class Hints(NamedTuple):
    """A top-level domain, the model's tags for a language hint, and the legacy encoding that they imply."""

    tld: str | None = None
    hinted_tags: frozenset[str] = frozenset()
    local_encoding: Encoding | None = None

    def compute_bonus(self, encodings: Collection[str], tag: str) -> float:
        """Compute the cost reduction for text in the language `tag` and in any of `encodings`."""
        if not (self.tld or self.hinted_tags):
            return 0.0
        language = LANGUAGES.get(tag)
        bonus = _TLD_LANGUAGE_BONUS if language and self.tld in language.domains.split() else 0.0
        # UTF-8 counts as local everywhere. windows-1252 is only the default for a domain without a legacy encoding.
        has_local_encoding = self.local_encoding not in (None, Encoding.WINDOWS_1252)
        if has_local_encoding and not {self.local_encoding, Encoding.UTF_8}.isdisjoint(encodings):
            bonus += _LOCAL_ENCODING_BONUS
        # Unicode can encode any language, so it gets most of the hint's bonus even in another language.
        if self.hinted_tags and tag not in self.hinted_tags and not _UNICODE_ENCODINGS.isdisjoint(encodings):
            hint_bonus = max(compute_hint_bonus(hinted_tag, self.hinted_tags) for hinted_tag in self.hinted_tags)
            return bonus + hint_bonus - _UNICODE_HINT_MISMATCH_COST
        return bonus + compute_hint_bonus(tag, self.hinted_tags)


_NO_HINTS = Hints()


def parse_hints(url: object, language: str | None) -> Hints:
    """Extract the hints in `url` and `language`. A `language` that is not a language tag is ignored."""
    if not (url or language):
        return _NO_HINTS
    tld, hinted_tags = parse_host(url).tld if url else None, get_hinted_tags(language)
    # For a language that the model lacks, only its default encoding is known.
    is_unknown = UNKNOWN_LANGUAGE in hinted_tags
    return Hints(tld, hinted_tags, get_locale_encoding(parse_locale(language)) if is_unknown else get_tld_encoding(tld))


def get_hinted_tags(language: str | None) -> frozenset[str]:
    """Get the model's tags for the hint `language`, or an empty set if it is not a language tag."""
    if not language or not (locale := parse_locale(language)).tag:
        return frozenset()
    key = next((key for key in locale.lookup_keys if key in _TAGS_BY_LOCALE_KEY or key in LANGUAGES), UNKNOWN_LANGUAGE)
    return _TAGS_BY_LOCALE_KEY.get(key, frozenset((key,)))


def compute_hint_bonus(tag: str, hinted_tags: frozenset[str]) -> float:
    """Compute the cost reduction for `tag`. For one of `hinted_tags` it also cancels the prior cost."""
    return compute_language_prior_cost(tag) + _UNHINTED_LANGUAGE_COST if tag in hinted_tags else 0.0


def compute_hinted_prior_cost(tag: str, hinted_tags: frozenset[str]) -> float:
    """Compute the prior cost of the language `tag`, given `hinted_tags`."""
    penalty = _UNHINTED_LANGUAGE_COST if hinted_tags else 0.0
    return compute_language_prior_cost(tag) + penalty - compute_hint_bonus(tag, hinted_tags)


def validate_language(language: str | None) -> None:
    """Raise InputError if `language` is given and is not a language tag or a locale."""
    if language is not None and not isinstance(language, str):
        raise InputError(
            f"language must be a tag such as 'ja' or 'zh-TW', not {type(language).__name__}: {language!r:.80}."
        )
    if language and (problem := parse_locale(language).problem):
        raise InputError(problem)
