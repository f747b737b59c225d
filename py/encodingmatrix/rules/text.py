"""Rules on defects of the decoded text, which no declaration can fix."""

from collections.abc import Iterator

from ..analysis import Analysis
from ..decoding import Encoding, get_single_byte_table
from ..lazy import compile_lazily
from ..text_defects.unexpected_boms import UnexpectedBom
from ..text_defects.visual_hebrew import find_first_hebrew_word, is_logical_order
from .messages import REPAIRED_FILE, quote_text
from .rule import Snippet, Violation, define_rule
from .snippets import build_replacement_snippets

_TONE_MARK = compile_lazily(rb"\xcc[\x80\x81\x83\x89\xa3]")
_WINDOWS_1252_TABLE = get_single_byte_table(Encoding.WINDOWS_1252)


@define_rule(
    "doubled-bom",
    "warning",
    "The byte order mark is doubled",
    cause="A second or garbled byte order mark at the start, which causes quirks mode.",
    fix_help="Repair.",
    summary="There is a doubled byte order mark.",
    is_fixable=True,
)
def check_doubled_bom(analysis: Analysis) -> Iterator[Violation]:
    message = (
        "The file starts with a doubled or garbled byte order mark. Browsers take it for text, which ends the "
        "head early and puts a page into quirks mode."
    )
    for bom in analysis.defects.unexpected_boms:
        if _is_doubled_bom(analysis, bom):
            yield Violation(
                message, f"Remove it: {REPAIRED_FILE} does that.", analysis.to_original_span(bom.start, bom.end)
            )


def _is_doubled_bom(analysis: Analysis, bom: UnexpectedBom) -> bool:
    return (
        bom.start <= 3
        and bom.is_removable
        and not analysis.file_type.is_program
        and not analysis.transcoded.get_text(0, bom.start).strip("\ufeff")
    )


@define_rule(
    "stray-bom",
    "warning",
    "There is a stray byte order mark",
    cause="An included file left its byte order mark. It is a note inside a phrase, a value, a tag or code.",
    fix_help="Save includes without one.",
    summary="There is a stray byte order mark.",
    is_fixable=True,
)
def check_stray_bom(analysis: Analysis) -> Iterator[Violation]:
    save_advice = "Save included files as UTF-8 without a byte order mark."
    for bom in analysis.defects.unexpected_boms:
        span = analysis.to_original_span(bom.start, bom.end)
        if not bom.is_removable or analysis.file_type.is_program:
            message = (
                "There is an invisible byte order mark inside a phrase, a value, a tag or code. The repair leaves it, "
                "since removing it there could change the meaning."
            )
            yield Violation(message, "Delete it by hand if it is not meant.", span, save_advice, severity="note")
        elif not _is_doubled_bom(analysis, bom):
            message = (
                "There is a byte order mark in the middle of the page, most likely left by an included file. It is "
                "invisible, but can open a gap in the layout."
            )
            yield Violation(message, save_advice, span, f"It is gone from {REPAIRED_FILE}.")


@define_rule(
    "control-reference",
    "note",
    "A reference names a control character",
    cause="References such as `&#146;` use windows-1252's numbers. Only HTML parsers correct them.",
    fix_help="Write the character or its Unicode number.",
)
def check_control_reference(analysis: Analysis) -> Iterator[Violation]:
    if references := analysis.defects.control_references:
        (start, end, count), code_point = references
        yield Violation(
            f"References such as {quote_text(analysis.transcoded.get_text(start, end))} use windows-1252's numbers "
            f"instead of Unicode's ({count:,} or more). Browsers correct this one to "
            f"{quote_text(_WINDOWS_1252_TABLE[code_point])} in HTML, but XML parsers and some libraries make a "
            "control character of it.",
            "Write the character itself, or its Unicode number.",
            analysis.to_original_span(start, end),
            snippets=(Snippet("HTML", f"&#{ord(_WINDOWS_1252_TABLE[code_point])};"),),
        )


@define_rule(
    "control-character",
    "note",
    "The text has control characters",
    cause="The text has C1 controls, usually windows-1252 punctuation that was read as ISO-8859-1.",
    fix_help="Retype them.",
)
def check_control_character(analysis: Analysis) -> Iterator[Violation]:
    if (controls := analysis.defects.control_characters) and not analysis.defects.mojibake:
        code_point = analysis.transcoded.data[controls.end - 1]
        yield Violation(
            f"The text has invisible control characters ({controls.total:,} or more). This one, U+{code_point:04X}, "
            f"is what ISO-8859 makes of windows-1252's {quote_text(_WINDOWS_1252_TABLE[code_point])}.",
            "Retype or delete them.",
            analysis.to_original_span(controls.start, controls.end),
        )


def _is_rendered_in_visual_order(analysis: Analysis) -> bool:
    return analysis.verdict.encoding is Encoding.ISO_8859_8 and analysis.is_declared and analysis.is_page


def is_visual_hebrew_only_suspected(analysis: Analysis) -> bool:
    """Check whether the Hebrew is in visual order, but conversion would not change how it is rendered.

    A style sheet may then be forcing its direction, so reordering it is only a suspected fix.
    """
    is_logical_label = (
        analysis.is_declared and analysis.is_decoded_correctly and analysis.verdict.encoding is not Encoding.ISO_8859_8
    )
    return (analysis.is_utf_8 or is_logical_label) and analysis.defects.is_visual_hebrew


@define_rule(
    "visual-hebrew",
    "warning",
    "The Hebrew is stored backwards",
    cause="Hebrew is stored back to front. It is a note under `iso-8859-8`.",
    fix_help='Repair, and add `dir="rtl"`. In UTF-8 or under a logical label, that takes suspected faults included.',
    effect="garbles",
    summary="But the Hebrew is stored backwards.",
    qualifier="stored backwards",
    requires_suspected=True,
)
def check_visual_hebrew(analysis: Analysis) -> Iterator[Violation]:
    if analysis.defects.is_visual_hebrew:
        yield Violation(
            "The Hebrew is stored in visual order, back to front. Only the label iso-8859-8 shows that properly, so "
            "converting it to UTF-8 without reordering leaves it backwards. Searches and screen readers miss it too.",
            "Unless a style sheet forces its direction, repair with suspected faults included."
            if is_visual_hebrew_only_suspected(analysis)
            else f"Use {REPAIRED_FILE}, which has it in logical order.",
            analysis.to_original_span(*find_first_hebrew_word(analysis.transcoded.data)),
            'Add dir="rtl" to its html tag.',
            severity="note" if _is_rendered_in_visual_order(analysis) else "warning",
        )


@define_rule(
    "logical-hebrew",
    "warning",
    "The label asks for visual order",
    cause="Hebrew in logical order has the visual label.",
    fix_help="Declare `iso-8859-8-i`.",
    summary="But the label asks for visual order.",
    is_fixable=True,
)
def check_logical_hebrew(analysis: Analysis) -> Iterator[Violation]:
    data = analysis.transcoded.data
    if _is_rendered_in_visual_order(analysis) and not analysis.defects.is_visual_hebrew and is_logical_order(data):
        yield Violation(
            "The Hebrew is in logical order, but the label iso-8859-8 means visual order, so it may show backwards.",
            "Declare iso-8859-8-i.",
            analysis.to_original_span(*find_first_hebrew_word(data)),
            snippets=build_replacement_snippets(analysis, analysis.verdict.source, "iso-8859-8-i"),
        )


@define_rule(
    "combining-marks",
    "note",
    "Tones are separate characters",
    cause="windows-1258 stores tones as separate characters, so searches miss the text.",
    fix_help="Normalise to NFC.",
)
def check_combining_marks(analysis: Analysis) -> Iterator[Violation]:
    if analysis.actual_encoding == Encoding.WINDOWS_1258 and (match := _TONE_MARK.search(analysis.transcoded.data)):
        yield Violation(
            "windows-1258 stores Vietnamese tones as separate combining marks. The text looks right, but it will not "
            "match searches for the usual, composed letters until it is normalised.",
            "Normalise the text to NFC after converting it.",
            analysis.to_original_span(*match.span()),
            snippets=(Snippet("Python", 'text = unicodedata.normalize("NFC", text)'),),
        )


@define_rule(
    "escapes-as-text",
    "warning",
    "Escapes were left as text",
    cause="Text such as `caf&amp;eacute;`, `caf=C3=A9` or `caf\\xc3\\xa9` was escaped and never decoded.",
    fix_help="Decode it where it comes from. The repair leaves it, since it may be meant.",
    effect="garbles",
    summary="But escapes were left in the text.",
    qualifier="with escapes left in the text",
)
def check_escapes_as_text(analysis: Analysis) -> Iterator[Violation]:
    for escaping, start, end, escaped_text, decoded_text in analysis.defects.undecoded_escapes:
        yield Violation(
            f"Readers see {escaping.name}: {quote_text(escaped_text, 60)} stands for {quote_text(decoded_text, 100)}.",
            "Decode the text where it comes from, and save it again.",
            analysis.to_original_span(start, end),
            escaping.cause,
        )


@define_rule(
    "font-encoding",
    "warning",
    "A font stands in for an encoding",
    cause="The text is right only in a font such as .VnTime, VNI-Times, Zawgyi-One, Symbol or Wingdings. It is a "
    "note for the bullets of a list.",
    fix_help="Convert the text to Unicode, and drop the font. The repair leaves both.",
    effect="garbles",
    summary="But some text is right only in a special font.",
    qualifier="with text that depends on a font",
)
def check_font_encoding(analysis: Analysis) -> Iterator[Violation]:
    for usage in analysis.defects.font_encoded_texts:
        meaning = f"stands for {quote_text(usage.intended_text, 100)}" if usage.intended_text else "depends on it"
        yield Violation(
            f"The font {usage.font_name} draws {usage.font.description} in the place of other characters: "
            f"{quote_text(usage.stored_text)} {meaning}. Devices without the font, searches and screen readers get "
            "what is stored.",
            "Write the real characters, and remove the font.",
            analysis.to_original_span(usage.start, usage.end),
            severity="note" if usage.is_bullet else "warning",
        )
