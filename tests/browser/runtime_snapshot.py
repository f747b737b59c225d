"""Snapshot the library's results. test_wheel_in_pyodide.py runs this in CPython and in Pyodide."""

import hashlib
import json
import sys
from pathlib import Path

import encodingmatrix as em

CJK_ENCODINGS = ("GBK", "gb18030", "Big5", "EUC-JP", "ISO-2022-JP", "Shift_JIS", "EUC-KR")


def compute_digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def parse_rounded_float(literal):
    """Parse `literal` to 9 decimals, since exp() and sum() differ in the last digit between the two runtimes."""
    return round(float(literal), 9)


def list_byte_sequences(encoding):
    """List the inputs that cover the whole table of `encoding`."""
    # Each pair is a separate input, since sequences that CPython's codec accepts and rejects take different paths.
    if encoding == "ISO-2022-JP":
        return [b"\x1b$B" + bytes([lead, trail]) for lead in range(0x21, 0x7F) for trail in range(0x21, 0x7F)]
    if encoding in CJK_ENCODINGS:
        return [bytes([lead, trail]) for lead in range(0x80, 0x100) for trail in range(0x100)]
    return [bytes(range(256))]


def build_snapshot(directory):
    """Build the report and repair of each .html file in `directory`, and a digest of each decoder's output."""
    snapshot = {}
    for path in sorted(directory.glob("*.html")):
        data = path.read_bytes()
        report_json = em.analyze(data, url="example.org").to_json()
        snapshot[f"report {path.name}"] = json.loads(report_json, parse_float=parse_rounded_float)
        snapshot[f"repair {path.name}"] = compute_digest(em.repair(data).data.decode())
    for encoding in em.Encoding:
        texts = (em.decode_as(sequence, encoding) for sequence in list_byte_sequences(encoding))
        snapshot[f"decode {encoding}"] = compute_digest("\n".join(texts))
    return snapshot


if sys.platform == "emscripten":
    Path("results.json").write_text(json.dumps(build_snapshot(Path())))
