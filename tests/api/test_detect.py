import gzip
import random

import pytest

from encodingmatrix.api import detect
from encodingmatrix.decoding import decode_as
from encodingmatrix.limits import InputError
from tests.guessing.sentences import SENTENCES
from tests.shared import load_shared_cases

RUSSIAN, JAPANESE, CHINESE = (SENTENCES[tag][1] for tag in ("ru", "ja", "zh-Hant"))


@pytest.mark.parametrize(("text", "codec"), [
    ("", "ascii"), ("plain", "ascii"), ("\x1b[1mbold", "ascii"), ("café", "utf-8"), (RUSSIAN, "utf-8"),
    ("plain", "utf-8-sig"), (RUSSIAN, "utf-16"), ("plain", "utf-16le"), ("Привет", "utf-16be"), (RUSSIAN, "utf-32"),
    ("plain\n", "utf-32-le"), (JAPANESE, "utf-32-be"), (JAPANESE, "iso2022_jp_ext"), (SENTENCES["ko"][1], "iso2022_kr"),
    (f"①{JAPANESE}", "cp932"), (JAPANESE, "euc-jp"), (f"①{JAPANESE}", "euc_jis_2004"), (f"{CHINESE}～€", "cp950"),
    (f"{CHINESE}嘅", "big5hkscs"), (SENTENCES["th"][1], "cp874"), (RUSSIAN, "mac-cyrillic"),
    (SENTENCES["fr"][1], "windows-1252"), (SENTENCES["es"][1] + " \x81", "latin-1"),
])  # fmt: skip
def test_detect_returns_python_codec_name(text, codec):
    assert detect(text.encode(codec))["encoding"] == codec


def test_detect_returns_chardet_keys():
    assert detect(bytearray(CHINESE.encode("big5"))) == {
        "encoding": "big5hkscs",
        "confidence": pytest.approx(1, abs=1e-4),
        "language": "zh",
    }


@pytest.mark.parametrize("data", [b"%PDF-1.7", gzip.compress(b"text"), random.Random(1).randbytes(2000), bytes(400)])
def test_detect_returns_no_encoding_for_binary_data(data):
    assert detect(data) == {"encoding": None, "confidence": 0, "language": None}


def test_detect_finds_legacy_bytes_at_end_of_long_page():
    assert detect(b"<p>text</p>" * 100_000 + "déjà vu".encode("cp1252"))["encoding"] == "windows-1252"


def test_detect_applies_language_and_among():
    assert detect("表".encode("euc-jp"), language="ja")["encoding"] == "euc-jp"
    assert detect(RUSSIAN.encode("koi8-r"), among=["cp1251"])["encoding"] == "windows-1251"


def test_detect_rejects_str():
    with pytest.raises(InputError, match="Expected bytes"):
        detect("text")


def extract_letters(text):
    return "".join(filter(str.isalpha, text))


def is_misdetected(case):
    actual = case["data"].decode(detect(case["data"])["encoding"], "replace")
    expected = decode_as(case["data"], case["encoding"])
    # Only letters are compared, because CPython and browsers map a few punctuation marks differently.
    return extract_letters(actual) != extract_letters(expected)


@pytest.mark.parametrize(("corpus_name", "max_error_count"), [("pages", 0), ("titles", 4)])
def test_detect_error_count_on_corpus_is_within_limit(corpus_name, max_error_count):
    assert sum(map(is_misdetected, load_shared_cases(f"corpus/{corpus_name}.jsonl"))) <= max_error_count
