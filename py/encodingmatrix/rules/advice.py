"""Advice on declaring an encoding that is complete in itself, and that leaves the text decodable."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..analysis import Analysis
from ..decoding import Encoding
from .messages import REPAIRED_FILE, SOURCE_DESCRIPTIONS
from .rule import Snippet, Violation
from .snippets import build_file_snippets, build_header_snippets, build_replacement_snippets
from .undeclared import must_browsers_guess

if TYPE_CHECKING:
    from ..differential import Sighting

_DECLARATION_SNIPPET_LABELS = ("Header", "HTML", "XML", "CSS", "PHP", "JSP")


class Alternative(NamedTuple):
    """One complete way to make browsers decode a file. `uses_repair` means that the repaired file replaces it."""

    title: str
    text: str
    snippets: tuple[Snippet, ...]
    uses_repair: bool


def build_alternatives(analysis: Analysis) -> tuple[Alternative, ...]:
    """Build the ways to correct a wrong or missing declaration, or nothing if the declaration is right.

    They exclude each other: a file that is converted must not be declared in its old encoding.
    """
    is_misdeclared = analysis.is_declared and not analysis.is_decoded_correctly
    has_original_bytes = not analysis.document.already_decoded and analysis.document.fidelity != "snapshot"
    if not (analysis.can_be_relabelled and has_original_bytes and (is_misdeclared or must_browsers_guess(analysis))):
        return ()
    if _is_choice_invalid(analysis):
        return ()
    if not analysis.is_decodable:
        return (_build_conversion(analysis),)
    if analysis.is_utf_8:
        return (_build_relabelling(analysis),)
    alternatives = _build_relabelling(analysis), _build_conversion(analysis)
    # The one that agrees with the declaration comes first.
    return alternatives[::-1] if analysis.verdict.encoding is Encoding.UTF_8 else alternatives


def format_alternatives(alternatives: Sequence[Alternative]) -> str:
    """Join the texts of `alternatives`, so that they cannot be read as consecutive steps."""
    first, *others = (alternative.text for alternative in alternatives)
    return " ".join((first, *(f"Or instead, {_lowercase_initial(text)}" for text in others)))


def guard_declaration_advice(analysis: Analysis, violation: Violation) -> Violation:
    """Return `violation`, corrected if the declaration that it advises would fail to decode or would reveal markup."""
    advises_declaration = "utf-8" in violation.fix or any(
        snippet.label in _DECLARATION_SNIPPET_LABELS for snippet in violation.snippets
    )
    if advises_declaration and (hidden := _find_dormant_markup(analysis)):
        caution = (
            f"But check first that you trust {hidden}: decoding the page correctly reveals it, and filters miss it."
        )
        violation = violation._replace(fix=f"{violation.fix} {caution}")
    if not advises_declaration or analysis.is_decodable:
        return violation
    if _is_choice_invalid(analysis):
        fix = f"Choose another encoding first: the bytes are not valid {analysis.actual_encoding}."
        return violation._replace(fix=fix, follow_up="", snippets=())
    if REPAIRED_FILE in violation.fix:
        return violation
    fix = f"First replace the file with {REPAIRED_FILE}. Then {_lowercase_initial(violation.fix)}"
    return violation._replace(fix=fix, follow_up="")


def _find_dormant_markup(analysis: Analysis) -> "Sighting | None":
    """Find markup that a filter misses under the actual encoding ISO-2022-JP, if browsers do not use that yet."""
    if analysis.detection.codec.web_encoding is not Encoding.ISO_2022_JP or analysis.is_decoded_correctly:
        return None
    differences = analysis.structure.compare_encoding(Encoding.ISO_2022_JP).differences
    return next((markup for entry in differences if entry.hides_markup for markup in entry.only_in_browser), None)


def _is_choice_invalid(analysis: Analysis) -> bool:
    """Check whether the user chose an encoding under which the file has decode errors."""
    return analysis.detection.basis == "chosen" and analysis.transcoded.error_count > 0


def _build_relabelling(analysis: Analysis) -> Alternative:
    source, label = analysis.verdict.source, analysis.recommended_label
    snippets = build_replacement_snippets(analysis, source)
    if not analysis.is_declared:
        text = f"Declare {label}, and keep the bytes as they are."
        snippets = build_file_snippets(analysis) + build_header_snippets(analysis)
    elif source == "bom":
        text = f"Remove the byte order mark, and declare {label}."
    elif source == "header":
        text = f"Change the server's charset to {label}, and keep the file as it is."
    elif source in ("loader", "default"):
        text = f"Declare {label} for this file, and keep its bytes as they are."
    else:
        text = f"Change only {SOURCE_DESCRIPTIONS[source]}, to {label}."
    return Alternative(f"Keep {analysis.actual_encoding}", text, snippets, uses_repair=False)


def _build_conversion(analysis: Analysis) -> Alternative:
    text, header_step = f"Convert the file to UTF-8, as in {REPAIRED_FILE}", analysis.header_step
    snippets: tuple[Snippet, ...] = ()
    if header_step and header_step.encoding is not Encoding.UTF_8:
        text += ", and change the server's charset to utf-8"
        snippets = build_header_snippets(analysis, "utf-8")
    elif not header_step and not build_file_snippets(analysis):
        text += ", and declare utf-8 for it"
        snippets = build_header_snippets(analysis, "utf-8")
    return Alternative("Switch to UTF-8", f"{text}.", snippets, uses_repair=True)


def _lowercase_initial(text: str) -> str:
    return text[:1].lower() + text[1:]
