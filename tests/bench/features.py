"""Benchmark each library feature at 2 kB and at 10 MB."""

import gzip
import io
import zipfile
from collections import deque
from contextlib import suppress

import encodingmatrix as em
from encodingmatrix.links import Link, make_fragment, open_link
from encodingmatrix.web_api import inspector
from tests.bench.documents import get_largest_document
from tests.bench.timing import measure_cpu_seconds

SIZES_IN_BYTES = (2_000, 10_000_000)
SHIFT_JIS = em.Encoding.SHIFT_JIS


def build_zip(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("page.html", data)
    return buffer.getvalue()


def build_warc(data):
    response = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + data
    header = b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://example.jp/\r\nContent-Length: %d\r\n\r\n"
    return gzip.compress(header % len(response) + response + b"\r\n\r\n")


def exhaust_iterator(iterator):
    deque(iterator, maxlen=0)


def create_and_open_link(data):
    # If `data` is too large for a link, the rejection is what is timed.
    with suppress(em.InputError):
        open_link(make_fragment(Link(em.Document(data=data))))


def build_middle_window(data):
    offset = len(data) // 2
    inspector.build_byte_window(data, SHIFT_JIS, offset, offset + 512)


# Name -> (function to time, function that builds its input from a page).
FEATURES = {
    "sniff": (em.sniff, bytes),
    "guess": (em.guess, bytes),
    "matrix": (em.matrix, bytes),
    "analyze": (em.analyze, bytes),
    "repair": (em.repair, bytes),
    "decode_as, correct encoding": (lambda data: em.decode_as(data, SHIFT_JIS), bytes),
    "decode_as, wrong encoding": (lambda data: em.decode_as(data, "euc-jp"), bytes),
    "tokenize": (lambda data: exhaust_iterator(em.tokenize(data)), bytes),
    "tokenize, Shift_JIS": (lambda data: exhaust_iterator(em.tokenize(data, SHIFT_JIS)), bytes),
    "witness": (em.witness, bytes),
    "documents, gzip": (lambda data: exhaust_iterator(em.documents(data)), gzip.compress),
    "documents, zip": (lambda data: exhaust_iterator(em.documents(data)), build_zip),
    "documents, WARC": (lambda data: exhaust_iterator(em.documents(data)), build_warc),
    "link, create and open": (create_and_open_link, bytes),
    "inspector window": (build_middle_window, bytes),
    "inspector strip": (lambda data: inspector.compute_strip_bars(data, em.Encoding.EUC_JP), bytes),
}


def main():
    source_data = get_largest_document("Shift_JIS")
    small_page, large_page = (
        (source_data * (size // len(source_data) + 1))[:size].rpartition(b">")[0] + b">" for size in SIZES_IN_BYTES
    )
    print(f"{'undeclared Shift_JIS, in ms':28}{'2 kB':>8}{'10 MB':>10}")
    for name, (function, build_input) in FEATURES.items():
        small_seconds = measure_cpu_seconds(function, build_input(small_page), repeat=5)
        large_seconds = measure_cpu_seconds(function, build_input(large_page), rounds=2)
        print(f"{name:28}{small_seconds * 1000:8.2f}{large_seconds * 1000:10.1f}")
