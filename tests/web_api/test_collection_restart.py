"""Any analysis can abort its request to download the lexicon. The retried plan and zip must be unaffected."""

from itertools import count

import pytest

from encodingmatrix.analysis import Analysis
from encodingmatrix.web_api import collection
from encodingmatrix.web_api.lazy_imports import LibraryNotLoaded
from tests.sources.captures import PAGE
from tests.sources.test_capture_sites import build_crawl
from tests.web_api.test_worker import WorkerClient

LOADER = PAGE + b"<script src=m.js></script>"
SCRIPT = "alert('Съешь ещё этих булок')".encode("cp1251")
INPUTS = {
    "directory": {"site/a.html": LOADER, "site/m.js": SCRIPT},
    "capture": {"a.warc": build_crawl({"http://a.test/": LOADER, "http://a.test/m.js": SCRIPT})},
}


@pytest.mark.parametrize("input_name", INPUTS)
def test_plan_and_zip_are_independent_of_which_analysis_aborts(monkeypatch, input_name):
    monkeypatch.setattr(collection, "_TIME_SLICE_SECONDS", -1)
    initialize = Analysis.__init__

    def migrate_with_abort(abort_index):
        """Return the rows and the zip, and the number of analyses, of which the one at `abort_index` raises."""
        indexes = count()

        def initialize_or_abort(*arguments, **keywords):
            if next(indexes) == abort_index:
                raise LibraryNotLoaded("lexicon")
            initialize(*arguments, **keywords)

        monkeypatch.setattr(Analysis, "__init__", initialize_or_abort)
        client = WorkerClient(INPUTS[input_name])
        return (client.build_table(), client.read_zip()), next(indexes)

    expected, analysis_count = migrate_with_abort(None)
    assert analysis_count > 4
    for abort_index in range(analysis_count):
        assert migrate_with_abort(abort_index)[0] == expected
