"""`em.ungarble_column`, and the pooled evidence that it shares with documents."""

import math
import random

import pytest

import encodingmatrix as em
from tests.mojibake.generator import misdecode_bytes

RUSSIAN_NAMES = "Александр Екатерина Владимир Наталья Юля Ян Оля Ия Дмитрий Светлана Лев Анастасия".split()
FRENCH_WORDS = "père été déjà crème fenêtre garçon".split()


def misdecode_cells(cells, codec, wrong_codec="cp1252"):
    return [misdecode_bytes(cell.encode(codec), wrong_codec) for cell in cells]


def test_column_keeps_other_values_and_unchanged_strings():
    values = ["MÃ¼nchen", None, 3, math.nan, b"caf\xc3\xa9", ["Ã©"], "", "Zürich", "MÃ¼nchen"]
    result = em.ungarble_column(iter(values))
    assert result[0] == result[-1] == "München"
    assert all(actual is expected for actual, expected in zip(result[1:-1], values[1:-1], strict=True))


@pytest.mark.parametrize("arguments", [("cafÃ©",), (b"x",), (None,), (["é"], "Polish")])
def test_column_rejects_invalid_arguments(arguments):
    with pytest.raises(em.InputError):
        em.ungarble_column(*arguments)


def test_column_fixes_short_cells_with_evidence_of_others():
    cells = misdecode_cells(RUSSIAN_NAMES, "cp1251")
    assert not all(em.ungarble(cell).sure and em.ungarble(cell).steps for cell in cells)
    assert em.ungarble_column(cells) == RUSSIAN_NAMES


def test_column_of_one_cell_applies_only_sure_fix():
    results = {cell: em.ungarble(cell) for cell in misdecode_cells(RUSSIAN_NAMES, "cp1251")}
    assert any(result.steps and not result.sure for result in results.values())
    for cell, result in results.items():
        assert em.ungarble_column([cell]) == [result.text if result.sure else cell]


@pytest.mark.parametrize("seed", range(4))
def test_column_result_does_not_depend_on_order(seed):
    greek_cells = ["Καλημέρα σας φίλοι μου", "Η βιβλιοθήκη της πόλης"]
    expected = [*RUSSIAN_NAMES[:4], *greek_cells, *FRENCH_WORDS, "Müller", "Größe"]
    cells = misdecode_cells(expected[:4], "cp1251") + misdecode_cells(greek_cells, "cp1253") + FRENCH_WORDS
    pairs = list(zip(cells + misdecode_cells(expected[-2:], "utf-8"), expected, strict=True))
    random.Random(seed).shuffle(pairs)
    assert em.ungarble_column(cell for cell, _ in pairs) == [text for _, text in pairs]


def test_column_keeps_coincidence_among_mojibake_and_correct_cells():
    correct = [f"{word} {number}" for word in FRENCH_WORDS for number in range(40)]
    coincidences = ['Kugelhahn Ø½"', "„Viel Spaß“"[1:], "63.6 Å² surface"]
    cells = [*correct, *misdecode_cells(correct[::20], "utf-8"), *coincidences]
    assert em.ungarble_column(cells) == [*correct, *correct[::20], *coincidences]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("ï»¿customer_id", "customer_id"),
        ("cafÃƒÂ©", "café"),
        ("SofÃa RÃos", "Sofía Ríos"),
        ("=?UTF-8?B?0KHRh9GR0YIg0LfQsCDQvNCw0Lk=?=", "Счёт за май"),
        ("\x1b$B$$$D$b$*@$OC$K$J$C$F$*$j$^$9!#\x1b(B", "いつもお世話になっております。"),
        (b"Backup finished without errors".decode("utf-16-le"), "Backup finished without errors"),
        ("Größe".encode().decode("ascii", "surrogateescape"), "Größe"),
        ("Un cafÃ© trÃ¨s fort.\n" * 40, "Un café très fort.\n" * 40),
    ],
    ids=lambda text: ascii(text[:16]),
)
def test_long_column_finds_each_kind_in_one_cell(cell, expected):
    others = [f"Gómez {number}" for number in range(30)]
    result = em.ungarble_column([*misdecode_cells(others, "utf-8"), cell])
    assert result == [*others, expected]
    assert em.ungarble_column(result) == result
