"""Undoing a committed in-place run, as a transaction of its own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...limits import InputError, describe_error
from ...workspace.files import iter_path_chunks
from .disk import compute_digest
from .journal import Journal, Replacement, append_record, load_journal
from .recovery import contains_any
from .state_directory import RETENTION_DAYS, get_state_directory, list_runs
from .transaction import ConcurrentEditError, Transaction


@dataclass
class UndoPlan:
    """The changes of `journal` that can be reverted. `conflicts` has the reason for each path that cannot."""

    journal: Journal
    replacements: list[Replacement] = field(default_factory=list)
    # Pairs of a current path and its original name.
    renames: list[tuple[Path, str]] = field(default_factory=list)
    conflicts: dict[Path, str] = field(default_factory=dict)


def undo_last_run(path: Path | None = None) -> UndoPlan:
    """Restore the last run that changed a file at or below `path`, and return what was restored.

    Without `path`, that is the last run that was started in the working directory, or that overlaps it.
    """
    for journal in _iter_matching_runs(path):
        plan = _build_plan(journal)
        # An undone run is tried again only if one of its conflicts has been resolved since.
        if "undone" not in journal.states or plan.replacements or plan.renames:
            try:
                _apply_plan(plan)
            except OSError as error:
                name = error.filename2 or error.filename or journal.roots[0]
                raise InputError(f"{name}: {describe_error(error)} No file was restored.") from None
            return plan
    raise InputError(
        f"{path or Path.cwd()} has no in-place run to undo. "
        f"Runs are kept in {get_state_directory()} for {RETENTION_DAYS} days."
    )


def _iter_matching_runs(path: Path | None) -> Iterator[Journal]:
    """Iterate over the committed runs on `path`, newest first.

    A corrupt journal raises InputError, because skipping it could undo an older run instead.
    """
    root = (path or Path.cwd()).resolve()
    for journal in filter(None, map(load_journal, list_runs(get_state_directory()))):
        if "committed" not in journal.states or not journal.has_backups:
            continue
        old_paths = [change.path for change in journal.changes]
        is_nearby = path is None and (journal.working_directory == root or contains_any(journal.roots, [root]))
        if is_nearby or contains_any([root], [*old_paths, *map(journal.get_final_path, old_paths)]):
            yield journal


def _build_plan(journal: Journal) -> UndoPlan:
    plan = UndoPlan(journal)
    new_names = dict(journal.renames)

    def find_current_path(old_path: Path) -> Path:
        """Follow the renames that are still in effect."""
        current_path = Path(old_path.anchor)
        for ancestor in (*reversed(old_path.parents), old_path)[1:]:
            renamed_path = current_path / new_names.get(ancestor, ancestor.name)
            current_path = renamed_path if os.path.lexists(renamed_path) else current_path / ancestor.name
        return current_path

    for replacement in journal.replacements:
        path = find_current_path(replacement.path) if new_names else replacement.path
        if (digest := compute_digest(path)) == replacement.old_digest:
            continue
        backup_path = journal.get_backup_path(replacement.number)
        if compute_digest(backup_path) != replacement.old_digest:
            plan.conflicts[path] = f"Its backup {backup_path} is missing or corrupt."
        elif digest != replacement.new_digest:
            location = f" The original is {backup_path}." if replacement.old_digest else ""
            plan.conflicts[path] = f"It was {'deleted' if digest is None else 'edited'} since the run.{location}"
        else:
            plan.replacements.append(replacement._replace(path=path))
    for old_path, _ in journal.renames:
        if (path := find_current_path(old_path)).name == old_path.name:
            continue
        if os.path.lexists(path.with_name(old_path.name)):
            plan.conflicts[path] = f"Another file has its old name, {old_path.name}."
        else:
            plan.renames.append((path, old_path.name))
    return plan


def _apply_plan(plan: UndoPlan) -> None:
    journal = plan.journal
    with closing(Transaction(journal.roots, keep_backups=False, is_undo=True)) as transaction:
        for number, path, old_digest, new_digest, mtime_ns in plan.replacements:
            if old_digest is None:
                staged = transaction.stage_deletion(path)
            else:
                chunks = iter_path_chunks(journal.get_backup_path(number))
                staged = transaction.stage_content(path, chunks, mtime_ns=mtime_ns)
            if (staged.old_digest, staged.new_digest) != (new_digest, old_digest):
                raise ConcurrentEditError(path)
        for path, old_name in plan.renames:
            transaction.stage_rename(path, old_name)
        transaction.commit()
    # If this fails, the next undo finds nothing to restore and repeats it.
    with suppress(OSError):
        if plan.conflicts:
            append_record(journal.directory, {"type": "undone"})
        else:
            shutil.rmtree(journal.directory)
