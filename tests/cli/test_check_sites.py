"""`check` analyzes the files of a site together, as `fix` does."""

import base64
import re
import shlex

import pytest

from tests.cli.helpers import RUSSIAN_HTML, UTF_8_PAGE, WINDOWS_1251_PAGE
from tests.shared import load_cases
from tests.sources.captures import PNG, build_zip

SCRIPT = "alert('Районная библиотека открыта каждый день')"
SCRIPT_TAG = b"<script src=a.js></script>"


@pytest.fixture(params=["directory", "zip"])
def check_site(request, run_cli, write_file):
    def run_check(files, *options):
        for name, data in files.items():
            write_file(f"directory/{name}", data)
        write_file("zip", build_zip(files))
        status, out, _ = run_cli("check", request.param, "-j1", *options)
        return status, re.findall(r"[/\\!]([\w.]+):\d+:\d+: (\S+) .*\[error\]", out), out

    return run_check


def test_htaccess_charset_is_used_as_header(check_site):
    files = {
        ".htaccess": b"AddDefaultCharset UTF-8\n",
        "a.html": f"<html>{RUSSIAN_HTML}".encode(),
        "sub/b.html": WINDOWS_1251_PAGE,
    }
    assert check_site(files)[:2] == (1, [("b.html", "wrong-encoding")])


@pytest.mark.parametrize(
    ("page", "codec", "status"),
    [(WINDOWS_1251_PAGE, "cp1251", 0), (UTF_8_PAGE, "cp1251", 1), (WINDOWS_1251_PAGE, "utf-8", 1)],
)
def test_script_inherits_encoding_of_its_page(check_site, page, codec, status):
    actual_status, errors, _ = check_site({"a.html": page + SCRIPT_TAG, "a.js": SCRIPT.encode(codec)})
    assert (actual_status, [name for name, _ in errors]) == (status, ["a.js"] if status else [])


def test_templates_and_includes_need_no_declaration(check_site):
    files = {
        "a.html": f"{{% extends 'base.html' %}}{RUSSIAN_HTML}".encode(),
        "_includes/nav.html": "<nav>Меню</nav>".encode(),
    }
    status, _, out = check_site(files, "--strict")
    assert (status, "2 documents" in out) == (0, True)


def test_template_comment_suppresses_finding(check_site):
    template = f"{{% extends 'base.html' %}}{RUSSIAN_HTML}".encode().decode("cp1252", "ignore").encode()
    status, ((_, code), *_), _ = check_site({"a.html": template})
    assert (status, check_site({"a.html": template + b"{# encodingmatrix: ignore %s #}" % code.encode()})[0]) == (1, 0)


def test_summary_counts_skipped_files_by_reason(check_site):
    files = {
        "a.html": UTF_8_PAGE,
        "a.html.orig": WINDOWS_1251_PAGE,
        "a.png": PNG,
        "a.php": b"<?php echo 1;",
        "a.cfg": b"a=1",
    }
    out = check_site(files)[2]
    assert "1 document," in out
    assert sorted(re.search(r"4 skipped: (.*)", out)[1].split(", ")) == [
        "1 binary",
        "1 not part of the site",
        "1 of another kind",
        "1 server code",
    ]
    assert "2 documents," in check_site(files, "--code")[2]


def test_html_content_type_does_not_apply_to_feed(run_cli, write_file):
    feed = write_file(
        "feed.xml", f'<?xml version="1.0" encoding="windows-1251"?><rss>{RUSSIAN_HTML}</rss>'.encode("cp1251")
    )
    assert run_cli("check", feed, "--content-type", "text/html; charset=utf-8").status == 0
    assert run_cli("check", feed, "--content-type", "text/xml; charset=utf-8").status == 1


@pytest.mark.parametrize(("name", "status"), [("feed", 1), ("partial", 0), ("empty-check", 2)])
def test_check_case_has_expected_exit_status(run_cli, write_file, name, status):
    case = next(case for case in load_cases("files") if case["id"] == name)
    for path, data in case["files"].items():
        write_file(path, base64.b64decode(data))
    assert run_cli(*shlex.split(case["command"]), "-j1").status == status
