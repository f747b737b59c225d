"""Finds the names by which source code in any language may open other files.

The code is not parsed. Every file name counts, and so does every string literal that could be a part of a path.
"""

from collections.abc import Iterable
from functools import lru_cache

from ..lazy import compile_lazily
from ..markup import TokenIndex
from .registry import FileType, get_file_type_by_name
from .split_pattern import SplitPattern

# Matches the usual names of legacy encodings in lower-case bytes.
LEGACY_LABEL = (
    rb"euc[-_]?(?:kr|jp|cn)|ks_?c[-_]?5601|s(?:hift)?[-_]?jis|\bujis|\bgb(?:k|2312|18030)|\bbig5|8859[-_]\d|\blatin-?\d"
    rb"|\b(?:cp|ms|ibm|win(?:dows)?)-?(?:9[345]\d|125\d|8[5-7]\d|437|31j)|\bkoi8|\btis-?620|iso-2022|\bx-mac-"
)
# The name key of a file that is opened by a name of which no part is known.
ANY_NAME = "*"

_MAX_LITERAL_BYTES = 200
_MAX_CACHED_LITERALS = 1 << 14
_PATH_LITERALS = {
    quote: compile_lazily(rb"""%s([^\s"'`<>()=,;]{1,%d}+)(?=%s)""" % (quote, _MAX_LITERAL_BYTES, quote))
    for quote in (b'"', b"'", b"`")
}
_COMPLETE_FILE_NAME = compile_lazily(r"[^./]\.\w+\Z")
_INTERPOLATION = compile_lazily(r"[$#]?\{[^}]*+\}?|\$\w*+|%\w|[*?]")
# These match reversed data, where they start with a literal.
_REVERSED_GLOBS = [
    compile_lazily(rb"%s(?=[\w.-]*+/)([\w./-]{1,%d}+)(?!\S)" % (wildcard, _MAX_LITERAL_BYTES))
    for wildcard in (rb"\*", rb"\$")
]
_COMPUTED_READ = SplitPattern(
    rb"(?<![\w$.>])(?:(?:include|require)(?:_once)?\b\s*+\(?|(?:readfile|file_get_contents|file|fopen|opendir|scandir)\s*+\("
    rb"|open\s*+\((?:\s*+(?:my\s++)?\$?\w++\s*+,)?)\s*+(?:[\"']<[\"']\s*+,\s*+|[\"']<?\s*+)?\$\w"
)
_SCRIPT_TAG = compile_lazily(rb"<(?i:script)")
_SCRIPT_DECODER = SplitPattern(
    rb"""textdecoder\s*+\(\s*+(?!\)|["'`]utf-?8)|overridemimetype\s*+\([^)]{0,80}?charset=(?!utf-?8)"""
    rb"""|readastext\s*+\([^(),]{1,80}+,\s*+(?!["'`]utf-?8)|readfile\w*+\s*+\([^;\n]{0,200}?["']binary"""
)
# A script may pass a label to any library.
_QUOTED_LABEL = compile_lazily(rb"""["'`](?:[\w/]{1,40}+; ?charset=)?(?:iso-)?(?:%s)[\w-]*+["'`]""" % LEGACY_LABEL)
_TRANSCODING_CALL = SplitPattern(rb"utf8_encode|jcode|mb_convert_|iconv\s*+\(")
_DECODING_CALL = SplitPattern(
    rb"decode|encoding(?<!pageencoding)(?<!responseencoding)|streamreader|from_to|charset\.forname|open\s*+\("
    rb"|\.charset(?<!response\.charset)"
)
_LABEL_ARGUMENT = compile_lazily(rb"[^\n;]{0,120}?(?:%s)" % LEGACY_LABEL)


def find_path_words(data: bytes) -> set[str]:
    """Find the lower-case literals in `data` that may be the stem or the directory of a computed path.

    `"skin/home.$suffix"` gives "skin" and "home". A literal that ends in a complete file name gives nothing.
    """
    literals = set[bytes]().union(
        *(pattern.findall(data) for quote, pattern in _PATH_LITERALS.items() if quote in data)
    )
    if b"*" in data or data.startswith(b"#!"):
        reversed_data = data[::-1]
        literals.update(glob[::-1] for pattern in _REVERSED_GLOBS for glob in pattern.findall(reversed_data))
    return set[str]().union(*map(_split_path_words, literals))


@lru_cache(_MAX_CACHED_LITERALS)
def _split_path_words(literal: bytes) -> tuple[str, ...]:
    text = literal.decode(errors="replace").lower().replace("\\", "/")
    if "://" in text or (_COMPLETE_FILE_NAME.search(text) and not _INTERPOLATION.search(text)):
        return ()
    components = _INTERPOLATION.sub("/", text).split("/")
    return tuple(filter(None, (name.strip(".") for name in components if not get_file_type_by_name(name))))


def has_computed_read(program: bytes) -> bool:
    """Check whether `program` opens a file whose name starts with a variable."""
    return _COMPUTED_READ.is_found(program)


def has_program_decoder(program: bytes) -> bool:
    """Check whether the server-side `program` may decode a file with an encoding that it names."""
    program = program.lower()
    call_spans = _DECODING_CALL.iter_spans(program)
    return _TRANSCODING_CALL.is_found(program) or any(_LABEL_ARGUMENT.match(program, end) for _, end in call_spans)


def has_script_decoder(token_index: TokenIndex, file_type: FileType) -> bool:
    """Check whether the file is a script, or has an inline one, that may decode a file with a legacy encoding."""
    data = token_index.data
    if file_type.name == "script":
        scripts: Iterable[bytes] = [data]
    elif file_type.syntax in ("html", "xhtml") and _SCRIPT_TAG.search(data):
        scripts = (data[script.start : script.end] for script in token_index.find_segments("text", "script"))
    else:
        return False
    return any(_SCRIPT_DECODER.is_found(script) or _QUOTED_LABEL.search(script) for script in map(bytes.lower, scripts))
