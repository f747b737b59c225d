"""Fuzz share links: only InputError may be raised, and every valid link round-trips.

pip install atheris; python -m tests.fuzz.fuzz_links -max_total_time=60
"""

import base64
import sys
import tempfile
import zlib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["encodingmatrix"]):
    from encodingmatrix.limits import InputError
    from encodingmatrix.links import make_fragment, open_link

CONTENT = (
    b'{"document":{"name":"a","url":"http://a/","containers":["har"],"already_decoded":true},'
    b'"settings":{"locale":"ja","encoding":"gbk"},"excerpt_of":9}\n<p>'
)


def encode_fragment(compressed):
    """Return a fragment for `compressed` with a valid checksum, which the fuzzer could not find by mutation."""
    payload = base64.urlsafe_b64encode(compressed).rstrip(b"=")
    return f"v1.{payload.decode()}.{zlib.crc32(payload):08x}"


def check_input(data):
    for text in (
        data.decode(errors="surrogateescape"),
        encode_fragment(data),
        encode_fragment(zlib.compress(data, wbits=-15)),
    ):
        try:
            link = open_link(text)
        except InputError:
            continue
        assert open_link(make_fragment(link)) == link


if __name__ == "__main__":
    compressed = zlib.compress(CONTENT, wbits=-15)
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate([CONTENT, compressed, encode_fragment(compressed).encode()]):
            Path(corpus, str(index)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], check_input)
        atheris.Fuzz()
