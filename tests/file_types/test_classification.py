"""File type detection and syntax contexts."""

import pytest

import encodingmatrix as em
from encodingmatrix.file_types.classification import detect_file_type
from encodingmatrix.file_types.registry import FILE_TYPES
from encodingmatrix.file_types.syntax_context import SyntaxContextIndex
from encodingmatrix.markup import TokenIndex

TEXT = "Die Bücherei öffnet während der Ferien später und schließt früher."
PAGE = f"<!DOCTYPE html>\n<html><head><title>x</title></head><body><p>{TEXT}</p></body></html>"

FILE_TYPE_CASES = [
    ("html", "a.html", PAGE),
    ("html", "A.HTM", f"\r\n\r\n{PAGE.upper()}"),
    ("html", "saved-as.txt", PAGE),
    ("html", "about", PAGE),
    ("html", "item.php?id=7", PAGE),
    ("html", "no-head.html", f"<h1>x</h1><p>{TEXT}"),
    ("html", "vue.html", PAGE.replace("<p>", "<script src=vue.js></script><p>{{ a }}")),
    ("html", "manual.html", PAGE.replace("<p>", "<pre>{% if a %}</pre><script>'<%= a %>'</script><p>")),
    ("html", "", f"<title>{TEXT}</title>"),
    ("fragment", "", f"<p>{TEXT}</p>"),
    ("include", "a.html", f"<li>{TEXT}</li>"),
    ("include", "_includes/a.html", f"<p>{TEXT}</p>"),
    ("include", "a.shtml", f'<!--#include file="top.html" --><p>{TEXT}</p>'),
    ("template", "a.html", f"---\nlayout: a\n---\n<p>{TEXT}</p>"),
    ("template", "a.html", f"\ufeff---\r\n---\r\n{PAGE}"),
    ("template", "a.html", f"{{% load static %}}\n{PAGE}"),
    ("template", "a.html", PAGE.replace(">x<", ">{{ title }}<")),
    ("template", "", f'{{% extends "a.html" %}}<p>{TEXT}'),
    ("template", "a.tpl", PAGE),
    ("php", "a.html", PAGE.replace("<html>", "<html <?php lang(); ?>>")),
    ("php", "a.inc", f'<? echo "<html>{TEXT}"; ?>'),
    ("php", "", f"<?php\n$db->open();\n?>\n{PAGE}"),
    ("asp", "a.asp", PAGE),
    ("jsp", "a.html", f'<%@ page pageEncoding="ISO-8859-1" %>{PAGE}'),
    ("program", "", f'#!/usr/bin/perl\nprint "{PAGE}";'),
    ("program", "a.py", f'# coding: latin-1\nprint("""{PAGE}""")'),
    ("script", "a.js", f'document.write("<html><body>{TEXT}");'),
    ("script", "a.js.gz", f"<!-- \nalert('{TEXT}')"),
    ("css", "", f'@charset "latin1"; p:after {{ content: "<p>{TEXT}" }}'),
    ("csv", "a.CSV", f'"<html><b>{TEXT}</b>";1'),
    ("subtitles", "", f"1\r\n00:00:01,000 --> 00:00:04,000\r\n<i>{TEXT}</i>"),
    ("subtitles", "a.smi", f"<SAMI><HEAD><TITLE>{TEXT}</TITLE></HEAD>"),
    ("json", "", f'{{"a": "<html>{TEXT}"}}'),
    ("text", "a.txt", f"Write <html> first. {TEXT}"),
    ("text", "a.md", f"<p>{TEXT}</p>"),
    ("text", "", f"A <b>bold</b> word. {TEXT}"),
    ("xml", "feed.html", f"<rss><title>{TEXT}</title></rss>"),
    ("xml", "feed.xml", f"<rss><title>{TEXT}</title><![CDATA[<?php a(); ?>]]></rss>"),
    ("php", "feed.php", f"<rss><title>{TEXT}</title><?php a(); ?></rss>"),
    ("svg", "a.svg", f"<svg><title>{TEXT}</title></svg>"),
    ("xhtml-as-xml", "a.xhtml", PAGE),
    ("template", "a.html", f"+++\ntitle = 1\n+++\n<p>{TEXT}</p>"),
    ("template", "a.html", f";;;\n1\n;;;\n{PAGE}"),
    ("mail", "", f"From a@a.example Mon Jan  1 00:00:00 2001\nSubject: a\n\n{PAGE}"),
    ("mail", "a.txt", f"Subject: a\nContent-Type: text/plain; charset=latin1\n\n{TEXT}"),
    ("patch", "a.txt", f"Index: a\n===\n--- a\n+++ b\n@@ -1 +1 @@\n-{PAGE}"),
    ("signed", "a.txt", f"-----BEGIN PGP SIGNED MESSAGE-----\n{TEXT}"),
    ("windows-script", "a.js", f"WScript.Echo('{TEXT}')"),
    ("text", "access.log.1", TEXT),
    ("html", "index.html.de", PAGE),
    ("other", "a.ini", f"a = <p>{TEXT}"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("type_name", "name", "text"),
    FILE_TYPE_CASES,
    ids=[f"{type_name}-{name}" for type_name, name, _ in FILE_TYPE_CASES],
)
def test_file_type_is_detected_and_only_pages_get_meta_tag(type_name, name, text):
    data = text.removeprefix("\ufeff").encode("cp1252")
    assert (
        detect_file_type(TokenIndex(text.encode()), name).name
        == detect_file_type(TokenIndex(data), name).name
        == type_name
    )
    assert (b"<meta" in em.repair(data, name=name or None).data) == (type_name == "html")
    assert TEXT.upper() in em.repair(data, name=name or None).data.decode().upper()


@pytest.mark.parametrize("codec", ["utf-16", "utf-16-be", "utf-32", "iso2022_jp"])
def test_file_type_is_independent_of_encoding(codec):
    assert (
        detect_file_type(TokenIndex("<html><title>ボタン移動ぜ本</title><body>{x}".encode(codec)), "a.html").name
        == "html"
    )


def test_served_response_is_not_classified_as_source_code():
    token_index = TokenIndex(b"<p>{% a %} <?php b ?>")
    assert detect_file_type(token_index, "a.php", "text/html", is_served=True).name == "html"
    assert detect_file_type(token_index, "a.php", "text/html").name == "php"


@pytest.mark.parametrize(
    ("html", "expected_context"),
    [
        ("<p>X", "prose"),
        ("<code><b>X", "example"),
        ("<!-- <code> -->X", "prose"),
        ("<pre>a</pre>X", "prose"),
        ("<a title=X>", "attribute"),
        ("<a title='a' HREF='X'>", "url"),
        ("<a onclick=X>", "code"),
        ("<script>'<p>X'</script>", "code"),
        ("<!--X-->", "comment"),
    ],
)
def test_get_context_at_classifies_offset(html, expected_context):
    assert (
        SyntaxContextIndex(TokenIndex(html.encode()), FILE_TYPES["html"]).get_context_at(html.rindex("X"))
        == expected_context
    )
