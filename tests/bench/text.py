"""Compare `text` with other decoders for errors on the corpus, and with chardet for speed.

Speed is measured on the pages under the directory ENCODINGMATRIX_PAGES if it is set, or else on the corpus in UTF-8.
"""

import os
import re
from collections import Counter
from itertools import product
from pathlib import Path

import bs4
import chardet
import charset_normalizer
import w3lib.encoding

from encodingmatrix.api import text
from encodingmatrix.decoding import decode_as
from tests.bench.timing import measure_cpu_seconds
from tests.shared import load_shared_cases

DECODERS = {
    "encodingmatrix": text,
    "w3lib": lambda data, header: w3lib.encoding.html_to_unicode(header, data)[1],
    "BeautifulSoup": lambda data, header: (
        bs4.UnicodeDammit(data, re.findall("charset=(.*)", header), is_html=True).unicode_markup or ""
    ),
    "charset-normalizer": lambda data, _: str(charset_normalizer.from_bytes(data).best() or ""),
}
WARM_UP_PAGES = ("<meta charset=latin1>It’s a café".encode("cp1252"), "<meta charset=latin1>It’s a café".encode())
# The labels that misconfigured servers typically send.
WRONG_LABELS = ("iso-8859-1", "utf-8")


def generate_responses():
    """Generate (category, data, Content-Type, expected text) for each corpus page, in its encoding and in UTF-8.

    Each version is served with the correct charset, with each wrong one, and with none.
    """
    for case in load_shared_cases("corpus/pages.jsonl"):
        expected_text = decode_as(case["data"], case["encoding"]).removeprefix("\ufeff")
        data_by_encoding = {"UTF-8": expected_text.encode(), case["encoding"]: case["data"]}
        for encoding, data in data_by_encoding.items():
            wrong_labels = [label for label in WRONG_LABELS if decode_as(data, label) != decode_as(data, encoding)]
            labels = [("correct", encoding), *(("wrong", label) for label in wrong_labels), ("missing", None)]
            for label_status, label in labels:
                category = f"{'UTF-8' if encoding == 'UTF-8' else 'other'}, {label_status}"
                yield category, data, f"text/html; charset={label}" if label else "text/html", expected_text


def measure_accuracy():
    case_counts, error_counts = Counter(), {name: Counter() for name in DECODERS}
    for category, data, content_type, expected_text in generate_responses():
        case_counts[category] += 1
        for name, decode in DECODERS.items():
            error_counts[name][category] += decode(data, content_type).removeprefix("\ufeff") != expected_text
    print(f"{'misdecoded pages':24}{'of':>6}" + "".join(f"{name:>20}" for name in error_counts))
    for category, case_count in sorted(case_counts.items()):
        print(f"{category:24}{case_count:6}" + "".join(f"{counts[category]:20}" for counts in error_counts.values()))
    print(f"{'all':24}{case_counts.total():6}" + "".join(f"{counts.total():20}" for counts in error_counts.values()))


def load_speed_pages():
    if pages_directory := os.environ.get("ENCODINGMATRIX_PAGES"):
        return [path.read_bytes() for path in sorted(Path(pages_directory).rglob("*.html"))]
    return [decode_as(case["data"], case["encoding"]).encode() for case in load_shared_cases("corpus/pages.jsonl")]


def measure_speed():
    first_page, *pages = load_speed_pages()
    functions, mean_ms = [("text", text), ("chardet.detect", chardet.detect)], Counter()
    for (_, function), page in product(functions, (first_page, *WARM_UP_PAGES)):
        function(page)
    for page in pages:
        # Alternate the order, so that neither function always runs with a cold CPU cache.
        functions.reverse()
        for name, function in functions:
            mean_ms[name] += 1000 * measure_cpu_seconds(function, page, rounds=1) / len(pages)
    mean_kb = sum(map(len, pages)) // len(pages) // 1000
    timings = ", ".join(f"{name} {milliseconds:.3f} ms" for name, milliseconds in mean_ms.items())
    speedup = mean_ms["chardet.detect"] / mean_ms["text"]
    print(f"{len(pages)} pages of {mean_kb} kB: {timings}; {speedup:.1f} times as fast")


def main():
    measure_speed()
    measure_accuracy()


if __name__ == "__main__":
    main()
