"""Benchmark the CLI against `chardetect`, and `check` on one core against two, in wall-clock time per process."""

import statistics
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

from encodingmatrix.cli.local_runner import count_usable_cores
from tests.bench.timing import compile_package
from tests.shared import load_shared_cases

SCRIPTS_DIRECTORY = Path(sysconfig.get_path("scripts"))
SMALL_FILE_ENCODINGS = ("windows-1252", "windows-1251", "Shift_JIS", "GBK", "UTF-8")
SMALL_FILE_BYTES = 3000


def measure_commands(commands, round_count):
    """Compute the minimum seconds of each of `commands`. Rounds are interleaved, so system load affects all equally."""
    min_seconds = [float("inf")] * len(commands)
    for _ in range(round_count):
        for index, (program, *arguments) in enumerate(commands):
            start_time = time.perf_counter()
            process = subprocess.run([SCRIPTS_DIRECTORY / program, *arguments], capture_output=True)
            min_seconds[index] = min(min_seconds[index], time.perf_counter() - start_time)
            assert process.returncode in (0, 1), process.stderr
            assert process.stdout
            assert process.stderr == b"", process.stderr
    return min_seconds


def measure_small_files(pages, directory):
    speedups = []
    for encoding in SMALL_FILE_ENCODINGS:
        candidates = (page["data"] for page in pages if page["encoding"] == encoding)
        data = min(candidates, key=lambda data: abs(len(data) - SMALL_FILE_BYTES))
        (path := directory / f"{encoding}.html").write_bytes(data)
        seconds, chardet_seconds = measure_commands([("encodingmatrix", path), ("chardetect", path)], round_count=9)
        speedups.append(chardet_seconds / seconds)
        timings = f"report {seconds * 1000:4.0f} ms, chardetect {chardet_seconds * 1000:4.0f} ms"
        print(f"{encoding:13} {len(data):6,} bytes: {timings}")
    print(f"full report: {statistics.geometric_mean(speedups):.2f} times as fast as chardetect (required: above 1)")


def measure_parallel_check(pages, directory):
    for index, page in enumerate(pages * 3):
        (directory / f"{index}.html").write_bytes(page["data"])
    commands = [("encodingmatrix", "check", directory, f"-j{job_count}") for job_count in (1, 2)]
    serial_seconds, parallel_seconds = measure_commands(commands, round_count=3)
    print(
        f"check on {len(pages) * 3:,} pages: {serial_seconds:.1f} s on one core, "
        f"{parallel_seconds:.1f} s on two of {count_usable_cores()}"
    )
    print(f"two cores: {serial_seconds / parallel_seconds:.2f} times as fast (required: 1.7)")


def main():
    compile_package()
    pages = load_shared_cases("corpus/pages.jsonl")
    for measure in measure_small_files, measure_parallel_check:
        with tempfile.TemporaryDirectory() as directory:
            measure(pages, Path(directory))
