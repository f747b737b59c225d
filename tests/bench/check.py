"""Benchmark `check` on one core, in CPU time of the whole process. No page repeats, so caches do not help.

python -m tests.bench.check --pages DIRECTORY also measures modern pages: the source.html files under DIRECTORY, which
is test/test-pages of mozilla/readability.
"""

import argparse
import compileall
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.shared import load_shared_cases

ROOT = Path(__file__).parents[2]
BASELINE_COMMIT = "7585289"  # Version 0.1.0.
SMALL_PAGE_BYTES = 2_000
ROUND_COUNT = 3
CHARDET_AND_FTFY_SCRIPT = """
import pathlib, sys, chardet, ftfy
for path in pathlib.Path(sys.argv[1]).iterdir():
    data = path.read_bytes()
    ftfy.fix_encoding(data.decode(chardet.detect(data)["encoding"] or "utf-8", "replace"))
print("done")
"""


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_python_process(*arguments, source_directory=ROOT / "py"):
    """Compute the CPU seconds of `python *arguments`, with `source_directory` precompiled and on PYTHONPATH."""
    compileall.compile_dir(source_directory, quiet=1)
    start_seconds = get_child_cpu_seconds()
    environment = os.environ | {"PYTHONPATH": str(source_directory)}
    process = subprocess.run([sys.executable, *arguments], capture_output=True, env=environment)
    assert process.returncode in (0, 1), process.stderr
    assert process.stdout
    assert process.stderr == b""
    return get_child_cpu_seconds() - start_seconds


def make_check_timer(directory, **options):
    return partial(measure_python_process, "-m", "encodingmatrix", "check", "-j1", directory, **options)


def measure_interleaved(*timers):
    """Compute the minimum result of each of `timers`. Rounds are interleaved, so system load affects all equally."""
    return map(min, zip(*([timer() for timer in timers] for _ in range(ROUND_COUNT)), strict=True))


def measure_modern_pages(pages_directory, site_directory):
    paths = sorted(pages_directory.rglob("source.html"))
    for index, path in enumerate(paths):
        shutil.copy(path, site_directory / f"{index}.html")
    seconds, baseline_seconds = measure_interleaved(
        make_check_timer(site_directory), partial(measure_python_process, "-c", CHARDET_AND_FTFY_SCRIPT, site_directory)
    )
    print(f"{len(paths)} modern pages: check {seconds:.2f} s, chardet and ftfy {baseline_seconds:.2f} s")
    print(f"  {baseline_seconds / seconds:.1f} times as fast (required: 3)")


def generate_small_pages():
    """Generate pages from distinct segments of each corpus page. Every second one declares its encoding."""
    for page in load_shared_cases("corpus/pages.jsonl"):
        max_start = min(len(page["data"]) - SMALL_PAGE_BYTES, 4 * SMALL_PAGE_BYTES)
        for index, start in enumerate(range(0, max_start, SMALL_PAGE_BYTES)):
            segment = page["data"][start : start + SMALL_PAGE_BYTES]
            meta_tag = f'<meta charset="{page["encoding"]}">' if index % 2 else ""
            if segment := segment[segment.find(b"<") : segment.rfind(b"<")]:
                yield f"<!doctype html>{meta_tag}".encode() + segment


def measure_small_files(site_directory, baseline_directory):
    for count, data in enumerate(generate_small_pages(), 1):
        (site_directory / f"{count}.html").write_bytes(data)
    archive = subprocess.run(["git", "archive", BASELINE_COMMIT, "py"], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "-xC", baseline_directory], input=archive.stdout, check=True)
    seconds, baseline_seconds = measure_interleaved(
        make_check_timer(site_directory), make_check_timer(site_directory, source_directory=baseline_directory / "py")
    )
    print(
        f"{count:,} files of 2 kB: {count / seconds:.0f}/s, and {count / baseline_seconds:.0f}/s at {BASELINE_COMMIT}"
    )
    print(f"  {baseline_seconds / seconds:.1f} times as fast (required: 3)")


def main(pages_directory=None):
    with tempfile.TemporaryDirectory() as root:
        small_site, baseline_checkout, modern_site = (Path(tempfile.mkdtemp(dir=root)) for _ in range(3))
        measure_small_files(small_site, baseline_checkout)
        if pages_directory:
            measure_modern_pages(pages_directory, modern_site)
        else:
            print("For modern pages, run python -m tests.bench.check --pages DIRECTORY.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=Path, metavar="DIRECTORY")
    main(parser.parse_args().pages)
