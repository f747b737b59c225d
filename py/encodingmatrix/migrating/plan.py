"""The migration plan: which files are converted, and which BOM, declaration or attribute each then needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from ..file_types.readers import LEGACY_LABEL
from ..file_types.registry import get_file_type_by_name
from ..fixes import Change
from ..fixes.boms import BomPolicy
from ..lazy import compile_lazily
from ..workspace import DependencyGraph, WorkspaceFile
from ..workspace.charset_directives import CharsetDirective
from ..workspace.resolver import has_host
from .blocks import BlockPropagation
from .conversion import ConversionRequirements, DryRunResult
from .file_safety import FileSafety
from .pin_plan import PinPlan

# Apache's stock configuration sends a charset for a name such as index.sjis.html.
_CHARSET_SUFFIX = compile_lazily(rf"(?i)[^/]\.(?:{LEGACY_LABEL.decode()})[\w-]*+\.[^/]++\Z")


class MigrationPlan:
    """Blocks each file of `graph` that is unsafe to convert, and pins what the converted files share with those.

    `block_reasons` has the files that must not change, keyed by path. `retained_directives` has the server settings
    that keep their legacy charset, each with the reason. With `is_explicit`, the user named every file.
    """

    def __init__(
        self,
        graph: DependencyGraph[DryRunResult],
        get_write_block_reason: Callable[[WorkspaceFile], str | None],
        *,
        include_code: bool,
        is_explicit: bool = False,
    ) -> None:
        self._graph, self._metadata = graph, graph.metadata
        self._safety = FileSafety(graph, get_write_block_reason, include_code=include_code, is_explicit=is_explicit)
        self._blocks = BlockPropagation(graph, self._safety)
        self.block_reasons = self._blocks.block_reasons
        self.retained_directives = self._blocks.retained_directives
        self._pins = PinPlan(graph, self._blocks)

    def is_converted(self, path: str) -> bool:
        if path not in self._metadata or path in self.block_reasons:
            return False
        has_pins = self._pins.get_pins(path).has_edits
        return self._metadata[path].extra.is_changed or has_pins or self._must_declare(path)

    def is_conversion_blocked(self, path: str) -> bool:
        """Check whether the file at `path` needs converting but is blocked."""
        return path in self.block_reasons and self._metadata[path].extra.is_changed

    @cached_property
    def directives_to_update(self) -> dict[str, list[CharsetDirective]]:
        """The directives whose charset becomes utf-8, keyed by the path of their .htaccess file."""
        directives_by_path = defaultdict(list)
        for directive in sorted(self._blocks.paths_by_directive.keys() - self.retained_directives.keys()):
            directives_by_path[directive.htaccess_path].append(directive)
        return directives_by_path

    def get_requirements(self, path: str) -> ConversionRequirements:
        pins = self._pins.get_pins(path)
        return ConversionRequirements(self._choose_bom_policy(path), self._must_declare(path), pins)

    def review_tasks(self, path: str, tasks: Iterable[Change]) -> tuple[Change, ...]:
        """Return the `tasks` of the file `path` without those that the plan has done, and with those that it adds."""
        remaining_tasks = [task for task in tasks if not self._is_task_handled(path, task)]
        if self.is_converted(path):
            remaining_tasks += self._pins.iter_partner_tasks(path)
        return (*remaining_tasks, *self._retention_tasks_by_path.get(path, ()))

    def _is_task_handled(self, path: str, task: Change) -> bool:
        graph = self._graph
        if task.code == "header-must-change":
            # Unless the caller gave the header, it came from the server settings, which the plan handles.
            context = graph.get_options(path).context
            return context.content_type is None and context.transport_encoding is None
        if task.code in ("linked-files-change", "forms-change"):
            return self._pins.is_task_handled(path, task)
        if task.code == "reader-must-change":
            is_linked_type = self._metadata[path].file_type.role == "linked"
            return path in graph.incoming_edges or (is_linked_type and not self._safety.is_explicit(path))
        return False

    @cached_property
    def _retention_tasks_by_path(self) -> dict[str, list[Change]]:
        """A task for each retained directive: on its own file, or on the first file it covers if that is outside."""
        tasks_by_path = defaultdict(list)
        for directive, reason in self.retained_directives.items():
            is_inside = directive.htaccess_path in self._graph.workspace.files
            covered_paths = filter(self.is_converted, self._blocks.paths_by_directive[directive])
            path = directive.htaccess_path if is_inside else next(covered_paths, None)
            verb = "still has" if directive.is_certain else "may have"
            message = f"{directive.location} {verb} the server send {directive.encoding or 'a charset'}. {reason}"
            if path:
                tasks_by_path[path].append(Change("charset-kept", message, directive.span if is_inside else None))
        return tasks_by_path

    def _must_declare(self, path: str) -> bool:
        """Check whether `path` is a page, possibly ASCII, that must now declare UTF-8 for its converted includes."""
        metadata = self._metadata[path]
        lacks_declaration = not metadata.is_self_declared or self._blocks.has_retained_directive(path)
        return metadata.file_type.is_page and lacks_declaration and self._pins.converted_sources.get(path, path) != path

    def _choose_bom_policy(self, path: str) -> BomPolicy:
        if self._needs_bom(path):
            return "add"
        return (
            "omit" if self._metadata[path].file_type_name == "csv" and self._blocks.is_read_by_program(path) else "keep"
        )

    def _needs_bom(self, path: str) -> bool:
        """Check whether a browser could decode the converted file as something other than UTF-8 without a BOM."""
        graph, metadata = self._graph, self._metadata[path]
        if self._blocks.has_retained_directive(path) or (metadata.file_type.is_page and _CHARSET_SUFFIX.search(path)):
            return True
        has_known_header = metadata.encoding_source == "header" and all(
            directive.is_certain for directive in graph.get_options(path).find_charset_directives(metadata.file_type)
        )
        if (
            metadata.is_ascii
            or has_known_header
            or (metadata.encoding_source == "directive" and metadata.file_type.role == "linked")
        ):
            return False
        if metadata.file_type_name == "text":
            # Browsers detect legacy encodings in a text file, but never UTF-8.
            return self._safety.is_linked(path)
        if metadata.file_type.role != "linked" or graph.is_included(path):
            return False
        edges = graph.incoming_edges.get(path, ())
        has_legacy_loader = any(
            edge.charset != "UTF-8" if edge.charset else edge.origin in self._legacy_contexts for edge in edges
        )
        is_pinned = any(edge.tag_url in self._pins.get_pins(edge.origin).legacy_load_urls for edge in edges)
        if has_legacy_loader or is_pinned or self._has_unreadable_pages:
            return True
        return self._has_unknown_legacy_loaders and graph.may_have_unknown_loaders(path)

    @cached_property
    def _has_unreadable_pages(self) -> bool:
        file_types = filter(None, map(get_file_type_by_name, self._graph.errors))
        return any(file_type.syntax in ("html", "xhtml") for file_type in file_types)

    @cached_property
    def _has_unknown_legacy_loaders(self) -> bool:
        """Whether a page may load any script with a legacy encoding: it stays, or pins a URL that matches no file."""
        has_blocked_pages = any(
            self.is_conversion_blocked(path) and self._metadata[path].file_type.syntax != "text"
            for path in self.block_reasons
        )
        return has_blocked_pages or any(
            reference.tag_url in self._pins.get_pins(path).legacy_load_urls and not has_host(reference.target)
            for path, references in self._graph.unresolved_references.items()
            for reference in references
        )

    @cached_property
    def _legacy_contexts(self) -> set[str]:
        """The files whose scripts and style sheets may inherit an encoding other than UTF-8 after the migration."""
        graph = self._graph
        is_utf_8_by_path = {path: self._is_own_encoding_utf_8(path) for path in graph.outgoing_edges}
        stack = [path for path, is_utf_8 in is_utf_8_by_path.items() if is_utf_8 is False]
        contexts = set(stack)
        while stack:
            for edge in graph.outgoing_edges.get(stack.pop(), ()):
                if edge.target not in contexts and is_utf_8_by_path.get(edge.target, True) is None:
                    contexts.add(edge.target)
                    stack.append(edge.target)
        return contexts

    def _is_own_encoding_utf_8(self, path: str) -> bool | None:
        """Check whether `path` will pass UTF-8 on to the files that it loads. None means that its loaders decide."""
        metadata, edges = self._metadata[path], self._graph.incoming_edges.get(path, ())
        file_type = metadata.file_type
        if file_type.name == "script":
            return None if edges else False
        if self.is_converted(path) and (file_type.is_page or metadata.is_self_declared or file_type.name == "css"):
            return True
        if self._blocks.find_legacy_directives(path):
            return not self._blocks.has_retained_directive(path)
        if metadata.is_self_declared:
            return metadata.propagated_encoding == "UTF-8"
        has_legacy_charset = any(edge.charset not in (None, "UTF-8") for edge in edges)
        return False if path in self.block_reasons or has_legacy_charset or not edges else None
