import pytest

from encodingmatrix.guessing.character_classes import get_character_classes


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Café 1\n", "Aaae  \n"), ("Ã©", "Lo"), ("Ян Ωα", "Cc Gg"), ("の日ｶ", "hhk"), ("â??", "x  ")],
)
def test_get_character_classes_maps_each_character(text, expected):
    assert get_character_classes(text) == expected
    assert get_character_classes(text * 3000) == expected * 3000
