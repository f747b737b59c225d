"""The types for rules, their violations, and the findings that reports contain."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from ..analysis import Analysis
from ..sniffing import Step
from ..span import Span

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
# The effect on readers of the page: it shows mojibake, it is broken in another way, or it may break later.
Effect = Literal["garbles", "damages", "risks"]


@dataclass(frozen=True, slots=True)
class Snippet:
    """Code for the user to copy. `label` names its destination, such as HTML, Header, nginx or Python."""

    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Finding:
    """A reported violation of a rule.

    `line` and `column` are 1-based and count characters. They and `span` are None if the cause is outside the file.
    """

    code: str
    severity: Severity
    message: str
    fix: str
    span: Span | None = None
    line: int | None = None
    column: int | None = None
    snippets: tuple[Snippet, ...] = ()


class Violation(NamedTuple):
    """The output of a check. `fix` is the first action to take, and `follow_up` is any further advice.

    `severity` is set if this case is less severe than the rule's maximum. `step` is the declaration concerned.
    """

    message: str
    fix: str
    span: Span | None = None
    follow_up: str = ""
    snippets: tuple[Snippet, ...] = ()
    severity: Severity | None = None
    step: Step | None = None


Check = Callable[[Analysis], Iterable[Violation]]


class Rule(NamedTuple):
    """A check and its metadata. `severity` is its maximum. `cause` and `fix_help` are its documentation, in Markdown.

    `summary` is added to the headline if this is the most severe finding. `qualifier` follows the name of the actual
    encoding if no choice of encoding alone would fix the text. `is_fixable` means that the default repair fixes the
    violation, and `requires_suspected` that only a repair with `suspected=True` does. `needs_bytes` means that the rule
    does not apply once a capture has decoded the text.
    """

    code: str
    severity: Severity
    title: str
    cause: str
    fix_help: str
    check: Check
    effect: Effect
    summary: str
    qualifier: str
    is_fixable: bool
    requires_suspected: bool
    needs_bytes: bool


def define_rule(
    code: str,
    severity: Severity,
    title: str,
    *,
    cause: str,
    fix_help: str,
    effect: Effect = "risks",
    summary: str = "",
    qualifier: str = "",
    is_fixable: bool = False,
    requires_suspected: bool = False,
    needs_bytes: bool = False,
) -> Callable[[Check], Rule]:
    """Return a decorator that turns a check into a Rule. The registry collects it from the module's globals."""
    return lambda check: Rule(
        code,
        severity,
        title,
        cause,
        fix_help,
        check,
        effect,
        summary,
        qualifier,
        is_fixable,
        requires_suspected,
        needs_bytes,
    )


def get_severity_rank(severity: Severity) -> int:
    """Get a sort key that puts the highest severity first."""
    return SEVERITIES.index(severity)
