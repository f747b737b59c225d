"""Rule selection by `select`, `ignore` and suppression comments, and the rules that only `check` has."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from ..analysis import Analysis
from ..limits import InputError
from ..rules import RULES, Finding, Rule
from ..rules.rule import Violation, define_rule
from .site_rules import SITE_RULES

_SELECT_ALL = "ALL"

_COMMENT_MARKER = b"encodingmatrix:"
# Group 1 is the HTML comment opener, and group 2 the list of codes. A page that displays such a comment as an
# example has "&lt;" instead of "<", and so does not match.
_SUPPRESSION_COMMENT = re.compile(
    rb"(?:(<!--)|\{[#*]-?|\{\{!-*|<%%(?:--|#)|/\*|//|(?m:^)[ \t]*+#)\s*+%s\s*+ignore\b[\s=:\[]*+"
    rb"([a-z0-9]++(?:(?:-|[\s,]++)[a-z0-9]++)*+)?" % _COMMENT_MARKER,
    re.IGNORECASE,
)
_MAX_COMMENT_COUNT = 100
_MAX_BYTES_BEFORE_MARKER = 40
_MAX_BYTES_AFTER_MARKER = 1000
_MAX_QUOTED_NAME_CHARS = 60


def _find_unknown_codes(analysis: Analysis) -> Iterator[Violation]:
    for comment in _iter_suppression_comments(analysis):
        try:
            parse_codes(_get_comment_codes(comment) or [""])
        except InputError as error:
            yield Violation(str(error), UNKNOWN_CODE_RULE.fix_help, analysis.to_original_span(*comment.span()))


# `Result.problem` is reported under this code. The check yields nothing, since an analyzed document was readable.
UNREADABLE_RULE = define_rule(
    "unreadable",
    "error",
    "The file cannot be checked",
    cause="The file is missing, corrupt, binary or too large, or the URL gave no page.",
    fix_help="Repair the file, or exclude it with `--exclude`.",
)(lambda _: ())
UNKNOWN_CODE_RULE: Rule = define_rule(
    "unknown-code",
    "warning",
    "A comment suppresses nothing",
    cause="An `encodingmatrix: ignore` comment names no code, or one that does not exist.",
    fix_help="Give the code as `check` prints it.",
)(_find_unknown_codes)

CHECK_ONLY_RULES = (UNREADABLE_RULE, UNKNOWN_CODE_RULE, *SITE_RULES)
RULE_BY_CODE = RULES | {rule.code: rule for rule in CHECK_ONLY_RULES}


@dataclass(frozen=True, slots=True)
class RuleSelection:
    """The rules to run. `select=None` selects all. Notes are reported with `include_notes` or an explicit `select`."""

    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    include_notes: bool = True

    @property
    def reports_notes(self) -> bool:
        return self.include_notes or self.select is not None

    def get_rules(self, analysis: Analysis) -> list[Rule]:
        """Get the selected rules, except those that a comment in the document suppresses."""
        comments = _iter_suppression_comments(analysis)
        suppressed_codes = {code for comment in comments for code in _get_comment_codes(comment)}
        return [rule for rule in _get_selected_rules(self) if rule.code not in suppressed_codes]

    def is_reported(self, finding: Finding) -> bool:
        return finding.severity != "note" or self.reports_notes


@cache
def _get_selected_rules(selection: RuleSelection) -> list[Rule]:
    return [
        rule
        for code, rule in RULE_BY_CODE.items()
        if code not in selection.ignore
        and (selection.select is None or code in selection.select)
        and (selection.reports_notes or rule.severity != "note")
    ]


def parse_codes(values: Iterable[str]) -> frozenset[str]:
    """Extract the finding codes in `values`, each a comma-separated list. Raise InputError for an unknown code."""
    codes = frozenset(
        code.strip().lower() for value in values for code in value.split(",") if code.strip() or not value
    )
    if unknown_codes := codes - RULE_BY_CODE.keys():
        raise InputError(format_unknown_name_error(min(unknown_codes), RULE_BY_CODE, "code"))
    return codes


def parse_selected_codes(values: Iterable[str]) -> frozenset[str] | None:
    """Parse the value of `select` like `parse_codes`, but return None for "ALL"."""
    values = list(values)
    return None if [value.upper() for value in values] == [_SELECT_ALL] else parse_codes(values)


def format_unknown_name_error(name: str, valid_names: Collection[str], noun: str) -> str:
    """Build an error message that suggests the closest of `valid_names`. `noun` says what `name` should be."""
    from difflib import get_close_matches

    if not name:
        return f"A {noun} is missing."
    name = name[:_MAX_QUOTED_NAME_CHARS]
    return f"There is no {noun} “{name}”. The nearest is “{get_close_matches(name, valid_names, 1, 0)[0]}”."


def _iter_suppression_comments(analysis: Analysis) -> Iterator[re.Match[bytes]]:
    data, offset = analysis.transcoded.data, 0
    for _ in range(_MAX_COMMENT_COUNT):
        if (marker_offset := data.find(_COMMENT_MARKER, offset)) < 0:
            return
        window_start = max(marker_offset - _MAX_BYTES_BEFORE_MARKER, offset)
        match = _SUPPRESSION_COMMENT.search(data, window_start, marker_offset + _MAX_BYTES_AFTER_MARKER)
        offset = marker_offset + len(_COMMENT_MARKER)
        if match and match.start() < marker_offset and _is_comment(analysis, match):
            yield match


def _is_comment(analysis: Analysis, match: re.Match[bytes]) -> bool:
    """Check whether `match` is a comment. In a page, only an HTML comment token counts."""
    if not analysis.is_page:
        return True
    return bool(match[1]) and analysis.transcoded.token_index.get_raw_token_at(match.start()).kind == "comment"


def _get_comment_codes(comment: re.Match[bytes]) -> list[str]:
    return (comment[2] or b"").decode().lower().replace(",", " ").split()
