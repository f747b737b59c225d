"""Renaming the files whose names are not UTF-8, together with the links to them.

A link reaches such a file only through percent escapes of its bytes, which are unmistakable in any syntax. A name is
kept if any mention of it is not a link that can be updated.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from ..fixes import Change
from ..lazy import compile_lazily
from ..workspace import DependencyGraph, Workspace, WorkspaceFile
from ..workspace.files import VERSION_CONTROL_REASON, WorkspaceDirectory
from .file_names import decode_name, detect_name_encoding
from .name_mentions import NameIndex
from .outcomes import Outcome

_MAX_NAME_BYTES = 255
_URL_CONTEXT_BYTES = 2000
_URL_PREFIX = compile_lazily(rb"""[^\s"'`<>(]*+""")
_ABSOLUTE_URL = compile_lazily(rb"(?i)(?:\A|=)(?:[a-z][a-z0-9+.-]*+:)?//")


class RenamePlan:
    """The renames of a workspace, which are none until `choose_names`. `link_changes` is keyed by the linking file."""

    def __init__(self, workspace: Workspace, graph: DependencyGraph[Any]) -> None:
        self.link_changes: dict[str, tuple[Change, ...]] = {}
        self._workspace = workspace
        self._graph = graph
        self._is_renaming = False
        # Both are keyed by the stored bytes of a path component. Equal components get equal names in every directory.
        self._new_names: dict[bytes, str] = {}
        self._block_reasons: dict[bytes, str] = {}
        self._old_names = {name for file in workspace.files.values() for name, _ in _iter_legacy_components(file)}
        self._name_index = NameIndex(self._old_names)
        self._raw_names_by_path = dict(self._iter_server_side_names()) if self._old_names else {}
        self._opener_by_name = {name: path for path, names in self._raw_names_by_path.items() for name in names}

    def get_conversion_block_reason(self, file: WorkspaceFile) -> str | None:
        """Explain why `file` must keep its encoding as long as some name does, or return None.

        A server or a program opens a file by the bytes in its source, so converting those needs the rename.
        """
        hint = "" if self._is_renaming else " --rename-files converts both."
        if kept_names := self._raw_names_by_path.get(file.path, set()) - self._new_names.keys():
            old_name = min(kept_names).decode(errors="backslashreplace")
            return f"It may open the file {old_name} by the bytes of that name, which are not UTF-8.{hint}"
        for name, _ in _iter_legacy_components(file) if self._opener_by_name else ():
            if name in self._opener_by_name and name not in self._new_names:
                return f"{self._opener_by_name[name]} may include it by a name that is not UTF-8.{hint}"
        return None

    def choose_names(self) -> None:
        """Decode the names, and block those that would collide."""
        self._is_renaming = True
        self._decode_names()
        self._block_collisions()
        self._discard_blocked_names()

    def plan_links(
        self, get_link_block_reason: Callable[[WorkspaceFile], str | None], is_converted: Callable[[str], bool]
    ) -> bool:
        """Find the links to the new names, and block each rename that would break a reference.

        Return whether that changed a result of `get_conversion_block_reason`, so that the caller must plan again.
        """
        self.link_changes = {}
        if not self._new_names:
            return False
        links_by_path = {
            path: list(self._find_links(file, get_link_block_reason, is_converted(path)))
            for path, file in self._graph.files.items()
            if file.skip_reason != VERSION_CONTROL_REASON
        }
        discarded_names = self._discard_blocked_names()
        for path, links in links_by_path.items():
            if changes := tuple(change for name, change in links if name in self._new_names):
                self.link_changes[path] = changes
        return not discarded_names.isdisjoint(self._opener_by_name)

    def apply_to_file(self, file: WorkspaceFile) -> WorkspaceFile:
        """Return `file` with its output path."""
        if not (self._new_names and file.legacy_path_bytes):
            return file
        path, name_bytes = self._rename_path(file)
        return replace(file, path=path, zip_name_bytes=name_bytes)

    def apply_to_directory(self, directory: WorkspaceDirectory) -> WorkspaceDirectory:
        """Return `directory` with its output path."""
        if not (self._new_names and directory.legacy_path_bytes):
            return directory
        path, name_bytes = self._rename_path(directory)
        return replace(directory, path=path, zip_name_bytes=name_bytes)

    def update_links(self, data: bytes, path: str) -> bytes:
        """Return `data`, the new content of the file at `path`, with its links pointing to the new names."""
        if path not in self.link_changes:
            return data
        segments: list[bytes] = []
        offset = 0
        for (start, end), name, is_complete in self._name_index.iter_mentions(data):
            if is_complete and name in self._new_names and start >= offset:
                segments += data[offset:start], quote(self._new_names[name]).encode()
                offset = end
        return b"".join((*segments, data[offset:]))

    def add_to_outcome(self, outcome: Outcome, file: WorkspaceFile) -> Outcome:
        """Return `outcome` with the rename of `file` as a change, and with a task if its path is still not UTF-8."""
        if not (old_bytes := file.legacy_path_bytes):
            return outcome
        output_file = self.apply_to_file(file)
        changes, tasks = outcome.changes, outcome.tasks
        if output_file.legacy_path_bytes != old_bytes:
            old_path = old_bytes.decode(errors="backslashreplace")
            changes += (Change("file-renamed", "Its name is now UTF-8.", None, old_path, output_file.path),)
        if reason := next(filter(None, map(self._block_reasons.get, old_bytes.split(b"/"))), None):
            tasks += (Change("rename-blocked", f"Its name is not UTF-8, and cannot be changed safely. {reason}"),)
        elif output_file.legacy_path_bytes:
            tasks += (Change("name-not-utf-8", "Its name is not UTF-8. --rename-files renames it with its links."),)
        return replace(outcome, path=output_file.path, changes=changes, tasks=tasks)

    def _rename_path(self, entry: WorkspaceFile | WorkspaceDirectory) -> tuple[str, bytes | None]:
        """Return the new path of `entry`, and the bytes of its zip name if a component is still not UTF-8."""
        components = list(_iter_components(entry))
        path = "/".join(self._new_names.get(name, text) for name, text in components)
        name_bytes = b"/".join(
            self._new_names[name].encode() if name in self._new_names else name for name, _ in components
        )
        return path, name_bytes if entry.zip_name_bytes and name_bytes != path.encode() else None

    def _iter_server_side_names(self) -> Iterator[tuple[str, set[bytes]]]:
        """Iterate over the path of each program, template or page with includes that has old names, and those names."""
        for path, metadata in self._graph.metadata.items():
            data = self._graph.files[path].read_document().data if metadata.is_legacy else b""
            is_server_side = metadata.file_type.role in ("code", "part", "other") or b"#include" in data
            if is_server_side and (names := self._name_index.find_raw_names(data)):
                yield path, names

    def _discard_blocked_names(self) -> set[bytes]:
        blocked_names = self._new_names.keys() & self._block_reasons.keys()
        for name in blocked_names:
            del self._new_names[name]
        return blocked_names

    def _decode_names(self) -> None:
        graph, names_by_encoding = self._graph, defaultdict(set)
        language = None
        for file in self._workspace.files.values():
            for name, text in _iter_legacy_components(file):
                if file.is_excluded or file.skip_reason == VERSION_CONTROL_REASON:
                    self._block_reasons[name] = f"{file.path} is skipped. {file.skip_reason}"
                elif file.zip_name_bytes:
                    self._new_names[name] = text
                else:
                    options = graph.get_options(file.path)
                    names_by_encoding[options.encoding].add(name)
                    language = options.hints.language
        site_encodings = sorted(
            {metadata.actual_encoding for metadata in graph.metadata.values() if metadata.is_legacy}
            - {"UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"}
        )
        for given_encoding, names in names_by_encoding.items():
            encoding = given_encoding or detect_name_encoding(names, site_encodings, language)
            for name in names:
                if not encoding:
                    self._block_reasons[name] = "The encoding of the name is not certain. Give it with --encoding."
                elif not (new_name := decode_name(name, encoding)):
                    self._block_reasons[name] = f"The name is not valid {encoding}. Give its encoding with --encoding."
                elif len(new_name.encode()) > _MAX_NAME_BYTES:
                    self._block_reasons[name] = f"In UTF-8, the name is longer than {_MAX_NAME_BYTES} bytes."
                else:
                    self._new_names[name] = new_name

    def _block_collisions(self) -> None:
        """Block each rename whose new name another entry of the same directory has or gets."""
        old_names_by_path: defaultdict[tuple[bytes, str], set[bytes]] = defaultdict(set)
        entries: list[WorkspaceFile | WorkspaceDirectory] = [
            *self._workspace.files.values(),
            *self._workspace.directories,
        ]
        for entry in entries:
            parent = b""
            for name, text in _iter_components(entry):
                old_names_by_path[parent, self._new_names.get(name, text)].add(name)
                parent += name + b"/"
        for (_, new_name), old_names in old_names_by_path.items():
            for name in old_names & self._new_names.keys() if len(old_names) > 1 else ():
                self._block_reasons[name] = f"Another file has the name {new_name}."

    def _find_links(
        self, file: WorkspaceFile, get_link_block_reason: Callable[[WorkspaceFile], str | None], is_converted: bool
    ) -> Iterator[tuple[bytes, Change]]:
        """Generate each name that `file` links to, with the change. Block the names that it mentions in another way."""
        if file.link_target is not None:
            for name in file.link_target.encode(errors="surrogateescape").split(b"/"):
                if name in self._new_names:
                    self._block_reasons[name] = f"The symbolic link {file.path} points to it."
            return
        data = file.read_document().data
        if not (is_converted or data.isascii()):
            # A server or a program opens a file by the bytes in its source, and those stay.
            for name in self._name_index.find_raw_names(data):
                self._block_reasons.setdefault(name, f"{file.path} has the old name, and stays as it is.")
        for span, name, is_complete in self._name_index.iter_mentions(data):
            if name not in self._new_names:
                continue
            prefix = _URL_PREFIX.match(data[max(span.start - _URL_CONTEXT_BYTES, 0) : span.start][::-1])[0][::-1]  # type: ignore[index]
            if reason := _find_mention_block_reason(prefix, file.path, is_complete) or get_link_block_reason(file):
                self._block_reasons[name] = f"The link to it in {file.path} cannot be updated. {reason}"
            else:
                message = f"The link follows the renamed {self._new_names[name]}."
                old_text = data[span.start : span.end].decode(errors="backslashreplace")
                yield name, Change("link-updated", message, span, old_text, quote(self._new_names[name]))


def _iter_components(entry: WorkspaceFile | WorkspaceDirectory) -> Iterator[tuple[bytes, str]]:
    """Iterate over the stored bytes and the text of each component of the path of `entry`."""
    return zip((entry.legacy_path_bytes or entry.path.encode()).split(b"/"), entry.path.split("/"), strict=True)


def _iter_legacy_components(file: WorkspaceFile) -> Iterator[tuple[bytes, str]]:
    """Iterate over the components of the path of `file` that are not UTF-8."""
    components = _iter_components(file) if file.legacy_path_bytes else ()
    return ((name, text) for name, text in components if text.encode(errors="replace") != name)


def _find_mention_block_reason(url_prefix: bytes, origin: str, is_complete: bool) -> str | None:
    """Explain why a name after `url_prefix`, in the file `origin`, may not be a link to this site's file."""
    if b"?" in url_prefix or b"#" in url_prefix:
        return "It is in a query or a fragment."
    if _ABSOLUTE_URL.search(url_prefix):
        return "It has a host name, which may be that of another site."
    if not is_complete:
        return "It is part of a longer name."
    directory = posixpath.join(posixpath.dirname(origin), url_prefix.rpartition(b"=")[2].decode("latin-1"))
    return "It leads out of the directory." if posixpath.normpath(directory).split("/")[0] == ".." else None
