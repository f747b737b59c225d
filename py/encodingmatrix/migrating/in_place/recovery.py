"""Ending a run from its journal alone, so that a failed run and a killed one take the same path."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...limits import InputError, describe_error
from .disk import compute_digest
from .journal import Journal, Replacement, load_journal
from .state_directory import iter_unfinished_runs


class Recovery(NamedTuple):
    """What was done about an interrupted run. `is_undone` means that a run of `fix` was rolled back."""

    message: str
    is_undone: bool = False


def finish_run(journal: Journal) -> list[Path]:
    """Roll back the run unless it is committed, and remove its temporary files. Repeating this is harmless.

    Return the files that were not rolled back because they were edited after being replaced. Their backups are kept.
    """
    is_committed, edited_paths = "committed" in journal.states, []
    if "applying" in journal.states and not is_committed:
        for rename in reversed(journal.renames):
            if os.path.lexists(rename.new_path) and not os.path.lexists(rename.path):
                rename.new_path.rename(rename.path)
        edited_paths = [entry.path for entry in reversed(journal.replacements) if not _roll_back(journal, entry)]
    for number in range(len(journal.staged_paths)):
        for role in "new", "old":
            path = journal.get_temporary_path(number, role)
            (journal.get_final_path(path) if is_committed else path).unlink(missing_ok=True)
    if not (journal.has_backups and (is_committed or edited_paths)):
        shutil.rmtree(journal.directory, ignore_errors=True)
    return edited_paths


def _roll_back(journal: Journal, replacement: Replacement) -> bool:
    """Restore the original of `replacement` if it was applied. Return False if the file was edited after that."""
    number, path = replacement.number, replacement.path
    old_path = journal.get_temporary_path(number, "old")
    if journal.get_temporary_path(number, "new").exists() or not (old_path.exists() or replacement.old_digest is None):
        return True
    if (digest := compute_digest(path)) != replacement.new_digest:
        return digest == replacement.old_digest
    if replacement.old_digest is None:
        path.unlink()
    else:
        old_path.replace(path)
    return True


def recover_runs(
    state_directory: Path, roots: Sequence[Path], working_directory: Path | None = None
) -> Iterator[Recovery]:
    """Finish each killed run that overlaps `roots` or started in `working_directory`. Reject one still in progress."""
    for directory, lock in iter_unfinished_runs(state_directory):
        try:
            journal = load_journal(directory)
        except InputError as error:
            yield Recovery(f"An unfinished run cannot be recovered. {error}")
            continue
        if not journal or not (have_overlap(journal.roots, roots) or journal.working_directory == working_directory):
            continue
        try:
            if not lock.acquire():
                raise InputError(f"Another run is changing {journal.roots[0]}. Wait until it has finished.")
        except FileNotFoundError:
            continue
        try:
            # The run may have advanced between the first read and the lock.
            journal = load_journal(directory) or journal
            edited_paths = finish_run(journal)
            lock.release(is_finished=True)
        except OSError as error:
            raise InputError(
                f"The interrupted run in {directory} cannot be recovered: {describe_error(error)}"
            ) from None
        finally:
            lock.release(is_finished=False)
        is_committed = "committed" in journal.states
        action = "had completed. Its" if is_committed else "was rolled back, and its"
        message = f"An interrupted run on {journal.roots[0]} {action} temporary files were removed."
        yield Recovery(message, not (is_committed or journal.is_undo))
        yield from (Recovery(describe_edited_file(journal, path)) for path in edited_paths)


def describe_edited_file(journal: Journal, path: Path) -> str:
    """Build the message for a file that could not be rolled back."""
    location = f" The originals are in {journal.directory}." if journal.has_backups else ""
    return f"{path} was edited after its conversion, so it was not rolled back.{location}"


def have_overlap(first_paths: Sequence[Path], second_paths: Sequence[Path]) -> bool:
    """Check whether a path of either sequence equals or contains a path of the other."""
    return contains_any(first_paths, second_paths) or contains_any(second_paths, first_paths)


def contains_any(roots: Sequence[Path], paths: Sequence[Path]) -> bool:
    """Check whether one of `paths` is at or below one of `roots`. They are compared as the volume compares names."""
    root_ids = {_get_file_id(root) for root in roots}
    ancestors = {ancestor for path in paths for ancestor in (path, *path.parents)}
    return any(_get_file_id(ancestor) in root_ids for ancestor in ancestors)


def _get_file_id(path: Path) -> tuple[int, int] | Path:
    try:
        status = path.stat()
    except OSError:
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else path
