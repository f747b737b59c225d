"""A site renders and behaves the same in Chromium after migration by the CLI or by the web app."""

import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from urllib.parse import unquote, unquote_to_bytes, urlsplit

import pytest

from tests.browser.actions import download_all, drag_from_disk, wait_for_result
from tests.cli.helpers import COMMAND, build_environment
from tests.migrating.helpers import read_tree, write_tree

JAPANESE_TEXT = "町の図書館は毎週月曜日がお休みです。表示される予定をご確認ください。"
RUSSIAN_TEXT = "Районная библиотека открыта каждый день, кроме воскресенья."
SUBRESOURCE_TAGS = '<link rel=stylesheet href="/a.css"><script src="/js/a.js"></script>'
SHIFT_JIS_SOURCES = {
    "index.html": f"""<!DOCTYPE html><meta charset=Shift_JIS><title>表</title>{SUBRESOURCE_TAGS}<p>{JAPANESE_TEXT}
        <a href="find?q=表示①髙&amp;b=&eacute;&#26085;#図">a</a><img src="画像.gif?名=予定">
        <iframe src=frame.html></iframe>
        <a href=notes.txt>b</a>""",
    "frame.html": "<div>休み</div>",
    "ascii.html": f"<!DOCTYPE html><meta charset=sjis>{SUBRESOURCE_TAGS}<p>plain",
    "old.php": f"<!DOCTYPE html><meta charset=sjis><?php count(); ?>{SUBRESOURCE_TAGS}<p>{JAPANESE_TEXT}",
    "a.css": '@import "b.css"; p::before { content: "表" }',
    "b.css": 'p::after { content: "能"; font-family: "ＭＳ 明朝" }',
    "js/a.js": 'document.write("<b>ソ十</b>");',
    "notes.txt": JAPANESE_TEXT,
}
CP1251_SOURCES = {
    "ru/.htaccess": "AddDefaultCharset windows-1251\n",
    "ru/index.html": '<!DOCTYPE html><script src=a.js></script><p>ёж<a href="?ё">a</a>',
    "ru/a.js": 'document.write("я")',
    "cgi/.htaccess": "AddDefaultCharset windows-1251\n",
    "cgi/index.html": f"<!DOCTYPE html><p>{RUSSIAN_TEXT}",
    "cgi/book.cgi": f"#!/bin/sh\necho '{RUSSIAN_TEXT}'",
}
FILES = {name: text.encode("cp932") for name, text in SHIFT_JIS_SOURCES.items()} | {
    "画像.gif": b"GIF89a\1\0\1\0\0\0\0;"
}
FILES |= {name: text.encode("cp1251") for name, text in CP1251_SOURCES.items()}
PAGE_PATHS = "index.html", "ascii.html", "old.php", "notes.txt", "ru/index.html", "cgi/index.html"

SNAPSHOT_FRAME_JS = """() => ({
    title: document.title,
    text: document.body.innerText,
    links: [...document.links].map((link) => link.getAttribute("href") && link.search + link.hash),
    styles: [...document.querySelectorAll("p")].flatMap((element) => ["::before", "::after"].map((part) => {
        const style = getComputedStyle(element, part);
        return style.content + style.fontFamily;
    })),
})"""


@contextmanager
def serve_files(files, requested_urls):
    """Serve `files` as Apache would with AddDefaultCharset, and add each request to `requested_urls`.

    PHP code is sent unexecuted, and a browser parses it as a comment.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(urlsplit(self.path).path).lstrip("/")
            if path not in files:
                return self.send_error(404)
            requested_urls.add(unquote_to_bytes(self.path))
            media_type = "text/html" if path.endswith(".php") else guess_type(path)[0]
            charset = re.search(rb"Charset (\S+)", files.get(f"{path.rpartition('/')[0]}/.htaccess", b""))
            has_default_charset = charset and media_type == "text/html"
            self.send_response(200)
            self.send_header(
                "Content-Type", media_type + (f"; charset={charset[1].decode()}" if has_default_charset else "")
            )
            self.end_headers()
            return self.wfile.write(files[path])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def snapshot_site(page, files):
    """Load each page of `files`. Return the frame snapshots by page, the requested URLs, and the encoding by page."""
    requested_urls, snapshots, encodings = set(), {}, {}
    with serve_files(files, requested_urls) as origin:
        for name in PAGE_PATHS:
            page.goto(f"{origin}/{name}")
            snapshots[name] = [frame.evaluate(SNAPSHOT_FRAME_JS) for frame in page.frames]
            encodings[name] = page.evaluate("document.characterSet")
    for frame in (frame for frames in snapshots.values() for frame in frames):
        frame["links"] = [unquote_to_bytes(link) for link in frame["links"]]
    return snapshots, requested_urls, encodings


def migrate_with_cli(directory, _):
    process = subprocess.run(
        [*COMMAND, "fix", "--in-place", directory], env=build_environment(), capture_output=True, check=False
    )
    assert (process.returncode, b"old.php" in process.stderr) == (1, True)
    return read_tree(directory)


def migrate_with_web_app(directory, request):
    page = request.getfixturevalue("page")
    drag_from_disk(page, directory)
    wait_for_result(page)
    return download_all(page)


@pytest.mark.parametrize("migrate", [migrate_with_cli, migrate_with_web_app])
def test_migration_preserves_text_styles_and_requests(migrate, tmp_path, new_page, request):
    migrated_files = migrate(write_tree(tmp_path / "site", FILES), request)
    *before, _ = snapshot_site(new_page(), FILES)
    *after, encodings = snapshot_site(new_page(), migrated_files)
    assert (migrated_files.keys(), after) == (FILES.keys(), before)
    assert encodings == dict.fromkeys(PAGE_PATHS, "UTF-8") | {"old.php": "Shift_JIS"}
    index_frame, frame = after[0]["index.html"]
    assert ("ソ十" in index_frame["text"], index_frame["styles"][1][:3], frame["text"]) == (True, '"能"', "休み")
