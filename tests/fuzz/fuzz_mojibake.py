"""Fuzz the mojibake search: only InputError may be raised, and repair is idempotent.

pip install atheris; python -m tests.fuzz.fuzz_mojibake -max_total_time=60
"""

import sys

import atheris

with atheris.instrument_imports(
    include=["encodingmatrix.mojibake", "encodingmatrix.detection", "encodingmatrix.text_defects"]
):
    # The package imports this lazily, which would happen outside the instrumented block.
    import encodingmatrix.fixes  # noqa: F401
    from tests.mojibake.fuzz_inputs import check_invariants


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-max_len=64"], check_invariants)
    atheris.Fuzz()
