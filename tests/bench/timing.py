"""Timers. They measure CPU time, which other processes affect less than wall-clock time."""

import compileall
import time
from pathlib import Path

import encodingmatrix


def compile_package():
    """Compile the package's bytecode, as pip does. PYTHONDONTWRITEBYTECODE would have each process compile it."""
    compileall.compile_dir(Path(encodingmatrix.__file__).parent, quiet=1)


def measure_cpu_seconds(function, *arguments, rounds=5, repeat=1):
    """Return the CPU seconds per call of `function(*arguments)`, as the minimum of `rounds` means of `repeat` calls."""
    min_seconds = float("inf")
    for _ in range(rounds):
        start_time = time.process_time()
        for _ in range(repeat):
            function(*arguments)
        min_seconds = min(min_seconds, (time.process_time() - start_time) / repeat)
    return min_seconds


def measure_batch_seconds(function, inputs):
    """Compute the total CPU seconds of calling `function` once on each of `inputs`."""
    start_time = time.process_time()
    for value in inputs:
        function(value)
    return time.process_time() - start_time


def measure_mean_ms(function, inputs):
    """Compute the mean CPU milliseconds of calling `function` once on each of `inputs`."""
    return 1000 * measure_batch_seconds(function, inputs) / len(inputs)
