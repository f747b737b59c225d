"""Parse pasted text to bytes."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote_to_bytes

from ..lazy import compile_lazily
from ..limits import InputError, check_document_size
from ..plurals import format_count
from .binary import HEAD_BYTES
from .container_detection import detect_container
from .document import Document
from .headers import validate_web_url
from .hex_dumps import is_hex_dump, parse_hex_dump
from .paste_heuristics import is_plausible_base64, is_plausible_hex
from .percent_escapes import has_non_ascii_escapes, parse_percent_escapes
from .unwrap import unwrap_single_document

# The command continues after a pipe, or the continuation character of sh, cmd or PowerShell. curl needs no prompt.
_SHELL_COMMAND = compile_lazily(
    r"(?:(?P<prompt>[^\n]{0,200}?[$#%>❯]) |(?=curl(?:\.exe)? ))"
    r"(?P<command>(?:[^\n]{0,500}?\| *)?(?:curl|xxd|hexdump|hd|od|base64)\b(?:[^\n]*[\\^`|][ \r]*+\n)*+[^\n]*+)\n"
)
# A URL after a colon is the value of a header, such as Referer.
_URL = compile_lazily(r"(?<!: )(?<!:)https?://[^\s'\"]++")
_HEX_SEPARATORS = dict.fromkeys(b" \t\r\n\xa0,:;[]{}-")
# The literal syntax that languages and databases wrap around hex.
_HEX_WRAPPERS = (
    r"""(?:[^\n]*+\n[-+]++\r?\n *+)?E?["']?\\{1,2}x([0-9a-f]{4,}+)["']?(?:::bytea)?(?:\s++\(1 row\))?""",  # PostgreSQL
    r"""x?["']([0-9a-f\s]++)["']""",  # SQL, JSON
    r"[\w ]++\[\w*+\] = \{([^{}]++)\};(?:\s++[\w ]++= \d++;)?",  # xxd -i
    r"<Buffer ([0-9a-f ]++)>",  # Node
)
# Indentation, email quoting, or the quotes of string literals, which may be joined with "+".
_BASE64_WRAPPER = compile_lazily(
    r"""^[ \t>]*+b?["'`]++|^[ \t>]++|(?<!["'`])["'`]++[ \t]*+[+,;\\]?[ \t\r]*+$|(?<![ \t\r])[ \t\r]++$""", re.MULTILINE
)
_BASE64 = compile_lazily(r"[A-Za-z0-9+/_\n-]{3,}+={0,2}\n?=?")
_ESCAPED_BYTES = compile_lazily(r"(?:[\w.~*+-]|%(?!25|u))++", re.ASCII)
_DATA_URL = compile_lazily(r"data:([^,]*?)(;base64)?,", re.IGNORECASE)
_STRING_LITERAL = compile_lazily(r"""b?(["'])(.*)\1""", re.DOTALL)
_ESCAPE = compile_lazily(rb"""\\(?:x([0-9a-fA-F]{2})|([0-3][0-7]{2}|0)|([nrtf\\'"]))""")
_NAMED_ESCAPES = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"f": b"\f"}
_MARKUP = compile_lazily(r"<(?:!doctype|/?[a-z][a-z0-9]*+[\s/>])", re.IGNORECASE)
# Scripts, styles and event handlers, in which escapes are part of the page.
_EMBEDDED_CODE = compile_lazily(r"<(script|style)\b.*?(?:</\1|\Z)|\son[a-z]++=\"[^\"]*+", re.IGNORECASE | re.DOTALL)
_TAG_OR_URL = compile_lazily(r"<[^<>]*+>|(?<![^\s>])[^\s<>/?]*+[/?][^\s<>]*+")
# The Ethernet, IP and TCP headers at the start of a packet dump.
_PACKET_HEADERS = compile_lazily(
    rb"(?:.{12}(?:\x08\x00E|\x86\xdd)|E[\0-\x1f]).{38,120}?(?=HTTP/1\.[01] \d{3})", re.DOTALL
)


def read_paste(text: str, paste_format: str) -> tuple[Document, str]:
    """Read the pasted document and a sentence on how it was parsed. `paste_format` "auto" detects the format."""
    if not text.strip():
        raise InputError("There is nothing in the paste.")
    check_document_size(len(text))
    output, url = _extract_output(text)
    format_name = _detect_output_format(output) if paste_format == "auto" else paste_format
    if format_name == "text":
        return _build_text_document(text), (
            "This is text, not bytes: something has decoded it already, so its first encoding cannot be seen."
        )
    if format_name == "capture":
        return _build_capture_document(output, url), "The paste was read as a capture, and its Content-Type is used."
    title, parse = _TITLE_AND_PARSER_BY_FORMAT[format_name]
    try:
        data = parse(output)
    except ValueError as error:
        cause = "it has characters that are not ASCII" if isinstance(error, UnicodeError) else str(error)
        raise InputError(f"The paste cannot be read as {title}: {cause.removesuffix('.')}.") from None
    if paste_format == "auto" and format_name == "percent" and is_partly_escaped(output):
        with suppress(UnicodeDecodeError):
            return _build_text_document(data.decode()), "The percent escapes in this text were decoded as UTF-8."
    packet = _PACKET_HEADERS.match(data)
    document = unwrap_single_document(data[packet.end() :] if packet else data, "Pasted bytes")
    if format_name == "data-url" and (media_type := _match_data_url(output)[1]):
        document = replace(document, content_type=media_type)
    note = f"The paste was read as {title}, which gives exactly {format_count(len(data), 'byte')}."
    return replace(document, url=document.url or url), note


def detect_paste_format(text: str) -> str:
    """Determine the format that `read_paste` uses for `text` if its `paste_format` is "auto"."""
    return _detect_output_format(_extract_output(text)[0])


def is_partly_escaped(text: str) -> bool:
    """Check whether `text`, which has percent escapes, is a URL or a log line rather than the bytes of a document."""
    return not (_has_markup(text) or _ESCAPED_BYTES.fullmatch(text.strip()))


def _has_markup(text: str) -> bool:
    return bool(_MARKUP.search(text))


def _extract_output(text: str) -> tuple[str, str | None]:
    """Return `text` without a code fence, a command above it or a prompt below it, and the command's URL, if any."""
    text = _strip_code_fence(text.removeprefix("\ufeff").strip())
    if not (match := _SHELL_COMMAND.match(text)) or _has_markup(prompt := match["prompt"] or ""):
        return text, None
    url = _URL.search(match["command"])
    return text[match.end() :].removesuffix(prompt).strip(), validate_web_url(url[0]) if url else None


def _strip_code_fence(text: str) -> str:
    """Remove a Markdown code fence around `text`."""
    is_fenced = text.startswith("```") and text.endswith("\n```")
    return text.partition("\n")[2].removesuffix("```").strip() if is_fenced else text


def _detect_output_format(text: str) -> str:
    if detect_container(_encode_utf_8(text[:HEAD_BYTES])) in ("http", "har", "warc"):
        return "capture"
    if is_hex_dump(text):
        return "hex"
    if not text.isascii():
        return "percent" if _has_percent_escapes(text) else "text"
    if _DATA_URL.match(text):
        return "data-url"
    if _is_hex(text):
        return "hex"
    if _has_backslash_escapes(text):
        return "escapes"
    if _has_percent_escapes(text):
        return "percent"
    return "base64" if _is_base64(text) else "text"


def _is_hex(text: str) -> bool:
    if not re.fullmatch(r"(?:[0-9a-fA-F]{2})++(?:\*(?:[0-9a-fA-F]{2})*+)*+", _extract_hex_digits(text)):
        return False
    has_hex_syntax = re.search(r"[xX*<=]", text)
    return bool(has_hex_syntax) or is_plausible_hex(text)


def _has_backslash_escapes(text: str) -> bool:
    """Check whether `text` has escaped bytes. In a page, escapes in scripts and of ASCII bytes do not count."""
    is_literal = text.startswith(("b'", 'b"')) and _STRING_LITERAL.fullmatch(text)
    first_digit = "[89a-fA-F]" if _has_markup(text) else "[0-9a-fA-F]"
    content = text if is_literal else _EMBEDDED_CODE.sub(" ", text)
    return bool(re.search(rf"\\x{first_digit}[0-9a-fA-F]|\\[23][0-7][0-7]", content))


def _has_percent_escapes(text: str) -> bool:
    """Check whether `text` has escaped bytes. In a page, escapes in scripts, tags and URLs do not count."""
    if _has_markup(text):
        return has_non_ascii_escapes(_TAG_OR_URL.sub(" ", _EMBEDDED_CODE.sub(" ", text)))
    is_one_token = text.isascii() and not re.search(r"\s", text)
    return has_non_ascii_escapes(text) or (is_one_token and bool(re.search("%[0-7][0-9a-fA-F]", text)))


def _is_base64(text: str) -> bool:
    """Check whether `text` is base64. Words use the same alphabet, but give lines of unequal length."""
    digits = _extract_base64_digits(text)
    if not _BASE64.fullmatch(digits) or len(digits.replace("\n", "").rstrip("=")) % 4 == 1:
        return False
    width = digits.find("\n")
    if width > 0 and not re.fullmatch(rf"(?:[^\n]{{{width}}}\n)++[^\n]{{0,{width}}}", digits):
        return False
    is_padded = digits.endswith("=") and len(digits.replace("\n", "")) % 4 == 0
    return is_padded or is_plausible_base64(digits, _parse_base64(text))


def _encode_utf_8(text: str) -> bytes:
    return re.sub("[\ud800-\udfff]", "\ufffd", text).encode()


def _build_text_document(text: str) -> Document:
    data = _encode_utf_8(text)
    check_document_size(len(data))
    media_type = "text/html" if _has_markup(text) else "text/plain"
    return Document("Pasted text", data, f"{media_type}; charset=utf-8", already_decoded=True)


def _build_capture_document(text: str, url: str | None) -> Document:
    # Stripping removed the final line ending, which a header block needs.
    document = unwrap_single_document(_encode_utf_8(text) + b"\n", "Pasted capture")
    document = replace(document, url=document.url or url)
    if "har" in document.containers or document.data.isascii():
        return document
    return replace(document, data=document.data.removesuffix(b"\n")).mark_decoded(None, "terminal")


def _extract_hex_digits(text: str) -> str:
    matches = (re.fullmatch(wrapper, text, re.IGNORECASE) for wrapper in _HEX_WRAPPERS)
    content = next((match[1] for match in matches if match), text)
    return content.replace("0x", "").replace("0X", "").translate(_HEX_SEPARATORS)


def _parse_hex(text: str) -> bytes:
    if is_hex_dump(text):
        return parse_hex_dump(text)
    digits = _extract_hex_digits(text)
    if "*" in digits:
        raise ValueError("no offset says how many lines a * stands for. Make the dump again, with -v")
    if invalid_character := re.search("[^0-9a-fA-F]", digits):
        raise ValueError(f"{invalid_character[0]!r} is not a hex digit")
    if len(digits) % 2:
        raise ValueError("it has an odd number of digits")
    return bytes.fromhex(digits)


def _extract_base64_digits(text: str) -> str:
    # JSON escapes line endings, and may escape a slash.
    return (
        _BASE64_WRAPPER.sub("", text)
        .replace("\\r", "")
        .replace("\\n", "\n")
        .replace("\\/", "/")
        .replace("\n\n", "\n")
        .strip()
    )


def _parse_base64(text: str) -> bytes:
    digits = _extract_base64_digits(text).encode("ascii").translate(None, b" \t\r\n").rstrip(b"=")
    return base64.b64decode(digits + b"=" * (-len(digits) % 4), altchars=b"-_", validate=True)


def _parse_backslash_escapes(text: str) -> bytes:
    def decode_escape(match: re.Match[bytes]) -> bytes:
        if match[3]:
            return _NAMED_ESCAPES.get(match[3], match[3])
        return bytes([int(match[1], 16) if match[1] else int(match[2], 8)])

    literal = _STRING_LITERAL.fullmatch(text)
    return _ESCAPE.sub(decode_escape, (literal[2] if literal else text).encode("ascii"))


def _match_data_url(text: str) -> re.Match[str]:
    head = _DATA_URL.match(text)
    assert head, "_detect_output_format has matched the data: URL"
    return head


def _parse_data_url(text: str) -> bytes:
    head = _match_data_url(text)
    body = unquote_to_bytes(text[head.end() :])
    return _parse_base64(body.decode("ascii")) if head[2] else body


_TITLE_AND_PARSER_BY_FORMAT: dict[str, tuple[str, Callable[[str], bytes]]] = {
    "hex": ("hex", _parse_hex),
    "base64": ("base64", _parse_base64),
    "percent": ("percent escapes", parse_percent_escapes),
    "escapes": ("\\x escapes", _parse_backslash_escapes),
    "data-url": ("a data: URL", _parse_data_url),
}
