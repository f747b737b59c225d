"""`encodingmatrix ungarble`: fix mojibake in an argument or in the lines of standard input."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache

from ..guessing import validate_language
from ..limits import MAX_DOCUMENT_BYTES, InputError, check_document_size
from ..mojibake.lines import FixedLine, fix_line, has_pipe_delimiter
from ..mojibake.results import Ungarbled
from ..mojibake.strings import ungarble
from .arguments import CommandParser
from .terminal import Terminal

_MAX_CACHED_LINES = 1024
_MAX_EXCERPT_LENGTH = 200
_EPILOG = """examples:
  encodingmatrix ungarble 'MÃ¼ller'
  encodingmatrix ungarble < names.txt > fixed.txt

The text goes to standard output, and the explanation to standard error. To convert a file, use `fix`."""


def build_parser() -> CommandParser:
    parser = CommandParser("encodingmatrix ungarble", "Fix mojibake such as “cafÃ©”, and explain its cause.", _EPILOG)
    parser.add_argument("text", nargs="*", metavar="TEXT", help="without it, each line of standard input")
    parser.add_argument("--language", metavar="TAG", help="the text's language, such as pl, as a hint")
    certainty = parser.add_mutually_exclusive_group()
    certainty.add_argument("--suspected", action="store_true", help="as a filter, also apply the likely fixes")
    certainty.add_argument(
        "--only-sure", action="store_true", help="apply only sure fixes, as a filter does by default"
    )
    parser.add_argument("--json", action="store_true", help="print an object for each line, with the steps")
    return parser


def run_command(options: argparse.Namespace) -> int:
    validate_language(options.language)
    is_filter = options.text in ([], ["-"])
    applies_suspected = options.suspected or not (is_filter or options.only_sure)
    stderr_terminal = Terminal(sys.stderr)
    reported_steps: set[tuple[str, ...]] = set()
    if is_filter:
        lines: Iterable[tuple[FixedLine, str]] = _iter_fixed_lines(options.language)
    else:
        result = ungarble(text := " ".join(options.text), options.language)
        lines = [(FixedLine(result, result.text if result.sure else text), "\n")]
    for line_number, ((result, sure_text), line_ending) in enumerate(lines, 1):
        if options.json:
            print(json.dumps(asdict(result)), flush=True)
            continue
        _write_line(result.text if applies_suspected else sure_text, line_ending)
        # A filter explains a line only if its steps are new or its fix is uncertain.
        if not is_filter or (result.steps and (result.steps not in reported_steps or not result.sure)):
            reported_steps.add(result.steps)
            prefix = f"line {line_number}: " if is_filter else ""
            for explanation in _iter_explanations(result, is_applied=applies_suspected or sure_text == result.text):
                stderr_terminal.print_line((prefix + explanation, "dim"))
    return 0


def _iter_fixed_lines(language: str | None) -> Iterator[tuple[FixedLine, str]]:
    """Iterate over the fix and the line ending of each line of standard input."""
    fix_cached_line = lru_cache(maxsize=_MAX_CACHED_LINES)(fix_line)
    is_pipe_delimited = False
    for text, line_ending in _iter_stdin_lines():
        is_pipe_delimited = is_pipe_delimited or has_pipe_delimiter(text)
        yield fix_cached_line(text, language, is_pipe_delimited), line_ending


def _iter_stdin_lines() -> Iterator[tuple[str, str]]:
    """Iterate over the text and the line ending of each line of standard input, which must be UTF-8."""
    raw_lines = iter(lambda: sys.stdin.buffer.readline(MAX_DOCUMENT_BYTES + 1), b"")
    for line_number, raw_line in enumerate(raw_lines, 1):
        check_document_size(len(raw_line))
        try:
            line = raw_line.decode()
        except UnicodeDecodeError:
            raise InputError(f"Line {line_number} is not UTF-8. `encodingmatrix fix` converts a file.") from None
        text = line.rstrip("\r\n")
        yield text, line[len(text) :]


def _write_line(text: str, line_ending: str) -> None:
    if sys.stdout.isatty():
        Terminal(sys.stdout).print_line(text)
    else:
        sys.stdout.buffer.write((text + line_ending).encode(errors="surrogateescape"))
    sys.stdout.flush()


def _iter_explanations(result: Ungarbled, is_applied: bool) -> Iterator[str]:
    yield from (f"{step}." for step in result.steps)
    if result.lost:
        yield "Some characters are lost for good. Only the original can bring them back."
    elif not result.steps:
        yield "This does not look garbled."
    if not result.sure:
        if is_applied:
            yield "It is a close call, so check the text."
        else:
            yield f"It is a close call, so it is skipped. With --suspected: {result.text[:_MAX_EXCERPT_LENGTH]}"
        yield from (f"Or: {alternative.text} ({'; '.join(alternative.steps)})" for alternative in result.alternatives)
