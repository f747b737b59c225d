"""Helpers for formatting the messages of findings."""

import re
from collections.abc import Iterator, Sequence

from ..analysis import Analysis
from ..decoding import Encoding, decode_as
from ..decoding.codec import Codec
from ..decoding.differing_words import iter_differing_words
from ..guessing import language_name
from ..sniffing import Step
from ..span import Span

REPAIRED_FILE = "the repaired file"
SOURCE_DESCRIPTIONS = {
    "bom": "the byte order mark",
    "header": "the header",
    "meta": "the meta tag",
    "xml": "the XML declaration",
    "directive": "its own directive",
    "loader": "the page that loads it",
}


def iter_overridden_declarations(analysis: Analysis) -> Iterator[Step]:
    """Iterate over the valid declarations that lose to one of higher precedence."""
    return (step for step in analysis.verdict.steps if step.outcome == "lost" and step.source in SOURCE_DESCRIPTIONS)


def format_hex(data: bytes, span: Span) -> str:
    """Build up to eight bytes of `span` in uppercase hex."""
    return data[span.start : min(span.end, span.start + 8)].hex(" ").upper()


def quote_text(text: str, max_length: int = 40) -> str:
    """Quote document text for a message: on one line, truncated to `max_length`, with control characters escaped."""
    text = re.sub(r"[\t\n\r ]+", " ", text[: 4 * max_length]).strip(" ")
    characters = (
        char if char.isprintable() or char == "\xa0" else char.encode("unicode-escape").decode()
        for char in text[:max_length]
    )
    return f"“{''.join(characters)}{'…' if len(text) > max_length else ''}”"


def find_first_mismatch(left: Sequence[object], right: Sequence[object]) -> int:
    """Find the first index at which `left` and `right` differ, or 0 if one is a prefix of the other."""
    return next((index for index, pair in enumerate(zip(left, right, strict=False)) if pair[0] != pair[1]), 0)


def describe_actual_encoding(analysis: Analysis) -> str:
    """Build a phrase such as “windows-1250 (the text reads as Polish)”."""
    if analysis.detection.is_unsupported:
        return f"in an unsupported encoding (the closest is {analysis.actual_encoding})"
    language = None if analysis.detection.codec.is_unicode else analysis.detection.language
    return (
        f"{analysis.actual_encoding} (the text reads as {language_name(language)})"
        if language
        else analysis.actual_encoding
    )


def find_misdecoded_word(analysis: Analysis, other: Encoding | Codec) -> Span | None:
    """Find the first word that `other` decodes differently from the actual encoding, if that is ASCII-compatible."""
    actual_codec = analysis.detection.codec
    other_codec = other if isinstance(other, Codec) else Codec(other)
    if other_codec == actual_codec or not actual_codec.is_ascii_compatible:
        return None
    return next(iter_differing_words(analysis.raw.data, actual_codec, other_codec), None)


def decode_sample_word(analysis: Analysis, encoding: Encoding) -> tuple[str, str]:
    """Return a word as `encoding` misdecodes it and its correct text, or two empty strings if no word differs."""
    if not (span := find_misdecoded_word(analysis, encoding)):
        return "", ""
    word = analysis.raw.data[span.start : span.end]
    return decode_as(word, encoding), analysis.detection.codec.decode(word).removesuffix("\ufffd")


def format_misdecoding_example(analysis: Analysis, encoding: Encoding) -> str:
    """Build a sentence, with a leading space, that shows a word as `encoding` misdecodes it. It may be empty."""
    misdecoded_text, correct_text = decode_sample_word(analysis, encoding)
    return f" {quote_text(correct_text)} comes out as {quote_text(misdecoded_text)}." if correct_text else ""
