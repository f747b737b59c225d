"""Find escape sequences that were never decoded and are displayed as text."""

import binascii
import re
from collections.abc import Callable, Iterator
from itertools import filterfalse, islice
from typing import NamedTuple

from ..decoding import decode_as
from ..detection.transcoded_text import TranscodedText
from ..file_types.registry import FileType
from ..file_types.syntax_context import SyntaxContextIndex
from ..guessing import best_guess
from ..lazy import compile_lazily
from ..markup import unescape_text

_MAX_EXAMINED_RUNS = 300
_MAX_DECODED_RUNS = 12
_LOOKBEHIND_BYTES = 40
_LOOKAHEAD_BYTES = 240
_MAX_ESCAPES_PER_CHARACTER = 4
# An escaped word is an example if its decoded form occurs within this distance.
_EXAMPLE_RADIUS_BYTES = 200
_MAX_CODE_BLOCK_BYTES = 1 << 17
_MAX_TITLE_BYTES = 240
_MIN_LEGACY_ERRORS = 3
_PHRASE_START = compile_lazily(rb"""(?:[^\s<>"]*+\Z)""")
_PHRASE_END = compile_lazily(rb"""(?:=\r?\n|[^<>"\r\n])*+""")
_URL_SYNTAX = compile_lazily(rb"://|[?&]\w+=|\Awww\.")
_BYTE_ESCAPE = compile_lazily(rb"\\x([0-9a-fA-F]{2})")
_CODE_UNIT_ESCAPES = compile_lazily(r"(?:\\u[0-9a-fA-F]{4})+")
# In a feed, only a plain title is text. Other elements contain escaped HTML, where double escaping is correct.
_PLAIN_TITLE = compile_lazily(rb"""<title(?: type=["']text["'])?>[^<]*\Z""")


def _decode_bytes(data: bytes) -> str:
    """Decode `data` as UTF-8 or a guessed encoding. Return "" if only a byte or two are invalid, as in "A=BB"."""
    text = data.decode(errors="replace")
    if len(data) > _LOOKBEHIND_BYTES:
        # A long excerpt may end inside a character.
        text = text.removesuffix("\ufffd")
    error_count = text.count("\ufffd")
    if not error_count:
        return text
    return decode_as(data, best_guess(data).encoding) if error_count >= _MIN_LEGACY_ERRORS else ""


def _decode_double_references(data: bytes) -> str:
    return unescape_text(unescape_text(_decode_bytes(data)))


def _decode_quoted_printable(data: bytes) -> str:
    return _decode_bytes(binascii.a2b_qp(data))


def _decode_byte_escapes(data: bytes) -> str:
    return _decode_bytes(_BYTE_ESCAPE.sub(lambda match: bytes.fromhex(match[1].decode()), data))


def _decode_code_unit_escapes(data: bytes) -> str:
    return _CODE_UNIT_ESCAPES.sub(
        lambda run: bytes.fromhex(run[0].replace("\\u", "")).decode("utf-16-be", "replace"), _decode_bytes(data)
    )


class EscapeScheme(NamedTuple):
    """`pattern` matches a run of escapes. If `is_markup_only`, they are legitimate in files without markup."""

    name: str
    pattern: re.Pattern[bytes]
    decode: Callable[[bytes], str]
    cause: str
    is_markup_only: bool = False


def _compile_run_pattern(prefix: bytes, body: bytes) -> re.Pattern[bytes]:
    """Return a pattern for consecutive escapes. It starts with the literal `prefix`, which makes searching fast."""
    return compile_lazily(b"%s%s(?:(?:=\r?\n)?%s%s)*+" % (prefix, body, prefix, body))


_DOUBLE_REFERENCES = EscapeScheme(
    "character references that were escaped twice",
    _compile_run_pattern(
        b"&amp;", rb"(?:#[0-9]{3,6}|#[xX][0-9a-fA-F]{2,5}|(?!amp;|[lg]t;|quot;)[A-Za-z]{2,8}[0-9]{0,2});"
    ),
    _decode_double_references,
    "Escape text once, when it is written out, and store it unescaped.",
    is_markup_only=True,
)
_ESCAPE_SCHEMES = (
    _DOUBLE_REFERENCES,
    EscapeScheme(
        "quoted-printable",
        _compile_run_pattern(b"=", b"[89A-F][0-9A-F]"),
        _decode_quoted_printable,
        "It was copied from the source of an e-mail, whose transfer encoding must be decoded first.",
    ),
    EscapeScheme(
        "the escapes of a bytes literal",
        _compile_run_pattern(rb"\\x", b"[89a-fA-F][0-9a-fA-F]"),
        _decode_byte_escapes,
        "A program wrote str(data) where it meant data.decode().",
    ),
    EscapeScheme(
        "the escapes of JSON or JavaScript",
        _compile_run_pattern(rb"\\u", b"(?!00[0-7])[0-9a-fA-F]{4}"),
        _decode_code_unit_escapes,
        "A program copied a string out of JSON without parsing it.",
        is_markup_only=True,
    ),
)


class UndecodedEscape(NamedTuple):
    """A run of escapes in the transcoded text, with the surrounding phrase as displayed and as intended."""

    scheme: EscapeScheme
    start: int
    end: int
    displayed_text: str
    intended_text: str


def find_undecoded_escapes(
    transcoded: TranscodedText, syntax_contexts: SyntaxContextIndex, file_type: FileType
) -> Iterator[UndecodedEscape]:
    """Find the first undecoded run of each escape scheme in the prose of `transcoded`."""
    data = transcoded.data
    for scheme in _ESCAPE_SCHEMES:
        if scheme.is_markup_only and file_type.syntax == "text":
            continue
        runs = _iter_prose_runs(scheme.pattern, data, syntax_contexts)
        if scheme is _DOUBLE_REFERENCES and file_type.syntax == "xml":
            runs = filter(_is_in_plain_title, runs)
        elif file_type.syntax == "text":
            runs = filterfalse(_is_in_markdown_code, runs)
        escapes = (_decode_run(transcoded, scheme, run) for run in islice(runs, _MAX_DECODED_RUNS))
        yield from islice(filter(None, escapes), 1)


def _iter_prose_runs(
    pattern: re.Pattern[bytes], data: bytes, syntax_contexts: SyntaxContextIndex
) -> Iterator[re.Match[bytes]]:
    offset = 0
    for _ in range(_MAX_EXAMINED_RUNS):
        if not (run := pattern.search(data, offset)):
            return
        offset = run.end()
        if not _is_in_word(run):
            continue
        if syntax_contexts.get_context_at(run.start()) == "prose":
            yield run
        else:
            # Prose can resume only after a tag.
            offset = data.find(b">", offset) + 1 or len(data)


def _is_in_word(run: re.Match[bytes]) -> bool:
    """Return False if `run` is one isolated character, which more probably documents the escape syntax."""
    before, after = run.string[max(run.start() - 1, 0) : run.start()], run.string[run.end() : run.end() + 1]
    return before.isalpha() or after.isalpha() or run[0].count(run[0][:1]) > _MAX_ESCAPES_PER_CHARACTER


def _is_in_plain_title(run: re.Match[bytes]) -> bool:
    return bool(_PLAIN_TITLE.search(run.string, max(run.start() - _MAX_TITLE_BYTES, 0), run.start()))


def _is_in_markdown_code(run: re.Match[bytes]) -> bool:
    return run.string.count(b"`", max(run.start() - _MAX_CODE_BLOCK_BYTES, 0), run.start()) % 2 == 1


def _decode_run(transcoded: TranscodedText, scheme: EscapeScheme, run: re.Match[bytes]) -> UndecodedEscape | None:
    """Decode the phrase around `run`. Return None if it is a URL or an example, or decodes to implausible text."""
    data, (start, end) = transcoded.data, run.span()
    prefix = _PHRASE_START.findall(data[max(start - _LOOKBEHIND_BYTES, 0) : start])[0]
    phrase = prefix + _PHRASE_END.findall(data[start : start + _LOOKAHEAD_BYTES])[0]
    if len(phrase) - len(prefix) == _LOOKAHEAD_BYTES:
        # The phrase is truncated, so drop its last word or escape.
        phrase = phrase[: max(map(phrase.rfind, (b" ", run[0][:1])))]
    word = scheme.decode(prefix + run[0][:_LOOKAHEAD_BYTES])
    intended_text = scheme.decode(phrase)
    is_example = bool(word) and word in transcoded.get_text(start - _EXAMPLE_RADIUS_BYTES, end + _EXAMPLE_RADIUS_BYTES)
    is_implausible = intended_text.isascii() or not "".join(intended_text.split()).isprintable()
    if _URL_SYNTAX.search(prefix) or is_example or is_implausible:
        return None
    return UndecodedEscape(scheme, start, end, unescape_text(phrase.decode(errors="ignore")), intended_text)
