"""Suggests the intended label for an unknown encoding label, and explains why browsers reject it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..lazy import compile_lazily
from ..limits import InputError
from .codec import Codec, get_non_web_codec, make_label_key
from .encodings import ENCODING_BY_LABEL, UTF_16, Encoding, normalize_label

_DATABASE_NAME = "That is a database's name for it, not the web's."
_LANGUAGE_NAME = "That is a programming language's name for it, not the web's."
_UNCLOSED_QUOTE = "Its closing quote is missing, so the tag swallows the markup after it."
_TYPO = "It looks like a typing mistake."
# Maps the key of an alias to the web label and the explanation.
_NON_WEB_ALIASES = {
    **dict.fromkeys(("utf8mb4", "utf8mb3", "al32utf8", "utf8generalci", "utf8unicodeci"), ("utf-8", _DATABASE_NAME)),
    **dict.fromkeys(("utf8sig", "utf8bom", "cp65001", "65001"), ("utf-8", _LANGUAGE_NAME)),
    **dict.fromkeys(("ujis", "eucjpms"), ("euc-jp", _DATABASE_NAME)),
    **dict.fromkeys(("cp932", "sjiswin", "windows932"), ("shift_jis", _LANGUAGE_NAME)),
    **dict.fromkeys(("cp936", "ms936", "euccn", "windows936"), ("gbk", _LANGUAGE_NAME)),
    **dict.fromkeys(("cp949", "ms949", "uhc", "windows949"), ("euc-kr", _LANGUAGE_NAME)),
    **dict.fromkeys(("cp950", "ms950", "windows950"), ("big5", _LANGUAGE_NAME)),
    **dict.fromkeys(("cp874", "ms874"), ("windows-874", _LANGUAGE_NAME)),
    "eucjis2004": ("euc-jp", _LANGUAGE_NAME),
    "iso2022jpext": ("iso-2022-jp", _LANGUAGE_NAME),
    "macroman": ("macintosh", _LANGUAGE_NAME),
    "maccyrillic": ("x-mac-cyrillic", _LANGUAGE_NAME),
    "latin9": ("iso-8859-15", ""),
    "jis": ("iso-2022-jp", ""),
    "utf": ("utf-8", ""),
}
_GENERIC_NAMES = frozenset("ansi oem default none null auto system binary unknown undefined windows".split())
_PLACEHOLDER = compile_lazily(r"[{<$%]")
_NUMBER = compile_lazily("[0-9]+")


class LabelSuggestion(NamedTuple):
    """`label` is the closest valid label, if any. `explanation` tells the user why the original is invalid."""

    label: str | None
    explanation: str

    @property
    def encoding(self) -> Encoding | None:
        return ENCODING_BY_LABEL[self.label] if self.label else None


@lru_cache(maxsize=64)
def suggest_label(label: str) -> LabelSuggestion:
    """Return the valid label that the unknown `label` most likely stands for, with an explanation."""
    key = make_label_key(label)
    if unclosed_match := re.match(r"([\w-]+)[\s/']*>", label):
        prefix = unclosed_match[1].lower()
        return LabelSuggestion(prefix if prefix in ENCODING_BY_LABEL else None, _UNCLOSED_QUOTE)
    if _PLACEHOLDER.search(label):
        return LabelSuggestion(None, "It looks like a placeholder that a template never filled in.")
    if not key:
        return LabelSuggestion(None, "The label is empty.")
    if key in _GENERIC_NAMES:
        return LabelSuggestion(None, "That word names no encoding: it stands for whatever the author's computer used.")
    if key in _NON_WEB_ALIASES:
        return LabelSuggestion(*_NON_WEB_ALIASES[key])
    key = re.sub(r"^(?:texthtml)?charset|^x(?=utf)", "", key)
    key = re.sub(r"^(?:win|ms|ansi|)(?=125[0-8]$)", "windows", key)
    # Prefer canonical names, then longer labels, because the longest spelling is the conventional one.
    candidates = sorted(ENCODING_BY_LABEL, key=lambda name: (name != ENCODING_BY_LABEL[name].lower(), -len(name)))
    numbers = _NUMBER.findall(label)
    for candidate in candidates:
        if make_label_key(candidate) == key and (len(numbers) < 2 or numbers == _NUMBER.findall(candidate)):
            return LabelSuggestion(candidate, _explain_misspelling(label, candidate))
    from difflib import get_close_matches

    # Transposed letters are the most common typo, and difflib gives them a low similarity, so try anagrams first.
    anagrams = [
        candidate
        for candidate in candidates
        if sorted(candidate) == sorted(label.lower()) and _NUMBER.findall(candidate) == numbers
    ]
    close_matches = anagrams or get_close_matches(label.lower(), candidates, 1, 0.75)
    return LabelSuggestion(close_matches[0], _TYPO) if close_matches else LabelSuggestion(None, "")


def require_encodings(labels: Iterable[str]) -> list[Encoding]:
    """Return the encodings for the `among` argument `labels`, or raise InputError. Python codec names are accepted."""
    return [normalize_label(label) or _resolve_alias(label) for label in _require_label_list(labels)]


def require_codecs(labels: Iterable[str], data: bytes = b"") -> list[Codec]:
    """Return the web and non-web codecs for the `among` argument `labels`. `data` gives the byte order of UTF-32."""
    codecs: list[Codec] = []
    for label in _require_label_list(labels):
        if make_label_key(label) == "utf16":
            codecs += map(Codec, UTF_16)
        else:
            codecs.append(get_non_web_codec(label, data) or Codec(normalize_label(label) or _resolve_alias(label)))
    return codecs


def _require_label_list(labels: Iterable[str]) -> list[str]:
    label_list = list(labels) if isinstance(labels, Iterable) and not isinstance(labels, str) else []
    if not label_list or not all(isinstance(label, str) for label in label_list):
        raise InputError(
            f"`among` must be a list of one or more encodings, such as ['utf-8', 'shift_jis'], not {labels!r:.60}."
        )
    return label_list


def _resolve_alias(label: str) -> Encoding:
    """Return the encoding for the non-standard `label`. Raise InputError if it is unknown or only a probable typo."""
    suggestion = suggest_label(label)
    if suggestion.encoding and suggestion.explanation != _TYPO:
        return suggestion.encoding
    hint = f" Did you mean {suggestion.label}?" if suggestion.label else ""
    raise InputError(f"{label[:60]!r} in `among` is not the label of a web encoding.{hint}")


def _explain_misspelling(label: str, valid_label: str) -> str:
    if re.search("[“”‘’„«»]", label):
        return "The label is in curly quotes, which HTML takes as part of the name."
    if re.search("""['"]""", label):
        return "The quotes count as part of the name: a header takes double quotes or none, never single ones."
    if make_label_key(label) == make_label_key(valid_label):
        return "A label must match exactly, apart from its case, and its punctuation does not."
    return _TYPO
