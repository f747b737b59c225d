"""Searches a document for a word or phrase under a given encoding."""

import html
import unicodedata
from functools import cached_property

from ..decoding import ASCII_COMPATIBLE, CHUNK_BYTES, SINGLE_BYTE, Encoding, decode_as, get_single_byte_table
from ..lazy import compile_lazily
from ..markup import TokenIndex

# The length is bounded because int() rejects very long digit strings.
_REFERENCE = compile_lazily(r"(&#?[0-9a-zA-Z]{1,32};?)")
# Soft hyphen, zero-width space and word joiner: invisible characters that control line breaking.
_INVISIBLE_CHARACTERS = "\xad\u200b\u2060"
# Typographic quotes and apostrophes match the ASCII ones that a keyboard types.
_ASCII_QUOTE_BY_VARIANT = dict.fromkeys("‘’‚ʼ´", "'") | dict.fromkeys("“”„«»", '"')
# The assumed maximum ratio of a phrase's source length, with references and indentation, to its normalized length.
_MAX_EXPANSION_FACTOR = 40


class WordSearch:
    """Searches the text of a document, across tags, and its markup.

    Matching ignores case, whitespace, the style of quotes, the use of character references, and Unicode composition
    (windows-1258 uses combining accents).
    """

    def __init__(self, token_index: TokenIndex) -> None:
        self._token_index = token_index

    def contains_word(self, word: str, encoding: Encoding) -> bool:
        """Check whether the document contains `word` when decoded as `encoding`."""
        word = _normalize_text(word)
        if encoding in SINGLE_BYTE:
            required_characters = _collect_characters(word) - self._referenced_characters
            if not required_characters <= _collect_characters(get_single_byte_table(encoding)):
                return False
        text, overlap = self._build_search_text(word, encoding), _MAX_EXPANSION_FACTOR * len(word)
        chunks = (text[start : start + CHUNK_BYTES + overlap] for start in range(0, len(text), CHUNK_BYTES))
        return any(
            word in _normalize_text(_unescape_references(chunk)) or ("&" in word and word in _normalize_text(chunk))
            for chunk in chunks
        )

    def _build_search_text(self, word: str, encoding: Encoding) -> str:
        """Build the decoded text followed by the markup, plus the source in its original order where needed."""
        data = self._token_index.data
        if encoding not in ASCII_COMPATIBLE:
            source = decode_as(data, encoding)
            return source + _move_markup_to_end(TokenIndex(source.encode())).decode() if "<" in source else source
        text = decode_as(self._reordered_data, encoding)
        return text + decode_as(data, encoding) if "<" in word or ">" in word else text

    @cached_property
    def _reordered_data(self) -> bytes:
        return _move_markup_to_end(self._token_index)

    @cached_property
    def _referenced_characters(self) -> set[str]:
        """The characters that the document writes as references, which are available under any encoding."""
        references = {match[0] for match in _REFERENCE.finditer(self._token_index.data.decode("latin-1"))}
        return _collect_characters("".join(map(html.unescape, references)))


def _move_markup_to_end(token_index: TokenIndex) -> bytes:
    """Return all text tokens followed by all other tokens, so that a word which spans tags is contiguous."""
    text, markup = bytearray(), bytearray()
    for kind, start, end, _ in token_index.iter_raw_tokens():
        (text if kind == "text" else markup).extend(token_index.data[start:end])
    return b"".join((text, markup))


def _unescape_references(text: str) -> str:
    parts = _REFERENCE.split(text)
    text_by_reference = {reference: html.unescape(reference) for reference in set(parts[1::2])}
    parts[1::2] = map(text_by_reference.__getitem__, parts[1::2])
    return "".join(parts)


def _normalize_text(text: str) -> str:
    """Return `text` case-folded and in NFC, without whitespace or invisible characters."""
    for character in _INVISIBLE_CHARACTERS:
        text = text.replace(character, "")
    for variant, quote in _ASCII_QUOTE_BY_VARIANT.items():
        text = text.replace(variant, quote)
    return unicodedata.normalize("NFC", "".join(text.casefold().split()))


def _collect_characters(text: str) -> set[str]:
    """Collect the set of characters in `text`, case-folded and in NFD."""
    return set(unicodedata.normalize("NFD", text.casefold()))
