"""The findings for file content and file names that are not UTF-8."""

import codecs
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from ..analysis import Analysis
from ..decoding.codec import UTF_8
from ..rules import Finding
from ..sources import Document
from ..span import Span
from ..workspace.config import Config
from ..workspace.rule_selection import RuleSelection
from ..workspace.site_rules import FILE_NAME_RULE, UTF_8_REQUIRED_RULE
from .inputs import SkippedInput

_READ_BYTES = 1 << 18


@dataclass(frozen=True, slots=True)
class Utf8Error:
    """The first invalid sequence of a file. `line` counts LF bytes."""

    span: Span
    line: int


@dataclass(frozen=True, slots=True)
class FileSample(Document):
    """A sample in place of a file over the document limit, with the first UTF-8 error of the whole file."""

    first_error: Utf8Error | None = None


def read_file_sample(file: IO[bytes], name: str) -> FileSample:
    """Read the seekable `file` in bounded memory."""
    from ..detection.stream_sampling import StreamSampler

    def iter_chunks() -> Iterator[bytes]:
        file.seek(0)
        return iter(partial(file.read, _READ_BYTES), b"")

    sampler = StreamSampler(lambda sample: Analysis(Document(name, sample)).detection.codec)
    sample = sampler.consume_chunks(iter_chunks())
    return FileSample(name, sample, first_error=None if sampler.is_known_valid(UTF_8) else _find_error(iter_chunks()))


def check_content(analysis: Analysis, config: Config) -> tuple[Finding, ...]:
    """Check that the analyzed document needs no transcoding, if `config` requires UTF-8. `select` has no effect."""
    document = analysis.document
    if not config.require_utf_8 or (analysis.transcoded.is_original and not getattr(document, "first_error", None)):
        return ()
    if UTF_8_REQUIRED_RULE not in RuleSelection(ignore=config.rule_selection.ignore).get_rules(analysis):
        return ()
    span = line = column = None
    # UTF-16 and ISO-2022-JP can be valid UTF-8, and their lines do not end as its lines do.
    if analysis.detection.codec.is_ascii_compatible:
        if isinstance(document, FileSample):
            span, line = (
                (document.first_error.span, document.first_error.line) if document.first_error else (None, None)
            )
        elif error := _find_error(iter([document.data])):
            span = error.span
            line, column = analysis.transcoded.get_line_and_column(span.start)
    if analysis.is_utf_8 or analysis.detection.mixed_encoding:
        message = "Part of the file is not UTF-8."
    elif analysis.detection.is_confident:
        message = f"The file is in {analysis.actual_encoding}, not UTF-8."
    else:
        message = "The file is not UTF-8."
    return (
        Finding(
            UTF_8_REQUIRED_RULE.code,
            "error",
            message,
            _strip_markdown(UTF_8_REQUIRED_RULE.fix_help),
            span,
            line,
            column,
        ),
    )


def check_file_name(path: str, config: Config) -> Finding | None:
    """Check that the bytes of `path` on disk are UTF-8."""
    return None if path.isascii() or not _find_error(iter([os.fsencode(path)])) else _build_name_finding(config)


def check_entry_name(entry: Document | SkippedInput, config: Config) -> Finding | None:
    """Check that the stored name of a zip's `entry` is UTF-8, if `config` requires that."""
    return _build_name_finding(config) if config.require_utf_8 and entry.has_legacy_name else None


def _build_name_finding(config: Config) -> Finding | None:
    selection = config.rule_selection
    is_selected = config.require_utf_8 or selection.select is None or FILE_NAME_RULE.code in selection.select
    if not is_selected or FILE_NAME_RULE.code in selection.ignore:
        return None
    severity = FILE_NAME_RULE.severity if config.require_utf_8 else "warning"
    message = "The path is not UTF-8, so a link that spells it in letters does not reach it."
    return Finding(FILE_NAME_RULE.code, severity, message, _strip_markdown(FILE_NAME_RULE.fix_help))


def _strip_markdown(text: str) -> str:
    return text.replace("`", "'")


def _find_error(chunks: Iterator[bytes]) -> Utf8Error | None:
    decoder, offset, line = codecs.getincrementaldecoder("utf-8")(), 0, 1
    try:
        for chunk in chunks:
            for start in range(0, len(chunk), _READ_BYTES):
                block = chunk[start : start + _READ_BYTES]
                offset += len(block)
                decoder.decode(block)
                line += block.count(b"\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        # The error's object also has the bytes that the decoder held back, and always ends at `offset`.
        start = offset - len(error.object)
        return Utf8Error(Span(start + error.start, start + error.end), line + error.object.count(b"\n", 0, error.start))
    return None
