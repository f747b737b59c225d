"""Build large benchmark documents by concatenating distinct corpus pages."""

import functools
import random
import re
from typing import NamedTuple

import encodingmatrix as em
from tests.shared import load_shared_cases

_SIZES_IN_BYTES = (100_000, 300_000, 1_000_000)
_CYRILLIC_ENCODINGS = ("windows-1251", "KOI8-R", "ISO-8859-5", "IBM866", "x-mac-cyrillic")
_JAPANESE_ENCODINGS = ("Shift_JIS", "EUC-JP")
_CHINESE_ENCODINGS = ("GBK", "gb18030", "Big5")
# Category -> (encodings of the corpus pages to use, codec to transcode them to).
_CATEGORIES = {
    "markup": (("windows-1252",), "cp1252"),
    "Cyrillic": (_CYRILLIC_ENCODINGS, "cp1251"),
    "Shift_JIS": (_JAPANESE_ENCODINGS, "cp932"),
    "GBK": (_CHINESE_ENCODINGS, "gbk"),
    "UTF-8 CJK": ((*_JAPANESE_ENCODINGS, *_CHINESE_ENCODINGS, "EUC-KR"), "utf-8"),
}


class BenchmarkDocument(NamedTuple):
    name: str
    data: bytes


def _load_page_texts(encodings):
    """Load the text of each corpus page in one of `encodings` that is safe to concatenate."""
    texts = []
    for page in load_shared_cases("corpus/pages.jsonl"):
        data = page["data"]
        # lol-html aborts after an unclosed select or frameset, and an unclosed comment would contain the next page.
        if page["encoding"] in encodings and not re.search(rb"(?i)<select|<frameset|<plaintext", data):
            last_token = list(em.tokenize(data + b"<hr>"))[-1]
            if last_token.start == len(data):
                texts.append(em.decode_as(data, page["encoding"]))
    return texts


def _concatenate_pages(texts, codec, min_bytes):
    """Concatenate shuffled `texts`, encoded with `codec`, until there are `min_bytes` or no more texts."""
    data = b""
    for text in random.Random(min_bytes).sample(texts, len(texts)):
        if len(data) < min_bytes:
            data += text.encode(codec, "xmlcharrefreplace")
    return data[: _SIZES_IN_BYTES[-1]]


@functools.cache
def build_documents():
    """Build one document per category and size, in ascending size within a category."""
    documents = []
    for category, (encodings, codec) in _CATEGORIES.items():
        texts = _load_page_texts(encodings)
        if category == "markup":
            texts = [text for text in texts if text.count("<") > len(text) / 100]
        for size in _SIZES_IN_BYTES:
            data = _concatenate_pages(texts, codec, size)
            documents.append(BenchmarkDocument(f"{category} {len(data) // 1000} kB", data))
    return documents


def get_largest_document(category):
    """Get the bytes of the largest document in `category`."""
    return [data for name, data in build_documents() if name.startswith(category)][-1]


def build_prose_documents():
    """Build CJK documents that contain almost no tags."""
    documents = []
    for category in ("Shift_JIS", "GBK", "UTF-8 CJK"):
        encodings, codec = _CATEGORIES[category]
        texts = [f"<p>{''.join(re.findall('[^ -~]', text))}</p>" for text in _load_page_texts(encodings)]
        documents.append(BenchmarkDocument(f"{category} prose", _concatenate_pages(texts, codec, _SIZES_IN_BYTES[1])))
    return documents
