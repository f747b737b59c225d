import io
import sys
from typing import NamedTuple

import pytest

from encodingmatrix.cli import main


class CliResult(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run_cli(capsysbinary, monkeypatch, tmp_path):
    """Return a function that runs the CLI in this process, with `tmp_path` as the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")

    def call_main(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit_error:
            status = exit_error.code
        return CliResult(status, *(stream.decode() for stream in capsysbinary.readouterr()))

    return call_main


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes `data` to `relative_path` under `tmp_path` and returns the absolute path."""

    def write_bytes(relative_path, data):
        path = tmp_path / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return write_bytes
