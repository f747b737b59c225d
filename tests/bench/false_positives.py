"""Measure how many correct pages repair() changes, and how many wrong declarations it detects.

Pages are built from the system's gettext catalogs, and from any under the directory ENCODINGMATRIX_CATALOGUES.
"""

import argparse
import os
import random
from collections import Counter

import encodingmatrix as em
from encodingmatrix.guessing.languages import LANGUAGES
from tests.bench.catalogs import SYSTEM_LOCALE_DIRECTORY, build_page, iter_legacy_encodings, iter_samples

DEFAULT_PAGES_PER_LOCALE = 40


def generate_correct_pages(sample, rng):
    """Generate (encoding, page) for `sample` in UTF-8, its most common legacy encoding, and sometimes a random one."""
    yield "UTF-8", build_page(sample.body, "utf-8").encode()
    if legacy_encodings := [encoding for encoding, _ in iter_legacy_encodings(sample.body)]:
        second_encoding = rng.choice(legacy_encodings) if rng.random() < 0.5 else legacy_encodings[0]
        for encoding in dict.fromkeys((legacy_encodings[0], second_encoding)):
            yield encoding, dict(iter_legacy_encodings(build_page(sample.body, encoding)))[encoding]


def measure_false_positives(samples):
    counts, rng = Counter(), random.Random(0)
    for sample in samples:
        expected_text = build_page(sample.body, "utf-8")
        for encoding, data in generate_correct_pages(sample, rng):
            category, result = "UTF-8" if encoding == "UTF-8" else "legacy", em.repair(data)
            counts[category] += 1
            counts[category, "uncertain"] += not result.sure
            if result.data.decode() != expected_text:
                counts[category, "changed"] += 1
                word_pairs = zip(expected_text.split(), result.data.decode().split(), strict=False)
                expected, actual = next((pair for pair in word_pairs if pair[0] != pair[1]), ("", ""))
                print(
                    f"  {sample.locale} {sample.catalog_name}, {encoding} decoded as {result.encoding}: "
                    f"{expected!r} to {actual!r}"
                )
    for category in ("UTF-8", "legacy"):
        print(
            f"correct pages, {category}: {counts[category, 'changed']} of {counts[category]} changed, "
            f"{counts[category, 'uncertain']} reported as uncertain"
        )


def measure_recall(samples):
    """Count the repairs of pages that declare iso-8859-1, but use another typical encoding of a supported language."""
    counts = Counter()
    for sample in (sample for sample in samples if sample.locale[:2] in LANGUAGES):
        encoding, data = next(iter_legacy_encodings(build_page(sample.body, "iso-8859-1")), ("", b""))
        if encoding == "windows-1252" or encoding not in LANGUAGES[sample.locale[:2]].encodings:
            continue
        if sample.body in em.repair(data).data.decode():
            counts["repaired"] += 1
        elif sample.body in em.repair(data, suspected=True).data.decode():
            counts["suspected"] += 1
        else:
            counts["missed"] += 1
    print(
        f"declared as iso-8859-1: {counts['repaired']} of {counts.total()} repaired, "
        f"{counts['suspected']} more suspected"
    )


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=DEFAULT_PAGES_PER_LOCALE, help="number of pages per locale")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    directories = filter(None, (SYSTEM_LOCALE_DIRECTORY, os.environ.get("ENCODINGMATRIX_CATALOGUES")))
    samples = list(iter_samples(directories, options.pages, options.seed))
    print(f"{len(samples)} texts in {len({sample.locale for sample in samples})} locales")
    measure_false_positives(samples)
    measure_recall(samples[::3])


if __name__ == "__main__":
    main(None)
