import pytest

import encodingmatrix as em
from tests.oracles import decode_with_oracle
from tests.shared import load_shared_cases

PAGE = "<!--注--><script>'字'</script><img alt='絵'><p>\n  本文です\n</p><title>京都</title>"


def get_reading(matrix, encoding):
    return next(reading for reading in matrix.readings if encoding in reading.encodings)


@pytest.mark.parametrize(
    ("codec", "encoding"),
    [("cp932", "Shift_JIS"), ("utf-8-sig", "UTF-8"), ("utf-16-be", "UTF-16BE"), ("iso2022_jp", "ISO-2022-JP")],
)
def test_columns_prefer_visible_text(codec, encoding):
    matrix = em.matrix(PAGE.encode(codec))
    assert [column.place for column in matrix.columns] == ["title", "text", "attribute", "comment", "script"]
    assert get_reading(matrix, encoding).samples == ("京都", "本文です", "絵", "<!--注-->", "'字'")
    assert get_reading(matrix, encoding).errors == 0


def test_every_reading_samples_same_span():
    matrix = em.matrix(PAGE.encode("cp932"))
    assert (get_reading(matrix, "windows-1252").sample, get_reading(matrix, "windows-1252").more_spans) == ("‹ž“s", 4)
    assert (get_reading(matrix, "UTF-8").sample, get_reading(matrix, "replacement").sample) == (
        "\ufffd\ufffd\ufffds",
        "\ufffd",
    )


def test_long_sample_is_truncated_at_character_boundary():
    assert set(get_reading(em.matrix(("a" + "語" * 500).encode()), "UTF-8").sample) == {"a", "語"}


def test_matrix_groups_encodings_for_ascii_and_empty_input():
    matrix = em.matrix(b"<p>Plain words</p>")
    assert [len(reading.encodings) for reading in matrix.readings] == [37, 1, 1, 1]
    assert (matrix.readings[0].sample, matrix.differing_spans) == ("Plain words", 0)
    assert em.matrix(b"").readings == (em.Reading(tuple(em.Encoding), 0, "", (), 0),)


def test_encoded_replacement_character_is_not_counted_as_error():
    assert get_reading(em.matrix("a\ufffd".encode() + b"\xff"), "UTF-8").errors == 1


def test_readings_match_oracle_on_corpus():
    for page in load_shared_cases("corpus/pages.jsonl")[::5]:
        data, encodings_by_text = page["data"], {}
        for encoding in em.Encoding:
            encodings_by_text.setdefault(decode_with_oracle(data, encoding), []).append(encoding)
        for reading, (text, encodings) in zip(em.matrix(data).readings, encodings_by_text.items(), strict=True):
            assert (list(reading.encodings), reading.sample in text) == (encodings, True), page["id"]
            if not {"UTF-8", "UTF-16BE", "UTF-16LE"} & set(encodings):
                assert reading.errors == text.count("\ufffd"), page["id"]
