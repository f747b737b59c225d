"""`encodingmatrix fix` for one plain-text input over the document limit."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

from ..limits import MAX_DOCUMENT_BYTES
from ..migrating.streaming import LargeTextFile, is_plain_text
from ..sources.binary import HEAD_BYTES
from ..workspace import AnalysisOptions
from ..workspace.locations import STANDARD_INPUT

if TYPE_CHECKING:
    from io import BufferedReader

_READ_BYTES = 1 << 18


def open_input(path: str, options: AnalysisOptions, stack: ExitStack) -> IO[bytes] | LargeTextFile:
    """Open the file or the standard input `path`, as a LargeTextFile if it has to be streamed.

    Detection and transcoding each need a pass, so a large pipe of plain text is copied to a temporary file.
    """
    name = "" if path == STANDARD_INPUT else path
    file: IO[bytes] = stack.enter_context(Path(path).open("rb")) if name else sys.stdin.buffer  # noqa: SIM115
    if file.seekable() and not _is_over_limit(file):
        return file
    if not is_plain_text(name, cast("BufferedReader", file).peek(HEAD_BYTES), options):
        return file
    if not file.seekable():
        from tempfile import SpooledTemporaryFile

        pipe, file = file, stack.enter_context(SpooledTemporaryFile(MAX_DOCUMENT_BYTES))  # noqa: SIM115
        shutil.copyfileobj(pipe, file, _READ_BYTES)
        file.seek(0)
        # peek() may have returned only the first few bytes of the pipe.
        is_streamed = _is_over_limit(file) and is_plain_text(name, file.read(HEAD_BYTES), options)
        file.seek(0)
        if not is_streamed:
            return file
    return LargeTextFile(name, _build_chunk_reader(file), options)


def _is_over_limit(file: IO[bytes]) -> bool:
    start = file.tell()
    size = file.seek(0, 2) - start
    file.seek(start)
    return size > MAX_DOCUMENT_BYTES


def _build_chunk_reader(file: IO[bytes]) -> Callable[[], Iterator[bytes]]:
    """Build a function that rewinds `file` to its current position and iterates over its chunks."""
    start = file.tell()

    def iter_chunks() -> Iterator[bytes]:
        file.seek(start)
        return iter(partial(file.read, _READ_BYTES), b"")

    return iter_chunks
