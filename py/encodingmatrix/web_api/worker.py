"""The entry point of the web app's worker: RPC dispatch, and the methods that open an input.

Imports inside methods keep rarely used modules out of the web app's startup archive.
"""

import gc
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from ..analysis import Analysis
from ..limits import GC_GENERATION_0_THRESHOLD, InputError
from ..links import Link, Settings, is_link, open_link
from ..sources import Document, read_documents, select_single_document
from .document import DocumentSession, OpenedDocument
from .host import Host, iter_host_file_chunks, open_file
from .lazy_imports import LazyModuleFinder, LibraryNotLoaded
from .live_page import FailedFetch, LivePageSource, describe_failed_fetch, read_live_page
from .samples import SAMPLES
from .sharing import LinksView
from .styled_text import escape_control_characters

if TYPE_CHECKING:
    from .collection import CollectionSession
    from .text_box import MojibakeView


class FilesSource(TypedDict):
    """The files themselves are read through the `Host`."""

    kind: Literal["files"]


class SampleSource(TypedDict):
    kind: Literal["sample"]
    id: str


class PasteSource(TypedDict):
    kind: Literal["paste"]
    text: str
    format: str
    forcesReport: bool
    """Whether to open a report even for a text that belongs in the text box."""


class LinkSource(TypedDict):
    kind: Literal["link"]
    fragment: str


class OpenedCollection(TypedDict):
    kind: Literal["collection"]
    name: str


class OpenedText(TypedDict):
    kind: Literal["text"]
    text: str


class Worker:
    """The RPC dispatcher. It owns the open input: a document, a collection, or a collection and one of its rows."""

    RPC_METHODS = ("warm_up", "open_source", "open_row", "fix_mojibake", "create_text_links")

    def __init__(self, host: Host, finder: LazyModuleFinder) -> None:
        self._host = host
        self._finder = finder
        self._document_session: DocumentSession | None = None
        self._collection_session: CollectionSession | None = None
        self._locale = ""
        self._warm_up_sample_ids = ["header-against-meta", "koi8-r", "undeclared"]

    def mark_loaded(self, library: str) -> None:
        self._finder.mark_loaded(library)

    def handle_request(self, method: str, arguments_json: str) -> str:
        """Call `method` with the keyword arguments in `arguments_json`, and return a JSON object with one key.

        The key is `result`, `inputError` (a message for the user), `missingLibrary` (which the caller must load before
        it retries) or `internalError`.
        """
        response: dict[str, object]
        try:
            response = {"result": self._resolve_method(method)(**json.loads(arguments_json))}
        except LibraryNotLoaded as error:
            response = {"missingLibrary": str(error)}
        except InputError as error:
            response = {"inputError": str(error)}
        except MemoryError:
            response = {"inputError": "The browser ran out of memory for this document."}
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            response = {"internalError": f"{type(error).__name__}: {error}"}
        return json.dumps(response)

    def warm_up(self) -> bool:
        """Run one sample report, and return whether more remain. A user's request thus waits for at most one."""
        run_sample_report(self._warm_up_sample_ids.pop())
        return bool(self._warm_up_sample_ids)

    def open_source(
        self, source: FilesSource | SampleSource | PasteSource | LinkSource | LivePageSource, locale: str
    ) -> OpenedDocument | OpenedCollection | OpenedText | FailedFetch:
        """Close the current input and open `source`. `locale` is the browser's locale."""
        self._document_session = None
        if self._collection_session:
            self._collection_session.close()
        self._collection_session = None
        self._locale = locale
        if source["kind"] == "link":
            return self._open_link(source["fragment"])
        if source["kind"] == "sample":
            return self._open_document(SAMPLES[source["id"]].build_document())
        if source["kind"] == "paste":
            return self._open_paste(source)
        if source["kind"] == "live-page":
            return self._open_live_page(source)
        if not self._host.get_file_count():
            raise InputError("There are no files in that folder.")
        if self._host.get_file_count() == 1:
            with _prefix_errors(self._host.get_file_name(0)):
                document = self._read_single_document()
            if document:
                return self._open_document(document)
        from .collection import CollectionSession

        self._collection_session = CollectionSession(self._host, locale)
        return {"kind": "collection", "name": self._collection_session.name}

    def open_row(self, index: int) -> OpenedDocument:
        """Open the document in row `index` of the open collection."""
        if not self._collection_session:
            raise InputError("The table is no longer open. Open the files again.")
        self._document_session = None
        analysis = self._collection_session.load_analysis(index)
        context, content_type, note = analysis.context, None, ""
        if analysis.has_header and not analysis.document.content_type:
            media_type = analysis.file_type.media_type
            content_type = context.content_type or f"{media_type}; charset={context.transport_encoding}"
            note = "The site’s .htaccess gives this file its header."
        link = Link.from_analysis(analysis, Settings(content_type, locale=self._locale))
        return self._start_session(link, note, analysis)

    def fix_mojibake(self, text: str) -> "MojibakeView":
        from .text_box import build_mojibake_view

        return build_mojibake_view(text)

    def create_text_links(self, text: str, base_url: str) -> LinksView:
        from .text_box import build_text_links

        return build_text_links(text, base_url)

    def _resolve_method(self, name: str) -> Any:
        for receiver in self, self._document_session, self._collection_session:
            if receiver and name in receiver.RPC_METHODS:
                return getattr(receiver, name)
        raise InputError("Nothing is open any more. Open the file again.")

    def _read_single_document(self) -> Document | None:
        """Read the only document in the host's first file, or return None if it has several.

        Binary entries count only in a zip, because there they must be copied to the output.
        """
        first_by_is_binary: dict[bool, Document] = {}
        for document in read_documents(open_file(self._host, 0), self._host.get_file_name(0)):
            is_in_zip = "zip" in document.containers
            is_second_text = not document.is_binary and False in first_by_is_binary
            if is_second_text or (is_in_zip and first_by_is_binary):
                return None
            first_by_is_binary.setdefault(document.is_binary, document)
            if "mhtml" in document.containers[:2] and not is_in_zip and not document.is_binary:
                break  # The remaining MHTML parts are this page's frames and resources.
        return select_single_document(iter(first_by_is_binary.values()))

    def _open_link(self, url: str) -> OpenedDocument | OpenedText:
        from .text_box import extract_text_box_content

        link = open_link(url)
        if text := extract_text_box_content(link.document):
            return {"kind": "text", "text": text}
        note = "This document came inside the link. Nothing was fetched."
        if link.excerpt_of is not None:
            note = (
                f"This is an excerpt: {len(link.document.data):,} of the original’s {link.excerpt_of:,} bytes. "
                "It gives the same verdict, guess and findings, but offsets and counts are its own."
            )
        return self._start_session(link, note)

    def _open_paste(self, source: PasteSource) -> OpenedDocument | OpenedText:
        from ..sources.paste import read_paste
        from .text_box import belongs_in_text_box

        text, paste_format = source["text"], source["format"]
        if paste_format == "auto" and _is_share_link(text):
            return self._open_link(text)
        if not source["forcesReport"] and belongs_in_text_box(text, paste_format):
            return {"kind": "text", "text": text}
        document, note = read_paste(text, paste_format)
        return self._open_document(document, note) | {"isPaste": True}

    def _open_live_page(self, source: LivePageSource) -> OpenedDocument | FailedFetch:
        if source["failure"]:
            return describe_failed_fetch(source)
        with _prefix_errors(source["url"]):
            document, note = read_live_page(source, iter_host_file_chunks(self._host, 0))
        return self._open_document(document, note)

    def _open_document(self, document: Document, note: str = "") -> OpenedDocument:
        return self._start_session(Link(document, Settings(locale=self._locale)), note)

    def _start_session(self, link: Link, note: str, analysis: Analysis | None = None) -> OpenedDocument:
        document = replace(link.document, name=link.document.name or "Document")
        if not document.data:
            raise InputError(f"“{document.name}” is empty: there are no bytes to examine.")
        self._document_session = DocumentSession(self._host, replace(link, document=document), analysis)
        return self._document_session.describe_document(note)


@contextmanager
def _prefix_errors(name: str) -> Iterator[None]:
    """Add the input's `name` to the message of an InputError that lacks it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"'{name}"):
            raise
        raise InputError(f"“{escape_control_characters(name)}”: {error}") from None


def _is_share_link(text: str) -> bool:
    """Check whether `text` is a share link, allowing for the whitespace, quotes or brackets that mail clients add."""
    return bool(re.match(r"""[\s<(\["'“]*+(?:https?://[^\s#]*+)?#v""", text)) and is_link(text)


def start_worker(host: Host, lazy_modules_json: str) -> Worker:
    """Configure the interpreter's imports and garbage collector, and return the dispatcher.

    `lazy_modules_json` maps the name of each module that is not loaded at startup to the name of its archive.
    """
    finder = LazyModuleFinder(json.loads(lazy_modules_json))
    sys.meta_path.append(finder)
    gc.freeze()
    gc.set_threshold(GC_GENERATION_0_THRESHOLD)
    gc.enable()
    return Worker(host, finder)


def run_sample_report(sample_id: str = "undeclared") -> None:
    """Build the report of sample `sample_id`, so that the modules and patterns that reports need are loaded."""
    session = DocumentSession(None, Link(SAMPLES[sample_id].build_document()))  # type: ignore[arg-type]
    json.dumps(session.build_report(session.describe_document("")["settings"]))
