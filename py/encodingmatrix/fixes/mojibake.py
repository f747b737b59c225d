"""Turns the mojibake that the driver finds in a document into edits, and reports their side effects."""

from collections.abc import Iterator
from itertools import islice

from ..analysis import Analysis
from ..decoding import REPLACEMENT_CHARACTER
from ..file_types.syntax_context import SyntaxContextIndex
from ..markup import TokenIndex, iter_active_tags
from ..mojibake.candidates import is_lossy_chain
from ..mojibake.documents import DocumentMojibake, find_document_mojibake
from ..mojibake.driver import fix_until_stable
from ..rules.mojibake import check_suspected_garbling, describe_transformation_chain
from .edit_buffer import EditBuffer
from .results import Change, Doubt, Edit


def fix_mojibake(analysis: Analysis, buffer: EditBuffer, suspected: bool, keep_urls: bool) -> None:
    """Fix the mojibake in `buffer`: what is sure, and with `suspected` also what is only likely.

    With `keep_urls`, text that a link may depend on is not changed, even if the mojibake is document-wide.
    """

    def apply_fixes(mojibake: DocumentMojibake) -> bool:
        return buffer.apply_edits(_generate_mojibake_edits(mojibake, suspected, keep_urls))

    def scan_buffer() -> DocumentMojibake | None:
        syntax_contexts = SyntaxContextIndex(buffer.token_index, analysis.file_type)
        return find_document_mojibake(buffer.data, syntax_contexts, analysis.file_type, analysis.defects.language)

    fix_until_stable(analysis.defects.mojibake, apply_fixes, scan_buffer)


def _generate_mojibake_edits(mojibake: DocumentMojibake, suspected: bool, keep_urls: bool) -> Iterator[Edit]:
    if not (suspected or mojibake.has_confident_chain):
        return
    for segment, fixed_text, chain, applicability in mojibake.iter_occurrences(keep_urls):
        if applicability == "sure" or (suspected and applicability == "suspected"):
            message = f"Garbling is undone: {describe_transformation_chain(chain)}."
            yield Edit(segment.start, segment.end, fixed_text.encode(), "garbling-undone", message)


def iter_skipped_mojibake_changes(analysis: Analysis) -> Iterator[Change]:
    """Generate a task for the suspected mojibake that a default repair skips."""
    for violation in check_suspected_garbling.check(analysis):
        yield Change("suspected-left", f"{violation.message} {violation.fix}", violation.span)


def iter_lost_byte_doubts(analysis: Analysis) -> Iterator[Doubt]:
    """Generate a doubt if a fix replaces partial characters, from which a person could guess the text, by U+FFFD."""
    occurrences = analysis.defects.mojibake.sampled_occurrences if analysis.defects.mojibake else []
    if any(
        applicability == "sure" and is_lossy_chain(chain) and REPLACEMENT_CHARACTER in fixed_text
        for _, fixed_text, chain, applicability in occurrences
    ):
        yield Doubt("lost-bytes", "The garbling lost some bytes, and the remains of their characters become U+FFFD.")


def iter_restored_tag_warnings(analysis: Analysis, fixed: TokenIndex) -> Iterator[Change]:
    """Generate a warning if the end tags restored in `fixed` expose scripts or frames.

    For example, while `</title>` lacked its "<", browsers parsed the rest of the page as the title's text.
    """
    original = analysis.transcoded.token_index
    if fixed is original or not analysis.is_page or fixed.data.count(b"</") == original.data.count(b"</"):
        return
    original_tag_count = sum(1 for _ in iter_active_tags(original))
    if next(islice(iter_active_tags(fixed), original_tag_count, None), None):
        message = (
            "Restoring the end tags that the garbling broke brings back scripts or frames that browsers could not "
            "read before. Check that you trust the page."
        )
        yield Change("markup-revealed", message)
