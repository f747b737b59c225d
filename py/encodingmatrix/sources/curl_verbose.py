"""Remove curl's diagnostics from a response: the trace of `curl -v`, and the progress meter."""

import re

from ..lazy import compile_lazily
from ..limits import InputError
from .headers import validate_web_url

_PROGRESS_METER = compile_lazily(
    rb" {0,2}% Total +% Received[^\n]{0,80}\n +Dload[^\n]{0,80}\n"
    rb"|(?:\r|^) {0,2}\d{1,3}(?: {1,8}[\d.]{1,6}[kMGTP]?){7}(?: {1,3}[\d:-]{7,8}){3} {1,5}[\d.]{1,5}[kMGTP]?(?:\r?\n)?",
    re.MULTILINE,
)
_STATUS_LINE = compile_lazily(rb"^< (HTTP/[\d.]+ +(\d{3})[^\r\n]*+)", re.MULTILINE)
_END_OF_HEAD = compile_lazily(rb"^<[ \t\r]*+(?:\n|\Z)", re.MULTILINE)
_RESPONSE_HEADER_LINE = compile_lazily(rb"^< ([^\r\n]++)", re.MULTILINE)
_REQUEST = compile_lazily(rb"^> [A-Z]++ (\S++) HTTP/[^\n]*+\n(?:> [^\n]*+\n){0,8}?> (?i:host): (\S++)", re.MULTILINE)
_DIAGNOSTICS_BEFORE_BODY = compile_lazily(rb"(?:(?:\* |[{}] \[\d++ bytes data\])[^\n]*+\n)*+")
# These go to stderr while the body goes to stdout, so they can be interleaved at any offset.
_DIAGNOSTICS_IN_BODY = compile_lazily(
    rb"(?:[{}] \[\d++ bytes data\]|\* (?:Connection #\d++ to host \S{1,300} left intact|Closing connection(?: #?\d++)?"
    rb"|shutting down connection #\d++|TLSv1\.\d \((?:IN|OUT)\), TLS [^\n]{0,80}:))[ \t\r]*+(?:\n|\Z)"
)
_MAX_RESPONSES = 200


def strip_curl_diagnostics(data: bytes) -> tuple[bytes, str | None]:
    """Return the response as `curl -i` saves it, and the request URL if the trace has it."""
    data = _PROGRESS_METER.sub(b"", data if b"\n" in data else data.replace(b"\r", b"\n"))
    if data.removeprefix(b"\xef\xbb\xbf").lstrip()[:5].upper() == b"HTTP/":
        return data, None
    last_status = None
    for index, status in enumerate(_STATUS_LINE.finditer(data)):
        # A 2xx response may precede the final one only if it is a proxy's reply to CONNECT.
        if index > _MAX_RESPONSES or (
            last_status and last_status[2][:1] == b"2" and b"> CONNECT" not in data[: last_status.start()]
        ):
            raise InputError("This output of curl -v contains several requests. Save them with curl -i instead.")
        last_status = status
    if not last_status:
        raise InputError("This output of curl -v contains no response.")
    end = _END_OF_HEAD.search(data, last_status.end())
    head, body = (
        (data[last_status.start() : end.start()], data[end.end() :]) if end else (data[last_status.start() :], b"")
    )
    if b"\n" + last_status[1] in head:  # If -i was also given, each header line appears twice.
        body = body.removeprefix(b"\r").removeprefix(b"\n") if not head.endswith((b"\n\n", b"\r\n\r\n")) else body
    body = _DIAGNOSTICS_IN_BODY.sub(b"", _DIAGNOSTICS_BEFORE_BODY.sub(b"", body, count=1))
    return b"\r\n".join([*_RESPONSE_HEADER_LINE.findall(head), b"", body]), _parse_request_url(
        data[: last_status.start()]
    )


def _parse_request_url(trace: bytes) -> str | None:
    request = _REQUEST.search(trace, max(trace.rfind(b"\n> GET "), trace.rfind(b"\n> POST "), 0))
    if not request:
        return None
    target, host = (part.decode(errors="replace") for part in request.groups())
    scheme = "https" if re.search(rb"\* (?:SSL connection|ALPN|schannel)", trace) else "http"
    return validate_web_url(target) or validate_web_url(f"{scheme}://{host}{target}")
