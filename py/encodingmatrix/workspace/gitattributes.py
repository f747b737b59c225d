"""Finds the files that git transcodes between the working tree and the repository."""

import fnmatch
import posixpath
import re
from functools import cache

from ..lazy import compile_lazily
from .files import Workspace
from .server_settings import iter_ancestor_directories

_WORKING_TREE_ENCODING = compile_lazily(r'\s*+("[^"]++"|[^\s#]\S*+)\s.*?\bworking-tree-encoding=(?!(?i:utf-?8)(?!\S))')


class WorkingTreeEncodingIndex:
    """The `working-tree-encoding` lines of the .gitattributes files in and above a workspace."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._get_rules = cache(self._parse_directory)

    def find_line(self, path: str) -> str | None:
        """Find the location of a line that may give `path` an encoding other than UTF-8, or return None.

        Only the last component of a pattern is compared, so this can report a line that git would not apply.
        """
        directory, name = posixpath.split(path)
        for ancestor in iter_ancestor_directories(self._workspace, directory):
            for pattern, location in self._get_rules(ancestor):
                if pattern.match(name):
                    return location
        return None

    def _parse_directory(self, directory: str) -> list[tuple[re.Pattern[str], str]]:
        file = self._workspace.find_file(posixpath.join(directory, ".gitattributes"))
        lines = file.read_document().data.decode(errors="surrogateescape").splitlines() if file else []
        rules = []
        for line_number, line in enumerate(lines, 1):
            if file and (match := _WORKING_TREE_ENCODING.match(line)):
                # A macro can be assigned to any file.
                name = "*" if match[1].startswith("[attr]") else posixpath.basename(match[1].strip('"'))
                rules.append(
                    (re.compile(fnmatch.translate(name), re.IGNORECASE), f"Line {line_number:,} of {file.path}")
                )
        return rules
