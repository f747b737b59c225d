"""Writing a migration to a zip archive."""

import os
import stat
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from ..limits import InputError, describe_error
from ..workspace import WorkspaceFile
from ..workspace.files import EPUB_MIMETYPE_PATH, WorkspaceDirectory
from .targets import Content, MigrationTarget, OutputError, iter_content

_MIN_DATE = (1980, 1, 1, 0, 0, 0)
_MAX_DATE = (2107, 12, 31, 23, 59, 58)
# Inside the range of `time.localtime` on every system, and beyond _MAX_DATE.
_MAX_TIMESTAMP_SECONDS = 2**33
_MAX_COMMENT_BYTES = 0xFFFF
_UTF_8_FLAG = 1 << 11
_UNIX_SYSTEM = 3
_DOS_DIRECTORY_ATTRIBUTE = 0x10
# One legacy byte becomes at most three bytes of UTF-8.
_MAX_EXPANSION = 3


class _ExactNameInfo(zipfile.ZipInfo):
    """An entry whose name is written as `name_bytes`, without the UTF-8 flag. zipfile has no public way to do that."""

    name_bytes: bytes

    def _encodeFilenameFlags(self) -> tuple[bytes, int]:  # noqa: N802
        # Recent versions of zipfile set the flag on every entry.
        return self.name_bytes, self.flag_bits & ~_UTF_8_FLAG


class ZipTarget(MigrationTarget):
    """Writes a zip archive to `stream`, which need not be seekable."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(stream, "w")
        self._file_paths: set[str] = set()
        self._parent_paths: set[str] = set()
        self._directories: dict[str, WorkspaceDirectory] = {}

    def write_file(self, file: WorkspaceFile, content: Content, *, keep_original: bool = False) -> None:
        size = len(content) if isinstance(content, bytes) else file.size * _MAX_EXPANSION
        self._write_entry(file, iter_content(content), size, None)

    def copy_file(self, file: WorkspaceFile) -> None:
        chunks = file.iter_chunks() if file.link_target is None else iter([os.fsencode(file.link_target)])
        self._write_entry(file, chunks, file.size, file.mtime)

    def create_directory(self, directory: WorkspaceDirectory) -> None:
        if directory.path:
            self._directories.setdefault(directory.path, directory)

    def add_comment(self, comment: bytes) -> None:
        self._archive.comment = b"\n".join(filter(None, (self._archive.comment, comment)))[:_MAX_COMMENT_BYTES]

    def commit(self) -> None:
        # Directories come last, because EPUB requires "mimetype" to be the first entry.
        directories, self._directories = self._directories, {}
        with _convert_output_errors():
            for path, directory in directories.items():
                is_implied = path[:-1] in self._parent_paths and (directory.mode or 0o755) & 0o055 == 0o055
                if (directory.zip_info or not is_implied) and path[:-1] not in self._file_paths:
                    info = _build_zip_info(directory, directory.mtime, stat.S_IFDIR | 0o755)
                    info.external_attr |= _DOS_DIRECTORY_ATTRIBUTE
                    self._archive.writestr(info, b"", zipfile.ZIP_STORED)
            self._archive.close()

    def abort(self) -> None:
        with suppress(OSError, ValueError):
            self._archive.close()

    def _write_entry(self, file: WorkspaceFile, chunks: Iterator[bytes], max_size: int, mtime: float | None) -> None:
        """Write one entry. An error from `chunks` omits the entry, and an error from the stream raises OutputError."""
        components = file.path.split("/")
        parent_paths = {"/".join(components[:length]) for length in range(1, len(components))}
        if file.path in self._parent_paths or not self._file_paths.isdisjoint((file.path, *parent_paths)):
            raise InputError(f"The zip archive already has an entry that conflicts with {file.path}.")
        info = _build_zip_info(file, mtime, stat.S_IFREG | 0o644)
        # zipfile uses this only to choose zip64.
        info.file_size = max_size
        chunk, input_error = next(chunks, None), None
        with _convert_output_errors(), self._archive.open(info, "w") as output:
            while chunk is not None:
                output.write(chunk)
                try:
                    chunk = next(chunks, None)
                except (OSError, InputError) as error:
                    chunk, input_error = None, error
        if input_error:
            # The bytes remain in the stream, but the central directory does not list them.
            self._archive.filelist.pop()
            self._archive.NameToInfo.pop(info.filename)
            raise input_error
        self._file_paths.add(file.path)
        self._parent_paths |= parent_paths


@contextmanager
def _convert_output_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"The zip archive cannot be written: {describe_error(error)}") from None


def _build_zip_info(
    entry: WorkspaceFile | WorkspaceDirectory, mtime: float | None, default_mode: int
) -> zipfile.ZipInfo:
    """Build the header of `entry`. Its date is `mtime`, by default the current time."""
    source_info = entry.zip_info
    date_time = time.localtime(min(max(mtime or time.time(), 86400), _MAX_TIMESTAMP_SECONDS))[:6]
    if source_info and mtime:
        date_time = source_info.date_time
    date_time = min(max(date_time, _MIN_DATE), _MAX_DATE)
    if (name_bytes := entry.legacy_path_bytes) is None:
        info = zipfile.ZipInfo(entry.path, date_time)
    else:
        info = _ExactNameInfo(entry.path, date_time)
        info.name_bytes = name_bytes
    mode = entry.mode or default_mode
    info.create_system = _UNIX_SYSTEM
    info.external_attr = (mode & 0xFFFF | (0 if stat.S_IFMT(mode) else stat.S_IFMT(default_mode))) << 16
    info.comment = source_info.comment if source_info else b""
    # EPUB requires its "mimetype" entry to be uncompressed.
    info.compress_type = zipfile.ZIP_STORED if entry.path == EPUB_MIMETYPE_PATH else zipfile.ZIP_DEFLATED
    return info
