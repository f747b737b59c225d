"""The outcome of migrating each file, and the summary of all outcomes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ..fixes import Change, Repair
from ..fixes.results import TASK_CODES
from ..fixes.tasks import CHECK_SERVER_HEADER_MESSAGE, format_task
from ..limits import InputError, describe_error
from ..plurals import format_count
from ..workspace.walker import EXCLUDED_REASON, GITIGNORED_REASON
from .conversion import BlockReason, OverrideOption
from .excerpts import SampleLine, compute_line_numbers, extract_sample
from .targets import OutputError

OutcomeStatus = Literal["converted", "unchanged", "left", "skipped", "failed"]

_LABEL_BY_STATUS: dict[OutcomeStatus, str] = {
    "converted": "converted",
    "unchanged": "already right",
    "left": "left alone",
    "skipped": "skipped",
    "failed": "failed",
}
_MAX_LISTED_NAMES = 20
# The file types for which a server's charset parameter is irrelevant.
_NON_WEB_FILE_TYPES = ("csv", "subtitles", "sql", "gettext")
_HEADER_NEUTRAL_CODES = ("declaration-removed", "link-updated", "file-renamed")
_PARTIAL_MIGRATION_NOTE = "Do so only for the converted files. Those that were left alone still need the old charset."
# The tasks that are reported once, with a list of files.
_GROUPED_TASK_MESSAGES = {
    "header-must-change": "Change the server's charset to utf-8, since its header overrides the file",
    "forms-change": "Make whatever receives these pages' forms expect UTF-8",
    "linked-files-change": "Check the scripts and styles that these load from elsewhere, which are now read as UTF-8",
    "reader-must-change": "Make whatever loads or runs these read them as UTF-8",
    "line-counts-bytes": "Check whether the calls that count bytes, such as strlen, were meant to count characters in",
    "compressed-copy-stale": "Compress the converted files again, since these copies still have the old content",
    "name-not-utf-8": "Rename these with --rename-files, since their names are not UTF-8",
}
# Unlike the other groups, this one is never abbreviated.
NOT_UTF_8_TASK = Change("skipped-not-utf-8", "It is skipped, and is not UTF-8.")


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result for one file. `name` is its input name, `path` its path in the output, `encoding` its old encoding.

    The status is "left" if the file needs converting but is blocked, and "skipped" if it is excluded or is not a text
    file of the site. Only a "failed" file is missing from the output. `tasks` are the remaining manual steps.
    `line_numbers` maps the start of a change's or task's span to its line. `sample` has the first converted lines that
    are not ASCII.
    """

    name: str
    path: str
    status: OutcomeStatus
    reason: str = ""
    kind: str | None = None
    encoding: str | None = None
    changes: tuple[Change, ...] = ()
    changes_left_out: int = 0
    tasks: tuple[Change, ...] = ()
    override_option: OverrideOption | None = None
    sample: tuple[SampleLine, ...] = ()
    line_numbers: Mapping[int, int] = field(default_factory=dict, compare=False, repr=False)

    def attach_excerpts(self, original: bytes, converted: bytes) -> "Outcome":
        """Return a copy with `line_numbers` in `original` and a `sample` of `converted`."""
        offsets = (change.span.start for change in (*self.changes, *self.tasks) if change.span)
        line_numbers = compute_line_numbers(original, self.encoding or "", offsets)
        return replace(self, line_numbers=line_numbers, sample=extract_sample(converted))

    def get_line_number(self, change: Change) -> int | None:
        """Get the line of the original at which `change`, one of `changes` or `tasks`, starts."""
        return self.line_numbers.get(change.span.start) if change.span else None

    def attach_changes(self, repair: Repair) -> "Outcome":
        """Return a copy with the changes and tasks of `repair`."""
        changes = tuple(change for change in repair.changes if change.code not in TASK_CODES)
        return replace(self, changes=changes, changes_left_out=repair.changes_left_out, tasks=repair.tasks)


def try_write(outcome: Outcome, write: Callable[[], None]) -> Outcome:
    """Call `write` and return `outcome`, or a "failed" outcome if it raises an error that concerns only this file."""
    try:
        write()
    except OutputError:
        raise
    except (OSError, InputError) as error:
        return replace(outcome, status="failed", reason=describe_error(error), changes=(), tasks=())
    return outcome


class Summary:
    """Totals that `add` accumulates. `names_by_block_reason` lists the files whose status is "left" or "failed"."""

    def __init__(self) -> None:
        self.counts: Counter[OutcomeStatus] = Counter()
        self.counts_by_skip_reason: Counter[str] = Counter()
        self.names_by_block_reason: defaultdict[BlockReason, list[str]] = defaultdict(list)
        self._names_by_task_code: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.skipped_legacy_names: list[str] = []
        self.renamed_count = 0
        self._misserved_count = 0
        self._ungrouped_tasks: list[str] = []
        self._has_converted_web_file = False

    def add(self, outcome: Outcome) -> None:
        """Add `outcome` to the totals."""
        self.counts[outcome.status] += 1
        if outcome.status == "skipped":
            self.counts_by_skip_reason[outcome.reason] += 1
        elif outcome.status in ("left", "failed"):
            self.names_by_block_reason[BlockReason(outcome.reason, outcome.override_option)].append(outcome.name)
        elif outcome.status == "unchanged":
            self._misserved_count += any(task.code == "header-must-change" for task in outcome.tasks)
        elif outcome.status == "converted" and outcome.kind not in _NON_WEB_FILE_TYPES:
            self._has_converted_web_file |= any(change.code not in _HEADER_NEUTRAL_CODES for change in outcome.changes)
        self.renamed_count += any(change.code == "file-renamed" for change in outcome.changes)
        for task in outcome.tasks:
            if task == NOT_UTF_8_TASK:
                self.skipped_legacy_names.append(outcome.name)
            elif task.code in _GROUPED_TASK_MESSAGES:
                self._names_by_task_code[task.code][outcome.name] = None
            else:
                self._ungrouped_tasks.append(f"{outcome.name}: {format_task(task)}")

    @property
    def headline(self) -> str:
        total = format_count(self.counts.total(), "file")
        counts = {label: self.counts[status] for status, label in _LABEL_BY_STATUS.items()}
        counts["already right"] -= self._misserved_count
        counts["in need of another header"] = self._misserved_count
        parts = [f"{count:,} {label}" for label, count in counts.items() if count]
        return f"{total}: {', '.join(parts)}." if parts else f"{total}."

    @property
    def tasks(self) -> list[str]:
        """The remaining manual steps, as sentences."""
        grouped_tasks = {
            code: f"{message}: {_format_names(list(self._names_by_task_code[code]))}."
            for code, message in _GROUPED_TASK_MESSAGES.items()
            if code in self._names_by_task_code
        }
        default_header_task = CHECK_SERVER_HEADER_MESSAGE if self._has_converted_web_file else None
        header_task = grouped_tasks.pop("header-must-change", default_header_task)
        has_excluded_files = any(self.counts_by_skip_reason[reason] for reason in (EXCLUDED_REASON, GITIGNORED_REASON))
        if header_task and (self.counts["left"] or has_excluded_files):
            header_task = f"{header_task} {_PARTIAL_MIGRATION_NOTE}"
        # The lines that will break come before those that merely count bytes.
        byte_count_task = grouped_tasks.pop("line-counts-bytes", None)
        return list(filter(None, [header_task, *grouped_tasks.values(), *self._ungrouped_tasks, byte_count_task]))


def _format_names(names: list[str]) -> str:
    text, omitted_count = ", ".join(names[:_MAX_LISTED_NAMES]), len(names) - _MAX_LISTED_NAMES
    return f"{text} and {omitted_count:,} more (--format jsonl lists all)" if omitted_count > 0 else text
