"""A capture as a site: its scripts, style sheets and frames inherit the encoding of the pages that load them.

A capture is a stream of any size, and the dependency graph needs random access. So a first pass lists the documents
that declare no encoding, and a second one copies those and a few of their loaders to a temporary file, which is the
graph's workspace. Most captures need only the first pass.
"""

import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO
from urllib.parse import unquote, urljoin, urlsplit

from ..analysis import Analysis
from ..file_types import parse_content_type
from ..file_types.references import FileReference, find_file_references, find_subresource_references
from ..file_types.registry import FileRole, FileType, get_file_type_by_media_type, get_file_type_by_name
from ..limits import InputError
from ..sources import Document, read_documents
from ..sources.binary import HEAD_BYTES
from ..sources.container_detection import detect_container
from .analysis_options import AnalysisOptions
from .dependency_graph import DependencyGraph, compute_no_extra
from .executor import JobMapper
from .files import Workspace, WorkspaceFile
from .resolver import has_host

# These bound the memory. A subresource beyond them is treated as one whose loader is not in the capture.
MAX_DEPENDENTS_PER_ROLE = 20_000
MAX_LOADERS = 20_000
MAX_LOADERS_PER_DEPENDENT = 8

_MAX_SPOOL_MEMORY_BYTES = 16 << 20
_SITE_CONTAINERS = frozenset({"warc", "arc", "har"})
# The graph reads a skipped file only if a reference gives its exact path. In a crawl of many hosts, a match by file
# name alone would join unrelated sites.
_DEPENDENT_SKIP_REASON = "It is read only through its loaders."


@dataclass(frozen=True, slots=True)
class _CapturedFile(WorkspaceFile):
    """A spooled document. `metadata` has its header and URL, but no data."""

    metadata: Document = field(default_factory=Document)

    def read_document(self) -> Document:
        return replace(self.metadata, data=b"".join(self.iter_chunks()))


class CaptureSite:
    """The dependencies in the capture that `open_file` opens. `name` is the capture's display name."""

    def __init__(self, open_file: Callable[[], IO[bytes]], name: str) -> None:
        self._open_file = open_file
        self._name = name
        self._loader_encodings_by_name: dict[str, tuple[str, ...]] = {}
        self._subresource_paths: set[str] = set()

    @classmethod
    def from_path(cls, path: str) -> "CaptureSite":
        return cls(lambda: open(path, "rb"), path)  # noqa: PTH123 - `iter_documents` closes it.

    def iter_documents(self) -> Iterator[Document]:
        """Read the capture from its start. If the rest is unreadable, that is one document with a `problem`."""
        try:
            with self._open_file() as file:
                yield from read_documents(file, self._name)
        except InputError as error:
            yield Document(self._name).mark_failed(error)

    def resolve_dependencies(self, options: AnalysisOptions, map_jobs: JobMapper = map) -> Iterator[None]:
        """Determine what each document inherits. Yields after each step, so that the caller can pause."""
        names_by_path: defaultdict[str, list[str]] = defaultdict(list)
        role_by_path: dict[str, FileRole] = {}
        count_by_role: Counter[str] = Counter()
        for document in self.iter_documents():
            if _SITE_CONTAINERS.isdisjoint(document.containers) and not document.problem:
                break
            file_type = _get_file_type(document)
            if file_type and file_type.role == "linked" and len(self._subresource_paths) < MAX_DEPENDENTS_PER_ROLE:
                self._subresource_paths.add(_get_site_path(document.url or ""))
            if (
                file_type
                and count_by_role[file_type.role] < MAX_DEPENDENTS_PER_ROLE
                and _may_inherit(document, file_type)
            ):
                count_by_role[file_type.role] += 1
                names_by_path[path := _get_site_path(document.url or "")].append(document.name)
                role_by_path[path] = "linked" if role_by_path.get(path) == "linked" else file_type.role
            yield
        if not names_by_path:
            return
        from tempfile import SpooledTemporaryFile

        with SpooledTemporaryFile(_MAX_SPOOL_MEMORY_BYTES) as spool:
            builder = _WorkspaceBuilder(spool, role_by_path)
            for document in self.iter_documents():
                builder.add_document(document)
                yield
            workspace, references = Workspace(builder.files.values()), builder.references_by_loader
            graph = DependencyGraph(workspace, options, compute_no_extra, known_references=references)
            for _ in graph.analyze_files(map_jobs):
                yield
        self._loader_encodings_by_name = {
            name: encodings
            for path, names in names_by_path.items()
            if path in builder.files and (encodings := graph.get_options(path).hints.loader_encodings)
            for name in names
        }

    def apply_loader_encodings(self, options: AnalysisOptions, name: str) -> AnalysisOptions:
        """Return `options` with the encodings that the document `name` inherits."""
        encodings = self._loader_encodings_by_name.get(name)
        return replace(options, hints=options.hints._replace(loader_encodings=encodings)) if encodings else options

    def has_all_subresources(self, analysis: Analysis) -> bool:
        """Check whether the capture has each script and style sheet that inherits the analyzed page's encoding."""
        references = find_subresource_references(analysis.transcoded.data, analysis.file_type)
        # From a mirror of the capture, a URL with a host still leads to the original server.
        return all(
            not has_host(reference.target)
            and _resolve_reference(analysis.document, reference) in self._subresource_paths
            for reference in references
            if not reference.charset
        )

    def build_options_by_name(self, options: AnalysisOptions) -> dict[str, AnalysisOptions]:
        """Build the result of `apply_loader_encodings` for each document that inherits an encoding."""
        return {name: self.apply_loader_encodings(options, name) for name in self._loader_encodings_by_name}


class _WorkspaceBuilder:
    """Spools the documents at the keys of `role_by_path`, and those that load them."""

    def __init__(self, spool: IO[bytes], role_by_path: Mapping[str, FileRole]) -> None:
        self.files: dict[str, WorkspaceFile] = {}
        self.references_by_loader: dict[str, list[FileReference]] = {}
        self._spool = spool
        self._role_by_path = role_by_path
        # The number of dependents of each role that have fewer than MAX_LOADERS_PER_DEPENDENT loaders.
        self._unsaturated_count_by_role = Counter(role_by_path.values())
        self._loader_count_by_path: Counter[str] = Counter()
        self._loader_count = 0

    def add_document(self, document: Document) -> None:
        if not (document.url and (file_type := _get_file_type(document))):
            return
        path = _get_site_path(document.url)
        # A frame is requested after its parent, so a page that nothing has loaded so far is not one.
        is_dependent = file_type.role == "linked" or path in self._loader_count_by_path
        if is_dependent and path in self._role_by_path and path not in self.files:
            self._spool_document(document, path, _DEPENDENT_SKIP_REASON)
        elif file_type.is_page and self._loader_count < MAX_LOADERS:
            self._add_loader(document, path, self._find_references(document, file_type))

    def _add_loader(self, document: Document, path: str, references: Iterable[FileReference]) -> None:
        """Spool the page `document` if one of its `references` is to a dependent that needs more loaders."""
        path_by_reference = {item: target for item in references if (target := _resolve_reference(document, item))}
        loaded_paths = [
            loaded_path
            for loaded_path in self._role_by_path.keys() & path_by_reference.values()
            if self._loader_count_by_path[loaded_path] < MAX_LOADERS_PER_DEPENDENT
        ]
        if not loaded_paths:
            return
        for loaded_path in loaded_paths:
            self._loader_count_by_path[loaded_path] += 1
            if self._loader_count_by_path[loaded_path] == MAX_LOADERS_PER_DEPENDENT:
                self._unsaturated_count_by_role[self._role_by_path[loaded_path]] -= 1
        self._loader_count += 1
        # Pages whose URLs differ only in the query need distinct paths.
        self._spool_document(document, loader_path := f"{path}?{self._loader_count}")
        # A target with a character that is not ASCII is known only once the graph has decoded the page.
        if all(reference.target.isascii() for reference in path_by_reference):
            dependencies = (item for item, target in path_by_reference.items() if target in self._role_by_path)
            self.references_by_loader[loader_path] = sorted(dependencies, key=str)

    def _find_references(self, document: Document, file_type: FileType) -> Iterable[FileReference]:
        """Find the references of the page `document`, except for the kinds that no dependent needs."""
        may_have_frames = self._unsaturated_count_by_role["page"] and b"frame" in document.data.lower()
        if not (may_have_frames or self._unsaturated_count_by_role["linked"]):
            return ()
        find_references = find_file_references if may_have_frames else find_subresource_references
        return find_references(document.data.decode(errors="replace").encode(), file_type)

    def _spool_document(self, document: Document, path: str, skip_reason: str = "") -> None:
        offset, size = self._spool.seek(0, io.SEEK_END), len(document.data)
        self._spool.write(document.data)
        iter_chunks = partial(_iter_spooled_chunks, self._spool, offset, size)
        metadata = replace(document, data=b"")
        self.files[path] = _CapturedFile(path, document.name, size, iter_chunks, skip_reason, metadata=metadata)


def is_capture(file: IO[bytes]) -> bool:
    """Check whether the seekable `file` is a container to read as a stream, which an ordinary zip is not."""
    container = detect_container(file.read(HEAD_BYTES))
    try:
        if container != "zip":
            return container is not None
        from ..sources.zip_archive import ZipArchive

        return ZipArchive(file).is_capture
    finally:
        file.seek(0)


def _resolve_reference(page: Document, reference: FileReference) -> str | None:
    """Get the site path that inherits from `page` through `reference`, if any. A frame must have the same host."""
    if reference.relation in ("loads", "frames"):
        with suppress(ValueError):
            path = _get_site_path(urljoin(page.url or "", reference.target))
            if reference.relation == "loads" or path.partition("/")[0] == urlsplit(page.url or "").netloc.lower():
                return path
    return None


def _iter_spooled_chunks(spool: IO[bytes], offset: int, size: int) -> Iterator[bytes]:
    spool.seek(offset)
    yield spool.read(size)


def _get_served_content_type(document: Document) -> str | None:
    return document.original_content_type if document.already_decoded else document.content_type


def _get_file_type(document: Document) -> FileType | None:
    """Get the type of a readable page, script or style sheet that has a URL, and None for any other `document`."""
    if document.problem or not document.url:
        return None
    essence = parse_content_type(document.content_type).essence
    file_type = (essence and get_file_type_by_media_type(essence)) or get_file_type_by_name(
        _get_site_path(document.url)
    )
    return file_type if file_type and (file_type.is_page or file_type.role == "linked") else None


def _may_inherit(document: Document, file_type: FileType) -> bool:
    """Check cheaply whether the decoding of `document`, or of a file that it loads, may depend on its loader."""
    if file_type.name == "css" and b"@import" in document.data:
        return True
    if document.data.isascii() or "charset" in (_get_served_content_type(document) or "").lower():
        return False
    return not file_type.is_page or b"charset" not in document.data[:HEAD_BYTES].lower()


def _get_site_path(url: str) -> str:
    """Get the path of `url` in a mirror that keeps each host in a directory. The query is dropped."""
    parts = urlsplit(url)
    return f"{parts.netloc.lower()}{unquote(parts.path) or '/'}"
