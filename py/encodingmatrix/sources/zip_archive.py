"""Read zip archives."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO

from ..lazy import compile_lazily
from ..limits import InputError, check_document_size
from .document import Document
from .streams import CHUNK_BYTES, ByteStream, DecompressionBombError, ExpansionBudget
from .zip_names import decode_entry_names, is_name_legacy

UnwrapFunction = Callable[[ByteStream, Document, int], Iterator[Document]]

# Every exception type that zipfile raises on corrupt input.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, OverflowError, RuntimeError)
# Charged for each entry, so that nested archives of empty files count as a bomb too.
_ENTRY_COST_BYTES = 32 * 1024
_WACZ_CRAWL_NAME = compile_lazily(r"(?i)archive/.+\.w?arc(?:\.gz|\.zst)?\Z")
_ATTACHMENT_NAME = compile_lazily(r"(?:\A|/)[0-9a-f]{40}(?:\.[^/]*)?\Z")


@dataclass(frozen=True, slots=True)
class ZipEntry:
    name: str
    """Separated by "/". It is untrusted: it may be absolute, contain "..", or be duplicated."""
    info: zipfile.ZipInfo
    """The size, date and mode. Its `filename` may be misdecoded."""

    @property
    def is_directory(self) -> bool:
        return self.name.endswith("/")

    @property
    def is_ignored(self) -> bool:
        """Whether this is a directory or macOS metadata."""
        return self.is_directory or self.name.endswith(".DS_Store") or self.name.startswith("__MACOSX/")


class ZipArchive:
    """A zip's entries with correctly decoded names, and their bytes. The caller closes `file`.

    All reads are charged to `budget`, which by default is derived from the file's size.
    """

    def __init__(self, file: IO[bytes], budget: ExpansionBudget | None = None) -> None:
        self.budget = budget or ExpansionBudget(file.seek(0, io.SEEK_END))
        try:
            self._zip = zipfile.ZipFile(file)
        except _ZIP_ERRORS:
            raise InputError("The zip archive is corrupt or cut off: its directory cannot be read.") from None
        infos = self._zip.infolist()
        self.entries = list(map(ZipEntry, decode_entry_names(infos), infos))

    @property
    def comment(self) -> bytes:
        return self._zip.comment

    @property
    def is_office_document(self) -> bool:
        return "[Content_Types].xml" in self._zip.NameToInfo or "META-INF/manifest.xml" in self._zip.NameToInfo

    @cached_property
    def har_entry(self) -> ZipEntry | None:
        """The HAR of a Playwright zip, which stores each body in a file named after its hash."""
        files = [entry for entry in self.entries if not entry.is_ignored]
        non_attachments = [entry for entry in files if not _ATTACHMENT_NAME.search(entry.name)]
        return (
            non_attachments[0]
            if len(files) > len(non_attachments) == 1 and non_attachments[0].name.lower().endswith(".har")
            else None
        )

    @cached_property
    def crawl_entries(self) -> list[ZipEntry]:
        """The WARC files of a WACZ, whose other entries only index them. It is empty for any other zip."""
        is_wacz = "datapackage.json" in self._zip.NameToInfo
        return [entry for entry in self.entries if is_wacz and _WACZ_CRAWL_NAME.match(entry.name)]

    @property
    def document_entries(self) -> list[ZipEntry]:
        return self.crawl_entries or self.entries

    @property
    def is_capture(self) -> bool:
        """Whether the zip holds recorded responses rather than files."""
        return bool(self.har_entry or self.crawl_entries)

    def read_entry(self, entry: ZipEntry) -> bytes:
        """Read the bytes of `entry`. Raise InputError if it exceeds the document size limit."""
        check_document_size(entry.info.file_size)
        with self.open_entry(entry) as stream:
            return stream.read_all()

    @contextmanager
    def open_entry(self, entry: ZipEntry) -> Iterator[ByteStream]:
        """Open `entry`, which may have any size, as a stream."""

        def read_chunk() -> bytes:
            if member.closed:
                return b""
            try:
                chunk = member.read(CHUNK_BYTES)
            except _ZIP_ERRORS as error:
                member.close()
                raise _build_corrupt_entry_error(error) from None
            self.budget.charge_output(len(chunk))
            return chunk

        with self._open_member(entry.info) as member:
            yield ByteStream(read_chunk)

    def _open_member(self, info: zipfile.ZipInfo) -> IO[bytes]:
        if info.flag_bits & 1:
            raise InputError("The zip entry is encrypted.")
        # zipfile expands bzip2 and LZMA with no bound on memory.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            method = zipfile.compressor_names.get(info.compress_type, "an unknown method")  # type: ignore[attr-defined]
            raise InputError(f"The zip entry is compressed with {method}. Only deflate is supported.")
        try:
            return self._zip.open(info)
        except _ZIP_ERRORS as error:
            raise _build_corrupt_entry_error(error) from None


def _build_corrupt_entry_error(cause: Exception) -> InputError:
    return InputError(f"The zip entry is corrupt: {str(cause)[:200].rstrip('.') or type(cause).__name__}.")


def read_zip(file: IO[bytes], origin: Document, budget: ExpansionBudget, unwrap: UnwrapFunction) -> Iterator[Document]:
    archive = ZipArchive(file, budget)
    if archive.is_office_document:
        yield origin.mark_binary("an Office document")
    elif archive.har_entry:
        yield from _read_har_with_bodies(archive, archive.har_entry, origin)
    else:
        yield from read_entries(archive, archive.document_entries, origin, unwrap)


def _read_har_with_bodies(archive: ZipArchive, har_entry: ZipEntry, origin: Document) -> Iterator[Document]:
    from .har import read_har

    entry_by_file_name = {entry.name.rpartition("/")[2]: entry for entry in archive.entries if not entry.is_ignored}

    def read_attachment(name: str) -> bytes | None:
        entry = entry_by_file_name.get(name.rpartition("/")[2])
        return archive.read_entry(entry) if entry else None

    with archive.open_entry(har_entry) as stream:
        yield from read_har(
            stream, origin.create_entry(har_entry.name).add_container("har"), archive.budget, read_attachment
        )


def read_entries(
    archive: ZipArchive, entries: list[ZipEntry], origin: Document, unwrap: UnwrapFunction
) -> Iterator[Document]:
    """Generate the documents that `unwrap` finds in `entries`. An unreadable entry is a document with a `problem`."""
    for entry in entries:
        archive.budget.charge_output(_ENTRY_COST_BYTES)
        if entry.is_ignored:
            continue
        document = origin.create_entry(entry.name)
        if is_name_legacy(entry.info):
            document = replace(document, has_legacy_name=True)
        try:
            with archive.open_entry(entry) as stream:
                yield from unwrap(stream, document, entry.info.file_size)
        except DecompressionBombError:
            raise
        except InputError as error:
            yield document.mark_failed(error)
