"""Fuzz the decoders, the tokenizer, the prescan and the header parser, each against its oracle.

Only InputError may be raised, and repair is idempotent.

pip install atheris; python -m tests.fuzz.fuzz_parsers -max_total_time=60 -max_len=200
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["encodingmatrix"]):
    import encodingmatrix as em
    from encodingmatrix.sniffing import POLICIES
    from tests.decoding.test_decoders import check_against_oracle, check_groups_and_counts
    from tests.differential.test_structure import check_against_reference_implementation
    from tests.markup.test_token_index import check_against_turbohtml
    from tests.oracles import generate_adversarial_documents, generate_byte_streams

SEEDS = [
    b'<meta http-equiv="Content-Type" content="text/html; charset=gbk"><!--<meta charset=l2>-->',
    b"<?xml version='1.0' encoding='sjis'?><!DOCTYPE html><script><!--<script></script>--></script>",
    b'text/html; charset="g\\bk"; charset=l2, */*',
    b"http://u@example.xn--p1ai.:80/",
]


def check_decoders(data):
    for encoding in em.Encoding:
        check_against_oracle(data, encoding)
    check_groups_and_counts(data)


def check_sniffing(data):
    text = data.decode(errors="surrogateescape")
    for policy in POLICIES:
        assert em.decode(data, policy=policy)[1] == em.sniff(data, policy=policy).encoding
    for keyword in ("content_type", "transport_encoding", "url", "locale"):
        with contextlib.suppress(em.InputError):
            assert em.sniff(b"<p>", **{keyword: text}).encoding == em.decode(b"<p>", **{keyword: text})[1]


def check_report(data):
    with contextlib.suppress(em.InputError):
        em.analyze(data).to_json()
        repaired = em.repair(data).data
        assert em.repair(repaired).data.decode() == repaired.decode()


CHECKS = [check_decoders, check_against_turbohtml, check_against_reference_implementation, check_sniffing, check_report]


def check_input(data):
    if data:
        CHECKS[data[0] % len(CHECKS)](data[1:])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for seed_index, seed in enumerate([*SEEDS, *generate_adversarial_documents(40), *generate_byte_streams(20)]):
            for check_index in range(len(CHECKS)):
                Path(corpus, f"{seed_index}-{check_index}").write_bytes(bytes([check_index]) + seed)
        atheris.Setup([*sys.argv, corpus], check_input)
        atheris.Fuzz()
