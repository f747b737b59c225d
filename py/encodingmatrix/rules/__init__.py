"""The rules that produce findings. A rule's code, severity, title, documentation and check are defined together."""

from .diagnosis import Diagnosis, run_rules
from .registry import RULES, RULES_BY_CATEGORY
from .rule import SEVERITIES, Finding, Rule, Severity, Snippet, get_severity_rank

__all__ = [
    "RULES",
    "RULES_BY_CATEGORY",
    "SEVERITIES",
    "Diagnosis",
    "Finding",
    "Rule",
    "Severity",
    "Snippet",
    "get_severity_rank",
    "run_rules",
]
