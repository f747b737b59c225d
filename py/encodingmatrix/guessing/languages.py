"""The model's languages, their legacy encodings, and the prior probability of each pair."""

import functools
import math
from typing import Literal, NamedTuple

from ..decoding import Encoding

Script = Literal["Latin", "alphabet", "unspaced"]

# Relative weights, estimated from each encoding's history and not counted. Only their order of magnitude matters.
_WESTERN = {"windows-1252": 100, "ISO-8859-15": 4, "macintosh": 0.7}
_NORDIC = _WESTERN | {"ISO-8859-10": 0.2, "ISO-8859-4": 0.2, "windows-1257": 0.2, "ISO-8859-13": 0.1}
_CENTRAL = {"windows-1250": 50, "ISO-8859-2": 50, "ISO-8859-16": 0.3}
_BALTIC = {"windows-1257": 75, "ISO-8859-13": 15, "ISO-8859-4": 8, "ISO-8859-10": 0.5}
_CYRILLIC = {"windows-1251": 100, "ISO-8859-5": 3, "x-mac-cyrillic": 1.5}
_RUSSIAN = _CYRILLIC | {"KOI8-R": 15, "IBM866": 3, "KOI8-U": 1}
_ARAB_DOMAINS = "sa eg ae jo kw qa sy iq lb ma dz tn ly om bh ye ps"
_CELTIC = _WESTERN | {"ISO-8859-14": 5}
# English text occurs in every encoding, with an occasional symbol or local name.
_ENGLISH = _WESTERN | {"ISO-8859-15": 1, "windows-1250": 0.3, "ISO-8859-2": 0.3, "windows-1251": 0.3}


class Language(NamedTuple):
    """`share` and the values of `encodings` are relative weights. `domains` lists TLDs, separated by spaces."""

    tag: str
    name: str
    share: float
    domains: str
    encodings: dict[str, float]
    script: Script = "Latin"


LANGUAGES = {
    language.tag: language
    for language in (
        Language("en", "English", 60, "uk us au nz ie ca za in gov edu mil", _ENGLISH),
        Language("de", "German", 12, "de at ch li lu", _WESTERN | {"windows-1250": 0.5, "ISO-8859-2": 0.5}),
        Language("fr", "French", 10, "fr be ch ca lu mc", _WESTERN | {"ISO-8859-15": 8, "ISO-8859-16": 0.05}),
        Language("es", "Spanish", 10, "es mx ar cl pe ve uy ec bo py cr cu do gt", _WESTERN),
        Language("pt", "Portuguese", 7, "pt br ao mz", _WESTERN),
        Language("it", "Italian", 6, "it ch sm va", _WESTERN | {"ISO-8859-3": 0.1}),
        Language("nl", "Dutch", 4, "nl be", _WESTERN),
        Language("sv", "Swedish", 2.5, "se fi ax", _NORDIC),
        Language("da", "Danish", 2, "dk gl", _NORDIC),
        Language("no", "Norwegian", 2, "no", _NORDIC),
        Language("fi", "Finnish", 2, "fi", _NORDIC | {"ISO-8859-15": 10}),
        Language("is", "Icelandic", 0.6, "is", _WESTERN | {"ISO-8859-10": 3}),
        Language("fo", "Faroese", 0.1, "fo", _WESTERN | {"ISO-8859-10": 3}),
        Language("se", "Northern Sami", 0.05, "no se fi", {"ISO-8859-10": 60, "ISO-8859-4": 30, "windows-1252": 10}),
        Language("ca", "Catalan", 1, "cat es ad", _WESTERN),
        Language("gl", "Galician", 0.2, "gal es", _WESTERN),
        Language("eu", "Basque", 0.2, "eus es", _WESTERN),
        Language("af", "Afrikaans", 0.2, "za na", _WESTERN),
        Language("id", "Indonesian", 1, "id my", _WESTERN),
        Language("sq", "Albanian", 0.3, "al", _WESTERN | {"windows-1250": 20, "ISO-8859-2": 10, "ISO-8859-16": 1}),
        Language("ga", "Irish", 0.2, "ie", _CELTIC),
        Language("gd", "Scottish Gaelic", 0.1, "uk scot", _CELTIC),
        Language("br", "Breton", 0.1, "fr bzh", _CELTIC),
        Language("cy", "Welsh", 0.2, "uk wales cymru", _WESTERN | {"ISO-8859-14": 50}),
        Language("pl", "Polish", 5, "pl", _CENTRAL | {"windows-1250": 25, "ISO-8859-13": 0.3}),
        Language("cs", "Czech", 4, "cz", _CENTRAL | {"ISO-8859-2": 30}),
        Language("sk", "Slovak", 1.5, "sk", _CENTRAL | {"ISO-8859-2": 25}),
        Language("hu", "Hungarian", 3, "hu", _CENTRAL | {"windows-1250": 25}),
        Language("sl", "Slovenian", 1, "si", _CENTRAL),
        Language("hr", "Croatian", 1.5, "hr ba rs me", _CENTRAL | {"ISO-8859-2": 30}),
        Language("ro", "Romanian", 1.5, "ro md", _CENTRAL | {"ISO-8859-16": 8, "windows-1252": 5}),
        Language("tr", "Turkish", 4, "tr cy", {"windows-1254": 100, "ISO-8859-3": 1.5}),
        Language("mt", "Maltese", 0.15, "mt", {"ISO-8859-3": 100}),
        Language("eo", "Esperanto", 0.2, "", {"ISO-8859-3": 100}),
        Language("lt", "Lithuanian", 1, "lt", _BALTIC),
        Language("lv", "Latvian", 0.8, "lv", _BALTIC),
        Language("et", "Estonian", 0.8, "ee", _BALTIC | {"windows-1252": 60, "ISO-8859-15": 40}),
        Language("vi", "Vietnamese", 0.5, "vn", {"windows-1258": 100}),
        Language("ru", "Russian", 10, "ru su by kz ua xn--p1ai", _RUSSIAN, "alphabet"),
        Language("uk", "Ukrainian", 1.5, "ua", _CYRILLIC | {"KOI8-U": 15, "IBM866": 0.5}, "alphabet"),
        Language("be", "Belarusian", 0.3, "by", _CYRILLIC | {"KOI8-U": 2, "IBM866": 2}, "alphabet"),
        Language("bg", "Bulgarian", 1.5, "bg", _CYRILLIC | {"KOI8-R": 2, "IBM866": 1}, "alphabet"),
        Language("sr", "Serbian", 0.5, "rs ba me", _CYRILLIC | {"ISO-8859-5": 8}, "alphabet"),
        Language("mk", "Macedonian", 0.3, "mk", _CYRILLIC, "alphabet"),
        Language("el", "Greek", 2, "gr cy", {"windows-1253": 45, "ISO-8859-7": 55}, "alphabet"),
        Language("he", "Hebrew", 2, "il", {"windows-1255": 85, "ISO-8859-8-I": 12, "ISO-8859-8": 3}, "alphabet"),
        Language("he-visual", "Hebrew", 0.3, "il", {"ISO-8859-8": 75, "windows-1255": 25}, "alphabet"),
        Language("ar", "Arabic", 2, _ARAB_DOMAINS, {"windows-1256": 90, "ISO-8859-6": 10}, "alphabet"),
        Language("fa", "Persian", 0.5, "ir af", {"windows-1256": 100}, "alphabet"),
        Language("ur", "Urdu", 0.1, "pk", {"windows-1256": 100}, "alphabet"),
        Language("th", "Thai", 1.5, "th", {"windows-874": 100}, "unspaced"),
        Language("ja", "Japanese", 10, "jp", {"Shift_JIS": 65, "EUC-JP": 35, "ISO-2022-JP": 2}, "unspaced"),
        Language("ko", "Korean", 5, "kr kp", {"EUC-KR": 100}, "unspaced"),
        Language("zh-Hans", "Simplified Chinese", 10, "cn sg", {"GBK": 90, "gb18030": 10}, "unspaced"),
        Language("zh-Hant", "Traditional Chinese", 4, "tw hk mo", {"Big5": 95, "GBK": 4, "gb18030": 1}, "unspaced"),
        # No legacy web encoding has their letters. See `code_pages`.
        Language("kk", "Kazakh", 0.1, "kz", {}, "alphabet"),
        Language("tg", "Tajik", 0.02, "tj", {}, "alphabet"),
    )
}  # fmt: skip

LATIN_LANGUAGES = tuple(tag for tag, language in LANGUAGES.items() if language.script == "Latin")
# Hebrew stored in visual (reversed) order. It is scored as a separate language and reported as "he".
VISUAL_HEBREW = "he-visual"
# Text in a language that the model lacks. Its table pools all the alphabetic languages.
UNKNOWN_LANGUAGE = "und"

_TOTAL_SHARE = sum(language.share for language in LANGUAGES.values())
_UNKNOWN_SHARE = 0.002
_UNKNOWN_LATIN_ENCODINGS = ("windows-1250", "ISO-8859-2", "windows-1254")
_UTF_8_SHARE = 0.5


def language_name(tag: str) -> str:
    """Return the English name of the language `tag`, or `tag` itself if the model lacks it."""
    return LANGUAGES[tag].name if tag in LANGUAGES else tag


def get_public_tag(tag: str) -> str | None:
    """Get the tag that results report for the model's internal `tag`."""
    return {VISUAL_HEBREW: "he", UNKNOWN_LANGUAGE: None}.get(tag, tag)


def compute_language_prior(tag: str) -> float:
    """Compute the prior probability of the language `tag`."""
    return _UNKNOWN_SHARE if tag == UNKNOWN_LANGUAGE else LANGUAGES[tag].share / _TOTAL_SHARE


def compute_language_prior_cost(tag: str) -> float:
    """Compute the negative log of the prior probability of the language `tag`."""
    return -math.log(compute_language_prior(tag))


@functools.cache
def get_priors() -> dict[Encoding, dict[str, float]]:
    """Get the joint prior probability of each pair, by encoding and then by language tag."""
    priors = {encoding: {UNKNOWN_LANGUAGE: _UNKNOWN_SHARE / len(Encoding)} for encoding in Encoding}
    priors[Encoding("UTF-8")][UNKNOWN_LANGUAGE] = priors[Encoding("windows-1252")][UNKNOWN_LANGUAGE] = _UNKNOWN_SHARE
    for name in _UNKNOWN_LATIN_ENCODINGS:
        priors[Encoding(name)][UNKNOWN_LANGUAGE] = _UNKNOWN_SHARE / 8
    for tag, language in LANGUAGES.items():
        share = language.share / _TOTAL_SHARE
        total_weight = sum(language.encodings.values())
        priors[Encoding("UTF-8")][tag] = share * _UTF_8_SHARE
        for name, weight in language.encodings.items():
            priors[Encoding(name)][tag] = share * (1 - _UTF_8_SHARE) * weight / total_weight
    return priors
