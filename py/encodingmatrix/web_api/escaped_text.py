"""Decode the percent escapes inside a text, such as a URL or a log line, and keep the rest of it."""

from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from ..analysis import Analysis
from ..lazy import compile_lazily
from ..sources import Document
from ..sources.percent_escapes import collapse_repeated_escapes, decode_code_unit_escapes

# The trail byte of a legacy double-byte character may be unescaped, so a segment extends over adjacent ASCII.
_ESCAPED_SEGMENT = compile_lazily(r"(?<![!-~])(?=[!-~]*?%[0-9a-fA-F]{2})[!-~]++")


class DecodedText(NamedTuple):
    text: str
    steps: tuple[str, ...]
    confidence: float
    is_sure: bool


def decode_bytes(analysis: Analysis) -> DecodedText:
    """Return the text of the document in `analysis`, in its detected encoding."""
    text = analysis.transcoded.token_index.data.decode()
    is_sure = analysis.detection.is_confident and not analysis.transcoded.error_count
    return DecodedText(
        text, (f"The bytes are read as {analysis.actual_encoding}",), analysis.detection.probability, is_sure
    )


def decode_percent_escapes(text: str) -> DecodedText:
    """Return `text` with its escapes decoded. Their encoding is detected from the escaped segments alone."""
    collapsed_text = collapse_repeated_escapes(text)
    steps = ["It was percent-encoded" if collapsed_text == text else "It was percent-encoded more than once"]
    escaped_data = b"\n".join(map(unquote_to_bytes, _ESCAPED_SEGMENT.findall(collapsed_text)))
    analysis = Analysis(Document(data=escaped_data, content_type="text/plain"))
    if analysis.is_ascii or not escaped_data:
        decoded = DecodedText("", (), 1.0, is_sure=True)
    else:
        decoded = decode_bytes(analysis)
    codec = analysis.detection.codec
    decoded_text = _ESCAPED_SEGMENT.sub(lambda segment: codec.decode(unquote_to_bytes(segment[0])), collapsed_text)
    return decoded._replace(text=decode_code_unit_escapes(decoded_text), steps=(*steps, *decoded.steps))
