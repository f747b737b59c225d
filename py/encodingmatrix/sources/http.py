"""HTTP responses, as `curl -i`, `wget --save-headers` and crawlers record them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import urljoin

from ..lazy import compile_lazily
from ..limits import InputError
from .content_codings import decode_http_body
from .document import Document
from .headers import parse_headers, validate_web_url
from .streams import DecompressionBombError, ExpansionBudget

_STATUS_LINE = compile_lazily(
    rb"(?:\xef\xbb\xbf)?\s{0,4096}+HTTP/\d(?:\.\d)? +(\d{3})\b[^\n]{0,1024}+\n", re.IGNORECASE
)
_CONTENT_RANGE = compile_lazily(r"(?i)bytes[ =]*+([0-9]{1,18})-([0-9]{1,18})/([0-9]{1,18})?")
_MAX_REDIRECTS = 100
_MAX_TRAILING_WHITESPACE_BYTES = 16  # A terminal or an editor may add this much after the headers.


@dataclass(frozen=True, slots=True)
class ResponseHead:
    """A status code and header fields. `end` is the offset of the body."""

    status: int
    fields: dict[str, str]
    end: int

    @property
    def is_redirect(self) -> bool:
        return self.status // 100 == 3 and "location" in self.fields

    @property
    def is_preliminary(self) -> bool:
        """Whether another response may follow: 100 Continue, a redirect, a challenge, or a proxy's reply to CONNECT."""
        return self.status // 100 in (1, 3) or self.status in (401, 407) or "content-type" not in self.fields

    @property
    def content_length(self) -> int | None:
        length = self.fields.get("content-length", "")
        return int(length) if re.fullmatch("[0-9]{1,9}", length) else None

    def is_body_truncated(self, body: bytes) -> bool:
        """Check whether `body` is shorter than Content-Length.

        This is False for a body with a coding, which has its own end marker and may have been decoded by a tool.
        """
        has_coding = "content-encoding" in self.fields or "transfer-encoding" in self.fields
        return not has_coding and len(body) < (self.content_length or 0)


def parse_response_head(data: bytes, start: int = 0) -> ResponseHead | None:
    status = _STATUS_LINE.match(data, start)
    return ResponseHead(int(status[1]), *parse_headers(data, status.end())) if status else None


def mark_partial_content(document: Document, status: int, fields: dict[str, str], body: bytes) -> Document:
    """Return `document`, marked as truncated or unreadable if the response is a 206 that lacks part of the resource.

    A range that omits the start has no declaration and may begin inside a character, so it cannot be analyzed.
    """
    if status != 206:
        return document
    document = replace(document, content_type=fields.get("content-type") or None)
    content_range = _CONTENT_RANGE.match(fields.get("content-range", ""))
    if content_range and int(content_range[1]) == 0:
        is_complete = content_range[3] and int(content_range[2]) + 1 == int(content_range[3])
        return replace(document, is_cut_off=document.is_cut_off or not is_complete)
    part = f"only {content_range[0]}" if content_range else "only some ranges"
    return document.mark_if_binary(body) or document.mark_failed(
        f"This is a partial response (206): it has {part} of the page. Save it again without a Range header."
    )


def read_http_capture(data: bytes, origin: Document, budget: ExpansionBudget) -> Iterator[Document]:
    """Generate the final response of each request in the capture `data`."""
    url = origin.url
    if not _STATUS_LINE.match(data[:8192].replace(b"\r", b"\n")):
        from .curl_verbose import strip_curl_diagnostics

        data, request_url = strip_curl_diagnostics(data)
        url = request_url or url
    # Where every line ends in a bare CR, the heads are read from a copy, and the bodies keep their bytes.
    lf_data = data if b"\n" in data else data.replace(b"\r", b"\n")
    head, response_count, redirect_count = parse_response_head(lf_data), 0, 0
    if not head:
        raise InputError(f"The HTTP response's status line is invalid: {data[:40]!r}.")
    while head:
        end, next_head = _find_body_end(lf_data, head)
        if next_head and head.is_redirect:
            if (redirect_count := redirect_count + 1) > _MAX_REDIRECTS:
                raise InputError(f"The capture has more redirects in a row than the limit of {_MAX_REDIRECTS}.")
            url = _resolve_location(url, head.fields["location"])
        elif not next_head or end > head.end:
            response_count += 1
            is_one_of_several = next_head is not None or response_count > 1
            document = replace(
                origin.create_entry(url or f"response {response_count}") if is_one_of_several else origin, url=url
            )
            try:
                yield _build_document(head, data[head.end : end], document, budget)
            except InputError as error:
                if not is_one_of_several or isinstance(error, DecompressionBombError):
                    raise
                yield replace(document, content_type=head.fields.get("content-type")).mark_failed(error)
            url, redirect_count = None, 0
        head = next_head


def _build_document(head: ResponseHead, body: bytes, origin: Document, budget: ExpansionBudget) -> Document:
    """Return `origin` with the decoded `body`. Raise InputError for a redirect or a response without a body."""
    if head.is_redirect:
        raise InputError(
            f"This is only a redirect ({head.status}) to {head.fields['location'][:200]!r}, and browsers do not show "
            "its body. To save the page that it leads to, use curl -iL."
        )
    if len(body) > _MAX_TRAILING_WHITESPACE_BYTES or body.strip():
        document = mark_partial_content(origin, head.status, head.fields, body)
        return document if document.problem else decode_http_body(document, head.fields, body, budget)
    if head.status in (204, 304) or head.content_length == 0:
        raise InputError(f"The response ({head.status}) has an empty body, so there is no page to examine.")
    content_type = head.fields.get("content-type")
    raise InputError(
        "These are only the headers of a response, as curl -I gives them. "
        + (f"They say {content_type[:200]!r}" if content_type else "They have no Content-Type")
        + ", but only the body shows whether that is right. To save both, use curl -i."
    )


def _find_body_end(data: bytes, head: ResponseHead) -> tuple[int, ResponseHead | None]:
    """Find the offset where the body ends, and the head of the next response, if any.

    Content-Length is trusted only if another response follows, because curl keeps it after decoding the body.
    """
    if head.is_preliminary and (next_head := parse_response_head(data, head.end)):
        return head.end, next_head
    if head.content_length is not None and (next_head := parse_response_head(data, head.end + head.content_length)):
        return head.end + head.content_length, next_head
    return len(data), None


def _resolve_location(url: str | None, location: str) -> str | None:
    try:
        # curl does not record the first URL, but a scheme-relative location still names the host.
        return validate_web_url(urljoin(url or ("http:" if location.startswith("//") else ""), location))
    except ValueError:
        return None
