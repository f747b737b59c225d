"""Share links: a document and its settings in a URL's fragment. docs/links.md has the format."""

import base64
import json
import re
import zlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any, get_args
from urllib.parse import unquote

from .analysis import Analysis
from .detection import DetectionHints
from .file_types.registry import FILE_TYPES
from .lazy import compile_lazily
from .limits import MAX_DOCUMENT_BYTES, InputError
from .reporting.excerpts import generate_excerpts
from .reporting.report import Report, build_report
from .sniffing import Context
from .sources import Container, Document
from .sources.served_bytes import reconstruct_served_document
from .sources.streams import CHUNK_BYTES, RAW_DEFLATE_WBITS, ByteStream, ExpansionBudget, Inflater

VERSION = 1
# Firefox opens no URL over 1 MiB.
MAX_FRAGMENT_LENGTH = 1_000_000
MAX_EXCERPT_LINK_LENGTH = 4000

_MAX_HEADER_BYTES = 64 * 1024
_VERSION_PREFIX = compile_lazily(r"v([1-9][0-9]{0,8})(?:\.|\Z)")
_PAYLOAD_AND_CHECKSUM = compile_lazily(r"([\w-]*+)(?:\.([0-9a-f]{0,8}))?", re.ASCII)
_DOCUMENT_STRING_FIELDS = ("name", "content_type", "url", "original_content_type", "decoded_by", "fidelity")
_DOCUMENT_BOOLEAN_FIELDS = ("already_decoded", "already_dechunked", "is_cut_off")
_DOCUMENT_OTHER_FIELDS = ("containers", "original_size")
_SETTINGS_STRING_FIELDS = ("content_type", "url", "locale", "policy", "encoding")
_CORRUPT_MESSAGE = "This link is corrupt: some of its characters were changed. Ask for it again."
_OVERSIZED_MESSAGE = f"This link is too large: its document is over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB."


@dataclass(frozen=True, slots=True)
class Settings:
    """The user's arguments for `analyze`. None selects the capture's value or the default."""

    content_type: str | None = None
    url: str | None = None
    locale: str | None = None
    policy: str | None = None
    encoding: str | None = None
    suspected: bool = False
    """Whether the repair includes suspected fixes."""

    def to_context(self) -> Context:
        return Context(self.content_type, url=self.url, locale=self.locale, policy=self.policy or "browser")


@dataclass(frozen=True, slots=True)
class Link:
    document: Document
    """The unwrapped document. Its bytes are never interpreted as a container."""
    settings: Settings = Settings()
    excerpt_of: int | None = None
    """For an excerpt, the size in bytes of the complete document."""

    hints: DetectionHints = field(default_factory=DetectionHints)
    """What the document's site and the sender imply about it, such as the encoding of the page that loads it."""
    file_type_name: str | None = None
    """The file type, if the site implies one that the document itself does not show."""

    @classmethod
    def from_analysis(cls, analysis: Analysis, settings: Settings) -> "Link":
        """Create a link that reproduces `analysis`, which may have hints from other files."""
        link = cls(analysis.document, settings, hints=analysis.hints)
        standalone = link.build_analysis()
        is_reproduced = (standalone.file_type, standalone.is_file) == (analysis.file_type, analysis.is_file)
        return link if is_reproduced else replace(link, file_type_name=analysis.file_type.name)

    def build_analysis(self) -> Analysis:
        file_type = FILE_TYPES.get(self.file_type_name or "")
        return Analysis(self.document, self.settings.to_context(), self.settings.encoding, self.hints, file_type)

    def build_report(self) -> Report:
        return build_report(self.build_analysis())


def make_fragment(link: Link) -> str:
    """Build the URL fragment for `link`, without "#". Raise InputError if it exceeds `MAX_FRAGMENT_LENGTH`."""
    fragment = _encode_fragment(link, MAX_FRAGMENT_LENGTH)
    if fragment is None:
        raise InputError(
            f"The document ({len(link.document.data):,} bytes) is too large for a link: "
            f"browsers stop at about {MAX_FRAGMENT_LENGTH:,} characters."
        )
    return fragment


def make_link(base: str, link: Link) -> str:
    """Build the URL `base` with its fragment replaced by that of `link`."""
    return f"{base.partition('#')[0]}#{make_fragment(link)}"


def make_excerpt_link(base: str, link: Link, report: Report) -> str | None:
    """Build a URL of at most `MAX_EXCERPT_LINK_LENGTH` characters for an excerpt of the document in `link`.

    Return None if no excerpt reproduces the verdict, best guess and finding codes of `report`.
    """
    prefix = f"{base.partition('#')[0]}#"
    # The spans in `report` refer to the served bytes.
    link = replace(link, document=reconstruct_served_document(link.document))
    for data in generate_excerpts(link.document.data, report):
        excerpt = replace(link, document=replace(link.document, data=data), excerpt_of=link.excerpt_of or report.size)
        fragment = _encode_fragment(excerpt, MAX_EXCERPT_LINK_LENGTH - len(prefix))
        if fragment and _summarize_report(excerpt.build_report()) == _summarize_report(report):
            return prefix + fragment
    return None


def _summarize_report(report: Report) -> object:
    """Return the parts of `report` that an excerpt must reproduce."""
    codes = {finding.code for finding in report.findings}
    return report.verdict.encoding, report.verdict.source, report.guesses[0].encoding, report.actual, codes


def is_link(text: str) -> bool:
    """Check whether `text` is a share link, even a corrupt one, as opposed to an ordinary anchor."""
    return bool(_VERSION_PREFIX.match(text.rpartition("#")[2].lstrip()))


def open_link(text: str) -> Link:
    """Parse `text`, which is a URL or only its fragment. Raise InputError if it is not a valid share link."""
    fragment = text.rpartition("#")[2]
    if len(fragment) > 2 * MAX_FRAGMENT_LENGTH:
        raise InputError(
            f"This link is too large: it has {len(fragment):,} characters, and the limit is {MAX_FRAGMENT_LENGTH:,}."
        )
    # Email clients wrap long lines.
    fragment = re.sub(r"\s+", "", unquote(fragment))
    version = _VERSION_PREFIX.match(fragment)
    if not version:
        raise InputError("This is not a share link: its fragment does not begin with a version.")
    if int(version[1]) > VERSION:
        raise InputError(f"This link was made by a newer version (format {version[1]}). Update, then open it again.")
    compressed = ByteStream.from_bytes(_decode_payload(fragment[version.end() :]))
    stream = ByteStream(Inflater(compressed, ExpansionBudget(), RAW_DEFLATE_WBITS, first_member_only=True))
    header = stream.peek(_MAX_HEADER_BYTES).partition(b"\n")[0]
    try:
        stream.skip(len(header) + 1)
        data = stream.read_up_to(MAX_DOCUMENT_BYTES + 1)
        link = _parse_header(json.loads(header), data)
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(_CORRUPT_MESSAGE) from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(_OVERSIZED_MESSAGE)
    return link


def _encode_fragment(link: Link, max_length: int) -> str | None:
    """Return the fragment for `link`, or None if it is longer than `max_length` or its header is too large."""
    header = json.dumps(_build_header(link), separators=(",", ":")).encode() + b"\n"
    if len(header) > _MAX_HEADER_BYTES:
        return None
    compressor, data = zlib.compressobj(wbits=RAW_DEFLATE_WBITS), link.document.data
    compressed = bytearray(compressor.compress(header))
    for start in range(0, len(data), CHUNK_BYTES):
        compressed += compressor.compress(data[start : start + CHUNK_BYTES])
        if len(compressed) > max_length:
            return None
    payload = base64.urlsafe_b64encode(compressed + compressor.flush()).rstrip(b"=")
    fragment = f"v{VERSION}.{payload.decode()}.{zlib.crc32(payload):08x}"
    return fragment if len(fragment) <= max_length else None


def _decode_payload(body: str) -> bytes:
    """Verify the checksum in `body`, the fragment after its version, and return the compressed bytes."""
    # Anything after the checksum is punctuation from the message that contained the link.
    match = _PAYLOAD_AND_CHECKSUM.match(body)
    assert match, "the pattern matches the empty string"
    payload, checksum = match[1].encode(), match[2] or ""
    if len(checksum) < 8 and not re.search(r"[A-Za-z0-9]", body[match.end() :]):
        raise InputError("This link is cut off: its end is missing. Copy the whole of it, or ask for the file.")
    if checksum != f"{zlib.crc32(payload):08x}" or len(payload) % 4 == 1:
        raise InputError(_CORRUPT_MESSAGE)
    return base64.urlsafe_b64decode(payload + b"==")


def _build_header(link: Link) -> dict[str, Any]:
    """Build the JSON header for `link`, omitting default values."""
    document_fields = {
        name: getattr(link.document, name)
        for name in (*_DOCUMENT_STRING_FIELDS, *_DOCUMENT_BOOLEAN_FIELDS, *_DOCUMENT_OTHER_FIELDS)
    }
    header = {
        "document": {name: value for name, value in document_fields.items() if value != getattr(Document(), name)},
        "settings": {name: value for name, value in asdict(link.settings).items() if value not in (None, False)},
        "hints": {name: value for name, value in link.hints._asdict().items() if value},
        "file_type": link.file_type_name,
        "excerpt_of": link.excerpt_of,
    }
    return {name: value for name, value in header.items() if value not in (None, {})}


def _parse_header(header: dict[str, Any], data: bytes) -> Link:
    """Build a link to `data` from its JSON `header`. Unknown keys are ignored, and invalid values raise."""
    document_fields, settings_fields = header.get("document", {}), header.get("settings", {})
    containers = tuple(document_fields.get("containers", ()))
    if not set(containers) <= set(get_args(Container)):
        raise ValueError(f"containers has an unknown value: {containers!r}")
    excerpt_of = header.get("excerpt_of")
    if excerpt_of is not None and type(excerpt_of) is not int:
        raise ValueError(f"excerpt_of must be an integer, got {excerpt_of!r}")
    arguments = _get_string_fields(document_fields, _DOCUMENT_STRING_FIELDS)
    arguments.update((name, document_fields.get(name) is True) for name in _DOCUMENT_BOOLEAN_FIELDS)
    size = document_fields.get("original_size")
    document = Document(
        data=data, containers=containers, original_size=size if type(size) is int else None, **arguments
    )
    settings = Settings(
        **_get_string_fields(settings_fields, _SETTINGS_STRING_FIELDS),
        suspected=settings_fields.get("suspected") is True,
    )
    file_type_name = _get_string_fields(header, ("file_type",)).get("file_type")
    return Link(document, settings, excerpt_of, _parse_hints(header.get("hints", {})), file_type_name)


def _parse_hints(fields: dict[str, Any]) -> DetectionHints:
    """Build the hints from their JSON `fields`. Raise ValueError or TypeError if one has the wrong type."""
    loader_encodings = tuple(fields.get("loader_encodings", ()))
    if not all(isinstance(encoding, str) for encoding in loader_encodings):
        raise ValueError(f"loader_encodings must be a list of strings, got {loader_encodings!r}")
    return DetectionHints(
        loader_encodings=loader_encodings, **_get_string_fields(fields, ("language", "site_encoding"))
    )


def _get_string_fields(fields: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Get the non-null entries of `fields` with the given `names`. Raise ValueError if one is not a string."""
    values = {name: fields[name] for name in names if fields.get(name) is not None}
    for name, value in values.items():
        if not isinstance(value, str):
            raise ValueError(f"{name} must be a string, got {value!r}")
    return values
