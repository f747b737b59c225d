"""Verifying a repair by parsing its output. Of what the repair reports, only the spans of its changes are trusted."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, chain, zip_longest

from ..analysis import Analysis
from ..decoding import BOM, Encoding, count_errors
from ..file_types.data_structure import has_same_structure
from ..fixes import Repair
from ..fixes.results import TASK_CODES
from ..markup import RawToken, TokenIndex, iter_active_tags
from ..sniffing import sniff

_ComparableToken = tuple[RawToken, bytes]

_TAG_KINDS = ("start", "end")
_MIN_SKIPPED_BYTES = 64
_FOREIGN_START_TAG = re.compile(rb"<(?i:svg|math)")
_META_TAG = re.compile(rb"(?i)</?meta[\s/>]")
_MISDECODED_BOM = BOM.decode("cp1252").encode()


def find_verification_error(repair: Repair, analysis: Analysis) -> str | None:
    """Explain why the output of `repair` cannot be trusted, or return None if it passes every check."""
    before, after, file_type = analysis.transcoded.data, repair.data, analysis.file_type
    if count_errors(after, Encoding.UTF_8):
        return "The result would not be valid UTF-8."
    if not _matches_single_pass_decoding(analysis):
        return "The result would not have the same text."
    needs_sniffing = file_type.is_page and not after.isascii()
    if needs_sniffing and sniff(after, content_type=file_type.media_type).encoding is not Encoding.UTF_8:
        return "Browsers would not read the result as UTF-8."
    if before.removeprefix(BOM) == after.removeprefix(BOM):
        return None
    if file_type.syntax in ("xml", "xhtml") and not _is_well_formed_xml(after) and _is_well_formed_xml(before):
        return f"The result would no longer parse as a {file_type.title}."
    if not has_same_structure(before, after, file_type):
        return f"The result would have a different structure as a {file_type.title}."
    if file_type.syntax == "text":
        # Text that was misdecoded as UTF-16 has no line breaks until it is fixed.
        has_same_line_count = before.count(b"\n") in (0, after.count(b"\n"))
        return None if has_same_line_count else "The result would have a different number of lines."
    return None if _has_same_tokens(repair, analysis) else "The result would have unintended changes to markup or text."


def _matches_single_pass_decoding(analysis: Analysis) -> bool:
    """Check whether the text, which was transcoded in chunks, equals the file decoded in one call."""
    transcoded, codec = analysis.transcoded, analysis.detection.codec
    if transcoded.is_original or transcoded.mixed_encoding or codec.is_unicode:
        return True
    return codec.decode(analysis.raw.data.removeprefix(BOM)).encode() == transcoded.data.removeprefix(BOM)


def _is_well_formed_xml(data: bytes) -> bool:
    from xml.parsers.expat import ExpatError, ParserCreate

    try:
        ParserCreate("utf-8").Parse(data, True)
    except (ExpatError, ValueError):
        return False
    return True


def _has_same_tokens(repair: Repair, analysis: Analysis) -> bool:
    """Check whether the token sequence is unchanged, apart from meta tags and the content of reported changes."""
    transcoded = analysis.transcoded
    old_index, new_index = transcoded.token_index, TokenIndex(repair.data)
    edits = [change for change in repair.changes if change.span and change.code not in TASK_CODES]
    codes = {change.code for change in edits}
    # Reordering Hebrew moves inline tags, and fixing mojibake can restore an end tag whose "<" was consumed as a trail
    # byte. In those cases only the active tags can be compared.
    restores_end_tags = "garbling-undone" in codes and repair.data.count(b"</") > transcoded.data.count(b"</")
    if restores_end_tags or "hebrew-reordered" in codes:
        return _count_active_tags(old_index) == _count_active_tags(new_index)
    spans = sorted(tuple(map(transcoded.to_transcoded_offset, change.span or ())) for change in edits)
    starts = [start for start, _ in spans]
    max_ends = list(accumulate((end for _, end in spans), max))
    for old_entry, new_entry in _iter_token_pairs(old_index, new_index, starts):
        if old_entry is None or new_entry is None:
            return False
        (old_token, old_bytes), (new_token, new_bytes) = old_entry, new_entry
        if old_token.kind != new_token.kind:
            return False
        if old_bytes != new_bytes:
            span_count = bisect_left(starts, old_token.end + 1)
            is_reported = repair.changes_left_out or (span_count and max_ends[span_count - 1] >= old_token.start)
            if not is_reported or old_index.get_name(old_token) != new_index.get_name(new_token):
                return False
    return True


def _iter_token_pairs(
    old_index: TokenIndex, new_index: TokenIndex, edit_starts: list[int]
) -> Iterator[tuple[_ComparableToken | None, _ComparableToken | None]]:
    """Pair the comparable tokens of both indexes, omitting runs that are certain to be equal.

    Outside SVG and MathML, the tokenizer's state after a tag depends only on that tag. So equal bytes that follow
    equal tags are equal tokens. `edit_starts`, which is sorted, only suggests where such a run may end.
    """
    old_data, new_data = old_index.data, new_index.data
    can_skip = not (_FOREIGN_START_TAG.search(old_data) or _FOREIGN_START_TAG.search(new_data))
    pairs = zip_longest(_iter_comparable_tokens(old_index), _iter_comparable_tokens(new_index))
    run_end = 0
    while pair := next(pairs, None):
        yield pair
        old, new = pair
        if not (
            can_skip and old and new and old[0].start >= run_end and old[0].kind in _TAG_KINDS and old[1] == new[1]
        ):
            continue
        start, shift = old[0].end, new[0].end - old[0].end
        edit_index = bisect_left(edit_starts, start)
        run_end = edit_starts[edit_index] if edit_index < len(edit_starts) else len(old_data)
        if (offset := old_data.rfind(b"</", start + _MIN_SKIPPED_BYTES, run_end)) < 0:
            continue
        tag = old_index.get_raw_token_at(offset)
        is_comparable_tag = tag.kind in _TAG_KINDS and not _META_TAG.match(old_data, tag.start)
        if is_comparable_tag and new_data.startswith(memoryview(old_data)[start : tag.end], start + shift):
            pairs = zip_longest(
                _iter_comparable_tokens(old_index, tag.start), _iter_comparable_tokens(new_index, tag.start + shift)
            )


def _count_active_tags(token_index: TokenIndex) -> int:
    return sum(1 for _ in iter_active_tags(token_index))


def _iter_comparable_tokens(token_index: TokenIndex, offset: int = 0) -> Iterator[_ComparableToken]:
    """Yield each token from `offset` with its bytes, omitting meta tags and BOMs and merging the adjacent texts."""
    data = token_index.data
    text_tokens: list[RawToken] = []
    for token in chain(token_index.iter_raw_tokens(offset), [RawToken("end of file", len(data), len(data))]):
        if token.kind == "text":
            text_tokens.append(token)
        elif not _META_TAG.match(data, token.start):
            text = b"".join(data[text_token.start : text_token.end] for text_token in text_tokens)
            if text := text.replace(BOM, b"").replace(_MISDECODED_BOM, b""):
                yield text_tokens[0]._replace(end=text_tokens[-1].end), text
            text_tokens.clear()
            yield token, data[token.start : token.end]
