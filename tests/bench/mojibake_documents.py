"""Measure mojibake repair above one string: hard negatives in documents, columns, and worst-case speed.

The text is the evaluation split of `tools.mojibake_model`, on which nothing was fitted, and the corpus titles.
"""

import csv
import html
import io
import random
from collections import Counter
from functools import cache
from itertools import product

import ftfy

import encodingmatrix as em
from tests.bench.catalogs import build_page
from tests.bench.mojibake import load_titles
from tests.bench.timing import measure_batch_seconds
from tests.mojibake.generator import CODEC_BY_ENCODING, misdecode_bytes
from tools.mojibake_model.examples import DERIVED_NEGATIVES, MINED_NEGATIVES, generate_examples

EXAMPLE_SCALE = 0.2
CELLS_PER_COLUMN = 3000
MISDECODED_RATIOS = (0, 0.01, 0.1, 0.5, 1)
ROWS_PER_TABLE = 4


def build_table(cells):
    output = io.StringIO()
    csv.writer(output).writerows([("id", "name"), *enumerate(cells)])
    return output.getvalue()


def generate_documents(texts):
    """Generate the kind, file name, content and hard negatives of correct documents that are built from `texts`."""
    for text in texts:
        paragraph = f"<p>{html.escape(text, quote=False)}</p>\n"
        yield "alone in an English page", "a.html", build_page(f"<p>See below.</p>\n{paragraph}", "utf-8"), [text]
        yield "in a French page", "a.html", build_page(f"<p>Voilà déjà l’été.</p>\n{paragraph}", "utf-8"), [text]
    for start in range(0, len(texts), ROWS_PER_TABLE):
        cells = texts[start : start + ROWS_PER_TABLE]
        yield f"{ROWS_PER_TABLE} in a CSV file", "a.csv", build_table(cells), cells


def measure_hard_negatives(texts):
    counts = Counter()
    for kind, name, content, negatives in generate_documents(texts):
        result = em.repair(content.encode(), name=name)
        lines = result.data.decode().removeprefix("\ufeff").split("\n")
        counts[kind, "changed"] += len(set(content.split("\n")) - set(lines))
        counts[kind, "suspected"] += any(task.code == "suspected-left" for task in result.tasks)
        counts[kind] += len(negatives)
    for kind in (key for key in counts if isinstance(key, str)):
        changed_ratio, suspected_ratio = (counts[kind, key] / counts[kind] for key in ("changed", "suspected"))
        print(f"hard negatives, {kind}: {changed_ratio:.1%} of {counts[kind]} changed, {suspected_ratio:.1%} warnings")


@cache
def load_cells():
    """Load the non-ASCII corpus titles that are not in visual order."""
    return [
        line
        for line in load_titles()
        if not line.text.isascii()
        and "\ufffd" not in line.text
        and "&" not in line.text
        and line.encoding != "ISO-8859-8"
    ]


def misdecode_cells(cells, codec, ratio, rng):
    return [misdecode_bytes(cell.encode(codec), "cp1252") if rng.random() < ratio else cell for cell in cells]


def measure_column_accuracy():
    """Compare `ungarble_column` with `ungarble` on each cell, on the single words of titles in one legacy encoding."""
    rng = random.Random(0)
    for ratio in MISDECODED_RATIOS[2:]:
        counts = Counter()
        for encoding in ("windows-1251", "windows-1250", "windows-1253", "windows-1255", "GBK", "Shift_JIS", "EUC-KR"):
            codec = CODEC_BY_ENCODING.get(encoding, encoding)
            words = {word for line in load_cells() if line.encoding == encoding for word in line.text.split()}
            words = [word for word in sorted(words) if word.encode(codec, "ignore").decode(codec) == word]
            words = rng.sample(words, min(len(words), 100))
            cells = misdecode_cells(words, codec, ratio, rng)
            single_texts = [result.text if (result := em.ungarble(cell)).sure else cell for cell in cells]
            for name, texts in (("column", em.ungarble_column(cells)), ("single", single_texts)):
                for word, cell, text in zip(words, cells, texts, strict=True):
                    counts.update({name: cell != word, (name, "exact"): text == word != cell})
                    counts[name, "wrong"] += text not in (word, cell)
        print(
            f"words, {ratio:4.0%} misdecoded ({counts['column']}): "
            + "; ".join(
                f"{name} {counts[name, 'exact'] / counts[name]:.1%} exact, {counts[name, 'wrong']} wrong"
                for name in ("column", "single")
            )
        )


def measure_column_speed():
    """Time columns of distinct cells, each joined from random words of one title, so that no cache has seen them."""
    rng = random.Random(0)
    titles = [line.text.split() for line in load_cells()]
    for is_warm_up, ratio in product((True, False), MISDECODED_RATIOS):
        cells = [
            f"{' '.join(rng.sample(words, min(len(words), 6)))} {rng.randrange(10**6)}"
            for words in rng.choices(titles, k=CELLS_PER_COLUMN)
        ]
        column = misdecode_cells(cells, "utf-8", ratio, rng)
        seconds = measure_batch_seconds(em.ungarble_column, [column])
        ftfy_seconds = measure_batch_seconds(ftfy.fix_encoding, column)
        wrong_count = sum(map(str.__ne__, em.ungarble_column(column), cells))
        if not is_warm_up:
            print(
                f"{CELLS_PER_COLUMN} cells, {ratio:4.0%} misdecoded: {1000 * seconds:4.0f} ms, "
                f"ftfy {1000 * ftfy_seconds:4.0f} ms, ratio {ftfy_seconds / seconds:.1f}, {wrong_count} inexact"
            )


def measure_worst_cases():
    rng = random.Random(0)
    for name, byte_values in (("all", range(256)), ("printable", [*range(32, 127), *range(160, 256)])):
        noise = bytes(rng.choices(byte_values, k=100_000)).decode("latin-1")
        print(f"100,000 random Latin-1 characters, {name}: {measure_batch_seconds(em.ungarble, [noise]):.2f} s")
    titles = [line.text.replace("'", "''") for line in rng.choices(load_cells(), k=10_000)]
    values = misdecode_cells([f"{title} {index}" for index, title in enumerate(titles)], "utf-8", 0.5, rng)
    sql = "INSERT INTO t VALUES " + ",".join(f"({index},'{value}')" for index, value in enumerate(values))
    megabytes = len(sql.encode()) / 1e6
    for name, function in (("ungarble", em.ungarble), ("repair", lambda text: em.repair(text.encode(), name="a.sql"))):
        print(f"half-misdecoded SQL on one line, {name}: {measure_batch_seconds(function, [sql]) / megabytes:.2f} s/MB")


def main():
    examples = generate_examples("evaluation", scale=EXAMPLE_SCALE)
    texts = [example.text for example in examples if example.family in (MINED_NEGATIVES, DERIVED_NEGATIVES)]
    random.Random(0).shuffle(texts)
    measure_hard_negatives(texts)
    measure_column_accuracy()
    measure_column_speed()
    measure_worst_cases()


if __name__ == "__main__":
    main()
