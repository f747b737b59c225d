import json
import subprocess

import pytest

import encodingmatrix as em
from tests.cli.helpers import COMMAND, build_environment, run_in_terminal


def run_ungarble(*arguments, stdin=b"", **variables):
    return subprocess.run(
        [*COMMAND, "ungarble", *arguments], input=stdin, capture_output=True, env=build_environment(**variables)
    )


def test_argument_is_fixed_on_stdout_and_explained_on_stderr():
    process = run_ungarble("Herr", "MÃ¼ller")
    assert (process.returncode, process.stdout.decode()) == (0, "Herr Müller\n")
    assert process.stderr == b"UTF-8 was read as windows-1252.\n"


def test_filter_preserves_line_endings_and_writes_utf_8():
    process = run_ungarble(stdin="\ufeffcafÃ©\r\n\nthÃ©\tété\nÏðèâåò".encode(), PYTHONIOENCODING="ascii")
    assert process.stdout.decode() == "\ufeffcafé\r\n\nthé\tété\nПривет"
    assert b"line 4: windows-1251 was read as windows-1252." in process.stderr


@pytest.mark.parametrize(
    ("options", "is_filter", "is_applied"),
    [
        ((), True, False),
        (("--only-sure",), True, False),
        (("--suspected",), True, True),
        ((), False, True),
        (("--only-sure",), False, False),
    ],
)
def test_uncertain_fix_is_reported_and_applied_according_to_mode(options, is_filter, is_applied):
    results = ((text, em.ungarble(text)) for text in ("Ëåâ", "Þëÿ", "ßí", "Èÿ", "Îëÿ"))
    text, result = next((text, result) for text, result in results if result.steps and not result.sure)
    process = run_ungarble(*options, stdin=f"{text}\n".encode()) if is_filter else run_ungarble(*options, text)
    assert process.stdout.decode() == f"{result.text if is_applied else text}\n"
    assert b"close call" in process.stderr


def test_json_option_prints_one_object_per_line():
    rows = map(json.loads, run_ungarble("--json", stdin="cafÃ©\nok\n".encode()).stdout.splitlines())
    assert [(row["text"], len(row["steps"]), row["sure"]) for row in rows] == [("café", 1, True), ("ok", 0, True)]


def test_invalid_utf_8_input_is_rejected_with_hint():
    process = run_ungarble(stdin=b"ok\ncaf\xe9\n")
    assert process.returncode == 2
    assert b"Line 2 is not UTF-8. `encodingmatrix fix`" in process.stderr


def test_control_characters_are_escaped_on_terminal():
    assert "café \\x1b[2J" in run_in_terminal("ungarble", "cafÃ© \x1b[2J")


def test_filter_keeps_csv_quotes_and_json_keys():
    lines = '"cafÃ© crÃ¨me","â€œokâ€"\n{"Ã©": "cafÃ© crÃ¨me", "é": 2}\n'
    table_row, json_row = run_ungarble("--suspected", stdin=lines.encode()).stdout.decode().splitlines()
    assert (table_row[:17], table_row[-1]) == ('"café crème","“ok', '"')
    assert json.loads(json_row) == {"Ã©": "café crème", "é": 2}
