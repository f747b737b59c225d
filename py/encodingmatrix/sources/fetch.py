"""Fetch one document over HTTP, within time and size limits. Import this module lazily: Pyodide has no urllib3."""

import io
import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from http.cookiejar import CookieJar
from string import punctuation
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit
from urllib.request import Request, getproxies, proxy_bypass

import idna
import urllib3

from ..limits import InputError, check_document_size
from .content_codings import decode_http_body
from .document import Document
from .headers import MAX_HEADER_BYTES
from .streams import CHUNK_BYTES, ByteStream, ExpansionBudget
from .unwrap import select_single_document

_REQUEST_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; encodingmatrix)",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br, zstd",
}
_MAX_REDIRECTS = 10
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_INTERIM_STATUS_LINE = re.compile(rb"HTTP/\S+ +1\d\d\b")
_USED_HEADER_FIELD = re.compile(
    rb"^(content-(?:type|length|encoding|range)|transfer-encoding|location|set-cookie)[ \t]*+:(.*+\n(?:[ \t].*+\n)*+)",
    re.IGNORECASE | re.MULTILINE,
)
# https://url.spec.whatwg.org/#forbidden-domain-code-point
_FORBIDDEN_DOMAIN_CHARACTER = re.compile(r"[\0- #%/:<>?@\[\\\]^|\x7f]")


def fetch_document(url: str, timeout: float) -> tuple[Document, int]:
    """Return the document at `url` and its HTTP status. An error page is a document too.

    `timeout` is the total time in seconds, including redirects. Any failure raises InputError.
    """
    # A socket timeout restarts with each byte, so it does not bound a slow server. Waiting on a thread does.
    future: Future[tuple[Document, int]] = Future()

    def run_request() -> None:
        try:
            future.set_result(_follow_redirects(url, timeout))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run_request, daemon=True).start()
    try:
        return future.result(timeout)
    except InputError:
        raise
    except (urllib3.exceptions.HTTPError, HTTPException, OSError, ValueError) as error:
        cause = _get_root_cause(error)
        if isinstance(cause, TimeoutError):
            raise InputError(f"No complete response came within the time limit of {timeout:g} s (--timeout).") from None
        description = " ".join(str(cause).split()) or type(cause).__name__
        raise InputError(f"The URL could not be fetched: {description}") from None


def _get_root_cause(error: BaseException) -> BaseException:
    """Get the exception that urllib3 wrapped, whose message has no connection object's repr."""
    while isinstance(error, urllib3.exceptions.HTTPError) and (
        wrapped := next((arg for arg in error.args if isinstance(arg, BaseException)), error.__cause__)
    ):
        error = wrapped
    return error


def _follow_redirects(url: str, timeout: float) -> tuple[Document, int]:
    """Request `url` and each redirect target. urllib3's own redirect handling reads bodies of unbounded size."""
    cookie_jar, request_url = CookieJar(), _normalize_url(url)
    for _ in range(_MAX_REDIRECTS + 1):
        with _open_response(request_url, cookie_jar, timeout) as response:
            if response.status not in _REDIRECT_STATUSES or "location" not in response.headers:
                return _read_document(response, Document(url, url=request_url)), response.status
            # Header values arrive as Latin-1. Browsers read a host as UTF-8 and keep the other bytes.
            location = response.headers.getlist("location")[0].encode("latin-1").decode(errors="surrogateescape")
        request_url = _normalize_url(urljoin(request_url, location.strip(" \t")))
    raise InputError(f"The URL has more redirects than the limit of {_MAX_REDIRECTS}. The next is {request_url!r}.")


def _normalize_url(url: str) -> str:
    """Return `url` in ASCII, without its fragment. Raise InputError unless it is an http or https URL."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise InputError(f"The URL {url[:200]!r} is not allowed: its scheme must be http or https.")
    if not parts.hostname:
        raise InputError(f"The URL {url[:200]!r} has no host.")
    if parts.username is not None:
        raise InputError(f"The URL for {parts.hostname!r} has a user name or password, which is not supported.")
    # Not `hostname`: its lower() turns a final "Σ" into "ς", which is another domain than the "σ" that browsers use.
    host = f"[{parts.hostname}]" if parts.netloc.startswith("[") else _encode_domain(parts.netloc.partition(":")[0])
    netloc = host if parts.port is None else f"{host}:{parts.port}"
    path, query = _quote_component(parts.path), _quote_component(parts.query)
    return parts._replace(netloc=netloc, path=path, query=query, fragment="").geturl()


def _encode_domain(domain: str) -> str:
    """Return `domain` in ASCII, by UTS 46 non-transitional processing.

    https://url.spec.whatwg.org/#concept-domain-to-ascii
    """
    # Python's "idna" codec is IDNA 2003, which maps "ß" to "ss". idna.encode() is IDNA 2008, which rejects the symbols
    # and underscores that browsers accept.
    mapped_domain = idna.uts46_remap(unquote(domain), std3_rules=False)
    if match := _FORBIDDEN_DOMAIN_CHARACTER.search(mapped_domain):
        raise InputError(f"The host {domain[:200]!r} has the forbidden character {match[0]!r}.")
    labels = mapped_domain.split(".")
    return ".".join(label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels)


def _quote_component(component: str) -> str:
    # If one "%" starts no escape, urllib3 encodes every "%" again, including those of the valid escapes.
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", component), punctuation, errors="surrogateescape")


@contextmanager
def _open_response(url: str, cookie_jar: CookieJar, timeout: float) -> Iterator[urllib3.BaseHTTPResponse]:
    """Send one GET request and yield the response with its body unread. Cookies are stored in `cookie_jar`."""
    cookie_request = Request(url)
    cookie_jar.add_cookie_header(cookie_request)
    with _create_pool_manager(url) as manager:
        _use_lenient_header_parsing(manager.connection_from_url(url))
        response = manager.request(
            "GET",
            url,
            headers=_REQUEST_HEADERS | dict(cookie_request.header_items()),
            timeout=timeout,
            retries=False,
            redirect=False,
            preload_content=False,
            decode_content=False,
            enforce_content_length=False,  # _read_document reports how many bytes are missing.
        )
        with response:
            cookie_jar.extract_cookies(response, cookie_request)  # type: ignore[arg-type]
            yield response


def _create_pool_manager(url: str) -> urllib3.PoolManager:
    """Create a manager that honours the system's proxy settings for `url`, which urllib3 does not read."""
    parts = urlsplit(url)
    proxy_url = getproxies().get(parts.scheme)
    if not proxy_url or proxy_bypass(parts.netloc):
        return urllib3.PoolManager()
    proxy = urllib3.util.parse_url(proxy_url if "://" in proxy_url else f"http://{proxy_url}")
    proxy_headers = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth, "latin-1") if proxy.auth else None)
    return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=proxy_headers)


def _use_lenient_header_parsing(pool: urllib3.HTTPConnectionPool) -> None:
    """Make the connections of `pool` parse their responses with _LenientResponse."""
    connection_class: Any = type(pool).ConnectionCls

    def create_connection(**options: Any) -> Any:
        connection = connection_class(**options)
        connection.response_class = _LenientResponse
        return connection

    pool.ConnectionCls = create_connection  # type: ignore[assignment]


class _LenientResponse(HTTPResponse):
    """A response whose head is parsed as browsers do, within MAX_HEADER_BYTES.

    urllib3 leaves parsing to http.client, which takes 103 Early Hints for the final response, drops the fields after a
    malformed line, and rejects more than 100 fields. httpx is no alternative: it rejects a malformed line outright.
    """

    def begin(self) -> None:
        socket_file, self._remaining_header_bytes = self.fp, MAX_HEADER_BYTES
        while _INTERIM_STATUS_LINE.match(status_line := self._read_line()):
            self._read_header_block()
        fields = _USED_HEADER_FIELD.findall(self._read_header_block()) if status_line.startswith(b"HTTP/") else []
        self.fp = io.BufferedReader(io.BytesIO(status_line + b"".join(map(b":".join, fields))))
        try:
            super().begin()
        finally:
            self.fp = socket_file

    def _read_header_block(self) -> bytes:
        lines = []
        while (line := self._read_line()).strip(b"\r\n"):
            lines.append(line)
        return b"".join(lines)

    def _read_line(self) -> bytes:
        line = self.fp.readline(self._remaining_header_bytes + 1)
        self._remaining_header_bytes -= len(line)
        if self._remaining_header_bytes < 0:
            raise InputError(f"The headers do not end within the limit of {MAX_HEADER_BYTES >> 10} KiB.")
        return line


def _read_document(response: urllib3.BaseHTTPResponse, origin: Document) -> Document:
    """Read and decompress the body of `response`. Raise InputError if it is incomplete, empty or too large."""
    check_document_size(response.length_remaining or 0)
    body = ByteStream(lambda: response.read(CHUNK_BYTES, decode_content=False)).read_all()
    if response.length_remaining:
        raise InputError(f"The response was cut off, {response.length_remaining:,} bytes before its Content-Length.")
    if not body:
        raise InputError(f"The response ({response.status}) has an empty body, so there is no page to examine.")
    content_range = response.headers.get("content-range", "")
    # We send no Range header, but some caches answer 206 anyway. Its range may still be the complete document.
    if response.status == 206 and content_range.lower().split() != ["bytes", f"0-{len(body) - 1}/{len(body)}"]:
        raise InputError(f"The response (206) is only part of the page: its Content-Range is {content_range[:200]!r}.")
    fields = {name: response.headers.get(name, "") for name in ("content-type", "content-encoding")}
    return select_single_document(iter([decode_http_body(origin, fields, body, ExpansionBudget())]))
