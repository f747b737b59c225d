"""Skipping the runs of equal bytes does not change the result of verification."""

import random
from collections import Counter

from encodingmatrix import Change, Document, Repair, Span
from encodingmatrix.analysis import Analysis
from encodingmatrix.migrating import verification

FRAGMENTS = b"""<p> </p> </b> </b> text text <meta> </meta> <script> </script> <title> </title> <!-- --> <a/b=" " >
<![CDATA[ ]]> < </ \xef\xbb\xbf""".split()


def generate_repair(rng):
    """Generate a page and an edited copy. Most edits are reported, and some are not."""
    fragments = rng.choices(FRAGMENTS + [b"<svg>"] * (rng.random() < 0.2), k=40)
    edited_fragments, changes = fragments.copy(), []
    for index in rng.sample(range(len(fragments)), 2):
        edited_fragments[index] = rng.choice(
            [rng.choice(FRAGMENTS), fragments[index].upper(), fragments[index] + b"<meta>"]
        )
        start = len(b"".join(fragments[:index]))
        if rng.random() < 0.8:
            changes.append(Change("query-encoded", "", Span(start, start + len(fragments[index]))))
    repair = Repair(b"".join(edited_fragments), tuple(changes), 0, "UTF-8", ())
    return repair, Analysis(Document("a.html", b"".join(fragments)), encoding="utf-8")


def test_token_comparison_with_skipping_equals_full_comparison(monkeypatch):
    rng, result_counts = random.Random(0), Counter()
    for _ in range(1500):
        repair, analysis = generate_repair(rng)
        results = []
        for min_skipped_bytes in 0, 1 << 20:
            monkeypatch.setattr(verification, "_MIN_SKIPPED_BYTES", min_skipped_bytes)
            results.append(verification._has_same_tokens(repair, analysis))
        result_counts[tuple(results)] += 1
    assert set(result_counts) == {(False, False), (True, True)}
