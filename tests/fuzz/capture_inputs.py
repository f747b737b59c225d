"""Seeds and invariants for fuzzing captures and pastes."""

import base64
import gzip
import io
import zlib

import brotli

from encodingmatrix.limits import InputError
from encodingmatrix.sources import documents, read_documents, unwrap_single_document
from encodingmatrix.sources.paste import read_paste
from encodingmatrix.sources.served_bytes import reconstruct_served_document
from encodingmatrix.sources.shards import read_shard, split_into_shards
from encodingmatrix.sources.zstandard import zstd
from tests.sources import captures

URL = "http://example.ru/"
SEEDS = [
    b"HTTP/2 301\r\nlocation: //example.jp/\r\n\r\n" + captures.build_response(b"<p>", "Content-Length: 3") * 2,
    captures.build_response(captures.encode_chunked(gzip.compress(b"<p>x")), "Transfer-Encoding: chunked"),
    captures.build_response(zlib.compress(b"<p>x"), "Content-Encoding: deflate"),
    captures.build_warc_record(URL, captures.build_response(b"<p>")) * 2,
    captures.build_warc_record(URL, captures.build_response(b"<p>"), gzip=True) * 3,
    captures.build_zip({"a.html": b"<p>", "b.zip": captures.build_zip({"c": b"<p>"}, 0)}, 0),
    captures.build_response(brotli.compress(captures.PAGE), "Content-Encoding: br"),
    captures.build_response(zstd.compress(captures.PAGE), "Content-Encoding: zstd"),
    zstd.compress(captures.build_warc_record(URL, captures.build_response(b"<p>"))) * 2,
    b"\x5d\x2a\x4d\x18\x08\0\0\0\x37\xa4\x30\xec\1\0\0\0" + zstd.compress(b"<p>"),
    b"filedesc://a 0.0.0.0 20040101000000 text/plain 2\n1\n\n"
    + b"http://a/ 0.0.0.0 20040101000000 text/html 20\nHTTP/1.0 200 OK\n\n<p>\n" * 2,
    captures.build_zip_without_utf_8_flag([b"\x95\\\x8e\xa6.html", b"caf\xc3\xa9"], b"up\x06\0\1\0\0\0\0a"),
    captures.build_zip(
        {"a.har": captures.build_har(captures.build_har_entry(URL, _file="0" * 40)), "0" * 40: "<p>я"}, 0
    ),
    captures.build_har(captures.build_har_entry(URL, headers=(), text="<meta charset=sjis>表\ufffd")).replace(
        b"test", b"Firefox"
    ),
    captures.build_har(captures.build_har_entry(URL, headers=(), text="<meta charset=big5>表", size=21)),
    b"From: <Saved by Blink>\nMIME-Version: 1.0\n\n<meta charset=latin1>voil\xc3&nbsp; d\xc3\xa9j\xc3&nbsp;",
    b"$ curl -v http://a/\n*   Trying 192.0.2.1:80...\n> GET / HTTP/1.1\n> Host: a\n< HTTP/1.1 200 OK\n< A: b\n< \n<p>",
    b"> GET / HTTP/1.1\n> Host: a\n> \n< HTTP/1.1 200 OK\n< A: b\n< \n{ [3 bytes data]\n<p>",
    b"00000000  3c 70 3e e9  |<p>.|\n*\n00000010  61 |a|\n00000011",
    b"0000000   <   p  \\n 351\n0000004",
    b"0000000 070074 000351\n0000003",
    b"0000000 703c 00e9\n0000003",
    b"00000000: 3c70 3ee9  <p>.",
    b"'\\x3c703ee9'::bytea",
    b'  "PHA+" +\n  "6Q=="',
    b"data:text/html;base64,PHA+",
    b"b'<p>\\xe9 %E9'",
    captures.build_zip({"é.html": captures.PAGE}),
    captures.build_har(
        captures.build_har_entry(URL, text="<p>é"),
        captures.build_har_entry(URL, encoding="base64", text=base64.b64encode(b"<p>").decode()),
    ),
    b'MIME-Version: 1.0\nContent-Type: multipart/related; start="<a>"; boundary="b"\n\n--b\nContent-Type: text/html\n'
    b"Content-Transfer-Encoding: base64\nContent-Location: http://a/\n\nPHA+\n--b\nContent-ID: <a>\n"
    b"Content-Transfer-Encoding: quoted-printable\n\n=E9=\n\n--b--\n",
]


class UnseekableStream(io.BytesIO):
    def seekable(self):
        return False

    def read(self, size=-1):
        return super().read(min(size, 1000))


def collect_documents(read):
    """Return the name and the problem or data of each document from `read()`, or None if it rejects the input."""
    try:
        return [(document.name, document.problem or document.data) for document in read()]
    except InputError:
        return None


def check_reconstruction(document):
    """Return the served form of `document`, after checking that reconstruction is idempotent."""
    served = reconstruct_served_document(document)
    assert reconstruct_served_document(served) == served
    return served


def read_all_shards(data):
    for shard in split_into_shards(io.BytesIO(data)):
        yield from read_shard(io.BytesIO(data), shard)


def check_input(data):
    text = data.decode(errors="surrogateescape")
    for paste_format in "auto", "hex", "base64", "escapes":
        collect_documents(lambda paste_format=paste_format: [check_reconstruction(read_paste(text, paste_format)[0])])
    collect_documents(lambda: map(check_reconstruction, documents(data)))
    collect_documents(lambda: [unwrap_single_document(data)])
    expected = collect_documents(lambda: documents(data))
    assert collect_documents(lambda: read_all_shards(data)) == expected
    streamed = collect_documents(lambda: read_documents(UnseekableStream(data)))
    # The output of a corrupt gzip or Zstandard member before the error is detected depends on the read size.
    assert streamed == expected or b"\x1f\x8b" in data or b"\xb5\x2f\xfd" in data
