"""The references from one file to others."""

import pytest

from encodingmatrix.file_types.references import find_file_references
from encodingmatrix.file_types.registry import FILE_TYPES

LONG_ATTRIBUTE = f'data-a="{"a" * 500}"'


@pytest.mark.parametrize(
    ("type_name", "text", "expected"),
    [
        ("html", '<SCRIPT SRC="js/my%20menu.js?v=2">', {("loads", "js/my menu.js", None)}),
        ("html", f"<script charset=sjis {LONG_ATTRIBUTE} src=a.js>", {("loads", "a.js", "sjis")}),
        (
            "html",
            f"<link integrity=a {LONG_ATTRIBUTE} href=a rel=StyleSheet>",
            {("loads", "a", None), ("pins", "a", None)},
        ),
        ("html", "<script src=a.js type=module>", {("loads", "a.js", "utf-8")}),
        ("html", "<base href=/b/c><script src=a></script>", {("loads", "/b/a", None)}),
        ("html", "<noscript><link rel=stylesheet href=a.css></noscript>", {("loads", "a.css", None)}),
        ("html", "<style>@import 'a'; /* @import 'b.css' */</style>", {("loads", "a", None)}),
        ("html", "<!--[if IE]><script src=a.js></script><![endif]-->", {("loads", "a.js", None)}),
        ("html", "<textarea><script src=a></textarea>", set()),
        ("html", "<frame src=a.html>", {("frames", "a.html", None)}),
        ("html", "<object data=a>", {("frames", "a", None)}),
        ("html", "<form action='find?a=b'>", {("submits", "find", None)}),
        ("html", "<a href='a b.html#top'>", {("links", "a b.html", None)}),
        ("html", "<a href=a.js>", {("links", "a.js", None)}),
        ("html", '<!--#include virtual="/footer" -->', {("embeds", "/footer", None)}),
        ("html", '<!--#include file="a.html" -->', {("embeds", "a.html", None)}),
        ("html", "<!--#exec cgi=count?a-->", {("embeds", "count", None)}),
        ("script", r'document.write("<link href=\"a.css\">")', {("loads", "a.css", None)}),
        ("script", "document.write('<form action=find>')", {("submits", "find", None)}),
        (
            "script",
            "new Worker('a.js'); importScripts('b.js')",
            {("loads", "a.js", "utf-8"), ("loads", "b.js", "utf-8")},
        ),
        ("script", "fetch('a.csv')", {("fetches", "a.csv", None), ("links", "a.csv", None)}),
        ("css", '@import "é\n', {("loads", "é", None)}),
        ("css", "@import url(../b.css);", {("loads", "../b.css", None)}),
        ("php", "<?php require_once dirname(__FILE__) . '/a.html';", {("includes", "/a.html", None)}),
        ("php", '<?php include "pages/$name.html";', {("includes", "*.html", None), ("mentions", "pages", None)}),
        ("php", "<?php $path = DATA . $name . '.txt';", {("reads", "*.txt", None)}),
        ("php", "<?php $skin = 'a.html';", {("reads", "a.html", None)}),
        ("php", "<?php readfile($name);", {("reads", "*", None)}),
        ("php", "<?php header('Location: a.html');", {("links", "a.html", None)}),
        ("php", '<a class="open file" href="a.html">', {("links", "a.html", None)}),
        ("jsp", '<%@ include file="top.html" %>', {("includes", "top.html", None)}),
        ("template", '{% extends "base.html" %}', {("includes", "base.html", None)}),
        ("template", "{% include nav.html %}", {("includes", "nav.html", None)}),
        ("other", "all: a.csv", {("reads", "a.csv", None)}),
    ],
)
def test_find_file_references_returns_relation_target_and_charset(type_name, text, expected):
    assert {reference[:3] for reference in find_file_references(text.encode(), FILE_TYPES[type_name])} == expected
