"""Benchmark capture and paste parsing: typical crawls against warcio, and pathological input at two sizes."""

import gzip
import io
import random
import tracemalloc
from contextlib import suppress
from functools import partial
from itertools import cycle, islice

import brotli
from warcio.archiveiterator import ArchiveIterator

from encodingmatrix.limits import InputError
from encodingmatrix.sources import documents
from encodingmatrix.sources.paste import read_paste
from encodingmatrix.sources.served_bytes import reconstruct_served_document
from encodingmatrix.sources.zstandard import zstd
from encodingmatrix.workspace import AnalysisOptions
from encodingmatrix.workspace.captures import CaptureSite
from tests.bench.text import load_speed_pages
from tests.bench.timing import measure_cpu_seconds
from tests.sources.captures import (
    PAGE,
    build_har,
    build_har_entry,
    build_response,
    build_warc_record,
    build_zip_without_utf_8_flag,
)

URL = "http://example.ru/"
ARC_HEADER = b"filedesc://a 0.0.0.0 20040101000000 text/plain 2\n1\n\n"
SMALL_INPUT_BYTES = 200_000
BROTLI_BOMB = brotli.compress(b"a" * 15_000_000, lgwin=24)
SITE_PAGE_COUNT = 300


def make_builder(unit, prefix=b"", suffix=b""):
    """Build a function of `size` that repeats `unit` to about `size` bytes, between `prefix` and `suffix`."""
    return lambda size: prefix + unit * (size // len(unit)) + suffix


def build_hexdump(size):
    return b"".join(b"%08x  %b |x|\n" % (offset, b"e9 61 20 62 " * 4) for offset in range(0, size // 4, 16))


def build_brotli_record(body):
    return build_warc_record(URL, build_response(body, "Content-Encoding: br"))


CAPTURE_BUILDERS = {
    "tiny WARC records": make_builder(build_warc_record(URL, build_response(b"<p>"))),
    "tiny Brotli bodies": make_builder(build_brotli_record(brotli.compress(PAGE))),
    "Brotli bombs": make_builder(build_brotli_record(BROTLI_BOMB)),
    # The decoder fills its window, and fails before it returns any output.
    "corrupt Brotli bombs": make_builder(build_brotli_record(BROTLI_BOMB[:-1] + b"\xff")),
    "empty Zstandard frames": make_builder(zstd.compress(b"")),
    "repeated Zstandard magic": make_builder(
        b"\x28\xb5\x2f\xfd", zstd.compress(build_warc_record(URL, build_response()))
    ),
    "malformed ARC records": make_builder(b"http://" + b"a 1 200401010000 " * 100 + b"\n", ARC_HEADER),
    "one-byte chunks": make_builder(b"1\r\na\r\n", build_response(b"", "Transfer-Encoding: chunked")),
    "curl -v progress output": make_builder(b"\r 1 2 3 4 5 6 7 { [1", b"< HTTP/1.1 200 OK\n< A: b\n< \n"),
    "curl -v redirects": make_builder(b"< HTTP/1.1 302 Found\n< A: b\n< \n"),
    "zip entry names": lambda size: build_zip_without_utf_8_flag(
        f"表示{index}".encode("cp932") for index in range(size // 200)
    ),
    "HAR text": lambda size: build_har(
        build_har_entry(URL, headers=(), text="<meta charset=sjis>" + "表示～" * (size // 18))
    ),
    "MHTML of &nbsp;": make_builder(
        b"\xc3&nbsp;", b"From: <Saved by Blink>\nMIME-Version: 1.0\n\n<meta charset=latin1>"
    ),
}
PASTE_BUILDERS = {
    "hexdump": build_hexdump,
    "hex": make_builder(b"e9 61 "),
    "base64": make_builder(b'  "6WEg6WEg" +\n'),
    **{
        f"repeated {unit!r}": make_builder(unit.encode(), b"a", b"!")
        for unit in (" ", '"', "\n", "<", "a", "a ", "<script", "%", "*", "\\x")
    },
}


def parse_capture(data):
    with suppress(InputError):
        for document in documents(data):
            reconstruct_served_document(document)


def parse_paste(data):
    with suppress(InputError):
        read_paste(data.decode(), "auto")


def parse_with_warcio(data):
    for record in ArchiveIterator(io.BytesIO(data)):
        record.content_stream().read()


def measure_peak_bytes(parse, data):
    tracemalloc.start()
    parse(data)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes


def measure_warc_throughput():
    rng = random.Random(0)
    bodies = (PAGE * 200 + rng.randbytes(5000).hex().encode() for _ in range(1000))
    records = [build_warc_record(URL, build_response(body)) for body in bodies]
    archives = {"WARC": b"".join(records), "gzipped WARC": b"".join(gzip.compress(record, 6) for record in records)}
    for name, data in archives.items():
        seconds = measure_cpu_seconds(parse_capture, data, rounds=1)
        warcio_seconds = measure_cpu_seconds(parse_with_warcio, data, rounds=1)
        print(f"{name:28}{len(records) / seconds:8,.0f} records/s, {warcio_seconds / seconds:.1f}x as fast as warcio")


def measure_dependency_resolution():
    """Print the time that finding what each script inherits takes, in a crawl of `load_speed_pages`."""
    pages = load_speed_pages()
    for name, script_count in ("one script each", SITE_PAGE_COUNT), ("three shared scripts", 3):
        records = [
            build_warc_record(
                f"{URL}{index}.html", build_response(page + b"<script src=%d.js></script>" % (index % script_count))
            )
            for index, page in enumerate(islice(cycle(pages), SITE_PAGE_COUNT))
        ]
        script = build_response('alert("Районная библиотека")'.encode(), content_type="text/javascript")
        data = b"".join(records + [build_warc_record(f"{URL}{index}.js", script) for index in range(script_count)])
        site = CaptureSite(partial(io.BytesIO, data), "")
        seconds = measure_cpu_seconds(list, site.resolve_dependencies(AnalysisOptions()), rounds=1)
        print(f"dependencies, {name:22}{len(data) / seconds / 1e6:6.0f} MB/s")


def measure_scaling(parse, builders):
    """Print the time per MB, the time ratio for a 10x larger input, and peak memory relative to the input size."""
    for name, build_input in builders.items():
        small_input, large_input = build_input(SMALL_INPUT_BYTES), build_input(10 * SMALL_INPUT_BYTES)
        memory_ratio = measure_peak_bytes(parse, small_input) / len(small_input)
        small_seconds = measure_cpu_seconds(parse, small_input, rounds=1)
        large_seconds = measure_cpu_seconds(parse, large_input, rounds=1)
        print(
            f"{name:28}{large_seconds / len(large_input) * 1e6:8.2f} s/MB, "
            f"{large_seconds / small_seconds:4.1f}x time for 10x input, memory {memory_ratio:.0f}x input"
        )


def main():
    measure_warc_throughput()
    measure_dependency_resolution()
    measure_scaling(parse_capture, CAPTURE_BUILDERS)
    measure_scaling(parse_paste, PASTE_BUILDERS)


if __name__ == "__main__":
    main()
