"""Load test data: the project's own cases from tests/data, and third-party data from ../shared."""

import base64
import functools
import json
import os
from pathlib import Path

import pytest

DATA_DIRECTORY = Path(__file__).resolve().parent / "data"
SHARED_DIRECTORY = Path(__file__).resolve().parents[2] / "shared"


@functools.cache
def load_cases(name):
    """Load the rows of tests/data/`name`.jsonl. The files are in the repository, so this can feed `parametrize`."""
    return _read_rows(DATA_DIRECTORY / f"{name}.jsonl")


def get_case_id(case):
    """Get the pytest ID of a row from `load_cases`."""
    return case["id"]


def get_shared_path(relative_path):
    """Return `relative_path` under ../shared, or skip the calling test if it is absent.

    The test fails instead if ENCODINGMATRIX_REQUIRE_SHARED is set.
    """
    path = SHARED_DIRECTORY / relative_path
    if not path.exists():
        abort_test = pytest.fail if os.environ.get("ENCODINGMATRIX_REQUIRE_SHARED") else pytest.skip
        abort_test(f"needs ../shared/{relative_path}: see docs/testing.md")
    return path


@functools.cache
def load_shared_cases(relative_path):
    """Load the rows of the JSON Lines file at `relative_path` under ../shared."""
    return _read_rows(get_shared_path(relative_path))


def _read_rows(path):
    """Parse a JSON Lines file, and add the decoded "bytes_b64" of each row that has one as "data"."""
    rows = map(json.loads, path.read_bytes().splitlines())
    return [row | {"data": base64.b64decode(row["bytes_b64"])} if "bytes_b64" in row else row for row in rows]
