"""Rules on text that became mojibake or was lost before the file was saved."""

from collections.abc import Iterator
from functools import lru_cache

from ..analysis import Analysis
from ..decoding import REPLACEMENT_CHARACTER
from ..mojibake.candidates import TransformationChain, describe_steps, get_misdecodings
from ..mojibake.confidence import is_mostly_lost
from ..mojibake.documents import Applicability, MojibakeOccurrence
from ..span import Span
from ..text_defects.lost_characters import DefectOccurrences
from .messages import REPAIRED_FILE, find_first_mismatch, quote_text
from .rule import Severity, Violation, define_rule

_MIN_LOST_LETTERS_FOR_ERROR = 20


@define_rule(
    "saved-garbling",
    "error",
    "Garbling was saved into the text",
    cause="Text was misdecoded and then saved, so no label helps.",
    fix_help="Repair; fix the step that misdecoded it.",
    effect="garbles",
    summary="But the text was already garbled when it was saved.",
    qualifier="with garbling saved into it",
    is_fixable=True,
)
def check_saved_garbling(analysis: Analysis) -> Iterator[Violation]:
    mojibake, occurrence = analysis.defects.mojibake, _find_first_occurrence(analysis, "sure")
    if not mojibake or not occurrence or occurrence.get_secondary_encoding(analysis.actual_encoding):
        return
    example, span = _build_example(analysis, occurrence)
    is_document_wide = mojibake.is_document_wide
    is_dos = any(misdecoding.decoder.name.startswith("IBM") for misdecoding in get_misdecodings(occurrence.chain))
    shell_hint = " A redirect in a Windows shell does this, with a DOS code page." if is_dos else ""
    yield Violation(
        "Garbling was saved into "
        f"{'the text' if is_document_wide else 'part of the text, while the rest is correct'}: "
        f"{describe_transformation_chain(occurrence.chain)}. The result was stored as {analysis.actual_encoding}."
        f"{shell_hint} {example}. No choice of encoding helps until that is undone.",
        f"Use {REPAIRED_FILE}, which undoes it{'' if is_document_wide else ' in the garbled parts only'}.",
        span,
        "Then fix the step that misdecoded the text: often a database connection, an import or an editor.",
    )


@define_rule(
    "suspected-garbling",
    "warning",
    "Some text may be garbled",
    cause="Text reads better with a misdecoding reversed, but the evidence is weak, or it may be meant as an example.",
    fix_help="Read the likely text. If it is right, repair with `--suspected`.",
    effect="damages",
    summary="But some text may have been garbled when it was saved.",
    requires_suspected=True,
)
def check_suspected_garbling(analysis: Analysis) -> Iterator[Violation]:
    if occurrence := _find_first_occurrence(analysis, "suspected"):
        example, span = _build_example(analysis, occurrence, "may stand")
        if is_mostly_lost(occurrence.fixed_text):
            yield Violation(
                f"Some text looks garbled: {example}, if {describe_transformation_chain(occurrence.chain)}. Undoing "
                "that leaves mostly U+FFFD, so the repair leaves it alone unless you ask.",
                "Fetch the original again, or restore it from a backup or the database.",
                span,
            )
            return
        yield Violation(
            f"Some text looks garbled: {example}, if {describe_transformation_chain(occurrence.chain)}. It may also "
            "be meant as it is, so the repair leaves it alone unless you ask.",
            "If that is the right text, apply the suspected repairs.",
            span,
            "On the command line that is fix --suspected, and in Python suspected=True.",
        )


@define_rule(
    "garbled-sample",
    "note",
    "Code, a key or a URL looks garbled",
    cause="Text looks garbled, but is a JSON key, is in a script or URL of a correct page, or would become syntax.",
    fix_help="Retype it if it is not meant.",
)
def check_garbled_sample(analysis: Analysis) -> Iterator[Violation]:
    if occurrence := _find_first_occurrence(analysis, "left"):
        example, span = _build_example(analysis, occurrence)
        yield Violation(
            f"Some text looks garbled: {example}. It is code, a key, a URL or syntax, and other text may depend on "
            "this spelling, so the repair leaves it alone.",
            "If it is not meant, retype it.",
            span,
        )


def find_misdecoded_segment(analysis: Analysis) -> Iterator[Violation]:
    """Report apparent mojibake that is really a segment in another encoding than the rest of the page."""
    if (occurrence := _find_first_occurrence(analysis, "sure")) and (
        encoding := occurrence.get_secondary_encoding(analysis.actual_encoding)
    ):
        example, span = _build_example(analysis, occurrence)
        if analysis.defects.mojibake and analysis.defects.mojibake.is_document_wide:
            message = f"The page is read as {analysis.actual_encoding}, but its text is in {encoding}: {example}."
            yield Violation(message, f"Use {REPAIRED_FILE}, which converts it from {encoding}.", span)
            return
        yield Violation(
            f"The page is {analysis.actual_encoding}, but part of it is in {encoding}: {example}. No single encoding "
            "fits the whole file.",
            f"Convert each part separately: {REPAIRED_FILE} does that.",
            span,
        )


@lru_cache(maxsize=64)
def describe_transformation_chain(chain: TransformationChain) -> str:
    """Build a clause such as “UTF-8 was read as windows-1252, then curly quotes were straightened”."""
    steps = describe_steps(chain)
    return ", then ".join(step if " was read as " in step else step[0].lower() + step[1:] for step in steps)


def _find_first_occurrence(analysis: Analysis, applicability: Applicability) -> MojibakeOccurrence | None:
    return analysis.defects.mojibake.find_first_occurrence(applicability) if analysis.defects.mojibake else None


def _build_example(analysis: Analysis, occurrence: MojibakeOccurrence, verb: str = "stands") -> tuple[str, Span]:
    """Build a clause that quotes the first changed words of `occurrence` before and after the fix, and their span."""
    segment, fixed_text = occurrence.segment, occurrence.fixed_text
    mismatch_index = find_first_mismatch(segment.text, fixed_text)
    start = max(segment.text.rfind(" ", 0, mismatch_index) + 1, mismatch_index - 12)
    mojibake_words, fixed_words = (" ".join(text[start:].split(" ", 2)[:2]) for text in (segment.text, fixed_text))
    meaning = "text that is lost" if is_mostly_lost(fixed_words) else quote_text(fixed_words)
    example = f"{quote_text(mojibake_words)} {verb} for {meaning}"
    span = analysis.to_original_span(
        *(segment.start + len(segment.text[:end].encode()) for end in (start, start + len(mojibake_words)))
    )
    return example, span


@define_rule(
    "lost-text",
    "error",
    "Some text is lost for good",
    cause="Letters became U+FFFD or `?` before the file was saved. It is a warning below 20 letters, and a note for"
    " a few `?` in a long page that kept its other letters.",
    fix_help="Fetch the original.",
    effect="damages",
    summary="But letters were lost before the file was saved.",
)
def check_lost_text(analysis: Analysis) -> Iterator[Violation]:
    replacement_characters, question_marks = (
        _find_letters_lost_in_mojibake(analysis) or analysis.defects.replacement_characters,
        analysis.defects.question_marks,
    )
    for defect, description in (
        (replacement_characters, "U+FFFD, the replacement character,"),
        (question_marks, "question marks"),
    ):
        if not defect:
            continue
        severity: Severity = "error" if defect.total >= _MIN_LOST_LETTERS_FOR_ERROR else "warning"
        # A few question marks may be intentional if a long text has kept its other non-ASCII letters.
        if defect is question_marks and severity == "warning" and not analysis.transcoded.is_ascii:
            severity = "note" if len(analysis.raw.data) > max(50 * defect.total, 1000) else severity
        yield Violation(
            f"Letters {'may have been' if severity == 'note' else 'were already'} replaced by {description} before "
            f"this file was saved ({defect.total:,} or more). No encoding can bring them back.",
            "Fetch the original again, or restore it from a backup or the database.",
            analysis.to_original_span(defect.start, defect.end),
            severity=severity,
        )


def _find_letters_lost_in_mojibake(analysis: Analysis) -> DefectOccurrences | None:
    occurrences = analysis.defects.mojibake.sampled_occurrences if analysis.defects.mojibake else []
    lossy_occurrences = [
        occurrence
        for occurrence in occurrences
        if (occurrence.applicability == "sure" and REPLACEMENT_CHARACTER in occurrence.fixed_text)
        or (occurrence.applicability == "suspected" and is_mostly_lost(occurrence.fixed_text))
    ]
    total = sum(occurrence.fixed_text.count(REPLACEMENT_CHARACTER) for occurrence in lossy_occurrences)
    return (
        DefectOccurrences(lossy_occurrences[0].segment.start, lossy_occurrences[0].segment.end, total)
        if lossy_occurrences
        else None
    )
