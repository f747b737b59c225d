"""Migrating the documents of a capture.

A capture can be of any size, so it has no plan, and each document is converted as it is read. A script or style sheet
gets a BOM, so that it decodes correctly whichever page loads it, unless it and its loaders are UTF-8 already.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from ..file_types.registry import FileType
from ..fixes import Change
from ..sources import Document
from ..workspace import AnalysisOptions, FileOverride, WorkspaceFile
from ..workspace.captures import CaptureSite
from ..workspace.config import Config
from ..workspace.executor import JobMapper
from ..workspace.output_paths import PathAllocator, derive_output_path
from .conversion import ConversionRequirements, convert_file
from .outcomes import Outcome, try_write
from .targets import MigrationTarget


def migrate_capture(
    site: CaptureSite, target: MigrationTarget, options: AnalysisOptions, config: Config, map_jobs: JobMapper = map
) -> Iterator[Outcome]:
    """Resolve the dependencies of `site`, then migrate its documents."""
    for _ in site.resolve_dependencies(options, map_jobs):
        pass
    return migrate_documents(site.iter_documents(), target, options, config=config, site=site)


def migrate_documents(
    documents: Iterable[Document],
    target: MigrationTarget,
    default_options: AnalysisOptions,
    overrides: Mapping[int, FileOverride] | None = None,
    config: Config | None = None,
    site: CaptureSite | None = None,
) -> Iterator[Outcome]:
    """Convert each of `documents`, write it to `target` and yield its outcome.

    `overrides` is keyed by index. `site` has the resolved dependencies of the capture, if it can be read twice.
    """
    allocator = PathAllocator()
    for index, document in enumerate(documents):
        if document.problem:
            yield Outcome(document.name, "", "skipped" if document.is_skippable else "failed", document.problem)
            continue
        options = config.configure_options(default_options, document) if config else default_options
        if site:
            options = site.apply_loader_encodings(options, document.name)
        if overrides and index in overrides:
            options = options.apply_override(overrides[index])
        outcome, data = _convert_document(document, options, allocator, site)
        file = WorkspaceFile(outcome.path, document.name, len(data), partial(iter, [data]))
        yield try_write(outcome, partial(target.write_file, file, data))


def _convert_document(
    document: Document, options: AnalysisOptions, allocator: PathAllocator, site: CaptureSite | None
) -> tuple[Outcome, bytes]:
    """Build the outcome for `document` and the bytes to write, which are the original ones if it is blocked."""
    analysis = options.build_analysis(document)
    inherits_utf_8 = analysis.is_utf_8 and set(options.hints.loader_encodings) == {"UTF-8"}
    needs_bom = analysis.file_type.role == "linked" and not (analysis.raw.is_ascii or inherits_utf_8)
    repair, block_reason = convert_file(analysis, options, ConversionRequirements("add" if needs_bom else "keep"))
    path = allocator.allocate_path(_derive_mirror_path(document, analysis.file_type))
    outcome = Outcome(document.name, path, "unchanged", kind=analysis.file_type.name, encoding=repair.encoding)
    if block_reason:
        reason, override_option = block_reason
        return replace(outcome, status="left", reason=reason, override_option=override_option), analysis.raw.data
    if repair.data != analysis.raw.data:
        outcome = replace(outcome, status="converted").attach_changes(repair)
    elif not analysis.is_decoded_correctly:
        # The bytes are right, so only the header garbles the page.
        outcome = replace(outcome, tasks=repair.tasks)
    other_tasks = tuple(task for task in outcome.tasks if task.code != "linked-files-change")
    if site and other_tasks != outcome.tasks and site.has_all_subresources(analysis):
        outcome = replace(outcome, tasks=other_tasks)
    capture_tasks = (Change(doubt.code, doubt.message) for doubt in repair.doubts if doubt.code == "partial-capture")
    return replace(outcome, tasks=(*outcome.tasks, *capture_tasks)), repair.data


def _derive_mirror_path(document: Document, file_type: FileType) -> str:
    """Derive the output path from the URL alone, so that the references between the documents keep working."""
    if document.url and document.path:
        # A server ignores a script's query, which is usually a version number.
        url = document.url.partition("?")[0] if file_type.role == "linked" else document.url
        document = replace(document, path=(url,))
    return derive_output_path(document, file_type)
