"""Precompressed copies, such as `a.html.gz`, which a server sends in place of the file beside them."""

import io
import zlib
from collections.abc import Callable, Iterator
from functools import partial

from ..limits import MAX_DOCUMENT_BYTES, InputError
from ..workspace import Workspace, WorkspaceFile

COMPRESSED_SUFFIXES = (".gz", ".br", ".zst")
_GZIP_WBITS = 31

Compressor = Callable[[bytes], bytes]


def iter_compressed_copies(workspace: Workspace, path: str) -> Iterator[WorkspaceFile]:
    """Iterate over the files of `workspace` that are named like a compressed copy of `path`."""
    return filter(None, (workspace.files.get(path + suffix) for suffix in COMPRESSED_SUFFIXES))


def find_compressor(copy: WorkspaceFile, original: bytes) -> Compressor | None:
    """Find the function that writes the format of `copy`. Return None unless `copy` decompresses to `original`."""
    if copy.size > MAX_DOCUMENT_BYTES or not original:
        return None
    try:
        # One more byte than expected shows that the copy is longer, without expanding a decompression bomb.
        data, compress = _decompress(b"".join(copy.iter_chunks()), copy.path, len(original) + 1)
    except (OSError, InputError, EOFError, zlib.error):
        return None
    return compress if data == original else None


def _decompress(data: bytes, path: str, max_size: int) -> tuple[bytes, Compressor | None]:
    """Return about `max_size` bytes at most of the decompressed `data`, and the compressor if one is available."""
    if path.endswith(".gz"):
        import gzip

        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(max_size), partial(
            zlib.compress, level=9, wbits=_GZIP_WBITS
        )
    if path.endswith(".br"):
        import brotli

        try:
            # The web app's build has no compressor.
            return brotli.Decompressor().process(data, output_buffer_limit=max_size), getattr(brotli, "compress", None)
        except brotli.error:
            pass
    return b"", None
