import csv
import io
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from encodingmatrix.cli.process_pool import RestartingProcessPool
from encodingmatrix.workspace.executor import JobRunner
from tests.cli.helpers import COMMAND, MISLABELLED_PAGE, UTF_8_PAGE, WINDOWS_1251_PAGE, run_in_terminal
from tests.sources.captures import PAGE, build_response, build_warc_record


def test_check_prints_location_and_count_of_errors(run_cli, write_file):
    write_file("site/a.html", UTF_8_PAGE)
    write_file("site/b.html", MISLABELLED_PAGE)
    status, out, _ = run_cli("check", "site", "-j1")
    assert status == 1
    assert re.match(r"site.b\.html:2:\d+: wrong-encoding \w.* \[error\]\n", out)
    assert "2 documents, 1 with errors\n" in out
    assert re.search(r"UTF-8 +2\n", out)
    assert re.search(r"wrong-encoding +error +1\n", out)


def test_check_lists_notes_only_with_notes_option(run_cli, write_file):
    path = write_file("a.html", WINDOWS_1251_PAGE)
    status, out, _ = run_cli("check", path, "-j1")
    assert (status, out.count("a.html:")) == (0, 0)
    assert "[note]" in run_cli("check", path, "--notes", "-j1").out


def test_check_continues_after_unreadable_file(run_cli, write_file):
    write_file("a.html.gz", b"\x1f\x8b\x08 damaged")
    status, out, _ = run_cli("check", "a.html.gz", write_file("b.html", UTF_8_PAGE), "-j1")
    assert status == 1
    assert out.startswith("a.html.gz:1:1: unreadable ")
    status, out, _ = run_cli("check", "missing", "b.html", "-j1")
    assert status == 2
    assert "2 documents, 1 with errors (1 unreadable)" in out


def test_jsonl_format_prints_summary_to_stderr(run_cli, write_file):
    _, out, err = run_cli(
        "check", write_file("a.html", MISLABELLED_PAGE), "--format", "jsonl", "-", "-j1", stdin=UTF_8_PAGE
    )
    first_row, second_row = map(json.loads, out.splitlines())
    assert (first_row["actual"], first_row["findings"][0]["code"], second_row["name"]) == (
        "windows-1251",
        "wrong-encoding",
        "-",
    )
    assert "2 documents" in err


@pytest.mark.parametrize("name", ["=1+1.html", "+a", "-a", "@SUM(1)", " =1", "007", "1-2"])
def test_csv_format_escapes_formulas_and_numbers(run_cli, write_file, name):
    write_file(name, MISLABELLED_PAGE)
    first_row = next(csv.DictReader(io.StringIO(run_cli("check", "--csv", "-j1", "--", name).out)))
    assert (first_row["path"], first_row["code"], first_row["line"]) == (f"'{name}", "wrong-encoding", "2")


def test_summary_scores_fallback_methods_by_tld(run_cli, write_file):
    koi8 = build_response(PAGE.decode("cp1251").encode("koi8-r"), content_type="text/html; charset=koi8-r")
    pages = [
        ("http://a.ru/", build_response()),
        ("http://b.ru/", koi8),
        ("http://c.ru/", build_response(UTF_8_PAGE, content_type="text/html")),
        ("http://undeclared.ru/", build_response(content_type="text/html")),
        ("http://a.com/", build_response()),
    ]
    crawl = write_file("crawl", b"".join(build_warc_record(*page, gzip=True) for page in pages))
    all_scores, legacy_scores = re.sub(r" \(\d+%\)", "", run_cli("check", crawl, "-j1").out).split(
        "legacy encodings only"
    )
    assert re.search(r"\.ru +3 +1 +0 +3\n +\.com +1 +0 +0 +1\n +all +4 +1 +0 +4\n", all_scores)
    assert re.search(r"\.ru +2 +1 +0 +2\n", legacy_scores)
    assert re.search(r"\.com +1 +1 \(100%\) +1 \(100%\)", run_cli("check", crawl, "--locale", "ru", "-j1").out)


def test_process_pool_output_equals_single_process_output(run_cli, write_file, tmp_path):
    for index in range(30):
        write_file(f"{index}.html", MISLABELLED_PAGE if index % 3 else UTF_8_PAGE)
    process = subprocess.run([*COMMAND, "check", "-j2", "."], capture_output=True, cwd=tmp_path)
    assert (process.returncode, process.stdout.decode()) == run_cli("check", "-j1", ".")[:2]


def crash_on_job_20(job):
    return os._exit(1) if job == 20 else [job]


def test_worker_crash_fails_only_its_job():
    with RestartingProcessPool(2) as pool:
        results = JobRunner(pool, 1).run_jobs(crash_on_job_20, range(30), lambda _: 0, lambda job, _: f"failed {job}")
        assert list(results) == [*range(20), "failed 20", *range(21, 30)]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_progress_is_displayed_only_on_terminal(run_cli, write_file):
    path = write_file("[bold]a.html", MISLABELLED_PAGE)
    output = run_in_terminal("check", path)
    assert "1 checked, 1 with errors" in output
    assert "[bold]a.html:2:" in output
    assert run_cli("check", path, "-j1").err == ""


def test_pre_commit_hook_checks_html_files(run_cli, write_file):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    _, *arguments = shlex.split(hook["entry"])
    assert [bool(re.search(hook["files"], name)) for name in ("a.html", "B.HTM", "c.js")] == [True, True, False]
    assert [
        run_cli(*arguments, "-j1", write_file("a.html", data)).status for data in (UTF_8_PAGE, MISLABELLED_PAGE)
    ] == [0, 1]
