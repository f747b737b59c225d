"""Fetching a URL. The server runs on loopback, and name resolution is mocked so that no request can leave it."""

import base64
import gzip
import json
import socket
import ssl
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import brotli
import pytest

from encodingmatrix.sources.zstandard import zstd
from tests.programs import require_program
from tests.sources.captures import CONTENT_TYPE, PAGE, PNG, build_response, encode_chunked


def build_redirect(location, *headers):
    return build_response(b"", f"Location: {location}", *headers, status="HTTP/1.1 302 Found")


def build_partial_response(body, *headers):
    return build_response(body, f"Content-Length: {len(body)}", *headers, status="HTTP/1.1 206 Partial Content")


RESPONSE_BY_PATH = {
    "/": build_response(),
    "/start": build_redirect("/compressed"),
    "/compressed": build_response(
        encode_chunked(gzip.compress(PAGE)), "Transfer-Encoding: chunked", "Content-Encoding: gzip"
    ),
    "/%D1%8F%20b": build_response(),
    "/100%25/%D1%8F": build_response(),
    "/caf%E9": build_response(),
    "/missing": build_response(status="HTTP/1.1 404 Not Found"),
    "/loop": build_redirect("/loop"),
    "/to-file": build_redirect("file:///no/such/file"),
    "/to-ftp": build_redirect("ftp://site.example/"),
    "/to-idn": build_redirect("http://straße.example/"),
    "/to-latin-1-path": build_redirect("/cafe").replace(b"cafe", b"caf\xe9"),
    "/set-cookie": build_redirect("/to-other-host", "Set-Cookie: session=1"),
    "/to-other-host": build_redirect("http://other.example/"),
    "/endless-redirect": build_redirect("/"),
    "/image": build_response(PNG),
    "/huge": build_response(b"", "Content-Length: 100000000"),
    "/truncated": build_response(PAGE, "Content-Length: 5000"),
    "/truncated-chunk": build_response(encode_chunked(PAGE)[:-12], "Transfer-Encoding: chunked"),
    "/endless": build_response(),
    "/slow-headers": b"HTTP/1.1 200 OK\r\nX: ",
    "/slow-body": build_response(),
    "/early-hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" * 2 + build_response(),
    "/malformed-headers": b"HTTP/1.1 200 OK\r\nX-Powered-By : x\r\ngarbage\r\n" + build_response().partition(b"\n")[2],
    "/many-headers": build_response(PAGE, *["X: y"] * 150),
    "/brotli": build_response(brotli.compress(PAGE), "Content-Encoding: br"),
    "/zstd": build_response(zstd.compress(PAGE), "Content-Encoding: zstd"),
    "/already-decompressed": build_response(PAGE, "Content-Encoding: gzip"),
    "/two-content-types": build_response(PAGE, "Content-Type: text/html"),
    "/empty": build_response(b"", status="HTTP/1.1 204 No Content"),
    "/oversized-headers": build_response(PAGE, *["X: y"] * 50_000),
    "/not-http": b"\x1b[2Jhello\r\n",
    "/first-range": build_partial_response(PAGE[:40], f"Content-Range: bytes 0-39/{len(PAGE)}"),
    "/unknown-total": build_partial_response(PAGE[:40], "Content-Range: bytes 0-39/*"),
    "/no-range": build_partial_response(PAGE),
    "/complete-range": build_partial_response(PAGE, f"Content-Range: bytes 0-{len(PAGE) - 1}/{len(PAGE)}"),
}


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        path = self.path.removeprefix("http://site.example")  # A proxy receives the absolute URL.
        with suppress(OSError):
            self.wfile.write(RESPONSE_BY_PATH[path])
            while path.startswith("/endless"):
                self.wfile.write(b"a" * 2**20)
            for _ in range(40 if path.startswith("/slow") else 0):
                self.wfile.write(b"a")
                time.sleep(0.05)

    def do_CONNECT(self):
        self.server.requests.append(self)
        self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def lookups(server, monkeypatch):
    """Resolve every host and port to `server`, and return the list of those requested."""
    addresses = []

    def resolve_to_server(host, port, *_):
        addresses.append((host, port))
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", server.server_address)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve_to_server)
    return addresses


@pytest.fixture
def fetch_report(run_cli):
    return lambda url: json.loads(run_cli(url, "--json").out)


@pytest.fixture
def proxy_environment(run_cli, monkeypatch):
    """Override the `no_proxy` that `run_cli` sets, and configure a proxy for both schemes."""
    monkeypatch.setenv("no_proxy", "direct.example")
    monkeypatch.setenv("http_proxy", "http://user:p%40ss@proxy.example:3128")
    monkeypatch.setenv("https_proxy", "proxy.example:3129")


@pytest.fixture
def certificate_path(server, tmp_path):
    """Switch `server` to TLS with a self-signed certificate for site.example, and return the certificate's path."""
    path, key_path = tmp_path / "certificate.pem", tmp_path / "key.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=site.example -addext subjectAltName=DNS:site.example"
    command = [require_program("openssl"), *options.split(), "-out", path, "-keyout", key_path]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, key_path)
    accept_request = server.get_request

    def accept_tls_request():
        connection, address = accept_request()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept_tls_request
    return path


def test_https_requires_trusted_certificate_for_host(run_cli, fetch_report, certificate_path, monkeypatch):
    assert "certificate verify failed" in run_cli("https://site.example/").err
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate_path))
    assert fetch_report("https://site.example/early-hints")["size"] == len(PAGE)
    assert "Hostname mismatch" in run_cli("https://other.example/").err


def test_verdict_uses_served_header_and_final_url(fetch_report):
    report = fetch_report("http://site.example/start")
    assert report["context"]["url"] == "http://site.example/compressed"
    assert report["context"]["content_type"] == CONTENT_TYPE
    assert (report["verdict"]["source"], report["size"]) == ("header", len(PAGE))


@pytest.mark.parametrize(
    "path",
    [
        "/early-hints",
        "/malformed-headers",
        "/many-headers",
        "/brotli",
        "/zstd",
        "/already-decompressed",
        "/complete-range",
        "/endless-redirect",
        "/to-latin-1-path",
        "/100%/я",
    ],
)
def test_fetch_accepts_response_that_browsers_accept(fetch_report, path):
    report = fetch_report(f"http://site.example{path}")
    assert (report["context"]["content_type"], report["size"]) == (CONTENT_TYPE, len(PAGE))


def test_repeated_content_type_headers_are_joined(fetch_report):
    report = fetch_report("http://site.example/two-content-types")
    assert report["context"]["content_type"] == f"{CONTENT_TYPE}, text/html"


@pytest.mark.parametrize(
    ("authority", "host", "port"),
    [
        ("straße.example", "xn--strae-oqa.example", 80),
        ("www.тест:8080", "www.xn--e1aybc", 8080),
        ("WWW.ТЕСТ", "www.xn--e1aybc", 80),
        ("stra%C3%9Fe.example", "xn--strae-oqa.example", 80),
        ("xn--strae-oqa.example", "xn--strae-oqa.example", 80),
        ("example.ΟΔΟΣ", "example.xn--pxavbq", 80),
        ("ｓｉｔｅ。example", "site.example", 80),
        ("a_b.☃.example", "a_b.xn--n3h.example", 80),
    ],
)
def test_host_is_encoded_as_browsers_do(fetch_report, server, lookups, authority, host, port):
    expected_authority = host if port == 80 else f"{host}:{port}"
    assert fetch_report(f"http://{authority}/")["context"]["url"] == f"http://{expected_authority}/"
    assert lookups == [(host, port)]
    assert server.requests[0].headers["Host"] == expected_authority


def test_ipv6_literal_keeps_its_brackets(fetch_report, lookups):
    assert fetch_report("http://[::1]:8080/")["context"]["url"] == "http://[::1]:8080/"
    assert lookups == [("::1", 8080)]


def test_redirect_host_is_encoded_as_browsers_do(fetch_report):
    assert fetch_report("http://site.example/to-idn")["context"]["url"] == "http://xn--strae-oqa.example/"


def test_cookie_is_sent_only_to_host_that_set_it(fetch_report, server):
    fetch_report("http://site.example/set-cookie")
    assert [request.headers["Cookie"] for request in server.requests] == [None, "session=1", None]


@pytest.mark.usefixtures("proxy_environment")
def test_http_proxy_receives_absolute_url_and_credentials(fetch_report, server, lookups):
    assert fetch_report("http://site.example/early-hints")["size"] == len(PAGE)
    (request,) = server.requests
    assert (lookups, request.path) == ([("proxy.example", 3128)], "http://site.example/early-hints")
    assert request.headers["Proxy-Authorization"] == f"Basic {base64.b64encode(b'user:p@ss').decode()}"


@pytest.mark.usefixtures("proxy_environment")
def test_https_proxy_receives_connect_request(run_cli, server, lookups):
    assert "403" in run_cli("https://straße.example/").err
    assert (lookups, server.requests[0].path) == ([("proxy.example", 3129)], "xn--strae-oqa.example:443")


@pytest.mark.usefixtures("proxy_environment")
def test_no_proxy_host_is_fetched_directly(fetch_report, server, lookups):
    fetch_report("http://direct.example/")
    assert (lookups, server.requests[0].headers["Proxy-Authorization"]) == ([("direct.example", 80)], None)


def test_content_type_option_overrides_served_header(run_cli):
    output = run_cli("http://site.example/я b#c", "--content-type", "text/html;charset=koi8-r").out
    assert "verdict:   KOI8-R (header)" in output


def test_error_page_is_analyzed_with_status_warning(run_cli):
    _, stdout, stderr = run_cli("http://site.example/missing")
    assert "verdict:   windows-1251" in stdout
    assert "status 404" in stderr


@pytest.mark.parametrize(
    ("path", "expected_message"),
    [
        ("/loop", "more redirects than the limit of 10"),
        ("/to-file", "not allowed"),
        ("/to-ftp", "not allowed"),
        ("/image", "PNG"),
        ("/huge", "64 MiB"),
        ("/endless", "64 MiB"),
        ("/empty", "empty body"),
        ("/oversized-headers", "256 KiB"),
        ("/truncated", "cut off"),
        ("/truncated-chunk", "could not be fetched"),
        ("/not-http", r"\x1b[2Jhello"),
        ("/first-range", "only part of the page"),
        ("/unknown-total", "only part of the page"),
        ("/no-range", "only part of the page"),
    ],
)
def test_unusable_response_is_rejected_with_cause(run_cli, path, expected_message):
    status, _, stderr = run_cli(f"http://site.example{path}")
    assert status == 2
    assert expected_message in stderr


@pytest.mark.parametrize(
    ("url", "expected_message"),
    [
        ("http:///path", "no host"),
        ("http://site.example:port/", "'port'"),
        ("http://a%2Fb.example/", "forbidden character '/'"),
        ("http://user:secret@site.example/", "user name or password"),
    ],
)
def test_invalid_url_is_rejected_before_any_lookup(run_cli, lookups, url, expected_message):
    status, _, stderr = run_cli(url)
    assert (status, lookups) == (2, [])
    assert expected_message in stderr


@pytest.mark.parametrize("path", ["/slow-headers", "/slow-body"])
def test_timeout_bounds_total_time(run_cli, path):
    assert "time limit of 0.3 s" in run_cli(f"http://site.example{path}", "--timeout", "0.3").err


def test_refused_connection_is_reported(run_cli, server):
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        server.server_address = non_listening_socket.getsockname()  # What `lookups` resolves to.
        status, _, stderr = run_cli("http://site.example/")
    assert status == 2
    assert "could not be fetched" in stderr
    assert "refused" in stderr
