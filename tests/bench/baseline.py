"""The baseline for the encoding matrix: one native lol-html pass per ASCII-compatible encoding."""

import lolhtml

ASCII_COMPATIBLE_ENCODING_COUNT = 36


class _TokenCollector:
    def __init__(self):
        self.tokens = []

    def collect_element(self, element):
        self.tokens.append((element.tag_name, element.attributes))

    def collect_text(self, chunk):
        self.tokens.append(chunk.text)


def run_lol_html_pass(data):
    """Return the elements, text chunks and comments that lol-html finds in `data`."""
    collector = _TokenCollector()
    rewriter = lolhtml.HTMLRewriter(lambda _: None)
    rewriter.on("*", type("Elements", (), {"element": collector.collect_element}))
    rewriter.on_document(type("Content", (), {"text": collector.collect_text, "comments": collector.collect_text}))
    rewriter.write(data)
    rewriter.end()
    return collector.tokens


def run_baseline(data):
    for _ in range(ASCII_COMPATIBLE_ENCODING_COUNT):
        run_lol_html_pass(data)
