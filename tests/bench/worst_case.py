"""Measure the time and memory of analyze() and repair() on pathological input, with a new process per run.

python -m tests.bench.worst_case --bytes 67108864 runs at the document size limit.
"""

import argparse
import contextlib
import random
import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import encodingmatrix as em
from tests.bench.documents import get_largest_document
from tests.bench.timing import measure_cpu_seconds

DEFAULT_INPUT_BYTES = 5_000_000
BASELINE_SHAPE = "typical"
# Name -> (prefix, repeated unit, or None for random bytes). NUMBER differs in each repetition, to defeat caches.
SHAPES = {
    "only <": (b"", b"<"),
    "<a>": (b"", b"<a>"),
    "<a ": (b"", b"<a "),
    "<!--": (b"", b"<!--"),
    "unclosed quote": (b'<a b="', b"caf\xe9 >"),
    "unclosed comment": (b"<!--", b"caf\xe9 -"),
    "unclosed script": (b"<script><!--", b"<script>\x83\\"),
    "attributes": (b"<a", b" b\xe9=1"),
    "deep SVG": (b"<svg>", b"<g>"),
    "SVG names": (b"<svg>", b"<x\xdb></x\xdc>"),
    "SVG titles": (b"<svg>", b"<x\xdb></x\xdc><title></title>"),
    "SVG in HTML": (b"", b"<a><b><svg></x><title></svg>"),
    "CDATA": (b"<svg>", b"<![CDATA[\x83]]>"),
    "metas": (b"", b"<meta charset=no>"),
    "scripts": (b"<p>\xe9", b"<script></script>"),
    "backslashes": (b"<script>", b"\x83\\"),
    "handlers": (b"", b"<a onx=\x83\\>"),
    "all FF": (b"", b"\xff"),
    "random": (b"<!doctype html>" + b" " * 4096, None),
    "escapes": (b"", b"\x1b$B$$\x1b(B<p>"),
    "tags in kanji": (b"", b"\x1b$B<a\x1b(B<p>"),
    "escapes in values": (b"", b'<a b="\x1b$B$$\x1b(B">'),
    "one escape": (b"<p>\x1b(Ba", b"<a>"),
    "UTF-16 tags": ("\ufeff".encode("utf-16-le"), "<a>".encode("utf-16-le")),
    "doubled escapes": (b"<p>", b"\x1b(B"),
    "bad ISO-2022-JP": (b"<meta charset=iso-2022-jp>\x1b(I", b"~"),
    "one word": (b"<p>", b"\xf1\xeb\xee\xe2\xee"),
    "every other byte": (b"<meta charset=utf-8>", b"a\xe9"),
    "UTF-16": ("\ufeff".encode("utf-16-le"), "<p>héllo ".encode("utf-16-le")),
    "double UTF-8": (b"<meta charset=utf-8>", "cafÃ© ".encode()),
    "mojibake lines": (b"<meta charset=utf-8>", "<p>cafÃ© NUMBER".encode()),
    "partial mojibake": (b"<meta charset=utf-8>", "<p>cafÃ© NUMBER<p>déjà NUMBER".encode()),
    "one mojibake line": ("<meta charset=utf-8><p>cafÃ© crÃ¨me".encode(), "<p>déjà NUMBER".encode()),
    "mixed encodings": (b"<meta charset=utf-8>", "<p>déjà NUMBER".encode() + b"<p>caf\xe9 NUMBER"),
    "mixed with kanji": (b"", "<p>京都の天気 NUMBER".encode() + "<p>明日は晴れ NUMBER".encode("cp932")),
    "invalid bytes": (b"<meta charset=utf-8>", "<p>京都の天気 NUMBER".encode() + b"\x81"),
    "queries": (b"<meta charset=latin1>", b"<a href=?q=caf\xe9NUMBER>"),
    "embedded BOMs": (b"<meta charset=utf-8>", "<p>\ufeff".encode()),
    "visual Hebrew": (b"<meta charset=iso-8859-8>", "<p>םלוע םולש NUMBER".encode("iso8859_8")),
}


def build_input(shape, size):
    """Build `size` bytes of the input named `shape`: a key of SHAPES, or BASELINE_SHAPE for corpus pages."""
    if shape == BASELINE_SHAPE:
        document = get_largest_document("markup")
        return (document * (size // len(document) + 1))[:size]
    prefix, unit = SHAPES[shape]
    data, rng = bytearray(prefix), random.Random(1)
    while len(data) < size:
        if unit and b"NUMBER" in unit:
            data += unit.replace(b"NUMBER", b"%d" % len(data))
        else:
            data += unit * 4096 if unit else rng.randbytes(65536)
    del data[size:]
    if shape == "attributes":
        data[-1:] = b">"
    return bytes(data)


def compute_memory_limit(input_bytes):
    """Compute the documented limit on peak memory, in bytes, for an input of `input_bytes`."""
    return 32 * 2**20 + 10 * input_bytes


def get_peak_rss_bytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def measure_call(function_name, shape, size):
    """Compute the CPU seconds of one call of `em.<function_name>`, and the growth in peak memory since the warm-up."""
    function = getattr(em, function_name)

    def call_function(data):
        with contextlib.suppress(em.InputError):
            function(data)

    call_function(build_input(shape, 2000))
    initial_peak_bytes = get_peak_rss_bytes()
    seconds = measure_cpu_seconds(call_function, build_input(shape, size), rounds=1)
    return seconds, get_peak_rss_bytes() - initial_peak_bytes


def main(size=DEFAULT_INPUT_BYTES, function_names=("analyze", "repair"), shapes=tuple(SHAPES)):
    print(f"At {size:,} bytes: seconds, ratio to a 10x smaller input, ratio to typical pages, share of memory limit.")
    print("Required: at most 15, 15 (at the size limit) and 100%.")
    baseline_seconds = {}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for shape in BASELINE_SHAPE, *shapes:
            row = f"{shape:18}"
            for name in function_names:
                small_seconds, _ = pool.submit(measure_call, name, shape, size // 10).result()
                seconds, peak_bytes = pool.submit(measure_call, name, shape, size).result()
                slowdown = seconds / baseline_seconds.setdefault(name, seconds)
                memory_share = peak_bytes / compute_memory_limit(size)
                row += (
                    f"{name} {seconds:6.2f} s {seconds / small_seconds:5.1f} {slowdown:5.1f} {memory_share:4.0%}     "
                )
            print(row, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bytes", type=int, default=DEFAULT_INPUT_BYTES)
    parser.add_argument("--functions", nargs="+", default=["analyze", "repair"])
    parser.add_argument("--shapes", nargs="+", default=list(SHAPES), choices=SHAPES)
    options = parser.parse_args()
    main(options.bytes, options.functions, options.shapes)
