"""Deferring the dry run of a file that the plan is likely to block for its type, whatever its conversion would be.

A deferred file is blocked. If the plan finds no other reason to block it, its dry run is done after all. So a wrong
prediction costs time, and never changes an outcome.
"""

import zlib

from ..analysis import Analysis
from ..file_types.directives import find_source_directives
from ..file_types.registry import is_known_file_type
from ..workspace import AnalysisOptions
from .conversion import BlockReason, DryRunResult
from .streaming import SampledDocument, simulate_any_conversion

DEFERRED_REASON = BlockReason("Its conversion was not verified.")


def simulate_or_defer(
    analysis: Analysis, options: AnalysisOptions, *, include_code: bool, keep_repair: bool
) -> DryRunResult:
    """Simulate the conversion of the analyzed file, unless it certainly changes and is likely to be blocked."""
    # The output is always valid UTF-8, so it differs from an input that is not.
    is_changed = not analysis.raw.is_utf_8 and not isinstance(analysis.document, SampledDocument)
    if is_changed and _is_likely_blocked(analysis, include_code):
        return DryRunResult(True, DEFERRED_REASON, zlib.crc32(analysis.raw.data))
    return simulate_any_conversion(analysis, options, keep_repair=keep_repair)


def _is_likely_blocked(analysis: Analysis, include_code: bool) -> bool:
    file_type = analysis.file_type
    if file_type.role == "code" and not include_code:
        return True
    if file_type.name == "asp":
        return not any(find_source_directives(analysis.transcoded.data, file_type.directives))
    return not is_known_file_type(analysis.document.name, file_type)
