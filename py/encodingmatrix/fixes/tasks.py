"""Tasks: the follow-up work that a repair cannot do inside the file."""

from collections.abc import Iterator
from itertools import islice

from ..analysis import Analysis
from ..decoding import BOM, Encoding
from ..rules import conversion
from ..rules.snippets import get_media_type
from .code_hazards import iter_lines_to_check
from .results import Change

_MAX_LINES_TO_CHECK = 1000
CHECK_SERVER_HEADER_MESSAGE = (
    "If the server sends a charset in its Content-Type header, make that utf-8: it overrides the files."
)


def format_task(task: Change) -> str:
    """Build the message of `task`, followed by its line of code if it has one."""
    return (
        f"{task.message} {task.before}"
        if task.code in ("line-to-check", "line-counts-bytes") and task.before
        else task.message
    )


def iter_conversion_tasks(analysis: Analysis, *, has_bom: bool = False) -> Iterator[Change]:
    """Iterate over the tasks that transcoding the file would cause. `has_bom`: the output would start with a BOM."""
    yield from _iter_header_tasks(analysis, has_bom)
    for rule in conversion.check_forms_change, conversion.check_linked_files_change:
        for violation in rule.check(analysis):
            yield Change(rule.code, f"{violation.message} {violation.fix}", violation.span)
    is_self_declared = has_bom or analysis.verdict.source in ("meta", "xml", "directive")
    needs_transcoding = not (analysis.is_utf_8 or analysis.is_ascii)
    if analysis.file_type.role in ("part", "linked", "code") and needs_transcoding and not is_self_declared:
        message = f"Nothing in this {analysis.file_type.title} says UTF-8, so whatever loads or runs it must."
        yield Change("reader-must-change", message)


def is_header_unknown(analysis: Analysis) -> bool:
    """Check whether a Content-Type header that the analysis did not see may still name the old encoding."""
    is_served = analysis.file_type.role != "data" or analysis.file_type.syntax == "xml"
    return is_served and analysis.header_step is None and analysis.verdict.encoding is not Encoding.UTF_8


def _iter_header_tasks(analysis: Analysis, has_bom: bool) -> Iterator[Change]:
    if (header := analysis.header_step) and header.encoding is not Encoding.UTF_8 and not has_bom:
        yield Change(
            "header-must-change",
            f"The server's header says {header.label}, which overrides the file. Change it when you upload this one.",
            before=analysis.context.content_type or header.label or "",
            after=f"{get_media_type(analysis)}; charset=utf-8",
        )


def iter_repair_tasks(analysis: Analysis, repaired: bytes) -> Iterator[Change]:
    """Iterate over the tasks that remain after the document is replaced by `repaired`."""
    has_bom = repaired.startswith(BOM)
    if repaired == analysis.raw.data:
        yield from _iter_header_tasks(analysis, has_bom)
        return
    yield from iter_conversion_tasks(analysis, has_bom=has_bom)
    if analysis.is_utf_8 and analysis.verdict.encoding is Encoding.UTF_8 and not analysis.defects.mojibake:
        return
    lines = iter_lines_to_check(analysis)
    yield from islice(lines, _MAX_LINES_TO_CHECK)
    if next(lines, None):
        yield Change("line-to-check", f"There are more such lines than these {_MAX_LINES_TO_CHECK:,}.")
