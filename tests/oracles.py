"""A third-party reference decoder, and seeded input generators for differential tests."""

import random

import turbohtml.detect  # noqa: F401 (registers the whatwg-* codecs)

from encodingmatrix import Encoding

# Bytes and sequences at the boundaries of the decoders' states.
_BYTE_FRAGMENTS = [
    *(bytes([byte]) for byte in b'\0\n\x0e\x1b !"$(09<@AB\\]`a~\x7f\x80\x81\x84\x88\x8e\x8f\x90\x9f'),
    *(bytes([byte]) for byte in b"\xa0\xa1\xa2\xa4\xad\xb7\xbf\xc2\xd8\xdc\xdf\xe0\xe3\xed\xf0\xf4\xfc\xfe\xff"),
    *(b"\x1b(B", b"\x1b(J", b"\x1b(I", b"\x1b$B", b"\x1b$@", b"\xef\xbf\xbd", b"\x84\x31\xa4\x37", b"\xfd\xff"),
    *(b"\x81\x30", b"\x8f\xa2\xb7", b"\xa2\x41", b"\xa1\xc1", b"\x88\x62", b"\xa1\x45"),
]
_MARKUP_FRAGMENTS = [
    *(b"<svg>", b"</svg>", b"<desc>", b"<textarea>", b"</textarea>", b"<![CDATA[", b"]]>", b"<!--", b"-->"),
    *(b"<script>", b"</script>", b'<a title="', b'">', b"<b onclick='", b"'>", b"<", b">", b"x", b" ", b"\\", b"`"),
    *(b"\x83", b"\xa5", b"\x81\x30", b"<x\x83A>", b"</x\x83a>", b"<x\xdb>", b"</x\xdc>", b"<x\0>", b"</x\x0e>"),
    *(b"\x1b(B", b"\x1b(J", b"\x1b$B", "<u>".encode("utf-16-le"), b"<u>", b"<u>"),
]
_MARKUP_PREFIXES = [b"", b"", b"<svg>", b"<svg><![CDATA[", b"<svg><x\x83A><desc>", b"<svg><x\xdb><desc>", b"<script>"]
_MARKUP_SUFFIXES = [b"", b"<u>", b"<textarea><u>"]


def decode_with_oracle(data, encoding):
    """Decode `data` with turbohtml's independent implementation of the WHATWG decoder for `encoding`."""
    if encoding is Encoding.REPLACEMENT:
        return "\ufffd" if data else ""
    return data.decode(f"whatwg-{encoding.lower()}")


def generate_byte_streams(count, max_length=40, seed=1):
    """Generate `count` byte strings of under `max_length` decoder edge cases each, or of as many random bytes."""
    rng = random.Random(seed)
    for _ in range(count):
        length = rng.randrange(max_length)
        alphabet = rng.sample(_BYTE_FRAGMENTS, rng.choice([2, 4, 8, len(_BYTE_FRAGMENTS)]))
        yield rng.randbytes(length) if rng.random() < 0.2 else b"".join(rng.choices(alphabet, k=length))


def generate_adversarial_documents(count, seed=1):
    """Generate `count` inert documents that are dense in markup whose tokenization depends on the encoding."""
    rng = random.Random(seed)
    for _ in range(count):
        fragments = rng.choices(rng.sample(_MARKUP_FRAGMENTS, 7), k=rng.randrange(9))
        yield rng.choice(_MARKUP_PREFIXES) + b"".join(fragments) + rng.choice(_MARKUP_SUFFIXES)


def build_parser_differential_document() -> bytes:
    """Build a document with inert tags that a byte-level filter parses as comments or text, but a browser does not."""
    return (
        b"<!doctype html>\n<title>Markup that depends on the encoding</title>\n"
        b"<script>const path = '\xb3\\\\';</script>\n"
        b"<svg><![CDATA[\xb3]]><!--]]></svg><i id=after-cdata></i>-->\n"
        b"<p><\x1b(Bb id=after-escape></b></p>\n"
    )
