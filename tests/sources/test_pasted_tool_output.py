"""Pasting the output of real programs."""

import base64
import json
import random
import subprocess
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from encodingmatrix.analysis import Analysis
from encodingmatrix.limits import InputError
from encodingmatrix.reporting.report import build_report
from encodingmatrix.sources import unwrap_single_document
from encodingmatrix.sources.paste import read_paste
from tests.programs import require_program
from tests.sources.captures import CONTENT_TYPE, PAGE, build_har, build_har_entry, build_response

PACKAGE_BY_PROGRAM = {"hexdump": "bsdextrautils", "od": "coreutils", "xxd": "xxd", "base64": "coreutils"}
DUMP_COMMANDS = [
    *(f"hexdump {options}" for options in ("", "-C", "-C -v", "-x", "-b", "-c")),
    *(f"od {options}" for options in ("", "-x", "-b", "-c", "-tx1", "-tx1c", "-Ax -tx1z", "-Ad -tx1", "-An -v -tx1")),
    *(f"xxd {options}" for options in ("", "-a", "-g1 -u", "-g4", "-c8", "-c32", "-p", "-i")),
    "base64",
]
# These have repeated lines, a last line whose text resembles hex, and spaces at line ends.
BODIES = [
    PAGE[:21] + b"a" * 150 + PAGE[21:] + b" 12 ab",
    PAGE + b" " * 40 + b"\\n*\t\xe9" + b"=" * 64,
    PAGE.ljust(96) + bytes(64) + b"\xe9 ",
    b"caf\xe9",
]


def run_dump_command(command, data):
    name, *options = command.split()
    executable = require_program(name, package=PACKAGE_BY_PROGRAM[name])
    return subprocess.check_output([executable, *options], input=data, env={"LC_ALL": "C"}).decode()


def parse_paste(text):
    return read_paste(text, "auto")[0]


@pytest.mark.parametrize("body", BODIES, ids=len)
@pytest.mark.parametrize("command", DUMP_COMMANDS)
def test_dump_parses_to_original_bytes(command, body):
    dump = run_dump_command(command, body)
    trimmed = "\r\n".join(f"    {line}".rstrip() for line in dump.splitlines())
    for text in dump, trimmed, f"```text\n{dump}```", f"me@box:~$ cat page | {command}\n{dump}me@box:~$ ":
        assert parse_paste(text).data == body, text


@pytest.mark.parametrize("command", ["hexdump -C", "od -tx1", "xxd"])
def test_dump_of_any_length_parses_to_original_bytes(command):
    rng = random.Random(0)
    for length in range(1, 50):
        body = bytes(rng.choices(b"ab 01|<>\xe9", k=length))
        assert parse_paste(run_dump_command(command, body)).data == body


WIRESHARK = """\
0000   3c 70 3e cf f0 e8 e2 e5 f2 2c 20 ec e8 f0 21 20   <p>......, ...! 
0010   31 32 20 61 62                                    12 ab
"""  # noqa: W291
FOLLOWED_STREAM = """\
    00000000  3c 70 3e cf f0 e8 e2 e5  f2 2c 20 ec e8 f0 21 20   <p>..... ., ...!
    00000010  31 32 20 61 62                                     12 ab
"""
POWERSHELL = """\
   Label: C:\\page.html

          Offset Bytes                                           Ascii
                 00 01 02 03 04 05 06 07 08 09 0A 0B 0C 0D 0E 0F
          ------ ----------------------------------------------- -----
0000000000000000 3C 70 3E CF F0 E8 E2 E5 F2 2C 20 EC E8 F0 21 20 <p>Ïðèâåò, ìèð!
0000000000000010 31 32 20 61 62                                  12 ab
"""
GREETING = "<p>Привет, мир! 12 ab".encode("cp1251")
HEX, BASE64 = GREETING.hex(), base64.b64encode(PAGE).decode()


@pytest.mark.parametrize(
    "text",
    [
        WIRESHARK,
        "".join(f"{line[:54]}\n" for line in WIRESHARK.splitlines()),
        FOLLOWED_STREAM,
        POWERSHELL,
        f"\\x{HEX}",
        f"'\\x{HEX}'::bytea",
        f"E'\\\\x{HEX}'",
        f"  body  \n--------\n \\x{HEX}\n(1 row)\n",
        f"X'{HEX.upper()}'",
        f"0x{HEX.upper()}",
        f"<Buffer {GREETING.hex(' ')}>",
        f"unsigned char page[] = {{\n  0x{GREETING.hex(',').replace(',', ', 0x')}\n}};\nunsigned int page_len = 21;",
    ],
)
def test_hex_from_other_programs_is_parsed(text):
    assert parse_paste(text).data == GREETING


def test_packet_headers_are_skipped():
    packet = bytes(12) + b"\x08\x00E" + bytes(39) + build_response()
    document = parse_paste(run_dump_command("hexdump -C", packet))
    assert (document.data, document.content_type) == (PAGE, CONTENT_TYPE)


@pytest.mark.parametrize(
    "wrapper",
    ["    {}", "\t{}  ", "> {}", ">> {}\r", '"{}"', "  '{}' +", 'b"{}"', "`{}`"],
    ids=lambda wrapper: repr(wrapper),
)
def test_indented_or_quoted_base64_is_parsed(wrapper):
    for width in 40, 1000:
        assert parse_paste("\n".join(map(wrapper.format, textwrap.wrap(BASE64, width)))).data == PAGE
    assert parse_paste(json.dumps(base64.encodebytes(PAGE).decode()).replace("/", "\\/")).data == PAGE


@pytest.mark.parametrize(
    ("command", "corrupt", "expected_message"),
    [
        ("xxd", lambda lines: lines[:2] + lines[3:], "may be missing"),
        ("hexdump -C", lambda lines: lines[: lines.index("*") + 1], "how many lines"),
        ("od -An -tx1", lambda lines: lines, "with -v"),
        ("hexdump -C", lambda lines: [lines[0], "*", "fffffff0"], "64 MiB"),
    ],
)
def test_inconsistent_dump_is_rejected_with_cause(command, corrupt, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_paste("\n".join(corrupt(run_dump_command(command, BODIES[0]).splitlines())))


@pytest.mark.parametrize(
    "text",
    [
        '<p>See <a href="/wiki/Caf%C3%A9">the cafe</a>.</p>',
        "<p>See https://example.org/Caf%C3%A9 or ?q=caf%E9</p>",
        '<p>Hi</p><script>alert("caf\\xe9")</script><style>q::before { content: "\\201C" }</style>',
        "Prices rose 20%25 times",
        '"McDonald"',
        "windows-1251",
        "Line1\nAnotherLine2",
        "* Trying new things\n* Connected to friends",
    ],
)
def test_ordinary_text_is_not_parsed_as_bytes(text):
    document = parse_paste(text)
    assert (document.data, document.already_decoded) == (text.encode(), True)
    assert {finding.severity for finding in build_report(Analysis(document)).findings} == {"note"}


TEXT = "<!doctype html><title>Мост</title>\n* Старый мост\n< через реку\n<p>закрыли на ремонт"


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        codec, _, label = self.path[1:].partition("/")
        if codec == "moved":
            self.wfile.write(build_response(b"", f"Location: /{label}", status="HTTP/1.1 302 Found"))
        else:
            self.wfile.write(build_response(TEXT.encode(codec), content_type=f"text/html; charset={label}"))

    do_HEAD = do_GET  # noqa: N815


@pytest.fixture(scope="module")
def run_curl():
    def request_path(options, path):
        command = [require_program("curl"), "-q", "--noproxy", "*", *options.split(), f"{base_url}/{path}"]
        return subprocess.check_output(command, stderr=subprocess.STDOUT)

    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        base_url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever).start()
        yield request_path
        server.shutdown()


@pytest.mark.parametrize("options", ["-siL", "-iL", "-svL", "-vL"])
def test_saved_or_pasted_curl_output_keeps_content_type(run_curl, options):
    saved = unwrap_single_document(run_curl(options, "moved/cp1251/windows-1251"))
    assert (saved.data, saved.content_type) == (TEXT.encode("cp1251"), CONTENT_TYPE)
    assert "v" not in options or saved.url.endswith("/cp1251/windows-1251")
    for line_end in "\r\n", "\n":
        text = run_curl(options, "moved/utf-8/koi8-r").decode().replace("\r\n", line_end)
        report = build_report(Analysis(parse_paste(text)))
        assert (report.verdict.encoding, report.verdict.source, report.actual) == ("KOI8-R", "header", "UTF-8")
        assert (report.findings[0].code, report.size) == ("wrong-encoding", len(TEXT.encode()))


@pytest.mark.parametrize("options", ["-si", "-sv"])
def test_lines_padded_by_terminal_are_parsed(run_curl, options):
    document = parse_paste(
        "\n".join(line.ljust(80) for line in run_curl(options, "utf-8/koi8-r").decode().splitlines())
    )
    assert (document.original_content_type, document.data.decode().split()) == (
        "text/html; charset=koi8-r",
        TEXT.split(),
    )


def test_shell_command_above_paste_supplies_url(run_curl):
    document = parse_paste(f"$ curl -i 'https://example.ru/'\n{run_curl('-si', 'utf-8/utf-8').decode()}$ ")
    assert (document.url, document.data) == ("https://example.ru/", TEXT.encode())


@pytest.mark.parametrize(
    "command",
    [
        "$ curl -i \\\n  -H 'Referer: https://example.com/' \\\n  https://example.ru/",
        "me@box:~$ curl -i \\\r\n> https://example.ru/",
        "C:\\> curl.exe -i ^\nMore? https://example.ru/",
        "PS C:\\> curl.exe -i `\n>> https://example.ru/",
        "curl 'https://example.ru/' \\\n  -i",
    ],
)
def test_curl_output_below_continued_command_keeps_header_and_url(run_curl, command):
    document = parse_paste(f"{command}\n{run_curl('-si', 'utf-8/koi8-r').decode()}")
    assert (document.url, document.original_content_type) == ("https://example.ru/", "text/html; charset=koi8-r")


@pytest.mark.parametrize(("label", "severity"), [("utf-8", "error"), ("windows-1251", "warning")])
def test_terminal_replacement_characters_are_error_only_under_utf_8(run_curl, label, severity):
    report = build_report(Analysis(parse_paste(run_curl("-si", f"cp1251/{label}").decode(errors="replace"))))
    assert (report.verdict.encoding.lower(), report.findings[0].severity) == (label, severity)
    assert "cannot be known" in report.findings[0].message


@pytest.mark.parametrize(
    ("options", "expected_message"), [("-sI", "only the headers"), ("-sv -o /dev/null", "only the headers")]
)
def test_headers_without_body_are_rejected_with_cause(run_curl, options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_paste(run_curl(options, "utf-8/utf-8").decode())


def test_pasted_har_is_parsed_as_capture():
    assert (
        parse_paste(build_har(build_har_entry("http://example.ru/", text="<p>Мост")).decode()).original_content_type
        == CONTENT_TYPE
    )
