"""Arguments that are accepted instead of a path: standard input and URLs."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..limits import InputError
from ..sources import Document

STANDARD_INPUT = "-"

AnyPath = str | os.PathLike[str]


def iter_path_strings(paths: AnyPath | Iterable[AnyPath]) -> Iterator[str]:
    """Generate `paths`, which is one path or an iterable of paths, as strings."""
    return (os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths))


def is_url(name: str) -> bool:
    return name[:8].lower().startswith(("http://", "https://"))


def fetch_page(url: str, timeout: float) -> Document:
    """Fetch `url` within `timeout` seconds. Reject an error status, since an error page could pass a check."""
    from ..sources.fetch import fetch_document

    document, status = fetch_document(url, timeout)
    if status >= 300:
        raise InputError(f"The server answered with status {status}.")
    return replace(document, name=url)
