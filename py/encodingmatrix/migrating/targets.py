"""The destinations of a migration that create new files. Each file is written atomically, and nothing is replaced."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..limits import InputError
from ..workspace import WorkspaceFile
from ..workspace.files import WorkspaceDirectory
from .new_files import create_file

# The content of a file. An iterable is consumed once, and may raise OSError or InputError.
Content = bytes | Iterable[bytes]


class OutputError(InputError):
    """The output as a whole has failed, so the run cannot continue with the next file."""


def iter_content(content: Content) -> Iterator[bytes]:
    return iter([content] if isinstance(content, bytes) else content)


class MigrationTarget:
    """The base class of targets. It writes nothing, and so serves as the target of a dry run."""

    # Whether an entry of a zip archive keeps the bytes of its name, and not only its text.
    keeps_zip_names = True

    @property
    def backup_directory(self) -> Path | None:
        """Where the originals of the replaced files are, after `commit`."""
        return None

    def get_write_block_reason(self, file: WorkspaceFile) -> str | None:
        """Explain why `file` cannot be overwritten, or return None if it is writable."""
        return None

    def write_file(self, file: WorkspaceFile, content: Content, *, keep_original: bool = False) -> None:
        """Write the new `content` of `file` to `file.path`. `keep_original` is set if the conversion was lossy."""

    def describe_original_location(self, file: WorkspaceFile) -> str:
        """Build a sentence that tells the user where the original of a lossily converted `file` is."""
        return "Keep the original."

    def copy_file(self, file: WorkspaceFile) -> None:
        """Add `file` to the output unchanged, at `file.path`."""

    def create_directory(self, directory: WorkspaceDirectory) -> None:
        """Add `directory` to the output. This is called before its content is added."""

    def add_comment(self, comment: bytes) -> None:
        """Add the comment of an input archive to the output."""

    def commit(self) -> None:
        """Complete the output, after every file has been written."""

    def abort(self) -> None:
        """Discard uncommitted work. This is also called after `commit`, and then keeps the output."""


class DirectoryTarget(MigrationTarget):
    """Writes below `root`. If the run does not complete, everything that it created is removed."""

    keeps_zip_names = False

    def __init__(self, root: Path) -> None:
        self._root = root
        self._created_paths: list[Path] = []
        self._verified_directories: set[str] = set()

    def write_file(self, file: WorkspaceFile, content: Content, *, keep_original: bool = False) -> None:
        with self._track_creation(file.path) as path:
            create_file(path, iter_content(content), file.mode)

    def copy_file(self, file: WorkspaceFile) -> None:
        if file.link_target is not None and not file.disk_path and _may_escape(file.path, file.link_target):
            raise InputError(f"It is a symbolic link to {file.link_target}, which may be outside the archive.")
        with self._track_creation(file.path) as path:
            if file.link_target is None:
                create_file(path, file.iter_chunks(), file.mode, file.mtime)
            elif not (path.is_symlink() and os.readlink(path) == file.link_target):  # noqa: PTH115
                path.symlink_to(file.link_target, bool(file.disk_path and file.disk_path.is_dir()))

    def create_directory(self, directory: WorkspaceDirectory) -> None:
        # The owner needs full access to fill it.
        self._make_directory(directory.path.rstrip("/"), 0o777 if directory.mode is None else directory.mode | 0o700)

    def commit(self) -> None:
        self._created_paths.clear()

    def abort(self) -> None:
        while self._created_paths:
            path = self._created_paths.pop()
            with suppress(OSError):
                if path.is_dir() and not path.is_symlink():
                    path.rmdir()
                else:
                    path.unlink()

    @contextmanager
    def _track_creation(self, relative_path: str) -> Iterator[Path]:
        path = self._root / relative_path
        self._make_directory(relative_path.rpartition("/")[0])
        is_new = not os.path.lexists(path)
        yield path
        if is_new:
            self._created_paths.append(path)

    def _make_directory(self, relative_path: str, mode: int = 0o777) -> None:
        if relative_path in self._verified_directories:
            return
        directory = self._root / relative_path
        if not directory.resolve().is_relative_to(self._root.resolve()):
            raise InputError(f"{directory} is a symbolic link to outside the output directory {self._root}.")
        missing_paths = []
        for path in directory, *directory.parents:
            if path.is_dir():
                break
            missing_paths.append(path)
        for path in reversed(missing_paths):
            path.mkdir(mode & 0o7777 if path == directory else 0o777)
            self._created_paths.append(path)
        self._verified_directories.add(relative_path)


def _may_escape(path: str, link_target: str) -> bool:
    """Check whether a link at `path` can lead out of its tree. A ".." after a name may follow another link."""
    components = [component for component in link_target.replace("\\", "/").split("/") if component != "."]
    parent_count = components.count("..")
    is_absolute = not link_target or link_target.startswith(("/", "\\")) or ":" in link_target
    return is_absolute or parent_count > path.count("/") or ".." in components[parent_count:]
