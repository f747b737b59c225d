"""The rows of tests/data/sites.jsonl that concern the migration plan."""

import base64
import shlex

import pytest

from encodingmatrix.cli import main
from tests.migrating.helpers import BOM, read_tree, write_tree
from tests.shared import load_cases

CASES = {case["id"]: case for case in load_cases("sites")}
SAME = object()

# For each case, what some of its output files must contain. SAME means the original bytes.
EXPECTED_FILES = {
    "asp-without-codepage": {"Default.aspx": SAME, "hello.asp": SAME},
    "data-read-by-cpp": {"stations.csv": SAME},
    "form-to-legacy-program": {"index.html": b'<form accept-charset="shift_jis" action'},
    "git-working-tree-encoding": {"index.html": SAME},
    "html-help-and-vbs": {"backup.vbs": SAME, "help.hhc": SAME, "help.hhp": SAME},
    "named-files-own-directive": {"app.rc": b"code_page(65001)", "go.bat": b"chcp 65001", "text.properties": SAME},
    "sql-binary-column": {"dump.sql": SAME},
    "template-computed-suffix": {"skin/home.htm": SAME},
    "textdecoder-shift-jis": {"list.csv": SAME, "index.html": b"utf-8"},
    "apache-filesmatch": {"a.html": BOM, "new_b.html": SAME, ".htaccess": SAME},
    "apache-if": {"a.html": BOM, "blog/b.html": SAME, ".htaccess": SAME},
    "apache-files-before-plain": {".htaccess": b'"a.html">\nAddDefaultCharset utf-8', "b.html": SAME},
    "apache-header-colon": {".htaccess": b"charset=utf-8"},
    "apache-continuation": {".htaccess": b"AddCharset utf-8"},
    "apache-charset-lite": {"a.html": SAME, ".htaccess": SAME},
    "apache-removecharset": {".htaccess": b"AddCharset utf-8", "blog/b.html": SAME},
    "ssi-exec-cgi": {"a.shtml": SAME},
    "script-is-cgi": {"a.html": b'<script charset="windows-1251" src', "c.cgi": SAME},
    "script-without-suffix": {"a.html": b'<script charset="windows-1251" src', "counter": SAME},
    "integrity-before-src": {"a.html": b'<script charset="windows-1251" integrity', "a.js": SAME},
    "toml-front-matter": {"post.html": SAME},
    "mailbox-and-patch": {"list.mbox": SAME, "2001-May.txt": SAME, "a.diff": SAME},
    "utf16-for-windows": {"hello.vbs": SAME, "task.xml": SAME},
    "stale-directives": {
        "a.po": 'UTF-8\\n"\n\nmsgid "a"\nmsgstr "Größere'.encode(),
        "b.po": b"charset=UTF-8",
        "c.py": '# coding: utf-8\nprint("Größere'.encode(),
    },
    "jsp-source-encoding": {"a.jsp": SAME, "b.jsp": SAME, "foot.html": SAME},
    "csv-read-by-php": {"prices.csv": "id;name\n7;Рай".encode()},
    "signed-xml": {"invoice.xml": SAME},
}
EXPECTED_MESSAGES = {
    "git-working-tree-encoding": "Line 1 of .gitattributes",
    "named-files-own-directive": "backslash",
    "php-byte-literal-not-listed": "Line 3 will break",
    "php-strtr-not-listed": "Line 3 will break",
    "apache-if": "Line 3 of .htaccess",
    "apache-charset-lite": "of .htaccess",
    "signed-xml": "signature",
}


@pytest.fixture
def run_case(tmp_path, monkeypatch, capsysbinary):
    """Return a function that runs a case, and returns the exit status, the output text and the files before."""
    monkeypatch.chdir(tmp_path)

    def run_command(case_id, command=None):
        files = {path: base64.b64decode(data) for path, data in CASES[case_id]["files"].items()}
        write_tree(tmp_path, files)
        status = main([*shlex.split(command or CASES[case_id]["command"]), "-j1"])
        return (
            status,
            b"".join(capsysbinary.readouterr()).decode(),
            {path.partition("/")[2]: data for path, data in files.items()},
        )

    return run_command


@pytest.mark.parametrize("case_id", EXPECTED_FILES)
def test_fix_case_writes_expected_files(run_case, tmp_path, case_id):
    _, _, before = run_case(case_id)
    after = read_tree(tmp_path / ("files" if "--in-place" in CASES[case_id]["command"] else "out"))
    for path, expected in EXPECTED_FILES[case_id].items():
        assert after[path] == before[path] if expected is SAME else expected in after[path], path
        assert after[path].startswith(BOM) == (expected is BOM), path


@pytest.mark.parametrize("case_id", EXPECTED_MESSAGES)
def test_fix_case_names_line_or_reason(run_case, case_id):
    assert EXPECTED_MESSAGES[case_id] in run_case(case_id)[1]


@pytest.mark.parametrize(
    "case_id", [*(name for name in CASES if name.startswith("apache-")), "worker-is-utf8", "css-charset-upper-case"]
)
def test_check_passes_working_site(run_case, case_id):
    status, output, _ = run_case(case_id, "check site")
    assert status == 0, output
