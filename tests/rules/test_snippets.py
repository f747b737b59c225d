"""Each snippet is installed where its label says, and must have the effect that the finding promises."""

import tempfile
from pathlib import Path

import pytest
import requests

import encodingmatrix as em
from tests.guessing.sentences import SENTENCES
from tests.rules.servers import MEDIA_TYPE_BY_SUFFIX, run_apache, run_nginx, run_php

WORDS = "Старый мост через реку закрыли на ремонт, поэтому жители ездят на пароме"
TEXT_BY_SUFFIX = {
    "html": f"<!doctype html><p>{WORDS}",
    "txt": WORDS,
    "css": f'p::after {{ content: "{WORDS}" }}',
    "js": f'alert("{WORDS}");',
    "json": f'{{"text": "{WORDS}"}}',
    "svg": f'<svg xmlns="http://www.w3.org/2000/svg"><text>{WORDS}</text></svg>',
    "rss": f"<rss><title>{WORDS}</title></rss>",
    "xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><p>{WORDS}</p></html>',
}
SERVERS = {"Apache": run_apache, "nginx": run_nginx}
PAGE = TEXT_BY_SUFFIX["html"].encode("cp1251")


@pytest.fixture
def document_root():
    # pytest's temporary directories are not readable by the user that Apache switches to.
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        yield Path(directory)


def fetch_url(url):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, timeout=30)


def fetch_charset(url):
    response = fetch_url(url)
    response.raise_for_status()
    return response.headers["content-type"].partition("charset=")[2].lower()


def collect_snippets(data, **context):
    findings = em.analyze(data, **context).findings
    return {snippet.label: snippet.text for finding in findings for snippet in finding.snippets}


@pytest.mark.server
@pytest.mark.parametrize("suffix", TEXT_BY_SUFFIX)
@pytest.mark.parametrize("server", SERVERS)
def test_server_snippet_sets_charset_of_that_file_type_only(server, suffix, document_root):
    data = TEXT_BY_SUFFIX[suffix].encode("cp1251")
    (document_root / f"file.{suffix}").write_bytes(data)
    (document_root / "other.html").write_bytes(b"<p>")
    with SERVERS[server](
        document_root, collect_snippets(data, content_type=f"{MEDIA_TYPE_BY_SUFFIX[suffix]}; charset=koi8-r")[server]
    ) as base_url:
        assert fetch_charset(f"{base_url}/file.{suffix}") == "windows-1251"
        assert fetch_charset(f"{base_url}/other.html") == ("windows-1251" if suffix == "html" else "")


@pytest.mark.server
def test_nginx_snippet_keeps_files_of_other_locations(document_root):
    data = TEXT_BY_SUFFIX["css"].encode("cp1251")
    (document_root / "assets").mkdir()
    (document_root / "assets/a.css").write_bytes(data)
    locations = (
        f"location /static/ {{ alias {document_root}/assets/; }} "
        f"location / {{ root {document_root}/assets; try_files $uri /a.css; }}"
    )
    snippet = collect_snippets(data, content_type="text/css; charset=koi8-r")["nginx"]
    with run_nginx(document_root, f"{locations} {snippet}") as base_url:
        for path in "static/a.css", "a.css", "fallback.css":
            assert fetch_charset(f"{base_url}/{path}") == "windows-1251"


@pytest.mark.parametrize(("tag", "codec", "expected"), [("ja", "cp932", "windows-31j"), ("ko", "cp949", "windows-949")])
def test_servlet_snippet_names_java_charset_with_vendor_extensions(tag, codec, expected):
    data = f"<p>{SENTENCES[tag][1]}".encode(codec)
    assert f'charset={expected}"' in collect_snippets(data, content_type="text/html; charset=utf-8")["Servlet"]
    assert em.normalize_label(expected) is em.guess(data)[0].encoding


@pytest.mark.server
@pytest.mark.parametrize("server", SERVERS)
def test_only_application_snippet_works_behind_reverse_proxy(server, document_root):
    (document_root / "page.php").write_bytes(PAGE)
    with run_php(document_root) as application:
        header = fetch_url(f"{application}/page.php").headers["content-type"]
        snippet_by_label = collect_snippets(PAGE, content_type=header)
        (document_root / "fixed.php").write_bytes(f"<?php {snippet_by_label['PHP']} ?>".encode() + PAGE)
        with SERVERS[server](document_root, snippet_by_label[server], application) as base_url:
            assert (fetch_charset(f"{base_url}/page.php"), fetch_charset(f"{base_url}/fixed.php")) == (
                "utf-8",
                "windows-1251",
            )
    assert "do nothing" in em.analyze(PAGE, content_type=header).findings[0].fix


def test_application_snippets_require_served_charset():
    assert collect_snippets(PAGE, content_type="text/html").keys() == {"HTML", "Header", "Apache", "nginx", "Python"}
    assert collect_snippets(PAGE, content_type="text/html; charset=gbk").keys() > {
        "PHP",
        "Express",
        "Django",
        "Flask",
        "Servlet",
    }


def test_media_type_cannot_inject_code_into_application_snippet():
    assert "PHP" not in collect_snippets(WORDS.encode("cp1251"), content_type="text/$x; charset=gbk")


def test_csv_gets_no_server_snippets():
    snippet_by_label = collect_snippets(f"a;b\n1;{WORDS}\n".encode("cp1251"), content_type="text/csv")
    assert snippet_by_label.keys() == {"Header", "Python"}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", f"a;b\n1;{WORDS}\n", {}),
        ("a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n<b>{WORDS}</b>\n", {}),
        ("a.sql", f"INSERT INTO a VALUES ('{WORDS}');", {}),
        ("a.css", f'@charset "koi8-r"; {TEXT_BY_SUFFIX["css"]}', {"CSS": '@charset "windows-1251";'}),
        ("a.rss", TEXT_BY_SUFFIX["rss"], {"Apache": "AddCharset windows-1251 .rss"}),
        ("a.twig", f"{{% block a %}}<meta charset=koi8-r>{WORDS}", {"HTML": '<meta charset="windows-1251">'}),
        ("a.xhtml", TEXT_BY_SUFFIX["xhtml"], {"Apache": "AddCharset windows-1251 .xhtml"}),
        (
            "a.php",
            f"<?php header('Content-Type: text/html; charset=koi8-r') ?><p>{WORDS}",
            {"PHP": 'header("Content-Type: text/html; charset=windows-1251");'},
        ),
    ],
)
def test_snippets_match_file_type(name, text, expected):
    snippet_by_label = collect_snippets(text.encode("cp1251"), name=name)
    assert {
        label: snippet_by_label[label] for label in snippet_by_label.keys() & {"HTML", "CSS", "Apache", "PHP"}
    } == expected


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
@pytest.mark.parametrize(
    "parameters", ["; charset=", '; charset=""', "; charset", "; charset=;x=y", "; charset=latin1", ""]
)
def test_for_scrapers_finding_predicts_requests_decoding(parameters, codec):
    data = f"<meta charset={'utf-8' if codec == 'utf-8' else 'latin1'}><p>Le café près de la rivière".encode(codec)
    response = requests.Response()
    response._content = data
    response.encoding = requests.utils.get_encoding_from_headers({"content-type": f"text/html{parameters}"})
    findings = em.analyze(data, content_type=f"text/html{parameters}").findings
    requests_sentence = next(finding.message for finding in findings if finding.code == "for-scrapers").partition(
        "Prescan"
    )[0]
    assert ("which is right" in requests_sentence) == ("rivière" in response.text)
    assert "“”" not in requests_sentence
