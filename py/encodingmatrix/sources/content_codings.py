"""Decode the transfer and content codings of an HTTP body.

Most tools decode some codings but keep their headers, so the bytes decide which codings remain.
"""

import io
import re
from dataclasses import replace

from ..lazy import compile_lazily
from ..limits import MAX_DOCUMENT_BYTES, InputError, check_document_size
from .binary import UNKNOWN_BINARY, describe_binary_format, is_clearly_text
from .document import Container, Document
from .streams import (
    GZIP_MAGIC,
    GZIP_WBITS,
    RAW_DEFLATE_WBITS,
    ZLIB_WBITS,
    ZSTD_MAGIC,
    ByteStream,
    DecompressionBombError,
    ExpansionBudget,
    Inflater,
)

_CHUNK_SIZE_LINE = compile_lazily(rb"([0-9A-Fa-f]{1,16})[ \t]{0,16}(?:;[^\n]{0,1024}+)?\r?\n")
_LINE_END = compile_lazily(rb"\r?\n")
_CONTAINER_BY_CODING: dict[str, Container] = {"deflate": "deflate", "br": "brotli", "zstd": "zstd"}
_UNSUPPORTED_CODINGS = {
    "compress": "compress",
    "dcb": "Brotli and a dictionary that the browser keeps",
    "dcz": "Zstandard and a dictionary that the browser keeps",
}
_MAX_LAYERS = 3
# Compressed data of this length never passes for text.
_MIN_CONCLUSIVE_TEXT_BYTES = 256


def decode_http_body(origin: Document, fields: dict[str, str], body: bytes, budget: ExpansionBudget) -> Document:
    """Return `origin` with the decoded `body`, as a browser receives it. A truncated body yields its prefix."""
    document = replace(origin, content_type=fields.get("content-type") or None)
    header_values = f"{fields.get('content-encoding', '')},{fields.get('transfer-encoding', '')}"
    codings = re.findall(r"[\w-]+", header_values.lower())
    if "chunked" in codings:
        document, body = _decode_chunked(document, body)
    declared_containers = [_CONTAINER_BY_CODING[coding] for coding in codings if coding in _CONTAINER_BY_CODING]
    for _ in range(_MAX_LAYERS):
        if body.startswith((GZIP_MAGIC, ZSTD_MAGIC)):
            document, body = _decompress_body(document, body, "gzip" if body.startswith(GZIP_MAGIC) else "zstd", budget)
        elif declared_containers:
            document, body = _decompress_if_compressed(document, body, declared_containers.pop(), budget)
    unsupported = next((_UNSUPPORTED_CODINGS[coding] for coding in codings if coding in _UNSUPPORTED_CODINGS), None)
    if unsupported and not _is_uncompressed(body):
        raise InputError(
            f"The body is compressed with {unsupported}, which is not supported. Save it with curl --compressed."
        )
    if document.is_cut_off and not body:
        raise InputError("The body is cut off before any of it can be read.")
    return document.attach_data(body)


def _decompress_if_compressed(
    document: Document, body: bytes, container: Container, budget: ExpansionBudget
) -> tuple[Document, bytes]:
    """Decompress `body` unless a tool already has. Deflate and Brotli have no signature, and can look like text."""
    looks_uncompressed = _is_uncompressed(body)
    if looks_uncompressed and (len(body) >= _MIN_CONCLUSIVE_TEXT_BYTES or budget.is_low):
        return document, body
    try:
        decompressed, data = _decompress_body(replace(document, is_cut_off=False), body, container, budget)
    except InputError as error:
        if looks_uncompressed and not isinstance(error, DecompressionBombError):
            return document, body
        raise
    if looks_uncompressed and (decompressed.is_cut_off or not data):
        return document, body
    return replace(decompressed, is_cut_off=decompressed.is_cut_off or document.is_cut_off), data


def _decompress_body(
    document: Document, body: bytes, container: Container, budget: ExpansionBudget
) -> tuple[Document, bytes]:
    data, is_truncated = ByteStream(_create_inflater(body, container, budget)).read_until_truncation(
        MAX_DOCUMENT_BYTES + 1
    )
    check_document_size(len(data))
    return replace(document.add_container(container), is_cut_off=is_truncated or document.is_cut_off), data


def _create_inflater(body: bytes, container: Container, budget: ExpansionBudget) -> Inflater:
    if container == "zstd":
        from .zstandard import create_zstd_inflater

        return create_zstd_inflater(ByteStream.from_bytes(body), budget)
    if container == "brotli":
        from .brotli import get_brotli_format

        return Inflater(ByteStream.from_bytes(body), budget, get_brotli_format(body), first_member_only=True)
    # Servers send "deflate" both with and without its zlib wrapper.
    has_zlib_header = len(body) > 1 and body[0] & 0x8F == 8 and int.from_bytes(body[:2]) % 31 == 0
    wbits = GZIP_WBITS if container == "gzip" else ZLIB_WBITS if has_zlib_header else RAW_DEFLATE_WBITS
    return Inflater(ByteStream.from_bytes(body), budget, wbits, first_member_only=True)


def _is_uncompressed(body: bytes) -> bool:
    binary_format = describe_binary_format(body)
    return (
        is_clearly_text(body)
        if binary_format is None
        else binary_format != UNKNOWN_BINARY and "compressed" not in binary_format
    )


def _decode_chunked(document: Document, body: bytes) -> tuple[Document, bytes]:
    """Join the chunks of `body`. A body that is not chunked, despite its header, is returned unchanged."""
    output, offset = io.BytesIO(), 0
    while size_line := _CHUNK_SIZE_LINE.match(body, offset):
        start, size = size_line.end(), int(size_line[1], 16)
        if size == 0:
            if offset or not body[start:].strip():
                return document.add_container("chunked"), output.getvalue()
            break
        end = min(start + size, len(body))
        line_end = _LINE_END.match(body, end)
        # Plain text can begin with a number on a line of its own.
        if not (
            offset or line_end or start + size == end == len(body) or _is_likely_body_start(body[start : start + 64])
        ):
            break
        output.write(body[start:end])
        offset = line_end.end() if line_end else end
        if not line_end:
            break
    if not offset:
        return replace(document, already_dechunked=bool(body)), body
    remainder = body[offset : offset + 32].strip()
    if not re.fullmatch(rb"[0-9A-Fa-f]{0,16}", remainder) or len(body) - offset > 32:
        raise InputError(f"The chunked body is corrupt: no chunk size at byte {offset:,}.")
    return replace(
        document.add_container("chunked"), is_cut_off=document.is_cut_off or remainder != b"0"
    ), output.getvalue()


def _is_likely_body_start(prefix: bytes) -> bool:
    """Check whether `prefix` is markup or compressed data, and so probably the content of a truncated first chunk."""
    return prefix.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<") or not is_clearly_text(prefix)
