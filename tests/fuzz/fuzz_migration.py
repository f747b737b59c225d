"""Fuzz file types, dependencies, .htaccess and planning: only InputError may be raised, and migration is idempotent.

pip install atheris; python -m tests.fuzz.fuzz_migration -max_total_time=60 -max_len=600
"""

import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["encodingmatrix.file_types", "encodingmatrix.workspace", "encodingmatrix.migrating"]
):
    from tests.migrating.test_random_sites import FILE_NAMES, assert_migration_invariants, generate_random_site

SEPARATOR = b"\1"


def check_input(data):
    assert_migration_invariants(
        {FILE_NAMES[part[0] % len(FILE_NAMES)]: part[1:] for part in data.split(SEPARATOR) if part}, len(data) % 2 == 0
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for seed in range(60):
            files = generate_random_site(random.Random(seed)).items()
            parts = (bytes([len(FILE_NAMES) + FILE_NAMES.index(name)]) + data for name, data in files)
            Path(corpus, str(seed)).write_bytes(SEPARATOR.join(parts))
        atheris.Setup([*sys.argv, corpus], check_input)
        atheris.Fuzz()
