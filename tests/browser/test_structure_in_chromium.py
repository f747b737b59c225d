"""Serve generated documents in each encoding, and compare the elements in Chromium's DOM with our tokens."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

import pytest

import encodingmatrix as em
from encodingmatrix.decoding import count_errors
from encodingmatrix.differential import build_probe_document
from tests.oracles import build_parser_differential_document, generate_adversarial_documents

DOCUMENT_PREFIX = b"<!doctype html><body>"
LIST_FRAME_ELEMENTS_JS = """async (count) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  const results = [];
  for (let index = 0; index < count; index++) {
    await new Promise((resolve) => Object.assign(frame, { onload: resolve, src: `/${index}` }));
    const elements = [...frame.contentDocument.querySelectorAll(":not(html, head, body)")];
    results.push(elements.map((element) => [element.localName, element.getAttributeNames()]));
  }
  return results;
}"""


def tokenize_elements(data, encoding):
    start_tags = (token for token in em.tokenize(data, encoding) if token.kind == "start")
    return {(token.name, tuple(dict.fromkeys(token.attributes))) for token in start_tags if token.name != "body"}


def is_chromium_conformant(data, encoding):
    """Return False for invalid ISO-2022-JP escapes, which Chromium decodes differently from the standard."""
    return encoding != "ISO-2022-JP" or b"\x1b" not in data or not count_errors(data, encoding)


def build_cases():
    """Build (data, encoding) pairs: per encoding, two fixed documents, a random sample, and some that it changes."""
    documents = [DOCUMENT_PREFIX + data for data in generate_adversarial_documents(2500, seed=7)]
    baselines = [tokenize_elements(data, None) for data in documents]
    differing_encoding_sets = [set(em.matrix(data).structure_differs) for data in documents]
    cases = list(product([build_probe_document(), build_parser_differential_document()], em.Encoding))
    for index, encoding in enumerate(em.Encoding):
        differing_documents = [
            data
            for data, baseline, differing_encodings in zip(documents, baselines, differing_encoding_sets, strict=True)
            if encoding in differing_encodings
            and tokenize_elements(data, encoding) != baseline
            and is_chromium_conformant(data, encoding)
        ]
        cases += product(documents[index::400] + differing_documents[:12], [encoding])
    return [case for case in cases if is_chromium_conformant(*case)]


@pytest.fixture
def served_cases():
    cases = build_cases()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            data, encoding = cases[int(self.path[1:])] if self.path[1:].isdigit() else (DOCUMENT_PREFIX, "utf-8")
            self.send_response(200)
            self.send_header("Content-Type", f"text/html; charset={encoding}")
            self.send_header("Content-Security-Policy", "script-src 'none'")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield cases, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_tokenizer_elements_match_chromium_dom(browser, served_cases):
    cases, url = served_cases
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(url)
        doms = page.evaluate(LIST_FRAME_ELEMENTS_JS, len(cases))
    # Compare sets, because the tree builder repeats formatting elements.
    mismatches = [
        (data[:200], encoding)
        for (data, encoding), dom in zip(cases, doms, strict=True)
        if {(name, tuple(attributes)) for name, attributes in dom} != tokenize_elements(data, encoding)
    ]
    assert mismatches == []
    assert len(cases) > 400
