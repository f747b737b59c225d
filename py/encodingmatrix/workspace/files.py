"""A set of related files, stored in a directory, in a zip archive or in memory."""

import codecs
import os
import posixpath
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..decoding import ASCII_COMPATIBLE
from ..limits import InputError, check_document_size, describe_error
from ..sources import Document
from ..sources.binary import HEAD_BYTES, describe_binary_format
from ..sources.container_detection import detect_container
from ..sources.streams import CHUNK_BYTES

if TYPE_CHECKING:
    from zipfile import ZipInfo

    from .analysis_options import AnalysisOptions
    from .config import Config

OUTSIDE_WORKSPACE_REASON = "It was not among the files to convert."
SYMLINK_REASON = "It is a symbolic link, which is not followed."
VERSION_CONTROL_REASON = "It belongs to version control."
# EPUB requires this file to be the first entry of its archive.
EPUB_MIMETYPE_PATH = "mimetype"
MAX_PATH_DEPTH = 256
PATH_DEPTH_ERROR = f"Its path is deeper than the limit of {MAX_PATH_DEPTH} directories."
_MAX_LINK_HOPS = 8
_LEGACY_CODEC_NAMES = sorted(filter(None, {encoding.python_name for encoding in ASCII_COMPATIBLE}))
_JUNCTION_REPARSE_TAG = 0xA0000003

_EntryT = TypeVar("_EntryT", "WorkspaceFile", "WorkspaceDirectory")

# Pairs of a path pattern and the reason for skipping a matching path.
VCS_AND_BACKUP_RULES = (
    (re.compile(r"(?:\A|/)(?:\.git|\.hg|\.svn|\.bzr|CVS|_darcs)/"), VERSION_CONTROL_REASON),
    (re.compile(r"(?i)(?:\.(?:orig|bak|old|save|swp|rej|tmp)|[~#])\Z"), "It is a backup."),
)
_DEFAULT_SKIP_RULES = (
    *VCS_AND_BACKUP_RULES,
    (re.compile(r"(?:\A|/)(?:\.[^/]+/|\._|__MACOSX/)"), "It is hidden."),
    (re.compile(r"(?:\A|/)node_modules/"), "It belongs to an installed package."),
)


@dataclass(frozen=True, slots=True)
class WorkspaceFile:
    """One file. `path` is its POSIX path relative to the workspace root, and `name` is its display name.

    A file with a `skip_reason` is never changed or checked, but it is read if another file depends on it.
    `is_excluded` marks a file that is skipped because of an `exclude` pattern or a .gitignore. Such a file may still
    be served, so a migration reads it to keep its dependencies working.
    `config` is the configuration of the file's directory, if the file came from the walker, and `encoding` is the
    label that its `per-file-encodings` give. `is_explicit` marks a file that the user named or included by a pattern.
    `zip_info` is the header of a zip entry, and `zip_name_bytes` the name in it, if `path` had to be decoded from that.
    """

    path: str
    name: str
    size: int
    iter_chunks: Callable[[], Iterator[bytes]]
    skip_reason: str = ""
    disk_path: Path | None = None
    link_target: str | None = None
    mode: int | None = None
    mtime: float | None = None
    is_excluded: bool = False
    config: "Config | None" = None
    encoding: str | None = None
    is_explicit: bool = False
    ctime_ns: int | None = None
    zip_info: "ZipInfo | None" = None
    zip_name_bytes: bytes | None = None

    @property
    def legacy_path_bytes(self) -> bytes | None:
        """The stored bytes of `path`, if they are not UTF-8."""
        return self.zip_name_bytes or encode_legacy_path(self.path)

    def configure_options(self, default_options: "AnalysisOptions") -> "AnalysisOptions":
        """Return `default_options` with this file's configuration. File-specific ones apply only to a named file."""
        options = self.config.configure_options(default_options) if self.config else default_options
        if options.is_file_specific and not self.is_explicit:
            options = replace(options, is_file_specific=False)
        return apply_configured_encoding(options, self.encoding)

    def read_text_bytes(self) -> bytes | None:
        """Read the content, or return None if the first chunk shows a binary format or a container."""
        chunks = self.iter_chunks()
        first_chunk = next(chunks, b"")
        if detect_container(first_chunk[:HEAD_BYTES]) or describe_binary_format(first_chunk):
            return None
        check_document_size(self.size)
        return b"".join((first_chunk, *chunks))

    def is_legacy_text(self) -> bool:
        """Check whether the content, of any size, is readable text that is not valid UTF-8."""
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            for index, chunk in enumerate(self.iter_chunks()):
                if not index and describe_binary_format(chunk):
                    return False
                decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            return True
        except (OSError, InputError):
            pass
        return False

    def read_document(self) -> Document:
        """Read the content as a Document. A read error becomes its `problem`."""
        try:
            data = self.read_text_bytes()
        except (OSError, InputError) as error:
            return Document(self.path, problem=describe_error(error))
        return Document(self.path, data or b"", is_binary=data is None)


@dataclass(frozen=True, slots=True)
class WorkspaceDirectory:
    """A directory. `path` ends in a slash, except that it is empty for the root."""

    path: str
    mode: int | None = None
    mtime: float | None = None
    zip_info: "ZipInfo | None" = None
    zip_name_bytes: bytes | None = None

    @property
    def legacy_path_bytes(self) -> bytes | None:
        return self.zip_name_bytes or encode_legacy_path(self.path)


class Workspace:
    """Files that are analyzed together, keyed by path. `directories` lists each parent before its children.

    Only a workspace on disk has a `root`, and `external_dependents`: other files that load or include its files.
    Only a zip archive has a `comment`.
    """

    def __init__(
        self,
        files: Iterable[WorkspaceFile],
        directories: Sequence[WorkspaceDirectory] = (),
        root: Path | None = None,
        comment: bytes = b"",
    ) -> None:
        self.files = {file.path: file for file in sorted(files, key=lambda file: file.path != EPUB_MIMETYPE_PATH)}
        self.directories = directories
        self.root = root
        self.comment = comment
        self.external_dependents: list[WorkspaceFile] = []

    @classmethod
    def from_tree(
        cls, files: Iterable[WorkspaceFile], directories: Sequence[WorkspaceDirectory] = (), comment: bytes = b""
    ) -> "Workspace":
        """Build a workspace from a file tree that is not on disk, applying the default skip rules to `files`."""
        classified_files = (replace(file, skip_reason=file.skip_reason or get_skip_reason(file.path)) for file in files)
        return cls(classified_files, directories, comment=comment)

    def add_prefix(self, prefix: str) -> "Workspace":
        """Return a copy with `prefix` before every path. The new paths are also the display names."""

        def move_entry(entry: _EntryT) -> _EntryT:
            name_bytes = entry.zip_name_bytes and prefix.encode() + entry.zip_name_bytes
            return replace(entry, path=prefix + entry.path, zip_name_bytes=name_bytes)

        files = (replace(move_entry(file), name=prefix + file.path) for file in self.files.values())
        return Workspace(files, list(map(move_entry, self.directories)), comment=self.comment)

    def find_file(self, path: str) -> WorkspaceFile | None:
        """Find the file that a server would serve for `path`, following symbolic links, even out of the root."""
        path = posixpath.normpath(path)
        if path not in self.files and not path.isascii() and (file := self._find_legacy_named_file(path)):
            path = file.path
        for _ in range(_MAX_LINK_HOPS):
            if (file := self.files.get(path)) and file.link_target is None:
                return file
            if self.root or not file:
                break
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.link_target or ""))
        if not self.root or "\0" in path or not os.path.isfile(self.root / path):  # noqa: PTH113 - never raises.
            return None
        real_path = (self.root / path).resolve()
        # On Windows, there is no relative path to another drive.
        path = Path(os.path.relpath(real_path, self.root) if real_path.drive == self.root.drive else path).as_posix()
        return self.files.get(path) or stat_file(real_path, path, str(real_path), OUTSIDE_WORKSPACE_REASON)

    def _find_legacy_named_file(self, path: str) -> WorkspaceFile | None:
        """Find the file whose stored name is `path` in some legacy encoding, as the source that includes it has it."""
        for codec_name in _LEGACY_CODEC_NAMES if self._file_by_legacy_path else ():
            with suppress(UnicodeError):
                if file := self._file_by_legacy_path.get(path.encode(codec_name, "surrogateescape")):
                    return file
        return None

    @cached_property
    def _file_by_legacy_path(self) -> dict[bytes, WorkspaceFile]:
        return {path_bytes: file for file in self.files.values() if (path_bytes := file.legacy_path_bytes)}


def apply_configured_encoding(options: "AnalysisOptions", encoding: str | None) -> "AnalysisOptions":
    """Return `options` with `encoding` from `per-file-encodings`, unless the user gave one for this file alone.

    The result is not file-specific, so that the setting does not apply again after the file has been converted.
    """
    if encoding is None or (options.is_file_specific and options.encoding):
        return options
    return replace(options, encoding=encoding, is_file_specific=False)


def encode_legacy_path(path: str) -> bytes | None:
    """Return the bytes of `path` if it has undecodable ones, which Python represents as surrogates, or else None."""
    if path.isascii() or not re.search("[\ud800-\udfff]", path):
        return None
    return os.fsencode(path)


def get_skip_reason(path: str, rules: Sequence[tuple[re.Pattern[str], str]] = _DEFAULT_SKIP_RULES) -> str:
    """Get the reason of the first of `rules` that matches `path`, or "". A directory's path must end in a slash."""
    return next((reason for pattern, reason in rules if pattern.search(path)), "")


def stat_file(
    disk_path: Path,
    path: str,
    name: str,
    skip_reason: str = "",
    *,
    is_excluded: bool = False,
    config: "Config | None" = None,
    encoding: str | None = None,
    is_explicit: bool = False,
) -> WorkspaceFile:
    """Return a WorkspaceFile for `disk_path`. A symbolic link is not followed, and is always skipped."""
    status = disk_path.lstat()
    link_target = os.readlink(disk_path) if is_link(status) else None  # noqa: PTH115 - pathlib would normalize it.
    return WorkspaceFile(
        path,
        name,
        status.st_size,
        partial(iter_path_chunks, disk_path),
        SYMLINK_REASON if link_target else skip_reason,
        disk_path,
        link_target,
        status.st_mode,
        status.st_mtime,
        is_excluded and not link_target,
        config,
        encoding,
        is_explicit,
        status.st_ctime_ns,
    )


def is_link(status: os.stat_result) -> bool:
    """Check whether `status` is that of a symbolic link or a Windows junction."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_REPARSE_TAG


def build_unreadable_file(path: str, name: str, error: Exception, skip_reason: str = "") -> WorkspaceFile:
    """Build a file that raises `error` when it is read, so that the error becomes its outcome."""
    return WorkspaceFile(path, name, 0, partial(_raise_error, error), skip_reason)


def _raise_error(error: Exception) -> Iterator[bytes]:
    raise error


def iter_path_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb", buffering=0) as file:
        # Each read allocates its full size, which for a small file takes longer than reading it.
        chunk_size = min(max(os.fstat(file.fileno()).st_size, HEAD_BYTES), 4 * CHUNK_BYTES)
        yield from iter(partial(file.read, chunk_size), b"")
