"""Edits that replace NULs which would make the next program misdetect the repaired file as UTF-16 or binary."""

import re
from collections.abc import Iterator

from ..analysis import Analysis
from ..decoding import REPLACEMENT_CHARACTER
from ..sources import Document
from ..sources.binary import describe_binary_format
from .results import Edit

LOST_NULS_MESSAGE = "The text has NULs that would make it pass for UTF-16, and they become U+FFFD."


def has_misleading_nuls(repaired: bytes, analysis: Analysis) -> bool:
    """Check whether `repaired` has NULs and would be detected as anything but UTF-8 text."""
    if b"\0" not in repaired or repaired == analysis.raw.data:
        return False
    if describe_binary_format(repaired):
        return True
    reanalysis = Analysis(Document(analysis.document.name, repaired), file_type=analysis.file_type)
    return not reanalysis.is_utf_8 or reanalysis.detection.mixed_encoding is not None


def generate_nul_edits(data: bytes) -> Iterator[Edit]:
    """Generate an edit that replaces each run of NULs in `data` by one U+FFFD."""
    for run in re.finditer(b"\0+", data):
        yield Edit(*run.span(), REPLACEMENT_CHARACTER.encode(), "bytes-replaced", LOST_NULS_MESSAGE)
