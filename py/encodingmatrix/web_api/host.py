"""The services that the JavaScript host provides to Python: reading the user's files and collecting downloads."""

import io
from collections.abc import Callable, Iterator
from typing import IO, Any, Protocol, TypedDict

from ..limits import InputError
from ..sources import Container
from ..sources.binary import HEAD_BYTES
from ..sources.container_detection import detect_container

_CHUNK_BYTES = 1 << 20


class DownloadInfo(TypedDict):
    """The result of a method that writes a download."""

    name: str
    note: str


class Host(Protocol):
    """Implemented in web/worker/worker.js."""

    lol_html: Any
    """The Wasm build's HTMLRewriter class, or None until the worker has loaded it."""
    detectors: Any
    """The result of `loadDetectors` in web/worker/detectors.js, or None until the worker has loaded it."""

    def get_file_count(self) -> int: ...

    def get_file_name(self, index: int) -> str: ...

    def get_file_size(self, index: int) -> int: ...

    def get_modified_time(self, index: int) -> float:
        """Get the modification time of file `index` as a Unix timestamp."""

    def read_range(self, index: int, start: int, end: int) -> Any:
        """Return bytes `start` to `end` of file `index` as a Uint8Array, or None if the file cannot be read."""

    def write_output(self, data: bytes) -> None:
        """Append `data` to the download that is sent with the current response."""


def list_file_names(host: Host) -> list[str]:
    return [host.get_file_name(index) for index in range(host.get_file_count())]


def open_file(host: Host, index: int) -> IO[bytes]:
    """Open file `index` for reading. A large file is read on demand, so an archive can be of any size."""
    file = _HostFile(host, index)
    size = host.get_file_size(index)
    # Each read is a round trip to another browser process, so a small file is read in one call.
    return io.BytesIO(file.read(size)) if size <= _CHUNK_BYTES else io.BufferedReader(file, _CHUNK_BYTES)


def iter_host_file_chunks(host: Host, index: int) -> Iterator[bytes]:
    file = _HostFile(host, index)
    size = host.get_file_size(index)
    for start in range(0, size, _CHUNK_BYTES):
        yield file.read(min(_CHUNK_BYTES, size - start))


def detect_file_container(host: Host, index: int) -> Container | None:
    """Determine the container format of file `index`, or return None if it has none or is unreadable."""
    try:
        return detect_container(_HostFile(host, index).read(HEAD_BYTES))
    except InputError:
        return None


class _HostFile(io.RawIOBase):
    def __init__(self, host: Host, index: int) -> None:
        self._host = host
        self._index = index
        self._size = host.get_file_size(index)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(f"negative seek position {position}")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        chunk = self._host.read_range(self._index, self._position, self._position + len(buffer))
        if chunk is None:
            raise InputError("The browser cannot read this file. It may be a folder, or may have changed or moved.")
        data = chunk.to_bytes()
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class DownloadStream(io.RawIOBase):
    """A writable stream that passes its data to `write_chunk` immediately, in chunks of bounded size."""

    def __init__(self, write_chunk: Callable[[bytes], None]) -> None:
        self._write_chunk = write_chunk
        self.size = 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        view = memoryview(data)
        for start in range(0, len(view), _CHUNK_BYTES):
            self._write_chunk(bytes(view[start : start + _CHUNK_BYTES]))
        self.size += len(view)
        return len(view)
