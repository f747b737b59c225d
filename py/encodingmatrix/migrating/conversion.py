"""Converting one file. Planning does a dry run. Writing repeats the conversion, unless that result was kept."""

import zlib
from typing import Literal, NamedTuple

from ..analysis import Analysis
from ..decoding import Encoding
from ..fixes import Repair, build_repair
from ..fixes.boms import BomPolicy
from ..fixes.pins import NO_PINS, TagPins
from ..sniffing import PRESCAN_BYTES
from ..workspace import AnalysisOptions
from .verification import find_verification_error

# The doubts that do not block a file once the user has given its encoding.
_ENCODING_DOUBT_CODES = ("unsure-guess", "lost-bytes", "revealed-markup")

# How the user can unblock a file: pass --encoding, pass --code, or name the file explicitly.
OverrideOption = Literal["encoding", "code", "name"]


class BlockReason(NamedTuple):
    """Why a file cannot be converted safely, and the option that overrides that, if any."""

    reason: str
    override_option: OverrideOption | None = None


class ConversionRequirements(NamedTuple):
    """What the plan requires of a converted file so that the other files keep working."""

    bom_policy: BomPolicy = "keep"
    must_declare: bool = False
    pins: TagPins = NO_PINS


class DryRunResult(NamedTuple):
    """`checksum` is the CRC-32 of the input, which detects a file that changes between planning and writing."""

    is_changed: bool
    block_reason: BlockReason | None
    checksum: int
    has_query_edits: bool = False
    repair: Repair | None = None


def convert_file(
    analysis: Analysis, options: AnalysisOptions, requirements: ConversionRequirements
) -> tuple[Repair, BlockReason | None]:
    """Build the repair of the analyzed file, and the reason why it must not be written, if there is one."""
    declare = requirements.must_declare or (False if _has_adequate_declaration(analysis) else None)
    repair = build_repair(
        analysis,
        suspected=options.suspected,
        keep_urls=True,
        bom_policy=requirements.bom_policy,
        declare=declare,
        pins=requirements.pins,
    )
    if repair.data == analysis.raw.data:
        return repair, None
    doubts = [
        doubt for doubt in repair.doubts if analysis.chosen_encoding is None or doubt.code not in _ENCODING_DOUBT_CODES
    ]
    if doubts:
        is_overridable = all(doubt.code in _ENCODING_DOUBT_CODES for doubt in doubts)
        return repair, BlockReason(" ".join(doubt.message for doubt in doubts), "encoding" if is_overridable else None)
    verification_error = find_verification_error(repair, analysis)
    return repair, BlockReason(verification_error) if verification_error else None


def _has_adequate_declaration(analysis: Analysis) -> bool:
    """Check whether a file on disk is UTF-8 and already decodes as that, so that its declarations need no edit.

    Such a page needs no meta tag in addition to its header, and a redundant second meta tag can stay.
    """
    if analysis.document.content_type or not analysis.raw.is_utf_8 or analysis.verdict.encoding is not Encoding.UTF_8:
        return False
    meta_steps = [step for step in analysis.verdict.steps if step.source == "meta" and step.span]
    is_within_prescan = not analysis.winning_step.span or analysis.winning_step.span.end <= PRESCAN_BYTES
    return is_within_prescan and all(step.encoding is Encoding.UTF_8 and not step.problem for step in meta_steps)


def simulate_conversion(analysis: Analysis, options: AnalysisOptions, *, keep_repair: bool = False) -> DryRunResult:
    """Convert the analyzed file with no requirements, and return what the plan needs to know."""
    repair, block_reason = convert_file(analysis, options, ConversionRequirements())
    has_query_edits = any(change.code == "query-encoded" for change in repair.changes)
    is_changed = repair.data != analysis.raw.data
    kept_repair = repair if keep_repair and is_changed and not block_reason else None
    return DryRunResult(is_changed, block_reason, zlib.crc32(analysis.raw.data), has_query_edits, kept_repair)
