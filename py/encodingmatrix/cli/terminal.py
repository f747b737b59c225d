"""Terminal output with escaped control characters, optional colour and aligned columns."""

import codecs
import io
import os
import sys
import unicodedata
from collections.abc import Iterable
from typing import TextIO

_SGR_CODE_BY_STYLE = {
    "name": "34",
    "bold": "1",
    "dim": "2",
    "error": "1;31",
    "warning": "1;33",
    "note": "36",
    "added": "32",
    "removed": "31",
}
_NAMED_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Controls, format characters such as bidirectional overrides, line and paragraph separators, and the surrogates that
# stand for undecodable bytes in a file name.
_UNSAFE_CATEGORIES = frozenset({"Cc", "Cf", "Zl", "Zp", "Cs"})


def configure_streams() -> None:
    """Replace closed standard streams with the null device, and make output escape unencodable characters."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def escape_controls(text: str) -> str:
    """Return `text` as one line, with a backslash escape for each character that a terminal would interpret."""
    return text if text.isprintable() else "".join(map(_escape_character, text))


def replace_controls(text: str) -> str:
    """Return `text` with a one-cell symbol for each character that `escape_controls` escapes, to keep alignment."""
    return "".join(map(_get_control_symbol, text))


def _get_control_symbol(char: str) -> str:
    if char < " ":
        return chr(ord("␀") + ord(char))
    return "▯" if unicodedata.category(char) in _UNSAFE_CATEGORIES else char


def _escape_character(char: str) -> str:
    if unicodedata.category(char) not in _UNSAFE_CATEGORIES:
        return char
    if "\udc80" <= char <= "\udcff":
        return f"\\x{ord(char) & 0xFF:02x}"
    return _NAMED_ESCAPES.get(char) or ascii(char)[1:-1]


def measure_width(text: str) -> int:
    """Compute the width of `text` in terminal cells."""
    if text.isascii():
        return len(text)
    spacing_chars = (char for char in text if unicodedata.category(char) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing_chars)


class Terminal:
    """Writes human-readable output to `stream`. All such output goes through this class, which escapes it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._use_colour = _is_colour_enabled(stream)

    def escape_text(self, text: str) -> str:
        """Return `text` exactly as the stream will display it, so that its width can be measured."""
        encoding = self._stream.encoding or "utf-8"
        return escape_controls(text).encode(encoding, "backslashreplace").decode(encoding)

    def pad_text(self, text: str, width: int) -> str:
        """Return `text` escaped and padded on the right to `width` cells."""
        escaped_text = self.escape_text(text)
        return escaped_text + " " * (width - measure_width(escaped_text))

    def print_line(self, *parts: str | tuple[str, str]) -> None:
        """Print `parts`, each a string or a (text, style) pair, as one line."""
        line = "".join(map(self._format_part, parts))
        # A CI runner executes a line that starts with "::", or that has "##[" or "##vso[", as a command.
        if line.lstrip().startswith("::"):
            line = line.replace(":", "\\x3a", 1)
        self._stream.write(line.replace("##[", "##\\[").replace("##vso[", "##vso\\[") + "\n")

    def print_chunks(self, chunks: Iterable[bytes]) -> None:
        """Print the UTF-8 text in `chunks` as lines, with tabs expanded."""
        text = "\n"
        for text in codecs.iterdecode(chunks, "utf-8", "replace"):
            lines = (escape_controls(line.removesuffix("\r").expandtabs()) for line in text.split("\n"))
            self._stream.write("\n".join(lines))
        if not text.endswith("\n"):
            self._stream.write("\n")

    def print_table(self, rows: list[list[str]], *, left_column_count: int = 1, has_heading: bool = False) -> None:
        """Print `rows` with the first `left_column_count` columns left-aligned and the others right-aligned."""
        escaped_rows = [[self.escape_text(cell) for cell in row] for row in rows]
        widths = [max(map(measure_width, column)) for column in zip(*escaped_rows, strict=True)]
        for row_index, row in enumerate(escaped_rows):
            cells = []
            for column_index, (cell, width) in enumerate(zip(row, widths, strict=True)):
                padding = " " * (width - measure_width(cell))
                cells.append(cell + padding if column_index < left_column_count else padding + cell)
            line = f"  {'  '.join(cells)}".rstrip()
            self.print_line((line, "dim") if has_heading and row_index == 0 else line)

    def _format_part(self, part: str | tuple[str, str]) -> str:
        if isinstance(part, str):
            return escape_controls(part)
        text, style = part
        text = escape_controls(text)
        return f"\x1b[{_SGR_CODE_BY_STYLE[style]}m{text}\x1b[0m" if self._use_colour and text else text


def _is_colour_enabled(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    # The legacy Windows console does not interpret escape sequences.
    return stream.isatty() and (os.name != "nt" or "WT_SESSION" in os.environ or "TERM" in os.environ)


def print_error(message: str) -> None:
    """Print `message` to stderr, prefixed with the program's name."""
    Terminal(sys.stderr).print_line(("encodingmatrix: ", "error"), message)
