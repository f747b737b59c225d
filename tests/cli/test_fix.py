import gzip
import os
from pathlib import Path

import pytest

from tests.cli.helpers import MISLABELLED_PAGE, UTF_8_PAGE
from tests.migrating.helpers import read_tree
from tests.sources.captures import build_response, build_warc_record, build_zip

AMBIGUOUS_PAGE = b"<p>\xe8</p>"
LOSSY_PAGE = (
    b"<meta charset=shift_jis>" + ("<p>町の図書館は毎週月曜日がお休みです。" * 9).encode("shift_jis") + b"\xff<p>"
)


def test_fix_writes_to_stdout_by_default(run_cli, write_file):
    path = write_file("a.html", MISLABELLED_PAGE.replace(b"\n", b"\r\n"))
    assert run_cli("fix", path) == (0, UTF_8_PAGE.decode().replace("\n", "\r\n"), "")
    assert run_cli("fix", "-", stdin=gzip.compress(MISLABELLED_PAGE)).out == UTF_8_PAGE.decode()
    assert path.read_bytes() == MISLABELLED_PAGE.replace(b"\n", b"\r\n")


def test_fix_rejects_several_files_for_stdout(run_cli, write_file):
    assert run_cli("fix", write_file("a.html", UTF_8_PAGE), write_file("b.html", UTF_8_PAGE))[:2] == (2, "")


def test_output_option_never_overwrites_different_content(run_cli, write_file, tmp_path):
    write_file("a.html", MISLABELLED_PAGE)
    write_file("other.html", b"precious")
    statuses = [
        run_cli("fix", "a.html", "-o", name).status for name in ("new.html", "new.html", "a.html", "other.html")
    ]
    assert statuses == [0, 0, 2, 2]
    assert read_tree(tmp_path) == {"a.html": MISLABELLED_PAGE, "other.html": b"precious", "new.html": UTF_8_PAGE}


def test_all_outputs_stay_inside_output_directory(run_cli, write_file, tmp_path):
    write_file("site/news/a.html", MISLABELLED_PAGE)
    write_file("site/b.html.gz", gzip.compress(MISLABELLED_PAGE))
    write_file("c.zip", build_zip({"../../c.html": MISLABELLED_PAGE, "/d.html": MISLABELLED_PAGE, "e.css": b"p {}"}))
    write_file("f.warc", build_warc_record("http://example.ru/", build_response(MISLABELLED_PAGE)))
    assert run_cli("fix", "site", "c.zip", "f.warc", "-o", "out").status == 0
    names = "news/a.html", "c.html", "d.html", "example.ru/index.html"
    copied_files = {"b.html.gz": (tmp_path / "site/b.html.gz").read_bytes(), "e.css": b"p {}"}
    assert read_tree(tmp_path / "out") == dict.fromkeys(names, UTF_8_PAGE) | copied_files


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_in_place_preserves_mode_and_symlink(run_cli, write_file, tmp_path):
    path = write_file("a.html", MISLABELLED_PAGE)
    path.chmod(0o750)
    Path("link.html").symlink_to(path)
    with path.open("rb") as reader:
        assert run_cli("fix", "--in-place", "link.html").status == 0
        assert reader.read() == MISLABELLED_PAGE
    assert read_tree(tmp_path) == {"a.html": UTF_8_PAGE, "link.html": UTF_8_PAGE}
    assert (path.stat().st_mode & 0o777, Path("link.html").is_symlink()) == (0o750, True)


def test_in_place_does_not_rewrite_correct_page(run_cli, write_file):
    path = write_file("a.html", UTF_8_PAGE)
    before = path.stat()
    assert run_cli("fix", "--in-place", path) == (0, "", "")
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_failed_write_preserves_original(run_cli, write_file, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    assert run_cli("fix", "--in-place", write_file("a.html", MISLABELLED_PAGE)).status == 2
    assert read_tree(tmp_path) == {"a.html": MISLABELLED_PAGE}


def test_in_place_continues_after_blocked_files(run_cli, write_file, tmp_path):
    for name, data in ("a.html", AMBIGUOUS_PAGE), ("b.html", LOSSY_PAGE), ("c.html", MISLABELLED_PAGE):
        write_file(name, data)
    status, _, err = run_cli("fix", "--in-place", ".")
    assert (status, err.count("--encoding")) == (1, 2)
    assert read_tree(tmp_path) == {"a.html": AMBIGUOUS_PAGE, "b.html": LOSSY_PAGE, "c.html": UTF_8_PAGE}


def test_encoding_option_unblocks_file_and_lossy_original_is_kept(run_cli, write_file, tmp_path):
    assert run_cli("fix", "--in-place", "--encoding", "latin2", write_file("a.html", AMBIGUOUS_PAGE)).status == 0
    assert run_cli("fix", "--in-place", "--encoding", "sjis", write_file("b.html", LOSSY_PAGE)).status == 0
    contents = read_tree(tmp_path)
    assert "<p>č</p>" in contents.pop("a.html").decode()
    assert "お休みです。\ufffd" in contents.pop("b.html").decode()
    assert contents == {"b.html.orig": LOSSY_PAGE}


@pytest.mark.parametrize(
    "capture", [gzip.compress(MISLABELLED_PAGE), build_response(), build_zip({"a.html": MISLABELLED_PAGE})], ids=len
)
def test_in_place_rejects_capture(run_cli, write_file, capture):
    path = write_file("a.html", capture)
    assert (run_cli("fix", "--in-place", "--encoding", "cp1251", path).status, path.read_bytes()) == (2, capture)


def test_diff_writes_only_with_target(run_cli, write_file):
    path = write_file("a.html", b"<meta charset=latin1>" + MISLABELLED_PAGE.partition(b'8">')[2])
    before = path.read_bytes()
    diff = run_cli("fix", "--diff", path).out
    assert [line[0] for line in diff.splitlines() if "latin1" in line or "utf-8" in line][-2:] == ["-", "+"]
    assert path.read_bytes() == before
    assert run_cli("fix", "--diff", "--in-place", path).out == diff
    assert "Библиотека" in path.read_text(encoding="utf-8")
