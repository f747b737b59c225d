"""Loading the directories and plain files that a run names as one workspace, so that they get one plan."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from ..file_types.references import find_file_references
from ..file_types.registry import get_file_type_by_name
from ..limits import InputError
from ..sources import Container
from ..sources.binary import HEAD_BYTES
from ..sources.container_detection import detect_container
from ..workspace import Workspace, WorkspaceFile
from ..workspace.config import ConfigResolver
from ..workspace.files import VCS_AND_BACKUP_RULES, get_skip_reason
from ..workspace.walker import build_explicit_entry, load_arguments, walk_directory
from .compressed_copies import COMPRESSED_SUFFIXES

# Per directory, in the search for files that depend on the explicitly named ones.
_MAX_SEARCHED_ENTRIES = 2000


def detect_file_container(path: str) -> Container | None:
    """Determine the container format of the regular file at `path`, or return None."""
    if not Path(path).is_file():
        return None
    with Path(path).open("rb") as file:
        return detect_container(file.read(HEAD_BYTES))


def select_workspace_paths(paths: Sequence[str], resolve_config: ConfigResolver) -> list[str]:
    """Select the directories and plain files of `paths`. The others are containers, or cannot be read."""
    named_paths = set(paths)

    def is_workspace_path(path: str) -> bool:
        if not Path(path).is_file():
            return Path(path).is_dir()
        is_compressed_copy = path.endswith(COMPRESSED_SUFFIXES) and path.rpartition(".")[0] in named_paths
        # An excluded archive is not opened, but copied like any other excluded file.
        if is_compressed_copy or build_explicit_entry(path, resolve_config).exclusion:
            return True
        return os.access(path, os.R_OK) and not detect_file_container(path)

    return list(filter(is_workspace_path, dict.fromkeys(paths)))


def load_workspace(
    paths: Sequence[str], resolve_config: ConfigResolver, omitted_path: Path | None, *, in_place: bool, is_glob: bool
) -> Workspace:
    """Load `paths`, without `omitted_path`. With `is_glob`, a backup is skipped although it is named."""
    directories = [path for path in paths if Path(path).is_dir()]
    file_paths = [path for path in paths if not Path(path).is_dir()]
    copy_paths = (path + suffix for path in file_paths for suffix in COMPRESSED_SUFFIXES if in_place)
    entries = [
        build_explicit_entry(path, resolve_config)
        for path in (*file_paths, *(path for path in copy_paths if _is_regular_file(path)))
    ]
    # Excluded files are listed too, because the output must contain them.
    entries_by_directory = {
        directory: walk_directory(directory, resolve_config, enter_excluded=True, output_path=omitted_path)
        for directory in directories
    }
    workspace = load_arguments(entries_by_directory, entries)
    if is_glob:
        _skip_globbed_files(workspace, set(file_paths), directories)
    if in_place and (file_paths or len(directories) > 1):
        workspace.external_dependents = find_external_dependents(workspace, (Path(path).resolve() for path in paths))
    return workspace


def _is_regular_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)  # noqa: PTH113, PTH114 - these never raise.


def _skip_globbed_files(workspace: Workspace, file_names: set[str], directories: Sequence[str]) -> None:
    """Skip the backups in `file_names` and any of `directories` such as node_modules: a shell glob names them too."""
    reason_by_prefix = {
        os.path.join(path, ""): reason  # noqa: PTH118
        for path in directories
        # "*" does not match a hidden directory, so the user meant one that is named.
        if not (name := Path(path).name).startswith(".") and (reason := get_skip_reason(f"{name}/"))
    }
    for path, file in workspace.files.items():
        if file.name in file_names:
            reason = get_skip_reason(f"/{Path(file.name).as_posix()}", VCS_AND_BACKUP_RULES)
        else:
            reason = next((reason for prefix, reason in reason_by_prefix.items() if file.name.startswith(prefix)), "")
        if reason:
            workspace.files[path] = replace(file, skip_reason=reason)


def find_external_dependents(workspace: Workspace, named_paths: Iterable[Path]) -> list[WorkspaceFile]:
    """Find the skipped or outside files that load or include a file of `workspace`.

    Only the directory of each of `named_paths` and its parent are searched, which is where most dependents are.
    """
    basenames = {posixpath.basename(path).lower() for path in workspace.files}
    directories = {directory for path in named_paths for directory in path.parents[:2]}
    dependents: list[WorkspaceFile] = []
    for directory in sorted(directories):
        with suppress(OSError):
            children = islice(directory.iterdir(), _MAX_SEARCHED_ENTRIES)
            paths = sorted(
                filter(get_file_type_by_name, (os.path.relpath(child, workspace.root) for child in children))
            )
            dependents += (
                file
                for file in filter(None, map(workspace.find_file, paths))
                if file.skip_reason and not basenames.isdisjoint(_iter_dependency_basenames(file))
            )
    return dependents


def _iter_dependency_basenames(file: WorkspaceFile) -> Iterator[str]:
    """Iterate over the lowercase basename of each reference in `file` other than a hyperlink."""
    file_type = get_file_type_by_name(file.path)
    if file_type and file_type.role != "data" and (data := file.read_document().data):
        with suppress(InputError):
            references = find_file_references(data.decode(errors="replace").encode(), file_type)
            yield from (posixpath.basename(item.target).lower() for item in references if item.relation != "links")
