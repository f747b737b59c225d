import hashlib
import json
import os

import pytest
from hypothesis import given, settings, strategies

from encodingmatrix import InputError
from encodingmatrix.migrating.in_place.journal import JOURNAL_FILE_NAME, load_journal
from encodingmatrix.migrating.in_place.state_directory import list_runs
from tests.cli.helpers import MISLABELLED_PAGE, UTF_8_PAGE, WINDOWS_1251_PAGE
from tests.migrating.helpers import read_tree, write_tree
from tests.shared import DATA_DIRECTORY

FILES = {"a.html": MISLABELLED_PAGE, "news/b.html": WINDOWS_1251_PAGE}
# Written by the first release with `undo`. Never regenerate it: users have such runs in their state directories.
VERSION_1_RUN = DATA_DIRECTORY / "journal_v1"
VERSION_1_RECORDS = [json.loads(line) for line in (VERSION_1_RUN / JOURNAL_FILE_NAME).read_text().splitlines()]


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path / "site", FILES)


@pytest.mark.parametrize("arguments", [(), ("site",), ("site/news/b.html",), (".",)])
def test_undo_restores_bytes_mode_and_mtime(run_cli, site, state_directory, arguments):
    (site / "a.html").chmod(0o640)
    os.utime(site / "a.html", (10**9, 10**9))
    before = (site / "a.html").stat()
    assert str(state_directory) in run_cli("fix", "--in-place", "site").err
    assert read_tree(site) == dict.fromkeys(FILES, UTF_8_PAGE)
    assert run_cli("undo", *arguments) == (0, "", "Restored 2 files.\n")
    after = (site / "a.html").stat()
    assert (read_tree(site), after.st_mode, after.st_mtime_ns) == (FILES, before.st_mode, before.st_mtime_ns)
    assert (run_cli("undo", *arguments).status, list_runs(state_directory)) == (2, [])


def test_undo_restores_runs_in_reverse_order_and_only_on_path(run_cli, site, tmp_path):
    other_site = write_tree(tmp_path / "site-2", FILES)
    for path in "site/a.html", "site", "site", "site-2":
        run_cli("fix", "--in-place", path)
    run_cli("undo", "site")
    assert read_tree(site) == FILES | {"a.html": UTF_8_PAGE}
    run_cli("undo", "site")
    assert (read_tree(site), read_tree(other_site)) == (FILES, dict.fromkeys(FILES, UTF_8_PAGE))


def test_undo_keeps_edited_file_until_edit_is_reverted(run_cli, site):
    run_cli("fix", "--in-place", "site")
    (site / "a.html").write_bytes(b"edited")
    status, _, err = run_cli("undo", "site")
    assert (status, read_tree(site)) == (1, FILES | {"a.html": b"edited"})
    with open(err.partition("The original is ")[2].strip().removesuffix("."), "rb") as backup:  # noqa: PTH123
        assert backup.read() == FILES["a.html"]
    (site / "a.html").write_bytes(UTF_8_PAGE)
    assert (run_cli("undo", "site").status, read_tree(site)) == (0, FILES)


def test_undo_does_not_restore_corrupt_backup(run_cli, site, state_directory):
    run_cli("fix", "--in-place", "site/a.html")
    next(state_directory.rglob("*.orig")).write_bytes(b"truncated")
    status, _, err = run_cli("undo")
    assert (status, "corrupt" in err, read_tree(site)["a.html"]) == (1, True, UTF_8_PAGE)


def test_undo_removes_original_of_lossy_conversion(run_cli, tmp_path):
    files = {"a.html": "<p>町の図書館".encode("shift_jis") + b"\xff<p>"}
    run_cli("fix", "--in-place", "--encoding", "sjis", write_tree(tmp_path, files) / "a.html")
    assert read_tree(tmp_path)["a.html.orig"] == files["a.html"]
    assert (run_cli("undo").status, read_tree(tmp_path)) == (0, files)


def test_no_backup_leaves_nothing_to_undo(run_cli, site, state_directory):
    assert "undo" not in run_cli("fix", "--in-place", "--no-backup", "site").err
    assert (run_cli("undo", "site").status, read_tree(state_directory)) == (2, {})


def install_version_1_run(state_directory, site, **header_overrides):
    """Install the stored run as if it had changed `site`."""
    directory = write_tree(state_directory / "runs" / "20270107T000000-000000000-0000", read_tree(VERSION_1_RUN))
    records = [VERSION_1_RECORDS[0] | {"roots": [str(site)], "working_directory": str(site)} | header_overrides]
    for record in VERSION_1_RECORDS[1:]:
        path_field = {"path": str(site / record["path"].removeprefix("/srv/site/"))} if "path" in record else {}
        records.append(record | path_field)
    (directory / JOURNAL_FILE_NAME).write_text("".join(f"{json.dumps(record)}\n" for record in records))


def test_undo_reads_version_1_journal(run_cli, tmp_path, state_directory):
    site = write_tree(tmp_path / "site", {"a.txt": "ёж\n".encode(), "a.txt.orig": b"\xb8\xe6\n", "new/b.txt": b"b"})
    assert hashlib.sha256(read_tree(site)["a.txt"]).hexdigest() == VERSION_1_RECORDS[2]["new_sha256"]
    install_version_1_run(state_directory, site.resolve())
    assert (run_cli("undo", "site").status, read_tree(site)) == (0, {"a.txt": b"\xb8\xe6\n", "old/b.txt": b"b"})


def test_undo_rejects_newer_journal_version(run_cli, site, state_directory):
    install_version_1_run(state_directory, site, version=2)
    status, _, err = run_cli("undo", "site")
    assert (status, "version 2, expected 1" in err) == (2, True)


JSON_VALUES = strategies.recursive(
    strategies.none()
    | strategies.integers()
    | strategies.text()
    | strategies.sampled_from(["/", "/a/..", "..", "\ud800"]),
    lambda values: strategies.lists(values, max_size=2),
    max_leaves=2,
)


@pytest.mark.skipif(os.name != "posix", reason="the stored paths are POSIX paths")
@settings(max_examples=300)
@given(data=strategies.data())
def test_mutated_journal_loads_or_raises_input_error(tmp_path_factory, data):
    records = [dict(record) for record in VERSION_1_RECORDS]
    record = data.draw(strategies.sampled_from(records))
    record[data.draw(strategies.sampled_from(sorted(record)))] = data.draw(JSON_VALUES)
    text = "".join(f"{json.dumps(record)}\n" for record in records)
    directory = tmp_path_factory.getbasetemp() / "mutated-journal"
    write_tree(directory, {JOURNAL_FILE_NAME: text.encode()[: len(text) - data.draw(strategies.integers(0, 300))]})
    try:
        journal = load_journal(directory)
    except InputError:
        return
    for number, path in enumerate(journal.staged_paths):
        assert journal.get_temporary_path(number, "new").parent == path.parent
    assert all(rename.new_path.parent == rename.path.parent for rename in journal.renames)
