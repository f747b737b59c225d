"""The packed prefilter against its definition, and its table against the tool that builds it."""

import math
import random
import zlib
from pathlib import Path

import pytest

from encodingmatrix.guessing.pair_costs import BYTE_COSTS_PATH, TABLE_STEP, PairCosts, get_pair_table, select_pairs
from tools.model.byte_costs import build_byte_costs


def test_byte_cost_table_is_current():
    expected = zlib.decompress(build_byte_costs())
    assert zlib.decompress(Path(BYTE_COSTS_PATH).read_bytes()) == expected, "run python -m tools.model.byte_costs"


@pytest.mark.parametrize("length", [1, 20, 5000])
def test_beam_selects_same_pairs_as_full_sort(length):
    costs = PairCosts(b" %s " % bytes(random.Random(length).choices(range(0x41, 0x100), k=length)), ["word"])
    priors = get_pair_table().priors
    margins = costs.compute_margins(priors)
    selected = [(margins[index] * TABLE_STEP, index) for index in select_pairs(margins, 20)]
    assert selected == [entry for entry in costs.sort_pairs(priors) if entry[0] <= 20]


def test_excluded_pairs_are_never_selected():
    table = get_pair_table()
    priors = table.build_priors(lambda name, _tag: 0 if name == "IBM850" else -math.inf)
    margins = PairCosts(b" %s " % "библиотека".encode("cp1251"), []).compute_margins(priors)
    assert {table.pairs[index][0] for index in select_pairs(margins, 100)} == {"IBM850"}
