import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, strategies as st

from encodingmatrix.decoding import Encoding
from encodingmatrix.web_api.preview import MAX_PREVIEW_BYTES, render_preview

ACTIVE_MARKUP = [
    "<script>one()</script>",
    "<meta http-equiv=refresh content='0;url=//x.test'>",
    "<base href=//x.test>",
    "<link rel=preconnect href=//x.test>",
    "<a href=//x.test ping=//x.test onclick=one()>",
    "<img src=//x.test srcset=//x.test onerror=one()>",
    "<iframe src=//x.test>",
    "<object data=//x.test>",
    "<form action=//x.test>",
    "<body background=//x.test onload=one()>",
    "<image href=//x.test>",
]
PARSER_CONTEXTS = [
    "<svg>",
    "<math>",
    "<style>",
    "</style>",
    "<select>",
    "<noscript>",
    "<textarea>",
    "<!--",
    "<p title='",
    "'>",
    "<",
]


def render_body(markup, encoding=Encoding.UTF_8):
    html = render_preview(markup.encode() if isinstance(markup, str) else markup, encoding, "html", "")["html"]
    return html.partition("</style>")[2].removesuffix('<html lang="">')


def test_preview_preserves_safe_markup_and_styles():
    page = '<style>b>i{color:red}</style><p class="x" style="color:blue">caf&eacute; <img src="data:image/gif,x"></p>'
    assert render_body(page) == page


def test_preview_decodes_with_given_encoding():
    assert render_body(b"<b>\x8b\x9e</b>", Encoding.SHIFT_JIS) == "<b>京</b>"
    assert render_body(b"<b>\x8b\x9e</b>", Encoding.WINDOWS_1252) == "<b>‹ž</b>"


def test_preview_escapes_markup_in_plain_text():
    assert "&lt;b&gt;" in render_preview(b"<b>", Encoding.UTF_8, "text", "")["html"]


def test_truncated_preview_has_note():
    assert "Only" in render_preview(b"a" * (MAX_PREVIEW_BYTES + 1), Encoding.UTF_8, "html", "")["note"]


@pytest.mark.parametrize(
    "css",
    ["@import 'x';", "a{b:URL( x )}", r"a{b:\75rl(x)}", r"a{b:u\rl(x)}", "a{b:image-set('x' 1x)}", r"@\69mport'x'"],
)
@pytest.mark.parametrize("template", ["<style>{}</style>", '<p style="{}">'])
def test_preview_disables_css_resource_loads(css, template):
    assert not re.search(r"@import|url\(|image-set\(|\\", render_body(template.format(css)), re.IGNORECASE)


@given(st.lists(st.sampled_from(ACTIVE_MARKUP + PARSER_CONTEXTS), max_size=8))
def test_preview_has_no_active_markup_in_any_parser_context(parts):
    names = []

    class NameCollector(HTMLParser):
        def handle_starttag(self, tag, attrs):
            names.extend([tag, *(name for name, _ in attrs)])

    # Parsing from every "<" covers any tokenizer state that a browser could be in.
    body = render_body("".join(parts))
    for match in re.finditer("<", body):
        NameCollector().feed(body[match.start() :])
    allowed_names = {"a", "data-link", "img", "div", "body", "svg", "math", "style", "select", "textarea", "p", "title"}
    assert set(names) <= allowed_names
