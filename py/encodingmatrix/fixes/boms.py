"""Edits that add a leading BOM where nothing else can declare UTF-8, and remove every other BOM."""

from collections.abc import Iterator
from typing import Literal

from ..analysis import Analysis
from ..decoding import BOM, Encoding, sniff_bom
from ..markup import TokenIndex
from ..text_defects.unexpected_boms import find_unexpected_boms
from .results import Edit

# "auto": the file type decides. "keep": an existing UTF-8 BOM also stays. "add": the output always has a BOM.
# "omit": as "keep", but a CSV file gets none, because a program reads it.
BomPolicy = Literal["auto", "keep", "add", "omit"]


def needs_bom(analysis: Analysis, policy: BomPolicy, is_changed: bool) -> bool:
    """Check whether the repaired file must start with a BOM. `is_changed`: it already differs from the original."""
    file_type, data = analysis.file_type, analysis.raw.data
    # Excel decodes a CSV file that has no BOM with the system code page.
    if policy == "add" or (file_type.name == "csv" and is_changed and policy != "omit"):
        return True
    if file_type.needs_bom and is_changed and not analysis.is_ascii:
        return True
    if file_type.role == "linked":
        return sniff_bom(data) is not None
    overrides_header = analysis.header_step is not None and analysis.header_step.encoding is not Encoding.UTF_8
    can_declare_encoding = file_type.is_page or file_type.syntax == "xml"
    return data.startswith(BOM) and (policy != "auto" or overrides_header or not can_declare_encoding)


def generate_leading_bom_edits(data: bytes, is_bom_required: bool) -> Iterator[Edit]:
    """Generate the edit, if any, after which `data` starts with a BOM exactly if `is_bom_required`."""
    if is_bom_required and not data.startswith(BOM):
        yield Edit(0, 0, BOM, "bom-added", "A byte order mark now says UTF-8, to readers that would assume otherwise.")
    elif data.startswith(BOM) and not is_bom_required:
        yield Edit(0, len(BOM), b"", "bom-removed", "The byte order mark is gone: UTF-8 needs none.")


def generate_unexpected_bom_edits(token_index: TokenIndex, analysis: Analysis) -> Iterator[Edit]:
    """Generate an edit for each non-leading BOM whose removal cannot change markup or code."""
    if analysis.file_type.is_program:
        return
    for start, end, is_removable in find_unexpected_boms(token_index, analysis.file_type.syntax):
        if is_removable:
            yield Edit(start, end, b"", "stray-bom-removed", "A stray byte order mark is gone.")
