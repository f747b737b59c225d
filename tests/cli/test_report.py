import json
import os
import random
import re
import subprocess

import pytest
from wcwidth import wcswidth

import encodingmatrix as em
from encodingmatrix.decoding import ASCII_COMPATIBLE
from encodingmatrix.links import open_link
from tests.cli.helpers import COMMAND, MISLABELLED_PAGE, SHIFT_JIS_PAGE, UTF_8_PAGE, build_environment, run_in_terminal
from tests.oracles import build_parser_differential_document
from tests.sources.captures import PNG, build_response, build_zip

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
CONTROL_CHARACTER_PAGE = (
    b'<meta charset="\x1b[2J\x07"><title>\x1b]0;x\x07\xc2\x9b\xe2\x80\xae\r\x08 caf\xc3\xa9</title>\xff'
)
LABELS = [encoding.lower() for encoding in ASCII_COMPATIBLE]
CONTROL_CHARACTER = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def parse_decoding_rows(out):
    return re.search(r"^readings:.*\n((?:  .*\n)+)", out, re.MULTILINE)[1].splitlines()


def test_report_starts_with_encoding_matrix(run_cli):
    status, out, _ = run_cli(stdin=SHIFT_JIS_PAGE)
    assert status == 0
    assert out.splitlines()[:3] == [
        "structure: identical in all 36 encodings",
        f"readings:  {len(parse_decoding_rows(out))} distinct readings of the text",
        "  shift_jis      京都 (and 3 more spans)",
    ]
    assert "  windows-1252   ‹ž“s (and 3 more spans)" in parse_decoding_rows(out)
    assert out.index("utf-16le") < out.index("verdict:   Shift_JIS") < out.index("warning undeclared")


@pytest.mark.parametrize("data", [SHIFT_JIS_PAGE, b"<p>plain", b"", b"<p>caf\xe9"])
def test_rows_list_each_ascii_compatible_encoding_once(run_cli, data):
    names = [
        name
        for row in parse_decoding_rows(run_cli(stdin=data).out)
        for name in re.findall(r"[\w-]+", row)
        if name in LABELS
    ]
    assert sorted(names) == sorted(LABELS)


def test_columns_are_aligned_for_wide_characters(run_cli):
    lines = parse_decoding_rows(run_cli(stdin=SHIFT_JIS_PAGE.decode("shift_jis").encode()).out)
    assert len({wcswidth(line.partition("(and")[0]) for line in lines}) == 1


@pytest.mark.parametrize("dashes", ["-", "--"])
def test_guess_and_corpus_options_accept_one_or_two_dashes(run_cli, dashes):
    out = run_cli(f"{dashes}guess", stdin=SHIFT_JIS_PAGE).out
    assert re.search(r"^guess: +shift_jis\n +shift_jis +\d+\.\d% +Japanese +0 undecodable$", out, re.MULTILINE)
    assert re.search(rf"utf-8 +0\.0% +{SHIFT_JIS_PAGE.decode(errors='replace').count(chr(0xFFFD))} undecodable", out)
    status, out, _ = run_cli(f"{dashes}corpus")
    assert (status, out.splitlines()[0]) == (0, "structure: identical in all 36 encodings")


@pytest.mark.parametrize(
    ("data", "status"),
    [
        pytest.param(MISLABELLED_PAGE, 0, id="mojibake-with-same-structure"),
        pytest.param(build_parser_differential_document(), 1, id="differs-among-the-36"),
        pytest.param(b"<meta charset=iso-2022-jp><\x1b(Bi id=marker>", 1, id="differs-in-declared-encoding"),
        pytest.param(b"<meta charset=utf-8><\x1b(Bi id=marker>", 0, id="differs-in-undeclared-incompatible-encoding"),
        pytest.param("<p>benign".encode("utf-16"), 0, id="benign-utf-16"),
    ],
)
@pytest.mark.parametrize("options", [(), ("--json",)])
def test_exit_status_reflects_structure_differences(run_cli, data, status, options):
    assert run_cli(*options, stdin=data).status == status


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["missing.html"], b"", "missing.html: No such file"),
        (["."], b"", "is a directory"),
        ([], PNG, "PNG image"),
        ([], build_zip({"a": UTF_8_PAGE, "b": UTF_8_PAGE}), "encodingmatrix check"),
        (["--policy", "x"], b"", "invalid choice"),
        (["--encoding", "nonesuch"], b"", "nonesuch"),
        (["--url", "http://[x"], b"", "not a URL"),
        (["--timeout", "nan"], b"", "seconds"),
        (["-corpus", "page.html"], b"", "not both"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_or_usage_exits_with_status_2(run_cli, arguments, stdin, cause):
    status, out, err = run_cli(*arguments, stdin=stdin)
    assert (status, out) == (2, "")
    assert cause in err


def test_json_output_equals_library_report(run_cli, write_file):
    context = {"content_type": "text/html", "url": "example.com", "locale": "ru", "policy": "tld"}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in context.items()]
    report = json.loads(run_cli(write_file("-odd name.HTM", SHIFT_JIS_PAGE), "--json", *options).out)
    assert report == json.loads(em.analyze(SHIFT_JIS_PAGE, **context).to_json())
    assert report["verdict"]["encoding"] == "windows-1251"


def test_link_reproduces_report_and_omits_directory_name(run_cli, write_file):
    path = write_file("private/page.txt", build_response())
    url = run_cli(path, "--link", "https://example.org/tool/", "--locale", "ja").out.strip()
    assert url.startswith("https://example.org/tool/#v1.")
    assert open_link(url).build_report() == em.analyze(build_response(), locale="ja")
    assert open_link(url).document.name == "page.txt"


def test_oversized_page_gets_excerpt_link(run_cli):
    data = UTF_8_PAGE + random.Random(0).randbytes(800_000).hex().encode()
    _, out, err = run_cli("--link", "https://example.org/", stdin=data)
    assert open_link(out).excerpt_of == len(data)
    assert "excerpt" in err


@posix_only
@pytest.mark.parametrize("arguments", [["-guess"], ["--json"], ["check", "--notes"], ["fix"], ["fix", "--diff"]])
def test_control_characters_are_escaped_on_terminal(write_file, arguments):
    output = run_in_terminal(*arguments, write_file("\x1b[2Ja.html", CONTROL_CHARACTER_PAGE), TERM="dumb")
    assert "caf" in output or "a.html" in output
    assert not CONTROL_CHARACTER.search(output.replace("\r\n", "\n"))


@posix_only
def test_colour_is_used_only_on_terminal(run_cli, write_file):
    path = write_file("page.html", MISLABELLED_PAGE)
    assert "\x1b[1;31merror" in run_in_terminal(path)
    assert "\x1b" not in run_in_terminal(path, NO_COLOR="1") + run_cli(path).out


@posix_only
def test_terminal_stdin_without_source_is_rejected():
    assert "Give a file or a URL" in run_in_terminal()


@pytest.mark.parametrize("console", ["ascii", "cp437", "cp932"])
def test_output_is_escaped_for_non_utf_8_console(console):
    process = subprocess.run(
        COMMAND, input=SHIFT_JIS_PAGE, capture_output=True, env=build_environment(PYTHONIOENCODING=console)
    )
    assert (process.returncode, process.stderr) == (0, b"")
    assert "京都".encode(console, "backslashreplace") in process.stdout


@pytest.mark.parametrize("arguments", [[], ["--json"], ["check", "-"], ["fix", "-"]])
def test_closed_pipe_exits_with_status_141(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.run([*COMMAND, *arguments], input=SHIFT_JIS_PAGE, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.returncode, process.stderr) == (141, b"")
