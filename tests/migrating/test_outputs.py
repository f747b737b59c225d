"""A directory or zip output has everything that the input had, or the outcome says what is missing."""

import errno
import gzip
import io
import os
import stat
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import ExitStack
from urllib.parse import quote

import brotli
import pytest

import encodingmatrix as em
from encodingmatrix.migrating import new_files, repair_cache
from encodingmatrix.workspace.files import MAX_PATH_DEPTH
from tests.migrating.helpers import build_page, encode_cp1251, read_tree, write_tree
from tests.sources.captures import build_zip

PAGE = encode_cp1251(build_page())
CONVERTED_PAGE = build_page(label="utf-8").encode()

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip_with_link(path, link_target):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("home.html", PAGE)
        info = zipfile.ZipInfo("sub/index.html")
        info.external_attr = (stat.S_IFLNK | 0o777) << 16
        archive.writestr(info, link_target)
    return path


def test_zip_keeps_comments_directories_and_dates(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.comment = b"archive comment"
        archive.mkdir("private", 0o700)
        info = zipfile.ZipInfo("private/a.gif", (2107, 1, 2, 3, 4, 6))
        info.comment = b"entry comment"
        archive.writestr(info, b"GIF89a\1\0")
    list(em.migrate(tmp_path / "in.zip", tmp_path / "out.zip"))
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        copy, directory = archive.getinfo("private/a.gif"), archive.getinfo("private/")
        assert (archive.comment, copy.comment, copy.date_time) == (b"archive comment", info.comment, info.date_time)
        assert directory.external_attr >> 16 == stat.S_IFDIR | 0o700


@posix_only
@pytest.mark.parametrize(
    ("link_target", "expected_status"),
    [("../home.html", "skipped"), ("../../x", "failed"), ("/x", "failed"), ("a/../../x", "failed")],
)
def test_zip_symlink_is_extracted_only_if_it_stays_inside(tmp_path, link_target, expected_status):
    outcomes = list(em.migrate(write_zip_with_link(tmp_path / "in.zip", link_target), tmp_path / "out"))
    assert outcomes[1].status == expected_status
    assert (tmp_path / "out/sub/index.html").is_symlink() == (expected_status == "skipped")


@posix_only
def test_directory_modes_are_kept(tmp_path):
    site = write_tree(tmp_path / "site", {"private/a.html": PAGE, "public/a.html": PAGE})
    for directory in site, site / "private":
        directory.chmod(0o700)
    for output_name in "out", "out.zip":
        list(em.migrate(site, tmp_path / output_name))
    assert [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("out", "out/private")] == [0o700, 0o700]
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert stat.S_IMODE(archive.getinfo("private/").external_attr >> 16) == 0o700


def test_epub_mimetype_is_first_and_stored(tmp_path):
    book = write_tree(
        tmp_path / "book", {"META-INF/a.xml": b"<a/>", "a.html": PAGE, "mimetype": b"application/epub+zip"}
    )
    list(em.migrate(book, tmp_path / "out.epub"))
    assert (tmp_path / "out.epub").read_bytes()[30:58] == b"mimetypeapplication/epub+zip"


@pytest.mark.parametrize(("mtime", "expected_year"), [(7_258_118_400, 2107), (1, 1980)])
def test_zip_date_is_clamped(tmp_path, mtime, expected_year):
    os.utime(write_tree(tmp_path / "site", {"a.gif": b"GIF89a\1\0"}) / "a.gif", (mtime, mtime))
    list(em.migrate(tmp_path / "site", tmp_path / "out.zip"))
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert archive.getinfo("a.gif").date_time[0] == expected_year


@pytest.mark.parametrize("second_name", ["a.html", "a.html/b.html"])
def test_conflicting_zip_entry_fails(tmp_path, second_name):
    write_tree(tmp_path, {"1.zip": build_zip({"a.html": PAGE}), "2.zip": build_zip({second_name: b"<p>"})})
    outcomes = em.migrate([tmp_path / "1.zip", tmp_path / "2.zip"], tmp_path / "out.zip")
    assert [outcome.status for outcome in outcomes] == ["converted", "failed"]
    assert read_zip(tmp_path / "out.zip") == {"a.html": CONVERTED_PAGE}


def test_entry_that_fails_midway_is_omitted(tmp_path):
    image = b"GIF89a\1\0" + bytes(range(256)) * 2000
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.gif", image + b"end")
        archive.writestr("b.html", PAGE)
    (tmp_path / "in.zip").write_bytes(buffer.getvalue().replace(b"end", b"END"))
    outcomes = em.migrate(tmp_path / "in.zip", tmp_path / "out.zip")
    assert [outcome.status for outcome in outcomes] == ["failed", "converted"]
    assert read_zip(tmp_path / "out.zip") == {"b.html": CONVERTED_PAGE}


@pytest.mark.parametrize("failing_index", range(12))
def test_zip_is_not_published_after_any_failed_write(tmp_path, monkeypatch, failing_index):
    class FailingFile(io.FileIO):
        write_count = 0

        def write(self, data):
            self.write_count += 1
            if self.write_count == failing_index + 1:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    files = {"site/a.html": PAGE, "site/b.gif": b"GIF89a\1\0"}
    monkeypatch.setattr(new_files, "_open_unnamed_file", lambda *_: None)
    monkeypatch.setattr(new_files, "open_exclusive", lambda path, _: FailingFile(path, "x"))
    with pytest.raises(em.InputError, match="No space"):
        list(em.migrate(write_tree(tmp_path, files) / "site", tmp_path / "out.zip"))
    assert read_tree(tmp_path) == files


def test_output_is_discarded_if_every_file_fails(tmp_path):
    files = {"in.zip": build_zip({"a.html": PAGE})[:40]}
    assert {outcome.status for outcome in em.migrate(write_tree(tmp_path, files) / "in.zip", tmp_path / "out.zip")} == {
        "failed"
    }
    assert read_tree(tmp_path) == files


def test_interrupted_directory_output_removes_only_its_files(tmp_path):
    files = {"site/a.html": PAGE, "site/sub/b.html": PAGE, "out/other.txt": b"other"}
    outcomes = em.migrate(write_tree(tmp_path, files) / "site", tmp_path / "out")
    next(outcomes)
    outcomes.close()
    assert (read_tree(tmp_path), (tmp_path / "out/sub").exists()) == (files, False)


@pytest.mark.parametrize("max_bytes", [0, 1500])
def test_output_does_not_depend_on_repair_cache_size(tmp_path, monkeypatch, max_bytes):
    page = encode_cp1251(build_page('<script src="a.js"></script>', ""))
    files = {"a.html": page, "a.js": encode_cp1251("'ёж'"), "b.html": PAGE, "c.php": b"<?php ?>" + page, "d.html": PAGE}
    site = write_tree(tmp_path / "site", files)
    expected_outcomes = list(em.migrate(site, tmp_path / "expected"))
    monkeypatch.setattr(repair_cache, "_MAX_TOTAL_BYTES", max_bytes)
    assert list(em.migrate(site, tmp_path / "actual")) == expected_outcomes
    assert read_tree(tmp_path / "actual") == read_tree(tmp_path / "expected")


def test_deep_zip_path_fails_alone(tmp_path):
    write_tree(tmp_path, {"in.zip": build_zip({"d/" * 1500 + "a.html": PAGE, "b.html": PAGE})})
    outcomes = list(em.migrate(tmp_path / "in.zip", tmp_path / "out"))
    assert (outcomes[0].status, str(MAX_PATH_DEPTH) in outcomes[0].reason) == ("failed", True)
    assert read_tree(tmp_path / "out") == {"b.html": CONVERTED_PAGE}


@posix_only
def test_deep_directory_is_reported(tmp_path):
    directory = site = write_tree(tmp_path / "site", {"a.html": PAGE})
    with ExitStack() as stack:
        for _ in range(MAX_PATH_DEPTH + 5):
            (directory := directory / "d").mkdir()
            stack.callback(directory.rmdir)
        outcomes = list(em.migrate(site, tmp_path / "out.zip"))
    assert [outcome.status for outcome in outcomes] == ["converted", "failed"]


@pytest.mark.parametrize(
    ("stored_name", "has_unicode_field", "expected_bytes"),
    [
        ("расписание/паром..gif", False, "расписание/паром..gif".encode("cp866")),
        ("расписание\\паром.gif", False, "расписание/паром.gif".encode("cp866")),
        ("../расписание.gif", False, "расписание.gif".encode()),
        ("расписание.gif", True, "расписание.gif".encode()),
    ],
    ids=["legacy", "backslash", "parent", "unicode-field"],
)
def test_zip_name_keeps_its_bytes_if_safe(tmp_path, stored_name, has_unicode_field, expected_bytes):
    name_bytes = stored_name.encode("cp866")
    info = zipfile.ZipInfo("x" * len(name_bytes))
    if has_unicode_field:
        field = struct.pack("<BL", 1, zlib.crc32(name_bytes)) + stored_name.encode()
        info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(info, b"GIF89a\1\0")
    (tmp_path / "in.zip").write_bytes(buffer.getvalue().replace(info.filename.encode(), name_bytes))
    list(em.migrate(tmp_path / "in.zip", tmp_path / "out.zip"))
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        (copy,) = archive.infolist()
    assert copy.orig_filename.encode("utf-8" if copy.flag_bits & 0x800 else "cp437") == expected_bytes


def test_zip_extraction_updates_links_to_decoded_names(tmp_path):
    name = "Расписание парома.gif"
    template = build_page('<img src="{}">', "", "text")
    placeholder, link = "x" * len(name), quote(name, encoding="cp1251")
    data = build_zip({"a.html": template.format(link).encode(), placeholder: b"GIF89a\1\0"})
    (tmp_path / "in.zip").write_bytes(data.replace(placeholder.encode(), encode_cp1251(name)))
    expected_files = {"a.html": template.format(quote(name)).encode(), name: b"GIF89a\1\0"}
    list(em.migrate(tmp_path / "in.zip", tmp_path / "out"))
    list(em.migrate(tmp_path / "in.zip", tmp_path / "out.zip", rename_files=True))
    assert read_tree(tmp_path / "out") == read_zip(tmp_path / "out.zip") == expected_files


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".br", brotli)])
@pytest.mark.parametrize("arguments", [["."], ["a.html"], ["a.html", "a.html{}"]])
def test_compressed_copy_is_regenerated(tmp_path, suffix, module, arguments):
    write_tree(tmp_path, {"a.html": PAGE, f"a.html{suffix}": module.compress(PAGE)})
    outcomes = em.migrate([tmp_path / argument.format(suffix) for argument in arguments], in_place=True)
    assert [outcome.status for outcome in outcomes] == ["converted", "converted"]
    assert module.decompress(read_tree(tmp_path)[f"a.html{suffix}"]) == CONVERTED_PAGE


@pytest.mark.parametrize("copy", [gzip.compress(PAGE + b"older"), gzip.compress(PAGE)[:-9]], ids=["other", "corrupt"])
def test_compressed_file_with_other_content_is_kept_and_reported(tmp_path, copy):
    outcomes = list(em.migrate(write_tree(tmp_path, {"a.html": PAGE, "a.html.gz": copy}), in_place=True))
    assert ([task.code for task in outcomes[1].tasks], read_tree(tmp_path)["a.html.gz"]) == (
        ["compressed-copy-stale"],
        copy,
    )


def test_read_only_compressed_copy_blocks_its_page(tmp_path):
    files = {"a.html": PAGE, "a.html.gz": gzip.compress(PAGE)}
    (write_tree(tmp_path, files) / "a.html.gz").chmod(0o444)
    assert [outcome.status for outcome in em.migrate(tmp_path, in_place=True)] == ["left", "skipped"]
    assert read_tree(tmp_path) == files


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has unnamed temporary files.")
@pytest.mark.parametrize("output_name", ["out", "out.zip"])
def test_killed_run_leaves_no_temporary_file(tmp_path, output_name):
    program = (
        "import os, sys, encodingmatrix as em, encodingmatrix.migrating.targets as targets\n"
        "def iter_content(content):\n"
        "    yield content\n"
        "    os.kill(os.getpid(), 9)\n"
        "targets.iter_content = iter_content\n"
        "list(em.migrate(*sys.argv[1:]))\n"
    )
    files = {"site/a.html": PAGE}
    process = subprocess.run([sys.executable, "-c", program, "site", output_name], cwd=write_tree(tmp_path, files))
    assert (process.returncode, read_tree(tmp_path)) == (-9, files)


def test_output_is_written_on_file_system_without_hard_links(tmp_path, monkeypatch):
    def reject_link(*_, **__):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", reject_link)
    list(em.migrate(write_tree(tmp_path / "site", {"a.html": PAGE}), tmp_path / "out"))
    assert read_tree(tmp_path / "out") == {"a.html": CONVERTED_PAGE}
