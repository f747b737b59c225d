"""Selecting files and rules for `check`: options, configuration files, suppression comments and .gitignore."""

import json
import re
import shutil
import subprocess

import pytest

import encodingmatrix as em
from encodingmatrix.workspace.rule_selection import RULE_BY_CODE
from tests.cli.helpers import MISLABELLED_PAGE, RUSSIAN_HTML, UTF_8_PAGE, WINDOWS_1251_PAGE
from tests.sources.captures import build_response, build_warc_record

LATE_META_PAGE = f'<!doctype html><head><!--{" " * 1100}--><meta charset="utf-8">{RUSSIAN_HTML}'.encode()
UNDECLARED_PAGE = f"<!doctype html>{RUSSIAN_HTML}".encode()


@pytest.fixture
def run_check(run_cli):
    return lambda *arguments: run_cli("check", "-j1", *arguments)


def parse_codes(cli_result):
    return re.findall(r"^\S+:\d+:\d+: (\S+)", cli_result.out, re.MULTILINE)


def parse_names(cli_result):
    return [json.loads(line)["name"].replace("\\", "/").removeprefix("./") for line in cli_result.out.splitlines()]


@pytest.mark.parametrize(
    ("options", "status", "expected"),
    [
        ([], 1, ["wrong-encoding", "meta-late"]),
        (["--ignore", "wrong-encoding"], 0, ["meta-late"]),
        (["--ignore", "wrong-encoding", "--strict"], 1, ["meta-late"]),
        (["--ignore", "wrong-encoding, META-LATE", "--strict"], 0, []),
        (["--select", "meta-late"], 0, ["meta-late"]),
        (["--select", "meta-late", "--select", "wrong-encoding", "--ignore", "meta-late"], 1, ["wrong-encoding"]),
        (["--select", "ALL"], 1, ["wrong-encoding", "meta-late"]),
    ],
)
def test_select_and_ignore_filter_findings_and_counts(run_check, write_file, options, status, expected):
    write_file("a.html", MISLABELLED_PAGE)
    write_file("b.html", LATE_META_PAGE)
    cli_result = run_check(".", *options)
    assert (cli_result.status, parse_codes(cli_result)) == (status, expected)
    assert re.findall(r"^  ([a-z-]+) +(?:error|warning|note) +1$", cli_result.out, re.MULTILINE) == expected
    assert (f"can repair {len(expected)} finding" in cli_result.out) == bool(expected)


def test_selected_note_is_reported(run_check, write_file):
    path = write_file("a.html", WINDOWS_1251_PAGE + b"<form><input name=q></form>")
    assert (parse_codes(run_check(path)), parse_codes(run_check(path, "--select", "forms-change"))) == (
        [],
        ["forms-change"],
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.encodingmatrix]\nignore = ["wrong-encoding"]\nstrict = true\n'),
        ("encodingmatrix.toml", '\ufeffignore = ["wrong-encoding"]\r\nstrict = true\r\n'),
        ("site/encodingmatrix.toml", '[tool.encodingmatrix]\nselect = ["meta-late"]\nstrict = true\n'),
    ],
)
def test_options_override_config_file(run_check, write_file, name, text):
    write_file("site/a.html", MISLABELLED_PAGE)
    write_file("site/b.html", LATE_META_PAGE)
    write_file(name, text.encode())
    write_file("site/pyproject.toml", b"[project]\nname = 'uses encodingmatrix'")
    assert (run_check("site").status, parse_codes(run_check("site"))) == (1, ["meta-late"])
    assert run_check("site", "--no-strict").status == 0
    assert parse_codes(run_check("site", "--select", "wrong-encoding")) == ["wrong-encoding"]
    assert parse_codes(run_check("site", "--isolated")) == ["wrong-encoding", "meta-late"]


def test_nearest_config_file_applies_to_each_file(run_check, write_file):
    write_file("encodingmatrix.toml", b'ignore = ["wrong-encoding"]')
    write_file("b/encodingmatrix.toml", b"")
    write_file("a/a.html", MISLABELLED_PAGE)
    write_file("b/b.html", MISLABELLED_PAGE)
    assert re.findall(r"(\w\.html):", run_check(".").out) == ["b.html"]
    assert run_check(".", "--config", "encodingmatrix.toml").status == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"ignor = []", "The nearest is “ignore”"),
        (b"content_type = 'a'", "The nearest is “content-type”"),
        (b"ignore = ['meta-lat']", "The nearest is “meta-late”"),
        (b"ignore = 'meta-late'", "a list of strings"),
        (b"strict = 'yes'", "true or false, not 'yes'"),
        (b"locale = 'Russian'", "Russian"),
        (b"policy = 'none'", "none"),
        (b"ignore = [", "encodingmatrix.toml: "),
        (b"ignore = " + b"[" * 2000, "nested too deeply"),
        ("strict = true".encode("utf-16"), "UTF-8"),
    ],
)
def test_invalid_config_error_names_file_and_value(run_check, write_file, text, message):
    write_file("encodingmatrix.toml", text)
    status, out, err = run_check(write_file("a.html", UTF_8_PAGE))
    assert (status, out, "encodingmatrix.toml" in err, message in err) == (2, "", True, True)


@pytest.mark.parametrize("arguments", [("check", ".", "--ignore", "undeclard"), ("rule", "undeclard")])
def test_unknown_code_error_suggests_closest_code(run_cli, arguments):
    status, _, err = run_cli(*arguments)
    assert (status, "The nearest is “undeclared”" in err) == (2, True)


def test_configured_content_type_does_not_override_captured_header(run_check, write_file):
    for name in "abc":
        write_file(f"{name}.html", UNDECLARED_PAGE)
    assert "--content-type" in run_check(".").out
    write_file("encodingmatrix.toml", b'content-type = "text/html; charset=utf-8"')
    write_file("crawl.warc", build_warc_record("http://example.ru/", build_response()))
    cli_result = run_check(".")
    assert (cli_result.status, "4 documents" in cli_result.out, "--content-type" in cli_result.out) == (0, True, False)


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("<!-- encodingmatrix: ignore wrong-encoding -->", []),
        ("<!--encodingmatrix:ignore[meta-late, wrong-encoding]-->", []),
        ("<!--\r\n  encodingmatrix: ignore wrong-encoding (a sample for the manual)\r\n-->", []),
        ("<!-- encodingmatrix: ignore meta-late -->", ["wrong-encoding"]),
        ("<!-- encodingmatrix: ignore wrong-encodings -->", ["wrong-encoding", "unknown-code"]),
        ("<!-- encodingmatrix: ignore -->", ["wrong-encoding", "unknown-code"]),
        ("<p>&lt;!-- encodingmatrix: ignore wrong-encoding --&gt;", ["wrong-encoding"]),
        ("<textarea><!-- encodingmatrix: ignore wrong-encoding --></textarea>", ["wrong-encoding"]),
    ],
)
def test_suppression_comment_applies_only_to_its_file(run_check, write_file, comment, expected):
    write_file("a.html", MISLABELLED_PAGE + comment.encode())
    write_file("b.html", MISLABELLED_PAGE)
    assert parse_codes(run_check(".")) == [*expected, "wrong-encoding"]


@pytest.fixture
def gitignored_tree(write_file):
    for name in "a.html", "_site/b.html", "src/c.html", "src/keep.gen.html", "src/d.gen.html", "src/old/e.html":
        write_file(name, UTF_8_PAGE)
    write_file(".gitignore", b"\xef\xbb\xbf_site/\r\n# comment\r\n*.gen.html\r\n!\r\n")
    write_file("src/.gitignore", b"!keep.*\n/old\n")


@pytest.mark.usefixtures("gitignored_tree")
def test_check_respects_gitignore(run_check):
    assert parse_names(run_check(".", "--jsonl")) == ["a.html", "src/c.html", "src/keep.gen.html"]
    assert parse_names(run_check("src", "--jsonl")) == ["src/c.html", "src/keep.gen.html"]
    assert parse_names(run_check("_site", "src/d.gen.html", "--jsonl")) == ["_site/b.html", "src/d.gen.html"]
    assert len(parse_names(run_check(".", "--jsonl", "--no-respect-gitignore"))) == 6
    assert "3 ignored by git" in run_check(".").out


@pytest.mark.usefixtures("gitignored_tree")
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_gitignore_handling_matches_git(run_check):
    subprocess.run(["git", "init", "-q"], check=True)
    git_output = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "*.html"], text=True)
    assert parse_names(run_check(".", "--jsonl")) == git_output.split()


@pytest.mark.parametrize(
    ("pattern", "expected_names"),
    [
        ("*" * 40 + " generated " + "*" * 40, ["a.html", "src/sub/b.html"]),
        ("*?" * 40 + "x", ["a.html", "src/sub/b.html"]),
        ("***/b***l", ["a.html"]),
        ("*.html\n!**/b.html", ["src/sub/b.html"]),
        ("\\**.html", ["a.html", "src/sub/b.html"]),
    ],
    ids=["banner", "too-many-wildcards", "runs", "negated", "escaped"],
)
def test_gitignore_asterisks_match_without_backtracking(run_check, write_file, pattern, expected_names):
    for name in "a.html", "src/sub/b.html":
        write_file(name, MISLABELLED_PAGE)
    write_file(".gitignore", pattern.encode())
    assert parse_names(run_check(".", "--jsonl")) == expected_names


@pytest.mark.usefixtures("gitignored_tree")
@pytest.mark.parametrize("pattern", ["old", "old/", "src/old", "./src/old/*", "old/e.html", "x,e.*", "{}/src/old"])
def test_exclude_pattern_skips_matching_files(run_check, tmp_path, pattern):
    cli_result = run_check("src", "--jsonl", "--no-respect-gitignore", "--exclude", pattern.format(tmp_path))
    assert parse_names(cli_result) == ["src/c.html", "src/d.gen.html", "src/keep.gen.html"]


def test_check_without_documents_fails_unless_named_files_are_excluded(run_check, write_file):
    write_file("images/a.png", b"\x89PNG\r\n\x1a\n")
    write_file("old/a.html", MISLABELLED_PAGE)
    write_file("encodingmatrix.toml", b'exclude = ["old"]')
    status, out, err = run_check("images")
    assert (status, "1 skipped" in out, "Nothing was checked" in err) == (2, True, True)
    assert (run_check("old").status, run_check("old/a.html").status) == (2, 0)


def test_scan_accepts_select_ignore_and_exclude(write_file, tmp_path):
    write_file("a.html", MISLABELLED_PAGE)
    write_file("old/b.html", MISLABELLED_PAGE)
    (result,) = em.scan(tmp_path, ignore=["wrong-encoding"], exclude="old")
    assert not result.has_errors
    with pytest.raises(em.InputError, match="nearest"):
        em.scan(tmp_path, select=["wrong"])


def test_rule_command_lists_every_rule(run_cli):
    assert [line.split()[0] for line in run_cli("rule").out.splitlines()] == list(RULE_BY_CODE)


@pytest.mark.parametrize("code", RULE_BY_CODE)
def test_rule_command_explains_rule(run_cli, code):
    rule, out = RULE_BY_CODE[code], run_cli("rule", code).out
    assert rule.title in out
    assert rule.fix_help in out
    assert ("'encodingmatrix fix --suspected'" in out) == rule.requires_suspected
