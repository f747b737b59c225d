"""Sniffs and decodes a page in one call, at nearly the speed of `bytes.decode`."""

import re
from functools import cache, lru_cache
from typing import cast

from ..decoding import BOM_BY_ENCODING, Encoding, get_decoder, normalize_label, sniff_bom
from ..file_types import parse_content_type
from ..limits import require_document_bytes
from ..markup import ATTRIBUTES, RAW_TEXT_ELEMENTS, SPACE, RawToken, TokenIndex, build_token_run_pattern
from .context import Context
from .meta_tag import parse_meta_tag
from .policies import find_winning_step
from .prescan import PRESCAN_BYTES
from .raw_bytes import RawBytes

_BOMS = tuple(BOM_BY_ENCODING.values())


def decode(
    data: bytes,
    *,
    content_type: str | None = None,
    transport_encoding: str | None = None,
    url: str | None = None,
    locale: str | None = None,
    policy: str = "browser",
) -> tuple[str, Encoding]:
    """Return the text of `data`, without its BOM, and the encoding that was chosen."""
    data = require_document_bytes(data)
    has_bom = data.startswith(_BOMS)
    can_use_fast_path = policy == "browser" and (content_type is None or transport_encoding is None) and not has_bom
    if not can_use_fast_path or not (encoding := _find_simple_declaration(data, content_type, transport_encoding)):
        encoding = find_winning_step(
            RawBytes(data), Context(content_type, transport_encoding, url, locale, policy)
        ).encoding
        assert encoding
    if has_bom and (bom := sniff_bom(data)):
        # The decoders of the three encodings with a BOM accept any buffer, and a view avoids a copy.
        data = cast(bytes, memoryview(data)[bom[1] :])
    return get_decoder(encoding).decode(data), encoding


def _find_simple_declaration(data: bytes, content_type: str | None, transport_encoding: str | None) -> Encoding | None:
    """Find the encoding that the header or an early meta tag declares, or return None if the full policy must run.

    This is an early exit of the browser policy, whose explanations take longer to build than a small page to decode.
    """
    encoding, is_html = _parse_header_encoding(content_type, transport_encoding)
    offset = 0
    while not encoding and is_html and (match := _compile_next_meta_pattern().match(data, offset, PRESCAN_BYTES)):
        encoding, offset = _parse_meta_encoding(match[1]), match.end()
    return encoding


@cache
def _compile_next_meta_pattern() -> re.Pattern[bytes]:
    """Compile a pattern that skips to the next meta tag and captures it.

    It fails at any markup that could hide a meta tag, except a simple title, script, style or description.
    """
    tag_rest = rb"(?=[%s/>])%s[%s/]*+>" % (SPACE, ATTRIBUTES, SPACE)
    ordinary_tokens = build_token_run_pattern(
        *RAW_TEXT_ELEMENTS, "svg", "math", "meta", "frameset", max_tokens=PRESCAN_BYTES
    )
    simple_element = rb"<(?i:%s)%s(?:[^<]++|<(?![/!]))*+</(?i:%s)>"
    skipped = b"|".join(simple_element % (name, tag_rest, name) for name in (b"title", b"script", b"style"))
    skipped += rb"""|<meta (?:name|property)="[^"]*+" content="[^"]*+" ?/?>"""
    # A NUL in the first two bytes could be UTF-16's “<?x”.
    return re.compile(
        rb"(?!.?\0)%s(?:(?:%s)%s)*+(<(?i:meta)%s)" % (ordinary_tokens, skipped, ordinary_tokens, tag_rest), re.DOTALL
    )


@lru_cache(maxsize=64)
def _parse_header_encoding(content_type: str | None, transport_encoding: str | None) -> tuple[Encoding | None, bool]:
    """Extract the encoding that the header declares, and whether the media type is HTML."""
    media_type = parse_content_type(content_type)
    return normalize_label(transport_encoding or media_type.charset or ""), media_type.syntax == "html"


@lru_cache(maxsize=256)
def _parse_meta_encoding(tag: bytes) -> Encoding | None:
    """Extract the encoding that the meta `tag` declares. The cache works because few distinct tags occur on the web."""
    step = parse_meta_tag(TokenIndex(tag), RawToken("start", 0, len(tag)), "firefox")
    return step.encoding if step and step.outcome == "won" else None
