"""Measure which encoding a real browser selects for given bytes at a given URL.

The browser's proxy is a loopback server that responds for every host and forwards nothing.
"""

import contextlib
import itertools
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.browser.browsers import find_firefox_path
from tests.browser.firefox import TIMEOUT_SECONDS, launch_firefox
from tests.browser.webkit import launch_webkit

_CHUNK_DELAY_SECONDS = 0.5
_ENCODING_AFTER_LOAD_JS = "performance.timing.loadEventEnd > 0 && document.characterSet"


class _ProxyHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        chunks, content_type = self.server.response_by_query.get(urlsplit(self.path).query, ([b""], "text/plain"))
        header_lines = ["HTTP/1.0 200 OK", f"Content-Length: {sum(map(len, chunks))}"]
        if content_type:
            header_lines.append(f"Content-Type: {content_type}")
        with contextlib.suppress(ConnectionError):
            self.wfile.write("\r\n".join([*header_lines, "", ""]).encode("latin-1") + chunks[0])
            for chunk in chunks[1:]:
                time.sleep(_CHUNK_DELAY_SECONDS)
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


def _wait_for_encoding(driver):
    """Return document.characterSet once the document has finished loading."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        # Firefox reloads a page if its last bytes change the detected encoding, and evaluation fails meanwhile.
        with contextlib.suppress(AssertionError):
            if encoding := driver.evaluate(_ENCODING_AFTER_LOAD_JS):
                return encoding
    raise TimeoutError(f"The document did not finish loading within {TIMEOUT_SECONDS} s.")


@contextlib.contextmanager
def _launch_proxied_firefox(profile_directory, proxy_port):
    preferences = {"network.proxy.type": 1, "dom.security.https_first": False}
    for scheme in "http", "ssl":
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": proxy_port}
    with launch_firefox(find_firefox_path(), profile_directory, preferences) as driver:
        yield driver


@contextlib.contextmanager
def _open_proxied_chromium_page(chromium, proxy_port):
    with chromium.new_context(proxy={"server": f"127.0.0.1:{proxy_port}"}) as context:
        yield context.new_page()


@contextlib.contextmanager
def open_encoding_probe(browser_name, directory, chromium=None):
    """Start `browser_name`, and yield a function of (data, url, content_type) that returns the encoding it selects.

    `data` may be a list of chunks, which are sent with a delay between them. `directory` receives the profile and the
    files for file: URLs. `chromium` is a running Playwright browser, required if `browser_name` is "chromium".
    """
    request_ids = map(str, itertools.count())
    with ThreadingHTTPServer(("127.0.0.1", 0), _ProxyHandler) as server, contextlib.ExitStack() as stack:
        server.response_by_query, port = {}, server.server_port
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        stack.callback(server.shutdown)
        launchers = {
            "chromium": lambda: _open_proxied_chromium_page(chromium, port),
            "firefox": lambda: _launch_proxied_firefox(directory, port),
            "webkit": lambda: launch_webkit(directory, f"127.0.0.1:{port}"),
        }
        driver = stack.enter_context(launchers[browser_name]())

        def probe_encoding(data, url, content_type="text/html"):
            request_id = next(request_ids)
            if url.startswith("file:"):
                path = directory / f"{request_id}.{'txt' if content_type == 'text/plain' else 'html'}"
                path.write_bytes(data)
                driver.goto(path.as_uri())
            else:
                server.response_by_query = {request_id: (data if isinstance(data, list) else [data], content_type)}
                driver.goto(f"{url}?{request_id}")
            return _wait_for_encoding(driver)

        yield probe_encoding
