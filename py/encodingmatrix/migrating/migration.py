"""The migration of one workspace: all files are planned together, then written one at a time."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..analysis import Analysis
from ..file_types.registry import get_file_type_by_name
from ..fixes import Change, Repair
from ..lazy import compile_lazily
from ..limits import MAX_DOCUMENT_BYTES, InputError
from ..sources import Document
from ..workspace import AnalysisOptions, DependencyGraph, FileOverride, Workspace, WorkspaceFile
from ..workspace.executor import JobMapper
from ..workspace.files import SYMLINK_REASON, VERSION_CONTROL_REASON
from ..workspace.htaccess import HTACCESS_FILE_NAME
from ..workspace.resolver import get_lowercase_basename
from .compressed_copies import find_compressor, iter_compressed_copies
from .conversion import ConversionRequirements, convert_file
from .deferral import DEFERRED_REASON, simulate_or_defer
from .file_safety import FileSafety
from .outcomes import NOT_UTF_8_TASK, Outcome, OutcomeStatus, try_write
from .plan import MigrationPlan
from .renames import RenamePlan
from .repair_cache import RepairCache
from .streaming import LargeTextFiles, simulate_any_conversion
from .targets import Content, MigrationTarget, OutputError

# The last item is the checksum from the dry run.
_ConversionJob = tuple[Document, AnalysisOptions, ConversionRequirements, int]

_NOT_TEXT_REASON = "It is not text."
_CHANGED_REASON = "It has changed since the plan was made."
_LEGACY_HTACCESS_REASON = "It is not UTF-8, and the server uses those bytes in messages, paths or patterns."
_LEGACY_HTACCESS_TASK = Change("htaccess-not-utf-8", "Convert it by hand: it has text that is not UTF-8.")
# A line with a high byte that is not a comment.
_NON_ASCII_DIRECTIVE = compile_lazily(rb"(?m)^[ \t]*+(?!#)[^\n\x80-\xff]*+[\x80-\xff]")


class Migration:
    """Migrates `workspace` to `target`. `overrides` is keyed by path.

    With `is_explicit`, the user named every file, so server code and files of unknown type are converted too.
    With `rename_files`, a name that is not UTF-8 is transcoded, together with the links to it.
    With `reuse_repairs`, some memory is spent on not converting each file a second time.
    """

    def __init__(
        self,
        workspace: Workspace,
        target: MigrationTarget,
        default_options: AnalysisOptions,
        *,
        include_code: bool = False,
        overrides: Mapping[str, FileOverride] | None = None,
        is_explicit: bool = False,
        rename_files: bool = False,
        reuse_repairs: bool = False,
        map_jobs: JobMapper = map,
    ) -> None:
        self._workspace = workspace
        self._target = target
        self._include_code = include_code
        self._overrides = overrides
        self._is_explicit = is_explicit
        self._map_jobs = map_jobs
        self._rename_files = rename_files
        self._source_by_copy = {
            copy.path: path for path in workspace.files for copy in iter_compressed_copies(workspace, path)
        }
        self._large_files = LargeTextFiles()
        self._repair_cache = RepairCache(map_jobs)
        self._simulate = simulate = partial(simulate_any_conversion, keep_repair=reuse_repairs)
        if not is_explicit:
            simulate = partial(simulate_or_defer, include_code=include_code, keep_repair=reuse_repairs)
        self._graph = DependencyGraph(workspace, default_options, simulate, self._large_files.read_document)

    def build_plan(self) -> Iterator[float]:
        """Build the plan, yielding the completed fraction. Exhaust this iterator before calling another method."""
        yield from self._graph.analyze_files(self._repair_cache.map_jobs, self._overrides)
        self._graph.recompute_extra(self._find_wrongly_deferred_paths(), self._simulate, self._repair_cache.map_jobs)
        self._renames = RenamePlan(self._workspace, self._graph)
        # A directory cannot have a zip's undecoded names on every system, so they are decoded like any other rename.
        if self._rename_files or not (self._workspace.root or self._target.keeps_zip_names):
            self._renames.choose_names()
        is_stale = True
        while is_stale:
            self._plan = MigrationPlan(
                self._graph,
                self._get_write_block_reason,
                include_code=self._include_code,
                is_explicit=self._is_explicit,
            )
            is_stale = self._renames.plan_links(self._get_link_block_reason, self._plan.is_converted)

    def build_analysis(self, path: str) -> Analysis:
        """Build the analysis of the file at `path`, under the options that the plan uses for it."""
        document = self._workspace.files[path].read_document()
        if document.problem or document.is_binary:
            raise InputError(document.problem or _NOT_TEXT_REASON)
        return self._graph.get_options(path).build_analysis(document)

    def write_files(self, target: MigrationTarget | None = None) -> Iterator[Outcome]:
        """Write each file to `target`, by default the planned one, and yield its outcome. The caller commits."""
        target, files = target or self._target, self._workspace.files.values()
        target.add_comment(self._workspace.comment)
        for directory in self._workspace.directories:
            # If this fails, so does each file in the directory, with the reason.
            with suppress(OSError, InputError):
                target.create_directory(self._renames.apply_to_directory(directory))
        small_files = (file for file in files if file.path not in self._large_files.file_by_path)
        converted_files = (file for file in small_files if self._plan.is_converted(file.path))
        jobs = (self._build_job(file) for file in converted_files if not self._get_cached_repair(file))
        repairs = self._map_jobs(_run_conversion_job, jobs)
        for input_file in files:
            file = self._renames.apply_to_file(input_file)
            if self._plan.is_converted(input_file.path):
                outcome = self._write_converted_file(input_file, repairs, target)
            elif input_file.path in self._plan.directives_to_update:
                outcome = self._write_htaccess(input_file, target)
            elif input_file.path in self._renames.link_changes:
                outcome = self._write_relinked_file(input_file, target)
            elif self._is_changed(source_path := self._source_by_copy.get(input_file.path, "")):
                outcome = self._write_compressed_copy(input_file, self._workspace.files[source_path], target)
            else:
                outcome = self._build_unconverted_outcome(input_file)
                outcome = try_write(_add_skip_task(outcome, input_file), partial(target.copy_file, file))
            outcome = replace(outcome, tasks=self._plan.review_tasks(input_file.path, outcome.tasks))
            yield outcome if outcome.status == "failed" else self._renames.add_to_outcome(outcome, input_file)

    def _find_wrongly_deferred_paths(self) -> list[str]:
        """Find the files that only the lack of a dry run blocks."""
        safety = FileSafety(self._graph, lambda _: None, include_code=self._include_code, is_explicit=self._is_explicit)
        paths = (path for path, item in self._graph.metadata.items() if item.extra.block_reason == DEFERRED_REASON)
        return [path for path in paths if safety.find_block_reason(path) == DEFERRED_REASON]

    def _get_write_block_reason(self, file: WorkspaceFile) -> str | None:
        """Explain why `file`, or a compressed copy that must change with it, cannot be overwritten."""
        for copy in iter_compressed_copies(self._workspace, file.path):
            if not copy.skip_reason and (reason := self._target.get_write_block_reason(copy)):
                return f"Its compressed copy {copy.path} cannot be updated. {reason}"
        return self._target.get_write_block_reason(file) or self._renames.get_conversion_block_reason(file)

    def _get_link_block_reason(self, file: WorkspaceFile) -> str | None:
        """Explain why the links in `file` cannot be updated, or return None."""
        path = file.path
        if self._plan.is_converted(path):
            return None
        if path not in self._graph.metadata or path in self._plan.block_reasons:
            return file.skip_reason or "It stays as it is."
        return self._get_write_block_reason(file)

    def _is_changed(self, path: str) -> bool:
        return self._plan.is_converted(path) or path in self._renames.link_changes

    def _write_relinked_file(self, file: WorkspaceFile, target: MigrationTarget) -> Outcome:
        data = file.read_document().data
        outcome = replace(self._build_outcome(file, "converted"), changes=self._renames.link_changes[file.path])
        content = self._renames.update_links(data, file.path)
        write = partial(target.write_file, self._renames.apply_to_file(file), content)
        return try_write(outcome.attach_excerpts(data, b""), write)

    def _write_compressed_copy(self, copy: WorkspaceFile, source: WorkspaceFile, target: MigrationTarget) -> Outcome:
        """Regenerate `copy` from the new content of `source`, unless that would discard other content."""
        output_file, data = self._renames.apply_to_file(copy), source.read_document().data
        if copy.skip_reason or not (compress := find_compressor(copy, data)):
            task = Change("compressed-copy-stale", f"It is not updated, but a server may send it for {source.path}.")
            outcome = self._build_outcome(copy, "skipped", copy.skip_reason or _NOT_TEXT_REASON)
            return try_write(replace(outcome, tasks=(task,)), partial(target.copy_file, output_file))
        if self._plan.is_converted(source.path):
            data = self._take_repair(source, data, map(_run_conversion_job, [self._build_job(source)])).data
        change = Change("compressed-copy-updated", f"It was compressed again from the new {source.path}.")
        encoding = self._graph.metadata[source.path].actual_encoding
        outcome = Outcome(copy.name, copy.path, "converted", encoding=encoding, changes=(change,))
        content = compress(self._renames.update_links(data, source.path))
        return try_write(outcome, partial(target.write_file, output_file, content))

    def _build_job(self, file: WorkspaceFile) -> _ConversionJob:
        path, graph = file.path, self._graph
        checksum = graph.metadata[path].extra.checksum
        return file.read_document(), graph.get_options(path), self._plan.get_requirements(path), checksum

    def _get_cached_repair(self, file: WorkspaceFile) -> Repair | None:
        """Get the dry run's repair of `file`, if it was kept and the plan requires nothing more."""
        repair = self._repair_cache.repair_by_path.get(file.path)
        return repair if repair and self._plan.get_requirements(file.path) == ConversionRequirements() else None

    def _take_repair(self, file: WorkspaceFile, data: bytes, repairs: Iterator[Repair | str]) -> Repair:
        """Take the repair of `file`, whose content is now `data`, from the cache or else from `repairs`."""
        repair = self._get_cached_repair(file) or next(repairs)
        if isinstance(repair, str) or zlib.crc32(data) != self._graph.metadata[file.path].extra.checksum:
            # The plan for the other files assumes that this one is converted, so the run cannot continue.
            reason = repair if isinstance(repair, str) else _CHANGED_REASON
            raise OutputError(f"{file.name}: {reason} Nothing was written.")
        return repair

    def _build_outcome(self, file: WorkspaceFile, status: OutcomeStatus, reason: str = "") -> Outcome:
        if metadata := self._graph.metadata.get(file.path):
            return Outcome(file.name, file.path, status, reason, metadata.file_type_name, metadata.actual_encoding)
        return Outcome(file.name, file.path, status, reason)

    def _write_converted_file(
        self, file: WorkspaceFile, repairs: Iterator[Repair | str], target: MigrationTarget
    ) -> Outcome:
        """Write the next of `repairs`, or stream `file` if it is over the document limit."""
        content: Content
        data = file.read_document().data
        if large_file := self._large_files.file_by_path.get(file.path):
            requirements = self._plan.get_requirements(file.path)
            repair, content = large_file.convert(self._graph.get_options(file.path), requirements)
        else:
            repair = self._take_repair(file, data, repairs)
            content = self._renames.update_links(repair.data, file.path)
        outcome = self._build_outcome(file, "converted").attach_changes(repair)
        tasks = list(outcome.tasks)
        if not repair.lossless:
            message = f"Some bytes became U+FFFD. {target.describe_original_location(file)}"
            tasks.append(Change("bytes-replaced", message))
        changes = (*outcome.changes, *self._renames.link_changes.get(file.path, ()))
        outcome = replace(outcome, changes=changes, tasks=tuple(tasks))
        output_file = self._renames.apply_to_file(file)
        write = partial(target.write_file, output_file, content, keep_original=not repair.lossless)
        return try_write(outcome.attach_excerpts(data, repair.data), write)

    def _write_htaccess(self, file: WorkspaceFile, target: MigrationTarget) -> Outcome:
        original = data = file.read_document().data
        message = "The server now sends utf-8 for the files that this line covers."
        changes: list[Change] = []
        # Edit from the end, so that the remaining spans stay valid.
        for directive in reversed(self._plan.directives_to_update[file.path]):
            start, end = directive.span
            changes.insert(0, Change("declaration-updated", message, directive.span, data[start:end].decode(), "utf-8"))
            data = data[:start] + b"utf-8" + data[end:]
        tasks = (_LEGACY_HTACCESS_TASK,) if file.is_legacy_text() else ()
        outcome = replace(self._build_outcome(file, "converted"), changes=tuple(changes), tasks=tasks)
        outcome = outcome.attach_excerpts(original, b"")
        return try_write(outcome, partial(target.write_file, self._renames.apply_to_file(file), data))

    def _build_unconverted_outcome(self, file: WorkspaceFile) -> Outcome:
        path, graph = file.path, self._graph
        if file.skip_reason:
            return self._build_outcome(file, "skipped", file.skip_reason)
        if path in graph.errors:
            is_large_media = file.size > MAX_DOCUMENT_BYTES and not get_file_type_by_name(path)
            return self._build_outcome(file, "skipped" if is_large_media else "left", graph.errors[path])
        if path not in graph.metadata and get_lowercase_basename(path) != HTACCESS_FILE_NAME:
            return self._build_outcome(file, "skipped", _NOT_TEXT_REASON)
        if path not in graph.metadata and file.is_legacy_text():
            if _NON_ASCII_DIRECTIVE.search(file.read_document().data):
                return self._build_outcome(file, "left", _LEGACY_HTACCESS_REASON)
            return replace(self._build_outcome(file, "unchanged"), tasks=(_LEGACY_HTACCESS_TASK,))
        if self._plan.is_conversion_blocked(path):
            reason, override_option = self._plan.block_reasons[path]
            return replace(self._build_outcome(file, "left", reason), override_option=override_option)
        return self._build_outcome(file, "unchanged")


def _run_conversion_job(job: _ConversionJob) -> Repair | str:
    """Return the repair for `job`, or an error message."""
    document, options, requirements, expected_checksum = job
    if zlib.crc32(document.data) != expected_checksum:
        return document.problem or _CHANGED_REASON
    repair, block_reason = convert_file(options.build_analysis(document), options, requirements)
    return block_reason.reason if block_reason else repair


def _add_skip_task(outcome: Outcome, file: WorkspaceFile) -> Outcome:
    """Return `outcome` with a task that names `file`, if that is a skipped text file and not UTF-8."""
    if outcome.status != "skipped" or file.skip_reason in ("", SYMLINK_REASON, VERSION_CONTROL_REASON):
        return outcome
    return replace(outcome, tasks=(*outcome.tasks, NOT_UTF_8_TASK)) if file.is_legacy_text() else outcome
