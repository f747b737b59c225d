"""Totals over the results of a scan."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..limits import OUT_OF_MEMORY_MESSAGE
from ..rules import Severity
from ..workspace.rule_selection import RULE_BY_CODE
from .inputs import SkippedInput
from .results import FallbackEvaluation, Result


@dataclass(slots=True)
class FallbackScore:
    """The number of declared pages, and how many of them each fallback method would decode correctly."""

    pages: int = 0
    by_tld: int = 0
    by_locale: int = 0
    by_content: int = 0

    def add_evaluation(self, evaluation: FallbackEvaluation) -> None:
        self.pages += 1
        self.by_tld += evaluation.by_tld
        self.by_locale += evaluation.by_locale
        self.by_content += evaluation.by_content


@dataclass(slots=True)
class Summary:
    """Counts that `add` accumulates. `findings` is keyed by (severity, code), and the scores by TLD.

    `fixable` counts the errors and warnings that have an automatic fix, and `suspected` those for `fix --suspected`.
    """

    documents: int = 0
    with_errors: int = 0
    unreadable: int = 0
    failed: int = 0
    out_of_memory: int = 0
    fixable: int = 0
    suspected: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    encodings: Counter[str] = field(default_factory=Counter)
    findings: Counter[tuple[Severity, str]] = field(default_factory=Counter)
    scores: defaultdict[str, FallbackScore] = field(default_factory=lambda: defaultdict(FallbackScore))
    legacy_scores: defaultdict[str, FallbackScore] = field(default_factory=lambda: defaultdict(FallbackScore))

    def add(self, result: Result | SkippedInput) -> None:
        """Add `result` to the counts."""
        if isinstance(result, SkippedInput):
            self.skipped[result.reason] += 1
            return
        self.documents += 1
        self.failed += int(result.fails)
        self.out_of_memory += int(result.problem == OUT_OF_MEMORY_MESSAGE)
        self.with_errors += int(result.has_errors)
        self.unreadable += int(result.problem is not None)
        if result.encoding:
            self.encodings[result.encoding] += 1
        for finding in result.findings:
            self.findings[finding.severity, finding.code] += 1
        fixable_count, suspected_count = count_fixable_findings(result)
        self.fixable += fixable_count
        self.suspected += suspected_count
        if evaluation := result.trial:
            self.scores[evaluation.tld].add_evaluation(evaluation)
            if evaluation.is_legacy:
                self.legacy_scores[evaluation.tld].add_evaluation(evaluation)


def count_fixable_findings(result: Result) -> tuple[int, int]:
    """Count the errors and warnings of `result` that have a default fix, and those that need `--suspected`."""
    rules = [RULE_BY_CODE[finding.code] for finding in result.findings if finding.severity != "note"]
    suspected_count = sum(rule.requires_suspected for rule in rules)
    return sum(rule.is_fixable and not rule.requires_suspected for rule in rules), suspected_count
