"""WARC and ARC files, including the defects that real crawlers produce."""

import gzip
import io
import random
import struct

import brotli
import pytest
from warcio.archiveiterator import ArchiveIterator

from encodingmatrix.limits import MAX_DOCUMENT_BYTES, InputError
from encodingmatrix.sources import documents, unwrap_single_document
from encodingmatrix.sources.shards import read_shard, split_into_shards
from encodingmatrix.sources.zstandard import zstd
from tests.sources.captures import CONTENT_TYPE, PAGE, build_har, build_har_entry, build_response, build_warc_record
from tests.sources.test_archives import get_data_or_problems, measure_peak_memory

URLS = [f"http://example.ru/{number}" for number in range(3)]


def build_arc_record(url, block, content_type="text/html", version=1):
    extra_fields = " 200 - - 0 crawl.arc" if version == 2 else ""
    return f"{url} 192.0.2.1 20040101000000 {content_type}{extra_fields} {len(block)}\n".encode() + block + b"\n"


def build_arc_header(version=1):
    block = b"%d 0 Test\nURL IP-address Archive-date Content-type Archive-length\n" % version
    return build_arc_record("filedesc://crawl.arc", block, "text/plain", version)


def compress_with_dictionary(records, is_compressed):
    dictionary = zstd.train_dict(records * 20, 4000)
    content = zstd.compress(dictionary.dict_content) if is_compressed else dictionary.dict_content
    frames = (zstd.compress(record, zstd_dict=dictionary) for record in records)
    return struct.pack("<LL", 0x184D2A5D, len(content)) + content + b"".join(frames)


COMPRESSORS = {
    "plain": b"".join,
    "gzip": lambda records: b"".join(map(gzip.compress, records)),
    "zstd": lambda records: b"".join(map(zstd.compress, records)),
    "zstd-as-a-whole": lambda records: zstd.compress(b"".join(records)),
    "zstd-with-a-dictionary": lambda records: compress_with_dictionary(records, is_compressed=False),
    "zstd-with-a-compressed-dictionary": lambda records: compress_with_dictionary(records, is_compressed=True),
}
FORMATS = {
    "warc": lambda pages: [build_warc_record(url, build_response(page)) for url, page in pages],
    "arc": lambda pages: [build_arc_header(), *(build_arc_record(url, build_response(page)) for url, page in pages)],
    "arc-2": lambda pages: [
        build_arc_header(2),
        *(build_arc_record(url, build_response(page), version=2) for url, page in pages),
    ],
}


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("container", FORMATS)
def test_crawl_yields_every_page_with_and_without_sharding(container, compression):
    rng, size = random.Random(0), 100 if "dictionary" in compression else 20_000
    pages = [(f"http://example.ru/{number}", PAGE + rng.randbytes(size).hex().encode()) for number in range(30)]
    data = COMPRESSORS[compression](FORMATS[container](pages))
    unwrapped, shards = list(documents(data)), list(split_into_shards(io.BytesIO(data)))
    assert [(page.url, page.data, page.content_type) for page in unwrapped] == [(*page, CONTENT_TYPE) for page in pages]
    assert [page for shard in shards for page in read_shard(io.BytesIO(data), shard)] == unwrapped
    assert (len(shards) > 1) == (compression in ("plain", "gzip", "zstd"))


def test_arc_documents_match_warcio():
    data = COMPRESSORS["gzip"]([*FORMATS["arc"]((url, PAGE + url.encode()) for url in URLS)])
    reference = [
        record.content_stream().read() for record in ArchiveIterator(io.BytesIO(data)) if record.rec_type == "response"
    ]
    assert get_data_or_problems(data) == reference
    assert len(reference) == 3


def test_arc_handles_dns_records_spaces_and_corruption():
    lookup = build_arc_record("dns:example.ru", b"20040101000000\nexample.ru. 600 IN A 192.0.2.1\n", "text/dns")
    corrupt = build_arc_record(URLS[0], build_response()).replace(b"<title>", b"<title>longer than it says")
    problem, page = documents(
        build_arc_header() + lookup + corrupt + build_arc_record("http://example.ru/a b", build_response())
    )
    assert ("corrupt" in problem.problem, page.url, page.data) == (True, "http://example.ru/a b", PAGE)


def test_corrupt_zstd_frame_fails_only_its_record():
    first, second, third = (zstd.compress(build_warc_record(url, build_response())) for url in URLS)
    before, problem, after = get_data_or_problems(first + second[:5] + b"\xff" * 20 + second[25:] + third)
    assert (before, problem, after) == (PAGE, "The Zstandard data is corrupt.", PAGE)


@pytest.mark.parametrize(
    "data",
    [
        build_warc_record(URLS[0], build_response())[:-30],
        gzip.compress(build_warc_record(URLS[0], build_response()))[:-30],
        (build_arc_header() + build_arc_record(URLS[0], build_response()))[:-30],
        build_warc_record(URLS[0], build_response(PAGE[:50], f"Content-Length: {len(PAGE)}")),
        build_warc_record(URLS[0], build_response(PAGE[:50])).replace(
            b"WARC-Type", b"WARC-Truncated: time\r\nWARC-Type"
        ),
    ],
    ids=["file", "member", "arc", "shorter-than-its-header", "truncated-by-the-crawler"],
)
def test_truncated_record_yields_prefix(data):
    page = unwrap_single_document(data)
    assert (page.is_cut_off, page.content_type, len(page.data) > 20) == (True, CONTENT_TYPE, True)
    assert PAGE.startswith(page.data)


def test_excessive_record_length_does_not_consume_next_record():
    first = build_warc_record(URLS[0], build_response()).replace(b"Content-Length: ", b"Content-Length: 99")
    assert get_data_or_problems(first + build_warc_record(URLS[1], build_response())) == [
        "The WARC record is corrupt: its length is wrong.",
        PAGE,
    ]


def test_unreadable_entry_keeps_media_type():
    corrupt = build_response(b"\x1f\x8b\x08" + b"\xff" * 40, "Content-Encoding: gzip", content_type="text/css")
    in_har = build_har_entry(URLS[0], headers=[("Content-Type", "text/css")], encoding="base64", text="*")
    for data in build_warc_record(URLS[0], corrupt), build_har(in_har):
        (entry,) = documents(data)
        assert ("corrupt" in entry.problem, entry.content_type) == (True, "text/css")


@pytest.fixture(scope="module", params=["br", "zstd"])
def bomb(request):
    huge = b"a" * (2 * MAX_DOCUMENT_BYTES)
    body = brotli.compress(huge, quality=3) if request.param == "br" else zstd.compress(huge, 1)
    return build_warc_record(URLS[0], build_response(body, f"Content-Encoding: {request.param}"))


def test_bomb_fails_only_its_entry_in_bounded_memory(bomb):
    unwrapped, peak = measure_peak_memory(
        lambda: get_data_or_problems(bomb + build_warc_record(URLS[1], build_response()))
    )
    assert unwrapped == ["The document is larger than the limit of 64 MiB.", PAGE]
    assert peak < 1.5 * MAX_DOCUMENT_BYTES


def test_many_bombs_exhaust_budget(bomb):
    with pytest.raises(InputError, match="bomb"):
        get_data_or_problems(bomb * 20)


def test_output_that_corrupt_brotli_discards_is_charged_to_budget():
    body = brotli.compress(b"a" * 100, lgwin=24)[:1] + b"\xff\0\1" * 10
    record = build_warc_record(URLS[0], build_response(body, "Content-Encoding: br"))
    assert get_data_or_problems(record * 5) == ["The Brotli data is corrupt."] * 5
    with pytest.raises(InputError, match="bomb"):
        get_data_or_problems(record * 50)


def test_short_decoded_bodies_under_brotli_header_never_exhaust_budget():
    body = b'oops {"ok": false}'
    record = build_warc_record(URLS[0], build_response(body, "Content-Encoding: br"))
    assert get_data_or_problems(record * 100) == [body] * 100
