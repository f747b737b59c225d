"""Which tags of each converted file need an explicit encoding, and which of its partners no attribute can pin."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from ..decoding import ASCII_COMPATIBLE, Encoding, normalize_label
from ..file_types.readers import ANY_NAME
from ..file_types.references import FileReference
from ..fixes import Change
from ..fixes.pins import NO_PINS, TagPins
from ..workspace import DependencyGraph
from ..workspace.dependency_graph import Edge, Form
from ..workspace.reader_index import get_name_keys
from ..workspace.resolver import get_lowercase_basename, has_host
from .blocks import BlockPropagation
from .conversion import DryRunResult


class PinPlan:
    """The pins that follow from the final `blocks`."""

    def __init__(self, graph: DependencyGraph[DryRunResult], blocks: BlockPropagation) -> None:
        self._graph, self._metadata, self._blocks = graph, graph.metadata, blocks
        self._block_reasons = blocks.block_reasons
        converted_paths = [
            path for path, item in self._metadata.items() if item.is_legacy and path not in self._block_reasons
        ]
        # For each file that is converted from a legacy encoding or includes such a file, that file.
        self.converted_sources = graph.find_includers(converted_paths)
        self._pins_by_path = {path: pins for path in self._metadata if (pins := self._build_pins(path)) != NO_PINS}

    def get_pins(self, path: str) -> TagPins:
        return self._pins_by_path.get(path, NO_PINS)

    def is_task_handled(self, path: str, task: Change) -> bool:
        """Check whether the pins of `path` make `task`, which is about its forms or its linked files, unnecessary."""
        graph = self._graph
        if task.code == "linked-files-change":
            pinned_urls = self.get_pins(path).legacy_load_urls
            references = graph.unresolved_references.get(path, ())
            return all(reference.tag_url in pinned_urls for reference in references if reference.relation == "loads")
        if task.code == "forms-change":
            pinned_urls = self.get_pins(path).legacy_form_urls
            return all(
                form.reference.charset or form.reference.tag_url in pinned_urls or self._is_received_as_utf_8(form)
                for form in graph.forms.get(path, ())
            )
        return False

    def iter_partner_tasks(self, path: str) -> Iterator[Change]:
        """Generate a task for each unknown partner of the converted `path` that no attribute can pin."""
        for reference in self._graph.unresolved_references.get(path, ()):
            if reference.relation == "embeds" and self._get_legacy_label(path):
                yield Change("line-to-check", f"It includes {reference.target}, which must now be UTF-8 too.")
            elif reference.relation == "frames" and self._get_legacy_label(path):
                yield Change("line-to-check", f"It frames {reference.target}, which must now declare its own encoding.")
        if path in self._utf_8_programs:
            for key in self._graph.readers.get_keys(path):
                if blocked_path := self._legacy_path_by_reader_key.get(key):
                    yield Change("line-to-check", f"It may read {blocked_path} by a computed name, and that stays.")
        for form in self._graph.forms.get(path, ()):
            is_pinned = form.reference.tag_url in self.get_pins(path).legacy_form_urls
            if is_pinned and form.reference.target and self._may_reach_converted_program(form):
                message = f"Remove accept-charset from its form if {form.reference.target} is a converted program."
                yield Change("line-to-check", message)
            is_unpinnable = form.reference.tag_url is None and not form.reference.charset
            if is_unpinnable and self._get_legacy_label(path) and not self._is_received_as_utf_8(form):
                yield Change("line-to-check", f"It writes a form for {form.reference.target}, which now submits UTF-8.")

    @cached_property
    def _legacy_path_by_reader_key(self) -> dict[tuple[str, str], str]:
        """A file that stays in a legacy encoding, for each partial name such as "*.php" or a stem that matches one."""
        path_by_key = {}
        for path in self._block_reasons:
            basename, suffix_pattern = get_name_keys(path)
            if self._metadata[path].is_legacy and self._metadata[path].file_type.role != "linked":
                path_by_key["reads", suffix_pattern] = path
                if self._metadata[path].file_type.role != "code":
                    path_by_key["mentions", basename.removesuffix(suffix_pattern[1:])] = path
        # A file without a suffix has the pattern of a wholly computed name.
        path_by_key.pop(("reads", ANY_NAME), None)
        return path_by_key

    def _get_legacy_label(self, path: str) -> str:
        """Get the label of the encoding in which `path` loaded its files and submitted its forms, or "" for UTF-8."""
        name = self._metadata[path].propagated_encoding
        if not name and path in self.converted_sources:
            name = self._metadata[self.converted_sources[path]].actual_encoding
        encoding = normalize_label(name or "")
        is_legacy = encoding is Encoding.ISO_2022_JP or (
            encoding in ASCII_COMPATIBLE and encoding is not Encoding.UTF_8
        )
        return str(encoding).lower() if is_legacy else ""

    def _may_change_encoding(self, path: str) -> bool:
        """Check whether the unblocked `path` may be decoded with another encoding after the migration."""
        metadata = self._metadata[path]
        if metadata.extra.is_changed or path in self.converted_sources:
            return True
        if self._blocks.find_legacy_directives(path):
            return not self._blocks.has_retained_directive(path)
        return path in self._graph.incoming_edges and not metadata.is_self_declared

    def _build_pins(self, path: str) -> TagPins:
        graph, metadata = self._graph, self._metadata[path]
        if path in self._block_reasons:
            return NO_PINS
        forms, edges = graph.forms.get(path, ()), graph.outgoing_edges.get(path, ())
        utf_8_tags: list[FileReference | Edge] = [
            *(form.reference for form in forms if self._is_received_as_utf_8(form)),
            *(edge for edge in edges if edge.target in self._utf_8_programs),
        ]
        outdated_urls = (tag.tag_url for tag in utf_8_tags if (tag.charset or "utf-8").lower() != "utf-8")
        pins = TagPins(utf_8_urls=_collect_urls(outdated_urls))
        if metadata.extra.has_query_edits:
            names = graph.linked_program_names.get(path, set()) & self._utf_8_program_names
            # A URL that has only a query goes to the program that printed it.
            pins = pins._replace(utf_8_program_names=frozenset(names | {""} if path in self._utf_8_programs else names))
        if not (self._may_change_encoding(path) and (label := self._get_legacy_label(path))):
            return pins
        # A computed URL may denote a converted file.
        unknown_loads = (item for item in graph.unresolved_references.get(path, ()) if item.target != ANY_NAME)
        legacy_loads = (
            edge for edge in edges if edge.relation == "loads" and self._blocks.inherits_legacy_encoding(edge)
        )
        load_urls = _collect_urls(tag.tag_url for tags in (unknown_loads, legacy_loads) for tag in tags)
        form_urls = _collect_urls(form.reference.tag_url for form in forms if self._needs_legacy_pin(path, form))
        return (
            pins._replace(label=label, legacy_load_urls=load_urls, legacy_form_urls=form_urls)
            if load_urls or form_urls
            else pins
        )

    def _needs_legacy_pin(self, path: str, form: Form) -> bool:
        """Check whether `form`, in the file `path`, must go on submitting the old encoding."""
        if form.reference.charset or self._is_received_as_utf_8(form):
            return False
        # A script or a rewrite rule decides where it goes, most likely to the program that the page belongs to.
        names = self._graph.linked_program_names.get(path, set())
        is_part_of_program = path in self._utf_8_programs or not names.isdisjoint(self._utf_8_program_names)
        return not (is_part_of_program and self._may_reach_converted_program(form))

    def _may_reach_converted_program(self, form: Form) -> bool:
        """Check whether `form` names neither a program nor another host, while some program is converted."""
        receivers = (self._metadata[path] for path in form.receivers if path in self._metadata)
        is_known = has_host(form.reference.target) or any(item.file_type.role == "code" for item in receivers)
        return bool(self._utf_8_programs) and not is_known and not form.reference.target.startswith("mailto:")

    def _is_received_as_utf_8(self, form: Form) -> bool:
        return bool(form.receivers) and all(receiver in self._utf_8_programs for receiver in form.receivers)

    @cached_property
    def _utf_8_programs(self) -> set[str]:
        """The programs whose encoding the migration changes to UTF-8, and the files that they include."""
        graph = self._graph
        unblocked_items = [(path, item) for path, item in self._metadata.items() if path not in self._block_reasons]
        changed_paths = graph.find_includers(path for path, item in unblocked_items if item.extra.is_changed)
        stack = [
            path
            for path, item in unblocked_items
            if item.file_type.role == "code" and (path in changed_paths or self._blocks.find_legacy_directives(path))
        ]
        paths = set(stack)
        while stack:
            for edge in graph.outgoing_edges.get(stack.pop(), ()):
                if edge.is_include and edge.target not in paths and edge.target not in self._block_reasons:
                    paths.add(edge.target)
                    stack.append(edge.target)
        return paths

    @cached_property
    def _utf_8_program_names(self) -> set[str]:
        return set(map(get_lowercase_basename, self._utf_8_programs))


def _collect_urls(urls: Iterable[str | None]) -> frozenset[str]:
    return frozenset(url for url in urls if url is not None)
