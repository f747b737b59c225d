"""Composes a small working legacy site from randomly chosen features and server settings."""

import base64
import hashlib
import random
from dataclasses import dataclass, field

# Each row is (label, Python codec, sentence, word). No word has a trail byte that is ASCII syntax.
LANGUAGES = [
    ("windows-1251", "cp1251", "Районная библиотека открыта каждый день, кроме воскресенья.", "читатель"),
    ("shift_jis", "cp932", "町の図書館は毎週月曜日がお休みです。ご確認ください。", "としょかん"),
    ("euc-kr", "cp949", "우리 도서관은 매주 월요일에 문을 닫습니다. 확인해 주세요.", "도서관"),
    ("iso-8859-2", "iso8859-2", "Biblioteka miejska jest czynna codziennie, oprócz świąt i późnych godzin.", "książka"),
]
# Each makes Apache send LABEL for every page.
HTACCESS_TEMPLATES = [
    "AddDefaultCharset LABEL",
    "AddCharset LABEL .html .shtml .js .css",
    "AddCharset LABEL .htm \\\n  .html .shtml",
    "AddType 'text/html; charset=LABEL' html shtml",
    "<IfModule mod_mime.c>\nAddCharset LABEL html shtml\n</IfModule>",
    '<FilesMatch "\\.s?html$">\nHeader set Content-Type: "text/html; charset=LABEL"\n</FilesMatch>',
    '<FilesMatch "^[a-z]+[0-9]*\\.s?html$">\nForceType "text/html;charset=LABEL"\n</FilesMatch>',
    '<Files "*html">\nAddDefaultCharset LABEL\n</Files>\nAddDefaultCharset utf-8',
    '<If "%{REQUEST_URI} =~ /html$/">\nAddDefaultCharset LABEL\n</If>',
    "<IfModule !mod_none.c>\n<IfModule mod_mime.c>\nAddDefaultCharset LABEL\n</IfModule>\n</IfModule>",
    'SetEnvIf Request_URI html$ OLD\nHeader set Content-Type "text/html; charset=LABEL" env=OLD',
    'AddCharset utf-8 .html .shtml\nHeader edit Content-Type "utf-8" "LABEL"',
    "RewriteEngine On\nRewriteRule \\.s?html$ - [T=text/html;charset=LABEL]",
    "AddCharset utf-8 .html .shtml\nRemoveCharset .html .shtml\nAddDefaultCharset LABEL",
    "CharsetSourceEnc LABEL\nCharsetDefault LABEL\nAddDefaultCharset LABEL",
]
PHP_HEADER = "<?php header('Content-Type: text/html; charset=LABEL'); "


@dataclass
class Site:
    """`sources` are templates in which LABEL, TEXT and WORD stand for the fields of `language`."""

    rng: random.Random
    language: tuple[str, str, str, str]
    sources: dict[str, str | bytes] = field(default_factory=dict)
    page_paths: list[str] = field(default_factory=list)

    def add_file(self, suffix, source):
        """Add a file with a new name, and return that name."""
        name = f"file{len(self.sources)}{suffix}"
        self.sources[name] = source
        return name

    def encode(self, source):
        if isinstance(source, bytes):
            return source
        label, codec, text, word = self.language
        return source.replace("LABEL", label).replace("TEXT", text).replace("WORD", word).encode(codec)

    def build_files(self):
        return {name: self.encode(source) for name, source in self.sources.items()}


def add_script(site):
    """Add a script that writes text, as one of several file types, and return its name."""
    source = 'document.write("<p>TEXT</p>");'
    return site.rng.choice(
        [
            lambda: site.add_file(".js", source),
            lambda: site.add_file(site.rng.choice(["", ".dat", ".jsinc"]), source),
            lambda: site.add_file(".cgi", build_cgi("text/javascript", source)),
            lambda: site.add_file(".js", f"document.write('<script src={add_script(site)}></script>');"),
            lambda: site.add_file(".php", f"<?php header('Content-Type: text/javascript; charset=LABEL'); ?>{source}"),
        ]
    )()


def build_cgi(media_type, body):
    return f"#!/bin/sh\ncat <<'END'\nContent-Type: {media_type}\n\n{body}\nEND\n"


def build_script_tag(site):
    name = site.rng.choice([name for name in site.sources if name.endswith(".js")] + [add_script(site)])
    digest = base64.b64encode(hashlib.sha512(site.encode(site.sources[name])).digest()).decode()
    extra_attributes = ["", "", "charset=LABEL", f'data-a="{"a" * 300}"']
    extra_attributes += [f'integrity="sha512-{digest}" title="{"a" * 300}"'] if name.endswith(".js") else []
    return f'<script {site.rng.choice(extra_attributes)} src="{name}{site.rng.choice(["", "?v=WORD"])}"></script>'


def build_style_tag(site):
    rule = 'p::before { content: "WORD"; background: url(a.gif?name=WORD) } /* TEXT */'
    name = site.add_file(".css", site.rng.choice(["", '@charset "LABEL";', "@CHARSET 'utf-8';"]) + rule)
    for _ in range(site.rng.randrange(3)):
        name = site.add_file(".css", f'@import "{name}";')
    digest = base64.b64encode(hashlib.sha256(site.encode(site.sources[name])).digest()).decode()
    return site.rng.choice(
        [
            f"<link rel=stylesheet href={name}>",
            f'<link integrity="sha256-{digest}" rel=stylesheet href={name}>',
            f"<style>@import url({name}); body {{ background: url('b.gif?WORD') }}</style>",
        ]
    )


def build_form(site):
    receiver = site.rng.choice(
        [
            lambda: site.add_file(
                ".php", PHP_HEADER + "echo 'TEXT', $_REQUEST['q'], $_REQUEST['q'] === 'WORD' ? 1 : 0;"
            ),
            lambda: site.add_file(".php", PHP_HEADER + "echo $_REQUEST['q'];") + "/more",
            lambda: "../../echo.php",
        ]
    )()
    attributes = site.rng.choice(["", "method=post", "accept-charset=LABEL"])
    form = f"<form action={receiver} {attributes}><input name=q value=WORD></form>"
    return site.rng.choice([form, form, f"<script>document.write('{form}')</script>"])


def build_include(site):
    return site.rng.choice(
        [
            lambda: f'<!--#include file="{site.add_file(".html", f"<div>TEXT{build_feature(site)}</div>")}" -->',
            lambda: f'<!--#include virtual="{site.add_file(".dat", "TEXT")}" -->',
            lambda: f'<!--#exec cgi="{site.add_file(".cgi", build_cgi("text/html", "TEXT"))}" -->',
        ]
    )()


def build_frame(site):
    source = site.rng.choice(["<p>TEXT", "<p>TEXT" + build_feature(site), "<p>plain" + build_script_tag(site)])
    return f"<iframe src={site.add_file('.html', source)}></iframe>"


def build_data_reader(site):
    name = site.add_file(site.rng.choice([".csv", ".txt"]), "id;TEXT\n1;WORD\n")
    decoder = site.rng.choice(
        ['overrideMimeType("text/plain; charset=LABEL")', 'overrideMimeType("text/csv;charset=LABEL")']
    )
    return (
        f'<script>var request = new XMLHttpRequest(); request.open("GET", "{name}", false); request.{decoder};'
        "request.send(); document.write(request.responseText)</script>"
    )


def build_link(site):
    return site.rng.choice(['<a href="../../echo.php?q=WORD">a</a>', '<b style="background: url(c.gif?WORD)">a</b>'])


def build_feature(site):
    features = [build_script_tag, build_script_tag, build_style_tag, build_form, build_data_reader, build_link]
    return site.rng.choice(features)(site)


def add_static_page(site, has_header):
    suffix = site.rng.choice([".html", ".shtml"])
    features = [build_feature, build_feature, build_frame, *([build_include] * 2 if suffix == ".shtml" else [])]
    body = "".join(site.rng.choice(features)(site) for _ in range(site.rng.randint(1, 3)))
    meta = "" if has_header and site.rng.random() < 0.5 else "<meta charset=LABEL>"
    text = site.rng.choice(["TEXT", "TEXT", "plain"])
    site.page_paths.append(site.add_file(suffix, f"<!DOCTYPE html>{meta}<title>a</title><body><p>{text}</p>{body}"))


def add_php_page(site):
    """Add a PHP page that reads a file, by a name that is literal or partly computed."""
    suffix = site.rng.choice([".csv", ".txt", ".html", ".tpl"])
    stem = site.add_file(suffix, "<p>TEXT</p>" if suffix in (".html", ".tpl") else "id;TEXT").removesuffix(suffix)
    name = site.rng.choice(
        [f"'{stem}{suffix}'", f"'{stem[:2]}' . '{stem[2:]}' . '{suffix}'", f"'{stem}.' . '{suffix[1:]}'"]
    )
    source = f"{PHP_HEADER}$path = {name}; $data = file_get_contents($path); echo $data, $data[0] === 'i' ? 1 : 0; ?>"
    site.page_paths.append(site.add_file(".php", f"{source}<p>TEXT</p>{build_feature(site)}"))


def generate_site(seed):
    rng = random.Random(seed)
    site = Site(rng, rng.choice(LANGUAGES))
    if has_header := rng.random() < 0.6:
        site.sources[".htaccess"] = rng.choice(HTACCESS_TEMPLATES) + "\n"
    for _ in range(2):
        add_static_page(site, has_header)
    if rng.random() < 0.4:
        add_php_page(site)
    return site
