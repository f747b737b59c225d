"""Time `detect` and `text` beside their peers. Each document is timed once, after a warm-up on other text.

python -m tests.bench.guessing_speed [DIRECTORY]    # DIRECTORY contains modern pages, as .html files at any depth
"""

import os
import random
import sys
from pathlib import Path

import cchardet
import chardet
import charset_normalizer
import turbohtml.detect
import w3lib.encoding

from encodingmatrix.api import detect, text
from encodingmatrix.decoding import Encoding, decode_as
from encodingmatrix.guessing import guess
from encodingmatrix.limits import MAX_DOCUMENT_BYTES
from tests.bench.guessing_cases import try_encode
from tests.bench.timing import compile_package, measure_batch_seconds
from tests.guessing.sentences import SENTENCES
from tests.shared import load_shared_cases

# Each returns a codec name.
DETECTORS = {
    "detect": lambda data: detect(data)["encoding"],
    "guess": lambda data: guess(data)[0].encoding.python_name,
    "chardet": lambda data: chardet.detect(data)["encoding"],
    "charset-normalizer": lambda data: charset_normalizer.detect(data)["encoding"],
    "turbohtml": lambda data: turbohtml.detect.detect(data).codec,
    "cchardet": lambda data: cchardet.detect(data)["encoding"],
}
LEGACY_DECODERS = {
    "text": text,
    "chardet, then decode": lambda data: data.decode(chardet.detect(data)["encoding"] or "utf-8", "replace"),
}
MODERN_DECODERS = {"text": text, "w3lib": lambda data: w3lib.encoding.html_to_unicode(None, data)}
# The functions alternate after this many documents, so system load affects all equally.
BATCH_SIZE = 50
LARGE_INPUT_BUILDERS = {
    "random high bytes": lambda size: random.Random(1).randbytes(size).translate(bytes(range(128, 256)) * 2),
    "all 0xFF": lambda size: b"\xff" * size,
    "single word": lambda size: "слон".encode("cp1251") * (size // 4),
    "UTF-8": lambda size: "слон".encode() * (size // 8),
}


def compare_speed(dataset_name, functions, documents):
    """Print the mean time of each of `functions`, and its ratio to that of the first."""
    total_seconds = dict.fromkeys(functions, 0.0)
    for start in range(0, len(documents), BATCH_SIZE):
        for name, function in functions.items():
            total_seconds[name] += measure_batch_seconds(function, documents[start : start + BATCH_SIZE])
    baseline_seconds = next(iter(total_seconds.values()))
    print(f"{dataset_name} ({len(documents):,} of {sum(map(len, documents)) // len(documents):,} bytes)")
    for name, seconds in total_seconds.items():
        print(f"    {name:22}{seconds / len(documents) * 1000:8.3f} ms{seconds / baseline_seconds:8.2f}", flush=True)


def count_errors(detector, cases):
    """Count the `cases` whose letters the codec from `detector` decodes wrongly."""

    def is_wrong(data, encoding):
        try:
            actual = data.decode(detector(data) or "ascii", "replace")
        except LookupError:
            return True
        return list(filter(str.isalpha, actual)) != list(filter(str.isalpha, decode_as(data, encoding)))

    return sum(is_wrong(case["data"], case["encoding"]) for case in cases)


def main(pages_directory=None):
    compile_package()
    warm_up_inputs = [try_encode(text, Encoding(name)) for names, text in SENTENCES.values() for name in names.split()]
    warm_up_inputs.append(b"<meta charset=latin1>caf\xc3\xa9 \xe9")
    # Otherwise the first function to decode a large page pays for growing the heap.
    warm_up_inputs += ["It’s 🎉".ljust(1 << 21).encode()] * 2
    for function in (DETECTORS | LEGACY_DECODERS | MODERN_DECODERS).values():
        measure_batch_seconds(function, warm_up_inputs)
    if pages_directory := pages_directory or os.environ.get("ENCODINGMATRIX_PAGES"):
        paths = sorted(path for path in Path(pages_directory).rglob("*.html") if path.name != "expected.html")
        modern_pages = [path.read_bytes() for path in paths]
        compare_speed("modern pages, decoded", MODERN_DECODERS, modern_pages)
        compare_speed("modern pages", DETECTORS, modern_pages)
    for name in ("titles", "pages"):
        cases = load_shared_cases(f"corpus/{name}.jsonl")
        compare_speed(f"legacy {name}", DETECTORS, [case["data"] for case in cases])
    compare_speed("legacy pages, decoded", LEGACY_DECODERS, [case["data"] for case in cases])
    for name in ("titles", "pages"):
        cases = load_shared_cases(f"corpus/{name}.jsonl")
        print(f"errors on {name}:", {key: count_errors(detector, cases) for key, detector in DETECTORS.items()})
    for name, build_input in LARGE_INPUT_BUILDERS.items():
        print(f"64 MiB, {name}: detect takes {measure_batch_seconds(detect, [build_input(MAX_DOCUMENT_BYTES)]):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
