"""Maps fuzzer bytes to a mix of correct text, mojibake and markup, since random text is never mojibake."""

import json

import encodingmatrix as em
from tests.guessing.sentences import SENTENCES

TEXTS = [text for _, text in SENTENCES.values()]
WRONG_CODECS = "cp1252 cp1252 latin-1 cp1251 cp1250 cp437 mac-roman koi8-r gbk cp932 cp949 cp950".split()
SOURCE_CODECS = "utf-8 utf-8 utf-8 cp1251 cp1250 cp1252 gbk cp932".split()
SEPARATORS = [
    " ",
    " ",
    "",
    "\n",
    "<p>",
    "<p>",
    "</p>",
    "<td>",
    '"',
    "'",
    "?",
    "&nbsp;",
    "<code>",
    "</code>",
    "<a href=",
    ">",
]
CORRUPTIONS = [
    *[str] * 4,
    str.lower,
    lambda text: text.replace("\xa0", " "),
    lambda text: text.replace("\ufffd", "?"),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
]


def build_mixed_text(data):
    """Build one fragment of text and one separator for every seven bytes of `data`."""
    text = ""
    for text_index, start, length, source_index, codec_index, corruption_index, separator_index in zip(
        *[iter(data)] * 7, strict=False
    ):
        fragment = TEXTS[text_index % len(TEXTS)][start % 32 :][: 1 + length % 48]
        if source_index % 4:
            raw = fragment.encode(SOURCE_CODECS[source_index // 4 % len(SOURCE_CODECS)], "ignore")
            fragment = CORRUPTIONS[corruption_index % len(CORRUPTIONS)](
                raw.decode(WRONG_CODECS[codec_index % len(WRONG_CODECS)], "replace")
            )
        text += fragment + SEPARATORS[separator_index % len(SEPARATORS)]
    return text


def check_invariants(data):
    """Assert that steps are reported exactly for changes, that repair is idempotent, and that JSON stays valid."""
    text = build_mixed_text(data)
    for ungarble_input in text, data.decode(errors="surrogateescape"):
        result = em.ungarble(ungarble_input)
        assert bool(result.steps) == (result.text != ungarble_input)
    repaired = em.repair(f"<!DOCTYPE html><meta charset=utf-8><p>{text}".encode()).data
    assert em.repair(repaired).data == repaired
    json.loads(em.repair(json.dumps([text, text[::2]], ensure_ascii=False).encode(), name="a.json").data)
