import io
import random
import struct
import tarfile

import pytest

from encodingmatrix.limits import InputError
from encodingmatrix.sources import documents, unwrap_single_document
from tests.shared import get_case_id, load_cases, load_shared_cases
from tests.sources.captures import PNG

PROSE = ["Plain words, with no markup at all.\n", "町の図書館は毎週月曜日がお休みです", "Районная библиотека открыта "]


def build_tar(data):
    output, entry = io.BytesIO(), tarfile.TarInfo("notes.txt")
    entry.size = len(data)
    with tarfile.open(fileobj=output, mode="w") as archive:
        archive.addfile(entry, io.BytesIO(data))
    return output.getvalue()


@pytest.mark.parametrize("codec", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", [*PROSE, "<p>x</p>"])
def test_utf_16_and_utf_32_are_not_binary(text, codec):
    data = (text * 200).encode(codec)
    assert unwrap_single_document(data).data == data


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff" * 5000,
        (PROSE[1] + " a ").encode("iso2022_jp") * 50,
        "한국어 문서 ".encode("iso2022_kr") * 50,
        b"a\0b\1c\2 stray controls",
        b"<html><p>Cut off, then padded" + bytes(3000),
        b"BMW and MZ are makes; GIF89a is a format",
        b"GIF89a is a format",
        b"8BPS is how a Photoshop file starts",
        b"BMW\x01Munich\x011916\n" * 50,
        b"The free press".ljust(64, b"\0") * 20,
        "Осенний вечер".encode("cp1251").ljust(30, b"\0"),
        b"BMW notes\r\n" + "Мост закрыт на ремонт\r\n".encode("utf-16-le"),
        ("Районная библиотека\r\n" * 50).encode("utf-16-le").replace(b"\n", b"\r\n"),
        "Name\tTotal due\x85Smith\t10 dollars\x85".encode("cp037") * 50,
        b"HTTP/1.1 200 OK is what a server says.\nThen come the headers.\n",
        b"WARC/1.0 is a standard\n",
        b'{"log": {"version": "2", "entries": ["started"]}}',
        b"Title: Notes\nAuthor: Me\n\nMIME-Version: 1.0\n",
    ],
    ids=lambda data: repr(data[:20]),
)
def test_text_resembling_binary_or_container_is_returned_unchanged(data):
    (document,) = documents(data)
    assert (document.data, document.containers, document.problem) == (data, (), None)


@pytest.mark.parametrize(
    ("data", "description"),
    [
        (PNG, "PNG image"),
        (b"%PDF-1.4\n1 0 obj", "PDF"),
        (b"GIF89a\1\0\1\0\0\0\0;", "GIF image"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "JPEG image"),
        (b"RIFF\x10\0\0\0WEBPVP8 ", "WebP image"),
        (b"\0\0\1\0\1\0\x10\x10", "icon"),
        (b"wOF2\0\1\0\0", "font"),
        (b"8BPS\0\1" + bytes(6) + struct.pack(">HIIHH", 3, 16, 16, 8, 3) + b"<x:xmpmeta>".ljust(5000), "PSD image"),
        (b"GIF89a\x40\0\x40\0\xf7\0\0" + b"\xfc\xfa\xe2" * 256, "GIF image"),
        (b"BM" + struct.pack("<IIIIiiHH", 5054, 0, 54, 40, 40, 40, 1, 24) + bytes(24) + b"\xff" * 5000, "BMP image"),
        (build_tar(b"Plain text\n" * 1000), "tar archive"),
        (struct.pack("<200Q", *range(0x21, 0x21 + 200)), "binary data"),
        (bytes(500), "binary data"),
        (b"\0\1\2\3" * 100, "binary data"),
        (bytes(range(256)) * 4, "binary data"),
        *((random.Random(size).randbytes(size), "binary data") for size in (256, 1000, 100_000)),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_binary_error_names_format(data, description):
    with pytest.raises(InputError, match=description):
        unwrap_single_document(data)


@pytest.mark.parametrize("case", [*load_cases("sniffing"), *load_cases("structure")], ids=get_case_id)
def test_page_case_is_returned_unchanged(case):
    assert unwrap_single_document(case["data"]).data == case["data"]


def test_corpus_pages_are_returned_unchanged():
    for case in load_shared_cases("corpus/pages.jsonl"):
        assert unwrap_single_document(case["data"]).data == case["data"]


@pytest.mark.parametrize("prefix", [b"Notes\r\n", b"Notes of caf\xc3\xa9\r\n", b"No line end"])
@pytest.mark.parametrize(
    "appended", ["The bridge is closed today", "Мост закрыт на ремонт", "本日は休館です。 Closed today"]
)
def test_text_with_appended_utf_16_is_not_binary(prefix, appended):
    data = prefix + f"{appended}\r\n".encode("utf-16-le")
    assert unwrap_single_document(data).data == data
