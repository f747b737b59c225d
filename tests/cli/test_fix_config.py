"""`fix` selects and analyzes files with the same walker and configuration as `check`."""

import json
import os
import zipfile
from pathlib import Path

import pytest

import encodingmatrix as em
from tests.cli.helpers import MISLABELLED_PAGE, UTF_8_PAGE
from tests.migrating.helpers import BOM, RUSSIAN_TEXT, build_page, encode_cp1251, read_tree, write_tree
from tests.sources.captures import build_zip

PAGE_PATHS = ("a.html", "vendor/b.html", "vendor/deep/c.html", "_site/d.html", "sub/e.html", "sub/f.gen.html")
SITE_FILES = dict.fromkeys((*PAGE_PATHS, ".cache/g.html", "vendor/node_modules/h.html"), MISLABELLED_PAGE) | {
    ".gitignore": b"_site/\n",
    "encodingmatrix.toml": b'exclude = ["vendor/"]',
    "sub/encodingmatrix.toml": b'exclude = ["*.gen.html"]',
    # A configuration file in a directory that `check` does not enter must not be parsed.
    "vendor/encodingmatrix.toml": b"not TOML",
}
SCRIPT = 'alert("ёж")'
SCRIPT_TAG = "<script src=/a.js></script>"


@pytest.fixture
def fix_site(run_cli, tmp_path):
    """Return a function that runs `fix -o` on `files` and returns the CLI result and the output files."""

    def run_fix(files, *options):
        write_tree(tmp_path / "site", files)
        return run_cli("fix", "site", "-j1", "-o", "out", *options), read_tree(tmp_path / "out")

    return run_fix


@pytest.mark.parametrize(
    ("options", "expected_paths"),
    [
        ([], {"a.html", "sub/e.html"}),
        (["--no-respect-gitignore"], {"a.html", "sub/e.html", "_site/d.html"}),
        (["--exclude", "e.html"], {"a.html"}),
        (["--config", "site/encodingmatrix.toml"], {"a.html", "sub/e.html", "sub/f.gen.html"}),
        (["--isolated", "--no-respect-gitignore"], set(PAGE_PATHS)),
    ],
)
def test_fix_converts_the_files_that_check_reads_and_copies_the_others(run_cli, fix_site, options, expected_paths):
    cli_result, output_files = fix_site(SITE_FILES, *options)
    assert cli_result.status == 0
    assert output_files == SITE_FILES | dict.fromkeys(expected_paths, UTF_8_PAGE)
    results = map(json.loads, run_cli("check", "site", "-j1", "--jsonl", *options).out.splitlines())
    assert {Path(result["name"]).relative_to("site").as_posix() for result in results} == expected_paths


def test_in_place_skips_and_reports_excluded_files(run_cli, tmp_path):
    site = write_tree(tmp_path / "site", SITE_FILES)
    status, _, err = run_cli("fix", "--in-place", "-j1", site)
    assert (status, read_tree(site)) == (0, SITE_FILES | dict.fromkeys(("a.html", "sub/e.html"), UTF_8_PAGE))
    assert "Skipped by an exclude pattern: 4 files." in err
    assert "Skipped as ignored by git: 1 file." in err


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_output_keeps_empty_directories_and_symlinks_of_excluded_directory(run_cli, tmp_path):
    site = write_tree(tmp_path / "site", SITE_FILES)
    (site / "vendor/empty").mkdir()
    (site / "vendor/link").symlink_to("deep")
    assert [run_cli("fix", site, "-j1", "-o", output).status for output in ("out", "out.zip")] == [0, 0]
    assert (Path("out/vendor/empty").is_dir(), Path("out/vendor/link").readlink()) == (True, Path("deep"))
    with zipfile.ZipFile("out.zip") as archive:
        assert set(archive.namelist()) == {*SITE_FILES, "vendor/empty/", "vendor/link"}


def test_explicit_excluded_files_are_copied_unchanged(run_cli, tmp_path):
    files = {"a.html": MISLABELLED_PAGE, "old.html": MISLABELLED_PAGE, "old.zip": build_zip({"b.html": UTF_8_PAGE})}
    write_tree(tmp_path, files | {"encodingmatrix.toml": b'exclude = ["old.*"]'})
    assert run_cli("fix", *files, "-j1", "-o", "out").status == 0
    assert read_tree(tmp_path / "out") == files | {"a.html": UTF_8_PAGE}
    status, _, err = run_cli("fix", "old.html", "-o", "copy.html")
    assert (status, "exclude pattern" in err, Path("copy.html").read_bytes()) == (0, True, MISLABELLED_PAGE)
    assert run_cli("fix", "--in-place", "-j1", "old.html").status == 0
    assert Path("old.html").read_bytes() == MISLABELLED_PAGE


def test_script_loaded_by_excluded_legacy_page_gets_bom(fix_site):
    page = encode_cp1251(build_page(SCRIPT_TAG))
    _, output_files = fix_site({"a.html": page, "old.html": page, "a.js": encode_cp1251(SCRIPT)}, "--exclude", "old.*")
    assert (output_files["old.html"], output_files["a.js"]) == (page, BOM + SCRIPT.encode())


@pytest.mark.parametrize(
    ("excluded_name", "excluded_text", "other_name", "other_text"),
    [
        pytest.param(
            "a.html",
            build_page(text="ёж", label=""),
            "b.html",
            build_page("<iframe src=a.html></iframe>"),
            id="page-frames-excluded-page",
        ),
        pytest.param(
            "a.shtml",
            build_page('<!--#include file="b.html" -->', "", "ASCII"),
            "b.html",
            f"<li>{RUSSIAN_TEXT}",
            id="excluded-page-includes-file",
        ),
        pytest.param(
            "a.php",
            "<?php echo file_get_contents($name . '.txt');",
            "b.txt",
            RUSSIAN_TEXT,
            id="excluded-code-reads-file",
        ),
    ],
)
def test_excluded_file_blocks_file_that_must_match_its_encoding(
    fix_site, excluded_name, excluded_text, other_name, other_text
):
    files = {excluded_name: encode_cp1251(excluded_text), other_name: encode_cp1251(other_text)}
    cli_result, output_files = fix_site(files, "--code", "--exclude", excluded_name)
    assert (cli_result.status, excluded_name in cli_result.err, output_files) == (1, True, files)


def test_htaccess_charset_is_retained_for_excluded_legacy_page(fix_site):
    page = encode_cp1251(build_page())
    files = {".htaccess": b"AddDefaultCharset cp1251", "a.html": page, "old.html": page}
    assert fix_site(files, "--exclude", "old.*")[1] == files | {"a.html": BOM + build_page(label="utf-8").encode()}


def test_configured_content_type_applies_to_pages_but_not_scripts(run_cli, fix_site):
    files = {
        "encodingmatrix.toml": b'content-type = "text/html; charset=utf-8"',
        "a.html": build_page(label="").encode(),
        "a.js": f"document.write('<p>{RUSSIAN_TEXT}')".encode(),
    }
    assert fix_site(files)[1] == files
    assert run_cli("fix", "site/a.js").out.encode() == files["a.js"]


def test_code_setting_does_not_make_fix_convert_server_code(fix_site):
    files = {"encodingmatrix.toml": b"code = true", "a.php": encode_cp1251(f"<?php echo '{RUSSIAN_TEXT}';")}
    cli_result, output_files = fix_site(files)
    assert (cli_result.status, "--code" in cli_result.err, output_files) == (1, True, files)


def test_library_reads_neither_config_files_nor_gitignore(tmp_path):
    write_tree(tmp_path, SITE_FILES)
    assert {Path(result.name).relative_to(tmp_path).as_posix() for result in em.scan(tmp_path)} == set(PAGE_PATHS)
    assert {outcome.path for outcome in em.migrate(tmp_path) if outcome.status == "converted"} == set(PAGE_PATHS)
