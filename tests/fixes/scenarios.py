"""Generates pages with known encoding defects, in every language of the model and in several page templates."""

import html
import itertools
import re
import unicodedata
from typing import NamedTuple

from encodingmatrix.decoding import SINGLE_BYTE, Encoding, decode_as, get_single_byte_table
from tests.guessing.sentences import SENTENCES
from tests.shared import load_shared_cases

PAGE_TEMPLATES = {
    "plain": '<!DOCTYPE html>\n<html><head>{meta}\n<title>Notes</title></head>\n<body>\n{body}\n</body></html>\n',
    "crlf": '<!DOCTYPE html>\r\n<html>\r\n<head>\r\n{meta}\r\n</head>\r\n<body>{body}</body>\r\n</html>\r\n',
    "upper": "<HTML><HEAD>{meta}<TITLE>Notes</TITLE></HEAD><BODY>{body}</BODY></HTML>",
    "blank-lines": "\n\n  \n<!doctype html><html lang=x><head>{meta}</head><body>{body}</body></html>",
    "no-head": "{meta}{body}",
    "xhtml": '<?xml version="1.0"?>\n<html xmlns="http://www.w3.org/1999/xhtml"><head>{meta}</head><body>{body}</body></html>',
}  # fmt: skip
WRONG_ENCODINGS = ("windows-1252", "latin-1", "windows-1251", "windows-1250", "cp437", "cp850", "macintosh", "KOI8-R")


class Scenario(NamedTuple):
    category: str
    name: str
    data: bytes
    expected_text: str
    content_type: str | None = None


def build_page(body, label="utf-8", template="plain"):
    meta = f'<meta http-equiv="Content-Type" content="text/html; charset={label}" />' if label else ""
    return PAGE_TEMPLATES[template].format(meta=meta.upper() if template == "upper" else meta, body=body)


def encode_text(text, encoding):
    if encoding in SINGLE_BYTE:
        return bytes(map(get_single_byte_table(Encoding(encoding)).index, text))
    return text.encode(Encoding(encoding).python_name)


def misdecode_bytes(data, wrong_encoding):
    return (
        data.decode(wrong_encoding)
        if wrong_encoding in ("latin-1", "cp437", "cp850")
        else decode_as(data, wrong_encoding)
    )


def iter_legacy_sentences():
    """Generate a name, a sentence and an encoding for each legacy encoding of each language."""
    for language, (encodings, sentence) in SENTENCES.items():
        for encoding in encodings.split():
            text = _decompose_tones(sentence) if encoding == "windows-1258" else sentence
            yield f"{language} {encoding}", text, encoding


def _decompose_tones(text):
    """Return `text` with its Vietnamese tones as combining characters, as windows-1258 requires."""
    tones = "\u0300\u0301\u0303\u0309\u0323"
    letters = (unicodedata.normalize("NFD", letter) for letter in text)
    return "".join(
        unicodedata.normalize("NFC", re.sub(f"[{tones}]", "", parts)) + re.sub(f"[^{tones}]", "", parts)
        for parts in letters
    )


def generate_scenarios():
    templates = itertools.cycle(PAGE_TEMPLATES)
    for name, text, encoding in iter_legacy_sentences():
        yield from _generate_legacy_scenarios(name, text, encoding, templates)
    for language, (_, text) in SENTENCES.items():
        yield from _generate_unicode_scenarios(language, text, templates)


def _generate_legacy_scenarios(name, text, encoding, templates):
    body, raw = f"<p>{text}</p>", encode_text(text, encoding)
    for category, label in (
        ("right label", encoding),
        ("says UTF-8", "utf-8"),
        ("undeclared", ""),
        ("says Latin-1", "latin1"),
    ):
        yield Scenario(category, name, encode_text(build_page(body, label, next(templates)), encoding), text)
    yield Scenario(
        "wrong header", name, encode_text(build_page(body, encoding), encoding), text, "text/html; charset=iso-8859-1"
    )
    yield Scenario("plain text", name, encode_text(f"{text}\r\n", encoding), text)
    yield Scenario("stale meta", name, build_page(body, encoding, next(templates)).encode(), text)
    if encoding == "ISO-2022-JP":
        return
    doubled_text = f"{text}</p>\n<p>{text}"
    mixed_page = build_page(f"<p>{text}</p>\n<p>@@</p>", "utf-8", next(templates)).encode().replace(b"@@", raw)
    yield Scenario("legacy part in UTF-8", name, mixed_page, doubled_text)
    mixed_page = encode_text(build_page(f"{body * 3}\n<p>@@</p>", encoding, next(templates)), encoding).replace(
        b"@@", text.encode()
    )
    yield Scenario("UTF-8 part in legacy", name, mixed_page, doubled_text)
    for wrong_encoding in ("windows-1252", "windows-1251") if encoding == "KOI8-R" else ("windows-1252",):
        if (mojibake := misdecode_bytes(raw, wrong_encoding)) != text and encoding != "macintosh":
            yield Scenario(
                "legacy misread",
                f"{name} as {wrong_encoding}",
                build_page(f"<p>{mojibake}</p>", "utf-8", next(templates)).encode(),
                text,
            )
            partial_page = build_page(f"{body}\n<p>{mojibake}</p>", "utf-8", next(templates)).encode()
            yield Scenario("legacy misread in part", f"{name} as {wrong_encoding}", partial_page, doubled_text)


def _generate_unicode_scenarios(language, text, templates):
    body = f"<p>{text}</p>"
    yield Scenario("correct UTF-8", language, build_page(body, "utf-8", next(templates)).encode(), text)
    yield Scenario("BOM", language, build_page(body, "", next(templates)).encode("utf-8-sig"), text)
    for codec in ("utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        yield Scenario(
            "UTF-16 and UTF-32", f"{language} {codec}", build_page(body, "utf-8", next(templates)).encode(codec), text
        )
    yield Scenario("cut off", language, f"<title>x</title>{body}<p>€".encode()[:-1], text)
    for wrong_encoding in WRONG_ENCODINGS:
        mojibake = misdecode_bytes(text.encode(), wrong_encoding)
        name = f"{language} as {wrong_encoding}"
        yield Scenario("UTF-8 misread", name, build_page(f"<p>{mojibake}</p>", "utf-8", next(templates)).encode(), text)
        partial_page = build_page(f"{body}\n<p>{mojibake}</p>", "utf-8", next(templates)).encode()
        yield Scenario("UTF-8 misread in part", name, partial_page, f"{text}</p>\n<p>{text}")
    misdecoded_once = misdecode_bytes(text.encode(), "windows-1252")
    yield Scenario(
        "UTF-8 misread twice",
        language,
        build_page(f"<p>{misdecode_bytes(misdecoded_once.encode(), 'windows-1252')}</p>").encode(),
        text,
    )
    references = misdecoded_once.encode("ascii", "xmlcharrefreplace").decode()
    yield Scenario("garbled references", language, build_page(f"<p>{references}</p>").encode(), text)


def is_recovered(repaired, expected_text):
    return expected_text in html.unescape(repaired.decode())


def iter_corpus_pages():
    """Iterate over the name, bytes, correct Content-Type and text of each corpus page, in its encoding and in UTF-8."""
    for case in load_shared_cases("corpus/pages.jsonl"):
        media_type = {"xml": "application/xml", "html": "text/html"}.get(case["id"].rpartition(".")[2], "text/plain")
        text = decode_as(case["data"], case["encoding"])
        yield case["id"], case["data"], f"{media_type}; charset={case['encoding']}", text
        yield f"{case['id']} in UTF-8", text.encode(), f"{media_type}; charset=utf-8", text


def strip_declarations(text):
    return re.sub(r"(?i)<meta[^>]*charset[^>]*>|<\?xml[^>]*>", "", text.removeprefix("\ufeff"))
