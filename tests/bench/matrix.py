"""Benchmark matrix() in CPython against the 36-pass baseline."""

from statistics import geometric_mean

import encodingmatrix as em
from tests.bench.baseline import run_baseline
from tests.bench.documents import build_documents, build_prose_documents
from tests.bench.timing import measure_cpu_seconds


def compare_with_baseline(documents, requirement):
    speedups = []
    for name, data in documents:
        baseline_ms = 1000 * measure_cpu_seconds(run_baseline, data, rounds=2)
        matrix_ms = 1000 * measure_cpu_seconds(em.matrix, data)
        speedups.append(baseline_ms / matrix_ms)
        print(f"{name:20} baseline {baseline_ms:7.1f} ms   matrix {matrix_ms:6.1f} ms   {speedups[-1]:5.1f} times")
    print(f"geometric mean {geometric_mean(speedups):.1f}, minimum {min(speedups):.1f} (required: {requirement})\n")


def main():
    compare_with_baseline(build_documents(), "20, and none below 6")
    compare_with_baseline(build_prose_documents(), "2")
