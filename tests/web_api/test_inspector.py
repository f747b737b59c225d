import pytest
from hypothesis import given, strategies as st

from encodingmatrix.decoding import Encoding
from encodingmatrix.web_api.inspector import build_byte_window, compute_strip_bars, find_next_error


@given(st.binary(min_size=1, max_size=80), st.sampled_from(Encoding), st.integers(0, 79))
def test_window_covers_each_byte_exactly_once(data, encoding, start):
    start %= len(data)
    window = build_byte_window(data, encoding, start, start + 16)
    covered_offsets = [offset for character in window["characters"] for offset in range(*character["span"])]
    expected_offsets = range(start, min(start + 16, len(data)))
    assert [offset for offset in covered_offsets if offset in expected_offsets] == list(expected_offsets)
    assert bytes.fromhex(window["hex"]) == data[start : start + 16]


def test_window_starting_at_trail_byte_includes_complete_character():
    character = build_byte_window("京都".encode("shift_jis"), Encoding.SHIFT_JIS, 3, 4)["characters"][0]
    assert (character["span"], character["text"]) == ((2, 4), "都")


@pytest.mark.parametrize(
    ("encoding", "start", "expected_span"),
    [
        pytest.param(Encoding.UTF_8, 0, (1, 2), id="first"),
        pytest.param(Encoding.UTF_8, 2, (3, 4), id="second"),
        pytest.param(Encoding.UTF_8, 4, (1, 2), id="wraps-around"),
        pytest.param(Encoding.WINDOWS_1252, 2, None, id="no-errors"),
    ],
)
def test_find_next_error_searches_cyclically(encoding, start, expected_span):
    assert find_next_error(b"a\xffb\xfe", encoding, start) == expected_span


def test_strip_shows_single_non_ascii_byte_in_large_document():
    bars = compute_strip_bars(b"a" * 240_000 + "é".encode() + b"a" * 239_997 + b"\xff", Encoding.UTF_8)
    assert [index for index, height in enumerate(bars["nonAscii"]) if height >= 0.2] == [240, 479]
    assert [index for index, height in enumerate(bars["errors"]) if height] == [479]
