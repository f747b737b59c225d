"""Fuzz the journal of an in-place run: only InputError may be raised, and every derived path stays beside its file.

pip install atheris; python -m tests.fuzz.fuzz_journal -max_total_time=60
"""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import atheris

from tests.shared import DATA_DIRECTORY

with atheris.instrument_imports(include=["encodingmatrix.migrating.in_place"]):
    from encodingmatrix.limits import InputError
    from encodingmatrix.migrating.in_place.journal import JOURNAL_FILE_NAME, load_journal


def check_input(run_directory, data):
    """Load `data` as a journal. It is never applied, because its paths are arbitrary."""
    (run_directory / JOURNAL_FILE_NAME).write_bytes(data)
    try:
        journal = load_journal(run_directory)
    except InputError:
        return
    for number, path in enumerate(journal.staged_paths if journal else ()):
        assert journal.get_temporary_path(number, "new").parent == path.parent
        assert len(journal.get_final_path(path).parts) == len(path.parts)
    for rename in journal.renames if journal else ():
        assert rename.new_path.parent == rename.path.parent


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryDirectory() as run_directory:
        shutil.copy(DATA_DIRECTORY / "journal_v1" / JOURNAL_FILE_NAME, corpus)
        atheris.Setup([*sys.argv, corpus], partial(check_input, Path(run_directory)))
        atheris.Fuzz()
