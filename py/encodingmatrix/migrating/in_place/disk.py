"""The file operations of a transaction. All of them stream, so a file may have any size."""

import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..new_files import open_exclusive

_DACL_SECURITY_INFORMATION = 4


def compute_digest(path: Path) -> str | None:
    """Compute the SHA-256 of the file at `path`. Return None if nothing is there, or "" if it is not a regular file."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return ""
    except (FileNotFoundError, NotADirectoryError):
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_private_file(path: Path, chunks: Iterable[bytes]) -> str:
    """Create the file `path`, readable only by the user, flush `chunks` to the disk, and return their SHA-256."""
    digest = hashlib.sha256()
    with open_exclusive(path, 0o600) as output:
        for chunk in chunks:
            digest.update(chunk)
            output.write(chunk)
        output.flush()
        os.fsync(output.fileno())
    return digest.hexdigest()


def copy_metadata(source: Path, destination: Path) -> None:
    """Copy the owner, the mode, the times and, on Linux and Windows, the access list of `source`."""
    if sys.platform == "win32":
        _copy_windows_access_list(source, destination)
    else:
        status = source.stat()
        os.chown(destination, status.st_uid, status.st_gid)
    shutil.copystat(source, destination)


def link_or_copy(source: Path, destination: Path) -> None:
    """Make `destination` a hard link to `source`, or a copy on a volume without hard links."""
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)
        copy_metadata(source, destination)


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to the disk, where the system supports that."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


if sys.platform == "win32":

    def _copy_windows_access_list(source: Path, destination: Path) -> None:
        import ctypes

        library, size = ctypes.WinDLL("advapi32", use_last_error=True), ctypes.c_ulong()
        library.GetFileSecurityW(str(source), _DACL_SECURITY_INFORMATION, None, 0, ctypes.byref(size))
        if not size.value:  # The volume has no access lists.
            return
        descriptor = ctypes.create_string_buffer(size.value)
        if not (
            library.GetFileSecurityW(str(source), _DACL_SECURITY_INFORMATION, descriptor, size, ctypes.byref(size))
            and library.SetFileSecurityW(str(destination), _DACL_SECURITY_INFORMATION, descriptor)
        ):
            raise ctypes.WinError(ctypes.get_last_error())
