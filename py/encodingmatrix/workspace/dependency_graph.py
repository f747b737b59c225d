"""Which files of a workspace load or include which, and the analysis options that follow from that.

Each file is analyzed, and analyzed again whenever the other files change its options. The graph stores only
metadata, never file contents.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Generic, NamedTuple

from ..analysis import Analysis
from ..decoding import normalize_label
from ..file_types.references import FileReference, ReferenceRelation
from ..file_types.registry import FileType, get_file_type_by_name, is_known_file_type
from ..sources import Document
from .analysis_options import AnalysisOptions, FileOverride
from .executor import JobMapper
from .file_metadata import AnalysisJob, ExtraT, FileMetadata, analyze_file
from .files import Workspace, WorkspaceFile
from .htaccess import HTACCESS_FILE_NAME
from .reader_index import ReaderIndex, get_name_keys
from .resolver import ReferenceResolver, get_lowercase_basename, has_host
from .server_settings import ServerSettingsIndex

# Each pass propagates encodings one level down a dependency chain.
MAX_DEPENDENCY_DEPTH = 16
# The path of a document or a program, as opposed to that of an image or a plug-in's data.
_FRAME_TARGET = re.compile(r"(?i)(?:\.(?:s?html?|txt|cgi|pl|php\d?|aspx?|jsp)|/[^/.:*]*)\Z")
_SERVER_SIDE_INCLUDE = re.compile(rb"#(?<=[-\s]#)(?i:include\s++(?:file|virtual))")


class Edge(NamedTuple):
    """A reference of the file `origin` to the file `target`, with the fields of the FileReference."""

    origin: str
    target: str
    relation: ReferenceRelation
    charset: str | None
    tag_url: str | None

    @property
    def is_include(self) -> bool:
        return self.relation in ("includes", "embeds")


class Form(NamedTuple):
    """A form, and the paths of the files that may receive it."""

    reference: FileReference
    receivers: tuple[str, ...]


class DependencyGraph(Generic[ExtraT]):
    """The dependencies of `workspace`, keyed by path. `compute_extra` adds the caller's data to each file's metadata.

    `files` grows by the dependencies that lie outside the workspace. A file in `known_references` is not searched.
    """

    def __init__(
        self,
        workspace: Workspace,
        default_options: AnalysisOptions,
        compute_extra: Callable[[Analysis, AnalysisOptions], ExtraT],
        read_document: Callable[[WorkspaceFile, AnalysisOptions], Document] = lambda file, _: file.read_document(),
        known_references: Mapping[str, Iterable[FileReference]] = {},
    ) -> None:
        self._known_references = dict(known_references)
        self._read_document = read_document
        self.files = {file.path: file for file in (*workspace.files.values(), *workspace.external_dependents)}
        self.metadata: dict[str, FileMetadata[ExtraT]] = {}
        self.errors: dict[str, str] = {}
        self.incoming_edges: defaultdict[str, list[Edge]] = defaultdict(list)
        self.outgoing_edges: defaultdict[str, list[Edge]] = defaultdict(list)
        # The lowercase basenames that any file links to or loads.
        self.linked_basenames: set[str] = set()
        # For a file whose hash an integrity attribute gives, the file that has the attribute.
        self.integrity_origins: dict[str, str] = {}
        # The scripts, style sheets, frames and server-side includes of each file that may be outside the workspace.
        self.unresolved_references: defaultdict[str, list[FileReference]] = defaultdict(list)
        self.forms: defaultdict[str, list[Form]] = defaultdict(list)
        # The lowercase basenames of the programs that each file links to.
        self.linked_program_names: defaultdict[str, set[str]] = defaultdict(set)
        self.readers = ReaderIndex()
        # The files that lie more than MAX_DEPENDENCY_DEPTH references below the file that gives them their encoding.
        self.too_deep_paths: set[str] = set()
        self.workspace = workspace
        # Each is a lowercase basename or "*.suffix".
        self._unresolved_names: set[str] = set()
        self._options_by_path: dict[str, AnalysisOptions] = {}
        initial_files = [file for file in workspace.files.values() if not file.skip_reason or file.is_excluded]
        self._initial_paths = dict.fromkeys(file.path for file in (*initial_files, *workspace.external_dependents))
        self._default_options = default_options
        self._compute_extra = compute_extra
        self._server_settings = ServerSettingsIndex(workspace)
        self._resolver = ReferenceResolver(workspace)

    def analyze_files(
        self, map_jobs: JobMapper = map, overrides: Mapping[str, FileOverride] | None = None
    ) -> Iterator[float]:
        """Build the graph, yielding the completed fraction after each file. `overrides` is keyed by path."""
        pending_paths = [path for path in self._initial_paths if get_lowercase_basename(path) != HTACCESS_FILE_NAME]
        total_count, completed_count = len(pending_paths), 0
        for path, override in (overrides or {}).items():
            self._options_by_path[path] = self.get_options(path).apply_override(override)
        for depth in range(MAX_DEPENDENCY_DEPTH + 1):
            for _ in self._run_jobs(pending_paths, self._compute_extra, map_jobs):
                completed_count += 1
                yield min(completed_count / total_count, 1)
            options_by_stale_path = self._propagate_options()
            pending_paths = list(options_by_stale_path)
            if depth == MAX_DEPENDENCY_DEPTH or not pending_paths:
                self._mark_too_deep(pending_paths)
                break
            self._options_by_path |= options_by_stale_path

    def recompute_extra(
        self, paths: list[str], compute_extra: Callable[[Analysis, AnalysisOptions], ExtraT], map_jobs: JobMapper
    ) -> None:
        """Analyze `paths` again under their final options, with another `compute_extra`."""
        for _ in self._run_jobs(paths, compute_extra, map_jobs):
            pass

    def get_options(self, path: str) -> AnalysisOptions:
        """Get the current analysis options of the file at `path`."""
        if path not in self._options_by_path:
            options = self.files[path].configure_options(self._default_options)
            if (directives := self._server_settings.find_directives(path)) != options.charset_directives:
                options = replace(options, charset_directives=directives)
            self._options_by_path[path] = options
        return self._options_by_path[path]

    def is_included(self, path: str) -> bool:
        return any(edge.is_include for edge in self.incoming_edges.get(path, ()))

    def find_includers(self, paths: Iterable[str]) -> dict[str, str]:
        """Map each of `paths`, and each file that includes one of them at any depth, to that one."""
        source_by_path = {path: path for path in paths}
        stack = list(source_by_path)
        while stack:
            path = stack.pop()
            for edge in self.incoming_edges.get(path, ()):
                if edge.is_include and edge.origin not in source_by_path:
                    source_by_path[edge.origin] = source_by_path[path]
                    stack.append(edge.origin)
        return source_by_path

    def may_have_unknown_loaders(self, path: str) -> bool:
        """Check whether `path` has no known loader, or matches a reference that could not be resolved."""
        return path not in self.incoming_edges or not self._unresolved_names.isdisjoint(get_name_keys(path))

    def _mark_too_deep(self, paths: list[str]) -> None:
        """Mark `paths`, which have not received their loaders' encoding, and the files that wait for it from them."""
        self.too_deep_paths.update(paths)
        stack = list(paths)
        while stack:
            for edge in self.outgoing_edges.get(stack.pop(), ()):
                metadata = self.metadata.get(edge.target)
                is_waiting = metadata and not metadata.is_self_declared and metadata.encoding_source != "loader"
                if is_waiting and edge.target not in self.too_deep_paths:
                    self.too_deep_paths.add(edge.target)
                    stack.append(edge.target)

    def _run_jobs(
        self, paths: list[str], compute_extra: Callable[[Analysis, AnalysisOptions], ExtraT], map_jobs: JobMapper
    ) -> Iterator[None]:
        """Analyze each of `paths` and record the result, yielding after each."""
        results = map_jobs(partial(analyze_file, compute_extra=compute_extra), map(self._build_job, paths))
        for path, result in zip(paths, results, strict=True):
            self._record_result(path, result)
            yield

    def _build_job(self, path: str) -> AnalysisJob:
        options = self.get_options(path)
        needs_references = path not in self.metadata and path not in self._known_references
        return AnalysisJob(self._read_document(self.files[path], options), options, needs_references)

    def _record_result(self, path: str, result: FileMetadata[ExtraT] | str | None) -> None:
        if isinstance(result, str):
            self.errors[path] = result
        elif result:
            for reference in self._known_references.pop(path, result.references):
                self._add_reference(path, result, reference)
            self.metadata[path] = replace(result, references=())

    def _add_reference(self, origin: str, metadata: FileMetadata[ExtraT], reference: FileReference) -> None:
        relation, target, origin_type = reference.relation, reference.target, metadata.file_type
        target_type = get_file_type_by_name(target)
        basename = get_lowercase_basename(target)
        if relation == "pins":
            self.integrity_origins |= {file.path: origin for file in self._resolver.resolve_reference(origin, target)}
        elif relation == "submits":
            receivers = self._resolver.resolve_form_action(origin, target)
            self.forms[origin].append(Form(reference, tuple(file.path for file in receivers)))
        elif relation in ("reads", "mentions", "fetches"):
            self.readers.add_reference(origin, reference)
        elif relation == "includes" and metadata.has_program_decoder and target_type and target_type.role == "data":
            # The program decodes the file, so it must not be converted with it as an include is.
            self.readers.add_reference(origin, FileReference("reads", target))
        elif relation == "links":
            self.linked_basenames.add(basename)
            if (target_type or origin_type).role == "code":
                self.linked_program_names[origin].add(basename)
        else:
            self._add_dependency(origin, origin_type, reference)

    def _add_dependency(self, origin: str, origin_type: FileType, reference: FileReference) -> None:
        relation, target, charset, tag_url = reference
        dependencies = self._resolver.resolve_reference(origin, target)
        for file in dependencies:
            if file.path != origin:
                self.files.setdefault(file.path, file)
                edge = Edge(origin, file.path, relation, charset and normalize_label(charset), tag_url)
                self.incoming_edges[file.path].append(edge)
                self.outgoing_edges[origin].append(edge)
        basename = get_lowercase_basename(target)
        if relation in ("loads", "frames"):
            self.linked_basenames.add(basename)
        elif origin_type.role == "code" and not dependencies:
            self.readers.add_reference(origin, FileReference("reads", target))
        is_local_frame = relation == "frames" and not has_host(target) and _FRAME_TARGET.search(target)
        if (relation == "embeds" or is_local_frame) and not dependencies:
            self.unresolved_references[origin].append(reference)
        elif relation == "loads" and not charset and (not dependencies or has_host(target)):
            self.unresolved_references[origin].append(reference)
            self._unresolved_names.add(basename)

    def _propagate_options(self) -> dict[str, AnalysisOptions]:
        """Compute each file's hints and type from the other files. Return the options that need a new analysis."""
        legacy_counts = Counter(
            metadata.actual_encoding
            for path, metadata in self.metadata.items()
            if metadata.is_legacy and metadata.is_confident and not self.files[path].is_excluded
        )
        majority_encoding = legacy_counts.most_common(1)[0][0] if legacy_counts else None
        new_paths = [path for path in self.incoming_edges if path not in self._options_by_path]
        options_by_stale_path = {path: self.get_options(path) for path in new_paths}
        for path, metadata in self.metadata.items():
            old_options = self._options_by_path[path]
            hints = old_options.hints._replace(
                loader_encodings=() if metadata.is_self_declared else self._rank_loader_encodings(path),
                site_encoding=old_options.hints.site_encoding or (None if metadata.is_confident else majority_encoding),
            )
            file_type_name = old_options.file_type_name or self._infer_file_type_name(path, metadata)
            has_dependents = path in self.outgoing_edges or path in self.forms or path in self.unresolved_references
            do_hints_matter = not metadata.is_ascii or has_dependents
            if file_type_name != old_options.file_type_name or (do_hints_matter and hints != old_options.hints):
                options_by_stale_path[path] = replace(old_options, hints=hints, file_type_name=file_type_name)
        return options_by_stale_path

    def _rank_loader_encodings(self, path: str) -> tuple[str, ...]:
        """Return the encodings that `path` inherits from its loaders, most frequent first."""
        edges = self.incoming_edges.get(path, ())
        encodings = (edge.charset or self.metadata[edge.origin].propagated_encoding for edge in edges)
        return tuple(encoding for encoding, _ in Counter(filter(None, encodings)).most_common())

    def _infer_file_type_name(self, path: str, metadata: FileMetadata[ExtraT]) -> str | None:
        """Return "include" for an included page, "html" for an apparent include that is linked to, or else None."""
        file_type = metadata.file_type
        if self.is_included(path):
            return "include" if file_type.role == "page" or not is_known_file_type(path, file_type) else None
        is_linked = get_lowercase_basename(path) in self.linked_basenames
        is_standalone = file_type.name == "include" and is_linked and path not in self.outgoing_edges
        return "html" if is_standalone and (get_file_type_by_name(path) or file_type).is_page else None


def resolve_analysis_options(
    workspace: Workspace, default_options: AnalysisOptions, map_jobs: JobMapper = map
) -> dict[str, AnalysisOptions]:
    """Determine the analysis options of each file of `workspace` that is not skipped, keyed by path.

    In most workspaces no file's encoding depends on another file, and then the graph is not built.
    """
    graph = DependencyGraph(workspace, default_options, compute_no_extra)
    paths = [path for path, file in workspace.files.items() if not file.skip_reason]
    if any(_may_need_graph(workspace.files[path]) for path in paths):
        for _ in graph.analyze_files(map_jobs):
            pass
    return {path: graph.get_options(path) for path in paths}


def compute_no_extra(*_: object) -> None:
    """Return None. Unlike a lambda, this function can be pickled for a worker."""


def _may_need_graph(file: WorkspaceFile) -> bool:
    """Check whether `file` is a non-ASCII script or style sheet, or has a server-side include."""
    file_type = get_file_type_by_name(file.path)
    if not file_type or file_type.role not in ("linked", "page", "part"):
        return False
    data = file.read_document().data
    return not data.isascii() if file_type.role == "linked" else bool(_SERVER_SIDE_INCLUDE.search(data))
