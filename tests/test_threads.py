"""Concurrent lazy imports. Each case runs in a new process, in which nothing is imported yet."""

import subprocess
import sys

import pytest

PROGRAM = """
import gzip, sys
from concurrent.futures import ThreadPoolExecutor
import encodingmatrix as em

sys.setswitchinterval(1e-5)
text = "<title>Библиотека</title><p>Районная библиотека открыта каждый день."
pages = [text.encode("cp1251"), text.encode().decode("latin-1").encode(), gzip.compress(text.encode("koi8-r"))]
names = sys.argv[1:]


def call_function(index):
    name, page = names[index % len(names)], pages[index // len(names) % len(pages)]
    return repr(getattr(em, name)(page.decode("latin-1") if name == "ungarble" else page))


concurrent_results = list(ThreadPoolExecutor(16).map(call_function, range(24)))
assert concurrent_results == list(map(call_function, range(24)))
"""


@pytest.mark.parametrize("names", ["repair", "decode text", "repair analyze guess decode detect matrix text ungarble"])
def test_concurrent_first_calls_match_sequential_calls(names):
    process = subprocess.run([sys.executable, "-c", PROGRAM, *names.split()], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
