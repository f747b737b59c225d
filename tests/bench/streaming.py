"""Benchmark streaming against `bytes.decode` with `str.encode`, and measure its peak memory on 1 GiB. Linux only."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import encodingmatrix as em
from encodingmatrix.cli import main as run_cli
from tests.bench.timing import measure_cpu_seconds
from tests.guessing.sentences import SENTENCES

SPEED_MEBIBYTES = 128
MEMORY_MEBIBYTES = 1024
LOG_LINE = "2024-05-01 12:00:00 GET /index.html 200"
# (name, repeated line, language of the last line, codec)
CASES = [
    ("ASCII, last line cp1251", LOG_LINE, "ru", "cp1251"),
    ("French, cp1252", SENTENCES["fr"][1], "fr", "cp1252"),
    ("Russian, cp1251", SENTENCES["ru"][1], "ru", "cp1251"),
    ("Japanese, cp932", SENTENCES["ja"][1], "ja", "cp932"),
    ("Chinese, GBK", SENTENCES["zh-Hans"][1], "zh-Hans", "gbk"),
    ("Russian, UTF-8", SENTENCES["ru"][1], "ru", "utf-8"),
    ("Russian, UTF-16", SENTENCES["ru"][1], "ru", "utf-16-le"),
]
PEAK_MEMORY_PROGRAM = """
import re, sys
from encodingmatrix.cli import main
main(sys.argv[1:])
print(int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024)
"""


def write_case(path, line, language, codec, mebibytes):
    block = "".join(f"{index},{line}\n" for index in range(10_000)).encode(codec)
    with path.open("wb") as file:
        file.writelines([block] * ((mebibytes << 20) // len(block)))
        file.write(f"0,{SENTENCES[language][1]}\n".encode(codec))


def read_with_open_text(path):
    with em.open_text(path, newline="") as file:
        while file.read(1 << 16):
            pass


def fix_to_null_device(path):
    with open(os.devnull, "w") as sys.stdout, open(os.devnull, "w") as sys.stderr:  # noqa: PTH123
        status = run_cli(["fix", str(path)])
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    assert status == 0


def main():
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "data.txt")
        print(f"{SPEED_MEBIBYTES} MiB; speed relative to decode with encode, which reads no file (required: 0.5)")
        print(f"{'':26}baseline MB/s     fix  open_text")
        for name, line, language, codec in CASES:
            write_case(path, line, language, codec, SPEED_MEBIBYTES)
            data = path.read_bytes()
            baseline = measure_cpu_seconds(lambda: data.decode(codec).encode(), rounds=3)  # noqa: B023
            fix_seconds = measure_cpu_seconds(fix_to_null_device, path, rounds=3)
            open_seconds = measure_cpu_seconds(read_with_open_text, path, rounds=3)
            speed_ratios = f"{baseline / fix_seconds:8.2f}{baseline / open_seconds:11.2f}"
            print(f"{name:26}{len(data) / baseline / 1e6:13.0f}{speed_ratios}")
        print(f"peak memory on {MEMORY_MEBIBYTES} MiB (required: 200 MiB)")
        environment = os.environ | {"XDG_STATE_HOME": directory}
        for name, line, language, codec in CASES[0], CASES[3]:
            write_case(path, line, language, codec, MEMORY_MEBIBYTES)
            for arguments in ["detect"], ["check", "--require-utf8"], ["fix", "--in-place"]:
                command = [sys.executable, "-c", PEAK_MEMORY_PROGRAM, *arguments, path]
                output = subprocess.run(command, env=environment, capture_output=True, text=True).stdout
                print(f"{name:26}{' '.join(arguments):22}{output.split()[-1]:>5} MiB")
