"""Loading a zip archive as a workspace, with everything that is needed to write the same archive again."""

import stat
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import IO, TYPE_CHECKING

from ..lazy import compile_lazily
from ..limits import InputError
from .files import (
    MAX_PATH_DEPTH,
    PATH_DEPTH_ERROR,
    SYMLINK_REASON,
    Workspace,
    WorkspaceDirectory,
    WorkspaceFile,
    build_unreadable_file,
)
from .output_paths import PathAllocator, sanitize_path

if TYPE_CHECKING:
    from ..sources.zip_archive import ZipArchive, ZipEntry

_UTF_8_FLAG = 1 << 11
_MAX_LINK_BYTES = 4096
_MAX_NAME_LENGTH = 200
_UNSAFE_NAME = compile_lazily(rb"\0|(?:\A|[/\\])\.\.(?:[/\\]|\Z)")


def load_zip(file: IO[bytes], name: str) -> Workspace:
    """Load the entries of the zip archive `file`, under sanitized unique paths. `name` prefixes display names."""
    from ..sources.zip_archive import ZipArchive

    archive, allocator = ZipArchive(file), PathAllocator()
    files, directories = [], {}
    for entry in archive.entries:
        path, display_name = sanitize_path(entry.name), f"{name}!{entry.name}"
        if path.count("/") > MAX_PATH_DEPTH:
            path = allocator.allocate_path(path.replace("/", "_")[-_MAX_NAME_LENGTH:])
            files.append(build_unreadable_file(path, display_name, InputError(PATH_DEPTH_ERROR)))
        elif not entry.is_directory:
            files.append(_load_file(archive, entry, allocator.allocate_path(path), display_name))
        elif entry.name.strip("./"):
            path = f"{path}/"
            mode, mtime, name_bytes = _get_mode(entry), _get_mtime(entry), _get_name_bytes(entry, path)
            directories[path] = WorkspaceDirectory(path, mode, mtime, entry.info, name_bytes)
    return Workspace.from_tree(files, [directories[path] for path in sorted(directories)], archive.comment)


def _load_file(archive: "ZipArchive", entry: "ZipEntry", path: str, name: str) -> WorkspaceFile:
    file = WorkspaceFile(
        path,
        name,
        entry.info.file_size,
        partial(_iter_entry_chunks, archive, entry),
        mode=_get_mode(entry),
        mtime=_get_mtime(entry),
        zip_info=entry.info,
        zip_name_bytes=_get_name_bytes(entry, path),
    )
    if stat.S_ISLNK(entry.info.external_attr >> 16) and 0 < file.size <= _MAX_LINK_BYTES:
        with suppress(InputError):
            link_target = b"".join(file.iter_chunks()).decode(errors="surrogateescape")
            if "\0" not in link_target:
                return replace(file, skip_reason=SYMLINK_REASON, link_target=link_target, mode=stat.S_IFLNK | 0o777)
    return file


def _iter_entry_chunks(archive: "ZipArchive", entry: "ZipEntry") -> Iterator[bytes]:
    with archive.open_entry(entry) as stream:
        yield from iter(stream.read, b"")


def _get_mode(entry: "ZipEntry") -> int | None:
    """Get the entry's permissions, without the set-ID bits and without write access for others."""
    mode = entry.info.external_attr >> 16
    return mode & 0o755 | (0o700 if entry.is_directory else 0o600) if mode else None


def _get_mtime(entry: "ZipEntry") -> float | None:
    try:
        return time.mktime((*entry.info.date_time, 0, 0, -1))
    except (OverflowError, ValueError):
        return None


def _get_name_bytes(entry: "ZipEntry", path: str) -> bytes | None:
    """Get the stored name of `entry` if it is not UTF-8, and is safe because `path` is its unsanitized decoding."""
    if entry.info.flag_bits & _UTF_8_FLAG or path != entry.name or path.isascii():
        return None
    # zipfile decodes such a name as IBM437, which maps every byte.
    name_bytes = entry.info.orig_filename.encode("cp437")
    # With Info-ZIP's Unicode path field, which starts with this checksum, the stored name is only a fallback.
    if struct.pack("<BL", 1, zlib.crc32(name_bytes)) in entry.info.extra:
        return None
    if name_bytes.count(b"/") != path.count("/"):
        name_bytes = name_bytes.replace(b"\\", b"/")
    # The counts still differ if backslashes are both separators and trail bytes.
    is_same_path = name_bytes.count(b"/") == path.count("/") and not _UNSAFE_NAME.search(name_bytes)
    return name_bytes if is_same_path and name_bytes != path.encode() else None
