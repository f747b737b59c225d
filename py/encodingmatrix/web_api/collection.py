"""The RPC methods for a collection of files: its migration plan and the resulting zip.

Python cannot be interrupted, so both are computed incrementally, one time slice per request.
"""

import posixpath
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, TypedDict, cast

from ..analysis import Analysis
from ..limits import InputError
from ..migrating import Summary
from ..migrating.targets import MigrationTarget
from ..migrating.zip_target import ZipTarget
from ..plurals import format_count
from ..sniffing import Context
from ..workspace import AnalysisOptions, FileOverride
from .browsers import DetectorLoader
from .collection_parts import PartEntry, find_root_directory, split_into_parts
from .host import DownloadInfo, DownloadStream, Host, list_file_names
from .styled_text import escape_control_characters
from .table import (
    PREDICTED_NOTE,
    DiagnosisCache,
    PlanSummaryView,
    TableRow,
    build_plan_summary_view,
    build_table_row,
    format_file_names,
)

_TIME_SLICE_SECONDS = 0.15
# The fraction of the progress bar for planning, which reads each file once. Building its row reads it twice.
_PLANNING_FRACTION = 1 / 3


class RowOverride(TypedDict):
    index: int
    encoding: str
    suspected: bool


class PlanOptions(TypedDict):
    code: bool
    suspected: bool
    overrides: list[RowOverride]


class Progress(TypedDict):
    isFinished: bool
    fraction: float | None
    """None inside a capture, whose document count is unknown."""


class PlanProgress(Progress):
    rows: list[TableRow]
    """The rows built since the previous response. Each replaces any earlier row with the same index."""
    summary: PlanSummaryView
    awaitsDetectors: bool
    """Whether to call `load_detectors` before the next `advance_plan`."""


class ZipProgress(Progress, DownloadInfo):
    size: int
    """The zip is the last `size` bytes of the output. Any earlier bytes are from an aborted attempt."""


class CollectionSession:
    """The state of the open collection."""

    RPC_METHODS = ("start_plan", "advance_plan", "advance_zip", "load_detectors")

    def __init__(self, host: Host, locale: str) -> None:
        self._host = host
        self._parts = split_into_parts(host)
        self._context = Context(locale=locale)
        self._plan_job = self._zip_job = _EMPTY_JOB
        self._diagnosis_cache: DiagnosisCache = {}
        self._detector_loader = DetectorLoader(host)
        self._has_requested_detectors = self._awaits_detectors = False
        self._analysis_loaders: dict[int, Callable[[], Analysis]] = {}
        file_names = list_file_names(host)
        self._input_name = file_names[0] if len(file_names) == 1 else find_root_directory(file_names)
        self.name = escape_control_characters(self._input_name or format_count(len(file_names), "file"))

    def close(self) -> None:
        """Finalize the jobs now. An unfinished zip writes its trailer, which must not end up in a later download."""
        self._plan_job = self._zip_job = _EMPTY_JOB
        self._analysis_loaders.clear()

    def load_analysis(self, index: int) -> Analysis:
        """Load the analysis of the document in row `index`."""
        if index not in self._analysis_loaders:
            raise InputError(f"Row {index} is no longer in the table. Open the files again.")
        return self._analysis_loaders[index]()

    def start_plan(self, options: PlanOptions) -> None:
        """Replace the current plan with a new one for `options`, which `advance_plan` then computes."""
        self._pending_rows: list[TableRow] = []
        self._plan_job = _IncrementalJob(partial(self._build_rows, options))

    def advance_plan(self) -> PlanProgress:
        """Compute the plan for one time slice."""
        self._awaits_detectors = False
        progress = self._plan_job.run_slice(should_pause=lambda: self._awaits_detectors)
        rows, self._pending_rows = self._pending_rows, []
        summary = build_plan_summary_view(self._plan_summary, self._failed_names)
        return {**progress, "rows": rows, "summary": summary, "awaitsDetectors": self._awaits_detectors}

    def load_detectors(self) -> None:
        self._detector_loader.load_detectors()

    def advance_zip(self, restart: bool) -> ZipProgress:
        """Write the zip of the finished plan for one time slice, from the beginning if `restart` is true."""
        if restart:
            self._zip_job = _IncrementalJob(self._write_zip)
        progress = self._zip_job.run_slice()
        stem, suffix = posixpath.splitext(self._input_name)
        name = f"{stem or 'files'}.utf-8{'.epub' if suffix.lower() == '.epub' else '.zip'}"
        if progress["isFinished"] and not self._written_count:
            raise InputError("No file could be read, so there is no zip to save.")
        note = f"Saved as {name}."
        if self._unwritten_names:
            note += f" It lacks {format_file_names(self._unwritten_names)}, which could not be read."
        return {**progress, "name": name, "note": escape_control_characters(note), "size": self._zip_stream.size}

    def _build_rows(self, options: PlanOptions) -> Iterator[float | None]:
        """Plan each part and queue its rows, yielding the overall progress."""
        self._plan_summary = Summary()
        self._failed_names: list[str] = []
        analysis_options = AnalysisOptions(self._context, suspected=options["suspected"])
        row_index = 0
        for part_index, part in enumerate(self._parts):
            first_row_index = row_index
            overrides = {
                override["index"] - first_row_index: FileOverride(override["encoding"] or None, override["suspected"])
                for override in options["overrides"]
            }
            for fraction in part.build_plan(analysis_options, options["code"], overrides):
                yield self._compute_progress(part_index, fraction * _PLANNING_FRACTION)
            for entry in part.write_entries(MigrationTarget()):
                self._analysis_loaders[row_index] = entry.reload_analysis
                yield from self._queue_row(row_index, entry)
                if entry.outcome.status == "failed":
                    self._failed_names.append(entry.outcome.name)
                self._plan_summary.add(entry.outcome)
                row_index += 1
                fraction = (row_index - first_row_index) / (part.file_count or 1)
                yield self._compute_progress(part_index, _PLANNING_FRACTION + fraction * (1 - _PLANNING_FRACTION))

    def _queue_row(self, index: int, entry: PartEntry) -> Iterator[None]:
        """Build the row of `entry`. The first page that browsers must guess pauses the plan to load their detectors."""
        build_row = partial(build_table_row, index, entry.outcome, entry.get_analysis, self._diagnosis_cache)
        row = build_row(self._detector_loader.detectors)
        if row["browserNote"] == PREDICTED_NOTE and not (
            self._detector_loader.detectors or self._has_requested_detectors
        ):
            self._has_requested_detectors = self._awaits_detectors = True
            yield
            row = build_row(self._detector_loader.detectors)
        self._pending_rows.append(row)

    def _write_zip(self) -> Iterator[float | None]:
        """Write every part to the download, yielding the overall progress."""
        self._zip_stream = DownloadStream(self._host.write_output)
        self._written_count = 0
        self._unwritten_names: list[str] = []
        target = ZipTarget(cast(IO[bytes], self._zip_stream))
        try:
            for part_index, part in enumerate(self._parts):
                for completed_count, entry in enumerate(part.write_entries(target), 1):
                    if entry.outcome.status == "failed":
                        self._unwritten_names.append(entry.outcome.name)
                    elif entry.outcome.path:
                        self._written_count += 1
                    yield self._compute_progress(part_index, completed_count / (part.file_count or 1))
        finally:
            target.commit()

    def _compute_progress(self, part_index: int, part_fraction: float) -> float | None:
        return (part_index + part_fraction) / len(self._parts) if self._parts[part_index].file_count else None


class _IncrementalJob:
    """A generator of progress fractions that is run in time slices.

    An exception, such as LibraryNotLoaded, terminates the generator, so the next slice restarts the job.
    """

    def __init__(self, create_steps: Callable[[], Iterator[float | None]]) -> None:
        self._create_steps = create_steps
        self._steps: Iterator[float | None] | None = None

    def run_slice(self, should_pause: Callable[[], bool] = lambda: False) -> Progress:
        steps, self._steps = self._steps or self._create_steps(), None
        deadline = time.monotonic() + _TIME_SLICE_SECONDS
        for fraction in steps:
            if time.monotonic() > deadline or should_pause():
                self._steps = steps
                return {"isFinished": False, "fraction": fraction}
        return {"isFinished": True, "fraction": 1}


_EMPTY_JOB = _IncrementalJob(lambda: iter(()))
