"""Creating a file atomically, without replacing one that has other content."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..limits import InputError


def create_file(path: Path, chunks: Iterable[bytes], mode: int | None = None, mtime: float | None = None) -> None:
    """Write `chunks` to `path` with `open_new_file`, and set its modification time to `mtime` if that is given."""
    with open_new_file(path, mode) as output:
        output.writelines(chunks)
    if mtime:
        with suppress(OverflowError):
            os.utime(path, (mtime, mtime))


@contextmanager
def open_new_file(path: Path, mode: int | None = None) -> Iterator[IO[bytes]]:
    """Open a temporary file that becomes `path` on exit. Its permissions never exceed `mode`.

    Raise InputError if `path` already has different content. A character device or FIFO is written directly.
    """
    mode = 0o666 if mode is None else mode & 0o777
    if os.path.lexists(path) and (path.is_char_device() or path.is_fifo()):
        with path.open("wb") as device:
            yield device
        return
    if not os.path.isdir(directory := os.path.dirname(path) or os.curdir):  # noqa: PTH112, PTH120 - pathlib is slower.
        path.parent.mkdir(parents=True, exist_ok=True)
    if output := _open_unnamed_file(directory, mode):
        with output:
            yield output
            output.flush()
            try:
                # `src_dir_fd` is unused, but selects linkat(). Plain link() would not follow the symbolic link.
                os.link(f"/proc/self/fd/{output.fileno()}", path, src_dir_fd=output.fileno())
            except OSError:
                from shutil import copyfileobj

                output.seek(0)
                with _open_named_file(path, mode) as copy:
                    copyfileobj(output, copy)
    else:
        with _open_named_file(path, mode) as output:
            yield output


def open_exclusive(path: Path, mode: int) -> IO[bytes]:
    """Create the file `path` with the permissions `mode`. Raise FileExistsError if it exists."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode))


def _open_unnamed_file(directory: str, mode: int) -> IO[bytes] | None:
    """Open a file in `directory` that vanishes if the process is killed, or return None if that is not possible."""
    if sys.platform == "linux" and hasattr(os, "link"):
        with suppress(OSError):
            return os.fdopen(os.open(directory, os.O_TMPFILE | os.O_RDWR, mode), "r+b")
    return None


@contextmanager
def _open_named_file(path: Path, mode: int) -> Iterator[IO[bytes]]:
    """Open a temporary file beside `path`. On exit it is renamed to `path`, unless that has content."""
    import filecmp

    temporary_path = path.with_name(f".encodingmatrix-{os.urandom(8).hex()}.tmp")
    try:
        with open_exclusive(temporary_path, mode) as output:
            yield output
        if not os.path.lexists(path) or not (path.is_symlink() or path.stat().st_size):
            temporary_path.replace(path)
        elif not (path.is_file() and filecmp.cmp(temporary_path, path, shallow=False)):
            raise InputError(f"{path} exists. Only --in-place replaces a file.")
    finally:
        temporary_path.unlink(missing_ok=True)
