import gc
import weakref

import pytest

from encodingmatrix.analysis import Analysis
from encodingmatrix.fixes import build_repair
from encodingmatrix.reporting.report import build_report
from encodingmatrix.sniffing import Context
from encodingmatrix.web_api.samples import SAMPLES


@pytest.mark.parametrize("sample", SAMPLES)
def test_analysis_is_freed_without_garbage_collection(sample):
    # Wasm memory never shrinks, and the garbage collector is triggered by object counts, not by bytes.
    gc.disable()
    try:
        analysis = Analysis(SAMPLES[sample].build_document()).with_context(Context(url="example.jp"))
        build_report(analysis)
        build_repair(analysis)
        large_objects = analysis, analysis.raw, analysis.raw.token_index, analysis.transcoded, analysis.defects
        references = list(map(weakref.ref, large_objects))
        del analysis, large_objects
        assert [reference() for reference in references] == [None] * 5
    finally:
        gc.enable()
