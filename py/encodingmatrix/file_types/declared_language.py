"""The language that a document declares in a `lang` attribute."""

import re

from ..lazy import compile_lazily

_HEAD_BYTES = 4096
_ROOT_TAG = compile_lazily(rb"<(?:html|body|feed)\s[^<>]*+", re.IGNORECASE)
# This also matches `xml:lang`.
_LANG_ATTRIBUTE = compile_lazily(rb"""\blang\s*=\s*["']?([a-z]{2,3}\b[\w-]{0,16})""", re.IGNORECASE)


def find_declared_language(data: bytes, *, ignore_english: bool = False) -> str | None:
    """Find the first language tag on an `html`, `body` or `feed` element near the start of `data`, or return None.

    `data` must be in an ASCII-compatible encoding. With `ignore_english`, "en" and its regional variants are skipped.
    """
    for start_tag in _ROOT_TAG.finditer(data, 0, _HEAD_BYTES):
        for attribute in _LANG_ATTRIBUTE.finditer(start_tag[0]):
            language = attribute[1].decode()
            if not (ignore_english and language.partition("-")[0].lower() == "en"):
                return language
    return None
