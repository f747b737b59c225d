"""For any file contents: only InputError is raised, no file is lost, and a second migration changes nothing."""

import contextlib
import random
from functools import partial

import pytest

import encodingmatrix as em
from encodingmatrix.migrating import Migration, deferral
from encodingmatrix.migrating.targets import MigrationTarget
from encodingmatrix.workspace import AnalysisOptions, Workspace, WorkspaceFile
from tests.migrating.helpers import RUSSIAN_TEXT, encode_cp1251

FILE_NAMES = (
    "a.html b.html sub/a.shtml a.js a.css a.php a.tpl a.txt a.csv a.xml a.xhtml a.json a.jsp .htaccess about".split()
)
FRAGMENTS = [
    *[encode_cp1251(RUSSIAN_TEXT)] * 6,
    b"<!DOCTYPE html>",
    *b"<html> <head> <body> <p> <svg> <!-- --> <script> </script> <?php ?> <% %> {% %} {{ }}".split(),
    *(
        b"\n",
        b"---\n",
        b"#!",
        b'"',
        b"'",
        b"?",
        b"&#1105;",
        b"&#99999999999;",
        b"\xef\xbb\xbf",
        b"\0",
        b"\x1b$B",
        b"\\",
    ),
    *(b"<meta charset=windows-1251>", b'<?xml version="1.0" encoding="cp1251"?>', b'@charset "cp1251";', b"<a href=?"),
    *(b"<script src=/a.js>", b"@import 'a.css';", b'<!--#include file="../b.html" -->', b"include 'a.tpl';"),
    *(b"<frame src=a.html>", b"\nAddDefaultCharset cp1251\n", b"\n<FilesMatch '(a'>\n", b'pageEncoding="cp1251"'),
]


class MemoryTarget(MigrationTarget):
    def __init__(self):
        self.files = {}

    def write_file(self, file, data, *, keep_original=False):
        self.files[file.path] = data

    def copy_file(self, file):
        self.files[file.path] = b"".join(file.iter_chunks())


def migrate_in_memory(files, include_code):
    site = Workspace.from_tree(
        WorkspaceFile(name, name, len(data), partial(iter, [data])) for name, data in files.items()
    )
    migration = Migration(site, target := MemoryTarget(), AnalysisOptions(), include_code=include_code)
    list(migration.build_plan())
    return list(migration.write_files()), target.files


def assert_migration_invariants(files, include_code=False):
    outcomes, output_files = migrate_in_memory(files, include_code)
    assert [outcome.reason for outcome in outcomes if "could not be checked" in outcome.reason] == []
    assert {name for name in files if output_files[name] != files[name]} == {
        outcome.path for outcome in outcomes if outcome.status == "converted"
    }
    for name, data in files.items():
        with contextlib.suppress(em.InputError):
            em.analyze(data, name=name).to_json()
    assert migrate_in_memory(output_files, include_code)[1] == output_files


def generate_random_site(rng):
    return {name: b"".join(rng.choices(FRAGMENTS, k=rng.randrange(8))) for name in rng.sample(FILE_NAMES, 5)}


@pytest.mark.parametrize("seed", range(60))
def test_random_site_satisfies_migration_invariants(seed):
    assert_migration_invariants(generate_random_site(random.Random(seed)), include_code=seed % 2 == 0)


@pytest.mark.parametrize("seed", range(30))
def test_deferring_dry_runs_changes_no_outcome(seed, monkeypatch):
    files, results = generate_random_site(random.Random(seed)), []
    for is_deferred in False, True:
        monkeypatch.setattr(deferral, "_is_likely_blocked", lambda *_, is_deferred=is_deferred: is_deferred)
        results.append(migrate_in_memory(files, include_code=seed % 2 == 0))
    assert results[0] == results[1]
