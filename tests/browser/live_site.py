"""A loopback site for the bookmarklet's tests, with wrong headers, a login cookie and security policies."""

import contextlib
import random
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.browser.actions import KYOTO_SHIFT_JIS

CONTENT_TYPE = "text/html; charset=iso-8859-1"
COOKIE = "session=secret-cookie"
PRIVATE_BODY = KYOTO_SHIFT_JIS + b"<p>Members only"
_ISOLATED = {"Cross-Origin-Opener-Policy": "same-origin"}
HEADERS_BY_PATH = {
    "/login": {"Set-Cookie": f"{COOKIE}; HttpOnly; SameSite=Strict"},
    "/private": {"X-Token": "secret-header", "Referrer-Policy": "unsafe-url"},
    "/strict-scripts": {"Content-Security-Policy": "default-src 'self'; require-trusted-types-for 'script'"},
    "/no-connections": {"Content-Security-Policy": "default-src 'none'"},
    "/no-popups": {"Content-Security-Policy": "sandbox allow-scripts allow-same-origin"},
    "/isolated": _ISOLATED,
    "/isolated-large": _ISOLATED,
}


@dataclass
class LiveSite:
    origin: str = ""
    redirect_url: str = ""
    """If set, the root path redirects there."""


def build_body(path, cookie):
    if path == "/private":
        return PRIVATE_BODY if cookie == COOKIE else b"<p>Log in"
    if path == "/isolated-large":
        return b"<!--" + random.Random(0).randbytes(800_000).hex().encode() + b"-->"
    return KYOTO_SHIFT_JIS


@contextlib.contextmanager
def serve_live_site():
    site = LiveSite()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            redirect_headers = {"Location": site.redirect_url} if site.redirect_url and path == "/" else {}
            self.send_response(302 if redirect_headers else 200)
            for name, value in {
                "Content-Type": CONTENT_TYPE,
                **HEADERS_BY_PATH.get(path, {}),
                **redirect_headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(build_body(path, self.headers["Cookie"]))

        def log_message(self, *_arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
