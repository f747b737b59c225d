"""File names that are not UTF-8 are reported, and `rename_files` changes them together with their links."""

import os
from urllib.parse import quote

import pytest

import encodingmatrix as em
from encodingmatrix.migrating.in_place.undo import undo_last_run
from tests.migrating.helpers import HAS_BYTE_NAMES, RUSSIAN_TEXT, build_page, encode_cp1251, read_tree, write_tree

pytestmark = pytest.mark.skipif(not HAS_BYTE_NAMES, reason="needs file names that are not Unicode")

IMAGE = b"GIF89a\1\0"
NAME = "список книг.gif"
OLD_NAME = encode_cp1251(NAME).decode(errors="surrogateescape")
OLD_LINK = quote(NAME, encoding="cp1251")
LEGACY_PAGE = {"legacy.html": encode_cp1251(build_page())}


def migrate_site(site, files, **options):
    """Migrate `files` in place, assert that a copy agrees and that undo restores them, and return the result."""
    write_tree(site := site / "site", files)
    list(em.migrate(site, site.with_name("copy"), **options))
    outcomes = {outcome.path: outcome for outcome in em.migrate(site, in_place=True, **options)}
    after = read_tree(site)
    assert (read_tree(site.with_name("copy")), set(outcomes)) == (after, set(after))
    if after != files:
        undo_last_run(site)
    assert read_tree(site) == files
    return after, outcomes


def test_legacy_name_is_kept_and_reported_by_default(tmp_path):
    after, outcomes = migrate_site(tmp_path, {OLD_NAME: IMAGE})
    assert (after, [task.code for task in outcomes[OLD_NAME].tasks]) == ({OLD_NAME: IMAGE}, ["name-not-utf-8"])


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.html", build_page('<img src="{}">', "", "text")),
        ("a.html", build_page('<img srcset="./{0} 1x, /{0} 2x"><a href={0}#top>', "", "text")),
        ("css/a.css", "p {{ background: url(../{}) }}"),
        ("a.js", "image.src = '{}?v=2'"),
    ],
)
@pytest.mark.parametrize("old_link", [OLD_LINK, OLD_LINK.lower(), OLD_LINK.replace(".", "%2E")])
def test_rename_updates_links(tmp_path, name, template, old_link):
    files = {name: template.format(old_link).encode(), OLD_NAME: IMAGE}
    after, outcomes = migrate_site(tmp_path, files | LEGACY_PAGE, rename_files=True)
    assert (after[name], after[NAME]) == (template.format(quote(NAME)).encode(), IMAGE)
    assert (outcomes[name].status, outcomes[NAME].changes[0].code) == ("converted", "file-renamed")


def test_rename_handles_directories_and_ascii_trail_bytes(tmp_path):
    path, text = "資料/a表示ソフト.html", "町の図書館は毎週月曜日がお休みです。"
    link = f'<a href="{quote(path, encoding="shift_jis")}">'
    page = build_page(link, "shift_jis", text).encode("shift_jis")
    after, _ = migrate_site(tmp_path, {"a.html": page, os.fsdecode(path.encode("shift_jis")): page}, rename_files=True)
    expected_page = build_page(f'<a href="{quote(path)}">', "utf-8", text).encode()
    assert after == {"a.html": expected_page, path: expected_page}


@pytest.mark.parametrize(
    ("other_files", "expected_reason"),
    [
        ({NAME: b"GIF89a\2\0"}, "Another file"),
        ({"a.html": f'<a href="get.cgi?file={OLD_LINK}">'.encode()}, "query"),
        ({"a.html": f'<a href="//example.org/{OLD_LINK}">'.encode()}, "host name"),
        ({"a.html": f'<a href="../{OLD_LINK}">'.encode()}, "out of the directory"),
        ({"a.php": f'<?php echo "<a href={OLD_LINK}>";'.encode()}, "stays"),
        ({"a.php": encode_cp1251(f'<?php readfile("{NAME}"); // {RUSSIAN_TEXT}')}, "stays"),
    ],
    ids=["collision", "query", "host", "outside", "link-in-code", "bytes-in-code"],
)
def test_rename_is_blocked_by_reference_that_cannot_be_updated(tmp_path, other_files, expected_reason):
    files = other_files | {OLD_NAME: IMAGE}
    after, outcomes = migrate_site(tmp_path, files | LEGACY_PAGE, rename_files=True)
    assert {name: after[name] for name in files} == files
    assert expected_reason in outcomes[OLD_NAME].tasks[0].message


def test_ambiguous_name_needs_encoding(tmp_path):
    files = {os.fsdecode(b"\xe8.gif"): IMAGE}
    assert migrate_site(tmp_path / "1", files, rename_files=True)[0] == files
    assert migrate_site(tmp_path / "2", files, rename_files=True, encoding="latin2")[0] == {"č.gif": IMAGE}


@pytest.mark.parametrize(("rename_files", "has_collision"), [(False, False), (True, False), (True, True)])
def test_include_by_legacy_name_is_converted_only_with_rename(tmp_path, rename_files, has_collision):
    include = '<!--#include file="шапка.html" -->'
    texts = {"a.shtml": build_page(include), "шапка.html": f"<li>{RUSSIAN_TEXT}"}
    files = {os.fsdecode(encode_cp1251(name)): encode_cp1251(text) for name, text in texts.items()}
    files |= {"шапка.html": b"<li>other"} if has_collision else {}
    after, _ = migrate_site(tmp_path, files, rename_files=rename_files)
    converted = {"a.shtml": build_page(include, "utf-8").encode(), "шапка.html": texts["шапка.html"].encode()}
    assert after == (converted if rename_files and not has_collision else files)
