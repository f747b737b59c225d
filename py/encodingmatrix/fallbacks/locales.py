"""Extracts the language tag from a locale that a user entered."""

import re
from typing import NamedTuple

from ..lazy import compile_lazily
from .tables import LANGUAGE_BY_INVALID_TAG, TWO_LETTER_LANGUAGES

_QUOTES = "\"'`“”‘’ \t\r\n"
_TAG = compile_lazily("[a-z]{2,3}(?:-[a-z0-9]{1,8})*")
_LANGUAGE_NEUTRAL_TAGS = ("", "c", "posix", "*", "und", "mul", "zxx")


class Locale(NamedTuple):
    """`tag` has its original spelling, and is empty if there is no language. `problem` explains invalid input."""

    tag: str = ""
    problem: str | None = None

    @property
    def lookup_keys(self) -> tuple[str, ...]:
        """The table keys, most specific first. A script takes precedence over a region: zh-Hans-HK is simplified."""
        language, *subtags = re.split("[-_]", self.tag.lower())
        return (*(f"{language}-{subtag}" for subtag in subtags[:1]), language)


def parse_locale(locale: str | None) -> Locale:
    """Parse `locale`: a language tag (zh-Hant-TW), a POSIX locale (ru_RU.UTF-8) or an Accept-Language list."""
    tag = re.split("[.@,;]", (locale or "").strip(_QUOTES), maxsplit=1)[0].strip()[:40]
    normalized_tag = tag.lower().replace("_", "-")
    if normalized_tag in _LANGUAGE_NEUTRAL_TAGS:
        return Locale()
    language = re.split("[- ]", normalized_tag)[0]
    if suggested_tag := LANGUAGE_BY_INVALID_TAG.get(language):
        return Locale(problem=f"“{tag}” is not a language tag. Did you mean {suggested_tag}?")
    if not _TAG.fullmatch(normalized_tag) or (len(language) == 2 and language not in TWO_LETTER_LANGUAGES):
        return Locale(problem=f"“{tag}” is not a language tag, such as ja, ru or zh-TW.")
    return Locale(tag)
