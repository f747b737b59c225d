"""Benchmark the streaming interfaces on real text of 2 kB and of 72 MiB, through the library and the CLI.

Each figure is processor time, beside that of what a user of chardet would write. chardet reads only a prefix of a large
input, so there the baseline is `bytes.decode` with `str.encode`, or `iconv`.
"""

import io
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import chardet

import encodingmatrix as em
from tests.bench.fix_site import measure_child_seconds, run_cli
from tests.bench.timing import compile_package, measure_cpu_seconds, measure_mean_ms
from tests.shared import load_shared_cases

SMALL_BYTES = 2000
LARGE_BYTES = 72 << 20
CODEC_BY_ENCODING = {"windows-1251": "cp1251", "Shift_JIS": "cp932", "GBK": "gb18030", "EUC-KR": "cp949"}
CHARDETECT = Path(sys.executable).with_name("chardetect")
LEXICON_PROGRAM = """
import time
from encodingmatrix.guessing.lexicon import lookup_word
start_time = time.process_time()
lookup_word("été")
print(1000 * (time.process_time() - start_time))
"""


def load_plain_texts(encoding, codec):
    """Load the corpus pages in `encoding` without their tags and blank lines."""
    pages = [page["data"] for page in load_shared_cases("corpus/pages.jsonl") if page["encoding"] == encoding]
    texts = (re.sub(r"(?:\s*<[^>]*>)+\s*", "\n", page.decode(codec, "ignore")) for page in pages)
    return [text.encode(codec) for text in texts]


def read_with_open_text(data):
    with em.open_text(io.BytesIO(data), newline="") as file:
        while file.read(1 << 16):
            pass


def read_with_chardet(data):
    data.decode(chardet.detect(data)["encoding"] or "utf-8", "replace")


def feed_lines(data, detector_class=em.UniversalDetector):
    """Detect `data` with the loop from chardet's manual."""
    detector = detector_class()
    for line in io.BytesIO(data):
        detector.feed(line)
        if detector.done:
            break
    detector.close()


def feed_lines_to_chardet(data):
    feed_lines(data, chardet.UniversalDetector)


def run_program(*command):
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def print_row(name, milliseconds, baseline_name, baseline_ms):
    print(
        f"  {name:28}{milliseconds:9.2f} ms   {baseline_name:18}{baseline_ms:9.2f} ms{baseline_ms / milliseconds:7.2f}"
    )


def measure_process_ms(function, *arguments, rounds):
    return 1000 * min(measure_child_seconds(function, *arguments) for _ in range(rounds))


def measure_cli(data, codec, directory, rounds):
    (path := directory / "data.txt").write_bytes(data)
    detect_ms = measure_process_ms(run_cli, directory, "detect", path, rounds=rounds)
    chardetect_ms = measure_process_ms(run_program, CHARDETECT, path, rounds=rounds)
    print_row("CLI detect", detect_ms, "chardetect", chardetect_ms)
    iconv_ms = measure_process_ms(run_program, "iconv", "-f", codec, "-t", "utf-8", path, rounds=rounds)
    fix_ms = measure_process_ms(run_cli, directory, "fix", path, rounds=rounds)
    print_row("CLI fix", fix_ms, "chardetect, iconv", chardetect_ms + iconv_ms)
    print_row(
        "CLI fix --in-place",
        measure_process_ms(run_cli, directory, "fix", "--in-place", path, rounds=1),
        "CLI fix",
        fix_ms,
    )
    print_row("CLI undo", measure_process_ms(run_cli, directory, "undo", path, rounds=1), "CLI fix", fix_ms)


def measure_small_inputs(texts, codec, directory):
    warm_up_input, *inputs = (text[:SMALL_BYTES].decode(codec, "ignore").encode(codec) for text in texts)
    for name, function, baseline in (
        ("open_text", read_with_open_text, read_with_chardet),
        ("UniversalDetector", feed_lines, feed_lines_to_chardet),
    ):
        function(warm_up_input)
        baseline(warm_up_input)
        print_row(name, measure_mean_ms(function, inputs), "chardet", measure_mean_ms(baseline, inputs))
    measure_cli(inputs[0], codec, directory, rounds=5)


def measure_large_input(texts, codec, directory):
    text = b"\n".join(texts)
    data = text * (LARGE_BYTES // len(text) + 1)

    def measure_ms(function):
        return 1000 * measure_cpu_seconds(function, data, rounds=2)

    print_row(
        "open_text",
        measure_ms(read_with_open_text),
        "decode, encode",
        measure_ms(lambda _: data.decode(codec).encode()),
    )
    print_row("UniversalDetector", measure_ms(feed_lines), "chardet", measure_ms(feed_lines_to_chardet))
    measure_cli(data, codec, directory, rounds=1)


def main():
    compile_package()
    print(f"the lexicon's first load: {float(subprocess.check_output([sys.executable, '-c', LEXICON_PROGRAM])):.1f} ms")
    for encoding, codec in CODEC_BY_ENCODING.items():
        texts = load_plain_texts(encoding, codec)
        for size, measure in ("2 kB", measure_small_inputs), ("72 MiB", measure_large_input):
            print(f"{encoding}, {size}: our time, the baseline's, and the speed ratio")
            with tempfile.TemporaryDirectory() as directory:
                measure(texts, codec, Path(directory))
