"""A document and the metadata from its capture."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ..limits import check_document_size
from .binary import describe_binary_format

Container = Literal["gzip", "deflate", "brotli", "zstd", "chunked", "http", "mhtml", "har", "warc", "arc", "zip"]
CaptureDecoder = Literal["chromium", "playwright", "firefox", "terminal"]
Fidelity = Literal["exact", "rebuilt", "doubtful", "lossy", "snapshot"]


@dataclass(frozen=True, slots=True)
class Document:
    """The bytes to analyze, with the metadata from their capture."""

    name: str = ""
    """For display: the file name and `path`, joined with "!". A name can itself contain "!"."""
    data: bytes = field(default=b"", repr=False)
    content_type: str | None = None
    """The header that describes `data`. Several headers are joined with commas, as Fetch does."""
    url: str | None = None
    containers: tuple[Container, ...] = ()
    """The containers that were unwrapped to reach the bytes, outermost first."""
    already_decoded: bool = False
    """The capture kept text, not bytes. `data` is that text in UTF-8, and `content_type` says so."""
    original_content_type: str | None = None
    """The header that an already decoded document was served with."""
    problem: str | None = None
    """Why the document cannot be analyzed: the entry is corrupt, too large or binary."""
    is_binary: bool = False
    """The only `problem` is a binary format, such as an image, which is not an error in an archive."""
    already_dechunked: bool = False
    """The headers declare "chunked", but the tool that saved the body had already joined the chunks."""
    path: tuple[str, ...] = ()
    """The names of the enclosing entries and this one, outermost first: zip paths or capture URLs."""
    is_cut_off: bool = False
    """The capture is truncated, so `data` is a prefix of the document."""
    original_size: int | None = None
    """The served size in bytes of an already decoded document, if the capture records it."""
    decoded_by: CaptureDecoder | None = None
    """What decoded it, if that is known: a browser's developer tools, Playwright in Chromium, or a terminal."""
    fidelity: Fidelity = "exact"
    """How closely `data` matches the served bytes.

    "rebuilt" is decoded text that was re-encoded, and "doubtful" is the same where other bytes would also decode to
    that text. "lossy" stays decoded, since the decoder replaced some bytes, but has its served header. "snapshot" is
    Chromium's serialized DOM, with a meta tag that Chromium inserted.
    """
    is_revisit: bool = False
    """The only `problem` is that a crawler stored a reference to an earlier copy instead of the body."""
    has_legacy_name: bool = False
    """This is a zip entry whose stored name is not UTF-8."""

    @property
    def is_skippable(self) -> bool:
        """Whether its `problem` is normal for an entry of an archive."""
        return self.is_binary or self.is_revisit

    @property
    def innermost_name(self) -> str:
        """The name of the innermost entry, or else of the file."""
        return self.path[-1] if self.path else self.name

    def add_container(self, container: Container) -> "Document":
        """Return a copy with `container` appended to `containers`."""
        return replace(self, containers=(*self.containers, container))

    def create_entry(self, name: str) -> "Document":
        """Create an empty document for the entry `name` inside this one."""
        return Document(
            f"{self.name}!{name}" if self.name else name, containers=self.containers, path=(*self.path, name)
        )

    def attach_data(self, data: bytes) -> "Document":
        """Return a copy with `data`, or marked as binary. Raise InputError if `data` exceeds the size limit."""
        if binary := self.mark_if_binary(data):
            return binary
        check_document_size(len(data))
        return replace(self, data=data)

    def mark_decoded(self, size: int | None, decoder: CaptureDecoder | None) -> "Document":
        """Return a copy whose `data` is known to be decoded text in UTF-8. `size` is the served size, if known."""
        essence = (self.content_type or "").rpartition(",")[2].partition(";")[0].strip()
        return replace(
            self,
            content_type=f"{essence if '/' in essence else 'text/html'}; charset=utf-8",
            already_decoded=True,
            original_content_type=self.content_type,
            original_size=size,
            decoded_by=decoder,
        )

    def mark_if_binary(self, head: bytes) -> "Document | None":
        """Return a copy marked as binary if `head` starts binary data, or else None."""
        format_description = describe_binary_format(head)
        return self.mark_binary(format_description) if format_description else None

    def mark_binary(self, format_description: str) -> "Document":
        """Return a copy whose `problem` names the binary format."""
        return replace(self, problem=f"This is {format_description}, not text in any encoding.", is_binary=True)

    def mark_failed(self, cause: Exception | str) -> "Document":
        """Return a copy with `cause` as its `problem`."""
        return replace(self, problem=str(cause))
