"""The structure of JSON and CSV: everything except the text of the values, which is all that a fix may change.

Both are parsed as a stream of tokens. That needs no recursion and little memory, and covers JSON Lines.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

from ..decoding import BOM
from ..lazy import compile_lazily
from .registry import FileType

_CSV_DELIMITERS = b",;\t|"
_MAX_HEADER_BYTES = 1 << 16
_CSV_HEADER = compile_lazily(rb'[\r\n]*+(?:"[^"]*+"|[^\r\n])*+')
_CSV_QUOTED_FIELD = compile_lazily(rb'"[^"]*+"')
# A string, with the colon that makes it a key; or a run of other ASCII characters.
_JSON_TOKEN = compile_lazily(rb'(?s)(?P<string>"(?:[^"\\]++|\\.)*+"?)(?P<colon>\s*+:)?|[^"\x80-\xff]++')
_VALID_JSON_STRING = compile_lazily(rb'"(?:[^"\\\0-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')


def has_same_structure(before: bytes, after: bytes, file_type: FileType) -> bool:
    """Check whether the UTF-8 texts `before` and `after` have the same JSON keys and nesting, or CSV rows and fields.

    Return True if `file_type` is neither JSON nor CSV.
    """
    before, after = before.removeprefix(BOM), after.removeprefix(BOM)
    if file_type.name == "json":
        pairs = zip_longest(_JSON_TOKEN.finditer(before), _JSON_TOKEN.finditer(after))
        return all(old and new and _is_same_json_token(old, new) for old, new in pairs)
    if file_type.name == "csv":
        return all(
            old == new
            for delimiter in find_csv_delimiters(before)
            for old, new in zip_longest(_iter_csv_fields(before, delimiter), _iter_csv_fields(after, delimiter))
        )
    return True


def find_csv_delimiters(data: bytes) -> bytes:
    """Find each character that may delimit the fields of `data`: those in its first row, or else the comma."""
    header = _CSV_HEADER.match(data, 0, _MAX_HEADER_BYTES)
    unquoted_text = _CSV_QUOTED_FIELD.sub(b"", header[0] if header else b"")
    return bytes(filter(unquoted_text.__contains__, _CSV_DELIMITERS)) or b","


def iter_json_keys(data: bytes) -> Iterator[tuple[int, int]]:
    """Iterate over the start and end offset of each object key in `data`, including its quotes."""
    return (token.span("string") for token in _JSON_TOKEN.finditer(data) if token["colon"])


def is_valid_json_string(data: bytes) -> bool:
    """Check whether `data`, including its quotes, is one JSON string."""
    return bool(_VALID_JSON_STRING.fullmatch(data))


def _is_same_json_token(old: re.Match[bytes], new: re.Match[bytes]) -> bool:
    if old[0] == new[0]:
        return True
    are_values = all(token["string"] and not token["colon"] for token in (old, new))
    return are_values and (is_valid_json_string(new[0]) or not is_valid_json_string(old[0]))


def _iter_csv_fields(data: bytes, delimiter: int) -> Iterator[tuple[bytes, bytes]]:
    """Iterate over the closing quote and the terminator of each field. As in `csv`, only a leading quote is syntax."""
    field = rb'(?:"(?:[^"]++|"")*+("?))?[^\x%02x\r\n]*+(.|\Z)' % delimiter
    return ((match[1], match[2]) for match in re.finditer(field, data, re.DOTALL))
