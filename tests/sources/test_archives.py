import base64
import gzip
import io
import random
import subprocess
import sys
import tracemalloc
import zipfile
from email.mime.image import MIMEImage
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from pathlib import Path

import pytest

import encodingmatrix
from encodingmatrix.limits import MAX_DOCUMENT_BYTES, InputError
from encodingmatrix.sources import documents, read_documents, unwrap_single_document
from encodingmatrix.sources.container_detection import detect_container
from encodingmatrix.sources.shards import read_shard, split_into_shards
from tests.shared import get_case_id, load_cases
from tests.sources.captures import (
    CONTENT_TYPE,
    PAGE,
    PNG,
    build_har,
    build_har_entry,
    build_response,
    build_warc_record,
    build_zip,
)

URLS = [f"http://example.ru/{number}" for number in range(3)]
BASE64 = {"encoding": "base64", "text": base64.b64encode(PAGE).decode()}
CAPTURE_CASES = [case for case in load_cases("repair") if detect_container(case["data"])]
assert len(CAPTURE_CASES) >= 7


def get_data_or_problems(data):
    return [document.problem or document.data for document in documents(data)]


@pytest.mark.parametrize("case", CAPTURE_CASES, ids=get_case_id)
def test_capture_case_contains_intended_text(case):
    unwrapped = list(documents(case["data"]))
    assert unwrapped
    for document in unwrapped:
        assert case["intended_text"] in document.data.decode(case["true_encoding"] or "utf-8")


def test_plain_document_imports_no_container_reader():
    code = "import sys; from encodingmatrix.sources import *; unwrap_single_document(b'<p>'); print(*sys.modules)"
    root = Path(encodingmatrix.__file__).parents[1]
    modules = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=root, text=True).split()
    assert "encodingmatrix.sources" in modules
    assert {"brotli", "zipfile", "email", "json"}.isdisjoint(modules)


def build_mhtml():
    message = MIMEMultipart("related", start="<root>")
    message.attach(MIMEImage(PNG, "png"))
    message.attach(MIMEText("<p>frame", "html"))
    root = MIMEText(PAGE.decode("cp1251"), "html", "windows-1251")
    root["Content-ID"], root["Content-Location"] = "<root>", URLS[0]
    message.attach(root)
    message.attach(MIMEText("p {}", "css"))
    return message.as_bytes()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf\n", b"From: <Saved by Blink>\n"])
def test_mhtml_yields_root_page_then_frames(prefix, line_end):
    data = (prefix + build_mhtml()).replace(b"\n", line_end)
    page = unwrap_single_document(data)
    assert (page.data, page.url, page.content_type) == (PAGE, URLS[0], 'text/html; charset="windows-1251"')
    assert get_data_or_problems(data) == [PAGE, b"<p>frame"]


def test_mhtml_accepts_padded_soft_line_break():
    data = b"MIME-Version: 1.0\nContent-Transfer-Encoding: quoted-printable\n\nca=  \r\nf=E9"
    assert unwrap_single_document(data).data == b"caf\xe9"


def test_single_part_mhtml_yields_its_body():
    assert unwrap_single_document(MIMEText("café", "html", "iso-8859-1").as_bytes()).data == b"caf\xe9"


@pytest.mark.parametrize("prefix", [b"", b"\xef\xbb\xbf"])
def test_har_with_one_page_ignores_redirect_and_image(prefix):
    image = build_har_entry(URLS[2], encoding="base64", text=base64.b64encode(PNG).decode())
    page = unwrap_single_document(
        prefix + build_har(build_har_entry(URLS[0], 301), build_har_entry(URLS[1], **BASE64), image)
    )
    assert (page.data, page.content_type, page.url, page.already_decoded) == (PAGE, CONTENT_TYPE, URLS[1], False)


def test_har_text_is_already_decoded():
    page = unwrap_single_document(build_har(build_har_entry(URLS[0], text='<p>Привет "]}\\ \ud83d')))
    assert page.data.decode() == '<p>Привет "]}\\ \ufffd'
    assert (page.already_decoded, page.original_content_type) == (True, CONTENT_TYPE)
    assert page.content_type == "text/html; charset=utf-8"


def test_har_continues_after_corrupt_entry():
    valid_entry = build_har_entry(URLS[0], **BASE64)
    data = build_har(
        {"response": 7},
        build_har_entry(URLS[1], encoding="base64", text="*"),
        build_har_entry(URLS[2], size=9),
        valid_entry,
        valid_entry,
    )
    first, second, bodiless, page, last = get_data_or_problems(data[:-60])
    assert first == second
    assert first.startswith("The HAR entry is corrupt")
    assert "without its body" in bodiless
    assert (page, last) == (PAGE, "The HAR file is cut off.")


def test_har_value_limit_ignores_commas_in_strings():
    too_many, commas = get_data_or_problems(
        build_har({"numbers": [1] * 200_001}, build_har_entry(URLS[0], text="," * 300_000))
    )
    assert ("more values" in too_many, commas) == (True, b"," * 300_000)


@pytest.mark.parametrize("compression", ["none", "each record", "whole file"])
def test_warc_yields_responses_and_resources(compression):
    is_each_compressed = compression == "each record"
    data = b"".join(
        [
            build_warc_record(URLS[0], b"GET / HTTP/1.1\r\n\r\n", "request", is_each_compressed),
            build_warc_record(
                URLS[0],
                build_response(b"<p>Moved", "Location: /1", status="HTTP/1.1 302 Found"),
                gzip=is_each_compressed,
            ),
            build_warc_record(URLS[1], build_response(), gzip=is_each_compressed),
            build_warc_record("metadata://gnu.org/software/wget/warc/wget.log", b"log", "resource", is_each_compressed),
            build_warc_record(URLS[2], PAGE, "resource", is_each_compressed, warc_content_type=CONTENT_TYPE),
        ]
    )
    unwrapped = documents(gzip.compress(data) if compression == "whole file" else data, "crawl")
    assert [(page.name, page.url, page.content_type, page.data) for page in unwrapped] == [
        (f"crawl!{url}", url, CONTENT_TYPE, PAGE) for url in URLS[1:]
    ]


@pytest.mark.parametrize(
    ("is_compressed", "corrupt"),
    [
        (False, lambda data: data.replace(b"Content-Length: ", b"Content-Length: x")),
        (False, lambda data: data.replace(b"<title>", b"<title>longer than it says")),
        (False, lambda data: b"garbage" + data[20:]),
        (True, lambda data: data[:60] + bytes(40) + data[100:]),
        (True, lambda data: data[:-8] + bytes(8)),
        (True, lambda data: data[:-60]),
        (True, lambda data: b"garbage"),
    ],
)
def test_warc_continues_after_corrupt_record(is_compressed, corrupt):
    first, second, third = (build_warc_record(url, build_response(), gzip=is_compressed) for url in URLS)
    before, problem, after = documents(first + corrupt(second) + third)
    assert (before.data, after.data, after.url) == (PAGE, PAGE, URLS[2])
    assert "corrupt" in problem.problem


def test_truncated_gzip_member_does_not_affect_next_member():
    first, second, third = (build_warc_record(url, build_response(), gzip=True) for url in URLS)
    for length in range(1, len(second)):
        unwrapped = list(documents(first + second[:length] + third))
        assert (unwrapped[0].data, unwrapped[-1].url, unwrapped[-1].data) == (PAGE, URLS[2], PAGE)
        assert any(document.problem for document in unwrapped)


def test_zip_names_entries_and_unwraps_nested_containers():
    entries = {
        "a/": b"",
        "a/é.html": PAGE,
        "__MACOSX/a/._é.html": PNG,
        "b.zip": build_zip({"c.gz": gzip.compress(PAGE)}),
    }
    unwrapped = [(page.name, page.containers, page.data) for page in documents(build_zip(entries))]
    assert unwrapped == [("a/é.html", ("zip",), PAGE), ("b.zip!c.gz", ("zip", "zip", "gzip"), PAGE)]


def test_zip_continues_after_corrupt_entry():
    data = build_zip({"a": b"first", "b": PNG, "c": PAGE}, zipfile.ZIP_STORED).replace(b"first", b"First")
    assert get_data_or_problems(data) == [
        "The zip entry is corrupt: Bad CRC-32 for file 'a'.",
        "This is a PNG image, not text in any encoding.",
        PAGE,
    ]


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (build_zip({"a": PAGE, "b": PAGE}), "several documents"),
        (build_zip({}), "no document"),
        (build_zip({"a": PAGE})[:-30], "cut off"),
        (build_zip({"a": PAGE}, zipfile.ZIP_BZIP2), "bzip2"),
        (build_zip({"[Content_Types].xml": b"<Types/>"}), "Office"),
        (gzip.compress(PAGE)[:-12], "cut off"),
        (gzip.compress(PNG), "PNG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_rejected_archive_error_names_cause(data, expected_message):
    with pytest.raises(InputError, match=expected_message):
        unwrap_single_document(data)


@pytest.fixture(scope="module")
def bomb():
    return gzip.compress(b"a" * (MAX_DOCUMENT_BYTES + 1), 1)


def measure_peak_memory(function):
    """Compute the result of `function` and its peak allocation in bytes."""
    tracemalloc.start()
    try:
        return function(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_gzip_bomb_stops_at_size_limit(bomb):
    def assert_rejected():
        with pytest.raises(InputError, match="64 MiB"):
            unwrap_single_document(bomb * 40)

    assert measure_peak_memory(assert_rejected)[1] < 1.5 * MAX_DOCUMENT_BYTES


def test_bomb_fails_only_its_entry(bomb):
    for data in (
        build_zip({"a": bomb, "b": PAGE}),
        build_warc_record(URLS[0], build_response(bomb)) + build_warc_record(URLS[1], build_response()),
    ):
        assert get_data_or_problems(data) == ["The document is larger than the limit of 64 MiB.", PAGE]


def test_nesting_depth_is_limited():
    data = PAGE
    for _ in range(50):
        data = gzip.compress(data)
    with pytest.raises(InputError, match="nested"):
        unwrap_single_document(data)


def test_many_nested_entries_exhaust_budget():
    data = b""
    for _ in range(5):
        data = build_zip(dict.fromkeys("abcdefghijklmnopqrst", data), zipfile.ZIP_STORED if not data else 8)
    with pytest.raises(InputError, match="bomb"):
        list(documents(data))


class RepeatingPipe(io.RawIOBase):
    """An unseekable file that yields `data` `count` times."""

    def __init__(self, data, count):
        self.chunks = (data for _ in range(count))

    def read(self, size):
        return next(self.chunks, b"")


@pytest.mark.parametrize("is_compressed", [False, True])
def test_warc_streams_in_constant_memory(is_compressed):
    pipe = RepeatingPipe(build_warc_record(URLS[0], build_response(PAGE * 600), gzip=is_compressed), 1500)
    total, peak = measure_peak_memory(lambda: sum(len(page.data) for page in read_documents(pipe)))
    assert total == len(PAGE) * 600 * 1500 > MAX_DOCUMENT_BYTES
    assert peak < 4 * 2**20


@pytest.mark.parametrize("container", ["warc", "warc.gz", "zip"])
@pytest.mark.parametrize("is_corrupt", [False, True])
def test_shards_yield_same_documents_as_archive(container, is_corrupt):
    rng = random.Random(0)
    pages = {f"http://example.ru/{number}": PAGE + rng.randbytes(10_000).hex().encode() for number in range(100)}
    records = (build_warc_record(url, build_response(page), gzip=container == "warc.gz") for url, page in pages.items())
    data = build_zip(pages) if container == "zip" else b"".join(records)
    if is_corrupt:
        data = data[:300_000] + bytes(25_000) + data[325_000:]
    shards = list(split_into_shards(io.BytesIO(data)))
    unwrapped = [page for shard in shards for page in read_shard(io.BytesIO(data), shard)]
    assert len(shards) > 2
    assert unwrapped == list(documents(data))
    assert len(unwrapped) > 95
