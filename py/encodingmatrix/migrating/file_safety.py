"""Why a file cannot be converted, whichever other files are: its type, its readers or its settings are not known."""

import posixpath
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from ..file_types.registry import FileRole, get_file_type_by_name, has_unknown_suffix, is_known_file_type
from ..workspace import DependencyGraph, WorkspaceFile
from ..workspace.dependency_graph import MAX_DEPENDENCY_DEPTH
from ..workspace.gitattributes import WorkingTreeEncodingIndex
from ..workspace.resolver import get_lowercase_basename
from .conversion import BlockReason, DryRunResult

_SERVER_CODE_REASON = BlockReason("It is server code, which may talk to a database in the old encoding.", "code")
_UNKNOWN_TYPE_REASON = BlockReason("Nothing shows what reads a file of this kind.", "name")
_TOO_DEEP_REASON = BlockReason(
    f"It is more than {MAX_DEPENDENCY_DEPTH} imports or includes below the file that gives it its encoding."
)
_INDEX_STEMS = ("index", "default")


class FileSafety:
    """Decides for each file of `graph` on its own. With `is_explicit`, the user named every file."""

    def __init__(
        self,
        graph: DependencyGraph[DryRunResult],
        get_write_block_reason: Callable[[WorkspaceFile], str | None],
        *,
        include_code: bool,
        is_explicit: bool,
    ) -> None:
        self._graph = graph
        self._metadata = graph.metadata
        self._get_write_block_reason = get_write_block_reason
        self._include_code = include_code
        self._is_explicit = is_explicit
        self._working_tree_encodings = WorkingTreeEncodingIndex(graph.workspace)
        self._get_reader_reason = cache(self._find_reader_reason_of_key)

    def is_explicit(self, path: str) -> bool:
        file = self._graph.files[path]
        return file.is_explicit or (self._is_explicit and not file.skip_reason)

    def is_unconverted_code(self, path: str) -> bool:
        """Check whether `path` is server code that the user did not ask to convert."""
        is_requested = (self._include_code or self.is_explicit(path)) and not self._graph.files[path].skip_reason
        return self._metadata[path].file_type.role == "code" and not is_requested

    def is_linked(self, path: str) -> bool:
        return get_lowercase_basename(path) in self._graph.linked_basenames

    def iter_reader_keys(self, path: str) -> Iterator[tuple[str, str]]:
        """Iterate over the keys, in the graph's ReaderIndex, of the references by which code may open `path`."""
        role, stem = self._metadata[path].file_type.role, posixpath.splitext(get_lowercase_basename(path))[0]
        # A page or a script that visitors reach is taken for program data only if a program has its name or suffix.
        is_reached = self.is_linked(path) or (role == "page" and stem in _INDEX_STEMS)
        is_data = role in ("data", "part") or (role == "page" and not is_reached)
        return self._graph.readers.iter_keys(
            path, is_partial_name_enough=is_data, is_any_name_enough=is_data and not is_reached
        )

    def find_edit_block_reason(self, path: str) -> BlockReason | None:
        """Explain why the bytes of `path` must not change at all, or return None."""
        file = self._graph.files[path]
        if reason := file.skip_reason or self._get_write_block_reason(file):
            return BlockReason(reason)
        if origin := self._graph.integrity_origins.get(path):
            return BlockReason(f"{origin} gives a hash of its bytes, in an integrity attribute.")
        if location := self._working_tree_encodings.find_line(path):
            return BlockReason(f"{location} gives it a working-tree-encoding. Remove that attribute first.")
        return None

    def find_block_reason(self, path: str) -> BlockReason | None:
        """Explain why the file at `path` is blocked regardless of which other files are, or return None."""
        graph, metadata = self._graph, self._metadata[path]
        if graph.files[path].is_excluded:
            return BlockReason(graph.files[path].skip_reason)
        if self.is_unconverted_code(path):
            return _SERVER_CODE_REASON
        if path in graph.too_deep_paths and (metadata.is_legacy or path in graph.forms):
            return _TOO_DEEP_REASON
        if metadata.file_type_name == "asp" and not metadata.has_source_directive and not graph.is_included(path):
            return BlockReason(
                "It has no <%@ CodePage %> directive, so the server would not read it as UTF-8. Add one."
            )
        if not metadata.extra.is_changed:
            return None
        return (
            self.find_edit_block_reason(path)
            or (None if self.is_explicit(path) else self._find_unknown_type_reason(path))
            or metadata.extra.block_reason
            or self._find_reader_reason(path)
        )

    def _find_unknown_type_reason(self, path: str) -> BlockReason | None:
        metadata = self._metadata[path]
        file_type = metadata.file_type
        is_used_by_page = path in self._graph.incoming_edges or self.is_linked(path)
        if file_type.conversion_hazard:
            return metadata.extra.block_reason
        if not is_known_file_type(path, file_type):
            return _UNKNOWN_TYPE_REASON
        if is_used_by_page:
            return None
        if has_unknown_suffix(path) and file_type.role != "code":
            return _UNKNOWN_TYPE_REASON
        is_for_people = file_type.is_page or file_type.name in ("text", "subtitles")
        if metadata.actual_encoding.startswith(("UTF-16", "UTF-32")) and not is_for_people:
            return BlockReason("No page loads it, and a program that needs UTF-16 may reject UTF-8.", "name")
        if (
            file_type.syntax == "xml"
            and metadata.is_legacy
            and metadata.encoding_source not in ("xml", "header", "bom")
        ):
            return BlockReason("It does not declare its encoding, so its reader does not follow the XML rules.", "name")
        return None

    def _find_reader_reason(self, path: str) -> BlockReason | None:
        """Explain why a program or a script needs the legacy bytes of `path`, or return None."""
        graph, metadata = self._graph, self._metadata[path]
        role = metadata.file_type.role
        for edge in graph.incoming_edges.get(path, ()):
            is_jsp_include = edge.is_include and self._metadata[edge.origin].file_type_name == "jsp"
            if is_jsp_include and metadata.is_legacy and not metadata.has_source_directive:
                return BlockReason(f"{edge.origin} includes it, and it has no pageEncoding directive of its own.")
        if role == "code":
            return None
        reasons = [self._get_reader_reason(key, role) for key in self.iter_reader_keys(path)]
        if role == "part" and path not in graph.incoming_edges and self._first_legacy_code_path:
            # Any server code may include a template that has no known includer.
            reasons.append(self._build_code_reader_reason(self._first_legacy_code_path))
        if role in ("data", "part") and self._first_unreadable_code_path:
            reasons.append(BlockReason(f"{self._first_unreadable_code_path} is unreadable, and may read it.", "name"))
        is_explicit = self.is_explicit(path)
        return next((item for item in reasons if item and not (is_explicit and item.override_option == "name")), None)

    def _build_code_reader_reason(self, reader: str) -> BlockReason:
        override_option = None if self._graph.files[reader].skip_reason else _SERVER_CODE_REASON.override_option
        return BlockReason(f"Server code that stays as it is may read it, such as {reader}.", override_option)

    def _find_reader_reason_of_key(self, key: tuple[str, str], target_role: FileRole) -> BlockReason | None:
        """Explain why a file that has the reference `key` will still decode its target with a legacy encoding."""
        origins = self._graph.readers.get_origins(key)
        if key[0] == "fetches":
            # The decoder for a data file is often in another script than the file name.
            scripts = origins if target_role in ("page", "linked") else self._decoding_script_paths
            decoder = next((path for path in scripts if self._metadata[path].has_script_decoder), None)
        elif reader := next(filter(self.is_unconverted_code, origins), None):
            return self._build_code_reader_reason(reader)
        else:
            decoder = next((path for path in origins if self._metadata[path].has_program_decoder), None)
        if decoder:
            return BlockReason(f"{decoder} may decode it with an encoding that it names. Change that first.")
        # A script is named by build settings and manifests, which do not decode it.
        sources = origins if key[0] == "reads" and target_role != "linked" else ()
        source = next((path for path in sources if self._metadata[path].file_type.role != "code"), None)
        return BlockReason(f"{source} stays as it is, and may read it.", "name") if source else None

    @cached_property
    def _decoding_script_paths(self) -> list[str]:
        return [path for path, metadata in self._metadata.items() if metadata.has_script_decoder]

    @cached_property
    def _first_legacy_code_path(self) -> str | None:
        """The first server code file that needs converting but is not converted."""
        changed_paths = (path for path, metadata in self._metadata.items() if metadata.extra.is_changed)
        return next(filter(self.is_unconverted_code, changed_paths), None)

    @cached_property
    def _first_unreadable_code_path(self) -> str | None:
        file_types = ((path, get_file_type_by_name(path)) for path in self._graph.errors)
        return next((path for path, item in file_types if item and item.role == "code" and item.is_program), None)
