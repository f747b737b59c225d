import json
import random
from itertools import product

import pytest

import encodingmatrix as em
from encodingmatrix.decoding import (
    ASCII_COMPATIBLE,
    CHUNK_BYTES,
    MULTI_BYTE,
    SINGLE_BYTE,
    Encoding,
    count_all_errors,
    count_errors,
    decode_as,
    decode_span,
    decode_strictly,
    group_equivalent_encodings,
    iter_characters,
    iter_error_spans,
)
from tests.oracles import decode_with_oracle, generate_byte_streams
from tests.shared import get_shared_path
from tools import decoder_tables

NON_SINGLE_BYTE = [encoding for encoding in Encoding if encoding not in SINGLE_BYTE]


def test_committed_tables_match_generator_output():
    indexes = json.loads(get_shared_path("whatwg/indexes.json").read_bytes())
    assert decoder_tables.render_module(indexes) == decoder_tables.OUTPUT_PATH.read_text()


def test_names_and_labels_match_encoding_standard():
    entries = [
        entry
        for group in json.loads(get_shared_path("whatwg/encodings.json").read_bytes())
        for entry in group["encodings"]
    ]
    assert [entry["name"] for entry in entries] == list(Encoding)
    name_by_label = {label: entry["name"] for entry in entries for label in entry["labels"]}
    assert (len(name_by_label), len(ASCII_COMPATIBLE)) == (228, 36)
    assert {label: em.normalize_label(f"\t{label.upper()} ") for label in name_by_label} == name_by_label


@pytest.mark.parametrize("label", ["", "\u212aoi8-r", "\xa0utf-8", "utf-8\v", "utf-32", "\ud800"])
def test_invalid_label_is_rejected(label):
    assert em.normalize_label(label) is None
    with pytest.raises(em.InputError, match="not the label"):
        em.decode_as(b"", label)


def test_html5rw_functions_handle_names_and_boms():
    assert em.encoding_to_string(Encoding.SHIFT_JIS) == "shift_jis"
    boms = [b"\xef\xbb\xbfa", b"\xff\xfe\0\0", b"\xfe\xff", b"\xef\xbb", b""]
    assert list(map(em.sniff_bom, boms)) == [("UTF-8", 3), ("UTF-16LE", 2), ("UTF-16BE", 2), None, None]
    assert em.decode_as(b"\xef\xbb\xbfa", "utf8") == "\ufeffa"


@pytest.mark.parametrize("encoding", Encoding)
def test_decode_as_matches_oracle_on_all_short_sequences(encoding):
    sequences = [bytes([byte]) for byte in range(256)] + list(map(bytes, product(range(256), repeat=2)))
    if encoding in SINGLE_BYTE:
        sequences = [b"".join(sequences)]
    if encoding is Encoding.ISO_2022_JP:
        sequences += [escape + pair for escape in (b"\x1b$B", b"\x1b(I", b"\x1b(J") for pair in sequences[: 0x81 * 256]]
    assert [data for data in sequences if em.decode_as(data, encoding) != decode_with_oracle(data, encoding)] == []


@pytest.mark.parametrize("encoding", MULTI_BYTE)
def test_count_errors_matches_oracle_on_all_byte_pairs(encoding):
    for prefix, lead in product([b"", b"\x8f"] if encoding is Encoding.EUC_JP else [b""], range(0x80, 0x100)):
        data = b"".join(prefix + bytes([lead, trail]) + b" " for trail in range(256))
        text = decode_with_oracle(data, encoding)
        assert (em.decode_as(data, encoding), count_errors(data, encoding)) == (text, text.count("\ufffd"))


@pytest.mark.slow
def test_gb18030_matches_oracle_on_all_four_byte_sequences():
    leads, digits = range(0x81, 0xFF), range(0x30, 0x3A)
    data = b"".join(map(bytes, product(leads, digits, leads, digits)))
    text = decode_with_oracle(data, Encoding.GB18030)
    assert em.decode_as(data, "gb18030") == text
    assert count_errors(data, Encoding.GB18030) == text.count("\ufffd") - 1


def check_against_oracle(data, encoding):
    """Assert that every decoding function agrees with the oracle on `data`. Return the characters and error spans."""
    text = decode_with_oracle(data, encoding)
    characters = list(iter_characters(data, encoding))
    error_spans = [(character.start, character.end) for character in characters if character.is_error]
    assert em.decode_as(data, encoding) == "".join(character.text for character in characters) == text, data
    assert [0, *(character.end for character in characters)] == [
        *(character.start for character in characters),
        len(data),
    ], data
    assert list(iter_error_spans(data, encoding)) == error_spans, data
    assert count_errors(data, encoding) == len(error_spans), data
    return characters, error_spans


@pytest.mark.parametrize("encoding", [*NON_SINGLE_BYTE, Encoding.WINDOWS_1253])
def test_decoder_matches_oracle_on_random_streams_and_ranges(encoding):
    rng = random.Random(2)
    for data in generate_byte_streams(1500):
        characters, error_spans = check_against_oracle(data, encoding)
        start = rng.randrange(len(data) + 1)
        assert list(iter_characters(data, encoding, start)) == [
            character for character in characters if character.end > start
        ], (
            data,
            start,
        )
        end = rng.randrange(len(data) + 2)
        expected_text = "".join(
            character.text
            for character in characters
            if character.end > start and character.start < end and start < end
        )
        assert decode_span(data, encoding, (start, end)) == expected_text, (data, start, end)
        assert list(iter_error_spans(data, encoding, start)) == [span for span in error_spans if span[0] >= start], (
            data,
            start,
        )


@pytest.mark.parametrize("encoding", NON_SINGLE_BYTE)
@pytest.mark.slow
def test_decoder_matches_oracle_across_chunk_boundaries(encoding):
    rng = random.Random(3)
    non_final_bytes = b"".join(rng.choices([b"\x81", b"\x30", b"\x8f", b"\xa2", b"\xe3"], k=CHUNK_BYTES + 9))
    only_leads = bytes(rng.choices(b"\xe0\xea\xfb", k=CHUNK_BYTES + 1))
    check_against_oracle(non_final_bytes + b" " + only_leads + rng.randbytes(CHUNK_BYTES // 2), encoding)


@pytest.mark.parametrize(
    ("encoding", "data", "expected_spans"),
    [
        pytest.param("Shift_JIS", b'a\x83"', [(1, 2)], id="ascii-trail-is-restored"),
        pytest.param("EUC-JP", b"\x8f\xa1\xa1a", [(0, 3)], id="three-bytes"),
        pytest.param("gb18030", b"a\x81\x30\x81", [(1, 4)], id="truncated-four-byte-sequence"),
        pytest.param("gb18030", b"\x84\x31\xa4\x37", [], id="encoded-replacement-character"),
        pytest.param("UTF-8", b"\xef\xbf\xbd\xe3\x81a\xc0\xbc", [(3, 5), (6, 7), (7, 8)], id="maximal-subparts"),
        pytest.param("UTF-16LE", b"\xfd\xff\0\xd8a", [(2, 5)], id="surrogate-and-odd-byte"),
        pytest.param("ISO-2022-JP", b"\x1b(B\x1b(Ja", [(3, 6)], id="consecutive-escapes"),
    ],
)
def test_iter_error_spans_covers_invalid_bytes(encoding, data, expected_spans):
    assert list(iter_error_spans(data, Encoding(encoding))) == expected_spans


def check_groups_and_counts(data):
    """Assert that the shortcuts for grouping, strict decoding and error counting agree with full decoding."""
    encodings_by_text = {}
    for encoding in Encoding:
        encodings_by_text.setdefault(decode_with_oracle(data, encoding), []).append(encoding)
    assert group_equivalent_encodings(data) == list(map(tuple, encodings_by_text.values())), data
    for encoding in MULTI_BYTE:
        assert decode_strictly(data, encoding) == (None if "\ufffd" in (text := decode_as(data, encoding)) else text)
    assert count_all_errors(data) == {encoding: count_errors(data, encoding) for encoding in Encoding}, data


def test_groups_and_error_counts_match_full_decoding():
    padding = b"<p>plain words, " * 20
    streams = list(generate_byte_streams(500, max_length=12, seed=4))
    for data in streams + [padding + data + padding for data in streams[:250]]:
        check_groups_and_counts(data)
