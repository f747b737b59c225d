"""Resolving a reference in one file to the workspace files that it may denote."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from .files import Workspace, WorkspaceFile

# A basename that matches more files than this is too ambiguous to identify any of them.
_MAX_BASENAME_MATCHES = 20
# Bounds the time for narrowing the matches by their parent directory.
_MAX_BASENAME_CANDIDATES = _MAX_BASENAME_MATCHES**2
_HOST_PATTERN = re.compile(r"(?i)(?:https?:)?//([^/]*)")
_PROGRAM_WITH_PATH_INFO = re.compile(r"(?i).*?[^/]\.(?:php\d?|cgi|aspx?|jsp)(?=/)")
_INDEX_NAMES = ("index.php", "index.cgi", "index.jsp", "default.asp")


def has_host(target: str) -> bool:
    """Check whether the reference `target` names a host, which may or may not be the one that serves the workspace."""
    return bool(_HOST_PATTERN.match(target))


def get_lowercase_basename(path: str) -> str:
    return path.rpartition("/")[2].lower()


class ReferenceResolver:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._files_by_basename: defaultdict[str, list[WorkspaceFile]] = defaultdict(list)
        self._cache: dict[tuple[str, str], list[WorkspaceFile]] = {}
        for file in workspace.files.values():
            if not file.skip_reason:
                self._files_by_basename[get_lowercase_basename(file.path)].append(file)

    def resolve_reference(self, origin: str, target: str) -> list[WorkspaceFile]:
        """Determine the files that the reference `target` in the file `origin` may denote.

        If no path matches exactly, match by basename: `target` may be partly computed, or written for a
        case-insensitive server.
        """
        key = posixpath.dirname(origin), target
        if key not in self._cache:
            exact_match = self._find_exact_match(*key)
            self._cache[key] = [exact_match] if exact_match else self._find_by_basename(target)
        return self._cache[key]

    def resolve_form_action(self, origin: str, target: str) -> list[WorkspaceFile]:
        """Determine the files that may receive a form of `origin` whose action has the path `target`."""
        if not target:
            return [file] if (file := self._workspace.files.get(origin)) else []
        # A program's URL may continue after its name, and the URL of a directory runs its index file.
        program = _PROGRAM_WITH_PATH_INFO.match(target)
        candidates = [program[0]] if program else [target, *(posixpath.join(target, name) for name in _INDEX_NAMES)]
        directory = posixpath.dirname(origin)
        if exact_match := next(filter(None, (self._find_exact_match(directory, path) for path in candidates)), None):
            return [exact_match]
        return [] if has_host(target) else self._find_by_basename(candidates[0])

    def _find_exact_match(self, directory: str, target: str) -> WorkspaceFile | None:
        return next(filter(None, map(self._workspace.find_file, _iter_candidate_paths(directory, target))), None)

    def _find_by_basename(self, target: str) -> list[WorkspaceFile]:
        candidates = self._files_by_basename.get(get_lowercase_basename(target), [])
        if len(candidates) > _MAX_BASENAME_CANDIDATES:
            return []
        path_suffix = "/" + "/".join(target.lower().split("/")[-2:])
        matches = [file for file in candidates if f"/{file.path.lower()}".endswith(path_suffix)] or candidates
        return matches if len(matches) <= _MAX_BASENAME_MATCHES else []


def _iter_candidate_paths(directory: str, target: str) -> Iterator[str]:
    """Iterate over the workspace paths that `target` may denote when it is referenced from `directory`.

    The document root may be any ancestor of `directory`, and a mirror has one top-level directory per host.
    """
    if host_match := _HOST_PATTERN.match(target):
        target = target[host_match.end() :]
        yield host_match[1] + target
    elif not target.startswith(("/", "*")):
        yield posixpath.join(directory, target)
    while target.startswith("/"):
        yield posixpath.join(directory, target.lstrip("/"))
        if not directory:
            return
        directory = posixpath.dirname(directory)
