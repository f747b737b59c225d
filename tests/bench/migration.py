"""Benchmark site migration: how time and memory scale with the file count, and the speedup from a second core."""

import os
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import encodingmatrix as em
from tests.cli.helpers import COMMAND
from tests.migrating.helpers import encode_cp1251
from tests.migrating.test_plan import PAGE, PHP_HEADER
from tests.migrating.test_random_sites import migrate_in_memory
from tests.shared import load_shared_cases


def write_site(directory, page_count):
    """Write `page_count` legacy corpus pages of 2 kB, 100 per subdirectory, each of which has a script they load."""
    pages = [page for page in load_shared_cases("corpus/pages.jsonl") if em.Encoding(page["encoding"]).python_name]
    legacy_pages = [page for page in pages if not page["encoding"].startswith(("UTF", "ISO-2022"))]
    for index, page in enumerate(islice(cycle(legacy_pages), page_count)):
        path = directory / str(index // 100) / f"{index}.html"
        path.parent.mkdir(exist_ok=True)
        path.with_name("menu.js").write_bytes(b"menu()")
        body = page["data"][:2000].rpartition(b"\n")[0].rpartition(b"?>")[2]
        path.write_bytes(b"<html><meta charset=%s><script src=menu.js></script>%s" % (page["encoding"].encode(), body))


def measure_migration(site_directory, output_directory, job_count):
    """Compute the wall-clock seconds of `fix`, and the peak resident MB of its largest process."""
    start_time = time.perf_counter()
    command = [*COMMAND, "fix", "-j", str(job_count), site_directory, "-o", output_directory]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - start_time, usage.ru_maxrss / 1024


def build_files_blocks(count):
    blocks = "".join(f"<Files {index}.html>\nAddDefaultCharset cp1251\n</Files>\n" for index in range(count))
    return {".htaccess": blocks.encode()} | {f"{index}.html": encode_cp1251(PAGE) for index in range(count)}


def build_include_cycle(count):
    source = PHP_HEADER + "include '{}.php'; include '{}.php';"
    return {f"{index}.php": encode_cp1251(source.format((index + 1) % count, index // 2)) for index in range(count)}


def print_plan_scaling(build_files):
    seconds = []
    # The first run loads the modules and tables.
    for file_count in 20, 200, 2000:
        files, start_time = build_files(file_count), time.process_time()
        migrate_in_memory(files, include_code=True)
        seconds.append(time.process_time() - start_time)
    print(f"{build_files.__name__}: 2,000 files take {seconds[2] / seconds[1]:.1f} times as long as 200")


def main():
    print_plan_scaling(build_files_blocks)
    print_plan_scaling(build_include_cycle)
    timings = {}
    for page_count, job_count in (2000, 1), (2000, 2), (20_000, 2):
        with tempfile.TemporaryDirectory() as site_directory, tempfile.TemporaryDirectory() as output_directory:
            write_site(Path(site_directory), page_count)
            seconds, peak_mb = measure_migration(site_directory, output_directory, job_count)
        timings[page_count, job_count] = seconds
        print(f"{page_count:6,} files, -j{job_count}: {seconds:5.1f} s, {peak_mb:.0f} MB in the largest process")
    print(f"two cores: {timings[2000, 1] / timings[2000, 2]:.2f} times as fast as one")
    print(f"ten times the files: {timings[20_000, 2] / timings[2000, 2]:.1f} times the time")
