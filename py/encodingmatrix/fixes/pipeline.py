"""The repair pipeline: applies each kind of edit in order, and collects the changes and doubts."""

import os
from collections.abc import Iterator
from itertools import islice

from ..analysis import Analysis
from ..decoding import ASCII_COMPATIBLE, BOM, REPLACEMENT_CHARACTER, UTF_16, Encoding
from ..detection import DetectionHints
from ..detection.corrupt_utf_8 import CorruptUtf8Codec
from ..file_types.classification import opens_as_markup
from ..markup import iter_active_tags
from ..rules.messages import decode_sample_word, format_hex
from ..rules.text import check_visual_hebrew, is_visual_hebrew_only_suspected
from ..sniffing import PRESCAN_BYTES, Context, prescan_for_meta_charset
from ..sources import unwrap_single_document
from ..text_defects.visual_hebrew import is_visual_order
from .boms import BomPolicy, generate_leading_bom_edits, generate_unexpected_bom_edits, needs_bom
from .code_hazards import has_serialized_strings
from .declarations import generate_meta_edits, generate_meta_update_edits, generate_xml_declaration_edits
from .edit_buffer import MAX_CHANGES, MAX_EXCERPT_BYTES, EditBuffer
from .mojibake import fix_mojibake, iter_lost_byte_doubts, iter_restored_tag_warnings, iter_skipped_mojibake_changes
from .nuls import LOST_NULS_MESSAGE, generate_nul_edits, has_misleading_nuls
from .pins import NO_PINS, TagPins, generate_pin_edits
from .results import Change, Doubt, Repair
from .source_code import apply_directive_codec, generate_directive_edits, iter_source_doubts
from .tasks import iter_repair_tasks
from .url_queries import generate_query_edits
from .visual_hebrew import generate_reordering_edits

_MAX_COUNTED_SECONDARY_SEGMENTS = 10_000


def repair(
    data: bytes,
    content_type: str | None = None,
    url: str | None = None,
    encoding: str | None = None,
    *,
    name: str | os.PathLike[str] | None = None,
    suspected: bool = False,
    language: str | None = None,
) -> Repair:
    """Convert the document in `data`, or the one inside a capture, to UTF-8 and fix its encoding defects.

    `encoding` overrides encoding detection, and `language` is a hint for it. `name` is the file name, which helps
    determine the file type. With `suspected`, fixes that are only likely are applied too.
    """
    document = unwrap_single_document(data, os.fspath(name or ""))
    analysis = Analysis(document, Context(content_type, url=url), encoding, DetectionHints(language))
    return build_repair(apply_directive_codec(analysis), suspected=suspected)


def build_repair(
    analysis: Analysis,
    *,
    suspected: bool = False,
    keep_urls: bool = False,
    bom_policy: BomPolicy = "auto",
    declare: bool | None = None,
    pins: TagPins = NO_PINS,
) -> Repair:
    """Repair the document of `analysis`.

    With `keep_urls`, mojibake that a link may depend on is not fixed. With `declare=True`, even an ASCII file gets a
    meta charset. With `declare=False`, meta tags are edited only if the page changes for another reason. `pins`
    are the tags that need an explicit encoding.
    """
    analysis = analysis.with_suspected_encoding() if suspected else analysis
    buffer = EditBuffer(analysis)
    # A file on disk may link to files whose names contain the same mojibake.
    fix_mojibake(analysis, buffer, suspected, keep_urls or analysis.is_file)
    after_mojibake_fixes = buffer.token_index
    # `pins` identifies a tag by its URL, which the later edits can change.
    buffer.apply_edits(generate_pin_edits(buffer.token_index, analysis.file_type, pins))
    buffer.apply_edits(generate_unexpected_bom_edits(buffer.token_index, analysis))
    _fix_visual_hebrew(analysis, buffer, suspected)
    _encode_queries(analysis, buffer, pins)
    _declare_utf_8(analysis, buffer, bom_policy, declare)
    nul_doubts = []
    if has_misleading_nuls(buffer.data, analysis):
        buffer.apply_edits(generate_nul_edits(buffer.data))
        _declare_utf_8(analysis, buffer, bom_policy, declare)
        nul_doubts.append(Doubt("lost-bytes", LOST_NULS_MESSAGE))
    _record_secondary_segments(analysis, buffer)
    _record_decode_errors(analysis, buffer)
    markup_warnings = [
        *_iter_revealed_markup_warnings(analysis),
        *iter_restored_tag_warnings(analysis, after_mojibake_fixes),
    ]
    return Repair(
        data=buffer.data,
        changes=(
            *_iter_file_level_changes(analysis),
            *markup_warnings,
            *iter_repair_tasks(analysis, buffer.data),
            *(() if suspected else iter_skipped_mojibake_changes(analysis)),
            *sorted(buffer.changes, key=lambda change: change.span or ()),
        ),
        changes_left_out=buffer.omitted_count,
        encoding=str(analysis.actual_encoding),
        doubts=(
            *_iter_doubts(analysis, markup_warnings),
            *iter_source_doubts(analysis, buffer.is_changed),
            *iter_lost_byte_doubts(analysis),
            *nul_doubts,
        ),
    )


def _fix_visual_hebrew(analysis: Analysis, buffer: EditBuffer, suspected: bool) -> None:
    file_type = analysis.file_type
    # Reversing a line would also reverse any code or data syntax in it.
    if file_type.role in ("linked", "code") or file_type.name in ("template", "json", "csv"):
        return
    if not is_visual_order(buffer.token_index, file_type.syntax):
        return
    if suspected or not is_visual_hebrew_only_suspected(analysis):
        buffer.apply_edits(generate_reordering_edits(buffer.token_index, file_type.syntax))
    else:
        buffer.changes += (
            Change("suspected-left", f"{violation.message} {violation.fix}", violation.span)
            for violation in check_visual_hebrew.check(analysis)
        )


def _encode_queries(analysis: Analysis, buffer: EditBuffer, pins: TagPins) -> None:
    """Percent-encode the URL queries that browsers would send as different bytes once the page is UTF-8."""
    file_type, browser_encoding = analysis.file_type, analysis.verdict.encoding
    is_css = file_type.name == "css"
    has_links = is_css or (file_type.syntax in ("html", "xhtml") and file_type.role != "code")
    changes_encoding = not analysis.is_ascii or (analysis.is_declared and analysis.verdict.source != "kind")
    # Under these encodings, browsers already send queries as UTF-8.
    sends_utf_8 = browser_encoding in (Encoding.UTF_8, Encoding.REPLACEMENT, *UTF_16)
    if not has_links or not changes_encoding or sends_utf_8:
        return
    is_misdecoded = not analysis.is_decoded_correctly or analysis.detection.mixed_encoding
    if not is_misdecoded or analysis.detection.codec.is_ascii_compatible:
        get_original_bytes = buffer.get_original_bytes if is_misdecoded else None
        buffer.apply_edits(
            generate_query_edits(
                buffer.token_index,
                browser_encoding,
                get_original_bytes,
                is_css=is_css,
                utf_8_names=pins.utf_8_program_names,
            )
        )


def _declare_utf_8(analysis: Analysis, buffer: EditBuffer, bom_policy: BomPolicy, declare: bool | None) -> None:
    """Update the XML declaration, the directives, the BOM and the meta tags in `buffer`."""
    file_type = analysis.file_type
    buffer.apply_edits(generate_xml_declaration_edits(buffer.data))
    buffer.apply_edits(generate_directive_edits(buffer.data, analysis))
    # A meta charset has no effect in XML, and EPUB 2 does not allow one.
    takes_meta = file_type.is_page and file_type.media_type == "text/html"
    if takes_meta and analysis.is_file and not opens_as_markup(buffer.token_index):
        # The text at the start may be metadata for another program, so no tag may precede it.
        buffer.apply_edits(generate_meta_update_edits(buffer.token_index, file_type.syntax))
        is_undeclared = (buffer.is_changed or declare) and not prescan_for_meta_charset(buffer.data[:PRESCAN_BYTES])
        has_bom = bool(is_undeclared) or bom_policy == "add" or buffer.data.startswith(BOM)
        buffer.apply_edits(generate_leading_bom_edits(buffer.data, has_bom))
        return
    buffer.apply_edits(generate_leading_bom_edits(buffer.data, needs_bom(analysis, bom_policy, buffer.is_changed)))
    if takes_meta and (buffer.is_changed or declare is not False):
        is_required = buffer.is_changed or declare or not (analysis.is_ascii and analysis.is_file)
        buffer.apply_edits(generate_meta_edits(buffer.token_index, file_type.syntax, is_required))


def _iter_doubts(analysis: Analysis, markup_warnings: list[Change]) -> Iterator[Doubt]:
    encoding, file_type = analysis.actual_encoding, analysis.file_type
    if alternative := analysis.detection.suspected:
        codec = alternative.secondary_codec or alternative.codec
        yield Doubt("unsure-guess", f"It is read as {encoding}, though text in {codec.name} is suspected.")
    elif analysis.detection.is_unsupported:
        yield Doubt("unsure-guess", f"No supported encoding gives plausible text; the closest is {encoding}.")
    elif not analysis.detection.is_confident:
        yield Doubt("unsure-guess", f"{encoding} is an unsure guess.")
    yield from (Doubt("revealed-markup", warning.message) for warning in markup_warnings)
    if analysis.document.is_cut_off or analysis.document.fidelity == "lossy":
        yield Doubt("partial-capture", "The capture has lost part of the page.")
    if file_type.role in ("data", "other") and not analysis.is_utf_8 and has_serialized_strings(analysis):
        yield Doubt("would-break", "It holds serialized strings, whose lengths in bytes would no longer be right.")
    if file_type.name == "template" and analysis.defects.is_visual_hebrew:
        yield Doubt("would-break", "Its Hebrew is in visual order, which cannot be turned round among code.")
    if analysis.transcoded.error_count:
        yield Doubt("lost-bytes", f"Some bytes mean nothing in {encoding}, and become U+FFFD.")


def _iter_file_level_changes(analysis: Analysis) -> Iterator[Change]:
    """Iterate over the changes that have no span: extraction from containers, and transcoding."""
    if containers := analysis.document.containers:
        yield Change("unwrapped", f"The page is taken out of its wrapping: {', '.join(containers)}.")
    if not analysis.is_utf_8 and not analysis.transcoded.is_original:
        displayed_word, correct_word = decode_sample_word(analysis, analysis.verdict.encoding)
        message = f"The file is converted from {analysis.actual_encoding} to UTF-8."
        yield Change("converted", message, None, displayed_word, correct_word)


def _iter_revealed_markup_warnings(analysis: Analysis) -> Iterator[Change]:
    """Generate a warning if transcoding exposes scripts or frames, as when browsers misdecoded a UTF-16 page."""
    browser_encoding = analysis.verdict.encoding
    if not analysis.is_page or analysis.is_correct_encoding(browser_encoding):
        return
    parses_ascii_markup = browser_encoding in ASCII_COMPATIBLE
    if parses_ascii_markup and analysis.detection.codec.is_ascii_compatible:
        return
    original_tag_count = sum(1 for _ in iter_active_tags(analysis.raw.token_index)) if parses_ascii_markup else 0
    if tag := next(islice(iter_active_tags(analysis.transcoded.token_index), original_tag_count, None), None):
        message = (
            "The converted page has scripts or frames that browsers could not read before. Check that you trust it."
        )
        yield Change("markup-revealed", message, analysis.to_original_span(tag.start, tag.end))


def _record_secondary_segments(analysis: Analysis, buffer: EditBuffer) -> None:
    """Add a change to `buffer` for each segment that was transcoded with a codec other than the primary one."""
    for span, codec in islice(analysis.transcoded.iter_secondary_segments(), _MAX_COUNTED_SECONDARY_SEGMENTS):
        if not buffer.reserve_change():
            continue
        excerpt = analysis.raw.data[span.start : min(span.end, span.start + MAX_EXCERPT_BYTES)]
        before, after = analysis.detection.codec.decode(excerpt), codec.decode(excerpt)
        if isinstance(codec, CorruptUtf8Codec):
            message = f"This character is whole again. {codec.cause}"
            buffer.changes.append(Change("character-restored", message, span, before, after))
        else:
            message = f"This part is in {codec.name}, not {analysis.actual_encoding}, and is read as such."
            buffer.changes.append(Change("part-converted", message, span, before, after))


def _record_decode_errors(analysis: Analysis, buffer: EditBuffer) -> None:
    """Add a change to `buffer` for each invalid byte sequence that transcoding replaced by U+FFFD."""
    spans = list(islice(analysis.transcoded.iter_error_spans(), max(MAX_CHANGES - len(buffer.changes), 0)))
    buffer.omitted_count += max(analysis.transcoded.error_count - len(spans), 0)
    message = f"This is no character in {analysis.actual_encoding}, and became U+FFFD, as it does in a browser."
    buffer.changes += (
        Change("bytes-replaced", message, span, format_hex(analysis.raw.data, span), REPLACEMENT_CHARACTER)
        for span in spans
    )
