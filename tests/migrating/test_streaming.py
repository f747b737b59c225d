"""`fix` streams plain text over the document limit. Most tests lower the limit, so that 2 MB is over it."""

import random
import subprocess
import sys
import zipfile

import pytest

import encodingmatrix as em
from encodingmatrix.cli import fix_large_file, main
from encodingmatrix.decoding import BOM
from encodingmatrix.decoding.codec import require_codec
from encodingmatrix.detection import DetectionResult
from encodingmatrix.migrating import streaming
from encodingmatrix.migrating.stream_transcoder import find_first_error, iter_transcoded_chunks
from tests.cli.helpers import COMMAND, build_environment
from tests.guessing.sentences import SENTENCES

RUSSIAN, JAPANESE, CHINESE, FRENCH = (SENTENCES[tag][1] for tag in ("ru", "ja", "zh-Hans", "fr"))
ASCII_LINES = "2024-05-01 12:00:00 GET /index.html 200\r\n" * 50_000
LATE_RUSSIAN = f"{ASCII_LINES}{RUSSIAN}\r\n"
# Runs the CLI, and prints its peak resident set size in KiB.
MEASURING_PROGRAM = """
import re, sys
from encodingmatrix.cli import main
status = main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
sys.exit(status)
"""


@pytest.fixture
def directory(monkeypatch, tmp_path):
    """Lower the size at which streaming starts, and return an empty input directory."""
    for module in streaming, fix_large_file:
        monkeypatch.setattr(module, "MAX_DOCUMENT_BYTES", 1 << 20)
    (tmp_path / "input").mkdir()
    return tmp_path / "input"


def migrate_file(directory, name, data, **options):
    """Migrate a directory that has one file in place, and return the outcome and the file's new bytes."""
    (directory / name).write_bytes(data)
    (outcome,) = em.migrate(directory, in_place=True, **options)
    return outcome, (directory / name).read_bytes()


@pytest.mark.parametrize("separator", ["\n", ""])
@pytest.mark.parametrize(
    ("text", "label", "python_name"),
    [
        (RUSSIAN, "koi8-r", "koi8-r"),
        (RUSSIAN, "utf-8", "utf-8"),
        ("Total due", "cp037", "cp037"),
        (JAPANESE, "shift_jis", "cp932"),
        (JAPANESE, "euc-jp", "euc-jp"),
        (f"{JAPANESE}OK", "iso-2022-jp", "iso2022_jp"),
        ("中文😀", "gb18030", "gb18030"),
        ("😀a", "utf-16be", "utf-16-be"),
        ("😀a", "utf-32le", "utf-32-le"),
    ],
    ids=lambda value: value[:12],
)
def test_transcoder_equals_whole_decoding_for_random_chunks(text, label, python_name, separator):
    data = ((text + separator) * (400_000 // len(text.encode(python_name)))).encode(python_name)
    offsets = [0, *sorted(random.Random(label).sample(range(len(data)), 20)), len(data)]
    chunks = [data[offsets[index] : offsets[index + 1]] for index in range(len(offsets) - 1)]
    detection = DetectionResult(require_codec(label, b""), "chosen")
    actual = b"".join(iter_transcoded_chunks(chunks, detection, has_bom=False, is_strict=True))
    assert (actual == detection.codec.decode(data).encode(), find_first_error(chunks, detection)) == (True, None)


@pytest.mark.parametrize(
    ("name", "text", "codec"),
    [
        ("app.txt", LATE_RUSSIAN, "cp1251"),
        ("export.csv", LATE_RUSSIAN, "koi8-r"),
        ("app.txt", ASCII_LINES + JAPANESE, "iso2022_jp"),
        ("export.csv", f"1,{JAPANESE}①\n" * 40_000, "cp932"),
        ("app.txt", f"{CHINESE}😀\n" * 40_000, "utf-16"),
    ],
    ids=["ascii-first", "csv", "7-bit", "multi-byte", "utf-16"],
)
def test_migration_streams_large_file_like_small_one(directory, name, text, codec):
    small_output = em.repair(text[-2000:].encode(codec), name=name).data
    outcome, output = migrate_file(directory, name, text.encode(codec))
    assert (outcome.status, output.removeprefix(BOM) == text.encode()) == ("converted", True)
    assert output.startswith(BOM) == small_output.startswith(BOM)
    assert "transcoded but not searched for mojibake" in outcome.tasks[-1].message


def test_migration_leaves_large_utf_8_file_with_mojibake_unchanged(directory):
    data = (ASCII_LINES + FRENCH.encode().decode("cp1252")).encode()
    outcome, output = migrate_file(directory, "export.csv", data)
    assert (outcome.status, output == data) == ("unchanged", True)


@pytest.mark.parametrize("utf_8_line_count", [1, 30_000])
def test_migration_keeps_utf_8_lines_of_large_legacy_file(directory, utf_8_line_count):
    line = f"{RUSSIAN}\n"
    data = line.encode("cp1251") * 30_001 + line.encode() * utf_8_line_count + line.encode("cp1251") * 3000
    outcome, output = migrate_file(directory, "app.txt", data)
    assert (outcome.status, set(output.decode().splitlines())) == ("converted", {RUSSIAN})


def test_migration_blocks_invalid_bytes_until_encoding_is_named(directory):
    valid_bytes = f"{JAPANESE}\n".encode("cp932") * 40_000
    data = valid_bytes + b"\x85\n" + valid_bytes
    outcome, output = migrate_file(directory, "app.txt", data)
    assert (outcome.status, f"offset {len(valid_bytes):,}" in outcome.reason, output == data) == ("left", True, True)
    outcome, output = migrate_file(directory, "app.txt", data, encoding="shift_jis")
    assert (outcome.status, output.decode().count("\ufffd")) == ("converted", 1)


def test_migration_blocks_large_file_that_a_program_reads(directory):
    (directory / "report.php").write_text("<?php readfile('export.csv');")
    (directory / "export.csv").write_bytes(LATE_RUSSIAN.encode("cp1251"))
    assert {outcome.path: outcome.status for outcome in em.migrate(directory)}["export.csv"] == "left"


def test_migration_blocks_large_file_with_appended_utf_16(directory):
    data = ASCII_LINES.encode() + f"{RUSSIAN}\r\n".encode("utf-16-le") * 500
    outcome, output = migrate_file(directory, "app.txt", data)
    assert (outcome.status, output == data) == ("left", True)


def test_migration_streams_into_zip(directory):
    (directory / "app.txt").write_bytes(LATE_RUSSIAN.encode("cp1251"))
    list(em.migrate(directory, directory.parent / "out.zip"))
    with zipfile.ZipFile(directory.parent / "out.zip") as archive:
        assert archive.read("app.txt").decode().endswith(f"200\r\n{RUSSIAN}\r\n")


def test_fix_streams_file_to_stdout(directory, capsysbinary):
    (directory / "app.out").write_bytes(LATE_RUSSIAN.encode("cp1251"))
    status = main(["fix", str(directory / "app.out")])
    out, err = capsysbinary.readouterr()
    assert (status, out == LATE_RUSSIAN.encode(), b"not searched for mojibake" in err) == (0, True, True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_fix_and_undo_stream_file_over_real_limit_in_bounded_memory(tmp_path):
    def run_measured(*arguments):
        command = [sys.executable, "-c", MEASURING_PROGRAM, *arguments]
        process = subprocess.run(command, cwd=tmp_path, env=build_environment(), capture_output=True, check=True)
        assert int(process.stdout.split()[-1]) < 64 * 1024

    original = ASCII_LINES.encode() * 35 + RUSSIAN.encode("cp1251")
    expected = original.decode("cp1251").encode()
    (path := tmp_path / "app.txt").write_bytes(original)
    run_measured("fix", "app.txt", "-o", "copy.out")
    run_measured("fix", "--in-place", "app.txt")
    assert (path.read_bytes() == expected, (tmp_path / "copy.out").read_bytes() == expected) == (True, True)
    run_measured("undo", ".")
    piped = subprocess.run(
        [*COMMAND, "fix", "-"], input=path.read_bytes(), env=build_environment(), capture_output=True
    )
    assert (path.read_bytes() == original, piped.stdout == expected) == (True, True)
