"""The view models of a repair: its changes, its warnings and the remaining manual tasks."""

from collections.abc import Callable
from typing import TypedDict

from ..analysis import Analysis
from ..fixes import Repair
from ..fixes.tasks import CHECK_SERVER_HEADER_MESSAGE, format_task, iter_conversion_tasks
from ..plurals import format_count
from ..span import Span
from .styled_text import StyledText, build_styled_text, escape_control_characters, format_message

_MAX_CHANGES = 40
_MAX_TASKS = 200
_MAX_LINE_LENGTH = 200
# Up to this size, a repair is fast enough to compute as part of every report.
MAX_EAGER_REPAIR_BYTES = 200_000


class ChangeView(TypedDict):
    message: str
    span: Span | None
    before: StyledText
    after: StyledText


class ChangesView(TypedDict):
    summary: str
    changes: list[ChangeView]
    omittedCount: int
    repairedText: str | None
    """The complete repaired text, for pasted text only."""


def format_warnings(repair: Repair) -> str:
    return " ".join(doubt.message for doubt in repair.doubts)


def list_manual_tasks(analysis: Analysis, get_repair: Callable[[], Repair], *, omits_header: bool) -> list[str]:
    """List the messages for what the user must do after the repair.

    Tasks for individual lines of source code require the repair, so they are included only for small files.
    `omits_header` drops the task to change a known header, for a caller that displays that advice itself.
    """
    includes_line_tasks = analysis.file_type.role == "code" and len(analysis.raw.data) <= MAX_EAGER_REPAIR_BYTES
    tasks = get_repair().tasks if includes_line_tasks else iter_conversion_tasks(analysis)
    messages = [
        format_message(format_task(task)) for task in tasks if not (omits_header and task.code == "header-must-change")
    ]
    if len(messages) > _MAX_TASKS:
        messages[_MAX_TASKS:] = [f"And {len(messages) - _MAX_TASKS:,} more, which “encodingmatrix fix” lists."]
    # The server may send a legacy charset, which would override the repaired page's declaration.
    if analysis.is_page and not (analysis.has_header or analysis.is_utf_8 or analysis.is_ascii):
        messages.insert(0, CHECK_SERVER_HEADER_MESSAGE)
    return messages


def build_changes_view(repair: Repair, lang: str, *, include_text: bool) -> ChangesView:
    total_count = len(repair.changes) + repair.changes_left_out
    listed_changes = repair.changes[:_MAX_CHANGES]
    summary = (
        f"The repair makes {format_count(total_count, 'change')}." if total_count else "There is nothing to change."
    )
    return {
        "summary": f"{summary} {format_warnings(repair)}".strip(),
        "changes": [
            {
                "message": escape_control_characters(change.message),
                "span": change.span,
                "before": build_styled_text(change.before[:_MAX_LINE_LENGTH]),
                "after": build_styled_text(change.after[:_MAX_LINE_LENGTH], lang),
            }
            for change in listed_changes
        ],
        "omittedCount": total_count - len(listed_changes),
        "repairedText": repair.data.decode() if include_text else None,
    }
