"""A transaction on files: all replacements and renames take effect, or none does."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...limits import InputError, describe_error
from ...workspace.files import iter_path_chunks
from .disk import compute_digest, copy_metadata, link_or_copy, sync_directory, write_private_file
from .journal import Journal, Rename, Replacement, append_record
from .recovery import describe_edited_file, finish_run
from .state_directory import create_run, get_state_directory, prune_runs


class ConcurrentEditError(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was changed by another program during the run.")


class Transaction:
    """Stages changes below `roots` until `commit`. The caller must call `close`, which rolls back if necessary.

    With `keep_backups`, the originals stay in the state directory after the commit.
    """

    def __init__(self, roots: Sequence[Path], *, keep_backups: bool, is_undo: bool = False) -> None:
        self._fallback_directory: tempfile.TemporaryDirectory[str] | None = None
        try:
            directory, self._lock = create_run(get_state_directory())
        except (OSError, InputError) as error:
            if keep_backups:
                location = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
                raise InputError(
                    f"The backup directory cannot be created: {location}{describe_error(error)} "
                    "Set XDG_STATE_HOME, or use --no-backup."
                ) from None
            # Rollback still works, but no later run finds this journal.
            self._fallback_directory = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            directory, self._lock = create_run(Path(self._fallback_directory.name))
        self.journal = Journal(directory, list(roots), Path.cwd(), keep_backups, is_undo)
        self._applied_count = 0
        try:
            append_record(directory, self.journal.build_header())
        except BaseException:
            self.close()
            raise

    def stage_content(
        self, path: Path, chunks: Iterable[bytes], *, metadata_source: Path | None = None, mtime_ns: int | None = None
    ) -> Replacement:
        """Stage `chunks` as the content of `path`, with the metadata of `metadata_source`, by default `path` itself.

        The modification time is `mtime_ns`, by default the current time, so that caches fetch the new content.
        """
        number, old_digest = self._stage_original(path)
        temporary_path = self.journal.get_temporary_path(number, "new")
        new_digest = write_private_file(temporary_path, chunks)
        copy_metadata(metadata_source or path, temporary_path)
        if mtime_ns is None:
            os.utime(temporary_path)
        else:
            os.utime(temporary_path, ns=(mtime_ns, mtime_ns))
        return self._record_replacement(number, old_digest, new_digest)

    def stage_deletion(self, path: Path) -> Replacement:
        """Stage the deletion of the file `path`."""
        return self._record_replacement(*self._stage_original(path), None)

    def stage_rename(self, path: Path, new_name: str) -> None:
        """Stage a rename. `path` has the names from before the transaction, in every component."""
        self._record({"type": "rename", "path": str(path), "new_name": new_name})

    def commit(self) -> None:
        """Apply the staged changes. Raise ConcurrentEditError if a file differs from the one that was staged."""
        journal = self.journal
        for replacement in journal.replacements:
            if compute_digest(replacement.path) != replacement.old_digest:
                raise ConcurrentEditError(replacement.path)
        for rename in journal.renames:
            _require_unused_name(rename)
        sync_directory(journal.directory)
        self._record({"type": "applying"}, sync=True)
        try:
            self._apply_changes()
        except (KeyboardInterrupt, SystemExit):
            # All outcomes have been reported, so a first signal lets the remaining renames complete.
            self._apply_changes()
            raise

    def close(self) -> None:
        """Roll back unless committed, and remove the temporary files. Raise InputError if the rollback is partial."""
        is_committed = "committed" in self.journal.states
        try:
            edited_paths = finish_run(self.journal)
            self._lock.release(is_finished=True)
        except OSError as error:
            if is_committed:
                return  # Only temporary files remain, which the next run removes.
            raise InputError(
                f"The rollback failed: {error.filename}: {describe_error(error)} 'encodingmatrix undo' resumes it."
            ) from None
        finally:
            self._lock.release(is_finished=False)
        if edited_paths:
            raise InputError(" ".join(describe_edited_file(self.journal, path) for path in edited_paths))
        if self._fallback_directory:
            self._fallback_directory.cleanup()
        elif is_committed and not self.journal.is_undo:
            with suppress(OSError):
                prune_runs(get_state_directory())

    def _record(self, record: dict[str, Any], *, sync: bool = False) -> None:
        append_record(self.journal.directory, record, sync=sync)
        self.journal.apply_record(record)

    def _stage_original(self, path: Path) -> tuple[int, str | None]:
        """Journal `path` and back it up. Return its number and its digest."""
        number = len(self.journal.staged_paths)
        self._record({"type": "stage", "path": str(path)})
        if self.journal.has_backups and path.is_file():
            return number, write_private_file(self.journal.get_backup_path(number), iter_path_chunks(path))
        return number, compute_digest(path)

    def _record_replacement(self, number: int, old_digest: str | None, new_digest: str | None) -> Replacement:
        mtime_ns = self.journal.staged_paths[number].stat().st_mtime_ns if old_digest else 0
        digests = {"old_sha256": old_digest, "new_sha256": new_digest}
        self._record({"type": "replace", "number": number, **digests, "mtime_ns": mtime_ns})
        return self.journal.replacements[-1]

    def _apply_changes(self) -> None:
        """Apply the changes from the first that is incomplete. A signal may have interrupted it at any point."""
        journal = self.journal
        for change in journal.changes[self._applied_count :]:
            if isinstance(change, Replacement):
                self._apply_replacement(change)
            elif os.path.lexists(change.path) or not os.path.lexists(change.new_path):
                _require_unused_name(change)
                change.path.rename(change.new_path)
            self._applied_count += 1
        for directory in {change.path.parent for change in journal.changes}:
            sync_directory(journal.get_final_path(directory))
        self._record({"type": "committed"}, sync=True)

    def _apply_replacement(self, replacement: Replacement) -> None:
        path = replacement.path
        new_path, old_path = (self.journal.get_temporary_path(replacement.number, role) for role in ("new", "old"))
        if replacement.new_digest is None:
            if not old_path.exists():
                path.rename(old_path)
        elif new_path.exists():
            if replacement.old_digest is not None:
                # With the original under a second name, a rollback is a rename, which needs no free space.
                old_path.unlink(missing_ok=True)
                link_or_copy(path, old_path)
            elif os.path.lexists(path):
                raise ConcurrentEditError(path)
            new_path.replace(path)
        # This detects an edit up to the rename, and the rollback then restores the edited file.
        if compute_digest(old_path) != replacement.old_digest:
            raise ConcurrentEditError(path)


def _require_unused_name(rename: Rename) -> None:
    if os.path.lexists(rename.new_path):
        raise InputError(f"{rename.path} cannot be renamed, because {rename.new_path} exists.")
