"""The options that finish a migration, and the cases of tests/data/sites.jsonl about arguments and outputs."""

import base64
import json
import re
import shlex
import stat
import zipfile
from urllib.parse import unquote_to_bytes

import pytest

from encodingmatrix.cli.arguments import expand_wildcards
from tests.cli.helpers import MISLABELLED_PAGE, UTF_8_PAGE, WINDOWS_1251_PAGE
from tests.migrating.helpers import BOM, HAS_BYTE_NAMES, RUSSIAN_TEXT, build_page, encode_cp1251, read_tree, write_tree
from tests.shared import load_cases

CASES = {case["id"]: case for case in load_cases("sites")}


@pytest.fixture
def run_case(run_cli, tmp_path):
    """Return a function that writes the files of a case and runs its command, or else `arguments`."""

    def run_command(case_id, *arguments):
        case = CASES[case_id]
        write_tree(tmp_path, {name: base64.b64decode(data) for name, data in case["files"].items()})
        return run_cli(*(arguments or shlex.split(case["command"])))

    return run_command


def read_entry_names(path):
    with zipfile.ZipFile(path) as archive:
        return [
            info.orig_filename.encode("utf-8" if info.flag_bits & 0x800 else "cp437") for info in archive.infolist()
        ]


def test_arguments_form_one_plan(run_case, tmp_path):
    assert run_case("shell-glob", "fix", "site/index.html", "site/js", "-o", "out").status == 0
    assert run_case("shell-glob").status == 0
    files = read_tree(tmp_path / "site")
    assert files == read_tree(tmp_path / "out")
    assert RUSSIAN_TEXT[:20] in files["index.html"].decode()
    assert not files["js/app.js"].decode().isascii()


def test_zip_inside_input_omits_itself(run_case, tmp_path):
    assert run_case("output-inside-input").status == 0
    assert read_entry_names(tmp_path / "site/out/site.zip") == [b"index.html", b"js/app.js", b"out/.keep"]


def test_two_directories_keep_their_names(run_case, tmp_path):
    assert run_case("two-inputs-one-name").status == 0
    assert read_entry_names(tmp_path / "out.zip") == [b"a/index.html", b"b/index.html"]


@pytest.mark.parametrize(
    "case_id", ["web-app-legacy-names-zip", *(["zip-legacy-file-names"] if HAS_BYTE_NAMES else [])]
)
def test_links_reach_legacy_names_in_zip(run_case, tmp_path, case_id):
    assert "--rename-files" in run_case(case_id).err
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        links = set(map(unquote_to_bytes, re.findall(rb'="([^"]*%[^"]*)"', archive.read("index.html"))))
    assert links
    assert links <= set(read_entry_names(tmp_path / "out.zip"))


def test_zip_symlink_stays_symlink(run_case, tmp_path):
    assert run_case("web-app-symlink-zip").status == 0
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        assert stat.S_ISLNK(archive.getinfo("index.html").external_attr >> 16)
        assert archive.read("index.html") == b"home.html"


def test_legacy_htaccess_is_named(run_case):
    status, _, err = run_case("htaccess-legacy-already-right")
    assert (status, ".htaccess: Left as it is." in err) == (1, True)


def test_named_encoding_does_not_apply_to_loaded_script(run_case, tmp_path):
    assert run_case("encoding-applied-to-loaded-utf8-script").status == 0
    assert "お知らせ" in read_tree(tmp_path)["files/index.html"].decode()


def test_glob_skips_installed_packages(run_cli, tmp_path):
    write_tree(tmp_path, {"a.html": WINDOWS_1251_PAGE, "node_modules/b.html": WINDOWS_1251_PAGE})
    assert run_cli("fix", "--in-place", "a.html", "node_modules").status == 0
    assert read_tree(tmp_path) == {"a.html": UTF_8_PAGE, "node_modules/b.html": WINDOWS_1251_PAGE}


def test_summary_names_every_skipped_legacy_file(run_cli, tmp_path):
    legacy_names = [*(f"{index}.bak" for index in range(25)), ".hidden/a.html", "old.html"]
    write_tree(
        tmp_path, dict.fromkeys(legacy_names, WINDOWS_1251_PAGE) | {"new.bak": UTF_8_PAGE, "a.png": b"\x89PNG\r\n"}
    )
    listing = run_cli("fix", "--in-place", "--exclude", "old.html", ".").err.partition("not UTF-8:")[2]
    assert {line[2:].replace("\\", "/") for line in listing.split()} == set(legacy_names)


@pytest.mark.parametrize("arguments", [(), ("--in-place",), ("-o", "out")])
def test_jsonl_has_every_outcome_and_task(run_cli, tmp_path, arguments):
    page = encode_cp1251(build_page('\n<script src="https://example.org/a.js"></script>'))
    files = {f"{index}.html": page for index in range(25)} | {"a.php": encode_cp1251(f"<?php // {RUSSIAN_TEXT}")}
    write_tree(tmp_path / "site", files)
    status, out, _ = run_cli("fix", "--format", "jsonl", "site", *arguments)
    records = {record["path"]: record for record in map(json.loads, out.splitlines())}
    assert (status, set(records)) == (1, set(files))
    assert (records["a.php"]["status"], records["a.php"]["override_option"]) == ("left", "code")
    assert RUSSIAN_TEXT in records["24.html"]["sample"][0]["text"]
    assert 2 in [change["line"] for change in records["24.html"]["changes"]]
    assert (read_tree(tmp_path / "site") == files) == ("--in-place" not in arguments)


def test_jsonl_for_one_file_prints_outcome_only(run_cli, write_file):
    write_file("a.html", MISLABELLED_PAGE)
    for arguments in (), ("-o", "b.html"):
        assert json.loads(run_cli("fix", "--format", "jsonl", "a.html", *arguments).out)["encoding"] == "windows-1251"


@pytest.mark.parametrize("path", [".", "a.html"])
@pytest.mark.parametrize("data", [WINDOWS_1251_PAGE, WINDOWS_1251_PAGE.decode("cp1251").encode("utf-16")], ids=len)
def test_diff_shows_line_numbers_and_decoded_text(run_cli, write_file, path, data):
    write_file("a.html", data)
    out = run_cli("fix", "--diff", path).out
    assert "@@ line 2, byte" in out
    assert "line 3: <title>Библиотека</title>" in out


@pytest.mark.parametrize("paths", [["tree"], ["tree/src", "tree/notes.xyz2"]])
def test_include_converts_matching_files_of_unknown_type(run_cli, tmp_path, paths):
    source = f"// {RUSSIAN_TEXT}\n"
    write_tree(
        tmp_path / "tree", dict.fromkeys(["src/a.cpp", "src/b.xyz1"], encode_cp1251(source)) | {"notes.xyz2": b"a"}
    )
    status, _, err = run_cli("fix", "--in-place", "--include", "*.cpp,*.h", *paths)
    files = read_tree(tmp_path / "tree")
    assert (files["src/a.cpp"].removeprefix(BOM), files["src/b.xyz1"]) == (source.encode(), encode_cp1251(source))
    assert (status, "--include" in err) == (1, True)


def test_per_file_encodings_override_encoding_option_once(run_cli, tmp_path):
    config = b'[tool.encodingmatrix.per-file-encodings]\n"lib/**" = "latin2"\n"fr.*" = "latin1"\n'
    write_tree(tmp_path, dict.fromkeys(["a.txt", "lib/a.txt", "lib/fr.txt"], b"\xe8") | {"pyproject.toml": config})
    assert run_cli("fix", "lib/a.txt").out == "č"
    assert run_cli("fix", "lib/a.txt", "--encoding", "cp1251").out == "и"
    for _ in range(2):
        assert run_cli("fix", "--in-place", "--encoding", "cp1251", ".").status == 0
    assert [read_tree(tmp_path)[name].decode() for name in ("a.txt", "lib/a.txt", "lib/fr.txt")] == ["и", "č", "è"]
    assert run_cli("fix", "lib/a.txt").out == "č"


def test_check_uses_per_file_encodings(run_cli, tmp_path):
    write_tree(
        tmp_path,
        {"a.html": b"<!doctype html><p>\xe8", "encodingmatrix.toml": b'per-file-encodings."a.html" = "koi8-u"'},
    )
    for path in ".", "a.html":
        assert "KOI8-U" in run_cli("check", "--format", "jsonl", path).out


@pytest.mark.parametrize("setting", ['per-file-encodings."*" = "no-such"', "per-file-encodings = 1", "include = 'a'"])
def test_invalid_setting_is_rejected(run_cli, write_file, setting):
    write_file("encodingmatrix.toml", setting.encode())
    status, _, err = run_cli("fix", "--diff", ".")
    assert (status, "encodingmatrix.toml" in err) == (2, True)


def test_expand_wildcards_treats_brackets_and_urls_as_literal(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, dict.fromkeys(["[a]1.html", "a2.html", "b.txt"], b"")))
    assert expand_wildcards(["[a]*", "?.txt", "*.css", "http://a/?*"]) == ["[a]1.html", "b.txt", "*.css", "http://a/?*"]
