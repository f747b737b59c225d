"""Rules on individual declarations: why one is ignored or overridden, and defects of the one that wins."""

import re
from collections.abc import Iterator

from ..analysis import Analysis
from ..decoding import UTF_16, normalize_label
from ..decoding.codec import get_non_web_codec
from ..decoding.label_suggestions import suggest_label
from ..lazy import compile_lazily
from ..sniffing import PRESCAN_BYTES, DeclarationProblem, RawBytes, Step
from .messages import REPAIRED_FILE, SOURCE_DESCRIPTIONS, iter_overridden_declarations, quote_text
from .rule import Violation, define_rule
from .snippets import build_file_snippets, build_replacement_snippets

_NO_EFFECT_MESSAGE = "So it declares nothing."
_MOVE_TO_TOP_ADVICE = "Move the meta tag to the top of the head."
_MISSPELT_HTTP_EQUIV = compile_lazily(rb"""[^\s"'<>]*eq[^\s"'<>=]*\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*)""", re.IGNORECASE)


@define_rule(
    "unknown-label",
    "warning",
    "Browsers do not know the label",
    cause="A typing mistake, a database's name, `ANSI`, or stray quotes. The message gives the nearest real label.",
    fix_help="Write the right label.",
    summary="One label is unknown to browsers.",
    is_fixable=True,
    needs_bytes=True,
)
def check_unknown_label(analysis: Analysis) -> Iterator[Violation]:
    for step in _iter_ignored_steps(analysis, "unknown-label"):
        # If the label names the actual encoding, `unsupported-encoding` reports it.
        if get_non_web_codec(step.label or "", analysis.raw.data) != analysis.detection.codec:
            effect = _explain_label(step.label or "")
            if analysis.verdict.source in SOURCE_DESCRIPTIONS:
                effect += f" Browsers skip it, so {SOURCE_DESCRIPTIONS[analysis.verdict.source]} decides."
            yield _build_ignored_step_violation(
                analysis, step, effect, f"Write {analysis.recommended_label} in {SOURCE_DESCRIPTIONS[step.source]}."
            )


@define_rule(
    "malformed-declaration",
    "warning",
    "A declaration is malformed",
    cause="Bad header syntax, an unclosed quote, or an XML declaration that is not at byte 0.",
    fix_help="Correct it.",
    summary="One declaration is malformed.",
    is_fixable=True,
    needs_bytes=True,
)
def check_malformed_declaration(analysis: Analysis) -> Iterator[Violation]:
    for step in _iter_ignored_steps(analysis, "malformed"):
        yield _build_ignored_step_violation(
            analysis, step, _NO_EFFECT_MESSAGE, f"Correct {SOURCE_DESCRIPTIONS[step.source]}."
        )


@define_rule(
    "misspelt-attribute",
    "warning",
    "The meta tag is misspelt",
    cause="`value=` for `content=`, a misspelt `charset`, or a wrong or missing `http-equiv`.",
    fix_help="Use `<meta charset>`.",
    is_fixable=True,
    needs_bytes=True,
)
def check_misspelt_attribute(analysis: Analysis) -> Iterator[Violation]:
    for step in _iter_ignored_steps(analysis, "no-pragma", "misspelt-attribute"):
        tag = analysis.raw.data[step.span.start : step.span.end] if step.problem == "no-pragma" and step.span else b""
        match = _MISSPELT_HTTP_EQUIV.search(tag[:300])
        spelling = f"It is misspelt as {quote_text(match[0].decode('latin-1'))}. " if match else ""
        yield _build_ignored_step_violation(
            analysis, step, spelling + _NO_EFFECT_MESSAGE, f"Correct {SOURCE_DESCRIPTIONS[step.source]}."
        )


@define_rule(
    "several-charsets",
    "warning",
    "The header names several charsets",
    cause="The header has more than one charset, and software differs on which counts.",
    fix_help="Send one.",
    summary="But the header names several charsets.",
    needs_bytes=True,
)
def check_several_charsets(analysis: Analysis) -> Iterator[Violation]:
    effect = "Software that takes the last charset disagrees with software that takes the first."
    return (
        _build_ignored_step_violation(analysis, step, effect, "Send one charset only.")
        for step in _iter_ignored_steps(analysis, "duplicate")
    )


@define_rule(
    "meta-too-late",
    "warning",
    "The meta tag comes too late to count",
    cause="The meta tag is past byte 1,024 and after the head.",
    fix_help="Move it to the top of the head.",
    is_fixable=True,
    needs_bytes=True,
)
def check_meta_too_late(analysis: Analysis) -> Iterator[Violation]:
    return (
        _build_ignored_step_violation(analysis, step, "Browsers ignore it there.", _MOVE_TO_TOP_ADVICE)
        for step in _iter_ignored_steps(analysis, "late")
    )


@define_rule(
    "meta-in-comment",
    "warning",
    "The meta tag is commented out",
    cause="It is commented out.",
    fix_help="Add a real one, if there is none.",
    needs_bytes=True,
)
def check_meta_in_comment(analysis: Analysis) -> Iterator[Violation]:
    return _check_inert_declarations(
        analysis, "in-comment", "It does not count.", "Put a real meta tag at the top of the head."
    )


@define_rule(
    "meta-in-script",
    "warning",
    "The meta tag is only text",
    cause="It is only text, inside a script, style, title or the like.",
    fix_help="Add a real one, if there is none.",
    needs_bytes=True,
)
def check_meta_in_script(analysis: Analysis) -> Iterator[Violation]:
    return _check_inert_declarations(
        analysis, "in-raw-text", "It does not count.", "Put a real meta tag at the top of the head."
    )


@define_rule(
    "declaration-does-not-apply",
    "warning",
    "The media type ignores this declaration",
    cause="A meta tag or XML declaration in a document whose media type ignores it.",
    fix_help="Use the header.",
    needs_bytes=True,
)
def check_declaration_does_not_apply(analysis: Analysis) -> Iterator[Violation]:
    return _check_inert_declarations(analysis, "wrong-type", "", f"Declare {analysis.recommended_label} in the header.")


@define_rule(
    "label-replaced",
    "warning",
    "Browsers replace the label",
    cause="The file says UTF-16 or x-user-defined, which browsers replace, rightly as it happens.",
    fix_help="Write the real label.",
    summary="But the label names another encoding.",
    is_fixable=True,
    needs_bytes=True,
)
def check_label_replaced(analysis: Analysis) -> Iterator[Violation]:
    step = analysis.winning_step
    if (
        step.label is not None
        and (labelled_encoding := normalize_label(step.label)) is not step.encoding
        and analysis.is_decoded_correctly
    ):
        yield Violation(
            f"The label {quote_text(step.label)} means {labelled_encoding}. In {SOURCE_DESCRIPTIONS[step.source]}, "
            f"browsers replace that with {step.encoding}, which happens to be right here.",
            f"Write {analysis.recommended_label}, so that other software agrees.",
            step.span,
            snippets=build_replacement_snippets(analysis, step.source),
            severity="note" if analysis.is_ascii else "warning",
        )


@define_rule(
    "meta-late",
    "warning",
    "Some parsers miss the meta tag",
    cause="It is past byte 1,024 but in the head: browsers obey it, and the prescan misses it.",
    fix_help="Move it to the top of the head.",
    summary="Some parsers stop looking before they reach it.",
    is_fixable=True,
    needs_bytes=True,
)
def check_meta_late(analysis: Analysis) -> Iterator[Violation]:
    step = analysis.winning_step
    if step.source == "meta" and step.span and step.span.end > PRESCAN_BYTES:
        yield Violation(
            f"The meta tag starts at byte {step.span.start:,}, so it does not fit in the first {PRESCAN_BYTES:,}. "
            "Browsers still honour it here, but parsers that only prescan the start of the file miss it.",
            _MOVE_TO_TOP_ADVICE,
            step.span,
            snippets=build_file_snippets(analysis),
            severity="note" if analysis.is_ascii else "warning",
        )


@define_rule(
    "conflicting-declarations",
    "warning",
    "The declarations disagree",
    cause="A declaration loses to one that says otherwise. It is a note if both read the text alike.",
    fix_help="Make them agree.",
    summary="But another declaration says otherwise.",
    is_fixable=True,
    needs_bytes=True,
)
def check_conflicting_declarations(analysis: Analysis) -> Iterator[Violation]:
    browser_encoding = analysis.verdict.encoding
    for step in iter_overridden_declarations(analysis):
        is_correct, source_description = analysis.is_correct_encoding(step.encoding), SOURCE_DESCRIPTIONS[step.source]
        if step.encoding is browser_encoding or (is_correct and not analysis.is_decoded_correctly):
            continue
        effect = "; both read this text alike" if is_correct else ", but other software may not"
        yield Violation(
            f"{step.reason} Browsers use {browser_encoding} and ignore {source_description}{effect}.",
            f"Make {source_description} say {analysis.recommended_label}."
            if analysis.can_be_relabelled
            else f"Switch to UTF-8 with {REPAIRED_FILE}.",
            step.span,
            snippets=build_replacement_snippets(analysis, step.source) if analysis.can_be_relabelled else (),
            severity="note" if is_correct else "warning",
        )
    if analysis.detection.codec.code_unit_size == 2 and analysis.is_decoded_correctly and analysis.is_page:
        yield from _check_meta_in_utf_16(analysis)


@define_rule(
    "repeated-declaration",
    "note",
    "The meta tag is repeated",
    cause="A second meta tag says the same.",
    fix_help="Remove it.",
    needs_bytes=True,
)
def check_repeated_declaration(analysis: Analysis) -> Iterator[Violation]:
    for step in iter_overridden_declarations(analysis):
        if step.encoding is analysis.verdict.encoding and step.source == "meta" == analysis.verdict.source:
            yield Violation(step.reason, "Remove it: a page may have only one.", step.span)


def _iter_ignored_steps(analysis: Analysis, *problems: DeclarationProblem) -> Iterator[Step]:
    return (step for step in analysis.ignored_steps if step.problem in problems)


def _build_ignored_step_violation(analysis: Analysis, step: Step, effect: str, fix: str) -> Violation:
    """Build the violation for an ignored `step`. It is a note unless ignoring the step can change the text."""
    affects_decoding = not (analysis.is_ascii or analysis.is_utf_8_by_default) and (
        not analysis.is_declared or step.source == "header"
    )
    return Violation(
        f"{step.reason} {effect.strip()}".strip(),
        fix,
        step.span,
        snippets=build_replacement_snippets(analysis, "header" if step.problem == "wrong-type" else step.source),
        severity="warning" if affects_decoding else "note",
        step=step,
    )


def _check_inert_declarations(
    analysis: Analysis, problem: DeclarationProblem, effect: str, fix: str
) -> Iterator[Violation]:
    """Report the declarations with `problem`. They need no fix if another declaration takes effect."""
    for step in _iter_ignored_steps(analysis, problem):
        violation = _build_ignored_step_violation(analysis, step, effect, fix)
        benign_violation = violation._replace(fix="It does no harm to browsers, and can stay.", snippets=())
        yield benign_violation if analysis.is_declared else violation


def _explain_label(label: str) -> str:
    if codec := get_non_web_codec(label):
        return f"It means {codec.name}, which browsers do not support, and which the bytes do not seem to be."
    suggestion = suggest_label(label)
    return suggestion.explanation + (f" The nearest real label is “{suggestion.label}”." if suggestion.label else "")


def _check_meta_in_utf_16(analysis: Analysis) -> Iterator[Violation]:
    """Report a conflicting meta tag in a UTF-16 document. No browser reads it, so the verdict has no step for it."""
    steps = RawBytes(analysis.transcoded.data[: 8 * PRESCAN_BYTES]).firefox_meta_result.steps
    step = next((step for step in steps if step.outcome == "won"), None)
    if step and step.span and normalize_label(step.label or "") not in UTF_16:
        yield Violation(
            f"{step.reason} But the file is {analysis.actual_encoding}, and "
            f"{SOURCE_DESCRIPTIONS[analysis.verdict.source]} overrides the tag. Browsers cope, but software that "
            "believes the tag does not.",
            f"Switch to UTF-8 with {REPAIRED_FILE}.",
            analysis.to_original_span(*step.span),
        )
