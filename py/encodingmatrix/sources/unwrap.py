"""Extract the documents from a file in any container. Each container's reader is imported on first use."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from ..limits import InputError, check_document_size, require_document_bytes
from .binary import HEAD_BYTES
from .container_detection import detect_container
from .document import Container, Document
from .streams import CHUNK_BYTES, ByteStream, ExpansionBudget, Inflater

_MAX_NESTING = 6
_CONTAINER_OVERHEAD_BYTES = 1024 * 1024


class MultipleDocumentsError(InputError):
    """The input contains more than one text document, but the caller needs exactly one."""


def documents(data: bytes | bytearray | memoryview, name: str = "") -> Iterator[Document]:
    """Return the documents in a capture or archive. Any other `data` is a single document.

    An unreadable entry is a Document with a `problem`. InputError means that the entire input is unreadable.
    """
    if not isinstance(data, bytes):
        data = require_document_bytes(data)
    if detect_container(data[:HEAD_BYTES]):
        return read_documents(io.BytesIO(data), name)
    check_document_size(len(data))
    return iter([replace(Document(name).attach_data(data), data=data)])


def read_documents(file: IO[bytes], name: str = "") -> Iterator[Document]:
    """Generate the documents of a binary `file`, like `documents`. WARC, HAR and zip files of any size are streamed."""
    unwrapper = Unwrapper()
    size = 0
    if file.seekable():
        start = file.tell()
        head, size = file.read(HEAD_BYTES), file.seek(0, io.SEEK_END) - start
        file.seek(start)
        if detect_container(head) == "zip":
            unwrapper.budget.add_input(size)
            yield from unwrapper.unwrap_zip(file, Document(name).add_container("zip"))
            return
    yield from unwrapper.unwrap_stream(unwrapper.open_stream(file), Document(name), size)


def unwrap_single_document(data: bytes | bytearray | memoryview, name: str = "") -> Document:
    """Return the only text document in `data`. Binary entries, such as images, are ignored."""
    return select_single_document(documents(require_document_bytes(data), name))


def select_single_document(candidates: Iterator[Document]) -> Document:
    """Select the only text document of `candidates`. Raise InputError unless there is one and it is readable."""
    selected = first_skipped = None
    for document in candidates:
        if document.is_skippable:
            first_skipped = first_skipped or document
        elif selected:
            raise MultipleDocumentsError(
                f"This capture holds several documents, not one: {selected.name!r}, {document.name!r} and perhaps more."
            )
        else:
            selected = document
            if "mhtml" in document.containers and not document.path:
                break  # The remaining documents are this page's frames.
    selected = selected or first_skipped
    if not selected:
        raise InputError("This capture holds no document.")
    if selected.problem:
        raise InputError(f"{selected.name!r}: {selected.problem}" if selected.path else selected.problem)
    return selected


class Unwrapper:
    """The reader for one input, whose nested containers share an expansion budget."""

    def __init__(self) -> None:
        self.budget = ExpansionBudget()

    def open_stream(self, file: IO[bytes], end: int | None = None) -> ByteStream:
        """Return a stream over `file` up to the offset `end`. Each byte that is read increases the budget."""

        def read_chunk() -> bytes:
            chunk = file.read(CHUNK_BYTES if end is None else min(CHUNK_BYTES, end - file.tell()))
            self.budget.add_input(len(chunk))
            return chunk

        return ByteStream(read_chunk)

    def unwrap_stream(self, stream: ByteStream, origin: Document, size: int = 0) -> Iterator[Document]:
        """Generate the documents in `stream`. `size` is its length in bytes, or 0 if unknown."""
        head = stream.peek(HEAD_BYTES)
        container = detect_container(head)
        if container and len(origin.containers) >= _MAX_NESTING:
            raise InputError(f"Archives are nested deeper than the limit of {_MAX_NESTING}.")
        if container:
            yield from self._read_container(container, stream, origin.add_container(container), size)
        elif binary := origin.mark_if_binary(head):
            yield binary
        else:
            check_document_size(size)
            yield origin.attach_data(stream.read_all())

    def unwrap_zip(self, file: IO[bytes], origin: Document) -> Iterator[Document]:
        from .zip_archive import read_zip

        return read_zip(file, origin, self.budget, self.unwrap_stream)

    def create_inflater(self, container: Container, stream: ByteStream) -> Inflater:
        if container == "gzip":
            return Inflater(stream, self.budget)
        from .zstandard import create_zstd_inflater

        return create_zstd_inflater(stream, self.budget)

    def _read_container(
        self, container: Container, stream: ByteStream, origin: Document, size: int
    ) -> Iterator[Document]:
        if container in ("gzip", "zstd"):
            return self.unwrap_stream(ByteStream(self.create_inflater(container, stream)), origin)
        if container in ("warc", "arc"):
            from .warc import read_records

            return read_records(stream, origin, self.budget)
        if container == "har":
            from .har import read_har

            return read_har(stream, origin, self.budget)
        check_document_size(size - _CONTAINER_OVERHEAD_BYTES)
        data = stream.read_all(_CONTAINER_OVERHEAD_BYTES)
        if container == "zip":
            return self.unwrap_zip(io.BytesIO(data), origin)
        if container == "mhtml":
            from .mhtml import read_mhtml

            return read_mhtml(data, origin)
        from .http import read_http_capture

        return read_http_capture(data, origin, self.budget)
