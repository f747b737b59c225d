"""`scan`, and the loop that distributes inputs to workers."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple, Unpack

from ..limits import describe_error
from ..sniffing import Context, ContextKeywords
from ..workspace.config import Config
from ..workspace.executor import JobRunner
from ..workspace.locations import AnyPath, iter_path_strings
from ..workspace.rule_selection import RuleSelection, parse_codes, parse_selected_codes
from .inputs import ScanInput, SkippedInput, iter_scan_inputs
from .jobs import ScanJob, get_job_size, iter_jobs, read_job_documents
from .results import Result, add_findings, check_document
from .utf_8_requirement import check_entry_name, check_file_name


class ScanTask(NamedTuple):
    """A job with the input that it came from, and the index of that input."""

    input_index: int
    job: ScanJob
    scan_input: ScanInput
    is_first_job: bool


class IndexedResult(NamedTuple):
    input_index: int
    result: Result | SkippedInput


def scan(
    paths: AnyPath | Iterable[AnyPath],
    executor: Executor | None = None,
    max_in_flight: int | None = None,
    *,
    select: Iterable[str] | None = None,
    ignore: Iterable[str] = (),
    exclude: Iterable[str] = (),
    **context: Unpack[ContextKeywords],
) -> Iterator[Result]:
    """Generate a Result for each document in the files, directories and archives `paths`, in order.

    A document that cannot be checked has a `problem`. No configuration file or .gitignore is read.

    Without `executor`, the work runs in the calling thread. With one, its workers open the files themselves, and at
    most `max_in_flight` tasks (by default four per local core) are submitted and not yet collected.
    """
    runner = JobRunner(executor, max_in_flight)
    explicit_context = Context(**context)
    selected_codes = None if select is None else parse_selected_codes(_to_iterable(select))
    config = Config(
        RuleSelection(selected_codes, parse_codes(_to_iterable(ignore))),
        context=explicit_context,
        default_context=explicit_context,
        exclude=tuple(("", pattern) for pattern in _to_iterable(exclude)),
    )
    entries = iter_scan_inputs(iter_path_strings(paths), lambda _: config, runner.map_documents)
    inputs = (entry for entry in entries if isinstance(entry, ScanInput))
    return (result for _, result in check_inputs(inputs, runner) if isinstance(result, Result))


def _to_iterable(values: Iterable[str]) -> Iterable[str]:
    return [values] if isinstance(values, str) else values


def check_inputs(
    inputs: Iterable[ScanInput], runner: JobRunner, fetch_timeout: float | None = None
) -> Iterator[IndexedResult]:
    """Check each document of `inputs` on `runner`. A URL is fetched only if `fetch_timeout`, in seconds, is given."""
    tasks = (
        ScanTask(index, job, scan_input, job_index == 0)
        for index, scan_input in enumerate(inputs)
        for job_index, job in enumerate(iter_jobs(scan_input, fetch_timeout))
    )
    return runner.run_jobs(_run_task, tasks, lambda task: get_job_size(task.job), _build_failure_result)


def _run_task(task: ScanTask) -> Iterator[IndexedResult]:
    scan_input = task.scan_input
    name_finding = check_file_name(scan_input.relative_path, scan_input.config) if task.is_first_job else None
    # A binary file or an archive has no result of its own to carry the finding.
    name_result = Result(scan_input.name, strict=scan_input.config.strict)
    for document in read_job_documents(task.job):
        result = document if isinstance(document, SkippedInput) else check_document(document, scan_input)
        if name_finding and result.name == scan_input.name:
            result = add_findings(result if isinstance(result, Result) else name_result, (name_finding,))
            name_finding = None
        elif entry_finding := check_entry_name(document, scan_input.config):
            entry_result = replace(name_result, name=result.name, file=scan_input.name)
            result = add_findings(result if isinstance(result, Result) else entry_result, (entry_finding,))
        yield IndexedResult(task.input_index, result)
    if name_finding:
        yield IndexedResult(task.input_index, add_findings(name_result, (name_finding,)))


def _build_failure_result(task: ScanTask, error: Exception) -> IndexedResult:
    return IndexedResult(task.input_index, Result(task.job.name, problem=describe_error(error)))
