"""Propagates blocks through the dependency graph, so that converted and unconverted files work together."""

import os
import posixpath
from collections import defaultdict, deque
from functools import cache
from itertools import islice

from ..file_types.registry import FILE_TYPES, get_file_type_by_name
from ..workspace import DependencyGraph
from ..workspace.charset_directives import CharsetDirective
from ..workspace.dependency_graph import Edge, Form
from ..workspace.files import OUTSIDE_WORKSPACE_REASON
from .conversion import BlockReason, DryRunResult
from .file_safety import FileSafety

_UNDECLARABLE_REASON = BlockReason(
    "It is put together on the server, and none of its parts can declare UTF-8. Add a meta tag first."
)
# In the search for files that an .htaccess file covers and that the user did not name.
_MAX_SEARCHED_FILES = 20_000


class BlockPropagation:
    """Computes three sets that only grow, so the cost is linear in the number of references.

    `block_reasons` has the files whose bytes must not change. `legacy_paths` has the files that must still be decoded
    with a legacy encoding. `retained_directives` has the server settings that keep their charset, each with the reason.
    """

    def __init__(self, graph: DependencyGraph[DryRunResult], safety: FileSafety) -> None:
        self.block_reasons: dict[str, BlockReason] = {}
        self.legacy_paths: set[str] = set()
        self.retained_directives: dict[CharsetDirective, str] = {}
        self.paths_by_directive: defaultdict[CharsetDirective, list[str]] = defaultdict(list)
        self._graph, self._metadata, self._safety = graph, graph.metadata, safety
        self._block_queue: deque[str] = deque()
        self._legacy_queue: deque[str] = deque()
        self._visited_reader_keys: set[tuple[str, str]] = set()
        self._forms_by_receiver: defaultdict[str, list[tuple[str, Form]]] = defaultdict(list)
        self._frozen_scripts: set[str] = set()
        self._visited_loaders: set[str] = set()
        self._paths_by_reader_key: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self.find_legacy_directives = cache(self._find_legacy_directives)
        self._find_unlisted_file_reason = cache(self._search_unlisted_files)
        self._add_initial_blocks()
        while self._block_queue or self._legacy_queue:
            if self._block_queue:
                self._propagate_block(self._block_queue.popleft())
            else:
                self._propagate_legacy_encoding(self._legacy_queue.popleft())

    def is_read_by_program(self, path: str) -> bool:
        return self._graph.is_included(path) or any(self._safety.iter_reader_keys(path))

    def has_retained_directive(self, path: str) -> bool:
        return any(directive in self.retained_directives for directive in self.find_legacy_directives(path))

    def inherits_legacy_encoding(self, edge: Edge) -> bool:
        """Check whether the target of `edge`, a load or a frame, needs the old encoding of the origin."""
        metadata = self._metadata.get(edge.target)
        if edge.charset or not metadata:
            return not edge.charset and edge.target in self._graph.errors
        if metadata.file_type.role == "code":
            # A program that stays may print text from a database. PHP sends a charset for a page by default.
            is_php_page = edge.relation == "frames" and metadata.is_ascii and metadata.file_type_name == "php"
            return edge.target in self.block_reasons and not metadata.sends_header and not is_php_page
        has_unknown_header = not all(item.is_certain for item in self.find_legacy_directives(edge.target))
        return edge.target in self.legacy_paths and (has_unknown_header or not metadata.is_self_declared)

    def _add_initial_blocks(self) -> None:
        graph, safety = self._graph, self._safety
        for path in [*self._metadata, *graph.errors]:
            for directive in self.find_legacy_directives(path):
                self.paths_by_directive[directive].append(path)
        for path, metadata in self._metadata.items():
            for key in (
                safety.iter_reader_keys(path) if metadata.is_legacy and metadata.file_type.role != "code" else ()
            ):
                self._paths_by_reader_key[key].append(path)
            if block_reason := self._find_initial_block_reason(path):
                self._block_file(path, block_reason)
        for path in graph.errors:
            self._require_legacy_encoding(path)
        self._block_undeclarable_pages()
        self._block_unknown_partners()
        for directive in list(self.paths_by_directive):
            if reason := self._find_retention_reason(directive):
                self._retain_directive(directive, reason)

    def _find_initial_block_reason(self, path: str) -> BlockReason | None:
        graph, metadata, safety = self._graph, self._metadata[path], self._safety
        if block_reason := safety.find_block_reason(path) or self._find_header_block_reason(path):
            return block_reason
        is_linked_text = metadata.file_type_name == "text" and metadata.is_legacy and safety.is_linked(path)
        if is_linked_text and metadata.encoding_source != "header" and self._is_named_by_program(path):
            return BlockReason("Browsers would need a BOM in it, but a program reads it too.")
        # An ASCII file may need an edit too: a pin or a meta tag.
        has_references = path in graph.forms or path in graph.outgoing_edges or path in graph.unresolved_references
        return safety.find_edit_block_reason(path) if has_references and not metadata.extra.is_changed else None

    def _is_named_by_program(self, path: str) -> bool:
        keys = self._safety.iter_reader_keys(path)
        return self._graph.is_included(path) or any(relation == "reads" for relation, _ in keys)

    def _block_unknown_partners(self) -> None:
        """Block each file whose unknown dependency or form receiver cannot be pinned by an attribute."""
        for path, references in self._graph.unresolved_references.items():
            embed = next((reference for reference in references if reference.relation == "embeds"), None)
            if embed and not self._safety.is_explicit(path):
                reason = f"It includes {embed.target}, which was not found and may be in the old encoding."
                self._freeze_file(path, BlockReason(reason, "name"))
        for edges in self._graph.outgoing_edges.values():
            for edge in edges:
                if edge.charset and edge.tag_url is None:
                    self._block_loaded_programs(edge)
        for path, forms in self._graph.forms.items():
            is_code = self._metadata[path].file_type.role == "code"
            for form in forms:
                programs = [item for item in form.receivers if self._get_role(item) == "code"]
                for program in programs:
                    self._forms_by_receiver[program].append((path, form))
                if form.reference.tag_url is None and form.reference.charset:
                    self._block_form_receivers(path, form)
                is_unpinnable = form.reference.tag_url is None and not programs and not form.reference.charset
                if is_unpinnable and not is_code and not self._safety.is_explicit(path):
                    reason = f"A script in {path} writes a form, which would submit UTF-8. Give it accept-charset."
                    self._freeze_file(path, BlockReason(reason, "name"))

    def _block_undeclarable_pages(self) -> None:
        """Block each page that is made only of includes, none of which declares an encoding."""
        graph = self._graph
        declared_paths = [path for path, metadata in self._metadata.items() if metadata.is_self_declared]
        declaring_paths = graph.find_includers(declared_paths)
        for path, edges in graph.outgoing_edges.items():
            is_root = self._metadata[path].file_type_name == "include" and path not in graph.incoming_edges
            if is_root and path not in declaring_paths and any(edge.is_include for edge in edges):
                self._block_file(path, _UNDECLARABLE_REASON)

    def _get_role(self, path: str) -> str | None:
        return self._metadata[path].file_type.role if path in self._metadata else None

    def _find_legacy_directives(self, path: str) -> tuple[CharsetDirective, ...]:
        """Find the server settings that may serve `path` with a legacy charset."""
        graph, metadata = self._graph, self._metadata.get(path)
        file_type = metadata.file_type if metadata else get_file_type_by_name(path)
        if not file_type:
            return ()
        directives = graph.get_options(path).find_charset_directives(file_type)
        directives = tuple(directive for directive in directives if directive.may_be_legacy)
        if not directives or not metadata or any(directive.may_transcode for directive in directives):
            return directives
        # An include is not served directly, and a BOM overrides the header.
        if metadata.encoding_source == "bom" or (graph.is_included(path) and not self._safety.is_linked(path)):
            return ()
        # A program's own header overrides the defaults.
        if metadata.sends_header:
            return tuple(directive for directive in directives if directive.kind not in ("default", "php"))
        return directives

    def _find_header_block_reason(self, path: str) -> BlockReason | None:
        directive = next((item for item in self.find_legacy_directives(path) if item.may_transcode), None)
        message = "may make the server convert it from the old encoding. Remove that line first."
        return BlockReason(f"{directive.location} {message}") if directive else None

    def _find_retention_reason(self, directive: CharsetDirective) -> str | None:
        """Explain why `directive` cannot be updated whichever files are converted, or return None."""
        graph = self._graph
        if not directive.is_certain:
            return "Its effect is not known."
        for path in self.paths_by_directive[directive]:
            file_type = self._metadata[path].file_type if path in self._metadata else FILE_TYPES["other"]
            options = graph.get_options(path)
            if unknown := next(
                (item for item in options.find_charset_directives(file_type) if not item.is_certain), None
            ):
                return f"{unknown.location} may override it."
        if directive.htaccess_path not in graph.workspace.files:
            return OUTSIDE_WORKSPACE_REASON
        if block_reason := self._safety.find_edit_block_reason(directive.htaccess_path):
            return block_reason.reason
        return self._find_unlisted_file_reason(posixpath.dirname(directive.htaccess_path))

    def _search_unlisted_files(self, directory: str) -> str | None:
        """Return a reason that names a text file under `directory` that is on disk but not in the workspace."""
        workspace = self._graph.workspace
        if not workspace.root:
            return None
        paths = (
            os.path.relpath(os.path.join(parent, name), workspace.root).replace(os.sep, "/")  # noqa: PTH118
            for parent, _, names in os.walk(workspace.root / directory)
            for name in names
        )
        for path in islice(paths, _MAX_SEARCHED_FILES):
            if path not in workspace.files and get_file_type_by_name(path):
                return f"It also covers {path}, which was not among the files to convert."
        return None

    def _block_file(self, path: str, block_reason: BlockReason) -> None:
        if path not in self.block_reasons and path in self._metadata:
            self.block_reasons[path] = block_reason
            self._block_queue.append(path)

    def _require_legacy_encoding(self, path: str) -> None:
        if path not in self.legacy_paths:
            self.legacy_paths.add(path)
            self._legacy_queue.append(path)

    def _freeze_file(self, path: str, block_reason: BlockReason) -> None:
        """Keep the legacy encoding in which the references of `path` are decoded and its forms are submitted."""
        stack = [path]
        while stack:
            path = stack.pop()
            if self._metadata[path].file_type_name != "script":
                if self._metadata[path].propagated_encoding != "UTF-8":
                    self._block_file(path, block_reason)
                    self._require_legacy_encoding(path)
            elif path not in self._frozen_scripts:
                # What a script writes inherits the encoding of the page, not that of the script.
                self._frozen_scripts.add(path)
                stack += (edge.origin for edge in self._graph.incoming_edges.get(path, ()))

    def _retain_directive(self, directive: CharsetDirective, reason: str) -> None:
        """Keep the legacy charset of `directive`, and block the files it covers that cannot override it with a BOM."""
        if directive in self.retained_directives:
            return
        self.retained_directives[directive] = reason
        verb = "must go on serving" if directive.is_certain else "may serve"
        message = f"{directive.location} {verb} it as {directive.encoding or 'another charset'}. {reason}"
        for path in self.paths_by_directive[directive]:
            file_type = self._metadata[path].file_type if path in self._metadata else FILE_TYPES["other"]
            rejects_bom = file_type.role in ("part", "code", "other") or file_type.name in ("json", "gettext")
            if rejects_bom or (file_type.role == "data" and self._is_named_by_program(path)):
                self._block_file(path, BlockReason(message))

    def _propagate_block(self, path: str) -> None:
        """Block the files whose conversion would break the blocked file at `path`, or be broken by it."""
        metadata, graph = self._metadata[path], self._graph
        is_code, is_utf_8 = metadata.file_type.role == "code", metadata.propagated_encoding == "UTF-8"
        for edge in graph.outgoing_edges.get(path, ()):
            if edge.is_include and (is_code or not is_utf_8):
                self._block_file(edge.target, BlockReason(f"It is included by {path}, which stays as it is."))
            if self._is_legacy_dependency(edge):
                self._freeze_dependent(edge)
            self._block_loaded_programs(edge)
        for form in graph.forms.get(path, ()):
            self._block_form_receivers(path, form)
        # Its tags cannot be pinned, so its encoding must not change through a header or a loader either.
        has_unknown_partners = path in graph.forms or path in graph.unresolved_references
        if has_unknown_partners and not (is_utf_8 or is_code or metadata.file_type_name == "script"):
            self._require_legacy_encoding(path)
        if metadata.is_legacy or (metadata.is_ascii and metadata.extra.is_changed):
            self._require_legacy_encoding(path)
        if is_code:
            self._propagate_code_block(path)

    def _block_loaded_programs(self, edge: Edge) -> None:
        """Block each program whose output is decoded through `edge`, which cannot be edited: it cannot take a BOM."""
        stack = [edge]
        while stack:
            edge = stack.pop()
            target, origin = self._metadata.get(edge.target), self._metadata[edge.origin]
            if not target or edge.is_include or (edge.charset or origin.propagated_encoding or "UTF-8") == "UTF-8":
                continue
            if target.file_type.role == "code" and not target.sends_header and edge.relation == "loads":
                self._block_file(edge.target, BlockReason(f"{edge.origin} goes on loading it in the old encoding."))
            elif target.file_type.role == "linked" and edge.target not in self._visited_loaders:
                self._visited_loaders.add(edge.target)
                stack += self._graph.outgoing_edges.get(edge.target, ())

    def _block_form_receivers(self, path: str, form: Form) -> None:
        """Block the programs that receive `form`, which cannot be edited, unless it already submits UTF-8."""
        if (form.reference.charset or self._metadata[path].propagated_encoding or "utf-8").lower() != "utf-8":
            for receiver in form.receivers:
                if self._get_role(receiver) == "code":
                    self._block_file(receiver, BlockReason(f"{path} goes on sending it a form in the old encoding."))

    def _propagate_code_block(self, path: str) -> None:
        graph = self._graph
        if self._metadata[path].is_ascii:
            for directive in self.find_legacy_directives(path):
                self._retain_directive(directive, f"{path} may send text from a database.")
        for edge in graph.incoming_edges.get(path, ()):
            if self._is_legacy_dependency(edge):
                self._freeze_dependent(edge)
        for origin, form in self._forms_by_receiver.get(path, ()):
            if form.reference.tag_url is None and not form.reference.charset and origin != path:
                reason = f"{origin} writes a form for {path}, which stays as it is. Give it accept-charset."
                self._freeze_file(origin, BlockReason(reason))
        for key in graph.readers.get_keys(path):
            for data_path in self._paths_by_reader_key.pop(key, ()):
                self._block_file(
                    data_path, BlockReason(f"Server code that stays as it is may read it, such as {path}.")
                )

    def _propagate_legacy_encoding(self, path: str) -> None:
        graph = self._graph
        for directive in self.find_legacy_directives(path):
            self._retain_directive(directive, f"{path} stays as it is.")
        for edge in graph.incoming_edges.get(path, ()):
            if self._is_legacy_dependency(edge):
                self._freeze_dependent(edge)
        is_data = self._get_role(path) in ("data", "part", "page") and self._metadata[path].is_legacy
        basename = posixpath.basename(path).lower()
        name_key, stem_key = ("reads", basename), ("mentions", posixpath.splitext(basename)[0])
        for key in self._safety.iter_reader_keys(path) if is_data else ():
            if key[0] == "fetches" or (key[0] == "mentions" and key != stem_key) or key in self._visited_reader_keys:
                continue
            self._visited_reader_keys.add(key)
            for reader in graph.readers.get_origins(key):
                metadata = self._metadata[reader]
                # A partial name alone is too weak a reason to block a program that the user asked for: it is a task.
                has_decoder = metadata.has_program_decoder or metadata.has_script_decoder
                if metadata.file_type.role == "code" and (key == name_key or has_decoder):
                    self._block_file(reader, BlockReason(f"It may read {path}, which stays as it is."))

    def _is_legacy_dependency(self, edge: Edge) -> bool:
        if not edge.is_include:
            return self.inherits_legacy_encoding(edge)
        # The output of a program that stays is not known, even if its source is ASCII.
        is_program_output = self._get_role(edge.target) == "code" and self._get_role(edge.origin) != "code"
        is_program_output = is_program_output and edge.relation == "embeds" and edge.target in self.block_reasons
        return edge.target in self.legacy_paths or is_program_output

    def _freeze_dependent(self, edge: Edge) -> None:
        """Keep the encoding of the origin of `edge`, whose target needs it, unless an attribute can pin the target."""
        is_pinnable = edge.tag_url is not None and edge.origin not in self.block_reasons
        if not is_pinnable:
            verb = "includes" if edge.is_include else "loads"
            reason = f"It {verb} {edge.target}, which stays as it is and would be misread."
            target_reason = self.block_reasons.get(edge.target)
            override_option = "code" if target_reason and target_reason.override_option == "code" else None
            self._freeze_file(edge.origin, BlockReason(reason, override_option))  # type: ignore[arg-type]
