"""Rules on bytes that no single encoding decodes, or that another encoding may decode better."""

from collections.abc import Iterator

from ..analysis import Analysis
from ..decoding import ASCII_BYTES, MULTI_BYTE, Encoding
from ..detection.corrupt_utf_8 import CorruptUtf8Codec
from ..lazy import compile_lazily
from ..plurals import format_count
from ..span import Span
from ..text_defects.defects import MAX_REPORTED_SPANS
from .messages import REPAIRED_FILE, find_misdecoded_word, format_hex, quote_text
from .mojibake import find_misdecoded_segment
from .rule import Violation, define_rule

_NON_ASCII_WORD = compile_lazily(rb"[\x80-\xff][@-~\x80-\xff]{0,23}")


@define_rule(
    "mixed-encodings",
    "error",
    "Part of it is in another encoding",
    cause="An include or a database value is in another encoding than the page.",
    fix_help="Repair; convert that source.",
    effect="garbles",
    summary="Part of the page is in another encoding.",
    qualifier="mixed with another encoding",
    is_fixable=True,
)
def check_mixed_encodings(analysis: Analysis) -> Iterator[Violation]:
    data = analysis.raw.data
    for span, codec in analysis.defects.secondary_segments:
        if codec.code_unit_size > 1 or isinstance(codec, CorruptUtf8Codec):
            continue
        segment = data[span.start : span.end]
        sample, high_byte_count = segment[:80], len(segment.translate(None, ASCII_BYTES))
        yield Violation(
            f"The page is {analysis.actual_encoding}, but this part has {format_count(high_byte_count, 'byte')} in "
            f"{codec.name}: {quote_text(codec.decode(sample))} comes out as "
            f"{quote_text(analysis.detection.codec.decode(sample))}. No single encoding fits the whole file.",
            f"Convert each part separately: {REPAIRED_FILE} does that.",
            Span(span.end - len(segment.lstrip(ASCII_BYTES)), span.end),
            "Then convert the include, template or database field that this part comes from.",
        )
    yield from find_misdecoded_segment(analysis)


@define_rule(
    "suspected-encoding",
    "warning",
    "The declaration may be wrong",
    cause="The text reads better in another encoding, but it could also be names, code or a rare language.",
    fix_help="Check the words shown. If the other decoding is right, repair with suspected faults included.",
    effect="garbles",
    summary="But the text may be in another encoding.",
    requires_suspected=True,
)
def check_suspected_encoding(analysis: Analysis) -> Iterator[Violation]:
    suspected = analysis.detection.suspected
    if not suspected or (suspected.mixed_encoding and suspected.mixed_encoding.utf_16_sections):
        return
    codec = suspected.secondary_codec or suspected.codec
    if suspected.mixed_encoding:
        segments = analysis.with_suspected_encoding().transcoded.iter_secondary_segments()
        span, codec = next(segments, (None, codec))
    else:
        span = find_misdecoded_word(analysis, codec)
    sample = analysis.raw.data[slice(*span)] if span else b""
    current_text, suspected_text = (quote_text(other.decode(sample)) for other in (analysis.detection.codec, codec))
    example = f": {current_text} would be {suspected_text}" if sample else ""
    subject = "Part of the text" if suspected.mixed_encoding else "The text"
    yield Violation(
        f"{subject} reads better as {codec.name} than as {analysis.actual_encoding}"
        f"{example}. That is too little to overrule the declaration.",
        f"If {suspected_text if sample else 'that'} is right, repair with suspected faults included.",
        span,
        f"Or declare {codec.name.lower()}." if codec.web_encoding and not suspected.mixed_encoding else "",
    )


@define_rule(
    "unknown-encoding",
    "warning",
    "No supported encoding fits",
    cause="No supported encoding decodes the bytes to plausible text. The file may be in a rare code page, such as a "
    "Georgian, Armenian or Tamil one, or may not be text.",
    fix_help="Convert it with a tool that has its encoding, such as `iconv`, or name the encoding.",
    effect="garbles",
    summary="But no supported encoding gives plausible text.",
    needs_bytes=True,
)
def check_unknown_encoding(analysis: Analysis) -> Iterator[Violation]:
    if analysis.detection.is_unsupported:
        word = _NON_ASCII_WORD.search(analysis.raw.data)
        example = f", and it gives {quote_text(analysis.detection.codec.decode(word[0]))}" if word else ""
        yield Violation(
            f"No supported encoding decodes the bytes to plausible text. The closest is {analysis.actual_encoding}"
            f"{example}. The file may be in a rare code page, such as a Georgian, Armenian or Tamil one.",
            "Find out which program wrote the file, and convert it with a tool that has its encoding, such as iconv.",
            Span(*word.span()) if word else None,
            f"If the text is correct as {analysis.actual_encoding}, name that encoding for the repair.",
        )


@define_rule(
    "appended-utf-16",
    "warning",
    "Part of it is in UTF-16",
    cause="Text in UTF-16 was appended to the file, as `>>` and `Out-File` do in Windows PowerShell.",
    fix_help="Repair; append with `Add-Content -Encoding utf8`.",
    effect="garbles",
    summary="But text in UTF-16 was appended to it.",
    qualifier="mixed with UTF-16",
    is_fixable=True,
)
def check_appended_utf_16(analysis: Analysis) -> Iterator[Violation]:
    suspected = analysis.detection.suspected
    mixed_encoding = (
        analysis.detection.mixed_encoding if not (suspected and suspected.mixed_encoding) else suspected.mixed_encoding
    )
    for span, codec in mixed_encoding.utf_16_sections[:MAX_REPORTED_SPANS] if mixed_encoding else ():
        text = codec.decode(analysis.raw.data[span.start : min(span.end, span.start + 400)]).lstrip("\ufeff")
        yield Violation(
            f"This part is in {codec.name}, and says {quote_text(text, 80)}. Read as {analysis.actual_encoding}, like "
            "the rest, it is full of NULs. Windows PowerShell appends UTF-16 with >>.",
            f"Convert each part separately: {REPAIRED_FILE} does that."
            if mixed_encoding is analysis.detection.mixed_encoding
            else "Converting it would bring scripts or frames to life. If you trust them, repair with suspected faults "
            "included.",
            span,
            "Then append with Add-Content -Encoding utf8.",
        )


@define_rule(
    "broken-characters",
    "error",
    "Characters were broken",
    cause="Emoji are stored as CESU-8, or the byte A0 inside a character was replaced by a space.",
    fix_help="Repair; fix the program that wrote them.",
    effect="garbles",
    summary="Some characters were broken, and can be restored.",
    qualifier="with broken characters",
    is_fixable=True,
)
def check_broken_characters(analysis: Analysis) -> Iterator[Violation]:
    for span, codec in analysis.defects.secondary_segments:
        if isinstance(codec, CorruptUtf8Codec):
            data = analysis.raw.data
            yield Violation(
                f"The bytes {format_hex(data, span)} stand for {quote_text(codec.decode(data[slice(*span)]))}, but "
                f"are no valid UTF-8 and show as U+FFFD. {codec.cause}",
                f"Use {REPAIRED_FILE}, which restores such characters.",
                span,
                codec.fix_help,
            )


@define_rule(
    "undecodable-bytes",
    "warning",
    "Some bytes are not text",
    cause="Bytes that are no character in the page's encoding.",
    fix_help="Retype or delete them.",
    effect="damages",
    summary="Something in it cannot be decoded.",
)
def check_undecodable_bytes(analysis: Analysis) -> Iterator[Violation]:
    data, error_count = analysis.raw.data, analysis.transcoded.error_count
    for index, span in enumerate(_iter_error_spans(analysis, at_truncation=False)):
        hex_bytes = format_hex(data, span)
        subject = "The byte" if span.end - span.start == 1 else "The sequence"
        message = f"{subject} {hex_bytes} is no character here in {analysis.actual_encoding}, and shows as U+FFFD."
        if (
            analysis.actual_encoding in MULTI_BYTE
            and (next_byte := data[span.end : span.end + 1])
            and next_byte in b"\"'<>"
        ):
            message += (
                f" This stray lead byte does not swallow the {next_byte.decode()} after it, which is still markup "
            )
            message += "to a current browser."
        if error_count > 1 and not index:
            message += f" The file has {error_count:,} such places."
        cause = "A common cause is a program that shortens text by bytes instead of characters."
        yield Violation(message, "Retype or delete it.", span, cause)


@define_rule(
    "cut-off",
    "warning",
    "The file is cut off",
    cause="The file ends in the middle of a character, or a capture holds only its start.",
    fix_help="Download it again.",
    effect="damages",
    summary="But the file is cut off.",
)
def check_cut_off(analysis: Analysis) -> Iterator[Violation]:
    for span in _iter_error_spans(analysis, at_truncation=True):
        hex_bytes = format_hex(analysis.raw.data, span)
        message = (
            f"The file is {analysis.actual_encoding}, but ends in the middle of a character ({hex_bytes}), so it is "
            "incomplete."
        )
        yield Violation(message, "Download or copy it again, in full.", span)


def _iter_error_spans(analysis: Analysis, *, at_truncation: bool) -> Iterator[Span]:
    """Yield the incomplete character at the end of the data if `at_truncation`, or else every other decode error."""
    data, codec = analysis.raw.data, analysis.detection.codec
    for span in analysis.defects.error_spans if analysis.actual_encoding != Encoding.REPLACEMENT else ():
        if at_truncation == (span.end == len(data) and codec.may_be_truncated(data[span.start :])):
            yield span
