"""The text box's answers, and which pastes it takes."""

import pytest

from encodingmatrix.mojibake.strings import ungarble
from encodingmatrix.web_api.text_box import MAX_INPUT_CHARACTERS, belongs_in_text_box, build_mojibake_view


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ('1.2.3.4 "GET /wiki/Caf%C3%A9%20noir HTTP/1.1" 200', '1.2.3.4 "GET /wiki/Café noir HTTP/1.1" 200'),
        ("Запрос: %CF%F0%E8%E2%E5%F2%2C%20%EC%E8%F0", "Запрос: Привет, мир"),
        ("検索：%8B%9E%93s%82%CC%93V%8BC", "検索：京都の天気"),
        ("%25D0%259F%25D1%2580%25D0%25B8", "При"),
        ("q=%u041F%u0440%u0438%20%u0432", "q=При в"),
        ("GrÃ¼ÃŸe von example.org/Caf%C3%A9", "Grüße von example.org/Café"),
    ],
)
def test_text_box_decodes_percent_escapes_inside_text(text, expected_text):
    assert build_mojibake_view(text)["best"]["text"] == expected_text
    assert belongs_in_text_box(text, "auto")


@pytest.mark.parametrize("text", ["Internationalization", "facade", "555-123-4567", "5551234567", "100% sure"])
def test_text_box_does_not_offer_words_as_bytes(text):
    assert build_mojibake_view(text)["best"] is None


@pytest.mark.parametrize("text", ["GrÃ¼ÃŸe aus KÃ¶ln", "‹ž“s", "Wroc³aw", "é", "caf\ufffd", "GrÃ¼ÃŸe aus K\ufffdln"])
def test_text_box_is_green_only_when_sure_and_nothing_is_lost(text):
    result, view = ungarble(text), build_mojibake_view(text)
    assert (view["tone"] == "ok") is (result.sure and not result.lost)
    assert view["confidence"].endswith("% confidence")


@pytest.mark.parametrize(
    ("text", "paste_format"),
    [("8B 9E 93 73", "auto"), ("caf%E9", "auto"), ("facade", "hex"), ("é" * (MAX_INPUT_CHARACTERS + 1), "auto")],
    ids=["hex", "escapes", "explicit-format", "long"],
)
def test_bytes_and_long_text_do_not_belong_in_text_box(text, paste_format):
    assert not belongs_in_text_box(text, paste_format)
