"""Fuzz captures and pastes: only InputError may be raised, and reading from a pipe or in shards gives the same result.

pip install atheris; python -m tests.fuzz.fuzz_captures -max_total_time=60
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["encodingmatrix.sources", "zipfile"]):
    # The package imports these lazily, which would happen outside the instrumented block.
    from encodingmatrix.sources import curl_verbose, har, hex_dumps, mhtml, warc, zip_archive  # noqa: F401
    from tests.fuzz.capture_inputs import SEEDS, check_input


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(SEEDS):
            Path(corpus, str(index)).write_bytes(seed)
        atheris.Setup([*sys.argv, corpus], check_input)
        atheris.Fuzz()
