"""The target of `fix --in-place`."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...limits import InputError, describe_error
from ...workspace import WorkspaceFile
from ..targets import Content, MigrationTarget, OutputError, iter_content
from .disk import compute_digest
from .journal import Rename
from .transaction import ConcurrentEditError, Transaction


class InPlaceTarget(MigrationTarget):
    """Changes the files below `roots` in one transaction, because pages and their dependencies change together."""

    def __init__(self, roots: Sequence[Path], *, keep_backups: bool) -> None:
        self._roots = roots
        self._keep_backups = keep_backups
        # A run that changes nothing does not touch the state directory.
        self._transaction: Transaction | None = None
        self._renames: set[Rename] = set()

    @property
    def backup_directory(self) -> Path | None:
        return self._transaction.journal.directory if self._transaction and self._keep_backups else None

    def get_write_block_reason(self, file: WorkspaceFile) -> str | None:
        path = _get_disk_path(file)
        try:
            status = path.stat()
        except OSError as error:
            return describe_error(error)
        if not (status.st_mode & stat.S_IWUSR and os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
            return "It is read-only."
        if status.st_nlink > 1:
            return "It has other hard links, which would keep the old bytes."
        if sys.platform != "win32" and os.geteuid():
            group_ids = {os.getegid(), *os.getgroups()}
            if status.st_uid != os.geteuid() or status.st_gid not in group_ids:
                return "Its owner or group could not be kept. Run this as its owner."
        return None

    def write_file(self, file: WorkspaceFile, content: Content, *, keep_original: bool = False) -> None:
        path = _get_disk_path(file)
        with self._stage_changes(file.name) as transaction:
            replacement = transaction.stage_content(path, iter_content(content))
            # `content` and the plan were derived from the file as it was listed.
            status = path.stat()
            if (status.st_size, status.st_mtime, status.st_ctime_ns) != (file.size, file.mtime, file.ctime_ns):
                raise ConcurrentEditError(path)
            original_path = path.with_name(f"{path.name}.orig")
            if keep_original and (digest := compute_digest(original_path)) != replacement.old_digest:
                if digest is not None:
                    raise InputError(f"{original_path} exists, so the original cannot be kept there.")
                transaction.stage_content(original_path, file.iter_chunks(), metadata_source=path)
        self._collect_renames(file)

    def describe_original_location(self, file: WorkspaceFile) -> str:
        return f"The original is kept as {file.name}.orig."

    def copy_file(self, file: WorkspaceFile) -> None:
        self._collect_renames(file)

    def commit(self) -> None:
        if not (self._transaction or self._renames):
            return
        with self._stage_changes() as transaction:
            # A directory is renamed after its content.
            for rename in sorted(self._renames, reverse=True):
                transaction.stage_rename(*rename)
            transaction.commit()

    def abort(self) -> None:
        if self._transaction:
            self._transaction.close()

    def _collect_renames(self, file: WorkspaceFile) -> None:
        """Collect a rename for each component of `file.path` that differs from the name on disk."""
        if file.disk_path:
            ancestors = (file.disk_path, *file.disk_path.parents)
            pairs = zip(ancestors, reversed(file.path.split("/")), strict=False)
            self._renames.update(Rename(path, name) for path, name in pairs if path.name != name)

    @contextmanager
    def _stage_changes(self, file_name: str = "") -> Iterator[Transaction]:
        """Generate the transaction. Any failure ends the run, because the other files depend on this one."""
        try:
            self._transaction = self._transaction or Transaction(self._roots, keep_backups=self._keep_backups)
            yield self._transaction
        except OSError as error:
            name = file_name or error.filename2 or error.filename or self._roots[0]
            raise OutputError(f"{name}: {describe_error(error)} No file was replaced.") from None
        except InputError as error:
            raise OutputError(f"{error} No file was replaced.") from None


def _get_disk_path(file: WorkspaceFile) -> Path:
    assert file.disk_path, f"{file.name} is not on disk"
    return file.disk_path
