"""Compare `ungarble` with ftfy on ten families of mojibake made from corpus titles, in accuracy and in speed."""

import re
import sys
from collections import Counter
from functools import cache

import ftfy

import encodingmatrix as em
from tests.bench.timing import measure_mean_ms
from tests.mojibake import generator
from tests.shared import load_shared_cases
from tools.mojibake_model.examples import Example

COLUMNS = ("exact", "wrong", "sure+wrong", "ftfy exact", "ftfy wrong")


def load_titles():
    cases = load_shared_cases("corpus/titles.jsonl")
    texts = (re.sub("</?title>", "", em.decode_as(case["data"], case["encoding"])) for case in cases)
    return [generator.CorpusLine(text, case["encoding"]) for text, case in zip(texts, cases, strict=True)]


def print_speed(texts):
    """Time correct `texts` and their commonest mojibake. Half of them load the tables, and the other half is timed."""
    mojibake_texts = [generator.misdecode_bytes(text.encode(), "cp1252") for text in texts]
    for name, inputs in (("UTF-8 as windows-1252", mojibake_texts), ("correct", texts)):
        for function in (em.ungarble, ftfy.fix_encoding):
            measure_mean_ms(function, inputs[::2])
        ungarble_ms, ftfy_ms = (
            measure_mean_ms(function, inputs[1::2]) for function in (em.ungarble, ftfy.fix_encoding)
        )
        print(f"{name}: ungarble {ungarble_ms:.3f} ms, ftfy {ftfy_ms:.3f} ms, ratio {ftfy_ms / ungarble_ms:.2f}")


def is_sure_and_wrong(case, result):
    """Check whether `result` is sure, and is a miss or another text than the original of `case`."""
    example = Example(case.family, "line", case.mojibake, case.original, is_lossy=case.recoverable_text is not None)
    return result.sure and not example.accepts(result.text)


def main(step=1):
    """Run the benchmark on every `step`-th title."""
    lines = load_titles()[::step]
    print_speed([line.text for line in lines if not line.text.isascii()])
    ungarble = cache(em.ungarble)
    scores = generator.score_fixer(lambda text: ungarble(text).text, lines)
    ftfy_scores = generator.score_fixer(ftfy.fix_encoding, lines)
    sure_error_counts = Counter(
        case.family for case in generator.generate_cases(lines) if is_sure_and_wrong(case, ungarble(case.mojibake))
    )
    print(f"{'':32}{'lines':>6}" + "".join(f"{column:>12}" for column in COLUMNS))
    for family, score in sorted(scores.items()):
        rates = (*score[1:], sure_error_counts[family] / score.case_count, *ftfy_scores[family][1:])
        print(f"{family:32}{score.case_count:6}" + "".join(f"{rate:12.1%}" for rate in rates))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
