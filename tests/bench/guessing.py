"""Compare the error counts of guess() and other detectors, and measure its calibration."""

import base64
import codecs
import json
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import chardet
import chardetng_py

from encodingmatrix.decoding import Encoding, decode_as, normalize_label
from encodingmatrix.guessing import best_guess, guess
from tests.bench.guessing_cases import generate_development_cases
from tests.shared import load_shared_cases

CACHE_DIRECTORY = Path(__file__).resolve().parents[2] / ".cache" / "peers"
CED_VERSION = "2.0.0"
CED_SCRIPT = """
const documents = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(documents.map((text) => require("ced")(Buffer.from(text, "base64")))));
"""
# compact_enc_det's encoding names that are neither WHATWG labels nor Python codec names.
LABEL_BY_CED_NAME = {
    "ASCII-7-bit": "ascii", "GB": "gbk", "KSC": "euc-kr", "JIS": "iso-2022-jp", "KOI8R": "koi8-r", "KOI8U": "koi8-u",
    "SJS": "shift_jis",
    "BIG5-CP950": "big5", "BIG5_HKSCS": "big5", "CP1256": "cp1256", "TIS-620": "cp874", "Latin9": "iso-8859-15",
}  # fmt: skip
PROBABILITY_BINS = ((0.99, 1.01), (0.95, 0.99), (0.8, 0.95), (0.0, 0.8))


def run_ced(documents):
    """Return compact_enc_det's label for each of `documents`, or None if npm is missing or cannot compile it."""
    directory = CACHE_DIRECTORY / f"ced-{CED_VERSION}"
    node, npm = shutil.which("node"), shutil.which("npm")
    if not (node and npm):
        return None
    if not (directory / "node_modules/ced/build/Release/ced.node").exists():
        directory.mkdir(parents=True, exist_ok=True)
        nodedir = f"--nodedir={Path(node).resolve().parents[1]}"
        subprocess.run([npm, "install", "--silent", "--prefix", directory, nodedir, f"ced@{CED_VERSION}"], check=False)
    request = json.dumps([base64.b64encode(data).decode() for data in documents])
    process = subprocess.run([node, "-e", CED_SCRIPT], input=request, cwd=directory, capture_output=True, text=True)
    return None if process.returncode else [LABEL_BY_CED_NAME.get(name, name) for name in json.loads(process.stdout)]


def to_web_encoding(name):
    """Get the WHATWG encoding that a browser would use for the detector result `name`, or return None."""
    if encoding := normalize_label(name or ""):
        return encoding
    try:
        codec = codecs.lookup(name or "").name
    except LookupError:
        return None
    encoding_by_codec = {
        **{codecs.lookup(encoding.python_name).name: encoding for encoding in Encoding if encoding.python_name},
        "utf-8-sig": Encoding.UTF_8,
        "euc_jis_2004": Encoding.EUC_JP,
        "shift_jis_2004": Encoding.SHIFT_JIS,
    }
    return encoding_by_codec.get(codec) or normalize_label(codec)


def is_correct(case, detected_name):
    """Check whether `detected_name` decodes `case` to the same text as its true encoding."""
    encoding = to_web_encoding(detected_name)
    return bool(encoding) and decode_as(case["data"], encoding) == decode_as(case["data"], Encoding(case["encoding"]))


def print_errors(datasets):
    web_codecs = sorted({encoding.python_name for encoding in Encoding if encoding.python_name})
    detectors = {
        "encodingmatrix, guess": lambda documents: [guess(data)[0].encoding for data in documents],
        "encodingmatrix, best_guess": lambda documents: [best_guess(data).encoding for data in documents],
        f"chardetng-py {version('chardetng-py')}": lambda documents: [
            chardetng_py.detect(data, allow_utf8=True) for data in documents
        ],
        f"chardet {chardet.__version__}, web encodings": lambda documents: [
            chardet.detect(data, include_encodings=web_codecs)["encoding"] for data in documents
        ],
        f"ced {CED_VERSION}": run_ced,
    }
    print_row("errors", [f"{name} ({len(cases):,})" for name, cases in datasets.items()])
    for detector_name, detect in detectors.items():
        cells = []
        for cases in datasets.values():
            names = detect([case["data"] for case in cases])
            cells.append("not built" if names is None else len(cases) - sum(map(is_correct, cases, names)))
        print_row(detector_name, cells)


def print_calibration(datasets):
    print()
    print_row("correct / top guesses in bin", datasets)
    results = [[(guess(case["data"])[0], case["encoding"]) for case in cases] for cases in datasets.values()]
    for low, high in PROBABILITY_BINS:
        cells = []
        for pairs in results:
            outcomes = [expected in top.encodings for top, expected in pairs if low <= top.probability < high]
            cells.append(f"{sum(outcomes)} / {len(outcomes)}")
        print_row(f"{low:.2f} to {min(high, 1):.2f}", cells)


def print_row(label, cells):
    print(f"{label:<32}" + "".join(f"{cell:>26}" for cell in cells), flush=True)


def main():
    datasets = {
        "pages": load_shared_cases("corpus/pages.jsonl"),
        "titles": load_shared_cases("corpus/titles.jsonl"),
        # The costs were tuned with the default seed, so evaluate with a different one.
        "catalog pages": list(generate_development_cases(line_count=12, document_count=10, seed=2)),
        "catalog lines": list(generate_development_cases(line_count=1, document_count=30, seed=2)),
    }
    print_errors(datasets)
    print_calibration(datasets)


if __name__ == "__main__":
    main()
