"""Reusing the repairs of the dry run, so that most files are analyzed once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from ..fixes import Repair
from ..workspace.executor import JobMapper
from ..workspace.file_metadata import FileMetadata

_MAX_TOTAL_BYTES = 32 * 1024 * 1024
_BYTES_PER_CHANGE = 500


class RepairCache:
    """Takes the repairs out of the results of `map_jobs`, and keeps those that fit in a fixed amount of memory."""

    def __init__(self, map_jobs: JobMapper) -> None:
        self.repair_by_path: dict[str, Repair] = {}
        self._map_jobs = map_jobs
        self._total_bytes = 0

    def map_jobs(self, function: Callable[[Any], Any], jobs: Iterable[Any], /) -> Iterator[Any]:
        """Map the dependency graph's `function` over `jobs`, as a JobMapper."""
        paths: list[str] = []

        def record_paths() -> Iterator[Any]:
            for job in jobs:
                paths.append(job[0].name)
                yield job

        for index, result in enumerate(self._map_jobs(function, record_paths())):
            # A file that is analyzed again has other options, so its earlier repair is obsolete.
            if obsolete_repair := self.repair_by_path.pop(paths[index], None):
                self._total_bytes -= _estimate_size(obsolete_repair)
            if not (isinstance(result, FileMetadata) and (repair := result.extra.repair)):
                yield result
                continue
            if self._total_bytes + _estimate_size(repair) <= _MAX_TOTAL_BYTES:
                self.repair_by_path[paths[index]] = repair
                self._total_bytes += _estimate_size(repair)
            yield replace(result, extra=result.extra._replace(repair=None))


def _estimate_size(repair: Repair) -> int:
    return len(repair.data) + _BYTES_PER_CHANGE * len(repair.changes)
