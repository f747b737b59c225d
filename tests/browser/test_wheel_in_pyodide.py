"""Compare the built wheel, installed by micropip, with the same code in CPython, whose codec versions differ."""

import json
from pathlib import Path

from encodingmatrix.web_api.samples import SAMPLES
from tests.browser import runtime_snapshot
from tools.site.assemble import install_wheels_and_run


def test_reports_repairs_and_decoders_match_between_pyodide_and_cpython(tmp_path):
    for name, sample in SAMPLES.items():
        (tmp_path / f"{name}.html").write_bytes(sample.build_document().data)
    install_wheels_and_run(Path(runtime_snapshot.__file__), tmp_path)
    assert json.loads((tmp_path / "results.json").read_bytes()) == runtime_snapshot.build_snapshot(tmp_path)
