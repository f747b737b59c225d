"""A migration keeps a site working, and reports each file that it does not convert."""

import os
import zipfile
from concurrent.futures import ProcessPoolExecutor

import pytest

import encodingmatrix as em
from encodingmatrix.fixes import Change, pipeline
from encodingmatrix.fixes.results import Edit
from encodingmatrix.migrating import Summary
from tests.migrating.helpers import BOM, GREEK_TEXT, RUSSIAN_TEXT, build_page, encode_cp1251, read_tree, write_tree
from tests.sources.captures import build_response, build_warc_record, build_zip

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
SCRIPT_TAG = '<script src="js/a.js"></script>'
SCRIPT = 'alert("ёж")'
PHP_PAGE = f"<?php header('Content-Type: text/html; charset=windows-1251'); ?>{build_page()}"
LOSSY_PAGE = (
    build_page(label="shift_jis", text="町の図書館は毎週月曜日がお休みです。" * 5).encode("shift_jis") + b"\xff"
)


@pytest.fixture
def migrate(tmp_path):
    """Return a function that migrates `files` to a copy and in place, and asserts that both results agree."""

    def migrate_and_verify(files, **options):
        site = write_tree(tmp_path / "site", files)
        output_directory = tmp_path / "copy"
        copy_statuses = [(outcome.path, outcome.status) for outcome in em.migrate(site, output_directory, **options)]
        assert read_tree(site) == files
        outcomes = {outcome.path: outcome for outcome in em.migrate(site, in_place=True, **options)}
        assert [(path, outcome.status) for path, outcome in outcomes.items()] == copy_statuses
        after = read_tree(site)
        assert read_tree(output_directory) == after
        assert {path for path in files if after[path] != files[path]} == filter_paths_by_status(outcomes, "converted")
        assert not filter_paths_by_status(
            {outcome.path: outcome for outcome in em.migrate(site, **options)}, "converted"
        )
        return after, outcomes

    return migrate_and_verify


def filter_paths_by_status(outcomes, status):
    return {path for path, outcome in outcomes.items() if outcome.status == status}


def test_skipped_and_correct_files_are_copied_unchanged(migrate):
    skipped_names = ("a.html.orig", "a.bak", "a.html~", ".git/a.html", "CVS/a.html", "node_modules/a/b.html")
    files = dict.fromkeys(skipped_names, encode_cp1251(build_page())) | {
        "CNAME": b"a.example\n",
        ".env": b"A=1",
        "a!b.gif": b"GIF89a\1\0\0",
    }
    files |= {
        "old.zip": build_zip({"a.html": encode_cp1251(build_page())}),
        "empty.html": b"",
        "plain.html": build_page("", "", "a").encode(),
    }
    files |= {
        "twice.html": build_page("<meta charset=utf-8>", "utf-8").encode(),
        "bom.html": BOM + build_page("", "").encode(),
    }
    after, outcomes = migrate(files | {"a.html": encode_cp1251(build_page())})
    assert after == files | {"a.html": build_page(label="utf-8").encode()}
    assert not filter_paths_by_status(outcomes, "left")


def test_linked_files_inherit_encoding_of_their_pages(migrate):
    body = f"{SCRIPT_TAG}<link rel=stylesheet href=/A.CSS><iframe src=f.html></iframe>"
    files = {"x/a.html": build_page(body), "x/js/a.js": SCRIPT, "a.css": "@import 'b.css';", "b.css": "p{content:'я'}"}
    after, _ = migrate({name: encode_cp1251(text) for name, text in (files | {"x/f.html": "<li>ё"}).items()})
    assert after == {
        name: text.encode()
        for name, text in (
            files | {"x/a.html": build_page(body, "utf-8"), "x/f.html": '<meta charset="utf-8"><li>ё'}
        ).items()
    }


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("b.php", PHP_PAGE + SCRIPT_TAG),
        ("b.html", build_page(SCRIPT_TAG, "", "plain")),
        ("b.html", build_page(SCRIPT_TAG.replace("src", "charset=windows-1251 src"))),
    ],
    ids=["legacy", "undeclared", "charset-attribute"],
)
def test_script_with_legacy_loader_gets_bom(migrate, name, other):
    after, _ = migrate(
        {"a.html": encode_cp1251(build_page(SCRIPT_TAG)), name: encode_cp1251(other), "js/a.js": encode_cp1251(SCRIPT)}
    )
    assert after["js/a.js"] == BOM + SCRIPT.encode()


def test_page_pins_unconverted_script(tmp_path):
    site = write_tree(
        tmp_path,
        {
            "a.html": encode_cp1251(build_page(SCRIPT_TAG)),
            "js/a.js": encode_cp1251(SCRIPT),
            "b.html": encode_cp1251(build_page()),
        },
    )
    outcomes = list(em.migrate([site / "a.html", site / "b.html"], in_place=True))
    assert [outcome.status for outcome in outcomes] == ["converted", "converted"]
    assert b'<script charset="windows-1251" src="js/a.js">' in read_tree(site)["a.html"]
    assert read_tree(site)["js/a.js"] == encode_cp1251(SCRIPT)


def test_explicit_file_stays_compatible_with_external_dependents(tmp_path):
    body = f'{SCRIPT_TAG}<!--#include file="bit.html" -->'
    site = write_tree(
        tmp_path,
        {
            "a.shtml": encode_cp1251(build_page(body)),
            "js/a.js": encode_cp1251(SCRIPT),
            "bit.html": encode_cp1251(f"<li>{RUSSIAN_TEXT}"),
        },
    )
    statuses = [
        outcome.status for name in ("js/a.js", "bit.html") for outcome in em.migrate(site / name, in_place=True)
    ]
    assert (statuses, read_tree(site)["js/a.js"]) == (["converted", "left"], BOM + SCRIPT.encode())


def test_integrity_attribute_blocks_script(migrate):
    files = {
        "a.html": encode_cp1251(build_page(SCRIPT_TAG.replace("src", "integrity=sha256-a src"))),
        "js/a.js": encode_cp1251(SCRIPT),
    }
    assert filter_paths_by_status(migrate(files)[1], "left") == {"js/a.js"}


def test_serialized_byte_lengths_block_data_file(migrate):
    assert migrate({"a.txt": encode_cp1251(f's:{len(RUSSIAN_TEXT)}:"{RUSSIAN_TEXT}";')})[1]["a.txt"].status == "left"


def test_glob_of_all_files_skips_backups_and_updates_htaccess(tmp_path):
    files = {
        ".htaccess": encode_cp1251("# ёж\nAddDefaultCharset cp1251"),
        "a.html": encode_cp1251(build_page()),
        "a.html.orig": encode_cp1251(build_page()),
    }
    list(em.migrate(write_tree(tmp_path, files).iterdir(), in_place=True))
    changed = {
        ".htaccess": encode_cp1251("# ёж\nAddDefaultCharset utf-8"),
        "a.html": build_page(label="utf-8").encode(),
    }
    assert read_tree(tmp_path) == files | changed


def test_server_code_blocks_files_that_it_includes_or_reads(migrate):
    code = f"{PHP_PAGE}<?php include 'top.html'; echo file_get_contents(DATA . $name . '.txt');"
    files = {
        "a.php": code,
        "top.html": build_page(),
        "data/1.txt": RUSSIAN_TEXT,
        "skin/a.tpl": RUSSIAN_TEXT,
        "a.dat": RUSSIAN_TEXT,
    }
    _, outcomes = migrate({name: encode_cp1251(text) for name, text in (files | {"b.html": build_page()}).items()})
    assert (filter_paths_by_status(outcomes, "left"), filter_paths_by_status(outcomes, "converted")) == (
        set(files),
        {"b.html"},
    )


def test_code_option_converts_server_code_and_lists_risky_lines(migrate):
    lines = [PHP_PAGE.strip().replace("\n", ""), "<?php query('SET NAMES cp1251');", "$a = 1;", "$b = 's:2:\"ёж\"';"]
    after, outcomes = migrate({"a.php": encode_cp1251("\n".join(lines))}, code=True)
    assert after["a.php"].decode() == "\n".join(lines).replace("windows-1251", "utf-8")
    assert [task.before for task in outcomes["a.php"].tasks if task.code == "line-to-check"] == [lines[3], lines[1]]


def test_include_inherits_encoding_and_gets_no_meta_tag(migrate):
    body = '<!--#include virtual="/bit.html" -->'
    after, _ = migrate(
        {
            "a.shtml": build_page(body, "", "a").encode(),
            "b.shtml": encode_cp1251(build_page(body)),
            "bit.html": encode_cp1251("<p>ёж"),
        }
    )
    assert (after["bit.html"].decode(), after["a.shtml"].decode()) == ("<p>ёж", build_page(body, "utf-8", "a"))


def test_includes_are_blocked_if_none_can_declare_encoding(migrate):
    files = {"a.shtml": b'<!--#include file="top.html" -->', "top.html": encode_cp1251(build_page(label=""))}
    assert migrate(files)[0] == files


@pytest.mark.parametrize(
    "line",
    [
        "AddDefaultCharset {}",
        "addcharset {} .html .js",
        'AddType "text/html; charset={}" html',
        '<FilesMatch "\\.html?$">\r\n  ForceType "text/html;charset={}"\r\n</FilesMatch>',
    ],
)
def test_htaccess_charset_is_updated_with_its_pages(migrate, line):
    files = {
        ".htaccess": encode_cp1251(f"# ёж\n{line.format('cp1251')}\n"),
        "sub/a.html": encode_cp1251(build_page("", "", "ёж")),
    }
    after, outcomes = migrate(files)
    assert after == {
        ".htaccess": encode_cp1251(f"# ёж\n{line.format('utf-8')}\n"),
        "sub/a.html": build_page("", "utf-8", "ёж").encode(),
    }
    assert not outcomes["sub/a.html"].tasks


def test_retained_htaccess_charset_is_overridden_by_bom(migrate):
    files = {
        ".htaccess": b"AddDefaultCharset cp1251",
        "a.html": encode_cp1251(build_page()),
        "b.cgi": b"#!/bin/sh\ncat $1",
    }
    after, outcomes = migrate(files)
    assert after == files | {"a.html": BOM + build_page(label="utf-8").encode()}
    assert "b.cgi" in outcomes[".htaccess"].tasks[0].message


def test_linked_text_file_and_csv_get_bom(migrate):
    files = {name: encode_cp1251(RUSSIAN_TEXT) for name in ("linked.txt", "notes.txt", "a.csv")}
    after, _ = migrate(files | {"a.html": encode_cp1251(build_page("<a href=linked.txt>"))})
    assert [after[name].removesuffix(RUSSIAN_TEXT.encode()) for name in files] == [BOM, b"", BOM]


def test_encoding_option_does_not_override_conclusive_detection(migrate):
    conclusive_files = {
        "a.html": build_page("", "utf-8", GREEK_TEXT).encode(),
        "b.js": SCRIPT.encode(),
        "c.html": BOM + build_page("", "").encode(),
    }
    after, _ = migrate(
        conclusive_files | {"d.html": encode_cp1251(build_page()), "e.html": b"<p>\xe1"}, encoding="windows-1253"
    )
    assert after == conclusive_files | {
        "d.html": build_page(label="utf-8").encode(),
        "e.html": '<meta charset="utf-8"><p>α'.encode(),
    }


def test_suspected_option_applies_suspected_encoding(migrate):
    hungarian = "Ez a fájl nem törölhető"
    after, _ = migrate({"a.html": build_page("", "latin1", hungarian).encode("iso8859-2")}, suspected=True)
    assert hungarian in after["a.html"].decode()


def test_mojibake_in_url_is_preserved(migrate):
    mojibake = (
        build_page('<img src="Grüße.png">', "utf-8", "Schöne Grüße aus Köln, für später.").encode().decode("cp1252")
    )
    after, _ = migrate({"a.html": mojibake.encode(), "GrÃ¼ÃŸe.png": b"\x89PNG\r\n"})
    assert 'für später.</p><img src="GrÃ¼ÃŸe.png">' in after["a.html"].decode()


@pytest.mark.parametrize(
    "edit",
    [Edit(20, 20, b"<!--", "declaration-added", ""), Edit(0, 0, b"\xff", "declaration-added", ""), None],
    ids=["other-markup", "not-utf-8", "undeclared"],
)
def test_invalid_repair_is_not_written(tmp_path, monkeypatch, edit):
    site = write_tree(tmp_path, {"a.html": encode_cp1251(build_page())})
    monkeypatch.setattr(pipeline, "generate_meta_edits", lambda *_: [edit] if edit else [])
    assert [outcome.status for outcome in em.migrate(site, in_place=True)] == ["left"]
    assert read_tree(site) == {"a.html": encode_cp1251(build_page())}


def test_repair_with_unreported_change_is_not_written(tmp_path, monkeypatch):
    site, build_repair = write_tree(tmp_path, {"a.html": encode_cp1251(build_page("<p>one"))}), pipeline.build_repair

    def build_tampered_repair(*arguments, **options):
        repair = build_repair(*arguments, **options)
        return type(repair)(repair.data.replace(b"one", b"two"), (*repair.changes, Change("a", "")), 0, "", ())

    monkeypatch.setattr("encodingmatrix.migrating.conversion.build_repair", build_tampered_repair)
    assert [outcome.status for outcome in em.migrate(site, in_place=True)] == ["left"]


def test_interrupted_in_place_migration_changes_nothing(tmp_path):
    files = {"a.html": encode_cp1251(build_page(SCRIPT_TAG)), "js/a.js": encode_cp1251(SCRIPT)}
    outcomes = em.migrate(write_tree(tmp_path, files), in_place=True)
    next(outcomes)
    outcomes.close()
    assert read_tree(tmp_path) == files


@pytest.mark.parametrize("signal", [KeyboardInterrupt, SystemExit])
def test_signal_during_commit_completes_all_replacements(tmp_path, monkeypatch, signal):
    write_tree(tmp_path, {"a.html": encode_cp1251(build_page(SCRIPT_TAG)), "js/a.js": encode_cp1251(SCRIPT)})
    replace = os.replace

    def replace_then_raise(*paths):
        monkeypatch.setattr(os, "replace", replace)
        replace(*paths)
        raise signal

    monkeypatch.setattr(os, "replace", replace_then_raise)
    with pytest.raises(signal):
        list(em.migrate(tmp_path, in_place=True))
    assert read_tree(tmp_path) == {"a.html": build_page(SCRIPT_TAG, "utf-8").encode(), "js/a.js": SCRIPT.encode()}


@posix_only
def test_in_place_preserves_owner_and_skips_links_and_read_only_files(tmp_path):
    site = write_tree(
        tmp_path / "site", dict.fromkeys(("a.html", "hard.html", "locked.html"), encode_cp1251(build_page()))
    )
    outside = write_tree(tmp_path / "outside", {"b.html": encode_cp1251(build_page())})
    (site / "locked.html").chmod(0o444)
    (site / "a.html").chmod(0o640)
    os.link(site / "hard.html", outside / "hard.html")
    (site / "link.html").symlink_to(outside / "b.html")
    (site / "directory").symlink_to(outside)
    os.mkfifo(site / "pipe.html")
    if not os.geteuid():
        os.chown(site / "a.html", 1234, 5678)
    before = (site / "a.html").stat()
    outcomes = {outcome.path: outcome for outcome in em.migrate(site, in_place=True)}
    after = (site / "a.html").stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, before.st_mode)
    assert (filter_paths_by_status(outcomes, "converted"), filter_paths_by_status(outcomes, "left")) == (
        {"a.html"},
        {"hard.html", "locked.html"},
    )
    assert set(read_tree(outside).values()) == {encode_cp1251(build_page())}
    assert {outcome.status for outcome in em.migrate(site, tmp_path / "copy")} == {"unchanged", "converted", "skipped"}
    assert (tmp_path / "copy/directory").readlink() == outside


def test_zip_output_contains_every_entry(tmp_path):
    files = {
        "mimetype": b"a/b",
        "Hi!.html": encode_cp1251(build_page(SCRIPT_TAG)),
        "js/a.js": encode_cp1251(SCRIPT),
        "a.zip": build_zip({"a": b"a"}),
    }
    write_tree(tmp_path, {"in.zip": build_zip(files | {"empty/": b"", "../up.gif": b"GIF89a\1\0"})})
    list(em.migrate(tmp_path / "in.zip", tmp_path / "out.zip"))
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    converted = {"Hi!.html": build_page(SCRIPT_TAG, "utf-8").encode(), "js/a.js": SCRIPT.encode()}
    assert entries == files | converted | {"empty/": b"", "up.gif": b"GIF89a\1\0"}


def test_capture_url_can_be_both_page_and_directory(tmp_path):
    urls = "http://a.ru/blog", "http://a.ru/blog/post", "http://a.ru/b.html", "http://a.ru/b.html/c", "http://a.ru/blog"
    write_tree(
        tmp_path,
        {"a.warc": b"".join(build_warc_record(url, build_response(encode_cp1251(build_page()))) for url in urls)},
    )
    assert {outcome.status for outcome in em.migrate(tmp_path / "a.warc", tmp_path / "out")} == {"converted"}
    assert set(read_tree(tmp_path / "out")) > {"a.ru/blog.html", "a.ru/blog/post.html", "a.ru/b.html"}
    assert list(read_tree(tmp_path / "out").values()) == [build_page(label="utf-8").encode()] * 5


def test_output_directory_inside_source_is_not_migrated(tmp_path):
    write_tree(tmp_path, {"a.html": encode_cp1251(build_page())})
    for _ in range(2):
        assert [outcome.path for outcome in em.migrate(tmp_path, tmp_path / "out")] == ["a.html"]


def test_executor_gives_same_output_as_calling_thread(tmp_path):
    site = write_tree(
        tmp_path / "site",
        {f"{index}.html": encode_cp1251(build_page(SCRIPT_TAG)) for index in range(70)}
        | {"js/a.js": encode_cp1251(SCRIPT)},
    )
    with ProcessPoolExecutor(2) as executor:
        assert list(em.migrate(site, tmp_path / "a", executor=executor)) == list(em.migrate(site, tmp_path / "b"))
    assert read_tree(tmp_path / "a") == read_tree(tmp_path / "b")


def test_summary_lists_blocked_files_and_tasks(migrate):
    files = {
        "a.html": encode_cp1251(build_page("<script src=//a.example/a.js></script><form></form>")),
        "b.html": LOSSY_PAGE,
        "c.php": encode_cp1251(PHP_PAGE),
        "d.css": b"p{}",
    }
    summary = Summary()
    for outcome in migrate(files)[1].values():
        summary.add(outcome)
    assert summary.headline == "4 files: 1 converted, 1 already right, 2 left alone."
    assert [name[-6:] for names in summary.names_by_block_reason.values() for name in names] == [
        "b.html",
        f"{os.sep}c.php",
    ]
    assert ["header" in task for task in summary.tasks] == [True]
    assert "only for the converted files" in summary.tasks[0]


@pytest.mark.parametrize(
    "options",
    [{"encoding": "no-such"}, {"language": "Russian"}, {"url": "http://[x"}, {"target": "a", "in_place": True}],
)
def test_invalid_arguments_are_rejected_before_iteration(tmp_path, options):
    with pytest.raises(em.InputError):
        em.migrate(tmp_path, **options)
