"""Run the "Recipes" section of docs/api.md with the real libraries against a loopback server."""

import doctest
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

API_DOCS_PATH = Path(__file__).parents[2] / "docs" / "api.md"
PAGE = "<title>Районная библиотека</title>".encode("cp1251")


class PageHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


@pytest.fixture
def url(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), PageHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_documented_recipes_pass_as_doctests(url):
    (section,) = re.findall(
        r"^## Recipes\n(.*?)^## ", API_DOCS_PATH.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    examples = doctest.DocTestParser().get_doctest(section, {"url": url}, "Recipes", str(API_DOCS_PATH), 0)
    failure_count, example_count = doctest.DocTestRunner().run(examples)
    assert (failure_count, example_count > 0) == (0, True)
