"""Splits the user's files into parts that are migrated independently: workspaces and captures."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from ..analysis import Analysis
from ..fixes import Repair
from ..limits import InputError
from ..migrating import Migration, Outcome
from ..migrating.captures import migrate_documents
from ..migrating.targets import MigrationTarget
from ..sources import Document
from ..workspace import AnalysisOptions, FileOverride, Workspace, WorkspaceFile, load_zip
from ..workspace.captures import CaptureSite, is_capture
from ..workspace.output_paths import PathAllocator, sanitize_path
from .host import Host, detect_file_container, iter_host_file_chunks, list_file_names, open_file


class PartEntry(NamedTuple):
    outcome: Outcome
    get_analysis: Callable[[], Analysis]
    """Valid only until the iterator advances."""
    reload_analysis: Callable[[], Analysis]
    """Reads the file again, so storing it retains none of the file's data."""


class WorkspacePart:
    """Loose files, a directory or a zip: files that can reference each other."""

    def __init__(self, workspace: Workspace, *, is_explicit: bool = False) -> None:
        self._workspace = workspace
        self._is_explicit = is_explicit
        self._result_cache: dict[object, Any] = {}

    @property
    def file_count(self) -> int | None:
        return len(self._workspace.files)

    def build_plan(
        self, options: AnalysisOptions, include_code: bool, overrides: Mapping[int, FileOverride]
    ) -> Iterator[float]:
        """Plan the migration, yielding its progress. `overrides` is keyed by the file's index in this part."""
        overrides_by_path = {
            path: overrides[index] for index, path in enumerate(self._workspace.files) if index in overrides
        }
        self._migration = Migration(
            self._workspace,
            MigrationTarget(),
            options,
            include_code=include_code,
            overrides=overrides_by_path,
            is_explicit=self._is_explicit,
            map_jobs=self._map_with_cache,
        )
        return self._migration.build_plan()

    def write_entries(self, target: MigrationTarget) -> Iterator[PartEntry]:
        """Write each file of the plan to `target`, and yield its entry."""
        for path, outcome in zip(self._workspace.files, self._migration.write_files(target), strict=True):
            load_analysis = partial(self._migration.build_analysis, path)
            yield PartEntry(self._fail_if_unreadable(path, outcome), load_analysis, load_analysis)

    def _fail_if_unreadable(self, path: str, outcome: Outcome) -> Outcome:
        """Return `outcome`, as a failure if the file cannot even be copied. A dry run copies nothing."""
        if outcome.status == "left" and not outcome.kind:
            try:
                next(self._workspace.files[path].iter_chunks(), None)
            except InputError as error:
                return replace(outcome, status="failed", reason=str(error))
        return outcome

    def _map_with_cache(self, function: Callable[[Any], Any], jobs: Iterable[Any], /) -> Iterator[Any]:
        """Map `function` over `jobs` with memoization, so that a new plan analyzes only files with new options."""
        for document, *arguments in jobs:
            key = document.name, *arguments
            result = self._result_cache[key] if key in self._result_cache else function((document, *arguments))
            # A Repair contains the whole file, so caching it would use too much memory.
            if not isinstance(result, Repair):
                self._result_cache[key] = result
            yield result


class CapturePart:
    """A container other than an ordinary zip, such as a WARC, whose documents are streamed one at a time."""

    file_count = None

    def __init__(self, host: Host, file_index: int) -> None:
        self._site = CaptureSite(partial(open_file, host, file_index), host.get_file_name(file_index))
        self._is_resolved = False

    def build_plan(
        self, options: AnalysisOptions, include_code: bool, overrides: Mapping[int, FileOverride]
    ) -> Iterator[float]:
        """Store `options` and `overrides`, and resolve the capture's dependencies once. Its progress is unknown."""
        self._options, self._overrides = options, overrides
        if not self._is_resolved:
            yield from (0 for _ in self._site.resolve_dependencies(options))
            self._is_resolved = True

    def write_entries(self, target: MigrationTarget) -> Iterator[PartEntry]:
        """Write each document to `target`, and yield its entry. A response is named by its URL alone."""
        current_document = Document()

        def track_documents() -> Iterator[Document]:
            nonlocal current_document
            for current_document in self._site.iter_documents():  # noqa: UP028
                yield current_document

        outcomes = migrate_documents(track_documents(), target, self._options, self._overrides, site=self._site)
        for index, outcome in enumerate(outcomes):
            name = current_document.url if current_document.path and current_document.url else outcome.name
            get_analysis = partial(self._build_analysis, current_document, index)
            yield PartEntry(replace(outcome, name=name), get_analysis, partial(self._reload_analysis, index))

    def _build_analysis(self, document: Document, index: int) -> Analysis:
        options, override = self._site.apply_loader_encodings(self._options, document.name), self._overrides.get(index)
        return (options.apply_override(override) if override else options).build_analysis(document)

    def _reload_analysis(self, index: int) -> Analysis:
        document = next(islice(self._site.iter_documents(), index, None), None)
        if document is None or document.problem:
            raise InputError("The file has changed since it was listed. Open it again.")
        return self._build_analysis(document, index)


def split_into_parts(host: Host) -> list[WorkspacePart | CapturePart]:
    """Return one part for all ordinary files of `host`, and one for each container.

    As in the CLI, a container is opened only if it was selected directly. One inside a directory is an ordinary file.
    """
    file_names = list_file_names(host)
    top_level_containers = {
        index: detect_file_container(host, index) for index, name in enumerate(file_names) if "/" not in name
    }
    ordinary_indexes = [index for index in range(len(file_names)) if not top_level_containers.get(index)]
    parts: list[WorkspacePart | CapturePart] = []
    if ordinary_indexes:
        files = _iter_workspace_files(host, ordinary_indexes, find_root_directory(file_names))
        # Individually selected files are processed whatever their type.
        is_explicit = all(index in top_level_containers for index in ordinary_indexes)
        workspace = Workspace(files) if is_explicit else Workspace.from_tree(files)
        parts.append(WorkspacePart(workspace, is_explicit=is_explicit))
    for index, container in top_level_containers.items():
        if container == "zip":
            parts.append(_create_zip_part(host, index))
        elif container:
            parts.append(CapturePart(host, index))
    return parts


def find_root_directory(paths: list[str]) -> str:
    """Find the top-level directory that contains all of `paths`, or "" if there is none."""
    directory = paths[0].partition("/")[0]
    return directory if all(path.startswith(f"{directory}/") for path in paths) else ""


def _iter_workspace_files(host: Host, indexes: list[int], root_directory: str) -> Iterator[WorkspaceFile]:
    allocator = PathAllocator()
    for index in indexes:
        name = host.get_file_name(index).removeprefix(f"{root_directory}/" if root_directory else "")
        yield WorkspaceFile(
            allocator.allocate_path(sanitize_path(name)),
            name,
            host.get_file_size(index),
            partial(iter_host_file_chunks, host, index),
            mtime=host.get_modified_time(index),
        )


def _create_zip_part(host: Host, index: int) -> WorkspacePart | CapturePart:
    name = host.get_file_name(index)
    try:
        if is_capture(open_file(host, index)):
            return CapturePart(host, index)
        workspace = load_zip(open_file(host, index), name)
    except InputError:
        # CapturePart hits the same error, and reports it as a failed row.
        return CapturePart(host, index)
    # If there are other inputs, the zip's entries go into a directory named after it.
    prefix = f"{sanitize_path(name)}/" if host.get_file_count() > 1 else ""
    return WorkspacePart(workspace.add_prefix(prefix))
