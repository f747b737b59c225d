"""Run the command of each case in tests/data/files.jsonl on the files of that case."""

import base64
import shlex

import pytest

from tests.migrating.helpers import read_tree, write_tree
from tests.shared import get_case_id, load_cases

UNCHANGED_CASE_IDS = (
    "front-matter django-load php-html-attr php-meta php-arrow jinja-branch fragment rerun-encoding php-string"
)
UNCHANGED_CASE_IDS += " php-top named-cgi named-php url"
LEGACY_LABELS = ("gbk", "euc-kr", "1251", "949", "1252", "latin-1", "8859-1")
# The text that the output and the changed files must contain, and the texts that they must not.
EXPECTATIONS_BY_ID_PREFIX = {
    "zip-name-sjis": ("お知らせ/図書館.html", ()),
    "zip-name-cp866": ("Расписание парома.html", ()),
    "zip-name-gbk": ("社区通知.html", ()),
    "zip-name-utf8-noflag": ("Bücherei.html", ()),
    "name-sjis5c.zip": ("out/表示.html", ()),
    "csv-excel-bom": ("excel", ("apache", "undeclared")),
    "query": ("%", ("q=bü", "q=п", "q=小", "q=絵", "q=날")),
    "serialized": ("length in bytes", ("<meta",)),
    "srt-with-italics": ("<i>", ("<meta", "\ufffd")),
    "js-": ("<p>", ("<meta", "\ufffd")),
    "named-js": ("köln", ("<meta",)),
    "csv-with-html": ("\ufeffid;", ("<meta",)),
    "jsp": ('pageencoding="utf-8"', LEGACY_LABELS),
    "asp": ("65001", LEGACY_LABELS),
    "php-no-meta": ("charset=utf-8", ("<meta",)),
    "php-header": ("utf-8", ("1251",)),
    "py-cookie": ("café", LEGACY_LABELS),
    "linked": ("schöne grüße", ("\ufffd",)),
    "out-omits": ("out/a.gif", ()),
    "feed": ("feed.xml:1", ()),
    "partial": ("0 with errors", ()),
    "empty-check": ("does not pass", ()),
}


@pytest.mark.parametrize("case", load_cases("files"), ids=get_case_id)
def test_command_produces_expected_output_and_files(run_cli, tmp_path, state_directory, monkeypatch, case):
    files = {name: base64.b64decode(data) for name, data in case["files"].items()}
    monkeypatch.chdir(site := write_tree(tmp_path / "site", files))
    _, out, err = run_cli(*shlex.split(case["command"]))
    if case["id"] in UNCHANGED_CASE_IDS.split() or (case["id"], case["command"]) == ("php-header", "fix --in-place ."):
        assert read_tree(site) == files
        return
    changed_files = (
        f"{name} {data.decode(errors='replace')}"
        for name, data in read_tree(tmp_path).items()
        if files.get(name.removeprefix("site/")) != data
    )
    # The path of the state directory is random, so it could contain a forbidden label.
    output = f"{out} {err} {' '.join(changed_files)}".replace(str(state_directory), "").lower()
    expected, forbidden = next(
        row for prefix, row in EXPECTATIONS_BY_ID_PREFIX.items() if case["id"].startswith(prefix)
    )
    assert expected.lower() in output
    assert [text for text in forbidden if text in output] == []
