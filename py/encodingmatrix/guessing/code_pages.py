"""The encodings that Python has and browsers lack, with their languages and their prior probabilities."""

import functools
from typing import NamedTuple

from ..decoding import MULTI_BYTE, SINGLE_BYTE
from ..decoding.codec import NON_WEB_CODECS
from .languages import UNKNOWN_LANGUAGE, compute_language_prior, get_priors


class CodePage(NamedTuple):
    """`share` is the estimated fraction of the text in each of `languages`, which is a space-separated list of tags."""

    python_name: str
    share: float
    languages: str


_WESTERN = "en de fr es it nl sv fi"
_CENTRAL = "pl cs sk hu sl hr"
_HEBREW = "he he-visual"

# If two code pages give the same text, the one with the higher share is reported.
CODE_PAGES = (
    CodePage("cp437", 0.012, _WESTERN),
    CodePage("cp720", 0.01, "ar"),
    CodePage("cp737", 0.02, "el"),
    CodePage("cp775", 0.01, "lt lv et pl"),
    CodePage("cp850", 0.01, f"{_WESTERN} pt da no is fo ca gl eu af sq ga gd br cy id"),
    CodePage("cp852", 0.012, f"{_CENTRAL} ro sq"),
    CodePage("cp855", 0.003, "ru uk be bg sr mk"),
    CodePage("cp856", 0.001, _HEBREW),
    CodePage("cp857", 0.012, "tr"),
    CodePage("cp858", 0.0005, f"{_WESTERN} pt"),
    CodePage("cp860", 0.003, "pt"),
    CodePage("cp861", 0.005, "is fo"),
    CodePage("cp862", 0.02, _HEBREW),
    CodePage("cp863", 0.001, "fr"),
    CodePage("cp864", 0.003, "ar"),
    CodePage("cp865", 0.008, "da no"),
    CodePage("cp869", 0.005, "el"),
    CodePage("cp1006", 0.01, "ur"),
    CodePage("cp1125", 0.004, "uk ru"),
    CodePage("mac_arabic", 0.002, "ar"),
    CodePage("mac_croatian", 0.002, "hr sl"),
    CodePage("mac_farsi", 0.005, "fa"),
    CodePage("mac_greek", 0.004, "el"),
    CodePage("mac_iceland", 0.004, "is fo"),
    CodePage("mac_latin2", 0.003, f"{_CENTRAL} lt lv et"),
    CodePage("mac_romanian", 0.002, "ro"),
    CodePage("mac_turkish", 0.003, "tr"),
    CodePage("hp_roman8", 0.0005, f"{_WESTERN} pt da no is"),
    CodePage("koi8_t", 0.3, "tg"),
    CodePage("kz1048", 0.3, "kk"),
    CodePage("ptcp154", 0.1, "kk tg"),
    CodePage("johab", 0.003, "ko"),
)
# These are not ASCII-compatible, so they are scored separately.
EBCDIC_CODE_PAGES = (
    CodePage("cp037", 0.001, "en fr es pt it nl de"),
    CodePage("cp273", 0.001, "de"),
    CodePage("cp424", 0.001, _HEBREW),
    CodePage("cp500", 0.0005, f"{_WESTERN} pt da no is"),
    CodePage("cp875", 0.001, "el"),
    CodePage("cp1026", 0.001, "tr"),
    CodePage("cp1140", 0.0002, "en fr es pt it nl de"),
)


def compute_code_page_priors(code_page: CodePage) -> dict[str, float]:
    """Compute the joint prior probability of `code_page` and each of its languages, by language tag."""
    return {tag: code_page.share * compute_language_prior(tag) for tag in code_page.languages.split()}


@functools.cache
def get_legacy_priors() -> dict[str, dict[str, float]]:
    """Get the joint prior of each ASCII-compatible legacy encoding and language, by name and then by tag."""
    web_priors = get_priors()
    priors: dict[str, dict[str, float]] = {encoding: web_priors[encoding] for encoding in SINGLE_BYTE}
    for encoding in MULTI_BYTE:
        priors[encoding] = {tag: prior for tag, prior in web_priors[encoding].items() if tag != UNKNOWN_LANGUAGE}
    return priors | {NON_WEB_CODECS[page.python_name].name: compute_code_page_priors(page) for page in CODE_PAGES}
