"""The advice at the end of `check`. It promises only the fixes that a dry run of `fix` makes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..limits import InputError
from ..plurals import format_count
from ..scanning import Result, Summary
from ..scanning.summary import count_fixable_findings
from ..workspace import AnalysisOptions
from ..workspace.config import ConfigResolver
from ..workspace.executor import JobMapper

_MIN_UNDECLARED_COUNT_FOR_HINT = 3
# A dry run takes twice as long as the check itself, which only a small site does not notice.
_MAX_PLANNED_DOCUMENTS = 50


class FixForecast:
    """Counts the findings that `fix` repairs if it gets the same paths and configuration."""

    def __init__(self) -> None:
        self._fixable_count = self._suspected_count = self._blocked_count = self._archived_count = 0
        self._file_count = 0
        self._is_plan_skipped = False
        # The files whose findings are fixed only if the migration plan allows it.
        self._fixable_by_name: Counter[str] = Counter()
        self._suspected_by_name: Counter[str] = Counter()
        self._command = "encodingmatrix fix"

    def add_result(self, result: Result) -> None:
        fixable_count, suspected_count = count_fixable_findings(result)
        self._file_count += int(not result.file)
        if result.file:
            self._archived_count += fixable_count
        elif fixable_count or suspected_count:
            self._fixable_by_name[result.name] += fixable_count
            self._suspected_by_name[result.name] += suspected_count

    def run_plan(
        self, paths: Sequence[str], resolve_config: ConfigResolver, map_jobs: JobMapper, *, include_code: bool
    ) -> None:
        """Plan the migration of `paths` without writing, if any of their findings is fixable."""
        if not self._fixable_by_name:
            return
        self._command += " --code" if include_code else ""
        if self._file_count > _MAX_PLANNED_DOCUMENTS:
            self._is_plan_skipped = True
            return
        status_by_name = _plan_statuses(paths, resolve_config, map_jobs, include_code)
        for name, fixable_count in self._fixable_by_name.items():
            status = status_by_name.get(name)
            if status == "converted":
                self._fixable_count += fixable_count
            elif status == "left":
                self._blocked_count += fixable_count
            if status in ("converted", "unchanged"):
                self._suspected_count += self._suspected_by_name[name]

    def iter_hints(self) -> Iterator[str]:
        if self._fixable_count:
            yield f"'{self._command}' can repair {format_count(self._fixable_count, 'finding')}."
        if self._suspected_count:
            yield f"'{self._command} --suspected' can repair {format_count(self._suspected_count, 'suspected defect')}."
        if self._blocked_count:
            findings = format_count(self._blocked_count, "finding")
            yield f"Files with {findings} cannot be converted safely yet. '{self._command} --diff' says why."
        if self._is_plan_skipped:
            yield f"'{self._command} --diff' shows which files can be fixed safely."
        if self._archived_count:
            findings = format_count(self._archived_count, "finding")
            yield f"Archives hold {findings}. Convert each one separately: encodingmatrix fix ARCHIVE -o OUTPUT"


def iter_option_hints(summary: Summary, *, has_header: bool) -> Iterator[str]:
    """Iterate over the options to suggest. `has_header` is whether the Content-Type header of every input is known."""
    if summary.skipped["server code"]:
        yield "--code checks server code too."
    undeclared_count = sum(count for (_, code), count in summary.findings.items() if code == "undeclared")
    if undeclared_count >= _MIN_UNDECLARED_COUNT_FOR_HINT and not has_header:
        yield (
            f"{undeclared_count:,} documents declare no encoding. If your server does, say so: "
            "--content-type 'text/html; charset=utf-8'"
        )


def _plan_statuses(
    paths: Sequence[str], resolve_config: ConfigResolver, map_jobs: JobMapper, include_code: bool
) -> dict[str, str]:
    """Plan the migration of `paths`, and return the status of each file by name."""
    from ..migrating.arguments import select_workspace_paths
    from ..migrating.request import MigrationRequest

    workspace_paths = select_workspace_paths(paths, resolve_config)
    # A URL, a pipe or a capture of one document needs no plan: `fix` writes its repair to stdout.
    status_by_name = dict.fromkeys(set(paths).difference(workspace_paths), "converted")
    request = MigrationRequest(None, False, AnalysisOptions(), resolve_config, include_code, map_jobs=map_jobs)
    # If `fix` would fail, it fixes nothing. That does not change the result of the check.
    with suppress(InputError, OSError):
        status_by_name |= {outcome.name: outcome.status for outcome in request.migrate_sources(workspace_paths)}
    return status_by_name
