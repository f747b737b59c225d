"""Find and decode percent escapes in pasted text: `%D0%9F`, the doubly encoded `%25D0%259F`, and `%u041F`."""

import re
from urllib.parse import unquote_to_bytes

from ..lazy import compile_lazily

_HEX_DIGIT = "[0-9a-fA-F]"
_HIGH_BYTE = f"[89a-fA-F]{_HEX_DIGIT}"
_REPEATED_ESCAPE = compile_lazily(rf"%(?:25)++(?={_HEX_DIGIT}{{2}}|u{_HEX_DIGIT}{{4}})")
_REPEATED_HIGH_ESCAPE = compile_lazily(rf"%(?:25){{1,8}}+(?:{_HIGH_BYTE}|u{_HEX_DIGIT}{{4}})")
# JavaScript's escape() writes UTF-16 code units in this form.
_CODE_UNIT_RUN = compile_lazily(rf"(?:%u{_HEX_DIGIT}{{4}})++")
_HIGH_ESCAPE = compile_lazily(rf"%{_HIGH_BYTE}")
# A percentage before a word ("50%de"), an environment variable or SQL pattern ("%DATE%"), and a printf format ("%80s").
_NON_ESCAPE = compile_lazily(
    rf"(?<![^\s(+-])[\d.,]++%(?=[A-Za-z]{{2}})(?!{_HEX_DIGIT}{{2}}%)"
    rf"|%[A-Za-z_]{{2,}}+%(?!{_HEX_DIGIT}{{2}})|(?<![^\s\"'])%\d++[dsx]\b"
)


def has_non_ascii_escapes(text: str) -> bool:
    """Check whether `text` has a percent escape that stands for a non-ASCII byte or a UTF-16 code unit."""
    if "%" not in text:
        return False
    return bool(
        _CODE_UNIT_RUN.search(text)
        or _REPEATED_HIGH_ESCAPE.search(text)
        or _HIGH_ESCAPE.search(_NON_ESCAPE.sub(" ", text))
    )


def collapse_repeated_escapes(text: str) -> str:
    """Return `text` with `%25D0` as `%D0`, if it was encoded repeatedly. Otherwise `%25` is a literal percent sign."""
    return _REPEATED_ESCAPE.sub("%", text) if _REPEATED_HIGH_ESCAPE.search(text) else text


def decode_code_unit_escapes(text: str) -> str:
    """Return `text` with each `%uXXXX` decoded. An unpaired surrogate becomes U+FFFD."""

    def decode_run(run: re.Match[str]) -> str:
        return bytes.fromhex(run[0].replace("%u", "")).decode("utf-16-be", "replace")

    return _CODE_UNIT_RUN.sub(decode_run, text)


def parse_percent_escapes(text: str) -> bytes:
    """Extract the bytes that `text` stands for. Unescaped characters and `%uXXXX` are encoded as UTF-8."""
    return unquote_to_bytes(decode_code_unit_escapes(collapse_repeated_escapes(text)).encode(errors="replace"))
