"""The directory walker: which files a path argument stands for, and which configuration applies to each."""

# Constructing a pathlib.Path per file would take as long as checking a small page.
# ruff: noqa: PTH100, PTH112, PTH118, PTH120
import errno
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from .config import Config, ConfigResolver
from .files import (
    MAX_PATH_DEPTH,
    PATH_DEPTH_ERROR,
    Workspace,
    WorkspaceDirectory,
    WorkspaceFile,
    build_unreadable_file,
    get_skip_reason,
    is_link,
    stat_file,
)
from .ignore_patterns import PatternSet, build_exclude_patterns, is_ignored, load_gitignore, load_parent_gitignores
from .locations import STANDARD_INPUT

# The values are the labels that the summary of `check` prints.
Exclusion = Literal["excluded", "ignored by git", "not part of the site"]

EXCLUDED_REASON = "It matches an exclude pattern."
GITIGNORED_REASON = "It is ignored by git."
_REASON_BY_EXCLUSION: dict[Exclusion | None, str] = {"excluded": EXCLUDED_REASON, "ignored by git": GITIGNORED_REASON}
_TEMPORARY_FILE_NAME = re.compile(r"\.encodingmatrix-[\w-]+\.tmp")


class WalkEntry(NamedTuple):
    """A file, or a directory that is empty, unlistable (`error`) or not entered (`exclusion`).

    `name` is the path as the caller spelled it. `relative_path` is the POSIX path below the walked directory, with a
    trailing slash for a directory. It is None for a file that the caller named explicitly.
    """

    name: str
    config: Config
    exclusion: Exclusion | None = None
    relative_path: str | None = None
    is_directory: bool = False
    error: OSError | None = None

    @property
    def is_explicit(self) -> bool:
        return self.relative_path is None


def walk_path(name: str, resolve_config: ConfigResolver) -> Iterator[WalkEntry]:
    """Generate the entries for the path argument `name`: a directory, a file, a URL or "-"."""
    if name != STANDARD_INPUT and os.path.isdir(name):
        yield from walk_directory(name, resolve_config)
    else:
        yield build_explicit_entry(name, resolve_config)


def build_explicit_entry(name: str, resolve_config: ConfigResolver) -> WalkEntry:
    """Build the entry for a file that the caller named. Only an `exclude` pattern can exclude it."""
    absolute_path = os.path.abspath(name)
    config = resolve_config(os.path.dirname(absolute_path))
    patterns = () if name == STANDARD_INPUT else build_exclude_patterns(config.exclude, None)
    return WalkEntry(name, config, "excluded" if is_ignored(patterns, absolute_path, is_directory=False) else None)


def walk_directory(
    directory: str, resolve_config: ConfigResolver, *, enter_excluded: bool = False, output_path: Path | None = None
) -> Iterator[WalkEntry]:
    """Generate the entries under `directory` in name order, each directory's files before its subdirectories.

    A symbolic link to a directory is yielded as a file and never entered. An excluded directory is yielded as one
    entry, unless `enter_excluded` is set: then its files inherit its exclusion and its parent's configuration.
    `output_path` and this package's temporary files are omitted.
    """
    root = os.path.abspath(directory)
    root_config = resolve_config(root)
    omitted_path = _get_relative_path(output_path.resolve(), Path(directory).resolve()) if output_path else None
    root_gitignores = load_parent_gitignores(root) if root_config.respect_gitignore else []
    stack = [(WalkEntry(directory, root_config, None, "", is_directory=True), root, root_gitignores)]
    while stack:
        parent, parent_path, gitignores = stack.pop()
        config = parent.config if parent.exclusion else resolve_config(parent_path)
        prefix = parent.relative_path or ""
        try:
            children = _list_children(parent.name, prefix, omitted_path)
        except OSError as error:
            yield parent._replace(config=config, error=error)
            continue
        if prefix and not children:
            yield parent
        uses_gitignore = config.respect_gitignore and not parent.exclusion
        gitignores = [*gitignores, *load_gitignore(parent_path)] if uses_gitignore else []
        excludes = build_exclude_patterns(config.exclude, root)
        subdirectories = []
        for child in sorted(children, key=lambda child: child.name):
            path, is_directory = os.path.join(parent_path, child.name), _is_real_directory(child)
            suffix = "/" if is_directory else ""
            exclusion: Exclusion | None = "not part of the site"
            if not get_skip_reason(child.name + suffix):
                exclusion = parent.exclusion or _match_patterns(path, is_directory, excludes, gitignores)
            entry = WalkEntry(child.path, config, exclusion, prefix + child.name + suffix, is_directory)
            if is_directory and (enter_excluded or not exclusion):
                subdirectories.append((entry, path, gitignores))
            else:
                yield entry
        stack += reversed(subdirectories)


def _list_children(directory: str, prefix: str, omitted_path: str | None) -> list[os.DirEntry[str]]:
    if prefix.count("/") > MAX_PATH_DEPTH:
        raise OSError(errno.ENAMETOOLONG, PATH_DEPTH_ERROR.removesuffix("."))
    with os.scandir(directory) as iterator:
        return [
            child
            for child in iterator
            if prefix + child.name != omitted_path and not _TEMPORARY_FILE_NAME.fullmatch(child.name)
        ]


def _is_real_directory(child: os.DirEntry[str]) -> bool:
    """Check whether `child` is a directory, and neither a symbolic link nor a Windows junction."""
    return child.is_dir(follow_symlinks=False) and not (os.name == "nt" and is_link(child.stat(follow_symlinks=False)))


def _match_patterns(
    path: str, is_directory: bool, excludes: Sequence[PatternSet], gitignores: Sequence[PatternSet]
) -> Exclusion | None:
    if is_ignored(excludes, path, is_directory=is_directory):
        return "excluded"
    return "ignored by git" if is_ignored(gitignores, path, is_directory=is_directory) else None


def _get_relative_path(path: Path, root: Path) -> str | None:
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


def load_directory(directory: str, entries: Iterable[WalkEntry]) -> Workspace:
    """Build a workspace from the `entries` that `walk_directory` yielded for `directory`."""
    return load_arguments({directory: entries}, [])


def load_explicit_files(entries: Iterable[WalkEntry]) -> Workspace:
    """Build a workspace from explicitly named files, rooted at their common parent."""
    return load_arguments({}, entries)


def load_arguments(
    entries_by_directory: Mapping[str, Iterable[WalkEntry]], file_entries: Iterable[WalkEntry]
) -> Workspace:
    """Build one workspace from walked directories and named files, rooted at their deepest common directory.

    An argument that is a symbolic link is followed. Pipes, sockets and devices in a directory are omitted, because
    reading one may block forever.
    """
    real_directories = {directory: Path(directory).resolve() for directory in entries_by_directory}
    entry_by_real_path = {Path(entry.name).resolve(): entry for entry in file_entries}
    root = Path(os.path.commonpath([*real_directories.values(), *(path.parent for path in entry_by_real_path)]))
    files: dict[str, WorkspaceFile] = {}
    # A named file's output directory is often a shared one, so only a walked directory passes on its mode.
    directory_paths = {""} if root in real_directories.values() else set()
    for directory, entries in entries_by_directory.items():
        real_directory = real_directories[directory]
        prefix = "" if real_directory == root else f"{real_directory.relative_to(root).as_posix()}/"
        directory_paths.add(prefix)
        for entry in entries:
            path = prefix + (entry.relative_path or "")
            if entry.is_directory and not entry.error:
                directory_paths.add(path)
                continue
            file = _load_entry(entry, root / path, path.removesuffix("/") or os.curdir)
            is_regular = file.mode is None or stat.S_ISREG(file.mode) or file.link_target is not None
            # A directory that is skipped below one argument may be an argument itself.
            if is_regular and (file.path not in files or files[file.path].skip_reason):
                files[file.path] = file
    for real_path, entry in entry_by_real_path.items():
        path = real_path.relative_to(root).as_posix()
        files[path] = _load_entry(entry, real_path, path)
    return Workspace(files.values(), _load_directories(root, directory_paths, files), root)


def _load_directories(root: Path, directory_paths: set[str], file_paths: Iterable[str]) -> list[WorkspaceDirectory]:
    """Load `directory_paths`, and the directories between `root` and each of them or of `file_paths`."""
    for path in (*directory_paths, *file_paths):
        while (path := path[: path.rfind("/", 0, -1) + 1]) and path not in directory_paths:
            directory_paths.add(path)
    directories = []
    for path in sorted(directory_paths):
        with suppress(OSError):
            status = (root / path).stat()
            directories.append(WorkspaceDirectory(path, status.st_mode, status.st_mtime))
    return directories


def _load_entry(entry: WalkEntry, disk_path: Path, path: str) -> WorkspaceFile:
    """Load the file for `entry`. If it is inaccessible, the error is deferred until its content is read."""
    skip_reason = _REASON_BY_EXCLUSION.get(entry.exclusion) or get_skip_reason(entry.relative_path or "")
    config = entry.config
    try:
        if entry.error:
            raise entry.error
        return stat_file(
            disk_path,
            path,
            entry.name,
            skip_reason,
            is_excluded=entry.exclusion in _REASON_BY_EXCLUSION,
            config=config,
            encoding=config.find_file_encoding(entry.name),
            is_explicit=entry.is_explicit or _is_included(entry),
        )
    except OSError as error:
        return build_unreadable_file(path, entry.name, error, skip_reason)


def _is_included(entry: WalkEntry) -> bool:
    """Check whether an `include` pattern matches `entry`, which came from a walked directory."""
    if not entry.config.include:
        return False
    path = os.path.abspath(entry.name)
    walk_root = path[: len(path) - len(entry.relative_path or "")]
    return is_ignored(build_exclude_patterns(entry.config.include, walk_root), path, is_directory=False)
