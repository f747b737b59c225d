import json
import re

from encodingmatrix.limits import MAX_DOCUMENT_BYTES
from tests.cli.helpers import RUSSIAN_HTML


def test_detect_prints_each_file_and_continues_after_error(run_cli, write_file):
    write_file("a.txt", RUSSIAN_HTML.encode("koi8-r"))
    write_file("logo\x1b.png", b"\x89PNG\r\n\x1a\n")
    status, out, err = run_cli("detect", "a.txt", "missing.txt", "logo\x1b.png", "-", stdin=b"plain")
    first_line, *other_lines = out.splitlines()
    assert re.fullmatch(r"a\.txt: koi8-r \(confidence (0\.9\d|1\.00), language ru\)", first_line)
    assert other_lines == ["logo\\x1b.png: binary", "-: ascii (confidence 1.00)"]
    assert (status, "missing.txt" in err) == (2, True)


def test_detect_reads_file_over_document_limit_to_its_end(run_cli, write_file):
    write_file("big.log", b"GET /\n" * (MAX_DOCUMENT_BYTES // 6 + 1) + RUSSIAN_HTML.encode("koi8-r"))
    status, out, _ = run_cli("detect", "--json", "big.log")
    row = json.loads(out)
    assert (status, row["name"], row["encoding"], row["language"]) == (0, "big.log", "koi8-r", "ru")
