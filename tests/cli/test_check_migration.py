"""`check` as the companion of a migration: whether it is finished, and what `fix` will do."""

import io
import json
import os
import re
import sys
import zipfile

import pytest
import requests

from encodingmatrix.limits import MAX_DOCUMENT_BYTES
from encodingmatrix.rules import RULES
from encodingmatrix.workspace.rule_selection import CHECK_ONLY_RULES
from tests.cli.helpers import MISLABELLED_PAGE, RUSSIAN_HTML, UTF_8_PAGE, WINDOWS_1251_PAGE
from tests.guessing.sentences import SENTENCES
from tests.rules.servers import run_php
from tests.sources.captures import build_zip_without_utf_8_flag

RUSSIAN = SENTENCES["ru"][1]
LEGACY_NAME = os.fsdecode("мост".encode("cp1251")) if sys.platform == "linux" else ""
needs_byte_names = pytest.mark.skipif(not LEGACY_NAME, reason="needs a file system that accepts any bytes")


def test_check_only_rules_shadow_no_report_rule():
    assert RULES.keys().isdisjoint(rule.code for rule in CHECK_ONLY_RULES)


def build_zip(**data_by_name):
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name, data in data_by_name.items():
            archive.writestr(f"{name}.html", data)
    return output.getvalue()


def collect_findings(run_cli, code, *arguments):
    """Run `check`, and return its exit status and the findings with `code`, by document name."""
    status, out, _ = run_cli("check", "--jsonl", "-j", 1, *arguments)
    rows = map(json.loads, out.splitlines())
    return status, {row["name"]: item for row in rows for item in row["findings"] if item["code"] == code}


@pytest.mark.parametrize(
    ("name", "data", "expected_line"),
    [
        ("a.html", WINDOWS_1251_PAGE, 3),
        ("a.php", f"<?php\necho '{RUSSIAN}';".encode("cp1251"), 2),
        ("a.unknown", f"a\nb\n{RUSSIAN}".encode("koi8-r"), 3),
        ("a.txt", f"{RUSSIAN}\n{RUSSIAN}".encode() + b"\xff", 2),
        ("a.txt", "plain text\n".encode("utf-16-le"), None),
        ("a.txt", SENTENCES["ja"][1].encode("iso2022_jp"), None),
    ],
    ids=["page", "code", "unknown-type", "invalid-byte", "utf-16", "7-bit"],
)
def test_require_utf_8_fails_for_any_text_file(run_cli, write_file, name, data, expected_line):
    write_file(f"site/{name}", data)
    assert collect_findings(run_cli, "utf-8-required", "site")[1] == {}
    status, findings = collect_findings(run_cli, "utf-8-required", "--require-utf8", "--select", "meta-late", "site")
    assert (status, [finding["line"] for finding in findings.values()]) == (1, [expected_line])


def test_require_utf_8_setting_passes_once_fix_has_run(run_cli, write_file):
    write_file("encodingmatrix.toml", b"require-utf8 = true\nexclude = ['vendor/']")
    write_file("site/a.html", WINDOWS_1251_PAGE)
    write_file("site/vendor/b.txt", RUSSIAN.encode("cp1251"))
    write_file("site/logo.png", b"\x89PNG\r\n\x1a\n\xff")
    write_file("site/Makefile", RUSSIAN.encode())
    statuses = [run_cli(*command, "site").status for command in (["check"], ["fix", "--in-place"], ["check"])]
    assert statuses == [1, 0, 0]


@pytest.mark.parametrize("path", ["site", "site/big.txt"])
def test_require_utf_8_reads_file_over_document_limit(run_cli, write_file, path):
    line_count = MAX_DOCUMENT_BYTES // 32 + 1
    file_path = write_file("site/big.txt", (b"x" * 31 + b"\n") * line_count)
    assert collect_findings(run_cli, "utf-8-required", "--require-utf8", path) == (0, {})
    with file_path.open("ab") as file:
        file.write(RUSSIAN.encode("cp1251"))
    status, findings = collect_findings(run_cli, "utf-8-required", "--require-utf8", path)
    (finding,) = findings.values()
    assert (status, finding["line"], finding["span"]["start"]) == (1, line_count + 1, 32 * line_count)
    assert "windows-1251" in finding["message"]


@needs_byte_names
@pytest.mark.parametrize(
    ("template", "data"),
    [("{}.html", UTF_8_PAGE), ("{}/a.png", b"\x89PNG\r\n"), ("{}.zip", build_zip(a=UTF_8_PAGE))],
    ids=["page", "directory", "archive"],
)
def test_check_reports_path_that_is_not_utf_8(run_cli, write_file, template, data):
    write_file("site/мост.html", UTF_8_PAGE)
    name = f"site/{template.format(LEGACY_NAME)}"
    write_file(name, data)
    for arguments, expected_status, expected_severity in ([], 0, "warning"), (["--require-utf8"], 1, "error"):
        status, findings = collect_findings(run_cli, "file-name-not-utf-8", *arguments, "site")
        assert (status, list(findings), findings[name]["severity"]) == (expected_status, [name], expected_severity)
    assert run_cli("check", "--require-utf8", "--ignore", "file-name-not-utf-8", "site").status == 0


@pytest.mark.parametrize("argument", ["site", "site/old.zip"])
@pytest.mark.parametrize("data", [b"<p>", b"GIF89a\1\0"], ids=["text", "binary"])
def test_require_utf8_reports_legacy_name_in_zip(run_cli, write_file, argument, data):
    names = ["Районная библиотека".encode("cp866"), "Читальный зал".encode(), b"ascii"]
    write_file("site/old.zip", build_zip_without_utf_8_flag(names, data=data))
    status, findings = collect_findings(run_cli, "file-name-not-utf-8", "--require-utf8", argument)
    assert (status, list(findings)) == (1, ["site/old.zip!Районная библиотека"])
    assert not collect_findings(run_cli, "file-name-not-utf-8", argument)[1]
    run_cli("fix", "--rename-files", "site/old.zip", "-o", "new.zip")
    assert not collect_findings(run_cli, "file-name-not-utf-8", "--require-utf8", "new.zip")[1]


def test_check_promises_only_findings_that_fix_removes(run_cli, write_file):
    write_file("site/a.html", MISLABELLED_PAGE)
    write_file("site/old.zip", build_zip(b=MISLABELLED_PAGE, c=MISLABELLED_PAGE))
    out = run_cli("check", "site").out
    run_cli("fix", "--in-place", "site")
    removed_count = out.count("[error]") - run_cli("check", "site").out.count("[error]")
    assert (re.findall(r"can repair (\d+) finding", out), "Archives hold 2 findings" in out) == (
        [str(removed_count)],
        True,
    )


def test_check_does_not_promise_fix_of_blocked_file(run_cli, write_file):
    write_file("site/a.html", MISLABELLED_PAGE)
    write_file("site/index.php", b"<?php include 'a.html';")
    out = run_cli("check", "site").out
    assert ("can repair" in out, "1 finding cannot be converted safely" in out) == (False, True)
    assert "'encodingmatrix fix --code' can repair 1 finding" in run_cli("check", "--code", "site").out


def test_check_promises_no_count_for_too_many_documents(run_cli, write_file, monkeypatch):
    monkeypatch.setattr("encodingmatrix.cli.check_hints._MAX_PLANNED_DOCUMENTS", 1)
    write_file("site/a.html", MISLABELLED_PAGE)
    write_file("site/b.html", MISLABELLED_PAGE)
    out = run_cli("check", "site").out
    assert ("can repair" in out, "--diff' shows which files" in out) == (False, True)


@pytest.mark.server
def test_php_default_charset_finding_matches_real_php(run_cli, write_file, tmp_path):
    header_call = b"<?php header('Content-Type: text/html; charset=windows-1251'); ?>"
    prefix_by_name = {
        "meta-only.php": b"<?php $a = 1; ?>",
        "no-charset.php": b"<?php header('Content-Type: text/html'); ?>",
        "header.php": header_call,
        "setting.php": b"<?php ini_set('default_charset', 'windows-1251'); ?>",
        "included.php": b"<?php require 'common.inc'; ?>",
    }
    write_file("site/common.inc", header_call)
    write_file("site/utf-8.php", b"<?php $a = 1; ?>" + UTF_8_PAGE)
    for name, prefix in prefix_by_name.items():
        write_file(f"site/{name}", prefix + WINDOWS_1251_PAGE)
    with run_php(tmp_path / "site") as base_url, requests.Session() as session:
        session.trust_env = False
        text_by_name = {name: session.get(f"{base_url}/{name}", timeout=30).text for name in prefix_by_name}
    expected = {f"site/{name}" for name, text in text_by_name.items() if RUSSIAN_HTML not in text}
    assert collect_findings(run_cli, "php-default-charset", "--code", "site")[1].keys() == expected != set()


@pytest.mark.parametrize(
    ("name", "data"),
    [(".user.ini", b"default_charset = windows-1251\n"), (".htaccess", b"php_value default_charset windows-1251\n")],
)
def test_php_default_charset_finding_yields_to_setting(run_cli, write_file, name, data):
    write_file("site/a.php", b"<?php $a = 1; ?>" + WINDOWS_1251_PAGE)
    assert list(collect_findings(run_cli, "php-default-charset", "--code", "site")[1]) == ["site/a.php"]
    write_file(f"site/{name}", data)
    assert collect_findings(run_cli, "php-default-charset", "--code", "site")[1] == {}
