"""The user's state directory. `runs/ID/` holds a run's journal and backups, and `active/ID` its lock until it ends."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from secrets import token_hex

from ...limits import InputError

RETENTION_DAYS = 30
_SECONDS_PER_DAY = 86400
_TIMESTAMP_FORMAT = "%Y%m%dT%H%M%S"


def get_state_directory() -> Path:
    """Get the directory for this user's journals and backups, which may not exist yet."""
    for variable in ("XDG_STATE_HOME", *(["LOCALAPPDATA"] if sys.platform == "win32" else [])):
        # The XDG specification says to ignore a relative path.
        if (base := Path(os.environ.get(variable, ""))).is_absolute():
            return base / "encodingmatrix"
    try:
        home = Path.home()
    except RuntimeError:
        raise InputError("The user has no home directory. Set XDG_STATE_HOME.") from None
    return home / ("Library/Application Support" if sys.platform == "darwin" else ".local/state") / "encodingmatrix"


def create_run(state_directory: Path) -> tuple[Path, "RunLock"]:
    """Create the directory of a new run, private to the user, and return it with its acquired lock."""
    for directory in state_directory, state_directory / "runs", state_directory / "active":
        directory.mkdir(0o700, parents=True, exist_ok=True)
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    run_id = f"{_format_timestamp(seconds)}-{nanoseconds:09}-{token_hex(2)}"
    lock = RunLock(state_directory / "active" / run_id)
    lock.acquire(create=True)
    run_directory = state_directory / "runs" / run_id
    try:
        run_directory.mkdir(0o700)
    except OSError:
        lock.release(is_finished=True)
        raise
    return run_directory, lock


def list_runs(state_directory: Path) -> list[Path]:
    """List the directories of all runs, newest first."""
    return [state_directory / "runs" / name for name in _list_names(state_directory / "runs")]


def iter_unfinished_runs(state_directory: Path) -> Iterator[tuple[Path, "RunLock"]]:
    """Yield the directory and the unacquired lock of each run that is in progress or was killed, newest first."""
    for name in _list_names(state_directory / "active"):
        yield state_directory / "runs" / name, RunLock(state_directory / "active" / name)


def prune_runs(state_directory: Path) -> None:
    """Delete the finished runs that started more than RETENTION_DAYS ago."""
    min_name = _format_timestamp(time.time() - RETENTION_DAYS * _SECONDS_PER_DAY)
    unfinished_names = set(_list_names(state_directory / "active"))
    for directory in list_runs(state_directory):
        if directory.name < min_name and directory.name not in unfinished_names:
            shutil.rmtree(directory, ignore_errors=True)


def _format_timestamp(seconds: float) -> str:
    return time.strftime(_TIMESTAMP_FORMAT, time.gmtime(seconds))


def _list_names(directory: Path) -> list[str]:
    try:
        return sorted((path.name for path in directory.iterdir()), reverse=True)
    except OSError:
        return []


class RunLock:
    """A file that exists while its run is unfinished. The system unlocks it when the process dies."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, *, create: bool = False) -> bool:
        """Lock the file, or return False if another run holds it. Raise FileNotFoundError if its run has finished."""
        descriptor = os.open(self._path, os.O_RDWR | (os.O_CREAT | os.O_EXCL if create else 0), 0o600)
        try:
            _set_lock(descriptor, is_locked=True)
        except OSError as error:
            os.close(descriptor)
            # The C runtimes of Windows differ in the error code for a locked file.
            if create or not (isinstance(error, BlockingIOError) or sys.platform == "win32"):
                raise
            return False
        self._descriptor = descriptor
        return True

    def release(self, *, is_finished: bool) -> None:
        """Unlock the file. Unless `is_finished`, it remains, so that the next run recovers this one."""
        if self._descriptor is None:
            return
        descriptor, self._descriptor = self._descriptor, None
        # A forked worker shares the lock, so closing the descriptor would not release it.
        _set_lock(descriptor, is_locked=False)
        os.close(descriptor)
        if is_finished:
            with suppress(OSError):
                self._path.unlink()


def _set_lock(descriptor: int, *, is_locked: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if is_locked else msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if is_locked else fcntl.LOCK_UN)
