"""Extracts the top-level domain from a URL or host that a user entered."""

import re
from typing import NamedTuple

from ..lazy import compile_lazily
from ..limits import InputError
from .tables import FILE_EXTENSIONS

# "localhost:8080" is a host and a port; "about:blank" and "C:\page.html" have no host.
_SCHEME = compile_lazily(r"[a-z][a-z0-9+.-]*:(?![0-9]+(?:[/?#]|$))", re.IGNORECASE)
# https://url.spec.whatwg.org/#ends-in-a-number-checker
_NUMBER = compile_lazily(r"[0-9]+|0x[0-9a-f]*")
_BARE_IP_V6 = compile_lazily(r"[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", re.IGNORECASE)
_LABEL_SEPARATORS = ".。．｡"
_LABEL = compile_lazily("[a-z0-9_-]{0,63}")
_ENCLOSING_CHARACTERS = "\"'`“”‘’<> \t\r\n"


class HostInfo(NamedTuple):
    """The result of `parse_host`.

    `tld` is lower-case ASCII, or None for a missing host, an IP address, and a single-label `host` such as localhost.

    `problem` explains why the input is not a host. It is not raised as an error, because saved links to the web app
    can contain such input.
    """

    tld: str | None = None
    is_file: bool = False
    is_ip_address: bool = False
    host: str | None = None
    problem: str | None = None


_NO_HOST = HostInfo()


def parse_host(url: object) -> HostInfo:
    """Parse `url`: a URL, a host, a bare top-level domain, or any object whose `str` is one of those."""
    if url is None:
        return _NO_HOST
    from urllib.parse import unquote, urlsplit

    text = str(url).strip(_ENCLOSING_CHARACTERS).replace("\\", "/")
    if _BARE_IP_V6.fullmatch(text):
        return HostInfo(is_ip_address=True)
    error_message = f"{text[:80]!r} is not a URL, a host or a top-level domain"
    try:
        parts = urlsplit(text if _SCHEME.match(text) or text.startswith("/") else f"//{text}")
        if parts.scheme == "file":
            return HostInfo(is_file=True)
        host = unquote(parts.hostname or "").rstrip(_LABEL_SEPARATORS)
        *subdomain_labels, last_label = re.split(f"[{_LABEL_SEPARATORS}]", host)
        tld = (last_label if last_label.isascii() else last_label.encode("idna").decode()).lower()
    except ValueError as error:
        raise InputError(f"{error_message}: {error}.") from error
    if ":" in host or _NUMBER.fullmatch(tld):
        return HostInfo(is_ip_address=True)
    if tld in FILE_EXTENSIONS or (
        not parts.scheme and not subdomain_labels and parts.path.rpartition(".")[2] in FILE_EXTENSIONS
    ):
        return HostInfo(
            problem=f"{text[:80]!r} is the name of a file. For a page opened from disk, give a file:/// URL."
        )
    if not _LABEL.fullmatch(tld):
        return HostInfo(problem=f"{error_message}.")
    # A single label counts as a top-level domain only if there is no scheme, port or path.
    is_domain = subdomain_labels or (tld != "localhost" and not re.search("[:/]", text))
    return HostInfo(tld or None) if is_domain else HostInfo(host=host[:80] or None)
