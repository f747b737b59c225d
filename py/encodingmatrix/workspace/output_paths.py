"""Safe output paths. A name from an archive may be a URL, may contain "..", or may be a duplicate."""

import os
import posixpath
import re

from ..file_types.registry import FileType, get_file_type_by_name
from ..sources import Document

# Control characters, bidirectional overrides and surrogates.
_UNSAFE_CHARACTERS = r"\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_WINDOWS_RESERVED_CHARACTERS = r'<>:"|?*\\'
_MAX_COMPONENT_BYTES = 240
_CONTAINER_SUFFIXES = re.compile(r"(?:\.(?:gz|zst|br|mht|mhtml|har|w?arc|http|zip))+\Z", re.IGNORECASE)


def sanitize_path(name: str, *, portable: bool = os.name == "nt") -> str:
    """Return `name` as a relative path that cannot escape its directory. With `portable`, it is valid on Windows."""
    unsafe_pattern = f"[{_UNSAFE_CHARACTERS}{_WINDOWS_RESERVED_CHARACTERS if portable else ''}]"
    components = (
        re.sub(unsafe_pattern, "_", component).encode()[-_MAX_COMPONENT_BYTES:]
        for component in name.split("/")
        if component.strip(". ")
    )
    return "/".join(component.decode(errors="ignore") for component in components) or "index"


def derive_output_path(document: Document, file_type: FileType) -> str:
    """Build the output path of `document`.

    A plain file keeps its name. A document from a capture gets a suffix for `file_type` if it lacks one, because a
    server derives the media type from the suffix.
    """
    if not (document.containers or document.url):
        return sanitize_path(document.name.replace("\\", "/"))
    name = "/".join(document.path) if document.path else _CONTAINER_SUFFIXES.sub("", posixpath.basename(document.name))
    name = re.sub(r"(?:\A|(?<=/))[a-z]+://", "", name)
    path = sanitize_path(f"{name}index" if name.endswith("/") else name, portable=True)
    type_by_name = get_file_type_by_name(path)
    if type_by_name and type_by_name.role == file_type.role:
        return path
    suffixes = file_type.suffixes or ("txt" if file_type.syntax == "text" else "html")
    return f"{path}.{suffixes.split()[0]}"


class PathAllocator:
    """Allocates unique paths, none of which is both a file and a directory."""

    def __init__(self) -> None:
        self._file_paths: set[str] = set()
        self._directory_paths: set[str] = set()

    def is_allocated(self, path: str) -> bool:
        return path in self._file_paths or path in self._directory_paths

    def allocate_path(self, path: str) -> str:
        """Reserve and return the file path `path`, renaming each component that conflicts with an earlier path."""
        *directories, name = path.split("/")
        prefix = ""
        for directory in directories:
            while prefix + directory in self._file_paths:
                directory += "_"
            self._directory_paths.add(prefix + directory)
            prefix += f"{directory}/"
        stem, suffix = posixpath.splitext(name)
        while self.is_allocated(prefix + stem + suffix):
            stem = f"{stem}-{len(self._file_paths)}"
        self._file_paths.add(prefix + stem + suffix)
        return prefix + stem + suffix
