"""Rules on migrating to UTF-8: files that still need converting, and the side effects of converting a page."""

from collections.abc import Iterator

from ..analysis import Analysis
from ..decoding import BOM, UTF_16, Encoding
from .messages import REPAIRED_FILE, describe_actual_encoding, find_misdecoded_word, format_misdecoding_example
from .rule import Snippet, Violation, define_rule


@define_rule(
    "not-utf-8",
    "warning",
    "It is not UTF-8, and does not say so",
    cause="A script, style sheet, template, table or text file is in a legacy encoding that nothing names.",
    fix_help="Convert it, together with whatever loads it.",
    is_fixable=True,
)
def check_not_utf_8(analysis: Analysis) -> Iterator[Violation]:
    if analysis.verdict.source == "kind" and not (analysis.is_utf_8 or analysis.is_ascii):
        yield Violation(
            f"This {analysis.file_type.title} is {describe_actual_encoding(analysis)}, and nothing in it says so. "
            f"Most programs assume UTF-8.{format_misdecoding_example(analysis, Encoding.UTF_8)}",
            f"Convert it to UTF-8: {REPAIRED_FILE} does that.",
            find_misdecoded_word(analysis, Encoding.UTF_8),
            "Convert whatever loads it at the same time." if analysis.file_type.role != "data" else "",
        )


@define_rule(
    "csv-without-bom",
    "note",
    "Excel will garble this table",
    cause="A CSV file is UTF-8 with no byte order mark, so Excel opens it in the system's code page.",
    fix_help="Add the mark, if people open it in Excel.",
)
def check_csv_without_bom(analysis: Analysis) -> Iterator[Violation]:
    lacks_bom = analysis.is_utf_8 and not (analysis.is_ascii or analysis.raw.data.startswith(BOM))
    if analysis.file_type.name == "csv" and lacks_bom:
        yield Violation(
            "The table is UTF-8, but Excel sees that only from a byte order mark, which it lacks. No header helps: "
            "Excel opens the saved file.",
            "If people open it in Excel, save it as “CSV UTF-8”, which adds the mark.",
            snippets=(Snippet("Python", 'open(path, "w", encoding="utf-8-sig", newline="")'),),
        )


@define_rule(
    "forms-change",
    "note",
    "Forms will submit UTF-8",
    cause="A form will submit UTF-8 once the page is converted.",
    fix_help="Update the receiver, or add `accept-charset`.",
)
def check_forms_change(analysis: Analysis) -> Iterator[Violation]:
    current_encoding = analysis.verdict.encoding
    # Under UTF-16, forms submit UTF-8 already.
    if "form" in analysis.dependents and current_encoding not in UTF_16:
        yield Violation(
            "Forms submit in their page's encoding, so once it is UTF-8 this form sends UTF-8 instead of "
            f"{current_encoding}.",
            f'Make the program that receives it expect UTF-8, or add accept-charset="{current_encoding}" to the form.',
            analysis.dependents["form"],
        )


@define_rule(
    "linked-files-change",
    "note",
    "Linked files will be read as UTF-8",
    cause="Linked scripts and styles will be read as UTF-8 once the page is converted.",
    fix_help="Convert them too, or serve them with a charset.",
)
def check_linked_files_change(analysis: Analysis) -> Iterator[Violation]:
    if "link" in analysis.dependents:
        yield Violation(
            "Linked scripts and style sheets with no charset of their own are read in their page's encoding, so once "
            f"it is UTF-8 they are read as UTF-8 instead of {analysis.verdict.encoding}.",
            "Convert those that are not pure ASCII as well, or serve them with a charset in their Content-Type.",
            analysis.dependents["link"],
        )
