"""Score `ungarble` and ftfy on the held-out sources of the mojibake model, and print a calibration table.

The first run downloads the sources. The arguments are the split, and a factor for the number of examples.
"""

import bisect
import random
import sys
from collections import Counter, defaultdict

import ftfy

import encodingmatrix as em
from tests.guessing.sentences import SENTENCES
from tools.mojibake_model.examples import DERIVED_NEGATIVES, MINED_NEGATIVES, generate_examples

CONFIDENCE_BOUNDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
# The families in which single words have rows of their own.
WORD_FAMILY_PREFIXES = ("correct", "legacy", "UTF-8 as Western", "UTF-8 as another", "UTF-8 as CJK")
COLUMNS = ("exact", "wrong", "sure", "sure+wrong", "ftfy exact", "ftfy wrong")
DOCUMENT_COUNT = 200


def get_row_name(example):
    is_word = example.unit == "word" and example.original.isalpha() and example.family.startswith(WORD_FAMILY_PREFIXES)
    return f"{example.family}, words" if is_word else example.family


def print_accuracy(examples, results):
    """Print each family's rates. "wrong" is a change into another text; "sure+wrong" includes a confident miss."""
    totals = defaultdict(Counter)
    for example, result in zip(examples, results, strict=True):
        is_exact, ftfy_text = example.accepts(result.text), ftfy.fix_encoding(example.text)
        is_ftfy_exact = example.accepts(ftfy_text)
        outcomes = (
            is_exact,
            not is_exact and result.text != example.text,
            result.sure,
            result.sure and not is_exact,
            is_ftfy_exact,
            not is_ftfy_exact and ftfy_text != example.text,
        )
        totals[get_row_name(example)].update(dict(zip(COLUMNS, outcomes, strict=True)), cases=1)
    print(f"{'':40}{'cases':>6}" + "".join(f"{column:>12}" for column in COLUMNS))
    for name, total in sorted(totals.items()):
        print(f"{name:40}{total['cases']:6}" + "".join(f"{total[column] / total['cases']:12.1%}" for column in COLUMNS))


def print_calibration(examples, results):
    bins = defaultdict(list)
    for example, result in zip(examples, results, strict=True):
        bins[bisect.bisect(CONFIDENCE_BOUNDS, result.confidence)].append(
            (result.confidence, example.accepts(result.text))
        )
    print(f"\n{'confidence from':>16}{'cases':>8}{'mean':>8}{'right':>8}")
    for index, rows in sorted(bins.items()):
        confidence, accuracy = (sum(column) / len(rows) for column in zip(*rows, strict=True))
        print(f"{(0, *CONFIDENCE_BOUNDS)[index]:16.2f}{len(rows):8}{confidence:8.1%}{accuracy:8.1%}")


def print_document_false_positives(examples):
    """Print how often `repair` changes a text file with one hard negative between two correct sentences."""
    rng = random.Random(0)
    sentences = [sentence for _, sentence in SENTENCES.values()]
    for family in (MINED_NEGATIVES, DERIVED_NEGATIVES):
        texts = [example.text for example in examples if example.family == family][:DOCUMENT_COUNT]
        changed_count = 0
        for text in texts:
            sentence = rng.choice((rng.choice(sentences), "The list has one more entry."))
            data = f"{sentence}\n{text}\n{sentence}\n".encode()
            changed_count += em.repair(data, "text/plain; charset=utf-8").data != data
        print(f"{family}, in a document: {changed_count} of {len(texts)} changed by repair")


def main(split="evaluation", scale=1):
    examples = generate_examples(split, scale=float(scale))
    results = [em.ungarble(example.text) for example in examples]
    print_accuracy(examples, results)
    print_calibration(examples, results)
    print_document_false_positives(examples)


if __name__ == "__main__":
    main(*sys.argv[1:])
