import csv
import gzip
import io
import pickle

import pandas
import pytest

import encodingmatrix as em
from tests.guessing.sentences import SENTENCES

RUSSIAN, JAPANESE = SENTENCES["ru"][1], SENTENCES["ja"][1]
ASCII_LINES = "1,\x1b[1mplain~\n" * 200_000


class Pipe(io.RawIOBase):
    """A non-seekable stream whose reads are short and end inside characters."""

    def __init__(self, data):
        self._file = io.BytesIO(data)

    def readable(self):
        return True

    def read(self, size=-1):
        return self._file.read(min(size, 65_521))


@pytest.fixture(params=["path", "seekable", "pipe", "gzip-pipe"])
def build_source(request, tmp_path):
    """Build a function that presents bytes as each kind of argument of `open_text`."""

    def write_path(data):
        (tmp_path / "data.csv").write_bytes(data)
        return tmp_path / "data.csv"

    builders = {"path": write_path, "seekable": io.BytesIO, "pipe": Pipe}
    return builders.get(request.param, lambda data: gzip.open(Pipe(gzip.compress(data, 1))))


@pytest.mark.parametrize("codec", ["cp1251", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_open_text_feeds_csv_reader(build_source, codec):
    data = f'id,text\r\n1,"{RUSSIAN}\r\nx"\r\n'.encode(codec)
    with em.open_text(build_source(data), newline="") as file:
        assert list(csv.reader(file)) == [["id", "text"], ["1", f"{RUSSIAN}\r\nx"]]


def test_open_text_feeds_pandas(build_source):
    with em.open_text(build_source(f"名前,本文\n1,{JAPANESE}\n".encode("cp932"))) as file:
        assert pandas.read_csv(file).to_dict("records") == [{"名前": 1, "本文": JAPANESE}]


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("", "ascii"),
        (ASCII_LINES, "ascii"),
        (ASCII_LINES + RUSSIAN, "cp1251"),
        (ASCII_LINES + "\0" * 2_000_000 + RUSSIAN, "utf-8"),
        (ASCII_LINES.replace("\x1b", "") + JAPANESE, "iso2022_jp"),
        (f"{JAPANESE}\n" * 80_000, "cp932"),
        (f"{JAPANESE}😀\n" * 20_000, "utf-16"),
    ],
    ids=lambda value: value if 0 < len(value) < 12 else str(len(value)),
)
def test_open_text_decodes_long_stream(build_source, text, codec):
    with em.open_text(build_source(text.encode(codec))) as file:
        is_equal = file.read() == text
    assert is_equal


@pytest.mark.parametrize("prefix", ["", ASCII_LINES], ids=["no-prefix", "ascii-prefix"])
def test_open_text_reports_offset_of_late_contradiction(prefix):
    valid_bytes = (prefix + f"{RUSSIAN}\n" * 50_000).encode()
    data = valid_bytes + RUSSIAN.encode("cp1251")
    file = em.open_text(Pipe(data))
    for _ in range(2):
        with pytest.raises(em.InputError, match=f"offset {len(valid_bytes)} .* utf-8") as raised:
            file.read()
    assert isinstance(raised.value, UnicodeDecodeError)
    assert pickle.loads(pickle.dumps(raised.value)).offset == len(valid_bytes)
    assert em.open_text(Pipe(data), errors="replace").read().endswith("\ufffd.")


def test_open_text_reports_offset_of_truncated_character(build_source):
    data = f"{RUSSIAN}\n".encode("utf-16") + b"x"
    with pytest.raises(em.InputError, match=f"offset {len(data) - 1} "):
        em.open_text(build_source(data)).read()


def test_open_text_borrows_file_from_its_position():
    source = io.BytesIO(b"\x89PNG\r\n" + f"{RUSSIAN}\r\n".encode("koi8-r"))
    source.seek(6)
    with em.open_text(source) as file:
        assert (file.read(5), file.seek(0), file.read(), file.encoding) == (RUSSIAN[:5], 0, f"{RUSSIAN}\n", "koi8-r")
    assert not source.closed


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (io.BytesIO(gzip.compress(b"text")), {}, "gzip"),
        (io.StringIO("text"), {}, "StringIO"),
        (b"text", {}, "BytesIO"),
        (io.BytesIO(), {"errors": "lenient"}, "lenient"),
        (io.BytesIO(), {"newline": "x"}, "'x'"),
    ],
)
def test_open_text_rejects_invalid_argument(file, options, message):
    with pytest.raises(em.InputError, match=message):
        em.open_text(file, **options)


@pytest.mark.parametrize("errors", ["surrogateescape", "surrogatepass"])
def test_error_that_handler_cannot_escape_raises_input_error(errors):
    with pytest.raises(em.InputError, match="offset"):
        em.open_text(io.BytesIO(("текст " * 99).encode("utf-16") + b"\n"), errors=errors).read()
