import math

from encodingmatrix.guessing.prefilter import ByteCostTable, quantize_cost

LATIN_1_TABLE = bytes(range(256)).decode("latin-1")


def compute_character_steps(character, tags, is_beside_ascii):
    return [ord(character) + len(tag) + (1000 if is_beside_ascii else 0) for tag in tags]


def test_byte_cost_table_sums_priors_and_byte_costs_per_pair():
    priors = {"multi-byte": {"ja": 0.5}, "unused": {}, "single-byte": {"fr": 0.25, "fur": 0.125}}
    table = ByteCostTable(priors, {"single-byte": LATIN_1_TABLE}.get, compute_character_steps)
    assert table.pairs == [("multi-byte", "ja"), ("single-byte", "fr"), ("single-byte", "fur")]
    assert table.slice_by_encoding == {"multi-byte": slice(0, 1), "single-byte": slice(1, 3)}
    prior_steps = [quantize_cost(-math.log(prior)) for prior in (0.5, 0.25, 0.125)]
    # The sum exceeds 16 bits, and must not carry into the next pair.
    byte_steps = [0, 300 * (0xE9 + 2) + 1000, 300 * (0xE9 + 3) + 1000]
    assert table.sum_costs(b"\xe9" * 300, b"\xe9") == list(map(sum, zip(prior_steps, byte_steps, strict=True)))
